//! Declaring a kernel, and a call of one.

use std::{
    ffi::{CStr, c_void},
    fmt,
    marker::PhantomData,
    ptr,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use cudarc::driver::{CudaContext, CudaFunction, LaunchConfig, sys};

use super::{
    Arguments, DeviceGraph, Doing, Signature, Work,
    context::{Guarded, driver_version, enter},
    graph::{Addresses, Op},
    memory::region::Region,
};
use crate::{Error, Result, lock};

/// A kernel whose [`Signature`] is `S`.
pub struct Kernel<S> {
    function: Arc<Function>,
    signature: PhantomData<fn() -> S>,
}

pub(super) struct Function {
    pub(super) name: Arc<str>,
    pub(super) max_threads: u32,
    pub(super) max_shared_bytes: u32,
    is_packed: bool,
    /// The dynamic shared memory that it is known to be allowed.
    shared_bytes: AtomicU32,
    raw: Guarded<CudaFunction>,
}

impl<S: Signature> Kernel<S> {
    /// Declares one of `cudarc`'s functions as a kernel. A driver for CUDA 12.4 or later checks the
    /// number and sizes of its parameters.
    ///
    /// # Safety
    ///
    /// `function` was loaded in `context`, and `S` matches its parameters. A kernel is native code
    /// that nothing checks, so you also vouch for every call of it: it stays inside the memory that
    /// it is given, and reaches no other that may be gone.
    pub unsafe fn declare(context: &Arc<CudaContext>, function: CudaFunction) -> Result<Self> {
        enter(context, "declare a kernel")?;
        let raw = function.cu_function();
        // SAFETY: the function is loaded.
        let name = unsafe { function_name(raw) }.unwrap_or_else(|| "kernel".into());
        if let Some(declared) = S::SIZES.filter(|_| driver_version() >= (12, 4)) {
            let size = |index| {
                let mut offset = 0;
                let mut size = 0;
                // SAFETY: the function is loaded, and the driver refuses an index past the last.
                unsafe { sys::cuFuncGetParamInfo(raw, index, &mut offset, &mut size) }
                    .result()
                    .ok()
                    .map(|()| size)
            };
            // Only a failing call shows where they end, and compute-sanitizer would report that as an error.
            let is_watched =
                std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"NV_SANITIZER"));
            let actual: Vec<_> =
                (0..if is_watched { declared.len() } else { usize::MAX }).map_while(size).collect();
            if actual != declared {
                return Err(Error::invalid(format!(
                    "kernel `{name}` has parameters of {actual:?} bytes, but is declared with {declared:?}"
                )));
            }
        }
        let doing = format!("load kernel `{name}`");
        let max_threads = function.max_threads_per_block().doing(&doing)?;
        let shared = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        let max_shared_bytes =
            context.attribute(shared).doing(&doing)? - function.shared_size_bytes().doing(&doing)?;
        let function = Function {
            name: name.into(),
            max_threads: max_threads as u32,
            max_shared_bytes: max_shared_bytes.max(0) as u32,
            is_packed: S::SIZES.is_none(),
            shared_bytes: AtomicU32::new(0),
            raw: Guarded::new(context, function),
        };
        Ok(Self { function: Arc::new(function), signature: PhantomData })
    }

    /// A call with these arguments, to add to a graph or launch on a stream. Values are copied now.
    pub fn call(&self, config: LaunchConfig, arguments: impl Arguments<S>) -> Work {
        let call = Call { function: self.function.clone(), config, values: arguments.into_values() };
        Work::new(self.function.name.clone(), Op::Kernel(call))
    }
}

impl<S> Clone for Kernel<S> {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), signature: PhantomData }
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.function.name)
    }
}

