//! Waits for frames, and grows the simulation's buffers where one has outgrown them.

use cugraft_error::{ErrorExt, Result};

use crate::{
    context::check_validation,
    frames::{Advance, FrameKind, FrameLoop},
    replan::{State, rebuild},
    simulation::history::FrameInputs,
};

/// Waits for every frame so far, and reports one that failed.
pub(crate) fn finish(frames: &mut FrameLoop) -> Result<()> {
    settle(frames, frames.frame).map(drop)
}

/// Acts on the counts of earlier frames, and waits only if one was too large.
pub(crate) fn grow_if_outgrown(frames: &mut FrameLoop) -> Result<()> {
    if frames.is_outgrown() { finish(frames) } else { Ok(()) }
}

/// Waits for every frame. If any outgrew its buffers, they grow, the scene runs again until `next_frame` is
/// the next one, and this returns `true`.
pub(crate) fn settle(frames: &mut FrameLoop, next_frame: u64) -> Result<bool> {
    let mut has_grown = false;
    loop {
        frames.wait_for_reports()?;
        check_validation(frames.context.validation_log())?;
        frames.collect_results()?;
        if !frames.is_outgrown() {
            // A window shows a refusal itself, and goes on.
            if !frames.is_interactive {
                frames.check_refusals(..)?;
            }
            return Ok(has_grown);
        }
        // The geometry was incomplete, so its size means nothing.
        frames.renderer.refusals.dismiss();
        if frames.require_simulation()?.history.can_replay(next_frame) {
            grow(frames, State::Reset)?;
            replay(frames, next_frame)?;
        } else {
            grow(frames, State::Keep)?;
        }
        has_grown = true;
    }
}

/// Has `run` run a frame, and again if that outgrew its buffers. It waits even after an error, so that the
/// caller's buffers are never touched while a frame uses them.
pub(crate) fn until_whole(
    frames: &mut FrameLoop,
    mut run: impl FnMut(&mut FrameLoop) -> Result<()>,
) -> Result<()> {
    // An interruption may have cut an earlier call's wait short.
    frames.ring.finish()?;
    let next_frame = frames.frame;
    loop {
        let ran = run(frames);
        let finished = frames.ring.finish();
        ran?;
        finished?;
        if !settle(frames, next_frame)? {
            return Ok(());
        }
    }
}

fn grow(frames: &mut FrameLoop, state: State) -> Result<()> {
    let Some(simulation) = &mut frames.simulation else { return Ok(()) };
    let consequence = match state {
        State::Reset => Some("the scene runs again from frame 0"),
        State::Keep if simulation.history.has_outside_writes => None,
        State::Keep => Some("the last few frames had only a part of their results"),
    };
    let outgrown: Vec<_> =
        simulation.outgrown_sizes().map(|(size, needed)| (size.size.clone(), needed)).collect();
    let mut reasons = Vec::new();
    for (name, needed) in outgrown {
        if let Some(consequence) = consequence {
            frames.diagnostics.notes.add_once(&format!("{name}: {consequence}"), || {
                format!(
                    "size `{name}` has grown to hold {needed}, so {consequence}; a larger default avoids that"
                )
            });
        }
        reasons.push(format!("`{name}` must grow to hold {needed}"));
        // With room to spare, so that a count which keeps rising costs few rebuilds.
        simulation.builder.setting.grown.insert(name, i64::from(needed) * 3 / 2);
    }
    let subject = format!("scene `{}`", simulation.scene.name());
    frames.has_geometry = false;
    rebuild(frames, state).map_err(|error| {
        error
            .reworded(|cause| format!("{subject}: {}, but {cause}", reasons.join(" and ")))
            .naming_its_scene()
    })
}

/// Runs the scene from frame 0 with the inputs that each frame had. It stops early if one outgrows the
/// buffers again.
fn replay(frames: &mut FrameLoop, next_frame: u64) -> Result<()> {
    let params = frames.require_simulation()?.params.clone();
    let mouse = frames.mouse;
    frames.renderer.fit_afresh();
    frames.frame = 0;
    let mut result = Ok(());
    while result.is_ok() && frames.frame < next_frame && !frames.is_outgrown() {
        result = repeat_frame(frames);
    }
    frames.require_simulation()?.params = params;
    frames.mouse = mouse;
    result
}

fn repeat_frame(frames: &mut FrameLoop) -> Result<()> {
    let number = frames.frame;
    let simulation = frames.require_simulation()?;
    let FrameInputs { params, mouse, is_posted } =
        simulation.history.inputs_of(number).expect("every frame that has run is recorded").clone();
    simulation.params = params;
    frames.mouse = mouse;
    let kind = if is_posted { FrameKind::Drawn(Advance::Step) } else { FrameKind::Undrawn(Advance::Step) };
    frames.run(kind, |launched| launched.submit())
}
