//! Files that a run writes bit by bit. Dropping one keeps what can be kept of it. Where the thread that runs
//! the scene is stuck, another can drop them all.

use std::{
    path::Path,
    sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, Weak},
};

use cugraft_error::{Error, ErrorExt, Result};

static ALL: Mutex<Vec<Weak<dyn Abandon>>> = Mutex::new(Vec::new());
static WRITING: RwLock<()> = RwLock::new(());
static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Sets what hears where the parts of unfinished files were kept. They are kept while being dropped, which
/// can return nothing.
pub fn report_to(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

/// Tells any listener that `path` has the `entries` that were written.
pub(crate) fn report(entries: &str, path: &Path) {
    if let Some(listener) = LISTENER.get() {
        listener(&format!("the {entries} so far are in {}", path.display()));
    }
}

trait Abandon: Send + Sync {
    fn abandon(&self);
}

impl<T: Send> Abandon for Mutex<Option<T>> {
    fn abandon(&self) {
        *self.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

pub(crate) struct Unfinished<T: Send>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Unfinished<T> {
    pub(crate) fn new(file: T) -> Self {
        let shared = Arc::new(Mutex::new(Some(file)));
        ALL.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::<Mutex<_>>::downgrade(&shared));
        Self(shared)
    }

    pub(crate) fn with(&self, act: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        act(file.as_mut().ok_or_else(|| Error::interrupted("the run has been stopped"))?)
    }
}

/// Under its lock, so that [`abandon_all`] waits for it.
impl<T: Send> Drop for Unfinished<T> {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

/// Makes [`abandon_all`] wait for a file that is written in one go.
pub(crate) fn hold_off() -> RwLockReadGuard<'static, ()> {
    WRITING.read().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end. No file is begun after it.
pub fn abandon_all() {
    std::mem::forget(WRITING.write());
    ALL.lock()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
        .filter_map(Weak::upgrade)
        .for_each(|file| file.abandon());
}
