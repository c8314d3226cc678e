//! The `cugraft` command. Results go to standard output and messages to standard error.

mod arguments;
mod bench;
mod check;
mod doctor;
mod graph;
mod headless;
mod new;
mod outputs;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

use crate::{Error, Options, Result, Scene, window};
use arguments::{Command, CommandLine, Present};

/// Runs the command with the process's arguments. The status is 0 for done, 1 for failed and 2 for wrong usage.
pub fn main() -> ExitCode {
    let (error, status) = match run(CommandLine::parse()) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Failed(error)) => (error, 1),
        Err(Failure::Usage(error)) => (error, 2),
    };
    say(format_args!("error: {error}"));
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
            let settings = window::Settings {
                frames: line.run.frames,
                flat_out: line.flat_out,
                through_host: line.present == Present::Host,
                csv: line.run.csv.clone(),
            };
            window::run(line.run.common.settings.load(&line.scene)?, line.run.options(), settings)?;
        }
        Some(Command::Capture { scene, out, turntable, video_fps, skips, run }) => {
            let out = outputs::Pictures::parse(out, video_fps).map_err(Failure::Usage)?;
            let frames = headless::Frames::new(&skips, run.frames).map_err(Failure::Usage)?;
            let options = Options { turntable: turntable.then(|| frames.turntable()), ..run.options() };
            headless::capture(
                &run.common.settings.load(&scene)?,
                &options,
                frames,
                (&out, run.csv.as_deref()),
            )?;
        }
        Some(Command::Export { scene, out, buffer, skips, run }) => {
            let kind = outputs::Export::parse(&out, buffer).map_err(Failure::Usage)?;
            if matches!(kind, outputs::Export::Csv) && run.csv.is_some() {
                return Err(Failure::Usage(Error::new("--out already names a CSV file, so leave --csv out")));
            }
            let frames = headless::Frames::new(&skips, run.frames).map_err(Failure::Usage)?;
            headless::export(
                &run.common.settings.load(&scene)?,
                &run.options(),
                frames,
                &kind,
                (&out, run.csv.as_deref()),
            )?;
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
        Some(Command::List) => {
            for name in Scene::built_in() {
                print(format_args!("{name:<12}{}", Scene::load(name)?.description().unwrap_or_default()))?;
            }
        }
    }
    Ok(())
}

/// Prints a line of the result. A reader that has gone, as `head` does, is no failure.
fn print(line: impl std::fmt::Display) -> Result<()> {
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
