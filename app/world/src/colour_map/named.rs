//! The built-in maps, which have matplotlib's names and colours. `docs/colour-maps.md` credits their authors.

use std::f32::consts::{PI, TAU};

use colorous::{Color, Gradient};

use super::{
    blend::{Srgb, interpolate, sample},
    segments::{self, Segments},
};

/// The bins of a continuous map, as in matplotlib.
const BINS: usize = 256;

#[derive(Clone, Copy)]
enum Definition {
    /// A gradient that `colorous` has as matplotlib does.
    Smooth(Gradient),
    /// Straight lines between the colours of the ColorBrewer scheme that has this many classes.
    Brewer(Gradient, usize),
    /// Straight lines between evenly spaced colours.
    Stops(&'static [u32]),
    /// Straight lines in each channel, and the number of bins.
    Lines(Segments, usize),
    /// sRGB from a fraction. Both run from 0 to 1, and the colour is clamped.
    Formula(fn(f32) -> [f32; 3]),
    /// A bin for each colour.
    Scheme(&'static [Color]),
    /// Likewise.
    Classes(&'static [u32]),
    Reversed(&'static str),
    /// A cyclic map that is reversed and starts half way round.
    Shifted(&'static str),
    Alias(&'static str),
}

use Definition::{Alias, Brewer, Classes, Formula, Lines, Reversed, Scheme, Shifted, Smooth, Stops};

#[rustfmt::skip]
const NAMED: &[(&str, Definition)] = &[
    ("viridis", Smooth(colorous::VIRIDIS)),
    ("magma", Smooth(colorous::MAGMA)),
    ("inferno", Smooth(colorous::INFERNO)),
    ("plasma", Smooth(colorous::PLASMA)),
    ("cividis", Lines(segments::CIVIDIS, BINS)),
    ("turbo", Lines(segments::TURBO, BINS)),
    ("coolwarm", Lines(segments::COOLWARM, BINS)),
    ("gray", Formula(|x| [x; 3])),
    ("grey", Alias("gray")),
    ("binary", Reversed("gray")),
    ("red_blue", Alias("RdBu")),
    ("greys", Alias("Greys")),
    ("Grays", Alias("Greys")),
    ("Greys", Brewer(colorous::GREYS, 9)),
    ("Blues", Brewer(colorous::BLUES, 9)),
    ("Greens", Brewer(colorous::GREENS, 9)),
    ("Oranges", Brewer(colorous::ORANGES, 9)),
    ("Purples", Brewer(colorous::PURPLES, 9)),
    ("Reds", Brewer(colorous::REDS, 9)),
    ("BuGn", Brewer(colorous::BLUE_GREEN, 9)),
    ("BuPu", Brewer(colorous::BLUE_PURPLE, 9)),
    ("GnBu", Brewer(colorous::GREEN_BLUE, 9)),
    ("OrRd", Brewer(colorous::ORANGE_RED, 9)),
    ("PuBu", Brewer(colorous::PURPLE_BLUE, 9)),
    ("PuBuGn", Brewer(colorous::PURPLE_BLUE_GREEN, 9)),
    ("PuRd", Brewer(colorous::PURPLE_RED, 9)),
    ("RdPu", Brewer(colorous::RED_PURPLE, 9)),
    ("YlGn", Brewer(colorous::YELLOW_GREEN, 9)),
    ("YlGnBu", Brewer(colorous::YELLOW_GREEN_BLUE, 9)),
    ("YlOrBr", Brewer(colorous::YELLOW_ORANGE_BROWN, 9)),
    ("YlOrRd", Brewer(colorous::YELLOW_ORANGE_RED, 9)),
    ("BrBG", Brewer(colorous::BROWN_GREEN, 11)),
    ("PiYG", Brewer(colorous::PINK_GREEN, 11)),
    ("PRGn", Brewer(colorous::PURPLE_GREEN, 11)),
    // `colorous` has this scheme from purple to orange, against ColorBrewer's order.
    ("PuOr", Stops(&[
        0x7f3b08, 0xb35806, 0xe08214, 0xfdb863, 0xfee0b6, 0xf7f7f7, 0xd8daeb, 0xb2abd2, 0x8073ac, 0x542788, 0x2d004b,
    ])),
    ("RdBu", Brewer(colorous::RED_BLUE, 11)),
    ("RdGy", Brewer(colorous::RED_GREY, 11)),
    ("RdYlBu", Brewer(colorous::RED_YELLOW_BLUE, 11)),
    ("RdYlGn", Brewer(colorous::RED_YELLOW_GREEN, 11)),
    ("Spectral", Brewer(colorous::SPECTRAL, 11)),
    ("bwr", Stops(&[0x0000ff, 0xffffff, 0xff0000])),
    ("seismic", Stops(&[0x00004d, 0x0000ff, 0xffffff, 0xff0000, 0x800000])),
    ("brg", Stops(&[0x0000ff, 0xff0000, 0x00ff00])),
    ("spring", Stops(&[0xff00ff, 0xffff00])),
    ("summer", Stops(&[0x008066, 0xffff66])),
    ("autumn", Stops(&[0xff0000, 0xffff00])),
    ("winter", Stops(&[0x0000ff, 0x00ff80])),
    ("cool", Stops(&[0x00ffff, 0xff00ff])),
    ("hot", Formula(|x| hot(x, 0.0416))),
    ("bone", Formula(|x| [2, 1, 0].map(|channel| (7.0 * x + hot(x, 0.0)[channel]) / 8.0))),
    ("copper", Formula(|x| [1.235_294 * x, 0.7812 * x, 0.4975 * x])),
    ("afmhot", Formula(|x| [2.0 * x, 2.0 * x - 0.5, 2.0 * x - 1.0])),
    ("gist_heat", Formula(|x| [1.5 * x, 2.0 * x - 1.0, 4.0 * x - 3.0])),
    ("ocean", Formula(|x| [3.0 * x - 2.0, (1.5 * x - 0.5).abs(), x])),
    ("rainbow", Formula(|x| [(2.0 * x - 0.5).abs(), (PI * x).sin(), (0.5 * PI * x).cos()])),
    ("gnuplot", Formula(|x| [x.sqrt(), x.powi(3), (TAU * x).sin()])),
    ("cubehelix", Formula(cubehelix)),
    ("jet", Lines(segments::JET, BINS)),
    ("terrain", Lines(segments::TERRAIN, BINS)),
    ("gist_earth", Lines(segments::GIST_EARTH, BINS)),
    ("gist_rainbow", Lines(segments::GIST_RAINBOW, BINS)),
    ("nipy_spectral", Lines(segments::NIPY_SPECTRAL, BINS)),
    ("hsv", Lines(segments::HSV, BINS)),
    ("twilight", Lines(segments::TWILIGHT, 510)),
    ("twilight_shifted", Shifted("twilight")),
    ("tab10", Scheme(&colorous::CATEGORY10)),
    ("tab20", Classes(&[
        0x1f77b4, 0xaec7e8, 0xff7f0e, 0xffbb78, 0x2ca02c, 0x98df8a, 0xd62728, 0xff9896, 0x9467bd, 0xc5b0d5,
        0x8c564b, 0xc49c94, 0xe377c2, 0xf7b6d2, 0x7f7f7f, 0xc7c7c7, 0xbcbd22, 0xdbdb8d, 0x17becf, 0x9edae5,
    ])),
    ("Accent", Scheme(&colorous::ACCENT)),
    ("Dark2", Scheme(&colorous::DARK2)),
    ("Paired", Scheme(&colorous::PAIRED)),
    ("Pastel1", Scheme(&colorous::PASTEL1)),
    ("Pastel2", Scheme(&colorous::PASTEL2)),
    ("Set1", Scheme(&colorous::SET1)),
    ("Set2", Scheme(&colorous::SET2)),
    ("Set3", Scheme(&colorous::SET3)),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    NAMED.iter().map(|&(name, _)| name)
}

pub(super) fn bins(name: &str) -> Option<Vec<Srgb>> {
    let &(_, definition) = NAMED.iter().find(|(known, _)| *known == name)?;
    let from_colour = |colour: Color| colour.as_array().map(f32::from);
    let from_hex = |hex: &u32| [16, 8, 0].map(|shift| f32::from((hex >> shift) as u8));
    let blend = |stops: Vec<Srgb>| sample(BINS, |x| interpolate(&stops, x));
    Some(match definition {
        Smooth(gradient) => sample(BINS, |x| from_colour(gradient.eval_continuous(x.into()))),
        Brewer(scheme, classes) => {
            blend((0..classes).map(|class| from_colour(scheme.eval_rational(class, classes))).collect())
        }
        Stops(stops) => blend(stops.iter().map(from_hex).collect()),
        Lines(channels, count) => sample(count, |x| channels.map(|knots| segments::value_at(knots, x))),
        Formula(colour_at) => sample(BINS, |x| colour_at(x).map(|channel| 255.0 * channel.clamp(0.0, 1.0))),
        Scheme(colours) => colours.iter().copied().map(from_colour).collect(),
        Classes(colours) => colours.iter().map(from_hex).collect(),
        Reversed(name) => bins(name)?.into_iter().rev().collect(),
        Shifted(name) => {
            let mut bins = bins(name)?;
            let half = bins.len() / 2;
            bins.rotate_left(half);
            bins.reverse();
            bins
        }
        Alias(name) => bins(name)?,
    })
}

/// Red, green and blue rise in turn, and red starts from `first_red`.
fn hot(x: f32, first_red: f32) -> [f32; 3] {
    let rise = |from: f32, to: f32| ((63.0 * x - from) / (to - from)).clamp(0.0, 1.0);
    [first_red + (1.0 - first_red) * rise(0.0, 23.0), rise(23.0, 47.0), rise(47.0, 63.0)]
}

/// D. A. Green's helix about the grey axis, with its usual start and turns.
fn cubehelix(x: f32) -> [f32; 3] {
    let amplitude = 0.5 * x * (1.0 - x);
    let (sin, cos) = (TAU * (0.5 / 3.0 - 1.5 * x)).sin_cos();
    [(-0.14861, 1.78277), (-0.29227, -0.90649), (1.97294, 0.0)]
        .map(|(a, b)| x + amplitude * (a * cos + b * sin))
}
