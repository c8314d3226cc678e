//! The reusable steps. Each checks its keys, and becomes launches of kernels from `assets/steps`.

mod fft;
mod memory;
mod post;
mod prefix;
mod random;
mod sort;
mod surface;

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    declared::Declared,
    launches::Shape,
    tasks::{DEFAULT_BLOCKS, Launch, Lowering, Task, blocks_for},
};
use crate::scene::{
    expression::{Expression, Value},
    file::{Name, Number},
    numeric::Numeric,
    step::Use,
    text::Place,
};
pub(super) use {
    memory::{copy, exchange, fill, set_flag},
    post::{around_post, declare_picture},
    surface::declare_meshes,
};

type Expand = fn(&mut Call, Keys) -> Result<()>;

/// Each step's name and keys.
const STEPS: [(&str, &[&str], Expand); 9] = [
    ("marching_cubes", &["field", "size", "as", "level", "low", "high", "room"], surface::marching_cubes),
    ("normals", &["positions", "to", "size", "indices", "count"], surface::normals),
    ("scan", &["values", "to", "total"], prefix::scan),
    ("compact", &["values", "keep", "to", "count"], prefix::compact),
    ("reduce", &["values", "to", "op"], prefix::reduce),
    ("sort", &["keys", "values", "bits"], sort::sort),
    ("random", &["to", "low", "high", "mean", "deviation", "seed"], random::random),
    ("fft", &["values", "size", "inverse"], fft::fft),
    ("bloom", &["strength", "threshold"], post::bloom),
];

pub(super) fn expand(lowering: &mut Lowering, written: &Use) -> Result<Vec<Task>> {
    let (name, expand) = check(written)?;
    let mut call = Call::new(lowering, name, &written.name.place);
    expand(&mut call, Keys(written))?;
    Ok(call.tasks)
}

fn check(written: &Use) -> Result<(&'static str, Expand)> {
    let Name { value: wanted, place } = &written.name;
    let &(name, keys, expand) = STEPS.iter().find(|step| step.0 == wanted).ok_or_else(|| {
        Error::scene(format!("there is no reusable step `{wanted}`"))
            .at(place)
            .suggesting(wanted, STEPS.map(|step| step.0))
    })?;
    match written.keys.iter().find(|(key, _)| !keys.contains(&key.value.as_str())) {
        Some((key, _)) => Err(Error::scene(format!("`{name}` has no key `{}`", key.value))
            .at(&key.place)
            .suggesting(&key.value, keys.iter().copied())),
        None => Ok((name, expand)),
    }
}

/// What a step was given.
#[derive(Clone, Copy)]
struct Keys<'a>(&'a Use);

impl<'a> Keys<'a> {
    fn list(self, key: &str) -> Option<&'a [Number]> {
        self.0.keys.iter().find(|(known, _)| known.value == key).map(|(_, values)| &values[..])
    }

    fn required(self, key: &str) -> Result<&'a [Number]> {
        self.list(key).ok_or_else(|| {
            Error::scene(format!("`{}` needs `{key}`", self.0.name.value)).at(&self.0.name.place)
        })
    }

    fn number(self, key: &str) -> Result<Option<&'a Number>> {
        match self.list(key) {
            Some([first, _, ..]) => {
                Err(Error::scene(format!("`{key}` takes one value, not a list")).at(&first.place))
            }
            other => Ok(other.map(|values| &values[0])),
        }
    }

    fn name(self, key: &str) -> Result<Name> {
        let given = self.number(key)?.map_or_else(|| self.required(key).map(|values| &values[0]), Ok)?;
        let name = given
            .value
            .name()
            .ok_or_else(|| Error::scene(format!("`{key}` takes a name")).at(&given.place))?;
        Ok(given.place.with(name.to_owned()))
    }
}

/// One use of a step, and the tasks that it has made so far.
struct Call<'a, 'b> {
    lowering: &'a mut Lowering<'b>,
    name: &'a str,
    place: &'a Place,
    tasks: Vec<Task>,
}

/// What can be a kernel's argument.
trait Argument {
    fn at(&self, place: &Place) -> Number;
}

impl Argument for Declared {
    fn at(&self, _: &Place) -> Number {
        self.argument()
    }
}

impl Argument for u64 {
    fn at(&self, place: &Place) -> Number {
        place.with(Expression::Constant(Value::Whole(i64::try_from(*self).unwrap_or(i64::MAX))))
    }
}

/// Its names must be resolved.
impl Argument for Number {
    fn at(&self, _: &Place) -> Number {
        self.clone()
    }
}

/// Whether a library kernel has one of the scene's own types as a template argument.
fn needs_sources(kernel: &str) -> bool {
    let is_known = |part: &str| {
        ["", "bool", "true", "false"].contains(&part)
            || part.starts_with("cugraft::")
            || part.parse::<u32>().is_ok()
            || Numeric::named(part).is_some()
    };
    !kernel.split(['<', '>', ',']).map(str::trim).all(is_known)
}

