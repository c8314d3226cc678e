//! The builders that describe an object. They only gather: a session checks when it takes one.
//!
//! Each group of methods is written once, as a macro, for [`Properties`] and the kinds that have it.

use cugraft_world::{OpacityCurve, VolumeMode};

use super::{
    appearance::Setting,
    arguments::{Arguments, CountArgument},
    colours::{ColourMap, to_unit},
    names::{Attribute, Spelling},
};
use crate::arrays::Source;

/// Defines a method that sets an attribute's array, for each name.
macro_rules! array_methods {
    ($($(#[$doc:meta])+ $method:ident: $attribute:ident;)+) => {$(
        $(#[$doc])+
        pub fn $method(mut self, array: impl Into<Source<'a>>) -> Self {
            self.0.set_array(Attribute::$attribute, array.into());
            self
        }
    )+};
}

/// Defines a method that sets a number, for each name.
macro_rules! number_methods {
    ($($(#[$doc:meta])+ $method:ident: $setting:ident;)+) => {$(
        $(#[$doc])+
        pub fn $method(mut self, value: impl Into<f64>) -> Self {
            self.0.appearance.numbers.set(Setting::$setting, value.into());
            self
        }
    )+};
}

macro_rules! methods_of_all {
    () => {
        array_methods! {
            /// Draws a copy at each pose. The shape says what a pose is:
            ///
            /// - (N, 4, 4): a matrix that acts on column vectors, row by row, so that the position is its
            ///   last column. Its last row is ignored, but transposed matrices on the host are an error;
            /// - (N, 7): a position, then a quaternion x, y, z, w;
            /// - (N, 3): a position.
            ///
            /// One pose needs no first axis. A pose that is not finite is not drawn. With a further first axis, as
            /// long as a batch of [cameras](crate::Session::set_cameras), camera b sees poses b.
            #[doc(alias = "instances", alias = "transform")]
            poses: Poses;
            /// A colour for each pose, in sRGB. It multiplies the object's other colours.
            instance_colours: InstanceColours;
            /// A scalar for each pose, shown through the colour map.
            instance_scalars: InstanceScalars;
            /// An integer for each pose, which a picture's [ids](crate::DevicePicture::ids) have for it.
            ids: Ids;
        }

        number_methods! {
            /// From 0, which is not seen, to 1, the default.
            #[doc(alias = "transparency")]
            opacity: Opacity;
        }

        /// Whether the fourth number of each of its colours multiplies its opacity. By default it is ignored.
        pub fn alpha(mut self, uses_alpha: bool) -> Self {
            self.0.appearance.uses_alpha = Some(uses_alpha);
            self
        }

        /// Draws only the first so many poses, until the poses are next given.
        pub fn instance_count(mut self, count: usize) -> Self {
            self.0.instance_count = Some(CountArgument::Number(count));
            self
        }

        /// The colours of the scalars. The default is `viridis`.
        #[doc(alias = "cmap")]
        pub fn colour_map(mut self, map: ColourMap) -> Self {
            self.0.appearance.map = Some(map);
            self
        }

        /// The scalars at the two ends of the colour map. By default they are each frame's least and
        /// greatest.
        pub fn range(mut self, first: impl Into<f64>, last: impl Into<f64>) -> Self {
            self.0.appearance.numbers.set_vector(Setting::Range, [first.into(), last.into(), 0.0]);
            self
        }

        /// Shows a colour bar with this title.
        pub fn legend(mut self, title: impl Into<String>) -> Self {
            self.0.appearance.legend = Some(title.into());
            self
        }

        /// Makes room for at least so many rows of vertices, of faces and of poses. Buffers grow by
        /// themselves until they are [lent](crate::Session::lend), so only an object that lends any needs it.
        pub fn capacity(mut self, rows: usize) -> Self {
            self.0.capacities.push((None, rows));
            self
        }

        /// As [`capacity`](Self::capacity), for the vertices, the faces or the poses alone.
        pub fn capacity_of(mut self, attribute: Attribute, rows: usize) -> Self {
            self.0.capacities.push((Some(attribute), rows));
            self
        }

        /// Whether each number that is given is one of the session's [sliders](crate::Session::params), named
        /// such as `grains.radius`. An object whose name is empty has no prefix.
        pub fn sliders(mut self, has_sliders: bool) -> Self {
            self.0.appearance.has_sliders = Some(has_sliders);
            self
        }
    };
}

macro_rules! method_colour {
    () => {
        /// One colour for all, in sRGB from 0 to 1 or to 255. It multiplies any array of colours. With no
        /// colours at all, the colour follows height.
        #[doc(alias = "color")]
        pub fn colour(mut self, srgb: [f32; 3]) -> Self {
            self.0.appearance.numbers.set_vector(Setting::Colour, to_unit(srgb).map(f64::from));
            self
        }
    };
}

macro_rules! methods_of_material {
    () => {
        method_colour!();

        number_methods! {
            /// From 0, a mirror, to 1. The default is 0.3.
            roughness: Roughness;
            /// From 0, the default, to 1.
            metallic: Metallic;
            /// From 0, the default, to 1, at which the colour is all the light that leaves the surface.
            glow: Glow;
        }

        /// `false` shows its colours exactly, with no light, haze or tone curve.
        #[doc(alias = "unlit")]
        pub fn lit(mut self, is_lit: bool) -> Self {
            self.0.appearance.is_lit = Some(is_lit);
            self
        }
    };
}

macro_rules! methods_of_vertices {
    () => {
        array_methods! {
            /// Colours of three or four numbers, in sRGB: `u16` to 65535, other integers to 255, or floats
            /// to 1 or to 255, as their values suggest. A fourth counts only with [`alpha`](Self::alpha).
            ///
            /// Their number says whether they are for each vertex, face or pose. As many vertices as faces
            /// means vertices, and as many poses as either is an error. In an update they are for what they
            /// were for before.
            #[doc(alias = "colors")]
            colours: Colours;
            /// Numbers to show through the colour map, for each vertex, face or pose as with
            /// [`colours`](Self::colours). NaN is magenta.
            scalars: Scalars;
            /// [`colours`](Self::colours) for each vertex.
            vertex_colours: VertexColours;
            /// [`scalars`](Self::scalars) for each vertex.
            vertex_scalars: VertexScalars;
        }

        /// Draws only the first so many points, faces or paths, or vertices of a single path, until those
        /// are next given.
        pub fn count(mut self, count: usize) -> Self {
            self.0.count = Some(CountArgument::Number(count));
            self
        }
    };
}

macro_rules! methods_of_faces {
    () => {
        array_methods! {
            /// [`colours`](Self::colours) for each triangle, quad, segment or path.
            face_colours: FaceColours;
            /// [`scalars`](Self::scalars) for each triangle, quad, segment or path.
            face_scalars: FaceScalars;
        }
    };
}

macro_rules! methods_of_points {
    () => {
        array_methods! {
            /// Makes the points spheres, with a radius for each.
            radii: Radii;
        }

        number_methods! {
            /// A point's width, in pixels of a picture 1080 high. By default, the more points the smaller.
            point_size: PointSize;
        }

        /// Whether points add their light to what is behind them.
        pub fn additive(mut self, is_additive: bool) -> Self {
            self.0.appearance.is_additive = Some(is_additive);
            self
        }
    };
}

macro_rules! method_labels {
    () => {
        /// A text beside each point or arrow's tip, in front of all the geometry. An empty one is not shown.
        pub fn labels(mut self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
            self.0.appearance.labels = Some(labels.into_iter().map(Into::into).collect());
            self
        }
    };
}

macro_rules! method_radius {
    () => {
        number_methods! {
            /// A radius in space. It makes points spheres and lines tubes, and multiplies any radii.
            /// For arrows it is the shafts' radius.
            radius: Radius;
        }
    };
}

macro_rules! method_scale {
    () => {
        number_methods! {
            /// What arrows' vectors or splats' scales are multiplied by. The default is 1.
            scale: Scale;
        }
    };
}

macro_rules! methods_of_lines {
    () => {
        number_methods! {
            /// In pixels of a picture 1080 high. The default is 3.
            line_width: LineWidth;
        }
    };
}

macro_rules! methods_of_mesh {
    () => {
        array_methods! {
            /// Three numbers for each vertex.
            normals: Normals;
            /// A place in the [`texture`](Self::texture) for each vertex: from 0 to 1 across it, and then
            /// up it. Outside those, the texture repeats.
            uv: Uv;
            /// Colours of shape (H, W, 3) or (H, W, 4), with the first row at the top, such as those of a
            /// [`Picture`](cugraft_formats::Picture). They multiply the mesh's other colours.
            texture: Texture;
        }

        /// Whether triangles and quads are left out where their corners are seen to run clockwise.
        #[doc(alias = "backface_culling", alias = "single_sided")]
        pub fn cull(mut self, culls_backs: bool) -> Self {
            self.0.appearance.culls_backs = Some(culls_backs);
            self
        }
    };
}

macro_rules! methods_of_isosurface {
    () => {
        number_methods! {
            /// The field's value at its surface. The default is 0, or 0.5 for booleans.
            level: Level;
        }
    };
}

macro_rules! methods_of_volume {
    () => {
        number_methods! {
            /// The extinction in a unit of length where the opacity curve is 1, as it is at the top of the range by
            /// default. Without it, the volume's longest side has an optical depth of 12 there.
            density: Density;
            /// Shows the plane that is this share of the way along x, from 0 to 1, in place of the emission.
            slice_x: SliceX;
            /// Likewise for y.
            slice_y: SliceY;
            /// Likewise for z.
            slice_z: SliceZ;
        }

        /// How a volume is shown. The default is its emission, or its slices if it is given any.
        pub fn mode(mut self, mode: VolumeMode) -> Self {
            self.0.appearance.mode = Some(mode);
            self
        }

        /// Straight lines between points, in order. Each is a share of the [range](Self::range) and an opacity, both
        /// from 0 to 1. By default emission rises from 0 to 1 over the range, and maxima and slices are opaque.
        #[doc(alias = "transfer_function")]
        pub fn opacity_curve(mut self, points: &[[f32; 2]]) -> Self {
            self.0.appearance.curve = Some(OpacityCurve::new(points));
            self
        }
    };
}

macro_rules! method_harmonics {
    () => {
        array_methods! {
            /// Splats' colours as real spherical harmonics of shape (N, K, 3), where K is 1, 4, 9 or 16. Their sum and a
            /// half is an sRGB colour.
            harmonics: Harmonics;
        }
    };
}

macro_rules! method_smooth {
    () => {
        /// Whether a mesh that has no normals gets smooth ones, or the samples of an image or a volume are
        /// interpolated. Only a volume is smooth by default.
        pub fn smooth(mut self, is_smooth: bool) -> Self {
            self.0.appearance.is_smooth = Some(is_smooth);
            self
        }
    };
}

macro_rules! method_bounds {
    () => {
        /// The lowest and the highest corner: x, y and z of a field's outermost samples, or x and y of an
        /// image's outer edges. For [heights](Mesh::heights) they are the places of the first and the last.
        /// An image with the greater y first has its first row at the least y.
        pub fn bounds<T: Copy + Into<f64>>(mut self, low: &[T], high: &[T]) -> Self {
            let widened = |corner: &[T]| corner.iter().map(|&it| it.into()).collect();
            self.0.appearance.bounds = Some([widened(low), widened(high)]);
            self
        }
    };
}

/// Any of an object's arrays and settings: a [change](crate::Session::update) to one, or all of
/// [a new one](crate::Object::new).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Properties<'a>(pub(super) Arguments<'a>);

impl<'a> Properties<'a> {
    /// None at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets any attribute. A count that is given so is an array of one integer, and may stay on the GPU.
    pub fn array(mut self, attribute: Attribute, array: impl Into<Source<'a>>) -> Self {
        self.0.set_array(attribute, array.into());
        self
    }

    /// Whose names the object's errors and sliders use.
    #[doc(hidden)]
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.0.appearance.spelling = Some(spelling);
        self
    }

    array_methods! {
        /// The positions of [`Points`], [`Lines`], a [`Mesh`] or [`Splats`].
        vertices: Vertices;
        /// The [heights](Mesh::heights) of a grid.
        heights: Heights;
        /// The indices of [`Lines`] or a [`Mesh`].
        faces: Faces;
        /// The vectors of [`Arrows`], from each tail to its tip.
        vectors: Vectors;
        /// The samples of an [`Isosurface`] or a [`Volume`].
        field: Field;
        /// The rotations of [`Splats`].
        quaternions: Quaternions;
        /// Their standard deviations.
        scales: Scales;
        /// Their opacities.
        opacities: Opacities;
        /// The cells of an [`Image`].
        image: Image;
    }

    methods_of_vertices!();
    methods_of_faces!();
    methods_of_points!();
    methods_of_lines!();
    method_scale!();
    method_labels!();
    method_radius!();
    methods_of_mesh!();
    methods_of_isosurface!();
    methods_of_volume!();
    method_harmonics!();
    method_smooth!();
    method_bounds!();
    methods_of_material!();
    methods_of_all!();
}

/// Points, or with a radius spheres. A position that is not finite is not drawn.
#[derive(Clone, Debug)]
#[must_use]
pub struct Points<'a>(pub(super) Arguments<'a>);

impl<'a> Points<'a> {
    /// `vertices` has shape (N, 3) or (N, 2).
    pub fn new(vertices: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().vertices(vertices).0)
    }

    methods_of_points!();
    method_labels!();
    method_radius!();
    methods_of_vertices!();
    methods_of_material!();
    methods_of_all!();
}

/// An arrow from each point. Without a radius, each is as thick as suits its length.
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "quiver", alias = "glyphs")]
pub struct Arrows<'a>(pub(super) Arguments<'a>);

