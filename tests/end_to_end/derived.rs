//! An object's isosurface and smooth normals, against formulas and against the scene step.

use std::{cell::Cell, f32::consts::PI};

use cugraft::{Backend, Geometry, Session};
use cugraft_interop::{Ring, RingOptions, Visibility};
use cugraft_kernels::{Request, Sources};
use cugraft_session::{
    derived::{DerivedKernels, Deriver, Field, Isosurface, SmoothNormals},
    store::{BufferStore, Fill},
};
use cugraft_world::{BufferHandle, BufferView, Count, Indices, Vertices};
use glam::{UVec3, Vec3};

use crate::{
    register,
    support::{Suite, after, assert_contains, mesh, options, ring, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        spheres_of_any_size_take_one_compile,
        an_isosurface_is_the_scene_steps,
        normals_follow_formulas,
    );
}

/// The parts of a session that deriving needs.
struct Fixture {
    backend: Backend,
    ring: Ring,
    store: BufferStore,
    kernels: DerivedKernels,
    compiles: Cell<u32>,
}

impl Fixture {
    fn new(backend: Backend, options: &RingOptions) -> Self {
        let ring = ring::empty(backend, &ring::device(backend), options);
        Self { backend, ring, store: Default::default(), kernels: Default::default(), compiles: Cell::new(0) }
    }

    fn derive<T>(&mut self, work: impl FnOnce(&mut Deriver) -> T) -> T {
        let load = |sources: &Sources, request: &Request| {
            self.compiles.update(|count| count + 1);
            // SAFETY: the deriver vouches for its launches.
            Ok(unsafe { ring::load(self.backend, sources, request) })
        };
        work(&mut Deriver {
            ring: &mut self.ring,
            store: &mut self.store,
            kernels: &mut self.kernels,
            load: &load,
        })
    }

    fn upload<T: bytemuck::Pod>(&mut self, values: &[T]) -> BufferHandle {
        let bytes = size_of_val(values) as u64;
        let handle =
            self.store.allocate(&mut self.ring, bytes, Visibility::KernelsOnly, Fill::Unset).unwrap();
        self.ring.write_block(self.store.block(handle), 0, bytemuck::cast_slice(values)).unwrap();
        handle
    }

    fn download<T: bytemuck::Pod>(&self, handle: BufferHandle, count: Count) -> Vec<T> {
        let mut values = vec![T::zeroed(); count.max as usize];
        // SAFETY: only the ring writes it.
        unsafe { self.store.block(handle).read(bytemuck::cast_slice_mut(&mut values)) }.unwrap();
        values
    }

    fn extract(&mut self, surface: &mut Isosurface, field: &Field) -> Geometry {
        let mesh = self.derive(|deriver| surface.extract(deriver, field)).unwrap();
        let Vertices { positions, len, indices, primitives } = mesh.vertices;
        let mut geometry = Geometry::default();
        geometry.positions = self.download(positions.buffer, len);
        geometry.normals = Some(self.download(mesh.normals.unwrap().buffer, len));
        geometry.triangles = self.download(indices.buffer().unwrap(), primitives);
        geometry
    }

    /// The distance from the origin, in a box that reaches 2.5 or more along each axis.
    fn distances(&mut self, size: [u32; 3], level: f32) -> Field {
        let high = Vec3::new(3.0, 2.5, 2.75);
        let [x, y, z] = size;
        let distance = |index: u32| {
            let place = UVec3::new(index % x, index / x % y, index / x / y).as_vec3();
            ((2.0 * place / (UVec3::from(size) - 1).as_vec3() - 1.0) * high).length()
        };
        let buffer = self.upload(&Vec::from_iter((0..x * y * z).map(distance)));
        Field { buffer, scalars: None, size, low: (-high).into(), high: high.into(), level }
    }
}

fn spheres_of_any_size_take_one_compile(backend: Backend) {
    let mut fixture = Fixture::new(backend, &RingOptions::default());
    let mut surface = Isosurface::default();
    // The mesh starts empty, grows, shrinks, and is empty again. The third field takes two tiles of the scan.
    for (size, radius) in
        [([2, 2, 2], 1.0), ([33, 30, 31], 1.5), ([96, 40, 41], 2.25), ([40; 3], 2.0), ([9; 3], -1.0)]
    {
        let field = fixture.distances(size, radius);
        let sphere = fixture.extract(&mut surface, &field);
        fixture.store.free(field.buffer);
        if size[0] < 10 {
            assert_eq!((sphere.positions.len(), sphere.triangles.len()), (0, 0));
            continue;
        }
        assert_eq!(mesh::open_edges(&sphere), Vec::<[u32; 2]>::new());
        assert_eq!(2 * sphere.positions.len() - sphere.triangles.len(), 4, "Euler's formula");
        let volume = mesh::volume(&sphere) as f32 / (4.0 / 3.0 * PI * radius.powi(3));
        assert!((volume - 1.0).abs() < 0.01, "{volume}");
        for (&position, &normal) in sphere.positions.iter().zip(sphere.normals.as_ref().unwrap()) {
            assert!((Vec3::from(position).length() - radius).abs() < 0.005);
            assert!(Vec3::from(position).normalize().distance(normal.into()) < 0.01);
        }
    }
    assert_eq!(fixture.compiles.get(), 1);

    let good = fixture.distances([4; 3], 1.0);
    for (field, cause) in [
        (Field { size: [1, 4, 4], ..good }, "has 1×4×4"),
        (Field { size: [65_535; 3], ..good }, "at most 2³¹ samples"),
        (Field { size: [4, 4, 5], ..good }, "has 256 bytes, and needs 320"),
        (Field { high: good.low, ..good }, "differ on each axis"),
        (Field { low: [f32::NAN; 3], ..good }, "must be finite"),
        (Field { level: f32::NAN, ..good }, "level must be finite"),
    ] {
        let error = fixture.derive(|deriver| surface.extract(deriver, &field)).unwrap_err();
        assert_contains(&error.to_string(), &[cause]);
    }
    let before = fixture.store.bytes();
    surface.free(&mut fixture.store);
    assert!(fixture.store.bytes() + 100_000 < before);
}

