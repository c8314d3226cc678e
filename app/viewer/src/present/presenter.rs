//! The interface of each way to show pictures.

use std::time::Instant;

use cugraft_error::Result;
use cugraft_interop::Presentation;
use cugraft_render::device::{Copier, Memory, Submission};
use cugraft_session::Session;

/// Takes pictures from the device to a display. A frame calls [`acquire`](Self::acquire),
/// [`copy`](Self::copy) and [`present`](Self::present), and no two frames overlap in that.
///
/// After any error the presenter is dropped, and a [`PresenterFactory`] makes another.
pub(crate) trait Presenter: Send {
    fn info(&self) -> PresenterInfo;

    /// Gets ready for pictures of about `size`, and returns the size that they must have: 0×0 if nothing can
    /// be seen. No frame is running.
    fn configure(&mut self, size: [u32; 2], vsync: bool) -> Result<[u32; 2]>;

    /// Whether it must be configured again before the next frame.
    fn is_stale(&self) -> bool {
        false
    }

    /// Finds a place for the picture of the frame in `slot` of the ring. With `None`, that frame is not
    /// shown.
    fn acquire(&mut self, slot: usize) -> Result<Option<Acquired>>;

    /// Adds the copy of `pixels`, which are sRGB bytes in the order BGRA, to the acquired place.
    ///
    /// # Safety
    ///
    /// The submission writes `pixels`, which has a picture of the configured size, and will have the acquired
    /// semaphores. The copier's last frame has finished.
    unsafe fn copy(&self, submission: &mut Submission, copier: &mut Copier, pixels: &Memory) -> Result<()>;

    /// Shows the picture. Its frame is submitted, and its kernels have finished.
    fn present(&mut self) -> Result<()>;

    /// Until when the next frame should wait, unless [`Self::frame_shown`] comes first.
    fn busy_until(&self) -> Option<Instant> {
        None
    }

    /// Hears that the display has taken the last picture.
    fn frame_shown(&mut self) {}
}

/// What is fixed about a presenter.
#[derive(Clone, Copy)]
pub(crate) struct PresenterInfo {
    /// For the overlay.
    pub(crate) description: &'static str,
    /// Whether it can keep frames in step with the display.
    pub(crate) has_vsync: bool,
    /// Whether [`Presenter::present`] reads the picture on the host, so that the drawing too must have
    /// finished.
    pub(crate) reads_on_host: bool,
}

/// A place for one picture.
#[derive(Clone, Copy)]
pub(crate) struct Acquired {
    /// What the frame's submission must wait for and signal.
    pub(crate) semaphores: Option<Presentation>,
}

/// Makes a presenter for a session, on a display of the given size.
pub(crate) type PresenterFactory = Box<dyn Fn(&Session, [u32; 2]) -> Result<Box<dyn Presenter>> + Send>;
