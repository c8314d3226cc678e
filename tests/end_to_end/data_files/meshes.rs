//! Meshes with flaws, strips and awkward polygons.

use std::{f32::consts::TAU, fs};

use cugraft::Geometry;
use glam::{Quat, Vec2, Vec3};
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use super::{load, measures, mesh_in, start};
use crate::{
    register,
    support::{
        Suite, assert_contains, folder_with,
        process::{cugraft, expect},
        values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]):
        a_program_gets_a_files_arrays,
        a_stray_value_never_decides_the_scale_of_colours,
        an_overshoot_keeps_the_scale_and_a_doubt_is_noted,
        a_low_count_of_vertices_is_refused,
        some_faces_may_have_a_colour,
        huge_polygons_keep_their_area,
        what_is_not_finite_is_read_in_every_spelling,
        a_flaw_in_optional_data_costs_only_that_data,
        ragged_rows_are_refused_and_never_shifted,
        strips_close_a_cube,
        simple_polygons_keep_their_area_and_winding,
        a_corner_that_is_out_of_the_plane_is_kept,
        a_tangled_polygon_is_noted,
        a_normal_for_each_corner_is_read,
    );
}

const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";
const FACE: &str = "element face 1\nproperty list uchar int vertex_indices\n";

fn text_ply(vertices: usize, further: &str, body: &str) -> String {
    format!("ply\nformat ascii 1.0\nelement vertex {vertices}\n{XYZ}{further}end_header\n{body}")
}

fn colour_properties(kind: &str) -> String {
    ["red", "green", "blue"].map(|name| format!("property {kind} {name}\n")).concat()
}

/// One of the buffers of a mesh with this name and text.
fn part<T: bytemuck::Pod>(name: &str, text: &str, part: &str) -> Vec<T> {
    let folder = folder_with(&[(name, text)]);
    values(&mut start(folder.path(), &format!("meshes.m = '{name}'\ndraw.mesh = 'm'")), &format!("m.{part}"))
}

fn notes(name: &str, text: &str) -> String {
    let folder = folder_with(&[(name, text)]);
    expect(0, &mut cugraft(folder.path(), &format!("check {name} --backend=cpu"))).stderr
}

fn a_stray_value_never_decides_the_scale_of_colours() {
    for (kind, colours, wanted) in [
        ("float", ["1.02 0.5 0", "0.8 0.8 0.8"], [[255, 128, 0], [204; 3]]),
        ("float", ["3e4 0.5 -1", "0.8 0.8 0.8"], [[255, 128, 0], [204; 3]]),
        ("float", ["255 0 0", "1 1 1"], [[255, 0, 0], [255; 3]]),
        ("float", ["128 0 0", "0 0 0"], [[128, 0, 0], [0; 3]]),
        ("float", ["999 128 0", "0.5 204 204"], [[255, 128, 0], [1, 204, 204]]),
        ("uchar", ["1 1 0", "0 0 1"], [[1, 1, 0], [0, 0, 1]]),
        ("ushort", ["255 128 0", "204 204 204"], [[255, 128, 0], [204; 3]]),
        ("ushort", ["65535 32896 0", "257 257 257"], [[255, 128, 0], [1; 3]]),
    ] {
        let rows = |start: &str| colours.map(|it| format!("{start}0 0 0 {it}\n")).concat();
        let ply = ("m.ply", text_ply(2, &colour_properties(kind), &rows("")));
        for (name, text) in [ply].into_iter().chain((kind == "float").then(|| ("m.obj", rows("v ")))) {
            let wanted = wanted.map(|[red, green, blue]| [red, green, blue, 255]);
            assert_eq!(part::<[u8; 4]>(name, &text, "colours"), wanted, "{text}");
        }
    }
}

