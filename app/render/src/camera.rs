//! The orbit camera: a home view, from the scene or fitted, and how the user has moved from it.

use std::f64::consts::FRAC_PI_2;

use cugraft_shaders::View;
use cugraft_world::{Intrinsics, Projection, UpConversions, World};
use glam::{DMat4, DVec2, DVec3, Mat4, Vec2, Vec3};

use crate::{
    annotations::Margins,
    request::Batch,
    space::{LocalSpace, narrowed},
};

/// An orthographic camera sees this many times as far as its target. Depths are spread evenly over that.
pub const FAR: f64 = 64.0;
/// The near plane's distance, as a share of the target's or of a unit, whichever is less. Depth is a float that
/// falls to 0 at infinity, so a plane this near costs it no precision.
pub const NEAR: f64 = 1e-12;

const ZOOMS: std::ops::RangeInclusive<f64> = -5.0..=7.0;

/// Fitted geometry keeps within this share of the picture, which leaves room for the width of points.
const FILL: f32 = 0.97;

/// The tangent of the angle by which the fitted view looks up at the backdrop, to keep the horizon in the picture.
const BACKDROP_SHIFT: f32 = 0.21;

/// A frame's camera.
#[derive(Clone, Copy, Debug, Default)]
pub struct Viewpoint {
    /// As the shaders read it.
    pub view: View,
    /// What that is relative to, unless the view is fitted.
    pub space: LocalSpace,
    /// From the eye to the target, in the units of `view`.
    pub target_distance: f32,
    /// The cameras that stand in for `view`, which then has only what they share.
    pub batch: Option<Batch>,
}

impl Viewpoint {
    /// `space` is what the batch's views are relative to.
    pub fn of_batch(batch: Batch, space: LocalSpace, size: [u32; 2]) -> Self {
        let home = Home::fitted(None);
        let (view, target_distance) = Orbit::default().view(home, size);
        let view = View { is_orthographic: batch.is_orthographic.into(), ..view };
        Self { view, space, target_distance, batch: Some(batch) }
    }
}

/// Moves and shrinks a view within its picture, so that panels do not cover its middle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    /// To the right and down, in halves of the picture.
    pub shift: Vec2,
    pub scale: f32,
}

impl Default for Framing {
    fn default() -> Self {
        Self { shift: Vec2::ZERO, scale: 1.0 }
    }
}

/// Where the camera is before the user moves it, in local space with y up.
#[derive(Clone, Copy)]
struct Home {
    position: DVec3,
    target: DVec3,
    /// Vertical, in radians.
    fov: f64,
    /// For an orthographic view, the width and height that it holds.
    span: Option<DVec2>,
    intrinsics: Option<Intrinsics>,
    /// The way towards the top of the picture, if that is not the vertical.
    up: Option<DVec3>,
}

impl Home {
    fn of(world: &World, space: &LocalSpace) -> Self {
        let up = world.up;
        let Some(camera) = &world.camera else {
            return Self::fitted(world.is_flat().then(|| up.upright(up.facing() * Vec3::Z)));
        };
        let axes = Vec3::AXES.map(|axis| up.as_given(axis).as_dvec3());
        let upright = |point| DVec3::from(axes.map(|axis| axis.dot(space.local_from_world(point))));
        Self {
            position: upright(camera.position),
            target: upright(camera.target),
            fov: f64::from(camera.fov).to_radians(),
            span: match camera.projection {
                Projection::Orthographic(span) => Some(DVec2::from(span) / space.unit()),
                Projection::Perspective | Projection::Calibrated(_) => None,
            },
            intrinsics: if let Projection::Calibrated(it) = camera.projection { Some(it) } else { None },
            up: camera.up.map(|way| DVec3::from(axes.map(|axis| axis.dot(way.into())))),
        }
    }

    /// A view of the origin, where the shaders put fitted geometry. Flat geometry is seen from the way that
    /// it `faces`, and the rest from above one corner. Even the top of the picture then looks down, so that
    /// the top of a box that fills it is seen.
    fn fitted(faces: Option<Vec3>) -> Self {
        let direction = faces.unwrap_or(Vec3::new(0.47, 0.48, 0.74).normalize()).as_dvec3();
        Self {
            position: direction * 3.5,
            target: DVec3::ZERO,
            fov: 32f64.to_radians(),
            span: None,
            intrinsics: None,
            up: None,
        }
    }

    /// Half of the picture's width and height one unit ahead of the eye, and [`View::principal`].
    fn lens(self, size: [u32; 2]) -> (DVec2, DVec2) {
        let size = DVec2::from(size.map(f64::from));
        let Some(Intrinsics { focal_lengths, principal_point, size: calibrated }) = self.intrinsics else {
            return ((self.fov / 2.0).tan() * size / size.y, DVec2::ZERO);
        };
        let size = calibrated.map_or(size, DVec2::from);
        (0.5 * size / DVec2::from(focal_lengths), 2.0 * DVec2::from(principal_point) / size - 1.0)
    }

