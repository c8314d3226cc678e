//! From sources and a request to a compiled program, through the cache.

use std::{
    io,
    thread::{self, Scope, ScopedJoinHandle},
};

use crate::{
    Cache, Error, Program, Request, Sources,
    blame::blame,
    cache,
    compose::Unit,
    host_compiler::HostCompiler,
    image::Image,
    layout::{self, Layouts},
    nvrtc::Nvrtc,
    program::Compiled,
    request::Role,
    sources::missing_computed,
    usage::symbols_of_ptx,
};

const MAX_COMPUTED_HEADERS: usize = 256;

const GPU_PRELUDE: &str = concat!(
    include_str!("../include/common.h"),
    include_str!("../include/gpu.h"),
    include_str!("../include/entry.h"),
    include_str!("../include/compose.h"),
    include_str!("../include/texture.h"),
);

const CPU_PRELUDE: &str = concat!(
    include_str!("../include/cpu/language.h"),
    include_str!("../include/cpu/math.h"),
    include_str!("../include/cpu/bits.h"),
    include_str!("../include/cpu/atomics.h"),
    include_str!("../include/cpu/threads.h"),
    include_str!("../include/cpu/hooks.h"),
    include_str!("../include/common.h"),
    include_str!("../include/entry.h"),
    include_str!("../include/compose.h"),
    include_str!("../include/texture.h"),
);

/// A compiler for one target: a GPU architecture, or this machine's CPU.
pub struct Compiler {
    tool: Tool,
    cache: Cache,
}

enum Tool {
    Nvrtc(Nvrtc),
    Host(HostCompiler),
}

impl Compiler {
    /// Finds an NVRTC that can compile for `sm_<architecture>`. `driver_major` is the driver's CUDA
    /// version, such as 12: an NVRTC of a later major version makes code that it cannot load.
    ///
    /// It looks at `CUGRAFT_NVRTC` (a library or its folder) alone if that is set, and otherwise in
    /// CUDA toolkits, in NVIDIA's pip package and on the library path. It needs no GPU.
    pub fn for_gpu(architecture: u32, driver_major: u32) -> Result<Self, Error> {
        Ok(Self::with(Tool::Nvrtc(Nvrtc::find(architecture, driver_major)?)))
    }

    /// Finds the host's C++ compiler: `CUGRAFT_CXX` if that is set, else `c++`, `g++` or `clang++`.
    pub fn for_cpu() -> Result<Self, Error> {
        Ok(Self::with(Tool::Host(HostCompiler::find()?)))
    }

    fn with(tool: Tool) -> Self {
        Self { tool, cache: Cache::from_environment() }
    }

    /// Uses `cache` in place of [`Cache::from_environment`].
    #[must_use]
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    /// The compiler's name and version.
    pub fn version(&self) -> &str {
        match &self.tool {
            Tool::Nvrtc(nvrtc) => &nvrtc.version,
            Tool::Host(host) => &host.version,
        }
    }

    /// Where the compiler was found.
    pub fn location(&self) -> &std::path::Path {
        match &self.tool {
            Tool::Nvrtc(nvrtc) => &nvrtc.path,
            Tool::Host(host) => &host.program,
        }
    }

    /// Compiles one file for a GPU as it stands, with no generated entry points and no cache. Kernels
    /// that are `extern "C"` keep their names in the cubin.
    pub fn cubin(&self, source: &str) -> Result<Vec<u8>, Error> {
        match &self.tool {
            Tool::Nvrtc(nvrtc) => Ok(nvrtc.compile(source, &[], &[], &[])?.cubin),
            Tool::Host(_) => {
                Err(Error::NoCompiler("a cubin needs a compiler from `Compiler::for_gpu`".into()))
            }
        }
    }

    /// Compiles a unit of cugraft's own that defines the entry point `entry` itself, or finds it in the cache.
    /// That takes `words` 64-bit words. It is for drawing: a GPU's division and functions are the fast ones, and
    /// the CPU fuses no operations.
    pub fn shader(&self, unit: &str, entry: &str, words: usize) -> Result<Program, Error> {
        let (prelude, own, asked) = match &self.tool {
            Tool::Nvrtc(nvrtc) => ("", &nvrtc.options, "--use_fast_math"),
            Tool::Host(host) => (CPU_PRELUDE, &host.options, "-ffp-contract=off"),
        };
        let parts = [env!("CARGO_PKG_VERSION"), self.version(), asked, prelude, unit];
        let key = cache::key(parts.into_iter().chain(own.iter().map(String::as_str)));
        if let Some(image) = self.cache.load(&key) {
            return Ok(Program::of_shader(image, entry, words));
        }
        let unit = format!("#define CUGRAFT_HAS_INTEGER_TEXTURES false\n{prelude}{unit}");
        let image = match &self.tool {
            Tool::Nvrtc(nvrtc) => nvrtc.compile(&unit, &[], &[asked.into()], &[])?.cubin,
            Tool::Host(host) => host.compile(&unit, &[], &[asked.into()], None)?.image,
        };
        let _ = self.cache.store(&key, &image);
        Ok(Program::of_shader(image, entry, words))
    }

    /// Compiles `sources`, or finds the result in the cache.
    pub fn compile(&self, sources: &Sources, request: &Request) -> Result<Program, Error> {
        let in_front = request.in_front();
        thread::scope(|scope| {
            let front = (!in_front.kernels.is_empty())
                .then(|| spawn(scope, || self.compile_unit(&sources.in_front(), &in_front)));
            let layouts = request.names_structs().then(|| spawn(scope, || self.layouts(sources, request)));
            let mut program = self.compile_unit(sources, request)?;
            if let Some(layouts) = layouts {
                program.add_layouts(join(layouts)?);
            } else if program.takes_structs(request) {
                program.add_layouts(self.layouts(sources, request)?);
            }
            if let Some(front) = front {
                program.add_front(join(front)?, request);
            }
            Ok(program)
        })
    }

