//! All that decides the texts which the host sets. While it stays the same, they are not set again.

use std::sync::Arc;

use cugraft_world::{Lighting, World, colour::to_srgb};

use super::{
    legend_layout::Demand,
    legends::{LegendLook, Legends},
    margins::Margins,
    metrics::text_size,
};
use crate::description::Description;

const LIGHT_INK: [u8; 3] = [245; 3];
/// Near the studio's backdrop, where it is then hardly seen.
const SKY_HALO: [u8; 3] = [26, 31, 48];

#[derive(PartialEq)]
pub(super) struct Contents {
    pub(super) size: [u32; 2],
    pub(super) margins: Margins,
    /// In sRGB: the ink, and the halo that makes it show over a sky or the geometry.
    pub(super) palette: [[u8; 3]; 2],
    pub(super) title: String,
    pub(super) axes: Option<[String; 3]>,
    pub(super) is_flat: bool,
    pub(super) legends: Vec<LegendLook>,
    pub(super) demand: Demand,
    pub(super) labels: Vec<LabelledDraw>,
}

#[derive(PartialEq)]
pub(super) struct LabelledDraw {
    pub(super) draw: u32,
    pub(super) name: String,
    pub(super) labels: Arc<[String]>,
    pub(super) instances: u32,
    pub(super) shapes_in_instance: u32,
}

impl Contents {
    /// `None` if the picture has no annotations.
    pub(super) fn of(
        world: &World,
        description: &Description,
        legends: &Legends,
        size: [u32; 2],
    ) -> Option<Self> {
        let labels = (0..).zip(&description.draws).filter_map(|(index, draw)| {
            let object = &world.objects[draw.id as usize];
            Some(LabelledDraw {
                draw: index,
                labels: object.labels.clone()?,
                name: object.name.clone(),
                instances: draw.max_instances,
                shapes_in_instance: draw.max_shapes_in_instance,
            })
        });
        let labels = Vec::from_iter(labels);
        if labels.is_empty() && legends.demand.legends == 0 && world.title.is_empty() && world.axes.is_none()
        {
            return None;
        }
        Some(Self {
            size,
            margins: Margins::of(world, size),
            palette: palette(&world.lighting),
            title: world.title.clone(),
            axes: world.axes.clone(),
            is_flat: world.is_flat(),
            legends: legends.looks().collect(),
            demand: legends.demand,
            labels,
        })
    }

    pub(super) fn em(&self) -> f32 {
        text_size(self.size)
    }
}

fn palette(lighting: &Lighting) -> [[u8; 3]; 2] {
    [
        if lighting.has_light_background() { [0; 3] } else { LIGHT_INK },
        lighting.background.map_or(SKY_HALO, |linear| linear.map(to_srgb)),
    ]
}