fn an_overshoot_keeps_the_scale_and_a_doubt_is_noted() {
    // Two vertices have the first value, and the others the second.
    for (kind, rare, usual, others, wanted, is_doubtful) in [
        ("float", "300", "128", 98, [255, 128], false),
        ("float", "2.5", "1", 98, [255, 255], false),
        ("float", "1.9", "0.8", 1, [255, 204], true),
        ("float", "9", "3", 98, [9, 3], true),
        ("float", "65535", "257", 398, [255, 1], true),
        ("uchar", "300", "128", 1, [255, 128], false),
        ("int", "300", "128", 98, [255, 128], false),
        ("ushort", "65535", "257", 398, [255, 1], false),
        ("ushort", "65535", "204", 398, [255, 1], false),
        ("ushort", "256", "128", 98, [255, 128], true),
    ] {
        let row = |value: &str| format!("0 0 0 {value} {value} {value}\n");
        let text = text_ply(
            2 + others,
            &colour_properties(kind),
            &(row(rare).repeat(2) + &row(usual).repeat(others)),
        );
        let colours = part::<[u8; 4]>("m.ply", &text, "colours");
        assert_eq!([colours[0][0], colours[2][0]], wanted, "{kind} {rare} {usual}");
        assert_eq!(notes("m.ply", &text).contains("is unclear"), is_doubtful, "{kind} {rare} {usual}");
    }
}

fn a_low_count_of_vertices_is_refused() {
    for (further, rows) in [
        ("", "0 0 0\n1 0 0\n0 1 0\n0 0.5 0.25\n"),
        ("property float heat\n", "0 0 0 1\n1 0 0 1\n0 1 0 1\n3 2 1 0\n"),
    ] {
        let text = text_ply(3, &format!("{further}{FACE}"), &format!("{rows}3 0 1 2\n"));
        let scene = load(folder_with(&[("m.ply", &text)]).path(), "meshes.m = 'm.ply'\ndraw.mesh = 'm'");
        assert_contains(&scene.expect_err(rows).to_string(), &["count of `vertex` may be too low"]);
    }
}

fn some_faces_may_have_a_colour() {
    let body = "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 0 0\n3 0 2 1\n3 1 2 0 1 0 0 0.5\n";
    let text = text_ply(3, &FACE.replace('1', "3"), body);
    assert_eq!(part::<u32>("m.ply", &text, "indices"), [0, 1, 2, 0, 2, 1, 1, 2, 0]);
}

/// Ear cutting would take many seconds over each of these.
fn huge_polygons_keep_their_area() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for (kind, size) in [(0, 100_000), (2, 40_000)] {
        let outline = polygon(kind, size, &mut random);
        let mut text = String::from_iter(outline.iter().map(|it| format!("v {} {} 0\n", it.x, it.y)));
        text.push('f');
        text.extend((1..=outline.len()).map(|it| format!(" {it}")));
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        let area: f64 = edges.map(|(a, b)| a.as_dvec2().perp_dot(b.as_dvec2())).sum();
        let triangles = part::<[u32; 3]>("m.obj", &text, "indices");
        let corners = triangles.iter().map(|it| it.map(|corner| outline[corner as usize].as_dvec2()));
        let covered: f64 = corners.map(|[a, b, c]| (b - a).perp_dot(c - a).abs()).sum();
        assert_eq!(triangles.len(), outline.len() - 2);
        assert!((covered / area - 1.0).abs() < 1e-6, "kind {kind}: {covered} for {area}");
    }
}

