//! Loads kernels that were compiled for the CPU, and spreads a launch's blocks over the cores.

mod block;
mod fault;
pub(crate) mod shared;

use std::{
    fs::File,
    io::{self, Write},
    os::fd::{AsRawFd, FromRawFd},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use libloading::Library;
use rayon::prelude::*;

use crate::{Error, Kernel, Program};
use block::{Entry, Scheduler};

/// The dynamic shared memory that a block may ask for: what an H100 allows.
const MOST_SHARED_BYTES: u32 = 227 * 1024;

/// Each fiber's stack takes two of the 65,530 memory mappings that Linux allows by default.
const MOST_FIBERS: u64 = 24 * 1024;

/// A loaded [`Program`] from [`Compiler::for_cpu`](crate::Compiler::for_cpu). Each load has its own
/// `__device__` variables.
#[derive(Clone)]
pub struct CpuModule(Arc<[Loaded]>);

struct Loaded {
    library: Library,
    /// The loader knows a library by its path, so the descriptor in that path stays taken.
    _file: File,
}

impl CpuModule {
    /// Loads `program` from memory. The first load installs signal handlers, which make a kernel's fault an error.
    ///
    /// # Safety
    ///
    /// The constructors of its global variables run now, so it must be trusted as any native library is.
    pub unsafe fn load(program: &Program) -> Result<Self, Error> {
        fault::install();
        let doing = "load the compiled kernels";
        let load = |image: &Vec<u8>| {
            let mut file = memory_file().map_err(|e| Error::system(doing, e))?;
            file.write_all(image).map_err(|e| Error::system(doing, e))?;
            // SAFETY: the caller's promise.
            let library = unsafe { Library::new(format!("/proc/self/fd/{}", file.as_raw_fd())) };
            Ok(Loaded { library: library.map_err(|e| Error::system(doing, e))?, _file: file })
        };
        program.images().iter().map(load).collect::<Result<_, _>>().map(Self)
    }

    /// One of the program's kernels, ready to launch.
    pub fn kernel(&self, kernel: &Kernel) -> Result<CpuKernel, Error> {
        let missing = || Error::NoSuchKernel(kernel.name.clone());
        let library = &self.0.get(kernel.image).ok_or_else(missing)?.library;
        // SAFETY: `CUGRAFT_ENTRY` in `threads.h` defines every entry point with this type.
        let entry = unsafe { library.get::<Entry>(kernel.entry.as_bytes()) };
        let entry = *entry.map_err(|_| missing())?;
        // SAFETY: the host compiler's driver defines it with this type, where there is dynamic shared memory.
        let locator = unsafe { library.get::<shared::Locator>(shared::LOCATOR.as_bytes()) };
        let dynamic_shared = locator.ok().map(|it| *it).filter(|_| kernel.has_dynamic_shared());
        Ok(CpuKernel { entry, dynamic_shared, words: kernel.words, _module: self.clone() })
    }
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is NUL-terminated.
    match unsafe { libc::memfd_create(c"cugraft-kernels".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

/// A kernel that runs on the CPU's cores.
#[derive(Clone)]
pub struct CpuKernel {
    entry: Entry,
    dynamic_shared: Option<shared::Locator>,
    words: usize,
    _module: CpuModule,
}

static PROGRESS: AtomicU64 = AtomicU64::new(0);

impl CpuKernel {
    /// A number that changes as any kernel's blocks finish. It tells a long launch from an endless one.
    pub fn progress() -> u64 {
        PROGRESS.load(Ordering::Relaxed)
    }

    /// Runs `grid` blocks of `block` threads, and returns when all have finished.
    /// The crate's documentation gives the layout of `arguments`.
    ///
    /// # Safety
    ///
    /// The kernel is native code. Every address in `arguments` must be valid for all that the kernel
    /// does with it.
    pub unsafe fn launch(
        &self,
        grid: [u32; 3],
        block: [u32; 3],
        shared_bytes: u32,
        arguments: &[u64],
    ) -> Result<(), Error> {
        let volume = |size: [u32; 3]| size.iter().fold(1u64, |all, &side| all.saturating_mul(side.into()));
        let (blocks, threads) = (volume(grid), volume(block));
        if arguments.len() != self.words {
            return Err(Error::Fault(format!(
                "it takes {} argument words, not {}",
                self.words,
                arguments.len()
            )));
        }
        if !(1..=1024).contains(&threads) {
            return Err(Error::Fault(format!("a block has 1 to 1024 threads, not {threads}")));
        }
        if shared_bytes > MOST_SHARED_BYTES {
            return Err(Error::Fault(format!(
                "it asks for {shared_bytes} bytes of shared memory, and the limit is {MOST_SHARED_BYTES}"
            )));
        }
        let workers = (rayon::current_num_threads() as u64).min(MOST_FIBERS / threads).min(blocks).max(1);
        // Blocks start in order, as on a GPU: some kernels wait for the block before their own.
        let next = AtomicU64::new(0);
        let batch = (blocks / (workers * 16)).clamp(1, 64);
        let work = || {
            let mut scheduler = Scheduler::new(self.entry, grid, block, arguments);
            loop {
                let first = next.fetch_add(batch, Ordering::Relaxed);
                if first >= blocks {
                    return Ok(());
                }
                for index in first..blocks.min(first + batch) {
                    // SAFETY: the caller vouches for the arguments, and `_module` keeps the code loaded.
                    unsafe { scheduler.run(index) }.inspect_err(|_| next.store(blocks, Ordering::Relaxed))?;
                }
                PROGRESS.fetch_add(1, Ordering::Relaxed);
            }
        };
        let result = (0..workers).into_par_iter().try_for_each(|_| match self.dynamic_shared {
            // SAFETY: `_module` keeps the library loaded.
            Some(locator) => unsafe { shared::guarding(locator, shared_bytes as usize, work) },
            None => work(),
        });
        // SAFETY: null stands for all of C's streams. Without this, a kernel's `printf` to a pipe would show only at exit.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        result
    }
}
