//! Leaves a frame's picture where the kernels run. Where kernels draw, they write its arrays themselves. Otherwise
//! it goes through [`Staging`], a piece of a batch at a time, and a kernel fills the arrays from that.

use std::sync::Arc;

use cugraft_error::Result;
use cugraft_formats::Number;
use cugraft_interop::{Argument, Block, Mark};
use cugraft_render::{
    refusals::Verdict,
    request::{Outputs, Request},
};
use cugraft_shaders::{BGRA, RGB, RGBA};

use super::{capture_options::CaptureOptions, staging::Staging};
use crate::{
    arrays::{DeviceArray, DevicePicture, Pool, Source, Transfers},
    frames::{Advance, FrameLoop, recording},
    growth,
    overflow::Overflow,
};

/// The type and the count of a pixel's numbers, in the colours, the depths, the normals and the ids.
const CHANNELS: [(Number, usize); 4] =
    [(Number::U8, 3), (Number::F32, 1), (Number::F32, 3), (Number::I32, 1)];

/// The memory of a picture's arrays, in the order of [`CHANNELS`].
pub(super) struct Blocks {
    memory: [Option<Block>; 4],
    /// Whether the colours have a fourth byte.
    has_alpha: bool,
}

impl Blocks {
    fn channels(&self) -> [(Number, usize); 4] {
        let mut channels = CHANNELS;
        channels[0].1 += usize::from(self.has_alpha);
        channels
    }

    pub(super) fn outputs(&self) -> Outputs {
        let [pixels, depths, normals, ids] =
            self.memory.each_ref().map(|it| it.as_ref().map_or(0, Block::address));
        let pixel_format = if self.has_alpha { RGBA } else { RGB };
        Outputs { pixels, pixel_format, depths, normals, ids, ..Outputs::default() }
    }

    /// Those that are taken at the pixels' centres, each with its channel.
    pub(super) fn centres(&self) -> impl Iterator<Item = (Block, (Number, usize))> {
        self.memory
            .iter()
            .zip(CHANNELS)
            .skip(1)
            .filter_map(|(block, channel)| Some((block.clone()?, channel)))
    }

    /// Where each starts in staging memory that holds so many pixels, and where the last ends.
    fn staged_offsets(&self, pixels: u64) -> ([u64; 4], u64) {
        let mut end = 0;
        let offsets = std::array::from_fn(|index| {
            let offset = end;
            let words = if index == 0 { 1 } else { CHANNELS[index].1 as u64 };
            end += self.memory[index].as_ref().map_or(0, |_| 4 * words * pixels);
            offset
        });
        (offsets, end)
    }
}

/// The parts of a session that a picture is made with.
pub(crate) struct Capture<'a> {
    pub(crate) frames: &'a mut FrameLoop,
    pub(crate) transfers: &'a mut Transfers,
    pub(crate) options: &'a CaptureOptions,
}

impl Capture<'_> {
    /// The length of the batch's axis, if it has one.
    fn batch(&self) -> Option<usize> {
        self.frames.objects.view.batch.as_ref()?.count()
    }

    pub(super) fn views(&self) -> u32 {
        self.batch().unwrap_or(1) as u32
    }

    pub(super) fn pixels_in_view(&self) -> u64 {
        self.frames.renderer.target().bytes() / 4
    }

    /// For all the views, written straight to `blocks`.
    pub(super) fn request(&self, blocks: &Blocks) -> Request {
        Request {
            has_one_sample: !self.options.antialias,
            views: Some((0, self.views())),
            outputs: blocks.outputs(),
            keeps_alpha: blocks.has_alpha,
            is_standalone: self.frames.diagnostics.omissions.is_standalone,
            ..Request::default()
        }
    }

    /// Has `draw` run a frame with this request, and again if that was not whole. With `waits`, the frame has
    /// finished afterwards.
    pub(super) fn run(
        &mut self,
        request: Request,
        advance: Advance,
        waits: bool,
        mut draw: impl FnMut(&mut FrameLoop, Advance) -> Result<()>,
    ) -> Result<()> {
        let frames = &mut *self.frames;
        let mut draw = |frames: &mut FrameLoop, advance| {
            frames.renderer.request = request;
            let drawn = draw(frames, advance);
            frames.renderer.request = Request::default();
            drawn
        };
        if !waits && !frames.can_outgrow() && !frames.guesses_offsets() {
            return draw(frames, advance);
        }
        growth::until_whole(frames, |frames| draw(frames, advance))?;
        if frames.narrow_last_frame_again()? {
            growth::until_whole(frames, |frames| draw(frames, Advance::Hold))?;
        }
        Ok(())
    }

    fn picture(
        &self,
        blocks: Blocks,
        ready: Mark,
        verdict: Option<Arc<Verdict>>,
        overflow: Option<Arc<Overflow>>,
    ) -> DevicePicture {
        let [width, height] = self.frames.size().map(|side| side as usize);
        let mut channels = blocks.channels().into_iter();
        let [rgb, depth, normals, ids] = blocks.memory.map(|block| {
            let (number, count) = channels.next()?;
            let shape = self.batch().into_iter().chain([height, width]).chain((count > 1).then_some(count));
            let array =
                DeviceArray::new(block?, (number, shape.collect()), ready.clone(), &self.transfers.on_host);
            Some(array.with_verdict(verdict.clone(), overflow.clone()))
        });
        DevicePicture {
            rgb: rgb.expect("colours always come"),
            depth,
            normals,
            ids,
            inputs: self.frames.input_files(),
        }
    }
}

#[derive(Default)]
pub(crate) struct DevicePictures {
    staging: Option<Staging>,
    arrays: Pool,
}

