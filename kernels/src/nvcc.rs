//! Compiles sources that have host code, or that need the system's headers, with `nvcc`.

use std::{
    io,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    Error,
    hosted::{Rewritten, Target},
    job::{Job, Product},
    locate,
    program::Compiled,
    scratch::Scratch,
    usage::symbols_of_ptx,
};

/// The complaint about a kernel that needs a cooperative launch.
pub(crate) const GRID_SYNC: &str = "cugraft has no grid-wide sync";

/// Variables of this name and a number hold the addresses of the requested variables.
const ADDRESS: &str = "cugraft_address_";

pub(crate) struct Nvcc {
    pub(crate) path: PathBuf,
    pub(crate) version: String,
    pub(crate) options: Vec<String>,
}

impl Nvcc {
    /// The error's text completes "needs nvcc, and".
    pub(crate) fn find(architecture: u32, driver_major: u32) -> Result<Self, Error> {
        let mut refused = String::new();
        for path in locate::toolkit_roots().map(|root| root.join("bin/nvcc")).filter(|it| it.is_file()) {
            match Self::open(&path, architecture, driver_major) {
                Ok(nvcc) => return Ok(nvcc),
                Err(reason) => refused += &format!("\n  {}: {reason}", path.display()),
            }
        }
        Err(Error::NoCompiler(format!("there is no usable one {}{refused}", locate::toolkit_search())))
    }

