//! Keys that stand in the wrong table. TOML puts a line that is added at the foot of a file into the last table.

use cugraft_error::{Error, Result};

use super::node::Node;

pub(super) const HOW_TO_GIVE_A_BACKGROUND: &str = "write it as `sky = { background = \"#ffffff\" }`";

/// The error for a key that its table does not have, if another has it.
pub(super) fn unknown_key(node: &Node) -> Option<Error> {
    match node.key {
        "background" => {
            Some(node.key_error("`background` belongs to the sky").with_help(HOW_TO_GIVE_A_BACKGROUND))
        }
        // The rest are too like the keys of steps and draws, of which they may be misspellings.
        "up" | "sky" | "camera" | "description" | "include" | "options" => Some(belongs_to_the_scene(node)),
        _ => None,
    }
}

/// A table such as `[params]` takes any key as a name. So there it is the value that gives a key away, unless the
/// scene declares that too.
pub(super) fn check_names(root: Node) -> Result<()> {
    let tables = root.entries()?.into_iter().filter_map(|table| table.entries().ok());
    let entries = Vec::from_iter(tables.flatten());
    for entry in &entries {
        let Ok(text) = entry.text().map(|it| it.value) else { continue };
        let is_the_scenes = match entry.key {
            "up" => ["y", "z", "-y", "-z"].contains(&&*text),
            "sky" => ["evening", "sunset", "studio", "space"].contains(&&*text),
            "source" => text.ends_with(".cu"),
            _ => false,
        };
        if is_the_scenes && entries.iter().all(|other| other.key != text.trim_start_matches('-')) {
            return Err(belongs_to_the_scene(entry));
        }
    }
    Ok(())
}

fn belongs_to_the_scene(node: &Node) -> Error {
    let line = if node.key == "up" && node.is_list() { "`up = \"z\"`" } else { "it" };
    node.key_error(format!("`{}` belongs to the whole scene", node.key))
        .with_help(format!("write {line} at the top of the file, above every [table]"))
}
