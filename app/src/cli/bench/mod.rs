//! `bench`: runs a scene in each launch mode. The modes take turns, so that a machine whose speed drifts slows all alike.

mod diverted;
mod report;

use std::time::{Duration, Instant};

use cugraft_session::SessionInternals;

use super::{arguments::Bench, introduce, print, say_notes};
use crate::{FrameStats, LaunchMode, Options, Result, Scene, Session, supervisor};
use diverted::Diverted;

const TURNS: u64 = 4;
/// How long each mode is timed for in all, unless the frames are given.
const USUAL_TIME: Duration = Duration::from_secs(1);
const WARM_UP: Duration = Duration::from_millis(100);
/// What is kept of a turn is bounded, however many frames are asked for.
const MOST_SAMPLES: usize = 1 << 20;

pub(super) fn run(arguments: &Bench) -> Result<()> {
    let (scene, [width, height]) = (arguments.common.settings.load(&arguments.scene)?, arguments.resolution);
    let options = arguments.common.options().resolution(width, height);
    let (diverted, mut runs) = (Diverted::begin(), Vec::new());
    for &mode in
        LaunchMode::ALL.iter().filter(|mode| arguments.launch.is_empty() || arguments.launch.contains(mode))
    {
        // A picture that is waited for ends its batch.
        let options = options.clone().launch(mode);
        let options = if arguments.read_back { options.batch(1) } else { options };
        let mut run = Run::start(&scene, &options, arguments)?;
        let is_batched = run.session.frames().ring.batch() > 1;
        if runs.is_empty() {
            introduce(&run.session);
            say_notes(&mut run.session);
        }
        // The driver lacks a node, so this is `stream`, which has a row of its own.
        let actual = run.session.frames().ring.mode();
        if actual != mode && (arguments.launch.is_empty() || arguments.launch.contains(&actual)) {
            continue;
        }
        runs.push(run);
        if is_batched {
            runs.push(Run::start(&scene, &options.batch(1), arguments)?);
        }
    }
    for turn in 0..TURNS {
        for run in &mut runs {
            supervisor::supervise(&run.session, arguments.common.timeout());
            run.take_turn(run.frames.saturating_add(turn) / TURNS)?;
        }
    }
    let report = report::json(&scene, arguments, &runs);
    runs.into_iter().try_for_each(|run| run.session.close())?;
    drop(diverted);
    if arguments.json { print(format_args!("{report:#}")) } else { print(report::table(&report)) }
}

struct Run {
    session: Session,
    reads_back: bool,
    frames: u64,
    /// Of each hand-over, for each of its frames.
    intervals: Vec<Duration>,
    stats: Vec<FrameStats>,
}

impl Run {
    /// It warms up, and finds how many frames suit it.
    fn start(scene: &Scene, options: &Options, arguments: &Bench) -> Result<Self> {
        let session = Session::new(scene, options)?;
        supervisor::supervise(&session, arguments.common.timeout());
        let mut run = Self {
            session,
            reads_back: arguments.read_back,
            frames: 0,
            intervals: Vec::new(),
            stats: Vec::new(),
        };
        run.ring_of_frames()?;
        let (began, mut frames) = (Instant::now(), 0);
        while began.elapsed() < WARM_UP {
            frames += run.ring_of_frames()?;
        }
        let usual = (frames as f64 * USUAL_TIME.div_duration_f64(began.elapsed())) as u64;
        Ok(Self { frames: arguments.frames.unwrap_or(usual.max(TURNS)), ..run })
    }

    fn ring_of_frames(&mut self) -> Result<u64> {
        let slots = self.session.frames().ring.slots() as u64;
        (0..slots).try_for_each(|_| self.frame())?;
        self.session.finish().map(|()| slots)
    }

    fn frame(&mut self) -> Result<()> {
        supervisor::interruption()?;
        if self.reads_back { self.session.capture().map(drop) } else { self.session.draw() }
    }

    /// The device's times come a ring of frames late, so that many frames run first, untimed. A frame's time is from the end of
    /// the last hand-over to the end of its own, shared among the frames in it: on the device's clock if it has one.
    fn take_turn(&mut self, frames: u64) -> Result<()> {
        let (slots, batch, began) = (
            self.session.frames().ring.slots() as u64,
            self.session.frames().ring.batch() as u64,
            Instant::now(),
        );
        let mut last_end = None;
        for frame in 0..if frames == 0 { 0 } else { slots + batch + frames.next_multiple_of(batch) } {
            self.frame()?;
            let is_timed = frame >= slots + batch && self.stats.len() < MOST_SAMPLES;
            self.stats.extend(is_timed.then(|| self.session.stats()));
            if (frame + 1) % batch == 0 {
                let end = self
                    .session
                    .frames()
                    .ring
                    .gpu_times()
                    .ended
                    .filter(|_| !self.reads_back)
                    .unwrap_or(began.elapsed());
                let interval = last_end.replace(end).map(|last| end.saturating_sub(last) / batch as u32);
                self.intervals.extend(interval.filter(|_| is_timed));
            }
        }
        self.session.finish()
    }
}
