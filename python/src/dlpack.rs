//! DLPack's C structs, in both of their versions, and the capsules that carry them.

use std::{
    ffi::{CStr, c_void},
    ptr::NonNull,
};

use cugraft::Number;
use pyo3::{exceptions::PyTypeError, ffi, prelude::*};

pub(crate) const CPU: i32 = 1;
pub(crate) const CUDA: i32 = 2;
pub(crate) const CUDA_PINNED: i32 = 3;
pub(crate) const CUDA_MANAGED: i32 = 13;

/// The flag for a tensor that is its consumer's alone.
pub(crate) const IS_COPIED: u64 = 1 << 1;

/// Each with DLPack's code for its kind.
pub(crate) const NUMBERS: [(Number, u8); 13] = [
    (Number::I8, 0),
    (Number::I16, 0),
    (Number::I32, 0),
    (Number::I64, 0),
    (Number::U8, 1),
    (Number::U16, 1),
    (Number::U32, 1),
    (Number::U64, 1),
    (Number::F16, 2),
    (Number::F32, 2),
    (Number::F64, 2),
    (Number::Bf16, 4),
    (Number::Bool, 6),
];

#[repr(C)]
pub(crate) struct Tensor {
    pub(crate) data: *mut c_void,
    pub(crate) device_type: i32,
    pub(crate) device_id: i32,
    pub(crate) dimensions: i32,
    pub(crate) code: u8,
    pub(crate) bits: u8,
    pub(crate) lanes: u16,
    pub(crate) shape: *const i64,
    /// In numbers. Null means row-major.
    pub(crate) strides: *const i64,
    pub(crate) byte_offset: u64,
}

type Deleter<T> = Option<unsafe extern "C" fn(*mut T)>;

#[repr(C)]
struct Legacy {
    tensor: Tensor,
    owner: *mut c_void,
    deleter: Deleter<Self>,
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    owner: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    tensor: Tensor,
}

trait Managed: Sized {
    /// A capsule's name before and after it is taken.
    const NAMES: [&CStr; 2];

    fn new(tensor: Tensor, flags: u64, owner: *mut c_void, deleter: Deleter<Self>) -> Self;
    fn parts(&self) -> (*mut c_void, Deleter<Self>);
}

impl Managed for Legacy {
    const NAMES: [&CStr; 2] = [c"dltensor", c"used_dltensor"];

    fn new(tensor: Tensor, _: u64, owner: *mut c_void, deleter: Deleter<Self>) -> Self {
        Self { tensor, owner, deleter }
    }

    fn parts(&self) -> (*mut c_void, Deleter<Self>) {
        (self.owner, self.deleter)
    }
}

impl Managed for Versioned {
    const NAMES: [&CStr; 2] = [c"dltensor_versioned", c"used_dltensor_versioned"];

    fn new(tensor: Tensor, flags: u64, owner: *mut c_void, deleter: Deleter<Self>) -> Self {
        Self { version: [1, 0], owner, deleter, flags, tensor }
    }

    fn parts(&self) -> (*mut c_void, Deleter<Self>) {
        (self.owner, self.deleter)
    }
}

/// # Safety
///
/// It is live, and is not used again.
unsafe fn delete<M: Managed>(managed: *mut M) {
    // SAFETY: the caller's promise.
    unsafe { (*managed).parts().1.into_iter().for_each(|deleter| deleter(managed)) }
}

/// Another library's array, which lasts until this is dropped.
pub(crate) struct ManagedTensor(AnyVersion);

enum AnyVersion {
    Legacy(NonNull<Legacy>),
    Versioned(NonNull<Versioned>),
}

// SAFETY: nothing changes the struct, and DLPack lets any thread call its deleter.
unsafe impl Send for ManagedTensor {}
// SAFETY: likewise.
unsafe impl Sync for ManagedTensor {}

impl ManagedTensor {
    pub(crate) fn from_capsule(capsule: &Bound<PyAny>) -> PyResult<Self> {
        fn take<M: Managed>(capsule: *mut ffi::PyObject) -> Option<NonNull<M>> {
            let [fresh, used] = M::NAMES.map(CStr::as_ptr);
            // SAFETY: the first call takes any object, and the names are static.
            unsafe {
                let managed = (ffi::PyCapsule_IsValid(capsule, fresh) != 0)
                    .then(|| ffi::PyCapsule_GetPointer(capsule, fresh))?;
                ffi::PyCapsule_SetName(capsule, used);
                NonNull::new(managed.cast())
            }
        }
        let managed = take(capsule.as_ptr())
            .map(AnyVersion::Versioned)
            .or_else(|| take(capsule.as_ptr()).map(AnyVersion::Legacy));
        let taken =
            Self(managed.ok_or_else(|| PyTypeError::new_err("its `__dlpack__` gave no DLPack capsule"))?);
        match taken.0 {
            // SAFETY: every version starts with its number.
            AnyVersion::Versioned(it) if unsafe { it.cast::<u32>().read() } != 1 => {
                Err(PyTypeError::new_err("it is of a DLPack version other than 1"))
            }
            _ => Ok(taken),
        }
    }

    pub(crate) fn tensor(&self) -> &Tensor {
        // SAFETY: it is live until the deleter is called.
        unsafe {
            match &self.0 {
                AnyVersion::Legacy(it) => &it.as_ref().tensor,
                AnyVersion::Versioned(it) => &it.as_ref().tensor,
            }
        }
    }
}

impl Drop for ManagedTensor {
    fn drop(&mut self) {
        // SAFETY: taking it made this the one to delete it. Not every library's deleter takes the GIL.
        Python::try_attach(|_| unsafe {
            match self.0 {
                AnyVersion::Legacy(it) => delete(it.as_ptr()),
                AnyVersion::Versioned(it) => delete(it.as_ptr()),
            }
        });
    }
}

/// A capsule whose tensor lasts, with `owner`, until its consumer lets go. The tensor may point into what
/// `owner` has on the heap. With `flags` it is versioned, since the older struct has none.
pub(crate) fn capsule<T: Send>(
    py: Python,
    tensor: Tensor,
    owner: T,
    flags: Option<u64>,
) -> PyResult<Bound<PyAny>> {
    match flags {
        Some(flags) => wrap::<Versioned, T>(py, tensor, flags, owner),
        None => wrap::<Legacy, T>(py, tensor, 0, owner),
    }
}

fn wrap<M: Managed, T: Send>(py: Python, tensor: Tensor, flags: u64, owner: T) -> PyResult<Bound<PyAny>> {
    unsafe extern "C" fn deleter<M: Managed, T>(managed: *mut M) {
        // SAFETY: both are the boxes from below, and this is called once.
        drop(unsafe { Box::from_raw(Box::from_raw(managed).parts().0.cast::<T>()) });
    }
    unsafe extern "C" fn delete_if_unconsumed<M: Managed>(capsule: *mut ffi::PyObject) {
        // SAFETY: a capsule that still has its first name owns its tensor.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, M::NAMES[0].as_ptr()) != 0 {
                delete(ffi::PyCapsule_GetPointer(capsule, M::NAMES[0].as_ptr()).cast::<M>());
            }
        }
    }
    let managed = Box::into_raw(Box::new(M::new(
        tensor,
        flags,
        Box::into_raw(Box::new(owner)).cast(),
        Some(deleter::<M, T>),
    )));
    // SAFETY: the name is static, and the result is a new reference or null.
    unsafe {
        let capsule =
            ffi::PyCapsule_New(managed.cast(), M::NAMES[0].as_ptr(), Some(delete_if_unconsumed::<M>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete(managed))
    }
}
