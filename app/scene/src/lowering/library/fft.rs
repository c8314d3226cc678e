//! The fast Fourier transform: one launch for each axis.

use cugraft_error::Result;

use super::{call::Call, keys::Keys};
use crate::lowering::task::LaunchShape;

/// A line of this many fills 32 KiB of shared memory.
const MAX_LENGTH: u64 = 4096;

pub(super) fn fft(call: &mut Call, keys: Keys) -> Result<()> {
    let values = call.buffer(keys, "values", &["float2"])?;
    let size: [u64; 3] = call.lowering.scope.dimensions(keys.required("size")?, 1, "a transform's size")?;
    if let Some(side) = size.iter().find(|side| !side.is_power_of_two() || **side > MAX_LENGTH) {
        return Err(call.error(format_args!("takes powers of two up to {MAX_LENGTH}, not {side}")));
    }
    let each: u64 = size.iter().product();
    if !values.count.is_multiple_of(each) {
        let name = &values.name.value;
        let count = values.count;
        return Err(
            call.error(format_args!("takes a multiple of {each} values, but buffer `{name}` holds {count}"))
        );
    }
    let inverse = call.real(keys.number("inverse")?, 0.0)?;
    let mut stride = 1;
    for side in size.into_iter().filter(|&side| side > 1) {
        let roots = call.table("fft::roots", "float2", side / 2)?;
        // On the CPU a block's threads take turns, so more of them would only add switches.
        let block = (side as u32 / 2).min(if call.lowering.is_gpu { 256 } else { 2 });
        let shape = LaunchShape::linear(values.count / side, block);
        call.launch_sharing(
            "fft::lines",
            shape,
            8 * side as u32,
            &[&values, &roots, &side, &stride, &inverse],
        )?;
        stride *= side;
    }
    Ok(())
}
