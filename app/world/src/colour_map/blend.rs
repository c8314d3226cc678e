//! Makes a map's bins from a continuous run of colours.

use glam::Vec3;

/// sRGB from 0 to 255.
pub(super) type Srgb = [f32; 3];

/// `count` colours, at even fractions from 0 to 1.
pub(super) fn sample(count: usize, colour_at: impl Fn(f32) -> Srgb) -> Vec<Srgb> {
    (0..count).map(|bin| colour_at(bin as f32 / (count - 1) as f32)).collect()
}

/// `fraction` is from 0 to 1, and there are at least two `stops`.
pub(super) fn interpolate(stops: &[Srgb], fraction: f32) -> Srgb {
    let at = fraction * (stops.len() - 1) as f32;
    let index = (at as usize).min(stops.len() - 2);
    Vec3::from(stops[index]).lerp(stops[index + 1].into(), at - index as f32).into()
}
