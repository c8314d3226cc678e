//! Builds kernels into a shared library with the host's C++ compiler.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Error, cpu::MOST_SHARED_BYTES, image::Image, program::Compiled};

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
}

/// A temporary folder with a translation unit and its headers.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn with(unit: &str, headers: &[(String, String)]) -> Result<Self, Error> {
        let scratch = Self(tempfile::tempdir().map_err(|e| Error::system("make a folder to compile in", e))?);
        for (name, text) in headers {
            scratch.write(name, text)?;
        }
        scratch.write("unit.cpp", unit)?;
        Ok(scratch)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        fs::write(self.path(name), text).map_err(|e| Error::system("write the kernels' source", e))
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        fs::read(self.path(name)).map_err(|e| Error::system("read the compiler's output", e))
    }
}

impl HostCompiler {
    pub(crate) fn find() -> Result<Self, Error> {
        let chosen = env::var_os("CUGRAFT_CXX").filter(|name| !name.is_empty());
        let candidates = match &chosen {
            Some(name) => vec![PathBuf::from(name)],
            None => ["c++", "g++", "clang++"].map(PathBuf::from).into(),
        };
        let found = candidates.into_iter().find_map(|program| {
            let output = Command::new(&program).arg("--version").output().ok()?;
            let version = String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned();
            let is_clang = version.contains("clang");
            output.status.success().then(|| Self { program, version, options: options(), is_clang })
        });
        found.ok_or_else(|| {
            Error::NoCompiler(match chosen {
                Some(name) => format!("CUGRAFT_CXX is `{}`, which does not run", name.display()),
                None => "the CPU back end needs a C++ compiler, and there is no c++, g++ or clang++".into(),
            })
        })
    }

    pub(crate) fn compile(
        &self,
        unit: &str,
        headers: &[(String, String)],
        asked: &[String],
    ) -> Result<Compiled, Error> {
        let scratch = Scratch::with(unit, headers)?;
        let options = Vec::from_iter(asked.iter().map(String::as_str).chain(["-c"]));
        self.run(&options, &[scratch.path("unit.cpp")], &scratch.path("unit.o"))?;
        let object = scratch.read("unit.o")?;
        let object = Image::parse(&object)?;
        let dynamic = object.undefined_thread_locals();
        let mut inputs = vec![scratch.path("unit.o")];
        if !dynamic.is_empty() {
            scratch
                .write("shared.cpp", &dynamic_shared_memory(&dynamic, &object.undefined_initialisers()))?;
            inputs.push(scratch.path("shared.cpp"));
        }
        self.run(&["-shared", "-Wl,--no-undefined", "-lm"], &inputs, &scratch.path("unit.so"))?;
        let image = scratch.read("unit.so")?;
        Ok(Compiled { image, symbols: object.symbols(), ptx: None, variables: Vec::new() })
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
        self.run(&options, &[scratch.path("unit.cpp")], &scratch.path("unit.o"))?;
        scratch.read("unit.o")
    }

    fn run(&self, mode: &[&str], inputs: &[PathBuf], output: &Path) -> Result<(), Error> {
        let result = Command::new(&self.program)
            .env("LC_ALL", "C") // the log is searched for English words
            .args(&self.options)
            .args(inputs)
            .args(mode)
            .arg("-o")
            .arg(output)
            .output()
            .map_err(|e| Error::system(&format!("run {}", self.program.display()), e))?;
        match result.status.success() {
            true => Ok(()),
            false => Err(Error::Compile(String::from_utf8_lossy(&result.stderr).into_owned())),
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
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        options.extend(["-mavx2".into(), "-mfma".into()]);
    }
    options
}

/// Defines every `extern __shared__` array as the same storage, as CUDA does. Taking the names from
/// the object file finds them in templates, macros and namespaces too.
fn dynamic_shared_memory(symbols: &[String], initialisers: &[String]) -> String {
    let mut source = format!("alignas(128) __thread char cugraft_dynamic_shared[{MOST_SHARED_BYTES}];\n");
    for (i, symbol) in symbols.iter().enumerate() {
        source += &format!(
            "extern __thread char cugraft_alias_{i}[{MOST_SHARED_BYTES}] __asm__(\"{symbol}\") \
             __attribute__((alias(\"cugraft_dynamic_shared\")));\n"
        );
    }
    // In a template, GCC calls an initialiser without first seeing whether there is one.
    for symbol in initialisers {
        source += &format!("extern \"C\" void {symbol}() {{}}\n");
    }
    source
}
