//! Reads a volume's samples, and brings them to the form that [`super::VolumeFile`] promises.

use std::io::{self, Read};

use cugraft_error::{Error, Result};

use crate::{
    aligned::AlignedBytes, array::Array, input::Input, input_files::InputFiles, spool::CHUNK_BYTES,
    stored::Stored,
};

/// Numbers of one type, low byte first.
pub(super) struct Samples {
    stored: Stored,
    bytes: AlignedBytes,
}

impl Samples {
    /// Memory is touched only as the data comes, so a file that ends early costs little.
    pub(super) fn read(
        mut source: impl Read,
        stored: Stored,
        length: usize,
        explain: impl Fn(io::Error) -> Error,
    ) -> Result<Self> {
        let mut bytes = AlignedBytes::with_capacity(length)?;
        let step = CHUNK_BYTES.next_multiple_of(stored.bytes);
        for offset in (0..length).step_by(step) {
            let chunk = bytes.append(step.min(length - offset));
            source.read_exact(chunk).map_err(&explain)?;
            if stored != stored.in_little_endian() {
                chunk.chunks_exact_mut(stored.bytes).for_each(<[u8]>::reverse);
            }
        }
        Ok(Self { stored: stored.in_little_endian(), bytes })
    }

    /// Puts each voxel's channels together, where the file has one channel after another.
    pub(super) fn interleaved(self, channels: usize) -> Result<Self> {
        let size = self.stored.bytes;
        let mut bytes = AlignedBytes::with_capacity(self.bytes.len())?;
        let voxels = bytes.append(self.bytes.len());
        for (channel, plane) in self.bytes.chunks_exact(self.bytes.len() / channels).enumerate() {
            for (voxel, number) in voxels.chunks_exact_mut(channels * size).zip(plane.chunks_exact(size)) {
                voxel[channel * size..][..size].copy_from_slice(number);
            }
        }
        Ok(Self { bytes, ..self })
    }

    /// Each number times `slope`, plus `intercept`: as floats where those keep the values apart, or else as
    /// doubles.
    pub(super) fn scaled(self, slope: f64, intercept: f64) -> Result<Self> {
        let numbers = self.bytes.chunks_exact(self.stored.bytes);
        let values = numbers.map(|number| self.stored.read(number).real() * slope + intercept);
        // Rounding may move a value by a small share of the step between two of the file's integers.
        let tolerance = if self.stored.is_whole() { slope.abs() / 64.0 } else { f64::MAX };
        let fits = |value: f64| !value.is_finite() || (f64::from(value as f32) - value).abs() <= tolerance;
        if self.stored != Stored::DOUBLE && values.clone().all(fits) {
            Self::collect(Stored::FLOAT, values.map(|value| (value as f32).to_le_bytes()))
        } else {
            Self::collect(Stored::DOUBLE, values.map(f64::to_le_bytes))
        }
    }

    fn collect<const N: usize>(
        stored: Stored,
        numbers: impl ExactSizeIterator<Item = [u8; N]>,
    ) -> Result<Self> {
        let length = numbers.len() * N;
        let mut bytes = AlignedBytes::with_capacity(length)?;
        bytes.append(length).as_chunks_mut().0.iter_mut().zip(numbers).for_each(|(to, from)| *to = from);
        Ok(Self { stored, bytes })
    }

    /// Saving the array spares `input`.
    pub(super) fn into_array(self, shape: Vec<usize>, input: &Input) -> Array {
        Array::aligned(self.stored.number(), shape, self.bytes, InputFiles::new([&*input.path]))
    }
}
