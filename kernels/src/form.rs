//! How an argument or a variable is put together from the words of an entry point.

/// What stands for one of a kernel's parameters, a variable, or a part of either.
///
/// The entry point takes one word for each [`Word`](Self::Word), [`Buffer`](Self::Buffer),
/// [`Element`](Self::Element) and [`Texture`](Self::Texture), in order, and
/// [`Kernel::parameters`](crate::Kernel::parameters) has their types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// A scalar or a pointer.
    Word,
    /// The address of so many values of the named type. A pointer takes the address, and an array a copy of the values.
    Buffer(String, u64),
    /// The address of a value of the named type. Each thread loads it, or the member at this path.
    Element(String, Vec<String>),
    /// A null pointer.
    Null,
    /// A `cudaTextureObject_t` that reads values of the named type.
    Texture(String, Sampler),
    /// A struct with these fields set. The others have their default values, or zeros.
    Fields(Vec<(String, Form)>),
    /// A vector's components, or an array's first elements.
    Items(Vec<Form>),
}

impl Form {
    pub(crate) fn has_integer_texture(&self) -> bool {
        match self {
            Self::Texture(element, _) => !["float", "float2", "float3", "float4"].contains(&element.as_str()),
            Self::Fields(fields) => fields.iter().any(|(_, form)| form.has_integer_texture()),
            Self::Items(items) => items.iter().any(Self::has_integer_texture),
            _ => false,
        }
    }

    pub(crate) fn has_texture(&self) -> bool {
        match self {
            Self::Texture(..) => true,
            Self::Fields(fields) => fields.iter().any(|(_, form)| form.has_texture()),
            Self::Items(items) => items.iter().any(Self::has_texture),
            _ => false,
        }
    }
}

/// How a texture reads its buffer. Start from [`Sampler::new`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// Its texels along x, y and z. Each is below 2³⁰.
    pub size: [u32; 3],
    /// What lies outside.
    pub edge: Edge,
    /// Whether it blends the nearest texels.
    pub is_linear: bool,
    /// Whether coordinates run from 0 to 1, and not to its size.
    pub is_normalised: bool,
}

impl Sampler {
    /// One that blends, clamps, and counts in texels.
    pub fn new(size: [u32; 3]) -> Self {
        Self { size, edge: Edge::Clamp, is_linear: true, is_normalised: false }
    }
}

/// What a texture gives outside its bounds: CUDA's address modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// The nearest texel.
    Clamp,
    /// The texture again. As in CUDA, this and [`Self::Mirror`] clamp unless the coordinates are normalised.
    Wrap,
    /// Its reflection.
    Mirror,
    /// Zeros.
    Border,
}

/// A part of a [`Request`](crate::Request) that does not suit the sources.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The index that the request gave for the kernel, variable or member.
    pub kernel: usize,
    /// The [`Form`] at fault, counting each before its parts. `None` for the request as a whole.
    pub form: Option<usize>,
    /// A name that the sources lack, if that is the trouble.
    pub unknown: Option<String>,
    pub(crate) problem: String,
}
