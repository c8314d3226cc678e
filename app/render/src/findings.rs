//! Brings what each drawn frame has found out to the host: the ranges for its legends, and what it has left
//! out. The shading pass writes that to host memory, which is read once the frame is known to have finished.
//! So no frame waits, and one that has nothing to tell costs the host four loads.

use std::{collections::VecDeque, sync::Arc};

use cugraft_error::Result;
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{self as shaders, DrawReport};
use cugraft_world::OffsetScale;

use crate::{
    description::DrawNames,
    device::{DrawDevice, Memory},
    kinds::Kind,
};

/// More than a ring has slots, so a picture that is on its way never loses its findings.
const FRAMES_KEPT: usize = 128;
/// A slot has room for at least this many draws.
const MIN_DRAWS: usize = 32;

/// The stamps of the ring's frames go up to this, and those of recorded frames lie above it.
pub(crate) const MAX_STAMP: u32 = 1 << 31;

type Flags = [u32; shaders::FRAME_FLAGS as usize];

/// What a frame looks for, besides what every frame counts. Each costs a few microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// Whether there are shapes, and whether any is seen.
    pub view: bool,
    /// How bright each draw's colours are.
    pub colours: bool,
}

impl Checks {
    fn bits(self) -> u32 {
        u32::from(self.view) * shaders::CHECKS_VIEW + u32::from(self.colours) * shaders::CHECKS_COLOURS
    }
}

/// What the host knows of a drawn frame when it launches it.
#[derive(Clone)]
pub(crate) struct DrawnFrame {
    /// The ring's number for it.
    pub(crate) launched: u64,
    pub(crate) slot: usize,
    /// The scene's number for it.
    pub(crate) number: u64,
    pub(crate) names: Arc<DrawNames>,
    /// As [`Description::range_values`](crate::description::Description::range_values).
    pub(crate) range_values: Vec<(usize, OffsetScale<1>)>,
    pub(crate) checks: Checks,
    pub(crate) has_clip_planes: bool,
}

/// What one finished frame has found out.
pub struct FrameFindings {
    frame: DrawnFrame,
    flags: Flags,
    /// Those that are not all zeros, each with its draw's number.
    reports: Vec<(usize, DrawReport)>,
}

/// What a frame has found out about one object.
#[derive(Clone, Copy)]
pub struct ObjectFindings<'a> {
    pub name: &'a str,
    pub report: &'a DrawReport,
    kind: Kind,
}

impl ObjectFindings<'_> {
    /// What one of the primitives that its report counts is called.
    pub fn primitive(&self) -> &'static str {
        match self.kind {
            Kind::Points | Kind::AdditivePoints => "point",
            Kind::Spheres => "sphere",
            Kind::Lines | Kind::Tubes => "segment",
            Kind::Arrows => "arrow",
            Kind::Triangles => "triangle",
            Kind::Quads => "quad",
            Kind::Grid | Kind::Image => "cell",
            Kind::Splats => "splat",
            Kind::Volume => "corner",
        }
    }
}

impl FrameFindings {
    /// Reads a finished frame's buffer, and leaves it as zeros.
    fn take(buffer: &mut Memory, frame: DrawnFrame) -> Self {
        let (flags, reports) = buffer.mapped().split_at_mut(size_of::<Flags>());
        let flags = std::mem::take(bytemuck::from_bytes_mut(flags));
        let mut found = Self { frame, flags, reports: Vec::new() };
        if found.has(shaders::HAS_DRAW_REPORTS) {
            let reports: &mut [DrawReport] = bytemuck::cast_slice_mut(reports);
            let written = reports.iter_mut().enumerate().filter(|(_, it)| **it != DrawReport::default());
            found.reports.extend(written.map(|(draw, report)| (draw, std::mem::take(report))));
        }
        found
    }

    /// The ring's number for the frame.
    pub fn launched(&self) -> u64 {
        self.frame.launched
    }

    /// The scene's.
    pub fn number(&self) -> u64 {
        self.frame.number
    }

    pub fn checks(&self) -> Checks {
        self.frame.checks
    }

    pub fn has_clip_planes(&self) -> bool {
        self.frame.has_clip_planes
    }

    /// Whether it has raised a flag such as [`shaders::IS_SEEN`].
    pub fn has(&self, flag: u32) -> bool {
        self.flags[flag as usize] != 0
    }

    /// An object's automatic range in a frame that processes join, as the user's values. There is none if no scalar
    /// in use was finite.
    pub fn range(&self, object: &str) -> Option<[f64; 2]> {
        let DrawnFrame { names, range_values, .. } = &self.frame;
        let is_wanted = |draw| names.get(draw).is_some_and(|(name, _)| name == object);
        let (draw, values) = range_values.iter().find(|(draw, _)| is_wanted(*draw))?;
        let (_, report) = &self.reports[self.reports.binary_search_by_key(draw, |(draw, _)| *draw).ok()?];
        (report.has_range != 0).then(|| [report.low, report.high].map(|end| values.to_user([end.into()])[0]))
    }

