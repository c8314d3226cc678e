//! Files of numbers with no header that cugraft reads.

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    input::Input,
    layout::{Items, Layout},
    sniff,
    stored::Stored,
};

/// What a user says of a raw file.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RawOptions {
    /// The type of its numbers.
    pub stored: Option<Stored>,
    /// The bytes before the first.
    pub skip: Option<u64>,
}

/// Refuses a file that seems to be something else. `own` is the type of its numbers if `options` give none.
pub(crate) fn layout(
    input: &Input,
    file_bytes: u64,
    options: RawOptions,
    own: Option<Stored>,
) -> Result<Layout> {
    let stated = options.stored;
    let offset = options.skip.unwrap_or(0);
    if offset > file_bytes {
        return Err(Error::file(format!("`skip` must be a plain number from 0 to its {file_bytes} bytes")));
    }
    let start = input.sample(offset, sniff::SAMPLE_BYTES)?;
    let extension = &*input.extension();
    let is_described = stated.is_some() || options.skip.is_some();
    if !is_described && ["ply", "obj"].contains(&extension) {
        return Err(Error::file("a buffer takes a .npy or a raw file; .ply and .obj belong in [meshes]"));
    }
    if let Some(format) = sniff::format(&start, file_bytes, extension).filter(|_| options.skip.is_none()) {
        return Err(Error::file(format!(
            "it is a .{format} file, not raw numbers; save its values with numpy.save, \
             or give the size of its header as `skip`"
        )));
    }
    // Text read as bytes is its characters, which a scene can ask for.
    let is_bytes = stated.is_some_and(|it| it.bytes == 1);
    let text = sniff::text(&start, stated.or(own).is_some_and(|it| it.bytes == 1))
        .or_else(|| (stated.is_none() && sniff::is_text_with_zeros(&start)).then_some(sniff::Text::Numbers));
    if let Some(text) = text.filter(|_| !is_bytes) {
        let what = if text == sniff::Text::Numbers { "numbers as text" } else { "text" };
        return Err(Error::file(format!(
            "it is {what}, not raw numbers; save them with numpy.save, \
             or give `stored = \"uint8\"` for its bytes"
        )));
    }
    if !is_described && sniff::names_a_format(extension) {
        return Err(Error::file(format!(
            "a .{extension} file is not raw numbers; save its values with numpy.save, \
             or give `stored` or `skip` if it does hold them"
        )));
    }
    let bytes = file_bytes - offset;
    let stored = stated.or(own);
    if let Some(stored) = stored.filter(|stored| !bytes.is_multiple_of(stored.bytes as u64)) {
        return Err(Error::file(format!("its {bytes} bytes are not a whole number of {stored}")));
    }
    Ok(Layout {
        offset,
        bytes,
        items: stored.map_or(Items::Bytes, Items::Numbers),
        shape: None,
        fortran_shape: None,
    })
}
