//! Writes PNG.

use std::io::{self, Write};

/// `rgb` is sRGB bytes, row by row from the top.
pub fn write([width, height]: [u32; 2], rgb: &[u8], file: impl Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    Ok(writer.finish()?)
}
