//! Addresses, copies and fills, as the driver takes them.

use std::{collections::HashMap, ptr};

use cudarc::driver::sys::{self, CUmemorytype};

use super::Node;
use crate::cuda::memory::region::{Backing, Region};

/// Where the driver has put each allocation node's memory.
#[derive(Default)]
pub(in crate::cuda) struct Addresses(pub(super) HashMap<Node, u64>);

impl Addresses {
    /// An image's is its surface. Scratch must have been checked to be in here.
    pub(in crate::cuda) fn of(&self, region: &Region) -> u64 {
        let start = match &region.place {
            Backing::Device(allocation) => allocation.address,
            Backing::Host(pinned) => pinned.start() as u64,
            Backing::Image(array) => array.surface(),
            Backing::Scratch(node) => self.0[node],
        };
        start + region.offset as u64
    }

    pub(super) fn copy(&self, from: &Region, to: &Region) -> sys::CUDA_MEMCPY3D {
        let end = |region: &Region| match &region.place {
            Backing::Host(_) => (CUmemorytype::CU_MEMORYTYPE_HOST, self.of(region), 0, ptr::null_mut()),
            Backing::Image(array) => (CUmemorytype::CU_MEMORYTYPE_ARRAY, 0, 0, array.raw()),
            _ => (CUmemorytype::CU_MEMORYTYPE_DEVICE, 0, self.of(region), ptr::null_mut()),
        };
        let source = end(from);
        let target = end(to);
        let (pitch, rows) = image_shape(from, to).unwrap_or((0, 0));
        sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: source.0,
            srcHost: source.1 as _,
            srcDevice: source.2,
            srcArray: source.3,
            reserved0: ptr::null_mut(),
            srcPitch: pitch,
            srcHeight: rows,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: target.0,
            dstHost: target.1 as _,
            dstDevice: target.2,
            dstArray: target.3,
            reserved1: ptr::null_mut(),
            dstPitch: pitch,
            dstHeight: rows,
            WidthInBytes: to.bytes / rows.max(1),
            Height: rows.max(1),
            Depth: 1,
        }
    }

    /// The fill must have been checked to have a [`fill_unit`].
    pub(super) fn fill(&self, to: &Region, pattern: &[u8]) -> sys::CUDA_MEMSET_NODE_PARAMS {
        let unit = fill_unit(to, pattern).unwrap_or(1);
        let mut value = [0; 4];
        value[..unit].copy_from_slice(&pattern[..unit]);
        sys::CUDA_MEMSET_NODE_PARAMS {
            dst: self.of(to),
            pitch: 0,
            value: u32::from_le_bytes(value),
            elementSize: unit as u32,
            width: to.bytes / unit,
            height: 1,
        }
    }
}

/// An image's bytes in a row, and rows.
fn shape(region: &Region) -> Option<(usize, usize)> {
    match &region.place {
        Backing::Image(array) => Some((array.row_bytes, array.rows)),
        _ => None,
    }
}

/// The [`shape`] of the image at either end of a copy, if there is one.
pub(super) fn image_shape(from: &Region, to: &Region) -> Option<(usize, usize)> {
    shape(from).or(shape(to))
}

pub(super) fn shapes_differ(from: &Region, to: &Region) -> bool {
    shape(from).zip(shape(to)).is_some_and(|(from, to)| from != to)
}

/// The widest aligned unit that the driver can repeat to make `pattern`.
pub(super) fn fill_unit(to: &Region, pattern: &[u8]) -> Option<usize> {
    [4, 2, 1].into_iter().find(|&unit| {
        let fits = pattern.len().is_multiple_of(unit) && to.offset.is_multiple_of(unit);
        fits && pattern.chunks(unit).all(|chunk| chunk == &pattern[..unit])
    })
}
