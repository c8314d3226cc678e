//! Volumes: grids of samples in three dimensions, from `.npy` and NIfTI files.

mod file;
mod nifti;
mod nifti_header;
mod npy;
mod read;
mod samples;
#[cfg(test)]
mod tests;

pub use {
    file::{Placement, VolumeFile},
    read::{is_volume_file, load_volume, read_volume},
};
