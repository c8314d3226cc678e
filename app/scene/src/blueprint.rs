//! Gives a scene its meaning: sizes become numbers, kernels are compiled, and steps and draws are
//! checked against them. The result is plain data, and making it needs no GPU.

use cugraft_error::Result;
use cugraft_interop::{BufferId, Plan};
use cugraft_kernels::{Compiler, Program, Request};
use cugraft_world::{Narrowing, World};

use crate::{
    buffer_names::PLOTTED,
    buffers::Buffers,
    compile::compile,
    drawn_arrays::{DrawnArray, check_misfits, computes_with, drawn_arrays},
    expression::{Expression, Input, Inputs},
    growing::{GrowingSize, growing_sizes},
    implicit::{self, Declared},
    lowering::{self, Lowered, notes_on_defines},
    param::Param,
    plan::{self, ScalarArgument, first_users},
    rows::CompiledTypes,
    scene::Scene,
    target::BuildTarget,
    usage::{check_shared_memory, notes_on_usage},
    world::{self, Bindings},
};

/// A scene, built for one device and one size of picture.
pub struct Blueprint {
    /// Its compiled kernels.
    pub program: Program,
    /// What the program was built for.
    pub request: Request,
    /// Its buffers and steps.
    pub plan: Plan,
    /// Its sliders.
    pub params: Vec<Param>,
    /// The names and the types of the plan's buffers.
    pub buffers: Buffers,
    /// Its sizes that can grow.
    pub growing: Vec<GrowingSize>,
    /// What it draws. The numbers that vary are not yet set.
    pub world: World,
    /// What sets those numbers.
    pub bindings: Bindings,
    /// The plots' names.
    pub plots: Vec<String>,
    /// The buffer that has a `double` for each plot.
    pub plotted: Option<BufferId>,
    /// Whether it takes the left, the middle and the right button.
    pub buttons: [bool; 3],
    /// Whether its expressions read the mouse or the camera.
    pub reads_view: bool,
    /// Whether its expressions or its post steps use the picture's size.
    pub reads_picture_size: bool,
    /// What is legal in the scene but may not be meant. The user hears of each once.
    pub notes: Vec<String>,
    /// What goes in each word of the plan's parameter block.
    words: Vec<ScalarArgument>,
    /// The arrays that its draws may take an offset and a scale out of.
    pub arrays: Vec<DrawnArray>,
    /// The types of its buffers that the compiler laid out.
    types: CompiledTypes,
}

impl Blueprint {
    /// `earlier`, a blueprint of the same scene and compiler, can save a compile.
    pub fn new(
        scene: &Scene,
        compiler: &Compiler,
        target: &BuildTarget,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let types = earlier.map_or_else(CompiledTypes::new, |earlier| earlier.types.clone());
        Self::with_types(scene, compiler, target, earlier, types)
    }

    /// `assumed` has the layouts of the scene's structs, as far as they are known before they are compiled.
    fn with_types(
        scene: &Scene,
        compiler: &Compiler,
        target: &BuildTarget,
        earlier: Option<&Self>,
        assumed: CompiledTypes,
    ) -> Result<Self> {
        let Declared { file, post_processing, mut arrays } =
            implicit::declare(&scene.file, target.picture, &assumed)?;
        let Lowered { scope, buffers, job, tasks, meshes } =
            lowering::lower(&file, target, post_processing.as_ref())?;
        let program = match earlier.filter(|earlier| earlier.request == job.request) {
            Some(earlier) => earlier.program.clone(),
            None => compile(&job, &scene.sources, compiler)?,
        };
        check_shared_memory(&program, &job.kernels)?;
        let compiled = buffers.iter().filter(|(buffer, _)| buffer.numeric().is_none());
        let types: CompiledTypes = compiled
            .map(|(buffer, index)| (buffer.element.value.clone(), program.types()[*index].clone()))
            .collect();
        if types != assumed {
            let known = implicit::declare(&scene.file, target.picture, &types)?.arrays;
            if !known.iter().zip(&arrays).all(|(known, assumed)| known.has_steps_of(assumed)) {
                return Self::with_types(scene, compiler, target, earlier, types);
            }
            arrays = known;
        }

        let mut plan = Plan::new();
        let buffers = Buffers::new(&file, buffers, &program, post_processing.is_some(), &mut plan)?;
        buffers.check_room(scene.name(), target.memory)?;
        let words = plan::add_steps(&mut plan, &tasks, &buffers, &program, target)?;
        let growing = growing_sizes(&scope, &buffers, &meshes)?;
        let (world, bindings) = world::build(&scope, &buffers, earlier.map(|earlier| &earlier.world))?;
        let arrays = drawn_arrays(arrays, &world, &buffers);
        check_misfits(&buffers, &plan, &arrays)?;

        let notes = [notes_on_defines(&scope), notes_on_usage(&program, &file)].concat();
        Ok(Self {
            notes: [&file.notes[..], &buffers.notes, &notes].concat(),
            plots: file.plots.iter().map(|(name, _)| name.value.clone()).collect(),
            plotted: buffers.find(PLOTTED).map(|buffer| buffer.id),
            buttons: scope.buttons.each_ref().map(|button| button.get()),
            reads_view: scope.reads_view.get(),
            reads_picture_size: scope.reads_picture_size.get() || post_processing.is_some(),
            params: scope.params,
            request: job.request,
            program,
            plan,
            buffers,
            growing,
            world,
            bindings,
            words,
            arrays,
            types,
        })
    }

