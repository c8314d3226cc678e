//! A compiled program, and its form in the cache.

use std::{collections::HashMap, sync::Arc};

use crate::{
    Error, Family, Field, Parameter, Request, Type,
    image::Image,
    request::{Role, TYPES_SYMBOL, Wanted, signature_symbol},
    usage::{Symbol, Usage},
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
    /// Lines with what the image does not tell, a zero byte, and the image.
    pub(crate) fn into_entry(self, request: &Request) -> Result<Vec<u8>, Error> {
        let has_mutable_globals = Image::parse(&self.image)?.has_mutable_globals(self.ptx.as_deref());
        let holds_back_output = self.ptx.is_some_and(|ptx| ptx.contains("vprintf"));
        let mut text = format!("{has_mutable_globals}\n{holds_back_output}\n{}\n", self.variables.join(" "));
        for index in 0..request.kernels.len() {
            text += &Usage::of(&request.entry_name(index), &self.symbols).to_line();
            text.push('\n');
        }
        Ok([text.as_bytes(), &[0], &self.image].concat())
    }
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
}

impl Kernel {
    /// Whether it could store an address that only this load of the program has: that of a function, a table
    /// of virtual functions, a variable, or memory from `new` or `malloc`.
    pub fn may_store_own_addresses(&self) -> bool {
        self.usage.has_own_addresses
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
    was_cached: bool,
}

impl Program {
    /// `entry` is from [`Compiled::into_entry`].
    pub(crate) fn read(mut entry: Vec<u8>, request: &Request, was_cached: bool) -> Result<Self, Error> {
        let image = entry.split_off(entry.iter().position(|&byte| byte == 0).map_or(0, |end| end + 1));
        let text = String::from_utf8_lossy(&entry);
        let mut lines = text.lines();
        let has_mutable_globals = lines.next() == Some("true");
        let holds_back_output = lines.next() == Some("true");
        let mut symbols = lines.next().unwrap_or_default().split_whitespace();
        let file = Image::parse(&image)?;
        let kernel = |((index, Wanted { name, role, .. }), line): ((usize, &Wanted), &str)| {
            let parameters = file.facts(&signature_symbol(index), &request.types)?;
            let variable =
                if let Role::Variable(_) = role { symbols.next().map(str::to_owned) } else { None };
            Ok(Kernel {
                name: name.clone(),
                image: 0,
                entry: request.entry_name(index),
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
        Ok(Self { images: vec![image], kernels, types, has_mutable_globals, holds_back_output, was_cached })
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

    /// Gives each named struct its fields, wherever it appears.
    pub(crate) fn add_layouts<'a>(&mut self, layouts: impl Iterator<Item = (&'a String, Vec<Field>)>) {
        let layouts: HashMap<_, Arc<[Field]>> = layouts.map(|(name, fields)| (name, fields.into())).collect();
        let parameters = self.kernels.iter_mut().flat_map(|kernel| &mut kernel.parameters);
        let types = self.types.iter_mut().chain(parameters.map(|parameter| &mut parameter.element));
        for kind in types.filter(|kind| kind.family == Family::Other) {
            kind.fields = kind.name.as_ref().and_then(|name| layouts.get(name)).cloned();
        }
    }

    /// Cubins from a GPU compiler; shared libraries, for [`CpuModule`](crate::CpuModule), from the CPU's. The first has the sources' variables.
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

    /// Whether it came from the cache.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }
}
