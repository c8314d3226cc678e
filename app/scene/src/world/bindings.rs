//! Binds the properties of a scene's world to expressions that are evaluated in every frame.

use cugraft_error::Result;
use cugraft_world::{Camera, Geometry, Object, Projection, Range, World};

use crate::{bounded::Bounded, expression::Inputs};

/// What a property that varies holds until the first frame. It is in the range of every one.
const PLACEHOLDER: f32 = 1.0;

/// A number in an [`Object`]. An index picks a part of a vector.
#[derive(Clone, Copy)]
pub(super) enum ObjectProperty {
    Colour(usize),
    BackColour(usize),
    Roughness,
    Metallic,
    Sheen,
    Glow,
    Width,
    Radius,
    Range(usize),
}

/// A number in a [`Camera`].
#[derive(Clone, Copy)]
pub(super) enum CameraProperty {
    Position(usize),
    Target(usize),
    Fov,
    Span(usize),
}

/// The properties that change from frame to frame. The scene's objects must be the first in the world.
#[derive(Default)]
pub struct Bindings {
    /// Each with its object's index.
    objects: Vec<(usize, ObjectProperty, Bounded)>,
    camera: Vec<(CameraProperty, Bounded)>,
}

impl Bindings {
    /// Returns the property's value if that is fixed, and otherwise [`PLACEHOLDER`].
    pub(super) fn bind_object(&mut self, object: usize, property: ObjectProperty, value: Bounded) -> f32 {
        if let Bounded::Fixed(value) = value {
            return value;
        }
        self.objects.push((object, property, value));
        PLACEHOLDER
    }

    /// As [`Self::bind_object`].
    pub(super) fn bind_camera(&mut self, property: CameraProperty, value: Bounded) -> f32 {
        if let Bounded::Fixed(value) = value {
            return value;
        }
        self.camera.push((property, value));
        PLACEHOLDER
    }

    /// Moves the camera. Its expressions do not read the view's inputs, which follow from it.
    pub fn update_camera(&self, inputs: &Inputs, world: &mut World) -> Result<()> {
        let Some(camera) = &mut world.camera else { return Ok(()) };
        for (property, value) in &self.camera {
            let value = value.get(inputs)?;
            if let Some(number) = property.of(camera) {
                *number = value;
            }
        }
        Ok(())
    }

    /// Fails as [`Self::update_objects`] would.
    pub fn check_objects(&self, inputs: &Inputs) -> Result<()> {
        self.objects.iter().try_for_each(|(_, _, value)| value.get(inputs).map(drop))
    }

    /// Sets the objects' properties for one frame.
    pub fn update_objects(&self, inputs: &Inputs, world: &mut World) -> Result<()> {
        for (object, property, value) in &self.objects {
            let value = value.get(inputs)?;
            if let Some(number) = property.of(&mut world.objects[*object]) {
                *number = value;
            }
        }
        Ok(())
    }
}

impl ObjectProperty {
    fn of(self, object: &mut Object) -> Option<&mut f32> {
        let material = &mut object.material;
        Some(match (self, &mut object.geometry) {
            (Self::Colour(channel), _) => &mut material.colour.as_mut()?[channel],
            (Self::BackColour(channel), _) => &mut material.back_colour.as_mut()?[channel],
            (Self::Roughness, _) => &mut material.roughness,
            (Self::Metallic, _) => &mut material.metallic,
            (Self::Sheen, _) => &mut material.sheen,
            (Self::Glow, _) => &mut material.glow,
            (Self::Width, Geometry::Points(points)) => &mut points.width,
            (Self::Width, Geometry::Lines(lines)) => &mut lines.width,
            (Self::Radius, Geometry::Spheres(spheres)) => &mut spheres.radius,
            (Self::Width | Self::Radius, _) => return None,
            (Self::Range(end), _) => match &mut object.scalars.as_mut()?.range {
                Range::Given(ends) => &mut ends[end],
                Range::Automatic => return None,
            },
        })
    }
}

impl CameraProperty {
    fn of(self, camera: &mut Camera) -> Option<&mut f32> {
        match (self, &mut camera.projection) {
            (Self::Position(axis), _) => Some(&mut camera.position[axis]),
            (Self::Target(axis), _) => Some(&mut camera.target[axis]),
            (Self::Fov, _) => Some(&mut camera.fov),
            (Self::Span(axis), Projection::Orthographic(span)) => Some(&mut span[axis]),
            (Self::Span(_), Projection::Perspective) => None,
        }
    }
}
