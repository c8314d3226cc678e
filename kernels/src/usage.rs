//! What each kernel uses besides its arguments, found by following references between compiled symbols.

use std::collections::{HashMap, HashSet};

/// A function or a variable of a compiled file.
#[derive(Default)]
pub(crate) struct Symbol {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// The indices of the symbols that it calls.
    pub(crate) calls: Vec<usize>,
    /// The indices of the symbols that it reads, writes or takes the address of.
    pub(crate) mentions: Vec<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Function,
    /// A `__device__` or `__constant__` variable, and whether it starts as zeros.
    Variable {
        is_zero: bool,
    },
    /// A `__shared__` variable, and its size.
    Shared(u64),
    /// An `extern __shared__` array.
    DynamicShared,
    /// The compiler's data, or cugraft's.
    #[default]
    Other,
}

/// `malloc`, `new` and `new[]`.
const ALLOCATORS: [&str; 3] = ["malloc", "_Znwm", "_Znam"];

/// What the code behind one entry point uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    pub(crate) static_shared_bytes: u64,
    pub(crate) has_dynamic_shared: bool,
    /// Whether it has the address of a function, of a table of virtual functions or of memory from the heap.
    pub(crate) has_own_addresses: bool,
    /// Whether it uses a `__device__` or `__constant__` variable.
    pub(crate) has_variables: bool,
    /// The symbols of its variables that start as zeros. The cache does not keep them.
    pub(crate) zero_variables: Vec<String>,
}

impl Usage {
    /// `entry` is an index into `symbols`. A kernel that is compiled apart has none.
    pub(crate) fn of(entry: Option<usize>, symbols: &[Symbol]) -> Self {
        let is_users_function = |it: &Symbol| it.kind == Kind::Function && is_the_users(&it.name);
        let mut usage = Self::default();
        for index in reachable(entry, symbols) {
            let Symbol { name, kind, mentions, .. } = &symbols[index];
            usage.has_own_addresses |= ALLOCATORS.contains(&name.as_str())
                || name.starts_with("_ZTV")
                || mentions.iter().map(|&it| &symbols[it]).any(is_users_function);
            usage.has_variables |= matches!(kind, Kind::Variable { .. });
            match kind {
                Kind::Variable { is_zero: true } => usage.zero_variables.push(name.clone()),
                Kind::Shared(bytes) => usage.static_shared_bytes += bytes,
                Kind::DynamicShared => usage.has_dynamic_shared = true,
                _ => {}
            }
        }
        usage
    }

    /// The usage as the cache keeps it.
    pub(crate) fn to_line(&self) -> String {
        let Self { static_shared_bytes, has_dynamic_shared, has_own_addresses, has_variables, .. } = self;
        format!("{static_shared_bytes} {has_dynamic_shared} {has_own_addresses} {has_variables}")
    }

    pub(crate) fn from_line(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        Some(Self {
            static_shared_bytes: words.next()?.parse().ok()?,
            has_dynamic_shared: words.next()?.parse().ok()?,
            has_own_addresses: words.next()?.parse().ok()?,
            has_variables: words.next()?.parse().ok()?,
            zero_variables: Vec::new(),
        })
    }
}

/// The indices of `roots`, and of all that they call or mention, directly or not.
pub(crate) fn reachable(roots: impl IntoIterator<Item = usize>, symbols: &[Symbol]) -> HashSet<usize> {
    let mut seen = HashSet::new();
    let mut pending = Vec::from_iter(roots);
    while let Some(index) = pending.pop() {
        if seen.insert(index) {
            pending.extend(symbols[index].calls.iter().chain(&symbols[index].mentions));
        }
    }
    seen
}

