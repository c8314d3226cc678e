//! A scene's draws: their names, instances, quads, and colours for each face.

use cugraft::{Backend, ErrorKind, Geometry, Scene, Session};

use crate::{
    register,
    support::{Suite, after, assert_contains, options, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        each_kind_of_pose_moves_its_copy, the_count_of_instances_can_grow, quads_take_a_colour_each,
        unclear_draws_are_refused);
    register!(suite.test(&[]): draws_get_names_of_their_own);
}

/// Instance `i` is turned a quarter about z, where its pose can say so, and moved to (i, 0, 2).
const SOURCE: &str = "
struct Pose { float3 position; float rotation[4]; };
struct Padded { float3 position; float4 rotation; };
struct Backwards { float rotation[4]; float3 position; };
struct ScalarFirst { float x, y, z, qw, qx, qy, qz; };
struct Bird { int age; double3 at; Pose pose; };
__global__ void shape(float3* corners, uint4* quads, uchar4* tints, float* values) {
    for (int i = 0; i < 6; ++i) corners[i] = make_float3(i / 2, i % 2, 0);
    quads[0] = make_uint4(0, 2, 3, 1), quads[1] = make_uint4(2, 4, 5, 3);
    tints[0] = make_uchar4(255, 0, 0, 0), tints[1] = make_uchar4(0, 0, 255, 0);
    values[0] = 0, values[1] = 1;
}
__global__ void place(float4* spots, Pose* poses, float* floats, float4* rows, Bird* birds) {
    for (int i = 0; i < 2; ++i) {
        spots[i] = make_float4(i, 0, 2, 9), birds[i].at = make_double3(i, 0, 2);
        poses[i] = Pose{make_float3(i, 0, 2), {0, 0, 3, 3}};
        for (int k = 0; k < 7; ++k) floats[7 * i + k] = ((float*)&poses[i])[k];
        rows[4 * i] = make_float4(0, -1, 0, i), rows[4 * i + 1] = make_float4(1, 0, 0, 0);
        rows[4 * i + 2] = make_float4(0, 0, 1, 2);
    }
}
__global__ void hatch(float3* eggs, unsigned* count, int room, int frame) {
    *count = 1 + 10 * frame;
    for (int i = 0; i < *count && i < room; ++i) eggs[i] = make_float3(0, 0, i);
}";

const COMMON: &str = "
sizes.room = { default = 2, grows_to = 'count' }
steps = [
    { kernel = 'shape', threads = 1, args = ['corners', 'quads', 'tints', 'values'] },
    { kernel = 'place', threads = 1, args = ['spots', 'poses', 'floats', 'rows', 'birds'] },
    { kernel = 'hatch', threads = 1, args = ['eggs', 'count', 'room', 'frame'] },
]
[buffers]
corners = { type = 'float3', count = 6 }
quads = { type = 'uint4', count = 2 }
tints = { type = 'uchar4', count = 2 }
values = { type = 'float', count = 2 }
spots = { type = 'float4', count = 2 }
poses = { type = 'Pose', count = 2 }
floats = { type = 'float', count = 14 }
rows = { type = 'float4', count = 8 }
birds = { type = 'Bird', count = 2 }
padded = { type = 'Padded', count = 2 }
backwards = { type = 'Backwards', count = 2 }
scalar_first = { type = 'ScalarFirst', count = 2 }
eggs = { type = 'float3', count = 'room', rewritten = true }
count = { type = 'uint', count = 1, rewritten = true }
";

fn scene(primitive: &str, keys: &str) -> Scene {
    scene_from(&format!("{COMMON}[[draw]]\nprimitive = '{primitive}'\npositions = 'corners'\n{keys}"), SOURCE)
}

fn export(backend: Backend, frames: u64, scene: &Scene) -> Geometry {
    after(frames, scene, &options(backend).resolution(16, 16), Session::export)
}

