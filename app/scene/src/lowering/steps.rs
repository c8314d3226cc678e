//! Lowers each kind of step. Repeats are unrolled, and a branch on sizes alone is decided here.

use std::collections::BTreeSet;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::Plan;

use super::{
    declared::DeclaredBuffer,
    launches, library,
    state::{Lowering, too_many_steps},
    task::Task,
};
use crate::{
    expression::{Expression, Number, ResultType, parse_expression},
    file::{LoopBody, StepKind, StepSpec},
    location::{Location, Name},
};

/// Written steps and turns, some of which make nothing. Without a limit, a repeat of nothing could go on for
/// ever.
const MAX_VISITED: usize = 10 * Plan::MOST_STEPS;

/// Walks a scene's steps, and unrolls its repeats.
pub(super) struct Unroller<'a, 'b> {
    pub(crate) lowering: &'a mut Lowering<'b>,
    /// Written steps and turns so far.
    visited: usize,
    /// How many branches and loops the device decides around the steps in hand.
    depth: usize,
}

impl<'a, 'b> Unroller<'a, 'b> {
    pub(super) fn new(lowering: &'a mut Lowering<'b>) -> Self {
        Self { lowering, visited: 0, depth: 0 }
    }

    pub(super) fn inner(&mut self, steps: &[StepSpec]) -> Result<Vec<Task>> {
        if let Some(step) = steps.iter().find(|step| step.once) {
            return Err(Error::scene("`once` belongs on one of [[steps]], not inside a step or in [[post]]")
                .at(&step.location));
        }
        let mut tasks = Vec::new();
        steps.iter().try_for_each(|step| self.step(step).map(|more| tasks.extend(more)))?;
        Ok(tasks)
    }

    pub(super) fn step(&mut self, step: &StepSpec) -> Result<Vec<Task>> {
        self.visit(&step.location)?;
        match &step.work {
            StepKind::Launch(launch) => Ok(vec![launches::written(self.lowering, launch)?]),
            StepKind::Repeat { times, index, body } => self.repeat(times, index.as_ref(), body),
            StepKind::While { flag, cap, body } => {
                let flag = self.flag(flag)?;
                let cap = self.lowering.scope.count(cap, 0, "`cap`")?;
                // A loop's body is one graph for every turn, so its buffers cannot change places.
                let was_looping = std::mem::replace(&mut self.lowering.is_looping, true);
                self.enter(&step.location)?;
                let body = self.turns(body, 1, None, &step.location)?;
                self.depth -= 1;
                self.lowering.is_looping = was_looping;
                Ok(vec![Task::While { flag, cap, body }])
            }
            StepKind::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            StepKind::Fill { buffer, value } => {
                let to = self.lowering.buffer(buffer)?;
                library::fill(self.lowering, &to, value, &buffer.location)
            }
            StepKind::Copy { from, to } => {
                let source = self.lowering.buffer(from)?;
                let target = self.lowering.buffer(to)?;
                library::copy(self.lowering, &source, &target, &to.location)
            }
            StepKind::Convert(conversion) => Ok(vec![launches::conversion(self.lowering, conversion)?]),
            StepKind::Narrow(spec) => library::narrow(self.lowering, spec),
            StepKind::Use(written) => library::expand(self.lowering, written),
        }
    }

    fn visit(&mut self, location: &Location) -> Result<()> {
        self.visited += 1;
        if self.visited > MAX_VISITED { Err(too_many_steps(location)) } else { Ok(()) }
    }

    /// Counts a branch or a loop that the device decides, and goes one level deeper.
    fn enter(&mut self, location: &Location) -> Result<()> {
        self.depth += 1;
        if self.depth > Plan::MOST_NESTING {
            let message = format!("this puts a step inside over {} others", Plan::MOST_NESTING);
            return Err(Error::scene(message).at(location));
        }
        self.lowering.count_step(location)
    }

    fn named_buffer(&self, number: &Number) -> Option<DeclaredBuffer> {
        self.lowering.find_buffer(&number.location.with(number.value.name()?.to_owned()))
    }

    fn repeat(&mut self, times: &Number, index: Option<&Name>, body: &LoopBody) -> Result<Vec<Task>> {
        if let Some(Name { value: name, location }) = index {
            if parse_expression(name).ok().as_ref().and_then(Expression::name) != Some(name) {
                return Err(Error::scene(format!("`{name}` cannot be a name")).at(location));
            }
            if self.lowering.scope.named(name).is_some() {
                return Err(Error::scene(format!(
                    "`{name}` is already the name of a size, a parameter or a buffer"
                ))
                .at(location));
            }
        }
        self.turns(body, self.lowering.scope.count(times, 0, "`repeat`")?, index, &times.location)
    }

