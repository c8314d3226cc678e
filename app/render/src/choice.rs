//! Chooses between Vulkan's two rasterisers.

use ash::vk::PhysicalDeviceType;
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::vulkan::Adapter;

use crate::{device::DrawDevice, raster::Raster};

/// NVIDIA's data-centre GPUs that have almost no raster hardware. Vulkan does not tell, so they go by name.
const WITHOUT_RASTER_UNITS: [&str; 14] = [
    "A30", "A100", "A800", "H20", "H100", "H200", "H800", "GH200", "B100", "B200", "B300", "GB100", "GB200",
    "GB300",
];

/// Creating a graphics pipeline takes one of these. On a data-centre GPU, whose driver can hang when it
/// switches between CUDA and that pipeline, only a session opened with [`Raster::Hardware`] has one.
#[derive(Clone, Copy)]
pub(crate) struct GraphicsPermit(());

/// The rasteriser that a session wants, and whether it may use the graphics pipeline.
#[derive(Clone, Copy)]
pub struct RasterChoice {
    wanted: Raster,
    permit: Option<GraphicsPermit>,
}

impl RasterChoice {
    /// `wanted` is from the options that the session is opened with.
    pub fn new(wanted: Raster, device: &DrawDevice) -> Self {
        let is_permitted =
            device.vulkan().is_some_and(|it| wanted == Raster::Hardware || !is_data_centre(it.adapter()));
        Self { wanted, permit: is_permitted.then_some(GraphicsPermit(())) }
    }

    /// The same session's choice of another rasteriser. That earns no permit.
    pub fn switched_to(self, wanted: Raster) -> Self {
        Self { wanted, ..self }
    }

    pub fn wanted(self) -> Raster {
        self.wanted
    }

    /// Returns a permit for the hardware rasteriser, or `None` for the compute passes.
    pub(crate) fn choose(
        self,
        device: &DrawDevice,
        shapes: u64,
        size: [u32; 2],
    ) -> Result<Option<GraphicsPermit>> {
        let adapter = match (device.vulkan(), self.wanted) {
            (None, Raster::Auto | Raster::Cuda) => return Ok(None),
            (Some(device), Raster::Auto | Raster::Hardware | Raster::Compute) => device.adapter(),
            (_, wanted) => {
                return Err(Error::input(
                    "a running session cannot change between Vulkan and CUDA for its drawing",
                )
                .with_help(format!("choose the `{}` rasteriser at the start", wanted.name())));
            }
        };
        let pixels = u64::from(size[0]) * u64::from(size[1]);
        // The graphics pipeline is at its best until shapes are smaller than pixels. On a CPU it is never the
        // faster.
        let prefers_compute =
            adapter.has_long_atomics && (adapter.kind == PhysicalDeviceType::CPU || shapes > pixels);
        let name = &adapter.name;
        match (self.wanted, self.permit) {
            (Raster::Hardware, Some(permit)) => Ok(Some(permit)),
            (Raster::Auto, Some(permit)) if !prefers_compute => Ok(Some(permit)),
            (Raster::Hardware, None) => Err(Error::device(format!(
                "the graphics pipeline can hang a data-centre GPU such as {name}, so it is switched off"
            ))
            .with_help("start with `--raster hardware` to use it")),
            _ if adapter.has_long_atomics => Ok(None),
            _ => Err(Error::device(format!(
                "the compute rasteriser needs 64-bit atomics, and {name} has none"
            ))
            .with_help("use `--raster hardware`")),
        }
    }
}

pub(crate) fn is_data_centre(adapter: &Adapter) -> bool {
    names_a_data_centre_gpu(&adapter.name, &adapter.driver)
}

fn names_a_data_centre_gpu(name: &str, driver: &str) -> bool {
    // A virtual GPU has a name such as "GRID A100D-40C".
    let is_listed = |word: &str| WITHOUT_RASTER_UNITS.contains(&word.trim_end_matches(char::is_alphabetic));
    (name.starts_with("NVIDIA") || driver.starts_with("NVIDIA")) && name.split([' ', '-']).any(is_listed)
}

#[cfg(test)]
mod tests {
    use super::names_a_data_centre_gpu;

    #[test]
    fn data_centre_gpus_are_known_by_name() {
        for name in ["NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-40GB", "GRID A100D-40C"] {
            assert!(names_a_data_centre_gpu(name, "NVIDIA 580.65"), "{name}");
        }
        for name in ["NVIDIA RTX A1000", "NVIDIA GeForce RTX 4090"] {
            assert!(!names_a_data_centre_gpu(name, "NVIDIA 580.65"), "{name}");
        }
        assert!(!names_a_data_centre_gpu("Intel(R) Arc(tm) Pro A30M Graphics", "Intel open-source Mesa"));
    }
}
