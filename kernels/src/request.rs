//! What the caller wants from the sources, and the translation unit that provides it.

use std::fmt::Write;

use crate::{Error, Sources};

/// The kernels to compile, and the types whose layout the caller needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// Each kernel's name, and the most threads that a block of it will have.
    pub(crate) kernels: Vec<(String, u32)>,
    pub(crate) types: Vec<String>,
}

impl Request {
    /// A request for nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for a kernel that will run with at most `block_threads` threads in a block.
    /// Returns its index in [`Program::kernels`](crate::Program::kernels).
    pub fn kernel(&mut self, name: &str, block_threads: u32) -> usize {
        let index = self.kernels.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.kernels.push((name.to_owned(), 1));
            self.kernels.len() - 1
        });
        self.kernels[index].1 = self.kernels[index].1.max(block_threads);
        index
    }

    /// Asks for a type's layout. Returns its index in [`Program::types`](crate::Program::types).
    pub fn type_named(&mut self, name: &str) -> usize {
        self.types.iter().position(|known| known == name).unwrap_or_else(|| {
            self.types.push(name.to_owned());
            self.types.len() - 1
        })
    }

    /// The entry point's symbol. It holds the kernel's name so that profilers show it.
    pub(crate) fn entry_name(&self, index: usize) -> String {
        let name = self.kernels[index].0.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("cugraft_{index}_{name}")
    }

    /// The translation unit: `prelude`, the user's files, then the generated entry points.
    pub(crate) fn unit(&self, prelude: &str, sources: &Sources) -> Result<String, Error> {
        let mut unit = format!("#line 1 \"<cugraft>\"\n{prelude}\n{}", sources.includes());
        let mut line = |file: String, code: String| {
            writeln!(unit, "#line 1 \"{file}\"\n{code}").expect("a String takes any text");
        };
        let mut aliases = Vec::new();
        for (i, name) in self.types.iter().enumerate() {
            if !is_cpp_name(name) {
                return Err(Error::NoSuchType(name.clone()));
            }
            let spelling = match name.as_str() {
                "ulong" => "unsigned long",
                "longlong" => "long long",
                "ulonglong" => "unsigned long long",
                other => other,
            };
            line(type_marker(i), format!("using cugraft_type_{i} = {spelling};"));
            aliases.push(format!("cugraft_type_{i}"));
        }
        line(
            "<cugraft>".into(),
            format!(
                "using cugraft_named = cugraft::List<{}>;\n\
                 CUGRAFT_EXPORT auto {TYPES_SYMBOL} = cugraft::describe<cugraft_named>(cugraft_named());",
                aliases.join(", ")
            ),
        );
        for (i, (name, threads)) in self.kernels.iter().enumerate() {
            if !is_cpp_name(name) {
                return Err(Error::NoSuchKernel(name.clone()));
            }
            let list = format!("cugraft_parameters_{i}");
            line(kernel_marker(i), format!("using {list} = decltype(cugraft::parameters({name}));"));
            line(
                "<cugraft>".into(),
                format!(
                    "CUGRAFT_EXPORT auto {} = cugraft::describe<cugraft_named>({list}());\n\
                     CUGRAFT_ENTRY({}, {list}, {threads}, {name})",
                    signature_symbol(i),
                    self.entry_name(i),
                ),
            );
        }
        Ok(unit)
    }

    /// Turns a failed compile into the error that names its cause. Where the first complaint is
    /// about a generated line, the name on that line is what the sources lack.
    pub(crate) fn blame(&self, log: String) -> Error {
        let is_complaint = |line: &&str| line.contains("error");
        let first = log.lines().find(is_complaint).unwrap_or_default();
        if let Some(i) = (0..self.types.len()).find(|&i| first.starts_with(&type_marker(i))) {
            return Error::NoSuchType(self.types[i].clone());
        }
        if let Some(i) = (0..self.kernels.len()).find(|&i| first.starts_with(&kernel_marker(i))) {
            return Error::NoSuchKernel(self.kernels[i].0.clone());
        }
        if let Some(at) = log.lines().find(|line| line.contains("to match this") && !line.starts_with('<'))
            && first.starts_with("<cugraft>")
        {
            return Error::Compile(format!("a bracket is never closed\n{at}"));
        }
        // What follows from a mistake in the user's file only buries it.
        let is_generated =
            |line: &&str| line.starts_with("<cugraft") || line.contains("in the compilation of");
        let own: Vec<_> = log
            .lines()
            .skip_while(|line| !is_complaint(line))
            .take_while(|line| !is_generated(line))
            .collect();
        Error::Compile(if own.is_empty() { log } else { own.join("\n") })
    }
}

pub(crate) const TYPES_SYMBOL: &str = "cugraft_types";

pub(crate) fn signature_symbol(index: usize) -> String {
    format!("cugraft_signature_{index}")
}

fn type_marker(index: usize) -> String {
    format!("<cugraft type {index}>")
}

fn kernel_marker(index: usize) -> String {
    format!("<cugraft kernel {index}>")
}

/// Whether `name` can only be a name, with a namespace or template arguments, and never code.
fn is_cpp_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == ':')
        && name.chars().all(|c| c.is_alphanumeric() || "_:<>, ".contains(c))
}
