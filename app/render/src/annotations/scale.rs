//! Describes the user's values to the shaders, which have no doubles and work out ticks in decimal.

use cugraft_shaders::{Decimal, UserScale};

/// For floats that stand for `offset + scale * stored`. `scale` is a power of two.
pub(super) fn of_stored(offset: f64, scale: f64) -> UserScale {
    UserScale { offset: decimal(offset), twos: scale.log2().round() as i32 }
}

/// With the floats that stand for the range's ends.
pub(super) fn of_range([first, last]: [f64; 2]) -> (UserScale, [f32; 2]) {
    // A stored float's rounding may take an agreed end past the greatest double.
    let [first, last] = [first, last].map(|end| end.clamp(f64::MIN, f64::MAX));
    let span = (last - first).abs().clamp(f64::MIN_POSITIVE, f64::MAX);
    let scale = (span.log2().floor() - 1.0).exp2();
    let end = if span < f64::MAX { (last - first) / scale } else { last / scale - first / scale };
    (of_stored(first, scale), [0.0, end as f32])
}

/// To 24 digits. A double is under 10^16 times its distance from another, so that leaves 8 for a tick's place.
fn decimal(value: f64) -> Decimal {
    const LIMB: u128 = 100_000_000;
    const PLACES: usize = 23;
    let printed = format!("{:.PLACES$e}", value.abs()).replace('.', "");
    let (digits, exponent) = printed.split_once('e').expect("it is finite");
    let digits: u128 = digits.parse().expect("they fit");
    Decimal {
        digits: [0, 1, 2].map(|limb| (digits / LIMB.pow(limb) % LIMB) as u32),
        exponent: exponent.parse::<i32>().expect("it is a number") - PLACES as i32,
        is_negative: (value < 0.0).into(),
    }
}
