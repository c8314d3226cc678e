//! Gathers source files and everything that they include.
//!
//! A compiler sees only the files gathered here, under generated names. So the cache key, which
//! covers the same texts, cannot miss a header.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use crate::{Error, headers};

/// Stops a folder that links to itself from making includes endless.
const MOST_FILES: usize = 4096;

/// CUDA C++ files with the headers that they include. They compile as one translation unit.
#[derive(Clone, Debug)]
pub struct Sources {
    files: Vec<File>,
    roots: Vec<usize>,
    /// Those that go before the roots and the request's macros.
    front: Vec<usize>,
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
        Self::gather_searching(paths, &[], read)
    }

    /// As [`Self::gather`], and it also looks for headers in `folders`.
    pub fn gather_searching(paths: &[PathBuf], folders: &[PathBuf], read: Reader) -> Result<Self, Error> {
        let mut sources = Self { files: Vec::new(), roots: Vec::new(), front: Vec::new() };
        for path in paths {
            let root = sources.add(path, read).map_err(|cause| Error::Read(path.clone(), cause))?;
            if !sources.roots.contains(&root) {
                sources.roots.push(root);
            }
        }
        let mut next = 0;
        while next < sources.files.len() {
            sources.resolve_includes(next, folders, read)?;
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
        self.front.insert(0, self.files.len());
        self.files.push(File { path: name.into(), text: text.into() });
        self
    }

    /// The files in front, alone.
    pub(crate) fn in_front(&self) -> Self {
        let files: Vec<_> = self.front.iter().map(|&file| self.files[file].clone()).collect();
        Self { front: (0..files.len()).collect(), roots: Vec::new(), files }
    }

    /// The names that follow `__global__ void`. It reads text, so it serves suggestions only.
    pub fn kernel_names(&self) -> Vec<String> {
        let declarations = self.files.iter().flat_map(|file| file.text.split("__global__").skip(1));
        let is_name = |word: &&str| word.starts_with(char::is_alphabetic) && *word != "void";
        let name = |text: &str| {
            let (before, bounds) = text.split_once('(')?;
            let text = if before.trim_end().ends_with("__launch_bounds__") {
                bounds.split_once(')')?.1
            } else {
                before
            };
            words(text).find(is_name).map(str::to_owned)
        };
        declarations.filter_map(name).collect()
    }

    /// Every word of the text, for suggestions.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|file| words(&file.text))
    }

    /// The lines that bring the files in front into a translation unit, and those that bring the roots.
    pub(crate) fn includes(&self) -> (String, String) {
        let lines = |files: &[usize]| {
            files.iter().map(|&file| format!("#include \"{}\"\n", generated_name(file))).collect()
        };
        (lines(&self.front), lines(&self.roots))
    }

    /// Where a file defines the macro `name` and never asks whether it is defined.
    pub(crate) fn overriding(&self, name: &str) -> Option<String> {
        self.files.iter().find_map(|file| {
            let directives =
                || file.text.lines().enumerate().filter(|(_, line)| line.trim_start().starts_with('#'));
            let asks = |line: &str| {
                words(line).any(|it| it == name)
                    && words(line).any(|it| ["ifndef", "ifdef", "defined"].contains(&it))
            };
            let (index, _) = directives().find(|(_, line)| words(line).take(2).eq(["define", name]))?;
            directives().all(|(_, line)| !asks(line)).then(|| Some(file.line(index + 1)?.0))?
        })
    }

    /// The place that a compiler's complaint starts with, in words, and the line that is there.
    pub(crate) fn line_of(&self, complaint: &str) -> Option<(String, &str)> {
        self.files.iter().find_map(|file| {
            let rest = complaint.strip_prefix(&quoted(&file.path))?.strip_prefix([':', '('])?;
            file.line(rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?)
        })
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
    fn resolve_includes(&mut self, index: usize, folders: &[PathBuf], read: Reader) -> Result<(), Error> {
        let folder = self.files[index].path.parent().unwrap_or(Path::new("")).to_owned();
        let text = std::mem::take(&mut self.files[index].text);
        let mut rewritten = String::with_capacity(text.len());
        for line in text.lines() {
            match included_name(line) {
                Some(include) if let Some(file) = self.find(&include, &folder, folders, read)? => {
                    rewritten += &format!("#include \"{}\"{}", generated_name(file), include.rest)
                }
                _ => rewritten += line,
            }
            rewritten.push('\n');
        }
        self.files[index].text = rewritten;
        Ok(())
    }

    /// Ours come before those in `folders`, which may be a toolkit's.
    fn find(
        &mut self,
        include: &Include,
        beside: &Path,
        folders: &[PathBuf],
        read: Reader,
    ) -> Result<Option<usize>, Error> {
        let ours = headers::built_in(include.name);
        let others = folders.iter().map(PathBuf::as_path).filter(|_| ours.is_none());
        for path in
            include.is_quoted.then_some(beside).into_iter().chain(others).map(|it| it.join(include.name))
        {
            match self.add(&path, read) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                found => return found.map(Some).map_err(|cause| Error::Read(path, cause)),
            }
        }
        let add = |(name, text): (&str, &str)| {
            self.add(Path::new(name), &|_| Ok(text.into())).map_err(|cause| Error::Read(name.into(), cause))
        };
        ours.map(add).transpose()
    }
}

impl File {
    fn line(&self, number: usize) -> Option<(String, &str)> {
        let line = self.text.lines().nth(number.checked_sub(1)?)?.trim();
        Some((format!("{}:{number}  {line}", self.path.display()), line))
    }
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn generated_name(index: usize) -> String {
    format!("cugraft_source_{index}.h")
}

pub(crate) struct Include<'a> {
    pub(crate) name: &'a str,
    is_quoted: bool,
    /// What follows it on its line.
    rest: &'a str,
}

/// The header that a line includes.
pub(crate) fn included_name(line: &str) -> Option<Include<'_>> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let operand = directive.strip_prefix("include")?.trim_start();
    let is_quoted = operand.starts_with('"');
    let (name, rest) = operand.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
    Some(Include { name, is_quoted, rest })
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
