//! Chooses the offset and the scale of each of a scene's arrays, from a sample of its rows.

use cugraft_scene::{ArrayRole, Blueprint};
use cugraft_world::{Camera, InstancedNarrowing, OffsetScale, Projection, Range, Region, RowSample, World};

use super::state::SceneDoubles;

/// An offset is too far from what a camera sees at this many times the size of that.
const MAX_DISTANCE_FROM_VIEW: f64 = 64.0;

/// Sets what an active array should be narrowed by, and its positions if it is poses.
pub(super) fn choose(scene: &mut SceneDoubles, index: usize, blueprint: &Blueprint, world: &World) {
    let array = &blueprint.arrays[index];
    let state = &scene.states[index];
    let current = state.wanted.stored;
    let region = state.sample.as_ref().and_then(|sample| sample.region);
    scene.states[index].wanted = match array.role {
        ArrayRole::Scalars => {
            let range = |&draw: &usize| world.objects[draw].scalars.as_ref().map(|scalars| scalars.range);
            let region = match range(&array.draws[0]) {
                Some(Range::Given([low, high])) if array.follows_range => {
                    Some(Region::between([low], [high]))
                }
                _ if array.draws.iter().any(|draw| range(draw) == Some(Range::Automatic)) => {
                    state.sample.as_ref().and_then(|sample| sample.rows.region_of_all_scalars())
                }
                _ => region.map(|Region { centre, radius }| Region { centre: [centre[0]], radius }),
            };
            let current = first_axis(current);
            region.map_or(current, |region| region.offset_scale(current)).into()
        }
        ArrayRole::Heights => {
            let region = state.sample.as_ref().and_then(|sample| sample.rows.region_of_all_scalars());
            let current = first_axis(current);
            region.map_or(current, |region| region.offset_scale(current)).into()
        }
        ArrayRole::Radii => {
            let from_zero =
                |it: Region<3>| Region { centre: [0.0; 3], radius: it.centre[0].abs() + it.radius };
            region.map_or(current, |region| from_zero(region).offset_scale(current)).into()
        }
        ArrayRole::Positions => {
            let own = region.map_or(current, |region| region.offset_scale(current));
            let mut in_view = missed_view(world, &own);
            // Two floats leave z at the offset's.
            in_view.iter_mut().filter(|_| array.layout.lanes.len() == 2).for_each(|it| it.centre[2] = 0.0);
            in_view.map_or(own, |region| region.offset_scale(current)).into()
        }
        ArrayRole::Poses => {
            let both = choose_for_instances(scene, index, blueprint, world);
            array
                .partner
                .into_iter()
                .for_each(|positions| scene.states[positions].wanted = both.vertices.into());
            both.poses()
        }
    };
}

/// Whether the poses with this index are narrowed: they are doubles, or must take up their vertices' offset.
pub(super) fn narrows_poses(scene: &SceneDoubles, index: usize, blueprint: &Blueprint) -> bool {
    let is_far = |region: Region<3>| !region.offset_scale(OffsetScale::IDENTITY).is_identity();
    scene.states[index].is_wide || vertices_of(scene, index, blueprint).is_some_and(is_far)
}

fn choose_for_instances(
    scene: &SceneDoubles,
    index: usize,
    blueprint: &Blueprint,
    world: &World,
) -> InstancedNarrowing {
    if !narrows_poses(scene, index, blueprint) {
        return InstancedNarrowing::default();
    }
    let state = &scene.states[index];
    let current = InstancedNarrowing::from_poses(&state.wanted);
    let unsampled;
    let poses = match &state.sample {
        Some(sample) => &sample.rows,
        None => {
            unsampled = RowSample::new(blueprint.arrays[index].layout.lanes.len(), 0);
            &unsampled
        }
    };
    let vertices = vertices_of(scene, index, blueprint);
    let own = current.following(vertices, poses, None);
    missed_view(world, &own.coordinates)
        .map_or(own, |in_view| current.following(vertices, poses, Some(in_view)))
}

/// Where the vertices lie that go with these poses, if they are doubles or the corners of an image or a volume.
fn vertices_of(scene: &SceneDoubles, poses: usize, blueprint: &Blueprint) -> Option<Region<3>> {
    let array = &blueprint.arrays[poses];
    if let Some([low, high]) = blueprint.world.objects[array.draws[0]].geometry.corners() {
        return Some(Region::between(low, high));
    }
    let state = &scene.states[array.partner?];
    state.sample.as_ref().filter(|_| state.is_wide)?.region
}

pub(super) fn first_axis(all: OffsetScale<3>) -> OffsetScale<1> {
    OffsetScale { offset: [all.offset[0]], scale: all.scale }
}

/// What the world's camera sees, if it is far from both the origin and the offset of `coordinates`. The rows in
/// view are then not the typical ones, or have moved since they were sampled.
fn missed_view(world: &World, coordinates: &OffsetScale<3>) -> Option<Region<3>> {
    let Camera { position, target, projection, .. } = world.camera?;
    let region = match projection {
        Projection::Perspective | Projection::Calibrated(_) => Region::between(position, target),
        Projection::Orthographic([width, height]) => {
            Region { centre: target, radius: width.max(height) / 2.0 }
        }
    };
    let is_far = |from: [f64; 3]| {
        (0..3).any(|axis| (region.centre[axis] - from[axis]).abs() / MAX_DISTANCE_FROM_VIEW > region.radius)
    };
    (region.radius > 0.0 && is_far([0.0; 3]) && is_far(coordinates.offset)).then_some(region)
}
