//! Times one launch mode.

use std::time::{Duration, Instant};

use cugraft_error::Result;
use cugraft_interop::Ring;
use cugraft_scene::Scene;
use cugraft_session::{FrameStats, Options, Session, SessionInternals};

use crate::{cli::arguments::Bench, supervisor};

/// Each mode is timed in this many parts.
pub(super) const TURNS: u64 = 4;
/// How long each mode is timed for in all, unless the frames are given.
const DEFAULT_TIME: Duration = Duration::from_secs(1);
const WARM_UP: Duration = Duration::from_millis(100);
/// What is kept is bounded, however many frames are asked for.
const MAX_SAMPLES: usize = 1 << 20;

pub(super) struct Run {
    pub(super) session: Session,
    reads_back: bool,
    /// How many to time, in all turns.
    frames: u64,
    /// For each hand-over: its time, divided among its frames.
    pub(super) intervals: Vec<Duration>,
    /// For each timed frame.
    pub(super) stats: Vec<FrameStats>,
}

impl Run {
    /// It warms up, and finds how many frames suit it.
    pub(super) fn start(scene: &Scene, options: &Options, arguments: &Bench) -> Result<Self> {
        let session = Session::new(scene, options)?;
        supervisor::supervise(&session, arguments.common.timeout());
        let reads_back = arguments.read_back;
        let mut run = Self { session, reads_back, frames: 0, intervals: Vec::new(), stats: Vec::new() };
        run.fill_ring()?;
        let began = Instant::now();
        let mut frames = 0;
        while began.elapsed() < WARM_UP {
            frames += run.fill_ring()?;
        }
        let default = (frames as f64 * DEFAULT_TIME.div_duration_f64(began.elapsed())) as u64;
        run.frames = arguments.frames.unwrap_or(default.max(TURNS));
        Ok(run)
    }

    pub(super) fn ring(&self) -> &Ring {
        &self.session.frames().ring
    }

    /// Runs a frame in each slot, and waits for them. Returns how many that was.
    fn fill_ring(&mut self) -> Result<u64> {
        let slots = self.ring().slots() as u64;
        (0..slots).try_for_each(|_| self.frame())?;
        self.session.finish()?;
        Ok(slots)
    }

    fn frame(&mut self) -> Result<()> {
        supervisor::check_interruption()?;
        if self.reads_back { self.session.capture().map(drop) } else { self.session.draw() }
    }

    /// Times this turn's share of the frames. A hand-over's time is from the end of the last one to its own
    /// end, on the device's clock if it has one.
    pub(super) fn take_turn(&mut self, turn: u64) -> Result<()> {
        let share = self.frames.saturating_add(turn) / TURNS;
        if share == 0 {
            return Ok(());
        }
        let batch = self.ring().batch() as u64;
        // The device's times come a ring of frames late.
        let untimed = self.ring().slots() as u64 + batch;
        let began = Instant::now();
        let mut last_end = None;
        for frame in 0..untimed + share.next_multiple_of(batch) {
            self.frame()?;
            let is_timed = frame >= untimed && self.stats.len() < MAX_SAMPLES;
            self.stats.extend(is_timed.then(|| self.session.stats()));
            if (frame + 1) % batch == 0 {
                let on_device = self.ring().gpu_times().ended.filter(|_| !self.reads_back);
                let end = on_device.unwrap_or(began.elapsed());
                let interval = last_end.replace(end).map(|last| end.saturating_sub(last) / batch as u32);
                self.intervals.extend(interval.filter(|_| is_timed));
            }
        }
        self.session.finish()
    }
}
