//! Random numbers.

use cugraft_error::Result;

use super::{
    call::{Argument, Call},
    keys::Keys,
};
use crate::{
    expression::{Expression, Input},
    lowering::task::LaunchShape,
};

pub(super) fn random(call: &mut Call, keys: Keys) -> Result<()> {
    let to = call.buffer(keys, "to", &[])?;
    let Some(kind) = to.numeric().filter(|it| ["f4", "f8", "i4", "u4"].contains(&it.dtype)) else {
        return Err(
            call.error(format_args!("fills float, double, int or uint, or their vectors, not {}", to.kind()))
        );
    };
    let has = |names: [&str; 2]| names.iter().any(|name| keys.list(name).is_some());
    let is_normal = has(["mean", "deviation"]);
    let is_real = kind.dtype.starts_with('f');
    if is_normal && (has(["low", "high"]) || !is_real) {
        return Err(call.error("takes `low` and `high`, or for floats and doubles `mean` and `deviation`"));
    }
    if is_real && keys.list("low").is_some() && keys.list("high").is_none() {
        return Err(call.error("needs a `high` to go with `low`"));
    }
    let usual_high = match kind.dtype {
        "u4" => 2f64.powi(32),
        "i4" => 2f64.powi(31),
        _ => 1.0,
    };
    let mut bounds = Vec::new();
    for (key, default) in
        if is_normal { ["mean", "deviation"] } else { ["low", "high"] }.into_iter().zip([0.0, usual_high])
    {
        let given = keys.list(key).unwrap_or_default();
        if given.len() > 1 && given.len() as u64 != kind.lanes {
            return Err(call.error(format_args!(
                "takes one number as `{key}`, or one for each component of a {}",
                to.kind()
            )));
        }
        (0..4).try_for_each(|lane| {
            call.real(given.get(lane).or(given.first()), default).map(|it| bounds.push(it))
        })?;
    }
    let seed = call.real(keys.number("seed")?, 0.0)?;
    // Steps that run once do so again after a reload, and must then give the same numbers.
    let frame = if call.lowering.is_once {
        0.at(call.location)
    } else {
        call.location.with(Expression::Input(Input::Frame))
    };
    let next = &mut call.lowering.random_steps[usize::from(call.lowering.is_once)];
    let step = *next;
    let count = to.count.saturating_mul(kind.lanes);
    *next += 1;
    let first: [&dyn Argument; 5] = [&to, &count, &seed, &frame, &step];
    let arguments: Vec<_> = first.into_iter().chain(bounds.iter().map(|it| it as _)).collect();
    let each = if kind.dtype == "f8" { 2 } else { 4 };
    call.launch(
        &format!("random::draw<{}, {}, {is_normal}>", kind.scalar, kind.lanes),
        LaunchShape::of_threads([count.div_ceil(each)]),
        &arguments,
    )
}
