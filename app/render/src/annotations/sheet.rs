//! Lays out what the passes read of a picture's annotations, and shares out its marks.

use bytemuck::Pod;
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_shaders::{
    self as shaders, Axis, GRID_MARKS, LabelGlyph, Legend, LegendSlot, MARK_BYTES, MARK_TILE,
    MAX_LEGEND_TICKS, MAX_NUMBER_CHARS, MAX_TICK_CHARS, Mark, NO_DRAW, SMALL_TEXT_PERCENT, Text,
};
use cugraft_world::{OffsetScale, colour::to_srgb};
use egui::{Rect, Vec2};

use super::{
    contents::Contents,
    legend_layout::Layout,
    legends::LegendRange,
    metrics::{MAX_TITLE_LINES, TITLE_PADDING, TITLE_SIZE},
    scale,
    typesetter::{SetText, Typesetter},
};

/// The characters that the passes write, in the order of their codes in `annotations/pen.glsl`.
const NUMBER_CHARS: &str = "0123456789.−+e× ";

/// The most glyphs of labels in a picture. It bounds the time that painting takes.
const MAX_LABEL_GLYPHS: usize = 1 << 15;

/// A tick's line and its label.
const TICK_MARKS: u32 = 1 + MAX_TICK_CHARS;
/// A legend's bar, and the count of those that are not shown.
const BAR_MARKS: u32 = 16;

const _: () = assert!(size_of::<Mark>() == MARK_BYTES as usize);

/// What decides the passes and their memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MarkCounts {
    pub(crate) has_axes: bool,
    pub(crate) legends: u32,
    /// Those of the title and the labels, and the blank ones after them.
    pub(crate) label_marks: u32,
    /// As [`shaders::Frame::mark_words`].
    pub(crate) words: u32,
    /// The picture's columns and rows of tiles.
    pub(crate) tiles: [u32; 2],
}

impl MarkCounts {
    /// Those of one view's marks, and of its tiles' bits.
    pub(crate) fn bytes(&self) -> [u64; 2] {
        [32 * MARK_BYTES, 4 * self.tiles[0] * self.tiles[1]]
            .map(|bytes| u64::from(bytes) * u64::from(self.words))
    }
}

pub(super) struct Sheet {
    pub(super) contents: Contents,
    /// As [`shaders::Frame::annotations`].
    pub(super) words: Vec<u32>,
    pub(super) counts: MarkCounts,
    head: shaders::Annotations,
}

impl Sheet {
    pub(super) fn new(contents: Contents, typesetter: &mut Typesetter) -> Result<Self> {
        typesetter.begin_picture();
        let [width, height] = contents.size.map(|side| side as f32);
        let margins = contents.margins;
        let head = shaders::Annotations {
            em: contents.em(),
            line_width: typesetter.line_width(),
            flat_room: [margins.left, margins.top, width - margins.right, height - margins.bottom],
            is_flat: contents.is_flat.into(),
            ..Default::default()
        };
        let words = vec![0; size_of_val(&head) / 4];
        let mut writer = Writer { contents: &contents, typesetter, head, words, marks: 0 };
        writer.head.ink_word = writer.push(&contents.palette.map(colour_word));
        writer.add_axes();
        writer.add_legends();
        writer.add_labels()?;
        let Writer { head, mut words, marks, .. } = writer;
        words[..size_of_val(&head) / 4].copy_from_slice(bytemuck::cast_slice(&[head]));
        let mark_words = marks.div_ceil(32).max(1);
        let counts = MarkCounts {
            has_axes: contents.axes.is_some(),
            legends: head.legend_count,
            label_marks: 32 * mark_words - head.first_label_mark,
            words: mark_words,
            tiles: contents.size.map(|side| side.div_ceil(MARK_TILE)),
        };
        Ok(Self { contents, words, counts, head })
    }

