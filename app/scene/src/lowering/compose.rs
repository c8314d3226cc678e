//! Takes what a scene gives to a kernel or a variable apart: into a form for the compiler, and single words
//! for the plan.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::{Edge, Form, Sampler};

use super::{
    addresses::{address, element_index, is_null},
    declared::DeclaredBuffer,
    pointers,
    state::Lowering,
    task::{ArgumentWord, PointerView},
};
use crate::{
    expression::Expression,
    file::{ArgumentExpr, TextureSpec, is_linear},
    location::{Location, Name},
    scope::Symbol,
};

/// Named structs can hold each other, or themselves.
const MAX_FORMS: usize = 256;

#[derive(Default)]
pub(super) struct Composed {
    pub(super) words: Vec<ArgumentWord>,
    /// The index of each word whose element is taken by value, and its buffer.
    pub(super) elements: Vec<(usize, DeclaredBuffer)>,
    /// Where each form was written, in the order that the compiler counts them.
    pub(super) locations: Vec<Location>,
}

/// `label` names it in messages.
pub(super) fn compose(
    lowering: &mut Lowering,
    given: &ArgumentExpr,
    label: &str,
    all: &mut Composed,
) -> Result<Form> {
    let file = lowering.scope.file;
    let location = given.location();
    if all.locations.len() == MAX_FORMS {
        return Err(Error::scene(format!("a struct holds itself here, or there are over {MAX_FORMS} parts"))
            .at(location)
            .with_help("a long array can come from a buffer"));
    }
    let name = given.name().unwrap_or_default();
    if let Some(Symbol::Struct(index)) = lowering.scope.named(name) {
        let named = &file.structs[index].1;
        if let ArgumentExpr::Plain(_) = named {
            return Err(
                Error::scene(format!("struct `{name}` must be a table or a list")).at(named.location())
            );
        }
        return compose(lowering, named, label, all);
    }
    let components = lowering.scope.components(name);
    if !components.is_empty() {
        let items = components
            .into_iter()
            .map(|it| ArgumentExpr::Plain(location.with(Expression::Name(it))))
            .collect();
        return compose(lowering, &ArgumentExpr::Items(location.with(items)), label, all);
    }
    all.locations.push(location.clone());
    let mut word = |number, view| all.words.push(ArgumentWord { number, view, label: Some(label.into()) });
    if let Some((buffer, view)) = address(lowering, given)? {
        let buffer = pointers::as_swapped(lowering, buffer)?;
        word(buffer.argument(), view);
        return Ok(if name.is_empty() { Form::Word } else { Form::Buffer(buffer.spelling(), buffer.count) });
    }
    match given {
        ArgumentExpr::Plain(_) if let Some(Symbol::Texture(index)) = lowering.scope.named(name) => {
            let (buffer, sampler) = texture(lowering, &file.textures[index].1)?;
            word(buffer.argument(), PointerView::default());
            Ok(Form::Texture(buffer.spelling(), sampler))
        }
        _ if is_null(lowering, given) => Ok(Form::Null),
        ArgumentExpr::Plain(number) => {
            word(lowering.scope.resolve(number)?, PointerView::default());
            Ok(Form::Word)
        }
        ArgumentExpr::Cast { .. } => unreachable!("a cast is an address"),
        ArgumentExpr::Element { buffer, index, path } => {
            let buffer = lowering.buffer(buffer)?;
            let offset = element_index(lowering, &buffer, index)?;
            let buffer = pointers::as_swapped(lowering, buffer)?;
            word(buffer.argument(), PointerView { offset, ..PointerView::default() });
            let form = Form::Element(buffer.spelling(), path.clone());
            all.elements.push((all.words.len() - 1, buffer));
            Ok(form)
        }
        ArgumentExpr::Fields(fields) => {
            let field = |(name, given): &(Name, ArgumentExpr)| {
                Ok((
                    name.value.clone(),
                    compose(lowering, given, &format!("field `{}` of {label}", name.value), all)?,
                ))
            };
            fields.value.iter().map(field).collect::<Result<_>>().map(Form::Fields)
        }
        ArgumentExpr::Items(items) => {
            let item = |(given, number)| compose(lowering, given, &format!("item {number} of {label}"), all);
            items.value.iter().zip(1..).map(item).collect::<Result<_>>().map(Form::Items)
        }
    }
}

fn texture(lowering: &Lowering, written: &TextureSpec) -> Result<(DeclaredBuffer, Sampler)> {
    const EDGES: [(&str, Edge); 4] =
        [("clamp", Edge::Clamp), ("wrap", Edge::Wrap), ("mirror", Edge::Mirror), ("border", Edge::Border)];
    let buffer = lowering.buffer(&written.buffer)?;
    let name = &written.buffer;
    let wrong =
        |problem: String| Err(Error::scene(format!("buffer `{}` {problem}", name.value)).at(&name.location));
    if buffer.numeric().is_none_or(|it| it.dtype.ends_with('8')) {
        return wrong(format!(
            "holds {}, and a texture has floats or integers of up to 32 bits, or their vectors",
            buffer.kind()
        ));
    }
    let size: [u64; 3] = written
        .size
        .as_ref()
        .map_or(Ok([buffer.count, 1, 1]), |size| lowering.scope.dimensions(size, 1, "a texture's side"))?;
    let texels = size.iter().fold(1u64, |all, &side| all.saturating_mul(side));
    if texels > buffer.count || size.iter().any(|&side| side >= 1 << 30) {
        return wrong(format!(
            "holds {}, and the texture has {texels} texels; a side is below 2³⁰",
            buffer.count
        ));
    }
    let mut sampler = Sampler::new(size.map(|side| side as u32));
    sampler.edge =
        written.address.as_ref().map_or(Ok(sampler.edge), |it| it.one_of("address mode", &EDGES))?;
    sampler.is_linear = is_linear(written.filter.as_ref())?;
    sampler.is_normalised = written.is_normalised;
    Ok((buffer, sampler))
}
