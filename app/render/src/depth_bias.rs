//! Lifts lines and points towards the eye, so that a surface which they lie on does not cut into them.
//!
//! They face the camera, and a slanted surface rises across their width. So the bias is a multiple of that
//! width. It changes only the depths that the rasterisers compare, and the distances pass takes it out again.

use cugraft_shaders::View;
use glam::Vec3;

use crate::{description::Description, kinds::Kind};

/// The bias of a thin line or point, in widths. It clears a surface that is turned 83° from the eye.
const THIN_BIAS: f32 = 4.0;
/// That of a wide one, which would otherwise show from far behind a surface. It clears 76°.
const WIDE_BIAS: f32 = 2.0;
/// The most that a thin one's is, as a share of the picture's height.
const MAX_THIN_BIAS: f32 = 0.02;
/// Likewise for a wide one.
const MAX_WIDE_BIAS: f32 = 0.08;
/// Through a very narrow view, a bias must still exceed the rounding of a depth.
const MIN_BIAS: f32 = 4.0 * f32::EPSILON;
/// An orthographic camera may be far nearer than its view is wide, with layers in between. The bias is at most
/// this much of its depths, which is a quarter of the way to its target.
const MAX_ORTHOGRAPHIC_BIAS: f32 = 1.0 / 512.0;
/// More spheres than this are particles, which hide the lines that join their centres.
const MAX_SPHERES_AS_SURFACES: u64 = 64;

/// Sets each [`Draw::depth_bias`](cugraft_shaders::Draw::depth_bias). With no surface to lie on, none is needed.
pub(crate) fn assign(description: &mut Description, view: &View) {
    let has_width = |kind| matches!(kind, Kind::Points | Kind::AdditivePoints | Kind::Lines);
    if !description.variants.iter().any(|variant| has_width(variant.kind)) || !has_surface(description) {
        return;
    }
    let height = view.pixels[1];
    // The picture's height, one unit ahead of the eye.
    let opening = 2.0 * Vec3::from(view.up).length();
    let draws = description.draws.iter_mut().zip(&description.plans);
    // Of two marks in one place the later is seen, so none has less than an earlier one.
    let mut bias = 0.0f32;
    for (draw, _) in draws.filter(|(_, plan)| has_width(plan.variant.kind)) {
        let width = draw.width / height;
        let share = (THIN_BIAS * width).min(MAX_THIN_BIAS).max((WIDE_BIAS * width).min(MAX_WIDE_BIAS));
        bias = bias.max(opening * share);
        draw.depth_bias = if view.is_orthographic != 0 {
            (0.5 * bias * view.span / view.far).clamp(0.5 * MIN_BIAS, MAX_ORTHOGRAPHIC_BIAS)
        } else {
            bias.clamp(2.0 * MIN_BIAS, 1.0)
        };
    }
}

fn has_surface(description: &Description) -> bool {
    let mut spheres = 0;
    for plan in &description.plans {
        match plan.variant.kind {
            Kind::Triangles | Kind::Quads | Kind::Grid | Kind::Image => return true,
            Kind::Spheres => spheres += plan.shapes,
            Kind::Points | Kind::AdditivePoints | Kind::Lines => {}
        }
    }
    (1..=MAX_SPHERES_AS_SURFACES).contains(&spheres)
}
