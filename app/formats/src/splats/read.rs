//! Reads a `.splat` file, which is rows of 32 bytes with no header.

use std::io::{BufReader, Read, Seek};

use cugraft_error::{Error, ErrorExt, Result};

use super::builder::{Splat, SplatBuilder, SplatFile, harmonic_of};
use crate::{
    input::{Input, io_error},
    memory,
    mesh::Mesh,
    sniff,
};

const ROW_BYTES: usize = 32;

/// Returns the centres, and the rest.
pub(crate) fn read(input: &Input) -> Result<(Mesh, SplatFile)> {
    let count = count_rows(input)?;
    let mut splats = SplatBuilder::new(1, count)?;
    let mut centres = Mesh::default();
    memory::reserve(&mut centres.positions, count)?;
    let mut reader = BufReader::with_capacity(64 << 10, &input.file);
    reader.rewind().map_err(io_error)?;
    let mut row = [[0; 4]; ROW_BYTES / 4];
    for _ in 0..count {
        reader.read_exact(row.as_flattened_mut()).map_err(io_error)?;
        let [x, y, z, scale @ .., colour, rotation] = row;
        let [rgb @ .., opacity] = colour.map(|byte| f32::from(byte) / 255.0);
        centres.add_position([x, y, z].map(|bytes| f32::from_le_bytes(bytes).into()))?;
        splats.add(Splat {
            quaternion: rotation.map(|byte| f32::from(byte) - 128.0),
            scale: scale.map(f32::from_le_bytes),
            opacity,
            harmonics: &[rgb.map(harmonic_of)],
        })?;
    }
    let splats = splats.finish(&mut centres)?;
    Ok((centres, splats))
}

/// Any bytes would pass for splats, so a file of another format is refused by its start.
fn count_rows(input: &Input) -> Result<usize> {
    let file_bytes = input.file.metadata().map_err(io_error)?.len();
    let start = input.sample(0, sniff::SAMPLE_BYTES)?;
    if let Some(format) = sniff::format(&start, file_bytes, "splat") {
        return Err(Error::file(format!("it starts as a .{format} file does, and not as a .splat file")));
    }
    if sniff::text(&start, false).is_some() {
        return Err(Error::file("it is text, and a .splat file is binary"));
    }
    if !file_bytes.is_multiple_of(ROW_BYTES as u64) {
        return Err(Error::file(format!(
            "it has {file_bytes} bytes, and a .splat file has {ROW_BYTES} for each splat"
        )));
    }
    Ok(file_bytes as usize / ROW_BYTES)
}
