//! What a scene gives to a kernel's parameter or to a variable, as written.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    expression::Expression,
    file::{Name, Number},
    node::Node,
    text::{Place, Placed},
};

#[derive(Clone, Debug)]
pub enum Given {
    /// A number, or a name of anything, or a buffer plus a number.
    Plain(Number),
    /// A buffer seen as another type. `is_outermost` says that its offset still counts in the buffer's own type.
    Cast {
        to: Name,
        address: Number,
        is_outermost: bool,
    },
    Fields(Placed<Vec<(Name, Given)>>),
    Items(Placed<Vec<Given>>),
}

impl Given {
    pub fn place(&self) -> &Place {
        match self {
            Self::Plain(address) | Self::Cast { address, .. } => &address.place,
            Self::Fields(fields) => &fields.place,
            Self::Items(items) => &items.place,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Texture {
    pub buffer: Name,
    pub size: Option<Vec<Number>>,
    pub filter: Option<Name>,
    pub address: Option<Name>,
    pub is_normalised: bool,
}

pub(super) fn texture(node: Node) -> Result<Texture> {
    let table = node.table("a texture", &["buffer", "size", "filter", "address", "normalised"])?;
    Ok(Texture {
        buffer: table.required("buffer", Node::text)?,
        size: table.optional("size", |node| node.numbers(1, 3))?,
        filter: table.optional("filter", Node::text)?,
        address: table.optional("address", Node::text)?,
        is_normalised: table.optional("normalised", Node::flag)?.unwrap_or(false),
    })
}

pub(super) fn given(node: Node) -> Result<Given> {
    let place = node.place();
    if node.is_table() {
        let field = |entry: Node| Ok((entry.name(), given(entry)?));
        return Ok(Given::Fields(place.with(node.entries()?.into_iter().map(field).collect::<Result<_>>()?)));
    }
    if node.is_list() {
        return Ok(Given::Items(place.with(node.items().into_iter().map(given).collect::<Result<_>>()?)));
    }
    match node.text() {
        Ok(text) => from_text(text.value.trim(), &place).map_err(|error| error.at(&place)),
        Err(_) => node.number().map(Given::Plain),
    }
}

/// Pointers are written as in C: `values + n`, `&values[n]`, `(float*)values + n` and `(float*)(values + n)`.
fn from_text(text: &str, place: &Place) -> Result<Given> {
    let address = |text: &str| {
        let element = text.strip_prefix('&').and_then(|it| it.strip_suffix(']')?.split_once('['));
        let text = element.map_or(text.into(), |(buffer, index)| format!("{buffer} + ({index})"));
        Expression::parse_at(&text, place).map(|it| place.with(it))
    };
    let cast = text.strip_prefix('(').and_then(|it| it.split_once(')'));
    let Some((to, rest)) = cast.and_then(|(to, rest)| Some((to.trim().strip_suffix('*')?, rest.trim())))
    else {
        return address(text).map(Given::Plain);
    };
    let inside =
        rest.strip_prefix('(').map(|it| it.strip_suffix(')').filter(|it| Expression::parse(it).is_ok()));
    if inside == Some(None) {
        return Err(Error::scene(format!("`{text}` has an offset both inside its cast and after it"))
            .with_help("give one"));
    }
    let to = place.with(to.strip_prefix("const ").unwrap_or(to).trim().to_owned());
    Ok(Given::Cast { to, address: address(rest)?, is_outermost: rest.starts_with(['(', '&']) })
}

/// Whether a texture's or an image's `filter` blends its cells.
pub fn is_linear(filter: Option<&Name>) -> Result<bool> {
    filter.map_or(Ok(true), |it| it.one_of("filter", &[("linear", true), ("point", false)]))
}