/// White noise in a mirrored box, with gaps and then without, so that stale scratch memory would show.
fn an_isosurface_is_the_scene_steps(backend: Backend) {
    let toml = "buffers.field = { type = 'float', count = '37 * 20 * 13' }
        steps = [{ kernel = 'sample', threads = '37 * 20 * 13', args = ['field', 'frame'] },
                 { use = 'marching_cubes', field = 'field', size = [37, 20, 13], level = 0.25, \
                   low = [0, 5, -1], high = [2, 1, 3], as = 'shape' }]
        draw = { mesh = 'shape' }";
    let source = "__global__ void sample(float* field, int frame) {
        unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
        unsigned bits = (at * 2654435761u ^ at * at) * 2246822519u;
        if (at < 37 * 20 * 13) field[at] = frame == 0 && bits % 29 == 0 ? NAN : (bits >> 8) / 8388608.f - 1;
    }";
    let take = |session: &mut Session| {
        let mut frame = || (session.export().unwrap(), values::<f32>(session, "field"));
        Ok([frame(), frame()])
    };
    let frames = after(0, &scene_from(toml, source), &options(backend), take);
    let mut fixture = Fixture::new(backend, &RingOptions::default().share_memory(false));
    let mut surface = Isosurface::default();
    for (expected, samples) in frames {
        let buffer = fixture.upload(&samples);
        let field = Field {
            buffer,
            scalars: None,
            size: [37, 20, 13],
            low: [0.0, 5.0, -1.0],
            high: [2.0, 1.0, 3.0],
            level: 0.25,
        };
        let found = fixture.extract(&mut surface, &field);
        assert!(found.triangles.len() > 10_000);
        assert!(found.triangles == expected.triangles);
        assert!(found.positions == expected.positions && found.normals == expected.normals);
    }
}

fn normals_follow_formulas(backend: Backend) {
    let mut fixture = Fixture::new(backend, &RingOptions::default());
    let mut smooth = SmoothNormals::default();
    let mut check = |fixture: &mut Fixture, mesh: Vertices, expected: &[Vec3]| {
        let view = fixture.derive(|deriver| smooth.compute(deriver, &mesh)).unwrap();
        let found: Vec<Vec3> = fixture.download(view.buffer, mesh.len);
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(expected).all(|(a, b)| a.distance(*b) < 1e-5), "{found:?}");
    };

    // Each face of a box has a right angle at each corner, so whatever its sides, the normals are diagonals.
    let signs: Vec<_> = (0..8).map(|k| 2.0 * UVec3::new(k & 1, k >> 1 & 1, k >> 2).as_vec3() - 1.0).collect();
    let corners: Vec<_> = signs.iter().map(|&sign| sign * Vec3::new(1.0, 2.0, 5.0)).collect();
    let diagonals: Vec<_> = signs.iter().map(|sign| sign.normalize()).collect();
    let quads = [[0u32, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let of_quads = Vertices {
        positions: BufferView { buffer: fixture.upload(&corners), words: 3 },
        len: Count::fixed(8),
        indices: Indices::Quads(fixture.upload(&quads)),
        primitives: Count::fixed(6),
    };
    check(&mut fixture, of_quads, &diagonals);

    let mut triangles: Vec<_> = quads.iter().flat_map(|&[a, b, c, d]| [[b, c, d], [b, d, a]]).collect();
    triangles.push([0, 1, u32::MAX]);
    let padded: Vec<_> = corners.iter().map(|corner| corner.extend(f32::NAN).to_array()).collect();
    let of_triangles = Vertices {
        positions: BufferView { buffer: fixture.upload(&padded), words: 4 },
        indices: Indices::List(fixture.upload(&triangles)),
        primitives: Count::fixed(13),
        ..of_quads
    };
    check(&mut fixture, of_triangles, &diagonals);

    let bottom = [[Vec3::NEG_Z; 4], [Vec3::ZERO; 4]];
    for (count, expected) in [(0, &[Vec3::ZERO; 8][..]), (1, bottom.as_flattened()), (u32::MAX, &diagonals)] {
        let primitives = Count { max: 6, on_device: Some(fixture.upload(&[count])) };
        check(&mut fixture, Vertices { primitives, ..of_quads }, expected);
    }

    let flat =
        BufferView { buffer: fixture.upload(&[[0f32, 0.0], [1.0, 0.0], [0.0, 3.0], [2.0, 2.0]]), words: 2 };
    let square = Vertices { positions: flat, len: Count::fixed(4), primitives: Count::fixed(1), ..of_quads };
    check(&mut fixture, square, &[Vec3::NEG_Z; 4]);
    check(&mut fixture, Vertices { len: Count::fixed(0), primitives: Count::fixed(0), ..square }, &[]);
    assert_eq!(fixture.compiles.get(), 1);
}
