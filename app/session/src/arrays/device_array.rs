//! Arrays that a session hands out.

use std::sync::{Arc, Weak};

use cugraft_error::Result;
use cugraft_formats::{Number, Picture, PictureExt};
use cugraft_interop::{Block, Mark};
use cugraft_render::refusals::Verdict;

use super::pool::Pool;

/// A program that keeps more copies than this gets the rest in ordinary memory, which the system can page
/// out.
const MAX_PINNED: usize = 16;

/// A row-major array where the kernels run: on a GPU, or on the host with the CPU back end. A clone is the
/// same memory, and it stays valid when its session is gone.
#[derive(Clone)]
pub struct DeviceArray {
    block: Block,
    number: Number,
    shape: Vec<usize>,
    ready: Mark,
    on_host: Weak<Pool>,
    /// For a picture, which is handed out before its frame is known to have been drawn.
    verdict: Option<Arc<Verdict>>,
}

impl DeviceArray {
    /// `block` has at least that many numbers.
    pub(crate) fn new(
        block: Block,
        (number, shape): (Number, Vec<usize>),
        ready: Mark,
        on_host: &Arc<Pool>,
    ) -> Self {
        Self { block, number, shape, ready, on_host: Arc::downgrade(on_host), verdict: None }
    }

    pub(crate) fn with_verdict(self, verdict: Option<Arc<Verdict>>) -> Self {
        Self { verdict, ..self }
    }

    /// Fails if it is the picture of a frame that was too much work to draw. Call it after a wait.
    fn check_drawn(&self) -> Result<()> {
        self.verdict.as_ref().map_or(Ok(()), |verdict| verdict.check())
    }

    /// Where it starts.
    pub fn address(&self) -> u64 {
        self.block.address()
    }

    /// The ordinal of its CUDA device, or `None` on the host.
    pub fn device(&self) -> Option<usize> {
        self.block.device()
    }

    /// The type of its numbers.
    pub fn number(&self) -> Number {
        self.number
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// What a stream must wait for before it uses the array.
    pub fn ready(&self) -> &Mark {
        &self.ready
    }

    /// A copy of it on the host. It first waits for the kernels that the session has launched.
    pub fn to_host(&self) -> Result<Self> {
        let (bytes, pool) = (self.block.bytes(), self.on_host.upgrade().unwrap_or_default());
        let may_pin = pool.len() < MAX_PINNED;
        let block = pool.take(bytes, || self.block.twin_on_host(may_pin))?;
        // SAFETY: it is host memory of that size, and only the pool has it besides. Only the ring writes this
        // array.
        unsafe { self.block.read(std::slice::from_raw_parts_mut(block.address() as *mut u8, bytes)) }?;
        self.check_drawn()?;
        Ok(Self { block, ..self.clone() })
    }

    /// A copy of it where it is. It waits as [`Self::to_host`] does.
    pub fn duplicate(&self) -> Result<Self> {
        self.block.copy_on_gpu()?.map_or_else(|| self.to_host(), |block| Ok(Self { block, ..self.clone() }))
    }
}

impl std::fmt::Debug for DeviceArray {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "DeviceArray({}, {:?})", self.number.name(), self.shape)
    }
}

/// A frame's picture, where the kernels run. Later frames do not change it.
#[derive(Clone, Debug)]
pub struct DevicePicture {
    pub(crate) rgb: DeviceArray,
    pub(crate) depth: Option<DeviceArray>,
    pub(crate) inputs: cugraft_formats::InputFiles,
}

impl DevicePicture {
    /// Rows from the top, columns, and red, green and blue as sRGB bytes.
    pub fn rgb(&self) -> &DeviceArray {
        &self.rgb
    }

    /// If it was asked for, an `f32` for each pixel: how far ahead of the camera its surface is, in the
    /// geometry's units, or infinity. It is that of one sample, 3/8 of a pixel from the left and 1/8 from the
    /// top.
    pub fn depth(&self) -> Option<&DeviceArray> {
        self.depth.as_ref()
    }

    /// Waits for its colours, and copies them to the host.
    pub fn to_host(&self) -> Result<Picture> {
        let mut rgb = vec![0; self.rgb.block.bytes()];
        // SAFETY: a picture is written once, and on the host that has finished.
        unsafe { self.rgb.block.read(&mut rgb) }?;
        self.rgb.check_drawn()?;
        Ok(Picture::from_rgb([self.rgb.shape[1] as u32, self.rgb.shape[0] as u32], rgb)?
            .with_inputs(self.inputs.clone()))
    }
}
