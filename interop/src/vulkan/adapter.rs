//! What a Vulkan device is and can do, before it is opened.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::Doing;
use crate::{Result, Uuid, host_memory::page_bytes, os};

/// A Vulkan physical device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// The handle, for `ash` calls.
    pub raw: vk::PhysicalDevice,
    /// Its product name.
    pub name: String,
    /// Its identity, which CUDA shares.
    pub uuid: Uuid,
    /// Discrete, integrated or a CPU.
    pub kind: vk::PhysicalDeviceType,
    /// Its driver's name and version.
    pub driver: String,
    /// Its Vulkan version: major, minor and patch.
    pub version: [u32; 3],
    /// What it lacks of the things that [`Device`](super::Device) needs. `None` means that it is usable.
    #[doc(alias = "missing_feature")]
    pub lacks: Option<&'static str>,
    /// Whether it can export memory and semaphores.
    pub can_export: bool,
    /// Whether it can use pages of host memory as its own, and so share memory with kernels on the CPU.
    pub can_import_host_memory: bool,
    /// Whether it has swapchains. One may still fail on a given window.
    pub has_swapchain: bool,
    /// Whether its shaders have 64-bit integers, and atomics on them in buffers.
    #[doc(alias = "has_int64_atomics")]
    pub has_long_atomics: bool,
    /// Whether its graphics pipeline can draw triangles as lines.
    pub has_wireframe: bool,
    /// Whether its fragment shaders can run for each sample.
    pub has_sample_shading: bool,
    /// Its limits.
    pub limits: vk::PhysicalDeviceLimits,
    pub(super) has_uint32_indices: bool,
    pub(super) max_allocation_bytes: u64,
    pub(super) queue_family: u32,
    pub(crate) timestamp_bits: u32,
}

pub(super) fn split_version(version: u32) -> [u32; 3] {
    [vk::api_version_major(version), vk::api_version_minor(version), vk::api_version_patch(version)]
}

impl Adapter {
    /// Whether it is the GPU with this identity, and can share memory with another API there.
    pub fn can_share_with(&self, uuid: Uuid) -> bool {
        self.uuid == uuid && self.can_export && self.lacks.is_none()
    }

    pub(super) fn describe(instance: &ash::Instance, raw: vk::PhysicalDevice) -> Result<Self> {
        let mut identity = vk::PhysicalDeviceVulkan11Properties::default();
        let mut driver = vk::PhysicalDeviceVulkan12Properties::default();
        let mut sizes = vk::PhysicalDeviceVulkan13Properties::default();
        let mut features12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut features12);
        // SAFETY: `raw` is this instance's, and the newer queries are made only of a device that has them.
        let (properties, families, extensions) = unsafe {
            let properties = instance.get_physical_device_properties(raw);
            if properties.api_version >= vk::API_VERSION_1_2 {
                let mut more =
                    vk::PhysicalDeviceProperties2::default().push_next(&mut identity).push_next(&mut driver);
                if properties.api_version >= vk::API_VERSION_1_3 {
                    more = more.push_next(&mut sizes);
                }
                instance.get_physical_device_properties2(raw, &mut more);
                instance.get_physical_device_features2(raw, &mut features);
            }
            let extensions =
                instance.enumerate_device_extension_properties(raw).doing("list a device's extensions")?;
            (properties, instance.get_physical_device_queue_family_properties(raw), extensions)
        };
        let has =
            |name: &CStr| extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let mut import = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        if has(ext::external_memory_host::NAME) && properties.api_version >= vk::API_VERSION_1_2 {
            let mut more = vk::PhysicalDeviceProperties2::default().push_next(&mut import);
            // SAFETY: the device has the extension.
            unsafe { instance.get_physical_device_properties2(raw, &mut more) };
        }
        let text = |text: std::result::Result<&CStr, _>| {
            text.map_or(String::new(), |text| text.to_string_lossy().into())
        };
        let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families.iter().position(|family| family.queue_flags.contains(wanted));
        let vk::PhysicalDeviceFeatures {
            large_points,
            sample_rate_shading,
            shader_int64,
            fill_mode_non_solid,
            full_draw_index_uint32,
            ..
        } = features.features;
        let needs = [
            (properties.api_version >= vk::API_VERSION_1_3, "Vulkan 1.3"),
            (family.is_some(), "a graphics queue"),
            (features12.buffer_device_address == vk::TRUE, "buffer device addresses"),
            (features12.scalar_block_layout == vk::TRUE, "scalar block layout"),
            (large_points == vk::TRUE, "large points"),
        ];
        Ok(Self {
            raw,
            name: text(properties.device_name_as_c_str()),
            uuid: Uuid(identity.device_uuid),
            kind: properties.device_type,
            driver: format!(
                "{} {}",
                text(driver.driver_name_as_c_str()),
                text(driver.driver_info_as_c_str())
            ),
            version: split_version(properties.api_version),
            lacks: needs.into_iter().find(|(met, _)| !met).map(|(_, what)| what),
            can_export: os::EXTENSIONS.into_iter().all(has),
            can_import_host_memory: (1..=page_bytes() as u64)
                .contains(&import.min_imported_host_pointer_alignment),
            has_swapchain: has(khr::swapchain::NAME),
            has_long_atomics: [shader_int64, features12.shader_buffer_int64_atomics] == [vk::TRUE; 2],
            has_sample_shading: sample_rate_shading == vk::TRUE,
            has_wireframe: fill_mode_non_solid == vk::TRUE,
            has_uint32_indices: full_draw_index_uint32 == vk::TRUE,
            limits: properties.limits,
            // NVIDIA's promises allocations of up to 4 GB. Vulkan lets a program ask for more, and that
            // driver gives it.
            max_allocation_bytes: match driver.driver_id {
                vk::DriverId::NVIDIA_PROPRIETARY => sizes.max_buffer_size,
                _ => identity.max_memory_allocation_size,
            },
            queue_family: family.unwrap_or(0) as u32,
            timestamp_bits: family.map_or(0, |family| families[family].timestamp_valid_bits),
        })
    }
}
