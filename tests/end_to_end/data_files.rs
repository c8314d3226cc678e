//! Buffers and meshes that start from files, as NumPy, trimesh and other tools write them.

mod arrays;
mod memory;
mod meshes;
mod models;
mod round_trips;

use std::{fs, path::Path};

use cugraft::{Backend, Geometry, Scene, Session};
use glam::Vec3;
use proptest::{prelude::*, test_runner::TestRunner};

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, after, assert_contains, folder_with, options,
        process::{expect, python},
        values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Trimesh]): arrays_from_numpy_give_the_same_values, numbers_that_would_load_as_garbage_are_refused, meshes_from_trimesh_keep_their_volume_and_colours);
    register!(suite.on_each_backend(&[]): a_file_is_where_a_buffer_starts_and_starts_again);
    register!(suite.test(&[]): ply_and_obj_in_every_spelling_give_one_mesh, a_bad_file_is_refused_with_its_cause, damaged_files_never_panic);
    arrays::add(suite);
    memory::add(suite);
    meshes::add(suite);
    models::add(suite);
    round_trips::add(suite);
}

fn load(folder: &Path, toml: &str) -> cugraft::Result<Scene> {
    fs::write(folder.join("s.toml"), toml).unwrap();
    Scene::load(folder.join("s.toml"))
}

fn start(folder: &Path, toml: &str) -> Session {
    Session::new(&load(folder, toml).unwrap(), &options(Backend::Cpu)).unwrap()
}

fn mesh_in(folder: &Path, file: &str) -> Geometry {
    start(folder, &format!("meshes.m = '{file}'\ndraw.mesh = 'm'")).export().unwrap()
}

fn arrays_from_numpy_give_the_same_values() {
    let folder = folder_with(&[("k.cu", "struct Body { float x, y; short z; };")]);
    let program = "import numpy as np
a = np.arange(24).reshape(2, 4, 3)
for kind in ['<f4', '>f4', '<f8', '>f8', '<f2', '>i2', 'u1', '<i8', '>u4']:
    for order in 'CF': np.save(f'{kind[-2:]}{kind[0] == \">\"}{order}.npy', np.asarray(a, kind, order=order))
np.save('flat.npy', a.ravel())
with open('third.npy', 'wb') as file: np.lib.format.write_array(file, a, version=(3, 0))
np.save('complex', np.asarray(np.arange(0, 24, 2).reshape(3, 4) * (1 + 1j) + 1j, '>c16', order='F'))
np.save('records', np.array([(1, 2, 3), (4, 5, 6)], np.dtype([('x', 'f4'), ('y', 'f4'), ('z', 'i2')], align=True)))
open('raw.bin', 'wb').write(b'head' + a.astype('>f8').tobytes())";
    expect(0, python(program).current_dir(folder.path()));
    let mut files: Vec<_> = fs::read_dir(folder.path())
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    files.retain(|it| it.ends_with(".npy") && it != "complex.npy" && it != "records.npy");
    assert_eq!(files.len(), 20);
    let buffers: String = files
        .iter()
        .enumerate()
        .map(|(i, file)| format!("buffers.b{i} = {{ type = 'float3', file = '{file}' }}\n"))
        .collect();
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}{buffers}buffers.b20 = {{ type = 'float2', file = 'complex.npy' }}
         buffers.b21 = {{ type = 'float', file = 'raw.bin', stored = '>f8', skip = 4 }}
         buffers.bodies = {{ type = 'Body', file = 'records.npy' }}\nbuffers.field = {{ type = 'int', file = 'f8TrueF.npy' }}
         buffers.shape = {{ type = 'int4', count = 1 }}
         steps = {{ fill = 'shape', value = ['field.width', 'field.height', 'field.depth', 'bodies.count'] }}"
    );
    let mut session = start(folder.path(), &toml);
    session.step().unwrap();
    for i in 0..22 {
        assert_eq!(
            values::<f32>(&mut session, &format!("b{i}")),
            (0..24).map(|it| it as f32).collect::<Vec<_>>(),
            "{:?}",
            files.get(i)
        );
    }
    assert_eq!(values::<i32>(&mut session, "shape"), [3, 4, 2, 2]);
    assert_eq!(values::<[f32; 3]>(&mut session, "bodies")[1][..2], [4.0, 5.0]);
}

