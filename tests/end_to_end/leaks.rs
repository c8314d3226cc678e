//! Long runs leave the live allocations, the host's memory and the open descriptors flat.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    fs,
    sync::atomic::{AtomicIsize, Ordering},
};

use cugraft::{Backend, Options, Scene, Session};
use cugraft_interop::live_objects;

use crate::{
    register,
    support::{ANY_DRAW, Suite, read, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): five_hundred_reloads_leave_nothing, a_long_run_leaves_nothing, one_kept_picture_shows);
}

static HEAP_BLOCKS: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BLOCKS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        HEAP_BLOCKS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.realloc(block, layout, bytes) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HEAP_BLOCKS.fetch_sub(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[derive(Debug)]
struct Usage {
    host_kib: i64,
    /// The part of that which NVIDIA's driver has mapped. It takes two blocks of 4 MiB in the first 500 reloads, and then no more.
    driver_kib: i64,
    descriptors: usize,
    mappings: i64,
    threads: usize,
    /// The allocations and handles of CUDA's, Vulkan's and the CPU back end's that cugraft holds.
    live_objects: usize,
    /// Rust's own allocations.
    heap_blocks: isize,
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
        live_objects: live_objects(),
        heap_blocks: HEAP_BLOCKS.load(Ordering::Relaxed),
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
    assert!(all[1..].iter().all(|it| it.live_objects == first.live_objects), "{all:#?}");
    // The thread pool's queues come and go, by a few blocks.
    assert!(last.heap_blocks < first.heap_blocks + 10, "{all:#?}");
    let pool = last.driver_kib - first.driver_kib;
    assert!(pool <= 12 << 10 && last.host_kib - pool < first.host_kib + 3000, "{all:#?}");
    session
}

/// The count is exact: it notices one allocation, and returns to where it was before the session.
fn one_kept_picture_shows(backend: Backend) {
    let before = live_objects();
    let scene = Scene::from_text("any", &format!("steps = []\n{ANY_DRAW}")).unwrap();
    let mut session = Session::new(&scene, &small(backend).batch(1)).unwrap();
    let picture = session.capture_on_device(&Default::default()).unwrap().rgb().to_host().unwrap();
    session.close().unwrap();
    assert!(live_objects() > before);
    drop(picture);
    assert_eq!(live_objects(), before);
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
    let round = |session: &mut Session| {
        for version in versions.iter().cycle().take(50) {
            session.reload(version).and_then(|()| session.capture()).unwrap();
        }
    };
    let mut session = Session::new(&versions[0], &small(backend)).unwrap();
    // The heap settles only in the third round.
    round(&mut session);
    stays_flat(session, round);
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
