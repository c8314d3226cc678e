//! The command's output. Results go to standard output, and messages to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_session::{Session, SessionInternals};

/// Prints a line of the result. A reader that has gone, as `head` does, is no failure.
pub(crate) fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::file("cannot write the result").caused_by(cause))
        }
        _ => Ok(()),
    }
}

/// Prints a message. Unlike `eprintln!`, it does not panic when nobody can read it.
pub(crate) fn log(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub(crate) fn log_note(note: impl Display) {
    log(format_args!("note: {note}"));
}

pub(crate) fn log_error(error: &Error) {
    log(format_args!("error: {error}"));
}

/// Says which devices a run takes, and why if that is not the fastest path.
pub(crate) fn log_devices(session: &Session) {
    log(format_args!("{}: {}", scene_name(session), session.description()));
    session.shortfall().into_iter().chain(why_kernels_draw(session)).for_each(log_note);
}

/// Where Vulkan would have drawn by default, and cannot.
pub(crate) fn why_kernels_draw(session: &Session) -> Option<Error> {
    let why = session.context().no_vulkan_because()?;
    Some(why.clone().reworded(|why| format!("kernels draw in Vulkan's place, because {why}")))
}

/// Prints the notes that the session has gathered.
pub(crate) fn log_notes(session: &mut Session) {
    session.take_notes().into_iter().for_each(log_note);
}

/// What messages call a session's scene.
pub(crate) fn scene_name(session: &Session) -> &str {
    session.frames().simulation.as_ref().map_or("cugraft", |simulation| simulation.scene.name())
}
