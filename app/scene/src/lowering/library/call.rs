//! What every reusable step does: finds its buffers, and launches kernels.

use cugraft_error::{Error, ErrorExt, Result};

use super::keys::Keys;
use crate::{
    expression::{Expression, Number, Value, whole_number},
    location::Location,
    lowering::{
        declared::DeclaredBuffer,
        state::Lowering,
        task::{ArgumentWord, Launch, LaunchShape, PointerView, Task},
    },
    numeric::Numeric,
};

/// One use of a step, and the tasks that it has made so far.
pub(super) struct Call<'a, 'b> {
    pub(super) lowering: &'a mut Lowering<'b>,
    name: &'a str,
    pub(super) location: &'a Location,
    pub(super) tasks: Vec<Task>,
}

/// What can be a kernel's argument.
pub(super) trait Argument {
    fn at(&self, location: &Location) -> Number;

    fn view(&self) -> PointerView {
        PointerView::default()
    }
}

impl Argument for ArgumentWord {
    fn at(&self, _: &Location) -> Number {
        self.number.clone()
    }

    fn view(&self) -> PointerView {
        self.view
    }
}

impl Argument for DeclaredBuffer {
    fn at(&self, _: &Location) -> Number {
        self.argument()
    }
}

impl Argument for u64 {
    fn at(&self, location: &Location) -> Number {
        whole_number(*self, location)
    }
}

/// Its names must be resolved.
impl Argument for Number {
    fn at(&self, _: &Location) -> Number {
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

impl<'a, 'b> Call<'a, 'b> {
    pub(super) fn new(lowering: &'a mut Lowering<'b>, name: &'a str, location: &'a Location) -> Self {
        Self { lowering, name, location, tasks: Vec::new() }
    }

    /// Its tasks, of which none is a branch or a loop.
    pub(super) fn into_launches(self) -> Vec<Launch> {
        let launch = |task| match task {
            Task::Launch(launch) => launch,
            _ => unreachable!("a call makes only launches"),
        };
        self.tasks.into_iter().map(launch).collect()
    }

    pub(super) fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::scene(format!("`{}` {problem}", self.name)).at(self.location)
    }

    /// The buffer that `key` names, which must hold one of `kinds` if any are given.
    pub(super) fn buffer(&self, keys: Keys, key: &str, kinds: &[&str]) -> Result<DeclaredBuffer> {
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
        Err(Error::scene(message).at(&buffer.name.location).with_help(format!("use {}", kinds.join(" or "))))
    }

    /// Checks that it has at least `count` elements.
    pub(super) fn holding(&self, buffer: DeclaredBuffer, count: u64) -> Result<DeclaredBuffer> {
        if buffer.count >= count {
            Ok(buffer)
        } else {
            Err(self.error(format_args!(
                "needs {count} elements, but buffer `{}` holds {}",
                buffer.name.value, buffer.count
            )))
        }
    }

    /// For buffers that a kernel cannot read while it writes.
    pub(super) fn distinct(&self, buffers: &[&DeclaredBuffer]) -> Result<()> {
        let is_repeated =
            |index: &usize| buffers[..*index].iter().any(|it| it.name.value == buffers[*index].name.value);
        (0..buffers.len()).find(is_repeated).map_or(Ok(()), |index| {
            Err(self.error(format_args!("cannot use buffer `{}` in two roles", buffers[index].name.value)))
        })
    }

    /// A number that may change every frame.
    pub(super) fn real(&self, given: Option<&Number>, default: f64) -> Result<Number> {
        let default = || Ok(self.location.with(Expression::Constant(Value::Real(default))));
        given.map_or_else(default, |number| self.lowering.scope.resolve(number))
    }

    /// Working memory for work on `owner`. Steps with different owners can so be parallel branches.
    pub(super) fn scratch(
        &mut self,
        owner: &DeclaredBuffer,
        role: &str,
        element: &str,
        count: u64,
    ) -> DeclaredBuffer {
        let name = format!("{role} of {} ({count} {element})", owner.name.value);
        self.lowering.hidden(&name, element, count, self.location).0
    }

    /// A buffer that `kernel` fills before the first frame, with a thread for each element.
    pub(super) fn table(&mut self, kernel: &str, element: &str, count: u64) -> Result<DeclaredBuffer> {
        let (table, is_new) =
            self.lowering.hidden(&format!("{kernel} {count}"), element, count, self.location);
        if is_new {
            self.launch(kernel, LaunchShape::of_threads([count]), &[&table, &count])?;
            self.lowering.tables.extend(self.tasks.pop());
        }
        Ok(table)
    }

    pub(super) fn launch(&mut self, kernel: &str, shape: LaunchShape, args: &[&dyn Argument]) -> Result<()> {
        self.launch_sharing(kernel, shape, 0, args)
    }

    /// Launches a kernel that takes an alarm before `args`. If it raises that, the frame fails with
    /// `problem`.
    pub(super) fn launch_checking(
        &mut self,
        problem: Error,
        kernel: &str,
        shape: LaunchShape,
        args: &[&dyn Argument],
    ) -> Result<()> {
        self.launch(kernel, shape, args)?;
        if let Some(Task::Launch(launch)) = self.tasks.last_mut() {
            launch.alarm = Some(problem.to_string());
        }
        Ok(())
    }

    /// `kernel` is `file::name`, for a kernel in the namespace `cugraft::file`.
    pub(super) fn launch_sharing(
        &mut self,
        kernel: &str,
        shape: LaunchShape,
        shared_bytes: u32,
        args: &[&dyn Argument],
    ) -> Result<()> {
        let (file, own) = kernel.split_once("::").expect("a library kernel is named with its file");
        self.lowering
            .job
            .library_files
            .extend(cugraft_assets::step_files().map(|(name, _)| name).filter(|name| *name == file));
        let own = own.split('<').next().unwrap_or(own);
        let location = self.location;
        let name = if own == self.name { own.into() } else { format!("{}: {own}", self.name) };
        let words =
            args.iter().map(|it| ArgumentWord { view: it.view(), ..it.at(location).into() }).collect();
        let kernel = location.with(format!("cugraft::{kernel}"));
        let launch =
            self.lowering.launch(&name, &kernel, shape, location.with(words), |request, threads| {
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
