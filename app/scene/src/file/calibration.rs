//! The keys of a calibrated camera.

use cugraft_error::Result;

use super::node::{Node, Table};
use crate::{expression::Number, location::Name};

pub(super) const CALIBRATION_KEYS: [&str; 5] =
    ["K", "world_to_camera", "camera_to_world", "convention", "size"];

/// Each matrix is its numbers, row by row.
#[derive(Clone, Debug)]
pub(crate) struct CalibrationSpec {
    pub(crate) intrinsics: Vec<Number>,
    /// Three rows or four.
    pub(crate) pose: Vec<Number>,
    pub(crate) is_camera_to_world: bool,
    pub(crate) convention: Option<Name>,
    /// The picture that `intrinsics` are for.
    pub(crate) size: Option<Vec<Number>>,
}

pub(super) fn calibration(camera: Node, table: &Table) -> Result<CalibrationSpec> {
    let is_camera_to_world = camera.has_key("camera_to_world");
    if is_camera_to_world == camera.has_key("world_to_camera") {
        return Err(camera.error("a calibrated camera takes one of `world_to_camera` and `camera_to_world`"));
    }
    let pose_key = if is_camera_to_world { "camera_to_world" } else { "world_to_camera" };
    Ok(CalibrationSpec {
        intrinsics: table.required("K", |node| matrix(node, 3))?,
        pose: table.required(pose_key, |node| matrix(node, 4))?,
        is_camera_to_world,
        convention: table.optional("convention", Node::text)?,
        size: table.optional("size", |node| node.numbers(2, 2))?,
    })
}

fn matrix(node: Node, columns: usize) -> Result<Vec<Number>> {
    let rows = node.items();
    if !(3..=columns).contains(&rows.len()) || !rows.iter().all(Node::is_list) {
        return Err(
            node.error(format!("this matrix is a list of {columns} rows, each a list of {columns} numbers"))
        );
    }
    let rows: Result<Vec<_>> = rows.into_iter().map(|row| row.numbers(columns, columns)).collect();
    Ok(rows?.concat())
}
