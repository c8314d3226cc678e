//! Smooth normals of meshes whose faces are doubled or wound at random, against the same meshes wound alike.

use std::{f32::consts::TAU, fs};

use cugraft::{Backend, Number, Session, Source};
use glam::Vec3;

use crate::{
    register,
    support::{
        ANY_DRAW, Suite, folder_with, options,
        process::{cugraft, expect},
        scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): normals_do_not_depend_on_winding_or_order);
    register!(suite.test(&[]): doubled_faces_are_exported_with_normals);
}

fn doubled_faces_are_exported_with_normals() {
    let folder = folder_with(&[("doubled.obj", "v 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 3 2\n")]);
    expect(0, &mut cugraft(folder.path(), "export doubled.obj --out out.obj --backend=cpu"));
    let text = fs::read_to_string(folder.path().join("out.obj")).unwrap();
    let numbers = text.lines().filter_map(|line| line.strip_prefix("vn ")).flat_map(str::split_whitespace);
    let errors = Vec::from_iter(numbers.map(|it| it.parse::<f32>().unwrap().abs() - 3f32.sqrt().recip()));
    assert!(errors.len() == 9 && errors.iter().all(|error| error.abs() < 1e-5), "{text}");
}

type Face = [u32; 3];

#[derive(Default)]
struct Mesh {
    positions: Vec<Vec3>,
    faces: Vec<Face>,
}

impl Mesh {
    fn add(&mut self, positions: impl IntoIterator<Item = Vec3>, faces: impl IntoIterator<Item = Face>) {
        let first = self.positions.len() as u32;
        self.positions.extend(positions);
        self.faces.extend(faces.into_iter().map(|face| face.map(|vertex| first + vertex)));
    }

    /// The first `faces` of the `sides` of a cone.
    fn add_cone(&mut self, sides: u32, faces: u32, height: f32) {
        let rim =
            (0..sides).map(|k| TAU * k as f32 / sides as f32).map(|at| Vec3::new(at.cos(), at.sin(), 0.0));
        self.add(rim.chain([Vec3::Z * height]), (0..faces).map(|k| [k, (k + 1) % sides, sides]));
    }

    /// Closed and open parts, with smooth vertices, sharp ones, and some that have many faces.
    fn sample() -> Self {
        let mut mesh = Self::default();
        let height = |x: f32, y: f32| Vec3::new(x, y, x.sin() * (0.7 * y).cos());
        let cells = (0..30).filter(|cell| cell % 6 != 5);
        mesh.add(
            (0..36).map(|k| height((k % 6) as f32, (k / 6) as f32)),
            cells.flat_map(|k| [[k, k + 1, k + 7], [k, k + 7, k + 6]]),
        );
        let needle = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::new(0.2, 0.3, 9.0)];
        mesh.add(needle, [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]);
        mesh.add_cone(40, 40, 5.0);
        mesh.add_cone(12, 9, 3.0);
        mesh.add_cone(200, 150, 0.2);
        mesh
    }

    /// The mean of each vertex's faces' normals, weighted by their angles.
    fn normals(&self) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for (face, k) in self.faces.iter().flat_map(|face| [0, 1, 2].map(|k| (face, k))) {
            let [own, next, last] = [0, 1, 2].map(|step| self.positions[face[(k + step) % 3] as usize]);
            let [a, b] = [next - own, last - own];
            sums[face[k] as usize] += a.cross(b).normalize() * a.angle_between(b);
        }
        sums.into_iter().map(Vec3::normalize_or_zero).collect()
    }
}

fn scrambled(index: usize) -> u32 {
    (index as u32 * index as u32 + 7).wrapping_mul(2_654_435_761) >> 8
}

fn normals_do_not_depend_on_winding_or_order(backend: Backend) {
    let mesh = Mesh::sample();
    let expected = mesh.normals();
    let turned = |[a, b, c]: Face| [c, b, a];
    let chosen = |one_in: u32| (0..).map(move |index| scrambled(index).is_multiple_of(one_in));
    let faces = || mesh.faces.iter().copied();
    let mixed = faces().zip(chosen(2)).map(|(face, is_chosen)| if is_chosen { turned(face) } else { face });
    // Only the sheet's, since a vertex with very many faces counts a doubled one twice.
    let some = faces().take(50).zip(chosen(3)).filter_map(|(face, is_chosen)| is_chosen.then_some(face));
    let variants: [(&str, Vec<Face>); 4] = [
        ("plain", faces().collect()),
        ("mixed", mixed.collect()),
        ("doubled", faces().chain(faces().map(turned)).collect()),
        ("partly doubled", faces().chain(some.map(turned)).collect()),
    ];
    let room = 2 * mesh.faces.len();
    let toml = format!(
        "buffers.positions = {{ type = 'float3', count = {0} }}
        buffers.normals = {{ type = 'float3', count = {0} }}
        buffers.faces = {{ type = 'uint3', count = {room} }}
        steps = [{{ use = 'normals', positions = 'positions', indices = 'faces', to = 'normals' }}]",
        mesh.positions.len()
    );
    let mut session = Session::new(&scene_from(&format!("{ANY_DRAW}{toml}"), ""), &options(backend)).unwrap();
    let positions = Source::from_bytes(bytemuck::cast_slice(&mesh.positions), Number::F32).unwrap();
    session.write_buffer("positions", &positions).unwrap();
    let mut normals_of = |mut faces: Vec<Face>| -> Vec<Vec3> {
        faces.resize(room, [u32::MAX; 3]);
        let faces = Source::from_bytes(bytemuck::cast_slice(&faces), Number::U32).unwrap();
        session.write_buffer("faces", &faces).unwrap();
        session.step().unwrap();
        values(&mut session, "normals")
    };
    for (name, faces) in variants {
        let found = normals_of(faces.clone());
        for (vertex, (found, &expected)) in found.iter().zip(&expected).enumerate() {
            let is_flipped = name != "plain" && found.dot(expected) < 0.0;
            let error = found.distance(if is_flipped { -expected } else { expected });
            assert!(error < 1e-3, "{name}: vertex {vertex} has {found}, not {expected}");
        }
        let mut order = Vec::from_iter(faces.into_iter().enumerate());
        order.sort_by_key(|(index, _)| scrambled(*index));
        assert!(normals_of(order.into_iter().map(|(_, face)| face).collect()) == found, "{name}");
    }
    session.close().unwrap();
}
