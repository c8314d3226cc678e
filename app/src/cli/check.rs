//! `check`: compiles a scene and works out its first frame's numbers. It needs no Vulkan, and runs no kernel.

use cugraft_kernels::Compiler;
use cugraft_scene::{
    blueprint::{Blueprint, Setting},
    scene::expression::Inputs,
};
use cugraft_session::{devices::Compute, rehearse};

use super::say;
use crate::{Options, Result, Scene};

pub(super) fn run(scene: &Scene, options: &Options, sm: Option<u32>) -> Result<()> {
    let blueprint = compile(scene, options, sm)?;
    let params: Vec<_> = blueprint.params.iter().map(|param| param.default).collect();
    rehearse(&blueprint, Inputs { params: &params, fps: options.fps, ..Inputs::NONE }, options.resolution)?;
    super::print(format_args!("{}: no mistakes found", scene.name()))
}

/// For the GPU architecture `sm`, or else for the back end that would run it. It says which.
pub(super) fn compile(scene: &Scene, options: &Options, sm: Option<u32>) -> Result<Blueprint> {
    let (compiler, setting, target) = match sm {
        Some(sm) => {
            let anywhere = Compute::Cpu { because: None }.setting(options);
            (
                Compiler::for_gpu(sm, u32::MAX)?,
                Setting { is_gpu: true, memory: u64::MAX, ..anywhere },
                format!("CUDA for sm_{sm}"),
            )
        }
        None => {
            let compute = Compute::choose(options, &[])?;
            (compute.compiler()?, compute.setting(options), compute.describe())
        }
    };
    say(format_args!("{}: {target}", scene.name()));
    let blueprint = Blueprint::new(scene, &compiler, &setting, None)?;
    blueprint.notes.iter().for_each(|note| say(format_args!("note: {note}")));
    Ok(blueprint)
}
