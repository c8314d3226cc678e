//! Reads and checks C's pointers, texts, enums and structs. In each function a pointer is null or valid, and `name`
//! is what the header calls it.

use std::{
    ffi::{CStr, c_char, c_uint, c_void},
    mem::MaybeUninit,
    path::Path,
    ptr::NonNull,
};

use cugraft::{Error, Result, interop::cuda::RawStream};
use cugraft_error::ErrorExt;

use crate::os;

/// No struct will grow to this, so a larger `size` has never been set.
const MAX_STRUCT_BYTES: usize = 4096;

pub(crate) fn non_null<T>(name: &str, pointer: *const T) -> Result<NonNull<T>> {
    NonNull::new(pointer.cast_mut()).ok_or_else(|| Error::input(format!("`{name}` is NULL")))
}

pub(crate) unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    let bytes = unsafe { CStr::from_ptr(non_null(name, pointer)?.as_ptr()) };
    bytes.to_str().map_err(|_| Error::input(format!("`{name}` is not UTF-8: {bytes:?}")))
}

pub(crate) unsafe fn optional_text<'a>(name: &str, pointer: *const c_char) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { text(name, pointer) }).transpose()
}

/// The choice that the text names. A null pointer gives the default.
pub(crate) unsafe fn choice<T: Copy + Default>(
    name: &str,
    pointer: *const c_char,
    choices: &[(&str, T)],
) -> Result<T> {
    // SAFETY: the caller's promise.
    let Some(given) = unsafe { optional_text(name, pointer) }? else { return Ok(T::default()) };
    named(name, given, choices)
}

pub(crate) fn named<T: Copy>(name: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(known, _)| *known == given).map(|&(_, choice)| choice).ok_or_else(|| {
        Error::input(format!("`{name}` cannot be `{given}`")).suggesting(given, choices.iter().map(|it| it.0))
    })
}

pub(crate) unsafe fn path<'a>(name: &str, pointer: *const c_char) -> Result<&'a Path> {
    // SAFETY: the caller's promise.
    Ok(os::path(unsafe { CStr::from_ptr(non_null(name, pointer)?.as_ptr()) }))
}

/// With a `count` of 0 the pointer may be null.
pub(crate) unsafe fn slice<'a, T>(name: &str, pointer: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    let first = non_null(name, pointer)?.as_ptr();
    os::check_readable(name, first as u64, (count as u64).saturating_mul(size_of::<T>() as u64))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

pub(crate) unsafe fn stream(handle: *mut c_void) -> RawStream {
    // SAFETY: it is the caller's, and is used only during the call.
    unsafe { RawStream::new(handle as usize) }
}

/// An enum of the header.
///
/// # Safety
///
/// It is `repr(C)`, and its values run from 0 to `LAST`.
pub(crate) unsafe trait Enum: Copy {
    const NAME: &str;
    const LAST: c_uint;
}

/// C can pass any integer for an enum, so functions take a `MaybeUninit`, which the header shows as the enum.
pub(crate) fn checked<E: Enum>(given: MaybeUninit<E>) -> Result<E> {
    const { assert!(size_of::<E>() == size_of::<c_uint>()) };
    // SAFETY: C has written an integer of that size.
    let value = unsafe { given.as_ptr().cast::<c_uint>().read() };
    if value > E::LAST {
        return Err(Error::input(format!("{} is not a {}", value.cast_signed(), E::NAME)));
    }
    // SAFETY: it is one of the enum's values.
    Ok(unsafe { given.assume_init() })
}

/// A struct of the header that later versions may lengthen.
///
/// # Safety
///
/// It is `repr(C)`, starts with its `size`, and is valid as zeros. It has no padding at its end, where an older
/// program's stray bytes would be taken for a newer field.
pub(crate) unsafe trait Growable: Copy {
    const NAME: &str;
}

/// The `size` that the program has put in its struct.
unsafe fn stated_size<T: Growable>(given: *const T) -> Result<usize> {
    // SAFETY: every version starts with it.
    let size = unsafe { non_null(T::NAME, given)?.cast::<usize>().read() };
    if size == 0 || size > MAX_STRUCT_BYTES || !size.is_multiple_of(size_of::<usize>()) {
        let name = T::NAME;
        return Err(Error::input(format!("the `size` of a {name} is {size}"))
            .with_help(format!("start it as zeros, and set its `size` to `sizeof({name})`")));
    }
    Ok(size)
}

/// The fields that an older program lacks are zeros, as are all of them for a null pointer. A newer program's
/// further fields must be zeros too, since ignoring one would give it another picture than it asked for.
pub(crate) unsafe fn read_struct<T: Growable>(given: *const T) -> Result<T> {
    let mut own = MaybeUninit::<T>::zeroed();
    if !given.is_null() {
        // SAFETY: the program's struct has the bytes that it states.
        let bytes = unsafe { std::slice::from_raw_parts(given.cast::<u8>(), stated_size(given)?) };
        let (known, newer) = bytes.split_at(bytes.len().min(size_of::<T>()));
        if newer.iter().any(|&byte| byte != 0) {
            return Err(Error::input(format!("the {} has fields that this library does not know", T::NAME))
                .with_help("install the version of cugraft that the program was built with"));
        }
        // SAFETY: `known` is no longer than the struct.
        unsafe { own.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len()) };
    }
    // SAFETY: zeros are valid, and C has written the rest.
    Ok(unsafe { own.assume_init() })
}

/// A struct that a call fills.
pub(crate) struct Output<T> {
    pointer: *mut T,
    size: usize,
}

impl<T: Growable> Output<T> {
    /// It must stay valid until it is written.
    pub(crate) unsafe fn new(pointer: *mut T) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self { pointer, size: unsafe { stated_size(pointer) }? })
    }

    /// Writes the fields after `size` that the program has, and zeros in any that this version lacks.
    pub(crate) fn write(self, value: T) {
        let skipped = size_of::<usize>();
        // SAFETY: the program's struct has `size` bytes, and no more of `value` are read than it has.
        unsafe {
            let fields = self.pointer.cast::<u8>().add(skipped);
            fields.write_bytes(0, self.size - skipped);
            let own = (&raw const value).cast::<u8>().add(skipped);
            fields.copy_from_nonoverlapping(own, self.size.min(size_of::<T>()) - skipped);
        }
    }
}