/// Each has as many bytes as its buffer.
fn numbers_that_would_load_as_garbage_are_refused() {
    let folder = folder_with(&[
        ("k.cu", "struct Body { float3 place, speed; };"),
        ("p.xyz", "1.5 2 3\n4 5 6.0\n7 8 -9.\n"),
    ]);
    expect(0, python("import numpy; numpy.save('doubles', numpy.ones((5, 3)))").current_dir(folder.path()));
    for (buffer, message) in [
        ("'Body', file = 'doubles.npy'", "rows of 3 float64, and Body has 6 numbers"),
        ("'float3', file = 'p.xyz'", "numbers as text"),
    ] {
        let toml = format!("source = 'k.cu'\n{ANY_DRAW}buffers.b = {{ type = {buffer} }}");
        let started =
            load(folder.path(), &toml).and_then(|scene| Session::new(&scene, &options(Backend::Cpu)));
        assert_contains(&started.map(drop).unwrap_err().to_string(), &[message]);
    }
}

/// Six times the volume, and twice the area.
fn measures(mesh: &Geometry) -> (f32, f32) {
    let corners =
        mesh.triangles.iter().map(|it| it.map(|corner| Vec3::from(mesh.positions[corner as usize])));
    corners.fold((0.0, 0.0), |(volume, area), [a, b, c]| {
        (volume + a.dot(b.cross(c)), area + (b - a).cross(c - a).length())
    })
}

fn meshes_from_trimesh_keep_their_volume_and_colours() {
    let folder = folder_with(&[]);
    let program = "import trimesh
m = trimesh.creation.icosphere(2)
m.visual.vertex_colors = [200, 100, 50, 255]
m.export('binary.ply', vertex_normal=True); m.export('text.ply', encoding='ascii'); m.export('m.obj', include_normals=True)
print(6 * m.volume)";
    let volume: f32 = expect(0, python(program).current_dir(folder.path())).stdout.trim().parse().unwrap();
    for file in ["binary.ply", "text.ply", "m.obj"] {
        let mesh = mesh_in(folder.path(), file);
        assert!((measures(&mesh).0 - volume).abs() < 1e-4 && mesh.positions.len() == 162, "{file}");
        assert!(mesh.colours.as_ref().unwrap().iter().all(|it| *it == [200, 100, 50]), "{file}");
        assert!(
            mesh.normals
                .as_ref()
                .unwrap()
                .iter()
                .zip(&mesh.positions)
                .all(|(a, b)| Vec3::from(*a).dot((*b).into()) > 0.99),
            "{file}"
        );
    }
}

fn a_file_is_where_a_buffer_starts_and_starts_again(backend: Backend) {
    let folder = folder_with(&[
        ("k.cu", "__global__ void twice(int* values) { values[threadIdx.x] *= 2; }"),
        ("v.raw", "abc"),
    ]);
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}buffers.v = {{ type = 'int', file = 'v.raw', stored = 'uint8' }}
         steps = [{{ kernel = 'twice', blocks = 1, block = 1, args = 'v', once = true }}, {{ kernel = 'twice', blocks = 1, block = 'v.count', args = 'v' }}]"
    );
    let mut session = Session::new(&load(folder.path(), &toml).unwrap(), &options(backend)).unwrap();
    for _ in 0..2 {
        session.step().unwrap();
        assert_eq!(values::<i32>(&mut session, "v"), [4 * 97, 2 * 98, 2 * 99]);
        session.reset().unwrap();
    }
}

/// A square and, beside it, an arrowhead with a notch that a fan from its first corner would cover.
const CORNERS: [[i16; 3]; 8] =
    [[0, 0, 1], [2, 0, 1], [2, 2, 1], [0, 2, 1], [3, 0, 1], [5, 1, 1], [7, 0, 1], [5, 3, 1]];
