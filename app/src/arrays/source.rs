//! Someone else's array, to be copied from.

use std::{marker::PhantomData, ops::Range};

use super::Number;
use crate::{Error, Result};

/// Numbers to [write](crate::Session::write_buffer) into a buffer: on the host or on a GPU, of any type and layout.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source<'a> {
    /// `None` for one number, which is then `scale`.
    pub(super) address: Option<u64>,
    pub(super) device: Option<usize>,
    pub(super) number: Number,
    /// Each one's length, and its stride in bytes. None has a length of 1, and no two could be one.
    pub(super) axes: Vec<(u64, i64)>,
    pub(super) scale: f64,
    memory: PhantomData<&'a [u8]>,
}

impl<'a> Source<'a> {
    /// Numbers that lie in a row on the host.
    pub fn from_bytes(bytes: &'a [u8], number: Number) -> Result<Self> {
        if !bytes.len().is_multiple_of(number.bytes()) {
            return Err(Error::new(format!(
                "{} bytes are not a whole number of {}",
                bytes.len(),
                number.name()
            )));
        }
        // SAFETY: that is the slice, which the lifetime borrows.
        unsafe { Self::from_raw(bytes.as_ptr() as u64, None, number, &[(bytes.len() / number.bytes(), 1)]) }
    }

    /// One number. On a GPU it needs no copy from the host, and so no wait.
    pub fn single(value: f64) -> Self {
        Self {
            address: None,
            device: None,
            number: Number::F64,
            axes: Vec::new(),
            scale: value,
            memory: PhantomData,
        }
    }

    /// An array whose first number is at `address`, on the CUDA device with that ordinal or on the host. `axes` has each
    /// one's length and its stride in numbers, which may be 0 or negative. It is read with the last axis running fastest.
    ///
    /// # Safety
    ///
    /// All of it can be read until the write has finished. From the host that is when the call returns, and from a GPU when
    /// a later [`Session::mark`](crate::Session::mark) is reached.
    pub unsafe fn from_raw(
        address: u64,
        device: Option<usize>,
        number: Number,
        axes: &[(usize, isize)],
    ) -> Result<Self> {
        let too_large = || Error::new("the array is larger than any memory");
        let (mut merged, mut count, mut reach) = (Vec::<(u64, i64)>::new(), 1i64, 0i64);
        let is_empty = axes.iter().any(|&(length, _)| length == 0);
        for &(length, stride) in if is_empty { &[(0, 0)] } else { axes }.iter().filter(|axis| axis.0 != 1) {
            let length = i64::try_from(length).map_err(|_| too_large())?;
            let stride = (stride as i64).checked_mul(number.bytes() as i64).ok_or_else(too_large)?;
            let span = stride.checked_mul(length).ok_or_else(too_large)?;
            count = count.checked_mul(length).ok_or_else(too_large)?;
            reach = span.checked_abs().and_then(|span| span.checked_add(reach)).ok_or_else(too_large)?;
            match merged.last_mut() {
                Some(outer) if outer.1 == span => *outer = (outer.0 * length as u64, stride),
                _ => merged.push((length as u64, stride)),
            }
        }
        if merged.len() > 4 {
            return Err(
                Error::new("the array has gaps along more than four axes").with_help("make it contiguous")
            );
        }
        if !is_empty && !address.is_multiple_of(number.bytes() as u64) {
            return Err(Error::new(format!("the array's address is not aligned for {}", number.name())));
        }
        Ok(Self { address: Some(address), device, number, axes: merged, scale: 1.0, memory: PhantomData })
    }

    /// Multiplies each number on its way into a buffer of floats or doubles.
    pub fn scaled(self, by: f64) -> Self {
        Self { scale: self.scale * by, ..self }
    }

    /// How many numbers it has.
    pub(crate) fn count(&self) -> u64 {
        self.axes.iter().map(|axis| axis.0).product()
    }

    /// The bytes that it lies in, counted from its first number. It must not be empty.
    pub(super) fn extent(&self) -> Range<i64> {
        let reaches = self.axes.iter().map(|&(length, stride)| (length as i64 - 1) * stride);
        reaches.fold(0..self.number.bytes() as i64, |all, it| all.start + it.min(0)..all.end + it.max(0))
    }
}
