//! The places where NVRTC may be, best first.

use std::{
    env,
    ffi::{CStr, OsStr},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// The setting that overrides the search.
pub(super) const SETTING: &str = "CUGRAFT_NVRTC";

/// Where NVIDIA's pip packages put it, under a folder of packages: CUDA 13 and later, then 12.
const IN_PACKAGES: [&str; 2] = ["nvidia/cu[0-9]*/lib", "nvidia/cuda_nvrtc/lib"];

pub(super) fn setting() -> Option<PathBuf> {
    variable(SETTING)
}

/// Libraries to try. It is lazy, because the last resort starts Python.
pub(super) fn candidates() -> Box<dyn Iterator<Item = PathBuf>> {
    if let Some(chosen) = setting() {
        return Box::new(match chosen.is_dir() {
            true => {
                [under(&chosen, &[".", "lib64", "lib"]), under(&chosen, &IN_PACKAGES)].concat().into_iter()
            }
            false => vec![chosen].into_iter(),
        });
    }
    let toolkits = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(variable)
        .flat_map(|root| under(&root, &["lib64", "lib"]))
        .chain(under(Path::new("/"), &["usr/local/cuda/lib64", "usr/local/cuda-*/lib64", "opt/cuda/lib64"]));
    let data = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
    let installed_by_setup =
        data.into_iter().flat_map(|data| under(&data.join("cugraft/nvrtc"), &IN_PACKAGES));
    let beside_module = own_package_folder().into_iter().flat_map(|folder| under(&folder, &IN_PACKAGES));
    let on_library_path = ["libnvrtc.so.13", "libnvrtc.so.12"].map(PathBuf::from);
    let pip = std::iter::once_with(python_package_folders)
        .flatten()
        .flat_map(|folder| under(&folder, &IN_PACKAGES));
    Box::new(toolkits.chain(beside_module).chain(installed_by_setup).chain(on_library_path).chain(pip))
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

fn under(root: &Path, folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| matching(root, &format!("{folder}/libnvrtc.so.[0-9][0-9]"))).collect()
}

/// The paths under `root` that match `pattern`, the highest version first.
fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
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
