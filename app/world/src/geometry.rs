//! The kinds of shape that an object can have.

use crate::{BufferHandle, BufferView, Count, Heights, Volume};

/// An object's shape.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// Discs with a width in pixels.
    Points(Points),
    /// Balls with a radius in space.
    Spheres(Spheres),
    /// Segments with a width in pixels.
    Lines(Lines),
    /// Segments with a radius in space, and round ends.
    Tubes(Tubes),
    /// A shaft and a head for each vertex.
    Arrows(Arrows),
    /// A mesh.
    Triangles(Triangles),
    /// Rows of vertices, joined into a surface.
    Grid(Grid),
    /// A flat picture.
    Image(Image),
    /// A 3D field that is seen through.
    Volume(Volume),
    /// 3D Gaussians.
    Splats(Splats),
}

/// Vertices, and the primitives (points, segments or triangles) that are made of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertices {
    /// Two, three or four floats each. A fourth is ignored.
    pub positions: BufferView,
    /// How many vertices the object has. Drawing drops a primitive with an index of `max` or more.
    pub len: Count,
    /// Which vertices each primitive has.
    pub indices: Indices,
    /// How many primitives are drawn. For [`Indices::Quads`] it counts quads.
    pub primitives: Count,
}

/// Which vertices each primitive has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indices {
    /// Each primitive takes the next vertices in order.
    Sequential,
    /// A buffer has a 32-bit index for each corner.
    List(BufferHandle),
    /// Triangles only: a buffer has four indices for each quad, which is drawn as two triangles.
    Quads(BufferHandle),
    /// Lines only: the vertices are paths of this many each, at least two, and neighbours in a path are
    /// joined.
    Paths(u32),
}

/// See [`Geometry::Points`].
#[derive(Clone, Debug, PartialEq)]
pub struct Points {
    /// Their centres.
    pub vertices: Vertices,
    /// Their diameter, in pixels of a picture 1080 high.
    pub width: f32,
    /// Whether their light is added to what is behind them.
    pub is_additive: bool,
}

/// See [`Geometry::Spheres`].
#[derive(Clone, Debug, PartialEq)]
pub struct Spheres {
    /// Their centres.
    pub vertices: Vertices,
    /// Their radius, in the units of the stored positions.
    pub radius: f64,
    /// A float for each vertex, which multiplies `radius`.
    pub radii: Option<BufferHandle>,
}

/// See [`Geometry::Lines`].
#[derive(Clone, Debug, PartialEq)]
pub struct Lines {
    /// Their ends.
    pub vertices: Vertices,
    /// In pixels of a picture 1080 high.
    pub width: f32,
}

/// See [`Geometry::Tubes`].
#[derive(Clone, Debug, PartialEq)]
pub struct Tubes {
    /// Their ends.
    pub vertices: Vertices,
    /// In the units of the stored positions.
    pub radius: f64,
}

/// See [`Geometry::Arrows`].
#[derive(Clone, Debug, PartialEq)]
pub struct Arrows {
    /// Their tails, which have no indices.
    pub vertices: Vertices,
    /// The vector from each tail to its tip, as [`Vertices::positions`].
    pub vectors: BufferView,
    /// What takes those to the units of the stored positions.
    pub scale: f64,
    /// That of their shafts, in those units. With 0, each has one that suits its length.
    pub radius: f64,
}

/// See [`Geometry::Triangles`].
#[derive(Clone, Debug, PartialEq)]
pub struct Triangles {
    /// Whether each vertex is known to be finite and in use, as an isosurface's are.
    pub uses_all_vertices: bool,
    /// Their corners.
    pub vertices: Vertices,
    /// Three or four floats for each vertex. Without them, each triangle is flat.
    pub normals: Option<BufferView>,
}

/// See [`Geometry::Grid`].
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Row by row, as [`Vertices::positions`], or one float each if it has `heights`.
    pub positions: BufferView,
    /// Where it stands, if it is made of heights.
    pub heights: Option<Heights>,
    /// The vertices in a row, at least two.
    pub columns: u32,
    /// The rows, at least two.
    pub rows: u32,
    /// As [`Triangles::normals`]. Without them, each vertex's is found from its neighbours.
    pub normals: Option<BufferView>,
}