    /// The names of all the objects that it drew.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|draw| Some(self.frame.names.get(draw)?.0))
    }

    /// The objects that it has something to tell of.
    pub fn objects(&self) -> impl Iterator<Item = ObjectFindings<'_>> {
        self.reports.iter().filter_map(|(draw, report)| {
            let (name, kind) = self.frame.names.get(*draw)?;
            Some(ObjectFindings { name, report, kind })
        })
    }

    fn is_empty(&self) -> bool {
        self.reports.is_empty()
            && self.frame.checks == Checks::default()
            && !self.has(shaders::HAS_INVALID_VIEW)
    }
}

pub struct Findings {
    /// What the next drawn frames look for.
    pub checks: Checks,
    device: DrawDevice,
    /// As [`shaders::Frame::findings`], by slot.
    buffers: Vec<Memory>,
    /// As [`shaders::Frame::latches`].
    pub(crate) latches: Arc<Memory>,
    /// The drawn frames whose buffers are still to be read. Here and below, the oldest is first.
    running: VecDeque<DrawnFrame>,
    /// The latest that have been read. Of a run of frames that found nothing, only the first is here.
    finished: VecDeque<Arc<FrameFindings>>,
    /// Those of them that [`Self::take_new`] has not given yet.
    new: Vec<Arc<FrameFindings>>,
}

impl Findings {
    pub(crate) fn new(device: &DrawDevice, slots: usize, draws: usize) -> Result<Self> {
        let latches = Memory::zeroed(device, size_of::<Flags>() as u64)?.into();
        Ok(Self {
            checks: Checks::default(),
            device: device.clone(),
            buffers: (0..slots).map(|_| zeroed_buffer(device, draws)).collect::<Result<_>>()?,
            latches,
            running: VecDeque::with_capacity(slots),
            finished: VecDeque::new(),
            new: Vec::new(),
        })
    }

    /// Frees the slot of the ring's frame `launched`, makes room in it, and returns the fields of a
    /// [`shaders::Frame`] that are about findings.
    pub(crate) fn describe(&mut self, launched: u64, slot: usize, draws: usize) -> Result<shaders::Frame> {
        self.collect((launched + 1).saturating_sub(self.buffers.len() as u64));
        if self.buffers[slot].bytes() < bytes_for(draws) {
            self.buffers[slot] = zeroed_buffer(&self.device, draws.next_power_of_two())?;
        }
        Ok(self.fields(&self.buffers[slot], (launched % u64::from(MAX_STAMP)) as u32 + 1))
    }

    /// Those fields, for findings that go to `buffer`.
    pub(crate) fn fields(&self, buffer: &Memory, stamp: u32) -> shaders::Frame {
        shaders::Frame {
            findings: shaders::address(buffer.address()),
            latches: shaders::address(self.latches.address()),
            stamp,
            checks: self.checks.bits(),
            ..shaders::Frame::default()
        }
    }

    /// Notes that a frame which has been [described](Self::describe) is drawn.
    pub(crate) fn begin_frame(&mut self, frame: DrawnFrame) {
        self.running.push_back(frame);
    }

    /// Reads the findings of the ring's first `finished` frames, which have finished.
    pub fn collect(&mut self, finished: u64) {
        while let Some(frame) = self.running.pop_front_if(|frame| frame.launched < finished) {
            let found = FrameFindings::take(&mut self.buffers[frame.slot], frame);
            if found.is_empty() && self.finished.back().is_none_or(|last| last.is_empty()) {
                continue;
            }
            let found = Arc::new(found);
            self.new.push(found.clone());
            self.finished.push_back(found);
            self.finished.drain(..self.finished.len().saturating_sub(FRAMES_KEPT));
        }
    }

    /// Takes in what a recorded frame has found since the last call, as if it were the ring's frame `launched`.
    pub(crate) fn collect_recorded(&mut self, buffer: &mut Memory, frame: &DrawnFrame, launched: u64) {
        let found = FrameFindings::take(buffer, DrawnFrame { launched, ..frame.clone() });
        if !found.is_empty() {
            self.new.push(found.into());
        }
    }

    /// Whether a drawn frame is still to be read.
    pub fn is_awaited(&self) -> bool {
        !self.running.is_empty()
    }

    /// Of the frames that have been read, the last that was drawn by the ring's frame `launched` or before it.
    /// `None` means that it found nothing.
    pub fn until(&self, launched: u64) -> Option<Arc<FrameFindings>> {
        self.finished.iter().rfind(|it| it.launched() <= launched).filter(|it| !it.is_empty()).cloned()
    }

    /// The frames that have been read since the last call, but for some that found nothing.
    pub fn take_new(&mut self) -> Vec<Arc<FrameFindings>> {
        std::mem::take(&mut self.new)
    }
}

fn bytes_for(draws: usize) -> u64 {
    (size_of::<Flags>() + draws * size_of::<DrawReport>()) as u64
}

pub(crate) fn zeroed_buffer(device: &DrawDevice, draws: usize) -> Result<Memory> {
    let mut buffer = Memory::new(device, bytes_for(draws.max(MIN_DRAWS)), Place::Host)?;
    buffer.mapped().fill(0);
    Ok(buffer)
}
