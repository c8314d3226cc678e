//! The limits on a launch that every CUDA GPU has.

use std::fmt::Display;

use crate::{Error, Result};

/// `what` names the launch in the message.
pub(crate) fn check_launch(what: impl Display, grid: [u32; 3], block: [u32; 3]) -> Result<()> {
    let [x, y, z] = block;
    if !(1..=1024).contains(&(u128::from(x) * u128::from(y) * u128::from(z))) || z > 64 {
        return Err(Error::invalid(format!("{what} has blocks of {x}×{y}×{z} threads"))
            .with_help("a block has 1 to 1024 threads, and at most 64 along z"));
    }
    let [x, y, z] = grid;
    if grid.contains(&0) || x > i32::MAX as u32 || y.max(z) > 65_535 {
        return Err(Error::invalid(format!("{what} has a grid of {x}×{y}×{z} blocks"))
            .with_help("a grid has 1 to 2147483647 blocks along x, and 1 to 65535 along y and z"));
    }
    Ok(())
}
