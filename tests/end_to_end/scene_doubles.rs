//! A scene's doubles, from files, kernels and the host: moved by 1e7 or scaled by 1e60 they look as they do near
//! 1, and they come out as they went in.

use std::{f64::consts::TAU, fs};

use cugraft::{Backend, CaptureOptions, Geometry, Mouse, Picture, Scene, Session, Source};
use tempfile::TempDir;

use crate::{
    objects::support::write_in_place,
    register,
    support::{
        Need, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect, python},
        scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): doubles_from_files_look_as_they_do_near_one);
    register!(suite.on_each_backend(&[]): poses_and_their_vertices_keep_their_detail);
    register!(suite.on_each_backend(&[]): doubles_from_kernels_keep_their_detail_as_they_jump);
    register!(suite.on_each_backend(&[]): a_precise_copy_lasts_until_its_buffer_is_written);
    register!(suite.on_each_backend(&[]): the_camera_and_the_mouse_are_doubles);
    register!(suite.on_each_backend(&[]): members_with_two_components_are_seen_face_on);
    register!(suite.test(&[Need::Trimesh]): a_survey_is_exported_as_it_came_in);
}

/// Where the data is: a value near 1 is multiplied by `scale`, and `offset` is added.
#[derive(Clone, Copy, Debug)]
struct Place {
    offset: f64,
    scale: f64,
}

const NEAR: Place = Place { offset: 0.0, scale: 1.0 };
const FAR: Place = Place { offset: 1e7 + 0.3, scale: 1.0 };
const HUGE: Place = Place { offset: 0.0, scale: 1e60 };

impl Place {
    fn of(self, value: f64) -> f64 {
        self.offset + self.scale * value
    }

    fn all<const N: usize>(self, rows: &[[f64; N]]) -> Vec<[f64; N]> {
        rows.iter().map(|row| row.map(|value| self.of(value))).collect()
    }

    fn camera(self) -> String {
        let [position, target] = [[1.0, 2.0, 3.0], [0.0; 3]].map(|point| point.map(|value| self.of(value)));
        format!("camera = {{ position = {position:?}, target = {target:?} }}\n")
    }
}

/// Points on a knot, about 1 from the origin.
fn knot(count: u32) -> Vec<[f64; 3]> {
    let turns = (0..count).map(|index| TAU * f64::from(index) / f64::from(count));
    turns.map(|turn| [(2.0 * turn).cos(), 0.6 * (3.0 * turn).sin(), (2.0 * turn).sin()]).collect()
}

fn save<const N: usize>(folder: &TempDir, name: &str, rows: &[[f64; N]]) {
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {N})}}\n", rows.len());
    let length = (header.len() as u16).to_le_bytes();
    let file =
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), bytemuck::cast_slice(rows.as_flattened())];
    fs::write(folder.path().join(name), file.concat()).unwrap();
}

fn load(folder: &TempDir, text: &str) -> Scene {
    let text = format!("sky = {{ kind = 'studio', background = '#000000' }}\n{text}");
    Scene::from_text(folder.path().join("scene.toml"), &text).unwrap()
}

fn start(scene: &Scene, backend: Backend) -> Session {
    Session::new(scene, &options(backend).resolution(96, 64).batch(1)).unwrap()
}

/// Both show something, and but for a few pixels at edges the same.
#[track_caller]
fn assert_alike(wanted: &Picture, picture: &Picture, what: impl std::fmt::Debug) {
    let [wanted, got] = [wanted.rgb(), picture.rgb()];
    let pairs = || wanted.chunks_exact(3).zip(got.chunks_exact(3));
    let shown = pairs().filter(|(own, _)| own.iter().any(|&channel| channel > 16)).count();
    let other = pairs().filter(|(own, got)| (0..3).any(|at| own[at].abs_diff(got[at]) > 8)).count();
    assert!(shown > 100 && other <= shown / 50, "{other} of {shown} pixels differ: {what:?}");
}

fn exact(geometry: Geometry) -> Vec<[f64; 3]> {
    let widened = || geometry.positions.iter().map(|position| position.map(f64::from)).collect();
    geometry.precise_positions.clone().unwrap_or_else(widened)
}

