//! Gives a scene its meaning: sizes become numbers, kernels are compiled, and steps and draws are
//! checked against them. The result is plain data, and making it needs no GPU.

mod arguments;
mod bindings;
pub mod buffers;
mod compile;
mod compose;
mod declared;
mod draws;
mod launches;
mod library;
mod members;
mod param;
mod scope;
mod tasks;
mod usage;
pub mod varying;
mod view;

use std::{collections::HashMap, sync::Arc};

use cugraft_error::Result;
use cugraft_interop::{BufferId, Plan, Step, cuda::Work};
use cugraft_kernels::{Compiler, Program, Request};
use cugraft_world::World;

use crate::{Scene, scene::expression::Inputs};
use buffers::Buffers;
use scope::Scope;
use tasks::Lowering;
use varying::Scalar;

pub use bindings::Bindings;
pub use param::Param;

pub struct Blueprint {
    pub program: Program,
    /// What the program was built for.
    pub request: Request,
    pub plan: Plan,
    pub params: Vec<Param>,
    pub buffers: Buffers,
    pub growing: Vec<Growing>,
    /// What it draws. The numbers that vary are not yet set.
    pub world: World,
    pub bindings: Bindings,
    /// The plots' names, and the buffer that has a `double` for each.
    pub plots: Vec<String>,
    pub plotted: Option<BufferId>,
    /// Whether it takes the left, the middle and the right button.
    pub buttons: [bool; 3],
    /// What is legal in the scene but may not be meant. The user hears of each once.
    pub notes: Vec<String>,
    /// What goes in each word of the plan's parameter block.
    words: Vec<Scalar>,
}

/// What a blueprint depends on besides its scene.
#[derive(Clone, PartialEq)]
pub struct Setting {
    pub is_gpu: bool,
    /// The bytes that the device has.
    pub memory: u64,
    pub picture: [u32; 2],
    /// The sizes that have grown, by name.
    pub grown: HashMap<String, i64>,
    pub attached: Option<Attached>,
}

/// Another library's graph, which opens each frame.
#[derive(Clone)]
pub struct Attached(Arc<Work>);

impl Attached {
    pub fn new(graph: Work) -> Self {
        Self(Arc::new(graph))
    }
}

