//! Colours and colour maps, as a program gives them.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{self as world, colour, listed_colours_to_unit};

/// The sRGB, from 0 to 1, of an opaque colour as CSS writes it, such as `#ff8800`, `#f80` or `orange`.
#[doc(alias = "parse_color")]
pub fn parse_colour(text: &str) -> Result<[f32; 3]> {
    let bytes = colour::parse_css(text).ok_or_else(|| {
        Error::input(format!("`{text}` is not a colour"))
            .with_help("write an opaque one as CSS does, such as `#ff8800` or `orange`")
    })?;
    Ok(bytes.map(|byte| byte / 255.0))
}

/// `name` is the argument that gave the colour.
pub(super) fn check_srgb(name: &str, srgb: [f32; 3]) -> Result<()> {
    if srgb.iter().all(|channel| (0.0..=1.0).contains(channel)) {
        return Ok(());
    }
    Err(Error::input(format!("`{name}` must have red, green and blue from 0 to 1 or to 255, not {srgb:?}")))
}

/// A colour that runs to 1 or to 255, as one that runs to 1. Any other is left for [`check_srgb`] to refuse.
pub(super) fn to_unit(srgb: [f32; 3]) -> [f32; 3] {
    if srgb.iter().all(|channel| (0.0..=1.0).contains(channel)) {
        return srgb;
    }
    listed_colours_to_unit(&[srgb]).map_or(srgb, |unit| unit[0])
}

/// The colours that scalars are shown in. The default is `viridis`, and a clone is cheap.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "cmap", alias = "ColorMap")]
pub struct ColourMap(pub(super) Arc<world::ColourMap>);

impl Default for ColourMap {
    fn default() -> Self {
        static SHARED: LazyLock<Arc<world::ColourMap>> = LazyLock::new(Arc::default);
        Self(SHARED.clone())
    }
}

impl ColourMap {
    /// A built-in map, by matplotlib's name for it. A name that ends in `_r` gives one reversed.
    pub fn named(name: &str) -> Result<Self> {
        static MADE: Mutex<BTreeMap<String, ColourMap>> = Mutex::new(BTreeMap::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(map) = made.get(name) {
            return Ok(map.clone());
        }
        let map = world::ColourMap::named(name).ok_or_else(|| {
            Error::not_found(format!("there is no colour map `{name}`"))
                .suggesting(name, world::ColourMap::names())
        })?;
        Ok(made.entry(name.into()).or_insert(Self(map.into())).clone())
    }

    /// A map that blends two or more evenly spaced colours, in sRGB from 0 to 1 or to 255.
    pub fn through(stops: &[[f32; 3]]) -> Result<Self> {
        let map = world::ColourMap::through(&all_in_bytes("stops", stops)?).ok_or_else(|| {
            Error::input(format!("a colour map needs two colours or more, and this has {}", stops.len()))
        })?;
        Ok(Self(map.into()))
    }

    /// A map that cuts the range into equal bins, one for each colour, and blends none. They are in sRGB from 0
    /// to 1 or to 255.
    pub fn listed(colours: &[[f32; 3]]) -> Result<Self> {
        let map = world::ColourMap::listed(&all_in_bytes("colours", colours)?).ok_or_else(|| {
            let max = world::ColourMap::MAX_BINS;
            Error::input(format!("a listed map has from 1 to {max} colours, and this has {}", colours.len()))
        })?;
        Ok(Self(map.into()))
    }

    /// This map with other colours, in sRGB from 0 to 1 or to 255: for NaN, for values before its range, and
    /// for values after it. `None` leaves one as it is.
    #[doc(alias = "set_bad", alias = "set_under", alias = "set_over")]
    pub fn with_extremes(
        &self,
        nan: Option<[f32; 3]>,
        under: Option<[f32; 3]>,
        over: Option<[f32; 3]>,
    ) -> Result<Self> {
        let convert = |name, srgb: Option<_>| srgb.map(|srgb| in_bytes(name, to_unit(srgb))).transpose();
        let map =
            self.0.with_extremes(convert("nan", nan)?, convert("under", under)?, convert("over", over)?);
        Ok(Self(map.into()))
    }
}

/// From sRGB up to 1, to sRGB up to 255.
fn in_bytes(name: &str, srgb: [f32; 3]) -> Result<[f32; 3]> {
    check_srgb(name, srgb).map(|()| srgb.map(|channel| 255.0 * channel))
}

fn all_in_bytes(name: &str, colours: &[[f32; 3]]) -> Result<Vec<[f32; 3]>> {
    let unit = listed_colours_to_unit(colours);
    unit.as_deref().unwrap_or(colours).iter().map(|&srgb| in_bytes(name, srgb)).collect()
}
