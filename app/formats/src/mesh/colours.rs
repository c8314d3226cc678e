//! The colours of vertices or faces. Unless their type says whether they run to 1, to 255 or to 65535, that is judged from all
//! of them.

use cugraft_error::Result;

use super::flaws::{Flaws, ScaleFlaws};
use crate::{memory, stored::Stored};

/// Up to this many times a scale's top, a value may have overshot, as filtered and lit colours do. It is
/// about halfway to the next scale, by ratio.
const MAX_OVERSHOOT: f32 = 16.0;

/// What a row with no colour gets.
pub(crate) const WHITE: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Colours {
    /// The bits of each row's red, green and blue. Its bytes later take their place.
    words: Vec<u32>,
}

impl Colours {
    pub(crate) fn reserve(&mut self, rows: usize) -> Result<()> {
        memory::reserve(&mut self.words, rows.saturating_mul(3))
    }

    /// Rows are given in order. Those that are left out have no colour.
    pub(crate) fn set(&mut self, row: usize, rgb: [f32; 3]) -> Result<()> {
        let more = 3 * (row + 1) - self.words.len();
        memory::grow(&mut self.words, more)?;
        self.words.resize(3 * row, f32::NAN.to_bits());
        self.words.extend(rgb.map(f32::to_bits));
        Ok(())
    }

    /// A `uchar4` for each row, white where it has no colour, or nothing if none has. `declared` is the
    /// type that the file gives them, and `subject` is what notes call them.
    pub(crate) fn finish(
        mut self,
        rows: usize,
        declared: Option<Stored>,
        subject: &'static str,
        flaws: &mut Flaws,
    ) -> Result<Vec<u32>> {
        let all: &[[f32; 3]] = bytemuck::cast_slice(&self.words);
        let mut usable = all.iter().filter(|rgb| is_finite(rgb)).peekable();
        if usable.peek().is_none() {
            return Ok(Vec::new());
        }
        let Scale { full, is_doubtful } = scale(usable.flatten().copied(), declared);
        let mut clamped = 0;
        let given = all.len();
        for row in 0..given {
            let rgb = [0, 1, 2].map(|channel| f32::from_bits(self.words[3 * row + channel]));
            let rgb = if is_finite(&rgb) { rgb.map(|it| 255.0 * f64::from(it) / full) } else { [255.0; 3] };
            clamped += u64::from(rgb.iter().any(|it| !(-0.5..255.5).contains(it)));
            let [red, green, blue] = rgb.map(|it| (it + 0.5) as u8);
            self.words[row] = u32::from_le_bytes([red, green, blue, 255]);
        }
        flaws.colour_scales.push(ScaleFlaws { subject, full, is_doubtful, clamped });
        self.words.truncate(given);
        memory::reserve(&mut self.words, rows - given)?;
        self.words.resize(rows, WHITE);
        self.words.shrink_to_fit();
        Ok(self.words)
    }
}

pub(crate) fn is_finite(values: &[f32; 3]) -> bool {
    values.iter().all(|it| it.is_finite())
}

struct Scale {
    /// The value that stands for full brightness.
    full: f64,
    is_doubtful: bool,
}

/// How the values above zero lie about the top of one scale.
#[derive(Default)]
struct Tally {
    lit: u64,
    over: u64,
    /// Those that are over by too much to have overshot.
    far: u64,
}

impl Tally {
    fn add(&mut self, value: f32, top: f32) {
        self.lit += 1;
        self.over += u64::from(value > top);
        self.far += u64::from(value > top * MAX_OVERSHOOT);
    }

    fn is_mostly_over(&self) -> bool {
        2 * self.over > self.lit
    }

    /// Whether more than a few strays are far over.
    fn is_often_far(&self) -> bool {
        self.far > (self.lit / 100).max(1) || 2 * self.far >= self.lit.max(1)
    }

    fn needs_next_scale(&self) -> bool {
        self.is_often_far() || self.is_mostly_over() && self.far > 0
    }

    fn surely_needs_next_scale(&self) -> bool {
        self.is_often_far() && self.is_mostly_over()
    }
}

fn scale(values: impl Iterator<Item = f32>, declared: Option<Stored>) -> Scale {
    let integer_bytes = declared.filter(|it| it.is_whole()).map(|it| it.bytes);
    if integer_bytes == Some(1) {
        return Scale { full: 255.0, is_doubtful: false };
    }
    let mut unit = Tally::default();
    let mut byte = Tally::default();
    let mut fractions = 0u64;
    let mut are_whole = true;
    for value in values.filter(|&it| it > 0.0) {
        unit.add(value, 1.0);
        byte.add(value, 255.0);
        fractions += u64::from(value < 1.0);
        are_whole = are_whole && value.fract() == 0.0;
    }
    if integer_bytes == Some(2) {
        // Some scanners keep bytes in 16 bits.
        let are_bytes = byte.far == 0 && !byte.is_mostly_over();
        let is_doubtful = byte.far == 0 && byte.lit > 0;
        return Scale { full: if are_bytes { 255.0 } else { 65535.0 }, is_doubtful };
    }
    let are_dark_bytes = are_whole && unit.is_mostly_over();
    if integer_bytes.is_none() && (fractions > unit.far || !(unit.needs_next_scale() || are_dark_bytes)) {
        Scale { full: 1.0, is_doubtful: unit.is_mostly_over() || unit.far > fractions }
    } else if byte.needs_next_scale() {
        Scale { full: 65535.0, is_doubtful: !byte.surely_needs_next_scale() }
    } else {
        let may_be_unit = integer_bytes.is_none() && !unit.surely_needs_next_scale();
        Scale { full: 255.0, is_doubtful: may_be_unit || byte.is_mostly_over() || byte.far > 0 }
    }
}