fn doubles_from_files_look_as_they_do_near_one(backend: Backend) {
    const STRUCTS: &str =
        "struct Floats { float3 at; float value; }; struct Doubles { double at[3], value; };";
    let folder = folder_with(&[("types.cu", STRUCTS)]);
    let plain = |kind| {
        format!(
            "buffers.at = {{ type = '{kind}3', file = 'at.npy' }}
             buffers.value = {{ type = '{kind}', file = 'value.npy' }}\n"
        )
    };
    let members =
        |kind| format!("source = 'types.cu'\nbuffers.row = {{ type = '{kind}', file = 'row.npy' }}\n");
    let ways = [
        (plain("float"), ""),
        (plain("double"), ""),
        (members("Floats"), "row."),
        (members("Doubles"), "row."),
    ];
    let mut rows = knot(200);
    let mut draw = |place: Place, (buffers, stem): &(String, &str), has_camera: bool| {
        rows.reverse();
        let mut at = place.all(&rows);
        // A fill value. Only a camera and a range keep it out of the picture.
        at.extend(has_camera.then_some([-9e12 * place.scale; 3]));
        save(&folder, "at.npy", &at);
        save(&folder, "value.npy", &Vec::from_iter(at.iter().map(|row| [row[0]])));
        save(&folder, "row.npy", &Vec::from_iter(at.iter().map(|&[x, y, z]| [x, y, z, x])));
        let range = [-1.0, 1.0].map(|end| place.of(end));
        let view = format!("{}draw.range = {range:?}\n", place.camera());
        let text = format!(
            "{buffers}{}draw.primitive = 'spheres'\ndraw.radius = {:?}\ndraw.legend = false
             draw.positions = '{stem}at'\ndraw.scalars = '{stem}value'",
            if has_camera { &view } else { "" },
            0.1 * place.scale
        );
        let mut session = start(&load(&folder, &text), backend);
        let picture = session.capture().unwrap();
        assert_eq!(exact(session.export().unwrap()), at, "{text}");
        picture
    };
    for has_camera in [false, true] {
        let wanted = draw(NEAR, &ways[0], has_camera);
        for (way, place) in ways.iter().zip([FAR, HUGE].into_iter().cycle().skip(has_camera.into())) {
            assert_alike(&wanted, &draw(place, way, has_camera), (place, way, has_camera));
        }
    }

    let image = |place: Place| {
        let times = (0..64).map(|cell| (place.offset * 1e5) as i64 + cell % 8 * (cell / 8));
        fs::write(folder.path().join("times.raw"), bytemuck::cast_slice(&Vec::from_iter(times))).unwrap();
        let [low, high] = [0.0, 0.5].map(|corner| [place.of(corner); 2]);
        let text = format!(
            "buffers.t = {{ type = 'float', file = 'times.raw', stored = 'int64' }}
             draw = {{ primitive = 'image', size = [8, 8], scalars = 't', legend = false, low = {low:?}, high = {high:?} }}"
        );
        start(&load(&folder, &text), backend).capture().unwrap()
    };
    assert_alike(&image(NEAR), &image(FAR), "an image");

    save(&folder, "at.npy", &HUGE.all(&rows));
    let text = plain("float") + "steps = { fill = 'at' }\ndraw = { primitive = 'points', positions = 'at' }";
    let error = Session::new(&load(&folder, &text), &options(backend)).err().unwrap();
    assert_contains(&error.to_string(), &["`at`", "does not fit in float32"]);
}

