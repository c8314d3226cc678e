//! Goes on with another version of a running scene, or starts it again.

use std::collections::{HashMap, HashSet};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Block, BufferId, Ring};
use cugraft_render::Renderer;
use cugraft_scene::{Blueprint, Inputs, Param};
use cugraft_world::World;

use crate::{
    frames::FrameLoop,
    growth,
    replan::{State, rebuild},
    simulation::{Builder, Built, Reports, Simulation, carry_over::CarryOver, rehearse},
};

/// A buffer's contents, while the steps that run once have the buffer.
enum Saved {
    OnDevice(Block),
    /// The device has no room for a copy.
    OnHost(Vec<u8>),
}

impl Saved {
    fn from(ring: &mut Ring, buffer: BufferId) -> Result<Self> {
        Ok(ring.save(buffer).map(Self::OnDevice).or_else(|_| ring.read(buffer).map(Self::OnHost))?)
    }

    fn restore(self, ring: &mut Ring, buffer: BufferId) -> Result<()> {
        match self {
            // SAFETY: the block came from `Ring::save`, and has no clone.
            Self::OnDevice(block) => unsafe { ring.restore(buffer, &block) }?,
            Self::OnHost(contents) => ring.write(buffer, &contents)?,
        }
        Ok(())
    }
}

/// Goes back to frame 0, with every buffer and variable as it starts.
pub(crate) fn reset(frames: &mut FrameLoop) -> Result<()> {
    if let Some(Simulation { blueprint, params, .. }) = &frames.simulation {
        rehearse(blueprint, Inputs { params, fps: frames.fps, ..Inputs::NONE }, frames.size())?;
    }
    finish_for_restart(frames)?;
    rebuild(frames, State::Reset)?;
    if let Some(simulation) = &mut frames.simulation {
        simulation.history.clear(true);
        simulation.plots = Default::default();
    }
    frames.diagnostics.alarms = Default::default();
    frames.renderer.fit_afresh();
    frames.frame = 0;
    Ok(())
}

/// Waits for every frame. A failure that has been reported is not reported again, since the restart ends it.
fn finish_for_restart(frames: &mut FrameLoop) -> Result<()> {
    if !frames.diagnostics.alarms.has_failed() {
        return growth::finish(frames);
    }
    frames.wait_for_reports()?;
    frames.ring.take_alarms();
    frames.require_simulation()?.reports.rows.clear();
    Ok(())
}

