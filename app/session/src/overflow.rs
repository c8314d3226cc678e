//! Tells of a recorded frame whose isosurface has outgrown its buffers, which a graph cannot make larger.

use std::sync::atomic::{AtomicU32, Ordering};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Block, Ring};
use cugraft_render::device::DrawDevice;

pub(crate) struct Overflow {
    /// A word on the device that is not 0 in such a frame. It refuses the frame, so the picture has stripes.
    pub(crate) veto: Block,
    /// A word on the host: the triangles that were needed.
    pub(crate) report: Block,
}

impl Overflow {
    pub(crate) fn new(device: &DrawDevice, veto: Block) -> Result<Self> {
        let allocator =
            device.allocator().ok_or_else(|| Error::input("only CUDA's drawing can be recorded"))?;
        Ok(Self { veto, report: allocator.on_host(4)? })
    }

    /// Lifts the veto, as each frame must first.
    pub(crate) fn reset(&self, ring: &mut Ring) -> Result<()> {
        Ok(ring.clear_block(&self.veto, 0..self.veto.bytes())?)
    }

    /// Fails once for the overflows so far.
    pub(crate) fn check(&self) -> Result<()> {
        // SAFETY: it is an aligned word on the host, which the host reaches only through this.
        let triangles =
            unsafe { AtomicU32::from_ptr(self.report.address() as *mut u32) }.swap(0, Ordering::Relaxed);
        if triangles == 0 {
            return Ok(());
        }
        Err(Error::too_much_work(format!(
            "a recorded frame is not drawn, because an isosurface of {triangles} triangles overflows its buffers"
        ))
        .with_help("draw the largest field once before the capture, and record the graph again"))
    }
}