    /// Names change places between turns. After an odd number, the contents do, so that each name is its own
    /// again.
    fn turns(
        &mut self,
        body: &LoopBody,
        times: i64,
        index: Option<&Name>,
        location: &Location,
    ) -> Result<Vec<Task>> {
        let pairs = self.swapped_pairs(body)?;
        let before = self.lowering.swapped.clone();
        let mut tasks = Vec::new();
        for turn in 0..times {
            self.visit(location)?;
            for (names, pair) in body.swaps.iter().zip(&pairs) {
                let buffer = |side: usize| pair[(side + turn as usize) % 2].name.value.clone();
                self.lowering.swapped.extend([0, 1].map(|side| (names[side].value.clone(), buffer(side))));
            }
            let depth = self.lowering.scope.indices.len();
            self.lowering.scope.indices.extend(index.map(|index| (index.value.clone(), turn)));
            tasks.extend(self.inner(&body.steps)?);
            self.lowering.scope.indices.truncate(depth);
        }
        self.lowering.swapped = before;
        for pair in pairs.iter().filter(|_| times % 2 == 1) {
            tasks.extend(library::exchange(self.lowering, pair, location)?);
            self.lowering.exchanged.extend_from_slice(pair);
        }
        Ok(tasks)
    }

    /// The buffers that change places after each turn.
    fn swapped_pairs(&self, body: &LoopBody) -> Result<Vec<[DeclaredBuffer; 2]>> {
        let mut pairs = Vec::new();
        let mut seen = BTreeSet::new();
        for names in &body.swaps {
            let [first, second] = [self.lowering.buffer(&names[0])?, self.lowering.buffer(&names[1])?];
            if let Some(twice) = names.iter().find(|name| !seen.insert(&name.value)) {
                return Err(Error::scene(format!("`swap` names `{}` twice", twice.value)).at(&twice.location));
            }
            if let Some(table) = [&first, &second].into_iter().find(|it| it.is_pointer_table) {
                return Err(Error::scene(format!(
                    "`{}` has `points_to`, so it cannot swap",
                    table.name.value
                ))
                .at(&table.name.location)
                .with_help("swap the buffers that it points at, and it follows them"));
            }
            if (first.kind(), first.count) != (second.kind(), second.count) {
                let [first, second] = names.each_ref().map(|name| &name.value);
                let message =
                    format!("`{first}` and `{second}` cannot swap, because their types or counts differ");
                return Err(Error::scene(message).at(&names[0].location));
            }
            if let Some(fixed) =
                [&first, &second].into_iter().find(|it| self.lowering.in_constants.contains(&it.name.value))
            {
                return Err(Error::scene(format!(
                    "`{}` is in [constants], which would not follow a swap",
                    fixed.name.value
                ))
                .at(&fixed.name.location)
                .with_help(
                    "give it to the kernel as an argument, or `copy` one buffer to the other in each turn",
                ));
            }
            pairs.push([first, second]);
        }
        Ok(pairs)
    }

    fn flag(&self, name: &Name) -> Result<Name> {
        if parse_expression(&name.value).is_ok_and(|it| it.name().is_none()) {
            return Err(Error::scene("a `while` goes by a uint buffer, not by an expression")
                .at(&name.location)
                .with_help("have a kernel set the buffer to 0 when the loop should end"));
        }
        let buffer = self.lowering.buffer(name)?;
        match buffer.kind().as_str() {
            "uint" | "int" => Ok(buffer.name),
            other => {
                Err(Error::scene(format!("buffer `{}` holds {other}, and a flag is a uint", name.value))
                    .at(&name.location))
            }
        }
    }

    fn branch(&mut self, condition: &Number, then: &[StepSpec], otherwise: &[StepSpec]) -> Result<Vec<Task>> {
        let location = &condition.location;
        let (flag, condition, mut tasks) =
            match condition.value.name().filter(|_| self.named_buffer(condition).is_some()) {
                Some(name) => (self.flag(&location.with(name.to_owned()))?, None, Vec::new()),
                None if !self.lowering.scope.resolve(condition)?.value.varies() => {
                    let holds = self.lowering.scope.constant(condition, ResultType::Real)?.real() != 0.0;
                    return self.inner(if holds { then } else { otherwise });
                }
                None => {
                    let condition = self.lowering.scope.resolve(condition)?;
                    let (flag, _) =
                        self.lowering.hidden(&format!("condition {}", self.visited), "uint", 1, location);
                    let tasks = library::set_flag(self.lowering, &flag, &condition)?;
                    (flag.name, Some(condition), tasks)
                }
            };
        // Only one side runs, so both may make the same mesh.
        let before = self.lowering.meshes.len();
        let certain_before = self.lowering.certain_meshes.len();
        self.enter(location)?;
        let then = self.inner(then)?;
        let made = self.lowering.meshes.split_off(before);
        let certain_then = self.lowering.certain_meshes.split_off(certain_before);
        tasks.push(Task::If { flag, condition, then, otherwise: self.inner(otherwise)? });
        self.depth -= 1;
        self.lowering.meshes.extend(made);
        let certain_else = self.lowering.certain_meshes.split_off(certain_before);
        self.lowering.certain_meshes.extend(certain_then.into_iter().filter(|it| certain_else.contains(it)));
        Ok(tasks)
    }
}