    /// Whether kernels work on its picture.
    pub fn has_post(&self) -> bool {
        !self.plan.post_steps().is_empty()
    }

    /// Whether a post step may write the buffer.
    pub fn is_posted(&self, buffer: &str) -> bool {
        let writes = |id| self.plan.post_steps().iter().any(|step| step.accesses().contains(&(id, true)));
        self.buffers.own(buffer).is_ok_and(|buffer| writes(buffer.id))
    }

    /// Whether post steps may carry something from one picture to the next.
    pub fn posts_keep_state(&self) -> bool {
        let written = first_users(self.plan.post_steps(), true);
        let is_written = |name| {
            self.buffers.find(name).is_some_and(|it| !it.is_pointer_table && written.contains_key(&it.id))
        };
        self.has_post() && self.program.has_mutable_globals()
            || self.buffers.names().any(|name| name != "picture" && is_written(name))
    }

    /// Whether a step that runs once writes a buffer that `earlier` lacks, or has at another size.
    pub fn needs_setting_up_after(&self, earlier: &Self) -> bool {
        let count = |of: &Self, id| of.buffers.find(self.plan.buffer_name(id)?).map(|buffer| buffer.count);
        let mut accesses = self.plan.setup_steps().iter().flat_map(|step| step.accesses());
        accesses.any(|(id, writes)| writes && count(self, id) != count(earlier, id))
    }

    /// Fills `block` with the plan's parameters for one frame. Post steps take `drawn`, the inputs of their
    /// picture.
    pub fn parameters(&self, inputs: &Inputs, drawn: &Inputs, block: &mut Vec<u64>) -> Result<()> {
        block.clear();
        let bits = |word: &ScalarArgument| word.bits(if word.is_post { drawn } else { inputs });
        self.words.iter().try_for_each(|word| bits(word).map(|bits| block.push(bits)))
    }

    /// Puts into a frame's `block` what each of [`Self::arrays`] is narrowed by.
    pub fn set_narrowings(&self, narrowing: impl Fn(usize) -> Narrowing, block: &mut [u64]) {
        for (word, bits) in self.words.iter().zip(block) {
            if let Expression::Input(Input::Narrowing { array, argument }) = word.number.value {
                *bits = narrowing(array).arguments()[argument].to_bits();
            }
        }
    }

    /// Whether any step uses the buffer but those that convert it for a draw.
    pub fn computes_with(&self, buffer: BufferId) -> bool {
        computes_with(&self.plan, &self.buffers, &self.arrays, buffer)
    }

    /// As [`Self::parameters`], for a frame that is only drawn again. The frame's own steps do not run, so
    /// their numbers may fail.
    pub fn parameters_to_redraw(&self, drawn: &Inputs, block: &mut Vec<u64>) -> Result<()> {
        block.clear();
        let bits = |word: &ScalarArgument| {
            word.bits(drawn).or_else(|error| if word.is_post { Err(error) } else { Ok(0) })
        };
        self.words.iter().try_for_each(|word| bits(word).map(|bits| block.push(bits)))
    }
}
