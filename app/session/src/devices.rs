//! Chooses the device that computes and the device that draws.

use ash::vk::PhysicalDeviceType;
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{
    Kernels, Launch, Uuid,
    cuda::{self, DeviceInfo, Driver},
    vulkan::Adapter,
};
use cugraft_kernels::{Compiler, CpuModule, Program};
use cugraft_scene::BuildTarget;

use crate::options::{Backend, Options};

const VULKAN_DRIVER: &str = "install NVIDIA's Vulkan driver (on Ubuntu: libnvidia-gl-VERSION; on Debian: \
    nvidia-vulkan-icd); in a container, add `graphics` to NVIDIA_DRIVER_CAPABILITIES";

/// Where kernels will run.
#[derive(Clone)]
pub enum Compute {
    Cuda {
        device: DeviceInfo,
        driver_major: u32,
    },
    Cpu {
        /// Why, unless it was asked for.
        because: Option<String>,
    },
}

impl Compute {
    /// Follows `options`. Among several GPUs it takes the first that one of `adapters` shares memory with.
    pub fn choose(options: &Options, adapters: &[Adapter]) -> Result<Self> {
        if options.backend == Backend::Cpu {
            return Ok(Self::Cpu { because: None });
        }
        let or_the_cpu = |error: Error| {
            let help =
                format!("{}, or {USE_THE_CPU}", error.help().unwrap_or("see whether `nvidia-smi` works"));
            error.with_help(help)
        };
        let driver = match Driver::load().map_err(|error| or_the_cpu(error.into()))? {
            Some(driver) if !driver.devices.is_empty() => driver,
            driver if options.backend == Backend::Auto => {
                return Ok(Self::Cpu { because: Some(no_cuda_device(driver.is_some()).message().into()) });
            }
            driver => return Err(no_cuda_device(driver.is_some())),
        };
        let pairs = |device: &DeviceInfo| adapters.iter().any(|adapter| adapter.can_share_with(device.uuid));
        let index = match &options.device {
            Some(wanted) => find("CUDA", wanted, driver.devices.iter().map(|device| device.uuid))?,
            None => driver.devices.iter().position(pairs).unwrap_or(0),
        };
        Ok(Self::Cuda { device: driver.devices[index].clone(), driver_major: driver.version.0 })
    }

