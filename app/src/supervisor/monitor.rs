//! The supervisor's thread, and the end of the process.

use std::{
    sync::{
        Mutex, MutexGuard, Once, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::unfinished;
use cugraft_session::Session;

use super::{
    search,
    signals::{self, GRACE_PERIOD},
    stall::{Stall, TICK},
    supervised::{Health, Supervised},
};
use crate::console::log_error;

/// How long a second signal is taken for the first, because `timeout` and some shells send one twice.
const REPEATED_SIGNAL_TIME: Duration = Duration::from_secs(1);

/// Whether the run's error has been printed while it is still being torn down.
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Fails once a signal or the supervisor has asked the command to stop.
pub(crate) fn check_interruption() -> Result<()> {
    if signals::received().is_some() || HAS_FAILED.load(Ordering::Relaxed) {
        return Err(Error::interrupted("the run has been stopped"));
    }
    Ok(())
}

/// Whoever reports how the run ended holds this lock.
fn lock_supervised() -> MutexGuard<'static, Option<Supervised>> {
    static SUPERVISED: Mutex<Option<Supervised>> = Mutex::new(None);
    SUPERVISED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Watches this session from now on, in place of any other. The caller must call [`check_interruption`]
/// often.
pub(crate) fn supervise(session: &Session, timeout: Option<Duration>) {
    static START: Once = Once::new();
    let supervised = Supervised::new(session, timeout);
    if !supervised.is_gpu {
        signals::blame_crashes_on(&supervised.scene);
    }
    let scene = supervised.scene.clone();
    supervised.watch.on_device_lost(move |error| {
        if !HAS_FAILED.swap(true, Ordering::Relaxed) {
            log_error(&Error::from(error).in_scene(&scene));
        }
    });
    // It is dropped once the lock is free.
    let _earlier = lock_supervised().replace(supervised);
    START.call_once(start_thread);
}

fn start_thread() {
    // Xlib ends the process by itself when its display goes away.
    extern "C" fn close_files() {
        unfinished::abandon_all();
    }
    // SAFETY: the function lasts as long as the program.
    unsafe { libc::atexit(close_files) };
    if thread::Builder::new().name("cugraft-supervisor".into()).spawn(monitor).is_ok() {
        signals::listen();
    }
}

/// Reports a failure, if there was one, once all is torn down. It does not return after a signal, or after an
/// error that has been printed already.
pub(crate) fn conclude(result: Result<()>) {
    let mut guard = lock_supervised();
    signals::exit_if_crashed();
    let supervised = guard.take();
    if let Some(signal) = signals::received() {
        signals::exit_by(signal);
    }
    if HAS_FAILED.load(Ordering::Relaxed) {
        exit_at_once();
    }
    if result.is_err() && supervised.as_ref().is_some_and(Supervised::report_gpu_fault) {
        return;
    }
    if search::is_searching() {
        search::report_answer(None);
        exit_at_once();
    }
    match (result, supervised) {
        (Ok(()), _) => {}
        (Err(error), Some(supervised)) => log_error(&error.in_scene(&supervised.scene)),
        (Err(error), None) => log_error(&error),
    }
}

/// Ends the process with status 1. Unlike `exit`, it runs no driver's clean-up, which would wait for the GPU.
fn exit_at_once() -> ! {
    unfinished::abandon_all();
    signal_hook::low_level::exit(1)
}

fn monitor() {
    let mut stall = Stall::default();
    let mut since_signal = Duration::ZERO;
    let mut since_failure = Duration::ZERO;
    loop {
        thread::sleep(TICK);
        let guard = lock_supervised();
        signals::exit_if_crashed();
        if let Some(signal) = signals::received() {
            since_signal += TICK;
            if since_signal >= REPEATED_SIGNAL_TIME {
                signals::stop_listening();
            }
            if since_signal >= GRACE_PERIOD {
                unfinished::abandon_all();
                if let Some(supervised) = &*guard {
                    supervised.stop_loops();
                }
                signals::exit_by(signal);
            }
        }
        if HAS_FAILED.load(Ordering::Relaxed) {
            since_failure += TICK;
            if since_failure >= GRACE_PERIOD {
                exit_at_once();
            }
        } else if let Some(supervised) = &*guard {
            match supervised.inspect(&mut stall) {
                Health::Running => {}
                Health::Stopped => HAS_FAILED.store(true, Ordering::Relaxed),
                Health::Stuck => exit_at_once(),
            }
        }
    }
}
