//! Marching cubes, and normals.

use std::collections::HashSet;

use cugraft_error::{Error, ErrorExt, Result};

use super::{Argument, Call, Declared, Keys, check, prefix, threads};
use crate::scene::{
    expression::{Expression, Operator},
    file::{Buffer, SceneFile, Size},
    step::{Step, Work},
};

/// The vertices that there is room for at first, unless the step says.
const USUAL_ROOM: u64 = 1 << 16;

/// A mesh's buffers: the part of the name after the dot, the type, and the size that counts them.
const PARTS: [(&str, &str, Option<&str>); 5] = [
    ("positions", "float3", Some("vertex_room")),
    ("normals", "float3", Some("vertex_room")),
    ("indices", "uint3", Some("triangle_room")),
    ("vertex_count", "uint", None),
    ("triangle_count", "uint", None),
];

/// Adds the sizes and buffers of each mesh that marching cubes makes.
pub(in crate::blueprint) fn declare_meshes(file: &mut SceneFile) -> Result<()> {
    let steps = [&file.steps[..], &file.post].concat();
    let mut known = file.buffers.iter().map(|(name, _)| name.value.clone()).collect();
    steps.iter().try_for_each(|step| declare(file, &mut known, step, !step.once))
}

/// `known` has the names of the buffers so far.
fn declare(
    file: &mut SceneFile,
    known: &mut HashSet<String>,
    step: &Step,
    is_every_frame: bool,
) -> Result<()> {
    let written = match &step.work {
        Work::Use(written) if check(written)?.0 == "marching_cubes" => written,
        _ => return step.inner().try_for_each(|inner| declare(file, known, inner, false)),
    };
    let (keys, place) = (Keys(written), &written.name.place);
    let mesh = keys.name("as")?;
    if !known.insert(mesh.part("positions").value) {
        return Ok(());
    }
    let room = keys.number("room")?.cloned().unwrap_or_else(|| USUAL_ROOM.at(place));
    let twice = Expression::Operation(Operator::Add, Box::new([room.value.clone(), room.value.clone()]));
    for (size, value, count) in [
        ("vertex_room", room.clone(), "vertex_count"),
        ("triangle_room", room.place.with(twice), "triangle_count"),
    ] {
        file.sizes.push((mesh.part(size), Size { grows_to: Some(mesh.part(count)), ..Size::fixed(value) }));
    }
    for (name, element, size) in PARTS {
        let count = size.map_or(1.at(place), |size| room.place.with(Expression::Name(mesh.part(size).value)));
        file.buffers.push((
            mesh.part(name),
            Buffer { rewritten: is_every_frame, ..Buffer::of(place.with(element.into()), count) },
        ));
    }
    Ok(())
}