    /// It leaves out the kernels in front.
    fn compile_unit(&self, sources: &Sources, request: &Request) -> Result<Program, Error> {
        let asked = self.asked(request);
        let built = self.cached(sources, request, Request::unit, |unit, sources| {
            let compiled = match &self.tool {
                Tool::Nvrtc(nvrtc) => {
                    let variables = request.kernels.iter().filter(|it| matches!(it.role, Role::Variable(_)));
                    let addresses: Vec<_> = variables.map(|it| format!("&{}", it.name)).collect();
                    let output = nvrtc.compile(unit, &sources.headers(), asked, &addresses)?;
                    let symbols = symbols_of_ptx(&output.ptx);
                    Compiled {
                        image: output.cubin,
                        symbols,
                        ptx: Some(output.ptx),
                        variables: output.symbols,
                    }
                }
                Tool::Host(host) => {
                    host.compile(unit, &sources.headers(), asked, request.first_volatile(sources).as_deref())?
                }
            };
            compiled.into_entry(request, sources)
        })?;
        Program::read(built.entry, request, built.was_cached)
    }

    /// The fields of the structs that the request names or its kernels take. Debug information would change
    /// the kernels' code, so it comes from a compile of its own, which generates next to no code.
    fn layouts(&self, sources: &Sources, request: &Request) -> Result<Vec<Layouts>, Error> {
        let asked = self.asked(request);
        let built =
            self.cached(sources, request, Request::layout_unit, |unit, sources| match &self.tool {
                Tool::Nvrtc(nvrtc) => nvrtc.describe_types(unit, &sources.headers(), asked),
                Tool::Host(host) => host.describe_types(unit, &sources.headers(), asked),
            })?;
        layout::read(&Image::parse(&built.entry)?)
    }

    /// What `build` makes of the unit that `compose` gives. Each header that a macro names takes one more
    /// attempt, and the cache keeps what each attempt asked for too.
    fn cached(
        &self,
        sources: &Sources,
        request: &Request,
        compose: fn(&Request, &str, &Sources) -> Result<Unit, Error>,
        build: impl Fn(&str, &Sources) -> Result<Vec<u8>, Error>,
    ) -> Result<Built, Error> {
        let mut sources = sources.clone();
        for _ in 0..=MAX_COMPUTED_HEADERS {
            let unit = compose(request, self.prelude(), &sources)?;
            let key = self.key(&unit, &sources, request);
            if let Some(entry) = self.cache.load(&key) {
                return Ok(Built { entry, was_cached: true });
            }
            let question_key = format!("{key}.include");
            if let Some(name) = self.cache.load(&question_key) {
                sources.answer(&String::from_utf8_lossy(&name))?;
                continue;
            }
            // A cache that cannot be written costs time and nothing else.
            match build(&unit.text, &sources) {
                Ok(entry) => {
                    let _ = self.cache.store(&key, &entry);
                    return Ok(Built { entry, was_cached: false });
                }
                Err(Error::Compile(log)) => {
                    if let Some(name) = missing_computed(&log) {
                        sources.answer(name)?;
                        let _ = self.cache.store(&question_key, name.as_bytes());
                        continue;
                    }
                    let error = blame(log, unit, &sources);
                    return Err(match self.tool {
                        Tool::Nvrtc(_) => error,
                        Tool::Host(_) => HostCompiler::name_the_gap(error),
                    });
                }
                Err(other) => return Err(other),
            }
        }
        Err(Error::system("compile", format!("macros name over {MAX_COMPUTED_HEADERS} headers")))
    }

    fn key(&self, unit: &Unit, sources: &Sources, request: &Request) -> String {
        let options = match &self.tool {
            Tool::Nvrtc(nvrtc) => &nvrtc.options,
            Tool::Host(host) => &host.options,
        };
        let headers = sources.headers();
        let headers = headers.iter().flat_map(|(name, text)| [name, text]);
        let texts = options.iter().chain(self.asked(request)).chain(headers).map(String::as_str);
        let versions = [env!("CARGO_PKG_VERSION"), Compiled::ENTRY_FORMAT, self.version()];
        cache::key(versions.into_iter().chain([unit.text.as_str()]).chain(texts))
    }

    fn prelude(&self) -> &'static str {
        match self.tool {
            Tool::Nvrtc(_) => GPU_PRELUDE,
            Tool::Host(_) => CPU_PRELUDE,
        }
    }

    /// The request's options, as this compiler spells them.
    fn asked<'a>(&self, request: &'a Request) -> &'a [String] {
        match self.tool {
            Tool::Nvrtc(_) => &request.options.for_nvrtc,
            Tool::Host(_) => &request.options.for_host,
        }
    }
}

struct Built {
    entry: Vec<u8>,
    was_cached: bool,
}

type Spawned<'scope, T> = io::Result<ScopedJoinHandle<'scope, Result<T, Error>>>;

/// Not on rayon's threads: a running scene's kernels need those.
fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    compile: impl FnOnce() -> Result<T, Error> + Send + 'scope,
) -> Spawned<'scope, T> {
    thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, compile)
}

fn join<T>(spawned: Spawned<T>) -> Result<T, Error> {
    spawned.map_err(|cause| Error::system("start a thread", cause))?.join().expect("a compile does not panic")
}
