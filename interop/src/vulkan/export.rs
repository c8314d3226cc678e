//! Buffers and images in dedicated memory that another API can import.

use std::{ffi::CStr, sync::Arc};

use ash::vk;

use super::{Destroy, Doing, Handles, handles::Child};
use crate::{Error, Result, Uuid, calls, os};

/// The buffer usages of Vulkan 1.0, which need no extension or feature.
const CORE_BUFFER_USAGES: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(0x1FF);
/// The image usages of Vulkan 1.0, less that of a transient attachment, which cannot be shared.
const CORE_IMAGE_USAGES: vk::ImageUsageFlags = vk::ImageUsageFlags::from_raw(0xBF);
const NO_EXTENSIONS: &str =
    "this crate's device has only the core usages; for others, link a device of your own";

/// Fields drop in order: the object, then its memory.
pub(crate) struct Exported<T: Destroy> {
    object: Child<T>,
    _memory: Child<vk::DeviceMemory>,
}

/// What was made, the handle to import, and the allocation's size, which an import takes in place of the
/// object's.
pub(crate) type Export<T> = (Arc<Exported<T>>, os::Handle, u64);

impl<T: Destroy> Exported<T> {
    pub(crate) fn raw(&self) -> T {
        self.object.raw
    }
}

impl Handles {
    /// The device of `instance` that has this identity.
    pub(crate) fn adapter_with(instance: &ash::Instance, uuid: Uuid) -> Result<Option<vk::PhysicalDevice>> {
        let _alone = super::instance::lock_loader();
        // SAFETY: the devices are the instance's, and the newer query is made only of one that has it.
        unsafe {
            Ok(instance.enumerate_physical_devices().doing("list its devices")?.into_iter().find(
                |&adapter| {
                    let mut identity = vk::PhysicalDeviceIDProperties::default();
                    if instance.get_physical_device_properties(adapter).api_version >= vk::API_VERSION_1_1 {
                        let mut properties =
                            vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
                        instance.get_physical_device_properties2(adapter, &mut properties);
                    }
                    Uuid(identity.device_uuid) == uuid
                },
            ))
        }
    }

    /// Whether the device was created with what provides this function.
    pub(crate) fn has_function(&self, name: &CStr) -> bool {
        let _alone = super::instance::lock_loader();
        // SAFETY: the name is a C string.
        unsafe { self.instance.get_device_proc_addr(self.device.handle(), name.as_ptr()) }.is_some()
    }

    pub(crate) fn export_buffer(
        self: &Arc<Self>,
        bytes: u64,
        usage: vk::BufferUsageFlags,
    ) -> Result<Export<vk::Buffer>> {
        if bytes == 0 || usage.is_empty() {
            return Err(Error::invalid("a shared buffer needs at least one value and one usage"));
        }
        self.check_buffer(bytes, usage)?;
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(os::MEMORY);
        let info = vk::BufferCreateInfo::default().size(bytes).usage(usage).push_next(&mut external);
        let device = &self.device;
        // SAFETY: the description is valid, the new handle is ours, and the memory is made for it.
        unsafe {
            let buffer = Child::new(self, device.create_buffer(&info, None).doing("create a buffer")?);
            let raw = buffer.raw;
            let has_address = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
            let dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(raw);
            self.export(
                buffer,
                device.get_buffer_memory_requirements(raw),
                dedicated,
                has_address,
                |memory| device.bind_buffer_memory(raw, memory, 0),
            )
        }
    }