const OBJ: &str = "# two faces\nmtllib gone.mtl\no first\nv 0 0 1\nv 2 0 1 1.0\nv 2.0e0 2 1\n\tv  0 2 1\nvt 0 0\nvn 0 0 2\nf 1/1/1 2//1 3/1 4 # square
g second\nusemtl none\ns off\nv 3 0 1\nv 5 1 1\nv 7 0 1\nv 5 3 1\nf -4 -3 \\\n -2 -1\n";

fn ply(format: &str, ending: &str) -> Vec<u8> {
    let header = format!(
        "ply\nformat {format} 1.0\ncomment end_header comes later\nelement camera 1\nproperty list uchar double lens\nelement vertex 8
property float64 z\nproperty short x\nproperty float y\nproperty uint8 heat\nelement face 2\nproperty int flags
property list ushort uint vertex_index\nend_header\n"
    );
    let mut file = header.replace('\n', ending).into_bytes();
    let mut put = |text: String, little: &[u8]| match format {
        "ascii" => file.extend((text + ending).bytes()),
        "binary_big_endian" => file.extend(little.iter().rev()),
        _ => file.extend(little),
    };
    macro_rules! put { ($($value:expr),*) => {{ $(put($value.to_string(), &$value.to_le_bytes());)* }} }
    put!(1u8, 0.5f64);
    CORNERS.iter().for_each(|&[x, y, z]| put!(f64::from(z), x, f32::from(y), 10u8));
    [0u32, 4].into_iter().for_each(|first| put!(-1i32, 4u16, first, first + 1, first + 2, first + 3));
    file
}

fn ply_and_obj_in_every_spelling_give_one_mesh() {
    let folder = folder_with(&[]);
    let plys = ["ascii", "binary_little_endian", "binary_big_endian"]
        .map(|it| [("m.PLY", ply(it, "\n")), ("m.ply", ply(it, "\r\n"))]);
    let objs =
        [OBJ.into(), format!("\u{feff}{}", OBJ.replace('\n', "\r\n"))].map(|it| ("m.obj", it.into_bytes()));
    for (name, bytes) in plys.into_iter().flatten().chain(objs) {
        fs::write(folder.path().join(name), bytes).unwrap();
        let mesh = mesh_in(folder.path(), name);
        assert_eq!(
            (&mesh.positions[..], measures(&mesh)),
            (&CORNERS.map(|it| it.map(f32::from))[..], (16.0, 16.0))
        );
    }
    let toml = "meshes.m = 'm.ply'\ndraw = { mesh = 'm', primitive = 'spheres', radius = 0.1, scalars = 'm.heat', range = [0, 1] }";
    assert_eq!(values::<f32>(&mut start(folder.path(), toml), "m.heat"), [10.0; 8]);
    // Two faces at a right angle, with a normal each. They must look as they do with none.
    let pictures =
        ["vn 0 0 1\nvn 0 1 0\nf 1//1 2//1 3//1\nf 2//2 1//2 4//2", "f 1 2 3\nf 2 1 4"].map(|faces| {
            let fold = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n{faces}");
            let folder = folder_with(&[("m.obj", &fold), ("s.toml", "meshes.m = 'm.obj'\ndraw.mesh = 'm'")]);
            after(
                0,
                &Scene::load(folder.path().join("s.toml")).unwrap(),
                &options(Backend::Cpu),
                Session::capture,
            )
        });
    assert_eq!(pictures[0], pictures[1]);
    fs::write(folder.path().join("cloud.obj"), "v 1 2 3\nv 4 5 6").unwrap();
    assert_eq!(mesh_in(folder.path(), "cloud.obj").points.len(), 2);
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': True, 'shape': ({shape})}}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn scene_for(name: &str, keys: &str) -> String {
    match keys {
        "" => format!("meshes.m = '{name}'\ndraw.mesh = 'm'"),
        _ => format!("{ANY_DRAW}buffers.b = {{ file = '{name}', {keys} }}"),
    }
}

