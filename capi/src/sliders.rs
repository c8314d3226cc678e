//! Sliders whose value the user and the program can each change.

use std::{collections::HashMap, ops::RangeInclusive};

use cugraft::{Error, Result, SliderScale, Widgets};
use cugraft_error::ErrorExt;

struct Known {
    default: f64,
    /// What the program was given last.
    given: f64,
}

#[derive(Default)]
pub(crate) struct Sliders(HashMap<String, Known>);

impl Sliders {
    /// Where the slider stands, which is at `value` if the program has changed that since its last call.
    pub(crate) fn read(
        &mut self,
        widgets: &Widgets,
        name: &str,
        value: f64,
        range: RangeInclusive<f64>,
        scale: SliderScale,
    ) -> Result<f64> {
        let known = self.0.get(name);
        // A program that keeps the value in a float has not changed it by rounding it.
        if known.is_some_and(|known| value != known.given && value != f64::from(known.given as f32)) {
            if !range.contains(&value) {
                let (low, high) = range.into_inner();
                return Err(Error::input(format!(
                    "slider `{name}` runs from {low} to {high}, and its value is {value}"
                )));
            }
            widgets.move_slider(name, value);
        }
        let default = known.map(|known| known.default).filter(|it| range.contains(it)).unwrap_or(value);
        let given = widgets.slider(name, default, range, scale)?;
        self.0.insert(name.into(), Known { default, given });
        Ok(given)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_user_and_the_program_each_move_a_slider() {
        let widgets = Widgets::default();
        let mut sliders = Sliders::default();
        let mut read = |value| sliders.read(&widgets, "dt", value, 0.0..=1.0, SliderScale::Linear);
        assert_eq!(read(0.5).unwrap(), 0.5);
        widgets.move_slider("dt", 0.1);
        assert_eq!(read(0.5).unwrap(), 0.1);
        widgets.move_slider("dt", 0.2);
        assert_eq!(read(0.1f32.into()).unwrap(), 0.2);
        assert_eq!(read(0.9).unwrap(), 0.9);
        assert!(read(1.5).is_err());
    }
}
