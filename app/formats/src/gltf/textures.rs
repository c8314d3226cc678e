//! Makes pictures that cugraft's one way of sampling shows as a glTF sampler would. It repeats and blends, so a
//! mirrored texture gets its mirror image beside it, a clamped one gets its edges drawn out as far as the
//! coordinates reach, and a small one with no blending is enlarged.

use std::{borrow::Cow, collections::HashMap, io::Cursor};

use cugraft_error::{Error, ErrorExt, Result, printable};
use gltf::json::{
    Image, Index, Texture,
    texture::{MagFilter, WrappingMode},
    validation::Checked,
};

use super::{
    document::{unsupported_encoding, valid},
    resources::Resources,
};
use crate::{
    input_files::InputFiles,
    memory,
    picture::{Picture, PictureExt},
};

/// The most texels that mirroring or clamping may leave a picture with.
const MAX_TEXELS: u64 = 1 << 27;
/// Edges are drawn out in steps of this fraction of a side, so that parts can share the result.
const PADDING_STEPS: f64 = 8.0;
/// A picture with no blending is enlarged up to this side, by at most this factor.
const ENLARGED_SIDE: u64 = 1024;
const MAX_ENLARGEMENT: u64 = 16;

/// What a material makes of an alpha.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Alpha {
    Opaque,
    /// The least byte that is shown.
    Mask(u16),
    Blend,
}

impl Alpha {
    /// The mask that shows where an alpha times `factor` reaches `cutoff`.
    pub(super) fn cut_at(cutoff: f32, factor: f32) -> Self {
        Self::Mask((0..256).find(|&byte| f32::from(byte) / 255.0 * factor >= cutoff).unwrap_or(256))
    }

    pub(super) fn of(self, byte: u8) -> u8 {
        match self {
            Self::Mask(least) if u16::from(byte) < least => 0,
            Self::Opaque | Self::Mask(_) => 255,
            Self::Blend => byte,
        }
    }
}

/// How a picture is extended along one axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extension {
    Mirrored,
    /// By so many copies of its first texel and of its last.
    Padded([u32; 2]),
}

impl Extension {
    const NONE: Self = Self::Padded([0; 2]);

    /// For a side of so many texels, and coordinates from `low` to `high`.
    fn new(mode: WrappingMode, side: u32, low: f32, high: f32) -> Self {
        let reach = [-low, high - 1.0].map(f64::from);
        let is_inside = reach.iter().all(|it| it * f64::from(side) <= 0.5);
        match mode {
            _ if is_inside => Self::NONE,
            WrappingMode::Repeat => Self::NONE,
            WrappingMode::MirroredRepeat => Self::Mirrored,
            WrappingMode::ClampToEdge => Self::Padded(reach.map(|reach| {
                ((reach * PADDING_STEPS).ceil() / PADDING_STEPS * f64::from(side)).ceil() as u32
            })),
        }
    }

    fn length(self, side: u32) -> u64 {
        match self {
            Self::Mirrored => 2 * u64::from(side),
            Self::Padded([before, after]) => u64::from(before) + u64::from(side) + u64::from(after),
        }
    }

    /// The original's texel that this one of the extended picture copies.
    fn source(self, side: u32, texel: u32) -> u32 {
        match self {
            Self::Mirrored => texel.min(2 * side - 1 - texel),
            Self::Padded([before, _]) => texel.saturating_sub(before).min(side - 1),
        }
    }

    /// From a coordinate in the original to one in the extended picture.
    fn place(self, side: u32, place: f32) -> f32 {
        let before = if let Self::Padded([before, _]) = self { before } else { 0 };
        ((f64::from(before) + f64::from(place) * f64::from(side)) / self.length(side) as f64) as f32
    }
}

/// All that decides an adapted picture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Recipe {
    image: usize,
    extensions: [Extension; 2],
    is_enlarged: bool,
    alpha: Alpha,
}

#[derive(Clone, Copy)]
pub(super) struct Adapted {
    /// Its place among the pictures.
    pub(super) index: usize,
    /// Whether any of it is not opaque.
    pub(super) has_alpha: bool,
}

pub(super) struct Textures<'a> {
    resources: &'a Resources<'a>,
    /// By their images' numbers.
    decoded: HashMap<usize, Picture>,
    adapted: HashMap<Recipe, Adapted>,
    pub(super) pictures: Vec<Picture>,
}

impl<'a> Textures<'a> {
    pub(super) fn new(resources: &'a Resources<'a>) -> Self {
        Self { resources, decoded: HashMap::new(), adapted: HashMap::new(), pictures: Vec::new() }
    }