    /// Says what this frame's stored floats stand for. `space` takes local space to the world.
    pub(super) fn set_scales(&mut self, ranges: &[LegendRange], space: &OffsetScale<3>) {
        let looks = &self.contents.legends;
        let legends: &mut [Legend] = array_in(&mut self.words, self.head.legends, ranges.len());
        for (index, (legend, own)) in legends.iter_mut().zip(ranges).enumerate() {
            let is_twin = |&other: &usize| looks[other] == looks[index] && ranges[other].scale == own.scale;
            legend.first_twin = (0..index).find(is_twin).unwrap_or(index) as u32;
            legend.draw = own.draw;
            legend.scale = own.scale;
            legend.range = own.range.unwrap_or_default();
            legend.has_range = own.range.is_some().into();
        }
        if self.counts.has_axes {
            let axes: &mut [Axis] = array_in(&mut self.words, self.head.axes, 3);
            for (axis, offset) in axes.iter_mut().zip(space.offset) {
                axis.scale = scale::of_stored(offset, space.scale);
            }
        }
    }
}

fn array_in<T: Pod>(words: &mut [u32], first: u32, count: usize) -> &mut [T] {
    bytemuck::cast_slice_mut(&mut words[first as usize..][..count * size_of::<T>() / 4])
}

fn colour_word([red, green, blue]: [u8; 3]) -> u32 {
    u32::from_le_bytes([red, green, blue, 255])
}

struct Writer<'a> {
    contents: &'a Contents,
    typesetter: &'a mut Typesetter,
    head: shaders::Annotations,
    words: Vec<u32>,
    /// Those that have been shared out.
    marks: u32,
}

