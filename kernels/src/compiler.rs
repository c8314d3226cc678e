//! From sources and a request to a compiled program, by the quickest compiler that takes them.
//!
//! There are up to three attempts, which differ in the headers that they [reach](Reach). Reading
//! the sources could not tell which is needed, since an `#if` may hide their host code. So an attempt's
//! failure says whether to go on.

use std::{path::Path, thread};

use crate::{
    Cache, Error, Program, Request, Sources,
    attempt::{Attempt, Tool, join, spawn},
    blame::{Cause, Failure},
    cache,
    host_compiler::HostCompiler,
    job::Job,
    locate,
    nvcc::Nvcc,
    nvrtc::Nvrtc,
    prelude,
    sources::Reach,
    toolkit::{Headers, Release, USUAL_RELEASE},
    verdict,
};

/// A compiler for one target: a GPU architecture, or this machine's CPU.
pub struct Compiler {
    target: Target,
    cache: Cache,
}

enum Target {
    Gpu { nvrtc: Nvrtc, architecture: u32, driver_major: u32 },
    Cpu(HostCompiler),
}

impl Compiler {
    /// Finds an NVRTC that can compile for `sm_<architecture>`. `driver_major` is the driver's CUDA
    /// version, such as 12: an NVRTC of a later major version makes code that it cannot load.
    ///
    /// It looks at `CUGRAFT_NVRTC` (a library or its folder) alone if that is set, and otherwise in
    /// CUDA toolkits, in NVIDIA's pip package and on the library path. It needs no GPU.
    /// `nvcc` and NVIDIA's headers are looked for when sources need them.
    pub fn for_gpu(architecture: u32, driver_major: u32) -> Result<Self, Error> {
        let nvrtc = Nvrtc::find(architecture, driver_major)?;
        Ok(Self::with(Target::Gpu { nvrtc, architecture, driver_major }))
    }

    /// Finds the host's C++ compiler: `CUGRAFT_CXX` if that is set, else `c++`, `g++` or `clang++`.
    pub fn for_cpu() -> Result<Self, Error> {
        Ok(Self::with(Target::Cpu(HostCompiler::find()?)))
    }

    fn with(target: Target) -> Self {
        Self { target, cache: Cache::from_environment() }
    }

    /// Uses `cache` in place of [`Cache::from_environment`].
    #[must_use]
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    /// The compiler's name and version.
    pub fn version(&self) -> &str {
        self.first_tool().version()
    }

    /// Where the compiler was found.
    pub fn location(&self) -> &Path {
        match &self.target {
            Target::Gpu { nvrtc, .. } => &nvrtc.path,
            Target::Cpu(host) => &host.program,
        }
    }

    /// What compiles sources that have CUDA's host code, and where it is: `nvcc` for a GPU, and NVIDIA's
    /// headers for the CPU.
    pub fn host_code_support(&self) -> Result<String, Error> {
        let found = match self.nvcc() {
            Some(nvcc) => nvcc.map(|it| format!("{}, at {}", it.version, it.path.display())),
            None => self.cpu_headers().map(|at| format!("NVIDIA's headers, at {at}")),
        };
        found.map_err(|absence| verdict::host_code(None, &absence, self.is_cpu(), self.release()))
    }

    /// Compiles one file for a GPU as it stands, with no generated entry points and no cache. Kernels
    /// that are `extern "C"` keep their names in the cubin.
    pub fn cubin(&self, source: &str) -> Result<Vec<u8>, Error> {
        match &self.target {
            Target::Gpu { nvrtc, .. } => Ok(nvrtc.compile(&Job { unit: source, ..Job::default() })?.image),
            Target::Cpu(_) => {
                Err(Error::NoCompiler("a cubin needs a compiler from `Compiler::for_gpu`".into()))
            }
        }
    }

    /// Compiles a unit of cugraft's own that defines the entry point `entry` itself, or finds it in the cache.
    /// That takes `words` 64-bit words. It is for drawing: a GPU's division and functions are the fast ones, and
    /// the CPU fuses no operations.
    pub fn shader(&self, unit: &str, entry: &str, words: usize) -> Result<Program, Error> {
        let tool = self.first_tool();
        let (prelude, asked) = match self.target {
            Target::Gpu { .. } => (String::new(), "--use_fast_math"),
            Target::Cpu(_) => (prelude::text(true, Reach::BuiltIn), "-ffp-contract=off"),
        };
        let parts = [env!("CARGO_PKG_VERSION"), self.version(), asked, &prelude, unit];
        let key = cache::key(parts.into_iter().chain(tool.options().iter().map(String::as_str)));
        if let Some(image) = self.cache.load(&key) {
            return Ok(Program::of_shader(image, entry, words, self.version()));
        }
        let unit = format!("#define CUGRAFT_HAS_INTEGER_TEXTURES false\n{prelude}{unit}");
        let image =
            tool.compile(&Job { unit: &unit, options: &[asked.into()], ..Job::default() })?.made.image;
        let _ = self.cache.store(&key, &image);
        Ok(Program::of_shader(image, entry, words, self.version()))
    }

