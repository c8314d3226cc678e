//! Places nodes in rows, each below those that it follows. An edge that skips rows gets a narrow place in
//! each.

use egui::{Pos2, Rect, pos2, vec2};

use super::fold::Node;

const MAX_IN_A_ROW: usize = 3;
const HEIGHT: f32 = 18.0;
/// Between two rows of one node each.
const STRAIGHT_GAP: f32 = 8.0;
/// Between rows whose edges have to fan out.
const FANNING_GAP: f32 = 18.0;
const MAX_WIDTH: f32 = 190.0;

pub(super) struct Layout {
    /// By node.
    pub(super) boxes: Vec<Rect>,
    /// Pieces of edges, each from its top to its bottom.
    pub(super) lines: Vec<[Pos2; 2]>,
    pub(super) height: f32,
}

/// A place in a row.
#[derive(Clone, Copy)]
struct Cell {
    node: usize,
    /// If not, the node is in a row above, and its edges pass through here.
    is_box: bool,
}

/// Puts each node in the first row that has room below those that it follows.
fn assign_rows(after: &[Vec<usize>]) -> Vec<Vec<Cell>> {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    let mut row_of: Vec<usize> = Vec::new();
    for (node, earlier) in after.iter().enumerate() {
        let first = earlier.iter().map(|&node| row_of[node] + 1).max().unwrap_or(0);
        let row = (first..rows.len()).find(|&row| rows[row].len() < MAX_IN_A_ROW).unwrap_or(rows.len());
        rows.resize(rows.len().max(row + 1), Vec::new());
        rows[row].push(Cell { node, is_box: true });
        row_of.push(row);
    }
    for (node, &row) in row_of.iter().enumerate() {
        let followers = (node..after.len()).filter(|&later| after[later].contains(&node));
        let last = followers.map(|later| row_of[later]).max().unwrap_or(0);
        for passed in rows.iter_mut().take(last).skip(row + 1) {
            passed.push(Cell { node, is_box: false });
        }
    }
    rows
}

fn box_count(row: &[Cell]) -> usize {
    row.iter().filter(|cell| cell.is_box).count()
}

fn gap_between(above: &[Cell], row: &[Cell]) -> f32 {
    let is_straight = above.len() == row.len() && box_count(above) == box_count(row) && box_count(row) <= 1;
    if is_straight { STRAIGHT_GAP } else { FANNING_GAP }
}

pub(super) fn lay_out(nodes: &[Node], width: f32) -> Layout {
    let after = direct_edges(nodes);
    let rows = assign_rows(&after);
    let sources = |cell: &Cell| if cell.is_box { after[cell.node].clone() } else { vec![cell.node] };
    let mut layout = Layout { boxes: vec![Rect::NOTHING; nodes.len()], lines: Vec::new(), height: 0.0 };
    // Where each node's edges leave the last row that it is in.
    let mut exits = vec![pos2(width / 2.0, 0.0); nodes.len()];
    for (index, row) in rows.iter().enumerate() {
        let top = layout.height + index.checked_sub(1).map_or(0.0, |above| gap_between(&rows[above], row));
        layout.height = top + HEIGHT;
        let above = exits.clone();
        let mean_source_x = |cell: &Cell| {
            let sources = sources(cell);
            sources.iter().map(|&source| above[source].x).sum::<f32>() / sources.len().max(1) as f32
        };
        let mut row = row.clone();
        row.sort_by(|a, b| mean_source_x(a).total_cmp(&mean_source_x(b)));
        let boxes = box_count(&row) as f32;
        let passing = row.len() as f32 - boxes;
        let narrow = (48.0 / passing).min(8.0);
        let wide = ((width - narrow * passing) / boxes).min(MAX_WIDTH);
        let mut left = (width - narrow * passing - wide * boxes) / 2.0;
        for cell in &row {
            let place =
                Rect::from_min_size(pos2(left, top), vec2(if cell.is_box { wide } else { narrow }, HEIGHT));
            layout.lines.extend(sources(cell).into_iter().map(|source| [above[source], place.center_top()]));
            if cell.is_box {
                layout.boxes[cell.node] = place.shrink2(vec2(2.0, 0.0));
            } else {
                layout.lines.push([place.center_top(), place.center_bottom()]);
            }
            exits[cell.node] = place.center_bottom();
            left = place.right();
        }
    }
    layout
}

/// Without the edges that folding has left implied by others.
fn direct_edges(nodes: &[Node]) -> Vec<Vec<usize>> {
    let mut ancestors: Vec<Vec<bool>> = Vec::new();
    let direct = |node: &Node| {
        let mut own = Vec::from_iter(
            (0..nodes.len()).map(|other| node.after.iter().any(|&earlier| ancestors[earlier][other])),
        );
        let direct = node.after.iter().copied().filter(|&earlier| !own[earlier]).collect();
        node.after.iter().for_each(|&earlier| own[earlier] = true);
        ancestors.push(own);
        direct
    };
    nodes.iter().map(direct).collect()
}
