//! Marching cubes, against geometry's formulas and invariants.

use std::{collections::HashSet, f64::consts::PI};

use cugraft::{Backend, Geometry, Scene, Session};
use glam::Vec3;

use crate::{
    register,
    support::{Suite, after, mesh, options, scene_from, scene_with, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        the_gyroid_has_as_many_vertices_as_warp_finds,
        each_field_is_closed_away_from_the_faces_of_the_cube,
        a_sphere_has_its_area_volume_and_normals,
        a_mirrored_box_keeps_the_winding,
        every_case_of_a_cell_joins_up,
        an_empty_field_gives_an_empty_mesh,
    );
}

/// The counts are those of Warp 1.20.1's marching cubes at t = 0.4.
fn the_gyroid_has_as_many_vertices_as_warp_finds(backend: Backend) {
    for (n, vertices) in [(128, 237_896), (256, 952_308)] {
        let geometry = after(
            1,
            &scene_with("isosurface", &format!("n={n}")),
            &options(backend).fps(2.5),
            Session::export,
        );
        assert_eq!(geometry.positions.len(), vertices);
        let field = |position: &[f32; 3]| {
            let [x, y, z] = position.map(|along| 3.0 * PI * (f64::from(along) + 1.0));
            ((x + 0.4).sin() * y.cos() + y.sin() * z.cos() + z.sin() * (x + 0.4).cos()).abs()
        };
        // A straight line between samples h apart strays by at most h²/8 times the curvature, which is under 1.5.
        let bound = 1.5 * (6.0 * PI / f64::from(n - 1)).powi(2) / 8.0;
        assert!(geometry.positions.iter().all(|position| field(position) < bound));
    }
}

fn each_field_is_closed_away_from_the_faces_of_the_cube(backend: Backend) {
    for field in ["gyroid", "metaballs", "terrain"] {
        let scene = scene_with("isosurface", &format!("n=70 field={field}"));
        let three = |session: &mut Session| Ok([session.export()?, session.export()?, session.export()?]);
        let frames = after(0, &scene, &options(backend).fps(2.0), three);
        for geometry in &frames {
            for edge in mesh::open_edges(geometry) {
                let [a, b] = edge.map(|end| geometry.positions[end as usize]);
                assert!(
                    (0..3).any(|axis| a[axis] == b[axis] && a[axis].abs() == 1.0),
                    "{field} is open from {a:?} to {b:?}"
                );
            }
            let used: HashSet<_> = geometry.triangles.as_flattened().iter().collect();
            assert!(used.len() == geometry.positions.len() && used.len() > 2000, "{field}");
        }
        assert!(frames[0].triangles != frames[1].triangles && frames[1].triangles != frames[2].triangles);
    }
}

/// A field of 67×40×33 samples: no side is a multiple of the runs that the kernels work in.
fn meshing(value: &str, keys: &str) -> Scene {
    let toml = format!(
        "buffers.field = {{ type = 'float', count = '67 * 40 * 33' }}
         steps = [{{ kernel = 'sample', threads = [67, 40, 33], args = ['field'] }},
                  {{ use = 'marching_cubes', field = 'field', size = [67, 40, 33], as = 'shape' {keys} }}]
         draw = {{ mesh = 'shape' }}"
    );
    let source = format!(
        "__global__ void sample(float* field) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.z * blockDim.z + threadIdx.z;
            unsigned at = (k * 40 + j) * 67 + i, bits = (at * 2654435761u ^ at * at * 40503u) * 2246822519u;
            bits = (bits ^ bits >> 15) * 3266489917u;
            if (i < 67 && j < 40 && k < 33) field[at] = {value};
        }}"
    );
    scene_from(&toml, &source)
}

fn a_sphere_has_its_area_volume_and_normals(backend: Backend) {
    let scene = meshing(
        "norm3df(i * 6 / 66.f - 3, j * 5 / 39.f - 2.5f, k * 5 / 32.f - 2.5f)",
        ", level = 2, low = [-3, -2.5, -2.5], high = [3, 2.5, 2.5]",
    );
    let sphere = after(0, &scene, &options(backend), Session::export);
    assert_eq!(mesh::open_edges(&sphere), Vec::<[u32; 2]>::new());
    assert_eq!(2 * sphere.positions.len() - sphere.triangles.len(), 4, "Euler's formula");
    let errors = [mesh::area(&sphere) / (16.0 * PI) - 1.0, mesh::volume(&sphere) / (32.0 * PI / 3.0) - 1.0];
    eprintln!("a sphere's area and volume are off by {errors:.5?}");
    assert!(errors.iter().all(|error| error.abs() < 0.004));
    for (&position, &normal) in sphere.positions.iter().zip(sphere.normals.as_ref().unwrap()) {
        assert!(Vec3::from(position).normalize().distance(normal.into()) < 0.005);
    }
}

fn a_mirrored_box_keeps_the_winding(backend: Backend) {
    let field = "norm3df(i * 6 / 66.f - 3, j * 5 / 39.f - 2.5f, k * 5 / 32.f - 2.5f)";
    let scene = meshing(field, ", level = 2, low = [-3, 2.5, -2.5], high = [3, -2.5, 2.5]");
    let volume = mesh::volume(&after(0, &scene, &options(backend), Session::export));
    assert!((volume / (32.0 * PI / 3.0) - 1.0).abs() < 0.004, "{volume}");
}

/// White noise inside a shell of outside samples.
fn every_case_of_a_cell_joins_up(backend: Backend) {
    let scene = meshing("i % 66 && j % 39 && k % 32 ? (bits >> 8) / 16777216.f - 0.5f : 1", "");
    let take = |session: &mut Session| Ok((session.export()?, values::<f32>(session, "field")));
    let (noise, field) = after(0, &scene, &options(backend), take);
    let (strides, is_inside) = ([1, 67, 67 * 40], |at: usize| field[at] < 0.0);
    let corner = |k: usize| (0..3).map(|axis| (k >> axis & 1) * strides[axis]).sum::<usize>();
    let cases: HashSet<_> = (0..field.len() - corner(7))
        .map(|at| std::array::from_fn::<_, 8, _>(|k| is_inside(at + corner(k))))
        .collect();
    let crossings =
        |stride: usize| (stride..field.len()).filter(|&at| is_inside(at) != is_inside(at - stride)).count();
    assert_eq!((cases.len(), noise.positions.len()), (256, strides.map(crossings).iter().sum()));
    assert_eq!(mesh::open_edges(&noise), Vec::<[u32; 2]>::new());
    assert!(mesh::volume(&noise) > 0.0);
}

fn an_empty_field_gives_an_empty_mesh(backend: Backend) {
    for value in ["0", "-1", "NAN"] {
        let Geometry { positions, triangles, .. } =
            after(0, &meshing(value, ""), &options(backend), Session::export);
        assert_eq!((positions.len(), triangles.len()), (0, 0));
    }
}
