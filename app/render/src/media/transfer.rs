//! A volume's colour map and opacity curve, as the table of integrals that rays read.

use std::sync::Arc;

use cugraft_shaders::{self as shaders, TransferBin};
use cugraft_world::{ColourMap, Object, OpacityCurve, Volume};
use glam::{DVec4, Vec4};
use half::f16;

const _: () = assert!(OpacityCurve::BINS == shaders::CURVE_BINS as usize);
const _: () = assert!(size_of::<TransferBin>() == shaders::TRANSFER_BIN_BYTES as usize);

/// In the worst step, as a share of the curve's greatest opacity. A peak of the curve then takes eight steps or more.
const MAX_MIDPOINT_ERROR: f32 = 0.06;

pub(crate) struct Transfer {
    curve: OpacityCurve,
    /// With `None`, every bin is white.
    map: Option<Arc<ColourMap>>,
    pub(super) bins: Vec<TransferBin>,
    /// As [`shaders::VolumeDraw::steepness`].
    pub(super) steepness: f32,
    /// As [`shaders::VolumeDraw::smooth_change`].
    pub(super) smooth_change: f32,
}

impl Transfer {
    /// Those of its table.
    pub(super) const BYTES: usize = size_of::<TransferBin>() * (OpacityCurve::BINS + 2);

    /// It is one of `recent` if that has the same curve and map, as it has in most frames.
    pub(super) fn of(object: &Object, volume: &Volume, recent: &[Arc<Self>]) -> Arc<Self> {
        let scalars = object.scalars.as_ref().filter(|_| object.material.colour.is_none());
        let map = scalars.map(|scalars| scalars.map.clone());
        let curve = volume.curve();
        if let Some(same) = recent.iter().find(|it| it.curve == *curve && it.map == map) {
            return same.clone();
        }
        let bins = bins(curve, map.as_deref());
        let steepness = steepness(&bins);
        let smooth_change = smooth_change(&bins);
        Arc::new(Self { curve: curve.clone(), map, bins, steepness, smooth_change })
    }
}

fn bins(curve: &OpacityCurve, map: Option<&ColourMap>) -> Vec<TransferBin> {
    let mut integrals = DVec4::ZERO;
    let bins = curve.table().iter().zip(0u16..).map(|(&[mean, slope], entry)| {
        let middle = f32::from(entry) - 0.5;
        let colour = map.map_or([1.0; 3], |map| map.colour(middle, [0.0, OpacityCurve::BINS as f32]));
        let [red, green, blue] = colour.map(|part| u32::from(f16::from_f32(part).to_bits()));
        let bin = TransferBin {
            integrals: integrals.as_vec4().into(),
            colour: [red | green << 16, blue],
            opacity: mean - 0.5 * slope,
            slope,
        };
        integrals += f64::from(mean) * colour_of(&bin).as_dvec4();
        bin
    });
    bins.collect()
}

/// As shaders read it, with a fourth part of 1.
fn colour_of(bin: &TransferBin) -> Vec4 {
    let [red, green, blue, _] =
        bytemuck::cast::<_, [u16; 4]>(bin.colour).map(|bits| f16::from_bits(bits).to_f32());
    Vec4::new(red, green, blue, 1.0)
}

fn steepness(bins: &[TransferBin]) -> f32 {
    let change = |pair: &[TransferBin]| (pair[1].opacity - pair[0].opacity).abs().max(pair[0].slope.abs());
    bins.windows(2).map(change).fold(0.0, f32::max)
}

fn smooth_change(bins: &[TransferBin]) -> f32 {
    // The bins at the two ends go on for ever.
    let at = |node: isize| {
        let entry = node.clamp(0, bins.len() as isize - 1);
        let bin = &bins[entry as usize];
        let value = bin.opacity * colour_of(bin);
        (value, Vec4::from(bin.integrals) + value * (node - entry) as f32)
    };
    let allowed = MAX_MIDPOINT_ERROR * bins.iter().map(|bin| bin.opacity).fold(0.0, f32::max);
    let is_smooth = |&width: &isize| {
        (-width..bins.len() as isize).step_by((width as usize / 4).max(1)).all(|first| {
            let [(_, before), (middle, _), (_, after)] = [first, first + width / 2, first + width].map(at);
            (middle - (after - before) / width as f32).abs().max_element() <= allowed
        })
    };
    [2, 4, 6, 8, 12, 16, 24, 32].into_iter().take_while(is_smooth).last().unwrap_or(0) as f32
}
