//! Scan, compaction and reductions. Each starts by folding its input tile by tile.

use cugraft_error::{Error, ErrorExt, Result};

use super::{call::Call, keys::Keys};
use crate::lowering::{declared::DeclaredBuffer, task::LaunchShape};

/// `THREADS` and `TILE` in `prefix.cu`.
const THREADS: u32 = 256;
const TILE: u64 = 4096;
const ONE_BLOCK: LaunchShape = LaunchShape::linear(1, THREADS);

pub(super) const NUMBERS: &[&str] =
    &["uint", "int", "float", "double", "ulonglong", "longlong", "ulong", "long"];

fn tiles(values: &DeclaredBuffer) -> LaunchShape {
    LaunchShape::linear(values.count.div_ceil(TILE), THREADS)
}

/// Folds `values` by `operation`. It leaves the result in `total`, and returns the fold of all before each
/// tile.
fn fold(
    call: &mut Call,
    values: &DeclaredBuffer,
    operation: &str,
    total: &DeclaredBuffer,
) -> Result<DeclaredBuffer> {
    let shape = tiles(values);
    let operation = format!("cugraft::prefix::{operation}");
    let starts = call.scratch(values, "tiles", &total.kind(), shape.grid[0]);
    call.launch(&format!("prefix::fold_tiles<{operation}>"), shape, &[&starts, values, &values.count])?;
    call.launch(&format!("prefix::join_tiles<{operation}>"), ONE_BLOCK, &[&starts, &starts.count, total])?;
    Ok(starts)
}

pub(super) fn sum_before_each(
    call: &mut Call,
    values: &DeclaredBuffer,
    to: &DeclaredBuffer,
    total: &DeclaredBuffer,
) -> Result<()> {
    let kind = values.spelling();
    let starts = fold(call, values, &format!("Sum<{kind}>"), total)?;
    call.launch(&format!("prefix::scan<{kind}>"), tiles(values), &[to, values, &values.count, &starts])
}

/// As [`sum_before_each`], for integers. The frame fails with `problem` if the sum of the first `checked`
/// values, or of fewer, does not fit.
pub(super) fn sum_before_each_exactly(
    call: &mut Call,
    [values, to, total]: [&DeclaredBuffer; 3],
    checked: u64,
    problem: Error,
) -> Result<()> {
    let kind = values.spelling();
    let starts = fold(call, values, &format!("Sum<{kind}>"), total)?;
    let kernel = format!("prefix::scan_exactly<{kind}>");
    call.launch_checking(problem, &kernel, tiles(values), &[to, values, &values.count, &starts, &checked])
}

fn is_integer(values: &DeclaredBuffer) -> bool {
    values.numeric().is_some_and(|it| !it.dtype.starts_with('f'))
}

/// The 64-bit types that hold every value of a 32-bit integer type.
fn wider_than(kind: &str) -> &'static [&'static str] {
    match kind {
        "int" => &["longlong", "long"],
        "uint" => &["ulonglong", "ulong", "longlong", "long"],
        _ => &[],
    }
}

pub(super) fn scan(call: &mut Call, keys: Keys) -> Result<()> {
    let values = call.buffer(keys, "values", NUMBERS)?;
    let kind = values.kind();
    let to = call.holding(call.buffer(keys, "to", &[&kind])?, values.count)?;
    let total = match keys.list("total") {
        Some(_) => call.buffer(keys, "total", &[&kind])?,
        None => call.scratch(&values, "total", &kind, 1),
    };
    call.distinct(&[&values, &total]).and(call.distinct(&[&to, &total]))?;
    if !is_integer(&values) {
        return sum_before_each(call, &values, &to, &total);
    }
    let problem =
        call.error(format_args!("overflows: a sum of `{}` does not fit in {kind}", values.name.value));
    let help =
        if wider_than(&kind).is_empty() { "use doubles" } else { "use 64-bit integers, such as longlong" };
    // Only the total has the last value in it.
    let checked = values.count - u64::from(keys.list("total").is_none());
    sum_before_each_exactly(call, [&values, &to, &total], checked, problem.with_help(help))
}

pub(super) fn compact(call: &mut Call, keys: Keys) -> Result<()> {
    let values = call.buffer(keys, "values", &[])?;
    let keep = call.holding(call.buffer(keys, "keep", &["uint", "int", "uchar", "bool"])?, values.count)?;
    let to = call.buffer(keys, "to", &[&values.kind()])?;
    let count = call.buffer(keys, "count", &["uint"])?;
    call.distinct(&[&values, &to, &count]).and(call.distinct(&[&keep, &to, &count]))?;
    if values.count > u32::MAX.into() {
        return Err(call.error("takes under 2³² values"));
    }
    let keep = DeclaredBuffer { count: values.count, ..keep };
    let starts = fold(call, &keep, &format!("Count<{}>", keep.spelling()), &count)?;
    let kernel = format!("prefix::compact<{}, {}>", values.spelling(), keep.spelling());
    call.launch(&kernel, tiles(&keep), &[&to, &to.count, &values, &keep, &keep.count, &starts])
}

pub(super) fn reduce(call: &mut Call, keys: Keys) -> Result<()> {
    const OPERATIONS: [(&str, &str); 3] = [("sum", "Sum"), ("min", "Least"), ("max", "Greatest")];
    let values = call.buffer(keys, "values", NUMBERS)?;
    let op = keys.name("op")?;
    if op.value == "sum" && is_integer(&values) {
        return sum_exactly(call, keys, &values);
    }
    let to = call.buffer(keys, "to", &[&values.kind()])?;
    let (_, operation) = OPERATIONS.iter().find(|(name, _)| *name == op.value).ok_or_else(|| {
        let error = Error::scene(format!("`reduce` has no op `{}`", op.value));
        error.at(&op.location).suggesting(&op.value, OPERATIONS.map(|(name, _)| name))
    })?;
    fold(call, &values, &format!("{operation}<{}>", values.spelling()), &to).map(drop)
}

/// The sum of integers, which may go to a wider type. The frame fails if it does not fit.
fn sum_exactly(call: &mut Call, keys: Keys, values: &DeclaredBuffer) -> Result<()> {
    let kind = values.kind();
    let shape = tiles(values);
    let to = call.buffer(keys, "to", &[&[kind.as_str()], wider_than(&kind)].concat())?;
    let sums = call.scratch(values, "tiles", "ulonglong2", shape.grid[0]);
    let kernel = format!("prefix::fold_tiles<cugraft::prefix::ExactSum<{}>>", values.spelling());
    call.launch(&kernel, shape, &[&sums, values, &values.count])?;
    let problem = call.error(format_args!(
        "overflows: the sum of `{}` does not fit in {}",
        values.name.value,
        to.kind()
    ));
    let help = match wider_than(&to.kind()).first() {
        Some(wider) => format!("make `{}` a {wider}", to.name.value),
        None => "use doubles".into(),
    };
    let kernel = format!("prefix::join_exactly<{}>", to.spelling());
    call.launch_checking(problem.with_help(help), &kernel, ONE_BLOCK, &[&sums, &sums.count, &to])
}
