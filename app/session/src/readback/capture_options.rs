//! What a picture on the device is asked for.

/// What [`Session::capture_on_device`](crate::Session::capture_on_device) does besides taking the next
/// frame's colours.
#[derive(Clone, Debug)]
pub struct CaptureOptions {
    pub(super) with_depth: bool,
    pub(super) with_normals: bool,
    pub(super) with_ids: bool,
    pub(super) antialias: bool,
    pub(crate) steps: bool,
}

impl Default for CaptureOptions {
    fn default() -> Self {
        Self { with_depth: false, with_normals: false, with_ids: false, antialias: true, steps: true }
    }
}

impl CaptureOptions {
    /// Whether the picture has a [depth](crate::DevicePicture::depth). By default it has none.
    #[must_use]
    pub fn depth(self, with_depth: bool) -> Self {
        Self { with_depth, ..self }
    }

    /// Likewise for [normals](crate::DevicePicture::normals).
    #[must_use]
    pub fn normals(self, with_normals: bool) -> Self {
        Self { with_normals, ..self }
    }

    /// Likewise for [ids](crate::DevicePicture::ids).
    #[must_use]
    pub fn ids(self, with_ids: bool) -> Self {
        Self { with_ids, ..self }
    }

    /// Whether a pixel's colour is the mean of four samples, as it is by default. With `false` it is that of the
    /// pixel's centre, which is faster.
    #[must_use]
    pub fn antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }

    /// Whether the next frame runs first, as it does by default. With `false` the world is drawn as it
    /// stands, as by [`Session::render`](crate::Session::render).
    #[must_use]
    pub fn step(self, steps: bool) -> Self {
        Self { steps, ..self }
    }
}