    /// The picture for a texture at these coordinates, which it changes to suit.
    pub(super) fn adapt(
        &mut self,
        index: Index<Texture>,
        uv: &mut [[f32; 2]],
        alpha: Alpha,
    ) -> Result<Adapted> {
        let document = self.resources.document;
        let texture = document.get("texture", index)?;
        if texture.source.value() == u32::MAX as usize {
            let extensions = texture.extensions.iter().flat_map(|it| it.others.keys());
            let encoded = unsupported_encoding(extensions.map(String::as_str));
            return Err(
                encoded.unwrap_or_else(|| Error::file(format!("texture {} has no image", index.value())))
            );
        }
        let original = self.decode(texture.source)?;
        let size = [original.width(), original.height()];
        let sampler = texture.sampler.map(|it| document.get("sampler", it).cloned()).transpose()?;
        let sampler = sampler.unwrap_or_default();
        let modes = [valid("wrapS", sampler.wrap_s)?, valid("wrapT", sampler.wrap_t)?];
        let extensions = [0, 1].map(|axis| {
            let places = uv.iter().map(|place| place[axis]).filter(|it| it.is_finite());
            let (low, high) = places.fold((0.0, 1.0), |(low, high), it| (it.min(low), it.max(high)));
            Extension::new(modes[axis], size[axis], low, high)
        });
        for place in uv {
            for axis in 0..2 {
                place[axis] = extensions[axis].place(size[axis], place[axis]);
                if modes[axis] != WrappingMode::Repeat && extensions[axis] != Extension::Mirrored {
                    place[axis] = place[axis].clamp(0.0, 1.0);
                }
            }
        }
        let is_enlarged = sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest));
        let recipe = Recipe { image: texture.source.value(), extensions, is_enlarged, alpha };
        if let Some(&known) = self.adapted.get(&recipe) {
            return Ok(known);
        }
        let picture = recipe.apply(&original)?;
        let adapted = Adapted { index: self.pictures.len(), has_alpha: !picture.is_opaque() };
        self.pictures.push(picture);
        self.adapted.insert(recipe, adapted);
        Ok(adapted)
    }

    fn decode(&mut self, index: Index<Image>) -> Result<Picture> {
        if let Some(known) = self.decoded.get(&index.value()) {
            return Ok(known.clone());
        }
        let image = self.resources.document.get("image", index)?;
        let file = image.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
        let name = file.map_or(format!("image {}", index.value()), |uri| printable(uri).to_string());
        let bytes = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => Cow::Owned(self.resources.fetch(uri)?),
            (None, Some(view)) => Cow::Borrowed(self.resources.view(view)?.0),
            (None, None) => return Err(Error::file(format!("{name} has no data"))),
        };
        let picture = Picture::decode(Cursor::new(&*bytes));
        let picture = picture.map_err(|error| error.context(format!("cannot read {name}")))?;
        self.decoded.insert(index.value(), picture.clone());
        Ok(picture)
    }
}

impl Recipe {
    fn apply(self, original: &Picture) -> Result<Picture> {
        let size = [original.width(), original.height()];
        let lengths = [0, 1].map(|axis| self.extensions[axis].length(size[axis]));
        let longest = lengths[0].max(lengths[1]);
        let factor = if self.is_enlarged { (ENLARGED_SIDE / longest).clamp(1, MAX_ENLARGEMENT) } else { 1 };
        let keeps_alpha = self.alpha == Alpha::Blend || self.alpha.of(255) == 255 && original.is_opaque();
        if self.extensions == [Extension::NONE; 2] && factor == 1 && keeps_alpha {
            return Ok(original.clone());
        }
        if longest > cugraft_world::Texture::MAX_SIDE.into() || lengths[0] * lengths[1] > MAX_TEXELS {
            let [columns, rows] = lengths;
            return Err(Error::file(format!(
                "image {} would need {columns}×{rows} texels to be clamped or mirrored, which is too many",
                self.image
            )));
        }
        let [columns, rows] = [0, 1].map(|axis| {
            let source = |texel| self.extensions[axis].source(size[axis], (texel / factor) as u32) as usize;
            Vec::from_iter((0..lengths[axis] * factor).map(source))
        });
        let texels = original.bgra().as_chunks::<4>().0;
        let copied = rows.iter().flat_map(|row| {
            columns.iter().map(move |column| {
                let [blue, green, red, alpha] = texels[row * size[0] as usize + column];
                [blue, green, red, self.alpha.of(alpha)]
            })
        });
        let bgra = memory::collect(columns.len() * rows.len(), copied)?.into_flattened();
        let size = [columns.len() as u32, rows.len() as u32];
        Ok(Picture::from_bgra(size, bgra, InputFiles::default()).with_alpha(true))
    }
}
