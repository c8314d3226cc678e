//! Ctrl-C and its like, and crashes that a kernel on the CPU has caused.

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering},
    },
    time::Duration,
};

use cugraft_formats::unfinished;
use libc::{SIGABRT, SIGBUS, SIGHUP, SIGINT, SIGSEGV, SIGTERM};
use signal_hook::low_level;

use crate::console::log;

/// How long a run has to end by itself, after a signal or a fault.
pub(super) const GRACE_PERIOD: Duration = Duration::from_secs(5);

const STOP_SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];
const CRASH_SIGNALS: [c_int; 3] = [SIGSEGV, SIGBUS, SIGABRT];

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// What to say in a crash. Each is leaked, so that a handler can read it with no lock.
static CRASH_MESSAGE: AtomicPtr<String> = AtomicPtr::new(ptr::null_mut());
static HAS_CRASHED: AtomicBool = AtomicBool::new(false);
static PREVIOUS_ACTIONS: OnceLock<[libc::sigaction; CRASH_SIGNALS.len()]> = OnceLock::new();

fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and the call only reads.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

/// A signal that is ignored, as under `nohup`, stays so.
fn not_ignored() -> impl Iterator<Item = c_int> {
    STOP_SIGNALS.into_iter().filter(|&signal| action_of(signal).sa_sigaction != libc::SIG_IGN)
}

pub(super) fn listen() {
    for signal in not_ignored() {
        let _ = signal_hook::flag::register_usize(signal, RECEIVED.clone(), signal as usize);
    }
}

/// Another signal then ends the process at once.
pub(super) fn stop_listening() {
    for signal in not_ignored() {
        // SAFETY: the default action is always valid.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

pub(super) fn received() -> Option<c_int> {
    Some(RECEIVED.load(Ordering::Relaxed) as c_int).filter(|&signal| signal != 0)
}

/// Dies of the signal, so that a shell's loop stops too.
pub(super) fn exit_by(signal: c_int) -> ! {
    log(format_args!("stopped by {}", low_level::signal_name(signal).unwrap_or("a signal")));
    let _ = low_level::emulate_default_handler(signal);
    low_level::exit(128 + signal)
}

/// Call it before any kernel is loaded, so that the kernels' own handler comes first.
pub(crate) fn catch_crashes() {
    // SAFETY: zeros are a valid action, and the handler has the form that `SA_SIGINFO` asks for.
    unsafe {
        // A file past `ulimit -f` is then an error, as a full disk is.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_crash as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        PREVIOUS_ACTIONS.get_or_init(|| CRASH_SIGNALS.map(action_of));
        for signal in CRASH_SIGNALS {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// A stray write that lands beyond a buffer's guard regions shows only later, and elsewhere.
pub(super) fn blame_crashes_on(scene: &str) {
    let message = format!(
        "error: scene `{scene}`: the program crashed, which a kernel that writes outside its buffers \
         can cause on the CPU\n  \
         help: check each kernel's indices; if they are right, this is a bug in cugraft \
         or the Vulkan driver\n"
    );
    // SAFETY: it is null or leaked.
    if unsafe { CRASH_MESSAGE.load(Ordering::Acquire).as_ref() } != Some(&message) {
        CRASH_MESSAGE.store(Box::into_raw(message.into()), Ordering::Release);
    }
}

pub(super) fn exit_if_crashed() {
    if HAS_CRASHED.load(Ordering::Relaxed) {
        unfinished::abandon_all();
        low_level::exit(1);
    }
}

unsafe extern "C" fn on_crash(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the message is null or leaked, `info` is the system's, and every call is one that a handler may
    // make.
    unsafe {
        if let Some(message) = CRASH_MESSAGE.load(Ordering::Acquire).as_ref() {
            if !HAS_CRASHED.swap(true, Ordering::Relaxed) {
                libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            }
            // Another thread tries to save the files, which may never end if this one holds a lock.
            libc::sleep(GRACE_PERIOD.as_secs() as u32);
            low_level::exit(1);
        }
        let earlier = PREVIOUS_ACTIONS.get().zip(CRASH_SIGNALS.iter().position(|&it| it == signal));
        libc::sigaction(signal, &earlier.map_or(mem::zeroed(), |(all, index)| all[index]), ptr::null_mut());
        // A fault happens again when this returns.
        if (*info).si_code <= 0 {
            libc::raise(signal);
        }
    }
}
