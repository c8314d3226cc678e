//! A loaded cubin, as a plan uses it.

use std::sync::Arc;

use cudarc::{
    driver::{CudaModule, DevicePtr},
    nvrtc::Ptx,
};

use super::{Buffer, Device, Doing, Kernel, Words, context::enter};
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Module {
    pub(crate) kernels: Vec<Kernel<Words>>,
    raw: Arc<CudaModule>,
}

impl Module {
    /// # Safety
    ///
    /// As for [`Kernels::cuda`](crate::Kernels::cuda).
    pub(crate) unsafe fn load(device: &Device, cubin: &[u8], entries: &[&str]) -> Result<Self> {
        let raw = device
            .context()
            .load_module(Ptx::from_binary(cubin.to_vec()))
            .doing("load the compiled kernels")?;
        let declare = |&entry: &&str| {
            if entry.contains('\0') {
                return Err(Error::new(format!("{entry:?} is not a kernel's name")));
            }
            let function = raw.load_function(entry).doing(format_args!("find kernel `{entry}`"))?;
            // SAFETY: the caller's promise.
            unsafe { Kernel::declare(device.context(), function) }
        };
        Ok(Self { kernels: entries.iter().map(declare).collect::<Result<_>>()?, raw })
    }

    /// The memory of a `__constant__` or `__device__` variable.
    pub(super) fn variable(&self, device: &Device, symbol: &str) -> Result<Buffer<u8>> {
        enter(device.context(), "find a variable")?;
        let view =
            self.raw.get_global(symbol, device.stream()).doing(format_args!("find variable `{symbol}`"))?;
        let address = view.device_ptr(device.stream()).0;
        Ok(Buffer::owning(device.stream(), address, view.len(), self.raw.clone()))
    }
}
