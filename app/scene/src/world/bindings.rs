//! Binds the properties of a scene's world to expressions that are evaluated in every frame.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{Camera, Geometry, Object, OpacityCurve, Projection, Range, Scalars, World};

use crate::{bounded::Bounded, expression::Inputs};

/// What a property that varies holds until the first frame. It is in the range of every one.
const PLACEHOLDER: f64 = 1.0;

/// A number in an [`Object`]. An index picks a part of a vector.
#[derive(Clone, Copy)]
pub(super) enum ObjectProperty {
    Colour(usize),
    BackColour(usize),
    Roughness,
    Metallic,
    Sheen,
    Glow,
    Clearcoat,
    Opacity,
    Width,
    Radius,
    Scale,
    Range(usize),
    Density,
    Slice(usize),
}

/// A number in a [`Camera`].
#[derive(Clone, Copy)]
pub(super) enum CameraProperty {
    Position(usize),
    Target(usize),
    Up(usize),
    Fov,
    Span(usize),
}

/// A number in a [`Bloom`](cugraft_world::Bloom).
#[derive(Clone, Copy)]
pub(super) enum BloomProperty {
    Strength,
    Threshold,
}

/// A number in a [`ClipPlane`](cugraft_world::ClipPlane).
#[derive(Clone, Copy)]
pub(super) enum ClipProperty {
    Point(usize),
    Normal(usize),
}

/// The properties that change from frame to frame. The scene's objects must be the first in the world.
#[derive(Default)]
pub struct Bindings {
    /// Each with its object's index.
    objects: Vec<(usize, ObjectProperty, Bounded)>,
    curves: Vec<VaryingCurve>,
    camera: Vec<(CameraProperty, Bounded)>,
    bloom: Vec<(BloomProperty, Bounded)>,
    /// Each with its plane's index.
    clip_planes: Vec<(usize, ClipProperty, Bounded)>,
}

/// An opacity curve that has a number which varies.
struct VaryingCurve {
    object: usize,
    /// Its opacities if it `is_even`, and otherwise a share of the range before each.
    numbers: Vec<Bounded>,
    is_even: bool,
}

impl VaryingCurve {
    /// A slider may take a point past the next, which is then pushed along.
    fn get(&self, inputs: &Inputs) -> Result<OpacityCurve> {
        let number = |number: &Bounded| number.get(inputs).map(|it| it as f32);
        let mut numbers = self.numbers.iter().map(number).collect::<Result<Vec<_>>>()?;
        for place in (2..numbers.len()).step_by(2).filter(|_| !self.is_even) {
            numbers[place] = numbers[place].max(numbers[place - 2]);
        }
        curve_of(&numbers, self.is_even).map_err(|problem| Error::scene(format!("`opacity_curve` {problem}")))
    }
}

fn curve_of(numbers: &[f32], is_even: bool) -> std::result::Result<OpacityCurve, String> {
    if is_even { OpacityCurve::even(numbers) } else { OpacityCurve::new(numbers.as_chunks().0) }
}

impl Bindings {
    /// Returns a volume's curve if that is fixed, and otherwise one for until the first frame.
    pub(super) fn bind_curve(
        &mut self,
        object: usize,
        numbers: Vec<Bounded>,
        is_even: bool,
    ) -> std::result::Result<OpacityCurve, String> {
        let fixed =
            |number: &Bounded| if let Bounded::Fixed(value) = number { Some(*value as f32) } else { None };
        if let Some(values) = numbers.iter().map(fixed).collect::<Option<Vec<_>>>() {
            return curve_of(&values, is_even);
        }
        let placeholder = curve_of(&vec![PLACEHOLDER as f32; numbers.len()], is_even)?;
        self.curves.push(VaryingCurve { object, numbers, is_even });
        Ok(placeholder)
    }

    /// Returns the property's value if that is fixed, and otherwise [`PLACEHOLDER`].
    pub(super) fn bind_object(&mut self, object: usize, property: ObjectProperty, value: Bounded) -> f64 {
        if let Bounded::Fixed(value) = value {
            return value;
        }
        self.objects.push((object, property, value));
        PLACEHOLDER
    }

    /// As [`Self::bind_object`].
    pub(super) fn bind_camera(&mut self, property: CameraProperty, value: Bounded) -> f64 {
        if let Bounded::Fixed(value) = value {
            return value;
        }
        self.camera.push((property, value));
        PLACEHOLDER
    }

    /// As [`Self::bind_object`].
    pub(super) fn bind_bloom(&mut self, property: BloomProperty, value: Bounded) -> f64 {
        if let Bounded::Fixed(value) = value {
            return value;
        }
        self.bloom.push((property, value));
        PLACEHOLDER
    }