    /// As `View::sides`: those of the part of this view that fitted geometry may fill.
    fn sides(self, size: [u32; 2], margins: Margins) -> [f32; 16] {
        let (view, distance) = Orbit::default().view(self, size);
        let back = -Vec3::from(view.forward);
        let side = |edge: Vec3| {
            let side = (edge / edge.length_squared() + back) / distance;
            side.extend(side.length())
        };
        let right = FILL * Vec3::from(view.right);
        let up = FILL * Vec3::from(view.up);
        let within =
            |edge: Vec3, margin: f32, axis: usize| side((1.0 - 2.0 * margin / size[axis] as f32) * edge);
        let sides = [
            within(right, margins.right, 0),
            within(-right, margins.left, 0),
            within(up, margins.top, 1),
            within(-up, margins.bottom, 1),
        ];
        bytemuck::cast(sides)
    }

    /// An orthographic view along z, widened and moved so that it holds as much inside the margins.
    fn inside(self, size: [u32; 2], margins: Margins) -> Self {
        let Some(holds) = self.span else { return self };
        let [width, height] = size.map(f64::from);
        let [left, top, right, bottom] =
            [margins.left, margins.top, margins.right, margins.bottom].map(f64::from);
        let pixel = (holds.x / (width - left - right)).max(holds.y / (height - top - bottom));
        // Such a camera's x is the world's, whichever way is up.
        let upwards = (self.position - self.target).normalize_or_zero().cross(DVec3::X);
        let shift = 0.5 * pixel * ((right - left) * DVec3::X + (top - bottom) * upwards);
        let span = Some(pixel * DVec2::new(width, height));
        Self { position: self.position + shift, target: self.target + shift, span, ..self }
    }
}

/// The user's changes to the home view. They are relative, so a home that moves carries them along.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orbit {
    /// Around the vertical and above the horizontal, in radians.
    turn: DVec2,
    /// The logarithm of how much nearer the camera is.
    zoom: f64,
    /// The target's move, in units of the home distance.
    shift: DVec3,
    /// The home's distance, its angle above the horizontal, and half the picture's height along each axis in those
    /// units, as they last were.
    home_distance: f64,
    home_pitch: f64,
    axes: [DVec3; 2],
}

impl Orbit {
    /// Whether it has left the home view.
    pub fn has_moved(&self) -> bool {
        self.turn.length_squared() != 0.0 || self.zoom != 0.0 || self.shift.length_squared() != 0.0
    }

    /// Turns about the target, by a drag measured in picture heights.
    pub fn turn(&mut self, drag: Vec2) {
        self.turn += Vec2::new(-drag.x, drag.y).as_dvec2() * 3.5;
        self.turn.y = self.turn.y.clamp(-FRAC_PI_2 - self.home_pitch, FRAC_PI_2 - self.home_pitch);
    }

    /// Slides the target so that it follows a drag, measured in picture heights.
    pub fn pan(&mut self, drag: Vec2) {
        let drag = drag.as_dvec2();
        self.shift += (drag.y * self.axes[1] - drag.x * self.axes[0]) * 2.0;
    }

    /// Moves the target to a point of fitted space. `viewpoint` is the view as it stands.
    pub fn focus(&mut self, viewpoint: &Viewpoint, point: DVec3) {
        let [eye, forward] = [viewpoint.view.eye, viewpoint.view.forward].map(|it| Vec3::from(it).as_dvec3());
        let distance = f64::from(viewpoint.target_distance);
        self.shift += (point - eye - forward * distance) / self.home_distance;
        let ahead = (point - eye).dot(forward);
        if viewpoint.view.is_orthographic == 0 && ahead > 0.0 {
            self.magnify((distance / ahead) as f32);
        }
    }

    /// Applies a framing to the view that it has just given.
    pub(crate) fn frame(&mut self, view: &mut View, framing: Framing) {
        if framing == Framing::default() {
            return;
        }
        let Framing { shift, scale } = framing;
        let framed =
            Mat4::from_translation(shift.extend(0.0)) * Mat4::from_scale(Vec3::new(scale, scale, 1.0));
        view.clip_from_fitted = (framed * Mat4::from_cols_array(&view.clip_from_fitted)).to_cols_array();
        view.right = (Vec3::from(view.right) / scale).into();
        view.up = (Vec3::from(view.up) / scale).into();
        view.principal = (Vec2::from(view.principal) * scale + shift).into();
        self.axes = self.axes.map(|axis| axis / f64::from(scale));
    }

    /// Turns it to this many radians round from the home view.
    pub fn set_yaw(&mut self, yaw: f32) {
        self.turn.x = yaw.into();
    }

