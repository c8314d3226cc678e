//! One compiler's attempt at a request, through the cache.

use std::{
    env, io,
    path::{self, PathBuf},
    sync::{Mutex, PoisonError},
    thread::{self, Scope, ScopedJoinHandle},
};

use crate::{
    Cache, Error, Program, Request, Sources,
    blame::{Failure, blame},
    cache,
    compose::Unit,
    host_compiler::{self, HostCompiler},
    image::Image,
    job::{Job, Product},
    layout::{self, Layouts},
    nvcc::Nvcc,
    nvrtc::Nvrtc,
    prelude,
    program::Compiled,
    sources::{Reach, missing_computed},
    toolkit::Headers,
};

const MAX_COMPUTED_HEADERS: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum Tool<'a> {
    Nvrtc(&'a Nvrtc),
    Nvcc(&'a Nvcc),
    Host(&'a HostCompiler),
}

impl<'a> Tool<'a> {
    pub(crate) fn version(self) -> &'a str {
        match self {
            Self::Nvrtc(nvrtc) => &nvrtc.version,
            Self::Nvcc(nvcc) => &nvcc.version,
            Self::Host(host) => &host.version,
        }
    }

    pub(crate) fn options(self) -> &'a [String] {
        match self {
            Self::Nvrtc(nvrtc) => &nvrtc.options,
            Self::Nvcc(nvcc) => &nvcc.options,
            Self::Host(host) => &host.options,
        }
    }

    pub(crate) fn is_cpu(self) -> bool {
        matches!(self, Self::Host(_))
    }

    pub(crate) fn compile(self, job: &Job) -> Result<Product<Compiled>, Error> {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.compile(job).map(Product::of),
            Self::Nvcc(nvcc) => nvcc.compile(job),
            Self::Host(host) => host.compile(job),
        }
    }

    fn describe_types(self, job: &Job) -> Result<Product<Vec<u8>>, Error> {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.describe_types(job).map(Product::of),
            Self::Nvcc(nvcc) => nvcc.describe_types(job),
            Self::Host(host) => host.describe_types(job),
        }
    }
}

pub(crate) struct Attempt<'a> {
    tool: Tool<'a>,
    cache: &'a Cache,
    reach: Reach,
    /// NVIDIA's, for a compiler that does not find them by itself.
    headers: Headers,
    /// The key and the log of each compile that failed.
    refusals: Mutex<Vec<(String, String)>>,
}

struct Built {
    entry: Vec<u8>,
    was_cached: bool,
}

impl<'a> Attempt<'a> {
    pub(crate) fn new(tool: Tool<'a>, cache: &'a Cache, reach: Reach, headers: Headers) -> Self {
        Self { tool, cache, reach, headers, refusals: Mutex::default() }
    }

    /// It leaves out the kernels in front.
    pub(crate) fn program(&self, sources: &Sources, request: &Request) -> Result<Program, Failure> {
        let sources = &sources.reaching(self.reach)?;
        thread::scope(|scope| {
            let layouts = request.names_structs().then(|| spawn(scope, || self.layouts(sources, request)));
            let mut program = self.kernels(sources, request)?;
            if let Some(layouts) = layouts {
                program.add_layouts(join(layouts)?);
            } else if program.takes_structs(request) {
                program.add_layouts(self.layouts(sources, request)?);
            }
            Ok(program)
        })
    }

