//! A scene file's steps, as written.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::RowLayout;

use super::{
    argument::{ArgumentExpr, argument},
    node::{Node, Table},
};
use crate::{
    expression::Number,
    location::{Located, Location, Name},
};

#[derive(Clone, Debug)]
pub(crate) struct StepSpec {
    pub(crate) once: bool,
    pub(crate) work: StepKind,
    pub(crate) location: Location,
}

#[derive(Clone, Debug)]
pub(crate) enum StepKind {
    Launch(Box<LaunchSpec>),
    Repeat {
        times: Number,
        index: Option<Name>,
        body: LoopBody,
    },
    While {
        flag: Name,
        cap: Number,
        body: LoopBody,
    },
    If {
        condition: Number,
        then: Vec<StepSpec>,
        otherwise: Vec<StepSpec>,
    },
    Fill {
        buffer: Name,
        value: Vec<Number>,
    },
    Copy {
        from: Name,
        to: Name,
    },
    Use(UseSpec),
    /// Added for draws and plots, and never written.
    Convert(Box<Conversion>),
    /// Likewise, for a draw's doubles.
    Narrow(Box<NarrowSpec>),
}

/// The steps of a loop.
#[derive(Clone, Debug)]
pub(crate) struct LoopBody {
    pub(crate) steps: Vec<StepSpec>,
    /// Pairs of buffers that change places after each turn.
    pub(crate) swaps: Vec<[Name; 2]>,
}

#[derive(Clone, Debug)]
pub(crate) struct LaunchSpec {
    pub(crate) kernel: Name,
    /// In threads, or in blocks if `in_blocks`.
    pub(crate) extent: Vec<Number>,
    pub(crate) in_blocks: bool,
    pub(crate) block: Option<Vec<Number>>,
    pub(crate) args: Located<Vec<ArgumentExpr>>,
    pub(crate) shared_bytes: Option<Number>,
    pub(crate) waits_itself: bool,
}

/// From a member of each value in one buffer to numbers in another.
#[derive(Clone, Debug)]
pub(crate) struct Conversion {
    pub(crate) from: Name,
    pub(crate) path: Vec<String>,
    pub(crate) to: Name,
    /// For one value alone, its index in each.
    pub(crate) only: Option<(Number, u64)>,
}

/// From rows of doubles or wide integers to floats, less an offset and a scale.
#[derive(Clone, Debug)]
pub(crate) struct NarrowSpec {
    /// The buffer or the member, as the draw names it.
    pub(crate) written: String,
    pub(crate) from: Name,
    pub(crate) to: Name,
    /// The size of an element of `from`.
    pub(crate) element_bytes: u32,
    pub(crate) layout: RowLayout,
    /// Its index among the drawn arrays.
    pub(crate) array: usize,
    /// Whether the host is told where the rows lie.
    pub(crate) is_sampled: bool,
}

/// A reusable step. Its keys are checked by whichever it names.
#[derive(Clone, Debug)]
pub(crate) struct UseSpec {
    pub(crate) name: Name,
    pub(crate) keys: Vec<(Name, Vec<Number>)>,
}

impl StepSpec {
    /// The steps directly inside it.
    pub(crate) fn inner(&self) -> impl Iterator<Item = &Self> {
        let (first, second): (&[_], &[_]) = match &self.work {
            StepKind::Repeat { body, .. } | StepKind::While { body, .. } => (&body.steps, &[]),
            StepKind::If { then, otherwise, .. } => (then, otherwise),
            _ => (&[], &[]),
        };
        first.iter().chain(second)
    }

    /// Whether it, or a step inside it, makes this mesh and gives that scalars.
    pub(super) fn gives_scalars_to(&self, mesh: &str) -> bool {
        let StepKind::Use(UseSpec { keys, .. }) = &self.work else {
            return self.inner().any(|step| step.gives_scalars_to(mesh));
        };
        let values =
            |wanted: &str| keys.iter().find(|(key, _)| key.value == wanted).map(|(_, values)| values);
        values("scalars").is_some()
            && values("as").into_iter().flatten().any(|it| it.value.name() == Some(mesh))
    }
}

type Read = fn(&Table) -> Result<StepKind>;

