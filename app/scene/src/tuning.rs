//! Writes parameters' values into a scene file as their defaults. Its comments, layout and encoding stay.

use std::fs;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::colour::to_srgb;
use toml_edit::{DocumentMut, Item, TomlError, Value};

use crate::{
    encoding::{decode, encode},
    file::ParamKind,
    lookup::built_in_name,
    param::Param,
    scene::{Scene, SceneInternals},
};

/// The bytes of the scene's file as it is now, with `values` as the defaults of `params`. A parameter that is at its
/// default, and was not set, stays as it is written.
pub fn tuned_file(scene: &Scene, params: &[Param], values: &[f64]) -> Result<Vec<u8>> {
    let was_set = |param: &Param| {
        scene.settings().iter().any(|(name, _)| *name == param.name || name == param.whole_name())
    };
    let is_tuned = |param: &Param, value: f64| value != param.default || was_set(param);
    let doing = format!("cannot save the values in {}", scene.path().display());
    let failed = |problem: &str| Error::file(problem).context(&doing);
    let old = match built_in_name(scene.path()) {
        Some(name) => Ok(cugraft_assets::files_of(name)[0].1.into()),
        None => fs::read(scene.path()),
    };
    let old = old.map_err(|cause| Error::file(&doing).caused_by(cause))?;
    let text = decode(&old).map_err(|cause| Error::file(&doing).caused_by(cause))?;
    let mut document: DocumentMut =
        text.parse().map_err(|cause: TomlError| failed("it is not valid TOML").with_source(cause))?;
    let all: Vec<_> = params.iter().zip(values.iter().copied()).collect();
    for parts in all.chunk_by(|a, b| a.0.whole_name() == b.0.whole_name()) {
        if !parts.iter().any(|&(param, value)| is_tuned(param, value)) {
            continue;
        }
        let name = parts[0].0.whole_name();
        let written = document.get_mut("params").and_then(|all| all.as_table_like_mut()?.get_mut(name));
        let written = written.ok_or_else(|| failed(&format!("it has no parameter `{name}`")))?;
        // One more key would come after the space that ends the table.
        written
            .as_inline_table_mut()
            .filter(|table| !table.contains_key("default"))
            .into_iter()
            .for_each(|table| table.fmt());
        let default = if written.is_table_like() { &mut written["default"] } else { written };
        let mut new = in_toml(parts, default.as_str().is_some());
        default.as_value().into_iter().for_each(|old| *new.decor_mut() = old.decor().clone());
        *default = Item::Value(new);
    }
    encode(&document.to_string(), &old).ok_or_else(|| failed("some of it is not UTF-8, and would be lost"))
}

/// `was_text` says that it takes the place of a string.
fn in_toml(parts: &[(&Param, f64)], was_text: bool) -> Value {
    let number = |&(param, value): &(&Param, f64)| match param.kind {
        _ if !param.choices.is_empty() => Value::from(&param.choices[value as usize]),
        ParamKind::Flag => (value != 0.0).into(),
        ParamKind::Whole => (value as i64).into(),
        ParamKind::Real | ParamKind::Colour => value.into(),
    };
    match parts {
        [only] => number(only),
        [(Param { kind: ParamKind::Colour, .. }, _), ..] if was_text => parts
            .iter()
            .fold("#".to_owned(), |text, part| format!("{text}{:02x}", to_srgb(part.1 as f32)))
            .into(),
        _ => Value::Array(parts.iter().map(number).collect()),
    }
}
