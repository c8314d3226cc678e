//! Vertex colours. Files do not say whether theirs run to 1, to 255 or to 65535, so that is judged from all
//! of them.

use super::{flaws::Flaws, memory};

/// A value counts against a scale only beyond these. Below them it has overshot, as filtered colours do.
const BEYOND_UNIT: f32 = 2.0;
const BEYOND_BYTE: f32 = 280.0;

#[derive(Default)]
pub(super) struct Colours {
    /// The bits of each vertex's red, green and blue. Its bytes later take their place.
    words: Vec<u32>,
}

impl Colours {
    pub(super) fn reserve(&mut self, vertices: usize) -> Result<(), String> {
        memory::reserve(&mut self.words, vertices.saturating_mul(3))
    }

    /// Vertices are given in order. Those that are left out have no colour.
    pub(super) fn set(&mut self, vertex: usize, rgb: [f32; 3]) -> Result<(), String> {
        let more = 3 * (vertex + 1) - self.words.len();
        memory::grow(&mut self.words, more)?;
        self.words.resize(3 * vertex, f32::NAN.to_bits());
        self.words.extend(rgb.map(f32::to_bits));
        Ok(())
    }

    /// A `uchar4` for each vertex, white where it has no colour, or nothing if none has. `are_integers` is
    /// the file's word.
    pub(super) fn finish(
        mut self,
        vertices: usize,
        are_integers: bool,
        flaws: &mut Flaws,
    ) -> Result<Vec<u32>, String> {
        let all: &[[f32; 3]] = bytemuck::cast_slice(&self.words);
        let mut usable = all.iter().filter(|rgb| is_finite(rgb)).peekable();
        if usable.peek().is_none() {
            return Ok(Vec::new());
        }
        let full = scale(usable.flatten().copied(), are_integers);
        let given = all.len();
        for vertex in 0..given {
            let rgb = [0, 1, 2].map(|channel| f32::from_bits(self.words[3 * vertex + channel]));
            let rgb = if is_finite(&rgb) { rgb.map(|it| 255.0 * f64::from(it) / full) } else { [255.0; 3] };
            flaws.clamped_colours += u64::from(rgb.iter().any(|it| !(-0.5..255.5).contains(it)));
            let [red, green, blue] = rgb.map(|it| (it + 0.5) as u8);
            self.words[vertex] = u32::from_le_bytes([red, green, blue, 255]);
        }
        flaws.colour_scale = full;
        self.words.truncate(given);
        memory::reserve(&mut self.words, vertices - given)?;
        self.words.resize(vertices, u32::MAX);
        self.words.shrink_to_fit();
        Ok(self.words)
    }
}

pub(super) fn is_finite(values: &[f32; 3]) -> bool {
    values.iter().all(|it| it.is_finite())
}

/// The value that stands for full brightness: the least that leaves only strays above it.
fn scale(values: impl Iterator<Item = f32>, are_integers: bool) -> f64 {
    let [mut lit, mut fractions, mut beyond_unit, mut beyond_byte] = [0u64; 4];
    for value in values {
        lit += u64::from(value > 0.0);
        fractions += u64::from(value > 0.0 && value < 1.0);
        beyond_unit += u64::from(value > BEYOND_UNIT);
        beyond_byte += u64::from(value > BEYOND_BYTE);
    }
    let are_strays = |count: u64| count <= (lit / 100).max(1) && 2 * count < lit.max(1);
    if fractions > beyond_unit || !are_integers && are_strays(beyond_unit) {
        1.0
    } else if are_strays(beyond_byte) {
        255.0
    } else {
        65535.0
    }
}
