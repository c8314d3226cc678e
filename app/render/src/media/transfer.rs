//! A volume's colour map and opacity curve, as the table of integrals that rays read.

use std::sync::Arc;

use cugraft_shaders::{self as shaders, CURVE_BINS, TransferBin};
use cugraft_world::{ColourMap, Object, OpacityCurve, Volume};
use glam::{DVec4, Vec4};
use half::f16;

const _: () = assert!(2 * ENTRIES + OpacityCurve::MAX_POINTS <= 1 << 16, "an entry has 16 bits");
const _: () = assert!(size_of::<TransferBin>() == shaders::TRANSFER_BIN_BYTES as usize);

/// The range's bins, and one at either end.
const ENTRIES: usize = CURVE_BINS as usize + 2;
/// A step of the curve is moved down by this share of its place in the range, which is well over the
/// rounding of a value's place.
const STEP_SLACK: f32 = 1e-6;
/// In the worst step, as a share of the curve's greatest opacity. A peak of the curve then takes eight steps or more.
const MAX_MIDPOINT_ERROR: f32 = 0.06;

pub(crate) struct Transfer {
    curve: OpacityCurve,
    /// With `None`, every bin is white.
    map: Option<Arc<ColourMap>>,
    /// The bins, and then the pieces of those that are cut.
    pub(super) table: Vec<TransferBin>,
    /// As [`shaders::VolumeDraw::steepness`].
    pub(super) steepness: f32,
    /// As [`shaders::VolumeDraw::smooth_change`].
    pub(super) smooth_change: f32,
}

impl Transfer {
    /// The volume's transfer table. One of `recent` is reused if it has the same curve and map.
    pub(super) fn of(object: &Object, volume: &Volume, recent: &[Arc<Self>]) -> Arc<Self> {
        let scalars = object.scalars.as_ref().filter(|_| object.material.colour.is_none());
        let map = scalars.map(|scalars| scalars.map.clone());
        let curve = volume.curve();
        if let Some(same) = recent.iter().find(|it| it.curve == *curve && it.map == map) {
            return same.clone();
        }
        let pieces = pieces(curve, map.as_deref());
        let table = table(&pieces);
        let greatest = curve.points().iter().map(|&[_, opacity]| opacity).fold(0.0, f32::max);
        let steepness = steepness(&pieces).min(greatest);
        let allowed = MAX_MIDPOINT_ERROR * greatest;
        // `smooth_change` would overlook a peak inside one bin, on which a step's midpoint could land.
        let smooth_change =
            if steepness > 4.0 * allowed { 0.0 } else { smooth_change(&table[..ENTRIES], allowed) };
        Arc::new(Self { curve: curve.clone(), map, table, steepness, smooth_change })
    }

    pub(super) fn has_cut_bins(&self) -> bool {
        self.table.len() > ENTRIES
    }
}

/// The curve's points in units of bins, from before the first bin to after the last. A step becomes a steep line that
/// ends just before it, so that a value on the step has the later opacity however that value is rounded.
fn points_in_bins(curve: &OpacityCurve) -> Vec<[f32; 2]> {
    let top = CURVE_BINS as f32;
    let given = curve.points();
    let mut points = vec![[top + 1.0, given[given.len() - 1][1]]];
    for (index, &[share, opacity]) in given.iter().enumerate().rev() {
        let coincides = |other: usize| given.get(other).is_some_and(|it| it[0] == share);
        let slack = if coincides(index + 1) {
            2.0 * STEP_SLACK
        } else if coincides(index.wrapping_sub(1)) {
            STEP_SLACK
        } else {
            0.0
        };
        points.push([(share * top * (1.0 - slack)).min(points[points.len() - 1][0]), opacity]);
    }
    points.push([-1.0, given[0][1]]);
    points.reverse();
    points
}

/// The curve, cut at its points and at the edges of the bins, in order.
fn pieces(curve: &OpacityCurve, map: Option<&ColourMap>) -> Vec<TransferBin> {
    let top = CURVE_BINS as f32;
    let mut integrals = DVec4::ZERO;
    let mut pieces = Vec::new();
    for &[[left, low], [right, high]] in points_in_bins(curve).array_windows() {
        let slope = ((high - low) / (right - left)).clamp(-1e30, 1e30);
        let mut start = left;
        while start < right {
            let end = right.min(start.floor() + 1.0);
            let colour = map.map_or([1.0; 3], |map| map.colour(start.floor() + 0.5, [0.0, top]));
            let [red, green, blue] = colour.map(|part| u32::from(f16::from_f32(part).to_bits()));
            let piece = TransferBin {
                integrals: integrals.as_vec4().into(),
                colour: [red | green << 16, blue],
                opacity: low + slope * (start - left),
                slope,
                ends: [start, end],
                pieces: 0,
                remainder: (integrals.w - f64::from(integrals.w as f32)) as f32,
            };
            let area = (piece.opacity + 0.5 * slope * (end - start)) * (end - start);
            integrals += f64::from(area) * colour_of(&piece).as_dvec4();
            pieces.push(piece);
            start = end;
        }
    }
    pieces
}

fn table(pieces: &[TransferBin]) -> Vec<TransferBin> {
    let mut table = vec![TransferBin::default(); ENTRIES];
    let bins = pieces.chunk_by(|first, second| first.ends[0].floor() == second.ends[0].floor());
    for (entry, own) in bins.enumerate() {
        table[entry] = own[0];
        if own.len() > 1 {
            table[entry].pieces = (table.len() | (table.len() + own.len() - 1) << 16) as u32;
            table.extend(own);
        }
    }
    table
}

/// As shaders read it, with a fourth part of 1.
fn colour_of(bin: &TransferBin) -> Vec4 {
    let [red, green, blue, _] =
        bytemuck::cast::<_, [u16; 4]>(bin.colour).map(|bits| f16::from_bits(bits).to_f32());
    Vec4::new(red, green, blue, 1.0)
}

fn steepness(pieces: &[TransferBin]) -> f32 {
    let change = |pair: &[TransferBin]| (pair[1].opacity - pair[0].opacity).abs().max(pair[0].slope.abs());
    pieces.windows(2).map(change).fold(0.0, f32::max)
}

/// `allowed` is the most that the midpoint rule may be out by.
fn smooth_change(bins: &[TransferBin], allowed: f32) -> f32 {
    // The bins at the two ends go on for ever.
    let at = |node: isize| {
        let entry = node.clamp(0, bins.len() as isize - 1);
        let bin = &bins[entry as usize];
        let value = bin.opacity * colour_of(bin);
        (value, Vec4::from(bin.integrals) + value * (node - entry) as f32)
    };
    let is_smooth = |&width: &isize| {
        (-width..bins.len() as isize).step_by((width as usize / 4).max(1)).all(|first| {
            let [(_, before), (middle, _), (_, after)] = [first, first + width / 2, first + width].map(at);
            (middle - (after - before) / width as f32).abs().max_element() <= allowed
        })
    };
    [2, 4, 6, 8, 12, 16, 24, 32].into_iter().take_while(is_smooth).last().unwrap_or(0) as f32
}
