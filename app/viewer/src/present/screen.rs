//! Draws a session's frames with the overlay on them, and gives them to a presenter. One that fails is
//! replaced.

use std::{
    mem::ManuallyDrop,
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_render::device::{Copier, DrawDevice};
use cugraft_session::{Advance, FrameStats, LaunchedFrame, Session, SessionInternals};

use super::{
    idle::wait_idle,
    output::{Output, OverlayFrame},
    presenter::{Presenter, PresenterFactory, PresenterInfo},
};
use crate::{hooks::Hooks, overlay_renderer::OverlayRenderer};

/// A surface is also lost when its window is destroyed. So another is made only if that news has not come by
/// then.
const SURFACE_RETRY_DELAY: Duration = Duration::from_millis(300);
/// How many presenters may fail with no frame shown in between.
const MAX_FAILURES: u32 = 3;

pub(crate) struct Screen {
    resources: ManuallyDrop<Resources>,
    factory: PresenterFactory,
    /// The presenters that have failed since a frame was last shown.
    failures: u32,
    /// The display's size in pixels, as last reported.
    display_size: [u32; 2],
    /// `None` until the presenter is configured for `display_size`.
    configuration: Option<Configuration>,
    /// Whether the last frame is still to be presented.
    has_pending_frame: bool,
    session_id: u64,
    device: DrawDevice,
    hooks: Arc<dyn Hooks>,
}

/// All that running frames use.
struct Resources {
    surface: Surface,
    overlay: OverlayRenderer,
    /// By slot of the ring: for the copy to the presenter.
    copiers: Vec<Copier>,
}

enum Surface {
    Working(Box<dyn Presenter>),
    Failed { cause: Error, at: Instant },
}

impl Surface {
    fn presenter(&self) -> Option<&dyn Presenter> {
        let Self::Working(presenter) = self else { return None };
        Some(&**presenter)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Configuration {
    picture_size: [u32; 2],
    vsync: bool,
}

impl Screen {
    pub(crate) fn new(
        session: &Session,
        display_size: [u32; 2],
        factory: PresenterFactory,
        hooks: Arc<dyn Hooks>,
    ) -> Result<Self> {
        let device = session.frames().device();
        let slots = session.frames().ring.slots();
        let resources = Resources {
            copiers: (0..slots).map(|_| Copier::new(device)).collect::<Result<_>>()?,
            overlay: OverlayRenderer::new(device, slots)?,
            surface: Surface::Working(factory(session, display_size)?),
        };
        Ok(Self {
            resources: ManuallyDrop::new(resources),
            factory,
            failures: 0,
            display_size,
            configuration: None,
            has_pending_frame: false,
            session_id: session.id(),
            device: device.clone(),
            hooks,
        })
    }

    /// `None` while the presenter is waiting to be replaced.
    fn presenter(&self) -> Option<&dyn Presenter> {
        self.resources.surface.presenter()
    }

    /// Replaces a presenter that has failed.
    fn working_presenter(&mut self, session: &Session) -> Result<&mut dyn Presenter> {
        if let Surface::Failed { cause, .. } = &self.resources.surface {
            if self.failures > MAX_FAILURES {
                return Err(cause.clone());
            }
            self.hooks.log(&format_args!("making the window's surface again, because {}", cause.message()));
            self.resources.surface = Surface::Working((self.factory)(session, self.display_size)?);
        }
        match &mut self.resources.surface {
            Surface::Working(presenter) => Ok(&mut **presenter),
            Surface::Failed { cause, .. } => Err(cause.clone()),
        }
    }

    fn drop_presenter(&mut self, session: &mut Session, cause: Error) -> Result<()> {
        session.wait()?;
        self.has_pending_frame = false;
        self.resources.surface = Surface::Failed { cause, at: Instant::now() };
        self.failures += 1;
        Ok(())
    }
}

impl Output for Screen {
    fn keeps_picture(&self) -> bool {
        false
    }

    fn busy_until(&self) -> Option<Instant> {
        self.presenter()?.busy_until()
    }

    fn set_overlay(&mut self, session: &mut Session, overlay: OverlayFrame) -> Result<()> {
        let OverlayFrame { context, output, may_lag, began, .. } = overlay;
        let frames = session.frames_mut();
        self.resources.overlay.may_lag = may_lag;
        self.resources.overlay.update(context, output, frames.size(), &mut frames.ring, began)
    }

    fn info(&self) -> Option<PresenterInfo> {
        self.presenter().map(Presenter::info)
    }

    fn frame_shown(&mut self) {
        if let Surface::Working(presenter) = &mut self.resources.surface {
            presenter.frame_shown();
        }
    }

    fn set_display_size(&mut self, size: [u32; 2]) {
        self.display_size = size;
        self.configuration = None;
    }

    fn check_session(&self, session: &Session) -> Result<()> {
        if session.id() == self.session_id {
            return Ok(());
        }
        Err(Error::input("the window's session has been replaced, and it can show only its own")
            .with_help("put that session back; `Session::reload` changes its scene"))
    }

    fn is_configured(&self, session: &Session, vsync: bool) -> bool {
        self.configuration == Some(Configuration { picture_size: session.frames().size(), vsync })
            && self.presenter().is_some_and(|presenter| !presenter.is_stale())
    }

    fn configure(&mut self, session: &mut Session, vsync: bool) -> Result<bool> {
        self.present(session)?;
        self.configuration = None;
        let is_too_soon = matches!(self.resources.surface, Surface::Failed { at, .. } if at.elapsed() < SURFACE_RETRY_DELAY);
        if self.display_size.contains(&0) || is_too_soon {
            return Ok(false);
        }
        session.wait()?;
        let display_size = self.display_size;
        let picture_size = match self.working_presenter(session)?.configure(display_size, vsync) {
            Ok(size) if size.contains(&0) => return Ok(false),
            Ok(size) => size,
            Err(cause) => return self.drop_presenter(session, cause).map(|()| false),
        };
        if picture_size != session.frames().size() {
            session.resize(picture_size)?;
        }
        self.configuration = Some(Configuration { picture_size, vsync });
        Ok(true)
    }

    fn draw(&mut self, session: &mut Session, advance: Advance) -> Result<FrameStats> {
        self.check_session(session)?;
        assert!(
            !self.has_pending_frame,
            "a present would be queued behind this frame's wait for its kernels"
        );
        let mut failure = None;
        let mut overhead = Duration::ZERO;
        session.frames_mut().draw(advance, |LaunchedFrame { frame, mut submission, target, .. }| {
            let began = Instant::now();
            let configured_size = self.configuration.map(|configuration| configuration.picture_size);
            assert_eq!(configured_size, Some(target.size()), "the screen was configured for another picture");
            let Resources { surface, overlay, copiers } = &mut *self.resources;
            let mut acquired = None;
            if let Surface::Working(presenter) = surface {
                match presenter.acquire(frame.slot()) {
                    Ok(place) => acquired = place,
                    Err(cause) => failure = Some(cause),
                }
            }
            // SAFETY: the slot's last frame has finished, and the devices and the sizes are the same. The
            // screen waits for the device when it is dropped.
            let submitted = unsafe {
                let added = overlay.add_to(&frame, &mut submission, target).and_then(|pixels| {
                    let presenter = acquired.and(surface.presenter());
                    presenter
                        .map_or(Ok(()), |it| it.copy(&mut submission, &mut copiers[frame.slot()], pixels))
                });
                overhead = began.elapsed();
                added.and_then(|()| submission.submit(frame, acquired.and_then(|place| place.semaphores)))
            };
            self.has_pending_frame = acquired.is_some() && submitted.is_ok();
            if submitted.is_err() {
                // An image that is never presented is never given back, so a swapchain must be made again.
                self.configuration = None;
            }
            submitted
        })?;
        let mut stats = session.stats();
        stats.host = stats.host.saturating_sub(overhead);
        if let Some(cause) = failure {
            self.drop_presenter(session, cause)?;
        }
        Ok(stats)
    }

    /// A display can be held up by a present that waits
    /// for a kernel which never ends, so this first waits for the kernels.
    fn present(&mut self, session: &mut Session) -> Result<()> {
        let Surface::Working(presenter) = &mut self.resources.surface else { return Ok(()) };
        if !self.has_pending_frame {
            return Ok(());
        }
        if presenter.info().reads_on_host {
            session.wait()?;
        } else {
            session.frames_mut().ring.wait_for_kernels()?;
        }
        self.has_pending_frame = false;
        let began = Instant::now();
        let shown = presenter.present();
        let ring = &mut session.frames_mut().ring;
        ring.note("present", ring.frames() - 1, began);
        match shown {
            Ok(()) => self.failures = 0,
            Err(cause) => self.drop_presenter(session, cause)?,
        }
        Ok(())
    }
}

impl Drop for Screen {
    /// The session has waited for its frames, unless the device is stuck or a program has taken the session
    /// out of the window. What such frames may still use is leaked.
    fn drop(&mut self) {
        // Kernels' memory waits for its own frames.
        if self.device.vulkan().is_none_or(|device| wait_idle(device).is_ok()) {
            // SAFETY: the resources are not used again.
            unsafe { ManuallyDrop::drop(&mut self.resources) };
        }
    }
}
