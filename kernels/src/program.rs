//! A compiled program, and its form in the cache.

use std::collections::{BTreeSet, HashMap};

use crate::{
    Error, Family, Form, Parameter, Request, Sources, Type,
    hosted::unqualified,
    image::Image,
    layout::Layouts,
    request::{Role, TYPES_SYMBOL, Wanted, signature_symbol},
    usage::{Symbol, Usage, demangle},
};

/// What a compiler made of a translation unit.
pub(crate) struct Compiled {
    pub(crate) image: Vec<u8>,
    pub(crate) symbols: Vec<Symbol>,
    /// On a GPU, what the image was made from, and the symbols of the requested variables.
    pub(crate) ptx: Option<String>,
    pub(crate) variables: Vec<String>,
}

impl Compiled {
    /// It is a part of each key. Raise it when [`Self::into_entry`] changes.
    pub(crate) const ENTRY_FORMAT: &str = "3";

    /// Lines with what the image does not tell, a zero byte, and the image.
    pub(crate) fn into_entry(self, request: &Request, sources: &Sources) -> Result<Vec<u8>, Error> {
        if let Some(ptx) = self.ptx.as_ref().filter(|_| request.forms().any(Form::has_texture)) {
            check_textures(ptx, sources)?;
        }
        let has_mutable_globals = Image::parse(&self.image)?.has_mutable_globals(self.ptx.as_deref());
        let holds_back_output = self.ptx.is_some_and(|ptx| ptx.contains("vprintf"));
        let indices: HashMap<_, _> = self.symbols.iter().enumerate().map(|(i, it)| (&it.name, i)).collect();
        let usage = |index| Usage::of(indices.get(&request.entry_name(index)).copied(), &self.symbols);
        let usages: Vec<_> = (0..request.kernels.len()).map(usage).collect();
        let variables = self.variables.join(" ");
        let unset = unset_variables(request, &usages);
        // A GPU's compiler takes such a declaration for a definition, and the variable would be zeros.
        let declared = |name: &String| Some((name.clone(), sources.declared_only(unqualified(name))?));
        if let Some((name, place)) = unset.iter().find_map(declared) {
            return Err(Error::Undefined(name, place));
        }
        let unset = constants_among(unset, sources).join(" ");
        let mut text = format!("{has_mutable_globals}\n{holds_back_output}\n{variables}\n{unset}\n");
        text.extend(usages.iter().map(|usage| usage.to_line() + "\n"));
        Ok([text.as_bytes(), &[0], &self.image].concat())
    }
}

/// A scene's textures are not the hardware's, whose instructions would take their addresses for handles.
fn check_textures(ptx: &str, sources: &Sources) -> Result<(), Error> {
    if !ptx.split_whitespace().any(|word| ["tex.", "tld4.", "txq."].iter().any(|it| word.starts_with(it))) {
        return Ok(());
    }
    let is_hardwares = |word: &&str| {
        word.starts_with("tex")
            && ["Lod", "Grad", "Layered", "gather", "Cubemap"].iter().any(|it| word.ends_with(it))
    };
    let name = sources.words().find(is_hardwares).unwrap_or("tex");
    Err(Error::NoBackEndHas {
        what: format!("`{name}` for a scene's textures"),
        place: sources.first_use(name).unwrap_or_default(),
        remedy: "read them with tex1Dfetch, tex1D, tex2D or tex3D",
    })
}

/// The variables that kernels use, that start as zeros, and that the request does not set.
fn unset_variables(request: &Request, usages: &[Usage]) -> Vec<String> {
    let (mut used, mut set) = (BTreeSet::new(), BTreeSet::new());
    for (wanted, usage) in request.kernels.iter().zip(usages) {
        if let Role::Variable(_) = wanted.role { &mut set } else { &mut used }.extend(&usage.zero_variables);
    }
    used.difference(&set).map(|symbol| demangle(symbol)).filter(|name| !name.is_empty()).collect()
}

/// Those that are `__constant__` and have no initialiser.
fn constants_among(mut unset: Vec<String>, sources: &Sources) -> Vec<String> {
    if !unset.is_empty() {
        let constants = sources.constants_without_initialiser();
        unset.retain(|name| name.rsplit("::").next().is_some_and(|name| constants.contains(name)));
    }
    unset.sort();
    unset
}

/// A compiled kernel's entry point and signature.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name in the source.
    pub name: String,
    /// Which of the program's [images](Program::images) it is in.
    pub image: usize,
    /// The symbol of its generated entry point.
    pub entry: String,
    /// Its parameters, with each that has a [`Form`](crate::Form) taken apart.
    pub parameters: Vec<Parameter>,
    /// On a GPU, the symbol of the [variable](Request::variable) that it is for.
    pub variable: Option<String>,
    pub(crate) usage: Usage,
    /// The 64-bit words that its entry point takes.
    pub(crate) words: usize,
}

impl Kernel {
    /// Whether it could store an address that only this load of the program has: that of a function, a table
    /// of virtual functions, or memory from `new` or `malloc`.
    pub fn may_store_own_addresses(&self) -> bool {
        self.usage.has_own_addresses
    }

    /// Whether it uses a `__device__` or `__constant__` variable, whose address it could store too.
    pub fn uses_variables(&self) -> bool {
        self.usage.has_variables
    }

    /// The size of its `__shared__` variables, without the `extern` ones.
    pub fn static_shared_bytes(&self) -> u64 {
        self.usage.static_shared_bytes
    }

    /// Whether it uses an `extern __shared__` array.
    pub fn has_dynamic_shared(&self) -> bool {
        self.usage.has_dynamic_shared
    }
}

