//! Launches the kernel that copies float colours, and judges their scale on the device.

use std::collections::{HashMap, hash_map::Entry};

use cugraft_error::Result;
use cugraft_formats::NumberExt;
use cugraft_interop::{Argument, Block, Kernels, Ring, Step};
use cugraft_kernels::{Request, Sources};

use super::convert::Staged;
use crate::context::Context;

/// These are as in `colours.cu`.
const THREADS: u32 = 256;
const TILE: u64 = 2048;
const TOTALS_BYTES: u64 = 128;
const HISTORY_BYTES: u64 = 32;

const HISTORIES_IN_PAGE: u32 = 4096;

/// How an array of float colours is to be judged.
#[derive(Clone, Copy)]
pub(crate) struct FloatColours {
    /// Whether each colour has a fourth number.
    pub(crate) has_alpha: bool,
    /// Whether it follows another in the same object, whose scale it may keep.
    pub(crate) has_history: bool,
}

pub(crate) struct ColourConverter {
    kernels: Kernels,
    /// One is enough, since launches follow each other on one stream.
    totals: Block,
    /// What the device knows of each buffer's earlier arrays, in pages.
    histories: HashMap<u32, Block>,
}

impl ColourConverter {
    pub(super) fn new(context: &Context, ring: &Ring) -> Result<Self> {
        let mut request = Request::new();
        request.kernel("cugraft::colours::gather", THREADS);
        let files = cugraft_assets::step_files().filter(|(name, _)| ["arrays", "colours"].contains(name));
        let text: String = files.map(|(_, text)| text).collect();
        Ok(Self {
            kernels: context.load(&Sources::from_text("cugraft/colours.cu", &text), &request)?,
            totals: zeros(ring, TOTALS_BYTES)?,
            histories: HashMap::new(),
        })
    }

    pub(super) fn resources(&self) -> (Kernels, Vec<Block>) {
        (self.kernels.clone(), self.histories.values().chain([&self.totals]).cloned().collect())
    }

    /// What the colours that were last copied to a buffer were judged to run to. All black is on no scale.
    ///
    /// # Safety
    ///
    /// The ring has finished.
    pub(crate) unsafe fn top_of_scale(&self, buffer: u32) -> Result<Option<f64>> {
        let Some(page) = self.histories.get(&(buffer / HISTORIES_IN_PAGE)) else { return Ok(None) };
        let mut histories =
            vec![[0_u32; HISTORY_BYTES as usize / 4]; (buffer % HISTORIES_IN_PAGE) as usize + 1];
        // SAFETY: the caller's promise.
        unsafe { page.read(bytemuck::cast_slice_mut(&mut histories)) }?;
        let [votes @ .., _, _, scale, _, _] = histories[histories.len() - 1];
        Ok((votes != [0; 3]).then(|| [1.0, 255.0, 65535.0][scale as usize]))
    }

    /// Writes floats from 0 to 1, between two of the ring's frames. The host does not wait. `buffer` is the
    /// store's number for the buffer that is written.
    ///
    /// # Safety
    ///
    /// `to` is a block's address, with room for all of `from`, which is not one repeated number.
    pub(crate) unsafe fn copy(
        &mut self,
        ring: &mut Ring,
        from: &Staged,
        colours: FloatColours,
        buffer: u32,
        to: u64,
    ) -> Result<()> {
        let from = &from.source;
        let count = from.count();
        if count == 0 {
            return Ok(());
        }
        let page = match self.histories.entry(buffer / HISTORIES_IN_PAGE) {
            Entry::Occupied(page) => page.into_mut(),
            Entry::Vacant(page) => page.insert(zeros(ring, u64::from(HISTORIES_IN_PAGE) * HISTORY_BYTES)?),
        };
        let history = page.address() + u64::from(buffer % HISTORIES_IN_PAGE) * HISTORY_BYTES;
        // The first two say that no argument comes from a parameter block.
        let words =
            [0, 0, to, self.totals.address(), history, colours.has_history.into(), colours.has_alpha.into()]
                .into_iter()
                .chain([from.address.unwrap_or(0), from.number.code(), count, from.scale.to_bits()])
                .chain(from.axes_as_words());
        let blocks = u32::try_from(count.div_ceil(TILE)).unwrap_or(u32::MAX);
        let step = Step::new("convert colours", 0, [blocks, 1, 1], [THREADS, 1, 1])
            .with_arguments(words.map(Argument::Word));
        // SAFETY: the caller's promise for `to`, and the source's for `from`.
        Ok(unsafe { ring.launch_between(&self.kernels, &step) }?)
    }
}

fn zeros(ring: &Ring, bytes: u64) -> Result<Block> {
    let block = ring.allocate(bytes)?;
    // SAFETY: nothing else has the block yet.
    unsafe { block.write(&vec![0; block.bytes()]) }?;
    Ok(block)
}
