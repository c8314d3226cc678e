//! Launches the kernel that copies an array of any type and layout.

use std::sync::OnceLock;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Number, NumberExt};
use cugraft_interop::{Argument, Block, Kernels, Ring, Step};
use cugraft_kernels::{Request, Sources};

use super::{pool::Pool, source::Source};
use crate::context::Context;

const THREADS: u32 = 256;

/// The kernels, in the order that they are requested in.
#[derive(Clone, Copy)]
enum Kernel {
    Gather,
    FindMisfit,
}

/// An array that the kernels can read.
pub(crate) struct Staged<'a> {
    pub(super) source: Source<'a>,
    /// Holding it keeps the pool from giving it to another array.
    _staging: Option<Block>,
}

pub struct Converter {
    context: Context,
    /// Compiled when first launched. Staging needs none.
    kernels: OnceLock<Kernels>,
    /// The CUDA device's ordinal.
    device: Option<usize>,
    /// What host arrays go through on their way to it.
    staging: Pool,
    /// The word in which a check answers.
    answers: Pool,
}

impl Converter {
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            kernels: OnceLock::new(),
            device: context.compute.ordinal(),
            staging: Pool::default(),
            answers: Pool::default(),
        }
    }

    fn kernels(&self) -> Result<&Kernels> {
        if let Some(kernels) = self.kernels.get() {
            return Ok(kernels);
        }
        let mut request = Request::new();
        request.kernel("cugraft::arrays::gather", THREADS);
        request.kernel("cugraft::arrays::find_misfit", THREADS);
        let (_, text) =
            cugraft_assets::step_files().find(|(name, _)| *name == "arrays").expect("it is built in");
        let kernels = self.context.load(&Sources::from_text("cugraft/arrays.cu", text), &request)?;
        Ok(self.kernels.get_or_init(|| kernels))
    }

    pub(super) fn resources(&self) -> Option<Kernels> {
        self.kernels.get().cloned()
    }

    /// Copies a host array to the GPU, if the kernels run on one.
    pub(crate) fn stage<'a>(&self, ring: &mut Ring, from: &Source<'a>) -> Result<Staged<'a>> {
        let is_empty = from.count() == 0;
        if from.device.is_some() && from.device != self.device && !is_empty {
            let place = |device: Option<usize>| {
                device.map_or("the CPU".into(), |ordinal| format!("CUDA device {ordinal}"))
            };
            let [own, other] = [self.device, from.device].map(place);
            return Err(Error::input(format!("the array is on {other}, but the kernels run on {own}")));
        }
        let Some(first) = from.address.filter(|_| from.device != self.device && !is_empty) else {
            return Ok(Staged { source: from.clone(), _staging: None });
        };
        ring.check_not_recording("copy an array from the host")?;
        if let Some(packed) = from.packed() {
            return self.stage(ring, &packed);
        }
        let extent = from.extent();
        let bytes = extent.end.abs_diff(extent.start) as usize;
        // Sizes that differ a little then share a block. Its next write follows this kernel on one stream.
        let room = bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(1));
        let staging = self.staging.take(room, || ring.allocate(room as u64))?;
        // SAFETY: the source promises that these bytes can be read, and the block is on a GPU.
        unsafe {
            staging.write(std::slice::from_raw_parts(first.wrapping_add_signed(extent.start) as _, bytes))
        }?;
        let source = from.moved_to(staging.address() + extent.start.unsigned_abs(), self.device);
        Ok(Staged { source, _staging: Some(staging) })
    }

    /// Runs between two of the ring's frames. If a number does not fit, nothing is written.
    ///
    /// # Safety
    ///
    /// `to` is a buffer or a block's address, with room for all of `from`.
    pub(crate) unsafe fn copy(
        &self,
        ring: &mut Ring,
        from: &Staged,
        to: Argument,
        number: Number,
    ) -> Result<()> {
        let from = &from.source;
        if from.count() == 0 {
            return Ok(());
        }
        if from.may_not_fit(number)
            && let Some((index, value)) = self.first_misfit(ring, from, number)?
        {
            let name = number.name();
            return Err(Error::input(format!(
                "the array's number {index} is {value:?}, which does not fit in {name}"
            )));
        }
        // SAFETY: the caller's promise.
        unsafe { self.launch(ring, Kernel::Gather, from, to, number) }
    }

    /// The index and the value of the first number that does not fit. It waits for the answer, unless the
    /// source is one repeated number. `from` is where the kernels can read it.
    fn first_misfit(&self, ring: &mut Ring, from: &Source, number: Number) -> Result<Option<(u64, f64)>> {
        if from.address.is_none() {
            return Ok((!number.holds(from.scale)).then_some((0, from.scale)));
        }
        // This wait can be interrupted, and the later ones are then short.
        ring.finish()?;
        let answer = self.answers.take(size_of::<u64>(), || ring.allocate(size_of::<u64>() as u64))?;
        let mut ask = |kernel, from: &Source, number| -> Result<[u8; 8]> {
            let mut word = [u8::MAX; 8];
            // SAFETY: either kernel writes one word here, and the block is this call's alone.
            unsafe {
                answer.write(&word)?;
                self.launch(ring, kernel, from, Argument::Word(answer.address()), number)?;
                answer.read(&mut word)?;
            }
            Ok(word)
        };
        let index = u64::from_le_bytes(ask(Kernel::FindMisfit, from, number)?);
        if index == u64::MAX {
            return Ok(None);
        }
        Ok(Some((index, f64::from_le_bytes(ask(Kernel::Gather, &from.only(index), Number::F64)?))))
    }

    /// # Safety
    ///
    /// `from` is where the kernels can read it, and `to` has room for what the kernel writes.
    unsafe fn launch(
        &self,
        ring: &mut Ring,
        kernel: Kernel,
        from: &Source,
        to: Argument,
        number: Number,
    ) -> Result<()> {
        let count = from.count();
        let (least, most) = number.range().unwrap_or_default();
        let last: &[u64] = match kernel {
            Kernel::Gather => &[from.address.is_some().into()],
            Kernel::FindMisfit => &[least as u64, most],
        };
        let words =
            [number.code(), from.address.unwrap_or(0), from.number.code(), count, from.scale.to_bits()]
                .into_iter()
                .chain(from.axes_as_words())
                .chain(last.iter().copied());
        let blocks = u32::try_from(count.div_ceil(THREADS.into())).unwrap_or(u32::MAX);
        // The first two say that no argument comes from a parameter block.
        let step = Step::new("convert an array", kernel as usize, [blocks, 1, 1], [THREADS, 1, 1])
            .with_arguments([Argument::Word(0), Argument::Word(0), to])
            .with_arguments(words.map(Argument::Word));
        // SAFETY: the caller's promise for `to`, and the source's for `from`.
        Ok(unsafe { ring.launch_between(self.kernels()?, &step) }?)
    }
}
