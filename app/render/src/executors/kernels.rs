//! Turns a list of passes into launches of kernels, whose order follows from the same hazards as Vulkan's barriers.

use std::{collections::HashMap, sync::Arc};

use cugraft_error::Result;
use cugraft_interop::Dispatch;
use cugraft_shaders::{self as shaders, CopyPush, Push};

use crate::{
    device::{KernelDevice, Region, ShaderKernel, copy_dispatch},
    passes::{self, Pass, Program, Wait, Workgroups, with_waits},
};

/// A launch's size cannot come from the device, so the pass that works through the queue has this many
/// workgroups, each of which takes jobs until there are none. On a GPU they are about as many as run at once.
const QUEUE_WORKGROUPS: u32 = 1056;
const CPU_QUEUE_WORKGROUPS: u32 = 64;

pub(crate) struct KernelExecutor {
    device: Arc<KernelDevice>,
    is_cpu: bool,
    kernels: HashMap<Program, ShaderKernel>,
    copy: Option<ShaderKernel>,
}

fn dispatch_of(pass: &Pass) -> &passes::Dispatch {
    let Pass::Compute(dispatch) = pass else { unreachable!("only Vulkan has a graphics pipeline") };
    dispatch
}

impl KernelExecutor {
    pub(crate) fn new(device: &Arc<KernelDevice>, is_cpu: bool) -> Self {
        Self { device: device.clone(), is_cpu, kernels: HashMap::new(), copy: None }
    }

    /// Compiles the kernels of these passes that it lacks, side by side.
    pub(crate) fn compile<'a>(&mut self, passes: impl Iterator<Item = &'a Pass>) -> Result<()> {
        let mut missing = Vec::new();
        for program in passes.map(|pass| dispatch_of(pass).program) {
            if !self.kernels.contains_key(&program) && !missing.contains(&program) {
                missing.push(program);
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let wanted =
            missing.iter().map(|it| (it.source(), bytemuck::cast_slice(bytemuck::bytes_of(&it.constants))));
        let kernels = self.device.kernels::<Push>(&wanted.collect::<Vec<_>>())?;
        self.kernels.extend(missing.into_iter().zip(kernels));
        Ok(())
    }

    /// A launch that makes one or two copies.
    pub(crate) fn copy(&mut self, copies: &[[Region; 2]]) -> Result<Dispatch> {
        let kernel = match &self.copy {
            Some(kernel) => kernel,
            None => self.copy.insert(self.device.kernel::<CopyPush>(&shaders::COPY_COMPUTE, &[])?),
        };
        Ok(copy_dispatch(kernel, copies))
    }

    /// Adds the launches of passes that have been compiled, after all that `dispatches` has.
    pub(crate) fn add(&self, dispatches: &mut Vec<Dispatch>, passes: &[Pass], addresses: Push) {
        for (index, (wait, pass)) in with_waits(passes).enumerate() {
            let passes::Dispatch { program, workgroups, arguments } = dispatch_of(pass);
            let grid = match *workgroups {
                Workgroups::Direct(grid) => grid,
                Workgroups::IndirectFromQueue => {
                    [if self.is_cpu { CPU_QUEUE_WORKGROUPS } else { QUEUE_WORKGROUPS }, 1, 1]
                }
            };
            let dispatch = self.kernels[program].dispatch(grid, &arguments.push(addresses));
            dispatches.push(Dispatch { waits: index == 0 || wait != Wait::Nothing, ..dispatch });
        }
    }

    /// Every kernel that it has launched.
    pub(crate) fn kernels(&self) -> Vec<ShaderKernel> {
        self.kernels.values().chain(&self.copy).cloned().collect()
    }
}