fn threads<const N: usize>(extent: [u64; N]) -> Shape {
    let block = DEFAULT_BLOCKS[N - 1];
    (blocks_for(std::array::from_fn(|axis| extent.get(axis).copied().unwrap_or(1)), block), block)
}

impl<'a, 'b> Call<'a, 'b> {
    fn new(lowering: &'a mut Lowering<'b>, name: &'a str, place: &'a Place) -> Self {
        Self { lowering, name, place, tasks: Vec::new() }
    }

    fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::scene(format!("`{}` {problem}", self.name)).at(self.place)
    }

    /// The buffer that `key` names, which must hold one of `kinds` if any are given.
    fn buffer(&self, keys: Keys, key: &str, kinds: &[&str]) -> Result<Declared> {
        let buffer = self.lowering.buffer(&keys.name(key)?)?;
        if kinds.is_empty() || kinds.contains(&buffer.kind().as_str()) {
            return Ok(buffer);
        }
        let message = format!(
            "buffer `{}` holds {}, which cannot be `{key}` of `{}`",
            buffer.name.value,
            buffer.kind(),
            self.name
        );
        Err(Error::scene(message).at(&buffer.name.place).with_help(format!("use {}", kinds.join(" or "))))
    }

    /// Checks that it has at least `count` elements.
    fn holding(&self, buffer: Declared, count: u64) -> Result<Declared> {
        match buffer.count >= count {
            true => Ok(buffer),
            false => Err(self.error(format_args!(
                "needs {count} elements, but buffer `{}` holds {}",
                buffer.name.value, buffer.count
            ))),
        }
    }

    /// For buffers that a kernel cannot read while it writes.
    fn distinct(&self, buffers: &[&Declared]) -> Result<()> {
        let is_repeated =
            |index: &usize| buffers[..*index].iter().any(|it| it.name.value == buffers[*index].name.value);
        (0..buffers.len()).find(is_repeated).map_or(Ok(()), |index| {
            Err(self.error(format_args!("cannot use buffer `{}` in two roles", buffers[index].name.value)))
        })
    }

    /// A number that may change every frame.
    fn real(&self, given: Option<&Number>, default: f64) -> Result<Number> {
        let default = || Ok(self.place.with(Expression::Constant(Value::Real(default))));
        given.map_or_else(default, |number| self.lowering.scope.resolve(number))
    }

    /// Working memory for work on `owner`. Steps with different owners can so be parallel branches.
    fn scratch(&mut self, owner: &Declared, role: &str, element: &str, count: u64) -> Declared {
        let name = format!("{role} of {} ({count} {element})", owner.name.value);
        self.lowering.hidden(&name, element, count, self.place).0
    }

    /// A buffer that `kernel` fills before the first frame, with a thread for each element.
    fn table(&mut self, kernel: &str, element: &str, count: u64) -> Result<Declared> {
        let (table, is_new) = self.lowering.hidden(&format!("{kernel} {count}"), element, count, self.place);
        if is_new {
            self.launch(kernel, threads([count]), &[&table, &count])?;
            self.lowering.tables.extend(self.tasks.pop());
        }
        Ok(table)
    }

    fn launch(&mut self, kernel: &str, shape: Shape, args: &[&dyn Argument]) -> Result<()> {
        self.launch_sharing(kernel, shape, 0, args)
    }

    /// Launches a kernel that takes an alarm before `args`. If it raises that, the frame fails with
    /// `problem`.
    fn launch_checking(
        &mut self,
        problem: Error,
        kernel: &str,
        shape: Shape,
        args: &[&dyn Argument],
    ) -> Result<()> {
        self.launch(kernel, shape, args)?;
        if let Some(Task::Launch(launch)) = self.tasks.last_mut() {
            launch.alarm = Some(problem.to_string());
        }
        Ok(())
    }

    /// `kernel` is `file::name`, for a kernel in the namespace `cugraft::file`.
    fn launch_sharing(
        &mut self,
        kernel: &str,
        shape: Shape,
        shared_bytes: u32,
        args: &[&dyn Argument],
    ) -> Result<()> {
        let (file, own) = kernel.split_once("::").expect("a library kernel is named with its file");
        self.lowering
            .files
            .extend(cugraft_assets::step_files().map(|(name, _)| name).filter(|name| *name == file));
        let (own, place) = (own.split('<').next().unwrap_or(own), self.place);
        let name = if own == self.name { own.into() } else { format!("{}: {own}", self.name) };
        let (words, kernel) = (
            args.iter().map(|argument| argument.at(place).into()).collect(),
            place.with(format!("cugraft::{kernel}")),
        );
        let launch =
            self.lowering.launch((&name, &kernel), shape, place.with(words), |request, threads| {
                if needs_sources(&kernel.value) {
                    request.kernel(&kernel.value, threads)
                } else {
                    request.kernel_in_front(&kernel.value, threads)
                }
            })?;
        self.tasks.push(Task::Launch(Launch { shared_bytes, ..launch }));
        Ok(())
    }
}
