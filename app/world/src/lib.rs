//! What cugraft draws, as plain data: a [`World`] of named [`Object`]s, with a camera and lighting.
//!
//! Scene files, Python and Rust all describe a world, and the renderer reads nothing else. A world holds no
//! geometry, only [handles](BufferHandle) of buffers, so it knows nothing of devices, files or expressions.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

mod buffer;
mod calibration;
mod camera;
mod clip_plane;
pub mod colour;
mod colour_map;
mod colour_scale;
mod colouring;
mod geometry;
mod heights;
mod lighting;
mod narrowing;
mod object;
mod offset_scale;
mod opacity_curve;
mod region;
mod row_sample;
mod up;
mod volume;

use std::collections::HashMap;

pub use buffer::{BufferHandle, BufferView, Count};
pub use calibration::{Intrinsics, PoseConvention};
pub use camera::{Camera, Projection};
pub use clip_plane::ClipPlane;
pub use colour_map::ColourMap;
pub use colour_scale::{ColourHistory, ColourScale, ColourTally, listed_colours_to_unit};
pub use colouring::{ColourEncoding, Colours, Per, Range, Scalars, Texture};
pub use geometry::{
    Arrows, Geometry, Grid, Image, Indices, Lines, Points, Spheres, Splats, Triangles, Tubes, Vertices,
};
pub use heights::Heights;
pub use lighting::{Bloom, Lighting, Sky};
pub use narrowing::{InstancedNarrowing, MATRIX_LANES, Narrowing, pose_from};
pub use object::{Instances, Material, Object, Worlds};
pub use offset_scale::OffsetScale;
pub use opacity_curve::OpacityCurve;
pub use region::Region;
pub use row_sample::RowSample;
pub use up::{Up, UpConversions};
pub use volume::{Volume, VolumeMode};

/// Everything in a picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct World {
    /// In drawing order: of two surfaces at one depth, the later object's is seen, but images lie
    /// behind the rest. No two have one name.
    pub objects: Vec<Object>,
    /// The axis that points up.
    pub up: Up,
    /// Where the camera is before the user moves it. With `None`, the view is fitted to the geometry.
    pub camera: Option<Camera>,
    /// The sky, and what it does to the picture.
    pub lighting: Lighting,
    /// The glow round bright light, if there is any.
    pub bloom: Option<Bloom>,
    /// At most [`ClipPlane::MAX_COUNT`]. What any of them cuts away is not drawn.
    pub clip_planes: Vec<ClipPlane>,
    /// Written at the top of the picture, unless it is empty.
    pub title: String,
    /// The names of x, y and z, if axes with ticks stand round the geometry.
    pub axes: Option<[String; 3]>,
    /// Whether surfaces show their edges, over their dimmed faces.
    pub is_wireframe: bool,
}

impl World {
    /// The most objects in a world.
    pub const MAX_OBJECTS: usize = 100_000;

    /// The names that axes have by default.
    pub const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

    /// Whether all that is drawn is known to lie in the plane z = 0.
    pub fn is_flat(&self) -> bool {
        let is_flat = |Object { instances, geometry, .. }: &Object| {
            instances.is_none()
                && !geometry.is_medium()
                && geometry.positions().is_none_or(|it| it.words == 2)
        };
        self.visible().all(is_flat)
    }

    /// Whether its background can be left out. Haze, bloom and post steps would mix that with the geometry.
    pub fn allows_transparent_background(&self, has_post: bool) -> bool {
        !has_post && self.bloom.is_none() && self.lighting.haze.is_none()
    }

    /// Hides each object whose namesake among `earlier` was hidden. A volume also takes its namesake's edited curve,
    /// unless it is given another. `as_given` has the earlier objects as they were before any frame changed them.
    pub fn keep_edits(&mut self, earlier: &[Object], as_given: &[Object]) {
        let earlier: HashMap<_, _> = earlier.iter().zip(as_given).map(|pair| (&pair.0.name, pair)).collect();
        for object in &mut self.objects {
            let Some((namesake, given)) = earlier.get(&object.name) else { continue };
            object.is_visible &= namesake.is_visible;
            if let Geometry::Volume(new) = &mut object.geometry
                && given.geometry.as_volume().is_some_and(|old| old.given_curve == new.given_curve)
            {
                new.edited_curve = namesake.geometry.as_volume().and_then(|old| old.edited_curve.clone());
            }
        }
    }

    /// The objects that are drawn.
    pub fn visible(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| object.is_visible)
    }
}
