//! What steps are lowered to: launches, and the branches and loops that the device decides.

use super::declared::DeclaredBuffer;
use crate::{
    expression::Number,
    location::{Located, Location, Name},
};

/// The block for a launch of one, two or three dimensions that does not give one: 256 threads.
pub(crate) const DEFAULT_BLOCKS: [[u32; 3]; 3] = [[256, 1, 1], [16, 16, 1], [8, 8, 4]];

/// One bit of a word says whether each is in the parameter block.
pub(crate) const MAX_WORDS: usize = 64;
/// In that word, the bit that says that a kernel with fewer waits for the one before it by itself.
pub(crate) const WAITS_ITSELF: u64 = 1 << (MAX_WORDS - 1);
/// No GPU gives a block more shared memory.
pub(crate) const MAX_SHARED_BYTES: u32 = 227 * 1024;

/// All of a scene's tasks, by when they run.
#[derive(Default)]
pub(crate) struct Tasks {
    /// Those that fill the library's tables, before all else.
    pub(crate) tables: Vec<Task>,
    pub(crate) pointer_tables: Vec<PointerTable>,
    /// For each type of pointer that a buffer holds, the indices in the request of `T*` and of `const T*`.
    pub(crate) pointer_types: Vec<[usize; 2]>,
    /// Those that set the kernels' variables, before `once` and before each frame.
    pub(crate) constants: Vec<Launch>,
    pub(crate) once: Vec<Task>,
    pub(crate) frame: Vec<Task>,
    pub(crate) post: Vec<Task>,
}

pub(crate) enum Task {
    Launch(Launch),
    /// `condition` is what the flag is set from, unless a kernel of the scene's sets it.
    If {
        flag: Name,
        condition: Option<Number>,
        then: Vec<Task>,
        otherwise: Vec<Task>,
    },
    While {
        flag: Name,
        cap: u32,
        body: Vec<Task>,
    },
}

pub(crate) struct Launch {
    /// What graphs and messages call it.
    pub(crate) name: String,
    /// An index into the request.
    pub(crate) kernel: usize,
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    /// Whether the kernel calls `cudaGridDependencySynchronize`, so that its entry point need not.
    pub(crate) waits_itself: bool,
    pub(crate) words: Located<Vec<ArgumentWord>>,
    /// Whether the kernel is from the scene's sources, and so may use their variables.
    pub(crate) is_the_scenes: bool,
    /// The message of an alarm that the kernel takes before its words.
    pub(crate) alarm: Option<String>,
    /// One for each word that is the address of an element which the kernel takes by value.
    pub(crate) snapshots: Vec<Snapshot>,
}

/// A copy of an element, for a launch that could change it while other threads have yet to load it.
pub(crate) struct Snapshot {
    /// The index of the launch's word that the copy then stands in for.
    pub(crate) word: usize,
    /// Its first word is the copy.
    pub(crate) copy: Launch,
}

/// A buffer with `points_to`, or its stand-in for the turns in which some of those buffers have swapped.
pub(crate) struct PointerTable {
    /// What the scene calls it.
    pub(crate) written: String,
    pub(crate) buffer: DeclaredBuffer,
    /// The index in the request of the type that it points at.
    pub(crate) pointee: usize,
    /// A null pointer is `None`.
    pub(crate) pointers: Vec<Option<ArgumentWord>>,
    /// The launches that store the pointers, and those that fail the frame if any has changed since.
    pub(crate) store: Vec<Launch>,
    pub(crate) verify: Vec<Launch>,
}

impl PointerTable {
    /// The names of the buffers that it points at.
    pub(crate) fn targets(&self) -> impl Iterator<Item = &str> {
        self.pointers.iter().flatten().filter_map(|pointer| pointer.number.value.name())
    }
}

/// One word of a launch. A name that is left in it is a buffer's.
#[derive(Clone)]
pub(crate) struct ArgumentWord {
    pub(crate) number: Number,
    pub(crate) view: PointerView,
    /// What messages call it, where that is not its place in the list.
    pub(crate) label: Option<String>,
}

/// How a buffer is seen.
#[derive(Clone, Copy, Default)]
pub(crate) struct PointerView {
    /// In the buffer's values, or with `counts_in_cast` in those that it is seen as.
    pub(crate) offset: u64,
    pub(crate) counts_in_cast: bool,
    /// An index into the request's types.
    pub(crate) cast: Option<usize>,
}

impl From<Number> for ArgumentWord {
    fn from(number: Number) -> Self {
        Self { number, view: PointerView::default(), label: None }
    }
}

/// Where something in the request was first asked for.
pub(crate) struct KernelUse {
    pub(crate) name: Name,
    /// A kernel's arguments, and how many there are.
    pub(crate) args: Option<Located<usize>>,
    /// Each of its forms.
    pub(crate) locations: Vec<Location>,
    /// The largest `shared_bytes` of its steps, and the first of its steps that has none.
    pub(crate) max_shared_bytes: Option<Located<u32>>,
    pub(crate) without_shared_bytes: Option<Location>,
}

/// The size of a launch, which is not yet checked against CUDA's limits.
#[derive(Clone, Copy)]
pub(crate) struct LaunchShape {
    /// In blocks.
    pub(crate) grid: [u64; 3],
    /// In threads.
    pub(crate) block: [u32; 3],
}

impl LaunchShape {
    /// Enough blocks for so many threads along each axis.
    pub(crate) fn covering(threads: [u64; 3], block: [u32; 3]) -> Self {
        Self { grid: std::array::from_fn(|axis| threads[axis].div_ceil(block[axis].into())), block }
    }

    /// Likewise for one to three axes, with the default block.
    pub(crate) fn of_threads<const N: usize>(threads: [u64; N]) -> Self {
        Self::covering(
            std::array::from_fn(|axis| threads.get(axis).copied().unwrap_or(1)),
            DEFAULT_BLOCKS[N - 1],
        )
    }

    /// So many blocks of so many threads, along x.
    pub(crate) const fn linear(blocks: u64, threads: u32) -> Self {
        Self { grid: [blocks, 1, 1], block: [threads, 1, 1] }
    }
}
