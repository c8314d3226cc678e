//! Finds out whether floats hold a file's numbers, and keeps doubles where they do not.
//!
//! A reader first takes floats alone, so that an ordinary file costs no more memory. At the first number that
//! needs a double it starts again, and keeps both.

use cugraft_error::Result;
use cugraft_world::OffsetScale;
use glam::DVec3;

use crate::memory;

/// Rounding may move a point that was worked out in doubles by this share of its object's size.
const MAX_RELATIVE_ERROR: f64 = 1e-5;

/// The sides of the box round those points that are finite.
pub(crate) fn extent(points: impl Iterator<Item = DVec3>) -> DVec3 {
    let empty = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    let finite = points.filter(|point| point.is_finite());
    let (low, high) = finite.fold(empty, |(low, high), point| (low.min(point), high.max(point)));
    (high - low).max(DVec3::ZERO)
}

/// Whether rounding a point to floats would show, on an object of this size.
pub(crate) fn is_visible_error(point: DVec3, size: f64) -> bool {
    point.as_vec3().as_dvec3().distance(point) > MAX_RELATIVE_ERROR * size
}

/// What narrowing a number to a float does to it, from the best to the worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loss {
    #[default]
    None,
    /// The float differs, but prints as the text that the file has, like 0.1.
    Rounding,
    Digits,
}

impl Loss {
    /// For a number whose type says that all its bits count.
    #[inline]
    pub(crate) fn of(value: f64) -> Self {
        if f64::from(value as f32) == value || value.is_nan() { Self::None } else { Self::Digits }
    }

    /// For a number that was written as `word`, which may have been printed from a float.
    pub(crate) fn of_text(value: f64, word: &str) -> Self {
        if Self::of(value) == Self::None {
            return Self::None;
        }
        let mut digits = 0.0;
        let mut without_last_zeros = 1.0;
        for byte in word.bytes().take_while(|it| !it.is_ascii_alphabetic()).filter(u8::is_ascii_digit) {
            digits = 10.0 * digits + f64::from(byte - b'0');
            if byte != b'0' {
                without_last_zeros = digits;
            }
        }
        // Half of the last digit, and a little for a tie and for the double's own rounding.
        let tolerance = 0.501 / without_last_zeros + f64::EPSILON;
        if (f64::from(value as f32) / value - 1.0).abs() <= tolerance { Self::Rounding } else { Self::Digits }
    }
}

/// Which of a reader's two passes this is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    Floats,
    Doubles,
}

/// Follows the values of one quantity, such as the positions.
pub(crate) struct Precision<const N: usize> {
    doubles: Option<Vec<[f64; N]>>,
    worst: Loss,
    low: [f64; N],
    high: [f64; N],
}

impl<const N: usize> Precision<N> {
    /// `expected` is how many values are likely to come.
    pub(crate) fn new(pass: Pass, expected: usize) -> Result<Self> {
        let mut doubles = (pass == Pass::Doubles).then(Vec::new);
        doubles.iter_mut().try_for_each(|it| memory::reserve(it, expected))?;
        Ok(Self { doubles, worst: Loss::None, low: [f64::INFINITY; N], high: [f64::NEG_INFINITY; N] })
    }

    #[inline]
    pub(crate) fn add(&mut self, numbers: [(f64, Loss); N]) -> Result<()> {
        for (axis, (value, loss)) in numbers.into_iter().enumerate() {
            self.worst = self.worst.max(loss);
            if value.is_finite() {
                self.low[axis] = self.low[axis].min(value);
                self.high[axis] = self.high[axis].max(value);
            }
        }
        self.doubles.iter_mut().try_for_each(|it| memory::push(it, numbers.map(|(value, _)| value)))
    }

    /// Whether the values so far settle it that doubles are needed.
    pub(crate) fn has_lost_digits(&self) -> bool {
        self.worst == Loss::Digits
    }

    /// Whether all the values together need doubles. Beside a large offset, even a rounding shows.
    pub(crate) fn needs_doubles(&self) -> bool {
        match self.worst {
            Loss::None => false,
            Loss::Rounding => OffsetScale::for_bounds(self.low, self.high) != OffsetScale::IDENTITY,
            Loss::Digits => true,
        }
    }

    /// Empty unless they are needed.
    pub(crate) fn into_doubles(self) -> Vec<[f64; N]> {
        if self.needs_doubles() { self.doubles.unwrap_or_default() } else { Vec::new() }
    }
}
