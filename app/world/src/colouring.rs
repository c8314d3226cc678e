//! Colours that come from an object's data: given directly, or as scalars through a colour map.

use std::sync::Arc;

use crate::{BufferHandle, BufferView, ColourMap, OffsetScale};

/// What a buffer has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Per {
    /// Each vertex, or each of an image's cells. A primitive blends its vertices' colours.
    Vertex,
    /// Each segment, triangle or quad of [`Vertices`](crate::Vertices), or each of its paths.
    Face,
    /// Each of the object's [`Instances`](crate::Instances).
    Instance,
}

/// A buffer of colours. Any alpha counts only with [`Material::uses_alpha`](crate::Material::uses_alpha).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colours {
    /// One word each for bytes, and three or four for floats.
    pub view: BufferView,
    /// What its numbers mean.
    pub encoding: ColourEncoding,
    /// What it has one colour for.
    pub per: Per,
}

/// What a colour's numbers mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourEncoding {
    /// Floats in linear light, as kernels write them.
    LinearFloats,
    /// Floats from 0 to 1 in sRGB, as arrays have them.
    SrgbFloats,
    /// Four bytes in sRGB.
    SrgbBytes,
}

/// A picture on a mesh or a grid. It multiplies the object's other colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    /// Two floats or more for each vertex. The first runs from 0 to 1 across the picture, and the second up it.
    pub uv: BufferView,
    /// As [`Colours::view`], row by row from the top.
    pub texels: BufferView,
    /// What their numbers mean.
    pub encoding: ColourEncoding,
    /// Its columns and rows, at least 1 of each.
    pub size: [u32; 2],
}

impl Texture {
    /// The most columns or rows.
    pub const MAX_SIDE: u32 = 32768;
}

/// A buffer of floats, and how they become colours.
#[derive(Clone, Debug, PartialEq)]
pub struct Scalars {
    /// The floats.
    pub buffer: BufferHandle,
    /// Takes those to the user's values.
    pub values: OffsetScale<1>,
    /// What it has one for.
    pub per: Per,
    /// The colours, which many objects may share.
    pub map: Arc<ColourMap>,
    /// The values at the two ends of the map.
    pub range: Range,
    /// The title of its colour bar, if it has one.
    pub legend: Option<String>,
}

/// The values at the two ends of a colour map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// The first colour's, and the last one's, as the user's values.
    Given([f64; 2]),
    /// The least and the greatest finite value in use, found on the device in each frame. Values that are all
    /// alike take the middle colour.
    Automatic,
}
