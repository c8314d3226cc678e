//! The arrays that have a value for each vertex, face or instance.

use cugraft_formats::Number;
use cugraft_world::Per;

use super::{form::Element, layout::BufferRole, names::Attribute};
use crate::arrays::Source;

/// Integers run to 255, or in `u16` to 65535, and the device judges the scale of floats.
pub(super) fn as_colours<'a>(source: &Source<'a>) -> Source<'a> {
    match source.number() {
        Number::U16 => source.clone().scaled(1.0 / 65535.0),
        Number::F64 => source.clone(),
        _ if source.is_integer() => source.clone().scaled(1.0 / 255.0),
        _ => source.clone(),
    }
}

/// What an array has for each vertex, face or instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Values {
    Normals,
    Radii,
    Vectors,
    Uv,
    Colours,
    Scalars,
    Ids,
    Quaternions,
    Scales,
    Opacities,
    Harmonics,
}

impl Values {
    /// What an attribute has, and for what if it says. `None` for one that others depend on, a texture and a count.
    pub(super) fn of(attribute: Attribute) -> Option<(Self, Option<Per>)> {
        use Attribute::*;
        Some(match attribute {
            Normals => (Self::Normals, Some(Per::Vertex)),
            Radii => (Self::Radii, Some(Per::Vertex)),
            Vectors => (Self::Vectors, Some(Per::Vertex)),
            Uv => (Self::Uv, Some(Per::Vertex)),
            Quaternions => (Self::Quaternions, Some(Per::Vertex)),
            Scales => (Self::Scales, Some(Per::Vertex)),
            Opacities => (Self::Opacities, Some(Per::Vertex)),
            Harmonics => (Self::Harmonics, Some(Per::Vertex)),
            Colours => (Self::Colours, None),
            VertexColours => (Self::Colours, Some(Per::Vertex)),
            FaceColours => (Self::Colours, Some(Per::Face)),
            InstanceColours => (Self::Colours, Some(Per::Instance)),
            Scalars => (Self::Scalars, None),
            VertexScalars => (Self::Scalars, Some(Per::Vertex)),
            FaceScalars => (Self::Scalars, Some(Per::Face)),
            InstanceScalars => (Self::Scalars, Some(Per::Instance)),
            Ids => (Self::Ids, Some(Per::Instance)),
            Vertices | Heights | Faces | Poses | Field | Image | Texture | Count | InstanceCount => {
                return None;
            }
        })
    }

    pub(super) fn role(self, per: Per) -> BufferRole {
        match self {
            Self::Normals => BufferRole::Normals,
            Self::Radii => BufferRole::Radii,
            Self::Vectors => BufferRole::Vectors,
            Self::Uv => BufferRole::Uv,
            Self::Colours if per == Per::Instance => BufferRole::InstanceColours,
            Self::Colours => BufferRole::Colours,
            Self::Scalars => BufferRole::Scalars,
            Self::Ids => BufferRole::Ids,
            Self::Quaternions => BufferRole::Quaternions,
            Self::Scales => BufferRole::Scales,
            Self::Opacities => BufferRole::Opacities,
            Self::Harmonics => BufferRole::Harmonics,
        }
    }

    /// The attribute that says what they are for.
    pub(super) fn attribute(self, per: Per) -> Attribute {
        match (self, per) {
            (Self::Normals, _) => Attribute::Normals,
            (Self::Ids, _) => Attribute::Ids,
            (Self::Radii, _) => Attribute::Radii,
            (Self::Quaternions, _) => Attribute::Quaternions,
            (Self::Scales, _) => Attribute::Scales,
            (Self::Opacities, _) => Attribute::Opacities,
            (Self::Harmonics, _) => Attribute::Harmonics,
            (Self::Uv, _) => Attribute::Uv,
            (Self::Vectors, _) => Attribute::Vectors,
            (Self::Colours, Per::Vertex) => Attribute::VertexColours,
            (Self::Colours, Per::Face) => Attribute::FaceColours,
            (Self::Colours, Per::Instance) => Attribute::InstanceColours,
            (Self::Scalars, Per::Vertex) => Attribute::VertexScalars,
            (Self::Scalars, Per::Face) => Attribute::FaceScalars,
            (Self::Scalars, Per::Instance) => Attribute::InstanceScalars,
        }
    }

    pub(super) fn elements(self) -> &'static [Element] {
        match self {
            Self::Normals | Self::Scales => &[&[3]],
            Self::Quaternions => &[&[4]],
            Self::Harmonics => &[&[1, 3], &[4, 3], &[9, 3], &[16, 3]],
            Self::Vectors => &[&[3], &[2]],
            Self::Uv => &[&[2]],
            Self::Colours => &[&[3], &[4]],
            Self::Radii | Self::Scalars | Self::Ids | Self::Opacities => &[&[]],
        }
    }

    /// The element that a shape's last axes stand for. A single number may have an axis of its own.
    pub(super) fn element(self, axes: &[usize]) -> Option<Element> {
        let axes = if axes == [1] { &[] } else { axes };
        self.elements().iter().copied().find(|element| *element == axes)
    }
}