    /// Moves nearer by wheel notches.
    pub fn zoom(&mut self, notches: f32) {
        self.magnify((0.12 * notches).exp());
    }

    /// Moves nearer, so that the target looks so many times as large.
    pub fn magnify(&mut self, ratio: f32) {
        self.zoom = (self.zoom + f64::from(ratio).ln()).clamp(*ZOOMS.start(), *ZOOMS.end());
    }

    /// The world's camera, or the one that looks at fitted geometry, after these moves.
    pub fn viewpoint(&mut self, world: &World, space: LocalSpace, size: [u32; 2]) -> Viewpoint {
        let mut home = Home::of(world, &space);
        if world.camera.is_some_and(|camera| camera.is_flat) {
            home = home.inside(size, Margins::of(world, size));
        }
        let (mut view, target_distance) = self.view(home, size);
        if world.camera.is_none() {
            view.is_fitted = 1;
            if home.position.y != 0.0 {
                view.backdrop_shift = (BACKDROP_SHIFT * Vec3::from(view.up).normalize()).into();
            }
            view.sides = home.sides(size, Margins::of(world, size));
        }
        Viewpoint { view: View { unit: space.unit() as f32, ..view }, space, target_distance, batch: None }
    }

    /// Returns the target's distance too.
    fn view(&mut self, home: Home, size: [u32; 2]) -> (View, f32) {
        let offset = home.position - home.target;
        let (direction, home_distance) =
            offset.try_normalize().map_or((DVec3::Z, 1.0), |direction| (direction, offset.length()));
        self.home_distance = home_distance;
        self.home_pitch = direction.y.atan2(direction.x.hypot(direction.z));
        // Adding 0 turns -0 into 0, so that from straight above x runs to the right.
        let home_yaw = direction.x.atan2(direction.z + 0.0);
        let yaw = home_yaw + self.turn.x;
        let pitch = (self.home_pitch + self.turn.y).clamp(-FRAC_PI_2, FRAC_PI_2);
        let forward = forward_at(yaw, pitch);
        let (halves, principal) = home.lens(size);
        let half_height = halves.y;
        let aspect = halves.x / halves.y;
        let nearer = (-self.zoom).exp();
        // An orthographic camera zooms where it stands.
        let (distance, span) = match home.span {
            Some(holds) => (home_distance, 0.5 * holds.y.max(holds.x / aspect) * nearer / half_height),
            None => (home_distance * nearer, home_distance * nearer),
        };
        // From the home position, so that a camera that has not moved is exactly there, however far its target.
        let swing = forward_at(home_yaw, self.home_pitch) * home_distance - forward * distance;
        let eye = (home.position + swing + self.shift * home_distance).to_array().map(narrowed);
        // It keeps the home's roll about its own axis as it turns.
        let level_right = |yaw: f64| DVec3::new(yaw.cos(), 0.0, -yaw.sin());
        let roll = home.up.map_or(0.0, |up| {
            let home_right = level_right(home_yaw);
            up.dot(home_right).atan2(up.dot(home_right.cross(-direction)))
        });
        let right = level_right(yaw) * roll.cos() - level_right(yaw).cross(forward) * roll.sin();
        let up = right.cross(forward);
        self.axes = [right, up].map(|axis| axis * half_height * span / home_distance);
        let far = narrowed(FAR * distance);
        let top = span * half_height;
        let view_from_fitted = DMat4::look_to_rh(Vec3::from(eye).as_dvec3(), forward, up);
        // Vulkan's y runs down the picture.
        let clip_from_view = DMat4::from_translation(principal.extend(0.0))
            * DMat4::from_scale(DVec3::new(1.0, -1.0, 1.0))
            * match home.span {
                Some(_) => DMat4::orthographic_rh(-top * aspect, top * aspect, -top, top, far.into(), 0.0),
                None => DMat4::perspective_infinite_reverse_rh(
                    2.0 * half_height.atan(),
                    aspect,
                    NEAR * distance.min(1.0),
                ),
            };
        let view = View {
            clip_from_fitted: (clip_from_view * view_from_fitted).as_mat4().to_cols_array(),
            is_orthographic: home.span.is_some().into(),
            eye,
            right: (right * half_height * aspect).as_vec3().into(),
            up: (up * half_height).as_vec3().into(),
            span: narrowed(span),
            far,
            forward: forward.as_vec3().into(),
            principal: principal.as_vec2().into(),
            pixels: size.map(|side| side as f32),
            ..View::default()
        };
        (view, narrowed(distance))
    }
}

/// The way that a camera looks from so far round the vertical, and above the horizontal.
fn forward_at(yaw: f64, pitch: f64) -> DVec3 {
    -DVec3::new(pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos())
}