impl<'a> Arrows<'a> {
    /// `vertices` are their tails, and `vectors` lead to their tips. Each has shape (N, 3) or (N, 2).
    pub fn new(vertices: impl Into<Source<'a>>, vectors: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().vertices(vertices).vectors(vectors).0)
    }

    method_scale!();
    method_labels!();
    method_radius!();
    methods_of_vertices!();
    methods_of_material!();
    methods_of_all!();
}

/// Segments between vertices, with a width in pixels, or with a radius round tubes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Lines<'a>(pub(super) Arguments<'a>);

impl<'a> Lines<'a> {
    /// `vertices` has shape (N, 3) or (N, 2). `pairs` has integers of shape (M, 2), or flat.
    pub fn new(vertices: impl Into<Source<'a>>, pairs: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().vertices(vertices).faces(pairs).0)
    }

    /// Joins each vertex to the next in its path. The shape is (paths, steps, 3), or (steps, 3) for one path.
    #[doc(alias = "polyline", alias = "trajectories")]
    pub fn paths(vertices: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().vertices(vertices).0)
    }

    methods_of_lines!();
    method_radius!();
    methods_of_vertices!();
    methods_of_faces!();
    methods_of_material!();
    methods_of_all!();
}

/// A surface of triangles or quads. A face with an index outside the vertices is not drawn.
#[derive(Clone, Debug)]
#[must_use]
pub struct Mesh<'a>(pub(super) Arguments<'a>);

