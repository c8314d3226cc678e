//! The step that turns a draw's doubles into floats, by an offset and a scale that the host gives each frame.

use cugraft_error::Result;
use cugraft_world::{Narrowing, RowSample};

use super::call::{Argument, Call};
use crate::{
    buffer_names::sample_of,
    expression::{Expression, Input},
    file::NarrowSpec,
    lowering::{
        state::Lowering,
        task::{LaunchShape, Task},
    },
};

pub(in crate::lowering) fn narrow(lowering: &mut Lowering, spec: &NarrowSpec) -> Result<Vec<Task>> {
    let location = &spec.to.location;
    let from = lowering.buffer(&spec.from)?;
    let to = lowering.buffer(&spec.to)?;
    let count = from.count.saturating_mul(spec.element_bytes.into()) / spec.layout.stride;
    let name = format!("convert {}", spec.written);
    let mut call = Call::new(lowering, &name, location);
    let keys = call.scratch(&to, "keys", "ulonglong", RowSample::DEVICE_KEYS as u64);
    let layout = spec.layout.arguments();
    let mut rows: Vec<&dyn Argument> = vec![&keys, &from];
    rows.extend(layout.iter().map(|word| word as &dyn Argument));
    let samples = u64::from(spec.is_sampled);
    let by: [_; Narrowing::ARGUMENTS] = std::array::from_fn(|argument| {
        location.with(Expression::Input(Input::Narrowing { array: spec.array, argument }))
    });
    let mut arguments = [&[&to as &dyn Argument], &rows[..], &[&count, &samples]].concat();
    arguments.extend(by.iter().map(|number| number as &dyn Argument));
    call.launch("narrow::narrow", LaunchShape::of_threads([count.max(1)]), &arguments)?;
    if spec.is_sampled {
        let numbers = (RowSample::ROWS * spec.layout.lanes.len()) as u64;
        let (sample, _) = call.lowering.hidden(&sample_of(&to.name.value)[1..], "double", numbers, location);
        call.lowering.buffers.last_mut().expect("it was just added").rewritten = true;
        let arguments = [&[&sample as &dyn Argument], &rows[..]].concat();
        call.launch("narrow::collect", LaunchShape::linear(1, RowSample::ROWS as u32), &arguments)?;
    }
    Ok(call.tasks)
}
