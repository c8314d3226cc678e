//! Turns a scene's steps into tasks: repeats are unrolled, reusable steps become their kernels, and
//! every name is replaced by its meaning. It comes before the compiler, which it tells what to build.

use std::collections::{BTreeSet, HashMap};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::Plan;
use cugraft_kernels::Request;

use super::{compile, compose::Word, declared::Declared, launches::Asked, library, scope::Scope};
use crate::scene::{
    expression::{Expression, Wanted},
    file::{Name, Number, SceneFile},
    step::{self, Body, Work},
    text::{Place, Placed},
};

/// The block for a launch of one, two or three dimensions that does not give one: 256 threads.
pub(super) const DEFAULT_BLOCKS: [[u32; 3]; 3] = [[256, 1, 1], [16, 16, 1], [8, 8, 4]];

/// Written steps and turns, some of which make nothing. Without a limit, a repeat of nothing could go on for
/// ever.
const MOST_SPENT: usize = 10 * Plan::MOST_STEPS;

pub(super) enum Task {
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

pub(super) struct Launch {
    /// What graphs and messages call it.
    pub(super) name: String,
    /// An index into the request.
    pub(super) kernel: usize,
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
    pub(super) shared_bytes: u32,
    pub(super) words: Placed<Vec<Word>>,
    /// Whether the kernel is from the scene's sources, and so may use their variables.
    pub(super) is_the_scenes: bool,
    /// The message of an alarm that the kernel takes before its words.
    pub(super) alarm: Option<String>,
}

pub(super) struct Lowering<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) is_gpu: bool,
    /// The picture's size, while the steps in hand are post steps.
    pub(super) picture: Option<[u32; 2]>,
    pub(super) buffers: Vec<Declared>,
    /// Each buffer's index, by its name.
    buffer_indices: HashMap<String, usize>,
    pub(super) request: Request,
    /// For each kernel in the request, and for each type.
    pub(super) asked: Vec<Asked>,
    pub(super) types: Vec<Name>,
    /// The library's files that are needed.
    pub(super) files: BTreeSet<&'static str>,
    /// What fills the library's tables, before all else.
    pub(super) tables: Vec<Task>,
    /// The meshes that the steps so far have made.
    pub(super) meshes: Vec<String>,
    /// Whether the steps in hand are inside a `while`.
    pub(super) is_looping: bool,
    /// Whether they run once.
    pub(super) is_once: bool,
    /// The next number for a `random` step in a frame, and for one that runs once. They are counted apart, so that
    /// no change to the frames changes the start.
    pub(super) random_steps: [u64; 2],
    /// The names that the scene's constants are set from.
    pub(super) in_constants: BTreeSet<String>,
    /// The buffer that a name stands for, where a loop has swapped it.
    swapped: HashMap<String, String>,
    /// Written steps and turns so far.
    spent: usize,
    /// The steps that the plan will have so far.
    planned: usize,
    /// How many branches and loops the device decides around the steps in hand.
    depth: usize,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(file: &'a SceneFile, scope: Scope<'a>, is_gpu: bool) -> Result<Self> {
        let mut buffers = Vec::new();
        for (name, written) in &file.buffers {
            let count = written.count.as_ref().ok_or_else(|| {
                Error::scene(format!(
                    "buffer `{}` needs a `count`, because its file does not tell",
                    name.value
                ))
                .at(&name.place)
            })?;
            buffers.push(Declared {
                name: name.clone(),
                element: written.element.clone(),
                count: scope.count(count, 1, &format!("the count of buffer `{}`", name.value))?,
                rewritten: written.rewritten,
                contents: written.contents.clone(),
            });
        }
        let (asked, types, files, tables, meshes, is_looping, swapped) = Default::default();
        Ok(Self {
            request: compile::request(&scope)?,
            scope,
            is_gpu,
            picture: None,
            buffer_indices: buffers.iter().map(|it| it.name.value.clone()).zip(0..).collect(),
            buffers,
            asked,
            types,
            is_once: false,
            random_steps: [1 << 31, 0],
            in_constants: BTreeSet::new(),
            files,
            tables,
            meshes,
            is_looping,
            swapped,
            spent: 0,
            planned: 0,
            depth: 0,
        })
    }

    pub(super) fn inner(&mut self, steps: &[step::Step]) -> Result<Vec<Task>> {
        if let Some(step) = steps.iter().find(|step| step.once) {
            return Err(Error::scene("`once` belongs on one of [[steps]], not inside a step or in [[post]]")
                .at(&step.place));
        }
        let mut tasks = Vec::new();
        steps.iter().try_for_each(|step| self.step(step).map(|more| tasks.extend(more)))?;
        Ok(tasks)
    }

    pub(super) fn step(&mut self, step: &step::Step) -> Result<Vec<Task>> {
        self.spend(&step.place)?;
        match &step.work {
            Work::Launch(launch) => Ok(vec![self.written_launch(launch)?]),
            Work::Repeat { times, index, body } => self.repeat(times, index.as_ref(), body),
            Work::While { flag, cap, body } => {
                let (flag, cap) = (self.flag(flag)?, self.scope.count(cap, 0, "`cap`")?);
                // A loop's body is one graph for every turn, so its buffers cannot change places.
                let was_looping = std::mem::replace(&mut self.is_looping, true);
                self.enter(&step.place)?;
                let body = self.turns(body, 1, None, &step.place)?;
                self.depth -= 1;
                self.is_looping = was_looping;
                Ok(vec![Task::While { flag, cap, body }])
            }
            Work::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            Work::Fill { buffer, value } => library::fill(self, &self.buffer(buffer)?, value, &buffer.place),
            Work::Copy { from, to } => library::copy(self, &self.buffer(from)?, &self.buffer(to)?, &to.place),
            Work::Convert(conversion) => Ok(vec![self.conversion(conversion)?]),
            Work::Use(written) => library::expand(self, written),
        }
    }

    /// The buffer that a name stands for now.
    pub(super) fn buffer(&self, name: &Name) -> Result<Declared> {
        self.find_buffer(name).ok_or_else(|| {
            super::buffers::no_such(&name.value, self.buffers.iter().map(|it| &it.name)).at(&name.place)
        })
    }

    /// As [`Self::buffer`], for a name that may well be something else.
    pub(super) fn find_buffer(&self, name: &Name) -> Option<Declared> {
        let wanted = self.swapped.get(&name.value).unwrap_or(&name.value);
        let &index = self.buffer_indices.get(wanted).filter(|_| !wanted.starts_with('#'))?;
        Some(Declared { name: name.place.with(wanted.clone()), ..self.buffers[index].clone() })
    }

    /// A buffer that only the library uses. Those of one name are one buffer. It also says whether this made it.
    pub(super) fn hidden(
        &mut self,
        name: &str,
        element: &str,
        count: u64,
        place: &Place,
    ) -> (Declared, bool) {
        let name = format!("#{name}");
        if let Some(&index) = self.buffer_indices.get(&name) {
            return (self.buffers[index].clone(), false);
        }
        self.buffer_indices.insert(name.clone(), self.buffers.len());
        let buffer = Declared {
            name: place.with(name),
            element: place.with(element.into()),
            count,
            rewritten: false,
            contents: None,
        };
        (self.buffers.push_mut(buffer).clone(), true)
    }

    /// Its index in the request.
    pub(super) fn type_named(&mut self, name: &Name) -> usize {
        let index = self.request.type_named(&name.value);
        self.types.extend((index == self.types.len()).then(|| name.clone()));
        index
    }

    fn spend(&mut self, place: &Place) -> Result<()> {
        self.spent += 1;
        if self.spent > MOST_SPENT { Err(too_many_steps(place)) } else { Ok(()) }
    }

    /// Counts a step of the plan. The plan checks its limits too, but only after the compile, and knows no
    /// lines.
    pub(super) fn count_step(&mut self, place: &Place) -> Result<()> {
        self.planned += 1;
        if self.planned > Plan::MOST_STEPS { Err(too_many_steps(place)) } else { Ok(()) }
    }

    /// Counts a branch or a loop that the device decides, and goes one level deeper.
    fn enter(&mut self, place: &Place) -> Result<()> {
        self.depth += 1;
        if self.depth > Plan::MOST_NESTING {
            let message = format!("this puts a step inside over {} others", Plan::MOST_NESTING);
            return Err(Error::scene(message).at(place));
        }
        self.count_step(place)
    }

    fn named_buffer(&self, number: &Number) -> Option<Declared> {
        self.find_buffer(&number.place.with(number.value.name()?.to_owned()))
    }

    fn repeat(&mut self, times: &Number, index: Option<&Name>, body: &Body) -> Result<Vec<Task>> {
        if let Some(Name { value: name, place }) = index {
            if Expression::parse(name).ok().as_ref().and_then(Expression::name) != Some(name) {
                return Err(Error::scene(format!("`{name}` cannot be a name")).at(place));
            }
            if self.scope.named(name).is_some() {
                return Err(Error::scene(format!(
                    "`{name}` is already the name of a size, a parameter or a buffer"
                ))
                .at(place));
            }
        }
        self.turns(body, self.scope.count(times, 0, "`repeat`")?, index, &times.place)
    }

    /// Names change places between turns. After an odd number, the contents do, so that each name is its own again.
    fn turns(&mut self, body: &Body, times: i64, index: Option<&Name>, place: &Place) -> Result<Vec<Task>> {
        let (mut pairs, mut seen) = (Vec::new(), BTreeSet::new());
        for names in &body.swaps {
            let [first, second] = [self.buffer(&names[0])?, self.buffer(&names[1])?];
            if let Some(twice) = names.iter().find(|name| !seen.insert(&name.value)) {
                return Err(Error::scene(format!("`swap` names `{}` twice", twice.value)).at(&twice.place));
            }
            if (first.kind(), first.count) != (second.kind(), second.count) {
                let [first, second] = names.each_ref().map(|name| &name.value);
                let message =
                    format!("`{first}` and `{second}` cannot swap, because their types or counts differ");
                return Err(Error::scene(message).at(&names[0].place));
            }
            if let Some(fixed) =
                [&first, &second].into_iter().find(|it| self.in_constants.contains(&it.name.value))
            {
                return Err(Error::scene(format!(
                    "`{}` is in [constants], which would not follow a swap",
                    fixed.name.value
                ))
                .at(&fixed.name.place)
                .with_help(
                    "give it to the kernel as an argument, or `copy` one buffer to the other in each turn",
                ));
            }
            pairs.push([first, second]);
        }
        let (before, mut tasks) = (self.swapped.clone(), Vec::new());
        for turn in 0..times {
            self.spend(place)?;
            for (names, pair) in body.swaps.iter().zip(&pairs) {
                let buffer = |side: usize| pair[(side + turn as usize) % 2].name.value.clone();
                self.swapped.extend([0, 1].map(|side| (names[side].value.clone(), buffer(side))));
            }
            let depth = self.scope.indices.len();
            self.scope.indices.extend(index.map(|index| (index.value.clone(), turn)));
            tasks.extend(self.inner(&body.steps)?);
            self.scope.indices.truncate(depth);
        }
        self.swapped = before;
        for pair in pairs.iter().filter(|_| times % 2 == 1) {
            tasks.extend(library::exchange(self, pair, place)?);
        }
        Ok(tasks)
    }

    fn flag(&self, name: &Name) -> Result<Name> {
        if Expression::parse(&name.value).is_ok_and(|it| it.name().is_none()) {
            return Err(Error::scene("a `while` goes by a uint buffer, not by an expression")
                .at(&name.place)
                .with_help("have a kernel set the buffer to 0 when the loop should end"));
        }
        let buffer = self.buffer(name)?;
        match buffer.kind().as_str() {
            "uint" | "int" => Ok(buffer.name),
            other => {
                Err(Error::scene(format!("buffer `{}` holds {other}, and a flag is a uint", name.value))
                    .at(&name.place))
            }
        }
    }

    fn branch(
        &mut self,
        condition: &Number,
        then: &[step::Step],
        otherwise: &[step::Step],
    ) -> Result<Vec<Task>> {
        let place = &condition.place;
        let (flag, condition, mut tasks) =
            match condition.value.name().filter(|_| self.named_buffer(condition).is_some()) {
                Some(name) => (self.flag(&place.with(name.to_owned()))?, None, Vec::new()),
                None if !self.scope.resolve(condition)?.value.varies() => {
                    let holds = self.scope.constant(condition, Wanted::Real)?.real() != 0.0;
                    return self.inner(if holds { then } else { otherwise });
                }
                None => {
                    let condition = self.scope.resolve(condition)?;
                    let (flag, _) = self.hidden(&format!("condition {}", self.spent), "uint", 1, place);
                    let tasks = library::set_flag(self, &flag, &condition)?;
                    (flag.name, Some(condition), tasks)
                }
            };
        // Only one side runs, so both may make the same mesh.
        let before = self.meshes.len();
        self.enter(place)?;
        let then = self.inner(then)?;
        let made = self.meshes.split_off(before);
        tasks.push(Task::If { flag, condition, then, otherwise: self.inner(otherwise)? });
        self.depth -= 1;
        self.meshes.extend(made);
        Ok(tasks)
    }
}

fn too_many_steps(place: &Place) -> Error {
    Error::scene(format!("this makes over {} steps", Plan::MOST_STEPS))
        .at(place)
        .with_help("each turn of a `repeat` counts; the steps of a `while` count once")
}

pub(super) fn blocks_for(threads: [u64; 3], block: [u32; 3]) -> [u64; 3] {
    std::array::from_fn(|axis| threads[axis].div_ceil(block[axis].into()))
}
