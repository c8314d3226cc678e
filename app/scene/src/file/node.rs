//! Walks a TOML document so that every value knows its line and no key goes unnoticed.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use toml::{Spanned, de::DeValue};

use super::{colour::css_colour, misplaced::misplaced_key};
use crate::{
    expression::{Expression, Number, Value, parse_expression_at},
    location::{Document, Located, Location, Name},
};

/// What follows a vector's name and a dot.
pub(crate) const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) key: &'a str,
    /// Where the key starts and ends.
    key_span: [usize; 2],
    pub(super) value: &'a Spanned<DeValue<'a>>,
    pub(super) document: &'a Arc<Document>,
}

impl<'a> Node<'a> {
    /// The whole document, whose parsed form is `value`.
    pub(super) fn root(document: &'a Arc<Document>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { key: "the scene", key_span: [0; 2], value, document }
    }

    pub(super) fn location(&self) -> Location {
        Location::in_file(self.document, self.value.span())
    }

    /// Its key, and where that is.
    pub(super) fn name(&self) -> Name {
        Location::in_file(self.document, self.key_span[0]..self.key_span[1]).with(self.key.into())
    }

    /// An error that points at its key.
    pub(super) fn key_error(&self, message: impl Into<String>) -> Error {
        Error::scene(message).at(&self.name().location)
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::scene(message).at(&self.location())
    }

    fn mismatch(&self, wanted: &str) -> Error {
        let found = match self.value.get_ref() {
            DeValue::String(_) => "text",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "true or false",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.error(format!("`{}` takes {wanted}, not {found}", self.key))
    }

    pub(super) fn text(self) -> Result<Name> {
        let text = self.value.get_ref().as_str().ok_or_else(|| self.mismatch("text in quotes"))?;
        Ok(Located { value: text.to_owned(), location: self.location() })
    }

    pub(super) fn flag(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.mismatch("true or false"))
    }

    pub(super) fn number(self) -> Result<Number> {
        let constant = |value: Option<Value>| {
            value.map(Expression::Constant).ok_or_else(|| self.error("this number is out of range"))
        };
        let value = match self.value.get_ref() {
            DeValue::Integer(whole) => {
                constant(i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(Value::Whole))?
            }
            DeValue::Float(real) => {
                constant(real.as_str().parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real))?
            }
            DeValue::Boolean(flag) => Expression::Constant(Value::Whole(i64::from(*flag))),
            DeValue::String(text) => parse_expression_at(text, &self.location())?,
            _ => return Err(self.mismatch("a number or an expression")),
        };
        Ok(Located { value, location: self.location() })
    }

    /// A list's items. A lone value is a list of one.
    pub(super) fn items(self) -> Vec<Self> {
        match self.value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| Self { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    /// A list of `min` to `max` numbers.
    pub(super) fn numbers(self, min: usize, max: usize) -> Result<Vec<Number>> {
        let items = self.items();
        if !(min..=max).contains(&items.len()) {
            let wanted = if min == max { min.to_string() } else { format!("{min} to {max}") };
            return Err(self.error(format!("`{}` takes {wanted} numbers, not {}", self.key, items.len())));
        }
        items.into_iter().map(Self::number).collect()
    }

    /// Three numbers, or the name of a vector that has them, or a colour such as `#ff8800`.
    pub(super) fn vector(self) -> Result<Vec<Number>> {
        match (self.text(), self.number()) {
            (Ok(text), _) if text.value.starts_with('#') => css_colour(&text.value, &text.location),
            (_, Ok(Located { value: Expression::Name(name), location })) => Ok(COMPONENTS[..3]
                .iter()
                .map(|part| location.with(Expression::Name(format!("{name}.{part}"))))
                .collect()),
            _ => self.numbers(3, 3),
        }
    }

    pub(super) fn is_list(&self) -> bool {
        self.value.get_ref().is_array()
    }

    pub(super) fn has_key(&self, key: &str) -> bool {
        self.value.get_ref().as_table().is_some_and(|table| table.keys().any(|it| it.get_ref() == key))
    }

    pub(super) fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    /// A table's entries, in the order written.
    pub(super) fn entries(self) -> Result<Vec<Self>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.mismatch("a table"))?;
        let entries = table.iter().map(|(key, value)| Self {
            key: key.get_ref(),
            key_span: [key.span().start, key.span().end],
            value,
            ..self
        });
        Ok(entries.collect())
    }

    /// A table that may have only `keys`. `what` names it in messages.
    pub(super) fn table(self, what: &'static str, keys: &[&str]) -> Result<Table<'a>> {
        let entries = self.entries()?;
        let known = |key: &str| keys.contains(&british(key).as_str());
        if let Some(unknown) = entries.iter().find(|entry| !known(entry.key)) {
            return Err(misplaced_key(&unknown.name(), unknown.is_list()).unwrap_or_else(|| {
                unknown
                    .key_error(format!("{what} has no key `{}`", unknown.key))
                    .suggesting(unknown.key, keys.iter().copied())
            }));
        }
        Ok(Table { node: self, what, entries })
    }
}

/// A table whose keys are all known.
pub(super) struct Table<'a> {
    pub(super) node: Node<'a>,
    what: &'static str,
    entries: Vec<Node<'a>>,
}

impl<'a> Table<'a> {
    pub(super) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut found = self.entries.iter().filter(|entry| british(entry.key) == key);
        match (found.next(), found.next()) {
            (_, Some(second)) => Err(second.key_error(format!("`{key}` is given in both spellings"))),
            (first, None) => first.copied().map(read).transpose(),
        }
    }

    pub(super) fn required<T>(&self, key: &str, read: impl FnOnce(Node<'a>) -> Result<T>) -> Result<T> {
        self.optional(key, read)?.ok_or_else(|| self.node.error(format!("{} needs `{key}`", self.what)))
    }

    /// Its keys, spelt the British way.
    pub(super) fn keys(&self) -> Vec<Name> {
        self.entries.iter().map(|entry| entry.name().location.with(british(entry.key))).collect()
    }

    /// Each item of a list, or nothing if the key is absent.
    pub(super) fn each<T>(&self, key: &str, read: impl FnMut(Node<'a>) -> Result<T>) -> Result<Vec<T>> {
        Ok(self.optional(key, |node| node.items().into_iter().map(read).collect())?.unwrap_or_default())
    }
}

/// American spelling is as good.
fn british(key: &str) -> String {
    key.replace("color", "colour").replace("normalized", "normalised")
}
