//! The few numbers that each frame sends to the host: the counts that sizes grow by, the plots' values, and
//! samples of the doubles that it draws. They are read when the frame's slot is next free, so nothing waits for them.

use cugraft_error::Result;
use cugraft_interop::{BufferId, Frame, vulkan::Place};
use cugraft_render::device::{Copier, DrawDevice, Memory, Region, Submission};
use cugraft_scene::{Blueprint, DrawnArray};
use cugraft_world::RowSample;

/// A frame's value of each plot.
pub struct PlotRow {
    pub frame: u64,
    pub values: Vec<f64>,
}

pub(crate) struct Reports {
    /// The largest count seen for each of the blueprint's growing sizes. It is a ring of frames late.
    pub(crate) needed: Vec<u32>,
    /// The plots' values in the frames that have finished, until someone takes them.
    pub(crate) rows: Vec<PlotRow>,
    /// By slot of the ring. There are none if the scene has nothing to report.
    slots: Vec<Slot>,
    has_vulkan: bool,
    plot_bytes: usize,
    /// Where the samples start in a slot's buffer.
    samples_at: usize,
    /// The latest samples, and how many frames the ring had launched with theirs.
    pub(crate) samples: (u64, Vec<f64>),
}

struct Slot {
    /// The plots' values, the counts, and then the samples.
    buffer: Memory,
    copier: Copier,
    /// The scene's frame that writes the buffer, until its numbers are taken.
    frame: Option<u64>,
    /// The ring's number for that frame.
    ring_frame: u64,
}

impl Reports {
    pub(crate) fn new(device: &DrawDevice, blueprint: &Blueprint, slots: usize) -> Result<Self> {
        let plot_bytes = size_of::<f64>() * blueprint.plots.len();
        let samples_at = plot_bytes + size_of::<u32>() * blueprint.growing.len();
        let bytes = samples_at + samples(blueprint).map(|(_, bytes)| bytes).sum::<usize>();
        let slot = |_| {
            let buffer = Memory::new(device, bytes as u64, Place::Host)?;
            Ok(Slot { buffer, copier: Copier::new(device)?, frame: None, ring_frame: 0 })
        };
        Ok(Self {
            needed: vec![0; blueprint.growing.len()],
            rows: Vec::new(),
            slots: (0..if bytes > 0 { slots } else { 0 }).map(slot).collect::<Result<_>>()?,
            has_vulkan: device.vulkan().is_some(),
            plot_bytes,
            samples_at,
            samples: (0, Vec::new()),
        })
    }

    /// Makes each slot record again, because the ring's buffers have changed.
    pub(crate) fn forget_commands(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.copier.forget());
    }

    /// Adds the copies of the numbers of the scene's frame `number`, if there are any. They must be submitted.
    pub(crate) fn add_copies(
        &mut self,
        frame: &Frame,
        submission: &mut Submission,
        blueprint: &Blueprint,
        number: u64,
    ) -> Result<()> {
        self.read_slot(frame.slot());
        let Some(slot) = self.slots.get_mut(frame.slot()) else { return Ok(()) };
        let plots = blueprint.plotted.map(|id| (id, self.plot_bytes));
        let counts = blueprint.growing.iter().map(|size| (size.count, size_of::<u32>()));
        let mut end = 0;
        let copies = plots.into_iter().chain(counts).chain(samples(blueprint)).filter_map(|(id, bytes)| {
            let to = slot.buffer.whole().part(end, bytes as u64);
            end += to.bytes;
            Some([Region::of_buffer(frame, id, self.has_vulkan)?.part(0, to.bytes), to])
        });
        let copies: Vec<_> = copies.collect();
        // SAFETY: holding `frame` means that the slot's last submission has finished, and both sides of each
        // copy have that many bytes.
        unsafe { slot.copier.copy(submission, &copies) }?;
        slot.frame = Some(number);
        slot.ring_frame = frame.number();
        Ok(())
    }

    /// Brings `needed` and `rows` up to date. No frame may be running.
    pub(crate) fn read_all(&mut self) {
        (0..self.slots.len()).for_each(|slot| self.read_slot(slot));
        self.rows.sort_by_key(|row| row.frame);
    }

    /// Takes in the counts and the plots' values of a slot whose frame has finished.
    pub(crate) fn read_slot(&mut self, slot: usize) {
        self.read_counts(slot);
        self.read_samples(slot);
        if let Some(slot) = self.slots.get_mut(slot)
            && let Some(frame) = slot.frame.take()
            && self.plot_bytes > 0
        {
            let values = bytemuck::pod_collect_to_vec(&slot.buffer.mapped()[..self.plot_bytes]);
            self.rows.push(PlotRow { frame, values });
        }
    }

    /// Takes in the samples of the last of the ring's first `finished` frames, which have finished.
    pub(crate) fn read_latest_samples(&mut self, finished: u64) {
        let slots = self
            .slots
            .iter()
            .enumerate()
            .filter(|(_, slot)| slot.frame.is_some() && slot.ring_frame < finished);
        if let Some((latest, _)) = slots.max_by_key(|(_, slot)| slot.ring_frame) {
            self.read_samples(latest);
        }
    }

    fn read_samples(&mut self, slot: usize) {
        let (ring_frames, numbers) = &mut self.samples;
        if let Some(slot) =
            self.slots.get_mut(slot).filter(|it| it.frame.is_some() && it.ring_frame >= *ring_frames)
        {
            *ring_frames = slot.ring_frame + 1;
            let bytes = &slot.buffer.mapped()[self.samples_at..];
            numbers.resize(bytes.len() / size_of::<f64>(), 0.0);
            bytemuck::cast_slice_mut(numbers).copy_from_slice(bytes);
        }
    }

    /// Raises `needed` to the counts of a slot whose frame has finished.
    pub(crate) fn read_counts(&mut self, slot: usize) {
        let Some(slot) = self.slots.get_mut(slot).filter(|slot| slot.frame.is_some()) else { return };
        let counts = slot.buffer.mapped()[self.plot_bytes..].as_chunks().0;
        for (needed, count) in self.needed.iter_mut().zip(counts) {
            *needed = u32::from_ne_bytes(*count).max(*needed);
        }
    }
}

/// Each buffer in which a frame leaves a sample, and its size.
fn samples(blueprint: &Blueprint) -> impl Iterator<Item = (BufferId, usize)> {
    let bytes = |array: &DrawnArray| RowSample::ROWS * array.layout.lanes.len() * size_of::<f64>();
    blueprint.arrays.iter().filter_map(move |array| Some((array.sample?, bytes(array))))
}
