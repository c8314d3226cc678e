//! Tells what a file is that was given as raw numbers, if it is something else.

use std::collections::HashSet;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// How much of a file's start is looked at.
pub(crate) const SAMPLE_BYTES: u64 = 64 << 10;

/// The kinds that `infer` knows by signatures that numbers do not have by chance. Others' are too short or
/// too plain: an icon starts as the integer 65536 does, and a font as 256.
const DISTINCT: [&str; 31] = [
    "png", "jpg", "gif", "webp", "tif", "psd", "jp2", "heif", "avif", "cr2", "dcm", "pdf", "mp4", "mkv",
    "webm", "avi", "wav", "flac", "ogg", "zip", "gz", "bz2", "xz", "7z", "rar", "tar", "xlsx", "ods", "docx",
    "sqlite", "elf",
];

/// The signatures of pictures and scientific formats that `infer` lacks.
const FURTHER: [(&[u8], &str); 22] = [
    (b"qoif", "qoi"),
    (b"DDS |", "dds"),
    (b"# .PCD", "pcd"),
    (b"\x80\x04\x95", "pkl"),
    (b"\x80\x05\x95", "pkl"),
    (b"P5\r\n", "pgm"),
    (b"P5\n", "pgm"),
    (b"P5 ", "pgm"),
    (b"P6\n", "ppm"),
    (b"P6 ", "ppm"),
    (b"PF\n", "pfm"),
    (b"Pf\n", "pfm"),
    (b"v/1\x01", "exr"),
    (b"#?RADIANCE", "hdr"),
    (b"SIMPLE  =", "fits"),
    (b"NRRD000", "nrrd"),
    (b"\x89HDF", "h5"),
    (b"MATLAB 5", "mat"),
    (b"# vtk", "vtk"),
    (b"ply\n", "ply"),
    (b"ply\r", "ply"),
    (b"\x28\xb5\x2f\xfd", "zst"),
];

/// The extensions of pictures, text and other formats that `infer` has no media type of the same name for.
const NAMED: [&str; 30] = [
    "jpg", "tif", "ico", "tga", "pcx", "dds", "sgi", "qoi", "j2k", "pbm", "pgm", "ppm", "pnm", "pfm", "exr",
    "svg", "txt", "csv", "tsv", "json", "xml", "yaml", "yml", "toml", "md", "ply", "obj", "pcd", "pkl",
    "pickle",
];

/// Whether an extension, in lower case, says that a file is not raw numbers.
pub(crate) fn names_a_format(extension: &str) -> bool {
    NAMED.contains(&extension)
        || ["image", "text"].iter().any(|kind| infer::is_mime_supported(&format!("{kind}/{extension}")))
}

/// The usual extension of the format that a file starts as. `extension` is its own, in lower case.
pub(crate) fn format(start: &[u8], file_bytes: u64, extension: &str) -> Option<&'static str> {
    let has_own_size = start.get(2..6) == Some(&(file_bytes as u32).to_le_bytes());
    let is_sure =
        |kind: &&str| DISTINCT.contains(kind) || *kind == extension || *kind == "bmp" && has_own_size;
    let further = || FURTHER.iter().find(|(signature, _)| start.starts_with(signature)).map(|it| it.1);
    infer::get(start).map(|kind| kind.extension()).filter(is_sure).or_else(further)
}

/// An array of one or two printable numbers has fewer.
const MIN_DISTINCT_CHARACTERS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Text {
    /// Half of its words or more are numbers.
    Numbers,
    Other,
}

/// What text the file is, if any. `are_bytes` says that it was given as numbers of one byte, which are often
/// all printable.
pub(crate) fn text(start: &[u8], are_bytes: bool) -> Option<Text> {
    let (text, encoding, _) = UTF_8.decode(start);
    classify(&text, encoding == UTF_8, are_bytes)
}

/// Whether it is lines of numbers with zero bytes: in UTF-16 with no byte-order mark, or padded at the end.
/// Small integers have such bytes too, so no other text counts.
pub(crate) fn is_text_with_zeros(start: &[u8]) -> bool {
    [UTF_8, UTF_16LE, UTF_16BE].into_iter().any(|encoding| {
        let text = encoding.decode(start).0;
        let text = text.trim_end_matches('\0');
        text.contains('\n')
            && distinct_characters(text) >= MIN_DISTINCT_CHARACTERS / 2
            && classify(text, false, false) == Some(Text::Numbers)
    })
}

fn distinct_characters(text: &str) -> usize {
    HashSet::<char>::from_iter(text.chars()).len()
}

/// Raw numbers can all be printable, as the float 0.7 is `333?`, so text must also be numbers, or be varied
/// and have lines or some numbers, or have lines that are out of step with any number's size.
fn classify(text: &str, is_utf8: bool, are_bytes: bool) -> Option<Text> {
    let text = text.trim_end_matches('\x1a');
    let count = |is_it: fn(&char) -> bool| text.chars().filter(is_it).count();
    let all = count(|_| true);
    let has_controls = count(|c| c.is_ascii_control() && !c.is_ascii_whitespace()) > 0;
    let invalid = count(|&c| c == char::REPLACEMENT_CHARACTER);
    // Numbers are not UTF-8 by chance, whatever the script. The sample may end inside a character.
    let is_any_script = is_utf8 && invalid <= 1;
    // A heading may have a few letters of another encoding.
    if has_controls || 10 * invalid > all || !is_any_script && 2 * count(char::is_ascii) < all {
        return None;
    }
    let words =
        text.split(|c: char| c.is_whitespace() || ",;:|[](){}\"".contains(c)).filter(|it| !it.is_empty());
    let numbers = words.clone().filter(|word| crate::lines::real::<f64>(word).is_some()).count();
    let has_lines = text.contains(['\n', '\r']);
    let is_one_number = numbers == 1 && all <= 32 && (text.ends_with('\n') || text.contains('.'));
    let words = words.count();
    if (numbers >= 2 || is_one_number) && 2 * numbers >= words {
        return Some(Text::Numbers);
    }
    let has_numbers = numbers >= 3 && (!are_bytes || 4 * numbers >= words && text.contains(' '));
    let is_varied = distinct_characters(text) >= MIN_DISTINCT_CHARACTERS;
    let has_line_end = |parity: usize| text.match_indices('\n').any(|(at, _)| at % 2 == parity);
    let is_out_of_step = !are_bytes && invalid == 0 && has_line_end(0) && has_line_end(1);
    (is_varied && (has_lines || has_numbers) || is_out_of_step).then_some(Text::Other)
}
