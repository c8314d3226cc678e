//! Compiles and launches the kernels of derived geometry, and gives them memory.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Argument, Block, Kernels, Ring, Step, Visibility};
use cugraft_kernels::{Request, Sources};
use cugraft_world::BufferHandle;

use crate::{
    overflow::Overflow,
    store::{BufferStore, Contents, Fill},
};

/// The threads in every block. It is `THREADS` in `prefix.cu`.
pub(super) const THREADS: u32 = 256;

/// Some kernels of the reusable steps, which are compiled together.
pub(super) struct Program {
    pub(super) name: &'static str,
    /// The files in `assets/steps` that have them.
    pub(super) files: &'static [&'static str],
    /// Their names in the namespace `cugraft`.
    pub(super) kernels: &'static [&'static str],
}

/// What all of a session's derived geometry shares.
#[derive(Default)]
pub struct DerivedKernels {
    /// By the program's name.
    loaded: Vec<(&'static str, Kernels)>,
    /// One is enough, since launches follow each other on one stream.
    scratch: Option<BufferHandle>,
    /// The triangles of each of the 256 cases of marching cubes.
    pub(super) case_table: Option<Block>,
    /// For [`Overflow::veto`].
    pub(crate) veto: Option<Block>,
    /// Whether an isosurface gets room to grow, as a later recorded frame needs.
    pub(crate) keeps_headroom: bool,
    /// While a frame is recorded: where its isosurfaces say that they have outgrown their buffers.
    pub(crate) overflow: Option<Arc<Overflow>>,
}

impl DerivedKernels {
    /// What a graph must keep, besides the store's buffers.
    pub(crate) fn resources(&self) -> impl Send + use<> {
        (self.loaded.clone(), self.case_table.clone())
    }
}

/// The parts of a session that deriving geometry uses.
pub struct Deriver<'a> {
    /// Its stream runs the kernels.
    pub ring: &'a mut Ring,
    /// It has the inputs, and takes the outputs.
    pub store: &'a mut BufferStore,
    /// What earlier calls have compiled and allocated.
    pub kernels: &'a mut DerivedKernels,
    /// Compiles kernels, and loads them where the ring's run.
    pub load: &'a dyn Fn(&Sources, &Request) -> Result<Kernels>,
}

impl Deriver<'_> {
    /// Queues one of the program's kernels, with at least `threads` threads. The first launch compiles it.
    ///
    /// # Safety
    ///
    /// `arguments` suit the kernel, and keep it inside blocks of the ring.
    pub(super) unsafe fn launch(
        &mut self,
        program: &Program,
        kernel: &str,
        threads: u64,
        arguments: &[u64],
    ) -> Result<()> {
        let loaded = &mut self.kernels.loaded;
        let (_, kernels) = match loaded.iter().position(|(name, _)| *name == program.name) {
            Some(index) => &loaded[index],
            None => &*loaded.push_mut((program.name, (self.load)(&program.sources(), &program.request())?)),
        };
        let index = program.kernels.iter().position(|name| *name == kernel).expect("the program has it");
        let blocks = u32::try_from(threads.div_ceil(THREADS.into())).unwrap_or(u32::MAX);
        // The first two words say that no argument comes from a parameter block.
        let words = [0, 0].iter().chain(arguments).copied().map(Argument::Word);
        let step = Step::new(kernel, index, [blocks, 1, 1], [THREADS, 1, 1]).with_arguments(words);
        // SAFETY: the caller's promise.
        Ok(unsafe { self.ring.launch_between(kernels, &step) }?)
    }

    /// At least `bytes` of memory, of which the first `zeroed` are zeros. It is good until the next call.
    pub(super) fn scratch(&mut self, bytes: u64, zeroed: u64) -> Result<Block> {
        let mut scratch = self.kernels.scratch;
        let handle = self.reserve(&mut scratch, bytes, Visibility::KernelsOnly)?;
        self.kernels.scratch = scratch;
        let block = self.store.block(handle).clone();
        self.ring.clear_block(&block, 0..zeroed as usize)?;
        Ok(block)
    }

    /// Allocates or grows a buffer that is about to be overwritten.
    pub(super) fn reserve(
        &mut self,
        buffer: &mut Option<BufferHandle>,
        bytes: u64,
        visibility: Visibility,
    ) -> Result<BufferHandle> {
        let Some(handle) = *buffer else {
            return Ok(*buffer.insert(self.store.allocate(self.ring, bytes, visibility, Fill::Unset)?));
        };
        self.store.reserve(self.ring, handle, bytes, Contents::Discard)?;
        Ok(handle)
    }

    /// The address of a buffer of which a kernel will read `bytes`. `what` names it in the error.
    pub(super) fn input(&self, what: &str, handle: BufferHandle, bytes: u64) -> Result<u64> {
        let region = self.store.region(handle).expect("the input is one of the store's");
        let capacity = region.bytes;
        if capacity < bytes {
            return Err(Error::input(format!(
                "the buffer of {what} has {capacity} bytes, and needs {bytes}"
            )));
        }
        Ok(region.address)
    }
}

impl Program {
    fn sources(&self) -> Sources {
        let files = cugraft_assets::step_files().filter(|(name, _)| self.files.contains(name));
        let text: String = files.map(|(_, text)| text).collect();
        Sources::from_text(&format!("cugraft/{}.cu", self.name), &text)
    }

    fn request(&self) -> Request {
        let mut request = Request::new();
        for name in self.kernels {
            request.kernel(&format!("cugraft::{name}"), THREADS);
        }
        request
    }
}
