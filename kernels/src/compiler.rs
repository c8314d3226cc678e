//! From sources and a request to a compiled program, through the cache.

use crate::{
    Cache, Error, Parameter, Request, Sources, Type,
    blame::blame,
    cache,
    host_compiler::HostCompiler,
    nvrtc::Nvrtc,
    request::{Role, TYPES_SYMBOL, Wanted, signature_symbol},
    signature::Image,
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
        if in_front.kernels.is_empty() {
            return self.compile_unit(sources, request);
        }
        // Not on rayon's threads: a running scene's kernels need those.
        let (own, front) = std::thread::scope(|scope| {
            let front = std::thread::Builder::new()
                .stack_size(8 << 20)
                .spawn_scoped(scope, || self.compile_unit(&sources.in_front(), &in_front));
            let own = self.compile_unit(sources, request);
            (
                own,
                front
                    .map_err(|cause| Error::system("start a thread", cause))
                    .and_then(|it| it.join().expect("a compile does not panic")),
            )
        });
        let (mut own, front) = (own?, front?);
        let places = request.kernels.iter().enumerate().filter(|(_, it)| it.role == Role::Apart);
        places
            .zip(front.kernels)
            .for_each(|((place, _), kernel)| own.kernels.insert(place, Kernel { image: 1, ..kernel }));
        own.images.extend(front.images);
        Ok(Program { was_cached: own.was_cached && front.was_cached, ..own })
    }

    /// It leaves out the kernels in front.
    fn compile_unit(&self, sources: &Sources, request: &Request) -> Result<Program, Error> {
        let (prelude, options, asked) = match &self.tool {
            Tool::Nvrtc(nvrtc) => (GPU_PRELUDE, &nvrtc.options, &request.options.for_nvrtc),
            Tool::Host(host) => (CPU_PRELUDE, &host.options, &request.options.for_host),
        };
        let unit = request.unit(prelude, sources)?;
        let headers = sources.headers();
        let texts =
            options.iter().chain(asked).chain(headers.iter().map(|(_, text)| text)).map(String::as_str);
        let key =
            cache::key([env!("CARGO_PKG_VERSION"), self.version(), &unit.text].into_iter().chain(texts));
        if let Some(entry) = self.cache.load(&key) {
            return Program::read(entry, request, true);
        }
        let variables: Vec<_> = request
            .kernels
            .iter()
            .filter(|it| matches!(it.role, Role::Variable(_)))
            .map(|it| format!("&{}", it.name))
            .collect();
        let compiled = match &self.tool {
            Tool::Nvrtc(nvrtc) => nvrtc
                .compile(&unit.text, &headers, asked, &variables)
                .map(|it| (it.cubin, Some(it.ptx), it.symbols)),
            Tool::Host(host) => {
                host.compile(&unit.text, &headers, asked).map(|library| (library, None, Vec::new()))
            }
        };
        let (image, ptx, symbols) = compiled.map_err(|error| match (error, &self.tool) {
            (Error::Compile(log), Tool::Nvrtc(_)) => blame(log, unit, sources),
            (Error::Compile(log), Tool::Host(_)) => HostCompiler::name_the_gap(blame(log, unit, sources)),
            (other, _) => other,
        })?;
        let flags = [
            Image::parse(&image)?.has_mutable_globals(ptx.as_deref()),
            ptx.is_some_and(|ptx| ptx.contains("vprintf")),
        ];
        let entry = [&flags.map(u8::from)[..], symbols.join(" ").as_bytes(), b"\n", &image].concat();
        // A cache that cannot be written costs time and nothing else.
        let _ = self.cache.store(&key, &entry);
        Program::read(entry, request, false)
    }
}

/// A compiled kernel's entry point and signature.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name in the source.
    pub name: String,
    /// Which of the program's [images](Program::images) it is in.
    pub image: usize,
    /// The symbol of its generated entry point.
    pub entry: String,
    /// Its parameters, with each that has a [`Form`](crate::Form) taken apart.
    pub parameters: Vec<Parameter>,
    /// On a GPU, the symbol of the [variable](Request::variable) that it is for.
    pub variable: Option<String>,
}

/// Compiled kernels, and what the compiler knows about them.
#[derive(Clone, Debug)]
pub struct Program {
    images: Vec<Vec<u8>>,
    kernels: Vec<Kernel>,
    types: Vec<Type>,
    has_mutable_globals: bool,
    holds_back_output: bool,
    was_cached: bool,
}

impl Program {
    /// `entry` is a byte for each flag, a line of the variables' symbols, and the image.
    fn read(mut entry: Vec<u8>, request: &Request, was_cached: bool) -> Result<Self, Error> {
        let image = entry.split_off(entry.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        let [has_mutable_globals, holds_back_output] = [0, 1].map(|flag| entry.get(flag) == Some(&1));
        let symbols = String::from_utf8_lossy(entry.get(2..).unwrap_or_default());
        let mut symbols = symbols.split_whitespace();
        let file = Image::parse(&image)?;
        let kernel = |(index, Wanted { name, role, .. }): (usize, &Wanted)| {
            let parameters = file.facts(&signature_symbol(index), &request.types)?;
            let variable =
                if let Role::Variable(_) = role { symbols.next().map(str::to_owned) } else { None };
            Ok(Kernel {
                name: name.clone(),
                image: 0,
                entry: request.entry_name(index),
                parameters,
                variable,
            })
        };
        let kernels = request
            .kernels
            .iter()
            .enumerate()
            .filter(|(_, it)| it.role != Role::Apart)
            .map(kernel)
            .collect::<Result<_, Error>>()?;
        let types = file.facts(TYPES_SYMBOL, &request.types)?.into_iter().map(|fact| fact.element).collect();
        Ok(Self { images: vec![image], kernels, types, has_mutable_globals, holds_back_output, was_cached })
    }

    /// Cubins from a GPU compiler; shared libraries, for [`CpuModule`](crate::CpuModule), from the CPU's. The first has the sources' variables.
    pub fn images(&self) -> &[Vec<u8>] {
        &self.images
    }

    /// The requested kernels, in the order of the request.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The requested types, in the order of the request.
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// Whether kernels could pass data through `__device__` variables, which no signature shows.
    pub fn has_mutable_globals(&self) -> bool {
        self.has_mutable_globals
    }

    /// Whether it calls `printf` on a GPU, whose text shows only when the host waits for the kernels.
    pub fn holds_back_output(&self) -> bool {
        self.holds_back_output
    }

    /// Whether it came from the cache.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }
}