    /// Has the cache keep this attempt's failures, so that it costs nothing next time. Only a later attempt's
    /// success shows that they will last: a compiler also fails when the disk is full.
    pub(crate) fn remember_failures(&self) {
        for (key, log) in self.refusals.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let _ = self.cache.store(key, log.as_bytes());
        }
    }

    /// A program whose structs have no fields yet.
    pub(crate) fn kernels(&self, sources: &Sources, request: &Request) -> Result<Program, Failure> {
        let built = self.cached(sources, request, Request::unit, |job, sources| {
            let Product { made, system_headers } = self.tool.compile(job)?;
            Ok(Product { made: made.into_entry(request, sources)?, system_headers })
        })?;
        Ok(Program::read(built.entry, request, built.was_cached, self.tool.version())?)
    }

    /// The fields of the structs that the request names or its kernels take. Debug information would change
    /// the kernels' code, so it comes from a compile of its own, which generates next to no code.
    fn layouts(&self, sources: &Sources, request: &Request) -> Result<Vec<Layouts>, Failure> {
        let built =
            self.cached(sources, request, Request::layout_unit, |job, _| self.tool.describe_types(job))?;
        Ok(layout::read(&Image::parse(&built.entry)?)?)
    }

    /// What `build` makes of the unit that `compose` gives. Each header that a macro names takes one more
    /// compile, and the cache keeps what each of those asked for too.
    fn cached(
        &self,
        sources: &Sources,
        request: &Request,
        compose: fn(&Request, &str, &Sources) -> Result<Unit, Error>,
        build: impl Fn(&Job, &Sources) -> Result<Product<Vec<u8>>, Error>,
    ) -> Result<Built, Failure> {
        let mut sources = sources.clone();
        let prelude = prelude::text(self.tool.is_cpu(), self.reach);
        let system_folders = self.system_folders(&sources);
        for _ in 0..=MAX_COMPUTED_HEADERS {
            let unit = compose(request, &prelude, &sources)?;
            let job = Job {
                unit: &unit.text,
                headers: &self.files(&sources),
                system_folders: &system_folders,
                last_folders: sources.folders(),
                options: request.options.for_tool(self.tool.is_cpu()),
                kernels: &request.kernel_names(),
                variables: &request.variable_names(),
                volatile: None,
                is_hosted: self.reach == Reach::System,
            };
            let key = self.key(&job);
            if let Some(entry) = self.cache.load_if_fresh(&key) {
                return Ok(Built { entry, was_cached: true });
            }
            let question_key = format!("{key}.include");
            if let Some(name) = self.cache.load(&question_key) {
                sources.answer(&String::from_utf8_lossy(&name))?;
                continue;
            }
            let refusal_key = format!("{key}.refusal");
            if let Some(log) = self.cache.load(&refusal_key) {
                return Err(blame(String::from_utf8_lossy(&log).into(), unit, &sources, self.tool.is_cpu()));
            }
            let volatile = self.tool.is_cpu().then(|| request.first_volatile(&sources)).flatten();
            // A cache that cannot be written costs time and nothing else.
            match build(&Job { volatile: volatile.as_deref(), ..job }, &sources) {
                Ok(Product { made, system_headers }) => {
                    let _ = self.cache.store_stamped(&key, &made, &system_headers);
                    return Ok(Built { entry: made, was_cached: false });
                }
                Err(Error::Compile(log)) => {
                    if let Some(name) = missing_computed(&log) {
                        sources.answer(name)?;
                        let _ = self.cache.store(&question_key, name.as_bytes());
                        continue;
                    }
                    let refusal = (refusal_key, log.clone());
                    self.refusals.lock().unwrap_or_else(PoisonError::into_inner).push(refusal);
                    return Err(blame(log, unit, &sources, self.tool.is_cpu()));
                }
                Err(other) => return Err(other.into()),
            }
        }
        Err(Error::system("compile", format!("macros name over {MAX_COMPUTED_HEADERS} headers")).into())
    }

    fn files(&self, sources: &Sources) -> Vec<(String, String)> {
        let mut files = sources.headers();
        if self.tool.is_cpu() {
            files.extend(host_compiler::stand_ins(self.reach == Reach::System));
        }
        files
    }

    fn system_folders(&self, sources: &Sources) -> Vec<PathBuf> {
        if self.reach == Reach::BuiltIn {
            return Vec::new();
        }
        [sources.system_folders(), self.headers.folders.clone()].concat()
    }

    fn key(&self, job: &Job) -> String {
        let mut surroundings = Vec::from_iter(self.headers.stamps());
        surroundings.extend(job.system_folders.iter().map(|folder| cache::stamp(folder)));
        if job.is_hosted {
            surroundings
                .extend(job.last_folders.iter().map(|folder| format!("{:?}", path::absolute(folder))));
            let settings = ["CPATH", "CPLUS_INCLUDE_PATH", "NVCC_CCBIN"];
            surroundings.extend(settings.map(|name| format!("{:?}", env::var_os(name))));
        }
        let headers = job.headers.iter().flat_map(|(name, text)| [name, text]);
        let texts = self.tool.options().iter().chain(job.options).chain(&surroundings).chain(headers);
        let versions = [env!("CARGO_PKG_VERSION"), Compiled::ENTRY_FORMAT, self.tool.version()];
        cache::key(versions.into_iter().chain([job.unit]).chain(texts.map(String::as_str)))
    }
}

type Spawned<'scope, T> = io::Result<ScopedJoinHandle<'scope, Result<T, Failure>>>;

/// Not on rayon's threads: a running scene's kernels need those.
pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    compile: impl FnOnce() -> Result<T, Failure> + Send + 'scope,
) -> Spawned<'scope, T> {
    thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, compile)
}

pub(crate) fn join<T>(spawned: Spawned<T>) -> Result<T, Failure> {
    spawned.map_err(|cause| Error::system("start a thread", cause))?.join().expect("a compile does not panic")
}
