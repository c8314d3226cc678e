//! Arrays that a session hands out.

use std::sync::{Arc, Weak};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Array, ArrayExt, Number, Picture, PictureExt, swap_red_and_blue};
use cugraft_interop::{Block, Mark};
use cugraft_render::refusals::Verdict;

use super::pool::Pool;
use crate::overflow::Overflow;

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
    /// For a picture of a recorded frame.
    overflow: Option<Arc<Overflow>>,
}

impl DeviceArray {
    /// `block` has at least that many numbers.
    pub(crate) fn new(
        block: Block,
        (number, shape): (Number, Vec<usize>),
        ready: Mark,
        on_host: &Arc<Pool>,
    ) -> Self {
        Self { block, number, shape, ready, on_host: Arc::downgrade(on_host), verdict: None, overflow: None }
    }

    pub(crate) fn with_verdict(self, verdict: Option<Arc<Verdict>>, overflow: Option<Arc<Overflow>>) -> Self {
        Self { verdict, overflow, ..self }
    }

    /// Fails if it is the picture of a frame that was too much work to draw. Call it after a wait.
    fn check_drawn(&self) -> Result<()> {
        self.overflow.iter().try_for_each(|overflow| overflow.check())?;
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

    /// Waits as [`Self::to_host`] does, and gives an array that can be saved.
    pub fn read(&self) -> Result<Array> {
        let mut bytes = vec![0; self.shape.iter().product::<usize>() * self.number.bytes()];
        // SAFETY: only the ring writes this array.
        unsafe { self.block.read(&mut bytes) }?;
        self.check_drawn()?;
        Ok(Array::new(self.number, self.shape.clone(), bytes, Default::default()))
    }

    /// A copy of it where it is. It waits as [`Self::to_host`] does.
    #[doc(hidden)]
    pub fn duplicate(&self) -> Result<Self> {
        self.block.copy_on_gpu()?.map_or_else(|| self.to_host(), |block| Ok(Self { block, ..self.clone() }))
    }
}

impl std::fmt::Debug for DeviceArray {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "DeviceArray({}, {:?})", self.number.name(), self.shape)
    }
}

/// A frame's picture, where the kernels run. Later frames do not change it. With a batch of
/// [cameras](crate::Session::set_cameras), each array has a further first axis for those.
#[derive(Clone, Debug)]
pub struct DevicePicture {
    pub(crate) rgb: DeviceArray,
    pub(crate) depth: Option<DeviceArray>,
    pub(crate) normals: Option<DeviceArray>,
    pub(crate) ids: Option<DeviceArray>,
    pub(crate) inputs: cugraft_formats::InputFiles,
}

impl DevicePicture {
    /// Rows from the top, columns, and red, green and blue as sRGB bytes. With a transparent background, a straight
    /// alpha follows those.
    pub fn rgb(&self) -> &DeviceArray {
        &self.rgb
    }

    /// If it was asked for, an `f32` for each pixel: how far ahead of the camera its surface is, in the
    /// geometry's units, or infinity. This and the next two are taken at the pixel's centre.
    pub fn depth(&self) -> Option<&DeviceArray> {
        self.depth.as_ref()
    }

    /// Likewise three: a unit normal in the world's axes that faces the camera, or zeros.
    pub fn normals(&self) -> Option<&DeviceArray> {
        self.normals.as_ref()
    }

    /// Likewise an `i32`: the instance's id where it has one, or else the object's place among the session's. -1 is
    /// nothing.
    pub fn ids(&self) -> Option<&DeviceArray> {
        self.ids.as_ref()
    }

    /// Waits for its colours, and copies them to the host. A batch's are not one picture, so that is an error.
    pub fn to_host(&self) -> Result<Picture> {
        if let [count, _, _, _] = self.rgb.shape[..] {
            return Err(Error::input(format!("this is a batch of {count} pictures, and not one"))
                .with_help("take the array of their colours, and pick from that"));
        }
        let mut rgb = vec![0; self.rgb.block.bytes()];
        // SAFETY: a picture is written once, and on the host that has finished.
        unsafe { self.rgb.block.read(&mut rgb) }?;
        self.rgb.check_drawn()?;
        let size = [self.rgb.shape[1] as u32, self.rgb.shape[0] as u32];
        if self.rgb.shape[2] == 3 {
            return Ok(Picture::from_rgb(size, rgb)?.with_inputs(self.inputs.clone()));
        }
        swap_red_and_blue(&mut rgb);
        Ok(Picture::from_bgra(size, rgb, self.inputs.clone()).with_alpha(true))
    }
}
