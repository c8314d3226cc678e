//! Which names a scene file uses, and which buffers its steps could write. Both are asked before the names
//! have a meaning, to decide what a mesh's file must give.

use std::collections::{BTreeSet, HashSet};

use super::{
    argument::ArgumentExpr,
    node::Node,
    step::{StepKind, StepSpec},
};

/// The scene's keys, and a draw's, whose values are prose or paths.
const SCENE_TEXTS: [&str; 8] =
    ["description", "title", "axes", "source", "include", "options", "meshes", "volumes"];
const DRAW_TEXTS: [&str; 3] = ["name", "legend", "labels"];

/// The values of a scene file that are names or expressions.
#[derive(Clone, Debug)]
pub(crate) struct Mentions(BTreeSet<String>);

impl Mentions {
    pub(super) fn of(root: Node) -> Self {
        let mut values = BTreeSet::new();
        let mut open = entries_except(root, &SCENE_TEXTS);
        if let Some(index) = open.iter().position(|entry| entry.key == "draw") {
            let draws = open.swap_remove(index).items();
            open.extend(draws.into_iter().flat_map(|draw| entries_except(draw, &DRAW_TEXTS)));
        }
        while let Some(node) = open.pop() {
            if node.is_list() {
                open.extend(node.items());
            } else if node.is_table() {
                open.extend(entries_except(node, &[]));
            } else {
                values.extend(node.value.get_ref().as_str().map(str::to_owned));
            }
        }
        Self(values)
    }

    /// Whether any has `name`, or a part of it such as `name.count`.
    pub(crate) fn has(&self, name: &str) -> bool {
        let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        self.0.iter().any(|value| {
            value.match_indices(name).any(|(at, _)| {
                !value[..at].ends_with(is_in_word) && !value[at + name.len()..].starts_with(is_in_word)
            })
        })
    }
}

fn entries_except<'a>(table: Node<'a>, keys: &[&str]) -> Vec<Node<'a>> {
    table.entries().into_iter().flatten().filter(|entry| !keys.contains(&entry.key)).collect()
}

/// The names that `steps` could write a buffer by. `shared` are the arguments that any kernel could get.
/// Only the compiler knows which pointers are `const`, so all count.
pub(super) fn writable_names<'a>(
    mut steps: Vec<&'a StepSpec>,
    mut shared: Vec<&'a ArgumentExpr>,
) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    let mut arguments = Vec::new();
    while let Some(step) = steps.pop() {
        steps.extend(step.inner());
        match &step.work {
            StepKind::Launch(launch) => {
                arguments.append(&mut shared);
                arguments.extend(&launch.args.value);
            }
            StepKind::Repeat { body, .. } | StepKind::While { body, .. } => {
                names.extend(body.swaps.iter().flatten().map(|name| name.value.as_str()));
            }
            StepKind::Fill { buffer: to, .. } | StepKind::Copy { to, .. } => {
                names.insert(to.value.as_str());
            }
            StepKind::Use(step) => {
                names
                    .extend(step.keys.iter().flat_map(|(_, values)| values).filter_map(|it| it.value.name()));
            }
            StepKind::If { .. } | StepKind::Convert(_) | StepKind::Narrow(_) => {}
        }
    }
    while let Some(argument) = arguments.pop() {
        match argument {
            ArgumentExpr::Plain(address) | ArgumentExpr::Cast { address, .. } => {
                names.extend(address.value.as_offset().map(|(name, _)| name));
            }
            ArgumentExpr::Element { .. } => {}
            ArgumentExpr::Fields(fields) => arguments.extend(fields.value.iter().map(|(_, field)| field)),
            ArgumentExpr::Items(items) => arguments.extend(&items.value),
        }
    }
    names
}
