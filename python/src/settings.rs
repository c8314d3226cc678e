//! Where a session runs, and how large it draws.

use cugraft::{Backend, CaptureOptions, Options, Raster};
use pyo3::prelude::*;

/// `Settings` in `_settings.py`.
#[derive(FromPyObject)]
pub(crate) struct Settings {
    pub(crate) size: [u32; 2],
    fps: f64,
    pub(crate) window: bool,
    pub(crate) is_unpaced: bool,
    backend: String,
    device: Option<usize>,
    raster: String,
    pub(crate) wireframe: bool,
    validate: bool,
}

impl Settings {
    pub(crate) fn options(&self) -> Options {
        let backend = match &*self.backend {
            "cuda" => Backend::Cuda,
            "cpu" => Backend::Cpu,
            _ => Backend::Auto,
        };
        let raster = match &*self.raster {
            "hardware" => Raster::Hardware,
            "compute" => Raster::Compute,
            "cuda" => Raster::Cuda,
            _ => Raster::Auto,
        };
        let options = Options::default()
            .resolution(self.size[0], self.size[1])
            .fps(self.fps)
            .batch(1)
            .backend(backend)
            .raster(raster)
            .wireframe(self.wireframe)
            .validate(self.validate);
        let options = if self.window { options } else { options.keeping_pictures() };
        match self.device {
            Some(ordinal) => options.device(ordinal.to_string()),
            None => options,
        }
    }
}

/// `Wanted` in `_picture.py`.
#[derive(FromPyObject)]
pub(crate) struct Wanted(bool, bool, bool, bool);

impl Wanted {
    pub(crate) fn options(&self) -> CaptureOptions {
        let &Self(depth, normals, ids, antialias) = self;
        CaptureOptions::default().depth(depth).normals(normals).ids(ids).antialias(antialias)
    }
}