/// Each kind of step: what messages call it, and its keys. The first of them marks the kind.
const KINDS: [(&str, &[&str], Read); 6] = [
    (
        "a step",
        &["kernel", "threads", "blocks", "block", "args", "shared_bytes", "waits_itself", "once"],
        launch,
    ),
    ("a repeat", &["repeat", "index", "swap", "steps", "once"], |table| {
        let times = table.required("repeat", Node::number)?;
        let index = table.optional("index", Node::text)?;
        Ok(StepKind::Repeat { times, index, body: body(table)? })
    }),
    ("a `while`", &["while", "cap", "swap", "steps", "once"], |table| {
        let flag = table.required("while", Node::text)?;
        let cap = table.required("cap", Node::number)?;
        Ok(StepKind::While { flag, cap, body: body(table)? })
    }),
    ("an `if`", &["if", "steps", "else", "once"], |table| {
        let condition = table.required("if", Node::number)?;
        Ok(StepKind::If { condition, then: steps(table)?, otherwise: table.each("else", step)? })
    }),
    ("a fill", &["fill", "value", "once"], |table| {
        let value = table.optional("value", |node| node.numbers(1, 4))?.unwrap_or_default();
        Ok(StepKind::Fill { buffer: table.required("fill", Node::text)?, value })
    }),
    ("a copy", &["copy", "to", "once"], |table| {
        Ok(StepKind::Copy {
            from: table.required("copy", Node::text)?,
            to: table.required("to", Node::text)?,
        })
    }),
];

pub(super) fn step(node: Node) -> Result<StepSpec> {
    let entries = node.entries()?;
    let find = |key| entries.iter().find(|entry| entry.key == key).copied();
    let work = match (find("use"), KINDS.iter().find(|(_, keys, _)| node.has_key(keys[0]))) {
        (Some(name), _) => {
            let others = entries.iter().filter(|entry| entry.key != "use" && entry.key != "once");
            let max = if name.text()?.value == "random" { 4 } else { 3 };
            let key = |entry: &Node| Ok((entry.name(), entry.numbers(1, max)?));
            StepKind::Use(UseSpec { name: name.text()?, keys: others.map(key).collect::<Result<_>>()? })
        }
        (None, Some((what, keys, read))) => read(&node.table(what, keys)?)?,
        (None, None) => {
            let known: Vec<_> = KINDS.iter().flat_map(|kind| kind.1).copied().chain(["use"]).collect();
            node.table("a step", &known)?;
            return Err(node.error("a step needs `kernel`, `use`, `repeat`, `while`, `if`, `fill` or `copy`"));
        }
    };
    Ok(StepSpec { once: find("once").map_or(Ok(false), Node::flag)?, work, location: node.location() })
}

fn steps(table: &Table) -> Result<Vec<StepSpec>> {
    table.required("steps", |_| table.each("steps", step))
}

fn body(table: &Table) -> Result<LoopBody> {
    let pair = |node: Node| match node.items()[..] {
        [first, second] => Ok([first.text()?, second.text()?]),
        _ => Err(node.error("`swap` takes two buffers, or a list of such pairs")),
    };
    let swaps = table.optional("swap", |node| match node.items() {
        pairs if pairs.iter().all(Node::is_list) => pairs.into_iter().map(pair).collect(),
        _ => Ok(vec![pair(node)?]),
    })?;
    Ok(LoopBody { steps: steps(table)?, swaps: swaps.unwrap_or_default() })
}

fn launch(table: &Table) -> Result<StepKind> {
    let kernel = table.required("kernel", Node::text)?;
    let dimensions = |key| table.optional(key, |node| node.numbers(1, 3));
    let (extent, in_blocks) = match (dimensions("threads")?, dimensions("blocks")?) {
        (Some(threads), None) => (threads, false),
        (None, Some(blocks)) => (blocks, true),
        (None, None) => return Err(Error::scene("a step needs `threads` or `blocks`").at(&kernel.location)),
        _ => {
            return Err(Error::scene("a step takes `threads` or `blocks`, not both")
                .at(&kernel.location)
                .with_help("the threads in each block are `block`; `threads` counts those of all blocks"));
        }
    };
    let location =
        table.optional("args", |node| Ok(node.location()))?.unwrap_or_else(|| kernel.location.clone());
    Ok(StepKind::Launch(Box::new(LaunchSpec {
        kernel,
        extent,
        in_blocks,
        block: dimensions("block")?,
        args: location.with(table.each("args", argument)?),
        shared_bytes: table.optional("shared_bytes", Node::number)?,
        waits_itself: table.optional("waits_itself", Node::flag)?.unwrap_or(false),
    })))
}
