//! A frame's picture.

use std::{
    io::{self, BufRead, BufReader, Seek},
    path::Path,
    sync::{Arc, OnceLock},
};

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    file::write_whole,
    input::Input,
    input_files::InputFiles,
    picture_file::{self, PictureFormat},
};

/// A picture in host memory. It holds the very memory that the device wrote, which its session uses again
/// once the picture and its clones are dropped.
#[derive(Clone)]
pub struct Picture {
    size: [u32; 2],
    has_alpha: bool,
    pixels: Arc<Pixels>,
    pub(crate) inputs: InputFiles,
}

/// It starts with one of the two orders, and gets the other when that is asked for.
struct Pixels {
    bgra: OnceLock<Box<dyn PixelMemory>>,
    rgb: OnceLock<Vec<u8>>,
}

/// Memory that a picture owns, such as a mapped buffer that goes back to its pool when it is dropped.
pub trait PixelMemory: Send + Sync {
    /// All of it.
    fn bytes(&self) -> &[u8];

    /// All of it, to write.
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl PixelMemory for Vec<u8> {
    fn bytes(&self) -> &[u8] {
        self
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        self
    }
}

/// What only cugraft's own crates do with a [`Picture`].
pub trait PictureExt {
    /// From the bytes of [`Picture::bgra`]. Saving it spares `inputs`.
    fn from_bgra(size: [u32; 2], bgra: impl PixelMemory + 'static, inputs: InputFiles) -> Self;

    /// Says whether those bytes have an alpha that counts.
    fn with_alpha(self, has_alpha: bool) -> Self;

    /// Sets the files that saving it must not replace.
    fn with_inputs(self, inputs: InputFiles) -> Self;

    /// Its bytes, to paint on, unless it has been cloned or converted.
    fn bgra_mut(&mut self) -> Option<&mut [u8]>;
}

#[doc(hidden)]
/// Turns pixels of four bytes from RGBA to BGRA, or back.
pub fn swap_red_and_blue(pixels: &mut [u8]) {
    pixels.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
}

impl PictureExt for Picture {
    fn from_bgra(size: [u32; 2], bgra: impl PixelMemory + 'static, inputs: InputFiles) -> Self {
        let bgra: Box<dyn PixelMemory> = Box::new(bgra);
        let pixels = Arc::new(Pixels { bgra: bgra.into(), rgb: OnceLock::new() });
        Self { size, has_alpha: false, pixels, inputs }
    }

    fn with_alpha(self, has_alpha: bool) -> Self {
        Self { has_alpha, ..self }
    }

    fn with_inputs(self, inputs: InputFiles) -> Self {
        Self { inputs, ..self }
    }

    fn bgra_mut(&mut self) -> Option<&mut [u8]> {
        let pixels = Arc::get_mut(&mut self.pixels).filter(|pixels| pixels.rgb.get().is_none())?;
        Some(pixels.bgra.get_mut()?.bytes_mut())
    }
}

impl Picture {
    /// A picture of this width and height, from the bytes of [`Self::rgb`].
    pub fn from_rgb(size: [u32; 2], rgb: Vec<u8>) -> Result<Self> {
        let [width, height] = size;
        if size.contains(&0) {
            return Err(Error::input(format!("a picture cannot be {width}×{height}")));
        }
        let wanted = 3 * u128::from(width) * u128::from(height);
        if rgb.len() as u128 != wanted {
            return Err(Error::input(format!(
                "{width}×{height} pixels take {wanted} bytes, not {}",
                rgb.len()
            )));
        }
        let pixels = Arc::new(Pixels { bgra: OnceLock::new(), rgb: rgb.into() });
        Ok(Self { size, has_alpha: false, pixels, inputs: InputFiles::default() })
    }

    /// Reads a PNG or JPEG file, such as a mesh's texture. It then has an alpha, which is 255 if the file has none.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let doing = || format!("cannot read {}", path.display());
        let input = Input::open(path, u64::MAX).map_err(|cause| Error::file(doing()).caused_by(cause))?;
        Self::decode(BufReader::new(&input.file)).map_err(|error| error.context(doing()))
    }

    /// As [`Self::load`], from a file's bytes.
    pub(crate) fn decode(file: impl BufRead + Seek) -> Result<Self> {
        let (size, mut pixels) = picture_file::read_rgba(file)?;
        swap_red_and_blue(&mut pixels);
        Ok(Self::from_bgra(size, pixels, InputFiles::default()).with_alpha(true))
    }

    /// Whether every pixel's alpha is 255.
    pub(crate) fn is_opaque(&self) -> bool {
        self.bgra().as_chunks::<4>().0.iter().all(|pixel| pixel[3] == 255)
    }

    /// Its width in pixels.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// Its height in pixels.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// Whether its background is transparent.
    pub fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    /// Blue, green and red as sRGB bytes, then a straight alpha, for each pixel, row by row from the top. After a
    /// capture this copies nothing.
    pub fn bgra(&self) -> &[u8] {
        let convert = || -> Box<dyn PixelMemory> {
            let pixels = self.rgb().as_chunks().0.iter();
            Box::new(Vec::from_iter(pixels.flat_map(|&[red, green, blue]| [blue, green, red, 255])))
        };
        self.pixels.bgra.get_or_init(convert).bytes()
    }

    /// Likewise red, green and blue, as they look on a white page. The first call converts them.
    pub fn rgb(&self) -> &[u8] {
        self.pixels.rgb.get_or_init(|| {
            let pixels = self.bgra().as_chunks().0.iter();
            if !self.has_alpha {
                return Vec::from_iter(pixels.map(|&[blue, green, red, _]| [red, green, blue]))
                    .into_flattened();
            }
            let on_white = |&[blue, green, red, alpha]: &[u8; 4]| {
                [red, green, blue]
                    .map(|byte| 255 - ((u32::from(255 - byte) * u32::from(alpha) + 127) / 255) as u8)
            };
            Vec::from_iter(pixels.map(on_white)).into_flattened()
        })
    }

    /// Red, green, blue and alpha for each pixel, in a new vector.
    pub fn to_rgba(&self) -> Vec<[u8; 4]> {
        Vec::from_iter(
            self.bgra().as_chunks().0.iter().map(|&[blue, green, red, alpha]| [red, green, blue, alpha]),
        )
    }

    /// Saves it as the path's extension says: `.png`, `.jpg` or `.exr`. A file already there is replaced only once
    /// the new one is whole, and never if the scene was read from it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let format = PictureFormat::of(path).ok_or_else(|| {
            Error::input(format!(
                "a picture's path must end in .png, .jpg or .exr, and {} does not",
                path.display()
            ))
        })?;
        write_whole(path, &self.inputs, |file| match format {
            PictureFormat::Png => self.write_png(file),
            PictureFormat::Jpeg => picture_file::write_jpeg(self.size, self.rgb(), file),
            PictureFormat::Exr => picture_file::write_exr(self.size, self.bgra(), file),
        })
    }

    /// As [`Self::save`], but as a PNG file whatever its name.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.inputs, |file| self.write_png(file))
    }

    /// Writes the bytes of that file.
    pub fn write_png(&self, file: impl io::Write) -> io::Result<()> {
        if !self.has_alpha {
            return picture_file::write_png(self.size, self.rgb(), false, file);
        }
        picture_file::write_png(self.size, self.to_rgba().as_flattened(), true, file)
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