fn poses_and_their_vertices_keep_their_detail(backend: Backend) {
    let folder = folder_with(&[]);
    let corners = [[0.0, 0.0, 0.0], [0.5, 0.0, 0.0], [0.0, 0.5, 0.0]];
    let turned = |[x, y, z]: [f64; 3], turn: f64| {
        [x * turn.cos() + z * turn.sin(), y, z * turn.cos() - x * turn.sin()]
    };
    // The vertices are at `place`, and each pose turns them about that and takes them to `to`.
    let draw = |place: Place, to: Place, format: &str, kind: &str| {
        let mut wanted = Vec::new();
        let mut poses = Vec::new();
        for (index, centre) in (0..).zip(to.all(&knot(9))) {
            let turn = if format == "position" { 0.0 } else { 0.2 * f64::from(index) };
            let pivot = turned([place.offset; 3], turn);
            let [x, y, z] = [0, 1, 2].map(|axis| centre[axis] - pivot[axis]);
            let (sin, cos) = turn.sin_cos();
            poses.extend(match format {
                "position" => vec![x, y, z],
                "matrix" => vec![cos, 0.0, sin, x, 0.0, 1.0, 0.0, y, -sin, 0.0, cos, z, 0.0, 0.0, 0.0, 1.0],
                _ => vec![x, y, z, 0.0, 3.0 * (turn / 2.0).sin(), 0.0, 3.0 * (turn / 2.0).cos()],
            });
            wanted.extend(
                corners.map(|it| [0, 1, 2].map(|axis| centre[axis] + to.scale * turned(it, turn)[axis])),
            );
        }
        save(&folder, "corners.npy", &place.all(&corners));
        save(&folder, "poses.npy", poses.as_chunks::<1>().0);
        let text = format!(
            "buffers.corners = {{ type = 'float3', file = 'corners.npy' }}
             buffers.poses = {{ type = '{kind}', file = 'poses.npy' }}
             draw = {{ primitive = 'triangles', positions = 'corners', poses = 'poses', pose_format = '{format}' }}"
        );
        let mut session = start(&load(&folder, &text), backend);
        let picture = session.capture().unwrap();
        let exported = exact(session.export().unwrap());
        let errors =
            exported.as_flattened().iter().zip(wanted.as_flattened()).map(|(got, own)| (got - own).abs());
        assert!(exported.len() == wanted.len() && errors.fold(0.0, f64::max) < 1e-7 * to.scale, "{text}");
        picture
    };
    let moved = draw(NEAR, NEAR, "position", "float");
    assert_alike(&moved, &draw(NEAR, FAR, "position", "float"), "positions");
    let wanted = draw(NEAR, NEAR, "matrix", "float");
    for case @ (place, to, format, kind) in [
        (FAR, FAR, "matrix", "double"),
        (FAR, NEAR, "position_quaternion", "float"),
        (HUGE, HUGE, "position_quaternion", "double"),
    ] {
        assert_alike(&wanted, &draw(place, to, format, kind), case);
    }

    // Floats that a kernel writes, under vertices that are far away.
    let slide = |place: Place| {
        save(&folder, "corners.npy", &place.all(&corners.map(|corner| corner.map(|it| 2.0 * it))));
        let text = "buffers = { corners = { type = 'float3', file = 'corners.npy' }, by = { type = 'float3', count = 1, rewritten = true } }
            steps = { fill = 'by', value = ['0.25 * frame', 0, 0] }
            draw = { primitive = 'triangles', positions = 'corners', poses = 'by' }\n";
        let mut session = start(&load(&folder, &(place.camera() + text)), backend);
        (0..2).for_each(|_| session.draw().unwrap());
        session.capture().unwrap()
    };
    assert_alike(&slide(NEAR), &slide(FAR), "a kernel's poses");
}

