//! Checks a step's arguments against its kernel, and packs them as the kernel's entry point takes them.

use cugraft_interop::{Argument, BufferId, Plan, Step};
use cugraft_kernels::{Family, Kernel, Parameter, Passing, Program, Type};

use super::{
    buffers::Buffers,
    tasks::{Launch, Task},
    varying::Scalar,
};
use crate::{
    Error, Result,
    scene::{
        expression::{Expression, Inputs},
        file::{Name, Number},
    },
};

/// One bit of a word says whether each is in the parameter block.
const MOST_ARGUMENTS: usize = 64;

pub(super) struct Binder<'a> {
    pub(super) buffers: &'a Buffers,
    pub(super) program: &'a Program,
    pub(super) plan: &'a mut Plan,
    /// The contents of the plan's parameter block so far.
    pub(super) words: Vec<Scalar>,
    /// Whether the steps in hand are post steps.
    pub(super) is_post: bool,
    /// As [`Scalar::guards`], for the steps in hand.
    pub(super) guards: Vec<(Expression, bool)>,
}

enum Bound {
    Direct(Argument),
    /// An index into the parameter block.
    Indirect(usize),
}

impl Binder<'_> {
    pub(super) fn steps(&mut self, tasks: &[Task]) -> Result<Vec<Step>> {
        let step = |task: &Task| match task {
            Task::Launch(launch) => self.launch(launch),
            Task::If { flag, condition, then, otherwise } => {
                let (name, flag) = (format!("if {}", flag.value), self.flag(flag));
                let mut side = |tasks, holds| {
                    let depth = self.guards.len();
                    self.guards.extend(condition.iter().map(|it| (it.value.clone(), holds)));
                    let steps = self.steps(tasks);
                    self.guards.truncate(depth);
                    steps
                };
                Ok(match otherwise.is_empty() {
                    true => Step::if_then(name, flag, side(then, true)?),
                    false => Step::if_else(name, flag, side(then, true)?, side(otherwise, false)?),
                })
            }
            Task::While { flag, cap, body } => {
                let name = format!("while {}, at most {cap} times", flag.value);
                Ok(Step::while_loop(name, self.flag(flag), *cap, self.steps(body)?))
            }
        };
        tasks.iter().map(step).collect()
    }

    fn flag(&self, name: &Name) -> BufferId {
        self.buffers.find(&name.value).expect("a task names only declared buffers").id
    }

    fn launch(&mut self, launch: &Launch) -> Result<Step> {
        let (kernel, given) = (&self.program.kernels()[launch.kernel], &launch.args);
        let (takes, gives) = (kernel.parameters.len(), given.value.len());
        if takes != gives {
            let plural = if takes == 1 { "" } else { "s" };
            let error = Error::new(format!(
                "kernel `{}` takes {takes} argument{plural}, but the step gives {gives}",
                kernel.name
            ));
            return Err(error.at(&given.place).with_help(signature(kernel)));
        }
        if takes > MOST_ARGUMENTS {
            return Err(Error::new(format!("kernel `{}` has over {MOST_ARGUMENTS} parameters", kernel.name))
                .at(&given.place));
        }
        let (mut indirect, mut arguments) = (0, Vec::new());
        for (position, number) in given.value.iter().enumerate() {
            arguments.push(match self.bind(kernel, position, number)? {
                Bound::Direct(argument) => argument,
                Bound::Indirect(word) => {
                    indirect |= 1 << position;
                    Argument::Word(word as u64)
                }
            });
        }
        arguments.resize(takes.max(1), Argument::Word(0));
        let hides_accesses = self.program.has_mutable_globals()
            || kernel.parameters.iter().any(|parameter| {
                parameter.element.may_hold_pointer() || parameter.element.family == Family::Void
            });
        Ok(Step::new(&launch.name, launch.kernel, launch.grid, launch.block)
            .with_arguments([Argument::Parameters, Argument::Word(indirect)])
            .with_arguments(arguments)
            .with_shared_bytes(launch.shared_bytes)
            .exclusive(hides_accesses))
    }

    fn bind(&mut self, kernel: &Kernel, position: usize, given: &Number) -> Result<Bound> {
        let parameter = &kernel.parameters[position];
        let Parameter { passing, element, .. } = parameter;
        let wrong = |problem: &str| {
            let message = format!(
                "parameter {} of kernel `{}` has type {parameter}, {problem}",
                position + 1,
                kernel.name
            );
            Error::new(message).at(&given.place).with_help(signature(kernel))
        };
        match (passing, self.buffers.named_by(&given.value)) {
            (Passing::Value, _) if element.family == Family::Other || element.lanes > 1 => {
                Err(wrong("and a scene passes only scalars by value")
                    .with_help("take its members one by one, or a pointer to a buffer of it"))
            }
            (Passing::Value, Some(buffer)) => Err(wrong(&format!("but `{}` is a buffer", buffer.name.value))),
            (Passing::Value, None) => {
                let scalar = Scalar {
                    number: given.clone(),
                    kind: element.clone(),
                    is_post: self.is_post,
                    guards: self.guards.clone(),
                };
                if scalar.is_integer() && scalar.number.value.is_unrounded_time() {
                    if kernel.name.starts_with("cugraft::") {
                        return Err(Error::new("a whole number is needed here")
                            .at(&given.place)
                            .with_help("round it with floor() or round()"));
                    }
                    let help = format!(
                        "{}; if they are in order, round this one with floor() or round()",
                        signature(kernel)
                    );
                    return Err(wrong("but the step gives a fraction").with_help(help));
                }
                match scalar.number.value.varies() {
                    true => Ok(Bound::Indirect(self.word_for(scalar))),
                    false => Ok(Bound::Direct(Argument::Word(scalar.bits(&Inputs::NONE)?))),
                }
            }
            (_, None) => Err(wrong("but the step gives a number, not a buffer")),
            (_, Some(buffer)) if !can_view(&buffer.element, element) => {
                Err(wrong(&format!("but buffer `{}` holds {}", buffer.name.value, buffer.element)))
            }
            (Passing::ConstPointer, Some(buffer)) => Ok(Bound::Direct(Argument::Read(buffer.id))),
            (_, Some(buffer)) => Ok(Bound::Direct(Argument::Write(buffer.id))),
        }
    }

    /// Equal values share a word, so a frame's host work does not grow with the number of steps.
    fn word_for(&mut self, scalar: Scalar) -> usize {
        let equal = |word: &Scalar| {
            (&word.kind, &word.number.value, word.is_post, &word.guards)
                == (&scalar.kind, &scalar.number.value, scalar.is_post, &scalar.guards)
        };
        self.words.iter().position(equal).unwrap_or_else(|| {
            self.words.push(scalar);
            self.plan.add_parameter()
        })
    }
}

fn signature(kernel: &Kernel) -> String {
    let parameters: Vec<_> = kernel.parameters.iter().map(Parameter::to_string).collect();
    format!("its parameters are ({})", parameters.join(", "))
}

/// Whether a kernel may take a buffer of `held` as a pointer to `seen`. It lets through what is
/// usually meant, such as `float*` for `float3`, and stops what garbles, such as `float3*` for `float4`.
fn can_view(held: &Type, seen: &Type) -> bool {
    let is_integer = |kind: &Type| matches!(kind.family, Family::Signed | Family::Unsigned);
    match (held.family, seen.family) {
        (_, Family::Void) => true,
        (Family::Other, Family::Other) => held.name == seen.name,
        (Family::Other, _) | (_, Family::Other) => held.bytes == seen.bytes,
        _ => {
            (held.family == seen.family || is_integer(held) && is_integer(seen))
                && held.lane_bytes() == seen.lane_bytes()
                && (held.lanes == seen.lanes || held.lanes == 1 || seen.lanes == 1)
        }
    }
}
