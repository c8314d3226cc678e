//! The kinds of draw, and sets of them.

use cugraft_shaders as shaders;
use cugraft_world::{Geometry, Indices, Object};

/// What a draw's primitives are. Each has the number that the shaders know it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub(crate) enum Kind {
    Points = shaders::POINTS,
    AdditivePoints = shaders::ADDITIVE_POINTS,
    Spheres = shaders::SPHERES,
    Lines = shaders::LINES,
    Triangles = shaders::TRIANGLES,
    Quads = shaders::QUADS,
    Grid = shaders::GRID,
    Image = shaders::IMAGE,
    Tubes = shaders::TUBES,
    Arrows = shaders::ARROWS,
    Splats = shaders::SPLATS,
    Volume = shaders::VOLUME,
}

impl Kind {
    const ALL: [Self; 12] = [
        Self::Points,
        Self::AdditivePoints,
        Self::Spheres,
        Self::Lines,
        Self::Triangles,
        Self::Quads,
        Self::Grid,
        Self::Image,
        Self::Tubes,
        Self::Arrows,
        Self::Splats,
        Self::Volume,
    ];

    fn of(geometry: &Geometry) -> Self {
        match geometry {
            Geometry::Points(points) if points.is_additive => Self::AdditivePoints,
            Geometry::Points(_) => Self::Points,
            Geometry::Spheres(_) => Self::Spheres,
            Geometry::Lines(_) => Self::Lines,
            Geometry::Triangles(mesh) if matches!(mesh.vertices.indices, Indices::Quads(_)) => Self::Quads,
            Geometry::Triangles(_) => Self::Triangles,
            Geometry::Tubes(_) => Self::Tubes,
            Geometry::Arrows(_) => Self::Arrows,
            Geometry::Grid(_) => Self::Grid,
            Geometry::Image(_) => Self::Image,
            Geometry::Splats(_) => Self::Splats,
            Geometry::Volume(_) => Self::Volume,
        }
    }

    /// Whether it goes into the visibility buffer.
    pub(crate) fn is_solid(self) -> bool {
        self != Self::AdditivePoints && !self.is_medium()
    }

    pub(crate) fn is_medium(self) -> bool {
        matches!(self, Self::Splats | Self::Volume)
    }

    /// Whether its shapes are triangles.
    pub(crate) fn has_triangles(self) -> bool {
        self.is_mesh() || matches!(self, Self::Lines | Self::Image)
    }

    /// Whether its shapes are round, and are met by each sample's ray.
    pub(crate) fn is_ray_cast(self) -> bool {
        self == Self::Spheres || self.is_rod()
    }

    /// Whether its shapes are tubes or arrows.
    pub(crate) fn is_rod(self) -> bool {
        matches!(self, Self::Tubes | Self::Arrows)
    }

    /// Whether its triangles have vertices for corners, and may be many to a vertex.
    pub(crate) fn is_mesh(self) -> bool {
        matches!(self, Self::Triangles | Self::Quads | Self::Grid)
    }

    pub(crate) fn shapes_in_primitive(self) -> u64 {
        if self.has_triangles() && self != Self::Triangles { 2 } else { 1 }
    }
}

/// All about an object that decides its pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variant {
    pub(crate) kind: Kind,
    pub(crate) is_instanced: bool,
}

impl Variant {
    pub(crate) fn of(object: &Object) -> Self {
        Self { kind: Kind::of(&object.geometry), is_instanced: object.instances.is_some() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct VariantSet {
    plain: u32,
    instanced: u32,
}

impl VariantSet {
    pub(crate) fn insert(&mut self, variant: Variant) {
        let kinds = if variant.is_instanced { &mut self.instanced } else { &mut self.plain };
        *kinds |= variant.kind as u32;
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { plain: self.plain | other.plain, instanced: self.instanced | other.instanced }
    }

    /// Without additive points and media.
    pub(crate) fn solid(self) -> Self {
        let solid = !(shaders::ADDITIVE_POINTS | shaders::SPLATS | shaders::VOLUME);
        Self { plain: self.plain & solid, instanced: self.instanced & solid }
    }

    /// As [`shaders::SpecializationConstants::kinds`].
    pub(crate) fn kinds(self) -> u32 {
        self.plain | self.instanced
    }

    pub(crate) fn has(self, kind: Kind) -> bool {
        self.kinds() & kind as u32 != 0
    }

    pub(crate) fn has_solid(self) -> bool {
        self.solid().kinds() != 0
    }

    pub(crate) fn has_triangles(self) -> bool {
        Kind::ALL.into_iter().any(|kind| kind.has_triangles() && self.has(kind))
    }

    pub(crate) fn has_instances(self) -> bool {
        self.instanced != 0
    }

    pub(crate) fn has_instanced_media(self) -> bool {
        self.instanced & (shaders::SPLATS | shaders::VOLUME) != 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Variant> {
        [(self.plain, false), (self.instanced, true)].into_iter().flat_map(|(kinds, is_instanced)| {
            let members = Kind::ALL.into_iter().filter(move |&kind| kinds & kind as u32 != 0);
            members.map(move |kind| Variant { kind, is_instanced })
        })
    }
}
