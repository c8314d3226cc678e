//! What an expression can read in each frame.

/// A value that can differ from frame to frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Param(usize),
    /// One whose values are integers.
    WholeParam(usize),
    Time,
    Dt,
    Frame,
    /// An index into [`VIEW_NAMES`].
    View(usize),
    /// One of the numbers that a drawn array is narrowed by. They are set after the other inputs.
    Narrowing {
        array: usize,
        argument: usize,
    },
}

/// The inputs' values in one frame.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// Each parameter's value.
    pub params: &'a [f64],
    /// Counted from 0.
    pub frame: u64,
    /// Frames in a second of the scene's time.
    pub fps: f64,
    /// The mouse and the camera.
    pub view: ViewInputs,
}

/// What a scene can know of the camera and the mouse. Those before `mouse.origin` need no camera of its own.
#[rustfmt::skip]
pub(crate) const VIEW_NAMES: [&str; 23] = [
    "mouse.left", "mouse.middle", "mouse.right", "mouse.x", "mouse.y", "mouse.dx", "mouse.dy",
    "mouse.origin.x", "mouse.origin.y", "mouse.origin.z",
    "mouse.direction.x", "mouse.direction.y", "mouse.direction.z",
    "mouse.point.x", "mouse.point.y", "mouse.point.z", "mouse.drag.x", "mouse.drag.y", "mouse.drag.z",
    "camera.x", "camera.y", "camera.z", "camera.heading",
];

/// The mouse's and the camera's values, in the order of their names in a scene.
pub type ViewInputs = [f64; VIEW_NAMES.len()];

impl Inputs<'_> {
    /// For an expression that has no inputs.
    pub const NONE: Self = Self { params: &[], frame: 0, fps: 1.0, view: [0.0; _] };
}
