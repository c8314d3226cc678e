//! Marching cubes, against geometry's formulas and invariants.

use std::{collections::HashSet, f64::consts::PI};

use cugraft::{Backend, Geometry, Scene, Session};
use glam::{DVec3, Vec3};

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
        a_cell_with_a_nan_or_an_infinity_has_no_surface,
        normals_beside_gaps_and_huge_samples_are_finite,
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
         steps = [{{ kernel = 'sample', threads = [67, 40, 33], args = ['field', 'frame'] }},
                  {{ use = 'marching_cubes', field = 'field', size = [67, 40, 33], as = 'shape' {keys} }}]
         draw = {{ mesh = 'shape' }}"
    );
    let source = format!(
        "__global__ void sample(float* field, int frame) {{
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

/// White noise, with gaps in frames 1 and 2, and in other places in each. The other cells keep their
/// triangles.
fn a_cell_with_a_nan_or_an_infinity_has_no_surface(backend: Backend) {
    let gap = "(bits % 3 == 0 ? NAN : bits % 3 == 1 ? INFINITY : -INFINITY)";
    let value = format!("frame % 3 && bits % 23 == frame ? {gap} : ((bits >> 26) - 31.5f) / 64");
    let scene = meshing(&value, ", low = 0, high = [66, 39, 32], room = 200000");
    let mut session = Session::new(&scene, &options(backend)).unwrap();
    let whole = session.export().unwrap();
    for frame in 1..=3 {
        let (holed, field) = (session.export().unwrap(), values::<f32>(&mut session, "field"));
        // No triangle lies in a cell's face, so its centre tells its cell.
        let is_kept = |[a, b, c]: &[DVec3; 3]| {
            let cell = ((a + b + c) / 3.0).floor().as_usizevec3();
            let corner = |k: usize| ((cell.z + k / 4) * 40 + cell.y + k / 2 % 2) * 67 + cell.x + k % 2;
            (0..8).all(|k| field[corner(k)].is_finite())
        };
        assert!(mesh::corners(&holed).eq(mesh::corners(&whole).filter(is_kept)), "frame {frame}");
        assert_eq!(holed.triangles.len() < whole.triangles.len(), frame < 3);
        let used: HashSet<_> = holed.triangles.as_flattened().iter().collect();
        assert_eq!(used.len(), holed.positions.len());
        assert!(holed.normals.unwrap().into_iter().all(|normal| Vec3::from(normal).is_normalized()));
    }
}

fn normals_beside_gaps_and_huge_samples_are_finite(backend: Backend) {
    // The plane z = 10.25, with gaps next to both ends of the edges that it crosses, and a step across all
    // floats.
    for (value, height) in
        [("k == 10 || k == 11 ? k - 10.25f : NAN", 10.25), ("k < 11 ? -3e38f : 3e38f", 10.5)]
    {
        let scene = meshing(value, ", low = 0, high = [66, 39, 32]");
        let plane = after(0, &scene, &options(backend), Session::export);
        assert_eq!(plane.positions.len(), 67 * 40);
        assert!(plane.positions.iter().all(|position| position[2] == height), "{value}");
        assert!(plane.normals.unwrap().into_iter().all(|it| Vec3::Z.distance(it.into()) < 1e-6), "{value}");
    }
}
