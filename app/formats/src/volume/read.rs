//! Reads a volume from a file of any format that cugraft knows.

use std::path::Path;

use cugraft_error::{ErrorExt, Result, printable};
use cugraft_kernels::home;

use super::{file::VolumeFile, nifti, npy};
use crate::{
    input::{Input, io_error},
    limits,
    npy::is_npy,
    sniff,
};

/// Whether its name ends as those of the formats which [`read_volume`] takes, or refuses with a remedy.
pub fn is_volume_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    [".npy", ".nii", ".nii.gz", ".npz", ".hdr", ".img"].iter().any(|ending| name.ends_with(ending))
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
