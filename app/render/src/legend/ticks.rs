//! Round numbers along a colour bar. They are worked out in decimal integers, so a label is exact for any
//! doubles, however large or close together.

/// The most characters in a label. The layout has room for so many.
pub(super) const MAX_LABEL_CHARS: usize = 6;
/// The range is this many decimal digits long in the integers.
const SPAN_DIGITS: i32 = 6;
/// A tick may lie this share of the range outside it, so that floats such as 0.7 reach their round number.
const SLACK: f64 = 5e-4;

/// A tick's value is `label * 10^exponent + offset`.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Ticks {
    /// Each tick's fraction of the way from the first end to the last, and its label.
    pub(super) labels: Vec<(f32, String)>,
    pub(super) exponent: i32,
    /// With its sign.
    pub(super) offset: Option<String>,
}

impl Ticks {
    /// At least two, and if it can, at most `max_gaps` steps in the range. The ends are finite and differ.
    pub(super) fn between([first, last]: [f64; 2], max_gaps: f32) -> Self {
        let unit = (last - first).abs().min(f64::MAX).log10().floor() as i32 - SPAN_DIGITS;
        let [first, last] = [first, last].map(|end| in_units(end, unit));
        let span = first.abs_diff(last) as f64;
        let low = first.min(last) - (SLACK * span) as i128;
        let high = first.max(last) + (SLACK * span) as i128;
        let multiples = |step: i128| -(-low).div_euclid(step)..=high.div_euclid(step);
        let steps = (0..=SPAN_DIGITS as u32 + 1).flat_map(|power| [1, 2, 5].map(|it| it * 10i128.pow(power)));
        let mut step = 1;
        for wider in steps.take_while(|&step| multiples(step).nth(1).is_some()) {
            step = wider;
            if span / step as f64 <= f64::from(max_gaps) + 0.01 {
                break;
            }
        }
        let values = Vec::from_iter(multiples(step).map(|multiple| multiple * step));
        let (texts, exponent, offset) = label(&values, step, unit);
        let fraction = |value: &i128| ((value - first) as f64 / (last - first) as f64).clamp(0.0, 1.0) as f32;
        Self { labels: values.iter().map(fraction).zip(texts).collect(), exponent, offset }
    }
}

/// The plainest labels that fit, with their exponent and offset. `values` rise by `step`, in units of `10^unit`.
fn label(values: &[i128], step: i128, unit: i32) -> (Vec<String>, i32, Option<String>) {
    let step_digits = step.ilog10();
    let (least, greatest) = (values[0], values[values.len() - 1]);
    let nearest_zero = 0.clamp(least, greatest);
    let round = 10i128.pow((greatest - least).ilog10() + 1);
    let attempt = |offset: i128, has_exponent: bool| {
        let largest = (least - offset).abs().max((greatest - offset).abs());
        let exponent = if has_exponent { largest.ilog10() as i32 + unit } else { 0 };
        let text =
            |value| decimal((value - offset) / 10i128.pow(step_digits), step_digits as i32 + unit - exponent);
        let offset = (offset != 0).then(|| signed(offset, unit));
        (Vec::from_iter(values.iter().map(text)), exponent, offset)
    };
    let offset = nearest_zero - nearest_zero % round;
    [(0, false), (0, true), (offset, false)]
        .into_iter()
        .map(|(offset, has_exponent)| attempt(offset, has_exponent))
        // With an exponent, many digits are harder to read than an offset.
        .find(|(texts, exponent, _)| {
            let max_chars = if *exponent == 0 { MAX_LABEL_CHARS } else { MAX_LABEL_CHARS - 1 };
            texts.iter().all(|text| text.chars().count() <= max_chars)
        })
        .unwrap_or_else(|| attempt(offset, true))
}

/// `value / 10^unit`, rounded. A double prints exactly, and is under 10^16 times its distance from another.
fn in_units(value: f64, unit: i32) -> i128 {
    const DIGITS: usize = 30;
    let printed = format!("{value:.DIGITS$e}").replace('.', "");
    let (digits, exponent) = printed.split_once('e').expect("it is finite");
    let digits: i128 = digits.parse().expect("they fit");
    let dropped = unit + DIGITS as i32 - exponent.parse::<i32>().expect("it is a number");
    let divisor = u32::try_from(dropped).ok().and_then(|dropped| 10i128.checked_pow(dropped));
    divisor.map_or(0, |divisor| (digits + divisor / 2).div_euclid(divisor))
}

