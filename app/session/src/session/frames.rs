//! Runs frames, and returns what comes out of them.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Geometry, Picture};
use cugraft_interop::LaunchMode;

use super::{Session, SessionInternals};
use crate::{
    arrays::DevicePicture,
    frames::{Advance, FrameKind, recording},
    readback::{self, Capture, CaptureOptions, Group},
    replan,
    stats::FrameStats,
};

/// Frames, and what comes out of them.
impl Session {
    /// Runs the next frame without drawing it. It does not wait for the frame to finish.
    pub fn step(&mut self) -> Result<()> {
        self.frames.step()?;
        self.grow_if_outgrown()
    }

    /// Runs the next frame's steps now, so that updates can copy their results. That frame then only draws.
    #[doc(hidden)]
    pub fn step_ahead(&mut self) -> Result<()> {
        self.step()?;
        self.frames.has_stepped_ahead = true;
        Ok(())
    }

    /// Runs and draws the next frame, and leaves the picture on the device: a window's frame less
    /// the window. It does not wait for the frame to finish, so if the frame is too much work to draw, a
    /// later call or [`finish`](Self::finish) fails.
    pub fn draw(&mut self) -> Result<()> {
        self.frames
            .measured(|frames| frames.run(FrameKind::Live(Advance::Step), |launched| launched.submit()))?;
        if self.frames.renderer.refusals.has_any() && !self.frames.is_interactive {
            return self.wait();
        }
        self.grow_if_outgrown()
    }

    /// Runs and draws the next frame, and returns its picture.
    pub fn capture(&mut self) -> Result<Picture> {
        self.capture_with(Advance::Step)
    }

    /// Draws the world as it stands, and returns its picture. Neither the scene's steps nor an attached graph
    /// run, so one state can be seen from many views. Post steps work on the picture as usual. A scene that
    /// has steps must have run a frame since it started, was reset or was reloaded.
    pub fn render(&mut self) -> Result<Picture> {
        let advance = self.hold_strictly()?;
        self.capture_with(advance)
    }

    /// Runs and draws the next frame, and leaves its picture on the device. On a GPU the host does not wait,
    /// unless there are isosurfaces, sizes that grow or doubles that kernels write, or it [shares no
    /// memory](Self::shares_memory).
    ///
    /// So a frame that is too much work to draw may not fail here. Its picture then has magenta stripes and
    /// depths of NaN, and copying it to the host fails, or else the session's next capture or wait does.
    ///
    /// The memory of a dropped picture is used again, so first [wait](Self::wait_for_stream) for any stream
    /// that may still read one.
    pub fn capture_on_device(&mut self, options: &CaptureOptions) -> Result<DevicePicture> {
        recording::check(&self.frames)?;
        if self.frames.ring.is_recording() {
            if options.steps && self.frames.objects.has_attached_graph {
                return Err(Error::input("an attached graph cannot be recorded in another")
                    .with_help("record its work itself, and capture with no step"));
            }
            let capture = Capture { frames: &mut self.frames, transfers: &mut self.transfers, options };
            let (picture, used) = self.device_pictures.record(capture)?;
            self.recorded.push(used);
            return Ok(picture);
        }
        let advance = if options.steps { Advance::Step } else { self.hold_strictly()? };
        let capture = Capture { frames: &mut self.frames, transfers: &mut self.transfers, options };
        self.device_pictures.capture(capture, advance)
    }

    /// Runs the next frame, and returns the geometry of its visible objects as Vulkan sees it, in the
    /// kernels' coordinates and order. An object with instances has a copy for each.
    pub fn export(&mut self) -> Result<Geometry> {
        self.export_with(Advance::Step)
    }

    /// Waits for every frame so far, and reports a kernel that failed. The [notes](Self::take_notes) then have
    /// all that those frames left out.
    pub fn finish(&mut self) -> Result<()> {
        self.wait()?;
        recording::check(&self.frames)?;
        // A window waits for reasons of its own, and its run goes on.
        if !self.frames.is_interactive {
            self.frames.conclude_omissions();
        }
        Ok(())
    }

    /// The next frame's number.
    pub fn frame(&self) -> u64 {
        self.frames.frame
    }

