//! Text as editors save it.

use std::io;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// UTF-8, or what a byte-order mark says, with `\n` for every line's end. A stray byte, as in a Latin-1
/// comment, becomes U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> io::Result<String> {
    match UTF_8.decode(bytes).0 {
        text if text.contains('\0') => Err(io::Error::other(
            "it has zero bytes, so it is not text in UTF-8, or in UTF-16 with a byte-order mark",
        )),
        text => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
    }
}

/// `text` as the file `like` is stored. `None` if that has stray bytes, which would be lost.
pub(crate) fn encode(text: &str, like: &[u8]) -> Option<Vec<u8>> {
    let (old, encoding, has_strays) = UTF_8.decode(like);
    let mark = if Encoding::for_bom(like).is_some() { "\u{feff}" } else { "" };
    let text = format!("{mark}{}", text.replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" }));
    let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    (!has_strays)
        .then(|| if encoding == UTF_8 { text.into() } else { text.encode_utf16().flat_map(unit).collect() })
}

#[cfg(test)]
mod tests {
    use super::{decode, encode};

    #[test]
    fn every_encoding_gives_the_same_text_and_comes_back_as_it_was() {
        let files: [&[u8]; 4] = [
            b"a\xc3\xa9\n",
            b"\xef\xbb\xbfa\xc3\xa9\r\n",
            b"\xff\xfea\0\xe9\0\r\0\n\0",
            b"\xfe\xff\0a\0\xe9\0\n",
        ];
        for file in files {
            assert_eq!((&*decode(file).unwrap(), &*encode("aé\n", file).unwrap()), ("aé\n", file));
        }
        assert!(decode(b"a\0\n\0").is_err() && encode("a", b"a\xe9").is_none());
    }
}