/// See [`Geometry::Image`]. It lies in the plane z = 0 and is not lit. The object's colours or scalars are
/// its cells'.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    /// Its columns and rows.
    pub size: [u32; 2],
    /// The outer corner of its first cell.
    pub low: [f64; 2],
    /// The outer corner of its last cell.
    pub high: [f64; 2],
    /// Whether neighbouring cells are blended.
    pub is_filtered: bool,
}

/// See [`Geometry::Splats`]. Without harmonics, each has the colour of its vertex. They are not lit.
#[derive(Clone, Debug, PartialEq)]
pub struct Splats {
    /// Their centres, which have no indices.
    pub vertices: Vertices,
    /// Four floats for each: w, x, y, z, of any length but 0.
    pub quaternions: BufferHandle,
    /// Three or four floats for each: the standard deviations along its own axes. A fourth is ignored.
    pub scales: BufferView,
    /// What takes those to the units of the stored positions.
    pub scale: f64,
    /// A float from 0 to 1 for each.
    pub opacities: BufferHandle,
    /// Red, green and blue for each of 1, 4, 9 or 16 real spherical harmonics. Their sum and a half is an sRGB colour.
    pub harmonics: Option<BufferView>,
}

impl Splats {
    /// The most splats in a picture, with each instance counted.
    pub const MAX_COUNT: u64 = 1 << 27;
}

impl Geometry {
    /// The most vertices in an object, and the most indices. Shaders number a buffer's words in 32 bits.
    pub const MAX_VERTICES: u64 = 1 << 30;

