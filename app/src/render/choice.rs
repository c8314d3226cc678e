//! Chooses between the two rasterisers.

use ash::vk::PhysicalDeviceType;
use cugraft_interop::vulkan::Adapter;

use super::describe::shapes;
use crate::{Error, Raster, Result, blueprint::Blueprint};

/// NVIDIA's data-centre GPUs that have almost no raster hardware. Vulkan does not tell, so they go by name.
const WITHOUT_RASTER_UNITS: [&str; 14] = [
    "A30", "A100", "A800", "H20", "H100", "H200", "H800", "GH200", "B100", "B200", "B300", "GB100", "GB200",
    "GB300",
];

/// Never [`Raster::Auto`].
pub(super) fn choose(
    wanted: Raster,
    adapter: &Adapter,
    blueprint: &Blueprint,
    [width, height]: [u32; 2],
) -> Result<Raster> {
    let (shapes, pixels) =
        (blueprint.draws.iter().map(shapes).sum::<u64>(), u64::from(width) * u64::from(height));
    match wanted {
        Raster::Compute if !adapter.has_long_atomics => Err(Error::new(format!(
            "the compute rasteriser needs 64-bit atomics, and {} has none",
            adapter.name
        ))
        .with_help("use `--raster hardware`")),
        Raster::Auto
            if adapter.has_long_atomics
                && shapes <= super::compute::MOST_SHAPES
                && prefers_compute(&adapter.name, adapter.kind, shapes, pixels) =>
        {
            Ok(Raster::Compute)
        }
        Raster::Auto => Ok(Raster::Hardware),
        chosen => Ok(chosen),
    }
}

/// Elsewhere the graphics pipeline is at its best until shapes are smaller than pixels.
fn prefers_compute(name: &str, kind: PhysicalDeviceType, shapes: u64, pixels: u64) -> bool {
    let is_data_centre =
        name.starts_with("NVIDIA") && name.split([' ', '-']).any(|word| WITHOUT_RASTER_UNITS.contains(&word));
    is_data_centre || kind != PhysicalDeviceType::CPU && shapes > pixels
}

#[cfg(test)]
mod tests {
    use super::{PhysicalDeviceType, prefers_compute};

    #[test]
    fn it_goes_by_the_device_and_then_by_the_load() {
        let choices = |name| {
            [1000, 5_000_000]
                .map(|shapes| prefers_compute(name, PhysicalDeviceType::DISCRETE_GPU, shapes, 2_000_000))
        };
        assert_eq!(["NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-40GB"].map(choices), [[true; 2]; 2]);
        assert_eq!(["NVIDIA RTX A1000", "NVIDIA GeForce RTX 4090"].map(choices), [[false, true]; 2]);
    }
}
