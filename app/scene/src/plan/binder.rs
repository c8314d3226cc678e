//! Checks a step's arguments against its kernel, and packs them as the kernel's entry point takes them.

use std::{
    collections::HashMap,
    mem::{Discriminant, discriminant},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Alarm, Argument, BufferId, Plan, Sharing, Step};
use cugraft_kernels::{Family, Kernel, Parameter, Passing, Program};

use super::{scalar::ScalarArgument, views::Views};
use crate::{
    buffers::Buffers,
    expression::{Expression, Inputs},
    location::Name,
    lowering::{ArgumentWord, Launch, MAX_WORDS, PointerTable, Task, Tasks, WAITS_ITSELF},
};

/// A launch with no more threads than this leaves most of a GPU free, so the next may start beside it.
const MAX_PROGRAMMATIC_THREADS: u64 = 1 << 16;

pub(super) struct Binder<'a> {
    buffers: &'a Buffers,
    program: &'a Program,
    plan: &'a mut Plan,
    views: Views<'a>,
    /// By their buffers' names.
    tables: HashMap<&'a str, &'a PointerTable>,
    /// The contents of the plan's parameter block so far.
    pub(super) words: Vec<ScalarArgument>,
    word_indices: HashMap<WordKey, usize>,
    /// The plan's alarms by their messages, so that the turns of a repeat share one.
    alarms: HashMap<String, Argument>,
    /// Whether the steps in hand are post steps.
    pub(super) is_post: bool,
    /// As [`ScalarArgument::guards`], for the steps in hand.
    guards: Vec<(Expression, bool)>,
    /// The copy of each variable that the scene sets, and what the pointers in those reach.
    variables: Vec<BufferId>,
    reached: Vec<(BufferId, bool)>,
}

/// All that a word of the parameter block depends on.
#[derive(PartialEq, Eq, Hash)]
struct WordKey {
    kind: (Discriminant<Family>, u32),
    value: Expression,
    is_post: bool,
    guards: Vec<(Expression, bool)>,
}

enum Bound {
    Direct(Argument),
    /// An index into the parameter block.
    Indirect(usize),
}

impl<'a> Binder<'a> {
    pub(super) fn new(
        tasks: &'a Tasks,
        buffers: &'a Buffers,
        program: &'a Program,
        plan: &'a mut Plan,
    ) -> Self {
        Self {
            buffers,
            program,
            plan,
            views: Views { types: program.types(), pointer_types: &tasks.pointer_types },
            tables: tasks.pointer_tables.iter().map(|it| (it.buffer.name.value.as_str(), it)).collect(),
            words: Vec::new(),
            word_indices: HashMap::new(),
            alarms: HashMap::new(),
            is_post: false,
            guards: Vec::new(),
            variables: Vec::new(),
            reached: Vec::new(),
        }
    }

