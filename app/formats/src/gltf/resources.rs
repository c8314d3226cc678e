//! The bytes that a glTF document refers to: its GLB chunk, data URIs and local files.

use std::{
    borrow::Cow,
    cell::OnceCell,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use cugraft_error::{Error, ErrorExt, Result, printable};
use data_encoding::BASE64_NOPAD;
use gltf::json::{Index, buffer::View};
use percent_encoding::percent_decode_str;

use super::document::{Document, unsupported_encoding};
use crate::input::{Opener, io_error};

pub(super) struct Resources<'a> {
    pub(super) document: &'a Document,
    /// A GLB file's binary chunk.
    chunk: Option<&'a [u8]>,
    /// Each is read when it is first used.
    buffers: Vec<OnceCell<Vec<u8>>>,
    folder: &'a Path,
    open: Opener<'a>,
}

impl<'a> Resources<'a> {
    /// URIs are relative to `folder`.
    pub(super) fn new(
        document: &'a Document,
        chunk: Option<&'a [u8]>,
        folder: &'a Path,
        open: Opener<'a>,
    ) -> Self {
        Self { document, chunk, buffers: vec![OnceCell::new(); document.root.buffers.len()], folder, open }
    }

    /// A buffer view's bytes, and any stride that it gives.
    pub(super) fn view(&self, index: Index<View>) -> Result<(&[u8], Option<usize>)> {
        let view = self.document.get("buffer view", index)?;
        let number = view.buffer.value();
        let buffer = match (&self.document.get("buffer", view.buffer)?.uri, self.chunk) {
            (Some(uri), _) => match self.buffers[number].get() {
                Some(bytes) => bytes,
                None => {
                    let bytes = self.fetch(uri)?;
                    self.buffers[number].get_or_init(|| bytes)
                }
            },
            (None, Some(chunk)) if number == 0 => chunk,
            (None, _) => {
                let extensions = view.extensions.iter().flat_map(|it| it.others.keys());
                let encoded = unsupported_encoding(extensions.map(String::as_str));
                return Err(encoded.unwrap_or_else(|| Error::file(format!("buffer {number} has no data"))));
            }
        };
        let start = view.byte_offset.map_or(0, |it| it.0) as usize;
        let bytes = buffer.get(start..).and_then(|rest| rest.get(..view.byte_length.0 as usize));
        let bytes = bytes.ok_or_else(|| {
            let (view, length) = (index.value(), buffer.len());
            Error::file(format!("buffer view {view} reaches past the {length} bytes of buffer {number}"))
        })?;
        Ok((bytes, view.byte_stride.map(|it| it.0).filter(|&stride| stride > 0)))
    }

    /// The bytes of a data URI, or of the local file that a URI names.
    pub(super) fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            return decode_data(data)
                .ok_or_else(|| Error::file("it has a data URI that is not whole base64"));
        }
        let shown = printable(uri);
        let path = local_path(uri).ok_or_else(|| {
            Error::file(format!("it refers to {shown}, and only local files are read"))
                .with_help("save that file beside it, and give its name as the `uri`")
        })?;
        // Some exporters write a name as it is, with any percent signs.
        let opened = (self.open)(&self.folder.join(&path)).or_else(|error| {
            if path == Path::new(uri) {
                return Err(error);
            }
            (self.open)(&self.folder.join(uri)).map_err(|_| error)
        });
        let bytes = opened.map_err(io_error).and_then(|input| input.all_bytes());
        bytes.map_err(|error| error.context(format!("cannot read {shown}")))
    }
}

/// `data` follows `data:`.
fn decode_data(data: &str) -> Option<Vec<u8>> {
    let (kind, payload) = data.split_once(',')?;
    let payload = Cow::from(percent_decode_str(payload));
    if !kind.ends_with(";base64") {
        return Some(payload.into());
    }
    let mut lenient = BASE64_NOPAD.specification();
    lenient.ignore.push_str("= \r\n");
    lenient.check_trailing_bits = false;
    lenient.encoding().expect("it is a base64 alphabet").decode(&payload).ok()
}

/// `None` for a URI with a host, or with any scheme but `file`.
fn local_path(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://").filter(|rest| rest.starts_with('/')).unwrap_or(uri);
    let has_scheme = path.split_once(':').is_some_and(|(_, rest)| rest.starts_with("//"));
    if has_scheme || path.starts_with("//") {
        return None;
    }
    let bytes = Vec::from_iter(percent_decode_str(path).map(|it| if it == b'\\' { b'/' } else { it }));
    Some(OsStr::from_bytes(&bytes).into())
}
