//! Before a frame: samples the arrays that need it, narrows those that no step does, and tells the world.

use cugraft_error::Result;
use cugraft_interop::{Argument, Visibility};
use cugraft_scene::{ArrayRole, Blueprint, DrawnArray};
use cugraft_world::{
    BufferView, Geometry, Grid, InstancedNarrowing, MATRIX_LANES, Narrowing, Object, Region, RowSample, World,
};

use super::{
    choice::{choose, first_axis, narrows_poses},
    copies::{Workspace, widened},
    state::{SceneDoubles, Written, members_of},
};
use crate::{narrower::Rows, store::Fill};

/// Rows that change in every frame, and that no frame reports on, are sampled again after so many frames.
const STALE_FRAMES: u64 = 64;

/// What came of the work before a frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placed {
    /// Whether an offset or a scale has changed.
    pub(crate) is_changed: bool,
    /// Whether the geometry of earlier frames may have been narrowed out of all recognition.
    pub(crate) needs_new_fit: bool,
    /// Whether the steps must first run in a frame that is not drawn, because this work needs their results.
    pub(crate) needs_steps_first: bool,
}

/// Makes the next call of [`place`] wait to see where the last frame's rows lie.
pub(crate) fn doubt_samples(scene: &mut SceneDoubles, blueprint: &Blueprint) {
    for (array, state) in blueprint.arrays.iter().zip(&mut scene.states) {
        state.needs_report |= array.sample.is_some() && !state.is_report_old;
        state.needs_sample |= state.is_stale;
    }
}

/// Prepares the next frame, which `runs_steps` or draws the last one's buffers again.
pub(crate) fn place(
    scene: &mut SceneDoubles,
    workspace: &mut Workspace,
    world: &mut World,
    runs_steps: bool,
) -> Result<Placed> {
    let blueprint = workspace.blueprint;
    let mut placed = Placed::default();
    let mut next = 0;
    while let Some(&index) = scene.active.get(next) {
        let before = scene.states[index].wanted;
        for member in members_of(index, blueprint) {
            sample(scene, member, workspace, runs_steps)?;
        }
        choose(scene, index, blueprint, world);
        let after = scene.states[index].wanted;
        if after != before {
            scene.is_changed = true;
            let is_geometry = matches!(blueprint.arrays[index].role, ArrayRole::Positions | ArrayRole::Poses);
            let sample = scene.states[index].sample.as_ref();
            let region = sample.filter(|it| it.rows.lanes() != MATRIX_LANES).and_then(|it| it.region);
            let kept_shape = before.stored.scale == after.stored.scale
                && region.map_or(!before.stored.is_identity(), |it| keeps_shape(before.stored.offset, it));
            placed.needs_new_fit |= is_geometry && !kept_shape;
        }
        if end_written_copies(scene, index, workspace)? {
            scene.find_active(blueprint);
            placed.needs_new_fit = true;
            next = 0;
            continue;
        }
        for member in members_of(index, blueprint) {
            placed.needs_steps_first |= narrow(scene, member, workspace, runs_steps)?;
        }
        next += 1;
    }
    placed.is_changed = std::mem::take(&mut scene.is_changed);
    if placed.is_changed {
        update_world(scene, workspace, world);
    }
    Ok(placed)
}

