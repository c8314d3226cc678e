//! Sees that the command ends, and says why. A thread looks out for signals and for work that never ends.
//!
//! Nothing can cancel a running kernel, and every wait and teardown would wait for it too. So that thread saves what it can
//! and ends the process, which is why this belongs to the command and not to a [`Session`].

pub(crate) mod find_step;
mod signals;
mod stall;

use std::{
    sync::{Mutex, MutexGuard, Once, PoisonError},
    thread,
    time::Duration,
};

use cugraft_interop::Watch;
use cugraft_kernels::CpuKernel;

use crate::{Backend, Error, Result, Session, cli::say, output::unfinished};
use find_step::Search;
pub(crate) use signals::{catch_crashes, interruption};
use stall::Stall;

/// Time is counted in these, so a process that is suspended is not taken to be stuck.
const TICK: Duration = Duration::from_millis(50);
/// How long a run has to end by itself, after a signal or a fault.
const GRACE: Duration = Duration::from_secs(5);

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
    let (scene, is_gpu) = (session.scene().name().to_owned(), session.backend() == Backend::Cuda);
    if !is_gpu {
        signals::blame_crashes_on(&scene);
    }
    let _earlier = subject().replace(Subject {
        scene,
        watch: session.ring.watch(),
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

/// Reports a failure, if there was one, once all is torn down. It does not return after a signal.
pub(crate) fn conclude(result: Result<()>) {
    let mut guard = subject();
    signals::end_if_crashed();
    let subject = guard.take();
    if let Some(signal) = signals::received() {
        signals::end_by(signal);
    }
    match (result, subject) {
        (Ok(()), _) => {}
        (Err(error), Some(subject)) if subject.is_gpu && subject.watch.check().is_err() => {
            subject.report_fault(error)
        }
        (Err(error), Some(subject)) => say(format_args!("error: {}", error.in_scene(&subject.scene))),
        (Err(error), None) => say(format_args!("error: {error}")),
    }
}

fn look_out() {
    let (mut stall, mut since_signal) = (Stall::default(), Duration::ZERO);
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
                signals::end_by(signal);
            }
        }
        let Some(subject) = &*guard else { continue };
        let running = subject.watch.running().filter(|_| subject.is_gpu || subject.watch.check().is_ok());
        stall.tick(TICK, running, CpuKernel::progress(), subject.watch.waiting_at());
        // A fault is mostly met by the thread that draws, but a driver may keep that waiting on the frame.
        if let (true, Err(error)) =
            (subject.is_gpu, if stall.frame >= GRACE { subject.watch.check() } else { Ok(()) })
        {
            unfinished::abandon_all();
            subject.report_fault(error.into());
        } else if let Some(timeout) =
            subject.timeout.filter(|&timeout| stall.is_over(timeout, subject.is_gpu))
        {
            unfinished::abandon_all();
            subject.report_stall(stall.culprit(), timeout);
        } else if let Some(timeout) = subject.timeout.filter(|&timeout| stall.drawing >= timeout) {
            unfinished::abandon_all();
            subject.report_drawing(timeout);
        } else {
            continue;
        }
        // Unlike `exit`, this runs no driver's clean-up, which would wait for the kernel.
        signal_hook::low_level::exit(1);
    }
}

impl Subject {
    fn report_fault(&self, error: Error) {
        let step =
            self.watch.running().and_then(|running| running.step).map(|(name, _)| format!("step `{name}`"));
        self.report(step, |step| {
            let message = error.message().replace("a kernel failed", &format!("{step} failed"));
            Error::new(message)
                .with_help(error.help().unwrap_or("run it under NVIDIA's compute-sanitizer to find the line"))
        });
    }

    fn report_stall(&self, culprit: Option<String>, timeout: Duration) {
        self.report(culprit, |culprit| {
            Error::new(format!("{culprit} has not ended after {} s", timeout.as_secs_f64()))
                .with_help("look for a loop that never ends; if it only needs longer, raise --timeout, or give 0 for no limit")
        });
    }

    fn report_drawing(&self, timeout: Duration) {
        let error = Error::new(format!("Vulkan has not finished drawing after {} s", timeout.as_secs_f64()))
            .with_help("its driver may be stuck; if the drawing only needs longer, give --batch 1 or raise --timeout");
        say(format_args!("error: {}", error.in_scene(&self.scene)));
    }

    fn report(&self, culprit: Option<String>, error: impl Fn(&str) -> Error) {
        say(format_args!("error: {}", error(culprit.as_deref().unwrap_or("a kernel")).in_scene(&self.scene)));
        if find_step::is_searching() {
            find_step::answer(culprit);
        } else if let (None, Some(search)) = (culprit, &self.search) {
            search.run();
        }
    }
}
