//! Lifts lines and points towards the eye, so that a surface which they lie on does not cut into them.
//!
//! They face the camera, and a slanted surface rises across their width. So the bias is a multiple of that
//! width. It changes only the depths that the rasterisers compare, and the outputs pass takes it out again.

use crate::{description::Description, kinds::Kind};

/// The bias of a thin line or point, in widths. It clears a surface that is turned 83° from the eye.
const THIN_BIAS: f32 = 4.0;
/// That of a wide one, which would otherwise show from far behind a surface. It clears 76°.
const WIDE_BIAS: f32 = 2.0;
/// The most that a thin one's is, as a share of the picture's height.
const MAX_THIN_BIAS: f32 = 0.02;
/// Likewise for a wide one.
const MAX_WIDE_BIAS: f32 = 0.08;
/// More spheres or rods than this are particles, which hide the lines that join their centres.
const MAX_SPHERES_AS_SURFACES: u64 = 64;

/// Sets each [`Draw::depth_bias`](cugraft_shaders::Draw::depth_bias), in a picture so many pixels high. With no
/// surface to lie on, none is needed. `has_other_surface` says that another process draws one.
pub(crate) fn assign(description: &mut Description, height: u32, has_other_surface: bool) {
    let has_width = |kind| matches!(kind, Kind::Points | Kind::AdditivePoints | Kind::Lines);
    let has_marks = description.variants.iter().any(|variant| has_width(variant.kind));
    if !has_marks || !(has_other_surface || has_surface(description)) {
        return;
    }
    let draws = description.draws.iter_mut().zip(&description.plans);
    // Of two marks in one place the later is seen, so none has less than an earlier one.
    let mut bias = 0.0f32;
    for (draw, _) in draws.filter(|(_, plan)| has_width(plan.variant.kind)) {
        let width = draw.width / height as f32;
        bias = bias.max((THIN_BIAS * width).min(MAX_THIN_BIAS).max((WIDE_BIAS * width).min(MAX_WIDE_BIAS)));
        draw.depth_bias = bias;
    }
}

pub(crate) fn has_surface(description: &Description) -> bool {
    let mut spheres = 0;
    for plan in &description.plans {
        match plan.variant.kind {
            Kind::Triangles | Kind::Quads | Kind::Grid | Kind::Image => return true,
            Kind::Spheres | Kind::Tubes | Kind::Arrows => spheres += plan.shapes,
            Kind::Points | Kind::AdditivePoints | Kind::Lines | Kind::Splats | Kind::Volume => {}
        }
    }
    (1..=MAX_SPHERES_AS_SURFACES).contains(&spheres)
}
