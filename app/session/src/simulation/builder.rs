//! Compiles scenes for a session, and tries their expressions out before anything runs.

use std::sync::Arc;

use cugraft_error::Result;
use cugraft_kernels::Compiler;
use cugraft_render::{camera::Orbit, space::LocalSpace};
use cugraft_scene::{Blueprint, BuildTarget, Inputs, Scene};

use crate::mouse::MouseState;

/// What it takes to compile a scene for a session, on any thread.
#[derive(Clone)]
pub struct Builder {
    pub compiler: Arc<Compiler>,
    pub setting: BuildTarget,
}

/// A compiled scene that is not yet running.
pub struct Built {
    pub(crate) scene: Scene,
    pub(crate) blueprint: Blueprint,
    pub(crate) setting: BuildTarget,
}

impl Builder {
    pub fn build(&self, scene: Scene) -> Result<Built> {
        let blueprint = self.blueprint(&scene, None)?;
        Ok(Built { scene, blueprint, setting: self.setting.clone() })
    }

    /// `earlier`, a blueprint of the same scene, can save a compile.
    pub(crate) fn blueprint(&self, scene: &Scene, earlier: Option<&Blueprint>) -> Result<Blueprint> {
        Blueprint::new(scene, &self.compiler, &self.setting, earlier)
    }
}

/// Evaluates every expression of one frame from the scene's own camera, and runs nothing.
pub fn rehearse(blueprint: &Blueprint, inputs: Inputs, size: [u32; 2]) -> Result<()> {
    let mut world = blueprint.world.clone();
    blueprint.bindings.update_camera(&inputs, &mut world)?;
    let view = Orbit::default().viewpoint(&world, LocalSpace::of(&world), size);
    evaluate_frame(blueprint, &Inputs { view: MouseState::default().inputs(&view, &world), ..inputs })
}

/// Evaluates every expression of one frame but the camera's.
pub(crate) fn evaluate_frame(blueprint: &Blueprint, inputs: &Inputs) -> Result<()> {
    blueprint.parameters(inputs, inputs, &mut Vec::new())?;
    blueprint.bindings.check_objects(inputs)
}
