//! A few of an array's rows, which tell where most of them lie.
//!
//! A hash of a row's numbers picks its bucket, and each bucket keeps the row with the greatest hash. So the
//! order of the rows does not matter, and a fill value counts once however many rows have it. A few further
//! buckets keep the row with the greatest number. `narrow.cu` takes such a sample on the device.

use std::array::from_fn;

use crate::{Region, region::distance};

/// The buckets that go by hash, and those that go by magnitude.
const TYPICAL: usize = 64;
const GREATEST: usize = 8;

/// Values that spread less than this may be the tails of a bump, or the middle of a spiral.
const TINY_RADIUS: f64 = 1e-7;
/// The greatest scalar is stored as no more than this.
const MAX_STORED_SCALAR: f64 = 1e12;

/// Rows of equal length. One with a number that is not finite is never among them.
#[derive(Clone, Debug)]
pub struct RowSample {
    lanes: usize,
    /// Each bucket's row, or NaNs.
    numbers: Vec<f64>,
    /// What each bucket's row was chosen by.
    keys: [u64; Self::ROWS],
    /// The next row's bucket, where there is one for each row of the array.
    next_bucket: Option<usize>,
}

impl RowSample {
    /// The rows that it has room for.
    pub const ROWS: usize = TYPICAL + GREATEST;

    /// The words that the device takes a sample in.
    pub const DEVICE_KEYS: usize = 64 * Self::ROWS;

    /// An empty sample for an array of `count` rows of `lanes` numbers.
    pub fn new(lanes: usize, count: usize) -> Self {
        let empty = Self::from_numbers(vec![f64::NAN; Self::ROWS * lanes]);
        Self { next_bucket: (count <= TYPICAL).then_some(0), ..empty }
    }

    /// The [`Self::ROWS`] rows that the device has sampled.
    pub fn from_numbers(numbers: Vec<f64>) -> Self {
        Self { lanes: numbers.len() / Self::ROWS, numbers, keys: [0; _], next_bucket: None }
    }

    /// Offers it the array's next row.
    pub fn add(&mut self, row: &[f64]) {
        if !row.iter().all(|number| number.is_finite()) {
            return;
        }
        let hash = row.iter().fold(0, |hash, number| mix(hash ^ number.to_bits()));
        let magnitude = row.iter().fold(0.0, |most, number| number.abs().max(most));
        let typical = self.next_bucket.unwrap_or(hash as usize) % TYPICAL;
        self.next_bucket = self.next_bucket.map(|bucket| bucket + 1);
        for (bucket, key) in [(typical, hash), (TYPICAL + hash as usize % GREATEST, magnitude.to_bits())] {
            if key >= self.keys[bucket] {
                self.keys[bucket] = key;
                self.numbers[bucket * self.lanes..][..self.lanes].copy_from_slice(row);
            }
        }
    }

    /// Where most rows lie, by their first `N` numbers and 0 for any that they lack. `None` if it is empty.
    pub fn region<const N: usize>(&self) -> Option<Region<N>> {
        self.region_of(|row| from_fn(|axis| row.get(axis).copied().unwrap_or(0.0)))
    }

    /// As [`Self::region`], for scalars whose colour map must reach the greatest of them.
    pub fn region_of_all_scalars(&self) -> Option<Region<1>> {
        let Region { centre, radius } = self.region()?;
        let reach = self.rows(TYPICAL..Self::ROWS).map(|row| distance([row[0]], centre)).fold(0.0, f64::max);
        Some(Region { centre, radius: if reach / MAX_STORED_SCALAR > radius { reach } else { radius } })
    }

    /// Where most of the points lie that `point` makes of the rows: round their median.
    pub(crate) fn region_of<const N: usize>(&self, point: impl Fn(&[f64]) -> [f64; N]) -> Option<Region<N>> {
        let points = |buckets| {
            let finite = self.rows(buckets).map(&point).filter(|it| it.iter().all(|it| it.is_finite()));
            let mut points: Vec<_> = finite.collect();
            points.sort_by(|first, second| first.partial_cmp(second).expect("they are finite"));
            points.dedup();
            points
        };
        let typical = points(0..TYPICAL);
        typical.first()?;
        let centre = from_fn(|axis| median(typical.iter().map(|point| point[axis])));
        let distances = |points: Vec<_>| points.into_iter().map(move |point| distance(point, centre));
        let mut radius = median(distances(typical).filter(|&distance| distance > 0.0));
        if radius < TINY_RADIUS {
            radius = radius.max(median(distances(points(TYPICAL..Self::ROWS))).min(1.0));
        }
        Some(Region { centre, radius })
    }

    /// The median of what `measure` makes of the rows.
    pub(crate) fn median_of(&self, measure: impl Fn(&[f64]) -> f64) -> f64 {
        median(self.rows(0..TYPICAL).map(measure))
    }

    /// The numbers in a row.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    fn rows(&self, buckets: std::ops::Range<usize>) -> impl Iterator<Item = &[f64]> {
        let rows = self.numbers.chunks_exact(self.lanes).take(buckets.end).skip(buckets.start);
        rows.filter(|row| !row[0].is_nan())
    }
}

/// Of two in the middle it is the nearer to zero, and of none it is zero.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let [lower, upper] = [values[last / 2], values[last.div_ceil(2)]];
    if lower.abs() <= upper.abs() { lower } else { upper }
}

/// Each bit of the word changes about half of the result's.
fn mix(word: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    (0..3).fold(word, |word, _| (word ^ word >> 32).wrapping_add(1).wrapping_mul(ODD).rotate_left(29))
}

#[cfg(test)]
mod tests {
    use super::RowSample;
    use crate::OffsetScale;

    fn found<const N: usize>(rows: &[[f64; N]]) -> OffsetScale<N> {
        let mut sample = RowSample::new(N, rows.len());
        rows.iter().for_each(|row| sample.add(row));
        sample.region().unwrap().offset_scale(OffsetScale::IDENTITY)
    }

    #[test]
    fn strays_fill_values_and_order_cost_no_detail() {
        for count in [3, 40, 5000] {
            for (origin, size) in [(5e6, 8.0), (0.0, 1e60), (0.0, 1e-60), (-3e40, 1e33)] {
                let at = |index: i32| origin + size * f64::from(index).sin();
                let good: Vec<_> = (0..count).map(|index| [at(index), at(3 * index + 1), origin]).collect();
                for stray in [[0.0; 3], [-9999.0; 3], [origin, origin, 1e300], [f64::NAN; 3]] {
                    let mut rows = good.clone();
                    rows.resize(if count > 3 { 3 * good.len() } else { 4 }, stray);
                    let forwards = found(&rows);
                    rows.reverse();
                    assert_eq!(found(&rows), forwards);
                    for &row in &good {
                        let back = forwards.to_user(forwards.to_stored(row).map(|it| f64::from(it as f32)));
                        let is_close = (0..3).all(|axis| (back[axis] - row[axis]).abs() < 1e-5 * size);
                        assert!(is_close, "{row:?} came back as {back:?}, among {count} with {stray:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_bump_with_tiny_tails_is_left_alone() {
        let rows: Vec<_> = (-2500..2500).map(|index| [(-(f64::from(index) / 100.0).powi(2)).exp()]).collect();
        assert!(found(&rows).is_identity());
    }
}
