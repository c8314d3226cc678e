//! Colours and colour maps, as a program gives them.

use std::sync::{Arc, LazyLock};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{self as world, colour};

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
    Err(Error::input(format!("`{name}` must have red, green and blue from 0 to 1, not {srgb:?}")))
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
    /// The names of the built-in maps.
    pub fn names() -> impl Iterator<Item = &'static str> {
        world::ColourMap::names()
    }

    /// A built-in map.
    pub fn named(name: &str) -> Result<Self> {
        static SHARED: LazyLock<Vec<(&str, ColourMap)>> = LazyLock::new(|| {
            let load = |name| Some((name, ColourMap(world::ColourMap::named(name)?.into())));
            ColourMap::names().filter_map(load).collect()
        });
        SHARED.iter().find(|(known, _)| *known == name).map(|(_, map)| map.clone()).ok_or_else(|| {
            Error::not_found(format!("there is no colour map `{name}`")).suggesting(name, Self::names())
        })
    }

    /// A map through two or more evenly spaced colours, in sRGB from 0 to 1.
    pub fn through(stops: &[[f32; 3]]) -> Result<Self> {
        stops.iter().try_for_each(|&stop| check_srgb("stops", stop))?;
        let bytes: Vec<_> = stops.iter().map(|stop| stop.map(|channel| 255.0 * channel)).collect();
        let map = world::ColourMap::through(&bytes).ok_or_else(|| {
            Error::input(format!("a colour map needs two colours or more, and this has {}", stops.len()))
        })?;
        Ok(Self(map.into()))
    }
}
