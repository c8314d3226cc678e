//! What a frame is asked for, besides the world as one camera sees it.

use cugraft_world::BufferHandle;

/// By default a frame draws an anti-aliased picture in its [target](crate::target::Target).
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Whether a pixel has one sample, in place of four.
    pub has_one_sample: bool,
    /// With one sample, one camera and no `outputs`: how many pixels wide and high the square is that a sample fills.
    /// 0 is 1, and so is any number for the graphics pipeline.
    pub enlargement: u32,
    /// The first of a [batch](Batch)'s views that are drawn, and how many. By default that is the first alone.
    pub views: Option<(u32, u32)>,
    pub outputs: Outputs,
    pub join: Option<Join>,
    /// As [`cugraft_shaders::Frame::veto`].
    pub veto: u64,
    /// Whether the next frame may have nothing in common with this one.
    pub is_standalone: bool,
    /// Whether a transparent background is left out. Otherwise it is white.
    pub keeps_alpha: bool,
}

/// Where the device writes a frame's results, with one picture after another. An address of 0 is not written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outputs {
    /// In place of the target's. Post steps do not write here.
    pub pixels: u64,
    /// The order of their bytes, as [`cugraft_shaders::Frame::pixel_format`].
    pub pixel_format: u32,
    pub depths: u64,
    pub normals: u64,
    pub ids: u64,
    /// As [`cugraft_shaders::Frame::hits`], and the pixel in their middle.
    pub hits: u64,
    pub picked: [u32; 2],
}

impl Outputs {
    /// Whether any is taken at the pixels' centres.
    pub(crate) fn has_centres(&self) -> bool {
        self.depths | self.normals | self.ids | self.hits != 0
    }
}

/// Cameras whose [views](cugraft_shaders::View) are on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    pub views: BufferHandle,
    pub count: u32,
    pub is_orthographic: bool,
}

/// A frame's part in a picture that several processes draw. [`cugraft_shaders::Frame`] says what each field is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Join {
    pub joining: u32,
    pub rank: u32,
    pub keys: u64,
    pub shares: u64,
    pub hull: u64,
    /// Whether some process has a surface, which lines and points must then be lifted from.
    pub has_surface: bool,
}
