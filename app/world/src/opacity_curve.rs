//! How much a volume hides at each value of its range.

use std::sync::{Arc, LazyLock};

/// Straight lines between points. Each point is a share of the range and an opacity, both from 0 to 1. The curve is
/// level before its first point and after its last.
#[derive(Clone, Debug, PartialEq)]
pub struct OpacityCurve(Arc<[[f32; 2]]>);

impl OpacityCurve {
    /// The most points.
    pub const MAX_POINTS: usize = 4096;

    /// The error completes a sentence about the curve.
    pub fn new(points: &[[f32; 2]]) -> Result<Self, String> {
        if !(1..=Self::MAX_POINTS).contains(&points.len()) {
            return Err(format!("must have 1 to {} points, not {}", Self::MAX_POINTS, points.len()));
        }
        let is_valid = |number: &f32| (0.0..=1.0).contains(number);
        if let Some([place, opacity]) = points.iter().find(|point| !point.iter().all(is_valid)) {
            return Err(format!(
                "has the point ({place}, {opacity}), but a point is a share of the range and an opacity, \
                 each from 0 to 1"
            ));
        }
        if !points.is_sorted_by(|first, second| first[0] <= second[0]) {
            return Err("must have its points in order, from the bottom of the range to the top".into());
        }
        Ok(Self(points.into()))
    }

    /// As [`Self::new`], for opacities that are evenly spread over the range.
    pub fn even(opacities: &[f32]) -> Result<Self, String> {
        let last = opacities.len().saturating_sub(1).max(1) as f32;
        Self::new(&Vec::from_iter(opacities.iter().enumerate().map(|(i, &it)| [i as f32 / last, it])))
    }

    /// From 0 at the bottom of the range to 1 at the top.
    pub fn ramp() -> &'static Self {
        static RAMP: LazyLock<OpacityCurve> =
            LazyLock::new(|| OpacityCurve::even(&[0.0, 1.0]).expect("it is valid"));
        &RAMP
    }

    /// 1 everywhere.
    pub fn opaque() -> &'static Self {
        static OPAQUE: LazyLock<OpacityCurve> =
            LazyLock::new(|| OpacityCurve::even(&[1.0, 1.0]).expect("it is valid"));
        &OPAQUE
    }

    /// In order.
    pub fn points(&self) -> &[[f32; 2]] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_out_of_order_or_out_of_range_are_refused() {
        let refusal = |points: &[[f32; 2]]| OpacityCurve::new(points).unwrap_err();
        assert!(refusal(&[[0.5, 0.0], [0.4, 1.0]]).contains("in order"));
        assert!(refusal(&[[300.0, 1.0]]).contains("a share of the range"));
        assert!(refusal(&[[0.5, f32::NAN]]).contains("NaN"));
        assert!(refusal(&[]).contains("not 0"));
    }
}
