//! Marching cubes, and normals.

use cugraft_error::{Error, ErrorExt, Result};

use super::{call::Call, keys::Keys, prefix};
use crate::lowering::{declared::DeclaredBuffer, task::LaunchShape};

/// A mesh's buffers: the part of the name after the dot, the type, and the size that counts them.
pub(crate) const MESH_PARTS: [(&str, &str, Option<&str>); 5] = [
    ("positions", "float3", Some("vertex_room")),
    ("normals", "float3", Some("vertex_room")),
    ("indices", "uint3", Some("triangle_room")),
    ("vertex_count", "uint", None),
    ("triangle_count", "uint", None),
];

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
    let level = call.real(keys.number("level")?, 0.0)?;
    let [x0, y0, z0] = corner("low", -1.0)?;
    let [x1, y1, z1] = corner("high", 1.0)?;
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
    call.lowering.certain_meshes.push(mesh.value.clone());
    let [positions, normals, indices, vertex_count, triangle_count] =
        MESH_PARTS.map(|(name, ..)| call.lowering.buffer(&mesh.part(name)));
    let positions = positions?;
    let normals = normals?;
    let indices = indices?;
    let vertex_count = vertex_count?;
    let triangle_count = triangle_count?;
    let runs = x.div_ceil(32) * y * z;
    if runs > 1 << 26 {
        return Err(call.error("takes a field of at most 2³¹ samples"));
    }
    let cases = call.table("marching_cubes::derive_cases", "ulonglong", 256)?;
    let mut scratch = |role, element| call.scratch(&positions, role, element, runs);
    let [signs, crossings] = [scratch("signs", "uint"), scratch("crossings", "uint3")];
    let [first_vertex, first_triangle] = [scratch("first vertex", "uint"), scratch("first triangle", "uint")];
    let gaps = call.scratch(&positions, "gaps", "uint", runs + 1);
    let shape = LaunchShape::of_threads([runs]);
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
            &0u64,
        ],
    )?;
    if keys.list("scalars").is_some() {
        let second = call.holding(call.buffer(keys, "scalars", &["float"])?, x * y * z)?;
        let scalars = call.lowering.buffer(&mesh.part("scalars"))?;
        call.launch(
            "marching_cubes::sample_field",
            LaunchShape::of_threads([scalars.count]),
            &[
                &scalars,
                &positions,
                &scalars.count,
                &vertex_count,
                &second,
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
        )?;
    }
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
    let positions = call.buffer(keys, "positions", &vectors)?;
    let to = call.buffer(keys, "to", &vectors)?;
    call.distinct(&[&positions, &to])?;
    match (keys.list("size"), keys.list("indices"), keys.list("count")) {
        (Some(size @ [_, _]), None, None) => {
            let [columns, rows, _] =
                call.lowering.scope.dimensions::<u32>(size, 2, "a grid's side")?.map(u64::from);
            let positions = call.holding(positions, columns * rows)?;
            let to = call.holding(to, columns * rows)?;
            let kernel = format!("normals::of_grid<{}, {}>", to.kind(), positions.kind());
            call.launch(
                &kernel,
                LaunchShape::of_threads([columns, rows]),
                &[&to, &positions, &columns, &rows],
            )
        }
        (None, Some(_), _) => of_triangles(call, keys, &positions, to),
        _ => Err(Error::scene(
            "`normals` takes a grid's `size = [columns, rows]`, or triangles' `indices` and any `count`",
        )
        .at(call.location)),
    }
}

fn of_triangles(call: &mut Call, keys: Keys, positions: &DeclaredBuffer, to: DeclaredBuffer) -> Result<()> {
    let vertices = positions.count;
    let indices = call.buffer(keys, "indices", &["uint", "uint3", "int", "int3"])?;
    let to = call.holding(to, vertices)?;
    let room = if indices.kind().ends_with('3') { indices.count } else { indices.count / 3 };
    let is_counted = u64::from(keys.list("count").is_some());
    let count = if is_counted == 1 { call.buffer(keys, "count", &["uint", "int"])? } else { indices.clone() };
    let sums = call.scratch(&to, "sums", "ulonglong2", vertices);
    let heads = call.scratch(&to, "first corners", "uint", vertices);
    let links = call.scratch(&to, "next corners", "uint", 3 * room.max(1));
    call.launch(
        &format!("normals::add_faces<{}>", positions.kind()),
        LaunchShape::of_threads([room.max(1)]),
        &[&sums, &heads, &links, positions, &vertices, &indices, &room, &count, &is_counted],
    )?;
    call.launch(
        &format!("normals::finish<{}, {}>", to.kind(), positions.kind()),
        LaunchShape::of_threads([vertices]),
        &[&to, &sums, &heads, &links, positions, &vertices, &indices],
    )
}
