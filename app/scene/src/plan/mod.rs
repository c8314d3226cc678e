//! Turns tasks into the steps of a plan, once the kernels' signatures are known.

mod binder;
mod checks;
mod scalar;

use cugraft_error::Result;
use cugraft_interop::{Plan, Step};
use cugraft_kernels::Program;

use crate::{buffers::Buffers, lowering::Tasks, target::BuildTarget};
use binder::Binder;

pub(crate) use {binder::wrong_count, checks::first_users, scalar::ScalarArgument};

/// Adds the steps to a plan that has its buffers. Returns what goes in each word of its parameter block.
pub(crate) fn add_steps(
    plan: &mut Plan,
    tasks: &Tasks,
    buffers: &Buffers,
    program: &Program,
    target: &BuildTarget,
) -> Result<Vec<ScalarArgument>> {
    let mut binder = Binder::new(buffers, program, plan);
    let mut constants = Vec::new();
    for launch in &tasks.constants {
        constants.extend(binder.constant(launch)?);
    }
    let mut setup = binder.steps(&tasks.tables)?;
    if !tasks.once.is_empty() {
        setup.extend(constants.iter().cloned());
    }
    setup.extend(binder.steps(&tasks.once)?);
    let frame = binder.steps(&tasks.frame)?;
    binder.is_post = true;
    let post = binder.steps(&tasks.post)?;
    let words = binder.words;

    let attached = target.attached.iter().map(|graph| Step::graph("attached graph", graph.work()));
    setup.into_iter().for_each(|step| plan.add_setup_step(step));
    attached.chain(constants).chain(frame).for_each(|step| plan.add_step(step));
    post.into_iter().for_each(|step| plan.add_post_step(step));
    if let [Some(rendered), Some(processed)] = ["#rendered", "#processed"].map(|name| buffers.find(name)) {
        plan.set_pictures(target.picture, rendered.id, processed.id);
        checks::check_posted(buffers, plan)?;
    }
    checks::check_rewritten(buffers, plan)?;
    plan.check(program.kernels().len())?;
    Ok(words)
}
