//! The tasks that launch a kernel: the scene's own, those that set its variables, and those that convert for
//! a draw.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::{Form, Request};

use super::{
    addresses::element_index,
    compose::{Composed, compose},
    library, pointers,
    state::Lowering,
    task::{
        ArgumentWord, DEFAULT_BLOCKS, Launch, LaunchShape, MAX_SHARED_BYTES, PointerView, Snapshot, Task,
    },
};
use crate::{
    expression::{Expression, Number, Value},
    file::{ArgumentExpr, Conversion, LaunchSpec},
    location::Name,
};

pub(super) fn written(lowering: &mut Lowering, written: &LaunchSpec) -> Result<Task> {
    let is_one = |side: &Number| side.value == Expression::Constant(Value::Whole(1));
    let block = match &written.block {
        Some(block) => lowering.scope.dimensions(block, 1, "`block`")?,
        // A kernel for one thread has no test of its index.
        None if !written.in_blocks && written.extent.iter().all(is_one) => [1; 3],
        None => DEFAULT_BLOCKS[written.extent.len() - 1],
    };
    let shape = if written.in_blocks {
        LaunchShape { grid: lowering.scope.dimensions(&written.extent, 1, "`blocks`")?, block }
    } else {
        LaunchShape::covering(lowering.scope.dimensions(&written.extent, 1, "`threads`")?, block)
    };
    let shared_bytes = written
        .shared_bytes
        .as_ref()
        .map_or(Ok(0), |bytes| lowering.scope.count(bytes, 0, "`shared_bytes`"))?;
    if let Some(bytes) = written.shared_bytes.as_ref().filter(|_| shared_bytes > MAX_SHARED_BYTES) {
        let name = &written.kernel.value;
        let message = format!(
            "`{name}` asks for {shared_bytes} bytes of shared memory, and no GPU has over \
             {MAX_SHARED_BYTES}"
        );
        return Err(Error::scene(message).at(&bytes.location));
    }
    let kernel = &written.kernel;
    let args = &written.args;
    let mut all = Composed::default();
    let form = |(given, number)| {
        compose(lowering, given, &format!("parameter {number} of kernel `{}`", kernel.value), &mut all)
    };
    let forms: Vec<_> = args.value.iter().zip(1..).map(form).collect::<Result<_>>()?;
    let mut snapshots = Vec::new();
    for (word, buffer) in all.elements {
        snapshots.push(Snapshot { word, copy: library::snapshot(lowering, &buffer, &all.words[word])? });
    }
    let ask = |request: &mut Request, threads| request.composed(&kernel.value, threads, forms);
    let launch = lowering.launch(&kernel.value, kernel, shape, args.location.with(all.words), ask)?;
    let uses = &mut lowering.job.kernels[launch.kernel];
    if uses.args.is_none() {
        uses.args = Some(args.location.with(args.value.len()));
        uses.locations = all.locations;
    }
    match &written.shared_bytes {
        Some(bytes) if uses.max_shared_bytes.as_ref().is_none_or(|max| max.value < shared_bytes) => {
            uses.max_shared_bytes = Some(bytes.location.with(shared_bytes));
        }
        None if uses.without_shared_bytes.is_none() => {
            uses.without_shared_bytes = Some(kernel.location.clone())
        }
        _ => {}
    }
    Ok(Task::Launch(Launch {
        shared_bytes,
        // An element is loaded before the kernel starts, and so before it would wait.
        waits_itself: written.waits_itself && snapshots.is_empty(),
        snapshots,
        is_the_scenes: true,
        ..launch
    }))
}

/// The launch lacks its first word, which is memory of a size that only the compiler knows.
pub(super) fn constant(lowering: &mut Lowering, name: &Name, given: &ArgumentExpr) -> Result<Launch> {
    let mut all = Composed::default();
    let form: Form = compose(lowering, given, &format!("`{}`", name.value), &mut all)?;
    for buffer in all.words.iter().filter_map(|word| word.number.value.name()) {
        let targets = pointers::targets_of(lowering, buffer);
        lowering.in_constants.extend(targets.into_iter().chain([buffer.into()]));
    }
    let shape = LaunchShape::linear(1, Request::VARIABLE_THREADS);
    let title = format!("set {}", name.value);
    let launch = lowering.launch(&title, name, shape, name.location.with(all.words), |request, _| {
        request.variable(&name.value, form)
    })?;
    lowering.job.kernels[launch.kernel].locations = all.locations;
    Ok(launch)
}

pub(super) fn conversion(
    lowering: &mut Lowering,
    Conversion { from, path, to, only }: &Conversion,
) -> Result<Task> {
    let source = lowering.buffer(from)?;
    let target = lowering.buffer(to)?;
    let (first, slot, count) = match only {
        Some((first, slot)) => (element_index(lowering, &source, first)?, *slot, 1),
        None => (0, 0, source.count),
    };
    let at = |number, offset| ArgumentWord {
        number,
        view: PointerView { offset, ..PointerView::default() },
        label: None,
    };
    let total = to.location.with(Expression::Constant(Value::Whole(count as i64)));
    let words =
        to.location.with(vec![at(target.argument(), slot), at(source.argument(), first), total.into()]);
    let kind = target.numeric().expect("it was declared as numbers");
    let fields = Vec::from_iter(path.iter().map(String::as_str));
    let ask = |request: &mut Request, threads| {
        request.member(&source.spelling(), &fields, (kind.scalar, kind.lanes as u32), threads)
    };
    let name = format!(
        "{} {}",
        if only.is_some() { "plot" } else { "convert" },
        [&[from.value.as_str()], &fields[..]].concat().join(".")
    );
    let shape = LaunchShape::of_threads([count]);
    lowering.launch(&name, from, shape, words, ask).map(Task::Launch)
}