/// Compiled kernels, and what the compiler knows about them.
#[derive(Clone, Debug)]
pub struct Program {
    images: Vec<Vec<u8>>,
    kernels: Vec<Kernel>,
    types: Vec<Type>,
    has_mutable_globals: bool,
    holds_back_output: bool,
    unset_constants: Vec<String>,
    was_cached: bool,
    compiler: String,
}

impl Program {
    /// `entry` is from [`Compiled::into_entry`].
    pub(crate) fn read(
        mut entry: Vec<u8>,
        request: &Request,
        was_cached: bool,
        compiler: &str,
    ) -> Result<Self, Error> {
        let image = entry.split_off(entry.iter().position(|&byte| byte == 0).map_or(0, |end| end + 1));
        let text = String::from_utf8_lossy(&entry);
        let mut lines = text.lines();
        let has_mutable_globals = lines.next() == Some("true");
        let holds_back_output = lines.next() == Some("true");
        let mut symbols = lines.next().unwrap_or_default().split_whitespace();
        let unset_constants =
            lines.next().unwrap_or_default().split_whitespace().map(str::to_owned).collect();
        let file = Image::parse(&image)?;
        let kernel = |((index, Wanted { name, role, .. }), line): ((usize, &Wanted), &str)| {
            let parameters = file.facts(&signature_symbol(index), &request.types)?;
            let variable =
                if let Role::Variable(_) = role { symbols.next().map(str::to_owned) } else { None };
            Ok(Kernel {
                name: name.clone(),
                image: 0,
                entry: request.entry_name(index),
                words: 2 + parameters.len().max(1),
                parameters,
                variable,
                usage: Usage::from_line(line).ok_or_else(|| Error::system("read the cache", line))?,
            })
        };
        let kernels = request
            .kernels
            .iter()
            .enumerate()
            .zip(lines)
            .filter(|((_, it), _)| it.role != Role::Apart)
            .map(kernel)
            .collect::<Result<_, Error>>()?;
        let types = file.facts(TYPES_SYMBOL, &request.types)?.into_iter().map(|fact| fact.element).collect();
        Ok(Self {
            images: vec![image],
            kernels,
            types,
            has_mutable_globals,
            holds_back_output,
            unset_constants,
            was_cached,
            compiler: compiler.into(),
        })
    }

    /// For [`Compiler::shader`](crate::Compiler::shader).
    pub(crate) fn of_shader(image: Vec<u8>, entry: &str, words: usize, compiler: &str) -> Self {
        let kernel = Kernel {
            name: entry.into(),
            image: 0,
            entry: entry.into(),
            parameters: Vec::new(),
            variable: None,
            usage: Usage::default(),
            words,
        };
        Self {
            images: vec![image],
            kernels: vec![kernel],
            types: Vec::new(),
            has_mutable_globals: false,
            holds_back_output: false,
            unset_constants: Vec::new(),
            was_cached: false,
            compiler: compiler.into(),
        }
    }

    /// Puts the kernels in front, which were compiled apart, in the places that they have in `request`.
    pub(crate) fn add_front(&mut self, front: Self, request: &Request) {
        let places = request.kernels.iter().enumerate().filter(|(_, it)| it.role == Role::Apart);
        for ((place, _), kernel) in places.zip(front.kernels) {
            self.kernels.insert(place, Kernel { image: 1, ..kernel });
        }
        self.images.extend(front.images);
        self.was_cached &= front.was_cached;
    }

    /// Whether a kernel takes a struct, or a pointer to one.
    pub(crate) fn takes_structs(&self, request: &Request) -> bool {
        let is_struct = |it: &Parameter| it.element.family == Family::Other && !it.element.is_pointer;
        let wanted = request.kernels.iter().filter(|it| it.role != Role::Apart);
        self.kernels.iter().zip(wanted).any(|(kernel, wanted)| {
            // The first parameter of a variable's kernel is a struct of ours.
            kernel.parameters.iter().skip(matches!(wanted.role, Role::Variable(_)).into()).any(is_struct)
        })
    }

    /// Gives the structs their fields: those of the requested types, and then those of each kernel's
    /// parameters.
    pub(crate) fn add_layouts(&mut self, layouts: Vec<Layouts>) {
        let mut lists = layouts.into_iter();
        for (kind, fields) in self.types.iter_mut().zip(lists.next().unwrap_or_default()) {
            kind.fields = fields;
        }
        for (kernel, list) in self.kernels.iter_mut().zip(lists) {
            for (parameter, fields) in kernel.parameters.iter_mut().zip(list) {
                parameter.element.fields = fields;
            }
        }
    }

    /// Cubins from a GPU compiler; shared libraries, for [`CpuModule`](crate::CpuModule), from the CPU's. The
    /// first has the sources' variables.
    pub fn images(&self) -> &[Vec<u8>] {
        &self.images
    }

    /// The requested kernels, in the order of the request.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The requested types, in the order of the request.
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// Whether kernels could pass data through `__device__` variables, which no signature shows.
    pub fn has_mutable_globals(&self) -> bool {
        self.has_mutable_globals
    }

    /// Whether it calls `printf` on a GPU, whose text shows only when the host waits for the kernels.
    pub fn holds_back_output(&self) -> bool {
        self.holds_back_output
    }

    /// The `__constant__` variables that its kernels use, and that neither an initialiser nor the request
    /// sets.
    pub fn unset_constants(&self) -> &[String] {
        &self.unset_constants
    }

    /// The name and version of the compiler that took the sources.
    pub fn compiler(&self) -> &str {
        &self.compiler
    }

    /// Whether it came from the cache.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }
}
