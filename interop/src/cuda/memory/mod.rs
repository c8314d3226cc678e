//! The memory that nodes point at: buffers on the device and on the host, images, and scratch.

mod buffer;
mod host_buffer;
mod image;
mod import;
pub(super) mod region;

use std::marker::PhantomData;

pub use buffer::Buffer;
pub use host_buffer::HostBuffer;
pub use image::Image;
use region::{Backing, Region};
pub(crate) use {image::Texel, import::Import};

use super::Node;

/// Either end of a [copy](super::Work::copy) of `T`s: a [`Buffer`], a [`HostBuffer`], [`Scratch`] or an
/// [`Image`].
pub trait Memory<T>: sealed::HasRegion {}

/// Linear memory on a device, which a kernel can point at: a [`Buffer`] or [`Scratch`].
pub trait DeviceMemory<T>: Memory<T> {}

pub(super) mod sealed {
    pub trait HasRegion {
        fn region(&self) -> super::Region;
    }
}

/// Memory that exists only while its graph runs, from [`Graph::allocate`](super::Graph::allocate).
#[derive(Debug)]
#[must_use = "give it to `Graph::free`"]
pub struct Scratch<T> {
    pub(super) node: Node,
    pub(super) bytes: usize,
    pub(super) element: PhantomData<fn() -> T>,
}

impl<T> sealed::HasRegion for Scratch<T> {
    fn region(&self) -> Region {
        Region { place: Backing::Scratch(self.node), offset: 0, bytes: self.bytes }
    }
}

impl<T> Memory<T> for Scratch<T> {}
impl<T> DeviceMemory<T> for Scratch<T> {}

/// The size of `len` values, where that can exist.
pub(crate) fn bytes_of<T>(len: usize) -> crate::Result<usize> {
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
    bytes.filter(|_| size_of::<T>() > 0).ok_or_else(|| {
        crate::Error::invalid(format!("no buffer can hold {len} values of {} bytes each", size_of::<T>()))
    })
}

fn check_length(what: &str, given: usize, len: usize) -> crate::Result<()> {
    if given != len {
        return Err(crate::Error::invalid(format!("cannot {what} {given} values: the buffer has {len}")));
    }
    Ok(())
}
