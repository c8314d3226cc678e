//! Brings the news of frames that were too much to draw to whoever has their pictures.
//! The GPU writes it to host memory, where it can be read at any time without a wait.

use std::{
    collections::VecDeque,
    fmt::Display,
    ops::RangeBounds,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{WORK_UNIT, WorkReport};

use crate::{
    description::DrawNames,
    device::{DrawDevice, Memory},
    kinds,
};

/// More than a ring has slots, so a picture that is on its way never loses its refusal.
const REFUSALS_KEPT: usize = 128;

/// One slot's [`WorkReport`].
struct Report {
    buffer: Memory,
    /// Where the host sees it.
    mapping: usize,
}

impl Report {
    fn new(device: &DrawDevice) -> Result<Self> {
        let mut buffer = Memory::new(device, size_of::<WorkReport>() as u64, Place::Host)?;
        buffer.mapped().fill(0);
        Ok(Self { mapping: buffer.mapped().as_mut_ptr() as usize, buffer })
    }

    fn word(&self, offset: usize) -> &AtomicU32 {
        // SAFETY: the buffer stays mapped and is aligned, and the host reaches it only through this.
        unsafe { AtomicU32::from_ptr((self.mapping + offset) as *mut u32) }
    }

    fn refusal(&self) -> &AtomicU32 {
        self.word(std::mem::offset_of!(WorkReport, refusal))
    }

    fn earlier_work(&self) -> &AtomicU32 {
        self.word(std::mem::offset_of!(WorkReport, earlier_work))
    }
}

/// What it takes to put a refusal into words.
struct Wording {
    draws: Arc<DrawNames>,
    limit: u64,
    device: String,
}

enum State {
    Running(Arc<Report>),
    /// With [`WorkReport::refusal`].
    Ended(u32),
    /// It is recorded in another library's graph, and may run at any time. Each refusal is told once.
    Recorded(Arc<Report>),
}

/// Whether one frame was drawn or refused. That is certain only once the frame has finished.
pub struct Verdict {
    /// The ring's number for the frame.
    launched: u64,
    /// The scene's.
    frame: u64,
    state: Mutex<State>,
    /// Whether someone has had its error, so that the session need not return it again.
    is_reported: AtomicBool,
    wording: Arc<Wording>,
}

impl Verdict {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn refusal(&self) -> u32 {
        match &*self.state() {
            State::Running(report) => report.refusal().load(Ordering::Relaxed),
            State::Ended(refusal) => *refusal,
            State::Recorded(report) => report.refusal().swap(0, Ordering::Relaxed),
        }
    }

    /// The frame has finished, and its slot's report is needed for another.
    fn end(&self) {
        let mut state = self.state();
        if let State::Running(report) = &*state {
            *state = State::Ended(report.refusal().swap(0, Ordering::Relaxed));
        }
    }

    /// `subject` names the frame.
    fn error(&self, subject: impl Display) -> Option<Error> {
        let refusal = self.refusal();
        let Wording { draws, limit, device } = &*self.wording;
        let (name, kind) = draws.get((refusal as usize >> 1).checked_sub(1)?)?;
        let (noun, remedy) = kinds::noun_and_remedy(kind);
        let draw = if name.is_empty() { format!("the {noun}") } else { format!("the {noun} of `{name}`") };
        if refusal & 1 == 1 {
            let message = format!(
                "{subject} is not drawn, because its batch of frames is too much work for {device} at once; \
                 most of it is in {draw}"
            );
            return Some(Error::too_much_work(message).with_help("give `--batch 1`"));
        }
        let message = format!(
            "{subject} is not drawn, because it is too much work to draw {draw}: a frame on {device} may \
             cover {} million pixels in all",
            limit / 1_000_000
        );
        let last_resort = if kind.is_medium() && device.starts_with("llvmpipe") {
            "choose the `cuda` rasteriser, since lavapipe also limits the work of each pixel"
        } else {
            "choose a smaller resolution"
        };
        Some(Error::too_much_work(message).with_help(format!("{remedy}, or {last_resort}")))
    }

    /// Fails if the frame is known to have been refused.
    pub fn check(&self) -> Result<()> {
        let Some(error) = self.error(format_args!("frame {}", self.frame)) else { return Ok(()) };
        self.is_reported.store(true, Ordering::Relaxed);
        Err(error)
    }
}

pub struct Refusals {
    /// By slot.
    reports: Vec<Arc<Report>>,
    /// By slot: the frame that has it, if that is drawn.
    running: Vec<Option<Arc<Verdict>>>,
    /// Frames that were refused, and whose slots have been used again. Oldest first.
    refused: VecDeque<Arc<Verdict>>,
    /// The last drawn frame whose slot has been used again.
    last_ended: Option<Arc<Verdict>>,
    wording: Arc<Wording>,
}

impl Refusals {
    /// `limit` is in pixels.
    pub(crate) fn new(device: &DrawDevice, slots: usize, limit: u64) -> Result<Self> {
        Ok(Self {
            reports: (0..slots).map(|_| Report::new(device).map(Arc::new)).collect::<Result<_>>()?,
            running: vec![None; slots],
            refused: VecDeque::new(),
            last_ended: None,
            wording: Arc::new(Wording { draws: Arc::default(), limit, device: device.name().into() }),
        })
    }

    pub(crate) fn address(&self, slot: usize) -> u64 {
        self.reports[slot].buffer.address()
    }

    /// Frees a slot whose frame has finished. Returns the pixels of work that it reported for the one before.
    pub(crate) fn end_frame(&mut self, slot: usize) -> u64 {
        if let Some(verdict) = self.running[slot].take() {
            verdict.end();
            if verdict.refusal() != 0 && !verdict.is_reported.load(Ordering::Relaxed) {
                self.refused.push_back(verdict.clone());
                self.refused.drain(..self.refused.len().saturating_sub(REFUSALS_KEPT));
            }
            self.last_ended = Some(verdict);
        }
        u64::from(self.reports[slot].earlier_work().swap(0, Ordering::Relaxed)) * u64::from(WORK_UNIT)
    }

    /// Notes that the scene's frame `frame` is drawn by the ring's frame `launched`, in a slot that is free.
    pub(crate) fn begin_frame(&mut self, slot: usize, launched: u64, frame: u64, draws: &DrawNames) {
        self.running[slot] =
            Some(self.verdict(State::Running(self.reports[slot].clone()), launched, frame, draws));
    }

    /// The verdict on a frame that is recorded, and the address of its report, which that keeps.
    pub(crate) fn for_recording(
        &mut self,
        device: &DrawDevice,
        frame: u64,
        draws: &DrawNames,
    ) -> Result<(Arc<Verdict>, u64)> {
        let report = Report::new(device)?;
        let address = report.buffer.address();
        Ok((self.verdict(State::Recorded(report.into()), 0, frame, draws), address))
    }

    fn verdict(&mut self, state: State, launched: u64, frame: u64, draws: &DrawNames) -> Arc<Verdict> {
        if *self.wording.draws != *draws {
            let Wording { limit, device, .. } = &*self.wording;
            let draws = Arc::new(draws.clone());
            self.wording = Arc::new(Wording { draws, limit: *limit, device: device.clone() });
        }
        Arc::new(Verdict {
            launched,
            frame,
            state: Mutex::new(state),
            is_reported: AtomicBool::new(false),
            wording: self.wording.clone(),
        })
    }

    /// The names of the draws in the frame drawn last.
    pub(crate) fn names(&self) -> Arc<DrawNames> {
        self.wording.draws.clone()
    }

    /// That of the frame drawn last.
    pub fn latest(&self) -> Option<Arc<Verdict>> {
        self.running.iter().flatten().max_by_key(|verdict| verdict.launched).cloned()
    }

    /// Fails for the first of these frames of the ring whose refusal is known and not yet reported.
    pub fn check(&self, frames: impl RangeBounds<u64>) -> Result<()> {
        let all = self.refused.iter().chain(self.running.iter().flatten());
        let unreported =
            all.filter(|it| frames.contains(&it.launched) && !it.is_reported.load(Ordering::Relaxed));
        let first = unreported.filter(|it| it.refusal() != 0).min_by_key(|it| it.launched);
        first.map_or(Ok(()), |verdict| verdict.check())
    }

    /// A quicker [`Self::check`], of only the frames whose slots have been used again.
    pub fn has_any(&self) -> bool {
        self.refused.iter().any(|verdict| !verdict.is_reported.load(Ordering::Relaxed))
    }

    /// Forgets every refusal so far. No frame may be running.
    pub fn dismiss(&mut self) {
        for verdict in self.running.iter().flatten() {
            verdict.is_reported.store(true, Ordering::Relaxed);
        }
        self.refused.clear();
    }

    /// Why the latest frames were refused, in words that do not change from frame to frame.
    pub fn current(&self) -> Option<Error> {
        self.running.iter().flatten().chain(&self.last_ended).find_map(|verdict| verdict.error("the scene"))
    }
}

/// A picture may outlast its session, and must not keep the device open.
impl Drop for Refusals {
    fn drop(&mut self) {
        self.running.iter().flatten().for_each(|verdict| verdict.end());
    }
}
