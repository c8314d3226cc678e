//! Builds kernels into a shared library with the host's C++ compiler.

mod casts;
mod lockstep;
mod scratch;

use std::{env, path::PathBuf, process::Command};

use crate::{
    Error,
    cpu::shared::{LOCATOR, STORAGE_BYTES},
    home,
    image::Image,
    program::Compiled,
};
use casts::Casts;
use scratch::Scratch;

const OPTIONS: &[&str] = &[
    "-std=c++17",
    "-O2",
    "-w",
    "-fPIC",
    "-fvisibility=hidden",
    // NVRTC has no standard headers, so a kernel that compiles here must do without them too.
    "-nostdinc",
    "-fno-exceptions",
    "-fno-rtti",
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

/// Names that only CUDA would have. A missing one is a gap in this back end, not a typing mistake.
const CUDA_NAMES: &[&str] = &[
    "__",
    "atomic",
    "clock",
    "cub",
    "cuda",
    "curand",
    "cyl_bessel",
    "erf",
    "half",
    "mma.h",
    "normcdf",
    "nv",
    "surf",
    "tex1D",
    "tex2D",
    "tex3D",
    "texCubemap",
    "thrust",
];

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

    /// `volatile` is the place of the sources' first one, if they have any.
    pub(crate) fn compile(
        &self,
        unit: &str,
        headers: &[(String, String)],
        asked: &[String],
        volatile: Option<&str>,
    ) -> Result<Compiled, Error> {
        let scratch = Scratch::with(unit, headers)?;
        let assemble = |casts| self.assemble(&scratch, asked, casts, volatile.is_some());
        let result = match assemble(self.casts) {
            Err(Error::Compile(log))
                if self.casts == Casts::Rewritten && log.contains("Assembler messages") =>
            {
                assemble(Casts::Plain)
            }
            result => result,
        };
        if let (Err(Error::Compile(log)), Some(place)) = (&result, volatile)
            && log.contains("tsan-distinguish-volatile")
        {
            let what = "`volatile` accesses in a warp's lockstep without GCC 11 or Clang 11";
            return Err(Error::Unsupported(what.into(), format!("  {place}")));
        }
        result?;
        let object = scratch.read("unit.o")?;
        let object = Image::parse(&object)?;
        let dynamic = object.undefined_thread_locals();
        let mut inputs = vec!["unit.o"];
        if !dynamic.is_empty() {
            scratch
                .write("shared.cpp", &dynamic_shared_memory(&dynamic, &object.undefined_initialisers()))?;
            inputs.push("shared.cpp");
        }
        self.run(&scratch, &inputs, &["-shared", "-Wl,--no-undefined", "-lm"], "unit.so")?;
        let image = scratch.read("unit.so")?;
        Ok(Compiled { image, symbols: object.symbols(), ptx: None, variables: Vec::new() })
    }

    /// Makes `unit.o`, by way of assembly that is rewritten to behave as a GPU does.
    fn assemble(
        &self,
        scratch: &Scratch,
        asked: &[String],
        casts: Casts,
        is_lockstep: bool,
    ) -> Result<(), Error> {
        let mut options = [asked, &casts.options()].concat();
        if is_lockstep {
            options.extend(lockstep::options(self.is_clang));
        }
        let dependencies = scratch.path("unit.d").display().to_string();
        let options =
            Vec::from_iter(options.iter().map(String::as_str).chain(["-S", "-MD", "-MF", &dependencies]));
        self.run(scratch, &["unit.cpp"], &options, "unit.s")?;
        scratch.check_dependencies("unit.d")?;
        let mut assembly = String::from_utf8_lossy(&scratch.read("unit.s")?).into_owned();
        if is_lockstep {
            assembly = lockstep::rewrite(&assembly);
        }
        if casts == Casts::Rewritten {
            assembly = casts::rewrite(&assembly);
        }
        scratch.write("unit.s", &assembly)?;
        self.run(scratch, &["unit.s"], &["-c"], "unit.o")
    }

    /// An object file with debug information.
    pub(crate) fn describe_types(
        &self,
        unit: &str,
        headers: &[(String, String)],
        asked: &[String],
    ) -> Result<Vec<u8>, Error> {
        let scratch = Scratch::with(unit, headers)?;
        // Otherwise a class is described only where its virtual functions or its constructors are compiled.
        let every_class = if self.is_clang { "-fstandalone-debug" } else { "-femit-class-debug-always" };
        let debug = ["-c", "-O0", "-gdwarf-4", "-gz=none", every_class];
        let options = Vec::from_iter(asked.iter().map(String::as_str).chain(debug));
        self.run(&scratch, &["unit.cpp"], &options, "unit.o")?;
        scratch.read("unit.o")
    }

    /// `inputs` and `output` are files of `scratch`.
    fn run(&self, scratch: &Scratch, inputs: &[&str], mode: &[&str], output: &str) -> Result<(), Error> {
        let result = Command::new(&self.program)
            .env("LC_ALL", "C") // the log is searched for English words
            .env_remove("CPATH") // NVRTC would not search these
            .env_remove("CPLUS_INCLUDE_PATH")
            .args(&self.options)
            .arg("-I")
            .arg(scratch.path(""))
            .args(inputs.iter().map(|name| scratch.path(name)))
            .args(mode)
            .arg("-o")
            .arg(scratch.path(output))
            .output()
            .map_err(|e| Error::system(&format!("run {}", self.program.display()), e))?;
        if result.status.success() {
            Ok(())
        } else {
            Err(Error::Compile(String::from_utf8_lossy(&result.stderr).into_owned()))
        }
    }

    /// Says so plainly when the first error is about a CUDA feature that this back end lacks.
    pub(crate) fn name_the_gap(error: Error) -> Error {
        let Error::Compile(log) = error else { return error };
        let first = log.lines().find_map(|line| Some(line.split_once("error: ")?.1)).unwrap_or_default();
        let signs = [
            "not declared",
            "not been declared",
            "undeclared",
            "not name a type",
            "unknown type",
            "not found",
        ];
        let name = if let Some(header) = first.strip_prefix("no include path in which to search for ") {
            Some(header)
        } else if let Some(header) = first.strip_suffix(": No such file or directory") {
            Some(header)
        } else {
            first.split('\'').nth(1).filter(|_| signs.iter().any(|sign| first.contains(sign)))
        };
        match name {
            Some("cugraft_inline_ptx") => {
                Error::Unsupported("inline PTX (`asm`)".into(), log.replace("cugraft_inline_ptx", "asm"))
            }
            Some(name) if CUDA_NAMES.iter().any(|prefix| name.starts_with(prefix)) => {
                Error::Unsupported(format!("`{name}`"), log.clone())
            }
            _ => Error::Compile(log),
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
