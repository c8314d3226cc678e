//! Loaded cubins, as a plan uses them.

use std::sync::Arc;

use cudarc::{
    driver::{CudaModule, DevicePtr, LaunchConfig},
    nvrtc::Ptx,
};

use super::{Buffer, Device, Doing, Kernel, Words, Work, context::enter};
use crate::{Error, Result, Step};

#[derive(Clone, Default)]
pub(crate) struct Module {
    pub(crate) kernels: Vec<Kernel<Words>>,
    /// The first cubin, if there is any.
    raw: Option<Arc<CudaModule>>,
}

impl Module {
    /// # Safety
    ///
    /// As for [`Kernels::cuda`](crate::Kernels::cuda).
    pub(crate) unsafe fn load(
        device: &Device,
        cubins: &[Vec<u8>],
        entries: &[(usize, &str)],
    ) -> Result<Self> {
        let load = |cubin: &Vec<u8>| {
            device.context().load_module(Ptx::from_binary(cubin.clone())).doing("load the compiled kernels")
        };
        let all: Vec<_> = cubins.iter().map(load).collect::<Result<_>>()?;
        let nth =
            |index: usize| all.get(index).ok_or_else(|| Error::invalid(format!("there is no cubin {index}")));
        let declare = |&(cubin, entry): &(usize, &str)| {
            if entry.contains('\0') {
                return Err(Error::invalid(format!("{entry:?} is not a kernel's name")));
            }
            let function = nth(cubin)?.load_function(entry).doing(format_args!("find kernel `{entry}`"))?;
            // SAFETY: the caller's promise.
            unsafe { Kernel::declare(device.context(), function) }
        };
        Ok(Self { kernels: entries.iter().map(declare).collect::<Result<_>>()?, raw: all.first().cloned() })
    }

    /// A launch of one of its kernels, in the step's shape.
    pub(crate) fn call(&self, kernel: usize, step: &Step, words: &[u64]) -> Work {
        let grid_dim = step.grid.into();
        let block_dim = step.block.into();
        self.kernels[kernel]
            .call(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: step.shared_bytes }, words)
    }

    /// The memory of a `__constant__` or `__device__` variable.
    pub(super) fn variable(&self, device: &Device, symbol: &str) -> Result<Buffer<u8>> {
        enter(device.context(), "find a variable")?;
        let raw =
            self.raw.as_ref().ok_or_else(|| Error::invalid(format!("no cubin has variable `{symbol}`")))?;
        let view = raw.get_global(symbol, device.stream()).doing(format_args!("find variable `{symbol}`"))?;
        let address = view.device_ptr(device.stream()).0;
        Ok(Buffer::owning(device.stream(), address, view.len(), raw.clone()))
    }
}
