//! Registers tests with what they need.

use std::{
    env,
    process::{Command, ExitCode},
    sync::Arc,
    time::Duration,
};

use cugraft::Backend;
use cugraft_interop::{cuda::Driver, vulkan::Instance};
use cugraft_kernels::Compiler;
use libtest_mimic::{Arguments, Failed, Trial};

use super::{
    process::{Running, python},
    xvfb,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Gpu,
    Nvrtc,
    /// With the headers of Thrust, CUB and cuRAND.
    Nvcc,
    Xvfb,
    Lavapipe,
    Cufft,
    Cublas,
    Ffmpeg,
    Trimesh,
    Openbox,
    Weston,
    /// With pkg-config.
    Cmake,
    /// No GPU, or one that may be left unable to draw. Only `CUGRAFT_TESTS_REQUIRE` can say that of one.
    /// The CPU back end needs it too, since Vulkan then still draws on the GPU.
    SpareGpu,
}

const NEEDS: [(Need, &str); 13] = [
    (Need::Gpu, "gpu"),
    (Need::Nvrtc, "nvrtc"),
    (Need::Nvcc, "nvcc"),
    (Need::Xvfb, "xvfb"),
    (Need::Lavapipe, "lavapipe"),
    (Need::Cufft, "cufft"),
    (Need::Cublas, "cublas"),
    (Need::Ffmpeg, "ffmpeg"),
    (Need::Trimesh, "trimesh"),
    (Need::Openbox, "openbox"),
    (Need::Weston, "weston"),
    (Need::Cmake, "cmake"),
    (Need::SpareGpu, "spare-gpu"),
];

/// Set in the process that runs one test by itself.
const ALONE: &str = "CUGRAFT_TEST_ALONE";

pub struct Suite {
    trials: Vec<Trial>,
    /// What is missing, and whether `CUGRAFT_TESTS_REQUIRE` makes that a failure.
    missing: Vec<(Need, &'static str, bool)>,
}

impl Suite {
    pub fn new() -> Self {
        let required = env::var("CUGRAFT_TESTS_REQUIRE").unwrap_or_default();
        // A driver that is there and broken counts as present, so that the tests fail.
        let lacks_cuda =
            || Driver::load().is_ok_and(|driver| driver.is_none_or(|driver| driver.devices.is_empty()));
        let is_missing = |(need, _): &(Need, &str)| match need {
            Need::Gpu => lacks_cuda(),
            Need::SpareGpu => {
                !required.split(',').any(|it| it == "spare-gpu") && (!lacks_cuda() || vulkan_has_a_gpu())
            }
            Need::Nvrtc => Compiler::for_gpu(90, u32::MAX).is_err(),
            Need::Nvcc => Compiler::for_gpu(90, u32::MAX).and_then(|it| it.host_code_support()).is_err(),
            Need::Xvfb => !xvfb::is_installed(),
            Need::Lavapipe => xvfb::lavapipe().is_none(),
            // SAFETY: loading NVIDIA's library has no preconditions.
            Need::Cufft => !unsafe { cudarc::cufft::sys::is_culib_present() },
            // SAFETY: likewise.
            Need::Cublas => !unsafe { cudarc::cublas::sys::is_culib_present() },
            Need::Ffmpeg => Command::new("ffmpeg").arg("-version").output().is_err(),
            Need::Openbox => Command::new("openbox").arg("--version").output().is_err(),
            Need::Weston => Command::new("weston").arg("--version").output().is_err(),
            Need::Cmake => {
                ["cmake", "pkg-config"].iter().any(|it| Command::new(it).arg("--version").output().is_err())
            }
            Need::Trimesh => !python("import trimesh").output().is_ok_and(|output| output.status.success()),
        };
        let missing = NEEDS
            .into_iter()
            .filter(|need| env::var_os(ALONE).is_none() && is_missing(need))
            .map(|(need, name)| (need, name, required.split(',').any(|it| it == name)));
        Self { trials: Vec::new(), missing: missing.collect() }
    }

    pub fn test(&mut self, name: &str, needs: &[Need], body: impl FnOnce() + Send + 'static) {
        let lacking = self
            .missing
            .iter()
            .filter(|(need, ..)| needs.contains(need))
            .min_by_key(|(.., required)| *required);
        let own_name = name.to_owned();
        self.trials.push(match lacking.copied() {
            None if env::var_os(ALONE).is_some() => Trial::test(name, || {
                body();
                Ok(())
            }),
            None => Trial::test(name, move || run_alone(&own_name)),
            Some((_, what, required)) => {
                Trial::test(name, move || Err(format!("it needs {what}, and this machine has none").into()))
                    .with_kind(format!("no {what}"))
                    .with_ignored_flag(!required)
            }
        });
    }

    pub fn on_each_backend(
        &mut self,
        name: &str,
        needs: &[Need],
        body: impl Fn(Backend) + Send + Sync + 'static,
    ) {
        let (on_cpu, on_gpu) = {
            let body = Arc::new(body);
            (body.clone(), body)
        };
        self.test(&format!("{name}::cpu"), needs, move || on_cpu(Backend::Cpu));
        self.test(&format!("{name}::cuda"), &[needs, &[Need::Gpu]].concat(), move || on_gpu(Backend::Cuda));
    }

    pub fn run(self) -> ExitCode {
        libtest_mimic::run(&Arguments::from_args(), self.trials).exit_code()
    }
}

fn vulkan_has_a_gpu() -> bool {
    let adapters = Instance::new(&[], false).and_then(|instance| instance.adapters());
    adapters.is_ok_and(|all| all.iter().any(|it| it.kind != ash::vk::PhysicalDeviceType::CPU))
}

/// Runs a test in a process of its own. A fault spoils a CUDA context for every thread, a capture does
/// not mix with other threads' waits, and the validation layer can crash when devices come and go
/// beside one that is in use.
fn run_alone(name: &str) -> Result<(), Failed> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["--exact", name]).env(ALONE, "1");
    let finished = Running::start(&mut command).finish_within(Duration::from_secs(600));
    if finished.status != Some(0) || !finished.stdout.contains(" 1 passed") {
        return Err(format!("status {:?}\n{}{}", finished.status, finished.stdout, finished.stderr).into());
    }
    eprint!("{}", finished.stderr);
    Ok(())
}

/// Registers functions under their own names, in the module that calls it.
#[macro_export]
macro_rules! register {
    ($suite:ident.$how:ident($needs:expr): $($test:ident),* $(,)?) => {$(
        $suite.$how(&format!("{}::{}", module_path!().trim_start_matches("end_to_end::"), stringify!($test)), $needs, $test);
    )*};
}
