//! A range of memory with no type, which keeps that memory alive.

use std::sync::{Arc, Mutex, Weak};

use cudarc::driver::{CudaContext, CudaStream};

use super::{host_buffer::Pinned, image::Array};
use crate::{
    cuda::{Node, Work, context::Guarded},
    lock,
};

#[derive(Clone)]
pub struct Region {
    pub(in crate::cuda) place: Backing,
    pub(in crate::cuda) offset: usize,
    pub(in crate::cuda) bytes: usize,
}

#[derive(Clone)]
pub(in crate::cuda) enum Backing {
    Device(Arc<Allocation>),
    Host(Arc<Pinned>),
    Image(Arc<Array>),
    /// The memory of this allocation node.
    Scratch(Node),
}

pub(in crate::cuda) struct Allocation {
    pub(in crate::cuda) address: u64,
    pub(super) stream: Arc<CudaStream>,
    /// The nodes that have pointed at it, for messages.
    pub(super) users: Mutex<Vec<Weak<Work>>>,
    /// Dropping this frees the memory.
    pub(super) owner: Guarded<Box<dyn Send + Sync>>,
}

impl Region {
    /// The context whose device memory it is. Scratch is in the context that its graph runs in.
    pub(in crate::cuda) fn context(&self) -> Option<&Arc<CudaContext>> {
        match &self.place {
            Backing::Device(allocation) => Some(allocation.owner.context()),
            Backing::Image(array) => Some(array.context()),
            Backing::Host(_) | Backing::Scratch(_) => None,
        }
    }

    /// The context that freeing it waits for.
    pub(in crate::cuda) fn owner(&self) -> Option<&Arc<CudaContext>> {
        match &self.place {
            Backing::Host(pinned) => Some(pinned.context()),
            _ => self.context(),
        }
    }

    pub(in crate::cuda) fn scratch(&self) -> Option<Node> {
        match self.place {
            Backing::Scratch(node) => Some(node),
            _ => None,
        }
    }

    pub(in crate::cuda) fn overlaps(&self, other: &Self) -> bool {
        let is_same_memory = match (&self.place, &other.place) {
            (Backing::Device(a), Backing::Device(b)) => Arc::ptr_eq(a, b),
            (Backing::Host(a), Backing::Host(b)) => Arc::ptr_eq(a, b),
            (Backing::Image(a), Backing::Image(b)) => Arc::ptr_eq(a, b),
            (Backing::Scratch(a), Backing::Scratch(b)) => a == b,
            _ => false,
        };
        is_same_memory && self.offset < other.offset + other.bytes && other.offset < self.offset + self.bytes
    }

    /// The same part of `new`, if this lies inside `old`.
    pub(in crate::cuda) fn moved(&self, old: &Self, new: &Self) -> Option<Self> {
        let start = self.offset.checked_sub(old.offset).filter(|start| start + self.bytes <= old.bytes)?;
        Some(Self { place: new.place.clone(), offset: new.offset + start, bytes: self.bytes })
    }

    pub(in crate::cuda) fn note_user(&self, work: &Arc<Work>) {
        if let Backing::Device(allocation) = &self.place {
            let mut users = lock(&allocation.users);
            if users.len() == users.capacity() {
                users.retain(|user| user.strong_count() > 0);
            }
            users.push(Arc::downgrade(work));
        }
    }
}
