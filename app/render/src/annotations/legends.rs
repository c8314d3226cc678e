//! Which legends a world has, and what each shows.

use std::sync::Arc;

use cugraft_shaders::{NO_DRAW, UserScale};
use cugraft_world::{ColourMap, Object, Range, Scalars, World};
use egui::Rect;

use super::{
    legend_layout::{Demand, Layout},
    scale,
};
use crate::description::Description;

/// The most legends in a picture. A note counts the rest.
const MAX_LEGENDS: usize = 16;

/// Gives the automatic range that several processes have agreed on for an object, by its name.
pub type AgreedRanges<'a> = &'a dyn Fn(&str) -> Option<[f64; 2]>;

/// All of a legend but its range.
#[derive(PartialEq)]
pub(super) struct LegendLook {
    pub(super) title: String,
    pub(super) map: Arc<ColourMap>,
    /// The object's colour, which multiplies the map's in linear light.
    pub(super) tint: [f32; 3],
    pub(super) is_automatic: bool,
}

/// Where a legend's ends come from. [`cugraft_shaders::Legend`] says what each field is.
pub(super) struct LegendRange {
    pub(super) draw: u32,
    pub(super) scale: UserScale,
    pub(super) range: Option<[f32; 2]>,
}

/// The objects that have a legend, but not those that are sure to repeat an earlier one. It allocates nothing.
pub(super) struct Legends<'a> {
    /// Each with its place in the world.
    objects: [Option<(u32, &'a Object, &'a Scalars)>; MAX_LEGENDS],
    pub(super) demand: Demand,
}

impl<'a> Legends<'a> {
    pub(super) fn of(world: &'a World) -> Self {
        let is_compact = world.camera.is_some_and(|camera| !camera.is_flat);
        let mut found =
            Self { objects: [None; MAX_LEGENDS], demand: Demand { is_compact, ..Demand::default() } };
        for (place, object) in (0..).zip(&world.objects).filter(|(_, object)| object.is_visible) {
            let Some(scalars @ Scalars { legend: Some(title), .. }) = &object.scalars else { continue };
            let is_same = |(_, owner, other): (_, &Object, &Scalars)| {
                (other.range, &other.map, &other.legend, owner.material.tint())
                    == (scalars.range, &scalars.map, &scalars.legend, object.material.tint())
            };
            if scalars.range != Range::Automatic && found.iter().any(is_same) {
                continue;
            }
            let Some(free) = found.objects.get_mut(found.demand.legends) else {
                found.demand.surplus += 1;
                continue;
            };
            *free = Some((place, object, scalars));
            found.demand.legends += 1;
            found.demand.has_titles |= !title.is_empty();
        }
        found
    }

    fn iter(&self) -> impl Iterator<Item = (u32, &'a Object, &'a Scalars)> {
        self.objects.iter().map_while(|it| *it)
    }

    pub(super) fn looks(&self) -> impl Iterator<Item = LegendLook> {
        self.iter().map(|(_, object, scalars)| LegendLook {
            title: scalars.legend.clone().unwrap_or_default(),
            map: scalars.map.clone(),
            tint: object.material.tint(),
            is_automatic: scalars.range == Range::Automatic,
        })
    }

    pub(super) fn ranges(&self, description: &Description, agreed: Option<AgreedRanges>) -> Vec<LegendRange> {
        let known = |range: Option<[f64; 2]>| {
            let (scale, range) = range.map(scale::of_range).unzip();
            LegendRange { draw: NO_DRAW, scale: scale.unwrap_or_default(), range }
        };
        let range = |(place, object, scalars): (u32, &Object, &Scalars)| match (scalars.range, agreed) {
            (Range::Given(range), _) => known(Some(range)),
            (Range::Automatic, Some(agreed)) => known(agreed(&object.name)),
            (Range::Automatic, None) => LegendRange {
                draw: description.draws.iter().position(|it| it.id == place).map_or(NO_DRAW, |it| it as u32),
                scale: scale::of_stored(scalars.values.offset[0], scalars.values.scale),
                range: None,
            },
        };
        self.iter().map(range).collect()
    }
}

/// The pixels that a world's legends may take, in a picture of this size. It does not follow automatic ranges.
pub fn legends_area(world: &World, size: [u32; 2]) -> Option<Rect> {
    let demand = Legends::of(world).demand;
    let layout = Layout::new(demand, size);
    layout.slots(demand.legends.min(layout.capacity())).map(|slot| slot.area).reduce(Rect::union)
}
