//! Tells from `--out` and its companions what is to be written.

use std::path::{Path, PathBuf};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::PictureFormat;
use cugraft_formats::{file::resolve, frame_folder::FrameFolder, video::Format};
use cugraft_session::LogPaths;

pub(super) enum Pictures {
    Last(PathBuf),
    Every(PathBuf),
    Video { path: PathBuf, fps: f64 },
}

impl Pictures {
    pub(super) fn parse(out: PathBuf, rate: Option<f64>) -> Result<Self> {
        let is_folder = out.as_os_str().as_encoded_bytes().ends_with(b"/") || out.is_dir();
        if let Some(format) = Format::of(&out).filter(|_| !is_folder) {
            return Ok(Self::Video { path: out, fps: format.rate(rate)? });
        }
        match (PictureFormat::of(&out), rate) {
            (_, Some(_)) => Err(Error::input("--video-fps is for an .mp4 or a .gif file")),
            _ if is_folder => Ok(Self::Every(out)),
            (Some(_), _) => Ok(Self::Last(out)),
            _ => Err(unknown_kind(&out).with_help(
                "end it with .png, .jpg or .exr for the last frame, .mp4 or .gif for a video, \
                 or / for a folder of every frame",
            )),
        }
    }
}

/// Refuses depths, normals or ids that could not be saved beside `pictures`.
pub(super) fn check_arrays(arrays: &[(&str, Option<&Path>)], pictures: &Pictures) -> Result<()> {
    for (flag, path) in arrays.iter().filter_map(|&(flag, path)| Some((flag, path?))) {
        if !matches!(pictures, Pictures::Last(_)) {
            return Err(Error::input(format!(
                "{flag} saves one frame, so --out must be a .png, .jpg or .exr file"
            )));
        }
        if extension(path) != "npy" {
            return Err(unknown_kind(path).with_help(format!("end the path of {flag} with .npy")));
        }
    }
    Ok(())
}

pub(super) enum ExportKind {
    Ply,
    Obj,
    Glb,
    Csv,
    Buffer(String),
}

impl ExportKind {
    pub(super) fn parse(out: &Path, buffer: Option<String>) -> Result<Self> {
        match (extension(out).as_str(), buffer) {
            ("npy", Some(name)) => Ok(Self::Buffer(name)),
            ("npy", None) => {
                Err(Error::input("an .npy file holds one buffer").with_help("name it with --buffer NAME"))
            }
            (_, Some(_)) => Err(Error::input("--buffer is for an .npy file")),
            ("ply", _) => Ok(Self::Ply),
            ("obj", _) => Ok(Self::Obj),
            ("glb", _) => Ok(Self::Glb),
            ("csv", _) => Ok(Self::Csv),
            _ => Err(unknown_kind(out).with_help(
                "end it with .ply, .obj or .glb, with .npy for a buffer, or with .csv for the plots",
            )),
        }
    }
}

/// Refuses a run in which one output would replace another. A path that cannot be written fails later, with
/// its cause.
pub(super) fn check_distinct(
    out: Option<&Path>,
    logs: &LogPaths,
    more: &[(&str, Option<&Path>)],
) -> Result<()> {
    let flags = [("--out", out), ("--csv", logs.csv.as_deref()), ("--trace", logs.trace.as_deref())];
    let outputs = Vec::from_iter(
        flags.into_iter().chain(more.iter().copied()).filter_map(|(flag, path)| Some((flag, path?))),
    );
    for (index, &(flag, path)) in outputs.iter().enumerate() {
        for &(other_flag, other) in &outputs[..index] {
            let Ok(file) = resolve(path) else { continue };
            if resolve(other).is_ok_and(|it| it == file) || FrameFolder::would_hold(other, path) {
                let message = format!("{other_flag} and {flag} would both write {}", file.display());
                return Err(Error::input(message).with_help("give each a name of its own"));
            }
        }
    }
    Ok(())
}

pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn unknown_kind(out: &Path) -> Error {
    Error::input(format!("cannot tell what to write to `{}`", out.display()))
}
