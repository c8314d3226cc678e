//! What lowering has made so far: the buffers, and the request for the compiler.

use std::collections::{BTreeSet, HashMap};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_interop::{Plan, Step};
use cugraft_kernels::Request;

use super::{
    declared::DeclaredBuffer,
    defines::base_request,
    task::{ArgumentWord, KernelUse, Launch, LaunchShape, MAX_WORDS, PointerTable, Task},
};
use crate::{
    buffer_names::no_such_buffer,
    location::{Located, Location, Name},
    scope::Scope,
};

/// What the compiler is asked for, and where the scene asked for each thing.
pub(crate) struct CompileJob {
    pub(crate) request: Request,
    /// One for each kernel in the request.
    pub(crate) kernels: Vec<KernelUse>,
    /// One for each type in the request.
    pub(crate) types: Vec<Name>,
    /// The files of the reusable steps that are needed.
    pub(crate) library_files: BTreeSet<&'static str>,
}

pub(super) struct Lowering<'a> {
    pub(crate) scope: Scope<'a>,
    pub(crate) is_gpu: bool,
    /// The picture's size, while the steps in hand are post steps.
    pub(crate) picture: Option<[u32; 2]>,
    pub(crate) buffers: Vec<DeclaredBuffer>,
    /// Each buffer's index, by its name.
    buffer_indices: HashMap<String, usize>,
    pub(crate) job: CompileJob,
    /// What fills the library's tables, before all else.
    pub(crate) tables: Vec<Task>,
    pub(crate) pointer_tables: Vec<PointerTable>,
    /// The meshes that the steps so far have made.
    pub(crate) meshes: Vec<String>,
    /// Those of them that no branch can pass over.
    pub(crate) certain_meshes: Vec<String>,
    /// Whether the steps in hand are inside a `while`.
    pub(crate) is_looping: bool,
    /// Whether they run once.
    pub(crate) is_once: bool,
    /// The next number for a `random` step in a frame, and for one that runs once. They are counted apart, so
    /// that no change to the frames changes the start.
    pub(crate) random_steps: [u64; 2],
    /// The names that the scene's constants are set from.
    pub(crate) in_constants: BTreeSet<String>,
    /// The buffer that a name stands for, where a loop has swapped it.
    pub(crate) swapped: HashMap<String, String>,
    /// The buffers whose contents change places, after an odd number of swaps.
    pub(crate) exchanged: Vec<DeclaredBuffer>,
    /// The steps that the plan will have so far.
    planned: usize,
}

impl<'a> Lowering<'a> {
    pub(crate) fn new(scope: Scope<'a>, is_gpu: bool) -> Result<Self> {
        let mut buffers = Vec::new();
        for (name, written) in &scope.file.buffers {
            let count = written.count.as_ref().ok_or_else(|| {
                let message =
                    format!("buffer `{}` needs a `count`, because its file does not tell", name.value);
                Error::scene(message).at(&name.location)
            })?;
            buffers.push(DeclaredBuffer {
                name: name.clone(),
                element: written.element.clone(),
                count: scope.count(count, 1, &format!("the count of buffer `{}`", name.value))?,
                rewritten: written.rewritten,
                is_pointer_table: !written.points_to.is_empty(),
                contents: written.contents.clone(),
            });
        }
        let request = base_request(&scope)?;
        Ok(Self {
            scope,
            is_gpu,
            picture: None,
            buffer_indices: buffers.iter().map(|it| it.name.value.clone()).zip(0..).collect(),
            buffers,
            job: CompileJob {
                request,
                kernels: Vec::new(),
                types: Vec::new(),
                library_files: BTreeSet::new(),
            },
            tables: Vec::new(),
            pointer_tables: Vec::new(),
            meshes: Vec::new(),
            certain_meshes: Vec::new(),
            is_looping: false,
            is_once: false,
            random_steps: [1 << 31, 0],
            in_constants: BTreeSet::new(),
            swapped: HashMap::new(),
            exchanged: Vec::new(),
            planned: 0,
        })
    }

