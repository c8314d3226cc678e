//! Chooses the device that computes and the device that draws.

use ash::vk::PhysicalDeviceType;
use cugraft_interop::{
    Kernels, Launch, Uuid,
    cuda::{self, DeviceInfo, Driver},
    vulkan::Adapter,
};
use cugraft_kernels::{Compiler, CpuModule, Program};

use crate::{Backend, Error, Options, Result};

/// Where kernels will run.
pub(crate) enum Compute {
    Cuda { device: DeviceInfo, driver_major: u32 },
    Cpu,
}

impl Compute {
    /// Follows `options`. Among several GPUs it takes the first that one of `adapters` shares memory with.
    pub(crate) fn choose(options: &Options, adapters: &[Adapter]) -> Result<Self> {
        if options.backend == Backend::Cpu {
            return Ok(Self::Cpu);
        }
        let driver = match Driver::load()? {
            Some(driver) if !driver.devices.is_empty() => driver,
            _ if options.backend == Backend::Auto => return Ok(Self::Cpu),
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
    pub(crate) fn choose_adapter<'a>(
        &self,
        options: &Options,
        adapters: &'a [Adapter],
    ) -> Result<&'a Adapter> {
        if let (Self::Cpu, Some(wanted)) = (self, &options.device) {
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
        adapters.iter().min_by_key(rank).ok_or_else(|| Error::new("Vulkan has no device"))
    }

    pub(crate) fn shares_with(&self, adapter: &Adapter) -> bool {
        match self {
            Self::Cuda { device, .. } => adapter.can_share_with(device.uuid),
            Self::Cpu => true,
        }
    }

    pub(crate) fn backend(&self) -> Backend {
        match self {
            Self::Cuda { .. } => Backend::Cuda,
            Self::Cpu => Backend::Cpu,
        }
    }

    /// The back end and its device, in words.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Cuda { device, .. } => format!("CUDA on {}", device.name),
            Self::Cpu => format!(
                "CPU back end on {} cores",
                std::thread::available_parallelism().map_or(1, usize::from)
            ),
        }
    }

    pub(crate) fn compiler(&self) -> Result<Compiler> {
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
                        "run scripts/setup, or `pip install {package}`, or set CUGRAFT_NVRTC to the library"
                    ))
                }),
            Self::Cpu => Compiler::for_cpu().map_err(|error| {
                Error::from(error)
                    .with_help("install one (on Debian and Ubuntu: apt install g++), or set CUGRAFT_CXX")
            }),
        }
    }

    /// Loads a program from [`Self::compiler`]. A scene's kernels are the user's own code, trusted
    /// as far as any program that they run.
    pub(crate) fn load(&self, program: &Program) -> Result<Kernels> {
        if let Self::Cuda { device, .. } = self {
            let entries: Vec<_> =
                program.kernels().iter().map(|kernel| (kernel.image, kernel.entry.as_str())).collect();
            // SAFETY: NVRTC made the cubin, and the blueprint checks each step against its kernel's signature.
            return Ok(unsafe { Kernels::cuda(&cuda::Device::open(device)?, program.images(), &entries) }?);
        }
        let module = CpuModule::load(program)?;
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

pub(crate) fn no_cuda_device(has_driver: bool) -> Error {
    if !has_driver {
        return Error::new("there is no CUDA device: NVIDIA's driver (libcuda) is not installed")
            .with_help("install NVIDIA driver 525 or later, or run kernels on the CPU with `--backend cpu`");
    }
    let check = match std::env::var_os("CUDA_VISIBLE_DEVICES") {
        Some(value) => format!("CUDA_VISIBLE_DEVICES is {value:?}: unset it"),
        None => "see whether `nvidia-smi` lists a GPU".into(),
    };
    Error::new("there is no CUDA device: NVIDIA's driver sees none")
        .with_help(format!("{check}, or run kernels on the CPU with `--backend cpu`"))
}

/// The index of the device that `wanted` names by number or by UUID.
fn find(api: &str, wanted: &str, uuids: impl Iterator<Item = Uuid>) -> Result<usize> {
    // `nvidia-smi` writes a UUID with this prefix.
    let plain = |text: &str| text.to_lowercase().trim_start_matches("gpu-").replace('-', "");
    let is_wanted = |(index, uuid): (usize, Uuid)| {
        wanted.parse() == Ok(index) || plain(wanted) == plain(&uuid.to_string())
    };
    uuids.enumerate().position(is_wanted).ok_or_else(|| {
        Error::new(format!("there is no {api} device `{wanted}`"))
            .with_help("`cugraft doctor` lists the devices with their numbers and UUIDs")
    })
}
