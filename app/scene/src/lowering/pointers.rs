//! Buffers of pointers. One with `points_to` is a pointer table, which is stored before each frame. So it
//! follows buffers that grow, rotate or are reloaded. Any other is filled by the scene's kernels.

use std::collections::HashSet;

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    addresses::{address, is_null},
    declared::DeclaredBuffer,
    library,
    state::Lowering,
    task::{ArgumentWord, Launch, PointerTable, Task, Tasks},
};
use crate::{file::ArgumentExpr, pointer_type::PointerType};

/// Adds each pointer table as it is written. Call it before any step.
pub(super) fn declare_tables(lowering: &mut Lowering) -> Result<()> {
    let tables = Vec::from_iter(lowering.buffers.iter().filter(|it| it.is_pointer_table).cloned());
    tables.into_iter().try_for_each(|table| as_swapped(lowering, table).map(drop))
}

/// For a pointer table, the one that points at what its names stand for in this turn. Any other buffer is
/// itself.
pub(super) fn as_swapped(lowering: &mut Lowering, buffer: DeclaredBuffer) -> Result<DeclaredBuffer> {
    if !buffer.is_pointer_table {
        return Ok(buffer);
    }
    let written = &buffer.name.value;
    let file = lowering.scope.file;
    let (_, spec) = file.buffers.iter().find(|(name, _)| name.value == *written).expect("it is declared");
    // A table's offsets are the same in every turn.
    let indices = std::mem::take(&mut lowering.scope.indices);
    let pointers: Result<Vec<_>> = spec.points_to.iter().map(|given| pointer(lowering, given)).collect();
    lowering.scope.indices = indices;
    let pointers = pointers?;
    let targets = || pointers.iter().flatten().filter_map(|pointer| pointer.number.value.name());
    let known = Vec::from_iter(lowering.pointer_tables.iter().filter(|table| table.written == *written));
    if let Some(same) = known.iter().find(|table| table.targets().eq(targets())) {
        let name = buffer.name.location.with(same.buffer.name.value.clone());
        return Ok(DeclaredBuffer { name, ..buffer });
    }
    let mut own = buffer.clone();
    if !known.is_empty() {
        let name = format!("{written} after swap {}", known.len());
        own = lowering.hidden(&name, &buffer.element.value, buffer.count, &buffer.name.location).0;
        lowering.buffers.last_mut().expect("it was just added").is_pointer_table = true;
    }
    let kind = PointerType::named(&buffer.element.value).expect("a table's type is a pointer");
    let pointee = lowering.type_named(&buffer.element.location.with(kind.pointee));
    let [store, verify] =
        library::store_and_verify(lowering, &spec.element.location, written, &own, &pointers)?;
    let table =
        PointerTable { written: written.clone(), buffer: own.clone(), pointee, pointers, store, verify };
    lowering.pointer_tables.push(table);
    Ok(own)
}

/// The buffers that a pointer table points at. Any other buffer has none.
pub(super) fn targets_of(lowering: &Lowering, buffer: &str) -> Vec<String> {
    let table = lowering.pointer_tables.iter().find(|table| table.buffer.name.value == buffer);
    table.into_iter().flat_map(PointerTable::targets).map(str::to_owned).collect()
}

/// One item of `points_to`.
fn pointer(lowering: &mut Lowering, given: &ArgumentExpr) -> Result<Option<ArgumentWord>> {
    if is_null(lowering, given) {
        return Ok(None);
    }
    let location = given.location();
    let Some((buffer, view)) = address(lowering, given)? else {
        if let ArgumentExpr::Plain(number) = given
            && let Some((name, _)) = number.value.as_offset()
        {
            lowering.buffer(&location.with(name.into()))?;
        }
        return Err(Error::scene("`points_to` takes addresses")
            .at(location)
            .with_help("write `values`, `values + n`, `&values[n]`, `(float*)values` or `null`"));
    };
    if buffer.is_pointer_table {
        let message = format!("`{}` has `points_to` itself, so it cannot be pointed at", buffer.name.value);
        return Err(Error::scene(message).at(location).with_help("list all the buffers in one table"));
    }
    Ok(Some(ArgumentWord { number: buffer.argument(), view, label: None }))
}

/// Asks for `T*` and `const T*`, for each buffer that holds either. It returns their indices.
pub(super) fn request_types(lowering: &mut Lowering) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for (_, buffer) in &lowering.scope.file.buffers {
        let Some(kind) = PointerType::named(&buffer.element.value) else { continue };
        // The scene's own spelling comes first, so that an error about the type shows that.
        lowering.type_named(&buffer.element);
        let spelling = |is_const| PointerType { is_const, ..kind.clone() }.spelling();
        pairs.push([false, true].map(|it| lowering.type_named(&buffer.element.location.with(spelling(it)))));
    }
    pairs
}

/// A pointer that a kernel has stored stays with the memory. So it goes wrong when two buffers exchange their
/// contents. The first kernel to take a buffer of pointers is taken to fill it, from its other arguments.
pub(super) fn check_stored(lowering: &Lowering, tasks: &Tasks) -> Result<()> {
    let mut launches = Vec::new();
    [&tasks.once, &tasks.frame, &tasks.post].into_iter().for_each(|it| own_launches(it, &mut launches));
    let mut filled = HashSet::new();
    for launch in launches {
        let names = || launch.words.value.iter().filter_map(|word| word.number.value.name());
        for holder in names().filter(|&name| filled.insert(name)) {
            let buffer = lowering.find_buffer(&launch.words.location.with(holder.into()));
            let buffer = buffer.filter(|it| !it.is_pointer_table);
            let Some(kind) = buffer.and_then(|it| PointerType::named(&it.element.value)) else { continue };
            let is_target = |it: &&DeclaredBuffer| {
                (kind.pointee == "void" || kind.pointee == it.spelling())
                    && it.name.value != holder
                    && names().any(|name| {
                        name == it.name.value || targets_of(lowering, name).contains(&it.name.value)
                    })
            };
            if let Some(target) = lowering.exchanged.iter().find(is_target) {
                let message = format!(
                    "`{}` may store pointers to `{}` in `{holder}`, and they would not follow its swap",
                    launch.name, target.name.value
                );
                return Err(Error::scene(message).at(&launch.words.location).with_help(format!(
                    "give `{holder}` its pointers with `points_to`, or make the number of turns even"
                )));
            }
        }
    }
    Ok(())
}

/// Adds the launches of the scene's kernels, in order.
fn own_launches<'a>(tasks: &'a [Task], launches: &mut Vec<&'a Launch>) {
    for task in tasks {
        match task {
            Task::Launch(launch) => launches.extend(launch.is_the_scenes.then_some(launch)),
            Task::If { then, otherwise, .. } => {
                own_launches(then, launches);
                own_launches(otherwise, launches);
            }
            Task::While { body, .. } => own_launches(body, launches),
        }
    }
}
