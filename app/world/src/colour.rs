//! sRGB and linear light.

/// The sRGB of an opaque colour as CSS writes it, such as `#ff8800`, `#f80` or `orange`, from 0 to 255.
pub fn parse_css(text: &str) -> Option<[f32; 3]> {
    // Without its `#`, `100` would be a colour and not the number that was meant.
    let is_bare = text.trim().chars().all(|c| c.is_ascii_hexdigit());
    let parsed = csscolorparser::parse(text).ok().filter(|it| !is_bare && it.a == 1.0)?;
    let [red, green, blue, _] = parsed.to_rgba8();
    Some([red, green, blue].map(f32::from))
}

/// Decodes sRGB from 0 to 1.
pub fn to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Encodes linear light as sRGB from 0 to 1.
pub fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Encodes linear light as an sRGB byte.
pub fn to_srgb(linear: f32) -> u8 {
    (255.0 * encode_srgb(linear)).round() as u8
}