fn a_bad_file_is_refused_with_its_cause() {
    let (folder, binary) = (folder_with(&[]), ply("binary_little_endian", "\n"));
    let text = |from, to| String::from_utf8(ply("ascii", "\n")).unwrap().replace(from, to).into_bytes();
    #[rustfmt::skip]
    let cases = [
        ("a.npy", npy("<f4", "2, 3", &[0; 20]), "type = 'float'", "takes 24 bytes, but 20 follow"),
        ("a.npy", npy("<f4", "2, 3", &[0; 24]), "type = 'float4'", "its shape is [2, 3], and float4 takes rows of 4"),
        ("a.npy", npy("<f4", "2, 3", &[0; 24]), "type = 'float3', count = 5", "holds 5 float3 of 12 bytes each, but its file gives 24 bytes"),
        ("a.npy", npy("<f4", "1,", &1.5f32.to_le_bytes()), "type = 'int'", "its number 0 is 1.5, which does not fit in int32"),
        ("a.npy", npy("<i2", "1,", &[255, 255]), "type = 'uint'", "is -1, which does not fit in uint32"),
        ("a.npy", npy("<U1", "1,", &[0; 4]), "type = 'int'", "not a type of number"),
        ("a.npy", npy("<f4", "99999999999, 99999999999", &[]), "type = 'int'", "header is damaged"),
        ("a.npy", npy("<f4", "0,", &[]), "type = 'int'", "no values"),
        ("a.npz", b"PK".into(), "type = 'int'", "an .npz archive"),
        ("a.bin", vec![0; 7], "type = 'float'", "7 bytes are not a whole number of float32"),
        ("a.ply", binary[..binary.len() - 1].into(), "", "in face 2 of 2, the file ends"),
        ("a.ply", text("vertex 8", "vertex 99999999999"), "", "the file ends"),
        ("a.ply", [&binary[..], &[0; 4]].concat(), "", "4 bytes more than its header describes"),
        ("a.ply", text("\n6\n7\n", "\n6\n8\n"), "", "the index 8, and 8 vertices"),
        ("a.ply", text("\n7\n0\n", "\n7\n0,5\n"), "", "`0,5` is not a number"),
        ("a.obj", b"v 0 0 0\nf 1 1 2".into(), "", "line 2 has vertex 2, and the file has 1"),
        ("a.obj", b"v 0 0 0\nf 1 0 -2".into(), "", "line 2 is not a list"),
        ("a.fbx", Vec::new(), "", "a mesh is a .ply, .obj, .stl"),
    ];
    for (name, bytes, keys, message) in cases {
        fs::write(folder.path().join(name), bytes).unwrap();
        let error = load(folder.path(), &scene_for(name, keys))
            .and_then(|it| Session::new(&it, &options(Backend::Cpu)))
            .err();
        assert_contains(&error.expect(message).to_string(), &[message, "s.toml:"]);
    }
}

fn damaged_files_never_panic() {
    let folder = folder_with(&[]);
    let samples = [
        ("a.ply", ply("ascii", "\n"), ""),
        ("a.ply", ply("binary_big_endian", "\n"), ""),
        ("a.obj", OBJ.into(), ""),
        ("a.npy", npy(">i2", "2, 2, 3", &[1; 24]), "type = 'float3'"),
    ];
    let byte = prop_oneof![any::<u8>(), proptest::sample::select(&b"0189-.e /\n(),"[..])];
    let damage = (
        0..samples.len(),
        proptest::collection::vec((any::<prop::sample::Index>(), byte, any::<bool>()), 1..4),
    );
    let outcomes = std::cell::RefCell::new([0; 2]);
    let config = ProptestConfig { cases: 3000, failure_persistence: None, ..Default::default() };
    TestRunner::new_with_rng(config, proptest::test_runner::TestRng::deterministic_rng(Default::default()))
        .run(&damage, |(sample, changes)| {
            let (name, mut bytes, keys) = samples[sample].clone();
            for (at, byte, replaces) in changes {
                let at = at.index(bytes.len());
                bytes.splice(at..at + usize::from(replaces), [byte]);
            }
            fs::write(folder.path().join(name), bytes).unwrap();
            outcomes.borrow_mut()[usize::from(load(folder.path(), &scene_for(name, keys)).is_ok())] += 1;
            Ok(())
        })
        .unwrap();
    assert!(outcomes.borrow().iter().all(|&count| count > 100), "{outcomes:?}");
}
