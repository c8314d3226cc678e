//! Text as editors save it.

use std::io;

/// How a file's text is stored, so that it can be written back the same way.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    units: Units,
    has_mark: bool,
    line_end: &'static str,
}

#[derive(Clone, Copy)]
enum Units {
    Utf8,
    Utf16 {
        is_big_endian: bool,
    },
    /// What is not valid UTF-8 is taken as Latin-1, which has a letter for every byte.
    Latin1,
}

/// The text, with `\n` for every line's end.
pub(super) fn decode(bytes: &[u8]) -> io::Result<(String, Encoding)> {
    let units = match bytes {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => Units::Utf16 { is_big_endian: false },
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => Units::Utf16 { is_big_endian: true },
        [0xef, 0xbb, 0xbf, ..] => Units::Utf8,
        _ if str::from_utf8(bytes).is_ok() => Units::Utf8,
        _ => Units::Latin1,
    };
    let text: String = match units {
        Units::Utf8 => String::from_utf8_lossy(bytes).into(),
        Units::Latin1 => bytes.iter().copied().map(char::from).collect(),
        Units::Utf16 { is_big_endian } => {
            let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit)))
        }
    };
    if text.contains('\0') {
        return Err(io::Error::other("it has zero bytes, so it is not text in UTF-8 or UTF-16"));
    }
    let line_end = ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
    let encoding = Encoding { units, has_mark: text.starts_with('\u{feff}'), line_end };
    Ok((text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"), encoding))
}

impl Encoding {
    /// `text` has no letters but those that were decoded, and ASCII.
    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let text =
            String::from(if self.has_mark { "\u{feff}" } else { "" }) + &text.replace('\n', self.line_end);
        match self.units {
            Units::Utf8 => text.into(),
            Units::Latin1 => text.chars().map(|letter| letter as u8).collect(),
            Units::Utf16 { is_big_endian } => text
                .encode_utf16()
                .flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_encoding_gives_the_same_text_and_comes_back_as_it_was() {
        let files: [&[u8]; 7] = [
            b"a\xc3\xa9\n",
            b"\xef\xbb\xbfa\xc3\xa9\r\n",
            b"a\xe9\r",
            b"\xff\xfea\0\xe9\0\r\0\n\0",
            b"\xfe\xff\0a\0\xe9\0\n",
            b"a\0\xe9\0\n\0",
            b"\0a\0\xe9\0\n",
        ];
        for file in files {
            let (text, encoding) = super::decode(file).unwrap();
            assert_eq!((&*text, &*encoding.encode(&text)), ("aé\n", file));
        }
        assert!(super::decode(b"\xff\xfe\0\0a\0\0\0").is_err());
    }
}
