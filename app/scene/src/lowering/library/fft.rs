//! Fast Fourier transforms: one launch for each axis.

use cugraft_error::{ErrorExt, Result};

use super::{
    call::{Argument, Call},
    keys::Keys,
};
use crate::{
    expression::Number,
    lowering::{declared::DeclaredBuffer, task::LaunchShape},
};

/// A line of this many fills 32 KiB of shared memory.
const MAX_LENGTH: u64 = 4096;

/// One launch of a complex transform.
struct Pass<'a> {
    to: &'a DeclaredBuffer,
    from: &'a DeclaredBuffer,
    /// The complex numbers in all lines.
    count: u64,
    length: u64,
    stride: u64,
    inverse: &'a dyn Argument,
    /// What multiplies the result of a forward transform, and that of an inverse one.
    scales: [&'a dyn Argument; 2],
}

/// The two sides of a real transform. In place, they are one buffer.
struct RealTransform {
    reals: DeclaredBuffer,
    spectrum: DeclaredBuffer,
    size: [u64; 3],
    /// The rows of the whole batch.
    rows: u64,
    /// The pairs of reals from one row to the next.
    pitch: u64,
}

pub(super) fn fft(call: &mut Call, keys: Keys) -> Result<()> {
    let values = call.buffer(keys, "values", &["float2"])?;
    let size = size(call, keys)?;
    batches(call, &values, size.iter().product())?;
    let inverse = call.real(keys.number("inverse")?, 0.0)?;
    let scale = keys.number("scale")?;
    let mut sides = Vec::from_iter(size.into_iter().filter(|&side| side > 1));
    if sides.is_empty() && scale.is_some() {
        sides.push(1);
    }
    let mut stride = 1;
    for length in sides {
        let given = scale.filter(|_| stride == 1);
        let forward = call.real(given, 1.0)?;
        let back = call.real(given, if scale.is_some() { 1.0 } else { 1.0 / length as f64 })?;
        let count = values.count;
        Pass {
            to: &values,
            from: &values,
            count,
            length,
            stride,
            inverse: &inverse,
            scales: [&forward, &back],
        }
        .launch(call)?;
        stride *= length;
    }
    Ok(())
}

pub(super) fn rfft(call: &mut Call, keys: Keys) -> Result<()> {
    let transform = RealTransform::new(call, keys, false)?;
    let RealTransform { reals, spectrum, .. } = &transform;
    let scale = call.real(keys.number("scale")?, 1.0)?;
    transform.along_x(call, "fft::real_rows", spectrum, reals, &scale)?;
    transform.along_y_and_z(call, spectrum, spectrum, false)
}

pub(super) fn irfft(call: &mut Call, keys: Keys) -> Result<()> {
    let transform = RealTransform::new(call, keys, true)?;
    let RealTransform { reals, spectrum, size, .. } = &transform;
    let scale = call.real(keys.number("scale")?, 1.0 / size.iter().product::<u64>() as f64)?;
    // Unless it is in place, the spectrum stays as it was.
    let rows = if reals.name.value == spectrum.name.value || size[1..] == [1, 1] {
        spectrum.clone()
    } else {
        call.scratch(spectrum, "rows", "float2", spectrum.count)
    };
    transform.along_y_and_z(call, &rows, spectrum, true)?;
    transform.along_x(call, "fft::half_spectra", reals, &rows, &scale)
}

impl Pass<'_> {
    fn launch(&self, call: &mut Call) -> Result<()> {
        let Self { to, from, count, length, stride, inverse, scales: [forward, back] } = *self;
        let roots = call.table("fft::roots", "float2", length.div_ceil(2))?;
        let arguments: [&dyn Argument; 8] = [to, from, &roots, &length, &stride, inverse, forward, back];
        launch_lines(call, "fft::lines", count / length, length, &arguments)
    }
}

