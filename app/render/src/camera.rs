//! The orbit camera: a home view, from the scene or fitted, and how the user has moved from it.

use std::f32::consts::FRAC_PI_2;

use cugraft_shaders::View;
use cugraft_world::{Object, Projection, UpConversions, World};
use glam::{Mat4, Vec2, Vec3};

/// An orthographic camera sees this many times as far as its target. Depths are spread evenly over that.
const FAR: f32 = 64.0;

/// Where the camera is before the user moves it, with y up.
#[derive(Clone, Copy)]
pub struct Home {
    pub position: Vec3,
    pub target: Vec3,
    /// Vertical, in radians.
    pub fov: f32,
    /// For an orthographic view, the width and height that it holds.
    span: Option<Vec2>,
}

impl Home {
    pub fn of(world: &World) -> Self {
        let up = world.up;
        let Some(camera) = &world.camera else {
            let is_flat = world.visible().all(is_flat);
            return Self::fitted(is_flat.then(|| up.upright(up.facing() * Vec3::Z)));
        };
        Self {
            position: up.upright(camera.position.into()),
            target: up.upright(camera.target.into()),
            fov: camera.fov.to_radians(),
            span: match camera.projection {
                Projection::Orthographic(span) => Some(span.into()),
                Projection::Perspective => None,
            },
        }
    }

    /// A view of the origin, where the shaders put fitted geometry. Flat geometry is seen from the way that
    /// it `faces`, and the rest from above one corner.
    fn fitted(faces: Option<Vec3>) -> Self {
        let direction = faces.unwrap_or(Vec3::new(0.5, 0.36, 0.79).normalize());
        Self { position: direction * 2.5, target: Vec3::ZERO, fov: 44f32.to_radians(), span: None }
    }

    /// The four sides of this view, as `View::sides` has them.
    pub fn sides(self, size: [u32; 2]) -> [f32; 16] {
        let view = Orbit::default().view(self, size);
        let back = -Vec3::from(view.forward);
        let distance = self.position.length();
        let side = |edge: Vec3| ((edge / edge.length_squared() + back) / distance).extend(0.0);
        let right = Vec3::from(view.right);
        let up = Vec3::from(view.up);
        Mat4::from_cols(side(right), side(-right), side(up), side(-up)).to_cols_array()
    }
}

/// Whether an object is known to lie in the plane z = 0.
fn is_flat(object: &Object) -> bool {
    object.instances.is_none() && object.geometry.positions().is_none_or(|view| view.words == 2)
}

/// The user's changes to the home view. They are relative, so a home that moves carries them along.
#[derive(Clone, Copy, Debug, Default)]
pub struct Orbit {
    /// Around the vertical and above the horizontal, in radians.
    turn: Vec2,
    /// The logarithm of how much nearer the camera is.
    zoom: f32,
    /// The target's move, in units of the home distance.
    shift: Vec3,
    /// The home's angle above the horizontal, and half the picture's height along each axis in those units,
    /// as they last were.
    home_pitch: f32,
    axes: [Vec3; 2],
}

impl Orbit {
    /// Turns about the target, by a drag measured in picture heights.
    pub fn turn(&mut self, drag: Vec2) {
        self.turn += Vec2::new(-drag.x, drag.y) * 3.5;
        self.turn.y = self.turn.y.clamp(-FRAC_PI_2 - self.home_pitch, FRAC_PI_2 - self.home_pitch);
    }

    /// Slides the target so that it follows a drag, measured in picture heights.
    pub fn pan(&mut self, drag: Vec2) {
        self.shift += (drag.y * self.axes[1] - drag.x * self.axes[0]) * 2.0;
    }

    /// Turns it to this many radians round from the home view.
    pub fn set_yaw(&mut self, yaw: f32) {
        self.turn.x = yaw;
    }

    /// Moves nearer by wheel notches.
    pub fn zoom(&mut self, notches: f32) {
        self.zoom = (self.zoom + 0.12 * notches).clamp(-5.0, 7.0);
    }

    pub fn view(&mut self, home: Home, size: [u32; 2]) -> View {
        let offset = home.position - home.target;
        let (direction, home_distance) =
            offset.try_normalize().map_or((Vec3::Z, 1.0), |direction| (direction, offset.length()));
        self.home_pitch = direction.y.atan2(direction.x.hypot(direction.z));
        // Adding 0 turns -0 into 0, so that from straight above x runs to the right.
        let yaw = direction.x.atan2(direction.z + 0.0) + self.turn.x;
        let pitch = (self.home_pitch + self.turn.y).clamp(-FRAC_PI_2, FRAC_PI_2);
        let forward = -Vec3::new(pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos());
        let pixels = size.map(|side| side as f32);
        let aspect = pixels[0] / pixels[1];
        let half_height = (home.fov / 2.0).tan();
        let nearer = (-self.zoom).exp();
        // An orthographic camera zooms where it stands.
        let (distance, span) = match home.span {
            Some(holds) => (home_distance, 0.5 * holds.y.max(holds.x / aspect) * nearer / half_height),
            None => (home_distance * nearer, home_distance * nearer),
        };
        let eye = home.target + self.shift * home_distance - forward * distance;
        let right = Vec3::new(yaw.cos(), 0.0, -yaw.sin());
        let axes = [right * half_height, right.cross(forward) * half_height];
        self.axes = axes.map(|axis| axis * span / home_distance);
        let far = FAR * distance;
        let top = span * half_height;
        let view_from_fitted = Mat4::look_to_rh(eye, forward, right.cross(forward));
        // Vulkan's y runs down the picture.
        let clip_from_view = Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0))
            * match home.span {
                Some(_) => Mat4::orthographic_rh(-top * aspect, top * aspect, -top, top, far, 0.0),
                None => Mat4::perspective_infinite_reverse_rh(home.fov, aspect, 0.005 * distance),
            };
        View {
            clip_from_fitted: (clip_from_view * view_from_fitted).to_cols_array(),
            is_orthographic: home.span.is_some().into(),
            eye: eye.into(),
            right: (axes[0] * aspect).into(),
            up: axes[1].into(),
            span,
            far,
            forward: forward.into(),
            pixels,
            ..View::default()
        }
    }
}

/// From the eye to the target.
pub fn target_distance(view: &View) -> f32 {
    view.far / FAR
}