fn sample(scene: &mut SceneDoubles, index: usize, workspace: &mut Workspace, runs_steps: bool) -> Result<()> {
    let array = &workspace.blueprint.arrays[index];
    let is_used = !array.follows_range
        && (scene.states[index].is_wide
            || array.role == ArrayRole::Poses && narrows_poses(scene, index, workspace.blueprint));
    let state = &mut scene.states[index];
    if !is_used {
        state.is_stale = false;
        return Ok(());
    }
    let ring_frames = workspace.ring.frames();
    if runs_steps && std::mem::take(&mut state.is_report_old) {
        state.sample.iter_mut().for_each(|sample| sample.ring_frames = ring_frames);
    }
    state.is_stale |=
        !state.is_wide && (state.written == Written::EveryFrame || scene.copies.is_lent(&array.source));
    let is_old = state.sample.as_ref().is_some_and(|sample| ring_frames >= sample.ring_frames + STALE_FRAMES);
    let awaits_steps = runs_steps && state.awaits_steps && array.narrowed.is_none();
    if (state.needs_sample || state.is_stale && is_old) && !awaits_steps {
        let in_file = scene.copies.get(&array.source).and_then(|copy| copy.in_file.as_ref());
        let rows = match in_file.filter(|_| state.is_wide && array.narrowed.is_none()) {
            Some(in_file) => in_file.sample(&widened(&array.layout))?,
            // SAFETY: the rows are those of a buffer, or of its copy.
            None => with_rows(scene, index, workspace, |rows, workspace| unsafe {
                let (narrower, ring) = workspace.narrower()?;
                narrower.sample(ring, rows)
            })?,
        };
        let state = &mut scene.states[index];
        state.set_sample(rows, ring_frames);
        state.needs_report &= runs_steps && state.awaits_steps;
        state.is_report_old = !runs_steps;
        state.needs_sample = false;
        state.is_stale = false;
    } else if let Some(reported) = array.sample.filter(|_| state.needs_report && !runs_steps) {
        let numbers = bytemuck::pod_collect_to_vec(&workspace.ring.read(reported)?);
        state.set_sample(RowSample::from_numbers(numbers), ring_frames);
        state.needs_report = false;
    }
    Ok(())
}

/// Checks the precise copies that an active array is about to be drawn from, and says whether any has ended.
fn end_written_copies(scene: &mut SceneDoubles, index: usize, workspace: &mut Workspace) -> Result<bool> {
    let mut has_ended = false;
    for member in members_of(index, workspace.blueprint) {
        let array = &workspace.blueprint.arrays[member];
        if array.narrowed.is_none() && scene.states[member].wanted != Narrowing::IDENTITY {
            has_ended |= scene.copies.end_if_written(&array.source, workspace)?;
        }
    }
    Ok(has_ended)
}

/// Brings an array's floats up to date, unless the frame's steps will. It says whether those must run first.
fn narrow(
    scene: &mut SceneDoubles,
    index: usize,
    workspace: &mut Workspace,
    runs_steps: bool,
) -> Result<bool> {
    let array = &workspace.blueprint.arrays[index];
    let state = &mut scene.states[index];
    let awaited_steps = state.awaits_steps;
    state.awaits_steps &= runs_steps || state.written == Written::EveryFrame;
    let by = state.wanted;
    let to = match array.narrowed {
        Some(_) if runs_steps => return Ok(state.needs_report),
        Some(buffer) => Argument::Write(buffer),
        None if by == Narrowing::IDENTITY => return Ok(false),
        None => {
            if !state.is_wide && (awaited_steps && !runs_steps || scene.copies.is_lent(&array.source)) {
                state.applied = None;
            }
            if state.floats.is_none() {
                let bytes = array.count() * (array.layout.lanes.len() * size_of::<f32>()) as u64;
                state.floats =
                    Some(workspace.store.allocate(workspace.ring, bytes, Visibility::Vulkan, Fill::Unset)?);
                state.applied = None;
                scene.is_changed = true;
            }
            Argument::Word(workspace.store.block(state.floats.expect("it was just made")).address())
        }
    };
    if state.applied != Some(by) {
        // SAFETY: the rows are those of a buffer or of its copy, and `to` has a float for each number.
        with_rows(scene, index, workspace, |rows, workspace| unsafe {
            let (narrower, ring) = workspace.narrower()?;
            narrower.narrow(ring, rows, to, &by)
        })?;
        scene.states[index].applied = Some(by);
    }
    Ok(runs_steps && awaited_steps)
}

