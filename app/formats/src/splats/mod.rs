//! Gaussian splats. Those of PLY files are read in [`crate::ply`].

mod builder;
mod read;
#[cfg(test)]
mod tests;

pub use builder::SplatFile;
pub(crate) use {
    builder::{MAX_COEFFICIENTS, Splat, SplatBuilder, harmonic_of},
    read::read,
};
