//! NVIDIA's own headers, in a toolkit or in pip packages, and how to get what is missing of those.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    cache::stamp,
    locate::{self, matching},
};

/// The release that is named where no NVRTC says otherwise.
pub(crate) const USUAL_RELEASE: Release = Release { major: 13, minor: 0 };

/// A release of CUDA.
#[derive(Clone, Copy)]
pub(crate) struct Release {
    pub(crate) major: u32,
    pub(crate) minor: u32,
}

impl Release {
    /// How to install these parts of it, which are extras of the pip package `cuda-toolkit`.
    pub(crate) fn how_to_install(self, parts: &str) -> String {
        let Self { major, minor } = self;
        // The pip packages of version 12 have no `nvcc`.
        if major < 13 {
            return format!("install the CUDA {major} toolkit, and set CUDA_HOME to its folder");
        }
        format!("run `pip install \"cuda-toolkit[{parts}]=={major}.{minor}.*\"`, or install the CUDA toolkit")
    }
}

/// The start of a header's name, and the part of the toolkit that has it.
#[rustfmt::skip]
const PARTS: &[(&str, &str)] = &[
    ("cub/", "cccl"), ("cuda/", "cccl"), ("nv/", "cccl"), ("thrust/", "cccl"),
    ("cublas", "cublas"), ("cufft", "cufft"), ("curand", "curand"), ("cusolver", "cusolver"),
    ("cusparse", "cusparse"), ("npp", "npp"), ("nvjpeg", "nvjpeg"), ("nvrtc.h", "nvrtc"), ("nvtx3/", "nvtx"),
    ("cuda_profiler_api.h", "profiler"), ("cooperative_groups/", "cudart"), ("crt/", "crt"),
    ("cuComplex.h", "cudart"), ("cuda_awbarrier", "cudart"), ("cuda_bf16.h", "cudart"),
    ("cuda_fp", "cudart"), ("cuda_gl_interop.h", "cudart"), ("cuda_occupancy.h", "cudart"),
    ("cuda_pipeline", "cudart"), ("driver_functions.h", "cudart"), ("driver_types.h", "cudart"),
    ("mma.h", "cudart"),
];

/// The part of the toolkit that has `header`, if it is NVIDIA's.
pub(crate) fn part_with(header: &str) -> Option<&'static str> {
    PARTS.iter().find(|(start, _)| header.starts_with(start)).map(|(_, part)| *part)
}

/// The folders of one installation's headers. There are none if it is not installed.
#[derive(Default)]
pub(crate) struct Headers {
    pub(crate) folders: Vec<PathBuf>,
}

/// Each changes with the version of its library.
const RUNTIME: &str = "cuda_runtime_api.h";
const LIBCUDACXX: &str = "cuda/std/version";
const CRT: &str = "crt/host_config.h";
const CURAND: &str = "curand.h";

impl Headers {
    /// Those of the first whole installation with this major version, or else of one that has the runtime's.
    /// PyTorch brings such a part.
    pub(crate) fn find(major: Option<u32>) -> Self {
        let mut partial = None;
        for headers in locate::toolkit_roots().map(|root| Self::under(&root)) {
            if headers.major().is_none_or(|own| major.is_some_and(|wanted| wanted != own)) {
                continue;
            }
            if [LIBCUDACXX, CRT].iter().all(|name| headers.file(name).is_some()) {
                return headers;
            }
            partial.get_or_insert(headers);
        }
        partial.unwrap_or_default()
    }

    fn under(root: &Path) -> Self {
        // The second is conda's, and the last are the pip packages of version 12.
        let patterns =
            ["include", "targets/*-linux/include", "cuda_*/include", "cufft/include", "curand/include"];
        let folders = patterns.iter().flat_map(|pattern| matching(root, pattern));
        let folders = folders.flat_map(|folder| [folder.join("cccl"), folder]);
        Self { folders: folders.filter(|folder| folder.is_dir()).collect() }
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        self.folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
    }

    fn major(&self) -> Option<u32> {
        let text = fs::read(self.file(RUNTIME)?).ok()?;
        let text = String::from_utf8_lossy(&text);
        let (_, definition) = text.split_once("#define CUDART_VERSION")?;
        Some(definition.split_whitespace().next()?.parse::<u32>().ok()? / 1000)
    }

    /// The folder of the runtime's header, if all that host code needs is there.
    pub(crate) fn location(&self) -> Option<PathBuf> {
        self.file(CRT)?;
        Some(self.file(RUNTIME)?.parent()?.into())
    }

    /// Texts for a cache key, which change when the installation does.
    pub(crate) fn stamps(&self) -> impl Iterator<Item = String> {
        [RUNTIME, LIBCUDACXX, CRT, CURAND]
            .into_iter()
            .filter_map(|name| self.file(name))
            .map(|path| stamp(&path))
    }
}
