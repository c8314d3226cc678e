use std::{f64::consts::LN_2, path::Path};

use cugraft_error::Result;

use super::SplatFile;
use crate::{
    is_mesh_file, load_model,
    mesh::Mesh,
    test_files::{assert_refused, with_file},
};

const BINARY: &str = "binary_little_endian";

struct Loaded {
    mesh: Mesh,
    splats: Option<SplatFile>,
    notes: String,
}

fn load(name: &str, contents: &[u8]) -> Result<Loaded> {
    let (mut model, notes) = with_file(name, contents, load_model)?;
    Ok(Loaded { mesh: model.take_mesh()?, splats: model.splats, notes: notes.join("\n") })
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f32]) {
    let is_near =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-3);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// One splat's properties, with so many `f_rest` whose values are their numbers.
fn properties(rest: u8) -> Vec<(String, f64)> {
    let names = "x y z nx ny nz f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";
    let values = [1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 1.0, -9.0, 9.0, LN_2, 0.0, LN_2, -LN_2, 1.0, 2.0, -2.0, 4.0];
    let own = names.split(' ').map(String::from).zip(values);
    own.chain((0..rest).map(|index| (format!("f_rest_{index}"), index.into()))).collect()
}

fn without(start: &str, mut properties: Vec<(String, f64)>) -> Vec<(String, f64)> {
    properties.retain(|(name, _)| !name.starts_with(start));
    properties
}

/// A file of so many equal rows of floats.
fn ply(format: &str, properties: &[(String, f64)], rows: usize) -> Vec<u8> {
    let declared = String::from_iter(properties.iter().map(|(name, _)| format!("property float {name}\n")));
    let header = format!("ply\nformat {format} 1.0\nelement vertex {rows}\n{declared}end_header\n");
    let values = properties.iter().map(|&(_, value)| value as f32);
    let row: Vec<u8> = match format {
        "ascii" => values.flat_map(|it| format!("{it} ").into_bytes()).chain(*b"\n").collect(),
        BINARY => values.flat_map(f32::to_le_bytes).collect(),
        _ => values.flat_map(f32::to_be_bytes).collect(),
    };
    [header.into_bytes(), row.repeat(rows)].concat()
}

fn load_one(properties: &[(String, f64)]) -> Loaded {
    load("a.ply", &ply(BINARY, properties, 1)).unwrap()
}

#[test]
fn every_form_of_ply_gives_the_same_splats() {
    // Enough rows that some lie across the ends of the reader's buffer.
    const ROWS: usize = 600;
    let usual = properties(45);
    let reversed = Vec::from_iter(without("n", usual.clone()).into_iter().rev());
    for (format, properties) in
        [(BINARY, &usual), (BINARY, &reversed), ("binary_big_endian", &usual), ("ascii", &reversed)]
    {
        let Loaded { mesh, splats, notes } = load("a.ply", &ply(format, properties, ROWS)).unwrap();
        let splats = splats.unwrap();
        assert_eq!((&*notes, splats.coefficients, mesh.normals.len()), ("", 16, 0));
        assert_eq!(mesh.positions, [[1.0, 2.0, 3.0]; ROWS]);
        assert_eq!(mesh.colours, [u32::from_le_bytes([199, 0, 255, 255]); ROWS]);
        assert_near(splats.quaternions.as_flattened(), &[0.2, 0.4, -0.4, 0.8].repeat(ROWS));
        assert_near(splats.scales.as_flattened(), &[1.0, 2.0, 0.5].repeat(ROWS));
        assert_near(&splats.opacities, &[2.0 / 3.0; ROWS]);
        let further = (0..15u8).map(|it| [it, it + 15, it + 30].map(f32::from));
        assert_eq!(
            splats.harmonics,
            Vec::from_iter([[1.0, -9.0, 9.0]].into_iter().chain(further)).repeat(ROWS)
        );
    }
}

