//! How much a volume hides at each value of its range.

use std::sync::{Arc, LazyLock};

/// Straight lines between points. Each point is a share of the range and an opacity, both from 0 to 1. The curve is
/// level before its first point and after its last.
#[derive(Clone, Debug)]
pub struct OpacityCurve(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    points: Vec<[f32; 2]>,
    table: Vec<[f32; 2]>,
}

impl PartialEq for OpacityCurve {
    fn eq(&self, other: &Self) -> bool {
        self.points() == other.points()
    }
}

impl OpacityCurve {
    /// The bins that its [table](Self::table) cuts the range into.
    pub const BINS: usize = 256;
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
        Ok(Self(Arc::new(Parts { points: points.to_vec(), table: table_of(points) })))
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
        &self.0.points
    }

    /// A line for the values below the range, for each bin, and for those above: its mean opacity, and how much that
    /// rises across the bin. The mean is exact, so no narrow peak is lost.
    pub fn table(&self) -> &[[f32; 2]] {
        &self.0.table
    }
}

fn table_of(points: &[[f32; 2]]) -> Vec<[f32; 2]> {
    let bins = OpacityCurve::BINS as f64;
    let (first, last) = (f64::from(points[0][1]), f64::from(points[points.len() - 1][1]));
    let own = points.iter().map(|&[place, opacity]| [f64::from(place) * bins, opacity.into()]);
    let points = Vec::from_iter([[-1.0, first]].into_iter().chain(own).chain([[bins + 1.0, last]]));
    let lines = (-1..=OpacityCurve::BINS as i32).map(|start| line_in_bin(&points, start.into()));
    lines.map(|(mean, slope)| [mean as f32, slope as f32]).collect()
}

/// The mean of the curve in the bin that starts there, and the slope that best fits it with no negative opacity.
fn line_in_bin(points: &[[f64; 2]], start: f64) -> (f64, f64) {
    let mut mean = 0.0;
    let mut slope = 0.0;
    for &[[left, low], [right, high]] in points.array_windows() {
        let (from, to) = (left.max(start), right.min(start + 1.0));
        if from < to {
            let rate = (high - low) / (right - left);
            let (middle, width) = (0.5 * (from + to), to - from);
            let area = width * (low + rate * (middle - left));
            mean += area;
            slope += 12.0 * area * (middle - start - 0.5) + rate * width.powi(3);
        }
    }
    (mean, slope.clamp(-2.0 * mean, 2.0 * mean))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_is_a_line_between_two_levels() {
        let table = OpacityCurve::ramp().table();
        assert_eq!([table[0], table[257]], [[0.0, 0.0], [1.0, 0.0]]);
        for bin in [0, 1, 100, 255] {
            assert_eq!(table[bin + 1], [(bin as f32 + 0.5) / 256.0, 1.0 / 256.0]);
        }
    }

    #[test]
    fn a_peak_inside_one_bin_keeps_its_area() {
        let curve = OpacityCurve::new(&[[0.501, 0.0], [0.5015, 1.0], [0.502, 0.0]]).unwrap();
        let area: f32 = curve.table().iter().map(|[mean, _]| mean / 256.0).sum();
        assert!((area - 0.0005).abs() < 1e-6, "{area}");
        assert!(curve.table().iter().all(|&[mean, slope]| mean >= 0.5 * slope.abs()));
    }

    #[test]
    fn points_out_of_order_or_out_of_range_are_refused() {
        let refusal = |points: &[[f32; 2]]| OpacityCurve::new(points).unwrap_err();
        assert!(refusal(&[[0.5, 0.0], [0.4, 1.0]]).contains("in order"));
        assert!(refusal(&[[300.0, 1.0]]).contains("a share of the range"));
        assert!(refusal(&[[0.5, f32::NAN]]).contains("NaN"));
        assert!(refusal(&[]).contains("not 0"));
    }
}
