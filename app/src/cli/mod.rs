//! The `cugraft` command.

mod arguments;
mod bench;
mod check;
mod completions;
mod doctor;
mod find_step;
mod graph;
mod headless;
mod new;
mod outputs;
mod window;

use std::{env, ffi::OsString, process::ExitCode};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_scene::{Scene, built_in};
use cugraft_session::OptionsInternals;

use crate::{console, supervisor};
use arguments::{Capture, Command, CommandLine, Export};
use headless::{Frames, HeadlessRun};
use outputs::{ExportKind, Pictures};

/// Runs the command with the process's arguments. The status is 0 for done, 1 for failed and 2 for wrong
/// usage.
pub fn main() -> ExitCode {
    ExitCode::from(main_with(&[], &Vec::from_iter(env::args_os().skip(1))))
}

/// As [`main`], inside another program, such as Python. That program runs the command again when it is given
/// `relaunch` and then the command's arguments.
pub fn main_with(relaunch: &[OsString], arguments: &[OsString]) -> u8 {
    supervisor::relaunch_with(relaunch);
    supervisor::catch_crashes();
    cugraft_formats::unfinished::report_to(|note| console::log_note(note));
    let (result, status) = match run(CommandLine::read(arguments)) {
        Ok(()) => (Ok(()), 0),
        Err(Failure::Failed(error)) => (Err(error), 1),
        Err(Failure::Usage(error)) => (Err(error), 2),
    };
    supervisor::conclude(result);
    status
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

type Outcome = std::result::Result<(), Failure>;

fn run(line: CommandLine) -> Outcome {
    let Some(command) = line.command else {
        outputs::check_distinct(None, &line.window.run.logs(), &[]).map_err(Failure::Usage)?;
        return Ok(window::run(&line.window)?);
    };
    match command {
        Command::Capture(arguments) => capture(arguments)?,
        Command::Export(arguments) => export(arguments)?,
        Command::Graph { scene, format, settings, devices } => {
            graph::print(&settings.load(&scene)?, &devices.options(), format)?;
        }
        Command::Bench(arguments) => bench::run(&arguments)?,
        Command::Doctor { json, devices } => doctor::print(&devices.options(), json)?,
        Command::List => list()?,
        Command::New { name, from } => new::write(&name, from.as_deref())?,
        Command::Check { scene, sm, settings, devices } => {
            check::run(&settings.load(&scene)?, &devices.options(), sm)?;
        }
        Command::Completions { shell } => completions::print(shell)?,
        Command::FindStep { scene, run } => {
            find_step::run(&run.common.settings.load(&scene)?, &run.options())?
        }
    }
    Ok(())
}

fn capture(Capture { scene, out, turntable, overlay, video_fps, arrays, skips, run }: Capture) -> Outcome {
    let logs = run.logs();
    outputs::check_distinct(Some(&out), &logs, &arrays.by_flag()).map_err(Failure::Usage)?;
    let pictures = Pictures::parse(out, video_fps).map_err(Failure::Usage)?;
    outputs::check_arrays(&arrays.by_flag(), &pictures).map_err(Failure::Usage)?;
    let frames = Frames::new(&skips, run.frames).map_err(Failure::Usage)?;
    let options = run.options().turntable(turntable.then(|| frames.turntable()));
    let scene = run.common.settings.load(&scene)?;
    let started = HeadlessRun::start(&scene, &options, frames, &logs, run.common.timeout())?;
    Ok(started.complete(|run| run.capture(&pictures, overlay, &arrays))?)
}

fn export(Export { scene, out, buffer, skips, run }: Export) -> Outcome {
    let kind = ExportKind::parse(&out, buffer).map_err(Failure::Usage)?;
    let mut logs = run.logs();
    outputs::check_distinct(Some(&out), &logs, &[]).map_err(Failure::Usage)?;
    if matches!(kind, ExportKind::Csv) && logs.csv.replace(out.clone()).is_some() {
        return Err(Failure::Usage(Error::input("--out already names a CSV file, so leave --csv out")));
    }
    let frames = Frames::new(&skips, run.frames).map_err(Failure::Usage)?;
    let scene = run.common.settings.load(&scene)?;
    let started = HeadlessRun::start(&scene, &run.options(), frames, &logs, run.common.timeout())?;
    Ok(started.complete(|run| run.export(&kind, &out))?)
}

fn list() -> Result<()> {
    for name in Scene::built_in() {
        let scene = Scene::load(built_in(name))?;
        console::print(format_args!("{name:<12}{}", scene.description().unwrap_or_default()))?;
    }
    Ok(())
}
