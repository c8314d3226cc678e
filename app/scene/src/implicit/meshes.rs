//! The sizes and buffers of the meshes that marching cubes makes.

use std::collections::HashSet;

use cugraft_error::Result;

use crate::{
    expression::{Expression, Operator, whole_number},
    file::{BufferSpec, SceneFile, SizeSpec, StepKind, StepSpec},
    lowering::{Keys, MESH_PARTS, check_keys},
};

/// The vertices that there is room for at first, unless the step says.
const DEFAULT_CAPACITY: u64 = 1 << 16;

/// Adds the sizes and buffers of each mesh that marching cubes makes.
pub(super) fn declare(file: &mut SceneFile) -> Result<()> {
    let steps = [&file.steps[..], &file.post].concat();
    let mut known = file.buffers.iter().map(|(name, _)| name.value.clone()).collect();
    steps.iter().try_for_each(|step| declare_for(file, &mut known, step, !step.once))
}

/// `known` has the names of the buffers so far.
fn declare_for(
    file: &mut SceneFile,
    known: &mut HashSet<String>,
    step: &StepSpec,
    is_every_frame: bool,
) -> Result<()> {
    let written = match &step.work {
        StepKind::Use(written) if check_keys(written).map(|()| written.name.value == "marching_cubes")? => {
            written
        }
        _ => return step.inner().try_for_each(|inner| declare_for(file, known, inner, false)),
    };
    let keys = Keys(written);
    let location = &written.name.location;
    let mesh = keys.name("as")?;
    if !known.insert(mesh.part("positions").value) {
        return Ok(());
    }
    let room = keys.number("room")?.cloned().unwrap_or_else(|| whole_number(DEFAULT_CAPACITY, location));
    let twice = Expression::Operation(Operator::Add, Box::new([room.value.clone(), room.value.clone()]));
    for (size, value, count) in [
        ("vertex_room", room.clone(), "vertex_count"),
        ("triangle_room", room.location.with(twice), "triangle_count"),
    ] {
        file.sizes
            .push((mesh.part(size), SizeSpec { grows_to: Some(mesh.part(count)), ..SizeSpec::fixed(value) }));
    }
    let scalars = keys.list("scalars").map(|_| ("scalars", "float", Some("vertex_room")));
    for (name, element, size) in MESH_PARTS.into_iter().chain(scalars) {
        let count = size.map_or(whole_number(1, location), |size| {
            room.location.with(Expression::Name(mesh.part(size).value))
        });
        file.buffers.push((
            mesh.part(name),
            BufferSpec { rewritten: is_every_frame, ..BufferSpec::of(location.with(element.into()), count) },
        ));
    }
    Ok(())
}
