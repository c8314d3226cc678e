//! Fills and copies. They are kernels, so a fill's value can change every frame.

use cugraft_error::{ErrorExt, Result};

use super::call::Call;
use crate::{
    expression::Number,
    location::Location,
    lowering::{
        declared::DeclaredBuffer,
        state::Lowering,
        task::{ArgumentWord, Launch, LaunchShape, Task},
    },
};

pub(in crate::lowering) fn fill(
    lowering: &mut Lowering,
    to: &DeclaredBuffer,
    value: &[Number],
    location: &Location,
) -> Result<Vec<Task>> {
    let mut call = Call::new(lowering, "fill", location);
    match (to.numeric(), value.len() as u64) {
        (_, 0) => call.launch(
            &format!("memory::clear<{}>", to.spelling()),
            LaunchShape::of_threads([to.count]),
            &[to, &to.count],
        )?,
        (Some(kind), given) if given == 1 || given == kind.lanes => {
            let lane = |index: usize| call.real(value.get(index).or(value.first()), 0.0);
            let lanes = [lane(0)?, lane(1)?, lane(2)?, lane(3)?];
            let count = to.count.saturating_mul(kind.lanes);
            let kernel = format!("memory::fill<{}, {}>", kind.scalar, kind.lanes);
            call.launch(
                &kernel,
                LaunchShape::of_threads([count]),
                &[to, &count, &lanes[0], &lanes[1], &lanes[2], &lanes[3]],
            )?;
        }
        (None, 1) if to.kind() == "bool" => {
            let value = call.real(value.first(), 0.0)?;
            call.launch(
                "memory::set_flags<bool>",
                LaunchShape::of_threads([to.count]),
                &[to, &to.count, &value],
            )?;
        }
        (Some(_), given) => {
            return Err(call.error(format_args!("cannot set a {} from {given} numbers", to.kind())));
        }
        (None, _) => {
            let error = call.error(format_args!("cannot give a value to a {}", to.kind()));
            return Err(error.with_help("leave `value` out, and it becomes zeros"));
        }
    }
    Ok(call.tasks)
}

/// Sets `flag` to whether `condition`, whose names are resolved, holds.
pub(in crate::lowering) fn set_flag(
    lowering: &mut Lowering,
    flag: &DeclaredBuffer,
    condition: &Number,
) -> Result<Vec<Task>> {
    let mut call = Call::new(lowering, "if", &condition.location);
    call.launch("memory::set_flags<unsigned>", LaunchShape::of_threads([1]), &[flag, &1, condition])?;
    Ok(call.tasks)
}

pub(in crate::lowering) fn copy(
    lowering: &mut Lowering,
    from: &DeclaredBuffer,
    to: &DeclaredBuffer,
    location: &Location,
) -> Result<Vec<Task>> {
    let mut call = Call::new(lowering, "copy", location);
    if from.kind() != to.kind() {
        return Err(call.error(format_args!("cannot turn {} into {}", from.kind(), to.kind())));
    }
    call.distinct(&[from, to])?;
    let to = call.holding(to.clone(), from.count)?;
    call.launch(
        &format!("memory::copy<{}>", from.spelling()),
        LaunchShape::of_threads([from.count]),
        &[&to, from, &from.count],
    )?;
    Ok(call.tasks)
}

/// Copies the element of `buffer` that `address` points at to a buffer of its own.
pub(in crate::lowering) fn snapshot(
    lowering: &mut Lowering,
    buffer: &DeclaredBuffer,
    address: &ArgumentWord,
) -> Result<Launch> {
    let name = format!("keep {}[{}]", buffer.name.value, address.view.offset);
    let mut call = Call::new(lowering, &name, &address.number.location);
    let copy = call.scratch(buffer, &format!("element {}", address.view.offset), &buffer.element.value, 1);
    let kernel = format!("memory::copy<{}>", buffer.spelling());
    call.launch(&kernel, LaunchShape::linear(1, 1), &[&copy, address, &1])?;
    Ok(call.into_launches().remove(0))
}

/// The two have the same type and count.
pub(in crate::lowering) fn exchange(
    lowering: &mut Lowering,
    [first, second]: &[DeclaredBuffer; 2],
    location: &Location,
) -> Result<Vec<Task>> {
    let mut call = Call::new(lowering, "swap", location);
    let kernel = format!("memory::exchange<{}>", first.spelling());
    call.launch(&kernel, LaunchShape::of_threads([first.count]), &[first, second, &first.count])?;
    Ok(call.tasks)
}
