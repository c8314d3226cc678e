//! Sorting by key.

use cugraft_error::{ErrorExt, Result};

use super::{call::Call, keys::Keys, memory::copy, prefix};
use crate::lowering::{declared::DeclaredBuffer, task::LaunchShape};

/// `THREADS`, `DIGITS` and `TILE` in `sort.cu`.
const THREADS: u32 = 256;
const DIGITS: u64 = 256;
const TILE: u64 = 2048;

pub(super) fn sort(call: &mut Call, given: Keys) -> Result<()> {
    let keys = call.buffer(given, "keys", prefix::NUMBERS)?;
    let values = given
        .list("values")
        .map(|_| call.holding(call.buffer(given, "values", &[])?, keys.count))
        .transpose()?;
    let values = values.map(|values| DeclaredBuffer { count: keys.count, ..values });
    values.iter().try_for_each(|values| call.distinct(&[&keys, values]))?;
    let all_bits = if keys.numeric().is_some_and(|it| it.dtype.ends_with('8')) { 64 } else { 32 };
    let bits =
        given.number("bits")?.map_or(Ok(all_bits), |bits| call.lowering.scope.count(bits, 1, "`bits`"))?;
    if bits > all_bits || bits < all_bits && !keys.kind().starts_with('u') {
        return Err(
            call.error(format_args!("takes `bits` up to {all_bits}, and fewer only for unsigned keys"))
        );
    }
    if keys.count > u32::MAX.into() {
        return Err(call.error("takes under 2³² keys"));
    }
    let shape = LaunchShape::linear(keys.count.div_ceil(TILE), THREADS);
    let counts = call.scratch(&keys, "digits", "uint", DIGITS * shape.grid[0]);
    let total = call.scratch(&keys, "total", "uint", 1);
    let mut spare = |of: &DeclaredBuffer| call.scratch(of, "spare", &of.kind(), keys.count);
    let mut key_sides = [keys.clone(), spare(&keys)];
    let mut value_sides = values.as_ref().map_or(key_sides.clone(), |values| [values.clone(), spare(values)]);
    let key = keys.spelling();
    let value = value_sides[0].spelling();
    for shift in (0..bits).step_by(8) {
        let mask: u64 = (1 << (bits - shift).min(8u64)) - 1;
        if shift == 0 && bits < all_bits {
            let problem = call
                .error(format_args!("was told `bits = {bits}`, but a key in `{}` has more", keys.name.value))
                .with_help("raise `bits`, or leave it out");
            let kernel = format!("sort::check_and_count<{key}>");
            call.launch_checking(problem, &kernel, shape, &[&counts, &keys, &keys.count, &mask, &bits])?;
        } else {
            let kernel = format!("sort::count_digits<{key}>");
            call.launch(&kernel, shape, &[&counts, &key_sides[0], &keys.count, &shift, &mask])?;
        }
        prefix::sum_before_each(call, &counts, &counts, &total)?;
        call.launch(
            &format!("sort::place_keys<{key}, {value}, {}>", values.is_some()),
            shape,
            &[
                &key_sides[1],
                &value_sides[1],
                &key_sides[0],
                &value_sides[0],
                &counts,
                &keys.count,
                &shift,
                &mask,
            ],
        )?;
        key_sides.reverse();
        value_sides.reverse();
    }
    for [result, own] in [Some(key_sides), values.and(Some(value_sides))]
        .into_iter()
        .flatten()
        .filter(|_| bits.div_ceil(8) % 2 == 1)
    {
        let tasks = copy(call.lowering, &result, &own, call.location)?;
        call.tasks.extend(tasks);
    }
    Ok(())
}
