//! Colours as a scene file writes them.

use cugraft_error::{Error, ErrorExt, Result};

/// The sRGB of an opaque colour as CSS writes it, such as `#ff8800`, `#f80` or `orange`, from 0 to 255.
pub fn parse_css(text: &str) -> Result<[f32; 3]> {
    cugraft_world::colour::parse_css(text)
        .ok_or_else(|| Error::scene(format!("`{text}` is not a colour such as #ff8800")))
}
