//! A scene file's steps, as written.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    file::{Name, Number},
    given::{Given, given},
    node::{Node, Table},
    text::{Place, Placed},
};

#[derive(Clone, Debug)]
pub struct Step {
    pub once: bool,
    pub work: Work,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Work {
    Launch(Box<Launch>),
    Repeat {
        times: Number,
        index: Option<Name>,
        body: Body,
    },
    While {
        flag: Name,
        cap: Number,
        body: Body,
    },
    If {
        condition: Number,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    Fill {
        buffer: Name,
        value: Vec<Number>,
    },
    Copy {
        from: Name,
        to: Name,
    },
    Use(Use),
    /// Added for draws and plots, and never written.
    Convert(Box<Conversion>),
}

/// The steps of a loop.
#[derive(Clone, Debug)]
pub struct Body {
    pub steps: Vec<Step>,
    /// Pairs of buffers that change places after each turn.
    pub swaps: Vec<[Name; 2]>,
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub kernel: Name,
    /// In threads, or in blocks if `in_blocks`.
    pub extent: Vec<Number>,
    pub in_blocks: bool,
    pub block: Option<Vec<Number>>,
    pub args: Placed<Vec<Given>>,
    pub shared_bytes: Option<Number>,
}

/// From a member of each value in one buffer to numbers in another.
#[derive(Clone, Debug)]
pub struct Conversion {
    pub from: Name,
    pub path: Vec<String>,
    pub to: Name,
    /// For one value alone, its index in each.
    pub only: Option<(Number, u64)>,
}

/// A reusable step. Its keys are checked by whichever it names.
#[derive(Clone, Debug)]
pub struct Use {
    pub name: Name,
    pub keys: Vec<(Name, Vec<Number>)>,
}

impl Step {
    /// The steps directly inside it.
    pub fn inner(&self) -> impl Iterator<Item = &Self> {
        let (first, second): (&[_], &[_]) = match &self.work {
            Work::Repeat { body, .. } | Work::While { body, .. } => (&body.steps, &[]),
            Work::If { then, otherwise, .. } => (then, otherwise),
            _ => (&[], &[]),
        };
        first.iter().chain(second)
    }
}

type Read = fn(&Table) -> Result<Work>;

/// Each kind of step: what messages call it, and its keys. The first of them marks the kind.
const KINDS: [(&str, &[&str], Read); 6] = [
    ("a step", &["kernel", "threads", "blocks", "block", "args", "shared_bytes", "once"], launch),
    ("a repeat", &["repeat", "index", "swap", "steps", "once"], |table| {
        let (times, index) = (table.required("repeat", Node::number)?, table.optional("index", Node::text)?);
        Ok(Work::Repeat { times, index, body: body(table)? })
    }),
    ("a `while`", &["while", "cap", "swap", "steps", "once"], |table| {
        let (flag, cap) = (table.required("while", Node::text)?, table.required("cap", Node::number)?);
        Ok(Work::While { flag, cap, body: body(table)? })
    }),
    ("an `if`", &["if", "steps", "else", "once"], |table| {
        let condition = table.required("if", Node::number)?;
        Ok(Work::If { condition, then: steps(table)?, otherwise: table.each("else", step)? })
    }),
    ("a fill", &["fill", "value", "once"], |table| {
        let value = table.optional("value", |node| node.numbers(1, 4))?.unwrap_or_default();
        Ok(Work::Fill { buffer: table.required("fill", Node::text)?, value })
    }),
    ("a copy", &["copy", "to", "once"], |table| {
        Ok(Work::Copy { from: table.required("copy", Node::text)?, to: table.required("to", Node::text)? })
    }),
];

pub(super) fn step(node: Node) -> Result<Step> {
    let entries = node.entries()?;
    let find = |key| entries.iter().find(|entry| entry.key == key).copied();
    let work = match (find("use"), KINDS.iter().find(|(_, keys, _)| node.has_key(keys[0]))) {
        (Some(name), _) => {
            let others = entries.iter().filter(|entry| entry.key != "use" && entry.key != "once");
            let most = if name.text()?.value == "random" { 4 } else { 3 };
            let key = |entry: &Node| Ok((entry.name(), entry.numbers(1, most)?));
            Work::Use(Use { name: name.text()?, keys: others.map(key).collect::<Result<_>>()? })
        }
        (None, Some((what, keys, read))) => read(&node.table(what, keys)?)?,
        (None, None) => {
            let known: Vec<_> = KINDS.iter().flat_map(|kind| kind.1).copied().chain(["use"]).collect();
            node.table("a step", &known)?;
            return Err(node.error("a step needs `kernel`, `use`, `repeat`, `while`, `if`, `fill` or `copy`"));
        }
    };
    Ok(Step { once: find("once").map_or(Ok(false), Node::flag)?, work, place: node.place() })
}

fn steps(table: &Table) -> Result<Vec<Step>> {
    table.required("steps", |_| table.each("steps", step))
}

fn body(table: &Table) -> Result<Body> {
    let pair = |node: Node| match node.items()[..] {
        [first, second] => Ok([first.text()?, second.text()?]),
        _ => Err(node.error("`swap` takes two buffers, or a list of such pairs")),
    };
    let swaps = table.optional("swap", |node| match node.items() {
        pairs if pairs.iter().all(Node::is_list) => pairs.into_iter().map(pair).collect(),
        _ => Ok(vec![pair(node)?]),
    })?;
    Ok(Body { steps: steps(table)?, swaps: swaps.unwrap_or_default() })
}

fn launch(table: &Table) -> Result<Work> {
    let kernel = table.required("kernel", Node::text)?;
    let dimensions = |key| table.optional(key, |node| node.numbers(1, 3));
    let (extent, in_blocks) = match (dimensions("threads")?, dimensions("blocks")?) {
        (Some(threads), None) => (threads, false),
        (None, Some(blocks)) => (blocks, true),
        (None, None) => return Err(Error::scene("a step needs `threads` or `blocks`").at(&kernel.place)),
        _ => {
            return Err(Error::scene("a step takes `threads` or `blocks`, not both")
                .at(&kernel.place)
                .with_help("the threads in each block are `block`; `threads` counts those of all blocks"));
        }
    };
    let place = table.optional("args", |node| Ok(node.place()))?.unwrap_or_else(|| kernel.place.clone());
    Ok(Work::Launch(Box::new(Launch {
        kernel,
        extent,
        in_blocks,
        block: dimensions("block")?,
        args: place.with(table.each("args", given)?),
        shared_bytes: table.optional("shared_bytes", Node::number)?,
    })))
}
