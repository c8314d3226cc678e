//! How doubles are held as floats with their detail.

use std::{array::from_fn, ops::RangeInclusive};

/// Floats keep enough detail of numbers that are at most this many times their extent.
const MAX_MAGNITUDE_OVER_EXTENT: f64 = 16.0;
/// The extents that the shaders' arithmetic takes as they are.
const ORDINARY_EXTENTS: RangeInclusive<f64> = 1e-7..=1e10;

/// A user's value is `offset + scale * stored`, where `stored` is the float in a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OffsetScale<const N: usize> {
    /// For each axis.
    pub offset: [f64; N],
    /// Positive and finite.
    pub scale: f64,
}

impl<const N: usize> Default for OffsetScale<N> {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl<const N: usize> OffsetScale<N> {
    /// The floats are the user's values.
    pub const IDENTITY: Self = Self { offset: [0.0; N], scale: 1.0 };

    /// One that keeps the detail of values between two corners. It is the identity where floats keep it
    /// anyway, or the corners are not finite. Its numbers are round, so they seldom change as values move.
    pub fn for_bounds(low: [f64; N], high: [f64; N]) -> Self {
        if !low.iter().chain(&high).all(|it| it.is_finite()) {
            return Self::IDENTITY;
        }
        let largest = |values: [f64; N]| values.into_iter().fold(0.0, |most, it| it.abs().max(most));
        let extent = largest(from_fn(|axis| high[axis] - low[axis])).min(f64::MAX);
        let magnitude = largest(low).max(largest(high));
        let size = if extent > 0.0 { extent } else { magnitude };
        let step = power_of_two_below(size);
        let scale = if size == 0.0 || ORDINARY_EXTENTS.contains(&size) { 1.0 } else { step };
        let are_floats = || low.iter().all(|&it| f64::from(it as f32) == it);
        let offset = if magnitude <= MAX_MAGNITUDE_OVER_EXTENT * extent || extent == 0.0 && are_floats() {
            [0.0; N]
        } else if extent == 0.0 {
            low
        } else {
            from_fn(|axis| {
                let middle = low[axis].midpoint(high[axis]);
                middle - middle % step
            })
        };
        Self { offset, scale }
    }

    /// Whether the floats are the user's values.
    pub fn is_identity(&self) -> bool {
        *self == Self::IDENTITY
    }

    /// What is stored for a user's value, before it is rounded to floats.
    pub fn to_stored(&self, value: [f64; N]) -> [f64; N] {
        from_fn(|axis| (value[axis] - self.offset[axis]) / self.scale)
    }

    /// The user's value for what is stored.
    pub fn to_user(&self, stored: [f64; N]) -> [f64; N] {
        from_fn(|axis| self.offset[axis] + self.scale * stored[axis])
    }
}

/// The greatest that is at most `value`, and no less than the least normal double.
fn power_of_two_below(value: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    f64::from_bits(value.to_bits() & EXPONENT).max(f64::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::OffsetScale;

    #[test]
    fn ordinary_values_are_left_alone() {
        for (low, high) in [(0.0, 0.0), (-1.0, 1.0), (3.0, 3.0), (100.0, 400.0), (0.0, 1e9), (0.0, f64::NAN)]
        {
            assert!(OffsetScale::for_bounds([low], [high]).is_identity(), "{low} to {high}");
        }
    }

    #[test]
    fn floats_keep_a_hundred_thousandth_of_any_extent() {
        let cases =
            [(5e6, 0.1), (-1.7e9, 40.0), (1.7e18, 1e9), (0.0, 1e60), (1e-60, 1e-66), (-8e307, 1.6e308)];
        for (low, extent) in cases {
            let found = OffsetScale::for_bounds([low], [low + extent]);
            for value in (0..=7).map(|step| low + extent / 7.0 * f64::from(step)) {
                let [back] = found.to_user(found.to_stored([value]).map(|it| f64::from(it as f32)));
                assert!((back - value).abs() < 1e-5 * extent, "{value} came back as {back}");
            }
        }
    }
}