    /// The adapter that is the same GPU, or else the best of the others.
    pub fn choose_adapter<'a>(&self, options: &Options, adapters: &'a [Adapter]) -> Result<&'a Adapter> {
        if let (Self::Cpu { .. }, Some(wanted)) = (self, &options.device) {
            return Ok(&adapters[find("Vulkan", wanted, adapters.iter().map(|adapter| adapter.uuid))?]);
        }
        let kinds = [
            PhysicalDeviceType::DISCRETE_GPU,
            PhysicalDeviceType::INTEGRATED_GPU,
            PhysicalDeviceType::VIRTUAL_GPU,
        ];
        let rank = |adapter: &&Adapter| {
            let kind = kinds.iter().position(|&kind| kind == adapter.kind).unwrap_or(kinds.len());
            (adapter.lacks.is_some(), !self.shares_with(adapter), kind)
        };
        adapters.iter().min_by_key(rank).ok_or_else(|| Error::device("Vulkan has no device"))
    }

    /// Why Vulkan should not draw by default, if it should not.
    pub(crate) fn obstacle_to_vulkan(&self, options: &Options, adapters: &[Adapter]) -> Option<Error> {
        let mut usable = adapters.iter().filter(|adapter| adapter.lacks.is_none());
        match self {
            Self::Cuda { .. } if usable.any(|adapter| self.shares_with(adapter)) => None,
            Self::Cuda { .. } => {
                Some(Error::device("Vulkan does not have the GPU that CUDA runs on").with_help(VULKAN_DRIVER))
            }
            Self::Cpu { .. } if options.device.is_some() || usable.next().is_some() => None,
            Self::Cpu { .. } => Some(Error::device("Vulkan has no device that can draw")),
        }
    }

    pub(crate) fn device_name(&self) -> String {
        match self {
            Self::Cuda { device, .. } => device.name.clone(),
            Self::Cpu { .. } => "the CPU".into(),
        }
    }

    pub fn shares_with(&self, adapter: &Adapter) -> bool {
        match self {
            Self::Cuda { device, .. } => adapter.can_share_with(device.uuid),
            Self::Cpu { .. } => adapter.can_import_host_memory,
        }
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Cuda { .. } => Backend::Cuda,
            Self::Cpu { .. } => Backend::Cpu,
        }
    }

    /// The CUDA device's.
    pub fn ordinal(&self) -> Option<usize> {
        let Self::Cuda { device, .. } = self else { return None };
        Some(device.ordinal)
    }

    /// What a scene is built for here.
    pub fn setting(&self, options: &Options) -> BuildTarget {
        BuildTarget {
            is_gpu: self.backend() == Backend::Cuda,
            memory: self.memory(),
            picture: options.resolution,
            grown: Default::default(),
            attached: None,
        }
    }

    /// What the kernels' side is called in a plot.
    pub fn lane_name(&self) -> &'static str {
        if self.backend() == Backend::Cuda { "CUDA" } else { "kernels" }
    }

    pub fn memory(&self) -> u64 {
        match self {
            Self::Cuda { device, .. } => device.memory_bytes,
            Self::Cpu { .. } => cugraft_formats::limits::host_memory(),
        }
    }

    /// Why this is not the fastest path, if nobody asked for that. `adapter` draws, unless kernels do.
    pub fn shortfall(&self, adapter: Option<&Adapter>) -> Option<Error> {
        match self {
            Self::Cpu { because } => {
                because.as_ref().map(|why| Error::device(format!("kernels run on the CPU, because {why}")))
            }
            _ if adapter.is_none_or(|adapter| self.shares_with(adapter)) => None,
            _ => Some(
                Error::device(
                    "Vulkan does not have the GPU that CUDA runs on, so geometry is copied through the host",
                )
                .with_help(VULKAN_DRIVER),
            ),
        }
    }

    /// The back end and its device, in words.
    pub fn describe(&self) -> String {
        match self {
            Self::Cuda { device, .. } => format!("CUDA on {}", device.name),
            Self::Cpu { .. } => format!(
                "CPU back end on {} cores",
                std::thread::available_parallelism().map_or(1, usize::from)
            ),
        }
    }

    pub fn compiler(&self) -> Result<Compiler> {
        match self {
            Self::Cuda { device, driver_major } => Compiler::for_gpu(device.architecture, *driver_major)
                .map_err(|error| {
                    // NVRTC 13 has dropped the GPUs before Turing.
                    let package = if *driver_major == 12 || device.architecture < 75 {
                        "nvidia-cuda-nvrtc-cu12"
                    } else {
                        "nvidia-cuda-nvrtc"
                    };
                    Error::from(error).with_help(format!(
                        "run `pip install {package}`, or install the CUDA toolkit, or set CUGRAFT_NVRTC to the library"
                    ))
                }),
            Self::Cpu { .. } => Compiler::for_cpu().map_err(|error| {
                Error::from(error)
                    .with_help("install one (on Debian and Ubuntu: apt install g++), or set CUGRAFT_CXX")
            }),
        }
    }

    /// The kernels of a ring that has no simulation.
    pub(crate) fn no_kernels(&self) -> Result<Kernels> {
        let Self::Cuda { device, .. } = self else { return Ok(Kernels::none(None)) };
        Ok(Kernels::none(Some(&cuda::Device::open(device)?)))
    }

    /// Loads a program from [`Self::compiler`]. A scene's kernels are the user's own code, trusted
    /// as far as any program that they run.
    pub fn load(&self, program: &Program) -> Result<Kernels> {
        if let Self::Cuda { device, .. } = self {
            let entries: Vec<_> =
                program.kernels().iter().map(|kernel| (kernel.image, kernel.entry.as_str())).collect();
            // SAFETY: NVRTC made the cubin, and the blueprint checks each step against its kernel's
            // signature.
            return Ok(unsafe { Kernels::cuda(&cuda::Device::open(device)?, program.images(), &entries) }?);
        }
        // SAFETY: a scene is trusted.
        let module = unsafe { CpuModule::load(program) }?;
        let kernels = program.kernels().iter().map(|kernel| {
            let kernel = module.kernel(kernel)?;
            Ok(Box::new(move |launch: &Launch| {
                // SAFETY: the addresses are the plan's buffers, which outlive the launch.
                unsafe { kernel.launch(launch.grid, launch.block, launch.shared_bytes, &launch.arguments) }
                    .map_err(|error| error.to_string())
            }) as _)
        });
        Ok(Kernels::cpu(kernels.collect::<Result<_>>()?))
    }
}

/// The option has this name in the command, in Python and in Rust.
const USE_THE_CPU: &str = "run kernels on the CPU by setting the `backend` option to `cpu`";

pub fn no_cuda_device(has_driver: bool) -> Error {
    let (why, remedy) = match std::env::var_os("CUDA_VISIBLE_DEVICES") {
        _ if let Some(stub) = Driver::stub() => (
            format!(
                "NVIDIA's driver (libcuda) is not installed, and {} is only the CUDA toolkit's stub",
                stub.display()
            ),
            "install NVIDIA driver 525 or later, and take the stub's folder out of LD_LIBRARY_PATH",
        ),
        _ if !has_driver => {
            ("NVIDIA's driver (libcuda) is not installed".into(), "install NVIDIA driver 525 or later")
        }
        Some(value) => {
            (format!("NVIDIA's driver sees none with CUDA_VISIBLE_DEVICES={value:?}"), "unset that")
        }
        None => ("NVIDIA's driver sees none".into(), "see whether `nvidia-smi` lists a GPU"),
    };
    Error::device(format!("there is no CUDA device: {why}")).with_help(format!("{remedy}, or {USE_THE_CPU}"))
}

/// The index of the device that `wanted` names by number or by UUID.
fn find(api: &str, wanted: &str, uuids: impl Iterator<Item = Uuid>) -> Result<usize> {
    // `nvidia-smi` writes a UUID with this prefix.
    let plain = |text: &str| text.to_lowercase().trim_start_matches("gpu-").replace('-', "");
    let is_wanted = |(index, uuid): (usize, Uuid)| {
        wanted.parse() == Ok(index) || plain(wanted) == plain(&uuid.to_string())
    };
    uuids.enumerate().position(is_wanted).ok_or_else(|| {
        Error::not_found(format!("there is no {api} device `{wanted}`"))
            .with_help("`cugraft doctor` lists the devices with their numbers and UUIDs")
    })
}