impl RealTransform {
    fn new(call: &mut Call, keys: Keys, is_inverse: bool) -> Result<Self> {
        let size = size(call, keys)?;
        if size[0] == 1 {
            return Err(call.error("needs a `size` of at least 2 along x, which it halves"));
        }
        let pairs = size[0] / 2;
        let rows_each = size[1] * size[2];
        if keys.list("to").is_none() {
            let values = call.buffer(keys, "values", &["float", "float2"])?;
            let row = if values.kind() == "float" { size[0] + 2 } else { pairs + 1 };
            let help = format!("in place, each row is padded to {} floats; or give `to`", size[0] + 2);
            let rows = batches(call, &values, row * rows_each).map_err(|it| it.with_help(help))? * rows_each;
            return Ok(Self { reals: values.clone(), spectrum: values, size, rows, pitch: pairs + 1 });
        }
        let mut sides = [("float", size[0]), ("float2", pairs + 1)];
        if is_inverse {
            sides.reverse();
        }
        let [(from_kind, from_row), (to_kind, to_row)] = sides;
        let is_one_buffer = keys.name("to")?.value == keys.name("values")?.value;
        if is_one_buffer {
            return Err(call
                .error("has one buffer as `values` and `to`")
                .with_help("in place, leave `to` out"));
        }
        let from = call.buffer(keys, "values", &[from_kind])?;
        let help = format!("a row of {} floats has a spectrum of {} float2", size[0], pairs + 1);
        let rows = batches(call, &from, from_row * rows_each).map_err(|it| it.with_help(&help))? * rows_each;
        let to = call.buffer(keys, "to", &[to_kind])?;
        let to = call.holding(to, rows.saturating_mul(to_row)).map_err(|it| it.with_help(&help))?;
        let [reals, spectrum] = if is_inverse { [to, from] } else { [from, to] };
        Ok(Self { reals, spectrum, size, rows, pitch: pairs })
    }

    fn along_x(
        &self,
        call: &mut Call,
        kernel: &str,
        to: &DeclaredBuffer,
        from: &DeclaredBuffer,
        scale: &Number,
    ) -> Result<()> {
        let pairs = self.size[0] / 2;
        let roots = call.table("fft::roots", "float2", pairs)?;
        launch_lines(call, kernel, self.rows, pairs, &[to, from, &roots, &pairs, &self.pitch, scale])
    }

    /// The complex transforms of the half spectrum, with no scale.
    fn along_y_and_z<'a>(
        &self,
        call: &mut Call,
        to: &'a DeclaredBuffer,
        mut from: &'a DeclaredBuffer,
        is_inverse: bool,
    ) -> Result<()> {
        let mut stride = self.size[0] / 2 + 1;
        let count = self.rows.saturating_mul(stride);
        for &length in self.size[1..].iter().filter(|&&side| side > 1) {
            Pass { to, from, count, length, stride, inverse: &u64::from(is_inverse), scales: [&1, &1] }
                .launch(call)?;
            from = to;
            stride *= length;
        }
        Ok(())
    }
}

fn size(call: &Call, keys: Keys) -> Result<[u64; 3]> {
    let size: [u64; 3] = call.lowering.scope.dimensions(keys.required("size")?, 1, "a transform's size")?;
    match size.iter().find(|side| !side.is_power_of_two() || **side > MAX_LENGTH) {
        Some(side) => Err(call.error(format_args!("takes powers of two up to {MAX_LENGTH}, not {side}"))),
        None => Ok(size),
    }
}

/// How many transforms of `each` elements fill the buffer.
fn batches(call: &Call, values: &DeclaredBuffer, each: u64) -> Result<u64> {
    let name = &values.name.value;
    let count = values.count;
    if !count.is_multiple_of(each) {
        return Err(
            call.error(format_args!("takes a multiple of {each} values, but buffer `{name}` holds {count}"))
        );
    }
    Ok(count / each)
}

/// Launches a block for each line of `length` complex numbers.
fn launch_lines(
    call: &mut Call,
    kernel: &str,
    lines: u64,
    length: u64,
    arguments: &[&dyn Argument],
) -> Result<()> {
    // On the CPU a block's threads take turns, so more of them would only add switches.
    let block = (length as u32 / 2).clamp(1, if call.lowering.is_gpu { 256 } else { 2 });
    call.launch_sharing(kernel, LaunchShape::linear(lines, block), 8 * length as u32, arguments)
}
