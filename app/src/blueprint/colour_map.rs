//! Turns a draw's scalars into colours.

use cugraft_shaders::MAP_ENTRIES;

use super::{scope::Scope, varying::Real};
use crate::{
    Result,
    colour::{parse_css, to_linear, to_srgb},
    scene::{draw::Scalars, expression::Inputs},
};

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

#[derive(Clone, Debug)]
pub(crate) struct ColourMap {
    /// Evenly spaced over the range, in linear light.
    pub(crate) entries: Vec<[f32; 3]>,
    pub(super) range: [Real; 2],
    /// The legend's title, if it has a legend.
    pub(crate) legend: Option<String>,
}

impl ColourMap {
    pub(super) fn new(written: &Scalars, scope: &Scope) -> Result<Self> {
        let places = (0..MAP_ENTRIES).map(|entry| entry as f32 / (MAP_ENTRIES - 1) as f32);
        let entries: Vec<[f32; 3]> = match &written.map[..] {
            [] | [_] => {
                let gradient = written
                    .map
                    .first()
                    .map_or(Ok(colorous::VIRIDIS), |name| name.one_of("colour map", &NAMED))?;
                places.map(|at| gradient.eval_continuous(at.into()).as_array().map(f32::from)).collect()
            }
            stops => {
                let stops = stops
                    .iter()
                    .map(|stop| parse_css(&stop.value).map_err(|error| error.at(&stop.place)))
                    .collect::<Result<Vec<_>>>()?;
                places.map(|at| between(&stops, at)).collect()
            }
        };
        let end = |index: usize| scope.real_in(written.range.get(index), 0.0, -1e37..=1e37);
        Ok(Self {
            entries: entries.into_iter().map(|srgb| srgb.map(|byte| to_linear(byte / 255.0))).collect(),
            range: [end(0)?, end(1)?],
            legend: written.legend.clone(),
        })
    }

    /// The values at its two ends.
    pub(crate) fn range(&self, inputs: &Inputs) -> Result<[f32; 2]> {
        Ok([self.range[0].get(inputs)?, self.range[1].get(inputs)?])
    }

    /// The linear colour of `value`, as `vertex.glsl` works it out.
    pub(crate) fn colour(&self, value: f32, [low, high]: [f32; 2]) -> [f32; 3] {
        if value.is_nan() {
            return [1.0, 0.0, 1.0];
        }
        let share = (value - low) / (high - low);
        between(&self.entries, if share > 0.0 { share.min(1.0) } else { 0.0 })
    }

    pub(crate) fn srgb(&self) -> impl Iterator<Item = [u8; 3]> {
        self.entries.iter().map(|entry| entry.map(to_srgb))
    }
}

/// `share` is from 0 to 1, and there are at least two `stops`.
fn between(stops: &[[f32; 3]], share: f32) -> [f32; 3] {
    let at = share * (stops.len() - 1) as f32;
    let index = (at as usize).min(stops.len() - 2);
    glam::Vec3::from(stops[index]).lerp(stops[index + 1].into(), at - index as f32).into()
}
