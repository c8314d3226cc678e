//! Places nodes in rows, each below those that it follows. An edge that skips rows gets a narrow place of its own in each.

use egui::{Pos2, Rect, pos2, vec2};

use super::fold::Node;

const MOST_IN_A_ROW: usize = 3;
const HEIGHT: f32 = 18.0;
/// Between two rows of one node each, and where edges have to fan out.
const GAPS: [f32; 2] = [8.0, 18.0];
const WIDEST: f32 = 190.0;

pub(super) struct Layout {
    /// By node.
    pub(super) boxes: Vec<Rect>,
    /// Pieces of edges, each from its top to its bottom.
    pub(super) lines: Vec<[Pos2; 2]>,
    pub(super) height: f32,
}

pub(super) fn lay_out(nodes: &[Node], width: f32) -> Layout {
    let after = direct_edges(nodes);
    let (mut row_of, mut rows): (Vec<usize>, Vec<Vec<usize>>) = Default::default();
    for earlier in &after {
        let first = earlier.iter().map(|&node| row_of[node] + 1).max().unwrap_or(0);
        let row = (first..rows.len()).find(|&row| rows[row].len() < MOST_IN_A_ROW).unwrap_or(rows.len());
        rows.resize(rows.len().max(row + 1), Vec::new());
        rows[row].push(row_of.len());
        row_of.push(row);
    }
    for (node, &row) in row_of.iter().enumerate() {
        let last = (node..nodes.len())
            .filter(|&later| after[later].contains(&node))
            .map(|later| row_of[later])
            .max();
        (row + 1..last.unwrap_or(0)).for_each(|passed| rows[passed].push(node));
    }
    let mut layout = Layout { boxes: vec![Rect::NOTHING; nodes.len()], lines: Vec::new(), height: 0.0 };
    // Where each node's edges leave the row above.
    let mut exits = vec![pos2(width / 2.0, 0.0); nodes.len()];
    let shapes: Vec<_> = (0..)
        .zip(&rows)
        .map(|(index, row)| (row.len(), row.iter().filter(|&&node| row_of[node] == index).count()))
        .collect();
    for (index, mut row) in rows.into_iter().enumerate() {
        let gap = index
            .checked_sub(1)
            .map(|above| GAPS[usize::from(shapes[above] != shapes[index] || shapes[index].1 > 1)]);
        let top = layout.height + gap.unwrap_or(0.0);
        layout.height = top + HEIGHT;
        let (above, is_box) = (exits.clone(), |node: usize| row_of[node] == index);
        let sources = |node: usize| if is_box(node) { after[node].clone() } else { vec![node] };
        let pull = |node: usize| {
            sources(node).iter().map(|&source| above[source].x).sum::<f32>()
                / sources(node).len().max(1) as f32
        };
        row.sort_by(|&a, &b| pull(a).total_cmp(&pull(b)));
        let boxes = row.iter().filter(|&&node| is_box(node)).count() as f32;
        let passing = row.len() as f32 - boxes;
        let narrow = (48.0 / passing).min(8.0);
        let wide = ((width - narrow * passing) / boxes).min(WIDEST);
        let mut left = (width - narrow * passing - wide * boxes) / 2.0;
        for &node in &row {
            let place =
                Rect::from_min_size(pos2(left, top), vec2(if is_box(node) { wide } else { narrow }, HEIGHT));
            layout.lines.extend(sources(node).into_iter().map(|source| [above[source], place.center_top()]));
            match is_box(node) {
                true => layout.boxes[node] = place.shrink2(vec2(2.0, 0.0)),
                false => layout.lines.push([place.center_top(), place.center_bottom()]),
            }
            (exits[node], left) = (place.center_bottom(), place.right());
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
