//! Someone else's array, to be copied from.

use std::{any::Any, marker::PhantomData, ops::Range, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Array, Number, NumberExt};

use super::{device_array::DeviceArray, host_element::HostElement};

/// An array to copy from: on the host or on a GPU, of any type and layout.
///
/// Slices, arrays and vectors of numbers convert into one, as does a [`DeviceArray`]:
///
/// ```
/// # use cugraft_session::Source;
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]];
/// assert_eq!(Source::from(&corners).shape(), [2, 3]);
/// assert_eq!(Source::from(vec![0u8; 24]).reshaped(&[2, 4, 3])?.shape(), [2, 4, 3]);
/// # Ok::<(), cugraft_error::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Source<'a> {
    /// `None` for a repeated number, which is then `scale`.
    pub(super) address: Option<u64>,
    pub(super) device: Option<usize>,
    pub(super) number: Number,
    shape: Vec<usize>,
    /// In numbers, for each axis of `shape`.
    strides: Vec<isize>,
    /// Its axes, joined where they have no gap: each one's length, and its stride in bytes. At most four.
    pub(super) axes: Vec<(u64, i64)>,
    pub(super) scale: f64,
    pub(super) saturates: bool,
    /// Whether it may be drawn where it lies.
    stays: bool,
    /// What keeps the memory, where that is not borrowed.
    owner: Option<Arc<dyn Any + Send + Sync>>,
    memory: PhantomData<&'a [u8]>,
}

impl<'a, T: HostElement> From<&'a [T]> for Source<'a> {
    fn from(elements: &'a [T]) -> Self {
        let mut shape = vec![elements.len()];
        T::add_axes(&mut shape);
        Self::contiguous(Some(elements.as_ptr() as u64), T::NUMBER, shape)
    }
}

impl<'a, T: HostElement, const N: usize> From<&'a [T; N]> for Source<'a> {
    fn from(elements: &'a [T; N]) -> Self {
        elements.as_slice().into()
    }
}

impl<'a, T: HostElement> From<&'a Vec<T>> for Source<'a> {
    fn from(elements: &'a Vec<T>) -> Self {
        elements.as_slice().into()
    }
}

impl<T: HostElement> From<Vec<T>> for Source<'_> {
    fn from(elements: Vec<T>) -> Self {
        let Source { address, number, shape, .. } = Source::from(&elements);
        Self { owner: Some(Arc::new(elements)), ..Self::contiguous(address, number, shape) }
    }
}

/// A copy of its red, green, blue and alpha, with shape (H, W, 4).
impl From<&cugraft_formats::Picture> for Source<'_> {
    fn from(picture: &cugraft_formats::Picture) -> Self {
        let shape = [picture.height() as usize, picture.width() as usize, 4];
        Self::from(picture.to_rgba()).reshaped(&shape).expect("it has so many bytes")
    }
}

impl<'a> From<&'a DeviceArray> for Source<'a> {
    /// An array from another session must be [ready](DeviceArray::ready), and be kept until it has been read.
    fn from(array: &'a DeviceArray) -> Self {
        let on_host = Self::contiguous(Some(array.address()), array.number(), array.shape().to_vec());
        Self { device: array.device(), ..on_host }
    }
}

/// It stops at the greatest `u64`.
fn product(shape: &[usize]) -> u64 {
    shape.iter().fold(1, |product, &side| product.saturating_mul(side as u64))
}

impl<'a> Source<'a> {
    /// Numbers that lie in a row on the host.
    pub fn from_bytes(bytes: &'a [u8], number: Number) -> Result<Self> {
        if !bytes.len().is_multiple_of(number.bytes()) {
            return Err(Error::input(format!(
                "{} bytes are not a whole number of {}",
                bytes.len(),
                number.name()
            )));
        }
        // SAFETY: that is the slice, which the lifetime borrows.
        unsafe { Self::from_raw(bytes.as_ptr() as u64, None, number, &[(bytes.len() / number.bytes(), 1)]) }
    }

    /// One number, so many times. On a GPU it needs no copy from the host, and so no wait.
    pub fn repeated(value: f64, count: usize) -> Self {
        Self { scale: value, ..Self::zeros(&[count]) }
    }

    /// Zeros of any shape, which take no memory. They make room in an object, for other code to
    /// [write in place](crate::Session::lend).
    pub fn zeros(shape: &[usize]) -> Self {
        Self { scale: 0.0, ..Self::contiguous(None, Number::F64, shape.to_vec()) }
    }

