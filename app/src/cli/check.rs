//! `check`: compiles a scene and works out its first frame's numbers. It needs no Vulkan, and runs no kernel.

use cugraft_error::Result;
use cugraft_kernels::Compiler;
use cugraft_scene::{Blueprint, BuildTarget, Inputs, Scene};
use cugraft_session::{Options, OptionsInternals, devices::Compute, rehearse};

use crate::console;

pub(super) fn run(scene: &Scene, options: &Options, sm: Option<u32>) -> Result<()> {
    let blueprint = compile(scene, options, sm)?;
    let params: Vec<_> = blueprint.params.iter().map(|param| param.default).collect();
    let inputs = Inputs { params: &params, fps: options.frame_rate(), ..Inputs::NONE };
    rehearse(&blueprint, inputs, options.picture_size())?;
    console::print(format_args!("{}: no mistakes found", scene.name()))
}

/// Compiles for the GPU architecture `sm`, or else for the back end that would run the scene. It says which.
pub(super) fn compile(scene: &Scene, options: &Options, sm: Option<u32>) -> Result<Blueprint> {
    let compiler;
    let target;
    if let Some(sm) = sm {
        compiler = Compiler::for_gpu(sm, u32::MAX)?;
        target =
            BuildTarget { is_gpu: true, memory: u64::MAX, ..Compute::Cpu { because: None }.setting(options) };
        console::log(format_args!("{}: CUDA for sm_{sm}", scene.name()));
    } else {
        let compute = Compute::choose(options, &[])?;
        compiler = compute.compiler()?;
        target = compute.setting(options);
        console::log(format_args!("{}: {}", scene.name(), compute.describe()));
    }
    let blueprint = Blueprint::new(scene, &compiler, &target, None)?;
    if blueprint.program.compiler() != compiler.version() {
        console::log(format_args!("{}: compiled by {}", scene.name(), blueprint.program.compiler()));
    }
    blueprint.notes.iter().for_each(console::log_note);
    Ok(blueprint)
}
