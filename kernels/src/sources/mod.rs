//! Gathers source files and everything that they include.
//!
//! A compiler sees the user's files only as they are gathered here, under generated names. So the cache key,
//! which covers the same texts, cannot miss one, and the reader hears of every path that is tried.
//!
//! The compilers search the disk only for NVIDIA's headers and the system's. NVRTC does not tell what it has
//! read and refuses a byte-order mark, none reads UTF-16, and a host compiler's list lacks the paths where it
//! found nothing.

mod built_in;
mod declarations;
mod host_code;
mod includes;
mod lines;
mod search;

use std::{
    collections::{HashMap, HashSet},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::Error;
pub(crate) use built_in::built_in_for_cpu;
pub(crate) use host_code::is_host_header;
pub(crate) use includes::missing_computed;
pub(crate) use lines::{RAW_PREFIXES, token_length, words};
use search::{HeaderName, Reader, tidy};

/// The headers that a compile has besides the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Those that come with cugraft.
    BuiltIn,
    /// Also NVIDIA's libraries for device code, whose `int64_t` is `long long` under NVRTC.
    Libraries,
    /// NVIDIA's and the system's in place of ours. Only this takes host code.
    System,
}

/// CUDA C++ files with the headers that they include. They compile as one translation unit.
#[derive(Clone, Debug)]
pub struct Sources {
    files: Vec<File>,
    roots: Vec<usize>,
    /// Those that go before the roots and the request's macros.
    front: Vec<usize>,
    folders: Vec<PathBuf>,
    reach: Reach,
    reader: Arc<Reader>,
    /// The name and text of each header that stands for a name which a macro gives, or for a choice that is
    /// left to the compiler.
    computed: Vec<(String, String)>,
    /// `__has_include` and the macros that stand for it, and whether each is `__has_include_next`.
    testers: HashMap<String, bool>,
}

#[derive(Clone, Debug)]
struct File {
    path: PathBuf,
    /// What two paths to it have in common.
    identity: PathBuf,
    /// Which of the folders to search it came from.
    found_in: Option<usize>,
    text: Arc<str>,
    /// The text with its includes resolved.
    rewritten: Option<Arc<str>>,
}

impl Sources {
    /// Reads `paths` through `read`, and every header that they name relative to themselves. A header whose
    /// name comes from a macro is read later, when the sources are compiled. No path is read twice.
    pub fn gather(
        paths: &[PathBuf],
        read: impl Fn(&Path) -> io::Result<String> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::gather_searching(paths, &[], read)
    }

    /// As [`Self::gather`], and it also looks for headers in `folders`.
    pub fn gather_searching(
        paths: &[PathBuf],
        folders: &[PathBuf],
        read: impl Fn(&Path) -> io::Result<String> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::gather_reaching(paths, folders, Reach::BuiltIn, Arc::new(Reader::new(Box::new(read))))
    }

    fn gather_reaching(
        paths: &[PathBuf],
        folders: &[PathBuf],
        reach: Reach,
        reader: Arc<Reader>,
    ) -> Result<Self, Error> {
        let mut sources = Self {
            files: Vec::new(),
            roots: Vec::new(),
            front: Vec::new(),
            folders: folders.into(),
            reach,
            reader,
            computed: Vec::new(),
            testers: [("__has_include".into(), false), ("__has_include_next".into(), true)].into(),
        };
        for path in paths {
            let root = sources.add(path, None)?;
            if !sources.roots.contains(&root) {
                sources.roots.push(root);
            }
        }
        sources.resolve_includes()?;
        Ok(sources)
    }

    /// The same files, with their includes resolved for a compiler that has this reach.
    pub(crate) fn reaching(&self, reach: Reach) -> Result<Self, Error> {
        if reach == self.reach {
            return Ok(self.clone());
        }
        let paths = Vec::from_iter(self.roots.iter().map(|&root| self.files[root].path.clone()));
        let mut sources = Self::gather_reaching(&paths, &self.folders, reach, self.reader.clone())?;
        for &file in &self.front {
            sources.front.push(sources.files.len());
            sources.files.push(self.files[file].clone());
        }
        Ok(sources)
    }

