//! What a viewer's user sees: the camera that they have turned to, and the shape under their pointer.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::vulkan::Place;
use cugraft_render::{
    camera::Framing,
    device::Memory,
    request::{Outputs, Request},
};
use cugraft_shaders::{Hit, PICK_SIDE};
use cugraft_world::{Geometry, Indices, Lines, Object, Projection, Tubes, Volume};
use glam::{DVec3, Vec3};

use crate::{
    cameras::Camera,
    frames::{Advance, Fit, FrameKind, FrameLoop},
    growth,
    objects::Slider,
};

/// The shape at a pixel.
#[derive(Clone, Debug, PartialEq)]
pub struct Pick {
    pub object: String,
    /// Which of its parts, from the largest: such as `("instance", 3)` and `("face", 70)`.
    pub parts: Vec<(&'static str, u32)>,
    /// In the world's coordinates: a point's or a sphere's centre, and otherwise the place that is seen.
    pub position: [f64; 3],
    /// The object's scalar there.
    pub value: Option<f64>,
    /// What was taken from the position's and the value's numbers to store them as floats.
    pub offsets: ([f64; 3], f64),
    fitted: DVec3,
}

/// Has every drawn frame tell the host its fit, for [`last_camera`].
pub fn follow_fits(frames: &mut FrameLoop) {
    frames.fits.are_sent = true;
}

/// Makes the sliders of clip planes reach across the geometry, from when a frame has told where that is.
pub fn fit_clip_sliders(frames: &mut FrameLoop, sliders: &mut [Slider]) {
    frames.renderer.follows_bounds = sliders.iter().any(|slider| slider.clip_axis.is_some());
    if !frames.renderer.follows_bounds {
        return;
    }
    follow_fits(frames);
    let fit = frames.fits.last_among(frames.ring.finished_frames());
    let Some([one, other]) = fit.and_then(|fit| fit.corners()) else { return };
    for slider in sliders {
        if let Some(axis) = slider.clip_axis.filter(|&axis| one[axis] != other[axis]) {
            // The geometry may stray a little from its bounds.
            let spare = 0.05 * (other[axis] - one[axis]).abs();
            slider.param.range = one[axis].min(other[axis]) - spare..=one[axis].max(other[axis]) + spare;
        }
    }
}

/// The camera of the last drawn frame, which has finished, without its framing.
pub fn last_camera(frames: &mut FrameLoop) -> Option<Camera> {
    let fit = frames.fits.last().filter(|fit| fit.viewpoint.batch.is_none())?;
    let mut orbit = frames.renderer.orbit;
    if let Some(own) = frames.objects.view.camera().filter(|_| !orbit.has_moved()) {
        return Some(own.with_sliders(false));
    }
    let viewpoint = orbit.viewpoint(&frames.world, fit.viewpoint.space, frames.size());
    let view = viewpoint.view;
    let [eye, forward, up] = [view.eye, view.forward, view.up].map(|it| Vec3::from(it).as_dvec3());
    let target = eye + forward * f64::from(viewpoint.target_distance);
    let camera =
        Camera::look_at(fit.world_from_fitted(eye).to_array(), fit.world_from_fitted(target).to_array());
    let camera = camera.with_up(fit.way_in_world(up.normalize()).to_array());
    // The world's intrinsics may have been fitted to a window.
    let given = frames.objects.view.camera().map(Camera::for_world);
    Some(match given.or(frames.world.camera).map(|it| it.projection) {
        Some(Projection::Orthographic(_)) => {
            camera.orthographic(2.0 * f64::from(view.span) * up.length() * fit.unit())
        }
        Some(Projection::Calibrated(intrinsics)) => camera.with_intrinsics(intrinsics),
        _ => camera.with_fov((2.0 * up.length().atan().to_degrees()) as f32),
    })
}

/// As [`last_camera`], by drawing the world as it stands.
pub(crate) fn camera(frames: &mut FrameLoop) -> Result<Camera> {
    draw_again(frames, Request::default())?;
    last_camera(frames)
        .ok_or_else(|| Error::input("a batch of cameras, or one on the GPU, is not turned or read back"))
}

fn draw_again(frames: &mut FrameLoop, request: Request) -> Result<Fit> {
    let were_sent = std::mem::replace(&mut frames.fits.are_sent, true);
    frames.renderer.request = request;
    let drawn = frames.run(FrameKind::Drawn(Advance::Hold), |launched| launched.submit());
    frames.renderer.request = Request::default();
    frames.fits.are_sent = were_sent;
    drawn.and(growth::finish(frames))?;
    frames.forget_pictures();
    Ok(frames.fits.last().expect("the frame has sent it"))
}

/// Draws the last frame again, and returns the solid shape that is nearest to a pixel, within a few. With `focuses`,
/// the camera then turns about it.
pub fn pick(
    frames: &mut FrameLoop,
    pixel: [u32; 2],
    framing: Framing,
    focuses: bool,
) -> Result<Option<Pick>> {
    let bytes = (PICK_SIDE * PICK_SIDE) as usize * size_of::<Hit>();
    let mut landing = Memory::new(frames.device(), bytes as u64, Place::Host)?;
    landing.mapped().fill(0);
    let outputs = Outputs { hits: landing.address(), picked: pixel, ..Outputs::default() };
    let earlier = std::mem::replace(&mut frames.renderer.framing, framing);
    let fit = draw_again(frames, Request { outputs, ..Request::default() });
    frames.renderer.framing = earlier;
    let fit = match fit {
        Ok(fit) => fit,
        Err(error) => {
            // The frame may still write it.
            std::mem::forget(landing);
            return Err(error);
        }
    };
    let hits: Vec<Hit> = bytemuck::pod_collect_to_vec(&landing.mapped()[..bytes]);
    let distance =
        |index: u32| [index % PICK_SIDE, index / PICK_SIDE].map(|it| it.abs_diff(PICK_SIDE / 2).pow(2));
    let nearest = (0..).zip(hits).filter(|(_, hit)| hit.exists != 0).min_by_key(|&(index, _)| {
        let [across, down] = distance(index);
        across + down
    });
    let pick = nearest
        .and_then(|(_, hit)| Some(describe(frames.world.objects.get(hit.object as usize)?, hit, &fit)));
    if let Some(pick) = pick.as_ref().filter(|_| focuses) {
        frames.renderer.orbit.focus(&fit.viewpoint, pick.fitted);
    }
    Ok(pick)
}

fn describe(object: &Object, hit: Hit, fit: &Fit) -> Pick {
    let Hit { face, vertex, .. } = hit;
    let own = match &object.geometry {
        Geometry::Points(_) | Geometry::Spheres(_) => vec![("point", vertex)],
        Geometry::Arrows(_) => vec![("arrow", face)],
        Geometry::Lines(Lines { vertices, .. }) | Geometry::Tubes(Tubes { vertices, .. }) => {
            match vertices.indices {
                Indices::Paths(steps) => vec![("path", face), ("near step", vertex % steps)],
                _ => vec![("segment", face), ("near vertex", vertex)],
            }
        }
        Geometry::Triangles(_) => vec![("face", face), ("near vertex", vertex)],
        Geometry::Grid(grid) => vec![("near row", vertex / grid.columns), ("column", vertex % grid.columns)],
        Geometry::Image(image) => vec![("row", face / image.size[0]), ("column", face % image.size[0])],
        Geometry::Volume(Volume { size: [x, y, _], .. }) => {
            vec![("near x", vertex % x), ("y", vertex / x % y), ("z", vertex / x / y)]
        }
        Geometry::Splats(_) => vec![("splat", vertex)],
    };
    let space = &fit.viewpoint.space;
    let values = object.scalars.as_ref().map(|scalars| scalars.values);
    Pick {
        object: object.name.clone(),
        parts: object.instances.map(|_| ("instance", hit.instance)).into_iter().chain(own).collect(),
        position: space.world_from_local(hit.position.into()).into(),
        value: values.map(|values| values.to_user([hit.value.into()])[0]),
        offsets: (space.coordinates().offset, values.map_or(0.0, |values| values.offset[0])),
        fitted: fit.fitted_from_local(hit.position.into()),
    }
}
