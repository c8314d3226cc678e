//! The sliders, buttons and plots that a program's loop adds to the overlay.

use std::{
    ffi::{c_char, c_uint},
    mem::MaybeUninit,
};

use cugraft::SliderScale;

use crate::{
    arguments::{Enum, checked, non_null, text},
    handles::{cugraft_viewer, with_viewer},
    status::{call, cugraft_status},
};

/// How a slider moves.
#[repr(C)]
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "C makes the values")]
pub enum cugraft_slider_scale {
    /// Evenly.
    CUGRAFT_SLIDER_LINEAR,
    /// By ratios.
    CUGRAFT_SLIDER_LOGARITHMIC,
    /// By whole numbers.
    CUGRAFT_SLIDER_WHOLE,
}

// SAFETY: as it is declared.
unsafe impl Enum for cugraft_slider_scale {
    const NAME: &str = "cugraft_slider_scale";
    const LAST: c_uint = Self::CUGRAFT_SLIDER_WHOLE as c_uint;
}

/// Shows `*value` on the slider of this name, and writes the user's moves to it. Call it in every turn of the loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_slider(
    viewer: *mut cugraft_viewer,
    name: *const c_char,
    value: *mut f64,
    low: f64,
    high: f64,
    scale: MaybeUninit<cugraft_slider_scale>,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_slider", || unsafe {
        let (name, value) = (text("name", name)?, non_null("value", value)?);
        let scale = match checked(scale)? {
            cugraft_slider_scale::CUGRAFT_SLIDER_LINEAR => SliderScale::Linear,
            cugraft_slider_scale::CUGRAFT_SLIDER_LOGARITHMIC => SliderScale::Logarithmic,
            cugraft_slider_scale::CUGRAFT_SLIDER_WHOLE => SliderScale::Whole,
        };
        with_viewer(viewer, |viewer| {
            value.write(viewer.sliders.read(&viewer.widgets, name, value.read(), low..=high, scale)?);
            Ok(())
        })
    })
}

/// Shows a button of this name. `*is_pressed` is true once for each press.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_button(
    viewer: *mut cugraft_viewer,
    name: *const c_char,
    is_pressed: *mut bool,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_button", || unsafe {
        let output = non_null("is_pressed", is_pressed)?;
        output.write(false);
        let name = text("name", name)?;
        with_viewer(viewer, |viewer| {
            output.write(viewer.widgets.button(name)?);
            Ok(())
        })
    })
}

/// Adds a number to the plot of this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_plot(
    viewer: *mut cugraft_viewer,
    name: *const c_char,
    value: f64,
) -> cugraft_status {
    call("cugraft_plot", || {
        // SAFETY: the caller's pointer is valid.
        let name = unsafe { text("name", name) }?;
        with_viewer(viewer, |viewer| Ok(viewer.widgets.plot(name, value)?))
    })
}

/// Makes the next `cugraft_draw` wait until the user goes on. With `CUGRAFT_SHOW_NOTHING` it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn cugraft_pause(viewer: *mut cugraft_viewer) -> cugraft_status {
    call("cugraft_pause", || {
        with_viewer(viewer, |viewer| {
            viewer.widgets.pause();
            Ok(())
        })
    })
}
