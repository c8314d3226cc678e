//! Whether colours run to 1, to 255 or to 65535, where their type does not say.
//!
//! It is judged from counts of their values, so neither their order nor a few strays matter. `colours.cu`
//! makes the same judgement on the device.

/// The values that may stand for full brightness.
const TOPS: [f32; 3] = [1.0, 255.0, 65535.0];
/// Up to this many times a scale's top, a value may have overshot, as filtered and lit colours do. It is
/// about halfway to the next scale, by ratio.
const MAX_OVERSHOOT: f32 = 16.0;
/// Up to this, a value is black on every scale.
const BLACK: f32 = 1.0 / 512.0;
/// The values in one stray colour.
const STRAYS: u64 = 3;
/// The steps of a [`level`] in a factor of two.
const OCTAVE: i32 = 8;
/// A fall of the level by 64 times is no fade.
const JUMP: i32 = 6 * OCTAVE;
/// For at least so many arrays, one that has stopped fading keeps the earlier scale.
const MIN_HOLD: u32 = 30;

/// A logarithm, in whole steps so that a sum does not depend on its order.
fn level(value: f32) -> i32 {
    (value.to_bits() >> 20) as i32
}

/// The judgement on a set of colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColourScale {
    /// The value that stands for full brightness.
    pub full: f32,
    /// Whether another scale may have been meant.
    pub is_doubtful: bool,
}

/// Counts of the reds, greens and blues in a set of colours.
#[derive(Clone, Copy, Debug, Default)]
pub struct ColourTally {
    /// Those that are finite and not black. The others count only among these.
    lit: u64,
    under_one: u64,
    not_whole: u64,
    /// Those above the top of the first scale, and of the second.
    over: [u64; 2],
    /// Those that are over twice that.
    twice_over: [u64; 2],
    /// Those that are above it by too much to have overshot.
    far: [u64; 2],
    levels: u64,
}

impl FromIterator<f32> for ColourTally {
    fn from_iter<T: IntoIterator<Item = f32>>(values: T) -> Self {
        let mut tally = Self::default();
        for value in values.into_iter().filter(|&it| it > BLACK && it.is_finite()) {
            tally.lit += 1;
            tally.under_one += u64::from(value < 1.0);
            tally.not_whole += u64::from(value != value as u32 as f32 && value < u32::MAX as f32);
            for (scale, top) in TOPS[..2].iter().enumerate() {
                tally.over[scale] += u64::from(value > *top);
                tally.twice_over[scale] += u64::from(value > 2.0 * top);
                tally.far[scale] += u64::from(value > top * MAX_OVERSHOOT);
            }
            tally.levels += level(value) as u64;
        }
        tally
    }
}

impl ColourTally {
    /// The least scale that suits floats.
    pub fn of_floats(&self) -> ColourScale {
        if self.exceeds_one() {
            let scale = self.of_integers();
            let may_be_unit = scale.full == TOPS[1] && !self.surely_exceeds(0);
            ColourScale { is_doubtful: scale.is_doubtful || may_be_unit, ..scale }
        } else {
            ColourScale { full: TOPS[0], is_doubtful: self.is_mostly_over(0) || self.far[0] > self.under_one }
        }
    }

    /// The least scale that suits integers of over 16 bits.
    pub fn of_integers(&self) -> ColourScale {
        if self.exceeds(1) {
            ColourScale { full: TOPS[2], is_doubtful: !self.surely_exceeds(1) }
        } else {
            ColourScale { full: TOPS[1], is_doubtful: self.is_mostly_over(1) || self.far[1] > 0 }
        }
    }

    /// The scale of 16-bit integers. Some scanners keep bytes in them.
    pub fn of_shorts(&self) -> ColourScale {
        let is_near_bytes = self.are_strays(self.far[1]);
        let full = if is_near_bytes && !self.is_mostly_over(1) { TOPS[1] } else { TOPS[2] };
        ColourScale { full, is_doubtful: is_near_bytes && self.lit > 0 }
    }

    fn are_strays(&self, count: u64) -> bool {
        count <= STRAYS && 20 * count <= self.lit
    }

    fn is_mostly_over(&self, scale: usize) -> bool {
        2 * self.over[scale] > self.lit
    }

    fn is_often_far(&self, scale: usize) -> bool {
        self.far[scale] > (self.lit / 100).max(STRAYS) || 2 * self.far[scale] >= self.lit.max(1)
    }

    fn exceeds(&self, scale: usize) -> bool {
        self.is_often_far(scale)
            || self.is_mostly_over(scale) && !self.are_strays(self.far[scale])
            || 2 * self.twice_over[scale] > self.lit
    }

    fn surely_exceeds(&self, scale: usize) -> bool {
        self.is_often_far(scale) && self.is_mostly_over(scale)
    }

    /// Values under 1 speak for that scale, unless many others are as only bytes would be.
    fn exceeds_one(&self) -> bool {
        let has_bright_bytes = self.far[0] - self.over[1] > (self.lit / 20).max(STRAYS);
        let has_dark_bytes = self.is_mostly_over(0) && self.are_strays(self.not_whole);
        let is_outvoted = self.under_one > self.far[0] && !self.is_mostly_over(0);
        has_bright_bytes || has_dark_bytes || self.exceeds(0) && !is_outvoted
    }
}

