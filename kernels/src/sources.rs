//! Gathers source files and everything that they include.
//!
//! A compiler sees only the files gathered here, under generated names. So the cache key, which
//! covers the same texts, cannot miss a header.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use crate::Error;

/// Headers whose usual contents every kernel gets without asking. Including one does nothing.
const BUILT_IN: &[&str] = &[
    "assert.h",
    "cassert",
    "cfloat",
    "climits",
    "cmath",
    "cstddef",
    "cstdint",
    "cstdio",
    "cuda.h",
    "cuda_runtime.h",
    "device_launch_parameters.h",
    "float.h",
    "limits.h",
    "math.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "vector_functions.h",
    "vector_types.h",
];

/// Stops a folder that links to itself from making includes endless.
const MOST_FILES: usize = 4096;

/// CUDA C++ files with the headers that they include. They compile as one translation unit.
#[derive(Clone, Debug)]
pub struct Sources {
    files: Vec<File>,
    roots: Vec<usize>,
}

#[derive(Clone, Debug)]
struct File {
    path: PathBuf,
    text: String,
}

type Reader<'a> = &'a dyn Fn(&Path) -> io::Result<String>;

impl Sources {
    /// Reads `paths` through `read`, and every header that they name relative to themselves.
    pub fn gather(paths: &[PathBuf], read: Reader) -> Result<Self, Error> {
        let mut sources = Self { files: Vec::new(), roots: Vec::new() };
        for path in paths {
            let root = sources.add(path, read).map_err(|cause| Error::Read(path.clone(), cause))?;
            if !sources.roots.contains(&root) {
                sources.roots.push(root);
            }
        }
        let mut next = 0;
        while next < sources.files.len() {
            sources.resolve_includes(next, read)?;
            next += 1;
        }
        Ok(sources)
    }

    /// One file held in memory. `name` appears in messages.
    pub fn from_text(name: &str, text: &str) -> Self {
        let read = |path: &Path| match path == tidy(Path::new(name)) {
            true => Ok(text.to_owned()),
            false => Err(io::ErrorKind::NotFound.into()),
        };
        Self::gather(&[name.into()], &read).expect("the only file is in memory")
    }

    /// These sources with one more file in front, out of reach of their macros. It can include nothing.
    #[must_use]
    pub fn after(mut self, name: &str, text: &str) -> Self {
        self.roots.insert(0, self.files.len());
        self.files.push(File { path: name.into(), text: text.into() });
        self
    }

    /// The names that follow `__global__ void`. It reads text, so it serves suggestions only.
    pub fn kernel_names(&self) -> Vec<String> {
        let declarations = self.files.iter().flat_map(|file| file.text.split("__global__").skip(1));
        declarations
            .filter_map(|text| {
                let is_name = |word: &&str| word.starts_with(|c: char| c.is_alphabetic()) && *word != "void";
                text.split(|c: char| !c.is_alphanumeric() && c != '_').find(is_name)
            })
            .map(str::to_owned)
            .collect()
    }

    /// The lines that bring the root files into a translation unit.
    pub(crate) fn includes(&self) -> String {
        self.roots.iter().map(|&root| format!("#include \"{}\"\n", generated_name(root))).collect()
    }

    /// Each file's generated name and its text, which starts by giving the compiler the real name.
    pub(crate) fn headers(&self) -> Vec<(String, String)> {
        let header = |(index, file): (usize, &File)| {
            (generated_name(index), format!("#line 1 \"{}\"\n{}\n", quoted(&file.path), file.text))
        };
        self.files.iter().enumerate().map(header).collect()
    }

    fn add(&mut self, path: &Path, read: Reader) -> io::Result<usize> {
        let path = tidy(path);
        if let Some(known) = self.files.iter().position(|file| file.path == path) {
            return Ok(known);
        }
        if self.files.len() == MOST_FILES {
            return Err(io::Error::other(format!("over {MOST_FILES} files are included")));
        }
        let text = read(&path)?;
        if text.contains('\0') {
            return Err(io::Error::other("it is not a text file"));
        }
        self.files.push(File { path, text });
        Ok(self.files.len() - 1)
    }

    /// Points each `#include` of a file at a generated name. One that is not found stays as it is:
    /// the compiler reports it, unless an `#if` or a comment hides it.
    fn resolve_includes(&mut self, index: usize, read: Reader) -> Result<(), Error> {
        let folder = self.files[index].path.parent().unwrap_or(Path::new("")).to_owned();
        let text = std::mem::take(&mut self.files[index].text);
        let mut rewritten = String::with_capacity(text.len());
        for line in text.lines() {
            match included_name(line) {
                None => rewritten += line,
                Some((name, rest)) => match self.add(&folder.join(name), read) {
                    Ok(file) => rewritten += &format!("#include \"{}\"{rest}", generated_name(file)),
                    Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                        return Err(Error::Read(folder.join(name), cause));
                    }
                    Err(_) if BUILT_IN.contains(&name) => rewritten += rest,
                    Err(_) => rewritten += line,
                },
            }
            rewritten.push('\n');
        }
        self.files[index].text = rewritten;
        Ok(())
    }
}

fn generated_name(index: usize) -> String {
    format!("cugraft_source_{index}.h")
}

/// The header that a line includes, and the rest of the line.
fn included_name(line: &str) -> Option<(&str, &str)> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let operand = directive.strip_prefix("include")?.trim_start();
    match operand.strip_prefix('"') {
        Some(name) => name.split_once('"'),
        None => operand.strip_prefix('<')?.split_once('>').filter(|(name, _)| BUILT_IN.contains(name)),
    }
}

/// Removes `.` and `a/..`, so that a header reached by two routes is one file. `a/..` stays where
/// `a` is a link, because it then leads somewhere else.
fn tidy(path: &Path) -> PathBuf {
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

/// A path as the inside of a C string literal. Escapes would not do: NVRTC drops them on the way to PTX.
fn quoted(path: &Path) -> String {
    let mut literal = String::new();
    for c in path.to_string_lossy().chars() {
        match c {
            c if c.is_control() || c == '"' || c == '\\' => literal.push('_'),
            c => literal.push(c),
        }
    }
    literal
}
