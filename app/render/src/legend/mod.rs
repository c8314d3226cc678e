//! The legends of colour maps. They scale with the picture, so a window and a capture have the same ones.

mod bar;
mod layout;
mod pen;
mod ticks;

use cugraft_world::{Object, Range, Scalars, World};
use egui::{Align2, Rect, Vec2};

use bar::{Legend, Scale};
use layout::{Demand, Layout};
use pen::{Palette, Pen};

/// The most legends in a picture. A note counts the rest.
const MAX_LEGENDS: usize = 16;

/// The pixels at the picture's right edge that its legends take. It does not follow automatic ranges, and
/// allocates nothing.
pub fn margin(world: &World, size: [u32; 2]) -> f32 {
    let demand = for_each_distinct(world, |_, _| ());
    if demand.legends == 0 {
        return 0.0;
    }
    Layout::new(demand, Vec2::from(size.map(|side| side as f32))).margin()
}

/// Visits each object that has a legend, with its scalars, but not those that are sure to repeat one of the first.
fn for_each_distinct(world: &World, mut visit: impl FnMut(&Object, &Scalars)) -> Demand {
    let mut first: [Option<(&Scalars, [f32; 3])>; MAX_LEGENDS] = [None; MAX_LEGENDS];
    let mut demand = Demand::default();
    for object in world.visible() {
        let Some(scalars @ Scalars { legend: Some(title), .. }) = &object.scalars else { continue };
        let own = (scalars, object.material.tint());
        let is_same = |(other, tint): (&Scalars, _)| {
            (other.range, &other.map, &other.legend, tint)
                == (scalars.range, &scalars.map, &scalars.legend, own.1)
        };
        if scalars.range != Range::Automatic && first.iter().map_while(|it| *it).any(is_same) {
            continue;
        }
        if let Some(free) = first.get_mut(demand.legends) {
            *free = Some(own);
            demand.legends += 1;
            demand.has_titles |= !title.is_empty();
        }
        visit(object, scalars);
    }
    demand
}

/// The legends of one frame.
#[derive(Clone, Debug, Default)]
pub struct Legends {
    legends: Vec<Legend>,
    /// For each automatic range, its legend's index and its object's name.
    awaited: Vec<(usize, String)>,
    /// How many more legends there are.
    surplus: usize,
    demand: Demand,
    palette: Palette,
    /// Whether the camera is the user's own, so that the geometry may lie under them.
    is_compact: bool,
}

impl Legends {
    pub fn of(world: &World) -> Self {
        let mut legends = Vec::new();
        let mut awaited = Vec::new();
        let mut surplus = 0;
        let demand = for_each_distinct(world, |object, scalars| {
            if legends.len() == MAX_LEGENDS {
                surplus += 1;
                return;
            }
            if scalars.range == Range::Automatic {
                awaited.push((legends.len(), object.name.clone()));
            }
            legends.push(Legend {
                title: scalars.legend.clone().unwrap_or_default(),
                map: scalars.map.clone(),
                tint: object.material.tint(),
                scale: match scalars.range {
                    Range::Given(range) => Scale::Between(range),
                    Range::Automatic => Scale::Pending,
                },
                is_automatic: scalars.range == Range::Automatic,
            });
        });
        if legends.is_empty() {
            return Self::default();
        }
        let is_compact = world.camera.is_some_and(|camera| !camera.is_flat);
        Self { legends, awaited, surplus, demand, palette: Palette::against(&world.lighting), is_compact }
    }

    pub fn is_empty(&self) -> bool {
        self.legends.is_empty()
    }

    /// The objects whose automatic ranges they show.
    pub fn awaited(&self) -> impl Iterator<Item = &str> {
        self.awaited.iter().map(|(_, object)| object.as_str())
    }

