//! The tasks that launch a kernel: the scene's own, those that set its variables, and those that convert for a draw.

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_interop::Step;
use cugraft_kernels::{Form, Request};

use super::{
    compose::{Composed, MOST_WORDS, View, Word},
    tasks::{DEFAULT_BLOCKS, Launch, Lowering, Task, blocks_for},
};
use crate::scene::{
    expression::{Expression, Value},
    file::{Name, Number},
    given::Given,
    step::{self, Conversion},
    text::{Place, Placed},
};

pub(super) const MOST_SHARED_BYTES: u32 = 227 * 1024;

/// Where something in the request was first asked for.
pub(super) struct Asked {
    pub(super) name: Name,
    /// A kernel's arguments, and how many there are.
    pub(super) args: Option<Placed<usize>>,
    /// Each of its forms.
    pub(super) places: Vec<Place>,
    /// The largest `shared_bytes` of its steps, and the first of its steps that has none.
    pub(super) max_shared_bytes: Option<Placed<u32>>,
    pub(super) without_shared_bytes: Option<Place>,
}

/// A launch's blocks, which are not yet checked against CUDA's limits, and the threads in each.
pub(super) type Shape = ([u64; 3], [u32; 3]);

impl Lowering<'_> {
    /// `ask` adds its kernel to the request, for blocks of so many threads.
    pub(super) fn launch(
        &mut self,
        (name, kernel): (&str, &Name),
        (blocks, block): Shape,
        words: Placed<Vec<Word>>,
        ask: impl FnOnce(&mut Request, u32) -> usize,
    ) -> Result<Launch> {
        self.count_step(&kernel.place)?;
        let grid = blocks.map(|blocks| u32::try_from(blocks).unwrap_or(u32::MAX));
        // Now, not with the rest of the plan: the compiler is told the block's size.
        Step::new(name, 0, grid, block)
            .check()
            .map_err(|error| Error::from(error).with_kind(ErrorKind::Scene).at(&kernel.place))?;
        if words.value.len() > MOST_WORDS {
            let message = format!("`{}` is given over {MOST_WORDS} numbers and buffers", kernel.value);
            return Err(Error::scene(message).at(&words.place).with_help("an array can come from a buffer"));
        }
        let index = ask(&mut self.request, block.iter().product());
        if index == self.asked.len() {
            self.asked.push(Asked {
                name: kernel.clone(),
                args: None,
                places: Vec::new(),
                max_shared_bytes: None,
                without_shared_bytes: None,
            });
        }
        Ok(Launch {
            name: name.into(),
            kernel: index,
            grid,
            block,
            shared_bytes: 0,
            words,
            is_the_scenes: false,
            alarm: None,
        })
    }

    pub(super) fn written_launch(&mut self, written: &step::Launch) -> Result<Task> {
        let is_one = |side: &Number| side.value == Expression::Constant(Value::Whole(1));
        let block = match &written.block {
            Some(block) => self.scope.dimensions(block, 1, "`block`")?,
            // A kernel for one thread has no test of its index.
            None if !written.in_blocks && written.extent.iter().all(is_one) => [1; 3],
            None => DEFAULT_BLOCKS[written.extent.len() - 1],
        };
        let blocks = match written.in_blocks {
            true => self.scope.dimensions(&written.extent, 1, "`blocks`")?,
            false => blocks_for(self.scope.dimensions(&written.extent, 1, "`threads`")?, block),
        };
        let shared_bytes = written
            .shared_bytes
            .as_ref()
            .map_or(Ok(0), |bytes| self.scope.count(bytes, 0, "`shared_bytes`"))?;
        if let Some(bytes) = written.shared_bytes.as_ref().filter(|_| shared_bytes > MOST_SHARED_BYTES) {
            let name = &written.kernel.value;
            let message = format!(
                "`{name}` asks for {shared_bytes} bytes of shared memory, and no GPU has over {MOST_SHARED_BYTES}"
            );
            return Err(Error::scene(message).at(&bytes.place));
        }
        let (kernel, args, mut all) = (&written.kernel, &written.args, Composed::default());
        let form = |(given, number)| {
            self.compose(given, &format!("parameter {number} of kernel `{}`", kernel.value), &mut all)
        };
        let forms: Vec<_> = args.value.iter().zip(1..).map(form).collect::<Result<_>>()?;
        let ask = |request: &mut Request, threads| request.composed(&kernel.value, threads, forms);
        let launch =
            self.launch((&kernel.value, kernel), (blocks, block), args.place.with(all.words), ask)?;
        let asked = &mut self.asked[launch.kernel];
        if asked.args.is_none() {
            (asked.args, asked.places) = (Some(args.place.with(args.value.len())), all.places);
        }
        match &written.shared_bytes {
            Some(bytes) if asked.max_shared_bytes.as_ref().is_none_or(|max| max.value < shared_bytes) => {
                asked.max_shared_bytes = Some(bytes.place.with(shared_bytes));
            }
            None if asked.without_shared_bytes.is_none() => {
                asked.without_shared_bytes = Some(kernel.place.clone())
            }
            _ => {}
        }
        Ok(Task::Launch(Launch { shared_bytes, is_the_scenes: true, ..launch }))
    }

    /// The launch lacks its first word, which is memory of a size that only the compiler knows.
    pub(super) fn constant(&mut self, name: &Name, given: &Given) -> Result<Launch> {
        let mut all = Composed::default();
        let form: Form = self.compose(given, &format!("`{}`", name.value), &mut all)?;
        self.in_constants
            .extend(all.words.iter().filter_map(|word| word.number.value.name()).map(String::from));
        let (shape, title) = (([1; 3], [Request::VARIABLE_THREADS, 1, 1]), format!("set {}", name.value));
        let launch = self.launch((&title, name), shape, name.place.with(all.words), |request, _| {
            request.variable(&name.value, form)
        })?;
        self.asked[launch.kernel].places = all.places;
        Ok(launch)
    }

    pub(super) fn conversion(&mut self, Conversion { from, path, to, only }: &Conversion) -> Result<Task> {
        let (source, target) = (self.buffer(from)?, self.buffer(to)?);
        let (first, place, count) = match only {
            Some((first, place)) => (self.scope.count(first, 0, "an index")?, *place, 1),
            None => (0, 0, source.count),
        };
        if first >= source.count {
            return Err(Error::scene(format!(
                "buffer `{}` holds {}, so it has no element {first}",
                from.value, source.count
            ))
            .at(&from.place));
        }
        let at = |number, offset| Word { number, view: View { offset, ..View::default() }, label: None };
        let total = to.place.with(Expression::Constant(Value::Whole(count as i64)));
        let words =
            to.place.with(vec![at(target.argument(), place), at(source.argument(), first), total.into()]);
        let (kind, fields) = (
            target.numeric().expect("it was declared as numbers"),
            Vec::from_iter(path.iter().map(String::as_str)),
        );
        let ask = |request: &mut Request, threads| {
            request.member(&source.spelling(), &fields, (kind.scalar, kind.lanes as u32), threads)
        };
        let name = format!(
            "{} {}",
            if only.is_some() { "plot" } else { "convert" },
            [&[from.value.as_str()], &fields[..]].concat().join(".")
        );
        let shape = (blocks_for([count, 1, 1], DEFAULT_BLOCKS[0]), DEFAULT_BLOCKS[0]);
        self.launch((&name, from), shape, words, ask).map(Task::Launch)
    }
}
