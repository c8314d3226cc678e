//! Where values lie, and the offset and scale that follow from that.

use std::{array::from_fn, ops::RangeInclusive};

use crate::OffsetScale;

/// An offset is kept until the values are this many times their radius from it.
const MAX_DRIFT: f64 = 64.0;
/// A scale is kept while the stored values' radius is in this range.
const STORED_RADII: RangeInclusive<f64> = 1e-8..=1e11;

/// A cube that holds the values whose detail matters. Others may lie outside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region<const N: usize> {
    /// Its middle.
    pub centre: [f64; N],
    /// Half of a side.
    pub radius: f64,
}

impl<const N: usize> Region<N> {
    /// The least that holds two points.
    pub fn between(first: [f64; N], second: [f64; N]) -> Self {
        let centre = from_fn(|axis| first[axis].midpoint(second[axis]));
        Self { centre, radius: distance(first, centre) }
    }

    /// An offset and a scale that keep its detail. It is `current` if that does, so that values which move
    /// seldom get another. Start with the identity.
    pub fn offset_scale(self, current: OffsetScale<N>) -> OffsetScale<N> {
        let radius = self.effective_radius();
        if radius == 0.0 {
            return OffsetScale::IDENTITY;
        }
        if distance(self.centre, current.offset) / MAX_DRIFT <= radius
            && STORED_RADII.contains(&(radius / current.scale))
        {
            return current;
        }
        let corner = |side: f64| self.centre.map(|centre| (centre + side).clamp(f64::MIN, f64::MAX));
        OffsetScale::for_bounds(corner(-radius), corner(radius))
    }

    /// A single point has no size of its own. Near the origin a float will do, and far from it the point may
    /// be one of many objects that lie close together.
    fn effective_radius(self) -> f64 {
        const NEAR: f64 = 1024.0;
        if self.radius > 0.0 {
            return self.radius;
        }
        let magnitude = distance(self.centre, [0.0; N]);
        if magnitude < NEAR { magnitude } else { magnitude / (NEAR * NEAR) }
    }
}

/// The greatest difference along an axis.
pub(crate) fn distance<const N: usize>(first: [f64; N], second: [f64; N]) -> f64 {
    (0..N).map(|axis| (first[axis] - second[axis]).abs()).fold(0.0, f64::max).min(f64::MAX)
}
