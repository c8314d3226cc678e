//! A scene file's parameters, as written. A vector or a colour is a parameter for each component.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::colour;

use super::{
    expression::{Expression, Value},
    file::{Name, Number},
    node::Node,
    text::Place,
};

/// What follows a vector's name and a dot.
pub const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Real,
    Whole,
    Flag,
    /// A component in linear light.
    Colour,
}

const KINDS: [(&str, Kind); 5] = [
    ("float", Kind::Real),
    ("int", Kind::Whole),
    ("bool", Kind::Flag),
    ("colour", Kind::Colour),
    ("color", Kind::Colour),
];

#[derive(Clone, Debug)]
pub struct Param {
    pub kind: Kind,
    pub default: Number,
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub is_logarithmic: bool,
    /// If there are any, its value is an index into them.
    pub choices: Vec<String>,
    /// The vector or colour that it is a component of.
    pub whole: Option<Name>,
}

impl Param {
    fn of(kind: Kind, default: Number) -> Self {
        Self { kind, default, min: None, max: None, is_logarithmic: false, choices: Vec::new(), whole: None }
    }
}

pub(super) fn params(name: &Name, node: Node) -> Result<Vec<(Name, Param)>> {
    if node.has_key("choices") {
        return Ok(vec![(name.clone(), with_choices(node)?)]);
    }
    let table = node
        .is_table()
        .then(|| node.table("a parameter", &["default", "min", "max", "type", "log", "choices"]))
        .transpose()?;
    let default = table.as_ref().map_or(Ok(node), |table| table.required("default", Ok))?;
    let (kind, defaults) = match default.text() {
        Ok(text) if text.value.starts_with('#') => (Kind::Colour, css_colour(&text.value, &text.place)?),
        _ if default.is_list() => (Kind::Real, default.numbers(2, 4)?),
        _ => (if default.flag().is_ok() { Kind::Flag } else { Kind::Real }, vec![default.number()?]),
    };
    let mut param = Param::of(kind, defaults[0].clone());
    if let Some(table) = table {
        if let Some(written) = table.optional("type", Node::text)? {
            param.kind = written.one_of("type of parameter", &KINDS)?;
        }
        (param.min, param.max) = (table.optional("min", Node::number)?, table.optional("max", Node::number)?);
        param.is_logarithmic = table.optional("log", Node::flag)?.unwrap_or(false);
    }
    if (param.kind == Kind::Colour && defaults.len() != 3)
        || (param.kind == Kind::Flag && defaults.len() != 1)
    {
        return Err(
            default.error("a colour is such as \"#ff8800\" or three numbers, and a bool is true or false")
        );
    }
    if defaults.len() == 1 {
        return Ok(vec![(name.clone(), param)]);
    }
    let component = |(default, part)| {
        (
            name.place.with(format!("{}.{part}", name.value)),
            Param { default, whole: Some(name.clone()), ..param.clone() },
        )
    };
    Ok(defaults.into_iter().zip(COMPONENTS).map(component).collect())
}

fn with_choices(node: Node) -> Result<Param> {
    let table = node.table("a parameter with choices", &["default", "choices"])?;
    let choices = table.each("choices", |choice| Ok(choice.text()?.value))?;
    let default = match table.optional("default", Node::text)? {
        Some(default) => choose(&choices, &default.value, &default.place)?,
        None if choices.is_empty() => return Err(node.error("`choices` is empty")),
        None => node.place().with(Expression::Constant(Value::Whole(0))),
    };
    Ok(Param { choices, ..Param::of(Kind::Whole, default) })
}

/// The index of the choice that `wanted` gives by name or by number.
fn choose(choices: &[String], wanted: &str, place: &Place) -> Result<Number> {
    let by_number = || wanted.parse().ok().filter(|&index| index < choices.len());
    let index = choices.iter().position(|choice| choice == wanted).or_else(by_number).ok_or_else(|| {
        let known = choices.iter().map(String::as_str);
        Error::scene(format!("there is no choice `{wanted}`")).at(place).suggesting(wanted, known)
    })?;
    Ok(place.with(Expression::Constant(Value::Whole(index as i64))))
}

/// A colour such as `#ff8800`, in linear light.
pub(super) fn css_colour(text: &str, place: &Place) -> Result<Vec<Number>> {
    let srgb = crate::colour::parse_css(text).map_err(|error| error.at(place))?;
    let linear =
        |byte: f32| place.with(Expression::Constant(Value::Real(colour::to_linear(byte / 255.0).into())));
    Ok(srgb.map(linear).into())
}

/// Gives a parameter, or all the components of one, the default that `text` says.
pub(super) fn set(parts: &mut [&mut Param], text: &str, place: &Place) -> Result<()> {
    let number = |text: &str| Expression::parse_at(text, place).map(|it| place.with(it));
    let values = match (&*parts, text.to_lowercase().as_str()) {
        ([only], _) if !only.choices.is_empty() => vec![choose(&only.choices, text, place)?],
        ([_], "true") => vec![number("1")?],
        ([_], "false") => vec![number("0")?],
        ([only], "on" | "yes") if only.kind == Kind::Flag => vec![number("1")?],
        ([only], "off" | "no") if only.kind == Kind::Flag => vec![number("0")?],
        ([_], _) => vec![number(text)?],
        ([first, ..], _) if first.kind == Kind::Colour && !text.contains(',') => css_colour(text, place)?,
        _ if text.starts_with('#') => css_colour(text, place)?,
        _ => text
            .trim_start_matches('[')
            .trim_end_matches(']')
            .split(',')
            .map(number)
            .collect::<Result<_>>()?,
    };
    if values.len() != parts.len() {
        return Err(
            Error::scene(format!("this takes {} numbers, with commas between", parts.len())).at(place)
        );
    }
    parts.iter_mut().zip(values).for_each(|(part, value)| part.default = value);
    Ok(())
}
