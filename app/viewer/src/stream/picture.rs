//! Encodes pictures: as JPEG, at a quality and a size that suit a link, and in lossless strips.

use std::{
    borrow::Cow,
    ops::Range,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use cugraft_interop::cuda::{DeviceInfo, JpegEncoder};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

/// From the best down: how many pixels along each side become one, and JPEG's quality. Each takes about two thirds
/// of the bytes of the one before.
const LEVELS: [(u32, u8); 10] =
    [(1, 90), (1, 80), (1, 60), (1, 35), (2, 75), (2, 50), (3, 55), (4, 55), (6, 55), (8, 50)];
const FIRST_LEVEL: usize = 2;
const STEP: f64 = 1.5;

/// The number of the page in control, and how many of its inputs the viewer has had.
pub(crate) type InputsTaken = Option<(u64, u64)>;

/// A frame's picture, without the overlay.
pub(crate) struct Picture {
    pub(crate) size: [u32; 2],
    /// sRGB, row by row from the top.
    pub(crate) rgb: Vec<u8>,
    pub(crate) made: Instant,
    /// Since the picture before it.
    pub(crate) interval: Duration,
    /// When its frame began.
    pub(crate) inputs: InputsTaken,
}

impl Picture {
    pub(super) fn strip_as_png(&self, rows: Range<u32>) -> Vec<u8> {
        let pitch = 3 * self.size[0] as usize;
        let pixels = &self.rgb[pitch * rows.start as usize..pitch * rows.end as usize];
        let mut png = Vec::new();
        cugraft_formats::write_png([self.size[0], rows.len() as u32], pixels, false, &mut png)
            .expect("it has its size");
        png
    }

    /// The means of squares of so many pixels a side. Those at the edges repeat the last row or column.
    fn shrunk(&self, side: u32) -> ([u32; 2], Cow<'_, [u8]>) {
        if side == 1 {
            return (self.size, Cow::Borrowed(&self.rgb));
        }
        let size = self.size.map(|length| length.div_ceil(side));
        let [width, height] = self.size.map(|length| length as usize);
        let side = side as usize;
        let mut rgb = Vec::with_capacity(3 * (size[0] * size[1]) as usize);
        let mut sums = vec![0_u16; 3 * width];
        for top in (0..height).step_by(side) {
            sums.fill(0);
            for row in (top..top + side).map(|row| row.min(height - 1)) {
                let row = &self.rgb[3 * width * row..][..3 * width];
                sums.iter_mut().zip(row).for_each(|(sum, &byte)| *sum += u16::from(byte));
            }
            for left in (0..width).step_by(side) {
                rgb.extend([0, 1, 2].map(|channel| {
                    let sum: u16 = (left..left + side).map(|it| sums[3 * it.min(width - 1) + channel]).sum();
                    ((usize::from(sum) + side * side / 2) / (side * side)) as u8
                }));
            }
        }
        (size, Cow::Owned(rgb))
    }
}

/// nvJPEG, which is looked for when it is first needed. All of a hub's pages share it.
pub(super) enum DeviceEncoder {
    /// On this CUDA device.
    Untried(DeviceInfo),
    Working(JpegEncoder),
    Absent,
}

impl DeviceEncoder {
    fn encode(&mut self, rgb: &[u8], size: [u32; 2], quality: u8) -> Option<Vec<u8>> {
        if let Self::Untried(device) = self {
            // SAFETY: these are the places of NVIDIA's library.
            let open = |path: std::path::PathBuf| unsafe { JpegEncoder::new(&path, device) }.ok();
            *self = cugraft_kernels::nvjpeg_candidates().find_map(open).map_or(Self::Absent, Self::Working);
        }
        let Self::Working(encoder) = self else { return None };
        encoder.encode(rgb, size, quality).ok()
    }
}

pub(super) struct Jpeg {
    pub(super) bytes: Vec<u8>,
    /// The picture's pixels along each side of one of its own.
    pub(super) reduction: u32,
    pub(super) is_by_gpu: bool,
}

/// One page's level.
pub(super) struct Compressor {
    level: usize,
}

impl Default for Compressor {
    fn default() -> Self {
        Self { level: FIRST_LEVEL }
    }
}

impl Compressor {
    /// Encodes it at the level in force, and then chooses one that would take about `time` to encode, and to send at
    /// `rate` bytes a second.
    pub(super) fn encode(
        &mut self,
        picture: &Picture,
        device: &Mutex<DeviceEncoder>,
        rate: f64,
        time: Duration,
    ) -> Jpeg {
        let (reduction, quality) = LEVELS[self.level];
        let (size, rgb) = picture.shrunk(reduction);
        let by_gpu = device.lock().unwrap_or_else(PoisonError::into_inner).encode(&rgb, size, quality);
        let is_by_gpu = by_gpu.is_some();
        let began = Instant::now();
        let bytes = by_gpu.unwrap_or_else(|| encode_on_host(&rgb, size, quality));
        let load = (bytes.len() as f64 / rate).max(began.elapsed().as_secs_f64()) / time.as_secs_f64();
        if load > 1.1 {
            self.level = (self.level + load.log(STEP).ceil() as usize).min(LEVELS.len() - 1);
        } else if load * STEP < 0.9 {
            self.level = self.level.saturating_sub(1);
        }
        Jpeg { bytes, reduction, is_by_gpu }
    }
}

fn encode_on_host(rgb: &[u8], [width, height]: [u32; 2], quality: u8) -> Vec<u8> {
    let mut jpeg = Vec::new();
    let mut encoder = Encoder::new(&mut jpeg, quality);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.encode(rgb, width as u16, height as u16, ColorType::Rgb).expect("it has its size");
    jpeg
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_takes_means_and_repeats_the_edges() {
        let rgb = [0, 10, 200, 30, 40, 100, 8, 8, 250].into_iter().flat_map(|grey| [grey, 0, 255]).collect();
        let picture =
            Picture { size: [3, 3], rgb, made: Instant::now(), interval: Duration::ZERO, inputs: None };
        let (size, rgb) = picture.shrunk(2);
        assert_eq!((size, &*rgb), ([2, 2], &[20, 0, 255, 150, 0, 255, 8, 0, 255, 250, 0, 255][..]));
    }
}
