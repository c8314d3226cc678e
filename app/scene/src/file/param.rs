//! A scene file's parameters, as written. A vector or a colour is a parameter for each component.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    colour::css_colour,
    node::{COMPONENTS, Node},
};
use crate::{
    expression::{Expression, Number, Value, parse_expression_at},
    location::{Location, Name},
};

/// What a parameter's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// Any finite number.
    Real,
    /// Integers.
    Whole,
    /// 0 or 1.
    Flag,
    /// A component in linear light.
    Colour,
}

const KINDS: [(&str, ParamKind); 5] = [
    ("float", ParamKind::Real),
    ("int", ParamKind::Whole),
    ("bool", ParamKind::Flag),
    ("colour", ParamKind::Colour),
    ("color", ParamKind::Colour),
];

#[derive(Clone, Debug)]
pub(crate) struct ParamSpec {
    pub(crate) kind: ParamKind,
    pub(crate) default: Number,
    pub(crate) min: Option<Number>,
    pub(crate) max: Option<Number>,
    pub(crate) is_logarithmic: bool,
    /// If there are any, its value is an index into them.
    pub(crate) choices: Vec<String>,
    /// The vector or colour that it is a component of.
    pub(crate) whole: Option<Name>,
}

impl ParamSpec {
    fn of(kind: ParamKind, default: Number) -> Self {
        Self { kind, default, min: None, max: None, is_logarithmic: false, choices: Vec::new(), whole: None }
    }
}

pub(super) fn params(name: &Name, node: Node) -> Result<Vec<(Name, ParamSpec)>> {
    if node.has_key("choices") {
        return Ok(vec![(name.clone(), with_choices(node)?)]);
    }
    let table = node
        .is_table()
        .then(|| node.table("a parameter", &["default", "min", "max", "type", "log", "choices"]))
        .transpose()?;
    let default = table.as_ref().map_or(Ok(node), |table| table.required("default", Ok))?;
    let (kind, defaults) = match default.text() {
        Ok(text) if text.value.starts_with('#') => {
            (ParamKind::Colour, css_colour(&text.value, &text.location)?)
        }
        _ if default.is_list() => (ParamKind::Real, default.numbers(2, 4)?),
        _ => {
            (if default.flag().is_ok() { ParamKind::Flag } else { ParamKind::Real }, vec![default.number()?])
        }
    };
    let mut param = ParamSpec::of(kind, defaults[0].clone());
    if let Some(table) = table {
        if let Some(written) = table.optional("type", Node::text)? {
            param.kind = written.one_of("type of parameter", &KINDS)?;
        }
        param.min = table.optional("min", Node::number)?;
        param.max = table.optional("max", Node::number)?;
        param.is_logarithmic = table.optional("log", Node::flag)?.unwrap_or(false);
    }
    if (param.kind == ParamKind::Colour && defaults.len() != 3)
        || (param.kind == ParamKind::Flag && defaults.len() != 1)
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
            name.location.with(format!("{}.{part}", name.value)),
            ParamSpec { default, whole: Some(name.clone()), ..param.clone() },
        )
    };
    Ok(defaults.into_iter().zip(COMPONENTS).map(component).collect())
}

fn with_choices(node: Node) -> Result<ParamSpec> {
    let table = node.table("a parameter with choices", &["default", "choices"])?;
    let choices = table.each("choices", |choice| Ok(choice.text()?.value))?;
    let default = match table.optional("default", Node::text)? {
        Some(default) => choose(&choices, &default.value, &default.location)?,
        None if choices.is_empty() => return Err(node.error("`choices` is empty")),
        None => node.location().with(Expression::Constant(Value::Whole(0))),
    };
    Ok(ParamSpec { choices, ..ParamSpec::of(ParamKind::Whole, default) })
}

/// The index of the choice that `wanted` gives by name or by number.
fn choose(choices: &[String], wanted: &str, location: &Location) -> Result<Number> {
    let by_number = || wanted.parse().ok().filter(|&index| index < choices.len());
    let index = choices.iter().position(|choice| choice == wanted).or_else(by_number).ok_or_else(|| {
        let known = choices.iter().map(String::as_str);
        Error::scene(format!("there is no choice `{wanted}`")).at(location).suggesting(wanted, known)
    })?;
    Ok(location.with(Expression::Constant(Value::Whole(index as i64))))
}

/// Gives a parameter, or all the components of one, the default that `text` says.
pub(super) fn set(parts: &mut [&mut ParamSpec], text: &str, location: &Location) -> Result<()> {
    let number = |text: &str| parse_expression_at(text, location).map(|it| location.with(it));
    let values = match (&*parts, text.to_lowercase().as_str()) {
        ([only], _) if !only.choices.is_empty() => vec![choose(&only.choices, text, location)?],
        ([_], "true") => vec![number("1")?],
        ([_], "false") => vec![number("0")?],
        ([only], "on" | "yes") if only.kind == ParamKind::Flag => vec![number("1")?],
        ([only], "off" | "no") if only.kind == ParamKind::Flag => vec![number("0")?],
        ([_], _) => vec![number(text)?],
        ([first, ..], _) if first.kind == ParamKind::Colour && !text.contains(',') => {
            css_colour(text, location)?
        }
        _ if text.starts_with('#') => css_colour(text, location)?,
        _ => text
            .trim_start_matches('[')
            .trim_end_matches(']')
            .split(',')
            .map(number)
            .collect::<Result<_>>()?,
    };
    if values.len() != parts.len() {
        return Err(
            Error::scene(format!("this takes {} numbers, with commas between", parts.len())).at(location)
        );
    }
    parts.iter_mut().zip(values).for_each(|(part, value)| part.default = value);
    Ok(())
}
