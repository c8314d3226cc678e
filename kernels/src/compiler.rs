//! From sources and a request to a compiled program, through the cache.

use std::{
    io,
    thread::{self, Scope, ScopedJoinHandle},
};

use crate::{
    Cache, Error, Field, Program, Request, Sources, blame::blame, cache, compose::Unit,
    host_compiler::HostCompiler, image::Image, layout, nvrtc::Nvrtc, program::Compiled, request::Role,
    usage::symbols_of_ptx,
};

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

    /// Compiles `sources`, or finds the result in the cache.
    pub fn compile(&self, sources: &Sources, request: &Request) -> Result<Program, Error> {
        let in_front = request.in_front();
        thread::scope(|scope| {
            let front = (!in_front.kernels.is_empty())
                .then(|| spawn(scope, || self.compile_unit(&sources.in_front(), &in_front)));
            let layouts = request.structs().next().map(|_| spawn(scope, || self.layouts(sources, request)));
            let mut program = self.compile_unit(sources, request)?;
            if let Some(front) = front {
                program.add_front(join(front)?, request);
            }
            if let Some(layouts) = layouts {
                program.add_layouts(request.structs().zip(join(layouts)?));
            }
            Ok(program)
        })
    }

    /// It leaves out the kernels in front.
    fn compile_unit(&self, sources: &Sources, request: &Request) -> Result<Program, Error> {
        let unit = request.unit(self.prelude(), sources)?;
        let (entry, was_cached) = self.cached(unit, sources, request, |unit, headers| {
            let asked = self.asked(request);
            let compiled = match &self.tool {
                Tool::Nvrtc(nvrtc) => {
                    let variables = request.kernels.iter().filter(|it| matches!(it.role, Role::Variable(_)));
                    let addresses: Vec<_> = variables.map(|it| format!("&{}", it.name)).collect();
                    let output = nvrtc.compile(unit, headers, asked, &addresses)?;
                    let symbols = symbols_of_ptx(&output.ptx);
                    Compiled {
                        image: output.cubin,
                        symbols,
                        ptx: Some(output.ptx),
                        variables: output.symbols,
                    }
                }
                Tool::Host(host) => host.compile(unit, headers, asked)?,
            };
            compiled.into_entry(request)
        })?;
        Program::read(entry, request, was_cached)
    }

    /// The fields of the request's structs. Debug information would change the kernels' code, so it comes from
    /// a compile of its own, which generates next to no code.
    fn layouts(&self, sources: &Sources, request: &Request) -> Result<Vec<Vec<Field>>, Error> {
        let unit = request.layout_unit(self.prelude(), sources)?;
        let asked = self.asked(request);
        let (image, _) = self.cached(unit, sources, request, |unit, headers| match &self.tool {
            Tool::Nvrtc(nvrtc) => nvrtc.describe_types(unit, headers, asked),
            Tool::Host(host) => host.describe_types(unit, headers, asked),
        })?;
        layout::read(&Image::parse(&image)?)
    }

    /// What `build` makes of the unit's text and its headers, and whether that came from the cache.
    fn cached(
        &self,
        unit: Unit,
        sources: &Sources,
        request: &Request,
        build: impl Fn(&str, &[(String, String)]) -> Result<Vec<u8>, Error>,
    ) -> Result<(Vec<u8>, bool), Error> {
        let options = match &self.tool {
            Tool::Nvrtc(nvrtc) => &nvrtc.options,
            Tool::Host(host) => &host.options,
        };
        let headers = sources.headers();
        let texts = options.iter().chain(self.asked(request)).chain(headers.iter().map(|(_, text)| text));
        let fixed = [env!("CARGO_PKG_VERSION"), self.version(), &unit.text];
        let key = cache::key(fixed.into_iter().chain(texts.map(String::as_str)));
        if let Some(entry) = self.cache.load(&key) {
            return Ok((entry, true));
        }
        let entry = build(&unit.text, &headers).map_err(|error| match (error, &self.tool) {
            (Error::Compile(log), Tool::Nvrtc(_)) => blame(log, unit, sources),
            (Error::Compile(log), Tool::Host(_)) => HostCompiler::name_the_gap(blame(log, unit, sources)),
            (other, _) => other,
        })?;
        // A cache that cannot be written costs time and nothing else.
        let _ = self.cache.store(&key, &entry);
        Ok((entry, false))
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
