//! Looks for a header in the places where `nvcc` does, in its order.

use std::{
    collections::HashMap,
    fmt, fs, io,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use super::{File, Reach, Sources, built_in::built_in};
use crate::{Error, toolkit};

/// Stops a folder that links to itself from making includes endless.
const MAX_FILES: usize = 4096;

/// One of these marks a folder of CUDA's or the system's own headers. Ours stand in for those, or the
/// compiler finds them by itself.
const SYSTEM_HEADERS: [&str; 6] = [
    "cuda_runtime_api.h",
    "stdc-predef.h",
    "bits/stl_algobase.h",
    "cuda/std/version",
    "cub/version.cuh",
    "thrust/version.h",
];

type Read = dyn Fn(&Path) -> io::Result<String> + Send + Sync;
type Text = Result<Arc<str>, (io::ErrorKind, String)>;

/// Reads each path once, so that every compile of the same sources sees the same texts.
pub(super) struct Reader {
    read: Box<Read>,
    texts: Mutex<HashMap<PathBuf, Text>>,
}

impl Reader {
    pub(super) fn new(read: Box<Read>) -> Self {
        Self { read, texts: Mutex::default() }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        let text = texts.entry(path.into()).or_insert_with(|| match (self.read)(path) {
            Ok(text) if text.contains('\0') => Err((io::ErrorKind::Other, "it is not a text file".into())),
            Ok(text) => Ok(text.into()),
            Err(cause) => Err((cause.kind(), cause.to_string())),
        });
        text.clone().map_err(|(kind, message)| io::Error::new(kind, message))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Reader")
    }
}

/// `"name"` or `<name>`.
#[derive(Clone, Copy)]
pub(crate) struct HeaderName<'a> {
    pub(crate) name: &'a str,
    is_quoted: bool,
}

impl<'a> HeaderName<'a> {
    pub(crate) fn parse(operand: &'a str) -> Option<Self> {
        let is_quoted = operand.starts_with('"');
        let (name, _) = operand.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
        Some(Self { name, is_quoted })
    }
}

pub(super) struct Query<'a> {
    pub(super) header: HeaderName<'a>,
    /// The file that asks.
    pub(super) from: usize,
    /// Whether the search starts after the folder where that file was found, as for `#include_next`.
    pub(super) is_next: bool,
}

impl Sources {
    /// Finds and gathers a header: beside the file that asks if its name is in quotes, then in the folders to
    /// search, then among ours. [`Error::Read`] means that it is there and cannot be read.
    pub(super) fn find(&mut self, query: &Query) -> Result<Option<usize>, Error> {
        let HeaderName { name, is_quoted } = query.header;
        let asker = &self.files[query.from];
        let ours = built_in(name).filter(|_| self.reach != Reach::System);
        let skips_system =
            ours.is_some() || self.reach == Reach::System || toolkit::part_with(name).is_some();
        let mut places = Vec::new();
        if is_quoted && !query.is_next || Path::new(name).is_absolute() {
            places.push((asker.path.with_file_name("").join(name), asker.found_in));
        }
        let skipped = asker.found_in.filter(|_| query.is_next).map_or(0, |folder| folder + 1);
        for (index, folder) in self.folders.iter().enumerate().skip(skipped) {
            if !skips_system || !self.is_the_systems(folder) {
                places.push((folder.join(name), Some(index)));
            }
        }
        match self.add_first(places)? {
            None => ours.map(|(name, text)| self.insert(File::new(name.into(), text.into()))).transpose(),
            found => Ok(found),
        }
    }

    /// Finds and gathers a header in the sources' own folders. That is the last resort for `<name>`, where
    /// `nvcc` would fail for want of `-I.`.
    pub(super) fn find_beside_roots(&mut self, query: &Query) -> Result<Option<usize>, Error> {
        let HeaderName { name, is_quoted } = query.header;
        let beside = |&root: &usize| (self.files[root].path.with_file_name("").join(name), None);
        let places = self.roots.iter().filter(|_| !is_quoted && !query.is_next).map(beside).collect();
        self.add_first(places)
    }

    /// Each place is a path, and which of the folders to search it is in.
    fn add_first(&mut self, places: Vec<(PathBuf, Option<usize>)>) -> Result<Option<usize>, Error> {
        for (path, found_in) in places {
            match self.add(&path, found_in) {
                Err(Error::Read(_, cause)) if is_absent(&cause) || path.is_dir() => {}
                found => return found.map(Some),
            }
        }
        Ok(None)
    }

    pub(crate) fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Those of the folders to search that are left to the compiler.
    pub(crate) fn system_folders(&self) -> Vec<PathBuf> {
        self.folders.iter().filter(|folder| self.is_the_systems(folder)).cloned().collect()
    }

    fn is_the_systems(&self, folder: &Path) -> bool {
        SYSTEM_HEADERS.iter().any(|name| self.reader.read(&folder.join(name)).is_ok())
    }

    pub(super) fn add(&mut self, path: &Path, found_in: Option<usize>) -> Result<usize, Error> {
        let tidied = tidy(path);
        let text = self.reader.read(&tidied).map_err(|cause| Error::Read(path.into(), cause))?;
        // A header that is reached through a linked folder too is one file, so that its `#pragma once` holds.
        let folder = fs::canonicalize(tidied.with_file_name("."));
        let identity = folder.map_or(tidied.clone(), |it| it.join(tidied.file_name().unwrap_or_default()));
        self.insert(File { identity, found_in, ..File::new(tidied, text) })
    }

    fn insert(&mut self, file: File) -> Result<usize, Error> {
        if let Some(known) = self.files.iter().position(|known| known.identity == file.identity) {
            return Ok(known);
        }
        if self.files.len() == MAX_FILES {
            let doing = format!("read {}", file.path.display());
            return Err(Error::system(&doing, format!("over {MAX_FILES} files are included")));
        }
        self.files.push(file);
        Ok(self.files.len() - 1)
    }
}

fn is_absent(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Removes `.` and `a/..`, so that a header reached by two routes is one file. `a/..` stays where
/// `a` is a link, because it then leads somewhere else.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() && !tidied.is_symlink() => {
                tidied.pop();
            }
            other => tidied.push(other),
        }
    }
    tidied
}
