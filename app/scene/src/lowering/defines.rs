//! A scene's macros and compiler options.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::Request;

use crate::{
    expression::{ResultType, Value},
    file::Define,
    location::Name,
    scope::Scope,
};

/// A request with the scene's macros and options.
pub(crate) fn base_request(scope: &Scope) -> Result<Request> {
    let mut request = Request::new();
    for (name, define) in &scope.file.defines {
        let text = match define {
            Define::Text(text) => text.clone(),
            Define::Number(number) => match scope
                .constant(number, ResultType::Whole)
                .map_err(|error| error.with_help(Define::HOW_TO_GIVE_TEXT))?
            {
                Value::Whole(whole @ 0..) => whole.to_string(),
                Value::Whole(whole) => format!("({whole})"),
                Value::Real(_) => format!("({:?})", scope.constant(number, ResultType::Real)?.real()),
            },
        };
        request.define(&name.value, &text).map_err(|error| Error::from(error).at(&name.location))?;
    }
    for option in &scope.file.options {
        request.option(&option.value).map_err(|error| Error::from(error).at(&option.location))?;
    }
    Ok(request)
}

/// A note for each define in which a division of whole numbers comes to 0.
pub(crate) fn notes_on_defines(scope: &Scope) -> Vec<String> {
    let note = |(name, define): &(Name, Define)| {
        let Define::Number(number) = define else { return None };
        let Value::Whole(value) = scope.constant(number, ResultType::Whole).ok()? else { return None };
        scope.resolve(number).ok()?.value.has_vanishing_division().then(|| {
            format!(
                "define `{}` is {value}, because a division of whole numbers in it comes to 0, as in C; \
                 write `1.0 / n` for a fraction, or `//` if this is meant",
                name.value
            )
        })
    };
    scope.file.defines.iter().filter_map(note).collect()
}
