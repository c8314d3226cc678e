//! The sentences about what is left out. Each says what, why, and what to try.

use cugraft_render::findings::FrameFindings;
use cugraft_world::World;

use super::cause::Cause;
use crate::derived::BlankField;

/// The most objects that one sentence names.
const MAX_NAMED: usize = 3;

/// Puts an object's name before a sentence about it. `scene` is the world as a scene describes it.
pub(super) fn about(name: &str, scene: Option<&World>, sentence: &str) -> String {
    if name.is_empty() {
        return sentence.into();
    }
    let is_draw = scene.is_some_and(|scene| scene.objects.iter().any(|draw| draw.name == name));
    format!("{} `{name}`: {sentence}", if is_draw { "draw" } else { "object" })
}

/// `frame` is the first that had them, in a run of frames.
pub(super) fn left_out(cause: Cause, count: u32, primitive: &str, frame: Option<u64>) -> String {
    let noun = if cause == Cause::NonFinitePose { "instance" } else { primitive };
    let subject = if count == 1 { format!("1 {noun} is") } else { format!("{count} {noun}s are") };
    let when = frame.map_or_else(String::new, |frame| format!(" in frame {frame}"));
    let (state, reason, remedy) = match cause {
        Cause::NonFinite if primitive == "sphere" => (
            "not drawn",
            "a position is not finite, or a radius is negative or not finite",
            "look for those in the data, or leave unused rows out with `count`",
        ),
        Cause::NonFinite if primitive == "splat" => (
            "not drawn",
            "a number is not finite, a scale is negative, an opacity is outside 0 to 1 or a quaternion is 0",
            "take `exp` of logarithmic scales and `sigmoid` of logits, and look for NaN in the data",
        ),
        Cause::NonFinite => (
            "not drawn",
            "a position is not finite",
            "look for NaN or infinity in the data, or leave unused rows out with `count`",
        ),
        Cause::NonFinitePose => {
            ("not drawn", "a pose is not finite", "look for NaN or infinity in the poses")
        }
        Cause::BadIndex => (
            "not drawn",
            "an index is negative or past the vertices",
            "indices start at 0, and `count` leaves unused rows out",
        ),
        Cause::Outlier => (
            "out of view",
            "the view is fitted to the rest, which is far away",
            "look for outliers in the data, or give a `camera`",
        ),
    };
    format!("{subject} {state}{when}, because {reason}; {remedy}")
}

/// Stands for the notes of many objects.
pub(super) fn more_left_out(cause: Cause, objects: usize) -> String {
    let what = match cause {
        Cause::NonFinite => "positions that are not finite",
        Cause::NonFinitePose => "poses that are not finite",
        Cause::BadIndex => "indices past their vertices",
        Cause::Outlier => "outliers that are out of view",
    };
    format!("{objects} more objects have {what}")
}

pub(super) fn blank_field(BlankField { level, range }: BlankField) -> String {
    let [shown_low, shown_high] = range.map_or([0.0; 2], |ends| ends.map(|end| as_shown(end, ends)));
    let remedy = match range {
        None => "none of its samples is finite".into(),
        Some([low, high]) if low == high => format!("all of its samples are {shown_low}"),
        Some([low, high]) if low < level && level <= high => {
            "each cell that would cross it has a corner that is not finite".into()
        }
        Some(_) => format!("give one between {shown_low} and {shown_high}, where its samples lie"),
    };
    format!("`field` has no surface, since it never crosses `level`, which is {level}; {remedy}")
}

/// With no more digits than floats have kept of a value between two `ends`.
fn as_shown(value: f64, [low, high]: [f64; 2]) -> f64 {
    let lost = if high > low { (value.abs() / (high - low)).log10().clamp(0.0, 10.0) } else { 0.0 };
    format!("{value:.*e}", 6 + lost as usize).parse().unwrap_or(value)
}

/// For a mesh that a scene's marching cubes makes.
pub(super) fn blank_mesh(name: &str) -> String {
    format!(
        "mesh `{name}` has no surface, since its field never crosses `level`; \
         give `marching_cubes` one between the field's least and greatest samples"
    )
}

pub(super) fn unseen(found: &FrameFindings) -> String {
    let names: Vec<_> = found.names().filter(|name| !name.is_empty()).collect();
    let listed = Vec::from_iter(names.iter().take(MAX_NAMED).map(|name| format!("`{name}`"))).join(", ");
    let what = match names.len() {
        0 => String::new(),
        1..=MAX_NAMED => format!(" of {listed}"),
        count => format!(" of {listed} and {} more", count - MAX_NAMED),
    };
    let (cut, remedy) = if found.has_clip_planes() {
        ("cut away, ", "make `clip` pass through the geometry; or else ")
    } else {
        ("", "")
    };
    format!(
        "the camera sees nothing{what}: every shape is {cut}behind it, outside its picture or too small; \
         {remedy}move `camera` or `target`, or leave them out to fit the view"
    )
}

pub(super) const TOO_DARK: &str = "the colours are too dark to see, since none is above 1/255; \
    integers run to 255 and floats to 1, so look for integers 0 and 1, or for a second division by 255";

pub(super) const INVALID_CAMERA: &str = "a camera's numbers on the GPU are not a camera's, so its picture has \
    stripes: a pose must be rigid, a `K` a pinhole's with no skew, a `target` apart from its position, an `up` \
    across the view, and every number finite";
