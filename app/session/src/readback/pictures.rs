//! Brings pictures to the host. In a run of them, the next frames are drawn while the last are read and
//! saved.

use std::collections::VecDeque;

use cugraft_error::Result;
use cugraft_formats::{Picture, PictureExt};
use cugraft_interop::{Calls, vulkan::Place};
use cugraft_render::device::{Copier, Memory};

use super::pool::BufferPool;
use crate::{
    context::check_validation,
    frames::{Advance, FrameLoop, LaunchedFrame},
    growth,
};

/// The most host memory that pictures on their way may take.
const MAX_PENDING_BYTES: u64 = 256 << 20;

pub(crate) struct HostPictures {
    /// By slot of the ring.
    copies: Vec<Copier>,
    /// Oldest first.
    pending: VecDeque<PendingPicture>,
    /// Whether the last of those may have been narrowed by an offset that no longer suits its doubles.
    is_last_in_doubt: bool,
    pool: BufferPool,
}

struct PendingPicture {
    pixels: Memory,
    has_alpha: bool,
    /// The ring's number for its frame.
    ring_frame: u64,
}

impl HostPictures {
    pub(crate) fn new(frames: &FrameLoop) -> Result<Self> {
        let copies = (0..frames.ring.slots()).map(|_| Copier::new(frames.device()));
        Ok(Self {
            copies: copies.collect::<Result<_>>()?,
            pending: VecDeque::new(),
            is_last_in_doubt: false,
            pool: BufferPool::default(),
        })
    }

    /// Draws one frame, and waits for its picture.
    pub(crate) fn capture(&mut self, frames: &mut FrameLoop, advance: Advance) -> Result<Picture> {
        let frame = frames.frame;
        let mut taken = None;
        let wanted = |index| (index == 0).then_some(frame);
        self.capture_each(
            frames,
            advance,
            wanted,
            |_| Ok(()),
            |picture| {
                taken = Some(picture);
                Ok(())
            },
        )?;
        Ok(taken.expect("one picture was asked for"))
    }

    /// Gives `take` the pictures of frames `wanted(0)`, `wanted(1)` and so on, which must rise. `progress`
    /// hears of each frame that is reached, and may stop the run.
    pub(crate) fn capture_each(
        &mut self,
        frames: &mut FrameLoop,
        advance: Advance,
        wanted: impl Fn(u64) -> Option<u64>,
        progress: impl Fn(u64) -> Result<()>,
        mut take: impl FnMut(Picture) -> Result<()>,
    ) -> Result<()> {
        if !self.pending.is_empty() {
            // They are left from a run that was interrupted.
            self.drop_pending(frames)?;
        }
        let first_ring_frame = frames.ring.frames();
        let mut taken = 0;
        let mut failure = None;
        let mut run = || {
            while let Some(oldest) = wanted(taken) {
                let may_launch = failure.is_none() && !self.is_oldest_due(frames);
                match wanted(taken + self.pending.len() as u64).filter(|_| may_launch) {
                    _ if frames.is_outgrown() => {
                        growth::settle(frames, oldest.min(frames.frame))?;
                        // Their frames run again, and a failure after them will recur.
                        self.pending.clear();
                        self.is_last_in_doubt = false;
                        failure = None;
                    }
                    _ if self.is_last_in_doubt && self.pending.len() == 1 => self.confirm_last(frames)?,
                    // The pictures before a frame that fails are still handed over.
                    Some(next) if frames.frame < next => failure = frames.step().err(),
                    Some(_) => failure = self.request_picture(frames, advance).err(),
                    None if self.pending.is_empty() => break,
                    None => {
                        if let Some(picture) = self.take_oldest(frames, first_ring_frame)? {
                            take(picture)?;
                            taken += 1;
                        }
                    }
                }
                failure = failure.take().or(progress(frames.frame).err().filter(|_| wanted(taken).is_some()));
            }
            failure.take().map_or(Ok(()), Err)
        };
        let ran = run();
        // It waits even after an error, so that no buffer is freed while a frame uses it.
        self.drop_pending(frames).and(ran)?;
        check_validation(frames.context.validation_log())
    }

    fn drop_pending(&mut self, frames: &mut FrameLoop) -> Result<()> {
        frames.ring.finish()?;
        self.pending.clear();
        self.is_last_in_doubt = false;
        Ok(())
    }

    /// Waits for the last picture, and draws its frame again if that lost the detail of its doubles.
    fn confirm_last(&mut self, frames: &mut FrameLoop) -> Result<()> {
        if frames.narrow_last_frame_again()? {
            self.pending.pop_back();
            self.request_picture(frames, Advance::Hold)?;
        }
        self.is_last_in_doubt = false;
        Ok(())
    }

    /// Whether the oldest pending picture should be taken before another frame is launched.
    fn is_oldest_due(&self, frames: &FrameLoop) -> bool {
        let ring = &frames.ring;
        let max_pending =
            (MAX_PENDING_BYTES / frames.renderer.target().bytes()).clamp(1, 2 * ring.batch() as u64);
        self.is_last_in_doubt
            || self.pending.len() as u64 >= max_pending
            || self.pending.front().is_some_and(|it| it.ring_frame + ring.slots() as u64 <= ring.frames())
    }

    fn request_picture(&mut self, frames: &mut FrameLoop, advance: Advance) -> Result<()> {
        let device = frames.device().clone();
        let has_alpha = frames.world.lighting.is_background_transparent;
        frames.renderer.request.keeps_alpha = has_alpha;
        let drawn =
            frames.draw_and_post(advance, |LaunchedFrame { frame, mut submission, target, .. }| {
                let pixels = match self.pool.take(target.bytes()) {
                    Some(spare) => spare,
                    None => Memory::new(&device, target.bytes(), Place::Host)?,
                };
                let copy = &mut self.copies[frame.slot()];
                // SAFETY: the slot's last frame has finished, and the buffer stays pending until this one has.
                unsafe {
                    Calls::count_read_back();
                    target.copy_picture(&frame, &mut submission, copy, &pixels)?;
                    self.pending.push_back(PendingPicture { pixels, has_alpha, ring_frame: frame.number() });
                    submission.submit(frame, None)
                }
            });
        frames.renderer.request.keeps_alpha = false;
        drawn?;
        self.is_last_in_doubt = frames.guesses_offsets();
        Ok(())
    }

    /// Waits for the oldest pending picture. There is none if its frame, or one before, outgrew its buffers.
    fn take_oldest(&mut self, frames: &mut FrameLoop, first_ring_frame: u64) -> Result<Option<Picture>> {
        let Some(&PendingPicture { ring_frame, .. }) = self.pending.front() else { return Ok(None) };
        frames.ring.wait_for(ring_frame + 1)?;
        if let Some(simulation) = &mut frames.simulation {
            let slots = frames.ring.slots() as u64;
            for finished in frames.ring.frames().saturating_sub(slots)..=ring_frame {
                simulation.reports.read_counts((finished % slots) as usize);
            }
            frames.diagnostics.check_alarms(&mut frames.ring, simulation, ring_frame + 1)?;
        }
        if frames.is_outgrown() {
            return Ok(None);
        }
        frames.check_refusals(first_ring_frame..=ring_frame)?;
        Ok(self.pending.pop_front().map(|PendingPicture { pixels, has_alpha, .. }| {
            // SAFETY: the picture's frame has finished.
            let pixels = unsafe { self.pool.lend(pixels) };
            Picture::from_bgra(frames.size(), pixels, frames.input_files()).with_alpha(has_alpha)
        }))
    }
}
