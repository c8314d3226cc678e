//! The numbers, switches and texts that say how an object's arrays are drawn.

use std::{
    ffi::{c_char, c_uint},
    mem::MaybeUninit,
};

use cugraft::{ColourMap, Error, Properties, Result, VolumeMode, parse_colour};
use cugraft_error::ErrorExt;

use crate::{
    arguments::{self, Enum, checked, slice},
    handles::{cugraft_object, with_object},
    object::PendingObject,
    status::{Outcome, call, cugraft_status},
};

/// One of an object's settings. Each counts from the next frame on, which checks it. A switch is on unless it is 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[expect(dead_code, reason = "C makes the values")]
pub enum cugraft_setting {
    /// One colour for all: a text as in CSS, or three numbers of sRGB from 0 to 1 or to 255.
    CUGRAFT_COLOR,
    /// The colour map: matplotlib's name for one, or two or more colours of three numbers to blend.
    CUGRAFT_CMAP,
    /// Two numbers: the scalars at the map's ends. By default they are each frame's least and greatest.
    CUGRAFT_RANGE,
    /// A text: shows a colour bar with this title.
    CUGRAFT_LEGEND,
    /// In the world's units. It makes points spheres and lines tubes, and is the radius of arrows' shafts.
    CUGRAFT_RADIUS,
    /// A point's width, in pixels of a picture 1080 high.
    CUGRAFT_POINT_SIZE,
    /// A line's width, likewise.
    CUGRAFT_LINE_WIDTH,
    /// What arrows' vectors or splats' scales are multiplied by.
    CUGRAFT_SCALE,
    /// The field's value at an isosurface.
    CUGRAFT_LEVEL,
    /// The lowest corner and then the highest: six numbers for a field, and four for an image or heights. By default
    /// the longest side of a field or of heights runs from -1 to 1, and an image's cells are 1 wide.
    CUGRAFT_BOUNDS,
    /// From 0, which is not seen, to 1.
    CUGRAFT_OPACITY,
    /// From 0, a mirror, to 1.
    CUGRAFT_ROUGHNESS,
    /// From 0 to 1.
    CUGRAFT_METALLIC,
    /// From 0 to 1, at which the colour is all the light that leaves the surface.
    CUGRAFT_GLOW,
    /// Room for so many vertices, faces and poses, for a new object that will lend them.
    CUGRAFT_CAPACITY,
    /// A switch: the fourth number of a colour multiplies the opacity.
    CUGRAFT_ALPHA,
    /// A switch: points add their light to what is behind them.
    CUGRAFT_ADDITIVE,
    /// A switch: a mesh gets smooth normals, or an image or a volume is interpolated. For a volume it is on by default.
    CUGRAFT_SMOOTH,
    /// A switch: faces are left out where their corners are seen to run clockwise.
    CUGRAFT_CULL,
    /// A switch that starts on, but for a volume. Off, colours are shown exactly.
    CUGRAFT_LIT,
    /// A switch that starts on.
    CUGRAFT_VISIBLE,
    /// A text that says how a volume is shown: "emission", "maximum" or "slices".
    CUGRAFT_MODE,
    /// A volume's extinction in a unit of length, where its opacity curve is 1.
    CUGRAFT_DENSITY,
    /// Two numbers for each point of that curve, in order: a share of the range and an opacity, both from 0 to 1.
    CUGRAFT_OPACITY_CURVE,
    /// Shows the plane of a volume that is this share of the way along x, from 0 to 1.
    CUGRAFT_SLICE_X,
    /// Likewise for y.
    CUGRAFT_SLICE_Y,
    /// Likewise for z.
    CUGRAFT_SLICE_Z,
}

// SAFETY: as it is declared.
unsafe impl Enum for cugraft_setting {
    const NAME: &str = "cugraft_setting";
    const LAST: c_uint = Self::CUGRAFT_SLICE_Z as c_uint;
}

impl cugraft_setting {
    /// The error for a value of the wrong kind.
    fn refuse(self, given: &str) -> Error {
        use cugraft_setting::*;
        let wanted = match self {
            CUGRAFT_COLOR => "a text or 3 numbers",
            CUGRAFT_CMAP => "a text, or 3 numbers for each colour",
            CUGRAFT_RANGE => "2 numbers",
            CUGRAFT_LEGEND | CUGRAFT_MODE => "a text",
            CUGRAFT_OPACITY_CURVE => "2 numbers for each point",
            CUGRAFT_BOUNDS => "4 or 6 numbers",
            CUGRAFT_CAPACITY => "a whole number that is not negative",
            _ => "a number",
        };
        Error::input(format!("{self:?} takes {wanted}, not {given}"))
    }
}

/// Sets a setting that is a number or a switch.
#[unsafe(no_mangle)]
pub extern "C" fn cugraft_set_number(
    object: *mut cugraft_object,
    setting: MaybeUninit<cugraft_setting>,
    value: f64,
) -> cugraft_status {
    call("cugraft_set_number", || change(object, |object| set_numbers(object, checked(setting)?, &[value])))
}

/// Sets a setting that is `count` numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_numbers(
    object: *mut cugraft_object,
    setting: MaybeUninit<cugraft_setting>,
    values: *const f64,
    count: usize,
) -> cugraft_status {
    call("cugraft_set_numbers", || {
        // SAFETY: the caller's pointer is valid.
        let values = unsafe { slice("values", values, count) }?;
        change(object, |object| set_numbers(object, checked(setting)?, values))
    })
}