    fn open(path: &Path, architecture: u32, driver_major: u32) -> Result<Self, String> {
        // Compiles run in another folder.
        let path = std::path::absolute(path).map_err(|cause| cause.to_string())?;
        let ask = |option| {
            let output = Command::new(&path).arg(option).output().map_err(|cause| cause.to_string())?;
            Ok::<_, String>(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        let banner = ask("--version")?;
        let number = banner.split_once(", V").and_then(|(_, rest)| rest.lines().next());
        let major = number.and_then(|it| it.split('.').next()?.parse::<u32>().ok());
        let (number, major) = number.zip(major).ok_or("it does not tell its version")?;
        if major > driver_major {
            return Err(format!("it is for CUDA {major}, and the driver is for CUDA {driver_major}"));
        }
        let code = format!("sm_{architecture}");
        if !ask("--list-gpu-code")?.lines().any(|known| known.trim() == code) {
            return Err(format!("version {number} cannot compile for {code}"));
        }
        let fixed = [
            "--std=c++17",
            "--disable-warnings",
            "--extended-lambda",
            "--expt-relaxed-constexpr",
            // The host's compiler only preprocesses.
            "--allow-unsupported-compiler",
        ];
        let options = fixed.into_iter().map(String::from).chain([format!("--gpu-architecture={code}")]);
        Ok(Self { path, version: format!("nvcc {number}"), options: options.collect() })
    }

    pub(crate) fn compile(&self, job: &Job) -> Result<Product<Compiled>, Error> {
        let mut unit = format!("{}#line 1 \"<cugraft>\"\n", job.unit);
        for (index, name) in job.variables.iter().enumerate() {
            unit += &format!("CUGRAFT_EXPORT const void* {ADDRESS}{index} = (const void*)&{name};\n");
        }
        let Product { made: (image, ptx), system_headers } =
            self.build(&Job { unit: &unit, ..*job }, &["--generate-line-info"])?;
        // Only a cooperative launch sets these registers, and without one the kernel traps.
        if ptx.contains("%envreg1;") && ptx.contains("%envreg2;") {
            return Err(Error::Compile(format!("error: {GRID_SYNC}")));
        }
        let variables = (0..job.variables.len()).map(|index| {
            addressed_symbol(&ptx, index).ok_or_else(|| {
                Error::system(&format!("find the symbol of `{}`", job.variables[index]), "nvcc gave none")
            })
        });
        let variables = variables.collect::<Result<_, _>>()?;
        let made = Compiled { image, symbols: symbols_of_ptx(&ptx), ptx: Some(ptx), variables };
        Ok(Product { made, system_headers })
    }

    /// A cubin with debug information.
    pub(crate) fn describe_types(&self, job: &Job) -> Result<Product<Vec<u8>>, Error> {
        Ok(self.build(job, &["--device-debug", "--extensible-whole-program"])?.map(|(cubin, _)| cubin))
    }

    /// A cubin, and the PTX that it was made from.
    fn build(&self, job: &Job, mode: &[&str]) -> Result<Product<(Vec<u8>, String)>, Error> {
        let scratch = Scratch::with(job.unit, job.headers)?;
        // `nvcc` runs its stages through a shell. So it gets no path of the user's, but links to them.
        let folder = scratch.path("").canonicalize().map_err(|e| Error::system("run nvcc", e))?;
        let folder = format!("{}/", folder.display());
        if folder.contains(['$', '`', '"', '\\']) {
            return Err(Error::system(&format!("run nvcc in {folder}"), "set TMPDIR to a plainer path"));
        }
        let links = scratch.link("system", job.system_folders)?;
        let last_links = scratch.link("last", job.last_folders)?;
        let mut search = vec!["-I", "."];
        search.extend(links.iter().flat_map(|link| ["-I", link]));
        search.extend(last_links.iter().flat_map(|link| ["-Xcompiler", "-idirafter", "-Xcompiler", link]));
        let run = |arguments: &[&str]| self.run(&scratch, job.options, &[mode, arguments].concat());

        run(&[&search[..], &["-E", "-x", "cu", "unit.cpp", "-o", "unit.ii"]].concat())?;
        let rewritten = Rewritten::new(&scratch.read_text("unit.ii")?, job.kernels, Target::Gpu);
        scratch.write("unit.cup", &rewritten.text)?;
        run(&["-ptx", "unit.cup", "-o", "unit.ptx"])?;
        // The line information must name the sources as the scene does, and not as if they were here.
        let ptx = scratch.read_text("unit.ptx")?.replace(&format!("\"{folder}"), "\"");
        scratch.write("unit.ptx", &ptx)?;
        run(&["-cubin", "unit.ptx", "-o", "unit.cubin"]).map_err(|error| rewritten.explain(error))?;
        let made = (scratch.read("unit.cubin")?, ptx);
        Ok(Product { made, system_headers: scratch.outside(&rewritten.opened) })
    }

    fn run(&self, scratch: &Scratch, asked: &[String], arguments: &[&str]) -> Result<(), Error> {
        let output = Command::new(&self.path)
            .current_dir(scratch.path(""))
            .env("TMPDIR", scratch.path(""))
            .env("LC_ALL", "C") // the log is searched for English words
            .env_remove("NVCC_PREPEND_FLAGS") // a scene's `options` say it all
            .env_remove("NVCC_APPEND_FLAGS")
            .args(crate::options::merged(&self.options, asked))
            .args(arguments)
            .output()
            .map_err(|e| Error::system(&format!("run {}", self.path.display()), e))?;
        if output.status.success() {
            return Ok(());
        }
        let log = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        if log.contains("host compiler properties") {
            let cause = io::Error::other(format!(
                "it needs GCC: install g++, or set NVCC_CCBIN to a C++ compiler\n{}",
                log.trim_end()
            ));
            return Err(Error::system("run nvcc", cause));
        }
        Err(Error::Compile(log))
    }
}

/// The symbol in a line such as `.global .align 8 .u64 cugraft_address_0 = generic(_ZN3sim1gE);`.
fn addressed_symbol(ptx: &str, index: usize) -> Option<String> {
    let (_, value) = ptx.split_once(&format!(" {ADDRESS}{index} = "))?;
    let value = value.strip_prefix("generic(").unwrap_or(value);
    value.split([')', ';']).next().map(str::to_owned)
}
