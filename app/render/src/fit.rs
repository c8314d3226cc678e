//! The host's part in fitting the view. `shaders/glsl/fit` has the rest.

use cugraft_shaders::{self as shaders, View};
use cugraft_world::{Up, UpConversions, World};

use crate::space::LocalSpace;

/// How a frame follows its geometry's bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum Tracking {
    /// Nothing needs them.
    #[default]
    Nothing = shaders::TRACK_NOTHING,
    /// The passes that draw it gather them, for the next frame.
    Live = shaders::TRACK_LIVE,
    /// A survey finds them before it is drawn.
    BySurvey = shaders::TRACK_BY_SURVEY,
    /// Several processes have agreed on them.
    AsGiven = shaders::TRACK_AS_GIVEN,
}

/// What a frame's passes are told about the bounds that the last frame left.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FitStep {
    pub(crate) tracking: Tracking,
    pub(crate) is_afresh: bool,
    /// These two are as [`shaders::Frame`] has them.
    pub(crate) space_shift: [f32; 3],
    pub(crate) space_scale: f32,
}

/// What kept bounds are relative to.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Basis {
    up: Up,
    sides: [f32; 16],
    space: LocalSpace,
}

/// Knows whether the bounds on the device can serve the next frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FitHistory {
    kept: Option<Basis>,
}

impl FitHistory {
    /// Makes the next frame start from its own geometry.
    pub(crate) fn forget(&mut self) {
        self.kept = None;
    }

    /// For a frame that is about to be prepared, and would like `wanted`.
    pub(crate) fn advance(
        &mut self,
        world: &World,
        view: &View,
        space: LocalSpace,
        wanted: Tracking,
    ) -> FitStep {
        let now = Basis { up: world.up, sides: view.sides, space };
        let before = self.kept.filter(|before| (before.up, before.sides) == (now.up, now.sides));
        self.kept = matches!(wanted, Tracking::Live | Tracking::BySurvey).then_some(now);
        let (shift, space_scale) = now.space.local_from(before.unwrap_or(now).space.coordinates());
        FitStep {
            tracking: if wanted == Tracking::Live && before != Some(now) {
                Tracking::BySurvey
            } else {
                wanted
            },
            is_afresh: before.is_none(),
            space_shift: world.up.upright(shift.into()).into(),
            space_scale,
        }
    }
}
