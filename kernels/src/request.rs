//! What the caller wants from the sources, and the translation unit that provides it.

use std::collections::{BTreeMap, HashMap};

use crate::{
    Error, Form, Sources,
    compose::{Adapter, Unit, VARIABLE_THREADS, identifier},
    layout::ROOT,
    options::Options,
    sources::words,
};

/// The kernels to compile and how, and the types whose layout the caller needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub(crate) kernels: Vec<Wanted>,
    pub(crate) types: Vec<String>,
    pub(crate) options: Options,
    defines: BTreeMap<String, String>,
    /// The index of each kernel and type that has been asked for.
    kernel_indices: HashMap<(String, Role), usize>,
    type_indices: HashMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Wanted {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// The most that a block of it will have.
    threads: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Kernel,
    Apart,
    Composed(Vec<Form>),
    Variable(Form),
    Member { path: Vec<String>, to: String, lanes: u32 },
}

impl Request {
    /// The threads in the one block that a [variable](Self::variable)'s kernel is launched with.
    pub const VARIABLE_THREADS: u32 = VARIABLE_THREADS;

    /// A request for nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for a kernel that will run with at most `block_threads` threads in a block.
    /// Returns its index in [`Program::kernels`](crate::Program::kernels).
    pub fn kernel(&mut self, name: &str, block_threads: u32) -> usize {
        self.add(name, Role::Kernel, block_threads)
    }

    /// As [`Self::kernel`], for one that needs only the files [in front](Sources::after). Those are compiled by themselves,
    /// with no macros or options, so that a change to the other sources does not compile them again.
    pub fn kernel_in_front(&mut self, name: &str, block_threads: u32) -> usize {
        self.add(name, Role::Apart, block_threads)
    }

    /// The request for the files in front.
    pub(crate) fn in_front(&self) -> Self {
        let apart = self
            .kernels
            .iter()
            .filter(|it| it.role == Role::Apart)
            .map(|it| Wanted { role: Role::Kernel, ..it.clone() });
        Self { kernels: apart.collect(), ..Self::default() }
    }

    /// As [`Self::kernel`], with a form for each of its parameters.
    pub fn composed(&mut self, name: &str, block_threads: u32, forms: Vec<Form>) -> usize {
        let is_plain = forms.iter().all(|form| matches!(form, Form::Word | Form::Buffer(..)));
        self.add(name, if is_plain { Role::Kernel } else { Role::Composed(forms) }, block_threads)
    }

    /// Asks for a kernel that sets a `__constant__` or `__device__` variable. It first takes memory for a copy of the
    /// variable, and then the form's words. On a GPU, follow it with a copy from there to [`Kernel::variable`](crate::Kernel::variable).
    pub fn variable(&mut self, name: &str, form: Form) -> usize {
        self.add(name, Role::Variable(form), VARIABLE_THREADS)
    }

    /// Asks for a kernel `(To* to, const From* from, size_t count)` with a thread for each value. It follows the
    /// fields `path`, and converts what it finds to `lanes` numbers of type `to`: 1 for a scalar, and 2 or 3 for a vector.
    pub fn member(
        &mut self,
        from: &str,
        path: &[&str],
        (to, lanes): (&str, u32),
        block_threads: u32,
    ) -> usize {
        let path = path.iter().map(|&field| field.into()).collect();
        self.add(from, Role::Member { path, to: to.into(), lanes }, block_threads)
    }

    fn add(&mut self, name: &str, role: Role, threads: u32) -> usize {
        let index = *self.kernel_indices.entry((name.into(), role)).or_insert_with_key(|(name, role)| {
            self.kernels.push(Wanted { name: name.clone(), role: role.clone(), threads: 1 });
            self.kernels.len() - 1
        });
        self.kernels[index].threads = self.kernels[index].threads.max(threads);
        index
    }

    /// Asks for a type's layout. Returns its index in [`Program::types`](crate::Program::types).
    pub fn type_named(&mut self, name: &str) -> usize {
        *self.type_indices.entry(name.into()).or_insert_with(|| {
            self.types.push(name.to_owned());
            self.types.len() - 1
        })
    }

