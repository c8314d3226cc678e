//! Leaves a frame's picture with the kernels. Vulkan copies it to memory that they share, and a kernel makes an array of that.

use cugraft_interop::{
    Argument, Calls, Outlet,
    vulkan::{Buffer, Place},
};

use super::{Launched, Session};
use crate::{DeviceArray, DevicePicture, Number, Result, Source, arrays::Pool};

/// What [`Session::capture_on_device`] takes besides the colours. By default, nothing.
#[derive(Clone, Debug, Default)]
pub struct CaptureOptions {
    with_depth: bool,
}

impl CaptureOptions {
    /// Whether the picture has a [depth](DevicePicture::depth).
    #[must_use]
    pub fn depth(self, with_depth: bool) -> Self {
        Self { with_depth }
    }
}

/// Where Vulkan puts the picture's four bytes a pixel, and after them the depths'.
enum Landing {
    Shared(Outlet),
    /// For kernels that share nothing with Vulkan, and for a picture whose legends the host must paint.
    Host(Buffer),
}

#[derive(Default)]
pub(super) struct DeviceCaptures {
    /// With its size. The kernel that reads it comes before the next frame on one stream, so one is enough.
    landing: Option<(Landing, u64)>,
    arrays: Pool,
}

impl Session {
    /// Runs and draws the next frame, and leaves its picture on the device. On a GPU the host does not wait, unless the scene
    /// has legends or sizes that grow, or [shares no memory](Self::shares_memory).
    ///
    /// So a frame that is too much work to draw may not fail here. Its picture then has magenta stripes and depths of
    /// NaN, and copying it to the host fails, or else the session's next capture or wait does.
    ///
    /// The memory of a dropped picture is used again, so first [wait](Self::wait_for_stream) for any stream that may still read one.
    pub fn capture_on_device(&mut self, options: &CaptureOptions) -> Result<DevicePicture> {
        let CaptureOptions { with_depth } = *options;
        let legends = self.legends()?;
        let is_shared = self.ring.shares_memory() && legends.is_empty();
        self.prepare_landing(is_shared, with_depth)?;
        // A window shows the refusals of its own frames.
        let first = if self.recipe.is_live { self.ring.frames() } else { 0 };
        let draw = |session: &mut Self| session.draw_to_landing(with_depth);
        if is_shared && self.blueprint.growing.is_empty() { draw(self) } else { self.until_whole(draw) }?;

        let size = self.renderer.target().size();
        let ([width, height], bytes) = (size.map(|side| side as usize), self.renderer.target().bytes());
        let (address, device) = match &mut self.device_captures.landing.as_mut().expect("it was prepared").0 {
            Landing::Shared(outlet) => (outlet.block().address(), outlet.block().device()),
            Landing::Host(buffer) => {
                self.captures.paint(&mut buffer.mapped()[..bytes as usize], size, &legends);
                (buffer.mapped().as_ptr() as u64, None)
            }
        };
        let mut gather = |offset, number: Number, axes: &[(usize, isize)], shape: Vec<usize>| -> Result<_> {
            let bytes = shape.iter().product::<usize>() * number.bytes();
            let block = self.device_captures.arrays.take(bytes, || self.ring.allocate(bytes as u64))?;
            // SAFETY: the axes lie inside the landing, which is replaced only when all has finished, and fill the block.
            unsafe {
                let from = Source::from_raw(address + offset, device, number, axes)?;
                self.convert(&from, Argument::Word(block.address()), number)?;
            }
            let array = DeviceArray::new(block, (number, shape), self.ring.mark()?, &self.sharing.on_host);
            Ok(array.with_verdict(self.renderer.refusals.latest()))
        };
        // Red is a pixel's third byte, and blue its first.
        let rgb = gather(2, Number::U8, &[(width * height, 4), (3, -1)], vec![height, width, 3])?;
        let depth =
            with_depth.then(|| gather(bytes, Number::F32, &[(width * height, 1)], vec![height, width]));
        let depth = depth.transpose()?;
        self.check_refusals(first..)?;
        Ok(DevicePicture { rgb, depth, inputs: self.input_files() })
    }

    fn prepare_landing(&mut self, is_shared: bool, with_depth: bool) -> Result<()> {
        if with_depth && !self.renderer.target().has_depths() {
            self.finish()?;
            self.renderer.keep_depths(&self.blueprint)?;
        }
        let bytes = self.renderer.target().bytes() * if with_depth { 2 } else { 1 };
        let suits = |(landing, room): &(Landing, u64)| {
            matches!(landing, Landing::Shared(_)) == is_shared && *room >= bytes
        };
        if !self.device_captures.landing.as_ref().is_some_and(suits) {
            self.finish()?;
            let landing = match is_shared {
                true => Landing::Shared(self.ring.outlet(bytes)?),
                false => Landing::Host(Buffer::new(&self.device, bytes, Place::Host)?),
            };
            self.device_captures.landing = Some((landing, bytes));
        }
        Ok(())
    }

    fn draw_to_landing(&mut self, with_depth: bool) -> Result<()> {
        let vulkan = self.device.clone();
        self.renderer.want_depths(with_depth);
        let drawn =
            self.show(true, |Launched { frame, mut commands, target, captures, device_captures, .. }| {
                let (copy, (landing, _)) = (
                    captures.commands_of(&frame),
                    device_captures.landing.as_ref().expect("it was prepared"),
                );
                // SAFETY: the slot's last frame has finished, and the landing has room and outlasts this one.
                unsafe {
                    copy.record(|device, commands| {
                        let write = |to: &Buffer| {
                            target.copy_picture(device, commands, to);
                            if with_depth {
                                target.copy_depths(device, commands, to);
                            }
                        };
                        match landing {
                            Landing::Shared(outlet) => outlet.record(&vulkan, commands, write),
                            Landing::Host(buffer) => {
                                Calls::count_read_back();
                                write(buffer);
                            }
                        }
                    })?;
                    commands.push(copy.raw());
                    Ok(frame.submit(&commands, None)?)
                }
            });
        self.renderer.want_depths(false);
        drawn
    }
}