#[test]
fn the_count_of_harmonics_gives_their_degree() {
    for (rest, coefficients, last, note) in [
        (0, 1, [1.0, -9.0, 9.0], ""),
        (9, 4, [2.0, 5.0, 8.0], ""),
        (24, 9, [7.0, 15.0, 23.0], ""),
        (72, 16, [14.0, 38.0, 62.0], "degree 4 were cut to degree 3"),
        (10, 1, [1.0, -9.0, 9.0], "and were left out"),
        (12, 1, [1.0, -9.0, 9.0], "and were left out"),
    ] {
        let Loaded { splats, notes, .. } = load_one(&properties(rest));
        let splats = splats.unwrap();
        assert_eq!((splats.coefficients, &splats.harmonics[coefficients - 1..]), (coefficients, &[last][..]));
        assert!(notes.ends_with(note) && notes.is_empty() == note.is_empty(), "{notes}");
    }
}

#[test]
fn plain_colours_serve_only_without_harmonics() {
    let mut both = properties(0);
    both.extend([("red".into(), 255.0), ("green".into(), 0.0), ("blue".into(), 51.0)]);
    assert_eq!(load_one(&both).splats.unwrap().harmonics, [[1.0, -9.0, 9.0]]);
    let Loaded { mesh, splats, .. } = load_one(&without("f_dc", both));
    assert_eq!(mesh.colours, [u32::from_le_bytes([255, 0, 51, 255])]);
    assert_near(&splats.unwrap().harmonics[0], &[1.7725, -1.7725, -1.0635]);
}

#[test]
fn two_scales_make_a_thin_splat() {
    let scale = load_one(&without("scale_2", properties(0))).splats.unwrap().scales[0];
    assert_near(&scale, &[1.0, 2.0, 0.0]);
    assert!(scale[2] > 0.0);
}

#[test]
fn other_vertices_stay_points() {
    let plain = load_one(&properties(0)[..6]);
    assert!(plain.splats.is_none() && plain.notes.is_empty() && plain.mesh.normals.len() == 1);
    for name in ["rot_3", "opacity", "f_dc_1"] {
        let Loaded { splats, notes, .. } = load_one(&without(name, properties(0)));
        assert!(splats.is_none() && notes.contains(&format!("have no `{name}`")), "{notes}");
    }
}

#[test]
fn broken_splats_are_invisible_and_finite() {
    let with = |start: &str, value| {
        let mut properties = properties(9);
        properties.iter_mut().filter(|it| it.0.starts_with(start)).for_each(|it| it.1 = value);
        load_one(&properties)
    };
    for (start, value) in [("rot", 0.0), ("scale_1", 1e3), ("opacity", f64::NAN), ("f_rest_8", f64::NAN)] {
        let Loaded { splats, notes, .. } = with(start, value);
        let splats = splats.unwrap();
        assert_eq!((splats.opacities[0], splats.scales[0]), (0.0, [0.0; 3]));
        assert!(splats.harmonics.iter().flatten().chain(&splats.quaternions[0]).all(|it| it.is_finite()));
        assert!(notes.ends_with("are not drawn (1 in all)"), "{notes}");
    }
    assert_eq!(with("opacity", f64::INFINITY).splats.unwrap().opacities, [1.0]);
}

#[test]
fn a_ply_file_that_ends_early_is_refused() {
    let file = ply(BINARY, &properties(45), 3);
    assert_refused(load("a.ply", &file[..file.len() - 1]), "in vertex 3 of 3, the file ends");
    let header = String::from_utf8(ply(BINARY, &properties(45), 0)).unwrap();
    let boastful = header.replace("vertex 0", "vertex 999999999999999");
    assert_refused(load("a.ply", boastful.as_bytes()), "the file ends");
}

