//! The buffer that has each plot's value as a double, and the steps at the end of the frame that fill it.

use cugraft_error::{Error, ErrorExt, Result};

use super::conversions::{Indices, convert, split};
use crate::{
    buffer_names::{PLOTTED, no_such_buffer},
    expression::{Expression, Value, parse_expression_at},
    file::{BufferSpec, Conversion, SceneFile},
    location::Name,
};

pub(super) fn declare(file: &mut SceneFile, indices: &Indices) -> Result<()> {
    let plots = file.plots.clone();
    if let Some((name, _)) = plots.iter().find(|(name, _)| ["frame", "time"].contains(&name.value.as_str())) {
        let message =
            format!("a plot cannot be called `{}`, which is a column of every CSV file", name.value);
        return Err(Error::scene(message).at(&name.location));
    }
    for (index, (_, Name { value: text, location })) in (0..).zip(&plots) {
        let (name, element) =
            match text.split_once('[').and_then(|(name, rest)| Some((name, rest.rsplit_once(']')?))) {
                Some((name, (element, path))) => {
                    (format!("{name}{path}"), parse_expression_at(element, location)?)
                }
                None => (text.clone(), Expression::Constant(Value::Whole(0))),
            };
        let name = location.with(name);
        let (from, path, _) = split(file, indices, &name).ok_or_else(|| {
            no_such_buffer(
                name.value.split('.').next().unwrap_or_default(),
                file.buffers.iter().map(|it| &it.0),
            )
            .at(location)
        })?;
        convert(
            file,
            Conversion {
                from,
                path,
                to: location.with(PLOTTED.into()),
                only: Some((location.with(element), index)),
            },
        );
    }
    if let Some((Name { location, .. }, _)) = plots.first() {
        let count = location.with(Expression::Constant(Value::Whole(plots.len() as i64)));
        file.buffers.push((
            location.with(PLOTTED.into()),
            BufferSpec { rewritten: true, ..BufferSpec::of(location.with("double".into()), count) },
        ));
    }
    Ok(())
}
