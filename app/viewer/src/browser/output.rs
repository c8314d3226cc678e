//! Gives a hub each frame's picture, and the overlay apart from it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_error::Result;
use cugraft_interop::vulkan::Place;
use cugraft_render::device::{Copier, Memory};
use cugraft_session::{Advance, FrameStats, LaunchedFrame, Session, SessionInternals, devices::Compute};
use egui::CursorIcon;

use crate::{
    present::{Output, OverlayFrame, PresenterInfo, title},
    stream::{Hub, InputsTaken, PageState, Picture, Tessellator},
};

/// Pictures that pages may still have, whose memory is used again.
const MAX_SPARES: usize = 4;

pub(super) struct StreamOutput {
    hub: Arc<Hub>,
    tessellator: Tessellator,
    /// The size that the page in control wants, and the one that it was last configured for.
    display_size: [u32; 2],
    configured_for: Option<[u32; 2]>,
    /// Each frame is presented before the next is drawn, so one is enough.
    readback: Memory,
    copier: Copier,
    has_pending_frame: bool,
    inputs: InputsTaken,
    /// The newest is last.
    pictures: Vec<Arc<Picture>>,
}

impl StreamOutput {
    pub(super) fn new(hub: &Arc<Hub>, session: &Session) -> Result<Self> {
        let device = session.frames().device();
        hub.encode_on(match session.frames().compute() {
            Compute::Cuda { device, .. } => Some(device.clone()),
            Compute::Cpu { .. } => None,
        });
        Ok(Self {
            hub: hub.clone(),
            tessellator: Tessellator::default(),
            display_size: [0; 2],
            configured_for: None,
            readback: Memory::new(device, 4, Place::Host)?,
            copier: Copier::new(device)?,
            has_pending_frame: false,
            inputs: None,
            pictures: Vec::new(),
        })
    }

    fn resize(&mut self, session: &mut Session, size: [u32; 2]) -> Result<()> {
        let readback = Memory::new(session.frames().device(), 4 * u64::from(size[0] * size[1]), Place::Host)?;
        if size != session.frames().size() {
            session.resize(size)?;
        }
        self.readback = readback;
        Ok(())
    }
}

impl Output for StreamOutput {
    fn info(&self) -> Option<PresenterInfo> {
        Some(PresenterInfo { description: "sent to a browser", has_vsync: false, reads_on_host: true })
    }

    fn keeps_picture(&self) -> bool {
        true
    }

    fn set_display_size(&mut self, size: [u32; 2]) {
        self.display_size = size;
    }

    fn is_configured(&self, _: &Session, _vsync: bool) -> bool {
        self.configured_for == Some(self.display_size)
    }

    /// A size that is refused ends that page's watching, and not the program.
    fn configure(&mut self, session: &mut Session, _vsync: bool) -> Result<bool> {
        self.present(session)?;
        self.configured_for = None;
        if self.display_size.contains(&0) {
            return Ok(false);
        }
        session.wait()?;
        match self.resize(session, self.display_size) {
            Ok(()) => self.configured_for = Some(self.display_size),
            Err(error) => {
                self.hub.dismiss_page_in_control(&format!("error: {error}"));
                self.display_size = [0; 2];
            }
        }
        Ok(self.configured_for.is_some())
    }

    fn set_overlay(&mut self, session: &mut Session, overlay: OverlayFrame) -> Result<()> {
        let OverlayFrame { context, output, messages, began, .. } = overlay;
        let cursor = match output.platform_output.cursor_icon {
            CursorIcon::Text => "text",
            CursorIcon::ResizeHorizontal | CursorIcon::ResizeEast | CursorIcon::ResizeWest => "ew-resize",
            CursorIcon::PointingHand => "pointer",
            _ => "default",
        };
        let state =
            PageState { title: title(session), cursor, takes_text: context.text_edit_focused(), messages };
        self.hub.show_overlay(self.tessellator.run(context, output, session.frames().size(), state));
        let ring = &mut session.frames_mut().ring;
        ring.note("overlay", ring.frames(), began);
        Ok(())
    }

    fn draw(&mut self, session: &mut Session, advance: Advance) -> Result<FrameStats> {
        session.frames_mut().draw(advance, |LaunchedFrame { frame, mut submission, target, .. }| {
            assert!(self.readback.bytes() >= target.bytes(), "the output was configured for another picture");
            self.copier.forget();
            // SAFETY: the last frame has been presented, so it has finished. The session is dropped first.
            unsafe {
                target.copy_picture(&frame, &mut submission, &mut self.copier, &self.readback)?;
                submission.submit(frame, None)
            }
        })?;
        self.has_pending_frame = true;
        self.inputs = self.hub.inputs_taken();
        Ok(session.stats())
    }

    fn present(&mut self, session: &mut Session) -> Result<()> {
        if !self.has_pending_frame {
            return Ok(());
        }
        session.wait()?;
        self.has_pending_frame = false;
        let made = Instant::now();
        let size = session.frames().size();
        let spare = self.pictures.iter().position(|picture| Arc::strong_count(picture) == 1);
        let last = self.pictures.last().cloned();
        let spare = spare.and_then(|index| Arc::into_inner(self.pictures.remove(index)));
        let mut rgb = spare.map_or_else(Vec::new, |picture| picture.rgb);
        rgb.resize(3 * (size[0] * size[1]) as usize, 0);
        for (to, &[blue, green, red, _]) in
            rgb.as_chunks_mut().0.iter_mut().zip(self.readback.mapped().as_chunks().0)
        {
            *to = [red, green, blue];
        }
        let interval = last.as_ref().map_or(Duration::ZERO, |last| made - last.made);
        let picture = Arc::new(Picture { size, rgb, made, interval, inputs: self.inputs });
        self.pictures.drain(..self.pictures.len().saturating_sub(MAX_SPARES));
        // One that has not changed is left to rest, so that pages get it without loss.
        match last.filter(|last| last.size == size && last.rgb == picture.rgb) {
            Some(last) => {
                self.pictures.insert(0, picture);
                self.hub.show_picture(last);
            }
            None => {
                self.pictures.push(picture.clone());
                self.hub.show_picture(picture);
            }
        }
        let ring = &mut session.frames_mut().ring;
        ring.note("present", ring.frames() - 1, made);
        Ok(())
    }
}