fn each_kind_of_pose_moves_its_copy(backend: Backend) {
    for (keys, is_turned) in [
        ("poses = 'spots'", false),
        ("poses = 'birds.at'", false),
        ("poses = 'poses'\npose_format = 'position_quaternion'", true),
        ("poses = 'floats'\npose_format = 'position_quaternion'", true),
        ("poses = 'rows'\npose_format = 'matrix'", true),
    ] {
        let geometry = export(backend, 0, &scene("points", &format!("{keys}\ninstance_colors = 'tints'")));
        assert_eq!(geometry.colours.unwrap(), [[[255, 0, 0]; 6], [[0, 0, 255]; 6]].concat());
        for (index, found) in geometry.positions.iter().enumerate() {
            let [instance, x, y] = [index / 6, index % 6 / 2, index % 2].map(|it| it as f32);
            let wanted = if is_turned { [instance - y, x, 2.0] } else { [instance + x, y, 2.0] };
            assert!((0..3).all(|axis| (found[axis] - wanted[axis]).abs() < 1e-5), "{keys}: {found:?}");
        }
    }
}

fn the_count_of_instances_can_grow(backend: Backend) {
    let geometry = export(backend, 3, &scene("points", "count = 1\nposes = 'eggs'\ninstances = 'count'"));
    assert_eq!(geometry.positions, Vec::from_iter((0..31).map(|egg| [0.0, 0.0, egg as f32])));
}

fn quads_take_a_colour_each(backend: Backend) {
    let scalars = "face_scalars = 'values'\nrange = [0, 1]\nmap = ['#f00', '#00f']";
    let hidden = "[[draw]]\nprimitive = 'points'\npositions = 'spots'\nvisible = false";
    for keys in ["face_colours = 'tints'", scalars] {
        let geometry = export(backend, 0, &scene("quads", &format!("indices = 'quads'\n{keys}\n{hidden}")));
        assert_eq!((geometry.triangles.len(), geometry.points.len()), (4, 0));
        for (face, triangle) in geometry.triangles.iter().enumerate() {
            let middle: f32 = triangle.iter().map(|&it| geometry.positions[it as usize][0] / 3.0).sum();
            let wanted = if middle < 1.0 { [255, 0, 0] } else { [0, 0, 255] };
            assert_eq!(geometry.face_colours.as_ref().unwrap()[face], wanted);
        }
    }
}

fn unclear_draws_are_refused(backend: Backend) {
    let rotated = "\npose_format = 'position_quaternion'";
    for (primitive, keys, cause) in [
        ("points", "poses = 'poses'", "does not say what a pose is"),
        ("points", "poses = 'floats'\npose_format = 'matrix'", "16 floats, but buffer `floats` holds 14"),
        ("points", &format!("poses = 'padded'{rotated}"), "7 floats with no gaps"),
        ("points", &format!("poses = 'backwards'{rotated}"), "starts with four floats"),
        ("points", &format!("poses = 'scalar_first'{rotated}"), "`w` is not last"),
        ("points", "poses = 'spots'\ninstances = 3", "has 3 instances, but its buffers hold 2"),
        ("points", "poses = 'rows'\ninstance_colours = 'tints'", "8 instances, but buffer `tints` holds 2"),
        ("points", "face_colours = 'tints'", "only triangles, quads and lines"),
        ("lines", "face_colours = 'tints'", "3 lines, but buffer `tints` holds 2"),
        ("triangles", "indices = 'quads'", "primitive = \"quads\""),
        ("points", "poses = 'birds.pose.rotation'\npose_format = 'matrix'", "only the instances' positions"),
    ] {
        let error = Session::new(&scene(primitive, keys), &options(backend)).map(drop).unwrap_err();
        assert_contains(&error.to_string(), &[cause]);
        assert_eq!(error.kind(), ErrorKind::Scene);
    }
}

fn draws_get_names_of_their_own() {
    let twice = "[[draw]]\nprimitive = 'points'\nname = 'a'\n".repeat(2);
    assert_contains(Scene::from_text("s.toml", &twice).unwrap_err().message(), &["already a draw named `a`"]);
    // The second draw's count is too large in frame 1, and the error names it. A later draw has `corners 2`.
    let next = "[[draw]]\nprimitive = 'points'\npositions = 'corners'";
    let scene = scene("points", &format!("{next}\ncount = 'count'\n{next}\nname = 'corners 2'"));
    let mut session = Session::new(&scene, &options(Backend::Cpu)).unwrap();
    session.step().unwrap();
    assert_contains(session.export().unwrap_err().message(), &["`corners 3`"]);
}
