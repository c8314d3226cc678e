//! Chooses a ring's slots and batch for the way that a session is used.

use cugraft_interop::{LaunchMode, Plan, RingOptions};

use crate::{context::Context, options::Options};

/// Each slot has a graph to instantiate, so a plan with many steps, whose frames are long anyway, has a
/// shorter batch.
fn default_batch(plan: &Plan) -> usize {
    match plan.steps().len() {
        ..=64 => 32,
        65..=512 => 16,
        _ => 8,
    }
}

/// `plan` is the simulation's, if there is one.
pub(crate) fn ring_options(
    options: &Options,
    context: &Context,
    plan: Option<&Plan>,
    is_interactive: bool,
) -> RingOptions {
    let ring = RingOptions::default().mode(options.launch);
    if is_interactive {
        // The fewest that keep the GPU busy. More would only delay the response to the mouse.
        return ring.slots(2);
    }
    if context.drawing.vulkan().is_none() {
        // Each slot has a graph to instantiate, and nothing is gained by being further ahead.
        return ring.slots(if plan.is_some() { 8 } else { 4 });
    }
    let batch = match options.launch {
        LaunchMode::Blocking | LaunchMode::HostCopy => 1,
        _ => options.batch.or(plan.filter(|_| context.is_gpu()).map(default_batch)).unwrap_or(1),
    };
    // With no mouse to keep up with, a longer ring lets the host launch in bursts, and a GPU's kernels run
    // ahead.
    let runs_ahead = context.is_gpu()
        && plan.is_none_or(|plan| plan.post_steps().is_empty())
        && matches!(options.launch, LaunchMode::Graph | LaunchMode::Stream);
    // Plain CUDA memory makes `host-copy` the honest baseline, and one that NVIDIA's tools can watch.
    ring.share_memory(options.launch != LaunchMode::HostCopy)
        .slots(if runs_ahead { 16 } else { 8 })
        .batch(batch)
}
