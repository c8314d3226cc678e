//! A volume's colour map and opacity curve, as the table of integrals that rays read.

use std::sync::Arc;

use cugraft_shaders::{self as shaders, TransferBin};
use cugraft_world::{ColourMap, Object, OpacityCurve, Volume};
use glam::{DVec4, Vec3, Vec4};

const _: () = assert!(OpacityCurve::BINS == shaders::CURVE_BINS as usize);
const _: () = assert!(size_of::<TransferBin>() == shaders::TRANSFER_BIN_BYTES as usize);

/// In the worst step, as a share of the curve's greatest opacity. A peak of the curve then takes eight steps or more.
const MAX_MIDPOINT_ERROR: f32 = 0.06;

pub(crate) struct Transfer {
    curve: OpacityCurve,
    /// With `None`, every bin is white.
    map: Option<Arc<ColourMap>>,
}

impl Transfer {
    /// Those of its table.
    pub(super) const BYTES: usize = size_of::<TransferBin>() * (OpacityCurve::BINS + 2);

    pub(super) fn of(object: &Object, volume: &Volume) -> Self {
        let scalars = object.scalars.as_ref().filter(|_| object.material.colour.is_none());
        Self { curve: volume.curve().clone(), map: scalars.map(|scalars| scalars.map.clone()) }
    }

    pub(super) fn bins(&self) -> Vec<TransferBin> {
        let mut integrals = DVec4::ZERO;
        let bins = self.curve.table().iter().zip(0u16..).map(move |(&[mean, slope], entry)| {
            let middle = f32::from(entry) - 0.5;
            let range = [0.0, OpacityCurve::BINS as f32];
            let colour = self.map.as_ref().map_or([1.0; 3], |map| map.colour(middle, range));
            let before = integrals.as_vec4().into();
            integrals += f64::from(mean) * Vec3::from(colour).extend(1.0).as_dvec4();
            TransferBin {
                integrals: before,
                colour,
                opacity: mean - 0.5 * slope,
                slope,
                intercept: mean - middle * slope,
                unused: [0.0; 2],
            }
        });
        bins.collect()
    }
}

/// As [`shaders::VolumeDraw::steepness`], for these bins.
pub(super) fn steepness(bins: &[TransferBin]) -> f32 {
    let change = |pair: &[TransferBin]| (pair[1].opacity - pair[0].opacity).abs().max(pair[0].slope.abs());
    bins.windows(2).map(change).fold(0.0, f32::max)
}

/// As [`shaders::VolumeDraw::smooth_change`], for these bins.
pub(super) fn smooth_change(bins: &[TransferBin]) -> f32 {
    // The bins at the two ends go on for ever.
    let at = |node: isize| {
        let entry = node.clamp(0, bins.len() as isize - 1);
        let TransferBin { integrals, colour, opacity, .. } = bins[entry as usize];
        let value = opacity * Vec3::from(colour).extend(1.0);
        (value, Vec4::from(integrals) + value * (node - entry) as f32)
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
