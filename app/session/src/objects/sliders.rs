//! The numbers of objects, of the camera and of clip planes, as sliders like a scene's parameters.
//!
//! An object's are named such as `grains.radius` and `grains.colour.x`, or with no prefix if its name is
//! empty.

use std::ops::RangeInclusive;

use cugraft_scene::{Param, ParamKind};
use cugraft_world::{
    ClipPlane,
    colour::{encode_srgb, to_linear},
};
use glam::DVec3;

use super::{
    appearance::{Appearance, Numbers, Setting},
    precision::Precision,
};
use crate::cameras::Camera;

/// What follows a vector's name and a dot.
const COMPONENTS: [&str; 3] = ["x", "y", "z"];

/// A slider's definition, and where it stands.
#[derive(Clone)]
pub struct Slider {
    pub param: Param,
    pub value: f64,
    /// The axis that it moves a clip plane along, if it does.
    pub clip_axis: Option<usize>,
}

/// A number or a vector, which is a slider for each part.
struct Group<'a> {
    name: &'a str,
    kind: ParamKind,
    values: &'a [f64],
    defaults: &'a [f64],
    /// With `None`, the sliders reach to twice their defaults.
    range: Option<RangeInclusive<f64>>,
    /// How far apart the values that matter are, or 0 if that is not known. Defaults that are far greater
    /// get sliders that stay near them.
    spread: f64,
}

/// A slider that reaches more than so many times its spread is too coarse to use.
const MAX_REACH_OVER_SPREAD: f64 = 16.0;

impl Group<'_> {
    fn add_to(&self, sliders: &mut Vec<Slider>) {
        let longest = self.defaults.iter().fold(0.0, |longest: f64, it| longest.max(it.abs()));
        let range = self.range.clone().unwrap_or(match *self.defaults {
            _ if longest == 0.0 => -1.0..=1.0,
            [only] => 2.0 * only.min(0.0)..=2.0 * only.max(0.0),
            _ => -2.0 * longest..=2.0 * longest,
        });
        for ((&value, &default), part) in self.values.iter().zip(self.defaults).zip(COMPONENTS) {
            let is_vector = self.values.len() > 1;
            let is_far = self.spread > 0.0 && longest > MAX_REACH_OVER_SPREAD * self.spread;
            let near_default = default - 2.0 * self.spread..=default + 2.0 * self.spread;
            let param = Param {
                name: if is_vector { format!("{}.{part}", self.name) } else { self.name.to_owned() },
                kind: self.kind,
                default,
                range: if is_far { near_default } else { range.clone() },
                is_logarithmic: false,
                choices: Vec::new(),
            };
            sliders.push(Slider { param, value, clip_axis: None });
        }
    }
}

