//! Sequences, videos, meshes and arrays, as other programs read them.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use cugraft::{Backend, Session};
use serde_json::{Value, json};

use crate::{
    register,
    support::{
        Need, Suite, after, assert_contains, data, folder_with,
        image::Image,
        mesh, options,
        process::{backend_flag, cugraft, expect, python},
        scene_with,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): start_and_every_take_the_frames_that_they_name);
    register!(suite.test(&[]): a_turntable_goes_once_round, the_last_picture_has_the_trail_that_a_sequence_ends_with, a_missing_or_failing_ffmpeg_is_named_and_spares_an_old_file);
    register!(suite.test(&[Need::Ffmpeg]): videos_hold_the_pictures_at_their_own_rate);
    register!(suite.test(&[Need::Trimesh]): trimesh_opens_each_kind_of_mesh, numpy_opens_each_kind_of_buffer);
}

fn pictures(folder: &Path, command: &mut Command) -> Vec<Image> {
    expect(0, command).stdout.lines().map(|name| Image::load(&folder.join(name))).collect()
}

/// On a scene that has both state and post steps.
fn start_and_every_take_the_frames_that_they_name(backend: Backend) {
    let folder = folder_with(&[]);
    let capture = |flags: &str| {
        let arguments =
            format!("capture galaxy --set n=5000 --fps 5 --resolution 200x120 --validate {flags}");
        pictures(folder.path(), cugraft(folder.path(), &arguments).arg(backend_flag(backend)))
    };
    let all = capture("--frames 9 --out all/");
    assert!(all[7] != all[8]);
    assert!(
        capture("--start 2 --every 3 --frames 3 --out some/") == [2, 5, 8].map(|frame| all[frame].clone())
    );
    assert!(capture("--start 7 --out one.png") == all[7..8]);
}

fn the_last_picture_has_the_trail_that_a_sequence_ends_with() {
    let toml = "source = 'k.cu'
        buffers = { p = { type = 'float3', count = 1 }, trail = { type = 'float', count = 'picture.width * picture.height' } }
        steps = { fill = 'p', value = ['frame / 5', 0, 0] }
        post = { kernel = 'keep', threads = 'picture.width * picture.height', args = ['picture', 'trail'] }
        draw = { primitive = 'points', positions = 'p', colour = [0, 9, 0], glow = 1, width = 60 }
        camera.position = [0, 0, 4]";
    let source = "__global__ void keep(float4* picture, float* trail) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        picture[i].y = trail[i] = max(trail[i], picture[i].y);
    }";
    let folder = folder_with(&[("s.toml", toml), ("k.cu", source)]);
    let capture = |flags: &str| {
        pictures(
            folder.path(),
            &mut cugraft(folder.path(), &format!("capture s.toml --resolution 128x128 {flags}")),
        )
    };
    let last = capture("--frames 5 --out last.png");
    assert!(last == capture("--frames 5 --out all/")[4..] && last != capture("--start 4 --out alone.png"));
}

fn a_turntable_goes_once_round() {
    let toml = "source = 'k.cu'
        buffers.p = { type = 'float3', count = 1 }
        steps = { fill = 'p', value = [1, 0, 0] }
        draw = { primitive = 'points', positions = 'p', colour = [0, 9, 0], glow = 1, roughness = 1, width = 40 }
        camera = { position = [0, 0, 2], fov = 90 }";
    let folder = folder_with(&[("s.toml", toml), ("k.cu", "")]);
    let command = &mut cugraft(
        folder.path(),
        "capture s.toml --turntable --start 3 --every 2 --frames 8 --resolution 200x200 --out all/",
    );
    for (turn, image) in pictures(folder.path(), command).iter().enumerate() {
        let green: Vec<_> = (0..image.pixels.len())
            .filter(|&at| image.pixels[at][1] > image.pixels[at][0].saturating_add(120))
            .collect();
        let column = green.iter().map(|at| (at % 200) as f64 + 0.5).sum::<f64>() / green.len() as f64;
        let (sin, cos) = (turn as f64 * std::f64::consts::TAU / 8.0).sin_cos();
        assert!(
            (column - 100.0 - 100.0 * cos / (2.0 - sin)).abs() < 0.7,
            "picture {turn} has the point at {column}"
        );
    }
}

fn videos_hold_the_pictures_at_their_own_rate() {
    let folder = folder_with(&[]);
    let capture = |out: &str| {
        let mut command =
            cugraft(folder.path(), "capture wave --set n=32 --fps 3 --frames 6 --resolution 161x90");
        command.arg(format!("--out={out}"));
        command
    };
    let frames = pictures(folder.path(), &mut capture("all/"));
    for (name, flags, rate) in [
        ("-y http:%03d \"a\".mp4", &["--video-fps=24"][..], "24/1"),
        ("b.MP4", &[], "60/1"),
        ("c.gif", &["--video-fps=25"], "25/1"),
    ] {
        let make = || {
            assert_eq!(expect(0, capture(name).args(flags)).stdout, format!("{name}\n"));
            fs::read(folder.path().join(name)).unwrap()
        };
        assert!(make() == make(), "{name} differs from run to run");
        let path = format!("file:{}", folder.path().join(name).display());
        let probed = expect(
            0,
            Command::new("ffprobe").args([
                "-v",
                "error",
                "-show_entries",
                "stream=r_frame_rate",
                "-of",
                "csv=p=0",
                &path,
            ]),
        );
        assert_eq!(probed.stdout.trim(), rate);
        let decoding =
            ["-v", "error", "-i", &path, "-vf", "format=rgb24,crop=161:90:0:0", "-f", "rawvideo", "-"];
        let bytes = Command::new("ffmpeg").args(decoding).output().unwrap().stdout;
        let decoded: Vec<_> = bytes
            .chunks(161 * 90 * 3)
            .map(|it| Image { width: 161, pixels: it.as_chunks().0.to_vec() })
            .collect();
        assert_eq!(decoded.len(), 6);
        for (frame, image) in decoded.iter().enumerate() {
            let [right, wrong] = [frame, (frame + 1) % 6].map(|other| image.difference(&frames[other]).mean);
            assert!(
                right < 6.0 && right < wrong - 1.0,
                "{name}: frame {frame} is off by {right}, and the next by {wrong}"
            );
        }
    }
}

