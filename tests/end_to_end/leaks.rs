//! Long runs leave the GPU's memory, the host's and the open descriptors flat.

use std::fs;

use cugraft::{Backend, Options, Scene, Session};
use cugraft_interop::cuda::Device;

use crate::{
    register,
    support::{ANY_DRAW, Suite, read, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): five_hundred_reloads_leave_nothing, a_long_run_leaves_nothing);
}

#[derive(Debug)]
struct Usage {
    host_kib: i64,
    /// The part of that which NVIDIA's driver has mapped. It takes two blocks of 4 MiB in the first 500 reloads, and then no more.
    driver_kib: i64,
    descriptors: usize,
    mappings: i64,
    threads: usize,
    /// All of the GPU's, by CUDA's count, so Vulkan's too.
    gpu_kib: i64,
}

/// The size of a line of `/proc/self/maps`.
fn kibibytes(mapping: &str) -> i64 {
    let mut ends = mapping.split(['-', ' ']).map(|end| i64::from_str_radix(end, 16).unwrap());
    -(ends.next().unwrap() - ends.next().unwrap()) >> 10
}

fn usage(session: &mut Session) -> Usage {
    session.finish().unwrap();
    let (count, text) =
        (|path| fs::read_dir(path).unwrap().count(), |path| fs::read_to_string(path).unwrap());
    let gpu = || {
        Device::first()
            .unwrap()
            .context()
            .mem_get_info()
            .map(|(free, all)| (all - free) as i64 >> 10)
            .unwrap()
    };
    Usage {
        host_kib: text("/proc/self/status")
            .split("VmRSS:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap(),
        driver_kib: text("/proc/self/maps")
            .lines()
            .filter(|line| line.ends_with("/dev/nvidiactl"))
            .map(kibibytes)
            .sum(),
        descriptors: count("/proc/self/fd"),
        mappings: text("/proc/self/maps").lines().count() as i64,
        threads: count("/proc/self/task"),
        gpu_kib: if session.backend() == Backend::Cuda { gpu() } else { 0 },
    }
}

/// Each `round` runs a tenth of the work. The first two warm up.
fn stays_flat(mut session: Session, mut round: impl FnMut(&mut Session)) -> Session {
    let all = Vec::from_iter((0..12).map(|_| (round(&mut session), usage(&mut session)).1));
    let (first, last) = (&all[1], &all[11]);
    eprintln!("from {first:?}\n  to {last:?}");
    assert!(
        last.descriptors <= first.descriptors
            && last.threads <= first.threads
            && last.mappings < first.mappings + 40,
        "{all:#?}"
    );
    // Other tests may share the GPU, and come and go. A leak would show in every round.
    let gpu_rises = all[1..].windows(2).filter(|pair| pair[1].gpu_kib > pair[0].gpu_kib).count();
    let pool = last.driver_kib - first.driver_kib;
    assert!(pool <= 12 << 10 && last.host_kib - pool < first.host_kib + 3000 && gpu_rises < 9, "{all:#?}");
    session
}

/// The validation layer keeps records of its own, so it is off.
fn small(backend: Backend) -> Options {
    Options::default().backend(backend).resolution(16, 16)
}

fn five_hundred_reloads_leave_nothing(backend: Backend) {
    let version = |(n, more): (u32, &str)| -> Scene {
        let toml = read("scenes/tuned.toml")
            .replace("source = \"ripple.cu\"", more)
            .replace("n = 24", &format!("n = {n}"));
        let toml = toml.replace(
            "buffers = {",
            &format!("buffers = {{ spare = {{ type = 'float', count = {} }},", n << 12),
        );
        scene_from(&toml, &read("scenes/ripple.cu").replace("12", &n.to_string()))
    };
    let versions =
        [(24, ""), (31, ""), (31, "post = { use = 'bloom' }"), (17, "post = { use = 'bloom' }"), (40, "")]
            .map(version);
    stays_flat(Session::new(&versions[0], &small(backend)).unwrap(), |session| {
        for version in versions.iter().cycle().take(50) {
            session.reload(version).and_then(|()| session.capture()).unwrap();
        }
    });
}

/// A million frames. The CPU draws only every 64th and still takes minutes, so it runs a twentieth of them unless
/// `CUGRAFT_TESTS_LONG` is set.
fn a_long_run_leaves_nothing(backend: Backend) {
    let toml = format!(
        "{ANY_DRAW}buffers.count = {{ type = 'uint', count = 1 }}\nplots.count = 'count'\nsteps = {{ kernel = 'add', blocks = 1, block = 1, args = ['count'] }}"
    );
    let scene = scene_from(&toml, "__global__ void add(unsigned* count) { ++*count; }");
    let tenth = if backend == Backend::Cuda || std::env::var_os("CUGRAFT_TESTS_LONG").is_some() {
        100_000
    } else {
        5000
    };
    let mut session = stays_flat(Session::new(&scene, &small(backend).batch(32)).unwrap(), |session| {
        for frame in 0..tenth {
            if backend == Backend::Cuda || frame % 64 == 0 { session.draw() } else { session.step() }
                .unwrap();
        }
    });
    assert_eq!(values::<u32>(&mut session, "count"), [12 * tenth]);
}