impl<'a> Mesh<'a> {
    /// `vertices` has shape (N, 3) or (N, 2). `faces` has integers of shape (M, 3) or (M, 4), or is a flat
    /// list of triangles' corners.
    pub fn new(vertices: impl Into<Source<'a>>, faces: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().vertices(vertices).faces(faces).0)
    }

    /// Joins vertices of shape (rows, columns, 3) to their neighbours. It is always smooth.
    pub fn grid(vertices: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().vertices(vertices).0)
    }

    /// A grid of shape (rows, columns), which rises along the axis that is [up](crate::Session::set_up). Columns run
    /// along x. By default its longer side runs from -1 to 1, and its heights are also its scalars.
    #[doc(alias = "heightmap", alias = "terrain", alias = "surface")]
    pub fn heights(heights: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().heights(heights).0)
    }

    methods_of_mesh!();
    method_bounds!();
    method_smooth!();
    methods_of_vertices!();
    methods_of_faces!();
    methods_of_material!();
    methods_of_all!();
}

/// The surface at which a field has its level. Lower values are inside.
///
/// It is extracted before the first frame after a change, or before every frame once the field is lent, and
/// the host waits for its size.
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "marching_cubes")]
pub struct Isosurface<'a>(pub(super) Arguments<'a>);

impl<'a> Isosurface<'a> {
    /// `field` has shape (X, Y, Z). By default its longest side runs from -1 to 1.
    pub fn new(field: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().field(field).0)
    }

    array_methods! {
        /// A second field of the same shape, whose values on the surface are shown through the colour map.
        scalars: Scalars;
    }

    methods_of_isosurface!();
    method_bounds!();
    methods_of_material!();
    methods_of_all!();
}