fn a_missing_or_failing_ffmpeg_is_named_and_spares_an_old_file() {
    let folder = folder_with(&[
        ("old.mp4", "precious"),
        ("failing", "#!/bin/sh\necho the disk is full >&2\nexit 3\n"),
    ]);
    fs::set_permissions(folder.path().join("failing"), fs::Permissions::from_mode(0o755)).unwrap();
    for (program, message) in [
        ("missing", ["a video needs ffmpeg", "apt install ffmpeg"]),
        ("failing", ["ffmpeg stopped", "the disk is full"]),
    ] {
        let mut command = cugraft(folder.path(), "capture wave --set n=8 --frames 3 --out old.mp4");
        assert_contains(
            &expect(1, command.env("CUGRAFT_FFMPEG", folder.path().join(program))).stderr,
            &message,
        );
        assert_eq!(fs::read_to_string(folder.path().join("old.mp4")).unwrap(), "precious");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

fn ask_python(folder: &Path, program: &str) -> Value {
    serde_json::from_str(&expect(0, python(program).current_dir(folder)).stdout).unwrap()
}

fn trimesh_opens_each_kind_of_mesh() {
    let (folder, settings) = (folder_with(&[]), "n=40 field=metaballs");
    let wanted = after(0, &scene_with("isosurface", settings), &options(Backend::Cpu), Session::export);
    let last = wanted.triangles.last().unwrap()[0] as usize;
    for kind in ["ply", "obj", "glb"] {
        let flags = format!("--backend cpu --set {}", settings.replace(' ', " --set "));
        expect(0, &mut cugraft(folder.path(), &format!("export isosurface --out m.{kind} {flags}")));
        expect(
            0,
            cugraft(folder.path(), &format!("export --frames 4 --out s.{kind}"))
                .arg(data("scenes/shapes.toml")),
        );
        let program = format!(
            "import json, trimesh
def meshes(name):
    return [it for it in trimesh.load_scene(name, process=False).geometry.values() if isinstance(it, trimesh.Trimesh)]
[m], [s] = meshes('m.{kind}'), meshes('s.{kind}')
v = m.faces[-1][0]
colours = m.visual.vertex_colors if m.visual.kind == 'vertex' else m.visual.vertex_attributes['color']
print(json.dumps([len(m.vertices), len(m.faces), len(s.faces), m.area, m.vertex_normals[v].tolist(), colours[v][:3].tolist()]))"
        );
        let read = ask_python(folder.path(), &program);
        let numbers = |index: usize| {
            Vec::from_iter(read[index].as_array().unwrap().iter().map(|it| it.as_f64().unwrap()))
        };
        assert_eq!(
            [&read[0], &read[1], &read[2]],
            [wanted.positions.len(), wanted.triangles.len(), 2 * 48 * 24],
            "{kind}"
        );
        assert!((read[3].as_f64().unwrap() / mesh::area(&wanted) - 1.0).abs() < 1e-6, "{kind}");
        let normal = wanted.normals.as_ref().unwrap()[last];
        assert!(
            numbers(4).iter().zip(normal).all(|(got, wanted)| (got - f64::from(wanted)).abs() < 1e-6),
            "{kind}"
        );
        // glTF's colours are linear.
        let encoded = |channel: f64| {
            if kind == "glb" { 255.0 * (1.055 * channel.powf(1.0 / 2.4) - 0.055) } else { channel }
        };
        let colour = wanted.colours.as_ref().unwrap()[last];
        assert!(
            numbers(5)
                .iter()
                .zip(colour)
                .all(|(&got, wanted)| (encoded(got) - f64::from(wanted)).abs() < 1.0),
            "{kind}: {read}"
        );
    }
}

fn numpy_opens_each_kind_of_buffer() {
    let toml = "source = 'k.cu'
        draw = { primitive = 'points', positions = 'p' }
        steps = [{ fill = 'p', value = [1, 'frame', 0.5] }, { fill = 'd', value = 1e300 }, { fill = 's', value = [-2, 3] }]
        [buffers]
        p = { type = 'float3', count = 2, rewritten = true }
        d = { type = 'double', count = 1 }
        s = { type = 'short2', count = 1 }
        b = { type = 'bool', count = 2 }
        t = { type = 'Three', count = 1 }";
    let folder = folder_with(&[("s.toml", toml), ("k.cu", "struct Three { char bytes[3]; };")]);
    for name in "pdsbt".chars() {
        expect(
            0,
            &mut cugraft(
                folder.path(),
                &format!("export s.toml --frames 4 --buffer {name} --out {name}.npy"),
            ),
        );
    }
    let program = "import json, numpy\nprint(json.dumps([[str(a.dtype), a.tolist()] for a in (numpy.load(n + '.npy') for n in 'pdsbt')]))";
    let wanted = json!([
        ["float32", [[1.0, 3.0, 0.5], [1.0, 3.0, 0.5]]],
        ["float64", [1e300]],
        ["int16", [[-2, 3]]],
        ["bool", [false, false]],
        ["uint8", [[0, 0, 0]]]
    ]);
    assert_eq!(ask_python(folder.path(), program), wanted);
}
