//! What a click has found, in words.

use cugraft_session::sight::Pick;

use super::theme::{in_figures, one_line};

/// A float has about so many.
const FIGURES: i32 = 7;

/// Three or four lines. `frame` is the one that was clicked.
pub(crate) fn describe(pick: &Pick, frame: u64) -> String {
    let Pick { object, parts, position, value, offsets: (origin, value_offset), .. } = pick;
    let parts = Vec::from_iter(parts.iter().map(|(kind, number)| format!("{kind} {number}"))).join(", ");
    let name = if object.is_empty() { String::new() } else { format!("{}: ", one_line(object)) };
    let reach = (0..3).map(|axis| (position[axis] - origin[axis]).abs()).fold(0.0, f64::max);
    let place = position.map(|it| with_detail_of(it, reach)).join(", ");
    let value = value
        .map_or(String::new(), |it| format!("\nvalue {}", with_detail_of(it, (it - value_offset).abs())));
    format!("{name}{parts}\nat ({place}){value}\nin frame {frame}")
}

/// With the figures that are known, where a float as large as `stored` was added to make it.
fn with_detail_of(value: f64, stored: f64) -> String {
    if !value.is_normal() || !stored.is_normal() {
        return value.to_string();
    }
    let magnitude = |number: f64| number.abs().log10().floor() as i32;
    match FIGURES + magnitude(value) - magnitude(stored) {
        ..1 => "0".into(),
        figures => in_figures(value, figures.min(17) as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::with_detail_of;

    #[test]
    fn a_number_has_the_figures_that_are_known() {
        assert_eq!(with_detail_of(0.1_f32.into(), 0.1), "0.1");
        assert_eq!(with_detail_of(5_400_000.0 + f64::from(12.345_f32), 12.345), "5400012.345");
        assert_eq!(with_detail_of(3e-9, 2.0), "0");
    }
}
