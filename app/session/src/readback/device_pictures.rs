//! Leaves a frame's picture where the kernels run. Vulkan copies it to memory that they share, and a kernel
//! makes an array of that.

use cugraft_error::Result;
use cugraft_formats::Number;
use cugraft_interop::{
    Argument, Calls, Outlet,
    vulkan::{Buffer, CommandBuffer, Place},
};

use super::legends::LegendPainter;
use crate::{
    arrays::{DeviceArray, DevicePicture, Pool, Source, Transfers},
    frames::{Advance, FrameLoop, LaunchedFrame},
    growth,
};

/// What [`Session::capture_on_device`](crate::Session::capture_on_device) does besides taking the next
/// frame's colours.
#[derive(Clone, Debug)]
pub struct CaptureOptions {
    with_depth: bool,
    pub(crate) steps: bool,
}

impl Default for CaptureOptions {
    fn default() -> Self {
        Self { with_depth: false, steps: true }
    }
}

impl CaptureOptions {
    /// Whether the picture has a [depth](DevicePicture::depth). By default it has none.
    #[must_use]
    pub fn depth(self, with_depth: bool) -> Self {
        Self { with_depth, ..self }
    }

    /// Whether the next frame runs first, as it does by default. With `false` the world is drawn as it
    /// stands, as by [`Session::render`](crate::Session::render).
    #[must_use]
    pub fn step(self, steps: bool) -> Self {
        Self { steps, ..self }
    }
}

/// Where Vulkan puts the picture's four bytes a pixel, and after them the depths'.
enum ReadbackTarget {
    Shared(Outlet),
    /// For kernels that share nothing with Vulkan, and for a picture whose legends the host must paint.
    Host(Buffer),
}

impl ReadbackTarget {
    fn suits(&self, is_shared: bool, bytes: u64) -> bool {
        match self {
            Self::Shared(outlet) => is_shared && outlet.block().bytes() as u64 >= bytes,
            Self::Host(buffer) => !is_shared && buffer.bytes() >= bytes,
        }
    }
}

pub(crate) struct DevicePictures {
    /// By slot of the ring.
    copies: Vec<CommandBuffer>,
    /// The kernel that reads it comes before the next frame on one stream, so one is enough.
    target: Option<ReadbackTarget>,
    arrays: Pool,
    painter: LegendPainter,
}

impl DevicePictures {
    pub(crate) fn new(frames: &FrameLoop) -> Result<Self> {
        let copies = (0..frames.ring.slots()).map(|_| Ok(CommandBuffer::new(frames.device())?));
        Ok(Self {
            copies: copies.collect::<Result<_>>()?,
            target: None,
            arrays: Pool::default(),
            painter: LegendPainter::default(),
        })
    }

    pub(crate) fn capture(
        &mut self,
        frames: &mut FrameLoop,
        transfers: &mut Transfers,
        advance: Advance,
        options: &CaptureOptions,
    ) -> Result<DevicePicture> {
        let with_depth = options.with_depth;
        let mut legends = frames.legends(advance)?;
        let is_shared = frames.ring.shares_memory() && legends.is_empty();
        self.prepare_target(frames, is_shared, with_depth)?;
        // A window shows the refusals of its own frames.
        let first_checked = if frames.is_interactive { frames.ring.frames() } else { 0 };
        if is_shared && !frames.can_outgrow() && !frames.guesses_offsets() {
            self.draw(frames, advance, with_depth)?;
        } else {
            growth::until_whole(frames, |frames| self.draw(frames, advance, with_depth))?;
            if frames.narrow_last_frame_again()? {
                growth::until_whole(frames, |frames| self.draw(frames, Advance::Hold, with_depth))?;
            }
        }

        let [width, height] = frames.size().map(|side| side as usize);
        let colour_bytes = frames.renderer.target().bytes();
        let (address, device) = match self.target.as_mut().expect("it was prepared") {
            ReadbackTarget::Shared(outlet) => (outlet.block().address(), outlet.block().device()),
            ReadbackTarget::Host(buffer) => {
                legends.take_ranges(frames.findings(u64::MAX).as_deref());
                self.painter.paint(&mut buffer.mapped()[..colour_bytes as usize], frames.size(), &legends);
                (buffer.mapped().as_ptr() as u64, None)
            }
        };
        let mut gather = |offset, number: Number, axes: &[(usize, isize)], shape: Vec<usize>| -> Result<_> {
            let bytes = shape.iter().product::<usize>() * number.bytes();
            let block = self.arrays.take(bytes, || frames.ring.allocate(bytes as u64))?;
            // SAFETY: the axes lie inside the target, which is replaced only when all has finished, and they
            // fill the block.
            unsafe {
                let from = Source::from_raw(address + offset, device, number, axes)?;
                transfers.convert(
                    &frames.context,
                    &mut frames.ring,
                    &from,
                    Argument::Word(block.address()),
                    number,
                )?;
            }
            let array = DeviceArray::new(block, (number, shape), frames.ring.mark()?, &transfers.on_host);
            Ok(array.with_verdict(frames.renderer.refusals.latest()))
        };
        // Red is a pixel's third byte, and blue its first.
        let rgb = gather(2, Number::U8, &[(width * height, 4), (3, -1)], vec![height, width, 3])?;
        let depth = with_depth
            .then(|| gather(colour_bytes, Number::F32, &[(width * height, 1)], vec![height, width]));
        let depth = depth.transpose()?;
        frames.check_refusals(first_checked..)?;
        Ok(DevicePicture { rgb, depth, inputs: frames.input_files() })
    }

    fn prepare_target(&mut self, frames: &mut FrameLoop, is_shared: bool, with_depth: bool) -> Result<()> {
        if with_depth {
            frames.renderer.keep_depths()?;
        }
        let bytes = frames.renderer.target().bytes() * if with_depth { 2 } else { 1 };
        if !self.target.as_ref().is_some_and(|target| target.suits(is_shared, bytes)) {
            growth::finish(frames)?;
            self.target = Some(if is_shared {
                ReadbackTarget::Shared(frames.ring.outlet(bytes)?)
            } else {
                ReadbackTarget::Host(Buffer::new(frames.device(), bytes, Place::Host)?)
            });
        }
        Ok(())
    }

    fn draw(&mut self, frames: &mut FrameLoop, advance: Advance, with_depth: bool) -> Result<()> {
        let vulkan = frames.device().clone();
        let readback = self.target.as_ref().expect("it was prepared");
        frames.renderer.want_depths(with_depth);
        let drawn = frames.draw_and_post(advance, |LaunchedFrame { frame, mut commands, target, .. }| {
            let copy = &mut self.copies[frame.slot()];
            // SAFETY: the slot's last frame has finished, and the readback target has room and outlasts this
            // one.
            unsafe {
                copy.record(|device, commands| {
                    let write = |to: &Buffer| {
                        target.copy_picture(device, commands, to);
                        if with_depth {
                            target.copy_depths(device, commands, to);
                        }
                    };
                    match readback {
                        ReadbackTarget::Shared(outlet) => outlet.record(&vulkan, commands, write),
                        ReadbackTarget::Host(buffer) => {
                            Calls::count_read_back();
                            write(buffer);
                        }
                    }
                })?;
                commands.push(copy.raw());
                Ok(frame.submit(&commands, None)?)
            }
        });
        frames.renderer.want_depths(false);
        drawn
    }
}
