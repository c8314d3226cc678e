//! Stands for your application: plain `ash` that draws white triangles into a small picture.

use std::{error::Error, ffi::CStr, io::Cursor};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

pub const SIDE: usize = 64;
const EXTENT: vk::Extent2D = vk::Extent2D { width: SIDE as u32, height: SIDE as u32 };
const FORMAT: vk::Format = vk::Format::R8_UNORM;
const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

pub struct Application {
    pub instance: ash::Instance,
    pub device: ash::Device,
    pub family: u32,
    objects: Objects,
    _entry: ash::Entry,
}

#[derive(Default)]
struct Objects {
    image: vk::Image,
    view: vk::ImageView,
    pixels: vk::Buffer,
    /// The image's, then the pixels'.
    memory: Vec<vk::DeviceMemory>,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
}

impl Application {
    pub fn new<E: Error + Send + Sync + 'static>(
        extensions: &[&CStr],
        choose: impl FnOnce(&ash::Instance) -> std::result::Result<vk::PhysicalDevice, E>,
    ) -> Result<Self> {
        // SAFETY: each description is valid, and every Vulkan 1.3 device has these features.
        unsafe {
            let entry = ash::Entry::load()?;
            let about = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&about), None)?;
            let physical = choose(&instance)?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::GRAPHICS));
            let family = family.ok_or("the GPU has no graphics queue")? as u32;
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
            let mut features12 = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
            let mut features13 =
                vk::PhysicalDeviceVulkan13Features::default().synchronization2(true).dynamic_rendering(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let device = instance.create_device(
                physical,
                &info.push_next(&mut features12).push_next(&mut features13),
                None,
            )?;
            let mut application =
                Self { instance, device, family, objects: Objects::default(), _entry: entry };
            application.create_picture(physical)?;
            application.create_pipeline()?;
            Ok(application)
        }
    }

    fn create_picture(&mut self, physical: vk::PhysicalDevice) -> Result<()> {
        let device = &self.device;
        let it = &mut self.objects;
        // SAFETY: each description is valid, and each memory meets its object's requirements.
        unsafe {
            let kinds = self.instance.get_physical_device_memory_properties(physical);
            let mut allocate = |needs: vk::MemoryRequirements, flags| -> Result<_> {
                let suits = |&i: &u32| {
                    needs.memory_type_bits >> i & 1 == 1
                        && kinds.memory_types[i as usize].property_flags.contains(flags)
                };
                let kind = (0..kinds.memory_type_count).find(suits).ok_or("no memory suits")?;
                let info =
                    vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind);
                Ok(*it.memory.push_mut(device.allocate_memory(&info, None)?))
            };
            let info = vk::ImageCreateInfo::default()
                .image_type(vk::ImageType::TYPE_2D)
                .format(FORMAT)
                .extent(EXTENT.into())
                .mip_levels(1)
                .array_layers(1)
                .samples(vk::SampleCountFlags::TYPE_1)
                .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
            it.image = device.create_image(&info, None)?;
            let memory = allocate(
                device.get_image_memory_requirements(it.image),
                vk::MemoryPropertyFlags::DEVICE_LOCAL,
            )?;
            device.bind_image_memory(it.image, memory, 0)?;
            let info =
                vk::ImageViewCreateInfo::default().image(it.image).view_type(vk::ImageViewType::TYPE_2D);
            it.view = device.create_image_view(&info.format(FORMAT).subresource_range(WHOLE), None)?;
            let info = vk::BufferCreateInfo::default()
                .size((SIDE * SIDE) as u64)
                .usage(vk::BufferUsageFlags::TRANSFER_DST);
            it.pixels = device.create_buffer(&info, None)?;
            let on_host = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let memory = allocate(device.get_buffer_memory_requirements(it.pixels), on_host)?;
            Ok(device.bind_buffer_memory(it.pixels, memory, 0)?)
        }
    }

    fn create_pipeline(&mut self) -> Result<()> {
        let device = &self.device;
        let it = &mut self.objects;
        let stage = |stage, bytes: &[u8]| -> Result<_> {
            let code = ash::util::read_spv(&mut Cursor::new(bytes))?;
            // SAFETY: the code is valid SPIR-V.
            let module = unsafe {
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
            }?;
            Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
        };
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, include_bytes!("flat.vert.spv"))?,
            stage(vk::ShaderStageFlags::FRAGMENT, include_bytes!("white.frag.spv"))?,
        ];
        let bindings = [vk::VertexInputBindingDescription::default().stride(8)];
        let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(SIDE as f32).height(SIDE as f32)];
        let scissors = [EXTENT.into()];
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let writes =
            [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::R)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let mut target = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        // SAFETY: each description is valid, and a pipeline does not need its modules afterwards.
        unsafe {
            it.layout = device.create_pipeline_layout(&Default::default(), None)?;
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .vertex_input_state(&input)
                .input_assembly_state(&assembly)
                .viewport_state(&viewport)
                .rasterization_state(&raster)
                .multisample_state(&samples)
                .color_blend_state(&blend)
                .layout(it.layout)
                .push_next(&mut target);
            let pipelines = device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
            stages.iter().for_each(|stage| device.destroy_shader_module(stage.module, None));
            it.pipeline = pipelines.map_err(|(_, cause)| cause)?[0];
        }
        Ok(())
    }

    /// Records, once, a draw of `count` vertices between two barriers.
    pub fn record(
        &mut self,
        before: vk::BufferMemoryBarrier2,
        vertices: vk::Buffer,
        count: u32,
        after: vk::BufferMemoryBarrier2,
    ) -> Result<()> {
        let device = &self.device;
        let it = &mut self.objects;
        let general = vk::ImageLayout::GENERAL;
        let everything = vk::MemoryBarrier2::default()
            .src_stage_mask(Stage::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE);
        let to_copy = [everything.dst_stage_mask(Stage::COPY).dst_access_mask(Access::TRANSFER_READ)];
        let to_host = [everything.dst_stage_mask(Stage::HOST).dst_access_mask(Access::HOST_READ)];
        let fresh =
            vk::ImageMemoryBarrier2::default().image(it.image).subresource_range(WHOLE).new_layout(general);
        let fresh =
            [fresh.dst_stage_mask(Stage::ALL_GRAPHICS).dst_access_mask(Access::COLOR_ATTACHMENT_WRITE)];
        let target = vk::RenderingAttachmentInfo::default().image_view(it.view).image_layout(general);
        let targets = [target.load_op(vk::AttachmentLoadOp::CLEAR)];
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1);
        let copy = vk::BufferImageCopy::default().image_subresource(layers).image_extent(EXTENT.into());
        let barriers = vk::DependencyInfo::default();
        // SAFETY: the command buffer is new, and the caller keeps the vertices while it draws.
        unsafe {
            it.pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(self.family),
                None,
            )?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(it.pool).command_buffer_count(1);
            it.commands = device.allocate_command_buffers(&info)?[0];
            let commands = it.commands;
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_pipeline_barrier2(
                commands,
                &barriers.buffer_memory_barriers(&[before]).image_memory_barriers(&fresh),
            );
            let pass = vk::RenderingInfo::default()
                .render_area(EXTENT.into())
                .layer_count(1)
                .color_attachments(&targets);
            device.cmd_begin_rendering(commands, &pass);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, it.pipeline);
            device.cmd_bind_vertex_buffers(commands, 0, &[vertices], &[0]);
            device.cmd_draw(commands, count, 1, 0, 0);
            device.cmd_end_rendering(commands);
            device.cmd_pipeline_barrier2(
                commands,
                &barriers.buffer_memory_barriers(&[after]).memory_barriers(&to_copy),
            );
            device.cmd_copy_image_to_buffer(commands, it.image, general, it.pixels, &[copy]);
            device.cmd_pipeline_barrier2(commands, &barriers.memory_barriers(&to_host));
            Ok(device.end_command_buffer(commands)?)
        }
    }

    /// Draws between a semaphore wait and a signal, and returns the picture's rows.
    pub fn draw(
        &mut self,
        wait: vk::SemaphoreSubmitInfo,
        signal: vk::SemaphoreSubmitInfo,
    ) -> Result<Vec<u8>> {
        let device = &self.device;
        let memory = self.objects.memory[1];
        let waits = [wait];
        let signals = [signal];
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(self.objects.commands)];
        let submission = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(&signals);
        // SAFETY: the commands are recorded and not running, and the pixels are read once they have ended.
        unsafe {
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit2(queue, &[submission], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            let pixels = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
            let picture = std::slice::from_raw_parts(pixels.cast::<u8>(), SIDE * SIDE).to_vec();
            device.unmap_memory(memory);
            Ok(picture)
        }
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        let device = &self.device;
        let it = &self.objects;
        // SAFETY: `draw` leaves the queue idle, a null handle may be destroyed, and nothing else of the
        // device is left.
        unsafe {
            device.destroy_command_pool(it.pool, None);
            device.destroy_pipeline(it.pipeline, None);
            device.destroy_pipeline_layout(it.layout, None);
            device.destroy_buffer(it.pixels, None);
            device.destroy_image_view(it.view, None);
            device.destroy_image(it.image, None);
            it.memory.iter().for_each(|&memory| device.free_memory(memory, None));
            device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
