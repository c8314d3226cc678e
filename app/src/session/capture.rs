//! Brings pictures to the host. In a run of them, the next frames are drawn while the last are read and saved.

use std::{collections::VecDeque, sync::Arc};

use cugraft_interop::{
    Frame,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};

use super::{Launched, Session, frames::Job};
use crate::{
    Picture, Result,
    output::picture::Spares,
    render::{host_painter::HostPainter, legend::Legend},
};

/// The most host memory that pictures on their way may take.
const MOST_BYTES: u64 = 256 << 20;

pub(super) struct Captures {
    device: Arc<Device>,
    /// By slot of the ring.
    commands: Vec<CommandBuffer>,
    /// Oldest first.
    pending: VecDeque<Pending>,
    spares: Spares,
    /// For a scene that has legends.
    painter: Option<HostPainter>,
}

struct Pending {
    pixels: Buffer,
    legends: Vec<Legend>,
    /// How many frames the ring had launched before this picture's.
    launched: u64,
}

impl Captures {
    pub(super) fn new(device: &Arc<Device>, slots: usize) -> Result<Self> {
        let commands = (0..slots).map(|_| Ok(CommandBuffer::new(device)?)).collect::<Result<_>>()?;
        Ok(Self {
            device: device.clone(),
            commands,
            pending: VecDeque::new(),
            spares: Spares::default(),
            painter: None,
        })
    }

    /// The frame's slot's, whose last submission has finished.
    pub(super) fn commands_of(&mut self, frame: &Frame) -> &mut CommandBuffer {
        &mut self.commands[frame.slot()]
    }

    pub(super) fn paint(&mut self, bgra: &mut [u8], size: [u32; 2], legends: &[Legend]) {
        if !legends.is_empty() {
            self.painter
                .get_or_insert_default()
                .paint(bgra, (size, 1.0), |ui| Legend::paint_all(legends, ui.ctx()));
        }
    }
}

impl Session {
    /// Runs and draws the next frame, and returns its picture.
    pub fn capture(&mut self) -> Result<Picture> {
        let (frame, mut taken) = (self.frame, None);
        self.capture_each(
            |index| (index == 0).then_some(frame),
            |_| Ok(()),
            |picture| {
                taken = Some(picture);
                Ok(())
            },
        )?;
        Ok(taken.expect("one picture was asked for"))
    }

    /// Gives `take` the pictures of frames `wanted(0)`, `wanted(1)` and so on, which must rise. `progress` hears
    /// of each frame that is reached, and may stop the run.
    pub(crate) fn capture_each(
        &mut self,
        wanted: impl Fn(u64) -> Option<u64>,
        progress: impl Fn(u64) -> Result<()>,
        mut take: impl FnMut(Picture) -> Result<()>,
    ) -> Result<()> {
        if !self.captures.pending.is_empty() {
            // They are left from a run that was interrupted.
            self.ring.finish().map(|()| self.captures.pending.clear())?;
        }
        let first = self.ring.frames();
        let (mut taken, mut failure) = (0, None);
        let most = (MOST_BYTES / self.renderer.target().bytes()).clamp(1, 2 * self.ring.batch() as u64);
        let mut run = || {
            while let Some(oldest) = wanted(taken) {
                let (pending, slots) = (&self.captures.pending, self.ring.slots() as u64);
                let is_due = pending.len() as u64 >= most
                    || pending.front().is_some_and(|it| it.launched + slots <= self.ring.frames());
                match wanted(taken + pending.len() as u64).filter(|_| !is_due && failure.is_none()) {
                    _ if self.is_outgrown() => {
                        self.settle(oldest.min(self.frame))?;
                        // Their frames run again, and a failure after them will recur.
                        self.captures.pending.clear();
                        failure = None;
                    }
                    // The pictures before a frame that fails are still handed over.
                    Some(next) if self.frame < next => {
                        failure = self.measured(|it| it.run(Job::Step, |it| it.submit())).err()
                    }
                    Some(_) => failure = self.ask_for_picture().err(),
                    None if pending.is_empty() => break,
                    None => {
                        if let Some(picture) = self.oldest_picture(first)? {
                            take(picture)?;
                            taken += 1;
                        }
                    }
                }
                failure = failure.take().or(progress(self.frame).err().filter(|_| wanted(taken).is_some()));
            }
            failure.take().map_or(Ok(()), Err)
        };
        // It waits even after an error, so that no buffer is freed while a frame uses it.
        let (ran, finished) = (run(), self.ring.finish());
        finished.map(|()| self.captures.pending.clear()).map_err(Into::into).and(ran)?;
        super::check_validation(self.device.instance().validation_log())
    }

    fn ask_for_picture(&mut self) -> Result<()> {
        let legends = self.legends()?;
        self.show(true, |Launched { frame, mut commands, target, captures, .. }| {
            let pixels = match captures.spares.take(target.bytes()) {
                Some(spare) => spare,
                None => Buffer::new(&captures.device, target.bytes(), Place::Host)?,
            };
            let (copy, launched) = (&mut captures.commands[frame.slot()], frame.number());
            // SAFETY: the slot's last frame has finished, and the buffer stays pending until this one has.
            unsafe {
                copy.record(|device, commands| target.read_back(device, commands, &pixels))?;
                commands.push(copy.raw());
                captures.pending.push_back(Pending { pixels, legends, launched });
                Ok(frame.submit(&commands, None)?)
            }
        })
    }

    /// Waits for it. There is none if its frame, or one before, outgrew its buffers. `first` is the
    /// ring's first frame in this run of pictures.
    fn oldest_picture(&mut self, first: u64) -> Result<Option<Picture>> {
        let Some(&Pending { launched, .. }) = self.captures.pending.front() else { return Ok(None) };
        self.ring.wait_for(launched + 1)?;
        let slots = self.ring.slots() as u64;
        (self.ring.frames().saturating_sub(slots)..=launched)
            .for_each(|frame| self.renderer.read_counts_of((frame % slots) as usize));
        self.check_alarms(launched + 1)?;
        let is_whole = !self.is_outgrown();
        if is_whole {
            self.check_refusals(first..=launched)?;
        }
        let Some(Pending { mut pixels, legends, .. }) = self.captures.pending.pop_front_if(|_| is_whole)
        else {
            return Ok(None);
        };
        let size = self.renderer.target().size();
        self.captures.paint(pixels.mapped(), size, &legends);
        Ok(Some(Picture::new(size, pixels, &self.captures.spares, self.input_files())))
    }
}
