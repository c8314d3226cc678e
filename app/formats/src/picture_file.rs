//! Writes pictures as PNG, JPEG and OpenEXR, and reads the first two.

use std::{
    io::{self, BufRead, Cursor, Seek, Write},
    path::Path,
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::colour::to_linear;
use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage, f16};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use crate::input::io_error;

/// Thin lines and text show no ringing at this.
const JPEG_QUALITY: u8 = 95;

/// A kind of file that a picture is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureFormat {
    /// sRGB bytes, with any alpha straight.
    Png,
    /// It has no alpha.
    Jpeg,
    /// Linear half floats, multiplied by their alpha.
    Exr,
}

impl PictureFormat {
    /// The one that a path's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "png" => Some(Self::Png),
            "jpg" | "jpeg" => Some(Self::Jpeg),
            "exr" => Some(Self::Exr),
            _ => None,
        }
    }
}

/// A PNG or JPEG file's columns and rows, and its red, green, blue and alpha from the top. They are as stored, with no
/// colour profile or EXIF turn applied, as a mesh's texture coordinates expect.
pub(crate) fn read_rgba(mut file: impl BufRead + Seek) -> Result<([u32; 2], Vec<u8>)> {
    file.rewind().map_err(io_error)?;
    let reader = image::ImageReader::new(file).with_guessed_format().map_err(io_error)?;
    let unreadable = |cause| Error::file("it is not a whole PNG or JPEG picture").caused_by(cause);
    let picture = reader.decode().map_err(unreadable)?.into_rgba8();
    Ok((picture.dimensions().into(), picture.into_raw()))
}

/// Here and below, the pixels are sRGB bytes, row by row from the top. These are red, green, blue and any alpha.
pub fn write_png(
    [width, height]: [u32; 2],
    pixels: &[u8],
    has_alpha: bool,
    file: impl Write,
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(file, width, height);
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}

pub(crate) fn write_jpeg(size: [u32; 2], rgb: &[u8], file: impl Write) -> io::Result<()> {
    let [Ok(width), Ok(height)] = size.map(u16::try_from) else {
        return Err(io::Error::other("a JPEG file has at most 65535 pixels along a side"));
    };
    let mut encoder = Encoder::new(file, JPEG_QUALITY);
    // Every pixel keeps its own hue, which may stand for a value.
    encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
    encoder.encode(rgb, width, height, ColorType::Rgb).map_err(io::Error::other)
}

pub(crate) fn write_exr([width, height]: [u32; 2], bgra: &[u8], mut file: impl Write) -> io::Result<()> {
    let light: [f32; 256] = std::array::from_fn(|byte| to_linear(byte as f32 / 255.0));
    let channels = SpecificChannels::rgba(|Vec2(x, y): Vec2<usize>| {
        let [blue, green, red, alpha] = bgra.as_chunks().0[y * width as usize + x];
        let alpha = f32::from(alpha) / 255.0;
        let channel = |byte: u8| f16::from_f32(alpha * light[usize::from(byte)]);
        (channel(red), channel(green), channel(blue), f16::from_f32(alpha))
    });
    let image = Image::from_channels((width as usize, height as usize), channels);
    let mut bytes = Cursor::new(Vec::new());
    image.write().to_buffered(&mut bytes).map_err(io::Error::other)?;
    file.write_all(bytes.get_ref())
}
