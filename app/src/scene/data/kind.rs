//! Tells what a file is that was given as raw numbers, if it is something else.

use std::collections::HashSet;

use encoding_rs::UTF_8;

/// How much of a file's start is looked at.
pub(super) const SAMPLE_BYTES: u64 = 64 << 10;

/// The kinds that `infer` knows by signatures that numbers do not have by chance. Others' are too short or
/// too plain: an icon starts as the integer 65536 does, and a font as 256.
const DISTINCT: [&str; 31] = [
    "png", "jpg", "gif", "webp", "tif", "psd", "jp2", "heif", "avif", "cr2", "dcm", "pdf", "mp4", "mkv",
    "webm", "avi", "wav", "flac", "ogg", "zip", "gz", "bz2", "xz", "7z", "rar", "tar", "xlsx", "ods", "docx",
    "sqlite", "elf",
];

/// The signatures of pictures and scientific formats that `infer` lacks.
const FURTHER: [(&[u8], &str); 16] = [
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

/// The usual extension of the format that a file starts as. `extension` is its own, in lower case.
pub(super) fn format(start: &[u8], file_bytes: u64, extension: &str) -> Option<&'static str> {
    let has_own_size = start.get(2..6) == Some(&(file_bytes as u32).to_le_bytes());
    let is_sure =
        |kind: &&str| DISTINCT.contains(kind) || *kind == extension || *kind == "bmp" && has_own_size;
    let further = || FURTHER.iter().find(|(signature, _)| start.starts_with(signature)).map(|it| it.1);
    infer::get(start).map(|kind| kind.extension()).filter(is_sure).or_else(further)
}

/// An array of one or two printable numbers has fewer.
const MIN_DISTINCT_CHARACTERS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Text {
    /// Half of its words or more are numbers.
    Numbers,
    Other,
}

/// What text the file is, if any. Raw numbers can all be printable, as the float 0.7 is `333?`, so text must
/// also be numbers, or be varied and have lines or some numbers.
pub(super) fn text(start: &[u8]) -> Option<Text> {
    let text = UTF_8.decode(start).0;
    let text = text.trim_end_matches('\x1a');
    let count = |is_it: fn(&char) -> bool| text.chars().filter(is_it).count();
    let all = count(|_| true);
    let has_controls = count(|c| c.is_ascii_control() && !c.is_ascii_whitespace()) > 0;
    // A heading may have a few letters of another encoding.
    if has_controls
        || 10 * count(|&c| c == char::REPLACEMENT_CHARACTER) > all
        || 2 * count(char::is_ascii) < all
    {
        return None;
    }
    let words =
        text.split(|c: char| c.is_whitespace() || ",;:|[](){}\"".contains(c)).filter(|it| !it.is_empty());
    let numbers = words.clone().filter(|word| super::lines::real::<f64>(word).is_some()).count();
    let has_lines = text.contains(['\n', '\r']);
    let is_one_number = numbers == 1 && all <= 32 && (text.ends_with('\n') || text.contains('.'));
    if (numbers >= 2 || is_one_number) && 2 * numbers >= words.count() {
        Some(Text::Numbers)
    } else {
        let is_varied = HashSet::<char>::from_iter(text.chars()).len() >= MIN_DISTINCT_CHARACTERS;
        (is_varied && (has_lines || numbers >= 3)).then_some(Text::Other)
    }
}
