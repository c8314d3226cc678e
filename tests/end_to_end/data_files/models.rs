//! Models of several parts, from Rust. Python's tests check how each feature of glTF and OBJ is read.

use std::{fs, path::Path};

use cugraft::{Backend, Geometry, Object, Picture, Scene, Session};
use cugraft_scene::{FileStamp, SceneInternals};

use crate::{
    register,
    support::{Suite, assert_contains, folder_with, options},
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]):
        a_model_is_objects_or_one_mesh,
        a_model_keeps_its_parts_unless_a_step_may_write_it,
        a_scene_watches_all_the_files_of_a_model,
    );
}

const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

/// A textured triangle in two places, one of them mirrored, and a green outline.
const GLTF: &str = r#"{
    "asset": { "version": "2.0" },
    "buffers": [{ "uri": "corners.bin", "byteLength": 36 }],
    "bufferViews": [{ "buffer": 0, "byteLength": 36, "byteStride": 12 }],
    "accessors": [
        { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" },
        { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2" }
    ],
    "images": [{ "uri": "texels.png" }],
    "samplers": [{ "magFilter": 9728 }],
    "textures": [{ "source": 0, "sampler": 0 }],
    "materials": [
        { "pbrMetallicRoughness": { "baseColorFactor": [1, 0.214, 0, 1], "baseColorTexture": { "index": 0 } } },
        { "pbrMetallicRoughness": { "baseColorFactor": [0, 1, 0, 1] } }
    ],
    "meshes": [
        { "name": "sail", "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] },
        { "name": "rope", "primitives": [{ "attributes": { "POSITION": 0 }, "material": 1, "mode": 2 }] }
    ],
    "nodes": [{ "mesh": 0 }, { "mesh": 0, "scale": [-2, 1, 1] }, { "mesh": 1, "translation": [0, 0, 1] }]
}"#;

fn write_resources(folder: &Path) {
    fs::write(folder.join("corners.bin"), bytemuck::cast_slice(&CORNERS)).unwrap();
    Picture::from_rgb([2, 1], vec![255, 0, 0, 0, 255, 0]).unwrap().save(folder.join("texels.png")).unwrap();
}

fn a_model_is_objects_or_one_mesh() {
    let folder = folder_with(&[("boat.gltf", GLTF)]);
    write_resources(folder.path());
    let path = folder.path().join("boat.gltf");

    let whole = Geometry::load(&path).unwrap();
    let mirrored = CORNERS.map(|[x, y, z]| [-2.0 * x, y, z]);
    assert_eq!(whole.positions, [CORNERS, mirrored, CORNERS.map(|[x, y, _]| [x, y, 1.0])].concat());
    assert_eq!(whole.triangles, [[0, 1, 2], [3, 5, 4]]);
    assert_eq!(whole.lines, [[6, 7], [7, 8], [8, 6]]);
    assert_eq!(whole.colours.as_ref().unwrap()[5..7], [[255, 127, 0], [0, 255, 0]]);
    assert_contains(&whole.notes().concat(), &["textures and transparency are left out"]);

    let mut session = Session::new(&Scene::load(&path).unwrap(), &options(Backend::Cpu)).unwrap();
    assert_eq!(Vec::from_iter(session.object_names()), ["mesh/sail", "mesh/rope"]);
    let wanted = session.export().unwrap();
    assert_eq!((wanted.triangles.len(), wanted.lines.len()), (2, 3));
    let mut session = Session::empty(&options(Backend::Cpu)).unwrap();
    for (name, object) in Object::load_all(&path).unwrap() {
        session.insert(&name, object).unwrap();
    }
    assert_eq!(Vec::from_iter(session.object_names()), ["boat/sail", "boat/rope"]);
    assert_eq!(session.export().unwrap(), wanted);
    session.remove("boat/rope").unwrap();
    let picture = session.render().unwrap();
    // The two texels, times the factor.
    for is_texel in [
        |&[red, green, _]: &[u8; 3]| red > 150 && green < 60,
        |&[red, green, blue]: &[u8; 3]| red.max(blue) < 60 && (80..150).contains(&green),
    ] {
        assert!(picture.rgb().as_chunks().0.iter().any(is_texel));
    }
}

fn a_model_keeps_its_parts_unless_a_step_may_write_it() {
    let source = "struct Mesh { float3* corners; };
        __constant__ Mesh shared;
        __global__ void bend(float3* corners) {}
        __global__ void bend_mesh(Mesh mesh) {}";
    let folder = folder_with(&[("boat.gltf", GLTF), ("k.cu", source)]);
    write_resources(folder.path());
    let run = |rest: &str| {
        let text = format!(
            "source = 'k.cu'\nmeshes.boat = 'boat.gltf'\ndraw.mesh = 'boat'
             buffers.own = {{ type = 'float3', count = 9 }}\n{rest}"
        );
        let scene = Scene::from_text(folder.path().join("s.toml"), &text).unwrap();
        let mut session = Session::new(&scene, &options(Backend::Cpu)).unwrap();
        let has_note = session.take_notes().concat().contains("steps may change its buffers");
        (session.object_names(), has_note)
    };
    let bend = "steps = { kernel = 'bend', threads = 1, args = 'own' }";
    for rest in [
        &format!("{bend} # not boat.positions"),
        &format!("{bend}\ntitle = 'boat.positions'\ndescription = 'boat.colours'"),
        &format!("{bend}\nplots.x = 'boat.positions[1].x'"),
        "steps = { kernel = 'bend', threads = 'boat.positions.count', args = 'own' }",
        "steps = { copy = 'boat.positions', to = 'own' }",
    ] {
        assert_eq!(run(rest), (vec!["boat/sail".into(), "boat/rope".into()], false), "{rest}");
    }
    for rest in [
        r#"steps = { kernel = 'bend', threads = 1, args = "&boat\u002epositions[1]" }"#,
        "steps = { kernel = 'bend_mesh', threads = 1, args = 'all' }\nstructs.all.corners = 'boat.positions'",
        &format!("{bend}\nconstants.shared.corners = 'boat.positions'"),
        "steps = { if = 'frame > 3', steps = [], else = { fill = 'boat.colours' } }",
        "steps = { repeat = 1, swap = ['own', 'boat.positions'], steps = [] }",
        "steps = { use = 'random', to = 'boat.positions' }",
    ] {
        assert_eq!(run(rest), (vec!["boat".into()], true), "{rest}");
    }
}

fn a_scene_watches_all_the_files_of_a_model() {
    let obj = "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    let scene = "meshes = { a = 'a.obj', b = 'b.gltf' }\ndraw = [{ mesh = 'a' }, { mesh = 'b' }]";
    let material = "newmtl a\nmap_Kd not yet.png";
    let folder = folder_with(&[("a.obj", obj), ("a.mtl", material), ("b.gltf", GLTF), ("s.toml", scene)]);
    write_resources(folder.path());
    for name in ["a.mtl", "not yet.png", "corners.bin", "texels.png"] {
        let stamps = Scene::load(folder.path().join("s.toml")).unwrap().all_stamps();
        let has_changed = || stamps.iter().any(|stamp| FileStamp::of(&stamp.path) != *stamp);
        assert!(!has_changed());
        let path = folder.path().join(name);
        fs::write(&path, [fs::read(&path).unwrap_or_default(), vec![b'\n']].concat()).unwrap();
        assert!(has_changed(), "{name}");
    }
}
