//! Colour maps.

use crate::colour::{to_linear, to_srgb};

const NAMED: [(&str, colorous::Gradient); 8] = [
    ("viridis", colorous::VIRIDIS),
    ("magma", colorous::MAGMA),
    ("inferno", colorous::INFERNO),
    ("plasma", colorous::PLASMA),
    ("cividis", colorous::CIVIDIS),
    ("turbo", colorous::TURBO),
    ("red_blue", colorous::RED_BLUE),
    ("greys", colorous::GREYS),
];

/// Evenly spaced colours, in linear light.
#[derive(Clone, Debug, PartialEq)]
pub struct ColourMap([[f32; 3]; Self::ENTRIES]);

impl Default for ColourMap {
    fn default() -> Self {
        Self::from_gradient(colorous::VIRIDIS)
    }
}

impl ColourMap {
    /// The colours in every map.
    pub const ENTRIES: usize = 64;

    /// The names that [`Self::named`] takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|(name, _)| *name)
    }

    /// A built-in map.
    pub fn named(name: &str) -> Option<Self> {
        NAMED.iter().find(|(known, _)| *known == name).map(|&(_, gradient)| Self::from_gradient(gradient))
    }

    /// A map through two or more evenly spaced colours, in sRGB from 0 to 255.
    pub fn through(stops: &[[f32; 3]]) -> Option<Self> {
        (stops.len() >= 2).then(|| Self::sampling(|at| interpolate(stops, at)))
    }

    fn from_gradient(gradient: colorous::Gradient) -> Self {
        Self::sampling(|at| gradient.eval_continuous(at.into()).as_array().map(f32::from))
    }

    /// `srgb_at` takes a fraction from 0 to 1, and gives sRGB from 0 to 255.
    fn sampling(srgb_at: impl Fn(f32) -> [f32; 3]) -> Self {
        let fraction = |entry: usize| entry as f32 / (Self::ENTRIES - 1) as f32;
        Self(std::array::from_fn(|entry| srgb_at(fraction(entry)).map(|byte| to_linear(byte / 255.0))))
    }

    /// Its colours.
    pub fn entries(&self) -> &[[f32; 3]; Self::ENTRIES] {
        &self.0
    }

    /// Its colours as sRGB bytes.
    pub fn srgb(&self) -> impl Iterator<Item = [u8; 3]> {
        self.0.iter().map(|entry| entry.map(to_srgb))
    }

    /// The linear colour of `value`, as the shaders work it out.
    pub fn colour(&self, value: f32, [low, high]: [f32; 2]) -> [f32; 3] {
        if value.is_nan() {
            return [1.0, 0.0, 1.0];
        }
        let fraction = (value - low) / (high - low);
        interpolate(&self.0, if fraction > 0.0 { fraction.min(1.0) } else { 0.0 })
    }
}

/// `fraction` is from 0 to 1, and there are at least two `stops`.
fn interpolate(stops: &[[f32; 3]], fraction: f32) -> [f32; 3] {
    let at = fraction * (stops.len() - 1) as f32;
    let index = (at as usize).min(stops.len() - 2);
    glam::Vec3::from(stops[index]).lerp(stops[index + 1].into(), at - index as f32).into()
}
