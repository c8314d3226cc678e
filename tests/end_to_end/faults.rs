//! Kernels that misbehave. The run ends with status 1 and names the scene and the step, and no file is harmed.

use std::fs;

use cugraft::{Backend, Session};
use tempfile::TempDir;

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, names_in, options,
        process::{backend_flag, cugraft, expect},
        scene_from, values,
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[Need::SpareGpu]):
        a_trap_or_an_illegal_address_names_its_step,
        a_fault_in_a_once_step_needs_no_second_run,
        an_endless_loop_or_kernel_is_given_up,
        running_out_of_memory_names_the_buffer,
    );
    register!(suite.on_each_backend(&[Need::Xvfb, Need::SpareGpu]): a_window_ends_on_a_fault_or_an_endless_kernel);
    register!(suite.test(&[Need::Gpu, Need::SpareGpu]): memory_that_the_driver_refuses_is_named, a_reload_keeps_state_on_a_full_gpu);
    register!(suite.test(&[]): the_cpu_catches_what_would_kill_a_process, a_slow_frame_on_the_cpu_is_not_an_endless_one, a_crash_that_a_kernel_causes_is_reported);
}

/// `culprit` does `mischief` from frame 3 on, between two harmless steps. `keys` go in its step.
fn scene(mischief: &str, keys: &str) -> TempDir {
    let source = format!(
        "__global__ void harmless(float3* any) {{ any->x += 0.01f; }}
         __device__ __noinline__ int deep(volatile int* above) {{ volatile int own[64] = {{*above + 1}}; return own[0] ? deep(own) + own[1] : 0; }}
         __global__ void culprit(float3* any, unsigned* flag, int frame) {{ if (frame >= 3) {{ {mischief} }} }}"
    );
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}buffers.flag = {{ type = 'uint', count = 1 }}
         steps = [{{ kernel = 'harmless', threads = 1, args = ['any'] }},
                  {{ kernel = 'culprit', blocks = 1, block = 1, args = ['any', 'flag', {keys} }},
                  {{ while = 'flag', cap = 200000000, steps = [{{ kernel = 'harmless', threads = 1, args = ['any'] }}] }}]"
    );
    folder_with(&[("bad.toml", &toml), ("k.cu", &source), ("old.png", "precious")])
}

const EVERY_FRAME: &str = "'frame']";
const ILLEGAL: &str = "flag[1ull << 42] = 1;";
/// It outlasts every test, yet gives a GPU back if its process is somehow left running.
const ENDLESS: &str = "for (long long turn = 0; turn < 400000000ll && !*(volatile unsigned*)flag; ++turn)
    for (int inner = 0; inner < (__CUDA_ARCH__ == 700 ? 1000 : 1); ++inner) atomicAdd(&any->y, 1.0f), __threadfence();";

/// Returns what it said.
#[track_caller]
fn fails(folder: &TempDir, backend: Backend, flags: &str) -> String {
    let arguments =
        format!("capture bad.toml --frames 50 --resolution 64x64 --validate --out old.png {flags}");
    let said = expect(1, cugraft(folder.path(), &arguments).arg(backend_flag(backend))).stderr;
    assert_eq!(fs::read_to_string(folder.path().join("old.png")).unwrap(), "precious");
    assert_eq!(names_in(folder.path()), ["bad.toml", "k.cu", "old.png"]);
    assert_contains(&said, &["error: scene `bad`"]);
    said
}

fn a_trap_or_an_illegal_address_names_its_step(backend: Backend) {
    for (mischief, mode) in
        [("__trap();", "graph"), (ILLEGAL, "graph"), (ILLEGAL, "stream"), ("__trap();", "host-copy")]
    {
        let said = fails(&scene(mischief, EVERY_FRAME), backend, &format!("--launch {mode}"));
        assert_contains(&said, &["step `culprit`", if mischief == ILLEGAL { "illegal" } else { "failed" }]);
    }
}

fn a_fault_in_a_once_step_needs_no_second_run(backend: Backend) {
    let said = fails(&scene(ILLEGAL, "3], once = true"), backend, "");
    assert!(said.contains("scene `bad`: step `culprit` failed") && !said.contains("again"), "{said}");
}

fn an_endless_loop_or_kernel_is_given_up(backend: Backend) {
    for (mischief, mode, culprit) in [
        ("*flag = 1;", "graph", "the loop `while flag"),
        ("*flag = 1;", "stream", "the loop `while flag"),
        (ENDLESS, "graph", "step `culprit`"),
    ] {
        let said = fails(&scene(mischief, EVERY_FRAME), backend, &format!("--timeout 1 --launch {mode}"));
        assert_contains(&said, &["has not ended after 1 s", culprit, "--timeout"]);
    }
}

fn a_window_ends_on_a_fault_or_an_endless_kernel(backend: Backend) {
    let x = Xvfb::start();
    for mischief in [ILLEGAL, ENDLESS] {
        let folder = scene(mischief, EVERY_FRAME);
        let mut command = cugraft(folder.path(), "bad.toml --resolution 400x300 --timeout 2 --validate");
        let said = expect(1, command.arg(backend_flag(backend)).env("DISPLAY", &x.display)).stderr;
        assert_contains(&said, &["error: scene `bad`", "step `culprit`"]);
    }
}