/// Runs `built` in place of the running scene. With `is_another` it is not a version of that scene, and
/// nothing carries over. If it is refused, the old scene still runs.
pub(crate) fn adopt(frames: &mut FrameLoop, built: Built, is_another: bool) -> Result<()> {
    finish_for_restart(frames)?;
    let Built { scene, mut blueprint, setting } = built;
    let mut builder: Builder = frames.require_simulation()?.builder.clone();
    if is_another {
        builder.setting.grown.clear();
    }
    if setting != builder.setting {
        blueprint = builder.blueprint(&scene, Some(&blueprint))?;
    }
    let old = frames.simulation.as_ref().expect("it was required above");
    let carry_over =
        if is_another { CarryOver::default() } else { CarryOver::for_reload(&old.blueprint, &blueprint) };
    let starts_again = is_another || carry_over.needs_first_frame();
    let next_frame = if starts_again { 0 } else { frames.frame };
    let params = params_for(&blueprint, (!is_another).then_some(old));
    rehearse(
        &blueprint,
        Inputs { params: &params, frame: next_frame, fps: frames.fps, ..Inputs::NONE },
        frames.size(),
    )?;
    let world = world_for(&blueprint, frames, is_another)?;
    frames.renderer.check(&world)?;
    let kernels = frames.context.compute.load(&blueprint.program)?;
    let reports = Reports::new(frames.device(), &blueprint, frames.ring.slots())?;
    let settings = cugraft_render::Settings { has_post: blueprint.has_post(), ..frames.renderer_settings() };
    let needs_renderer = is_another || settings.has_post != frames.has_post();
    let renderer = needs_renderer.then(|| Renderer::new(frames.device(), &world, settings)).transpose()?;
    let mut saved = Vec::new();
    for &(old, new) in &carry_over.kept {
        saved.push((new, Saved::from(&mut frames.ring, old)?));
    }
    frames.forget_commands();
    frames.ring.restart(kernels.clone(), &blueprint.plan)?;

    // From here on the new scene runs, whatever fails.
    let simulation = frames.require_simulation()?;
    if starts_again {
        simulation.plots = Default::default();
    } else if blueprint.plots != simulation.blueprint.plots {
        simulation.plots.rows.clear();
    }
    simulation.history.clear(next_frame == 0);
    simulation.scene = scene;
    simulation.blueprint = blueprint;
    simulation.builder = builder;
    simulation.params = params;
    simulation.kernels = kernels;
    simulation.reports = reports;
    if let Some(mut renderer) = renderer {
        renderer.take_view(&mut frames.renderer);
        frames.renderer = renderer;
    }
    if is_another || world.up != frames.world.up {
        frames.renderer.reset_view();
    }
    if is_another {
        frames.diagnostics.notes = Default::default();
    }
    if frames.frame > 0 {
        carry_over.note().into_iter().for_each(|note| frames.diagnostics.notes.add(note));
    }
    if carry_over.needs_first_frame() {
        frames.renderer.fit_afresh();
    }
    frames.world = world;
    frames.restart_doubles();
    frames.frame = next_frame;
    frames.has_geometry = false;
    frames.diagnostics.alarms = Default::default();
    frames.diagnostics.omissions.scene_changed();
    frames.forget_pictures();
    frames.note_plan();
    frames.simulation.iter().try_for_each(|simulation| simulation.load_files(&mut frames.ring))?;
    if next_frame == 0 {
        return Ok(());
    }
    if let Some((doubles, workspace, _)) = frames.doubles_parts() {
        let kept: HashSet<_> = saved.iter().map(|&(buffer, _)| buffer).collect();
        let buffers = workspace.blueprint.buffers.iter();
        buffers
            .filter(|buffer| kept.contains(&buffer.id))
            .for_each(|buffer| doubles.suspect(&buffer.name.value));
    }
    frames.run_setup_steps()?;
    saved.into_iter().try_for_each(|(buffer, saved)| saved.restore(&mut frames.ring, buffer))
}

/// The new scene's world, and after its objects those that the program has added.
fn world_for(blueprint: &Blueprint, frames: &FrameLoop, is_another: bool) -> Result<World> {
    let mut world = World { is_wireframe: frames.world.is_wireframe, ..blueprint.world.clone() };
    let (drawn, added) = frames.world.objects.split_at(frames.scene_objects());
    if let Some(old) = frames.simulation.as_ref().filter(|_| !is_another) {
        world.keep_edits(drawn, &old.blueprint.world.objects);
    }
    let names: HashSet<_> = world.objects.iter().map(|object| &object.name).collect();
    if let Some(clash) = added.iter().find(|object| names.contains(&object.name)) {
        return Err(Error::scene(format!("the scene has a draw `{}`, and so has the program", clash.name))
            .with_help("give one of them another name"));
    }
    world.objects.extend_from_slice(added);
    frames.objects.view.apply(&mut world, Some(&blueprint.world));
    crate::check_clip_planes(&[], world.clip_planes.len())?;
    if world.lighting.is_background_transparent && !world.allows_transparent_background(blueprint.has_post())
    {
        return Err(Error::scene(
            "the program's transparent background does not go with haze, bloom or post steps",
        ));
    }
    Ok(world)
}

/// A slider that has been moved in `old` keeps its value. One that is still at its default follows the file.
fn params_for(blueprint: &Blueprint, old: Option<&Simulation>) -> Vec<f64> {
    let current = old.iter().flat_map(|old| old.blueprint.params.iter().zip(&old.params));
    let moved = current.filter(|(param, value)| param.default != **value);
    let moved: HashMap<_, _> = moved.map(|(param, &value)| (&param.name, value)).collect();
    let value = |new: &Param| {
        moved.get(&new.name).copied().filter(|&value| new.check(value).is_ok()).unwrap_or(new.default)
    };
    blueprint.params.iter().map(value).collect()
}
