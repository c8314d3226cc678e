//! A draw's kind of primitive, and the keys that go with each kind.

use cugraft_error::{Error, ErrorExt, Result};

use crate::file::{DrawSpec, SPLAT_KEYS, VOLUME_KEYS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Primitive {
    Grid,
    Points,
    Lines,
    Triangles,
    Spheres,
    Image,
    Quads,
    Arrows,
    Volume,
    Splats,
}

impl Primitive {
    const NAMED: [(&str, Self); 10] = [
        ("grid", Self::Grid),
        ("points", Self::Points),
        ("lines", Self::Lines),
        ("triangles", Self::Triangles),
        ("spheres", Self::Spheres),
        ("image", Self::Image),
        ("quads", Self::Quads),
        ("arrows", Self::Arrows),
        ("volume", Self::Volume),
        ("splats", Self::Splats),
    ];

    /// The draw's primitive. It fails if the draw has a key of another kind's.
    pub(super) fn of(draw: &DrawSpec) -> Result<Self> {
        let primitive = draw.primitive.one_of("primitive", &Self::NAMED)?;
        primitive.check_media_keys(draw)?;
        if !matches!(primitive, Self::Volume | Self::Splats) {
            primitive.check_keys(draw).map_err(|error| error.at(&draw.primitive.location))?;
        }
        Ok(primitive)
    }

    /// The vertices or indices that one of them takes.
    pub(super) fn corners(self) -> u32 {
        match self {
            Self::Points | Self::Spheres | Self::Arrows | Self::Splats => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
            Self::Quads | Self::Grid | Self::Image => 4,
            Self::Volume => 8,
        }
    }

    /// Fails if a volume or splats have a key that they do not take, or another kind has one of theirs.
    fn check_media_keys(self, draw: &DrawSpec) -> Result<()> {
        let any_of = |keys: &[&str]| keys.iter().find_map(|key| draw.key(key));
        let (key, problem) = match self {
            Self::Volume => (draw.key_unfit_for_volume(), "does not go with a volume"),
            Self::Splats => (draw.key_unfit_for_splats(), "does not go with splats"),
            _ if let Some(key) = any_of(&VOLUME_KEYS) => (Some(key), "is only for a `volume`"),
            _ => (any_of(&SPLAT_KEYS), "is only for `splats`"),
        };
        let Some(key) = key else { return Ok(()) };
        let error = Error::scene(format!("`{}` {problem}", key.value)).at(&key.location);
        Err(match (self, key.value.as_str()) {
            (Self::Volume, "low" | "high") => error.with_help("`bounds` has its two corners"),
            (Self::Splats, "radius" | "radii" | "width") => {
                error.with_help("`scales` and `scale` give their size")
            }
            (Self::Splats, "alpha") => error.with_help("`opacities` has one for each"),
            (Self::Image | Self::Grid, "bounds") => {
                error.with_help("`low` and `high` are the corners of others")
            }
            _ => error,
        })
    }

    fn check_keys(self, draw: &DrawSpec) -> Result<()> {
        let has_radius = draw.radius.is_some() || draw.radii.is_some();
        let has_corners = draw.low.is_some() || draw.high.is_some();
        let has_topology = draw.indices.is_some() || draw.count.is_some();
        let has_vertices = has_topology || draw.positions.is_some() || draw.normals.is_some();
        let finish = [&draw.roughness, &draw.metallic, &draw.sheen, &draw.glow, &draw.clearcoat];
        let is_lit = draw.is_lit == Some(true)
            || draw.colour.is_some()
            || draw.back_colour.is_some()
            || finish.into_iter().any(Option::is_some);
        Err(match self {
            _ if draw.radii.is_some() && self != Self::Spheres => Error::scene("only `spheres` take `radii`"),
            _ if has_radius && !matches!(self, Self::Spheres | Self::Lines | Self::Arrows) => {
                Error::scene("only `spheres`, `lines` and `arrows` take a `radius`")
            }
            _ if (draw.vectors.is_some() || draw.scale.is_some()) && self != Self::Arrows => {
                Error::scene("only `arrows` take `vectors` and `scale`")
                    .with_help("`splats` take a `scale` too")
            }
            Self::Lines if has_radius && draw.width.is_some() => {
                Error::scene("lines take a `width` in pixels or a `radius` in space, not both")
            }
            Self::Arrows if draw.indices.is_some() || draw.width.is_some() => {
                Error::scene("arrows take no `indices` or `width`")
                    .with_help("`radius` says how thick they are")
            }
            _ if draw.heights.is_some() && (self != Self::Grid || draw.positions.is_some()) => {
                Error::scene("only a `grid` takes `heights`, in place of `positions`")
            }
            _ if has_corners && draw.heights.is_none() && self != Self::Image => {
                Error::scene("only an `image` and a grid of `heights` take `low` and `high`")
            }
            _ if draw.filter.is_some() && !matches!(self, Self::Image | Self::Volume) => {
                Error::scene("only an `image` and a `volume` take a `filter`")
            }
            _ if draw.culls_backs == Some(true) && !matches!(self, Self::Triangles | Self::Quads) => {
                Error::scene("only `triangles` and `quads` take `cull`")
            }
            _ if draw.additive && self != Self::Points => Error::scene("only points can be `additive`"),
            Self::Image if is_lit || has_vertices => Error::scene("an image has no vertices and is not lit")
                .with_help("it takes `size`, `scalars` or `colours`, `low`, `high` and `filter`"),
            Self::Spheres if !has_radius || draw.width.is_some() => {
                Error::scene("spheres need a `radius`, or a buffer of `radii`, and take no `width`")
            }
            Self::Grid if has_topology => Error::scene("a grid takes no `indices` or `count`")
                .with_help("draw `triangles` to choose what is joined"),
            Self::Quads if draw.indices.is_none() => Error::scene("quads need `indices`, four for each"),
            _ if let (Some(name), None) = (&draw.vertex_count, &draw.indices) => {
                let error = Error::scene("`vertex_count` needs `indices`");
                error.at(&name.location).with_help("`count` says how many to draw")
            }
            Self::Grid | Self::Image => return Ok(()),
            _ if let Some(size) = &draw.size => {
                Error::scene("only a grid, an image or a volume takes `size`")
                    .at(&size[0].location)
                    .with_help("`count` says how many to draw, and `width` how wide a point or line is")
            }
            _ => return Ok(()),
        })
    }
}