impl PartialEq for Attached {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A size that must be at least a count which a kernel writes.
pub struct Growing {
    pub size: String,
    pub value: i64,
    pub count: BufferId,
    /// The buffers that have exactly that many elements.
    pub buffers: Vec<String>,
}

impl Blueprint {
    /// `earlier`, a blueprint of the same scene and compiler, can save a compile.
    pub fn new(
        scene: &Scene,
        compiler: &Compiler,
        setting: &Setting,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let mut file = scene.file.clone();
        library::declare_meshes(&mut file)?;
        let post_place = library::declare_picture(&mut file, setting.picture)?;
        members::declare(&mut file)?;
        let mut lowering = Lowering::new(&file, Scope::new(&file, setting)?, setting.is_gpu)?;
        let (mut once, mut steps, mut post) = (Vec::new(), Vec::new(), Vec::new());
        let constants: Vec<_> = file
            .constants
            .iter()
            .map(|(name, given)| lowering.constant(name, given))
            .collect::<Result<_>>()?;
        for step in &file.steps {
            lowering.is_once = step.once;
            if step.once { &mut once } else { &mut steps }.extend(lowering.step(step)?);
        }
        if let Some(place) = &post_place {
            (lowering.picture, lowering.is_once) = (Some(setting.picture), false);
            let written = lowering.inner(&file.post)?;
            post = library::around_post(&mut lowering, written, setting.picture, place)?;
        }
        let elements: Vec<_> =
            lowering.buffers.clone().iter().map(|buffer| lowering.type_named(&buffer.element)).collect();
        let Lowering { scope, buffers, request, asked, types, files, tables, .. } = lowering;
        let program = match earlier.filter(|earlier| earlier.request == request) {
            Some(earlier) => earlier.program.clone(),
            None => compile::Job { scene, request: &request, files: &files, asked: &asked, types: &types }
                .run(compiler)?,
        };
        usage::check_shared_memory(&program, &asked)?;

        let mut plan = Plan::new();
        let buffers = Buffers::new(
            &file,
            buffers,
            elements.into_iter().map(|index| &program.types()[index]),
            post_place.is_some(),
            &mut plan,
        )?;
        buffers.check_room(scene.name(), setting.memory)?;
        let mut binder = arguments::Binder {
            buffers: &buffers,
            program: &program,
            plan: &mut plan,
            words: Vec::new(),
            word_indices: HashMap::new(),
            alarms: HashMap::new(),
            is_post: false,
            guards: Vec::new(),
            variables: Vec::new(),
            reached: Vec::new(),
        };
        let constants =
            constants.iter().map(|launch| binder.constant(launch)).collect::<Result<Vec<_>>>()?.concat();
        let (tables, once, steps) = (binder.steps(&tables)?, binder.steps(&once)?, binder.steps(&steps)?);
        binder.is_post = true;
        let (post, words) = (binder.steps(&post)?, binder.words);
        let before_once = constants.clone().into_iter().filter(|_| !once.is_empty()).collect::<Vec<_>>();
        tables.into_iter().chain(before_once).chain(once).for_each(|step| plan.add_setup_step(step));
        let attached = setting.attached.iter().map(|it| Step::graph("attached graph", Work::clone(&it.0)));
        attached.chain(constants).chain(steps).for_each(|step| plan.add_step(step));
        post.into_iter().for_each(|step| plan.add_post_step(step));
        if let [Some(rendered), Some(processed)] = ["#rendered", "#processed"].map(|it| buffers.find(it)) {
            plan.set_pictures(setting.picture, rendered.id, processed.id);
            buffers.check_posted(&plan)?;
        }
        buffers.check_rewritten(&plan)?;
        plan.check(program.kernels().len())?;

        let mut counted_by = HashMap::<_, Vec<_>>::new();
        for (name, buffer) in &file.buffers {
            if let Some(size) = buffer.count.as_ref().and_then(|count| count.value.name()) {
                counted_by.entry(size).or_default().push(name.value.clone());
            }
        }
        let mut growing = Vec::new();
        for ((name, size), &value) in file.sizes.iter().zip(&scope.sizes) {
            let Some(count) = &size.grows_to else { continue };
            growing.push(Growing {
                size: name.value.clone(),
                value,
                count: buffers.count(count)?.id,
                buffers: counted_by.remove(name.value.as_str()).unwrap_or_default(),
            });
        }
        let mut bindings = Bindings::default();
        let earlier_objects = earlier.map_or(&[][..], |earlier| &earlier.world.objects);
        let objects = draws::objects(&scope, &buffers, &mut bindings, earlier_objects)?;
        let up = view::up(&file)?;
        let world = World {
            up,
            camera: view::camera(&scope, &objects, up, &mut bindings)?,
            lighting: view::lighting(&scope, &objects)?,
            objects,
            is_wireframe: false,
        };
        Ok(Self {
            world,
            bindings,
            plots: file.plots.iter().map(|(name, _)| name.value.clone()).collect(),
            plotted: buffers.find(members::PLOTTED).map(|buffer| buffer.id),
            buttons: scope.buttons.each_ref().map(|button| button.get()),
            notes: [
                file.notes.clone(),
                buffers.notes.clone(),
                compile::notes_on_defines(&scope),
                usage::notes(&program, &file),
            ]
            .concat(),
            params: scope.params,
            program,
            request,
            plan,
            buffers,
            growing,
            words,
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
        let written = buffers::first_users(self.plan.post_steps(), true);
        let is_written =
            |name| self.buffers.find(name).is_some_and(|buffer| written.contains_key(&buffer.id));
        self.has_post() && self.program.has_mutable_globals()
            || self.buffers.names().any(|name| name != "picture" && is_written(name))
    }

    /// Whether a step that runs once writes a buffer that `earlier` lacks, or has at another size.
    pub fn needs_setting_up_after(&self, earlier: &Self) -> bool {
        let count = |of: &Self, id| of.buffers.find(self.plan.buffer_name(id)?).map(|buffer| buffer.count);
        let mut accesses = self.plan.setup_steps().iter().flat_map(|step| step.accesses());
        accesses.any(|(id, writes)| writes && count(self, id) != count(earlier, id))
    }

    /// Fills `block` with the plan's parameters for one frame. Post steps take `drawn`, the inputs of their picture.
    pub fn parameters(&self, inputs: &Inputs, drawn: &Inputs, block: &mut Vec<u64>) -> Result<()> {
        block.clear();
        let bits = |word: &Scalar| word.bits(if word.is_post { drawn } else { inputs });
        self.words.iter().try_for_each(|word| bits(word).map(|bits| block.push(bits)))
    }

    /// Likewise, for a frame that is only drawn again. The frame's own steps do not run, so their numbers may fail.
    pub fn parameters_to_redraw(&self, drawn: &Inputs, block: &mut Vec<u64>) -> Result<()> {
        block.clear();
        let bits =
            |word: &Scalar| word.bits(drawn).or_else(|error| if word.is_post { Err(error) } else { Ok(0) });
        self.words.iter().try_for_each(|word| bits(word).map(|bits| block.push(bits)))
    }
}
