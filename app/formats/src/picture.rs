//! A frame's picture.

use std::{
    io,
    path::Path,
    sync::{Arc, Mutex, OnceLock, PoisonError, Weak},
};

use cugraft_error::Result;
use cugraft_interop::vulkan::Buffer;

use super::{InputFiles, file::write_whole};

/// A picture in host memory. It holds the very memory that the device wrote, which its session uses again once the
/// picture and its clones are dropped.
#[derive(Clone)]
pub struct Picture {
    size: [u32; 2],
    pixels: Arc<Pixels>,
    pub(super) inputs: InputFiles,
}

struct Pixels {
    /// `None` for a picture that came as `rgb`, which then has `converted` in its place.
    bgra: Option<Buffer>,
    converted: OnceLock<Vec<u8>>,
    rgb: OnceLock<Vec<u8>>,
    spares: Weak<Mutex<Vec<Buffer>>>,
}

/// The buffers of pictures that have been dropped.
#[derive(Default)]
pub struct Spares(Arc<Mutex<Vec<Buffer>>>);

impl Spares {
    const MOST: usize = 64;

    pub fn take(&self, bytes: u64) -> Option<Buffer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().filter(|buffer| buffer.bytes() == bytes)
    }
}

impl Drop for Pixels {
    fn drop(&mut self) {
        let Some(spares) = self.spares.upgrade() else { return };
        let mut spares = spares.lock().unwrap_or_else(PoisonError::into_inner);
        if spares.len() < Spares::MOST {
            spares.extend(self.bgra.take());
        }
    }
}

impl Picture {
    /// No frame may be using `bgra`.
    pub fn new(size: [u32; 2], bgra: Buffer, spares: &Spares, inputs: InputFiles) -> Self {
        Self {
            size,
            inputs,
            pixels: Arc::new(Pixels {
                bgra: Some(bgra),
                converted: OnceLock::new(),
                rgb: OnceLock::new(),
                spares: Arc::downgrade(&spares.0),
            }),
        }
    }

    pub fn from_rgb(size: [u32; 2], rgb: Vec<u8>, inputs: InputFiles) -> Self {
        Self {
            size,
            inputs,
            pixels: Arc::new(Pixels {
                bgra: None,
                converted: OnceLock::new(),
                rgb: rgb.into(),
                spares: Weak::new(),
            }),
        }
    }

    /// Its bytes, to paint on, unless it has been cloned or converted.
    pub fn bgra_mut(&mut self) -> Option<&mut [u8]> {
        Arc::get_mut(&mut self.pixels)
            .filter(|pixels| pixels.rgb.get().is_none())?
            .bgra
            .as_mut()
            .map(Buffer::mapped)
    }

    /// Its width in pixels.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// Its height in pixels.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// Blue, green and red as sRGB bytes, then 255, for each pixel, row by row from the top. After a
    /// [capture](crate::Session::capture) this copies nothing.
    pub fn bgra(&self) -> &[u8] {
        let convert = || {
            let pixels = self.rgb().as_chunks().0.iter();
            pixels.flat_map(|&[red, green, blue]| [blue, green, red, 255]).collect()
        };
        // SAFETY: no frame uses a picture's buffer.
        self.pixels
            .bgra
            .as_ref()
            .map_or_else(|| &self.pixels.converted.get_or_init(convert)[..], |it| unsafe { it.contents() })
    }

    /// Likewise red, green and blue. The first call converts them.
    pub fn rgb(&self) -> &[u8] {
        self.pixels.rgb.get_or_init(|| {
            let pixels = self.bgra().as_chunks().0.iter();
            pixels.map(|&[blue, green, red, _]| [red, green, blue]).collect::<Vec<_>>().into_flattened()
        })
    }

    /// Saves it as a PNG file. A file already there is replaced only once the new one is whole, and
    /// never if the scene was read from it.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.inputs, |file| self.write_png(file))
    }

    /// Writes the bytes of that file.
    pub fn write_png(&self, file: impl io::Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(file, self.width(), self.height());
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.rgb())?;
        Ok(writer.finish()?)
    }
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size && self.bgra() == other.bgra()
    }
}

impl Eq for Picture {}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Picture({}×{})", self.width(), self.height())
    }
}
