//! The keys that only volumes and splats have, as written.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::OpacityCurve;

use super::node::{Node, Table};
use crate::{expression::Number, location::Name};

#[derive(Clone, Debug)]
pub(crate) struct VolumeKeys {
    /// One of the scene's `[volumes]`.
    pub(crate) file: Option<Name>,
    /// Where its first sample is, and its last.
    pub(crate) bounds: Option<[Vec<Number>; 2]>,
    pub(crate) density: Option<Number>,
    pub(crate) curve: Option<CurveSpec>,
    pub(crate) mode: Option<Name>,
    pub(crate) slices: [Option<Number>; 3],
}

#[derive(Clone, Debug)]
pub(crate) enum CurveSpec {
    /// Opacities that are evenly spread over the range.
    Even(Vec<Number>),
    /// A share of the range and an opacity for each point, one after another.
    Points(Vec<Number>),
}

impl CurveSpec {
    /// There is at least one.
    pub(crate) fn numbers(&self) -> &[Number] {
        let (Self::Even(numbers) | Self::Points(numbers)) = self;
        numbers
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SplatKeys {
    pub(crate) quaternions: Option<Name>,
    pub(crate) scales: Option<Name>,
    pub(crate) opacities: Option<Name>,
    pub(crate) harmonics: Option<Name>,
}

impl SplatKeys {
    pub(crate) fn buffers(&self) -> impl Iterator<Item = &Name> {
        [&self.quaternions, &self.scales, &self.opacities, &self.harmonics].into_iter().flatten()
    }
}

pub(super) fn volume_keys(table: &Table) -> Result<VolumeKeys> {
    let number = |key| table.optional(key, Node::number);
    Ok(VolumeKeys {
        file: table.optional("volume", Node::text)?,
        bounds: table.optional("bounds", bounds)?,
        density: number("density")?,
        curve: table.optional("opacity_curve", curve)?,
        mode: table.optional("mode", Node::text)?,
        slices: [number("slice_x")?, number("slice_y")?, number("slice_z")?],
    })
}

pub(super) fn splat_keys(table: &Table) -> Result<SplatKeys> {
    let buffer = |key| table.optional(key, Node::text);
    Ok(SplatKeys {
        quaternions: buffer("quaternions")?,
        scales: buffer("scales")?,
        opacities: buffer("opacities")?,
        harmonics: buffer("harmonics")?,
    })
}

fn bounds(node: Node) -> Result<[Vec<Number>; 2]> {
    match node.items()[..] {
        [low, high] if low.items().len() == 3 && high.items().len() == 3 => {
            Ok([low.numbers(3, 3)?, high.numbers(3, 3)?])
        }
        _ => Err(node
            .error("`bounds` takes two corners of 3 numbers each")
            .with_help("write it as [[-1, -1, -1], [1, 1, 1]]")),
    }
}

fn curve(node: Node) -> Result<CurveSpec> {
    let items = node.items();
    if !items.iter().any(Node::is_list) {
        return node.numbers(1, OpacityCurve::MAX_POINTS).map(CurveSpec::Even);
    }
    let point = |item: Node| match item.items().len() {
        2 => item.numbers(2, 2),
        _ => Err(Error::scene("a point of `opacity_curve` is a share of the range and an opacity")
            .at(&item.location())
            .with_help("write it as [[0.2, 0], [1, 0.5]]")),
    };
    Ok(CurveSpec::Points(items.into_iter().map(point).collect::<Result<Vec<_>>>()?.concat()))
}