fn doubles_from_kernels_keep_their_detail_as_they_jump(backend: Backend) {
    let source = "struct Body { float mass; double z, y, x; long long time; };
        __global__ void move(Body* bodies, double offset, double scale) {
            const double turn = 6.283185307179586 * threadIdx.x / blockDim.x;
            Body& own = bodies[threadIdx.x];
            own.x = offset + scale * cos(2 * turn);
            own.y = offset + scale * 0.6 * sin(3 * turn);
            own.z = offset + scale * sin(2 * turn);
            own.time = (long long)(offset * 1e5) + threadIdx.x;
        }";
    let text = "sky = { kind = 'studio', background = '#000000' }
        params = { offset = { default = 0.0, max = 1e8 }, scale = { default = 1.0, min = 0.0, max = 1e61 } }
        buffers.bodies = { type = 'Body', count = 200 }
        steps = { kernel = 'move', blocks = 1, block = 200, args = ['bodies', 'offset', 'scale'] }
        draw = { primitive = 'spheres', positions = 'bodies', radius = '0.1 * scale', scalars = 'bodies.time', legend = false }";
    let scene = scene_from(text, source);
    let move_to = |session: &mut Session, Place { offset, scale }| {
        session.set_params(&[("offset", offset), ("scale", scale)]).unwrap();
        session.reset_view();
    };
    let mut session = start(&scene, backend);
    let wanted = session.capture().unwrap();
    for place in [FAR, HUGE, NEAR, FAR] {
        move_to(&mut session, place);
        assert_alike(&wanted, &session.capture().unwrap(), place);
    }
    let bodies = values::<[f64; 5]>(&mut session, "bodies");
    assert_eq!(
        exact(session.export().unwrap()),
        Vec::from_iter(bodies.iter().map(|it| [it[3], it[2], it[1]]))
    );

    // Frames that nothing waits for learn of a move by themselves, and stay one launch each.
    let mut session = Session::new(&scene, &options(backend).resolution(96, 64)).unwrap();
    move_to(&mut session, HUGE);
    session.step().unwrap();
    move_to(&mut session, FAR);
    for _ in 0..140 {
        session.step().unwrap();
        let calls = session.stats().calls;
        assert_eq!((calls.graph_launches, calls.kernel_launches), (1, 0));
    }
    session.reset_view();
    assert_alike(&wanted, &session.capture().unwrap(), "after many frames");
    let calls = session.stats().calls;
    assert_eq!((calls.graph_launches, calls.kernel_launches), (1, 0));
}

fn a_precise_copy_lasts_until_its_buffer_is_written(backend: Backend) {
    let folder = folder_with(&[]);
    let text = "buffers.at = { type = 'float3', file = 'at.npy' }
        draw = { primitive = 'points', positions = 'at', width = 60 }";
    let near = knot(200);
    save(&folder, "at.npy", &near);
    let wanted = start(&load(&folder, text), backend).capture().unwrap();
    let far = FAR.all(&near);
    let rounded = |rows: &[[f64; 3]]| Vec::from_iter(rows.iter().map(|row| row.map(|value| value as f32)));
    let coarse = |rows: &[[f64; 3]]| Vec::from_iter(rounded(rows).iter().map(|row| row.map(f64::from)));
    save(&folder, "at.npy", &far);
    let scene = load(&folder, text);
    let mut session = start(&scene, backend);
    let check = |session: &mut Session, rows: &[[f64; 3]], what: &str| {
        session.reset_view();
        assert_alike(&wanted, &session.capture().unwrap(), what);
        assert!(exact(session.export().unwrap()) == rows, "{what}");
        assert!(values::<[f32; 3]>(session, "at") == rounded(rows), "{what}");
    };
    check(&mut session, &far, "the file");
    session.draw().unwrap();
    assert_eq!(session.stats().calls.kernel_launches, 0);
    session.write_buffer("at", &Source::from(&rounded(&near))).unwrap();
    check(&mut session, &coarse(&near), "floats");
    session.write_buffer("at", &Source::from(&near[..50])).unwrap();
    check(&mut session, &[&near[..50], &coarse(&near[50..])].concat(), "some doubles");
    session.write_buffer("at", &Source::from(&HUGE.all(&near))).unwrap();
    check(&mut session, &HUGE.all(&near), "huge doubles");
    session.reload(&scene).unwrap();
    let lent = session.share_buffer("at").unwrap();
    check(&mut session, &far, "a reload, and a loan");

    write_in_place(&mut session, &lent, &rounded(&near));
    check(&mut session, &coarse(&near), "a write through the loan");
    session.reset().unwrap();
    check(&mut session, &far, "a restart");

    let text = format!(
        "{text}\nbuffers.other = {{ type = 'float3', count = 1 }}\nsteps = {{ copy = 'other', to = 'at' }}"
    );
    let mut session = start(&load(&folder, &text), backend);
    assert!(exact(session.export().unwrap())[1..] == coarse(&far[1..]));

    // A buffer of doubles follows the host's writes at once, on the device too.
    let mut session =
        start(&load(&folder, &text.replace("float3", "double3").replace("steps", "#")), backend);
    for place in [HUGE, FAR] {
        session.write_buffer("at", &Source::from(&place.all(&near))).unwrap();
        session.reset_view();
        let picture = session.capture_on_device(&CaptureOptions::default()).unwrap();
        assert_alike(&wanted, &picture.to_host().unwrap(), place);
    }
}

