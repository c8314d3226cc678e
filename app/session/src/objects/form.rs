//! An object's form: its kind, narrowed by the shapes of its vertices and faces.

use cugraft_error::{Error, ErrorExt, Result};

use super::names::{Attribute, ObjectKind, Spelling, shape_text};

/// The shape of one element of an array, which follows the axes that run over vertices, faces or instances.
pub(super) type Element = &'static [usize];

/// It is fixed when an object is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Points,
    Arrows,
    /// Lines between pairs of vertices.
    Segments,
    /// Lines along each row of (paths, steps) vertices.
    Paths,
    /// One line through all the vertices.
    Polyline,
    Triangles,
    Quads,
    Grid,
    /// A grid that has only a height for each vertex.
    Heights,
    Field,
    Image,
    Volume,
    Splats,
}

impl Form {
    /// The array that every object of this form has.
    pub(super) fn main_attribute(self) -> Attribute {
        match self {
            Self::Field | Self::Volume => Attribute::Field,
            Self::Image => Attribute::Image,
            Self::Heights => Attribute::Heights,
            _ => Attribute::Vertices,
        }
    }

    /// `shape_of` gives the shape of each array that the object has.
    pub(super) fn of<'a>(
        kind: ObjectKind,
        shape_of: impl Fn(Attribute) -> Option<&'a [usize]>,
    ) -> Result<Self> {
        let attribute = match kind {
            ObjectKind::Isosurface | ObjectKind::Volume => Attribute::Field,
            ObjectKind::Image => Attribute::Image,
            ObjectKind::Mesh if shape_of(Attribute::Heights).is_some() => return Ok(Self::Heights),
            _ => Attribute::Vertices,
        };
        let missing =
            || Error::input(format!("this kind of object needs `{}`", attribute.name(Spelling::Rust)));
        let main = shape_of(attribute).ok_or_else(missing)?;
        Ok(match (kind, main.len(), shape_of(Attribute::Faces)) {
            (ObjectKind::Points, ..) => Self::Points,
            (ObjectKind::Arrows, ..) => Self::Arrows,
            (ObjectKind::Isosurface, ..) => Self::Field,
            (ObjectKind::Image, ..) => Self::Image,
            (ObjectKind::Volume, ..) => Self::Volume,
            (ObjectKind::Splats, ..) => Self::Splats,
            (ObjectKind::Lines, 3, _) => Self::Paths,
            (ObjectKind::Lines, _, None) => Self::Polyline,
            (ObjectKind::Lines, _, Some(_)) => Self::Segments,
            (ObjectKind::Mesh, 3, _) => Self::Grid,
            (ObjectKind::Mesh, _, Some([_, 4])) => Self::Quads,
            (ObjectKind::Mesh, _, Some([_, 3] | [_])) => Self::Triangles,
            (ObjectKind::Mesh, _, Some(faces)) => {
                return Err(misshapen("faces", "(M, 3) for triangles or (M, 4) for quads", faces));
            }
            (ObjectKind::Mesh, _, None) => {
                return Err(Error::input(format!(
                    "a mesh needs `faces`, `heights`, or a grid of `vertices` of shape (rows, columns, 3), not {}",
                    shape_text(main)
                )));
            }
        })
    }

    pub(super) fn kind(self) -> ObjectKind {
        match self {
            Self::Points => ObjectKind::Points,
            Self::Arrows => ObjectKind::Arrows,
            Self::Segments | Self::Paths | Self::Polyline => ObjectKind::Lines,
            Self::Triangles | Self::Quads | Self::Grid | Self::Heights => ObjectKind::Mesh,
            Self::Field => ObjectKind::Isosurface,
            Self::Image => ObjectKind::Image,
            Self::Volume => ObjectKind::Volume,
            Self::Splats => ObjectKind::Splats,
        }
    }

    /// Whether its main array has positions.
    pub(super) fn has_vertices(self) -> bool {
        self.main_attribute() == Attribute::Vertices
    }

    /// Whether its main array has samples on a 3D grid.
    pub(super) fn has_field(self) -> bool {
        self.main_attribute() == Attribute::Field
    }

    /// The arrays that it must have besides that.
    pub(super) fn required(self) -> &'static [Attribute] {
        match self {
            Self::Arrows => &[Attribute::Vectors],
            Self::Splats => &[Attribute::Quaternions, Attribute::Scales, Attribute::Opacities],
            _ => &[],
        }
    }

    /// Whether it has an array of faces.
    pub(super) fn is_indexed(self) -> bool {
        matches!(self, Self::Segments | Self::Triangles | Self::Quads)
    }

    /// Whether all of its vertices are always drawn, so that it has neither a count nor spare rows.
    pub(super) fn is_dense(self) -> bool {
        matches!(self, Self::Grid | Self::Heights | Self::Field | Self::Image | Self::Volume)
    }

    /// Whether a kernel may write its count.
    pub(super) fn has_device_count(self) -> bool {
        matches!(self, Self::Points | Self::Arrows | Self::Splats) || self.is_indexed()
    }

    pub(super) fn takes(self, attribute: Attribute) -> bool {
        use Attribute::*;
        match attribute {
            Vertices | Heights | Field | Image => attribute == self.main_attribute(),
            Faces => self.is_indexed(),
            Normals | Uv | Texture => self.kind() == ObjectKind::Mesh,
            Radii => self == Self::Points,
            Vectors => self == Self::Arrows,
            Quaternions | Scales | Opacities | Harmonics => self == Self::Splats,
            VertexColours => !matches!(self, Self::Field | Self::Image),
            VertexScalars => !matches!(self, Self::Volume | Self::Image),
            Scalars | InstanceScalars => self != Self::Volume,
            FaceColours | FaceScalars => self.is_indexed() || self == Self::Paths,
            Count => !self.is_dense(),
            Colours | InstanceColours | Poses | InstanceCount | Ids => true,
        }
    }

    /// The error for an argument that means nothing for this form.
    pub(super) fn refuse(self, argument: &str) -> Error {
        Error::input(format!("`{argument}` does not go with {}", self.described()))
    }

    pub(super) fn described(self) -> &'static str {
        match self {
            Self::Points => "points",
            Self::Arrows => "arrows",
            Self::Segments => "lines",
            Self::Paths => "paths",
            Self::Polyline => "a path",
            Self::Triangles => "triangles",
            Self::Quads => "quads",
            Self::Grid => "a grid",
            Self::Heights => "`heights`",
            Self::Field => "a field",
            Self::Image => "an image",
            Self::Volume => "a volume",
            Self::Splats => "splats",
        }
    }

    /// Splits the main array's shape into the axes that run over vertices or samples, and an element.
    pub(super) fn split_main(self, shape: &[usize]) -> Result<(&[usize], Element)> {
        let position = |width| -> Element { if width == 2 { &[2] } else { &[3] } };
        let (axes, element): (usize, Element) = match (self, shape) {
            (Self::Field, [(2..), (2..), (2..)]) => (3, &[]),
            (Self::Field, _) => {
                return Err(misshapen("field", "(X, Y, Z), with two samples or more along each", shape));
            }
            (Self::Volume, [(2..), (2..), (2..)] | [(2..), (2..), (2..), 1]) => (3, &[]),
            (Self::Volume, [(2..), (2..), (2..), 3]) => (3, &[3]),
            (Self::Volume, [(2..), (2..), (2..), 4]) => (3, &[4]),
            (Self::Volume, _) => {
                let wanted =
                    "(X, Y, Z), (X, Y, Z, 3) or (X, Y, Z, 4), with two samples or more along each axis";
                return Err(misshapen("field", wanted, shape));
            }
            (Self::Splats, [_, 3]) => (1, &[3]),
            (Self::Splats, _) => return Err(misshapen("means", "(N, 3)", shape)),
            (Self::Image, [(1..), (1..)] | [(1..), (1..), 1]) => (2, &[]),
            (Self::Image, [(1..), (1..), 3]) => (2, &[3]),
            (Self::Image, [(1..), (1..), 4]) => (2, &[4]),
            (Self::Image, _) => return Err(misshapen("image", "(H, W), (H, W, 3) or (H, W, 4)", shape)),
            (Self::Grid, &[(2..), (2..), width @ (2 | 3)]) => (2, position(width)),
            (Self::Grid, _) => {
                return Err(misshapen("vertices", "(rows, columns, 3), with two or more of each", shape));
            }
            (Self::Heights, [(2..), (2..)]) => (2, &[]),
            (Self::Heights, _) => {
                return Err(misshapen("heights", "(rows, columns), with two or more of each", shape));
            }
            (Self::Paths, &[_, (2..), width @ (2 | 3)]) => (2, position(width)),
            (Self::Paths, _) => {
                return Err(misshapen("vertices", "(paths, steps, 3), with two steps or more", shape));
            }
            (_, &[_, width @ (2 | 3)]) => (1, position(width)),
            _ => return Err(misshapen("vertices", "(N, 3) or (N, 2)", shape)),
        };
        Ok((&shape[..axes], element))
    }

    /// The number of faces in an array of indices, which may be flat unless of quads, and the shape of one.
    pub(super) fn split_faces(self, shape: &[usize]) -> Result<(usize, Element)> {
        let element: Element = match self {
            Self::Segments => &[2],
            Self::Quads => &[4],
            _ => &[3],
        };
        let corners = element[0];
        match *shape {
            [rows, width] if width == corners => Ok((rows, element)),
            _ if self == Self::Quads => {
                Err(misshapen("faces", "(M, 4), as the mesh was made of quads", shape))
            }
            [flat] if flat.is_multiple_of(corners) => Ok((flat / corners, element)),
            _ => Err(misshapen("faces", &format!("(M, {corners}), or flat, ({corners} × M,)"), shape)),
        }
    }
}

/// The worlds in an array of poses if it has that axis, the poses in each, and the shape of one.
pub(super) fn split_poses(shape: &[usize]) -> Result<(Option<usize>, usize, Element)> {
    let (worlds, own) = match shape {
        // These are more likely rotations than worlds of three positions.
        [_, 3, 3] => (None, shape),
        [worlds, own @ ..] if matches!(own, [_, 4, 4] | [_, 7 | 3]) => (Some(*worlds), own),
        _ => (None, shape),
    };
    let (rows, element): (usize, Element) = match *own {
        [rows, 4, 4] => (rows, &[4, 4]),
        [rows, 7] => (rows, &[7]),
        [rows, 3] => (rows, &[3]),
        [4, 4] => (1, &[4, 4]),
        [7] => (1, &[7]),
        [3] => (1, &[3]),
        _ => {
            return Err(misshapen(
                "poses",
                "(N, 4, 4), (N, 7) or (N, 3), or that of one pose, or have a first axis for cameras",
                shape,
            ));
        }
    };
    Ok((worlds, rows, element))
}

pub(super) fn misshapen(name: &str, wanted: &str, shape: &[usize]) -> Error {
    Error::input(format!("`{name}` must have shape {wanted}, not {}", shape_text(shape)))
}
