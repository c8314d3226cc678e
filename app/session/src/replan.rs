//! Gives a running scene a new plan: for larger buffers, a picture of another size, or an attached graph.

use cugraft_error::Result;
use cugraft_interop::{Plan, Step, cuda::Work};
use cugraft_scene::AttachedGraph;

use crate::{
    frames::FrameLoop,
    simulation::carry_over::{loses_pointers, obstacle_to_resizing},
};

/// What becomes of the buffers under a new plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// They keep their contents, unless those would be wrong at the new sizes.
    Keep,
    /// They start again, and the kernels are loaded again, which resets their `__device__` variables.
    Reset,
}

/// Builds the scene again with the builder's present setting. No frame may be running.
pub(crate) fn rebuild(frames: &mut FrameLoop, state: State) -> Result<()> {
    let state = replace_plan(frames, state)?;
    load_files_after(frames, state)
}

fn load_files_after(frames: &mut FrameLoop, state: State) -> Result<()> {
    let simulation = frames.simulation.as_ref().filter(|_| state == State::Reset);
    simulation.map_or(Ok(()), |simulation| simulation.load_files(&mut frames.ring))
}

/// Returns what became of the buffers. If it fails, the old plan stays.
fn replace_plan(frames: &mut FrameLoop, wanted: State) -> Result<State> {
    frames.forget_commands();
    frames.forget_pictures();
    let Some(simulation) = &mut frames.simulation else { return Ok(wanted) };
    let old = &simulation.blueprint;
    let blueprint = simulation.builder.blueprint(&simulation.scene, Some(old))?;
    let obstacle = if wanted == State::Reset {
        None
    } else if blueprint.needs_setting_up_after(old) {
        Some("a step that runs once fills a buffer whose size has changed".into())
    } else {
        obstacle_to_resizing(old, &blueprint)
    };
    let state = if obstacle.is_some() { State::Reset } else { wanted };
    let kernels = if state == State::Keep && blueprint.request == old.request {
        simulation.kernels.clone()
    } else {
        frames.context.compute.load(&blueprint.program)?
    };
    match state {
        State::Reset => frames.ring.restart(kernels.clone(), &blueprint.plan)?,
        State::Keep => frames.ring.set_plan(kernels.clone(), &blueprint.plan)?,
    }
    let old_objects: Vec<_> =
        frames.world.objects.splice(..old.world.objects.len(), blueprint.world.objects.clone()).collect();
    frames.world.keep_edits(&old_objects, &old.world.objects);
    match state {
        State::Reset => frames.doubles.restart(&blueprint, &mut frames.objects.store),
        State::Keep => frames.doubles.follow(&blueprint, &mut frames.objects.store),
    }
    let obstacle = obstacle.filter(|_| frames.frame > 0);
    let mut consequence = "every buffer starts again";
    if obstacle.is_some() && loses_pointers(&blueprint) {
        consequence = "the scene starts again from frame 0";
        frames.frame = 0;
        simulation.history.clear(true);
        simulation.plots = Default::default();
    }
    simulation.blueprint = blueprint;
    simulation.kernels = kernels;
    frames.has_geometry &= state == State::Keep;
    frames.note_plan();
    if let Some(why) = obstacle {
        frames.diagnostics.notes.add_once(&why, || format!("{consequence}, because {why}"));
    }
    Ok(state)
}

/// Changes the picture's size. If that is refused, all stays as it was. No frame may be running.
pub(crate) fn resize(frames: &mut FrameLoop, size: [u32; 2]) -> Result<()> {
    let resized = frames.renderer.allocate_for(size)?;
    let set_picture = |frames: &mut FrameLoop, size| {
        frames.simulation.iter_mut().for_each(|simulation| simulation.builder.setting.picture = size)
    };
    let before = frames.size();
    set_picture(frames, size);
    let is_affected = frames.simulation.as_ref().is_some_and(|it| it.blueprint.reads_picture_size);
    let state = if is_affected { replace_plan(frames, State::Keep) } else { Ok(State::Keep) };
    let state = state.inspect_err(|_| set_picture(frames, before))?;
    frames.renderer.resize(resized);
    load_files_after(frames, state)
}

/// Makes another library's graph the first step of every frame. No frame may be running.
pub(crate) fn attach_graph(frames: &mut FrameLoop, graph: Option<Work>) -> Result<()> {
    let Some(simulation) = &mut frames.simulation else {
        let mut plan = Plan::new();
        if let Some(graph) = graph {
            plan.add_step(Step::graph("attached graph", graph));
        }
        return Ok(frames.ring.set_plan(frames.context.compute.no_kernels()?, &plan)?);
    };
    let earlier = std::mem::replace(&mut simulation.builder.setting.attached, graph.map(AttachedGraph::new));
    let rebuilt = rebuild(frames, State::Keep);
    let simulation = frames.require_simulation()?;
    match rebuilt {
        Ok(()) => simulation.history.has_outside_writes = true,
        Err(_) => simulation.builder.setting.attached = earlier,
    }
    rebuilt
}