    /// Defines a macro for the sources, as `-DNAME=TEXT` would.
    pub fn define(&mut self, name: &str, text: &str) -> Result<(), Error> {
        if text.contains(['\n', '\r', '\0']) || text.trim_end().ends_with('\\') || text.contains("/*") {
            return Err(Error::Request(format!("the text of `{name}` must be one line, with no comment")));
        }
        if self.defines.contains_key(name) {
            return Err(Error::Request(format!("`{name}` is defined twice")));
        }
        self.defines.insert(identifier(name)?.into(), text.into());
        Ok(())
    }

    /// Adds an option as `nvcc` spells it, such as `--use_fast_math`. Each compiler gets what it means there.
    pub fn option(&mut self, option: &str) -> Result<(), Error> {
        match option.strip_prefix("-D").map(|it| it.split_once('=').unwrap_or((it, "1"))) {
            Some((name, text)) => self.define(name.trim(), text),
            None => self.options.add(option),
        }
    }

    /// The file, line and text, or the macro, where the sources first have a `volatile`.
    pub(crate) fn first_volatile(&self, sources: &Sources) -> Option<String> {
        let define = self.defines.iter().find(|(_, text)| words(text).any(|word| word == "volatile"));
        sources.first_volatile().or(define.map(|(name, text)| format!("#define {name} {text}")))
    }

    /// The names of the sources' own kernels that it asks for.
    pub(crate) fn kernel_names(&self) -> Vec<&str> {
        let kernels = self.kernels.iter().filter(|it| matches!(it.role, Role::Kernel | Role::Composed(_)));
        kernels.map(|it| it.name.as_str()).collect()
    }

    /// Those of all its arguments and variables.
    pub(crate) fn forms(&self) -> impl Iterator<Item = &Form> {
        self.kernels.iter().flat_map(|wanted| match &wanted.role {
            Role::Composed(forms) => forms.as_slice(),
            Role::Variable(form) => std::slice::from_ref(form),
            _ => &[],
        })
    }

    pub(crate) fn variable_names(&self) -> Vec<&str> {
        let variables = self.kernels.iter().filter(|it| matches!(it.role, Role::Variable(_)));
        variables.map(|it| it.name.as_str()).collect()
    }

    /// This request with its macros and options alone.
    #[must_use]
    pub fn without_kernels(&self) -> Self {
        Self { options: self.options.clone(), defines: self.defines.clone(), ..Self::default() }
    }

    /// The entry point's symbol. It holds the kernel's name so that profilers show it.
    pub(crate) fn entry_name(&self, index: usize) -> String {
        let name = self.kernels[index].name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("cugraft_{index}_{name}")
    }

    /// The start of a translation unit: `prelude`, the macros, then the user's files.
    fn opening(&self, prelude: &str, sources: &Sources) -> Result<Unit, Error> {
        let (mut unit, (front, own)) = (Unit::default(), sources.includes());
        let has_integers = self.forms().any(Form::has_integer_texture);
        unit.line(&format!("#define CUGRAFT_HAS_INTEGER_TEXTURES {has_integers}\n{prelude}\n{front}"));
        if let Some((name, place)) = sources.overriding(|name| self.defines.contains_key(name)) {
            return Err(Error::Overridden(name.into(), place));
        }
        for (name, text) in &self.defines {
            unit.line(&format!("#undef {name}\n#define {name} {text}"));
        }
        unit.line(&own);
        Ok(unit)
    }

    /// Whether a requested type may be a struct.
    pub(crate) fn names_structs(&self) -> bool {
        !self.types.iter().all(|name| is_built_in_type(name))
    }

    /// A translation unit with no entry points. Its debug information has the requested types, and then the
    /// parameters of each kernel that is not in front.
    pub(crate) fn layout_unit(&self, prelude: &str, sources: &Sources) -> Result<Unit, Error> {
        let mut unit = self.declarations(prelude, sources, |_, _| String::new())?;
        let kernels = self.kernels.iter().enumerate().filter(|(_, it)| it.role != Role::Apart);
        let lists = kernels.map(|(i, _)| format!("cugraft_parameters_{i}"));
        let (mut members, mut uses) = (String::new(), String::new());
        for list in ["cugraft_pointers".into()].into_iter().chain(lists) {
            members += &format!("cugraft::Described<{list}> {list}_types;\n");
            uses += &format!("cugraft_all->{list}_types.use();\n");
        }
        unit.line(&format!("struct {ROOT} {{ {members} }};"));
        unit.line(&format!("CUGRAFT_PLAIN_KERNEL void cugraft_probe({ROOT}* cugraft_all) {{ {uses} }}"));
        Ok(unit)
    }