fn what_is_not_finite_is_read_in_every_spelling() {
    let nans =
        "nan -nan NaN -nan(ind) nan(snan) nan(0x7f) NaNQ 1.#QNAN -1.#IND00 1.#SNAN0e+000 1.#QO 1.#R 1.$";
    let others = "inf -Infinity 1.#INF -1.#INF00 2.5D+01 1.#comment";
    let words = Vec::from_iter(nans.split(' ').chain(others.split(' ')));
    let obj = String::from_iter(words.iter().map(|word| format!("v 0 0 {word}\n")));
    let ply = text_ply(words.len(), "", &obj.replace("v ", "").replace("#comment", ""));
    for (name, text) in [("m.obj", obj), ("m.ply", ply)] {
        let depths = Vec::from_iter(part::<[f32; 3]>(name, &text, "positions").iter().map(|it| it[2]));
        let (first, last) = depths.split_at(nans.split(' ').count());
        assert!(first.iter().all(|it| it.is_nan()), "{name}: {first:?}");
        assert_eq!(last, [f32::INFINITY, -f32::INFINITY, f32::INFINITY, -f32::INFINITY, 25.0, 1.0]);
        assert_contains(&notes(name, &text), &["positions that are not finite are not drawn (17 in all)"]);
    }
}

fn a_flaw_in_optional_data_costs_only_that_data() {
    let normals = "property float nx\nproperty float ny\nproperty float nz\n";
    let ply = text_ply(
        3,
        &format!("{normals}{}property float not used\n{FACE}", colour_properties("float")),
        "0 0 0 0 0 1 1 0 0 *\n1 0 0 -nan(ind) 1.#IND ? 0 1 0 *\n0 1 0 0 0 1 inf 0 0 *\n3 0 1 2\n9 9 9\n",
    );
    let obj = "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 inf 0 0\nvn 0 0 1\nvn -nan(ind) 1.#IND ?\nvt nan\n\
               f 1//1 2//2 3//1\nf 1 2\n";
    for (name, text, note) in [("m.ply", &*ply, "lines after the rows"), ("m.obj", obj, "too few corners")] {
        assert_eq!(part::<u32>(name, text, "indices"), [0, 1, 2]);
        assert_eq!(part::<[f32; 3]>(name, text, "normals"), [[0.0, 0.0, 1.0], [0.0; 3], [0.0, 0.0, 1.0]]);
        assert_eq!(part::<[u8; 4]>(name, text, "colours"), [[255, 0, 0, 255], [0, 255, 0, 255], [255; 4]]);
        assert_contains(&notes(name, text), &["normals that are missing", "colours that are not", note]);
    }
    let absent = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1/1/1 2/2/0 3/3/-7\n";
    assert_eq!(part::<u32>("m.obj", absent, "indices"), [0, 1, 2]);
    assert_contains(&notes("m.obj", absent), &["note: in m.obj, normals that are missing", "(3 in all)"]);
    assert!(!notes("m.obj", &super::OBJ.replace("mtllib gone.mtl", "")).contains("note"));
}

fn ragged_rows_are_refused_and_never_shifted() {
    let scene = "meshes.m = 'm.ply'\ndraw.mesh = 'm'";
    for body in ["1 2 3 9\n4 5\n", "1 2\n3 4 5 6\n", "1 9 2 3\n4 5 6\n", "1 2\n3\n4 5 6\n", "1 2 3 4 5 6 7\n"]
    {
        let folder = folder_with(&[("m.ply", &text_ply(2, "", body))]);
        assert_contains(&load(folder.path(), scene).expect_err(body).to_string(), &["values"]);
    }
    for body in ["1 2 3 4 5 6", "1 2\n3\n4 5\n6\n", "1 2 3 9\n4 5 6 9\n", "\n1 2 3\r\r4 5 6\n7 8 9\n\x1a"] {
        let positions = part::<f32>("m.ply", &text_ply(2, "", body), "positions");
        assert_eq!(positions, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "{body}");
    }
}