/// An unlit picture in the plane z = 0, with its first row at the greatest y. Where it is the only visible
/// object and there is no camera, it fills the view.
#[derive(Clone, Debug)]
#[must_use]
pub struct Image<'a>(pub(super) Arguments<'a>);

impl<'a> Image<'a> {
    /// `cells` has scalars of shape (H, W), or colours of shape (H, W, 3) or (H, W, 4). By default it reaches
    /// from the origin to (W, H).
    pub fn new(cells: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().image(cells).0)
    }

    method_smooth!();
    method_bounds!();
    methods_of_all!();
}

/// A 3D field that gives off the colours of its values, and absorbs what is behind. NaN is empty.
///
/// Its buffers keep the order of the array that it is made with: z runs fastest if it runs faster than x there, and
/// otherwise [x does](crate::ObjectInfo::is_x_fastest).
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "voxels", alias = "ray_marching")]
pub struct Volume<'a>(pub(super) Arguments<'a>);

impl<'a> Volume<'a> {
    /// `field` has scalars of shape (X, Y, Z), or colours of shape (X, Y, Z, 4) whose alpha is the opacity. With
    /// (X, Y, Z, 3), the brightest channel is. By default its longest side runs from -1 to 1.
    pub fn new(field: impl Into<Source<'a>>) -> Self {
        Self(Properties::new().field(field).0)
    }

