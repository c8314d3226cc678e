//! Turns a scene's steps into tasks: repeats are unrolled, reusable steps become their kernels, and every
//! name is replaced by its meaning. It comes before the compiler, which it tells what to build.

mod addresses;
mod compose;
mod declared;
mod defines;
mod launches;
mod library;
mod pointers;
mod state;
mod steps;
mod task;

use cugraft_error::Result;

use crate::{file::SceneFile, location::Location, scope::Scope, target::BuildTarget};
use state::Lowering;
use steps::Unroller;

pub(crate) use {
    declared::DeclaredBuffer,
    defines::notes_on_defines,
    library::{Keys, MESH_PARTS, check_keys},
    state::CompileJob,
    task::{
        ArgumentWord, KernelUse, Launch, MAX_SHARED_BYTES, MAX_WORDS, PointerTable, PointerView, Task, Tasks,
        WAITS_ITSELF,
    },
};

pub(crate) struct Lowered<'a> {
    pub(crate) scope: Scope<'a>,
    /// Each buffer, and its type's index in the request.
    pub(crate) buffers: Vec<(DeclaredBuffer, usize)>,
    pub(crate) job: CompileJob,
    pub(crate) tasks: Tasks,
    /// The meshes that marching cubes makes, whichever way the branches go.
    pub(crate) meshes: Vec<String>,
}

/// `post_processing` is what makes the scene post-processed, if anything does.
pub(crate) fn lower<'a>(
    file: &'a SceneFile,
    target: &BuildTarget,
    post_processing: Option<&Location>,
) -> Result<Lowered<'a>> {
    let mut lowering = Lowering::new(Scope::new(file, target)?, target.is_gpu)?;
    let mut tasks = Tasks { pointer_types: pointers::request_types(&mut lowering), ..Tasks::default() };
    pointers::declare_tables(&mut lowering)?;
    for (name, value) in &file.constants {
        tasks.constants.push(launches::constant(&mut lowering, name, value)?);
    }
    let mut unroller = Unroller::new(&mut lowering);
    for step in &file.steps {
        unroller.lowering.is_once = step.once;
        let list = if step.once { &mut tasks.once } else { &mut tasks.frame };
        list.extend(unroller.step(step)?);
    }
    if let Some(location) = post_processing {
        unroller.lowering.picture = Some(target.picture);
        unroller.lowering.is_once = false;
        let written = unroller.inner(&file.post)?;
        tasks.post = library::around_post(&mut lowering, written, target.picture, location)?;
    }
    pointers::check_stored(&lowering, &tasks)?;
    let mut buffers = Vec::new();
    for buffer in std::mem::take(&mut lowering.buffers) {
        let type_index = lowering.type_named(&buffer.element);
        buffers.push((buffer, type_index));
    }
    tasks.tables = lowering.tables;
    tasks.pointer_tables = lowering.pointer_tables;
    Ok(Lowered { scope: lowering.scope, buffers, job: lowering.job, tasks, meshes: lowering.certain_meshes })
}