    /// One file held in memory. `name` appears in messages.
    pub fn from_text(name: &str, text: &str) -> Self {
        let (own, text) = (tidy(Path::new(name)), text.to_owned());
        let read =
            move |path: &Path| (path == own).then(|| text.clone()).ok_or(io::ErrorKind::NotFound.into());
        Self::gather(&[name.into()], read).expect("the only file is in memory")
    }

    /// These sources with one more file in front, out of reach of their macros. It can include nothing.
    #[must_use]
    pub fn after(mut self, name: &str, text: &str) -> Self {
        self.front.insert(0, self.files.len());
        self.files.push(File::new(name.into(), text.into()));
        self
    }

    /// The files in front, alone.
    pub(crate) fn in_front(&self) -> Self {
        let files: Vec<_> = self.front.iter().map(|&file| self.files[file].clone()).collect();
        Self {
            front: (0..files.len()).collect(),
            roots: Vec::new(),
            files,
            computed: Vec::new(),
            ..self.clone()
        }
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

    /// A macro that `is_given` and that a file defines without ever asking whether it is defined, and the
    /// place.
    pub(crate) fn overriding(&self, is_given: impl Fn(&str) -> bool) -> Option<(&str, String)> {
        self.files.iter().find_map(|file| {
            let directives =
                || file.text.lines().enumerate().filter(|(_, line)| line.trim_start().starts_with('#'));
            let asks = |line: &&str| words(line).any(|it| ["ifndef", "ifdef", "defined"].contains(&it));
            let asked: HashSet<_> = directives().map(|(_, line)| line).filter(asks).flat_map(words).collect();
            directives().find_map(|(index, line)| {
                let mut words = words(line);
                let name = words.next().filter(|&it| it == "define").and(words.next())?;
                (is_given(name) && !asked.contains(name)).then(|| Some((name, file.line(index + 1)?.0)))?
            })
        })
    }

    /// The place that a compiler's complaint starts with, in words, and the line that is there.
    pub(crate) fn line_of(&self, complaint: &str) -> Option<(String, &str)> {
        let (file, number) = self.position(complaint)?;
        file.line(number)
    }

    /// The file and the number of the line that a compiler's complaint starts with.
    fn position(&self, complaint: &str) -> Option<(&File, usize)> {
        self.files.iter().find_map(|file| {
            let rest = complaint.strip_prefix(&quoted(&file.path))?.strip_prefix([':', '('])?;
            Some((file, rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?))
        })
    }

    /// Each file's generated name and its text, which starts by giving the compiler the real name.
    pub(crate) fn headers(&self) -> Vec<(String, String)> {
        let header = |(index, file): (usize, &File)| {
            let text = file.rewritten.as_ref().unwrap_or(&file.text);
            (generated_name(index), format!("#line 1 \"{}\"\n{text}\n", quoted(&file.path)))
        };
        self.files.iter().enumerate().map(header).chain(self.computed.iter().cloned()).collect()
    }
}

impl File {
    fn new(path: PathBuf, text: Arc<str>) -> Self {
        Self { identity: path.clone(), path, found_in: None, text, rewritten: None }
    }

    fn line(&self, number: usize) -> Option<(String, &str)> {
        let line = self.text.lines().nth(number.checked_sub(1)?)?.trim();
        Some((format!("{}:{number}  {line}", self.path.display()), line))
    }
}

fn generated_name(index: usize) -> String {
    format!("cugraft_source_{index}.h")
}

/// The header that a line includes.
pub(crate) fn included_name(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    Some(HeaderName::parse(directive.strip_prefix("include")?.trim_start())?.name)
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