    /// What the last frame cost.
    pub fn stats(&self) -> FrameStats {
        self.frames.stats
    }

    /// The notes since the last call: sentences about what is legal but may not be meant, such as a `while`
    /// that ended at its cap, or shapes that are not drawn. Each is given once. A frame's notes have come once
    /// a wait has seen it finish.
    ///
    /// A camera that sees nothing, a field that never crosses its level and colours that are nearly black may
    /// be how a run starts. So they are noted once they have lasted 60 frames, or at [`Self::finish`].
    pub fn take_notes(&mut self) -> Vec<String> {
        self.take_notes_with_frames(true).into_iter().map(|(note, _)| note).collect()
    }

    /// As [`Self::take_notes`], with the frame of each that is about a [standalone](Self::capture_standalone)
    /// picture. With `polls`, it asks the driver whether frames that no wait has seen have finished.
    #[doc(hidden)]
    pub fn take_notes_with_frames(&mut self, polls: bool) -> Vec<(String, Option<u64>)> {
        self.frames.note_omissions(polls);
        self.frames.diagnostics.notes.take_for_program()
    }

    /// As [`Self::capture_on_device`], for a picture that has nothing to do with the frames before it. All
    /// that it leaves out is noted, at once and whatever has been noted before. With a `group`, it has every
    /// process's geometry.
    #[doc(hidden)]
    pub fn capture_standalone(
        &mut self,
        options: &CaptureOptions,
        group: Option<&mut dyn Group>,
    ) -> Result<DevicePicture> {
        self.frames.diagnostics.omissions.is_standalone = true;
        let picture = match group {
            Some(group) => {
                // Its frames share this number.
                self.frames.frame += 1;
                let capture = Capture { frames: &mut self.frames, transfers: &mut self.transfers, options };
                readback::capture_joined(&mut self.device_pictures, capture, group)
            }
            None => self.capture_on_device(options),
        };
        self.frames.diagnostics.omissions.is_standalone = false;
        picture
    }

    /// Says whether an object's positions or poses are NaN on purpose, until it is replaced. They then get no note.
    #[doc(hidden)]
    pub fn expect_gaps(&mut self, name: &str, has_gaps: bool) {
        self.frames.diagnostics.omissions.expect_gaps(name, has_gaps);
    }

    /// A long wait for frames asks this ten times a second, and fails if it says `true`. The session can go
    /// on afterwards. Compiling, the steps that run once and dropping the session cannot be interrupted.
    pub fn interrupt_when(&mut self, is_wanted: impl Fn() -> bool + Send + Sync + 'static) {
        self.frames.ring.interrupt_when(is_wanted);
    }

    /// The picture's width and height.
    #[doc(hidden)]
    pub fn size(&self) -> [u32; 2] {
        self.frames.size()
    }

    /// Changes the picture's size. The scene's state carries on, unless a step that runs once filled a buffer
    /// of that size. If the new size is refused, the session goes on at the old one.
    pub fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        self.wait()?;
        replan::resize(&mut self.frames, size)
    }

    /// Undoes the user's moves of the camera. With no camera in the world, the view fits the next frame's
    /// geometry.
    pub fn reset_view(&mut self) {
        self.frames.renderer.reset_view();
    }

    /// Changes how frames are launched. The scene's state carries on. Where the driver lacks a node that the
    /// scene's graph needs, `stream` runs in place of `graph`, and a [note](Self::take_notes) says so.
    pub fn set_launch_mode(&mut self, mode: LaunchMode) -> Result<()> {
        self.frames.forget_commands();
        self.frames.ring.set_mode(mode)?;
        self.frames.note_plan();
        Ok(())
    }

    /// As [`SessionInternals::hold`], but it fails where that would run a frame.
    pub(super) fn hold_strictly(&mut self) -> Result<Advance> {
        let Some(simulation) = &self.frames.simulation else { return Ok(Advance::Hold) };
        let has_steps = !simulation.blueprint.plan.steps().is_empty();
        if self.hold()? == Advance::Step && has_steps {
            return Err(Error::input(
                "the scene has no frame to draw: none has run since its buffers were made",
            )
            .with_help("run one first, with `step`"));
        }
        Ok(Advance::Hold)
    }
}
