//! Builds kernels into a shared library with the host's C++ compiler.

mod casts;
pub(crate) mod gaps;
mod host_code;
mod lockstep;

use std::{env, path::PathBuf, process::Command};

use crate::{
    Error,
    cpu::shared::{LOCATOR, STORAGE_BYTES},
    home,
    hosted::{Rewritten, Target},
    image::Image,
    job::{Job, Product},
    program::Compiled,
    scratch::Scratch,
};
use casts::Casts;
pub(crate) use host_code::stand_ins;

const OPTIONS: &[&str] = &[
    "-std=c++17",
    "-O2",
    "-w",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-threadsafe-statics",
    "-fno-math-errno",
    // Kernels reinterpret memory and let integers wrap, and on a GPU that works.
    "-fno-strict-aliasing",
    "-fwrapv",
    "-fsigned-char",
    // A large local array must hit a fiber's guard page, not step over it.
    "-fstack-clash-protection",
    // The relocations between sections then tell what each kernel uses.
    "-ffunction-sections",
    "-fdata-sections",
];

/// For sources with no host code. They get what NVRTC would give them, and compile the sooner for it.
const FREESTANDING: [&str; 3] = ["-nostdinc", "-fno-exceptions", "-fno-rtti"];

/// The second drops what no entry point needs, so that only kernels must have all that they call.
const LINKING: [&str; 4] = ["-shared", "-Wl,--gc-sections", "-Wl,--no-undefined", "-lm"];

pub(crate) struct HostCompiler {
    pub(crate) program: PathBuf,
    pub(crate) version: String,
    pub(crate) options: Vec<String>,
    is_clang: bool,
    casts: Casts,
}

impl HostCompiler {
    pub(crate) fn find() -> Result<Self, Error> {
        let chosen = env::var_os("CUGRAFT_CXX").filter(|name| !name.is_empty());
        let candidates = match &chosen {
            Some(name) => vec![home::expand(name)],
            None => ["c++", "g++", "clang++"].map(PathBuf::from).into(),
        };
        let found = candidates.into_iter().find_map(|program| {
            let output = Command::new(&program).arg("--version").output().ok()?;
            let version = String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned();
            let is_clang = version.contains("clang");
            let casts = Casts::choose(is_clang, has_avx2());
            let mut options = options();
            if !is_clang {
                options.extend(gcc_options(&version, casts));
            }
            output.status.success().then_some(Self { program, version, options, is_clang, casts })
        });
        found.ok_or_else(|| {
            Error::NoCompiler(match chosen {
                Some(name) => format!("CUGRAFT_CXX is `{}`, which does not run", name.display()),
                None => "the CPU back end needs a C++ compiler, and there is no c++, g++ or clang++".into(),
            })
        })
    }

    pub(crate) fn compile(&self, job: &Job) -> Result<Product<Compiled>, Error> {
        let build = Build::new(self, job)?;
        let result = match build.assemble(self.casts) {
            Err(Error::Compile(log))
                if self.casts == Casts::Rewritten && log.contains("Assembler messages") =>
            {
                build.assemble(Casts::Plain)
            }
            result => result,
        };
        if let (Err(Error::Compile(log)), Some(place)) = (&result, job.volatile)
            && log.contains("tsan-distinguish-volatile")
        {
            let what = "`volatile` accesses in a warp's lockstep without GCC 11 or Clang 11";
            return Err(Error::Unsupported(what.into(), format!("  {place}")));
        }
        let rewritten = result?;
        let object = build.scratch.read("unit.o")?;
        let object = Image::parse(&object)?;
        let symbols = object.symbols();
        if job.is_hosted {
            host_code::check_constructors(&symbols)?;
        }
        let dynamic = object.undefined_thread_locals();
        let mut inputs = vec!["unit.o"];
        if !dynamic.is_empty() {
            let source = dynamic_shared_memory(&dynamic, &object.undefined_initialisers());
            build.scratch.write("shared.cpp", &source)?;
            inputs.push("shared.cpp");
        }
        build.run(&inputs, &LINKING, "unit.so").map_err(|error| match &rewritten {
            Some(rewritten) => rewritten.explain(error),
            None => error,
        })?;
        let made =
            Compiled { image: build.scratch.read("unit.so")?, symbols, ptx: None, variables: Vec::new() };
        Ok(build.product(made, rewritten))
    }

    /// An object file with debug information.
    pub(crate) fn describe_types(&self, job: &Job) -> Result<Product<Vec<u8>>, Error> {
        let build = Build::new(self, job)?;
        // Otherwise a class is described only where its virtual functions or its constructors are compiled.
        let every_class = if self.is_clang { "-fstandalone-debug" } else { "-femit-class-debug-always" };
        let debug = ["-O0", "-gdwarf-4", "-gz=none", every_class];
        let options = Vec::from_iter(job.options.iter().map(String::as_str).chain(debug));
        let rewritten = build.translate(&options, "-c", "unit.o")?;
        Ok(build.product(build.scratch.read("unit.o")?, rewritten))
    }
}

/// A job in its folder.
struct Build<'a> {
    compiler: &'a HostCompiler,
    job: &'a Job<'a>,
    scratch: Scratch,
}

impl<'a> Build<'a> {
    fn new(compiler: &'a HostCompiler, job: &'a Job<'a>) -> Result<Self, Error> {
        let scratch = if job.is_hosted {
            let headers = job.headers.iter().map(|(name, text)| (name.clone(), host_code::prepare(text)));
            Scratch::with(&host_code::prepare_unit(job), &Vec::from_iter(headers))?
        } else {
            Scratch::with(job.unit, job.headers)?
        };
        Ok(Self { compiler, job, scratch })
    }