/// 257 equal rows, of which the last is in a chunk that lies further along x.
fn compressed(chunks: usize, largest: u32) -> Vec<u8> {
    let declare = |kind: &str, names: &str| {
        String::from_iter(names.split(' ').map(|name| format!("property {kind} {name}\n")))
    };
    let ranges =
        ["", "scale_"].map(|it| format!("min_{it}x min_{it}y min_{it}z max_{it}x max_{it}y max_{it}z"));
    let header = format!(
        "ply\nformat {BINARY} 1.0\nelement chunk {chunks}\n{}element vertex 257\n{}element sh 257\n\
         {}end_header\n",
        declare("float", &(ranges.join(" ") + " min_r min_g min_b max_r max_g max_b")),
        declare("uint", "packed_position packed_rotation packed_scale packed_color"),
        declare("uchar", &Vec::from_iter((0..9).map(|it| format!("f_rest_{it}"))).join(" ")),
    );
    let mut file = header.into_bytes();
    for x in (0..chunks).map(|chunk| 10.0 * chunk as f32) {
        let ranges = [
            [x, 0.0, 0.0, x + 1.0, 1023.0, 2047.0],
            [0.0, 0.0, 0.0, 1.0, 1.0, 1.0],
            [0.0, 0.0, 0.0, 0.2, 1.0, 1.0],
        ];
        file.extend(ranges.concat().into_iter().flat_map(f32::to_le_bytes));
    }
    let words =
        [2047 << 21 | 5 << 11 | 7, largest << 30 | 656 << 20 | 801 << 10 | 222, 1023 << 11, 0xff00_8033];
    file.extend(words.map(u32::to_le_bytes).concat().repeat(257));
    file.extend([0, 1, 2, 127, 128, 129, 253, 254, 255].repeat(257));
    file
}

#[test]
fn compressed_ply_is_unpacked() {
    let quaternions =
        [[0.8, 0.2, 0.4, -0.4], [0.2, 0.8, 0.4, -0.4], [0.2, 0.4, 0.8, -0.4], [0.2, 0.4, -0.4, 0.8]];
    for (largest, quaternion) in (0..).zip(quaternions) {
        let Loaded { mesh, splats, .. } = load("a.ply", &compressed(2, largest)).unwrap();
        let splats = splats.unwrap();
        assert_near(mesh.positions[255..].as_flattened(), &[1.0, 5.0, 7.0, 11.0, 5.0, 7.0]);
        assert_eq!(mesh.colours[256].to_le_bytes(), [51, 0, 128, 255]);
        assert_near(&splats.quaternions[256], &quaternion);
        assert_near(&splats.scales[256], &[1.0, 1f32.exp(), 1.0]);
        assert_near(&splats.opacities[256..], &[0.2]);
        assert_near(&splats.harmonics[256 * 4 + 1], &[-4.0, -0.0156, 3.922]);
    }
    assert_refused(load("a.ply", &compressed(1, 0)), "SuperSplat");
    assert_refused(load("a.ply", compressed(2, 0).split_last().unwrap().1), "the file ends");
}

#[test]
fn a_splat_file_has_32_bytes_for_each() {
    assert!(is_mesh_file(Path::new("a.SPLAT")));
    let floats = [1.0, 2.0, 3.0, 0.25, 0.5, 4.0].map(f32::to_le_bytes).concat();
    let file = [&floats[..], &[255, 0, 51, 102], &[153, 178, 78, 228]].concat().repeat(2);
    let Loaded { mesh, splats, .. } = load("a.splat", &file).unwrap();
    let splats = splats.unwrap();
    assert_eq!(mesh.positions, [[1.0, 2.0, 3.0]; 2]);
    assert_eq!(mesh.colours, [u32::from_le_bytes([255, 0, 51, 255]); 2]);
    assert_eq!((splats.coefficients, splats.scales[1], splats.opacities[1]), (1, [0.25, 0.5, 4.0], 0.4));
    assert_near(&splats.quaternions[1], &[0.2, 0.4, -0.4, 0.8]);
    assert_near(&splats.harmonics[1], &[1.7725, -1.7725, -1.0635]);

    assert_refused(load("a.splat", &file[..63]), "it has 63 bytes");
    assert_refused(load("a.splat", &[]), "no vertices");
    assert_refused(load("a.splat", &ply(BINARY, &properties(0), 1)[..64]), "as a .ply file");
    assert_refused(load("a.splat", b"<html>\n404: Not Found\n</html>\n\n\n"), "it is text");
}
