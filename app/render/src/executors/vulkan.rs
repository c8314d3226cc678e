//! Runs a list of passes on Vulkan: it keeps their pipelines, and records them with their
//! barriers.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use ash::{
    ext::debug_utils,
    vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage},
};
use cugraft_error::Result;
use cugraft_interop::vulkan::{Buffer, CommandBuffer, Device};
use cugraft_shaders::Push;

use crate::{
    choice::GraphicsPermit,
    hardware::Hardware,
    passes::{Dispatch, Pass, Program, Programs, Wait, Workgroups, with_waits},
    pipelines::{Layout, Pipeline},
    scratch::Scratch,
};

/// How a pass may use what earlier ones wrote.
const READING: (Stage, Access) = (
    Stage::from_raw(Stage::DRAW_INDIRECT.as_raw() | Stage::COMPUTE_SHADER.as_raw()),
    Access::from_raw(
        Access::INDIRECT_COMMAND_READ.as_raw() | Access::SHADER_READ.as_raw() | Access::SHADER_WRITE.as_raw(),
    ),
);

/// A command buffer, and what it was recorded for. It is recorded again only when that changes.
pub(crate) struct Recording {
    commands: CommandBuffer,
    passes: Vec<Pass>,
    /// `None` if it must be recorded whatever the passes are.
    addresses: Option<Push>,
}

impl Recording {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { commands: CommandBuffer::new(device)?, passes: Vec::new(), addresses: None })
    }

    pub(crate) fn raw(&self) -> vk::CommandBuffer {
        self.commands.raw()
    }

    pub(crate) fn forget(&mut self) {
        self.addresses = None;
    }
}

/// Passes, and the memory that they run on.
#[derive(Clone, Copy)]
pub(crate) struct PassList<'a> {
    pub(crate) passes: &'a [Pass],
    /// The push constants that they all share.
    pub(crate) addresses: Push,
    /// For [`Pass::Hardware`].
    pub(crate) draw_commands: Option<&'a Buffer>,
    pub(crate) scratch: &'a Scratch,
}

pub(crate) struct VulkanExecutor {
    /// None is ever dropped, so no frame in flight loses one.
    pipelines: HashMap<Program, Pipeline>,
    pub(crate) hardware: Option<Hardware>,
    layout: Layout,
    /// Names the passes for a debugger, where the instance can.
    labels: Option<debug_utils::Device>,
}

impl VulkanExecutor {
    /// With a permit, it can run [`Pass::Hardware`].
    pub(crate) fn new(device: &Arc<Device>, permit: Option<GraphicsPermit>) -> Result<Self> {
        let instance = device.instance();
        let has_labels = instance.is_enabled(debug_utils::NAME);
        Ok(Self {
            pipelines: HashMap::new(),
            hardware: permit.map(|permit| Hardware::new(permit, device)).transpose()?,
            layout: Layout::new(device)?,
            labels: has_labels.then(|| debug_utils::Device::new(instance.raw(), device.raw())),
        })
    }

    /// Makes every pipeline that these programs may need.
    pub(crate) fn compile_all(&mut self, programs: &Programs) -> Result<()> {
        programs.all().into_iter().try_for_each(|program| self.compile_program(program))?;
        let Some(hardware) = self.hardware.as_mut().filter(|_| programs.is_hardware) else { return Ok(()) };
        programs
            .variants
            .solid()
            .iter()
            .filter(|variant| !variant.kind.is_rod())
            .try_for_each(|variant| hardware.compile(programs.constants_for(variant)))
    }

    /// Makes the pipelines of these passes.
    pub(crate) fn compile(&mut self, passes: &[Pass]) -> Result<()> {
        passes.iter().try_for_each(|pass| match pass {
            Pass::Compute(dispatch) => self.compile_program(dispatch.program),
            Pass::Hardware(draws, _) => {
                let hardware = self.hardware.as_mut().expect("it has a permit");
                draws.iter().try_for_each(|draw| hardware.compile(draw.constants))
            }
        })
    }

