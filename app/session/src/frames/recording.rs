//! Frames that are recorded in another library's graph.

use std::sync::{Arc, Weak};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_render::{FrameInput, Located, RecordedFrame, Submitted, request::Request};

use super::{frame_loop::FrameLoop, kind::Advance};
use crate::overflow::Overflow;

/// Draws the world as it stands in the graph that the ring is recording in. The graph must keep the result.
pub(crate) fn record(
    frames: &mut FrameLoop,
    request: Request,
) -> Result<(Arc<RecordedFrame>, Arc<Overflow>)> {
    if frames.simulation.is_some() {
        return Err(Error::input("a scene's frame cannot be recorded in another graph")
            .with_help("attach that graph to the scene"));
    }
    // A suballocation cannot be made now, so an isosurface has made this one. With none, it is never used.
    let veto = frames.objects.derived_kernels.veto.clone().map_or_else(|| frames.ring.allocate(4), Ok)?;
    let overflow = Arc::new(Overflow::new(&frames.context.drawing, veto)?);
    frames.objects.compact(&mut frames.world);
    // The graph derives all geometry, since it cannot know which inputs will change.
    let has_surfaces = frames.objects.invalidate_derived() && frames.objects.derived_kernels.veto.is_some();
    if has_surfaces {
        overflow.reset(&mut frames.ring)?;
    }
    frames.objects.derived_kernels.overflow = Some(overflow.clone());
    let derived = frames.derive(Advance::Hold);
    frames.objects.derived_kernels.overflow = None;
    derived?;
    let (view, _) = frames.update_world(Advance::Hold)?;
    frames.update_batch(&view)?;
    let store = &frames.objects.store;
    let veto = if has_surfaces { overflow.veto.address() } else { 0 };
    frames.renderer.request = Request { veto, ..request };
    let recorded = frames.renderer.record(&FrameInput {
        agreed_ranges: None,
        expects_gaps: &|name| frames.diagnostics.omissions.needs_no_count_of_gaps(name),
        world: &frames.world,
        buffers: &|handle| Located {
            address: store.region(handle).map_or(0, |it| it.address),
            strides: None,
        },
        view: &view,
        submitted: Submitted { prepare: true, draw: true, receive: false },
        is_live: false,
        number: frames.frame,
    });
    frames.renderer.request = Request::default();
    let (dispatches, recorded) = recorded?;
    // SAFETY: the caller has the graph keep the recorded frame and the store's buffers.
    unsafe { frames.ring.record(&dispatches) }?;
    frames.overflows.retain(|overflow| overflow.strong_count() > 0);
    frames.overflows.push(Arc::downgrade(&overflow));
    Ok((recorded, overflow))
}

/// Fails if a recorded frame has been left undrawn since the last call.
pub(crate) fn check(frames: &FrameLoop) -> Result<()> {
    frames.overflows.iter().filter_map(Weak::upgrade).try_for_each(|overflow| overflow.check())?;
    frames.renderer.check_recorded()
}
