//! The mouse, and all that a scene's expressions can know of it and of the camera.

use cugraft_render::camera::Viewpoint;
use cugraft_scene::ViewInputs;
use cugraft_world::{UpConversions, World};
use glam::{Vec2, Vec3};

/// The mouse as a scene sees it. By default it rests in the middle of the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Mouse {
    at: Vec2,
    buttons: [bool; 3],
}

impl Default for Mouse {
    fn default() -> Self {
        Self::at(0.5, 0.5)
    }
}

impl Mouse {
    /// With no button down. The picture runs from (0, 0) at its bottom left to (1, 1) at its top right.
    pub fn at(x: f32, y: f32) -> Self {
        Self { at: Vec2::new(x, y), buttons: [false; 3] }
    }

    /// With its left button down.
    pub fn left(self) -> Self {
        self.holding(0)
    }

    /// With its middle button down.
    pub fn middle(self) -> Self {
        self.holding(1)
    }

    /// With its right button down.
    pub fn right(self) -> Self {
        self.holding(2)
    }

    fn holding(mut self, button: usize) -> Self {
        self.buttons[button] = true;
        self
    }
}

/// The mouse in a frame, and in the one before if it was known.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct MouseState {
    pub(crate) now: Option<Mouse>,
    pub(crate) before: Option<Mouse>,
}

impl MouseState {
    /// The values that expressions read, in the order of `VIEW_NAMES`.
    pub(crate) fn inputs(self, viewpoint: &Viewpoint, world: &World) -> ViewInputs {
        let Viewpoint { view, space, .. } = viewpoint;
        let Mouse { at, buttons } = self.now.unwrap_or_default();
        let moved = self.before.map_or(Vec2::ZERO, |before| at - before.at);
        let [eye, forward, right, up] = [view.eye, view.forward, view.right, view.up].map(Vec3::from);
        let in_space = |way: Vec2| 2.0 * view.span * (way.x * right + way.y * up);
        let centre = 0.5 + Vec2::new(0.5, -0.5) * Vec2::from(view.principal);
        let (aside, ahead) = (in_space(at - centre), forward * viewpoint.target_distance);
        let (origin, direction) = if world.camera.is_some_and(|camera| camera.is_orthographic()) {
            (eye + aside, forward)
        } else {
            (eye, (ahead + aside).normalize())
        };
        let point = |local: Vec3| space.world_from_local(world.up.as_given(local));
        let moved_in_space = world.up.as_given(in_space(moved)).as_dvec3() * space.unit();
        let vectors = [
            point(origin),
            world.up.as_given(direction).as_dvec3(),
            point(eye + ahead + aside),
            moved_in_space,
            point(eye),
        ]
        .into_iter()
        .flat_map(|vector| vector.to_array());
        let mut all = buttons
            .map(f32::from)
            .into_iter()
            .chain([at.x, at.y, moved.x, moved.y])
            .map(f64::from)
            .chain(vectors)
            .chain([right.z.atan2(-right.x).into()]);
        std::array::from_fn(|_| all.next().expect("there is a value for each name"))
    }
}