    fn compile_program(&mut self, program: Program) -> Result<()> {
        if let Entry::Vacant(entry) = self.pipelines.entry(program) {
            entry.insert(self.layout.compute(program.source().spirv, program.constants)?);
        }
        Ok(())
    }

    /// Records the passes and then what `finish` does, unless `recording` has them already.
    ///
    /// # Safety
    ///
    /// No submission of `recording` is still running. It will run after every earlier pass has finished, but
    /// for an earlier frame's shading. The list's memory suits its passes.
    pub(crate) unsafe fn record(
        &mut self,
        recording: &mut Recording,
        list: PassList,
        finish: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<()> {
        if recording.addresses == Some(list.addresses) && recording.passes == list.passes {
            return Ok(());
        }
        recording.forget();
        self.compile(list.passes)?;
        // SAFETY: the caller's promise.
        unsafe {
            recording.commands.record(|device, commands| {
                for (wait, pass) in with_waits(list.passes) {
                    self.record_pass(commands, list, wait, pass);
                }
                finish(device, commands);
            })?;
        }
        list.passes.clone_into(&mut recording.passes);
        recording.addresses = Some(list.addresses);
        Ok(())
    }

    /// Here and below, `commands` is being recorded, outside a render pass.
    unsafe fn record_pass(&self, commands: vk::CommandBuffer, list: PassList, wait: Wait, pass: &Pass) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(labels) = &self.labels {
                let label = vk::DebugUtilsLabelEXT::default().label_name(pass.name());
                labels.cmd_begin_debug_utils_label(commands, &label);
            }
            match pass {
                Pass::Compute(dispatch) => {
                    record_wait(self.layout.device().raw(), commands, wait);
                    self.record_dispatch(commands, list, dispatch);
                }
                // It starts with a barrier of its own.
                Pass::Hardware(draws, arguments) => self.hardware.as_ref().expect("it has a permit").record(
                    commands,
                    arguments.push(list.addresses),
                    draws,
                    list.draw_commands.expect("the slot was made for it"),
                    list.scratch.attachments.as_ref().expect("they were provided"),
                ),
            }
            if let Some(labels) = &self.labels {
                labels.cmd_end_debug_utils_label(commands);
            }
        }
    }

    unsafe fn record_dispatch(&self, commands: vk::CommandBuffer, list: PassList, dispatch: &Dispatch) {
        let Dispatch { program, workgroups, arguments } = dispatch;
        let push = arguments.push(list.addresses);
        let device = self.layout.device().raw();
        // SAFETY: the caller's promise. The shaders check every vertex number, and keep within the picture.
        unsafe {
            self.layout.bind(commands, vk::PipelineBindPoint::COMPUTE, &self.pipelines[program], &push);
            match *workgroups {
                Workgroups::Direct([x, y, z]) => device.cmd_dispatch(commands, x, y, z),
                Workgroups::IndirectFromQueue => {
                    let queue = list.scratch.queue.as_ref().expect("it was provided");
                    device.cmd_dispatch_indirect(commands, queue.vulkan().raw(), 0);
                }
            }
        }
    }
}

/// Records the barrier that `wait` calls for.
///
/// # Safety
///
/// `commands` is being recorded, outside a render pass.
pub(crate) unsafe fn record_wait(device: &ash::Device, commands: vk::CommandBuffer, wait: Wait) {
    let stages = match wait {
        Wait::Nothing => return,
        Wait::Passes => Stage::COMPUTE_SHADER,
        Wait::PassesAndCopies => Stage::COMPUTE_SHADER | Stage::COPY,
    };
    // SAFETY: the caller's promise.
    unsafe { CommandBuffer::barrier(device, commands, (stages, Access::SHADER_WRITE), READING) };
}

/// Lets the host read the findings and the refusal that the passes so far have written to its memory.
///
/// # Safety
///
/// As for [`record_wait`].
pub(crate) unsafe fn record_host_read(device: &ash::Device, commands: vk::CommandBuffer) {
    let writing = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
    // SAFETY: the caller's promise.
    unsafe { CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ)) };
}
