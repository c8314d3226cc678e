//! The planes that cut a world's geometry.

/// A plane that cuts away all that lies on the side which its normal points to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipPlane {
    /// Any point in it.
    pub point: [f64; 3],
    /// At right angles to it, of any length but 0.
    pub normal: [f64; 3],
}

impl ClipPlane {
    /// The most that a picture can have.
    #[doc(hidden)]
    pub const MAX_COUNT: usize = 8;

    /// The plane through `point`.
    pub fn new(point: [f64; 3], normal: [f64; 3]) -> Self {
        Self { point, normal }
    }
}
