//! What a scene gives to a kernel's parameter or to a variable, as written.

use cugraft_error::{Error, ErrorExt, Result};

use super::node::Node;
use crate::{
    expression::{Number, parse_expression, parse_expression_at},
    location::{Located, Location, Name},
    pointer_type::PointerType,
};

#[derive(Clone, Debug)]
pub(crate) enum ArgumentExpr {
    /// A number, or a name of anything, or a buffer plus a number.
    Plain(Number),
    /// A buffer seen as another type. `is_outermost` says that its offset still counts in the buffer's own
    /// type.
    Cast {
        to: Name,
        address: Number,
        is_outermost: bool,
    },
    /// The value of a buffer's element, or of the member that `path` leads to.
    Element {
        buffer: Name,
        index: Number,
        path: Vec<String>,
    },
    Fields(Located<Vec<(Name, ArgumentExpr)>>),
    Items(Located<Vec<ArgumentExpr>>),
}

impl ArgumentExpr {
    /// The name that it is, if it is only that.
    pub(crate) fn name(&self) -> Option<&str> {
        let Self::Plain(number) = self else { return None };
        number.value.name()
    }

    pub(crate) fn location(&self) -> &Location {
        match self {
            Self::Plain(address) | Self::Cast { address, .. } => &address.location,
            Self::Element { buffer, .. } => &buffer.location,
            Self::Fields(fields) => &fields.location,
            Self::Items(items) => &items.location,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TextureSpec {
    pub(crate) buffer: Name,
    pub(crate) size: Option<Vec<Number>>,
    pub(crate) filter: Option<Name>,
    pub(crate) address: Option<Name>,
    pub(crate) is_normalised: bool,
}

pub(super) fn texture(node: Node) -> Result<TextureSpec> {
    let table = node.table("a texture", &["buffer", "size", "filter", "address", "normalised"])?;
    Ok(TextureSpec {
        buffer: table.required("buffer", Node::text)?,
        size: table.optional("size", |node| node.numbers(1, 3))?,
        filter: table.optional("filter", Node::text)?,
        address: table.optional("address", Node::text)?,
        is_normalised: table.optional("normalised", Node::flag)?.unwrap_or(false),
    })
}

pub(super) fn argument(node: Node) -> Result<ArgumentExpr> {
    let location = node.location();
    if node.is_table() {
        let field = |entry: Node| Ok((entry.name(), argument(entry)?));
        return Ok(ArgumentExpr::Fields(
            location.with(node.entries()?.into_iter().map(field).collect::<Result<_>>()?),
        ));
    }
    if node.is_list() {
        return Ok(ArgumentExpr::Items(
            location.with(node.items().into_iter().map(argument).collect::<Result<_>>()?),
        ));
    }
    match node.text() {
        Ok(text) => from_text(text.value.trim(), &location).map_err(|error| error.at(&location)),
        Err(_) => node.number().map(ArgumentExpr::Plain),
    }
}

/// Pointers are written as in C: `values + n`, `&values[n]`, `(float*)values + n` and `(float*)(values + n)`.
fn from_text(text: &str, location: &Location) -> Result<ArgumentExpr> {
    if let Some((buffer, index, path)) = split_element(text) {
        return Ok(ArgumentExpr::Element {
            buffer: location.with(buffer.into()),
            index: location.with(parse_expression_at(index, location)?),
            path: path.split('.').skip(1).map(str::to_owned).collect(),
        });
    }
    let address = |text: &str| {
        let element = text.strip_prefix('&').and_then(|it| it.strip_suffix(']')?.split_once('['));
        let text = element.map_or(text.into(), |(buffer, index)| format!("{buffer} + ({index})"));
        parse_expression_at(&text, location).map(|it| location.with(it))
    };
    let cast = text.strip_prefix('(').and_then(|it| it.split_once(')'));
    let Some((to, rest)) = cast.and_then(|(to, rest)| Some((to.trim().strip_suffix('*')?, rest.trim())))
    else {
        return address(text).map(ArgumentExpr::Plain);
    };
    let inside =
        rest.strip_prefix('(').map(|it| it.strip_suffix(')').filter(|it| parse_expression(it).is_ok()));
    if inside == Some(None) {
        return Err(Error::scene(format!("`{text}` has an offset both inside its cast and after it"))
            .with_help("give one"));
    }
    let to = match PointerType::named(to) {
        Some(pointer) => pointer.spelling(),
        None => to.strip_prefix("const ").unwrap_or(to).trim().to_owned(),
    };
    let to = location.with(to);
    Ok(ArgumentExpr::Cast { to, address: address(rest)?, is_outermost: rest.starts_with(['(', '&']) })
}

/// The three parts of a text such as `bodies[i].mass`.
fn split_element(text: &str) -> Option<(&str, &str, &str)> {
    let is_dotted = |it: &str| it.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
    let (buffer, rest) = text.split_once('[')?;
    let (index, path) = rest.split_once(']')?;
    let is_path = path.is_empty() || path.starts_with('.') && is_dotted(path);
    (!buffer.is_empty() && is_dotted(buffer) && is_path).then_some((buffer, index, path))
}

/// Whether a texture's or an image's `filter` blends its cells.
pub(crate) fn is_linear(filter: Option<&Name>) -> Result<bool> {
    filter.map_or(Ok(true), |it| it.one_of("filter", &[("linear", true), ("point", false)]))
}