/// Whether a variable's symbol is the user's, and not our data, a literal, a table of NVRTC's or start-up
/// code's.
pub(crate) fn is_the_users(symbol: &str) -> bool {
    #[rustfmt::skip]
    const OTHERS: &[&str] = &[
        "cugraft_", "_ZN7cugraft", "$", ".L", "__unnamed", "__cudart_", "__const", "completed.",
        "__dso_handle", "__TMC_END__", "DW.ref.", "_ZL9threadIdx", "_ZL8blockIdx",
        "_ZL8blockDim", "_ZL7gridDim",
    ];
    !OTHERS.iter().any(|prefix| symbol.starts_with(prefix))
}

/// A variable's or a function's name with its namespaces, such as `sim::scale`.
pub(crate) fn demangle(symbol: &str) -> String {
    let Some(mut rest) = symbol.strip_prefix("_ZN").or(symbol.strip_prefix("_Z")) else {
        return symbol.into();
    };
    let is_nested = symbol.starts_with("_ZN");
    let mut parts = Vec::new();
    // What follows a function's name are its parameters.
    while is_nested || parts.is_empty() {
        // `L` marks a static and `K` a `const` method, and each name has its length before it.
        let counted = rest.trim_start_matches(['K', 'L']);
        let (length, named) = counted.split_at(counted.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        let Some((name, after)) = length.parse().ok().and_then(|it| named.split_at_checked(it)) else {
            break;
        };
        if !name.starts_with("_INTERNAL") && !name.starts_with("_GLOBAL__N") {
            parts.push(name);
        }
        rest = after;
    }
    parts.join("::")
}

/// The symbols of a PTX module.
pub(crate) fn symbols_of_ptx(ptx: &str) -> Vec<Symbol> {
    let lines = || ptx.lines().map(|line| line.split("//").next().unwrap_or_default().trim());
    let mut symbols = Vec::new();
    let mut indices = HashMap::new();
    for (name, kind) in lines().filter_map(declaration) {
        indices.entry(name).or_insert_with(|| {
            symbols.push(Symbol { name: name.into(), kind, ..Symbol::default() });
            symbols.len() - 1
        });
    }
    let mut function = None;
    for line in lines() {
        let owner = match declaration(line) {
            Some((name, Kind::Function)) => Some(*function.insert(indices[name])),
            Some((name, _)) => Some(indices[name]),
            None if line.starts_with('.') => None,
            None => function,
        };
        let Some(owner) = owner else { continue };
        for other in ptx_words(line).filter_map(|word| indices.get(word).copied()).filter(|&it| it != owner) {
            let is_call = symbols[other].kind == Kind::Function && !line.starts_with(['.', 'm']);
            let symbol = &mut symbols[owner];
            if is_call { &mut symbol.calls } else { &mut symbol.mentions }.push(other);
        }
    }
    symbols
}

fn ptx_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && !"_$.%".contains(c)).filter(|word| !word.is_empty())
}

/// The function or variable that a line of PTX declares.
fn declaration(line: &str) -> Option<(&str, Kind)> {
    if !line.starts_with('.') {
        return None;
    }
    let is_linkage = |word: &&str| [".visible", ".extern", ".weak", ".common"].contains(word);
    let is_name = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
    let space = ptx_words(line).find(|word| !is_linkage(word))?;
    let name = ptx_words(line).filter(is_name).find(|word| !word.starts_with("func_retval"))?;
    let kind = match space {
        ".entry" | ".func" => Kind::Function,
        ".shared" if line.starts_with(".extern") => Kind::DynamicShared,
        ".shared" => {
            let bits = ptx_words(line).find_map(|word| word.strip_prefix('.')?.get(1..)?.parse::<u64>().ok());
            let count = line.split(['[', ']']).nth(1).and_then(|count| count.parse().ok());
            Kind::Shared(bits.unwrap_or(8) / 8 * count.unwrap_or(1))
        }
        ".global" | ".const" if is_the_users(name) => Kind::Variable { is_zero: !line.contains('=') },
        ".global" | ".const" => Kind::Other,
        _ => return None,
    };
    Some((name, kind))
}