    array_methods! {
        /// sRGB colours of shape (X, Y, Z, 3), in place of the colour map's.
        #[doc(alias = "colors")]
        colours: Colours;
    }

    /// Whether the main light falls on it, so that it shadows itself. By default its colours are shown exactly.
    pub fn lit(mut self, is_lit: bool) -> Self {
        self.0.appearance.is_lit = Some(is_lit);
        self
    }

    methods_of_volume!();
    method_smooth!();
    method_bounds!();
    method_colour!();
    methods_of_all!();
}

/// 3D Gaussians, as Gaussian splatting trains them. They are not lit.
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "gaussians", alias = "3dgs")]
pub struct Splats<'a>(pub(super) Arguments<'a>);

impl<'a> Splats<'a> {
    /// `means` has shape (N, 3). `quaternions` has (N, 4), as w, x, y, z of any length but 0. `scales` has the standard
    /// deviations, of shape (N, 3). `opacities` has a number from 0 to 1 for each.
    pub fn new(
        means: impl Into<Source<'a>>,
        quaternions: impl Into<Source<'a>>,
        scales: impl Into<Source<'a>>,
        opacities: impl Into<Source<'a>>,
    ) -> Self {
        Self(Properties::new().vertices(means).quaternions(quaternions).scales(scales).opacities(opacities).0)
    }

    method_harmonics!();
    method_scale!();
    methods_of_vertices!();
    method_colour!();
    methods_of_all!();
}
