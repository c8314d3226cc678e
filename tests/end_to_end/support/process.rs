//! Runs the `cugraft` command.

use std::{
    env, fs,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::Path,
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use cugraft::Backend;
use tempfile::TempDir;

/// Far longer than anything takes. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(90);

/// Makes the tests' own program the `cugraft` command. Cargo builds a program only for its own package's tests, and a second
/// one in the workspace would make `cargo install --git` ask which.
pub const AS_COMMAND: &str = "CUGRAFT_TEST_AS_COMMAND";

/// The command with these space-separated arguments, to run in `folder`.
pub fn cugraft(folder: &Path, arguments: &str) -> Command {
    let mut command =
        Command::new(super::bundle().map_or(env::current_exe().unwrap(), |bundle| bundle.join("cugraft")));
    // What a window shows must not depend on how busy the machine is.
    command.env("CUGRAFT_FULL_QUALITY", "1");
    command
        .env(AS_COMMAND, "1")
        .current_dir(folder)
        .args(arguments.split_whitespace())
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    command
}

/// Python with this program, and with the packages that `scripts/setup` installs.
pub fn python(program: &str) -> Command {
    let home = || Path::new(&env::var_os("HOME").unwrap_or_default()).join(".local/share");
    let data = env::var_os("XDG_DATA_HOME").filter(|it| !it.is_empty()).map_or_else(home, Into::into);
    let mut command = Command::new("python3");
    command.args(["-c", program]).env("PYTHONPATH", data.join("cugraft/python"));
    command
}

pub fn backend_flag(backend: Backend) -> &'static str {
    if backend == Backend::Cuda { "--backend=cuda" } else { "--backend=cpu" }
}

pub struct Finished {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub signal: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs to the end, and checks the exit status.
#[track_caller]
pub fn expect(status: i32, command: &mut Command) -> Finished {
    let finished = Running::start(command).finish();
    assert_eq!(finished.status, Some(status), "{command:?} said:\n{}{}", finished.stdout, finished.stderr);
    finished
}

/// A process that is killed if the test ends first.
pub struct Running {
    child: Child,
    logs: TempDir,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let logs = tempfile::tempdir().unwrap();
        let log = |name| fs::File::create(logs.path().join(name)).unwrap();
        // A script's background job ignores SIGINT, and its children would too.
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        Self { child: command.stdout(log("stdout")).stderr(log("stderr")).spawn().unwrap(), logs }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the process is this one's child, and has not been waited for.
        assert_eq!(unsafe { libc::kill(self.id() as i32, signal) }, 0);
    }

    /// Waits until standard error has had `text` so many times.
    #[track_caller]
    pub fn hear(&mut self, text: &str, times: usize) {
        self.wait_for(text, |process| process.stderr().matches(text).count() >= times);
    }

    /// Waits for the end, which must have status 0. Returns standard error.
    #[track_caller]
    pub fn succeed(self) -> String {
        let finished = self.finish();
        assert_eq!(finished.status, Some(0), "{}", finished.stderr);
        finished.stderr
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(self.logs.path().join("stdout")).unwrap()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.logs.path().join("stderr")).unwrap()
    }

    /// Polls until `ready` holds, while the process lives.
    #[track_caller]
    pub fn wait_for(&mut self, what: &str, mut ready: impl FnMut(&Self) -> bool) {
        let began = Instant::now();
        loop {
            let is_alive = self.child.try_wait().unwrap().is_none();
            if ready(self) {
                return;
            }
            assert!(is_alive && began.elapsed() < PATIENCE, "never saw {what}; it said:\n{}", self.stderr());
            thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    pub fn finish(self) -> Finished {
        self.finish_within(PATIENCE)
    }

    #[track_caller]
    pub fn finish_within(mut self, patience: Duration) -> Finished {
        let began = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return Finished {
                    status: status.code(),
                    signal: status.signal(),
                    stdout: self.stdout(),
                    stderr: self.stderr(),
                };
            }
            assert!(began.elapsed() < patience, "it never ended; it said:\n{}", self.stderr());
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Asking first lets a server remove its socket, and stop its own children.
        let began = Instant::now();
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.signal(libc::SIGTERM);
        }
        while self.child.try_wait().is_ok_and(|status| status.is_none()) && began.elapsed().as_secs() < 2 {
            thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