fn strips_close_a_cube() {
    let corners = String::from_iter((0..8).map(|it| format!("{} {} {}\n", it & 1, it >> 1 & 1, it >> 2)));
    // Four sides in one strip, and the other two joined by repeated vertices.
    let strips = "21 0 1 4 5 6 7 2 3 0 1 -1 0 4 2 6 6 1 1 3 5 7\n";
    let element = "element tristrips 1\nproperty list int int vertex_indices\n";
    let last = text_ply(8, element, &format!("{corners}{strips}"));
    let first =
        format!("ply\nformat ascii 1.0\n{element}element vertex 8\n{XYZ}end_header\n{strips}{corners}");
    for text in [last, first] {
        let mesh = mesh_in(folder_with(&[("m.ply", &text)]).path(), "m.ply");
        assert_eq!((mesh.triangles.len(), measures(&mesh)), (12, (6.0, 12.0)));
    }
}

/// A star, a spiral, or a comb with a hole in each tooth that a cut joins to its tip.
fn polygon(kind: usize, size: usize, random: &mut TestRng) -> Vec<Vec2> {
    let mut chance = || random.next_u32() as f32 / u32::MAX as f32;
    let coil =
        |step: usize, width: f32| Vec2::from_angle(0.2 * step as f32) * (1.0 + 0.02 * step as f32 + width);
    match kind {
        0 => (0..size).map(|it| Vec2::from_angle(TAU * it as f32 / size as f32) * (0.2 + chance())).collect(),
        1 => (0..size).map(|it| coil(it, 0.3)).chain((0..size).rev().map(|it| coil(it, 0.0))).collect(),
        _ => {
            let tooth = [[4, 1], [4, 5], [3, 4], [3, 2], [1, 2], [1, 4], [3, 4], [4, 5], [0, 5], [0, 1]];
            let teeth = (0..size as i32 / 4).rev().flat_map(|it| tooth.map(|[x, y]| [6 * it + x, y]));
            let base = [[0, 0], [6 * (size as i32 / 4), 0]];
            base.into_iter().chain(teeth).map(|[x, y]| Vec2::new(x as f32, y as f32) / 4.0).collect()
        }
    }
}

fn simple_polygons_keep_their_area_and_winding() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut text = String::new();
    let mut wanted = Vec::new();
    let mut vertices = 0;
    for case in 0..120 {
        let mut outline = polygon(case % 3, [5, 8, 13, 40, 300][case % 5], &mut random);
        let first = random.next_u32() as usize % outline.len();
        outline.rotate_left(first);
        if case % 2 == 1 {
            outline.reverse();
        }
        let angle = if case < 30 { 0.0 } else { random.next_u32() as f32 % TAU };
        let turn = Quat::from_axis_angle(Vec3::new(1.0, case as f32 % 7.0, 2.0).normalize(), angle);
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        let area: f64 = edges.map(|(a, b)| a.as_dvec2().perp_dot(b.as_dvec2())).sum();
        let mut face = String::from("f");
        for (place, point) in outline.iter().enumerate() {
            let Vec3 { x, y, z } = turn * point.extend(3.0);
            text += &format!("v {x} {y} {z}\n");
            // A cut's two sides share their vertices in some files, and not in others.
            let shared = outline.iter().position(|it| it == point).filter(|_| case % 4 < 2);
            face += &format!(" {}", vertices + shared.unwrap_or(place) + 1);
        }
        text += &format!("{face}\n");
        wanted.push((vertices..vertices + outline.len(), turn * Vec3::Z * area as f32));
        vertices += outline.len();
    }
    let folder = folder_with(&[("m.obj", &text)]);
    let mut session = start(folder.path(), "meshes.m = 'm.obj'\ndraw.mesh = 'm'");
    let positions = values::<[f32; 3]>(&mut session, "m.positions");
    let triangles = values::<[u32; 3]>(&mut session, "m.indices");
    for (case, (corners, area)) in wanted.into_iter().enumerate() {
        let own = triangles.iter().filter(|it| corners.contains(&(it[0] as usize)));
        let own = own.map(|it| it.map(|corner| Vec3::from(positions[corner as usize])));
        let areas = own.map(|[a, b, c]| (b - a).cross(c - a));
        let covered: f32 = areas.clone().map(Vec3::length).sum();
        assert!((covered / area.length() - 1.0).abs() < 1e-3, "polygon {case}: {covered} for {area}");
        assert!(areas.sum::<Vec3>().distance(area) < 1e-3 * area.length(), "polygon {case} is turned over");
    }
    assert!(!notes("m.obj", &text).contains("note"));
}

