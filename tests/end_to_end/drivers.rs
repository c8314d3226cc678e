//! What a run does when CUDA's driver is old, or reports a fault, and when Vulkan loses its device.
//!
//! The drivers are stand-ins, and lavapipe draws, so no test here touches a GPU.

use std::{env, fs, path::PathBuf, process::Command};

use cugraft::{Backend, Options, Scene, Session};
use cugraft_interop::vulkan::Instance;
use tempfile::TempDir;

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, library_path,
        process::{cugraft, expect},
        small_sizes, stand_in,
        xvfb::only_lavapipe,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Nvrtc, Need::Lavapipe]):
        a_driver_without_conditional_nodes_streams_and_says_so,
        only_the_graph_mode_instantiates,
        a_fault_is_named_and_a_watchdog_ends_the_search,
        the_search_for_a_stuck_step_runs_alone,
        a_lost_device_is_reported_before_the_teardown,
        dropping_a_session_on_a_lost_device_returns,
    );
    register!(suite.test(&[]): a_stub_that_hides_the_driver_is_named);
}

/// A machine with the stand-in GPU, for CUDA 12.2 as with driver 535.
struct Machine {
    driver: TempDir,
    nvrtc: TempDir,
    folder: TempDir,
}

/// The file of a library that this process has loaded.
fn loaded(name: &str) -> PathBuf {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    maps.split_whitespace().find(|word| word.contains(name)).unwrap().into()
}

impl Machine {
    fn new(files: &[(&str, &str)]) -> Self {
        cugraft_kernels::Compiler::for_gpu(90, u32::MAX).unwrap();
        let real = loaded("/libnvrtc.so");
        let mut flags = vec!["-Wl,--no-as-needed".to_owned()];
        for library in [real, loaded("/libnvrtc-builtins.so")] {
            flags.push(format!("-Wl,-rpath,{}", library.parent().unwrap().display()));
            flags.push(library.display().to_string());
        }
        Instance::new(&[], false).unwrap();
        let defines = ["-DVERSION=12020".into(), format!("-DREAL={:?}", loaded("/libvulkan.so"))];
        let driver = stand_in("gpu.cpp", "libcuda.so", &defines);
        std::os::unix::fs::symlink("libcuda.so", driver.path().join("libvulkan.so.1")).unwrap();
        Self { driver, nvrtc: stand_in("nvrtc.cpp", "libnvrtc.so.12", &flags), folder: folder_with(files) }
    }

    fn command(&self, arguments: &str) -> Command {
        self.running(cugraft(self.folder.path(), &format!("{arguments} --backend cuda")))
    }

    fn running(&self, mut command: Command) -> Command {
        let _ = fs::remove_file(self.folder.path().join("gpu.log"));
        command.current_dir(self.folder.path());
        command.env("LD_LIBRARY_PATH", library_path(&self.driver)).env("CUGRAFT_NVRTC", self.nvrtc.path());
        command.envs(only_lavapipe());
        command
    }

    fn log(&self) -> Vec<String> {
        let log = fs::read_to_string(self.folder.path().join("gpu.log")).unwrap();
        log.lines().map(String::from).collect()
    }

    fn count(&self, text: &str) -> usize {
        self.log().iter().filter(|line| line.contains(text)).count()
    }
}

fn a_driver_without_conditional_nodes_streams_and_says_so() {
    let machine = Machine::new(&[]);
    let sizes: String = small_sizes("cloth").split(' ').map(|size| format!(" --set {size}")).collect();
    let cloth = format!("cloth{sizes} --frames 3 --resolution 32x32");
    for (mode, runs) in [("graph", "stream"), ("stream", "stream"), ("blocking", "blocking")] {
        let said =
            expect(0, &mut machine.command(&format!("export {cloth} --launch {mode} --out x.ply"))).stderr;
        assert_contains(&said, &["CUDA on a stand-in", &format!("{runs} launch, shared memory")]);
        let note = "needs CUDA 12.3, and the driver runs 12.2; install NVIDIA driver 545";
        assert_eq!(said.matches(note).count(), usize::from(mode == "graph"), "{said}");
        assert_eq!(machine.count("instantiated"), 0);
    }
    let report =
        expect(0, &mut machine.command(&format!("bench {cloth} --launch graph,stream --batch 1 --json")))
            .stdout;
    let modes = ["graph", "stream"].map(|mode| report.matches(&format!("\"launch\": \"{mode}\"")).count());
    assert_eq!(modes, [0, 1], "{report}");
}

fn only_the_graph_mode_instantiates() {
    let machine = Machine::new(&[]);
    for mode in ["graph", "stream", "blocking", "host-copy"] {
        expect(0, &mut machine.command(&format!("export wave --set n=8 --launch {mode} --out x.ply")));
        assert_eq!(machine.count("instantiated") > 0, mode == "graph", "{mode}");
    }
}