/// `digits * 10^exponent`, written out.
fn decimal(digits: i128, exponent: i32) -> String {
    let sign = if digits < 0 { "−" } else { "" };
    let places = exponent.unsigned_abs() as usize;
    if exponent >= 0 {
        return format!("{sign}{}{}", digits.abs(), "0".repeat(if digits == 0 { 0 } else { places }));
    }
    let padded = format!("{:0>1$}", digits.abs(), places + 1);
    let (whole, fraction) = padded.split_at(padded.len() - places);
    format!("{sign}{whole}.{fraction}")
}

/// `digits * 10^exponent` with its sign. It has an exponent only where it would be long without.
fn signed(mut digits: i128, mut exponent: i32) -> String {
    while digits % 10 == 0 {
        digits /= 10;
        exponent += 1;
    }
    let places = digits.abs().ilog10() as i32;
    let plain = decimal(digits, exponent);
    let scientific = format!("{}e{}", decimal(digits, -places), exponent + places);
    let text = if plain.len() <= scientific.len().max(11) { plain } else { scientific };
    if digits > 0 { format!("+{text}") } else { text }
}

/// The shortest text that gives `value` back. A float is written as one where that changes no whole number.
pub(super) fn exact(value: f64) -> String {
    let narrow = value as f32;
    let is_float = f64::from(narrow) == value && !(1.6e7..1e16).contains(&value.abs());
    let value = if is_float { narrow.to_string().parse().unwrap_or(value) } else { value };
    let text = match value.abs() {
        0.0 => "0".into(),
        1e-4..1e16 => format!("{value}"),
        _ => format!("{value:e}"),
    };
    text.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> f64 {
        text.replace('−', "-").parse().unwrap()
    }

    fn written(range: [f64; 2]) -> String {
        let Ticks { labels, exponent, offset } = Ticks::between(range, 6.0);
        let labels = Vec::from_iter(labels.into_iter().map(|(_, text)| text));
        format!("{} e{exponent} {}", labels.join(" "), offset.unwrap_or_default())
    }

    #[test]
    fn labels_are_round_and_short() {
        assert_eq!(written([0.0, 1.0]), "0.0 0.2 0.4 0.6 0.8 1.0 e0 ");
        assert_eq!(written([0.3f32.into(), 0.7f32.into()]), "0.3 0.4 0.5 0.6 0.7 e0 ");
        assert_eq!(written([-1234.5, 1000.0]), "−1000 −500 0 500 1000 e0 ");
        assert_eq!(written([1_700_000_010.25, 1_700_000_030.25]), "15 20 25 30 e0 +1700000000");
        assert_eq!(written([1e60, 4e60]), "1.0 1.5 2.0 2.5 3.0 3.5 4.0 e60 ");
        assert_eq!(written([-5e6 - 2e-5, -5e6]), "−2.0 −1.5 −1.0 −0.5 0.0 e-5 −5000000");
        let alike = [0.1f32.into(), 1_700_000_128.0, 1_700_000_010.25, -1e60, -0.0];
        assert_eq!(alike.map(exact), ["0.1", "1700000128", "1700000010.25", "−1e60", "0"]);
    }

    #[test]
    fn each_label_reads_as_the_value_at_its_place() {
        let mut ranges =
            vec![[f64::MIN, f64::MAX], [0.0, 5e-324], [1.0, 1.0 + f64::EPSILON], [-1e-300, 1e300]];
        for start in [0.0, 1.0, -0.37, 273.15, 99_999.5, -999_999.0, 1.7e9, 1.7e18, -3.3e60, 7e-200] {
            for power in -15..4 {
                let span = f64::abs(start).max(1e-190) * 10f64.powi(power);
                ranges.extend([1.0, 1.9, 3.7, -2.0, -8.3].map(|times| [start, start + times * span]));
            }
        }
        for (range @ [first, last], max_gaps) in
            ranges.into_iter().zip([1.0, 3.0, 6.0, 20.0].into_iter().cycle())
        {
            let ticks = Ticks::between(range, max_gaps);
            assert!((2..=21).contains(&ticks.labels.len()), "{range:?}: {ticks:?}");
            assert!(ticks.labels.is_sorted_by(|a, b| read(&a.1) < read(&b.1)), "{range:?}: {ticks:?}");
            for (fraction, text) in &ticks.labels {
                let value =
                    read(&format!("{text}e{}", ticks.exponent)) + ticks.offset.as_deref().map_or(0.0, read);
                let there = first * (1.0 - f64::from(*fraction)) + last * f64::from(*fraction);
                let tolerance = (1e-3 * last - 1e-3 * first).abs() + 5e-16 * first.abs() + 5e-324;
                assert!((value - there).abs() <= tolerance, "{range:?}: {ticks:?}");
                assert!(text.chars().count() <= MAX_LABEL_CHARS, "{range:?}: {ticks:?}");
            }
        }
    }
}