fn the_cpu_catches_what_would_kill_a_process() {
    for (mischief, cause) in [
        ("any->x = frame / *flag;", "divided an integer by zero"),
        ("for (int i = 0;; ++i) flag[i] = i;", "past the end of buffer `flag`"),
        ("flag[-1] = 1;", "illegal address"),
        ("__syncthreads(); *flag = deep(&frame);", "ran out of stack"),
    ] {
        assert_contains(
            &fails(&scene(mischief, EVERY_FRAME), Backend::Cpu, ""),
            &["step `culprit` failed", cause],
        );
    }
    // In a program of one's own, it is an error like any other.
    let bad = cugraft::Scene::load(scene(ILLEGAL, "3]").path().join("bad.toml")).unwrap();
    for _ in 0..3 {
        let error = Session::new(&bad, &options(Backend::Cpu)).unwrap().capture().unwrap_err();
        assert_contains(&error.to_string(), &["step `culprit` failed"]);
    }
}

/// The kernel signals itself, as if it had spoilt memory that something else then used.
fn a_crash_that_a_kernel_causes_is_reported() {
    let said = fails(&scene("__builtin_abort();", EVERY_FRAME), Backend::Cpu, "");
    assert_contains(&said, &["the program crashed", "outside its buffers"]);
}

fn a_slow_frame_on_the_cpu_is_not_an_endless_one() {
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}steps = {{ kernel = 'slow', blocks = {}, block = 1, args = [] }}",
        30 * std::thread::available_parallelism().unwrap().get()
    );
    let source = "extern \"C\" int usleep(unsigned); __global__ void slow() { usleep(100000); }";
    expect(
        0,
        &mut cugraft(
            folder_with(&[("s.toml", &toml), ("k.cu", source)]).path(),
            "export s.toml --backend cpu --timeout 1.5 --out x.ply",
        ),
    );
}

fn running_out_of_memory_names_the_buffer(backend: Backend) {
    // More than any device has, at the start; and then by growing.
    for (size, causes) in [
        ("100000000000", ["run out of memory", "buffer `big` needs 745.06 GiB"]),
        ("{ default = 1, grows_to = 'flag' }", ["`n` must grow", "run out of memory"]),
    ] {
        let folder = scene("*flag = 600000000; return;", EVERY_FRAME);
        let count = if size.starts_with('{') { "'n * 100'" } else { "'n'" };
        let toml = fs::read_to_string(folder.path().join("bad.toml")).unwrap().replace("200000000", "1");
        let more = format!("\nsizes.n = {size}\nbuffers.big = {{ type = 'double', count = {count} }}");
        fs::write(folder.path().join("bad.toml"), toml + &more).unwrap();
        assert_contains(&fails(&folder, backend, ""), &causes);
    }
}

/// It is less than the GPU has, so only the driver can refuse it.
fn memory_that_the_driver_refuses_is_named() {
    let bytes = cugraft_interop::cuda::Device::first().unwrap().info().memory_bytes - (64 << 20);
    let folder = scene("", EVERY_FRAME);
    let toml = fs::read_to_string(folder.path().join("bad.toml")).unwrap();
    fs::write(
        folder.path().join("bad.toml"),
        format!("{toml}\nbuffers.big = {{ type = 'uchar', count = {bytes} }}"),
    )
    .unwrap();
    assert_contains(&fails(&folder, Backend::Cuda, ""), &["buffer `big` needs", "out of memory"]);
}

/// The state takes a gigabyte, and about half of that is left free, so its copy must go through the host.
fn a_reload_keeps_state_on_a_full_gpu() {
    use cugraft_interop::cuda::{Buffer, Device};
    const COUNT: usize = 1 << 28;
    let scene = |step: u32| {
        let toml = format!(
            "{ANY_DRAW}buffers.state = {{ type = 'uint', count = {COUNT} }}
             steps = {{ kernel = 'add', blocks = 1, block = 1, args = ['state', {step}] }}"
        );
        let source = format!(
            "__global__ void add(unsigned* state, unsigned step) {{ state[0] += step, state[{COUNT} - 1] += 2 * step; }}"
        );
        scene_from(&toml, &source)
    };
    let mut session = Session::new(&scene(1), &options(Backend::Cuda)).unwrap();
    session.draw().unwrap();
    let device = Device::first().unwrap();
    let take = |count| Buffer::<u32>::zeroed(device.stream(), count).ok();
    let mut taken = Vec::from_iter(std::iter::from_fn(|| take(COUNT / 4)));
    taken.truncate(taken.len() - 2);
    assert!(take(COUNT).is_none() && take(COUNT / 4).is_some());
    session.reload(&scene(10)).and_then(|()| session.draw()).unwrap();
    drop(taken);
    let state = values::<u32>(&mut session, "state");
    assert_eq!([state[0], state[COUNT - 1]], [11, 22]);
}
