//! The `cugraft` command: its files, its output and its exit status.

use std::fs;

use cugraft::Backend;
use serde_json::Value;

use crate::{
    geometry::{grid_error, wave},
    register,
    support::{
        Suite, assert_contains, folder_with,
        image::Image,
        process::{backend_flag, cugraft, expect},
        read,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        capture_writes_the_last_frame_or_every_frame,
        export_writes_binary_ply,
        graph_shows_branches_and_orders_hidden_state,
        doctor_reports_the_path,
    );
    register!(suite.test(&[]):
        list_names_the_scenes,
        failures_and_wrong_usage_have_their_own_status,
        bash_completes_commands_flags_and_scenes,
        doctor_gives_a_remedy_for_what_is_missing,
        files_and_paths_are_taken_as_people_make_them,
    );
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn capture_writes_the_last_frame_or_every_frame(backend: Backend) {
    let folder = folder_with(&[]);
    let capture = |out| {
        let arguments =
            format!("capture wave --frames 3 --fps 2 --set n=32 --resolution 101x77 --validate --out {out}");
        expect(0, cugraft(folder.path(), &arguments).arg(backend_flag(backend)))
    };
    let last = capture("last.png");
    assert_eq!(last.stdout, "last.png\n");
    assert_contains(
        &last.stderr,
        &[if backend == Backend::Cuda { "CUDA on" } else { "CPU back end" }, "graph launch, shared memory"],
    );
    let names = capture("all/").stdout;
    assert_eq!(names, "all/frame-00000.png\nall/frame-00001.png\nall/frame-00002.png\n");
    let frames: Vec<_> =
        names.lines().chain(["last.png"]).map(|name| Image::load(&folder.path().join(name))).collect();
    assert_eq!((frames[3].width, frames[3].height()), (101, 77));
    assert!(frames[2] == frames[3] && frames[1] != frames[3]);
}

fn export_writes_binary_ply(backend: Backend) {
    let folder = folder_with(&[]);
    expect(
        0,
        cugraft(folder.path(), "export wave --frames 31 --set n=20 --validate --out w.ply")
            .arg(backend_flag(backend)),
    );
    let file = fs::read(folder.path().join("w.ply")).unwrap();
    let header = "ply\nformat binary_little_endian 1.0\ncomment made by cugraft\nelement vertex 400\nproperty float x\n\
                  property float y\nproperty float z\nproperty float nx\nproperty float ny\nproperty float nz\n\
                  element face 722\nproperty list uchar int vertex_indices\nend_header\n";
    let (vertices, faces) = file.strip_prefix(header.as_bytes()).unwrap().split_at(24 * 400);
    let vertices: Vec<[[f32; 3]; 2]> = bytemuck::pod_collect_to_vec(vertices);
    assert!(vertices.iter().all(|[_, normal]| normal[1] > 0.4), "the wave is never steeper than 2 in 1");
    assert!(grid_error(&Vec::from_iter(vertices.iter().map(|it| it[0])), 20, wave(0.5)) < 2e-6);
    assert_eq!((faces.len(), &faces[..13]), (13 * 722, &[3, 0, 0, 0, 0, 20, 0, 0, 0, 1, 0, 0, 0][..]));
}

fn graph_shows_branches_and_orders_hidden_state(backend: Backend) {
    let scene = "source = 'k.cu'
        buffers = { a = { type = 'T', count = 1 }, b = { type = 'T', count = 1 }, p = { type = 'float3', count = 1 } }
        steps = [{ kernel = 'fill', threads = 1, args = ['a'] }, { kernel = 'fill', threads = 1, args = ['b'] },
                 { kernel = 'join', threads = 1, args = ['p', 'a', 'b', 'time'] }]
        draw = { primitive = 'points', positions = 'p' }";
    let (branches, chain) = ("0>1 1>2 1>3 2>4 3>4 4>5", "0>1 1>2 2>3 3>4 4>5");
    for (declarations, body, wanted) in [
        ("struct T { int i; };", "", branches),
        ("struct T { int* i; };", "", chain),
        ("struct T {}; __device__ int g;", "++g;", chain),
    ] {
        let source = format!(
            "{declarations} __global__ void fill(T*) {{ {body} }} __global__ void join(float3*, const T*, const T*, float) {{}}"
        );
        let folder = folder_with(&[("s.toml", scene), ("k.cu", &source)]);
        let graph = |format| {
            expect(0, cugraft(folder.path(), "graph s.toml --format").args([format, backend_flag(backend)]))
                .stdout
        };
        let parsed = json(&graph("json"));
        let edges: Vec<_> = parsed["edges"]
            .as_array()
            .unwrap()
            .iter()
            .map(|edge| format!("{}>{}", edge["from"], edge["to"]))
            .collect();
        assert_eq!(edges.join(" "), wanted, "{declarations}");
        assert_eq!(
            ["kind", "reads", "writes"].map(|key| parsed["nodes"][4][key].to_string()),
            [r#""kernel""#, r#"["a","b"]"#, r#"["p"]"#]
        );
        assert_contains(&graph("dot"), &["digraph \"s\" {", "wait for Vulkan", "n4 -> n5;"]);
    }
}

fn doctor_reports_the_path(backend: Backend) {
    let folder = folder_with(&[]);
    let report = json(&expect(0, cugraft(folder.path(), "doctor --json").arg(backend_flag(backend))).stdout);
    let path = &report["path"];
    assert_eq!(format!("--backend={}", path["backend"].as_str().unwrap()), backend_flag(backend));
    assert_eq!([&report["works"], &path["shares_memory"]], [true, true]);
    let uuid = &report["vulkan"]["devices"][path["vulkan_device"].as_u64().unwrap() as usize]["uuid"];
    if backend == Backend::Cuda {
        assert_eq!(&report["cuda"]["devices"][path["cuda_device"].as_u64().unwrap() as usize]["uuid"], uuid);
    }
    let by_uuid = expect(
        0,
        cugraft(folder.path(), "doctor --device").args([uuid.as_str().unwrap(), backend_flag(backend)]),
    );
    assert_contains(&by_uuid.stdout, &[uuid.as_str().unwrap(), "A trial frame ran"]);
}

fn list_names_the_scenes() {
    let listed = expect(0, &mut cugraft(folder_with(&[]).path(), "list")).stdout;
    assert_eq!(
        listed.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        [
            "ocean",
            "smoke",
            "flock",
            "galaxy",
            "isosurface",
            "cloth",
            "pool",
            "nbody",
            "collisions",
            "fluid",
            "wave",
            "chain"
        ]
    );
}

fn failures_and_wrong_usage_have_their_own_status() {
    let folder = folder_with(&[("file", "")]);
    for (status, arguments, cause) in [
        (2, "capture wave", "--out"),
        (2, "capture wave --out x.tif", "end it with .png"),
        (2, "export wave --out x.png", "end it with .ply"),
        (2, "capture wave --out x.png --frames 0", "from 1 up"),
        (2, "capture wave --out x.png --fps nan", "--fps"),
        (2, "capture wave --out x.png --resolution 0x9", "1920x1080"),
        (2, "capture wave --out x.png --launch fast", "graph, stream, blocking, host-copy"),
        (2, "capture wave --out x.png --set n", "n=128"),
        (2, "capture wave --out x.png --every 0", "from 1 up"),
        (2, "capture wave --out x.png --start 18446744073709551615", "more frames than could ever run"),
        (2, "capture wave --out x.png --video-fps 30", "is for an .mp4 or a .gif"),
        (2, "capture wave --out x.gif --video-fps 60", "to 50 pictures a second, not 60"),
        (2, "--trace mine.toml", "takes the file to write"),
        (2, "capture wave --out x.png --csv x.png", "takes the file to write"),
        (2, "export wave --out x.npy", "--buffer NAME"),
        (1, "export wave --out x.npy --buffer position", "did you mean `positions`?"),
        (1, "export isosurface --out x.ply --set field=gyriod", "did you mean `gyroid`?"),
        (1, "capture wav --out x.png", "did you mean `wave`?"),
        (1, "capture gone.toml --out x.png", "cannot read the scene gone.toml"),
        (1, "capture pool --out x.png --set rian=3", "did you mean `rain`?"),
        (1, "capture wave --out x.png --set n=1", "width must be at least 2"),
        (1, "capture wave --out x.png --resolution 99999x9", "cannot draw 99999×9"),
        (1, "capture wave --out x.png --device 99", "device `99`"),
        (1, "capture wave --out file/x.png", "cannot write file/x.png"),
        (1, "wave", "there is no display"),
    ] {
        let finished = expect(status, &mut cugraft(folder.path(), arguments));
        assert_contains(&finished.stderr, &["error: ", cause]);
        assert_eq!(
            (finished.stdout.as_str(), fs::read_dir(folder.path()).unwrap().count()),
            ("", 1),
            "{arguments}"
        );
    }
}

fn doctor_gives_a_remedy_for_what_is_missing() {
    let folder = folder_with(&[]);
    let mut doctor = cugraft(folder.path(), "doctor --json --backend cpu");
    doctor.envs(
        ["CUGRAFT_CXX", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"]
            .map(|variable| (variable, folder.path().join("missing"))),
    );
    let report = json(&expect(1, &mut doctor).stdout);
    let remedies = |is_fatal: bool| {
        let problems = report["problems"].as_array().unwrap().iter().filter(|it| it["fatal"] == is_fatal);
        String::from_iter(problems.filter_map(|problem| problem["remedy"].as_str()))
    };
    assert_contains(&remedies(true), &["apt install g++"]);
    assert_contains(&remedies(false), &["mesa-vulkan-drivers"]);
    assert_eq!(report["works"], false);
}

fn files_and_paths_are_taken_as_people_make_them() {
    let [toml, source] = ["scenes/ripple.toml", "scenes/ripple.cu"].map(read);
    let (odd, odd_toml) =
        ("é \"$(x)\" \\/", format!("\u{feff}{}", toml.replace('\n', "\r\n").replace("0.0", "0")));
    let folder = folder_with(&[
        ("ripple.toml", &toml),
        ("ripple.cu", &source),
        (&format!("{odd}a \"b\".toml"), &odd_toml),
    ]);
    let utf16: Vec<_> = format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join(odd).join("ripple.cu"), utf16).unwrap();
    let export = |scene: &str| {
        expect(0, cugraft(folder.path(), "export --frames 2 --out x.ply").arg(scene));
        fs::read(folder.path().join("x.ply")).unwrap()
    };
    assert!(export("ripple.toml") == export(&format!("{odd}a \"b\".toml")));
    let dot = expect(0, cugraft(folder.path(), "graph").arg(format!("{odd}a \"b\".toml"))).stdout;
    assert!(dot.starts_with(r#"digraph "a \"b\"" {"#), "{dot}");
}

fn bash_completes_commands_flags_and_scenes() {
    let folder = folder_with(&[]);
    let script = |shell| expect(0, cugraft(folder.path(), "completions").arg(shell)).stdout;
    for (typed, wanted) in [
        ("cap", "capture"),
        ("capture --ove", "--overlay"),
        ("--launch ho", "host-copy"),
        ("bench gal", "galaxy"),
        ("fin", ""),
    ] {
        let ask = format!(
            "{}\nCOMP_WORDS=(cugraft {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _cugraft cugraft \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[*]}}\"",
            script("bash")
        );
        assert_eq!(expect(0, std::process::Command::new("bash").args(["-c", &ask])).stdout.trim(), wanted);
    }
    ["zsh", "fish"].into_iter().for_each(|shell| assert_contains(&script(shell), &["capture", "wireframe"]));
}
