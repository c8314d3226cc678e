//! sRGB and linear light.

use crate::{Error, Result};

/// The sRGB of a colour such as `#ff8800`, from 0 to 255.
pub(crate) fn hexadecimal(text: &str) -> Result<[f32; 3]> {
    let digits =
        text.strip_prefix('#').filter(|it| it.len() == 6 && it.chars().all(|c| c.is_ascii_hexdigit()));
    let bits = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let bits = bits.ok_or_else(|| Error::new(format!("`{text}` is not a colour such as #ff8800")))?;
    Ok([16, 8, 0].map(|shift| (bits >> shift & 255) as f32))
}

/// From 0 to 1.
pub(crate) fn to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

pub(crate) fn to_srgb(linear: f32) -> u8 {
    let encoded = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (255.0 * encoded).round() as u8
}
