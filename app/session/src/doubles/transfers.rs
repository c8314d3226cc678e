//! Brings doubles into a scene's buffers of floats, and takes them out again for exports.

use cugraft_error::Result;
use cugraft_formats::{Number, RowLayout, memory};
use cugraft_interop::{Argument, Block};
use cugraft_scene::{ArrayRole, SceneBuffer};
use cugraft_world::{Narrowing, Object, OffsetScale, RowSample};

use super::{
    copies::{Workspace, widened},
    state::{SceneDoubles, Written, members_of},
};
use crate::{
    arrays::{Source, Transfers},
    originals::Originals,
};

/// Replaces the start of a buffer. Doubles that go into floats are kept too, if the buffer is drawn and no
/// step writes it.
///
/// # Safety
///
/// The buffer has room for `from`.
pub(crate) unsafe fn write(
    scene: &mut SceneDoubles,
    workspace: &mut Workspace,
    transfers: &mut Transfers,
    buffer: &SceneBuffer,
    from: &Source,
    next_frame: u64,
) -> Result<()> {
    let blueprint = workspace.blueprint;
    let number = buffer.number();
    let first_array = scene.by_source.get(&buffer.id).map(|arrays| &scene.states[arrays[0]]);
    let keeps_doubles = number == Number::F32
        && from.wide_number().is_some()
        && first_array.is_some_and(|state| state.written == Written::Never);
    let had_copy = scene.copies.get(buffer).is_some();
    let floats = Argument::Write(buffer.id);
    if keeps_doubles {
        let doubles = room_for_doubles(scene, workspace, transfers, buffer, from.count())?;
        let is_seen =
            *scene.is_computed_with.entry(buffer.id).or_insert_with(|| blueprint.computes_with(buffer.id));
        // Only a kernel would miss a number that is too large for its float.
        let from = if is_seen { from.clone() } else { from.clone().saturating() };
        let converter = transfers.converter(workspace.context);
        let staged = converter.stage(workspace.ring, &from)?;
        // SAFETY: the caller's promise, and the block has a double for each of the buffer's floats.
        unsafe {
            converter.copy(workspace.ring, &staged, floats, number)?;
            converter.copy(workspace.ring, &staged, Argument::Word(doubles.address()), Number::F64)?;
        }
        scene.copies.insert(buffer, doubles);
    } else {
        // SAFETY: the caller's promise.
        unsafe { transfers.convert(workspace.context, workspace.ring, from, floats, number) }?;
        if had_copy && from.count() > 0 {
            scene.copies.remove(buffer);
        }
    }
    for &index in scene.by_source.get(&buffer.id).into_iter().flatten() {
        let state = &mut scene.states[index];
        let is_stream = state.written_before.replace(next_frame).is_some_and(|last| next_frame <= last + 1);
        // Frames that each get an array from the device do not wait to sample it.
        state.needs_sample |= !is_stream || from.makes_host_wait(number);
        state.is_stale = blueprint.arrays[index].narrowed.is_none();
        state.applied = None;
    }
    if had_copy != scene.copies.get(buffer).is_some() {
        scene.find_active(blueprint);
    }
    Ok(())
}

/// Memory for a buffer's precise copy, which has the buffer's numbers from `written` on.
fn room_for_doubles(
    scene: &mut SceneDoubles,
    workspace: &mut Workspace,
    transfers: &mut Transfers,
    buffer: &SceneBuffer,
    written: u64,
) -> Result<Block> {
    let count = buffer.count * u64::from(buffer.element.bytes / 4);
    if written < count && scene.copies.end_if_written(buffer, workspace)? {
        scene.find_active(workspace.blueprint);
    }
    if let Some(doubles) = scene.copies.on_device(buffer, workspace.ring)? {
        return Ok(doubles);
    }
    let doubles = workspace.ring.allocate(count * size_of::<f64>() as u64)?;
    if written < count {
        let floats = workspace.ring.read(buffer.id)?;
        let floats = Source::from_bytes(&floats, Number::F32)?;
        let to = Argument::Word(doubles.address());
        // SAFETY: the block has a double for each float.
        unsafe { transfers.convert(workspace.context, workspace.ring, &floats, to, Number::F64) }?;
    }
    Ok(doubles)
}