    /// Compiles `sources`, or finds the result in the cache.
    pub fn compile(&self, sources: &Sources, request: &Request) -> Result<Program, Error> {
        let in_front = request.in_front();
        thread::scope(|scope| {
            let front = (!in_front.kernels.is_empty())
                .then(|| spawn(scope, || self.first_attempt().kernels(&sources.in_front(), &in_front)));
            let mut program = self.compile_own(sources, request)?;
            if let Some(front) = front {
                program.add_front(join(front).map_err(|failure| *failure.error)?, request);
            }
            Ok(program)
        })
    }

    /// It leaves out the kernels in front.
    fn compile_own(&self, sources: &Sources, request: &Request) -> Result<Program, Error> {
        let nvcc;
        let mut attempts = Attempts { sources, request, failed: Vec::new() };
        let mut failure = match attempts.run(self.first_attempt()) {
            Ok(program) => return Ok(program),
            Err(failure) => failure,
        };
        let wants_libraries = match failure.cause {
            Cause::Int64 => true,
            Cause::NoSuchHeader { part: Some(_), .. } => !self.is_cpu(),
            _ => false,
        };
        let has_nvcc = || self.nvcc().is_some_and(|found| found.is_ok());
        let is_nvcc_first = wants_libraries && verdict::suits_nvcc(&failure, sources) && has_nvcc();
        if wants_libraries && !is_nvcc_first {
            failure = match attempts.run(self.attempt_with_libraries()) {
                Ok(program) => return Ok(program),
                Err(failure) => failure,
            };
        }
        if !verdict::may_need_host(&failure, sources) {
            return Err(*failure.error);
        }
        let release = self.release();
        let hosted = match self.nvcc() {
            Some(Err(absence)) => return Err(verdict::without_nvcc(failure, &absence, sources, release)),
            Some(Ok(found)) => {
                nvcc = found;
                Attempt::new(Tool::Nvcc(&nvcc), &self.cache, Reach::System, Headers::default())
            }
            None => Attempt::new(self.first_tool(), &self.cache, Reach::System, Headers::find(None)),
        };
        let last = match attempts.run(hosted) {
            Ok(program) => return Ok(program),
            Err(last) => last,
        };
        if is_nvcc_first && last.may_suit_nvrtc() {
            failure = match attempts.run(self.attempt_with_libraries()) {
                Ok(program) => return Ok(program),
                Err(failure) => failure,
            };
        }
        if let Cause::HostCode(place) = &last.cause
            && self.is_cpu()
            && let Err(absence) = self.cpu_headers()
        {
            return Err(verdict::host_code(Some(place), &absence, true, release));
        }
        Err(verdict::of_both(failure, last, sources, release))
    }

    /// The CPU gets only the libraries' `int64_t`: their forms for a host need the system's headers.
    fn attempt_with_libraries(&self) -> Attempt<'_> {
        let headers =
            if self.is_cpu() { Headers::default() } else { Headers::find(Some(self.release().major)) };
        Attempt::new(self.first_tool(), &self.cache, Reach::Libraries, headers)
    }

    fn first_attempt(&self) -> Attempt<'_> {
        Attempt::new(self.first_tool(), &self.cache, Reach::BuiltIn, Headers::default())
    }

    fn first_tool(&self) -> Tool<'_> {
        match &self.target {
            Target::Gpu { nvrtc, .. } => Tool::Nvrtc(nvrtc),
            Target::Cpu(host) => Tool::Host(host),
        }
    }

    fn is_cpu(&self) -> bool {
        self.first_tool().is_cpu()
    }

    /// `None` on the CPU. It looks again each time, so that a window needs no restart after an installation.
    fn nvcc(&self) -> Option<Result<Nvcc, Error>> {
        match self.target {
            Target::Gpu { architecture, driver_major, .. } => Some(Nvcc::find(architecture, driver_major)),
            Target::Cpu(_) => None,
        }
    }

    /// Where the headers are that declare CUDA's runtime for the CPU.
    fn cpu_headers(&self) -> Result<String, Error> {
        let location = Headers::find(None).location().map(|it| it.display().to_string());
        location.ok_or_else(|| Error::NoCompiler(format!("there are none {}", locate::toolkit_search())))
    }

    fn release(&self) -> Release {
        match &self.target {
            Target::Gpu { nvrtc, .. } => nvrtc.release,
            Target::Cpu(_) => USUAL_RELEASE,
        }
    }
}

/// The attempts at one request.
struct Attempts<'a> {
    sources: &'a Sources,
    request: &'a Request,
    failed: Vec<Attempt<'a>>,
}

impl<'a> Attempts<'a> {
    fn run(&mut self, attempt: Attempt<'a>) -> Result<Program, Failure> {
        let result = attempt.program(self.sources, self.request);
        match result {
            Ok(_) => self.failed.iter().for_each(Attempt::remember_failures),
            Err(_) => self.failed.push(attempt),
        }
        result
    }
}
