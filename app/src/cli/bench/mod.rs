//! `bench`: runs a scene in each launch mode. The modes take turns, so that a machine whose speed drifts
//! slows all alike.

mod redirect;
mod report;
mod run;

use cugraft_error::Result;
use cugraft_interop::LaunchMode;
use cugraft_render::Raster;
use cugraft_scene::Scene;

use super::arguments::Bench;
use crate::{console, supervisor};
use redirect::StdoutRedirect;
use run::{Run, TURNS};

pub(super) fn run(arguments: &Bench) -> Result<()> {
    let scene = arguments.common.settings.load(&arguments.scene)?;
    let redirect = StdoutRedirect::begin();
    let mut runs = start_runs(&scene, arguments)?;
    for turn in 0..TURNS {
        for run in &mut runs {
            supervisor::supervise(&run.session, arguments.common.timeout());
            run.take_turn(turn)?;
        }
    }
    let report = report::json(&scene, arguments, &runs);
    runs.into_iter().try_for_each(|run| run.session.close())?;
    drop(redirect);
    console::print(if arguments.json { format!("{report:#}") } else { report::table(&report) })
}

/// A run for each row of the report: a mode that batches has one with its batch, and one without.
fn start_runs(scene: &Scene, arguments: &Bench) -> Result<Vec<Run>> {
    let is_wanted = |mode| arguments.launch.is_empty() || arguments.launch.contains(&mode);
    let [width, height] = arguments.resolution;
    let mut options = arguments.common.options().resolution(width, height);
    if arguments.read_back {
        // A picture that is waited for ends its batch.
        options = options.batch(1);
    }
    let mut runs = Vec::new();
    for mode in LaunchMode::ALL.iter().copied().filter(|&mode| is_wanted(mode)) {
        // Kernels that draw have nothing to copy to Vulkan.
        if mode == LaunchMode::HostCopy && runs.iter().any(|run: &Run| run.session.raster() == Raster::Cuda) {
            continue;
        }
        let options = options.clone().launch(mode);
        let mut run = Run::start(scene, &options, arguments)?;
        if runs.is_empty() {
            console::log_devices(&run.session);
            console::log_notes(&mut run.session);
        }
        // The driver lacks a node, so this is `stream`, which has a row of its own.
        if run.ring().mode() != mode && is_wanted(run.ring().mode()) {
            continue;
        }
        let is_batched = run.ring().batch() > 1;
        runs.push(run);
        if is_batched {
            runs.push(Run::start(scene, &options.batch(1), arguments)?);
        }
    }
    Ok(runs)
}
