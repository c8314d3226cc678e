//! Turns tasks into the steps of a plan, once the kernels' signatures are known.

mod binder;
mod checks;
mod scalar;
mod views;

use cugraft_error::Result;
use cugraft_interop::{Plan, Step};
use cugraft_kernels::Program;

use crate::{
    buffers::Buffers,
    lowering::{PointerTable, Tasks},
    target::BuildTarget,
};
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
    let mut binder = Binder::new(tasks, buffers, program, plan);
    let tables: Vec<_> =
        tasks.pointer_tables.iter().map(|table| binder.pointer_table(table)).collect::<Result<_>>()?;
    let mut constants = Vec::new();
    for launch in &tasks.constants {
        constants.extend(binder.constant(launch)?);
    }
    let mut setup = binder.steps(&tasks.tables)?;
    if !tasks.once.is_empty() {
        setup.extend(constants.iter().cloned());
    }
    setup.extend(binder.steps(&tasks.once)?);
    let frame = [constants, binder.steps(&tasks.frame)?].concat();
    binder.is_post = true;
    let post = binder.steps(&tasks.post)?;
    let words = binder.words;

    if let [Some(rendered), Some(processed)] = ["#rendered", "#processed"].map(|name| buffers.find(name)) {
        plan.set_pictures(target.picture, rendered.id, processed.id);
        checks::check_posted(buffers, &setup, &frame, &post)?;
    }
    checks::check_rewritten(buffers, &setup, &frame)?;

    let used_in_post = first_users(&post, false);
    let is_in_post = |table: &PointerTable| {
        buffers.find(&table.buffer.name.value).is_some_and(|buffer| used_in_post.contains_key(&buffer.id))
    };
    let post_tables = tables.iter().zip(&tasks.pointer_tables).filter(|(_, table)| is_in_post(table));
    let post_tables = Vec::from_iter(post_tables.map(|(steps, _)| steps));
    let attached = target.attached.iter().map(|graph| Step::graph("attached graph", graph.work()));
    let tables = Vec::from_iter(&tables);
    let setup_tables = if tasks.once.is_empty() { &[][..] } else { &tables };
    with_tables(setup_tables, setup).for_each(|step| plan.add_setup_step(step));
    attached.chain(with_tables(&tables, frame)).for_each(|step| plan.add_step(step));
    with_tables(&post_tables, post).for_each(|step| plan.add_post_step(step));
    plan.check(program.kernels().len())?;
    Ok(words)
}

/// `steps`, between those that store the pointer tables and those that verify them.
fn with_tables(tables: &[&[Vec<Step>; 2]], steps: Vec<Step>) -> impl Iterator<Item = Step> {
    let part = |index: usize| tables.iter().flat_map(move |table| &table[index]).cloned();
    part(0).chain(steps).chain(part(1))
}