    /// Checks what Vulkan requires of a buffer that is to be exported.
    fn check_buffer(&self, bytes: u64, usage: vk::BufferUsageFlags) -> Result<()> {
        let refusal = || Error::invalid(format!("Vulkan cannot share a buffer with the usage ({usage:?})"));
        let core = CORE_BUFFER_USAGES | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        if self.owner.is_some() && !core.contains(usage) {
            return Err(refusal().with_help(NO_EXTENSIONS));
        }
        let query = vk::PhysicalDeviceExternalBufferInfo::default().usage(usage).handle_type(os::MEMORY);
        let mut sharing = vk::ExternalBufferProperties::default();
        let mut sizes = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        // SAFETY: the adapter is the instance's, the device has the usage, and the sizes are asked only of
        // one that has them.
        let memory = unsafe {
            self.instance.get_physical_device_external_buffer_properties(self.adapter, &query, &mut sharing);
            if self.instance.get_physical_device_properties(self.adapter).api_version >= vk::API_VERSION_1_3 {
                let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
                self.instance.get_physical_device_properties2(self.adapter, &mut properties);
            }
            self.instance.get_physical_device_memory_properties(self.adapter)
        };
        if bytes > sizes.max_buffer_size
            || memory.memory_heaps_as_slice().iter().all(|heap| heap.size < bytes)
        {
            return Err(no_room(bytes));
        }
        let features = sharing.external_memory_properties.external_memory_features;
        features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE).then_some(()).ok_or_else(refusal)
    }

    /// A two-dimensional image with one level, one layer and optimal tiling.
    pub(crate) fn export_image(
        self: &Arc<Self>,
        format: vk::Format,
        size: vk::Extent2D,
        usage: vk::ImageUsageFlags,
    ) -> Result<Export<vk::Image>> {
        self.check_image(format, size, usage)?;
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(os::MEMORY);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(size.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage)
            .push_next(&mut external);
        let device = &self.device;
        // SAFETY: the device supports such an image, the new handle is ours, and the memory is made for it.
        unsafe {
            let image = Child::new(self, device.create_image(&info, None).doing("create an image")?);
            let raw = image.raw;
            let dedicated = vk::MemoryDedicatedAllocateInfo::default().image(raw);
            self.export(image, device.get_image_memory_requirements(raw), dedicated, false, |memory| {
                device.bind_image_memory(raw, memory, 0)
            })
        }
    }

    fn check_image(&self, format: vk::Format, size: vk::Extent2D, usage: vk::ImageUsageFlags) -> Result<()> {
        if self.owner.is_some() && !CORE_IMAGE_USAGES.contains(usage) {
            return Err(Error::invalid(format!("Vulkan cannot share an image with the usage ({usage:?})"))
                .with_help(NO_EXTENSIONS));
        }
        let mut external = vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(os::MEMORY);
        let query = vk::PhysicalDeviceImageFormatInfo2::default()
            .format(format)
            .ty(vk::ImageType::TYPE_2D)
            .usage(usage)
            .push_next(&mut external);
        let mut sharing = vk::ExternalImageFormatProperties::default();
        let mut answer = vk::ImageFormatProperties2::default().push_next(&mut sharing);
        // SAFETY: the adapter is the instance's, and the query has a usage.
        let is_supported = !usage.is_empty()
            && unsafe {
                self.instance.get_physical_device_image_format_properties2(self.adapter, &query, &mut answer)
            }
            .is_ok();
        let max = answer.image_format_properties.max_extent;
        let features = sharing.external_memory_properties.external_memory_features;
        if !is_supported || !features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE) {
            return Err(Error::invalid(format!(
                "Vulkan cannot share a {format:?} image with the usage ({usage:?})"
            )));
        }
        let vk::Extent2D { width, height } = size;
        if !(1..=max.width).contains(&width) || !(1..=max.height).contains(&height) {
            return Err(Error::invalid(format!(
                "a shared image is 1×1 to {}×{} pixels, not {width}×{height}",
                max.width, max.height
            )));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `object` was made for export, `requirements` and `dedicated` describe it, and `bind` gives it memory.
    unsafe fn export<T: Destroy>(
        self: &Arc<Self>,
        object: Child<T>,
        requirements: vk::MemoryRequirements,
        mut dedicated: vk::MemoryDedicatedAllocateInfo,
        has_address: bool,
        bind: impl FnOnce(vk::DeviceMemory) -> ash::prelude::VkResult<()>,
    ) -> Result<Export<T>> {
        calls::count(|calls| &mut calls.allocations);
        // SAFETY: the adapter is the instance's.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.adapter) };
        let suits = |&(index, kind): &(usize, &vk::MemoryType)| {
            requirements.memory_type_bits >> index & 1 == 1
                && kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
                && memory.memory_heaps[kind.heap_index as usize].size >= requirements.size
        };
        let Some((memory_type, _)) = memory.memory_types_as_slice().iter().enumerate().find(suits) else {
            return Err(no_room(requirements.size));
        };
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(os::MEMORY);
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let mut info = vk::MemoryAllocateInfo::default()
            .allocation_size(requirements.size)
            .memory_type_index(memory_type as u32)
            .push_next(&mut export)
            .push_next(&mut dedicated);
        if has_address {
            info = info.push_next(&mut flags);
        }
        // SAFETY: the caller's promise, and the memory is made for export.
        unsafe {
            let memory =
                Child::new(self, self.device.allocate_memory(&info, None).doing("allocate shared memory")?);
            bind(memory.raw).doing("bind shared memory")?;
            let handle =
                os::Handle::of_memory(&self.instance, &self.device, memory.raw).doing("export memory")?;
            Ok((Arc::new(Exported { object, _memory: memory }), handle, requirements.size))
        }
    }
}

fn no_room(bytes: u64) -> Error {
    Error::out_of_memory(format!("the GPU has no {bytes} bytes that Vulkan can export"))
}

#[cfg(test)]
mod tests {
    use vk::BufferUsageFlags as Usage;

    use super::*;
    use crate::vulkan::{Device, Instance};

    #[test]
    fn what_vulkan_forbids_is_refused_before_the_driver_sees_it() {
        let instance = Instance::new(&[], true).unwrap();
        let adapter = &instance.adapters().unwrap()[0];
        let refusal = Device::open(&instance, adapter, true).err().unwrap().to_string();
        assert!(refusal.contains(if adapter.has_swapchain { "VK_KHR_surface" } else { "no swapchains" }));

        let handles = Handles::of(&Device::open(&instance, adapter, false).unwrap());
        let refusal = |bytes, usage| handles.export_buffer(bytes, usage).err().unwrap().to_string();
        assert!(refusal(64, Usage::SHADER_BINDING_TABLE_KHR).contains("with the usage"));
        assert!(refusal(64, Usage::from_raw(1 << 30)).contains("with the usage"));
        assert!(refusal(1 << 60, Usage::VERTEX_BUFFER).contains("has no"));
        drop(handles);
        assert_eq!(instance.validation_log().messages(), [""; 0]);
    }
}
