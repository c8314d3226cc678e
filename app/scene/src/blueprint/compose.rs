//! Takes what a scene gives to a kernel or a variable apart: into a form for the compiler, and single words for the plan.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::{Edge, Form, Sampler};

use super::{declared::Declared, scope::Named, tasks::Lowering};
use crate::scene::{
    expression::Expression,
    file::{Name, Number},
    given::{Given, Texture, is_linear},
    text::Place,
};

/// One bit of a word says whether each is in the parameter block.
pub(super) const MOST_WORDS: usize = 64;
/// Named structs can hold each other, or themselves.
const MOST_FORMS: usize = 256;

/// One word of a launch. A name that is left in it is a buffer's.
#[derive(Clone)]
pub(super) struct Word {
    pub(super) number: Number,
    pub(super) view: View,
    /// What messages call it, where that is not its place in the list.
    pub(super) label: Option<String>,
}

/// How a buffer is seen.
#[derive(Clone, Copy, Default)]
pub(super) struct View {
    /// In the buffer's values, or with `counts_in_cast` in those that it is seen as.
    pub(super) offset: u64,
    pub(super) counts_in_cast: bool,
    /// An index into the request's types.
    pub(super) cast: Option<usize>,
}

impl From<Number> for Word {
    fn from(number: Number) -> Self {
        Self { number, view: View::default(), label: None }
    }
}

#[derive(Default)]
pub(super) struct Composed {
    pub(super) words: Vec<Word>,
    /// Where each form was written, in the order that the compiler counts them.
    pub(super) places: Vec<Place>,
}

impl Lowering<'_> {
    /// `label` names it in messages.
    pub(super) fn compose(&mut self, given: &Given, label: &str, all: &mut Composed) -> Result<Form> {
        let (file, place) = (self.scope.file, given.place());
        if all.places.len() == MOST_FORMS {
            return Err(Error::scene(format!(
                "a struct holds itself here, or there are over {MOST_FORMS} parts"
            ))
            .at(place)
            .with_help("a long array can come from a buffer"));
        }
        let name =
            if let Given::Plain(number) = given { number.value.name().unwrap_or_default() } else { "" };
        if let Some(Named::Struct(index)) = self.scope.named(name) {
            let named = &file.structs[index].1;
            if let Given::Plain(_) = named {
                return Err(
                    Error::scene(format!("struct `{name}` must be a table or a list")).at(named.place())
                );
            }
            return self.compose(named, label, all);
        }
        let components = self.scope.components(name);
        if !components.is_empty() {
            let items =
                components.into_iter().map(|it| Given::Plain(place.with(Expression::Name(it)))).collect();
            return self.compose(&Given::Items(place.with(items)), label, all);
        }
        all.places.push(place.clone());
        let mut word = |number, view| all.words.push(Word { number, view, label: Some(label.into()) });
        match given {
            Given::Plain(_) if let Some(Named::Texture(index)) = self.scope.named(name) => {
                let (buffer, sampler) = self.texture(&file.textures[index].1)?;
                word(buffer.argument(), View::default());
                Ok(Form::Texture(buffer.spelling(), sampler))
            }
            Given::Plain(number) => match self.address(number)? {
                Some((buffer, offset)) => {
                    word(buffer.argument(), View { offset, ..View::default() });
                    Ok(if name.is_empty() {
                        Form::Word
                    } else {
                        Form::Buffer(buffer.spelling(), buffer.count)
                    })
                }
                None if ["null", "nullptr", "NULL"].contains(&name) && !self.scope.has(name) => {
                    Ok(Form::Null)
                }
                None => self
                    .scope
                    .resolve(number)
                    .map(|number| word(number, View::default()))
                    .map(|()| Form::Word),
            },
            Given::Cast { to, address, is_outermost } => {
                let (buffer, offset) = self.address(address)?.ok_or_else(|| {
                    let name = place.with(address.value.as_offset().map_or("", |it| it.0).to_owned());
                    self.buffer(&name)
                        .err()
                        .filter(|_| !name.value.is_empty())
                        .unwrap_or(Error::scene("only a buffer can be cast").at(place))
                })?;
                word(
                    buffer.argument(),
                    View { offset, counts_in_cast: !is_outermost, cast: Some(self.type_named(to)) },
                );
                Ok(Form::Word)
            }
            Given::Fields(fields) => {
                let field = |(name, given): &(Name, Given)| {
                    Ok((
                        name.value.clone(),
                        self.compose(given, &format!("field `{}` of {label}", name.value), all)?,
                    ))
                };
                fields.value.iter().map(field).collect::<Result<_>>().map(Form::Fields)
            }
            Given::Items(items) => {
                let item = |(given, number)| self.compose(given, &format!("item {number} of {label}"), all);
                items.value.iter().zip(1..).map(item).collect::<Result<_>>().map(Form::Items)
            }
        }
    }

    /// The buffer and the offset, if it is a buffer's name or that plus a number.
    fn address(&self, number: &Number) -> Result<Option<(Declared, u64)>> {
        let Some((name, offset)) = number.value.as_offset() else { return Ok(None) };
        let Some(buffer) = self.find_buffer(&number.place.with(name.to_owned())) else { return Ok(None) };
        Ok(Some((buffer, self.scope.count(&number.place.with(offset), 0, "an offset")?)))
    }

    fn texture(&self, written: &Texture) -> Result<(Declared, Sampler)> {
        const EDGES: [(&str, Edge); 4] = [
            ("clamp", Edge::Clamp),
            ("wrap", Edge::Wrap),
            ("mirror", Edge::Mirror),
            ("border", Edge::Border),
        ];
        let (buffer, name) = (self.buffer(&written.buffer)?, &written.buffer);
        let wrong =
            |problem: String| Err(Error::scene(format!("buffer `{}` {problem}", name.value)).at(&name.place));
        if buffer.numeric().is_none_or(|it| it.dtype.ends_with('8')) {
            return wrong(format!(
                "holds {}, and a texture has floats or integers of up to 32 bits, or their vectors",
                buffer.kind()
            ));
        }
        let size: [u64; 3] = written
            .size
            .as_ref()
            .map_or(Ok([buffer.count, 1, 1]), |size| self.scope.dimensions(size, 1, "a texture's side"))?;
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
        (sampler.is_linear, sampler.is_normalised) =
            (is_linear(written.filter.as_ref())?, written.is_normalised);
        Ok((buffer, sampler))
    }
}
