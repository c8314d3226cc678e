//! Sees that the command ends, and says why. A thread looks out for signals and for work that never ends.
//!
//! A scene's loops can be told to stop, and the run then ends in the usual way. But nothing can cancel a running kernel, and
//! every wait and teardown would wait for it too. So that thread saves what it can
//! and ends the process, which is why this belongs to the command and not to a [`Session`].

pub(crate) mod find_step;
mod signals;
mod stall;

use std::{
    sync::{
        Mutex, MutexGuard, Once, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use cugraft_formats::unfinished;
use cugraft_interop::{Cause, Watch};
use cugraft_kernels::CpuKernel;
use cugraft_session::SessionInternals;

use crate::{Backend, Error, Result, Session, cli::say, internals::WithScene};
use find_step::Search;
use stall::Stall;

pub(crate) use signals::catch_crashes;

/// Time is counted in these, so a process that is suspended is not taken to be stuck.
const TICK: Duration = Duration::from_millis(50);
/// How long a run has to end by itself, after a signal or a fault.
const GRACE: Duration = Duration::from_secs(5);
/// How long a frame has to end once its loops have been told to stop.
const STOPPING: Duration = Duration::from_secs(1);

/// Whether the run's error has been printed while it is still being torn down.
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// An error once a signal or the supervisor has asked the command to stop.
pub(crate) fn interruption() -> Result<()> {
    if signals::received().is_some() || HAS_FAILED.load(Ordering::Relaxed) {
        return Err(Error::new("the run has been stopped"));
    }
    Ok(())
}

struct Subject {
    scene: String,
    watch: Watch,
    timeout: Option<Duration>,
    is_gpu: bool,
    /// `None` where a step is always known.
    search: Option<Search>,
}

/// Whoever reports how the run ended holds this.
fn subject() -> MutexGuard<'static, Option<Subject>> {
    static SUBJECT: Mutex<Option<Subject>> = Mutex::new(None);
    SUBJECT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Watches this session from now on, in place of any other. Its caller must look at [`interruption`] often.
pub(crate) fn supervise(session: &Session, timeout: Option<Duration>) {
    static START: Once = Once::new();
    let (scene, is_gpu) = (session.simulation().scene.name().to_owned(), session.backend() == Backend::Cuda);
    if !is_gpu {
        signals::blame_crashes_on(&scene);
    }
    let name = scene.clone();
    session.frames().ring.watch().on_device_lost(move |error| {
        if !HAS_FAILED.swap(true, Ordering::Relaxed) {
            say(format_args!("error: {}", Error::from(error).in_scene(&name)));
        }
    });
    let _earlier = subject().replace(Subject {
        scene,
        watch: session.frames().ring.watch(),
        timeout,
        is_gpu,
        search: Search::new(session),
    });
    START.call_once(|| {
        // Xlib ends the process by itself when its display goes away.
        extern "C" fn tidy() {
            unfinished::abandon_all();
        }
        // SAFETY: the function lasts as long as the program.
        unsafe { libc::atexit(tidy) };
        if thread::Builder::new().name("cugraft-supervisor".into()).spawn(look_out).is_ok() {
            signals::listen();
        }
    });
}

/// Reports a failure, if there was one, once all is torn down. It does not return after a signal, or after an
/// error that has been printed already.
pub(crate) fn conclude(result: Result<()>) {
    let mut guard = subject();
    signals::end_if_crashed();
    let subject = guard.take();
    if let Some(signal) = signals::received() {
        signals::end_by(signal);
    }
    if HAS_FAILED.load(Ordering::Relaxed) {
        give_up();
    }
    match (result, subject) {
        (Err(_), Some(subject))
            if subject.is_gpu
                && let Err(fault) = subject.watch.check() =>
        {
            subject.report_fault(fault)
        }
        _ if find_step::is_searching() => {
            find_step::answer(None);
            give_up();
        }
        (Ok(()), _) => {}
        (Err(error), Some(subject)) => say(format_args!("error: {}", error.in_scene(&subject.scene))),
        (Err(error), None) => say(format_args!("error: {error}")),
    }
}

/// Ends the process with status 1. Unlike `exit`, it runs no driver's clean-up, which would wait for the GPU.
fn give_up() -> ! {
    unfinished::abandon_all();
    signal_hook::low_level::exit(1)
}

fn look_out() {
    let mut stall = Stall::default();
    let mut since_signal = Duration::ZERO;
    let mut since_failure = Duration::ZERO;
    loop {
        thread::sleep(TICK);
        let guard = subject();
        signals::end_if_crashed();
        if let Some(signal) = signals::received() {
            since_signal += TICK;
            // Not at once, because `timeout` and some shells send a signal twice.
            if since_signal >= Duration::from_secs(1) {
                signals::stop_listening();
            }
            if since_signal >= GRACE {
                unfinished::abandon_all();
                guard.iter().for_each(|subject| drop(subject.stop_loops()));
                signals::end_by(signal);
            }
        }
        if HAS_FAILED.load(Ordering::Relaxed) {
            since_failure += TICK;
            if since_failure >= GRACE {
                give_up();
            }
        } else if let Some(subject) = &*guard {
            subject.inspect(&mut stall);
        }
    }
}

impl Subject {
    /// Ends the run if a frame has failed or taken too long.
    fn inspect(&self, stall: &mut Stall) {
        let running = self.watch.running().filter(|_| self.is_gpu || self.watch.check().is_ok());
        stall.tick(TICK, running, CpuKernel::progress(), self.watch.waiting_at());
        let overdue = self.timeout.filter(|&timeout| stall.is_over(timeout, self.is_gpu));
        // A fault is mostly met by the thread that draws, but a driver may keep that waiting on the frame.
        if self.is_gpu
            && (stall.frame >= GRACE || overdue.is_some())
            && let Err(fault) = self.watch.check()
        {
            self.report_fault(fault);
            give_up();
        }
        if let Some(timeout) = overdue {
            let stopped = self.stop_loops();
            let has_ended = stopped.is_some();
            self.report_stall(stopped.map(|name| format!("the loop `{name}`")).or(stall.culprit()), timeout);
            if !has_ended {
                give_up();
            }
            HAS_FAILED.store(true, Ordering::Relaxed);
        } else if let Some(timeout) = self.timeout.filter(|&timeout| stall.drawing >= timeout) {
            self.report_drawing(timeout);
            give_up();
        }
    }

    /// Tells the scene's loops to stop. Returns the name of the one that was running, if its frame then ends.
    fn stop_loops(&self) -> Option<String> {
        let frame = || self.watch.running().map(|running| running.began);
        let stuck = frame();
        self.watch.stop_loops();
        for _ in 0..STOPPING.div_duration_f32(TICK) as u32 {
            if stuck.is_none() || frame() != stuck {
                return self.watch.stopped_loop();
            }
            thread::sleep(TICK);
        }
        None
    }

    fn report_fault(&self, fault: cugraft_interop::Error) {
        let step =
            self.watch.running().and_then(|running| running.step).map(|(name, _)| format!("step `{name}`"));
        // A second run would hold up the display again.
        let may_search = fault.cause() != Cause::Watchdog;
        let error = Error::from(fault);
        self.report(step, may_search, |step| {
            let message = error.message().replace("a kernel failed", &format!("{step} failed"));
            Error::new(message)
                .with_help(error.help().unwrap_or("run it under NVIDIA's compute-sanitizer to find the line"))
        });
    }

    fn report_stall(&self, culprit: Option<String>, timeout: Duration) {
        // The watchdog may have fired while the loops were being stopped.
        let may_search = self.watch.check().is_ok();
        self.report(culprit, may_search, |culprit| {
            Error::new(format!("{culprit} has not ended after {} s", timeout.as_secs_f64())).with_help(
                "look for a loop that never ends; if it only needs longer, raise --timeout, or give 0 for no limit",
            )
        });
    }

    fn report_drawing(&self, timeout: Duration) {
        let error = Error::new(format!("Vulkan has not finished drawing after {} s", timeout.as_secs_f64()))
            .with_help("its driver may be stuck; if the drawing only needs longer, give --batch 1 or raise --timeout");
        say(format_args!("error: {}", error.in_scene(&self.scene)));
    }

    /// Where the culprit is not known and `may_search` is set, the search for it replaces this process.
    fn report(&self, culprit: Option<String>, may_search: bool, error: impl Fn(&str) -> Error) {
        if find_step::is_searching() {
            return find_step::answer(culprit);
        }
        say(format_args!("error: {}", error(culprit.as_deref().unwrap_or("a kernel")).in_scene(&self.scene)));
        if let (None, true, Some(search)) = (culprit, may_search, &self.search) {
            unfinished::abandon_all();
            search.run();
        }
    }
}
