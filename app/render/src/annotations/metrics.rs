//! The sizes of text.

/// The distance between two lines, in ems.
pub(super) const LINE_HEIGHT: f32 = 1.2;

/// In ems of ordinary text: the title's own em, and the room above it.
pub(super) const TITLE_SIZE: f32 = 1.35;
pub(super) const TITLE_PADDING: f32 = 0.5;
pub(super) const MAX_TITLE_LINES: usize = 4;

/// The height of an em of ordinary text, in the pixels of a picture of this size.
pub(super) fn text_size([width, height]: [u32; 2]) -> f32 {
    (4.5 + width.min(height) as f32 / 64.0).max(9.0)
}
