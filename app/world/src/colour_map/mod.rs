//! Colour maps. As in matplotlib, a map cuts its range into equal bins and gives each one colour.

mod blend;
mod named;
mod segments;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

use glam::Vec3;

use crate::colour::{to_linear, to_srgb};
use blend::{Srgb, interpolate, sample};

/// The most bins that [`ColourMap::through`] makes.
const MAX_BLENDED_BINS: usize = 1024;
/// Magenta, grey, black and green. NaN takes the first that is unlike all of a map's colours.
const NAN_CANDIDATES: [Srgb; 4] = [[255.0, 0.0, 255.0], [128.0; 3], [0.0; 3], [0.0, 255.0, 0.0]];
/// The distance in sRGB at which two colours are unlike.
const UNLIKE: f32 = 64.0;

/// The colours that scalars are shown in, in linear light.
#[derive(Clone, Debug)]
pub struct ColourMap {
    /// The colour of NaN, of values before the range, of each bin, and of values after the range.
    table: Box<[[f32; 3]]>,
    /// A hash of the table, since each frame compares and hashes maps.
    fingerprint: u64,
}

impl PartialEq for ColourMap {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for ColourMap {}

impl Hash for ColourMap {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

impl Default for ColourMap {
    fn default() -> Self {
        Self::named("viridis").expect("it is built in")
    }
}

impl ColourMap {
    /// The most bins in a map.
    pub const MAX_BINS: usize = 1 << 16;

    /// The names that [`Self::named`] takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        static REVERSED: LazyLock<Vec<String>> =
            LazyLock::new(|| named::names().map(|name| format!("{name}_r")).collect());
        named::names().chain(REVERSED.iter().map(String::as_str))
    }

    /// A built-in map. A name that ends in `_r` gives one reversed.
    pub fn named(name: &str) -> Option<Self> {
        let forward = name.strip_suffix("_r");
        let mut bins = named::bins(forward.unwrap_or(name))?;
        if forward.is_some() {
            bins.reverse();
        }
        Self::listed(&bins)
    }

    /// A map that blends two or more evenly spaced colours, in sRGB from 0 to 255.
    pub fn through(stops: &[[f32; 3]]) -> Option<Self> {
        let gaps = stops.len().checked_sub(1).filter(|&gaps| gaps > 0)?;
        let change = |pair: &[Srgb]| (Vec3::from(pair[1]) - Vec3::from(pair[0])).abs().max_element() as usize;
        let greatest_change = stops.windows(2).map(change).max()?;
        // Each stop is a bin's colour, and where there is room, neighbouring bins are at most a byte apart.
        let bins_in_gap = greatest_change.max(255 / gaps).min((MAX_BLENDED_BINS - 1) / gaps).max(1);
        let count = (gaps * bins_in_gap + 1).min(MAX_BLENDED_BINS);
        Self::listed(&sample(count, |fraction| interpolate(stops, fraction)))
    }

    /// A map with a bin for each colour, in sRGB from 0 to 255. There must be from one to [`Self::MAX_BINS`].
    pub fn listed(bins: &[[f32; 3]]) -> Option<Self> {
        let (&first, &last) = bins.first().zip(bins.last()).filter(|_| bins.len() <= Self::MAX_BINS)?;
        let stands_out =
            |colour: &Srgb| bins.iter().all(|&bin| Vec3::from(bin).distance((*colour).into()) > UNLIKE);
        let nan = NAN_CANDIDATES.into_iter().find(stands_out).unwrap_or(NAN_CANDIDATES[0]);
        let table = [nan, first].into_iter().chain(bins.iter().copied()).chain([last]);
        Some(Self::from_table(table.map(decode).collect()))
    }

    /// This map with other colours, in sRGB from 0 to 255, for NaN and for values before and after its range.
    #[must_use]
    pub fn with_extremes(&self, nan: Option<Srgb>, under: Option<Srgb>, over: Option<Srgb>) -> Self {
        let mut table = self.table.clone();
        for (index, colour) in [(0, nan), (1, under), (table.len() - 1, over)] {
            table[index] = colour.map_or(table[index], decode);
        }
        Self::from_table(table)
    }

    fn from_table(table: Box<[[f32; 3]]>) -> Self {
        let mut hasher = DefaultHasher::new();
        table.as_flattened().iter().for_each(|channel| hasher.write_u32(channel.to_bits()));
        Self { table, fingerprint: hasher.finish() }
    }

    /// What the shaders read: the colour of NaN, of values before the range, of each bin, and of values after
    /// the range.
    pub fn table(&self) -> &[[f32; 3]] {
        &self.table
    }

    /// How many bins it has.
    pub fn bins(&self) -> usize {
        self.table.len() - 3
    }

    /// The linear colour of `value`, as the shaders work it out.
    pub fn colour(&self, value: f32, [low, high]: [f32; 2]) -> [f32; 3] {
        // The slacks are those of `colour_map.glsl`.
        let bins = self.bins();
        let index = match (value - low) / (high - low) {
            _ if value.is_nan() => 0,
            ..0.0 => 1,
            1.000_001.. => 2 + bins,
            fraction => 2 + (((fraction + 1e-6) * bins as f32) as usize).min(bins - 1),
        };
        self.table[index]
    }

    /// The sRGB bytes of a value that lies this fraction of the way through the range.
    pub fn srgb_at(&self, fraction: f32) -> [u8; 3] {
        self.colour(fraction, [0.0, 1.0]).map(to_srgb)
    }
}

fn decode(srgb: Srgb) -> [f32; 3] {
    srgb.map(|byte| to_linear(byte / 255.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blend_has_its_stops_exactly_and_a_list_has_nothing_else() {
        for count in [2u8, 3, 7, 10, 49, 255] {
            let bytes = Vec::from_iter((0..count).map(|it| [it.wrapping_mul(97), 255 * (it % 2), it]));
            let colours = Vec::from_iter(bytes.iter().map(|it| it.map(f32::from)));
            let blend = ColourMap::through(&colours).unwrap();
            let list = ColourMap::listed(&colours).unwrap();
            let classes = f32::from(count);
            for (class, &expected) in (0..count).map(f32::from).zip(&bytes) {
                assert_eq!(blend.srgb_at(class / (classes - 1.0)), expected);
                for range in [[0.0, classes - 1.0], [0.0, classes], [-0.5, classes - 0.5]] {
                    assert_eq!(list.colour(class, range).map(to_srgb), expected, "{class} in {range:?}");
                }
            }
        }
    }

    #[test]
    fn nan_has_none_of_a_named_maps_colours() {
        assert_eq!(ColourMap::default().srgb_at(f32::NAN), [255, 0, 255]);
        for name in ColourMap::names() {
            let map = ColourMap::named(name).unwrap();
            let nan = map.srgb_at(f32::NAN);
            let is_near = |bin: &[f32; 3]| (0..3).all(|it| to_srgb(bin[it]).abs_diff(nan[it]) < 32);
            assert!(!map.table()[1..].iter().any(is_near), "{name}");
        }
    }
}