    /// A row-major array on the host, or with no address a repeated 1.
    fn contiguous(address: Option<u64>, number: Number, shape: Vec<usize>) -> Self {
        let step = u64::from(address.is_some());
        let stride = |axis: usize| (step * product(&shape[axis + 1..])) as isize;
        Self {
            address,
            device: None,
            number,
            strides: (0..shape.len()).map(stride).collect(),
            axes: vec![(product(&shape), step as i64 * number.bytes() as i64)],
            shape,
            scale: 1.0,
            saturates: false,
            stays: false,
            owner: None,
            memory: PhantomData,
        }
    }

    /// An array whose first number is at `address`, on the CUDA device with that ordinal or on the host.
    /// `axes` has each one's length and its stride in numbers, which may be 0 or negative. It is read with
    /// the last axis running fastest.
    ///
    /// # Safety
    ///
    /// All of it can be read until the write has finished. From the host that is when the call returns, and
    /// from a GPU when a later [`Session::mark`](crate::Session::mark) is reached.
    pub unsafe fn from_raw(
        address: u64,
        device: Option<usize>,
        number: Number,
        axes: &[(usize, isize)],
    ) -> Result<Self> {
        let too_large = || Error::input("the array is larger than any memory");
        let mut merged = Vec::<(u64, i64)>::new();
        let mut count = 1i64;
        let mut reach = 0i64;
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
                Error::input("the array has gaps along more than four axes").with_help("make it contiguous")
            );
        }
        if !is_empty && address == 0 {
            return Err(Error::input("the array has no memory of its own"));
        }
        if !is_empty && !address.is_multiple_of(number.bytes() as u64) {
            return Err(Error::input(format!("the array's address is not aligned for {}", number.name())));
        }
        Ok(Self {
            address: Some(address),
            device,
            number,
            shape: axes.iter().map(|axis| axis.0).collect(),
            strides: axes.iter().map(|axis| axis.1).collect(),
            axes: merged,
            scale: 1.0,
            saturates: false,
            stays: false,
            owner: None,
            memory: PhantomData,
        })
    }

    /// Takes over an array's memory.
    pub(crate) fn owning(array: Array) -> Result<Self> {
        let number = array.number();
        let Source { address, shape, .. } =
            Source::from_bytes(array.as_bytes(), number)?.reshaped(array.shape())?;
        Ok(Self { owner: Some(Arc::new(array)), ..Self::contiguous(address, number, shape) })
    }

    /// Where its first number is, or 0 for a repeated one, and each axis's stride in numbers.
    #[doc(hidden)]
    pub fn address_and_strides(&self) -> (u64, &[isize]) {
        (self.address.unwrap_or(0), &self.strides)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its numbers.
    pub fn number(&self) -> Number {
        self.number
    }

    /// The same numbers in another shape, with the last axis running fastest. They must be evenly spaced.
    pub fn reshaped(self, shape: &[usize]) -> Result<Self> {
        if product(shape) != self.count() {
            return Err(Error::input(format!(
                "an array of {} numbers cannot have the shape {shape:?}",
                self.count()
            )));
        }
        if self.axes.len() > 1 {
            return Err(Error::input("an array with gaps cannot be given another shape")
                .with_help("describe it in that shape, with `Source::from_raw`"));
        }
        let step = self.axes.first().map_or(0, |axis| axis.1 as isize / self.number.bytes() as isize);
        let stride = |axis: usize| step.wrapping_mul(product(&shape[axis + 1..]) as isize);
        Ok(Self { shape: shape.to_vec(), strides: (0..shape.len()).map(stride).collect(), ..self })
    }

    /// Whether its third axis runs faster than its first. It has at least three.
    pub(crate) fn is_third_axis_faster(&self) -> bool {
        self.strides[2].abs() < self.strides[0].abs()
    }

    /// With its first and third axes in each other's places. It has at least three.
    pub(crate) fn transposed(&self) -> Result<Self> {
        let mut axes: Vec<_> = self.shape.iter().copied().zip(self.strides.iter().copied()).collect();
        axes.swap(0, 2);
        let Some(address) = self.address else {
            return Ok(Self { shape: axes.iter().map(|axis| axis.0).collect(), ..self.clone() });
        };
        // SAFETY: they are the same numbers.
        let turned = unsafe { Self::from_raw(address, self.device, self.number, &axes) }?;
        Ok(Self {
            scale: self.scale,
            saturates: self.saturates,
            stays: self.stays,
            owner: self.owner.clone(),
            ..turned
        })
    }

    /// Whether it can stand for indices or a count.
    pub(crate) fn is_integer(&self) -> bool {
        let is_whole_constant = self.address.is_none() && self.scale.fract() == 0.0;
        is_whole_constant || (self.number != Number::Bool && self.number.range().is_some())
    }

    /// Whether it has floats in memory.
    pub(crate) fn has_floats(&self) -> bool {
        self.address.is_some() && self.number.range().is_none()
    }

    /// Whether the host waits as it is converted to `number`: for a copy to the GPU, or for a check.
    pub(crate) fn makes_host_wait(&self, number: Number) -> bool {
        self.device.is_none() || self.may_not_fit(number)
    }

    /// A type of 64 bits that holds its numbers, where a float may not.
    pub(crate) fn wide_number(&self) -> Option<Number> {
        self.address?;
        match self.number {
            Number::I64 | Number::U64 if self.scale == 1.0 => Some(self.number),
            Number::I32 | Number::U32 | Number::I64 | Number::U64 | Number::F64 => Some(Number::F64),
            _ => None,
        }
    }

    /// The same array, with its first number at `address` on a device.
    pub(super) fn moved_to(&self, address: u64, device: Option<usize>) -> Self {
        Self { address: Some(address), device, ..self.clone() }
    }

    /// Multiplies each number on its way into a buffer of floats or doubles.
    pub fn scaled(self, by: f64) -> Self {
        Self { scale: self.scale * by, ..self }
    }

    /// Makes a number that does not fit no error, so that the host never waits to find out. For an integer
    /// type it loses its fraction and becomes the nearest in range, with 0 for NaN. For a float it becomes an
    /// infinity.
    pub fn saturating(self) -> Self {
        Self { saturates: true, ..self }
    }

    /// Lets an object that is inserted with it read it where it lies, if kernels draw and its type is the buffer's.
    ///
    /// # Safety
    ///
    /// It can be read, and does not change, until every frame that draws the object has finished. The object is
    /// only drawn, replaced or removed.
    #[doc(hidden)]
    pub unsafe fn in_place(self) -> Self {
        Self { stays: true, ..self }
    }

    /// If kernels on `device` may read it in place as numbers of that type, with so many in a row: its address, and
    /// the bytes between its rows and between its columns.
    pub(crate) fn as_rows(
        &self,
        device: Option<usize>,
        number: Number,
        columns: usize,
    ) -> Option<(u64, [u32; 2])> {
        let is_readable = self.stays && self.device == device && self.number == number && self.scale == 1.0;
        let address = self.address.filter(|_| is_readable && self.count() > 0)?;
        let (row, column) = match self.axes[..] {
            [(_, stride)] if columns == 1 => (stride, 4),
            [(_, stride)] => (stride.checked_mul(columns as i64)?, stride),
            [(_, row), (length, column)] if length == columns as u64 => (row, column),
            _ => return None,
        };
        Some((address, [row.try_into().ok()?, column.try_into().ok()?]))
    }

    /// Whether its numbers must be checked before they go into a buffer of type `to`.
    pub(super) fn may_not_fit(&self, to: Number) -> bool {
        let always_fits = match (self.number.range(), to.range()) {
            (Some(own), Some(theirs)) => theirs.0 <= own.0 && own.1 <= theirs.1,
            (None, Some(_)) => false,
            (_, None) => self.scale.abs() <= 1.0 && (self.number != Number::F64 || to == Number::F64),
        };
        !(self.saturates || always_fits)
    }

    /// Its number at a row-major index, unscaled.
    pub(super) fn only(&self, index: u64) -> Self {
        let address = self.address.map(|first| first.wrapping_add_signed(self.offset(index)));
        Self { address, shape: Vec::new(), strides: Vec::new(), axes: Vec::new(), scale: 1.0, ..self.clone() }
    }

    /// Its number at a row-major index, if it is on the host and has 32 or 64 bits and a sign.
    pub(crate) fn host_value(&self, index: u64) -> Option<f64> {
        let first = self.address.filter(|_| self.device.is_none() && index < self.count())?;
        let address = first.wrapping_add_signed(self.offset(index));
        // SAFETY: it is one of its numbers, which can be read.
        let value = unsafe {
            match self.number {
                Number::F32 => (address as *const f32).read_unaligned().into(),
                Number::F64 => (address as *const f64).read_unaligned(),
                Number::I32 => (address as *const i32).read_unaligned().into(),
                Number::I64 => (address as *const i64).read_unaligned() as f64,
                _ => return None,
            }
        };
        Some(self.scale * value)
    }

    /// How many bytes after its first number the one at a row-major index is.
    fn offset(&self, index: u64) -> i64 {
        let peel = |(rest, offset): (u64, i64), &(length, stride): &(u64, i64)| {
            (rest / length, offset + (rest % length) as i64 * stride)
        };
        self.axes.iter().rev().fold((index, 0), peel).1
    }

    /// The kernels' `Axes`: the lengths of the last three of four axes, and the strides of all.
    pub(super) fn axes_as_words(&self) -> [u64; 7] {
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|axis| *self.axes.get(axis).unwrap_or(&(1, 0)));
        [second.0, third.0, fourth.0, first.1 as u64, second.1 as u64, third.1 as u64, fourth.1 as u64]
    }

    /// How many numbers it has.
    pub fn count(&self) -> u64 {
        self.axes.iter().map(|axis| axis.0).product()
    }

    /// A copy with its numbers in a row, if it is on the host and is mostly gaps.
    pub(super) fn packed(&self) -> Option<Self> {
        let words = self.packed_words()?;
        let copy = Self::contiguous(Some(words.as_ptr() as u64), self.number, self.shape.clone());
        Some(Self { scale: self.scale, saturates: self.saturates, owner: Some(Arc::new(words)), ..copy })
    }

    fn packed_words(&self) -> Option<Vec<u64>> {
        let first = self.address.filter(|_| self.device.is_none())?;
        let each = self.number.bytes();
        let extent = self.extent();
        let count = Some(self.count())
            .filter(|&count| count < extent.end.abs_diff(extent.start) / (4 * each as u64))?;
        let mut words = vec![0u64; (count as usize * each).div_ceil(8)];
        for (index, to) in
            (0..count).zip(bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_exact_mut(each))
        {
            let from = first.wrapping_add_signed(self.offset(index));
            // SAFETY: it is one of its numbers, which can be read.
            to.copy_from_slice(unsafe { std::slice::from_raw_parts(from as *const u8, each) });
        }
        Some(words)
    }

    /// The bytes that it lies in, counted from its first number. It must not be empty.
    pub(super) fn extent(&self) -> Range<i64> {
        let reaches = self.axes.iter().map(|&(length, stride)| (length as i64 - 1) * stride);
        reaches.fold(0..self.number.bytes() as i64, |all, it| all.start + it.min(0)..all.end + it.max(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_type_that_could_fail_to_fit_is_checked() {
        use Number::*;
        let is_checked = |(from, to)| Source::from_bytes(&[], from).unwrap().may_not_fit(to);
        let safe =
            [(F32, F32), (Bf16, F32), (U64, F32), (F64, F64), (U8, I16), (I32, I64), (Bool, U8), (U64, U64)];
        let risky = [(F64, F32), (F16, I64), (I8, U64), (U32, I32), (I64, I32), (U8, Bool)];
        assert_eq!(safe.map(is_checked), [false; 8]);
        assert_eq!(risky.map(is_checked), [true; 6]);
        assert!(!Source::from_bytes(&[], F64).unwrap().saturating().may_not_fit(I8));
    }

    #[test]
    fn only_an_array_that_is_mostly_gaps_is_packed() {
        let all = Vec::from_iter(0..1000u16);
        let packed = |axes: &[(usize, isize)]| {
            // SAFETY: each of the views stays inside it.
            let view =
                unsafe { Source::from_raw(all[500..].as_ptr() as u64, None, Number::U16, axes) }.unwrap();
            view.packed_words().map(|words| bytemuck::cast_slice::<_, u16>(&words)[..6].to_vec())
        };
        assert_eq!(packed(&[(3, -100), (2, 7)]), Some(vec![500, 507, 400, 407, 300, 307]));
        assert_eq!([packed(&[(6, 2)]), packed(&[(100, 0), (6, 9)])], [None, None]);
    }
}