/// Gives `take` an array's most precise rows, where kernels can read them.
fn with_rows<T>(
    scene: &mut SceneDoubles,
    index: usize,
    workspace: &mut Workspace,
    take: impl FnOnce(Rows, &mut Workspace) -> Result<T>,
) -> Result<T> {
    let array = &workspace.blueprint.arrays[index];
    let own = Rows { first: Argument::Read(array.source.id), layout: &array.layout, count: array.count() };
    if array.narrowed.is_none()
        && scene.states[index].is_wide
        && let Some(doubles) = scene.copies.on_device(&array.source, workspace.ring)?
    {
        let first = Argument::Word(doubles.address());
        return take(Rows { first, layout: &widened(&array.layout), ..own }, workspace);
    }
    take(own, workspace)
}

/// Gives each of the scene's objects its floats, its offsets and its scales.
fn update_world(scene: &mut SceneDoubles, workspace: &mut Workspace, world: &mut World) {
    let blueprint = workspace.blueprint;
    scene.reset_lengths(blueprint, world);
    let mut factors = vec![1.0; blueprint.world.objects.len()];
    for (array, state) in blueprint.arrays.iter().zip(&mut scene.states) {
        if let Some(unused) = state.floats.take_if(|_| state.wanted == Narrowing::IDENTITY) {
            workspace.store.free(unused);
        }
        let words = array.layout.lanes.len() as u32;
        let view = state.floats.map_or(array.drawn, |buffer| BufferView { buffer, words });
        for &draw in &array.draws {
            set_array(&mut world.objects[draw], &blueprint.world.objects[draw], array, view, &state.wanted);
            match array.role {
                ArrayRole::Positions => factors[draw] /= state.wanted.stored.scale,
                ArrayRole::Radii => factors[draw] *= state.wanted.stored.scale,
                ArrayRole::Poses | ArrayRole::Scalars | ArrayRole::Heights => {}
            }
        }
    }
    scene.length_factors = factors.into_iter().enumerate().filter(|&(_, factor)| factor != 1.0).collect();
}

/// Whether floats from this offset show a region well enough to fit a view to it.
fn keeps_shape(offset: [f64; 3], region: Region<3>) -> bool {
    const MAX_RADII: f64 = 16384.0;
    (0..3).all(|axis| (region.centre[axis] - offset[axis]).abs() <= MAX_RADII * region.radius)
}

/// Makes `object` draw `array` from `view`, whose floats were narrowed `by` that. `given` is the blueprint's object.
fn set_array(object: &mut Object, given: &Object, array: &DrawnArray, view: BufferView, by: &Narrowing) {
    match (array.role, &mut object.geometry) {
        (ArrayRole::Positions, geometry) => {
            geometry.set_positions(view);
            if array.partner.is_none() {
                object.coordinates = by.stored;
            }
        }
        (ArrayRole::Poses, geometry) => {
            object.instances.iter_mut().for_each(|instances| instances.poses = view);
            object.coordinates = by.stored;
            if let Geometry::Grid(Grid { heights: Some(heights), .. }) = geometry {
                heights.unit = InstancedNarrowing::from_poses(by).vertices.scale;
            }
            let Some(corners) = given.geometry.corners() else { return };
            let [low, high] = corners.map(|it| InstancedNarrowing::from_poses(by).vertices.to_stored(it));
            if let Geometry::Image(image) = geometry {
                image.low = [low[0], low[1]];
                image.high = [high[0], high[1]];
            } else if let Geometry::Volume(volume) = geometry {
                volume.low = low;
                volume.high = high;
            }
        }
        (ArrayRole::Scalars, geometry) => {
            if let Geometry::Volume(volume) = geometry {
                volume.samples = view;
            }
            if let Some(scalars) = &mut object.scalars {
                scalars.buffer = view.buffer;
                scalars.values = first_axis(by.stored);
            }
        }
        (ArrayRole::Radii, Geometry::Spheres(spheres)) => spheres.radii = Some(view.buffer),
        (ArrayRole::Heights, Geometry::Grid(Grid { positions, heights: Some(heights), .. })) => {
            *positions = view;
            heights.values = first_axis(by.stored);
        }
        (ArrayRole::Radii | ArrayRole::Heights, _) => {}
    }
}
