//! Several frames in a hand-over, runs of pictures, and `bench`.

use cugraft::{Backend, LaunchMode, Raster, Session};
use serde_json::Value;

use crate::{
    register,
    support::{
        Suite, after, assert_contains, folder_with,
        image::Image,
        options,
        process::{backend_flag, cugraft, expect},
        scene_with,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_batch_changes_no_picture,
        a_run_of_pictures_is_whole_when_its_buffers_grow,
        pictures_before_a_failure_are_saved,
        bench_reports_each_mode,
    );
    register!(suite.test(&[crate::support::Need::Gpu]): one_turn_of_the_ring_warns_of_nothing);
}

/// Each slot's graph is launched just once.
fn one_turn_of_the_ring_warns_of_nothing() {
    let folder = folder_with(&[]);
    let said =
        expect(0, &mut cugraft(folder.path(), "export wave --set n=8 --batch 32 --frames 64 --out x.ply"))
            .stderr;
    assert!(said.contains("CUDA on") && !said.contains("warning"), "{said}");
}

/// `shapes` is drawn in place, so a batch takes snapshots of it; `wave` rotates.
fn a_batch_changes_no_picture(backend: Backend) {
    let take = |session: &mut Session| {
        (0..21).try_for_each(|_| session.draw())?;
        let picture = session.capture()?;
        session.set_launch_mode(LaunchMode::HostCopy)?;
        Ok((picture, session.export()?))
    };
    for scene in [scene_with("shapes", ""), scene_with("wave", "n=32")] {
        let options = options(backend).resolution(160, 90).raster(Raster::Compute);
        let alone = after(3, &scene, &options.clone().batch(1), take);
        for (mode, batch) in [(LaunchMode::Graph, 8), (LaunchMode::Stream, 3)] {
            assert!(after(3, &scene, &options.clone().launch(mode).batch(batch), take) == alone, "{mode}");
        }
    }
}

/// Frame k has 3k + 3 points, drawn in place.
const GROWING: [(&str, &str); 2] = [
    (
        "s.toml",
        "source = 'k.cu'
        sizes.room = { default = 2, grows_to = 'count' }
        params.last = 1000
        buffers = { p = { type = 'float3', count = 'room' }, count = { type = 'uint', count = 1 } }
        steps = { kernel = 'add', blocks = 1, block = 1, args = ['p', 'count', 'room', 'last - frame'] }
        draw = { primitive = 'points', positions = 'p', count = 'count', width = 40 }
        camera.position = [0, 0, 4]",
    ),
    (
        "k.cu",
        "__global__ void add(float3* p, unsigned* count, unsigned room, unsigned) {
            for (unsigned i = *count; i < min(*count + 3, room); ++i) p[i] = make_float3(cosf(i) * i / 100, sinf(i) * i / 100, 0);
            *count += 3;
        }",
    ),
];

fn a_run_of_pictures_is_whole_when_its_buffers_grow(backend: Backend) {
    let capture = |flags: &str| -> Vec<_> {
        let folder = folder_with(&GROWING);
        let mut command = cugraft(
            folder.path(),
            &format!("capture s.toml --resolution 160x90 --validate --out all/ {flags}"),
        );
        expect(0, command.arg(backend_flag(backend)))
            .stdout
            .lines()
            .map(|name| Image::load(&folder.path().join(name)))
            .collect()
    };
    let roomy = capture("--frames 40 --set room=200 --launch blocking");
    assert!(roomy.len() == 40 && roomy.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(capture("--frames 40 --batch 8") == roomy && capture("--frames 40 --batch 1") == roomy);
    assert!(
        capture("--start 3 --every 18 --frames 3 --batch 4") == [3, 21, 39].map(|frame| roomy[frame].clone())
    );
}

fn pictures_before_a_failure_are_saved(backend: Backend) {
    for room in [200, 2] {
        let folder = folder_with(&GROWING);
        let flags = format!("--resolution 160x90 --frames 40 --batch 8 --set room={room} --set last=10");
        let mut command = cugraft(folder.path(), &format!("capture s.toml {flags} --out all/"));
        let finished = expect(1, command.arg(backend_flag(backend)));
        assert_contains(&finished.stderr, &["-1 does not fit"]);
        let files = std::fs::read_dir(folder.path().join("all")).unwrap().count();
        assert_eq!((finished.stdout.lines().count(), files), (11, 11), "room for {room}");
    }
}

fn bench_reports_each_mode(backend: Backend) {
    let folder = folder_with(&[]);
    let bench = |flags: &str| {
        let arguments =
            format!("bench --set kernels=7 --set n=16 --resolution 64x64 --frames 16 --validate {flags}");
        expect(0, cugraft(folder.path(), arguments.trim()).arg(backend_flag(backend))).stdout
    };
    let report: Value = serde_json::from_str(&bench("--json --batch 4")).unwrap();
    let modes = report["modes"].as_array().unwrap();
    let number =
        |mode: &Value, key: &str| mode[key].as_f64().unwrap_or_else(|| panic!("{mode} has no {key}"));
    let row = |mode: &Value| {
        let counts = ["batch", "frames", "graph_launches", "kernel_launches", "allocations", "read_backs"];
        (mode["launch"].as_str().unwrap().to_owned(), counts.map(|key| number(mode, key) as u32))
    };
    // On a GPU two more kernels open and close a frame.
    let each = if backend == Backend::Cuda { 9 } else { 7 };
    let wanted = [
        ("graph", [4, 16, 1, 0, 0, 0]),
        ("graph", [1, 16, 1, 0, 0, 0]),
        ("stream", [4, 16, 0, each, 0, 0]),
        ("stream", [1, 16, 0, each, 0, 0]),
        ("blocking", [1, 16, 0, each, 0, 0]),
        ("host-copy", [1, 16, 0, each, 0, 1]),
    ];
    assert_eq!(Vec::from_iter(modes.iter().map(row)), wanted.map(|(name, counts)| (name.to_owned(), counts)));
    for mode in modes {
        assert!(
            ["frame_us", "frame_p99_us", "host_us", "compute_us", "vulkan_us"]
                .iter()
                .all(|key| number(mode, key) > 0.0),
            "{mode}"
        );
    }
    // The 256 positions have a copy for every second slot, and on a GPU `graph` has eight slots more than `blocking`.
    let more_copies = if backend == Backend::Cuda { 4.0 } else { 0.0 };
    assert_eq!(
        number(&modes[0], "memory_bytes") - number(&modes[4], "memory_bytes"),
        more_copies * 256.0 * 12.0
    );
    let (graph, saving) = (&report["graph"], number(&modes[2], "frame_us") - number(&modes[0], "frame_us"));
    assert_eq!(graph.is_null(), backend == Backend::Cpu);
    if backend == Backend::Cuda {
        let frames = ((number(graph, "build_us") + number(graph, "instantiate_us")) / saving).ceil();
        assert!(
            graph["break_even_frames"]
                .as_f64()
                .map_or(saving <= 0.0, |given| (given / frames - 1.0).abs() < 0.01),
            "{graph}"
        );
    }
    assert_contains(&bench("--launch blocking --read-back"), &["chain, 64×64", "99%", "\nblocking "]);
}
