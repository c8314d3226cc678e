//! sRGB and linear light.

use crate::{Error, Result};

/// The sRGB of an opaque colour as CSS writes it, such as `#ff8800`, `#f80` or `orange`, from 0 to 255.
pub(crate) fn parse_css(text: &str) -> Result<[f32; 3]> {
    // Without its `#`, `100` would be a colour and not the number that was meant.
    let is_bare = text.trim().chars().all(|c| c.is_ascii_hexdigit());
    let parsed = csscolorparser::parse(text).ok().filter(|it| !is_bare && it.a == 1.0);
    let parsed = parsed.ok_or_else(|| Error::new(format!("`{text}` is not a colour such as #ff8800")))?;
    let [red, green, blue, _] = parsed.to_rgba8();
    Ok([red, green, blue].map(f32::from))
}

/// From 0 to 1.
pub(crate) fn to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

pub(crate) fn to_srgb(linear: f32) -> u8 {
    let encoded = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (255.0 * encoded).round() as u8
}