    /// The buffer that a name stands for now.
    pub(super) fn buffer(&self, name: &Name) -> Result<DeclaredBuffer> {
        self.find_buffer(name).ok_or_else(|| {
            no_such_buffer(&name.value, self.buffers.iter().map(|it| &it.name)).at(&name.location)
        })
    }

    /// As [`Self::buffer`], for a name that may well be something else.
    pub(super) fn find_buffer(&self, name: &Name) -> Option<DeclaredBuffer> {
        let wanted = self.swapped.get(&name.value).unwrap_or(&name.value);
        let &index = self.buffer_indices.get(wanted).filter(|_| !wanted.starts_with('#'))?;
        Some(DeclaredBuffer { name: name.location.with(wanted.clone()), ..self.buffers[index].clone() })
    }

    /// A buffer that only the library uses. Those of one name are one buffer. It also says whether this made
    /// it.
    pub(super) fn hidden(
        &mut self,
        name: &str,
        element: &str,
        count: u64,
        location: &Location,
    ) -> (DeclaredBuffer, bool) {
        let name = format!("#{name}");
        if let Some(&index) = self.buffer_indices.get(&name) {
            return (self.buffers[index].clone(), false);
        }
        self.buffer_indices.insert(name.clone(), self.buffers.len());
        let buffer = DeclaredBuffer {
            name: location.with(name),
            element: location.with(element.into()),
            count,
            rewritten: false,
            is_pointer_table: false,
            contents: None,
        };
        (self.buffers.push_mut(buffer).clone(), true)
    }

    /// Its index in the request.
    pub(super) fn type_named(&mut self, name: &Name) -> usize {
        let index = self.job.request.type_named(&name.value);
        self.job.types.extend((index == self.job.types.len()).then(|| name.clone()));
        index
    }

    /// Counts a step of the plan. The plan checks its limits too, but only after the compile, and knows no
    /// lines.
    pub(super) fn count_step(&mut self, location: &Location) -> Result<()> {
        self.planned += 1;
        if self.planned > Plan::MOST_STEPS { Err(too_many_steps(location)) } else { Ok(()) }
    }

    /// A launch that graphs and messages call `name`. `ask` adds its kernel to the request, for blocks of so
    /// many threads.
    pub(crate) fn launch(
        &mut self,
        name: &str,
        kernel: &Name,
        shape: LaunchShape,
        words: Located<Vec<ArgumentWord>>,
        ask: impl FnOnce(&mut Request, u32) -> usize,
    ) -> Result<Launch> {
        self.count_step(&kernel.location)?;
        let block = shape.block;
        let grid = shape.grid.map(|blocks| u32::try_from(blocks).unwrap_or(u32::MAX));
        // Now, not with the rest of the plan: the compiler is told the block's size.
        let checked = Step::new(name, 0, grid, block).check();
        checked.map_err(|error| Error::from(error).with_kind(ErrorKind::Scene).at(&kernel.location))?;
        if words.value.len() > MAX_WORDS {
            let message = format!("`{}` is given over {MAX_WORDS} numbers and buffers", kernel.value);
            return Err(Error::scene(message)
                .at(&words.location)
                .with_help("an array can come from a buffer"));
        }
        let index = ask(&mut self.job.request, block.iter().product());
        if index == self.job.kernels.len() {
            self.job.kernels.push(KernelUse {
                name: kernel.clone(),
                args: None,
                locations: Vec::new(),
                max_shared_bytes: None,
                without_shared_bytes: None,
            });
        }
        let name = name.into();
        Ok(Launch {
            name,
            kernel: index,
            grid,
            block,
            shared_bytes: 0,
            waits_itself: false,
            words,
            is_the_scenes: false,
            alarm: None,
            snapshots: Vec::new(),
        })
    }
}

pub(super) fn too_many_steps(location: &Location) -> Error {
    Error::scene(format!("this makes over {} steps", Plan::MOST_STEPS))
        .at(location)
        .with_help("each turn of a `repeat` counts; the steps of a `while` count once")
}