impl DevicePictures {
    pub(crate) fn capture(&mut self, mut capture: Capture, advance: Advance) -> Result<DevicePicture> {
        let blocks = self.blocks(&mut capture)?;
        let request = capture.request(&blocks);
        self.draw(capture, blocks, request, advance)
    }

    /// Draws with a request that is for `blocks`.
    pub(super) fn draw(
        &mut self,
        mut capture: Capture,
        blocks: Blocks,
        request: Request,
        advance: Advance,
    ) -> Result<DevicePicture> {
        let frames = &mut *capture.frames;
        // A window shows the refusals of its own frames.
        let first_checked = if frames.is_interactive { frames.ring.frames() } else { 0 };
        if frames.device().vulkan().is_none() && !frames.has_post() {
            capture.run(request, advance, false, |frames, advance| {
                frames.draw_and_post(advance, |it| it.submit())
            })?;
        } else {
            self.draw_in_pieces(&mut capture, &blocks, request, advance)?;
        }
        let ready = capture.frames.ring.mark()?;
        let picture = capture.picture(blocks, ready, capture.frames.renderer.refusals.latest(), None);
        capture.frames.check_refusals(first_checked..)?;
        Ok(picture)
    }

    /// Draws in the graph that the ring is recording in. The graph must keep the second result.
    pub(crate) fn record(&mut self, mut capture: Capture) -> Result<(DevicePicture, Box<dyn Send>)> {
        let blocks = self.blocks(&mut capture)?;
        let request = capture.request(&blocks);
        let (recorded, overflow) = recording::record(capture.frames, request)?;
        let ready = capture.frames.ring.mark()?;
        let picture = capture.picture(blocks, ready, Some(recorded.verdict.clone()), Some(overflow));
        Ok((picture.clone(), Box::new((picture, recorded))))
    }

    pub(super) fn blocks(&mut self, capture: &mut Capture) -> Result<Blocks> {
        let CaptureOptions { with_depth, with_normals, with_ids, .. } = *capture.options;
        let pixels = capture.pixels_in_view() as usize * capture.views() as usize;
        let has_alpha = capture.frames.world.lighting.is_background_transparent;
        let mut blocks = Blocks { memory: Default::default(), has_alpha };
        for (index, is_wanted) in [true, with_depth, with_normals, with_ids].into_iter().enumerate() {
            let (number, count) = blocks.channels()[index];
            let take = || self.take(capture.frames, pixels * count * number.bytes());
            blocks.memory[index] = is_wanted.then(take).transpose()?;
        }
        Ok(blocks)
    }

    pub(super) fn take(&self, frames: &mut FrameLoop, bytes: usize) -> Result<Block> {
        self.arrays.take(bytes, || frames.ring.allocate(bytes as u64))
    }

    fn draw_in_pieces(
        &mut self,
        capture: &mut Capture,
        blocks: &Blocks,
        request: Request,
        mut advance: Advance,
    ) -> Result<()> {
        let (views, pixels_in_view) = (capture.views(), capture.pixels_in_view());
        let device = capture.frames.device().clone();
        let has_post = capture.frames.has_post();
        let is_on_host = device.vulkan().is_some() && !capture.frames.ring.shares_memory();
        let mut first = 0;
        while first < views {
            // Only a frame tells how many views a piece can have. A joined picture's shares are laid out as one.
            let most = if request.join.is_some() {
                views
            } else if first == 0 {
                1
            } else {
                capture.frames.renderer.views_in_piece()
            };
            let count = most.min(views - first);
            let pixels = u64::from(count) * pixels_in_view;
            let (offsets, bytes) = blocks.staged_offsets(pixels);
            let staging = Staging::provide(&mut self.staging, capture.frames, bytes, is_on_host)?;
            let Outputs { depths, normals, ids, .. } = request.outputs;
            let staged =
                |index: usize, own: u64| if own == 0 { 0 } else { staging.address() + offsets[index] };
            let outputs = Outputs {
                pixels: staged(0, (!has_post).into()),
                pixel_format: if blocks.has_alpha { RGBA } else { BGRA },
                depths: staged(1, depths),
                normals: staged(2, normals),
                ids: staged(3, ids),
                ..Outputs::default()
            };
            // One verdict stands for the picture, so each piece's but the last is awaited.
            let waits = is_on_host || first + count < views;
            capture.run(
                Request { views: Some((first, count)), outputs, ..request },
                advance,
                waits,
                |frames, advance| {
                    frames
                        .draw_and_post(advance, |launched| staging.submit(launched, &device, bytes, has_post))
                },
            )?;
            let (address, own_device) = staging.landed(capture.frames.compute().ordinal());
            let are_drawn = [true, depths != 0, normals != 0, ids != 0];
            for (index, block) in blocks.memory.iter().enumerate() {
                let Some(block) = block.as_ref().filter(|_| are_drawn[index]) else { continue };
                let (number, count) = blocks.channels()[index];
                // With no alpha, red is a pixel's third byte, and blue its first.
                let (offset, axes) = match index {
                    0 if !blocks.has_alpha => (2, vec![(pixels as usize, 4), (3, -1)]),
                    _ => (offsets[index], vec![(pixels as usize * count, 1)]),
                };
                let to =
                    block.address() + u64::from(first) * pixels_in_view * (count * number.bytes()) as u64;
                let FrameLoop { context, ring, .. } = capture.frames;
                // SAFETY: the axes lie inside the landing, which is replaced only when all has finished, and the
                // block has room for every view.
                unsafe {
                    let from = Source::from_raw(address + offset, own_device, number, &axes)?;
                    capture.transfers.convert(context, ring, &from, Argument::Word(to), number)?;
                }
            }
            first += count;
            advance = Advance::Hold;
        }
        Ok(())
    }
}
