//! Reads a volume from a file of any format that cugraft knows.

use std::path::Path;

use cugraft_error::{ErrorExt, Result, printable};
use cugraft_kernels::home;

use super::{nifti, npy};
use crate::{
    array::Array,
    input::{Input, io_error},
    limits,
    npy::is_npy,
    sniff,
};

/// What a volume file holds.
#[derive(Clone, Debug)]
pub struct VolumeFile {
    /// In the file's order, in the host's byte order, and aligned for their type. Each side is at least 2. A
    /// fourth axis has 3 or 4 channels of colour.
    pub samples: Array,
    /// Whether the samples' shape starts with (Z, Y, X), rather than (X, Y, Z).
    pub is_x_fastest: bool,
    /// The distance between samples along x, y and z. It is positive and finite.
    pub spacing: [f64; 3],
    /// The rows of the matrix that takes a voxel's (i, j, k, 1) to its centre in the world. It includes the
    /// spacing, and may mirror or shear.
    pub pose: Option<[[f64; 4]; 4]>,
    /// A sentence for each of the file's flaws.
    pub notes: Vec<String>,
}

/// Whether its name ends as those of the formats which [`read_volume`] takes.
pub fn is_volume_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    [".npy", ".nii", ".nii.gz"].iter().any(|ending| name.ends_with(ending))
}

/// Reads the file at a program's path.
pub fn load_volume(path: &Path) -> Result<VolumeFile> {
    let path = home::expand(path);
    let input = Input::open(&path, limits::DATA_BYTES).map_err(io_error);
    let volume = input.and_then(|input| read_volume(&input, &path.to_string_lossy()));
    volume.map_err(|error| error.context(format!("cannot read {}", path.display())))
}

/// The notes call the file `name`.
pub fn read_volume(input: &Input, name: &str) -> Result<VolumeFile> {
    let file_bytes = input.file.metadata().map_err(io_error)?.len();
    let start = input.sample(0, sniff::SAMPLE_BYTES)?;
    let mut volume = if is_npy(&start) || ["npy", "npz"].contains(&&*input.extension()) {
        npy::read(input, &start, file_bytes)?
    } else {
        nifti::read(input, &start, file_bytes)?
    };
    for note in &mut volume.notes {
        *note = format!("in {}, {note}", printable(name));
    }
    Ok(volume)
}