    /// As [`Self::bind_object`].
    pub(super) fn bind_clip_plane(&mut self, plane: usize, property: ClipProperty, value: Bounded) -> f64 {
        if let Bounded::Fixed(value) = value {
            return value;
        }
        self.clip_planes.push((plane, property, value));
        PLACEHOLDER
    }

    pub(super) fn moves_camera(&self) -> bool {
        !self.camera.is_empty()
    }

    /// Moves the camera. Its expressions do not read the view's inputs, which follow from it.
    pub fn update_camera(&self, inputs: &Inputs, world: &mut World) -> Result<()> {
        let Some(camera) = &mut world.camera else { return Ok(()) };
        for (property, value) in &self.camera {
            property.set(camera, value.get(inputs)?);
        }
        Ok(())
    }

    /// Fails as [`Self::update_objects`] would.
    pub fn check_objects(&self, inputs: &Inputs) -> Result<()> {
        let values =
            self.objects.iter().map(|(_, _, value)| value).chain(self.bloom.iter().map(|(_, value)| value));
        values
            .chain(self.clip_planes.iter().map(|(_, _, value)| value))
            .chain(self.curves.iter().flat_map(|curve| &curve.numbers))
            .try_for_each(|value| value.get(inputs).map(drop))
    }

    /// Sets the properties of the objects, the clip planes and the bloom for one frame.
    pub fn update_objects(&self, inputs: &Inputs, world: &mut World) -> Result<()> {
        for (object, property, value) in &self.objects {
            property.set(&mut world.objects[*object], value.get(inputs)?);
        }
        for curve in &self.curves {
            if let Geometry::Volume(volume) = &mut world.objects[curve.object].geometry {
                volume.given_curve = Some(curve.get(inputs)?);
            }
        }
        for (plane, property, value) in &self.clip_planes {
            let plane = &mut world.clip_planes[*plane];
            match *property {
                ClipProperty::Point(axis) => plane.point[axis] = value.get(inputs)?,
                ClipProperty::Normal(axis) => plane.normal[axis] = value.get(inputs)?,
            }
        }
        let Some(bloom) = &mut world.bloom else { return Ok(()) };
        for (property, value) in &self.bloom {
            let value = value.get(inputs)? as f32;
            match property {
                BloomProperty::Strength => bloom.strength = value,
                BloomProperty::Threshold => bloom.threshold = value,
            }
        }
        Ok(())
    }
}

impl ObjectProperty {
    fn set(self, object: &mut Object, value: f64) {
        let material = &mut object.material;
        let set_channel = |colour: &mut Option<[f32; 3]>, channel: usize| {
            colour.iter_mut().for_each(|colour| colour[channel] = value as f32);
        };
        match (self, &mut object.geometry) {
            (Self::Colour(channel), _) => set_channel(&mut material.colour, channel),
            (Self::BackColour(channel), _) => set_channel(&mut material.back_colour, channel),
            (Self::Roughness, _) => material.roughness = value as f32,
            (Self::Metallic, _) => material.metallic = value as f32,
            (Self::Sheen, _) => material.sheen = value as f32,
            (Self::Glow, _) => material.glow = value as f32,
            (Self::Clearcoat, _) => material.clearcoat = value as f32,
            (Self::Opacity, _) => material.opacity = value as f32,
            (Self::Width, Geometry::Points(points)) => points.width = value as f32,
            (Self::Width, Geometry::Lines(lines)) => lines.width = value as f32,
            (Self::Radius, Geometry::Spheres(spheres)) => spheres.radius = value,
            (Self::Radius, Geometry::Tubes(tubes)) => tubes.radius = value,
            (Self::Radius, Geometry::Arrows(arrows)) => arrows.radius = value,
            (Self::Scale, Geometry::Arrows(arrows)) => arrows.scale = value,
            (Self::Scale, Geometry::Splats(splats)) => splats.scale = value,
            (Self::Density, Geometry::Volume(volume)) => volume.density = Some(value),
            (Self::Slice(axis), Geometry::Volume(volume)) => volume.slices[axis] = Some(value as f32),
            (Self::Width | Self::Radius | Self::Scale | Self::Density | Self::Slice(_), _) => {}
            (Self::Range(end), _) => {
                if let Some(Scalars { range: Range::Given(ends), .. }) = &mut object.scalars {
                    ends[end] = value;
                }
            }
        }
    }
}

impl CameraProperty {
    fn set(self, camera: &mut Camera, value: f64) {
        match (self, &mut camera.projection) {
            (Self::Position(axis), _) => camera.position[axis] = value,
            (Self::Target(axis), _) => camera.target[axis] = value,
            (Self::Up(axis), _) => camera.up.iter_mut().for_each(|up| up[axis] = value),
            (Self::Fov, _) => camera.fov = value as f32,
            (Self::Span(axis), Projection::Orthographic(span)) => span[axis] = value,
            (Self::Span(_), _) => {}
        }
    }
}
