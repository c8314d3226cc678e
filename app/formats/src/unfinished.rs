//! Files that a run writes bit by bit. Dropping one keeps what can be kept of it. Where the thread that runs the
//! scene is stuck, another can drop them all.

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, Weak};

use cugraft_error::{Error, ErrorExt, Result};

static ALL: Mutex<Vec<Weak<dyn Abandon>>> = Mutex::new(Vec::new());
static WRITING: RwLock<()> = RwLock::new(());

trait Abandon: Send + Sync {
    fn abandon(&self);
}

impl<T: Send> Abandon for Mutex<Option<T>> {
    fn abandon(&self) {
        *self.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

pub struct Unfinished<T: Send>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Unfinished<T> {
    pub fn new(file: T) -> Self {
        let shared = Arc::new(Mutex::new(Some(file)));
        ALL.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::<Mutex<_>>::downgrade(&shared));
        Self(shared)
    }

    pub fn with(&self, act: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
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
pub(super) fn hold_off() -> RwLockReadGuard<'static, ()> {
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
