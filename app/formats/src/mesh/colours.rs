//! The colours of vertices or faces. Unless their type says whether they run to 1, to 255 or to 65535, that is
//! judged from all of them.

use cugraft_error::Result;
use cugraft_world::{ColourScale, ColourTally};

use super::flaws::{Flaws, ScaleFlaws};
use crate::{memory, stored::Stored};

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
        let ColourScale { full, is_doubtful } = scale(usable.flatten().copied(), declared);
        let full = f64::from(full);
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

fn scale(values: impl Iterator<Item = f32>, declared: Option<Stored>) -> ColourScale {
    match declared.filter(|it| it.is_whole()).map(|it| it.bytes) {
        None => ColourTally::from_iter(values).of_floats(),
        Some(1) => ColourScale { full: 255.0, is_doubtful: false },
        Some(2) => ColourTally::from_iter(values).of_shorts(),
        Some(_) => ColourTally::from_iter(values).of_integers(),
    }
}