/// Sets a setting that is a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_text(
    object: *mut cugraft_object,
    setting: MaybeUninit<cugraft_setting>,
    text: *const c_char,
) -> cugraft_status {
    call("cugraft_set_text", || {
        // SAFETY: the caller's pointer is valid.
        let text = unsafe { arguments::text("text", text) }?;
        change(object, |object| set_text(object, checked(setting)?, text))
    })
}

/// Writes a text beside each of `count` points or arrows. An empty one is not shown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_labels(
    object: *mut cugraft_object,
    labels: *const *const c_char,
    count: usize,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_set_labels", || unsafe {
        let labels = slice("labels", labels, count)?.iter().map(|&label| arguments::text("a label", label));
        let labels = labels.collect::<Result<Vec<_>>>()?;
        change(object, |object| {
            object.change_settings(|it| it.labels(labels));
            Ok(())
        })
    })
}

fn change(object: *mut cugraft_object, act: impl FnOnce(&mut PendingObject) -> Result<()>) -> Outcome {
    with_object(object, |viewer, id| Ok(act(viewer.object(id))?))
}

fn set_text(object: &mut PendingObject, setting: cugraft_setting, text: &str) -> Result<()> {
    use cugraft_setting::*;
    match setting {
        CUGRAFT_COLOR => parse_colour(text).map(|colour| object.change_settings(|it| it.colour(colour)))?,
        CUGRAFT_CMAP => ColourMap::named(text).map(|map| object.change_settings(|it| it.colour_map(map)))?,
        CUGRAFT_LEGEND => object.change_settings(|it| it.legend(text)),
        CUGRAFT_MODE => {
            let mode = arguments::named("CUGRAFT_MODE", text, &VolumeMode::NAMED)?;
            object.change_settings(|it| it.mode(mode));
        }
        _ => return Err(setting.refuse("a text")),
    }
    Ok(())
}

fn set_numbers(object: &mut PendingObject, setting: cugraft_setting, values: &[f64]) -> Result<()> {
    use cugraft_setting::*;
    let to_colour = |srgb: &[f64; 3]| srgb.map(|channel| channel as f32);
    match (setting, values) {
        (CUGRAFT_COLOR, &[red, green, blue]) => {
            object.change_settings(|it| it.colour(to_colour(&[red, green, blue])))
        }
        (CUGRAFT_CMAP, _) if let (stops, []) = values.as_chunks() => {
            let map = ColourMap::through(&Vec::from_iter(stops.iter().map(to_colour)))?;
            object.change_settings(|it| it.colour_map(map));
        }
        (CUGRAFT_OPACITY_CURVE, _) if let (points, []) = values.as_chunks::<2>() => {
            let points = Vec::from_iter(points.iter().map(|point| point.map(|it| it as f32)));
            object.change_settings(|it| it.opacity_curve(&points));
        }
        (CUGRAFT_RANGE, &[first, last]) => object.change_settings(|it| it.range(first, last)),
        (CUGRAFT_BOUNDS, _) if matches!(values.len(), 4 | 6) => {
            let (low, high) = values.split_at(values.len() / 2);
            object.change_settings(|it| it.bounds(low, high));
        }
        (CUGRAFT_CAPACITY, &[rows]) if rows >= 0.0 && rows.fract() == 0.0 => {
            object.change_settings(|it| it.capacity(rows as usize));
        }
        (CUGRAFT_VISIBLE, &[value]) => object.set_visible(value != 0.0),
        (_, &[value]) if let Some(set) = number_setter(setting) => {
            object.change_settings(|it| set(it, value))
        }
        (_, &[value]) if let Some(set) = switch_setter(setting) => {
            object.change_settings(|it| set(it, value != 0.0))
        }
        (_, &[value]) => return Err(setting.refuse(&value.to_string())),
        _ => return Err(setting.refuse(&format!("{} numbers", values.len()))),
    }
    Ok(())
}

type Setter<T> = fn(Properties<'static>, T) -> Properties<'static>;

fn number_setter(setting: cugraft_setting) -> Option<Setter<f64>> {
    use cugraft_setting::*;
    Some(match setting {
        CUGRAFT_RADIUS => Properties::radius,
        CUGRAFT_POINT_SIZE => Properties::point_size,
        CUGRAFT_LINE_WIDTH => Properties::line_width,
        CUGRAFT_SCALE => Properties::scale,
        CUGRAFT_LEVEL => Properties::level,
        CUGRAFT_OPACITY => Properties::opacity,
        CUGRAFT_ROUGHNESS => Properties::roughness,
        CUGRAFT_METALLIC => Properties::metallic,
        CUGRAFT_GLOW => Properties::glow,
        CUGRAFT_DENSITY => Properties::density,
        CUGRAFT_SLICE_X => Properties::slice_x,
        CUGRAFT_SLICE_Y => Properties::slice_y,
        CUGRAFT_SLICE_Z => Properties::slice_z,
        _ => return None,
    })
}

fn switch_setter(setting: cugraft_setting) -> Option<Setter<bool>> {
    use cugraft_setting::*;
    Some(match setting {
        CUGRAFT_ALPHA => Properties::alpha,
        CUGRAFT_ADDITIVE => Properties::additive,
        CUGRAFT_SMOOTH => Properties::smooth,
        CUGRAFT_CULL => Properties::cull,
        CUGRAFT_LIT => Properties::lit,
        _ => return None,
    })
}
