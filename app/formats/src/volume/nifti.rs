//! Reads a NIfTI file, plain or gzipped, as a volume.

use std::io::{self, Read, Seek};

use cugraft_error::{Error, ErrorExt, Result};
use flate2::read::MultiGzDecoder;

use super::{
    file::VolumeFile,
    nifti_header::{Header, MAX_HEADER_BYTES},
    samples::Samples,
};
use crate::{
    input::{Input, io_error},
    limits::{DATA_BYTES, in_words},
};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Deflate cannot pack more bytes into one.
const MAX_DEFLATE_RATIO: u64 = 1032;
/// Padding may follow the voxels. More than this means that the header's shape or type is wrong.
const MAX_SURPLUS_BYTES: u64 = 64 << 10;

/// `start` is the start of a file of `file_bytes`.
pub(super) fn read(input: &Input, start: &[u8], file_bytes: u64) -> Result<VolumeFile> {
    let mut file = &input.file;
    file.rewind().map_err(io_error)?;
    if start.starts_with(GZIP_MAGIC) {
        read_stream(input, MultiGzDecoder::new(file), file_bytes.saturating_mul(MAX_DEFLATE_RATIO))
    } else {
        read_stream(input, file, file_bytes)
    }
}

/// The stream cannot have more than `max_bytes`.
fn read_stream(input: &Input, mut stream: impl Read, max_bytes: u64) -> Result<VolumeFile> {
    let mut start = Vec::new();
    stream.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut start).map_err(stream_error)?;
    let header = Header::new(&start)?;
    let shape = header.shape()?;
    let (stored, lanes) = header.voxel(&shape)?;
    let offset = header.data_offset()?;
    let mut notes = Vec::new();
    let spacing = header.spacing(&mut notes);
    let pose = Some(header.pose(spacing)?);

    let (planes, volumes) = match shape[3..] {
        [1, channels @ (3 | 4)] if lanes == 1 && header.has_colour_axis() => (channels as usize, 1),
        ref further => (1, product(further, 1)),
    };
    let channels = lanes * planes;
    let bytes = product(&shape[..3], channels * stored.bytes);
    if bytes > DATA_BYTES.min(max_bytes.saturating_sub(offset)) {
        let obstacle = if bytes > DATA_BYTES {
            format!("the limit is {}", in_words(DATA_BYTES))
        } else {
            "the file ends before that".into()
        };
        return Err(Error::file(format!("its shape {shape:?} takes {}, and {obstacle}", in_words(bytes))));
    }

    let mut stream = start.as_slice().chain(stream);
    skip(&mut stream, offset)?;
    let mut samples = Samples::read(&mut stream, stored, bytes as usize, stream_error)?;
    if volumes > 1 {
        notes.push(format!("only the first of {volumes} volumes was read"));
    } else {
        check_end(stream, &shape, &mut notes)?;
    }
    if planes > 1 {
        samples = samples.interleaved(planes)?;
    }
    // The standard leaves RGB24 and RGBA32 unscaled.
    if let Some([slope, intercept]) = header.scaling().filter(|_| lanes == 1) {
        samples = samples.scaled(slope, intercept)?;
    }
    let sides = shape[..3].iter().rev().map(|&side| side as usize);
    let samples = samples.into_array(sides.chain((channels > 1).then_some(channels)).collect(), input);
    Ok(VolumeFile { samples, is_x_fastest: true, pose, notes })
}

fn product(sides: &[u64], factor: usize) -> u64 {
    sides.iter().copied().fold(factor as u64, u64::saturating_mul)
}

/// Passes over up to so many bytes, and returns how many there were.
fn skip(stream: impl Read, bytes: u64) -> Result<u64> {
    io::copy(&mut stream.take(bytes), &mut io::sink()).map_err(stream_error)
}

/// Reads on to the end, which is also where gzip has its checksum.
fn check_end(stream: impl Read, shape: &[u64], notes: &mut Vec<String>) -> Result<()> {
    match skip(stream, MAX_SURPLUS_BYTES + 1)? {
        0 => {}
        surplus @ ..=MAX_SURPLUS_BYTES => {
            notes.push(format!("{surplus} bytes after the voxels were left out"))
        }
        _ => {
            let surplus = in_words(MAX_SURPLUS_BYTES);
            return Err(Error::file(format!("it holds over {surplus} more than its shape {shape:?} takes")));
        }
    }
    Ok(())
}

fn stream_error(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => Error::file("the file ends early").with_source(cause),
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            Error::file(format!("its gzip data is damaged: {cause}")).with_source(cause)
        }
        _ => io_error(cause),
    }
}
