//! One named thing in a picture.

use std::sync::Arc;

use crate::{BufferHandle, BufferView, Colours, Count, Geometry, OffsetScale, Scalars, Splats, Texture};

/// A shape, where it stands, and how it looks.
///
/// A surface's colour is the product of the material's, `colours`, `scalars` and the instances' colours. With
/// none of them, the colour follows height.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// What users and messages call it.
    pub name: String,
    /// A hidden object is not drawn or exported, and does not count towards the fitted view.
    pub is_visible: bool,
    /// Its shape.
    pub geometry: Geometry,
    /// With `None`, it is drawn once, where its positions say.
    pub instances: Option<Instances>,
    /// Takes its stored positions, after any pose, to the world's coordinates.
    pub coordinates: OffsetScale<3>,
    /// For each vertex or face.
    pub colours: Option<Colours>,
    /// For each vertex, face or instance.
    pub scalars: Option<Scalars>,
    /// For a mesh or a grid.
    pub texture: Option<Texture>,
    /// A text beside each of its first points, spheres or arrows, in each instance.
    pub labels: Option<Arc<[String]>>,
    /// How it takes the light.
    pub material: Material,
}

/// The copies of an object. They share its buffers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instances {
    /// For each, the floats that take it from the object's space to the world's. The number of words says
    /// which:
    ///
    /// - 16: a matrix that acts on column vectors, row by row. Its last row is ignored.
    /// - 7: a position, then a quaternion x, y, z, w of any length but 0.
    /// - 3 or 4: a position. A fourth is ignored.
    ///
    /// An instance whose pose is not finite is not drawn.
    pub poses: BufferView,
    /// How many are drawn.
    pub count: Count,
    /// One for each instance, so its `per` is [`Per::Instance`](crate::Per::Instance).
    pub colours: Option<Colours>,
    /// A 32-bit integer for each, which a picture's ids have in place of the object's number.
    pub ids: Option<BufferHandle>,
    /// With `None`, every camera sees the same poses.
    pub worlds: Option<Worlds>,
}

/// Poses for each camera of a batch, one set after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Worlds {
    /// How many sets there are.
    pub count: u32,
    /// The poses in each.
    pub stride: u32,
}

/// How a surface takes the light. Colours are linear, and the other numbers run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    /// One colour for all.
    pub colour: Option<[f32; 3]>,
    /// Takes its place on the side of a surface from which the corners run clockwise.
    pub back_colour: Option<[f32; 3]>,
    /// 0 is a mirror.
    pub roughness: f32,
    /// 0 is plastic or water.
    pub metallic: f32,
    /// How much it brightens at grazing angles, as cloth does.
    pub sheen: f32,
    /// At 1, the colour is all the light that leaves the surface, but for that of `clearcoat`.
    pub glow: f32,
    /// How much of its highlights and reflections it keeps when it glows.
    pub clearcoat: f32,
    /// If not, its colours are shown exactly.
    pub is_lit: bool,
    /// At 0 it is not seen.
    pub opacity: f32,
    /// Whether the fourth numbers of the object's colours multiply that.
    pub uses_alpha: bool,
    /// Whether a mesh's faces are left out where their backs are seen.
    pub culls_backs: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            colour: None,
            back_colour: None,
            roughness: 0.3,
            metallic: 0.0,
            sheen: 0.0,
            glow: 0.0,
            clearcoat: 0.0,
            is_lit: true,
            opacity: 1.0,
            uses_alpha: false,
            culls_backs: false,
        }
    }
}

impl Material {
    /// Whether anything may show through it.
    pub fn is_transparent(&self) -> bool {
        self.opacity < 1.0 || self.uses_alpha
    }

    /// What the front's other colours are multiplied by.
    pub fn tint(&self) -> [f32; 3] {
        self.colour.unwrap_or([1.0; 3])
    }
}

impl Object {
    /// A visible object with no instances, no colours and the default material.
    pub fn new(name: impl Into<String>, geometry: Geometry) -> Self {
        Self {
            name: name.into(),
            is_visible: true,
            geometry,
            instances: None,
            coordinates: OffsetScale::IDENTITY,
            colours: None,
            scalars: None,
            texture: None,
            labels: None,
            material: Material::default(),
        }
    }

    /// Whether anything says what colour it is.
    pub fn has_colours(&self) -> bool {
        self.material.colour.is_some()
            || self.colours.is_some()
            || self.scalars.is_some()
            || self.texture.is_some()
            || matches!(self.geometry, Geometry::Splats(Splats { harmonics: Some(_), .. }))
            || self.instances.is_some_and(|instances| instances.colours.is_some())
    }

    /// Every buffer that it names.
    pub fn buffers(&self) -> impl Iterator<Item = BufferHandle> {
        let colours = [self.colours, self.instances.and_then(|instances| instances.colours)];
        let others = [
            self.scalars.as_ref().map(|scalars| scalars.buffer),
            self.instances.map(|instances| instances.poses.buffer),
            self.instances.and_then(|instances| instances.count.on_device),
            self.instances.and_then(|instances| instances.ids),
            self.texture.map(|texture| texture.uv.buffer),
            self.texture.map(|texture| texture.texels.buffer),
        ];
        let colours = colours.map(|colours| colours.map(|colours| colours.view.buffer));
        self.geometry.buffers().chain(colours.into_iter().chain(others).flatten())
    }
}