    /// Takes the automatic ranges from `found`, which is given an object's name.
    pub fn take_ranges(&mut self, found: impl Fn(&str) -> Option<[f64; 2]>) {
        for (index, object) in &self.awaited {
            self.legends[*index].scale = match found(object) {
                None => Scale::Empty,
                Some([low, high]) if low == high => Scale::Alike(low),
                // A stored float's rounding may take it past the greatest double.
                Some(range) => Scale::Between(range.map(|end| end.clamp(f64::MIN, f64::MAX))),
            };
        }
    }

    fn layout(&self, context: &egui::Context) -> Layout {
        Layout::new(self.demand, (context.content_rect().size() * context.pixels_per_point()).round())
    }

    /// The area that they may take, in points. It does not follow automatic ranges.
    pub fn area(&self, context: &egui::Context) -> Option<Rect> {
        let layout = self.layout(context);
        let slots = layout.slots(self.legends.len().min(layout.capacity()), self.is_compact);
        slots.map(|slot| slot.area / context.pixels_per_point()).reduce(Rect::union)
    }

    /// Paints them behind all else of egui's. Legends that have turned out alike are painted once.
    pub fn paint(&self, context: &egui::Context) {
        if self.is_empty() {
            return;
        }
        let layout = self.layout(context);
        let pen = Pen::new(context, self.palette, layout.em);
        let is_first = |&(index, legend): &(usize, &Legend)| !self.legends[..index].contains(legend);
        let distinct = Vec::from_iter(self.legends.iter().enumerate().filter(is_first).map(|(_, it)| it));
        let shown = distinct.len().min(layout.capacity());
        let mut taken = Rect::NOTHING;
        for (legend, slot) in distinct.iter().zip(layout.slots(shown, self.is_compact)) {
            bar::paint(&pen, legend, slot);
            taken |= slot.area;
        }
        let left_out = self.surplus + distinct.len() - shown;
        if left_out > 0 {
            let note = pen.lay_out(&[(&format!("and {left_out} more"), false)], 0.9 * taken.width(), false);
            pen.write(&note, taken.center_bottom(), Align2::CENTER_BOTTOM);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use cugraft_world::ColourMap;

    use super::*;
    use crate::host_painter::HostPainter;

    /// With the longest titles, labels and offsets, nothing is painted outside the margin.
    #[test]
    fn legends_keep_within_their_margin() {
        const GREEN: [u8; 4] = [0, 90, 0, 255];
        let scales = [
            Scale::Between([-1.234_567_890_123e-200, -1.234_567_890_122e-200]),
            Scale::Between([-88_888.0, 888_888.0]),
            Scale::Alike(-1.234_567_890_123_456e-200),
            Scale::Between([2.0; 2]),
            Scale::Empty,
        ];
        let map = Arc::new(ColourMap::default().with_extremes(None, Some([0.0; 3]), Some([255.0; 3])));
        let mut painter = HostPainter::default();
        let cases =
            [([1, 1], 1), ([64, 48], 1), ([100, 300], 5), ([500, 60], 5), ([640, 360], 1), ([400, 300], 16)];
        for ((size, count), has_titles) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
            let legend = |index: usize| Legend {
                title: "W".repeat(usize::from(has_titles) * (80 + index)),
                map: map.clone(),
                tint: [1.0; 3],
                scale: scales[index % scales.len()],
                is_automatic: false,
            };
            let demand = Demand { legends: count, has_titles };
            let palette = Palette::against(&Default::default());
            let legends =
                Legends { legends: (0..count).map(legend).collect(), demand, palette, ..Legends::default() };
            let mut pixels = vec![GREEN; (size[0] * size[1]) as usize];
            painter.paint(pixels.as_flattened_mut(), size, 1.0, |ui| legends.paint(ui.ctx()));
            let [width, height] = size.map(|side| side as f32);
            let margin = Layout::new(demand, Vec2::new(width, height)).margin();
            let painted =
                (0..).zip(&pixels).filter(|(_, it)| **it != GREEN).map(|(index, _)| index % size[0]);
            let leftmost = painted.min().unwrap_or_default() as f32;
            assert!(
                leftmost >= width - margin && margin <= 0.4 * width + 1.0,
                "{size:?}: {leftmost}, {margin}"
            );
        }
    }
}