    /// Its kind, as a scene file's `primitive` names it.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Self::Points(_) => "points",
            Self::Spheres(_) => "spheres",
            Self::Lines(_) | Self::Tubes(_) => "lines",
            Self::Arrows(_) => "arrows",
            Self::Triangles(_) => "triangles",
            Self::Grid(_) => "grid",
            Self::Image(_) => "image",
            Self::Volume(_) => "volume",
            Self::Splats(_) => "splats",
        }
    }

    /// `None` for a grid, an image or a volume.
    pub fn vertices(&self) -> Option<&Vertices> {
        match self {
            Self::Points(Points { vertices, .. })
            | Self::Spheres(Spheres { vertices, .. })
            | Self::Lines(Lines { vertices, .. })
            | Self::Tubes(Tubes { vertices, .. })
            | Self::Arrows(Arrows { vertices, .. })
            | Self::Splats(Splats { vertices, .. })
            | Self::Triangles(Triangles { vertices, .. }) => Some(vertices),
            Self::Grid(_) | Self::Image(_) | Self::Volume(_) => None,
        }
    }

    /// `None` for an image or a volume.
    pub fn positions(&self) -> Option<BufferView> {
        match self {
            Self::Grid(grid) => Some(grid.positions),
            _ => self.vertices().map(|vertices| vertices.positions),
        }
    }

    /// Replaces its positions, unless it is an image or a volume.
    pub fn set_positions(&mut self, view: BufferView) {
        match self {
            Self::Points(Points { vertices, .. })
            | Self::Spheres(Spheres { vertices, .. })
            | Self::Lines(Lines { vertices, .. })
            | Self::Tubes(Tubes { vertices, .. })
            | Self::Arrows(Arrows { vertices, .. })
            | Self::Splats(Splats { vertices, .. })
            | Self::Triangles(Triangles { vertices, .. }) => vertices.positions = view,
            Self::Grid(grid) => grid.positions = view,
            Self::Image(_) | Self::Volume(_) => {}
        }
    }

    /// Its lengths that are in the units of the stored positions: a radius, and the scale of arrows or splats.
    pub fn lengths_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        let lengths = match self {
            Self::Spheres(Spheres { radius, .. }) | Self::Tubes(Tubes { radius, .. }) => [Some(radius), None],
            Self::Arrows(Arrows { radius, scale, .. }) => [Some(radius), Some(scale)],
            Self::Splats(Splats { scale, .. }) => [Some(scale), None],
            _ => [None, None],
        };
        lengths.into_iter().flatten()
    }

    /// The normals that it was given.
    pub fn normals(&self) -> Option<BufferView> {
        match self {
            Self::Triangles(Triangles { normals, .. }) | Self::Grid(Grid { normals, .. }) => *normals,
            _ => None,
        }
    }

    /// The grid and where it stands, if it is made of heights.
    pub fn as_heights(&self) -> Option<(&Grid, &Heights)> {
        let Self::Grid(grid) = self else { return None };
        Some((grid, grid.heights.as_ref()?))
    }

    /// The image, if it is one.
    pub fn as_image(&self) -> Option<&Image> {
        let Self::Image(image) = self else { return None };
        Some(image)
    }

    /// The volume, if it is one.
    pub fn as_volume(&self) -> Option<&Volume> {
        let Self::Volume(volume) = self else { return None };
        Some(volume)
    }

    /// The first and the last corner of an image or a volume, which has no positions.
    pub fn corners(&self) -> Option<[[f64; 3]; 2]> {
        match self {
            Self::Image(image) => Some([image.low, image.high].map(|[x, y]| [x, y, 0.0])),
            Self::Volume(volume) => Some([volume.low, volume.high]),
            _ => None,
        }
    }

    /// Whether it has no surface, and is blended along each ray: a volume or splats.
    pub fn is_medium(&self) -> bool {
        matches!(self, Self::Volume(_) | Self::Splats(_))
    }

    /// Every buffer that it names.
    pub(crate) fn buffers(&self) -> impl Iterator<Item = BufferHandle> {
        let vertices = self.vertices();
        let indices = vertices.and_then(|vertices| vertices.indices.buffer());
        let counts = vertices.into_iter().flat_map(|it| [it.len.on_device, it.primitives.on_device]);
        let only = |buffer| [buffer, None, None, None];
        let own = match self {
            Self::Spheres(spheres) => only(spheres.radii),
            Self::Arrows(arrows) => only(Some(arrows.vectors.buffer)),
            Self::Volume(volume) => only(Some(volume.samples.buffer)),
            Self::Splats(Splats { quaternions, scales, opacities, harmonics, .. }) => {
                [Some(*quaternions), Some(scales.buffer), Some(*opacities), harmonics.map(|it| it.buffer)]
            }
            _ => only(None),
        };
        let views = [self.positions(), self.normals()].map(|view| view.map(|view| view.buffer));
        views.into_iter().chain([indices]).chain(own).chain(counts).flatten()
    }
}

impl Indices {
    /// The buffer that has them, if there is one.
    pub fn buffer(self) -> Option<BufferHandle> {
        match self {
            Self::List(buffer) | Self::Quads(buffer) => Some(buffer),
            Self::Sequential | Self::Paths(_) => None,
        }
    }
}

impl Points {
    /// The width for so many points. A few are easier to see large, and many hide each other unless they are
    /// small.
    pub fn default_width(count: u64) -> f32 {
        (900.0 / (count.max(1) as f64).sqrt()).clamp(2.0, 16.0) as f32
    }
}

impl Lines {
    /// The width where none is given.
    pub const DEFAULT_WIDTH: f32 = 3.0;
}

impl Image {
    /// The middle of a cell, by its index in the rows.
    pub fn cell_centre(&self, cell: u32) -> [f64; 3] {
        let place = [cell % self.size[0], cell / self.size[0]];
        let [x, y] = self.at([0, 1].map(|axis| (f64::from(place[axis]) + 0.5) / f64::from(self.size[axis])));
        [x, y, 0.0]
    }

    /// The point that is these fractions of the way from `low` to `high`.
    pub fn at(&self, fractions: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.low[axis] + fractions[axis] * (self.high[axis] - self.low[axis]))
    }
}
