//! Keys that stand in the wrong table. TOML puts a line that is added at the foot of a file into the last
//! table.

use cugraft_error::{Error, ErrorExt};

use crate::location::Name;

pub(super) const HOW_TO_GIVE_A_BACKGROUND: &str = "write it as `sky = { background = \"#ffffff\" }`";

/// The error for a key that its table does not have, if another has it. `is_list` is said of its value.
pub(super) fn misplaced_key(key: &Name, is_list: bool) -> Option<Error> {
    match key.value.as_str() {
        "background" => Some(
            Error::scene("`background` belongs to the sky")
                .at(&key.location)
                .with_help(HOW_TO_GIVE_A_BACKGROUND),
        ),
        // The rest are too like the keys of steps and draws, of which they may be misspellings.
        "up" | "sky" | "camera" | "description" | "include" | "options" | "shadows" | "occlusion"
        | "ground" | "clip" | "title" | "axes" => Some(belongs_to_the_scene(key, is_list)),
        _ => None,
    }
}

pub(super) fn belongs_to_the_scene(key: &Name, is_list: bool) -> Error {
    let line = if key.value == "up" && is_list { "`up = \"z\"`" } else { "it" };
    Error::scene(format!("`{}` belongs to the whole scene", key.value))
        .at(&key.location)
        .with_help(format!("write {line} at the top of the file, above every [table]"))
}
