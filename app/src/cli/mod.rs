//! The `cugraft` command. Results go to standard output and messages to standard error.

mod arguments;
mod bench;
mod check;
mod completions;
mod doctor;
mod graph;
mod headless;
pub(crate) mod new;
mod outputs;
mod overlaid;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use cugraft_scene::scene::lookup;

use crate::{Error, Options, Result, Scene, Session, internals::WithScene, supervisor, window};
use arguments::{Command, CommandLine, Present};

/// Runs the command with the process's arguments. The status is 0 for done, 1 for failed and 2 for wrong usage.
pub fn main() -> ExitCode {
    supervisor::catch_crashes();
    cugraft_formats::unfinished::report_to(|note| say(format_args!("note: {note}")));
    let (result, status) = match run(CommandLine::read()) {
        Ok(()) => (Ok(()), 0),
        Err(Failure::Failed(error)) => (Err(error), 1),
        Err(Failure::Usage(error)) => (Err(error), 2),
    };
    supervisor::conclude(result);
    ExitCode::from(status)
}

enum Failure {
    Failed(Error),
    Usage(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

fn run(line: CommandLine) -> std::result::Result<(), Failure> {
    match line.command {
        None => {
            outputs::check_distinct(None, &line.run.logs()).map_err(Failure::Usage)?;
            let settings = window::Settings {
                frames: line.run.frames,
                flat_out: line.flat_out,
                through_host: line.present == Present::Host,
                is_sized: line.run.resolution.is_some(),
                logs: line.run.logs(),
                timeout: line.run.common.timeout(),
                is_guest: false,
            };
            window::run(line.run.common.settings.load(&line.scene)?, line.run.options(), settings)?;
        }
        Some(Command::Capture { scene, out, turntable, overlay, video_fps, skips, run }) => {
            outputs::check_distinct(Some(&out), &run.logs()).map_err(Failure::Usage)?;
            let out = outputs::Pictures::parse(out, video_fps).map_err(Failure::Usage)?;
            let frames = headless::Frames::new(&skips, run.frames).map_err(Failure::Usage)?;
            let options = Options { turntable: turntable.then(|| frames.turntable()), ..run.options() };
            let (scene, logs) = (run.common.settings.load(&scene)?, run.logs());
            headless::Run::start(&scene, &options, (frames, &logs), run.common.timeout())?
                .carry_out(|run| run.capture(&out, overlay))?;
        }
        Some(Command::Export { scene, out, buffer, skips, run }) => {
            let kind = outputs::Export::parse(&out, buffer).map_err(Failure::Usage)?;
            let mut logs = run.logs();
            outputs::check_distinct(Some(&out), &logs).map_err(Failure::Usage)?;
            if matches!(kind, outputs::Export::Csv) && logs.csv.replace(out.clone()).is_some() {
                return Err(Failure::Usage(Error::new("--out already names a CSV file, so leave --csv out")));
            }
            let frames = headless::Frames::new(&skips, run.frames).map_err(Failure::Usage)?;
            let scene = run.common.settings.load(&scene)?;
            headless::Run::start(&scene, &run.options(), (frames, &logs), run.common.timeout())?
                .carry_out(|run| run.export(&kind, &out))?;
        }
        Some(Command::Graph { scene, format, settings, devices }) => {
            graph::print(&settings.load(&scene)?, &devices.options(), format)?
        }
        Some(Command::Bench(arguments)) => bench::run(&arguments)?,
        Some(Command::Doctor { json, devices }) => doctor::print(&devices.options(), json)?,
        Some(Command::New { name, from }) => new::write(&name, from.as_deref())?,
        Some(Command::Check { scene, sm, settings, devices }) => {
            check::run(&settings.load(&scene)?, &devices.options(), sm)?
        }
        Some(Command::Completions { shell }) => completions::print(shell)?,
        Some(Command::FindStep { scene, run }) => {
            supervisor::find_step::run(&run.common.settings.load(&scene)?, &run.options())?
        }
        Some(Command::List) => {
            for name in Scene::built_in() {
                let scene = Scene::load(lookup::built_in(name))?;
                print(format_args!("{name:<12}{}", scene.description().unwrap_or_default()))?;
            }
        }
    }
    Ok(())
}

/// Says which path a run takes, and why if that is not the fastest.
pub(crate) fn introduce(session: &Session) {
    say(format_args!("{}: {}", session.simulation().scene.name(), session.description()));
    session.shortfall().into_iter().for_each(|why| say(format_args!("note: {why}")));
}

/// Prints the notes that the session has gathered.
pub(crate) fn say_notes(session: &mut Session) {
    session.take_notes().iter().for_each(|note| say(format_args!("note: {note}")));
}

/// Prints a line of the result. A reader that has gone, as `head` does, is no failure.
pub(crate) fn print(line: impl std::fmt::Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the result: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints a message. Unlike `eprintln!`, it does not panic when nobody can read it.
pub(crate) fn say(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