pub(super) fn marching_cubes(call: &mut Call, keys: Keys) -> Result<()> {
    let sides = |key, values: &[_]| match values.len() {
        1 | 3 => Ok(()),
        _ => Err(call.error(format_args!("takes one or three numbers as `{key}`"))),
    };
    ["size", "low", "high"]
        .into_iter()
        .try_for_each(|key| keys.list(key).map_or(Ok(()), |it| sides(key, it)))?;
    let size: Vec<_> = keys.required("size")?.iter().cycle().take(3).cloned().collect();
    let [x, y, z] = call.lowering.scope.dimensions::<u16>(&size, 2, "a field's side")?.map(u64::from);
    let field = call.holding(call.buffer(keys, "field", &["float"])?, x * y * z)?;
    let corner = |key, default| -> Result<_> {
        let axis = |axis: usize| call.real(keys.list(key).map(|it| &it[axis % it.len()]), default);
        Ok([axis(0)?, axis(1)?, axis(2)?])
    };
    let (level, [x0, y0, z0], [x1, y1, z1]) =
        (call.real(keys.number("level")?, 0.0)?, corner("low", -1.0)?, corner("high", 1.0)?);
    if [(&x0, &x1), (&y0, &y1), (&z0, &z1)].iter().any(|(low, high)| low.value == high.value) {
        return Err(call.error("needs `low` and `high` to differ on each axis"));
    }
    if call.lowering.picture.is_some() {
        return Err(call.error("makes geometry, so it belongs in [[steps]]"));
    }
    let mesh = keys.name("as")?;
    // Its buffers grow by the counts that a frame ends with, so an earlier mesh could be cut short unseen.
    if call.lowering.is_looping || call.lowering.meshes.contains(&mesh.value) {
        return Err(call
            .error(format_args!("can make `{}` only once in a frame", mesh.value))
            .with_help("keep it out of loops, and give each mesh an `as` of its own"));
    }
    call.lowering.meshes.push(mesh.value.clone());
    let [positions, normals, indices, vertex_count, triangle_count] =
        PARTS.map(|(name, ..)| call.lowering.buffer(&mesh.part(name)));
    let (positions, normals, indices, vertex_count, triangle_count) =
        (positions?, normals?, indices?, vertex_count?, triangle_count?);
    let runs = x.div_ceil(32) * y * z;
    if runs > 1 << 26 {
        return Err(call.error("takes a field of at most 2³¹ samples"));
    }
    let cases = call.table("marching_cubes::derive_cases", "ulonglong", 256)?;
    let mut scratch = |role, element| call.scratch(&positions, role, element, runs);
    let [signs, crossings] = [scratch("signs", "uint"), scratch("crossings", "uint3")];
    let [first_vertex, first_triangle] = [scratch("first vertex", "uint"), scratch("first triangle", "uint")];
    let gaps = call.scratch(&positions, "gaps", "uint", runs + 1);
    let shape = threads([runs]);
    call.launch("marching_cubes::find_signs", shape, &[&signs, &gaps, &field, &x, &y, &z, &level])?;
    call.launch(
        "marching_cubes::count",
        shape,
        &[&first_vertex, &first_triangle, &crossings, &signs, &gaps, &cases, &x, &y, &z],
    )?;
    for (firsts, total) in [(&first_vertex, &vertex_count), (&first_triangle, &triangle_count)] {
        // A sample has at most three vertices, and a cell five triangles.
        if 5 * x * y * z <= u32::MAX.into() {
            prefix::sum_before_each(call, firsts, firsts, total)?;
        } else {
            let problem = call.error("makes 2³² vertices or triangles, or more");
            prefix::sum_before_each_exactly(call, [firsts, firsts, total], runs, problem)?;
        }
    }
    call.launch(
        "marching_cubes::place_vertices",
        shape,
        &[
            &positions,
            &normals,
            &positions.count,
            &first_vertex,
            &crossings,
            &field,
            &x,
            &y,
            &z,
            &level,
            &x0,
            &y0,
            &z0,
            &x1,
            &y1,
            &z1,
        ],
    )?;
    call.launch(
        "marching_cubes::join_triangles",
        shape,
        &[
            &indices,
            &indices.count,
            &first_triangle,
            &first_vertex,
            &crossings,
            &signs,
            &gaps,
            &cases,
            &x,
            &y,
            &z,
            &x0,
            &y0,
            &z0,
            &x1,
            &y1,
            &z1,
        ],
    )
}

pub(super) fn normals(call: &mut Call, keys: Keys) -> Result<()> {
    let vectors = ["float3", "float4"];
    let (positions, to) = (call.buffer(keys, "positions", &vectors)?, call.buffer(keys, "to", &vectors)?);
    call.distinct(&[&positions, &to])?;
    match (keys.list("size"), keys.list("indices"), keys.list("count")) {
        (Some(size @ [_, _]), None, None) => {
            let [columns, rows, _] =
                call.lowering.scope.dimensions::<u32>(size, 2, "a grid's side")?.map(u64::from);
            let (positions, to) =
                (call.holding(positions, columns * rows)?, call.holding(to, columns * rows)?);
            let kernel = format!("normals::of_grid<{}, {}>", to.kind(), positions.kind());
            call.launch(&kernel, threads([columns, rows]), &[&to, &positions, &columns, &rows])
        }
        (None, Some(_), _) => of_triangles(call, keys, &positions, to),
        _ => Err(Error::scene(
            "`normals` takes a grid's `size = [columns, rows]`, or triangles' `indices` and any `count`",
        )
        .at(call.place)),
    }
}

fn of_triangles(call: &mut Call, keys: Keys, positions: &Declared, to: Declared) -> Result<()> {
    let (vertices, indices) =
        (positions.count, call.buffer(keys, "indices", &["uint", "uint3", "int", "int3"])?);
    let to = call.holding(to, vertices)?;
    let room = if indices.kind().ends_with('3') { indices.count } else { indices.count / 3 };
    let is_counted = u64::from(keys.list("count").is_some());
    let count = if is_counted == 1 { call.buffer(keys, "count", &["uint", "int"])? } else { indices.clone() };
    let sums = call.scratch(&to, "sums", "int3", vertices);
    call.launch(
        &format!("normals::add_faces<{}>", positions.kind()),
        threads([room.max(1)]),
        &[&sums, positions, &vertices, &indices, &room, &count, &is_counted],
    )?;
    call.launch(&format!("normals::finish<{}>", to.kind()), threads([vertices]), &[&to, &sums, &vertices])
}
