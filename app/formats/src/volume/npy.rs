//! Reads a `.npy` file as a volume, whose element [i, j, k] is at x = i, y = j and z = k.

use std::io::{Seek, SeekFrom};

use cugraft_error::{Error, ErrorExt, Result};

use super::{file::VolumeFile, samples::Samples};
use crate::{
    input::{Input, io_error},
    layout::Items,
    npy,
};

/// `start` is the start of a file of `file_bytes`.
pub(super) fn read(input: &Input, start: &[u8], file_bytes: u64) -> Result<VolumeFile> {
    let layout = npy::layout(start, file_bytes)?;
    let given = layout.shape.unwrap_or_default();
    let Items::Numbers(stored) = layout.items else {
        return Err(Error::file(format!("it holds records of shape {given:?}, and a volume takes numbers"))
            .with_help("save one of their fields"));
    };
    if npy::is_complex(start) {
        let given = &given[..given.len() - 1];
        return Err(Error::file(format!(
            "it holds complex numbers of shape {given:?}, and a volume takes real ones"
        ))
        .with_help("save their magnitude, with numpy.abs"));
    }
    let mut shape = Vec::from_iter(given.iter().map(|&side| side as usize));
    match shape[..] {
        [(2..), (2..), (2..)] | [(2..), (2..), (2..), 3 | 4] => {}
        [(2..), (2..), (2..), 1] => shape.truncate(3),
        [_, 2 | 3] => {
            return Err(Error::file(format!("its shape is {given:?}, as of points, and a volume has three sides"))
                .with_help("to see points, save them with numpy.savetxt as a .xyz file, or name this file in a scene's [buffers]"));
        }
        _ => {
            return Err(Error::file(format!(
                "its shape is {given:?}, and a volume has three sides of at least 2, and then perhaps 3 or 4 \
                 channels of colour"
            )));
        }
    }
    let mut file = &input.file;
    file.seek(SeekFrom::Start(layout.offset)).map_err(io_error)?;
    let mut samples = Samples::read(file, stored, layout.bytes as usize, io_error)?;
    let is_x_fastest = layout.fortran_shape.is_some();
    if is_x_fastest {
        shape.swap(0, 2);
        if let Some(&channels) = shape.get(3) {
            samples = samples.interleaved(channels)?;
        }
    }
    let samples = samples.into_array(shape, input);
    Ok(VolumeFile { samples, is_x_fastest, pose: None, notes: Vec::new() })
}