/// Its second step's kernel has this name.
fn machine_with_kernel(name: &str) -> Machine {
    let source =
        ["fine", name].map(|name| format!("__global__ void {name}(float3* p) {{ p->x = 1; }}")).concat();
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}steps = [{{ kernel = 'fine', threads = 1, args = ['any'] }},
                                            {{ kernel = '{name}', threads = 1, args = ['any'] }}]"
    );
    Machine::new(&[("s.toml", &toml), ("k.cu", &source), ("x.ply", "precious")])
}

fn a_fault_is_named_and_a_watchdog_ends_the_search() {
    let machine = machine_with_kernel("faulty");
    for (status, name, hint) in [
        ("702", "CUDA_ERROR_LAUNCH_TIMEOUT", "watchdog"),
        ("714", "CUDA_ERROR_HARDWARE_STACK_ERROR", "recursion"),
        ("718", "CUDA_ERROR_INVALID_PC", "function pointer"),
    ] {
        let said = expect(1, machine.command("export s.toml --out x.ply").env("FAULT", status)).stderr;
        assert_contains(&said, &["error: scene `s`: a kernel failed on the GPU", name, hint]);
        let searches = status != "702";
        assert_eq!(said.contains("note: it is step `faulty`"), searches, "{said}");
        assert_eq!(machine.count("a context starts"), if searches { 2 } else { 1 });
        assert_eq!(said.matches("error:").count(), 1, "{said}");
    }
}

fn the_search_for_a_stuck_step_runs_alone() {
    let machine = machine_with_kernel("endless");
    let said = expect(1, &mut machine.command("export s.toml --timeout 1 --out x.ply")).stderr;
    assert_contains(&said, &["a kernel has not ended after 1 s", "note: it is step `endless`"]);
    let mut events = machine.log();
    events.retain(|line| !line.contains("instantiated"));
    assert_eq!(events, ["a context starts alone", "a kernel is stuck"].repeat(2));
    assert_eq!(fs::read_to_string(machine.folder.path().join("x.ply")).unwrap(), "precious");
}

/// With a batch of 1, the kernels of later frames are then queued behind a wait for drawing that will never be done.
fn a_lost_device_is_reported_before_the_teardown() {
    let machine = machine_with_kernel("sound");
    for mode in ["graph", "stream", "blocking"] {
        let mut command =
            machine.command(&format!("export s.toml --frames 99 --batch 1 --launch {mode} --out x.ply"));
        let said = expect(1, command.env("LOSE_DEVICE", "1")).stderr;
        let (before, _) = said.split_once("the stand-in sees the teardown").expect(&said);
        assert_contains(before, &["error: scene `s`", "lost its device"]);
        assert_eq!(said.matches("error:").count(), 1, "{said}");
        assert_eq!(machine.count("a context starts"), 1);
        assert_eq!(fs::read_to_string(machine.folder.path().join("x.ply")).unwrap(), "precious");
    }
}

/// A program of one's own has no supervisor to end it. The test runs itself again, on the stand-ins.
fn dropping_a_session_on_a_lost_device_returns() {
    if env::var_os("LOSE_DEVICE").is_none() {
        let (machine, mut command) =
            (machine_with_kernel("sound"), Command::new(env::current_exe().unwrap()));
        command.args(env::args().skip(1)).env("LOSE_DEVICE", "1");
        return assert_contains(&expect(0, &mut machine.running(command)).stdout, &["1 passed"]);
    }
    let options = Options::default().backend(Backend::Cuda).batch(1).resolution(8, 8);
    let mut session = Session::new(&Scene::load("s.toml").unwrap(), &options).unwrap();
    let failure = (0..99).find_map(|_| session.draw().err()).unwrap();
    assert_contains(&failure.to_string(), &["lost its device"]);
    drop(session);
}

fn a_stub_that_hides_the_driver_is_named() {
    let stub = stand_in("cuda.cpp", "libcuda.so", &["-DVERSION=0".into(), "-DSTATUS=34".into()]);
    let real = stand_in("cuda.cpp", "libcuda.so.1", &["-DVERSION=12080".into(), "-DSTATUS=0".into()]);
    let folder = folder_with(&[]);
    let path = env::join_paths([stub.path(), real.path()]).unwrap();
    let file = stub.path().join("libcuda.so");
    let parts = [file.to_str().unwrap(), "stub", "hides NVIDIA's driver", "LD_LIBRARY_PATH"];
    let run = |arguments| expect(1, cugraft(folder.path(), arguments).env("LD_LIBRARY_PATH", &path));
    assert_contains(&run("export wave --out x.ply").stderr, &parts);
    assert_contains(&run("doctor").stdout, &parts);
}