    pub(super) fn steps(&mut self, tasks: &[Task]) -> Result<Vec<Step>> {
        let step = |task: &Task| match task {
            Task::Launch(launch) if launch.is_the_scenes => self.own_launch(launch),
            Task::Launch(launch) => {
                self.refuse_tables(launch)?;
                Ok(vec![self.library_launch(launch)?])
            }
            Task::If { flag, condition, then, otherwise } => {
                let name = format!("if {}", flag.value);
                let flag = self.flag(flag);
                let mut side = |tasks, holds| {
                    let depth = self.guards.len();
                    self.guards.extend(condition.iter().map(|it| (it.value.clone(), holds)));
                    let steps = self.steps(tasks);
                    self.guards.truncate(depth);
                    steps
                };
                Ok(vec![if otherwise.is_empty() {
                    Step::if_then(name, flag, side(then, true)?)
                } else {
                    Step::if_else(name, flag, side(then, true)?, side(otherwise, false)?)
                }])
            }
            Task::While { flag, cap, body } => {
                let name = format!("while {}, at most {cap} times", flag.value);
                Ok(vec![Step::while_loop(name, self.flag(flag), *cap, self.steps(body)?)])
            }
        };
        Ok(tasks.iter().map(step).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn flag(&self, name: &Name) -> BufferId {
        self.buffers.find(&name.value).expect("a task names only declared buffers").id
    }

    /// The steps that set a variable. Any of the scene's kernels may use it, so they all follow these.
    pub(super) fn constant(&mut self, launch: &Launch) -> Result<Vec<Step>> {
        let kernel = &self.program.kernels()[launch.kernel];
        let copy = self.plan.add_buffer(
            format!("copy of {}", kernel.name),
            kernel.parameters[0].element.bytes.into(),
            Sharing::Private,
        );
        let step = self.step(launch, vec![Argument::Write(copy)], &launch.words.value)?;
        let step = step.with_accesses(self.reached_through_tables(launch));
        self.variables.push(copy);
        self.reached.extend(step.accesses().into_iter().filter(|(buffer, _)| *buffer != copy));
        let to_variable = kernel
            .variable
            .as_ref()
            .map(|symbol| Step::copy_to_variable(format!("store {}", kernel.name), copy, symbol));
        Ok([step].into_iter().chain(to_variable).collect())
    }

    /// The steps that store a table's pointers, and those that verify them.
    pub(super) fn pointer_table(&mut self, table: &PointerTable) -> Result<[Vec<Step>; 2]> {
        let pointee = &self.program.types()[table.pointee];
        for ArgumentWord { number, view, .. } in table.pointers.iter().flatten() {
            let target = self.buffers.named_by(&number.value).expect("a table names only declared buffers");
            self.views.offset(target, *view, pointee, true).map_err(|problem| {
                let kind = &table.buffer.element.value;
                let message = format!("a pointer in `{}` has type {kind}, {problem}", table.written);
                Error::scene(message).at(&number.location)
            })?;
        }
        let mut steps = |launches: &[Launch]| -> Result<Vec<_>> {
            launches.iter().map(|launch| self.library_launch(launch)).collect()
        };
        Ok([steps(&table.store)?, steps(&table.verify)?])
    }

    /// A fill or a sort would be undone, and a copy would keep addresses that do not last.
    fn refuse_tables(&self, launch: &Launch) -> Result<()> {
        let table = |word: &ArgumentWord| self.tables.get(word.number.value.name()?);
        let Some(table) = launch.words.value.iter().find_map(table) else { return Ok(()) };
        let message = format!("`{}` has `points_to`, so only the scene's kernels can take it", table.written);
        Err(Error::scene(message).at(&launch.words.location))
    }

    fn library_launch(&mut self, launch: &Launch) -> Result<Step> {
        let alarm = launch.alarm.as_ref().map(|message| {
            let add = || self.plan.add_alarm(Alarm::Error(message.clone()));
            *self.alarms.entry(message.clone()).or_insert_with(add)
        });
        self.step(launch, Vec::from_iter(alarm), &launch.words.value)
    }

    /// A launch of one of the scene's kernels, after any snapshots that it needs.
    fn own_launch(&mut self, launch: &Launch) -> Result<Vec<Step>> {
        let mut words = launch.words.value.clone();
        let direct = self.own_step(launch, &words)?;
        let mut steps = Vec::new();
        for snapshot in &launch.snapshots {
            let word = &mut words[snapshot.word];
            if self.buffers.named_by(&word.number.value).is_some_and(|buffer| direct.may_write(buffer.id)) {
                *word = snapshot.copy.words.value[0].clone();
                steps.push(self.library_launch(&snapshot.copy)?);
            }
        }
        let step = if steps.is_empty() { direct } else { self.own_step(launch, &words)? };
        steps.push(step);
        Ok(steps)
    }

    fn own_step(&mut self, launch: &Launch, words: &[ArgumentWord]) -> Result<Step> {
        let step = self.step(launch, Vec::new(), words)?;
        let hides = |it: &Parameter| it.element.may_hold_pointer() || it.element.family == Family::Void;
        let is_hidden = self.program.has_mutable_globals()
            || self.program.kernels()[launch.kernel].parameters.iter().any(hides);
        // Post steps come before the next frame's steps through the variables alone.
        let reached = self.reached.iter().copied().filter(|_| !self.is_post);
        Ok(step
            .exclusive(is_hidden)
            .with_accesses(self.variables.iter().map(|&copy| (copy, false)).chain(reached))
            .with_accesses(self.reached_through_tables(launch)))
    }

    /// The buffers that the launch's pointer tables point at, and whether it may write each.
    fn reached_through_tables(&self, launch: &Launch) -> Vec<(BufferId, bool)> {
        let parameters = &self.program.kernels()[launch.kernel].parameters;
        let mut reached = Vec::new();
        // A variable's kernel has one more parameter in front.
        for (word, parameter) in launch.words.value.iter().rev().zip(parameters.iter().rev()) {
            let Some(table) = word.number.value.name().and_then(|name| self.tables.get(name)) else {
                continue;
            };
            let writes = !self.views.is_const_pointer(&parameter.element);
            let targets = table.targets().filter_map(|name| self.buffers.find(name));
            reached.extend(targets.map(|target| (target.id, writes)));
        }
        reached
    }

    /// The launch with `words`, which follow `arguments`.
    fn step(
        &mut self,
        launch: &Launch,
        mut arguments: Vec<Argument>,
        words: &[ArgumentWord],
    ) -> Result<Step> {
        let kernel = &self.program.kernels()[launch.kernel];
        let given = &launch.words;
        let takes = kernel.parameters.len();
        if takes != arguments.len() + given.value.len() {
            return Err(wrong_count(kernel, given.value.len()).at(&given.location));
        }
        if takes > MAX_WORDS {
            return Err(Error::scene(format!("`{}` is given too many numbers and buffers", kernel.name))
                .at(&given.location));
        }
        let mut indirect = if launch.waits_itself && takes < MAX_WORDS { WAITS_ITSELF } else { 0 };
        for (position, word) in (arguments.len()..).zip(words) {
            arguments.push(match self.bind(kernel, position, word)? {
                Bound::Direct(argument) => argument,
                Bound::Indirect(word) => {
                    indirect |= 1 << position;
                    Argument::Word(word as u64)
                }
            });
        }
        arguments.resize(takes.max(1), Argument::Word(0));
        let step = Step::new(&launch.name, launch.kernel, launch.grid, launch.block)
            .with_arguments([Argument::Parameters, Argument::Word(indirect)])
            .with_arguments(arguments)
            .with_shared_bytes(launch.shared_bytes);
        let threads =
            launch.grid.iter().chain(&launch.block).fold(1, |all: u64, &it| all.saturating_mul(it.into()));
        // Blocks that start early may crowd onto a few multiprocessors, which can triple a heavy kernel's time.
        let starts_early =
            threads <= MAX_PROGRAMMATIC_THREADS && (launch.waits_itself || launch.grid == [1; 3]);
        // SAFETY: every generated entry point waits for the kernels before it, unless the scene says that its kernel does.
        Ok(if starts_early { unsafe { step.programmatic() } } else { step })
    }

    fn bind(&mut self, kernel: &Kernel, position: usize, word: &ArgumentWord) -> Result<Bound> {
        let parameter = &kernel.parameters[position];
        let given = &word.number;
        let Parameter { passing, element, .. } = parameter;
        let wrong = |problem: &str| {
            let by_position = format!("parameter {} of kernel `{}`", position + 1, kernel.name);
            let label = word.label.as_ref().unwrap_or(&by_position);
            let error = Error::scene(format!("{label} has type {parameter}, {problem}")).at(&given.location);
            if *label == by_position { error.with_help(signature(kernel)) } else { error }
        };
        match (passing, self.buffers.named_by(&given.value)) {
            (Passing::Value, _) if element.family == Family::Other || element.lanes > 1 => {
                Err(wrong("but the step gives one value")
                    .with_help("give a struct as a table of its fields, and a vector as a list"))
            }
            (Passing::Value, Some(buffer)) if (element.family, element.bytes) == (Family::Unsigned, 8) => {
                Err(wrong(&format!("but `{}` is a buffer", buffer.name.value)).with_help(format!(
                    "`{}[0]` is its first element, and a cudaTextureObject_t takes a name from [textures]",
                    buffer.name.value
                )))
            }
            (Passing::Value, Some(buffer)) => {
                let name = &buffer.name.value;
                Err(wrong(&format!("but `{name}` is a buffer; its first element is `{name}[0]`")))
            }
            (Passing::Value, None) => {
                let scalar = ScalarArgument {
                    number: given.clone(),
                    kind: element.clone(),
                    is_post: self.is_post,
                    guards: self.guards.clone(),
                };
                if scalar.is_integer() && scalar.number.value.is_unrounded_time() {
                    if kernel.name.starts_with("cugraft::") {
                        return Err(Error::scene("a whole number is needed here")
                            .at(&given.location)
                            .with_help("round it with floor() or round()"));
                    }
                    let help = format!(
                        "{}; if they are in order, round this one with floor() or round()",
                        signature(kernel)
                    );
                    return Err(wrong("but the step gives a fraction").with_help(help));
                }
                if scalar.number.value.varies() {
                    Ok(Bound::Indirect(self.word_for(scalar)))
                } else {
                    Ok(Bound::Direct(Argument::Word(scalar.bits(&Inputs::NONE)?)))
                }
            }
            (_, None) => Err(wrong("but the step gives a number, not a buffer or `null`")),
            (_, Some(buffer)) => {
                let is_own = !kernel.name.starts_with("cugraft::");
                let offset = self
                    .views
                    .offset(buffer, word.view, element, is_own)
                    .map_err(|problem| wrong(&problem))?;
                let is_read = *passing == Passing::ConstPointer;
                Ok(Bound::Direct(if is_read {
                    Argument::ReadAt(buffer.id, offset)
                } else {
                    Argument::WriteAt(buffer.id, offset)
                }))
            }
        }
    }

    /// Equal values share a word, so a frame's host work does not grow with the number of steps.
    fn word_for(&mut self, scalar: ScalarArgument) -> usize {
        let key = WordKey {
            kind: (discriminant(&scalar.kind.family), scalar.kind.bytes),
            value: scalar.number.value.clone(),
            is_post: scalar.is_post,
            guards: scalar.guards.clone(),
        };
        *self.word_indices.entry(key).or_insert_with(|| {
            self.words.push(scalar);
            self.plan.add_parameter()
        })
    }
}

pub(crate) fn wrong_count(kernel: &Kernel, gives: usize) -> Error {
    let takes = kernel.parameters.len();
    let plural = if takes == 1 { "" } else { "s" };
    Error::scene(format!(
        "kernel `{}` takes {takes} argument{plural}, but the step gives {gives}",
        kernel.name
    ))
    .with_help(signature(kernel))
}

fn signature(kernel: &Kernel) -> String {
    let parameters: Vec<_> = kernel.parameters.iter().map(Parameter::to_string).collect();
    format!("its parameters are ({})", parameters.join(", "))
}