/// The doubles of each of `objects`, which are the scene's, as the last frame left them. An object has none
/// if it is hidden, or its floats lose nothing.
pub(crate) fn originals(
    scene: &mut SceneDoubles,
    workspace: &mut Workspace,
    objects: &[Object],
) -> Result<Vec<Originals>> {
    let blueprint = workspace.blueprint;
    let mut all = vec![Originals::default(); objects.len()];
    let mut has_copy_ended = false;
    for index in scene.active.clone() {
        let array = &blueprint.arrays[index];
        let visible = array.draws.iter().filter(|&&draw| objects[draw].is_visible);
        let (Some(&first), ArrayRole::Positions | ArrayRole::Poses) = (visible.clone().next(), array.role)
        else {
            continue;
        };
        let mut own = Originals::default();
        for member in members_of(index, blueprint) {
            let array = &blueprint.arrays[member];
            has_copy_ended |= scene.copies.end_if_written(&array.source, workspace)?;
            let words = array.role.view_in(&objects[first]).map_or(0, |view| view.words);
            let rows = if array.role == ArrayRole::Poses { &mut own.poses } else { &mut own.positions };
            *rows = Some(read_rows(scene, member, words as usize, workspace)?);
        }
        let is_float = |&number: &f64| f64::from(number as f32) == number || number.is_nan();
        if scene.states[index].wanted == Narrowing::IDENTITY
            && own.positions.iter().chain(&own.poses).flatten().all(is_float)
        {
            continue;
        }
        if let Some(image) = blueprint.world.objects[first].geometry.as_image() {
            own.positions =
                Some((0..image.size[0] * image.size[1]).flat_map(|cell| image.cell_centre(cell)).collect());
        }
        visible.skip(1).for_each(|&draw| all[draw] = own.clone());
        all[first] = own;
    }
    if has_copy_ended {
        scene.find_active(blueprint);
    }
    Ok(all)
}

/// An array's most precise rows, with `width` numbers each.
fn read_rows(
    scene: &SceneDoubles,
    index: usize,
    width: usize,
    workspace: &mut Workspace,
) -> Result<Vec<f64>> {
    let array = &workspace.blueprint.arrays[index];
    let copy =
        scene.copies.get(&array.source).filter(|_| scene.states[index].is_wide && array.narrowed.is_none());
    let (bytes, layout) = match copy {
        Some(copy) => (copy.read()?, widened(&array.layout)),
        None => (workspace.ring.read(array.source.id)?, array.layout.clone()),
    };
    let mut numbers = memory::filled(0.0, array.count() as usize * width)?;
    for (from, to) in bytes.chunks_exact(layout.stride as usize).zip(numbers.chunks_exact_mut(width)) {
        to.iter_mut().zip(&layout.lanes).for_each(|(to, lane)| *to = lane.read(from));
    }
    Ok(numbers)
}

/// The bytes of the doubles behind a buffer of floats, if they lie where floats lose their detail.
pub(crate) fn read_if_far(
    scene: &mut SceneDoubles,
    workspace: &mut Workspace,
    buffer: &SceneBuffer,
) -> Result<Option<Vec<u8>>> {
    if scene.copies.end_if_written(buffer, workspace)? {
        scene.find_active(workspace.blueprint);
    }
    let Some(copy) = scene.copies.get(buffer).filter(|_| buffer.number() == Number::F32) else {
        return Ok(None);
    };
    let bytes = copy.read()?;
    let layout = RowLayout::packed(Number::F64, buffer.element.lanes);
    let mut sample = RowSample::new(layout.lanes.len(), buffer.count as usize);
    let mut row = Vec::new();
    for own in bytes.chunks_exact(layout.stride as usize) {
        row.clear();
        row.extend(layout.read(own));
        sample.add(&row);
    }
    let is_far = sample.region::<3>().is_some_and(|it| !it.offset_scale(OffsetScale::IDENTITY).is_identity());
    Ok(is_far.then_some(bytes))
}