/// Its symbol, where the driver can tell.
///
/// # Safety
///
/// `function` is loaded.
pub(super) unsafe fn function_name(function: sys::CUfunction) -> Option<String> {
    let mut name = ptr::null();
    // SAFETY: the caller's promise. The driver has this call, and gives a C string where it succeeds.
    unsafe {
        (driver_version() >= (12, 3) && sys::cuFuncGetName(&mut name, function).result().is_ok())
            .then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}

/// One argument.
#[derive(Clone)]
pub struct Value(pub(super) ArgumentValue);

#[derive(Clone)]
pub(super) enum ArgumentValue {
    Bytes(Box<[u8]>),
    /// Its address, or an image's surface.
    Region(Region),
    Graph(DeviceGraph),
}

impl Value {
    pub(super) fn bytes(bytes: &[u8]) -> Self {
        Self(ArgumentValue::Bytes(bytes.into()))
    }

    pub(super) fn region(region: Region) -> Self {
        Self(ArgumentValue::Region(region))
    }

    pub(super) fn graph(graph: &DeviceGraph) -> Self {
        Self(ArgumentValue::Graph(graph.clone()))
    }
}

#[derive(Clone)]
pub(super) struct Call {
    pub(super) function: Arc<Function>,
    pub(super) config: LaunchConfig,
    pub(super) values: Vec<Value>,
}

impl Call {
    pub(super) fn context(&self) -> &Arc<CudaContext> {
        self.function.raw.context()
    }

    pub(super) fn graphs(&self) -> impl Iterator<Item = &DeviceGraph> {
        self.values.iter().filter_map(|value| match &value.0 {
            ArgumentValue::Graph(graph) => Some(graph),
            _ => None,
        })
    }

    /// Lends the driver's description of the call, having allowed it its shared memory.
    pub(super) fn with_parameters(
        &self,
        addresses: &Addresses,
        call: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> sys::CUresult,
    ) -> sys::CUresult {
        let LaunchConfig { grid_dim, block_dim, shared_mem_bytes } = self.config;
        if let Err(refusal) = self.function.allow(shared_mem_bytes) {
            return refusal.0;
        }
        let mut parameters = sys::CUDA_KERNEL_NODE_PARAMS {
            func: self.function.raw.cu_function(),
            gridDimX: grid_dim.0,
            gridDimY: grid_dim.1,
            gridDimZ: grid_dim.2,
            blockDimX: block_dim.0,
            blockDimY: block_dim.1,
            blockDimZ: block_dim.2,
            sharedMemBytes: shared_mem_bytes,
            kernelParams: ptr::null_mut(),
            extra: ptr::null_mut(),
            kern: ptr::null_mut(),
            ctx: ptr::null_mut(),
        };
        if let ([Value(ArgumentValue::Bytes(packed))], true) = (&self.values[..], self.function.is_packed) {
            let mut bytes = packed.len();
            let mut extra: [*mut c_void; 5] = [
                ptr::without_provenance_mut(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT as usize),
                packed.as_ptr().cast_mut().cast(),
                ptr::without_provenance_mut(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT as usize),
                (&raw mut bytes).cast(),
                ptr::null_mut(),
            ];
            if !packed.is_empty() {
                parameters.extra = extra.as_mut_ptr();
            }
            return call(&parameters);
        }
        let mut words = [0u64; 16];
        let mut pointers = [ptr::null_mut::<c_void>(); 16];
        for ((Value(value), word), pointer) in self.values.iter().zip(&mut words).zip(&mut pointers) {
            *word = match value {
                ArgumentValue::Bytes(_) => 0,
                ArgumentValue::Region(region) => addresses.of(region),
                ArgumentValue::Graph(graph) => graph.handle(),
            };
            *pointer = match value {
                ArgumentValue::Bytes(bytes) => bytes.as_ptr().cast_mut().cast(),
                _ => ptr::from_mut(word).cast(),
            };
        }
        parameters.kernelParams = pointers.as_mut_ptr();
        call(&parameters)
    }
}

impl Function {
    /// Raises the limit on dynamic shared memory, which starts below what the GPU has.
    fn allow(&self, wanted: u32) -> std::result::Result<(), cudarc::driver::DriverError> {
        const LIMIT: sys::CUfunction_attribute =
            sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        /// Without it, one thread could lower the limit that another has just raised.
        static RAISING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        if wanted > self.shared_bytes.load(Ordering::Acquire) {
            let _alone = lock(&RAISING);
            let bytes = wanted.min(i32::MAX as u32) as i32;
            if bytes > self.raw.get_attribute(LIMIT)? {
                self.raw.set_attribute(LIMIT, bytes)?;
            }
            self.shared_bytes.fetch_max(wanted, Ordering::Release);
        }
        Ok(())
    }
}
