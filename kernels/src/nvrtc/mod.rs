//! NVRTC's C API. `cudarc` wraps it too, but loads it only from the library path.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    mem::ManuallyDrop,
    path::{Path, PathBuf},
    ptr,
};

use libloading::Library;

use crate::{Error, job::Job, locate, program::Compiled, toolkit::Release, usage::symbols_of_ptx};

type Handle = *mut c_void;
type Strings = *const *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

pub(crate) struct Nvrtc {
    pub(crate) path: PathBuf,
    pub(crate) version: String,
    pub(crate) release: Release,
    pub(crate) options: Vec<String>,
    api: Api,
}

struct Api {
    version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int,
    architecture_count: unsafe extern "C" fn(*mut c_int) -> c_int,
    architectures: unsafe extern "C" fn(*mut c_int) -> c_int,
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Strings, Strings) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    add_name: unsafe extern "C" fn(Handle, *const c_char) -> c_int,
    symbol: unsafe extern "C" fn(Handle, *const c_char, *mut *const c_char) -> c_int,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
    ptx: (GetSize, GetBytes),
}

impl Api {
    /// The libraries stay loaded for good: NVRTC keeps state that outlives a compile.
    fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the file is NVRTC, whose start-up code has no preconditions, and the types of
        // the fields are those of `nvrtc.h`.
        unsafe {
            let library = ManuallyDrop::new(Library::new(path)?);
            for builtins in locate::builtins_beside(path) {
                std::mem::forget(Library::new(builtins));
            }
            Ok(Self {
                version: *library.get(b"nvrtcVersion")?,
                architecture_count: *library.get(b"nvrtcGetNumSupportedArchs")?,
                architectures: *library.get(b"nvrtcGetSupportedArchs")?,
                create: *library.get(b"nvrtcCreateProgram")?,
                compile: *library.get(b"nvrtcCompileProgram")?,
                destroy: *library.get(b"nvrtcDestroyProgram")?,
                add_name: *library.get(b"nvrtcAddNameExpression")?,
                symbol: *library.get(b"nvrtcGetLoweredName")?,
                log: (*library.get(b"nvrtcGetProgramLogSize")?, *library.get(b"nvrtcGetProgramLog")?),
                ptx: (*library.get(b"nvrtcGetPTXSize")?, *library.get(b"nvrtcGetPTX")?),
                cubin: (*library.get(b"nvrtcGetCUBINSize")?, *library.get(b"nvrtcGetCUBIN")?),
            })
        }
    }

    /// The major and minor version, and the architectures that it compiles for.
    fn describe(&self) -> (c_int, c_int, Vec<c_int>) {
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: each pointer is valid for what NVRTC writes; the list has the length it asked for.
        unsafe {
            (self.version)(&mut major, &mut minor);
            (self.architecture_count)(&mut count);
            let mut architectures = vec![0; count.max(0) as usize];
            (self.architectures)(architectures.as_mut_ptr());
            (major, minor, architectures)
        }
    }
}

impl Nvrtc {
    pub(crate) fn find(architecture: u32, driver_major: u32) -> Result<Self, Error> {
        let mut refused = String::new();
        for path in locate::nvrtc_candidates() {
            let reason = match Api::load(&path) {
                Err(_) if !path.exists() => continue,
                Err(cause) => cause.to_string(),
                Ok(api) => match api.describe() {
                    (major, ..) if major as u32 > driver_major => {
                        format!("it is for CUDA {major}, and the driver is for CUDA {driver_major}")
                    }
                    (major, minor, known) if !known.contains(&(architecture as c_int)) => {
                        format!("version {major}.{minor} cannot compile for sm_{architecture}")
                    }
                    (major, minor, _) => {
                        let version = format!("NVRTC {major}.{minor}");
                        let release = Release { major: major as u32, minor: minor as u32 };
                        return Ok(Self {
                            path,
                            version,
                            release,
                            options: options(architecture, major),
                            api,
                        });
                    }
                },
            };
            refused += &format!("\n  {}: {reason}", path.display());
        }
        let searched = match locate::setting() {
            Some(path) => format!("at {} ({})", path.display(), locate::SETTING),
            None => "in a CUDA toolkit, in a pip package or on the library path".into(),
        };
        Err(Error::NoCompiler(format!(
            "found no usable NVRTC, CUDA's run-time compiler, {searched}{refused}"
        )))
    }

