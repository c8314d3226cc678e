//! The arrays that a scene's draws may take an offset and a scale out of, and where their numbers come from.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Number, RowLayout};
use cugraft_interop::{BufferId, Plan, Step};
use cugraft_world::{BufferView, Geometry, Object, World};

use crate::{
    buffer_names::sample_of,
    buffers::{Buffers, SceneBuffer},
};

/// What a draw takes an array as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayRole {
    /// Its vertices.
    Positions,
    /// Its instances' poses.
    Poses,
    /// The values for its colour map.
    Scalars,
    /// Its spheres' radii.
    Radii,
    /// Its grid's heights.
    Heights,
}

/// An array in one role, before the scene's buffers have their places.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ArraySpec {
    pub(crate) role: ArrayRole,
    /// The buffer that the scene names, and the rows in it, if those are known.
    pub(crate) source: Option<(String, RowLayout)>,
    /// The buffer of floats that the draws read.
    pub(crate) drawn: String,
    pub(crate) is_narrowed_in_frames: bool,
    pub(crate) follows_range: bool,
    pub(crate) partner: Option<usize>,
    pub(crate) draws: Vec<usize>,
}

impl ArraySpec {
    /// Whether the two add the same steps to the frame.
    pub(crate) fn has_steps_of(&self, other: &Self) -> bool {
        self.drawn == other.drawn && (!self.is_narrowed_in_frames || self.source == other.source)
    }
}

/// An array in one role. Positions and poses are another array for each pair of them.
#[derive(Clone, Debug)]
pub struct DrawnArray {
    /// What its draws take it as.
    pub role: ArrayRole,
    /// The buffer that has its numbers.
    pub source: SceneBuffer,
    /// Where they are in that.
    pub layout: RowLayout,
    /// The floats that the blueprint's world has for it. They are the source's own, or a step writes them.
    pub drawn: BufferView,
    /// The buffer that a step of each frame narrows it into, if its numbers are doubles or wide integers.
    pub narrowed: Option<BufferId>,
    /// The buffer in which that step leaves a [`RowSample`](cugraft_world::RowSample), if it takes one.
    pub sample: Option<BufferId>,
    /// Whether it is the scalars of one draw that has a `range`. That then gives its offset and scale.
    pub follows_range: bool,
    /// The index of the positions that go with these poses, or the other way round.
    pub partner: Option<usize>,
    /// The indices of the objects that have it.
    pub draws: Vec<usize>,
}

impl DrawnArray {
    /// `drawn` is how the first of its draws reads it.
    fn new(spec: ArraySpec, drawn: BufferView, buffers: &Buffers) -> Self {
        let find = |name: &str| buffers.find(name).expect("the draw has found it");
        let floats = find(&spec.drawn);
        let (source, layout) = match spec.source {
            Some((name, layout)) => (find(&name), layout),
            None => (floats, RowLayout::packed(Number::F32, drawn.words)),
        };
        Self {
            role: spec.role,
            source: source.clone(),
            layout,
            drawn,
            narrowed: spec.is_narrowed_in_frames.then_some(floats.id),
            sample: buffers.find(&sample_of(&spec.drawn)).map(|buffer| buffer.id),
            follows_range: spec.follows_range,
            partner: spec.partner,
            draws: spec.draws,
        }
    }

    /// How many rows it has.
    pub fn count(&self) -> u64 {
        self.source.count * u64::from(self.source.element.bytes) / self.layout.stride
    }
}

impl ArrayRole {
    /// The floats that an object has in this role.
    pub fn view_in(self, object: &Object) -> Option<BufferView> {
        let single = |buffer| BufferView { buffer, words: 1 };
        match (self, &object.geometry) {
            (Self::Positions | Self::Heights, geometry) => geometry.positions(),
            (Self::Poses, _) => object.instances.map(|instances| instances.poses),
            (Self::Scalars, _) => object.scalars.as_ref().map(|scalars| single(scalars.buffer)),
            (Self::Radii, Geometry::Spheres(spheres)) => spheres.radii.map(single),
            (Self::Radii, _) => None,
        }
    }
}

/// `world` has been built from the draws that `specs` are of.
pub(crate) fn drawn_arrays(specs: Vec<ArraySpec>, world: &World, buffers: &Buffers) -> Vec<DrawnArray> {
    let array = |spec: ArraySpec| {
        let drawn = spec.role.view_in(&world.objects[spec.draws[0]]).expect("its draw has taken it");
        DrawnArray::new(spec, drawn, buffers)
    };
    specs.into_iter().map(array).collect()
}

/// A number that is too large for its float can be drawn from the file's doubles, but no kernel can have it.
pub(crate) fn check_misfits(buffers: &Buffers, plan: &Plan, arrays: &[DrawnArray]) -> Result<()> {
    for SceneBuffer { id, name, contents, .. } in buffers.iter() {
        let Some(misfit) = contents.as_ref().and_then(|contents| contents.misfit.as_ref()) else { continue };
        if !arrays.iter().any(|array| array.source.id == *id) || computes_with(plan, buffers, arrays, *id) {
            let message = format!("buffer `{}` cannot take its file: {misfit}", name.value);
            return Err(Error::file(message).at(&name.location).with_help("make it a buffer of doubles"));
        }
    }
    Ok(())
}

fn all_steps(plan: &Plan) -> impl Iterator<Item = &Step> {
    plan.setup_steps().iter().chain(plan.steps()).chain(plan.post_steps())
}

/// Whether any step uses `buffer` but those that convert it for a draw.
pub(crate) fn computes_with(plan: &Plan, buffers: &Buffers, arrays: &[DrawnArray], buffer: BufferId) -> bool {
    let own =
        arrays.iter().filter(|array| array.source.id == buffer && array.drawn.buffer != array.source.handle);
    let converted = own.filter_map(|array| buffers.iter().find(|it| it.handle == array.drawn.buffer));
    let converted: Vec<_> = converted.map(|floats| (floats.id, true)).collect();
    all_steps(plan).map(Step::accesses).any(|accesses| {
        accesses.iter().any(|access| access.0 == buffer)
            && !accesses.iter().any(|access| converted.contains(access))
    })
}