/// The double with the float's shortest decimal, so that a slider that is set to 0.1 reads 0.1.
fn widen(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

pub(super) fn add_of_object(
    sliders: &mut Vec<Slider>,
    object: &str,
    appearance: &Appearance,
    defaults: &Numbers,
    precision: &Precision,
) {
    for (setting, values) in appearance.numbers.given() {
        let defaults = defaults.vector(setting).unwrap_or(values);
        let is_colour = setting == Setting::Colour;
        let shown = |part: f64| match setting {
            Setting::Level | Setting::Range | Setting::Radius | Setting::Scale | Setting::Density => part,
            Setting::Colour => widen(to_linear(part as f32)),
            _ => widen(part as f32),
        };
        let [values, defaults] = [values, defaults].map(|parts| parts.map(shown));
        let spread = match setting {
            Setting::Range => (defaults[1] - defaults[0]).abs(),
            Setting::Level => precision.field_spread(),
            _ => 0.0,
        };
        let name = setting.name(appearance.spelling());
        let range = setting.limits().filter(|limits| *limits.start() == 0.0).map(|limits| {
            let reach = if *limits.end() == 1.0 || defaults[0] == 0.0 { 1.0 } else { 2.0 * defaults[0] };
            0.0..=reach.min(*limits.end())
        });
        Group {
            name: &if object.is_empty() { name.to_owned() } else { format!("{object}.{name}") },
            kind: if is_colour { ParamKind::Colour } else { ParamKind::Real },
            values: &values[..setting.parts()],
            defaults: &defaults[..setting.parts()],
            range,
            spread,
        }
        .add_to(sliders);
    }
}

pub(super) fn add_of_camera(sliders: &mut Vec<Slider>, camera: &Camera, default: &Camera) {
    let kind = ParamKind::Real;
    let spread = (DVec3::from(default.position) - DVec3::from(default.target)).abs().max_element();
    let points =
        [("camera", &camera.position, &default.position), ("target", &camera.target, &default.target)];
    for (name, values, defaults) in points {
        // A point at the origin has no length of its own to go by.
        let range = (*defaults == [0.0; 3]).then_some(-spread..=spread);
        Group { name, kind, values, defaults, range, spread }.add_to(sliders);
    }
    let [values, defaults] = &[camera.fov, default.fov].map(|fov| [widen(fov)]);
    Group { name: "fov", kind, values, defaults, range: Some(Camera::FOV_LIMITS), spread: 0.0 }
        .add_to(sliders);
}

/// What the sliders of the clip plane at this index are called.
fn clip_plane_name(index: usize) -> String {
    if index == 0 { "clip".into() } else { format!("clip_{}", index + 1) }
}

/// A plane's sliders move its point.
pub(super) fn add_of_clip_planes(sliders: &mut Vec<Slider>, planes: &[ClipPlane], defaults: &[ClipPlane]) {
    for (index, (plane, default)) in planes.iter().zip(defaults).enumerate() {
        let name = &clip_plane_name(index);
        Group {
            name,
            kind: ParamKind::Real,
            values: &plane.point,
            defaults: &default.point,
            range: None,
            spread: 0.0,
        }
        .add_to(sliders);
        let own = sliders.iter_mut().rev().zip([2, 1, 0]);
        own.for_each(|(slider, axis)| slider.clip_axis = Some(axis));
    }
}

/// A slider's name, taken apart.
pub(super) struct SliderName<'a> {
    /// Empty for the camera too.
    pub(super) object: &'a str,
    setting: &'a str,
    part: Option<usize>,
}

impl<'a> SliderName<'a> {
    pub(super) fn parse(name: &'a str) -> Self {
        let split = |name: &'a str| name.rsplit_once('.').filter(|(before, _)| !before.is_empty());
        let with_part = split(name)
            .and_then(|(whole, last)| Some((whole, COMPONENTS.iter().position(|part| *part == last)?)));
        let whole = with_part.map_or(name, |(whole, _)| whole);
        let (object, setting) = split(whole).unwrap_or(("", whole));
        Self { object, setting, part: with_part.map(|(_, part)| part) }
    }

    /// The camera with the slider of this name moved, unchecked. `None` if it has no such slider.
    pub(super) fn set_in_camera(&self, mut camera: Camera, value: f64) -> Option<Camera> {
        match (self.setting, self.part) {
            _ if !camera.has_sliders || !self.object.is_empty() => return None,
            ("camera", Some(axis)) => camera.position[axis] = value,
            ("target", Some(axis)) => camera.target[axis] = value,
            ("fov", None) => camera.fov = value as f32,
            _ => return None,
        }
        Some(camera)
    }

    /// Likewise for clip planes.
    pub(super) fn set_in_clip_planes(&self, planes: &[ClipPlane], value: f64) -> Option<Vec<ClipPlane>> {
        let index = (0..planes.len())
            .find(|&index| self.object.is_empty() && self.setting == clip_plane_name(index))?;
        let mut moved = planes.to_vec();
        moved[index].point[self.part?] = value;
        Some(moved)
    }

    /// Moves the slider of this name in `appearance`, unchecked. `None` if it has no such slider.
    pub(super) fn set_in(&self, appearance: &mut Appearance, value: f64) -> Option<()> {
        let is_named = |(setting, _): &(Setting, _)| setting.name(appearance.spelling()) == self.setting;
        let (setting, mut parts) = appearance.numbers.given().find(is_named)?;
        if appearance.has_sliders != Some(true) || self.part.is_some() != (setting.parts() > 1) {
            return None;
        }
        let is_colour = setting == Setting::Colour;
        let part = parts[..setting.parts()].get_mut(self.part.unwrap_or(0))?;
        *part = if is_colour { encode_srgb(value as f32).into() } else { value };
        appearance.numbers.set_vector(setting, parts);
        Some(())
    }
}
