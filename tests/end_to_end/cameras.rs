//! Calibrated cameras in scene files and in Rust, against the pinhole's formula.

use std::fs;

use cugraft::{Backend, Camera, Cameras, CaptureOptions, DeviceArray, Points, Raster, Session, Source};
use glam::{DMat4, DQuat, DVec3};

use crate::{
    register,
    support::{
        Suite, assert_contains, drawn_by, folder_with, names_in,
        process::{backend_flag, cugraft, expect},
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): the_command_saves_what_a_scenes_calibrated_camera_sees, rust_takes_one_camera_or_a_batch);
    register!(suite.test(&[]): arrays_that_cannot_be_saved_are_refused_at_once);
}

const SIZE: [usize; 2] = [96, 64];
const K: [[f64; 3]; 3] = [[80.0, 0.0, 40.5], [0.0, 70.0, 36.25], [0.0, 0.0, 1.0]];

/// The unit ball at the origin is ahead of it.
fn world_to_camera(turn: f64) -> DMat4 {
    let rotation = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), turn);
    DMat4::from_rotation_translation(rotation, DVec3::new(0.4, -0.3, 4.0))
}

fn rows(matrix: DMat4) -> [[f64; 4]; 4] {
    matrix.transpose().to_cols_array_2d()
}

/// Checks each pixel's depth and normal, but for those on the ball's outline.
#[track_caller]
fn assert_sees_the_ball(pose: DMat4, depths: &[f32], normals: &[f32]) {
    let centre = pose.transform_point3(DVec3::ZERO);
    let mut hits = 0;
    for (index, &depth) in depths.iter().enumerate() {
        let [x, y] = [index % SIZE[0], index / SIZE[0]].map(|it| it as f64 + 0.5);
        let ray = DVec3::new((x - K[0][2]) / K[0][0], (y - K[1][2]) / K[1][1], 1.0);
        let along = ray.dot(centre) / ray.length_squared();
        let room = 1.0 - (along * ray).distance_squared(centre);
        if room < -0.01 {
            assert_eq!(depth, f32::INFINITY, "pixel {x}, {y}");
        } else if room > 0.01 {
            let wanted = along - (room / ray.length_squared()).sqrt();
            let normal = DVec3::from([0, 1, 2].map(|axis| f64::from(normals[3 * index + axis])));
            assert!((f64::from(depth) - wanted).abs() < 1e-3, "pixel {x}, {y}: {depth}, not {wanted}");
            assert!(normal.distance(pose.inverse().transform_point3(wanted * ray)) < 2e-3, "pixel {x}, {y}");
            hits += 1;
        }
    }
    assert!(depths.len() == SIZE[0] * SIZE[1] && hits > 1000);
}

fn the_command_saves_what_a_scenes_calibrated_camera_sees(backend: Backend) {
    let pose = world_to_camera(2.0);
    let to_opengl = DMat4::from_scale(DVec3::new(1.0, -1.0, -1.0));
    let doubled = [K[0].map(|it| 2.0 * it), K[1].map(|it| 2.0 * it), K[2]];
    for (camera, post, raster) in [
        (format!("K = {K:?}\nworld_to_camera = {:?}", rows(pose)), "", "compute"),
        (
            format!(
                "K = {doubled:?}\nsize = [192, 128]\nconvention = 'opengl'\ncamera_to_world = {:?}",
                rows((to_opengl * pose).inverse())
            ),
            "post = [{ use = 'bloom' }, { use = 'bloom' }]",
            "cuda",
        ),
    ] {
        let toml = format!(
            "source = 'k.cu'\nbuffers.p = {{ type = 'float3', count = 1 }}\nsteps = {{ fill = 'p' }}\n{post}
            draw = [{{ primitive = 'points', positions = 'p', visible = false }}, {{ primitive = 'spheres', positions = 'p', radius = 1 }}]
            [camera]\n{camera}"
        );
        let folder = folder_with(&[("s.toml", &toml), ("k.cu", "")]);
        let capture = format!("capture s.toml --resolution 96x64 --raster {raster}");
        let arguments = format!("{capture} --out a.png --depth d.npy --normals n.npy --ids i.npy");
        expect(0, cugraft(folder.path(), &arguments).arg(backend_flag(backend)));
        expect(0, cugraft(folder.path(), &format!("{capture} --out b.png")).arg(backend_flag(backend)));
        let read = |name| fs::read(folder.path().join(name)).unwrap();
        assert!(read("a.png") == read("b.png"));
        let [depths, normals, ids] =
            [("d.npy", "(64, 96"), ("n.npy", "(64, 96, 3"), ("i.npy", "<i4")].map(|(name, header)| {
                let bytes = read(name);
                let end = bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1;
                assert_contains(&String::from_utf8_lossy(&bytes[..end]), &[header]);
                bytemuck::pod_collect_to_vec::<u8, f32>(&bytes[end..])
            });
        assert_sees_the_ball(pose, &depths, &normals);
        assert!(
            depths
                .iter()
                .zip(ids)
                .all(|(depth, id)| id.to_bits() as i32 == if depth.is_finite() { 1 } else { -1 })
        );
    }
}

fn rust_takes_one_camera_or_a_batch(backend: Backend) {
    let floats = |array: Option<&DeviceArray>| {
        bytemuck::pod_collect_to_vec::<u8, f32>(array.unwrap().read().unwrap().as_bytes())
    };
    let poses = [0.5, 1.5, 4.0].map(world_to_camera);
    let wanted = CaptureOptions::default().depth(true).normals(true);
    let mut session = Session::empty(&drawn_by(backend, Raster::Cuda).resolution(96, 64)).unwrap();
    session.insert("ball", Points::new(&[[0f32; 3]][..]).radius(1.0)).unwrap();

    session.set_camera(Some(Camera::calibrated(K, rows(poses[0])).unwrap())).unwrap();
    let picture = session.capture_on_device(&wanted).unwrap();
    assert_sees_the_ball(poses[0], &floats(picture.depth()), &floats(picture.normals()));

    let matrices = poses.map(rows);
    session.set_cameras(&Cameras::calibrated(Source::from(&K[..]), Source::from(&matrices[..]))).unwrap();
    let batch = session.capture_on_device(&wanted).unwrap();
    assert_eq!(batch.rgb().shape(), [3, 64, 96, 3]);
    let (depths, normals) = (floats(batch.depth()), floats(batch.normals()));
    for (pose, (depths, normals)) in
        poses.into_iter().zip(depths.chunks(96 * 64).zip(normals.chunks(3 * 96 * 64)))
    {
        assert_sees_the_ball(pose, depths, normals);
    }
    assert_contains(&batch.to_host().unwrap_err().to_string(), &["a batch of 3 pictures"]);
    session.close().unwrap();
}

fn arrays_that_cannot_be_saved_are_refused_at_once() {
    let folder = folder_with(&[]);
    for (arguments, problem) in [
        ("--out x.mp4 --depth d.npy", "--depth saves one frame"),
        ("--out x.png --ids i.png", "end the path of --ids with .npy"),
        ("--out x.png --depth d.npy --normals d.npy", "--depth and --normals would both write"),
    ] {
        assert_contains(
            &expect(2, &mut cugraft(folder.path(), &format!("capture wave {arguments}"))).stderr,
            &[problem],
        );
    }
    assert!(names_in(folder.path()).is_empty());
}