    /// A cubin with debug information.
    pub(crate) fn describe_types(&self, job: &Job) -> Result<Vec<u8>, Error> {
        // Without the second option, a debug build keeps the functions that no kernel calls.
        let debug = ["--device-debug", "--extensible-whole-program"].map(String::from);
        Ok(self.compile(&Job { options: &[job.options, &debug].concat(), variables: &[], ..*job })?.image)
    }

    pub(crate) fn compile(&self, job: &Job) -> Result<Compiled, Error> {
        let headers = job.headers;
        let addresses = Vec::from_iter(job.variables.iter().map(|name| format!("&{name}")));
        let addresses = CStrings::new(addresses.iter().map(String::as_str))?;
        let unit = CStrings::new([job.unit])?;
        let names = CStrings::new(headers.iter().map(|(name, _)| name.as_str()))?;
        let texts = CStrings::new(headers.iter().map(|(_, text)| text.as_str()))?;
        let search = job.system_folders.iter().map(|folder| format!("--include-path={}", folder.display()));
        let search = Vec::from_iter(search);
        let options = crate::options::merged(&self.options, job.options);
        let options = CStrings::new(options.chain(search.iter().map(String::as_str)))?;
        let api = &self.api;
        let mut program = ptr::null_mut();
        // SAFETY: every string is NUL-terminated and outlives the program, each count is its list's
        // length, each output has the size that NVRTC asked for, and the program is destroyed once.
        unsafe {
            let status = (api.create)(
                &mut program,
                unit.pointers[0],
                c"cugraft_unit.cu".as_ptr(),
                headers.len() as c_int,
                texts.pointers.as_ptr(),
                names.pointers.as_ptr(),
            );
            if status != 0 {
                return Err(Error::system("start NVRTC", format!("status {status}")));
            }
            addresses.pointers.iter().for_each(|&address| _ = (api.add_name)(program, address));
            let status = (api.compile)(program, options.pointers.len() as c_int, options.pointers.as_ptr());
            let fetch = |(get_size, get_bytes): (GetSize, GetBytes)| {
                let mut size = 0;
                get_size(program, &mut size);
                let mut output = vec![0; size];
                if size > 0 {
                    get_bytes(program, output.as_mut_ptr());
                }
                output
            };
            let text = |getters| String::from_utf8_lossy(&fetch(getters)).trim_end_matches('\0').to_owned();
            let symbol = |&address: &*const c_char| {
                let mut symbol = c"?".as_ptr();
                (api.symbol)(program, address, &mut symbol);
                CStr::from_ptr(symbol).to_string_lossy().into_owned()
            };
            let result = match status {
                0 => {
                    let ptx = text(api.ptx);
                    Ok(Compiled {
                        image: fetch(api.cubin),
                        symbols: symbols_of_ptx(&ptx),
                        ptx: Some(ptx),
                        variables: addresses.pointers.iter().map(symbol).collect(),
                    })
                }
                _ => Err(Error::Compile(text(api.log))),
            };
            (api.destroy)(&mut program);
            result
        }
    }
}

fn options(architecture: u32, major: c_int) -> Vec<String> {
    // `sm_`, not `compute_`: PTX from an NVRTC newer than the driver does not load, and a cubin does.
    let fixed = [
        "--std=c++17",
        "--device-as-default-execution-space",
        "--generate-line-info",
        "--disable-warnings",
        "--no-source-include",
    ];
    // It optimises kernels on several cores. Early releases of version 12 lack it.
    let parallel = (major >= 13).then_some("--split-compile=0");
    fixed
        .into_iter()
        .chain(parallel)
        .map(String::from)
        .chain([format!("--gpu-architecture=sm_{architecture}")])
        .collect()
}

/// Strings in the form that C takes a list of them.
struct CStrings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl CStrings {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self, Error> {
        let owned: Result<Vec<_>, _> = texts.into_iter().map(CString::new).collect();
        let owned = owned.map_err(|e| Error::system("pass the source to NVRTC", e))?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }
}