impl Writer<'_> {
    /// Returns the word at which they start.
    fn push<T: Pod>(&mut self, items: &[T]) -> u32 {
        let first = self.words.len() as u32;
        self.words.extend(bytemuck::cast_slice::<T, u32>(items));
        first
    }

    /// Returns the first of them.
    fn take_marks(&mut self, count: u32) -> u32 {
        self.marks += count;
        self.marks - count
    }

    fn text(&mut self, text: &str, em: f32, max_width: f32) -> Text {
        let SetText { glyphs, size } = self.typesetter.line(text, em, max_width);
        Text { first: self.push(&glyphs), count: glyphs.len() as u32, size: size.into() }
    }

    fn number_font(&mut self, em: f32) -> shaders::NumberFont {
        let mut glyphs = Vec::new();
        let mut row_height = 0.0;
        for size in [em * SMALL_TEXT_PERCENT as f32 / 100.0, em] {
            let set = |character: char| {
                let text = self.typesetter.line(&character.to_string(), size, f32::INFINITY);
                row_height = text.size.y;
                Mark { width: text.size.x.round(), ..text.glyphs.first().copied().unwrap_or_default() }
            };
            glyphs.splice(..0, Vec::from_iter(NUMBER_CHARS.chars().map(set)));
        }
        shaders::NumberFont { em, row_height, glyphs: self.push(&glyphs) }
    }

    /// Their grid lines are the first marks.
    fn add_axes(&mut self) {
        let Some(names) = &self.contents.axes else { return };
        self.take_marks(3 * GRID_MARKS);
        self.head.first_painted_word = self.marks / 32;
        self.head.axis_font = self.number_font(self.head.em);
        let room = 0.7 * self.contents.size[0].min(self.contents.size[1]) as f32;
        let axes = names.each_ref().map(|name| {
            let name = self.text(name, self.head.em, room);
            let mark_count = name.count + MAX_NUMBER_CHARS + GRID_MARKS / 4 * TICK_MARKS;
            Axis { name, first_mark: self.take_marks(mark_count), mark_count, ..Axis::default() }
        });
        self.head.axes = self.push(&axes);
    }

    fn add_legends(&mut self) {
        let Contents { legends: looks, demand, size, .. } = self.contents;
        if looks.is_empty() {
            return;
        }
        let layout = Layout::new(*demand, *size);
        let shown = looks.len().min(layout.capacity());
        // Legends that turn out alike are shown once, so the device chooses among the layouts for each number.
        let slots = Vec::from_iter((1..=shown).flat_map(|count| layout.slots(count)));
        let room = slots.iter().map(|slot| slot.bar.height()).fold(f32::MAX, f32::min) + 2.0 * layout.em;
        let corners = |Rect { min, max }| [min.x, min.y, max.x, max.y];
        let slots = slots.iter().map(|slot| LegendSlot { area: corners(slot.area), bar: corners(slot.bar) });
        self.head.legend_slots = self.push(&Vec::from_iter(slots));
        self.head.legend_count = looks.len() as u32;
        self.head.legend_capacity = shown as u32;
        self.head.surplus_legends = demand.surplus as u32;
        self.head.legend_font = self.number_font(layout.em);
        let remarks =
            ["no finite values", "all", "split at", "not shown:"].map(|it| self.text(it, layout.em, room));
        [self.head.none_finite, self.head.all_alike, self.head.split_at, self.head.not_shown] = remarks;
        let of_remarks = remarks.iter().map(|remark| remark.count).sum::<u32>() + MAX_NUMBER_CHARS;
        let legends = Vec::from_iter(looks.iter().map(|look| {
            let tinted =
                |colour: &[f32; 3]| colour_word([0, 1, 2].map(|it| to_srgb(colour[it] * look.tint[it])));
            let title = self.text(&look.title, layout.em, room);
            let mark_count = title.count + of_remarks + BAR_MARKS + MAX_LEGEND_TICKS * TICK_MARKS;
            Legend {
                title,
                colours: self.push(&Vec::from_iter(look.map.table()[1..].iter().map(tinted))),
                bins: look.map.bins() as u32,
                is_automatic: look.is_automatic.into(),
                first_mark: self.take_marks(mark_count),
                mark_count,
                ..Legend::default()
            }
        }));
        self.head.legends = self.push(&legends);
    }

    /// With the title. They are the last marks.
    fn add_labels(&mut self) -> Result<()> {
        let em = self.head.em;
        let width = self.contents.size[0] as f32;
        let [left, _, right, _] = self.head.flat_room;
        let mut lines =
            Vec::from_iter(self.contents.title.lines().take(MAX_TITLE_LINES + 1).map(String::from));
        if lines.len() > MAX_TITLE_LINES {
            lines.pop();
            lines[MAX_TITLE_LINES - 1].push('…');
        }
        let lines = lines.iter().map(String::as_str);
        let middle = 0.5 * (left + right);
        let set = self.typesetter.lines(lines, TITLE_SIZE * em, 2.0 * middle.min(width - middle) - em);
        let mut title = SetText::default();
        let corner = Vec2::new(middle - 0.5 * set.size.x, TITLE_PADDING * em);
        title.add(set, corner);
        let mut glyphs = Vec::from_iter(label_glyphs(&title, NO_DRAW, 0));
        let end = glyphs.len() + MAX_LABEL_GLYPHS;
        for own in &self.contents.labels {
            for (point, label) in (0..own.shapes_in_instance).zip(&*own.labels).filter(|it| !it.1.is_empty())
            {
                let text = self.typesetter.lines(label.lines().take(MAX_LABEL_GLYPHS), em, width);
                if text.glyphs.len().saturating_mul(own.instances as usize) > end - glyphs.len() {
                    return Err(too_many_labels(&own.name));
                }
                let shapes = (0..own.instances).map(|instance| instance * own.shapes_in_instance + point);
                let shapes = shapes.take_while(|_| !text.glyphs.is_empty());
                glyphs.extend(shapes.flat_map(|shape| label_glyphs(&text, own.draw, shape)));
            }
        }
        self.head.label_glyphs = self.push(&glyphs);
        self.head.label_glyph_count = glyphs.len() as u32;
        self.head.first_label_mark = self.take_marks(glyphs.len() as u32);
        Ok(())
    }
}

fn label_glyphs(text: &SetText, draw: u32, shape: u32) -> impl Iterator<Item = LabelGlyph> {
    let size = text.size.into();
    text.glyphs.iter().map(move |&Mark { from, to, first, .. }| LabelGlyph {
        draw,
        shape,
        size,
        from,
        to,
        first,
    })
}

fn too_many_labels(name: &str) -> Error {
    let owner = if name.is_empty() { String::new() } else { format!("with `{name}`, ") };
    Error::input(format!("{owner}the picture's labels have over {MAX_LABEL_GLYPHS} characters"))
        .with_help("label fewer points: an empty text gives a point none")
}