/// One colour or a list of them, which run to 1 or to 255, as colours from 0 to 1. An overshoot is clamped.
/// `None` if any is further out: among so few, that is a mistake.
pub fn listed_colours_to_unit(colours: &[[f32; 3]]) -> Option<Vec<[f32; 3]>> {
    const LIMITS: std::ops::Range<f32> = -0.1..2.0;
    let values = colours.as_flattened().iter().copied();
    let tally = ColourTally::from_iter(values.clone());
    let is_one_in_bytes = colours.len() == 1 && (tally.far[0] > 0 || tally.is_mostly_over(0));
    let has_no_strays = is_one_in_bytes || tally.not_whole == 0;
    let are_bytes = tally.exceeds_one() || has_no_strays && values.clone().any(|it| it >= LIMITS.end);
    let full = TOPS[usize::from(are_bytes)];
    let to_unit = |colour: &[f32; 3]| colour.map(|it| (it / full).clamp(0.0, 1.0));
    values.clone().all(|it| LIMITS.contains(&(it / full))).then(|| colours.iter().map(to_unit).collect())
}

/// Judges the arrays of float colours that one thing is given in turn. Colours to 255 that fade to black pass
/// for colours to 1 on the way, so an array keeps the scale that most earlier ones had, if that is larger.
/// That ends where the values jump down to a good picture on their own scale, or stay at one. Likewise an
/// array that may only have overshot the usual scale keeps it.
#[derive(Clone, Debug, Default)]
pub struct ColourHistory {
    /// How many arrays have had each scale by their own values.
    votes: [u32; 3],
    /// The mean level, as of the last time that it moved by an octave.
    level: i32,
    /// The arrays since then.
    steady: u32,
}

impl ColourHistory {
    /// The value that stands for full brightness in the next array.
    pub fn next(&mut self, tally: &ColourTally) -> f32 {
        let usual = (1..3).fold(0, |best, it| if self.votes[it] > self.votes[best] { it } else { best });
        let mean = tally.levels.checked_div(tally.lit).unwrap_or(0) as i32;
        let fall = self.level - mean;
        self.steady = self.steady.saturating_add(1);
        if fall.abs() >= OCTAVE {
            self.level = mean;
            self.steady = 0;
        }
        if tally.lit == 0 {
            return TOPS[usual];
        }
        let full = tally.of_floats().full;
        let own = TOPS.iter().filter(|&&top| top < full).count();
        if own > usual && tally.far[usual] == 0 && self.votes[usual] > 1 {
            return TOPS[usual];
        }
        if own < usual {
            let is_good_picture = mean >= level(full) - JUMP && !tally.is_mostly_over(own);
            let has_settled = self.steady.saturating_sub(MIN_HOLD) > self.votes[usual];
            if !(is_good_picture && (fall >= JUMP || has_settled)) {
                return TOPS[usual];
            }
            self.votes = [0; 3];
        }
        self.votes[own] = self.votes[own].saturating_add(1);
        full
    }
}

#[cfg(test)]
mod tests {
    use super::{ColourHistory, ColourTally};

    /// Spread evenly from 0 to `top`.
    fn spread(top: f32) -> impl Iterator<Item = f32> + Clone {
        (0..600).map(move |it| top * (it as f32 + 0.5) / 600.0)
    }

    fn full(values: impl Iterator<Item = f32>) -> f32 {
        ColourTally::from_iter(values).of_floats().full
    }

    #[test]
    fn no_stray_colour_changes_a_scale() {
        let dark_bytes = Vec::from_iter(spread(9.0).map(f32::round));
        let pure = Vec::from_iter(spread(1.0).map(f32::round));
        let others = [
            (1.0, 1.0),
            (1.3, 1.0),
            (3.0, 1.0),
            (6.0, 255.0),
            (40.0, 255.0),
            (4000.0, 65535.0),
            (300.0, 255.0),
            (65535.0, 65535.0),
        ];
        let others = others.map(|(top, wanted)| (Vec::from_iter(spread(top)), wanted));
        for (values, wanted) in [(dark_bytes, 255.0), (pure, 1.0)].into_iter().chain(others) {
            for stray in [0.0, 0.5, 1.02, 255.0, 9999.0, 1e30, -5.0, f32::NAN, f32::INFINITY] {
                assert_eq!(
                    full(values.iter().copied().chain([stray; 3])),
                    wanted,
                    "{stray} after {}",
                    values[599]
                );
            }
        }
    }

    #[test]
    fn a_spot_on_a_dark_ground_has_its_peaks_scale() {
        for peak in [1.0, 255.0] {
            assert_eq!(full(spread(80.0).map(|square| peak * (-square).exp())), peak);
        }
    }

    fn scales(tops: impl IntoIterator<Item = f32>) -> Vec<f32> {
        let mut history = ColourHistory::default();
        tops.into_iter().map(|top| history.next(&spread(top).collect())).collect()
    }

    #[test]
    fn a_fade_to_black_and_back_keeps_its_scale() {
        for rate in [0.1f32, 0.7, 0.995] {
            let down = Vec::from_iter(std::iter::successors(Some(255.0), |it| {
                Some(it * rate).filter(|&it| it > 1e-4)
            }));
            let tops = down.iter().chain(&[0.0]).chain(down.iter().rev()).copied();
            assert!(scales(tops).iter().all(|&it| it == 255.0), "at the rate {rate}");
        }
    }

    #[test]
    fn colours_to_1_are_not_left_dark() {
        assert_eq!(scales([255.0, 255.0, 1.0, 1.0]), [255.0, 255.0, 1.0, 1.0]);
        assert_eq!(scales([1.0, 1.0, 40.0, 1.0]), [1.0, 1.0, 255.0, 1.0]);
        assert_eq!(scales([255.0, 255.0, 9000.0, 255.0]), [255.0, 255.0, 65535.0, 255.0]);
        assert_eq!(scales([40.0].into_iter().chain([1.0; 40])).last(), Some(&1.0));
    }
}
