//! The sliders, buttons and plots that a program's loop adds to its viewer, and whether that loop is paused.

use std::{
    collections::VecDeque,
    ops::RangeInclusive,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_scene::{Param, ParamKind};

/// Of each kind. A name that changes in every turn of a loop would soon fill the panel.
const MAX_WIDGETS: usize = 64;
const POINTS_KEPT: usize = 1024;

/// Who has paused the loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pauser {
    Program,
    User,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) sliders: Vec<Param>,
    /// One for each slider.
    pub(crate) values: Vec<f64>,
    /// Each one's name, and the presses that the loop has not had.
    pub(crate) buttons: Vec<(String, u32)>,
    /// Each one's name, and its last values, each after its number.
    pub(crate) plots: Vec<(String, VecDeque<[f64; 2]>)>,
    pub(crate) paused_by: Option<Pauser>,
    /// The frames that a paused loop may still give.
    pub(crate) steps: u32,
}

/// A clone is the same widgets. Each is added by the first call with its name.
#[derive(Clone, Default)]
pub struct Widgets(Arc<Mutex<State>>);

/// The place of the widget with this name, which is the list's length for a new one.
fn place_of<'a>(names: impl ExactSizeIterator<Item = &'a String>, name: &str, kind: &str) -> Result<usize> {
    let count = names.len();
    { names }.position(|known| known == name).or((count < MAX_WIDGETS).then_some(count)).ok_or_else(|| {
        Error::input(format!("a viewer has at most {MAX_WIDGETS} {kind}"))
            .with_help("keep each one's name the same")
    })
}

impl Widgets {
    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_empty(&self) -> bool {
        let state = self.lock();
        state.sliders.is_empty() && state.buttons.is_empty() && state.plots.is_empty()
    }

    /// Where a slider stands. It starts at `default`, and goes back there if it comes to be outside `range`.
    pub fn slider(
        &self,
        name: &str,
        default: f64,
        range: RangeInclusive<f64>,
        scale: SliderScale,
    ) -> Result<f64> {
        let (&low, &high) = (range.start(), range.end());
        if !(low < high && (high - low).is_finite() && range.contains(&default)) {
            return Err(Error::input(format!(
                "slider `{name}` cannot start at {default} and run from {low} to {high}"
            )));
        }
        if scale == SliderScale::Logarithmic && low <= 0.0 {
            return Err(Error::input(format!(
                "slider `{name}` is logarithmic, so its range must be above 0"
            )));
        }
        let param = Param {
            name: name.into(),
            kind: if scale == SliderScale::Whole { ParamKind::Whole } else { ParamKind::Real },
            default,
            range,
            is_logarithmic: scale == SliderScale::Logarithmic,
            choices: Vec::new(),
        };
        let State { sliders, values, .. } = &mut *self.lock();
        let place = place_of(sliders.iter().map(|it| &it.name), name, "sliders")?;
        if place == sliders.len() {
            sliders.push(param.clone());
            values.push(default);
        }
        if !param.range.contains(&values[place]) || param.check(values[place]).is_err() {
            values[place] = default;
        }
        sliders[place] = param;
        Ok(values[place])
    }

    /// Puts a slider where the program wants it. [`Self::slider`] then checks the value against the range.
    pub fn move_slider(&self, name: &str, value: f64) {
        let State { sliders, values, .. } = &mut *self.lock();
        if let Some(place) = sliders.iter().position(|it| it.name == name) {
            values[place] = value;
        }
    }

    /// `true` once for each press of a button.
    pub fn button(&self, name: &str) -> Result<bool> {
        let buttons = &mut self.lock().buttons;
        let place = place_of(buttons.iter().map(|it| &it.0), name, "buttons")?;
        if place == buttons.len() {
            buttons.push((name.into(), 0));
        }
        let presses = &mut buttons[place].1;
        Ok(std::mem::replace(presses, presses.saturating_sub(1)) > 0)
    }

    /// Adds a value to a plot.
    pub fn plot(&self, name: &str, value: f64) -> Result<()> {
        let plots = &mut self.lock().plots;
        let place = place_of(plots.iter().map(|it| &it.0), name, "plots")?;
        if place == plots.len() {
            plots.push((name.into(), VecDeque::new()));
        }
        let points = &mut plots[place].1;
        points.push_back([points.back().map_or(0.0, |[number, _]| number + 1.0), value]);
        points.drain(..points.len().saturating_sub(POINTS_KEPT));
        Ok(())
    }

    /// Makes the next frame wait until the user goes on.
    pub fn pause(&self) {
        self.lock().paused_by = Some(Pauser::Program);
    }
}

/// How a slider moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SliderScale {
    /// Evenly.
    Linear,
    /// By ratios.
    Logarithmic,
    /// By whole numbers.
    Whole,
}