    /// The translation unit with the generated entry points.
    pub(crate) fn unit(&self, prelude: &str, sources: &Sources) -> Result<Unit, Error> {
        self.declarations(prelude, sources, |i, callee| {
            format!(
                "CUGRAFT_EXPORT auto {} = cugraft::describe<cugraft_named>(cugraft_parameters_{i}());\n\
                 CUGRAFT_ENTRY({}, cugraft_parameters_{i}, {}, {callee})",
                signature_symbol(i),
                self.entry_name(i),
                self.kernels[i].threads,
            )
        })
    }

    /// `entry` gives the code that follows each kernel's declarations, from its index and the function to
    /// call.
    fn declarations(
        &self,
        prelude: &str,
        sources: &Sources,
        entry: impl Fn(usize, &str) -> String,
    ) -> Result<Unit, Error> {
        let mut unit = self.opening(prelude, sources)?;
        let mut aliases = Vec::new();
        for (i, name) in self.types.iter().enumerate() {
            unit.checked(
                &format!("using cugraft_type_{i} = {};", spelling(name)?),
                Error::NoSuchType(name.clone()),
            );
            aliases.push(format!("cugraft_type_{i}"));
        }
        // Each is described as the target of a parameter, so that one which is a pointer stays one.
        let pointers = Vec::from_iter(aliases.iter().map(|alias| format!("{alias}*")));
        unit.line(&format!(
            "using cugraft_named = cugraft::List<{}>;\n\
             using cugraft_pointers = cugraft::List<{}>;\n\
             CUGRAFT_EXPORT auto {TYPES_SYMBOL} = cugraft::describe<cugraft_named>(cugraft_pointers());",
            aliases.join(", "),
            pointers.join(", ")
        ));
        for (i, Wanted { name, role, .. }) in self.kernels.iter().enumerate() {
            let (declared, list) = (format!("cugraft_declared_{i}"), format!("cugraft_parameters_{i}"));
            if let Role::Kernel | Role::Composed(_) = role {
                let missing = || Error::NoSuchKernel(name.clone());
                is_cpp_name(name).then_some(()).ok_or_else(missing)?;
                unit.checked(
                    &format!("using {declared} = decltype(cugraft::parameters({name}, 0));"),
                    missing(),
                );
            }
            let adapter = Adapter::new(&mut unit, i);
            let callee = match role {
                Role::Apart => continue,
                Role::Kernel => name.clone(),
                Role::Composed(forms) => adapter.call(name, &declared, forms)?,
                Role::Variable(form) => {
                    name.split("::").try_for_each(|part| identifier(part).map(drop))?;
                    adapter.variable(name, form)?
                }
                Role::Member { path, to, lanes } => adapter.member(name, path, (to, *lanes))?,
            };
            unit.line(&format!(
                "using {list} = decltype(cugraft::parameters({callee}, 0));\n{}",
                entry(i, &callee)
            ));
        }
        Ok(unit)
    }
}

pub(crate) const TYPES_SYMBOL: &str = "cugraft_types";

pub(crate) fn signature_symbol(index: usize) -> String {
    format!("cugraft_signature_{index}")
}

/// A type's name in C++.
pub(crate) fn spelling(name: &str) -> Result<&str, Error> {
    match name {
        "ulong" => Ok("unsigned long"),
        "longlong" => Ok("long long"),
        "ulonglong" => Ok("unsigned long long"),
        _ if is_cpp_name(name) => Ok(name),
        _ => Err(Error::NoSuchType(name.into())),
    }
}

/// Whether `name` is one of CUDA's numbers or vectors.
pub(crate) fn is_built_in_type(name: &str) -> bool {
    let name = name.strip_suffix("_16a").or(name.strip_suffix("_32a")).unwrap_or(name);
    let scalar = name.strip_suffix(['1', '2', '3', '4']).unwrap_or(name);
    let integer = scalar.strip_prefix('u').unwrap_or(scalar);
    ["void", "bool", "unsigned"].contains(&name)
        || ["float", "double"].contains(&scalar)
        || ["char", "short", "int", "long", "longlong"].contains(&integer)
}

/// Whether `name` can only be a name, with a namespace or template arguments, and never code.
fn is_cpp_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == ':')
        && name.chars().all(|c| c.is_alphanumeric() || "_:<>, -*".contains(c))
}