    fn product<T>(&self, made: T, rewritten: Option<Rewritten>) -> Product<T> {
        Product { made, system_headers: rewritten.map_or(Vec::new(), |it| self.scratch.outside(&it.opened)) }
    }

    /// Makes `unit.o`, by way of assembly that is rewritten to behave as a GPU does.
    fn assemble(&self, casts: Casts) -> Result<Option<Rewritten>, Error> {
        let is_lockstep = self.job.volatile.is_some();
        let mut options = [self.job.options, &casts.options()].concat();
        if is_lockstep {
            options.extend(lockstep::options(self.compiler.is_clang));
        }
        let rewritten =
            self.translate(&Vec::from_iter(options.iter().map(String::as_str)), "-S", "unit.s")?;
        let mut assembly = self.scratch.read_text("unit.s")?;
        if self.job.is_hosted {
            assembly = host_code::without_constructors(&assembly);
        }
        if is_lockstep {
            assembly = lockstep::rewrite(&assembly);
        }
        if casts == Casts::Rewritten {
            assembly = casts::rewrite(&assembly);
        }
        self.scratch.write("unit.s", &assembly)?;
        self.run(&["unit.s"], &["-c"], "unit.o")?;
        Ok(rewritten)
    }

    /// Compiles the unit as far as `stage` says. It gives what was compiled if that had to be rewritten.
    fn translate(&self, options: &[&str], stage: &str, output: &str) -> Result<Option<Rewritten>, Error> {
        if !self.job.is_hosted {
            let dependencies = self.scratch.path("unit.d").display().to_string();
            let mode = [options, &FREESTANDING, &[stage, "-MD", "-MF", &dependencies]].concat();
            self.run(&["unit.cpp"], &mode, output)?;
            return self.scratch.check_dependencies("unit.d").map(|()| None);
        }
        self.run(&["unit.cpp"], &[options, &["-E"]].concat(), "unit.ii")?;
        let rewritten = Rewritten::new(&self.scratch.read_text("unit.ii")?, self.job.kernels, Target::Cpu);
        self.scratch.write("unit.ii", &rewritten.text)?;
        self.run(&["unit.ii"], &[options, &[stage]].concat(), output)?;
        Ok(Some(rewritten))
    }

    /// `inputs` and `output` are files of the folder.
    fn run(&self, inputs: &[&str], mode: &[&str], output: &str) -> Result<(), Error> {
        let Self { compiler, job, scratch } = self;
        let mut command = Command::new(&compiler.program);
        command.env("LC_ALL", "C"); // the log is searched for English words
        command.args(&compiler.options).arg("-I").arg(scratch.path(""));
        if job.is_hosted {
            let fallback = scratch.path(host_code::FALLBACK_FOLDER);
            for folder in job.system_folders.iter().chain([&fallback]).chain(job.last_folders) {
                command.arg("-idirafter").arg(std::path::absolute(folder).as_ref().unwrap_or(folder));
            }
        } else {
            // NVRTC would not search these.
            command.env_remove("CPATH").env_remove("CPLUS_INCLUDE_PATH");
        }
        let result = command
            .args(inputs.iter().map(|name| scratch.path(name)))
            .args(mode)
            .arg("-o")
            .arg(scratch.path(output))
            .output()
            .map_err(|e| Error::system(&format!("run {}", compiler.program.display()), e))?;
        if result.status.success() {
            Ok(())
        } else {
            Err(Error::Compile(String::from_utf8_lossy(&result.stderr).into_owned()))
        }
    }
}

fn options() -> Vec<String> {
    let mut options: Vec<String> = OPTIONS.iter().map(|&option| option.into()).collect();
    // Named features, not `-march=native`: the cache key must differ where the code does.
    if has_avx2() {
        options.extend(["-mavx2".into(), "-mfma".into()]);
    }
    options
}

/// `version` is the first line that GCC prints, such as `c++ (Debian 12.2.0-14) 12.2.0`.
fn gcc_options(version: &str, casts: Casts) -> Vec<String> {
    // A guess at a virtual call would name the function, and its caller would seem to keep that address.
    let mut options = vec!["-fno-devirtualize-speculatively".into()];
    let major = version.split_once(") ").and_then(|(_, rest)| rest.split('.').next()?.parse::<u32>().ok());
    if casts == Casts::Rewritten && major >= Some(12) {
        // It would copy and clear structs through 64-byte registers, which the rewriting does not cover.
        options.extend(["-mmove-max=256".into(), "-mstore-max=256".into()]);
    }
    options
}

fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Defines every `extern __shared__` array as the same storage, as CUDA does. Taking the names from
/// the object file finds them in templates, macros and namespaces too.
fn dynamic_shared_memory(symbols: &[String], initialisers: &[String]) -> String {
    let mut source = format!(
        "alignas(128) __thread char cugraft_dynamic_shared[{STORAGE_BYTES}];
         extern \"C\" __attribute__((visibility(\"default\"))) char* {LOCATOR}() {{
             return cugraft_dynamic_shared;
         }}\n"
    );
    for (i, symbol) in symbols.iter().enumerate() {
        source += &format!(
            "extern __thread char cugraft_alias_{i}[{STORAGE_BYTES}] __asm__(\"{symbol}\") \
             __attribute__((alias(\"cugraft_dynamic_shared\")));\n"
        );
    }
    // In a template, GCC calls an initialiser without first seeing whether there is one.
    for symbol in initialisers {
        source += &format!("extern \"C\" void {symbol}() {{}}\n");
    }
    source
}
