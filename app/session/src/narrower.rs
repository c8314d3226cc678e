//! Launches the kernels of `narrow.cu` between two frames.

use cugraft_error::Result;
use cugraft_formats::{Number, NumberExt, RowLayout};
use cugraft_interop::{Argument, Block, Kernels, Ring, Step};
use cugraft_kernels::{Request, Sources};
use cugraft_world::{MATRIX_LANES, Narrowing, RowSample};

use crate::context::Context;

const THREADS: u32 = 256;

/// The kernels, in the order that they are requested in.
#[derive(Clone, Copy)]
enum Kernel {
    Narrow,
    Collect,
    FindChange,
}

/// An array that the kernels can read.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    /// A buffer, or a block's address.
    pub(crate) first: Argument,
    pub(crate) layout: &'a RowLayout,
    pub(crate) count: u64,
}

pub(crate) struct Narrower {
    kernels: Kernels,
    /// The buckets of a sample, which are zeros between calls.
    keys: Block,
    /// What a kernel tells the host.
    answer: Block,
}

/// A session's narrower, which is compiled when first needed.
#[derive(Default)]
pub(crate) struct LazyNarrower(Option<Narrower>);

impl LazyNarrower {
    pub(crate) fn get(&mut self, context: &Context, ring: &Ring) -> Result<&Narrower> {
        Ok(match &mut self.0 {
            Some(narrower) => narrower,
            empty => empty.insert(Narrower::new(context, ring)?),
        })
    }
}

impl Narrower {
    fn new(context: &Context, ring: &Ring) -> Result<Self> {
        let mut request = Request::new();
        for name in ["narrow", "collect", "find_change"] {
            request.kernel(&format!("cugraft::narrow::{name}"), THREADS);
        }
        let (_, text) =
            cugraft_assets::step_files().find(|(name, _)| *name == "narrow").expect("it is built in");
        let keys = ring.allocate((RowSample::DEVICE_KEYS * size_of::<u64>()) as u64)?;
        // SAFETY: the block is new.
        unsafe { keys.write(&vec![0; keys.bytes()]) }?;
        Ok(Self {
            kernels: context.load(&Sources::from_text("cugraft/narrow.cu", text), &request)?,
            keys,
            answer: ring.allocate((RowSample::ROWS * MATRIX_LANES * size_of::<f64>()) as u64)?,
        })
    }

    /// Writes a float to `to` for each number of `rows`. On a GPU the host does not wait.
    ///
    /// # Safety
    ///
    /// `rows` can be read and `to` has room, until the kernel has run.
    pub(crate) unsafe fn narrow(
        &self,
        ring: &mut Ring,
        rows: Rows,
        to: Argument,
        by: &Narrowing,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.read_rows(ring, rows, Some(to), by) }
    }

    /// Waits for every frame, and samples `rows`.
    ///
    /// # Safety
    ///
    /// `rows` can be read.
    pub(crate) unsafe fn sample(&self, ring: &mut Ring, rows: Rows) -> Result<RowSample> {
        // This wait can be interrupted, and the later one is then short.
        ring.finish()?;
        let own = [&self.answer, &self.keys].map(|block| Argument::Word(block.address()));
        let arguments =
            own.into_iter().chain([rows.first]).chain(rows.layout.arguments().map(Argument::Word));
        let mut numbers = vec![0.0; RowSample::ROWS * rows.layout.lanes.len()];
        // SAFETY: the caller's promise, and the two blocks have room.
        unsafe {
            self.read_rows(ring, rows, None, &Narrowing::IDENTITY)?;
            self.launch(ring, Kernel::Collect, RowSample::ROWS as u64, arguments)?;
            self.answer.read(bytemuck::cast_slice_mut(&mut numbers))?;
        }
        Ok(RowSample::from_numbers(numbers))
    }

    /// Waits for every frame, and says whether any of `floats` is not what its number in `originals`
    /// rounds to. Those have 64 bits.
    ///
    /// # Safety
    ///
    /// Both have `count` numbers.
    pub(crate) unsafe fn differ(
        &self,
        ring: &mut Ring,
        floats: Argument,
        originals: Argument,
        number: Number,
        count: u64,
    ) -> Result<bool> {
        ring.finish()?;
        let [answer, kind, words] = [self.answer.address(), number.code(), count].map(Argument::Word);
        let mut flag = [0; 4];
        // SAFETY: the caller's promise, and nothing else uses the answer.
        unsafe {
            self.answer.write(&flag)?;
            self.launch(ring, Kernel::FindChange, count, [answer, floats, originals, kind, words])?;
            self.answer.read(&mut flag)?;
        }
        Ok(flag != [0; 4])
    }

    /// Narrows `rows` into `to`, or without that fills the keys.
    unsafe fn read_rows(
        &self,
        ring: &mut Ring,
        rows: Rows,
        to: Option<Argument>,
        by: &Narrowing,
    ) -> Result<()> {
        let pointers = [to.unwrap_or(Argument::Word(0)), Argument::Word(self.keys.address()), rows.first];
        let words = rows.layout.arguments().into_iter().chain([rows.count, to.is_none().into()]);
        let words = words.chain(by.arguments().map(f64::to_bits)).map(Argument::Word);
        // SAFETY: the caller's promise.
        unsafe { self.launch(ring, Kernel::Narrow, rows.count, pointers.into_iter().chain(words)) }
    }

    unsafe fn launch(
        &self,
        ring: &mut Ring,
        kernel: Kernel,
        threads: u64,
        arguments: impl IntoIterator<Item = Argument>,
    ) -> Result<()> {
        if threads == 0 {
            return Ok(());
        }
        let blocks = u32::try_from(threads.div_ceil(THREADS.into())).unwrap_or(u32::MAX);
        // The first two say that no argument comes from a parameter block.
        let step = Step::new("narrow doubles", kernel as usize, [blocks, 1, 1], [THREADS, 1, 1])
            .with_arguments([Argument::Word(0), Argument::Word(0)])
            .with_arguments(arguments);
        // SAFETY: the caller's promise.
        Ok(unsafe { ring.launch_on_last_frame(&self.kernels, &step) }?)
    }
}
