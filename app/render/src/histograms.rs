//! Brings histograms of volumes to the host. As with the findings, a pass writes them to host memory, which is read
//! once the frame is known to have finished. A frame that is asked for none has no such pass and no such memory.

use std::collections::VecDeque;

use cugraft_error::Result;
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{HISTOGRAM_BINS, HISTOGRAM_WORDS, HISTOGRAM_WORKGROUPS};
use cugraft_world::{OffsetScale, World};

use crate::{
    description::Description,
    device::{DrawDevice, Memory},
};

const BINS: usize = HISTOGRAM_BINS as usize;
const BYTES: usize = 4 * HISTOGRAM_WORDS as usize;
/// What a buffer is filled with before its frame. No count has four such bytes.
const UNWRITTEN: u8 = 0xff;
const _: () = assert!(HISTOGRAM_WORDS == 2 + HISTOGRAM_WORKGROUPS * HISTOGRAM_BINS);

/// Asks for the histogram of the volume that has this name when a frame is launched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HistogramRequest {
    pub name: String,
    /// The result has it too. By then the name may be another volume's.
    pub ticket: u64,
}

/// How a volume's scalars were spread over its range in one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// Its request's.
    pub ticket: u64,
    /// As the user's values. An automatic range of no finite scalars is `None`.
    pub range: Option<[f64; 2]>,
    /// For equal bins, from the range's first end. A large volume is sampled, and what is outside the range or NaN is
    /// not counted.
    pub counts: [u32; BINS],
}

/// A histogram that a frame makes.
struct Planned {
    ticket: u64,
    /// Takes the scalars to the user's values.
    values: OffsetScale<1>,
}

struct RunningFrame {
    /// The ring's number for it.
    launched: u64,
    buffer: Memory,
    planned: Vec<Planned>,
}

#[derive(Default)]
pub struct Histograms {
    /// What the next drawn frames count. A name that is no visible volume's is passed over.
    pub requests: Vec<HistogramRequest>,
    /// Those of the frame that is being described.
    planned: Vec<Planned>,
    /// The oldest is first.
    running: VecDeque<RunningFrame>,
    /// Those of frames that have been read.
    spare_buffers: Vec<Memory>,
    /// Of the last frame that has been read.
    arrived: Vec<Histogram>,
}

impl Histograms {
    /// Fills [`Description::histogram_draws`].
    pub(crate) fn plan(&mut self, world: &World, description: &mut Description, is_drawn: bool) {
        self.planned.clear();
        for &HistogramRequest { ref name, ticket } in self.requests.iter().filter(|_| is_drawn) {
            let mut volumes = (0..).zip(&description.draws).skip(description.media.first_volume() as usize);
            let object = |id: u32| &world.objects[id as usize];
            if let Some((index, draw)) = volumes.find(|(_, draw)| object(draw.id).name == *name) {
                let values = object(draw.id).scalars.as_ref().map(|it| it.values).unwrap_or_default();
                self.planned.push(Planned { ticket, values });
                description.histogram_draws.push(index);
            }
        }
    }

    /// Returns [`cugraft_shaders::Frame::histograms`] for the frame that has been planned. Its number in a ring of so
    /// many slots is `launched`. If it is not submitted after all, its histograms never arrive.
    pub(crate) fn begin_frame(&mut self, device: &DrawDevice, launched: u64, slots: usize) -> Result<u64> {
        self.collect((launched + 1).saturating_sub(slots as u64));
        if self.planned.is_empty() {
            return Ok(0);
        }
        let bytes = (self.planned.len() * BYTES) as u64;
        let mut buffer = match self.spare_buffers.iter().position(|spare| spare.bytes() >= bytes) {
            Some(index) => self.spare_buffers.swap_remove(index),
            None => Memory::new(device, bytes, Place::Host)?,
        };
        buffer.mapped().fill(UNWRITTEN);
        let address = buffer.address();
        self.running.push_back(RunningFrame { launched, buffer, planned: std::mem::take(&mut self.planned) });
        Ok(address)
    }

    /// The newest that have come since the last call. The ring's first `finished` frames have finished.
    pub fn take(&mut self, finished: u64) -> Vec<Histogram> {
        self.collect(finished);
        std::mem::take(&mut self.arrived)
    }

    fn collect(&mut self, finished: u64) {
        while let Some(mut frame) = self.running.pop_front_if(|frame| frame.launched < finished) {
            let results = frame.planned.iter().zip(frame.buffer.mapped().chunks_exact(BYTES));
            self.arrived = results.filter_map(|(planned, bytes)| planned.read(bytes)).collect();
            self.spare_buffers.push(frame.buffer);
        }
    }
}

impl Planned {
    /// `media/histogram.comp` lays out the bytes.
    fn read(&self, bytes: &[u8]) -> Option<Histogram> {
        if bytes.ends_with(&[UNWRITTEN; 4]) {
            return None;
        }
        let (ends, parts) = bytemuck::cast_slice::<_, u32>(bytes).split_first_chunk()?;
        let range = ends.map(|bits| self.values.to_user([f32::from_bits(bits).into()])[0]);
        let counts = std::array::from_fn(|bin| parts[bin..].iter().step_by(BINS).sum());
        let range = Some(range).filter(|ends| ends.iter().all(|end| end.is_finite()));
        Some(Histogram { ticket: self.ticket, range, counts })
    }
}
