//! Handles. Each is a number that is never used again and never read through, so a stale one is only unknown.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use cugraft::{Error, interop::cuda::SavedContext};
use cugraft_error::ErrorExt;

use crate::{
    log,
    status::{Failure, Outcome, cugraft_status},
    viewer::{SharedViewer, Viewer},
};

/// A world, and the window or the page that shows it.
pub struct cugraft_viewer {}

/// One named thing in a viewer's world.
pub struct cugraft_object {}

struct Handles {
    viewers: BTreeMap<usize, SharedViewer>,
    /// Each object's viewer.
    objects: BTreeMap<usize, usize>,
}

fn handles() -> MutexGuard<'static, Handles> {
    static HANDLES: Mutex<Handles> =
        Mutex::new(Handles { viewers: BTreeMap::new(), objects: BTreeMap::new() });
    HANDLES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn next_id() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    // Aligned, as sanitizers expect of a pointer to a struct.
    16 * NEXT.fetch_add(1, Ordering::Relaxed)
}

fn unknown(name: &str, id: usize, gone: &str) -> Failure {
    let why = if id == 0 { "is NULL" } else { gone };
    Error::input(format!("`{name}` {why}")).into()
}

fn unknown_viewer(id: usize) -> Failure {
    unknown("viewer", id, "has been closed, or is not a viewer")
}

fn unknown_object(id: usize) -> Failure {
    unknown("object", id, "has been removed or replaced, or its viewer closed, or is not an object")
}

pub(crate) fn add_viewer(viewer: SharedViewer) -> *mut cugraft_viewer {
    let id = next_id();
    handles().viewers.insert(id, viewer);
    id as _
}

/// Waits for any call that another thread is making on the viewer.
pub(crate) fn take_viewer(handle: *mut cugraft_viewer) -> Outcome<Viewer> {
    let id = handle as usize;
    let mut handles = handles();
    let shared = handles.viewers.remove(&id).ok_or_else(|| unknown_viewer(id))?;
    handles.objects.retain(|_, viewer| *viewer != id);
    drop(handles);
    let viewer = shared.lock().unwrap_or_else(PoisonError::into_inner).take();
    viewer.ok_or_else(|| unknown_viewer(id))
}

pub(crate) fn open_viewers() -> Vec<SharedViewer> {
    handles().viewers.values().map(Arc::clone).collect()
}

/// The id of a new object of this viewer, which is its handle too.
pub(crate) fn add_object(viewer: *mut cugraft_viewer) -> usize {
    let id = next_id();
    handles().objects.insert(id, viewer as usize);
    id
}

pub(crate) fn remove_object(id: usize) {
    handles().objects.remove(&id);
}

/// Locks the viewer for `act`, and afterwards logs its notes.
pub(crate) fn with_viewer(handle: *mut cugraft_viewer, act: impl FnOnce(&mut Viewer) -> Outcome) -> Outcome {
    let id = handle as usize;
    let shared = handles().viewers.get(&id).cloned().ok_or_else(|| unknown_viewer(id))?;
    let mut guard = shared.lock().map_err(|_| Failure {
        status: cugraft_status::CUGRAFT_ERROR_INTERNAL,
        message: "an earlier call met a bug in cugraft, so the viewer can only be closed".into(),
    })?;
    let viewer = guard.as_mut().ok_or_else(|| unknown_viewer(id))?;
    let context = SavedContext::of_this_thread();
    viewer.check_device()?;
    let outcome = act(viewer);
    let notes = viewer.take_notes();
    drop((context, guard));
    notes.iter().for_each(|note| log::write(note));
    outcome
}

/// As [`with_viewer`], for the viewer that has this object. `act` also gets the object's id.
pub(crate) fn with_object(
    handle: *mut cugraft_object,
    act: impl FnOnce(&mut Viewer, usize) -> Outcome,
) -> Outcome {
    let id = handle as usize;
    let viewer = handles().objects.get(&id).copied().ok_or_else(|| unknown_object(id))?;
    // Another thread may remove the object before this one has the viewer.
    with_viewer(
        viewer as _,
        |viewer| if viewer.has_object(id) { act(viewer, id) } else { Err(unknown_object(id)) },
    )
}