fn a_corner_that_is_out_of_the_plane_is_kept() {
    let text = "v -1 0 1\nv 1 0 1\nv 1 0 -1\nv -1 0 -1\nv 0 1 -1\nf 1 2 3 4 5\n";
    let indices = part::<u32>("m.obj", text, "indices");
    assert!(indices.len() == 9 && (0..5).all(|corner| indices.contains(&corner)), "{indices:?}");
}

fn a_tangled_polygon_is_noted() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let points = (0..5000).map(|_| format!("v {} {} 0\n", random.next_u32() % 999, random.next_u32() % 999));
    let corners = String::from_iter((1..=5000).map(|it| format!(" {it}")));
    let text = format!("{}f{corners}\n", String::from_iter(points));
    let bow_tie = |side: u32| format!("v 0 0 0\nv 1 {side} 0\nv 1 0 0\nv 0 1 0\nf 1 2 3 4\n");
    for text in [text, bow_tie(1), bow_tie(2)] {
        assert_contains(&notes("m.obj", &text), &["faces that cross themselves"]);
    }
}

fn a_normal_for_each_corner_is_read() {
    let normal = |vertex: usize| Vec3::new(vertex as f32, 50.0, 1.0);
    let mut text = String::from_iter((0..100).map(|it| format!("v {it} {} 0\n", it % 2)));
    for first in 0..98 {
        text.extend((first..first + 3).map(normal).map(|it| format!("vn {} {} {}\n", it.x, it.y, it.z)));
        text += &format!("f {}//-3 {}//-2 {}//-1\n", first + 1, first + 2, first + 3);
    }
    let folder = folder_with(&[]);
    fs::write(folder.path().join("m.obj"), text).unwrap();
    let normals = mesh_in(folder.path(), "m.obj").normals.unwrap();
    assert_eq!(normals.len(), 100);
    for (vertex, own) in normals.into_iter().enumerate() {
        assert!(normal(vertex).normalize().distance(own.into()) < 1e-5, "vertex {vertex} has {own:?}");
    }
}

fn a_program_gets_a_files_arrays() {
    let corners = "v 0 0 0 1 0 0\nv 2 0 0 0 1 0\nv 2 1 0 0 0 1\nv 0 1 0 1 1 1\n";
    let folder = folder_with(&[
        ("quad.obj", &format!("{corners}vn 0 0 5\nf 1//1 2//1 3//1 4//1\nf 1 2")),
        ("path.OBJ", &format!("{corners}l 4 1 2")),
        ("cloud.obj", "v 1 2 3\nv 4 5 6"),
    ]);
    let load = |name| Geometry::load(folder.path().join(name)).unwrap();
    let quad = load("quad.obj");
    assert_eq!(quad.positions, [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, 1.0, 0.0]]);
    assert_eq!(quad.triangles, [[0, 1, 2], [0, 2, 3]]);
    assert_eq!(quad.normals, Some(vec![[0.0, 0.0, 1.0]; 4]));
    assert_eq!(quad.colours, Some(vec![[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]]));
    assert_contains(&quad.notes().concat(), &["too few corners"]);
    assert_eq!(load("path.OBJ").lines, [[3, 0], [0, 1]]);
    let cloud = load("cloud.obj");
    assert_eq!((&cloud.points[..], &cloud.normals, &cloud.colours), (&[0, 1][..], &None, &None));
    for name in ["path.OBJ", "cloud.obj"] {
        load(name).save_ply(folder.path().join("again.ply")).unwrap();
        assert_eq!(load("again.ply"), load(name));
    }
}
