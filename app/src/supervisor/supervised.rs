//! Finds and reports a session's faults and endless frames, from another thread.

use std::{thread, time::Duration};

use cugraft_error::{Error, ErrorExt};
use cugraft_formats::unfinished;
use cugraft_interop::{ErrorKind, Watch};
use cugraft_kernels::CpuKernel;
use cugraft_session::{Backend, Session, SessionInternals};

use super::{
    search::{self, Search},
    signals::GRACE_PERIOD,
    stall::{Stall, TICK},
};
use crate::console::{log_error, scene_name};

/// How long a frame has to end once its loops have been told to stop.
const LOOP_STOP_TIMEOUT: Duration = Duration::from_secs(1);

/// How a run stands. A failure has been reported by the time that it is returned.
pub(super) enum Health {
    Running,
    /// It has failed, and can be torn down as usual.
    Stopped,
    /// It has failed, and a teardown would wait for ever.
    Stuck,
}

/// What the supervisor knows of a session.
pub(super) struct Supervised {
    pub(super) scene: String,
    pub(super) watch: Watch,
    pub(super) is_gpu: bool,
    timeout: Option<Duration>,
    /// `None` where the failing step is always known.
    search: Option<Search>,
}

impl Supervised {
    pub(super) fn new(session: &Session, timeout: Option<Duration>) -> Self {
        Self {
            scene: scene_name(session).into(),
            watch: session.frames().ring.watch(),
            is_gpu: session.backend() == Backend::Cuda,
            timeout,
            search: Search::new(session),
        }
    }

    /// Call it once in each [`TICK`].
    pub(super) fn inspect(&self, stall: &mut Stall) -> Health {
        let running = self.watch.running().filter(|_| self.is_gpu || self.watch.check().is_ok());
        stall.tick(running, CpuKernel::progress(), self.watch.waiting_at());
        let exceeded = self.timeout.filter(|&timeout| stall.exceeds(timeout, self.is_gpu));
        // A fault is mostly met by the thread that draws, but a driver may keep that waiting on the frame.
        if (stall.in_frame >= GRACE_PERIOD || exceeded.is_some()) && self.report_gpu_fault() {
            return Health::Stuck;
        }
        if let Some(timeout) = exceeded {
            let stopped = self.stop_loops();
            let health = if stopped.is_some() { Health::Stopped } else { Health::Stuck };
            self.report_stall(stopped.map(|name| format!("the loop `{name}`")).or(stall.culprit()), timeout);
            return health;
        }
        if let Some(timeout) = self.timeout.filter(|&timeout| stall.in_drawing >= timeout) {
            self.report_endless_drawing(timeout);
            return Health::Stuck;
        }
        Health::Running
    }

    /// Tells the scene's loops to stop. Returns the name of the one that was running, if its frame then ends.
    pub(super) fn stop_loops(&self) -> Option<String> {
        let frame = || self.watch.running().map(|running| running.began);
        let stuck = frame();
        self.watch.stop_loops();
        for _ in 0..LOOP_STOP_TIMEOUT.div_duration_f32(TICK) as u32 {
            if stuck.is_none() || frame() != stuck {
                return self.watch.stopped_loop();
            }
            thread::sleep(TICK);
        }
        None
    }

    /// Returns whether there was a fault to report.
    pub(super) fn report_gpu_fault(&self) -> bool {
        let Some(fault) = self.is_gpu.then(|| self.watch.check().err()).flatten() else { return false };
        let step = self.watch.running().and_then(|running| running.step);
        // A second run would hold up the display again.
        let may_search = fault.kind() != ErrorKind::Watchdog;
        self.report(step.map(|(name, _)| format!("step `{name}`")), may_search, |culprit| {
            let error = Error::from(fault.attributed_to(culprit));
            match error.help() {
                Some(_) => error,
                None => error.with_help("run it under NVIDIA's compute-sanitizer to find the line"),
            }
        });
        true
    }

    fn report_stall(&self, culprit: Option<String>, timeout: Duration) {
        // The watchdog may have fired while the loops were being stopped.
        let may_search = self.watch.check().is_ok();
        self.report(culprit, may_search, |culprit| {
            let message = format!("{culprit} has not ended after {} s", timeout.as_secs_f64());
            Error::too_much_work(message).with_help(
                "look for a loop that never ends; if it only needs longer, raise --timeout, \
                 or give 0 for no limit",
            )
        });
    }

    fn report_endless_drawing(&self, timeout: Duration) {
        let message = format!("Vulkan has not finished drawing after {} s", timeout.as_secs_f64());
        let error = Error::too_much_work(message).with_help(
            "its driver may be stuck; if the drawing only needs longer, give --batch 1 or raise --timeout",
        );
        log_error(&error.in_scene(&self.scene));
    }

    /// `blame` makes the error from the culprit's name. Where that is not known and `may_search` is set, the
    /// search for it replaces this process.
    fn report(&self, culprit: Option<String>, may_search: bool, blame: impl FnOnce(&str) -> Error) {
        if search::is_searching() {
            return search::report_answer(culprit);
        }
        log_error(&blame(culprit.as_deref().unwrap_or("a kernel")).in_scene(&self.scene));
        if let Some(search) = self.search.as_ref().filter(|_| may_search && culprit.is_none()) {
            unfinished::abandon_all();
            search.exec();
        }
    }
}