fn the_camera_and_the_mouse_are_doubles(backend: Backend) {
    let read = |place: Place| {
        let text = "buffers = { seen = { type = 'double3', count = 1 } }
            steps = { fill = 'seen', value = ['camera.x', 'mouse.point.y', 'mouse.origin.z'] }
            draw = { primitive = 'points', positions = 'seen' }\n";
        let mut session = start(&scene_from(&(place.camera() + text), ""), backend);
        session.set_mouse(Mouse::at(0.3, 0.8));
        (0..2).for_each(|_| session.step().unwrap());
        values::<f64>(&mut session, "seen")
    };
    let near = read(NEAR);
    assert!((near[0] - 1.0).abs() < 1e-6 && near[1] > 0.1, "{near:?}");
    for place in [FAR, HUGE] {
        for (got, &own) in read(place).into_iter().zip(&near) {
            assert!((got - place.of(own)).abs() < 1e-4 * place.scale, "{got} for {own} at {place:?}");
        }
    }
}

fn members_with_two_components_are_seen_face_on(backend: Backend) {
    let source = "struct Row { float2 at; double2 far; };
        __global__ void fill(Row* rows, float2* plain) {
            const int i = threadIdx.x;
            rows[i].at = plain[i] = make_float2(i % 8, i / 8);
            rows[i].far = make_double2(1e7 + 0.125 * (i % 8), 1e7 + 0.125 * (i / 8));
        }";
    let [plain, member, far] = ["plain", "rows.at", "rows.far"].map(|positions| {
        let text = format!(
            "sky = {{ kind = 'studio', background = '#000000' }}
             buffers = {{ rows = {{ type = 'Row', count = 64 }}, plain = {{ type = 'float2', count = 64 }} }}
             steps = {{ kernel = 'fill', blocks = 1, block = 64, args = ['rows', 'plain'] }}
             draw = {{ primitive = 'points', positions = '{positions}', width = 60 }}"
        );
        start(&scene_from(&text, source), backend).capture().unwrap()
    });
    assert_alike(&plain, &member, "float2");
    assert_alike(&plain, &far, "double2");
}

fn a_survey_is_exported_as_it_came_in() {
    let scene = "meshes.m = 'scan.ply'\ndraw = { mesh = 'm', scalars = 'm.time', map = 'greys' }";
    let folder = folder_with(&[("s.toml", scene)]);
    let rows = "import numpy as np, trimesh
rows = np.random.default_rng(1).random((50, 4)) + [431000, 5712000, 240, 1.3e9]\n";
    let write = r"names = ''.join(f'property double {name}\n' for name in ['x', 'y', 'z', 'time'])
head = f'ply\nformat binary_little_endian 1.0\nelement vertex 50\n{names}end_header\n'
open('scan.ply', 'wb').write(head.encode() + rows.tobytes())";
    let check = "assert (np.load('time.npy') == rows[:, 3]).all()
assert (np.loadtxt([it for it in open('o.obj') if it.startswith('v ')], usecols=(1, 2, 3)) == rows[:, :3]).all()
cloud = trimesh.load('o.ply')
assert (cloud.vertices == rows[:, :3]).all()
assert abs(np.corrcoef(cloud.colors[:, 0], rows[:, 3])[0, 1]) > 0.98";
    expect(0, python(&format!("{rows}{write}")).current_dir(folder.path()));
    for words in ["scan.ply --out o.obj", "s.toml --out o.ply", "s.toml --buffer m.time --out time.npy"] {
        expect(0, &mut cugraft(folder.path(), &format!("export {words} --backend=cpu")));
    }
    expect(0, python(&format!("{rows}{check}")).current_dir(folder.path()));
}
