//! The kinds of object, their arrays, and what messages call them.

use std::borrow::Cow;

/// What an [`Object`](crate::Object) is. Each kind has a builder of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObjectKind {
    /// Points or spheres.
    Points,
    /// Segments or paths.
    Lines,
    /// An arrow at each point.
    Arrows,
    /// Triangles, quads or a grid.
    Mesh,
    /// The level set of a field.
    Isosurface,
    /// A flat picture of scalars or colours.
    Image,
    /// A 3D field that is seen through.
    Volume,
    /// 3D Gaussians.
    Splats,
}

/// One of an object's arrays. [`Properties`](crate::Properties) has a method for each, which gives its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// The positions.
    Vertices,
    /// The indices of segments, triangles or quads.
    Faces,
    /// A direction for each vertex.
    Normals,
    /// A radius for each point.
    Radii,
    /// The vector from each arrow's tail to its tip.
    Vectors,
    /// A place in the texture for each vertex.
    Uv,
    /// A picture on a mesh.
    Texture,
    /// Colours for each vertex, face or instance, as their number says.
    Colours,
    /// Scalars for each vertex, face or instance, as their number says.
    Scalars,
    /// A colour for each vertex.
    VertexColours,
    /// A scalar for each vertex.
    VertexScalars,
    /// A colour for each face, segment or path.
    FaceColours,
    /// A scalar for each face, segment or path.
    FaceScalars,
    /// A colour for each pose.
    InstanceColours,
    /// A scalar for each pose.
    InstanceScalars,
    /// Where each instance stands.
    Poses,
    /// The samples of an isosurface or a volume.
    Field,
    /// An image's cells.
    Image,
    /// One integer: how many points or faces are drawn.
    Count,
    /// One integer: how many instances are drawn.
    InstanceCount,
    /// An integer for each pose, which a picture's [ids](crate::DevicePicture::ids) have.
    Ids,
    /// A grid's heights, in place of its vertices.
    Heights,
    /// The rotation of each splat.
    Quaternions,
    /// The standard deviations of each splat.
    Scales,
    /// The opacity of each splat.
    Opacities,
    /// The spherical harmonics of each splat's colour.
    Harmonics,
}

impl Attribute {
    /// Every attribute.
    #[doc(hidden)]
    pub const ALL: &[Self] = &[
        Self::Vertices,
        Self::Faces,
        Self::Normals,
        Self::Radii,
        Self::Vectors,
        Self::Uv,
        Self::Texture,
        Self::Colours,
        Self::Scalars,
        Self::VertexColours,
        Self::VertexScalars,
        Self::FaceColours,
        Self::FaceScalars,
        Self::InstanceColours,
        Self::InstanceScalars,
        Self::Poses,
        Self::Field,
        Self::Image,
        Self::Count,
        Self::InstanceCount,
        Self::Ids,
        Self::Heights,
        Self::Quaternions,
        Self::Scales,
        Self::Opacities,
        Self::Harmonics,
    ];

    /// The name of its method or keyword.
    #[doc(hidden)]
    pub fn name(self, spelling: Spelling) -> &'static str {
        match self {
            Self::Vertices => "vertices",
            Self::Faces => "faces",
            Self::Normals => "normals",
            Self::Radii => "radii",
            Self::Vectors => "vectors",
            Self::Uv => "uv",
            Self::Texture => "texture",
            Self::Colours => spelling.pick("colours", "colors"),
            Self::Scalars => "scalars",
            Self::VertexColours => spelling.pick("vertex_colours", "vertex_colors"),
            Self::VertexScalars => "vertex_scalars",
            Self::FaceColours => spelling.pick("face_colours", "face_colors"),
            Self::FaceScalars => "face_scalars",
            Self::InstanceColours => spelling.pick("instance_colours", "instance_colors"),
            Self::InstanceScalars => "instance_scalars",
            Self::Poses => "poses",
            Self::Field => "field",
            Self::Image => "image",
            Self::Count => "count",
            Self::InstanceCount => "instance_count",
            Self::Ids => "ids",
            Self::Heights => "heights",
            Self::Quaternions if spelling == Spelling::Python => "quats",
            Self::Quaternions => "quaternions",
            Self::Scales => "scales",
            Self::Opacities => "opacities",
            Self::Harmonics if spelling == Spelling::Python => "colors",
            Self::Harmonics => "harmonics",
        }
    }
}

/// Whose names an object's errors and sliders use. A binding sets it, so that it need not reword them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(hidden)]
pub enum Spelling {
    /// This crate's methods: `colours`, `colour_map`, `capacity`.
    #[default]
    Rust,
    /// The Python package's keywords: `colors`, `cmap`, `capacity=`.
    Python,
    /// The C header's: Python's, but with this crate's names for the arrays of splats.
    C,
}

impl Spelling {
    pub(super) fn pick(self, rust: &'static str, python: &'static str) -> &'static str {
        match self {
            Self::Rust => rust,
            Self::Python | Self::C => python,
        }
    }
}

/// What a message calls an object.
pub(super) fn quoted(name: &str) -> Cow<'static, str> {
    if name.is_empty() { "the object".into() } else { format!("`{name}`").into() }
}

/// A shape as NumPy prints it.
pub(super) fn shape_text(shape: &[usize]) -> String {
    match shape {
        [only] => format!("({only},)"),
        _ => format!("({})", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    }
}
