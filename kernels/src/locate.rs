//! The places where NVIDIA's libraries and tools may be, best first.

use std::{
    env,
    ffi::{CStr, OsStr},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// The setting that overrides the search for NVRTC.
pub(super) const SETTING: &str = "CUGRAFT_NVRTC";

pub(super) fn setting() -> Option<PathBuf> {
    variable(SETTING)
}

/// Where NVRTC may be.
pub(super) fn nvrtc_candidates() -> Box<dyn Iterator<Item = PathBuf>> {
    let Some(chosen) = setting() else { return Box::new(NVRTC.candidates()) };
    if !chosen.is_dir() {
        return Box::new(std::iter::once(chosen));
    }
    Box::new(NVRTC.under(&chosen, &[".", "lib64", "lib"]).into_iter().chain(NVRTC.in_packages(&chosen)))
}

/// The setting that overrides the search for `nvcc` and NVIDIA's headers.
const TOOLKIT_SETTING: &str = "CUGRAFT_TOOLKIT";

/// Folders that may have `bin/nvcc` and `include`. It is lazy, because the last resort starts Python.
pub(super) fn toolkit_roots() -> Box<dyn Iterator<Item = PathBuf>> {
    // The packages of version 12 each have a folder of their own in `nvidia`.
    let in_packages =
        |folder: PathBuf| matching(&folder, "nvidia/cu[0-9]*").into_iter().chain([folder.join("nvidia")]);
    if let Some(chosen) = variable(TOOLKIT_SETTING) {
        return Box::new(std::iter::once(chosen.clone()).chain(in_packages(chosen)));
    }
    let named = TOOLKIT_VARIABLES.into_iter().filter_map(variable);
    let programs = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let on_path = programs
        .into_iter()
        .filter(|folder| folder.is_absolute())
        .filter_map(|folder| Some(folder.join("nvcc").canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let usual = USUAL_TOOLKITS.into_iter().flat_map(|pattern| matching(Path::new("/"), pattern));
    let nearby = own_package_folder().into_iter().chain(installed_by_setup("nvcc"));
    let packages = nearby.chain(std::iter::once_with(python_package_folders).flatten());
    Box::new(named.chain(on_path).chain(usual).chain(packages.flat_map(in_packages)))
}

/// Where [`toolkit_roots`] looks, in words.
pub(super) fn toolkit_search() -> String {
    match variable(TOOLKIT_SETTING) {
        Some(path) => format!("at {} ({TOOLKIT_SETTING})", path.display()),
        None => "in a CUDA toolkit or in NVIDIA's pip packages".into(),
    }
}

const TOOLKIT_VARIABLES: [&str; 3] = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"];
const USUAL_TOOLKITS: [&str; 3] = ["usr/local/cuda", "usr/local/cuda-*", "opt/cuda"];

/// The folder of packages where `scripts/setup` puts `name`.
fn installed_by_setup(name: &str) -> Option<PathBuf> {
    let data = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")))?;
    Some(data.join("cugraft").join(name))
}

/// Where nvJPEG may be.
pub fn nvjpeg_candidates() -> impl Iterator<Item = PathBuf> {
    Library { name: "nvjpeg", package: "nvidia/nvjpeg/lib" }.candidates()
}

const NVRTC: Library = Library { name: "nvrtc", package: "nvidia/cuda_nvrtc/lib" };

#[derive(Clone, Copy)]
struct Library {
    name: &'static str,
    /// Where NVIDIA's pip package for CUDA 12 puts it, under a folder of packages.
    package: &'static str,
}

impl Library {
    /// It is lazy, because the last resort starts Python.
    fn candidates(self) -> impl Iterator<Item = PathBuf> {
        let usual = USUAL_TOOLKITS.map(|root| format!("{root}/lib64"));
        let toolkits = TOOLKIT_VARIABLES
            .into_iter()
            .filter_map(variable)
            .flat_map(move |root| self.under(&root, &["lib64", "lib"]))
            .chain(self.under(Path::new("/"), &usual.each_ref().map(String::as_str)));
        let in_packages = move |folder: PathBuf| self.in_packages(&folder);
        let nearby =
            own_package_folder().into_iter().chain(installed_by_setup(self.name)).flat_map(in_packages);
        let on_library_path = [13, 12].map(|version| PathBuf::from(format!("lib{}.so.{version}", self.name)));
        let pip = std::iter::once_with(python_package_folders).flatten().flat_map(in_packages);
        toolkits.chain(nearby).chain(on_library_path).chain(pip)
    }

    /// CUDA 13 and later come first.
    fn in_packages(self, folder: &Path) -> Vec<PathBuf> {
        self.under(folder, &["nvidia/cu[0-9]*/lib", self.package])
    }

    fn under(self, root: &Path, folders: &[&str]) -> Vec<PathBuf> {
        let found = |folder| matching(root, &format!("{folder}/lib{}.so.[0-9][0-9]", self.name));
        folders.iter().flat_map(found).collect()
    }
}

/// The library of built-in headers that NVRTC loads by name. Outside the library path it is found
/// only if it is loaded already.
pub(super) fn builtins_beside(library: &Path) -> Vec<PathBuf> {
    let folder = library.parent().filter(|folder| !folder.as_os_str().is_empty());
    folder.map_or_else(Vec::new, |folder| matching(folder, "libnvrtc-builtins.so.*"))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(crate::home::expand)
}

/// The paths under `root` that match `pattern`, the highest version first.
pub(super) fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(&root.to_string_lossy());
    let paths = glob::glob(&format!("{}/{pattern}", root.trim_end_matches('/')));
    let mut paths: Vec<_> = paths.into_iter().flatten().flatten().collect();
    paths.reverse();
    paths
}

/// The folder of packages that this code was loaded from, if it is a Python module. That Python may not be the `python3` on the path.
fn own_package_folder() -> Option<PathBuf> {
    // SAFETY: the struct is pointers, and a name that the call gives lasts as long as this code.
    let file = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(own_package_folder as *const _, &mut found);
        Path::new(OsStr::from_bytes(
            (!found.dli_fname.is_null()).then(|| CStr::from_ptr(found.dli_fname))?.to_bytes(),
        ))
    };
    let is_module = file.is_absolute() && file.extension().is_some_and(|it| it == "so");
    Some(file.parent()?.parent()?.into()).filter(|_| is_module)
}

fn python_package_folders() -> Vec<PathBuf> {
    let output = Command::new("python3").args(["-c", "import sys; print(*sys.path, sep='\\n')"]).output();
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    // A relative entry is the working folder, which is no place to load a library from.
    String::from_utf8_lossy(&listing).lines().map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}
