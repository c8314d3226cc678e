//! Memory for kernels that draw, which needs no ring.

use super::{Block, SharedContext};
use crate::{Kernels, Result, cuda, host_memory::HostMemory};

/// Allocates where some kernels run. A clone is the same device.
#[derive(Clone)]
#[doc(hidden)]
pub struct Allocator(SharedContext);

impl Allocator {
    /// For the device of these kernels.
    pub fn new(kernels: &Kernels) -> Self {
        Self(SharedContext::without_vulkan(kernels))
    }

    /// Whether that is a GPU.
    pub fn is_gpu(&self) -> bool {
        !self.0.is_cpu()
    }

    /// Memory on the device, whose contents are not defined.
    pub fn unset(&self, bytes: u64) -> Result<Block> {
        self.0.block(bytes)
    }

    /// Memory on the device, which holds zeros by the time that this returns.
    pub fn zeroed(&self, bytes: u64) -> Result<Block> {
        let block = self.unset(bytes)?;
        // New memory on the host is zeros.
        if self.is_gpu() {
            // SAFETY: nothing else has the block.
            unsafe { block.queue_clear(0..block.bytes()) }?;
            self.0.cuda.iter().try_for_each(cuda::Device::synchronize)?;
        }
        Ok(block)
    }

    /// Zeros on the host, which kernels reach at the same address.
    pub fn on_host(&self, bytes: u64) -> Result<Block> {
        Ok(match &self.0.cuda {
            Some(device) => {
                let pinned = cuda::HostBuffer::<u8>::zeroed(device.context(), bytes as usize)?;
                Block::on_host(pinned.address(), bytes as usize, pinned)
            }
            None => HostMemory::new(bytes)
                .map(|memory| Block::on_host(memory.address(), bytes as usize, memory))?,
        })
    }
}
