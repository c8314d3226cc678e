//! Has a scene's kernels compiled, and points what goes wrong at the line of the scene that asked for it.

use std::collections::BTreeSet;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::{Compiler, Error as Failure, Mismatch, Program, Request};

use super::{arguments::wrong_count, launches::Asked, scope::Scope};
use crate::{
    Scene,
    scene::{
        expression::{Value, Wanted},
        file::{Define, Name},
    },
};

/// A request with the scene's macros and options.
pub(super) fn request(scope: &Scope) -> Result<Request> {
    let mut request = Request::new();
    for (name, define) in &scope.file.defines {
        let text = match define {
            Define::Text(text) => text.clone(),
            Define::Number(number) => match scope
                .constant(number, Wanted::Whole)
                .map_err(|error| error.with_help(Define::HOW_TO_GIVE_TEXT))?
            {
                Value::Whole(whole @ 0..) => whole.to_string(),
                Value::Whole(whole) => format!("({whole})"),
                Value::Real(_) => format!("({:?})", scope.constant(number, Wanted::Real)?.real()),
            },
        };
        request.define(&name.value, &text).map_err(|error| Error::from(error).at(&name.place))?;
    }
    for option in &scope.file.options {
        request.option(&option.value).map_err(|error| Error::from(error).at(&option.place))?;
    }
    Ok(request)
}

/// A note for each define in which a division of whole numbers comes to 0.
pub(super) fn notes_on_defines(scope: &Scope) -> Vec<String> {
    let note = |(name, define): &(Name, Define)| {
        let Define::Number(number) = define else { return None };
        let Value::Whole(value) = scope.constant(number, Wanted::Whole).ok()? else { return None };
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

pub(super) struct Job<'a> {
    pub(super) scene: &'a Scene,
    pub(super) request: &'a Request,
    /// The library's files that are needed.
    pub(super) files: &'a BTreeSet<&'static str>,
    pub(super) asked: &'a [Asked],
    pub(super) types: &'a [Name],
}

impl Job<'_> {
    pub(super) fn run(&self, compiler: &Compiler) -> Result<Program> {
        let needed = cugraft_assets::step_files().filter(|(name, _)| self.files.contains(name));
        let sources = needed.fold(self.scene.sources.clone(), |all, (name, text)| {
            all.after(&format!("cugraft/{name}.cu"), text)
        });
        compiler.compile(&sources, self.request).map_err(|failure| self.locate(failure, compiler))
    }

    fn locate(&self, failure: Failure, compiler: &Compiler) -> Error {
        let sources = &self.scene.sources;
        let error = Error::scene(failure.to_string());
        let located = match &failure {
            Failure::NoSuchKernel(name)
                if let Some(written) = self.asked.iter().find(|it| it.name.value == *name) =>
            {
                let (known, error) = (sources.kernel_names(), error.at(&written.name.place));
                match known.iter().any(|known| name.split('<').next() == Some(known)) {
                    true => error.with_help("give a template's arguments and a namespace, as in `sim::step<float>`. A size must go through [defines] to be one. \
                         Overloads cannot be told apart, but `::name` passes over what `using namespace` brings"),
                    false => error.suggesting(name, known.iter().map(String::as_str)),
                }
            }
            Failure::NoSuchType(name)
                if let Some(written) = self.types.iter().find(|it| it.value == *name) =>
            {
                let common = ["float", "float2", "float3", "float4", "double", "int", "uint", "uchar4"];
                error
                    .at(&written.place)
                    .suggesting(name, common)
                    .or_nearest(name, common.into_iter().chain(sources.words()))
            }
            Failure::Mismatch(Mismatch { kernel, form, unknown, .. }) => {
                let Asked { name, args, places, .. } = &self.asked[*kernel];
                if let (None, Some(args)) = (form, args) {
                    let mut plain = self.request.without_kernels();
                    plain.kernel(&name.value, 1);
                    return compiler
                        .compile(sources, &plain)
                        .map_or(error, |it| wrong_count(&it.kernels()[0], args.value))
                        .at(&args.place);
                }
                let error = error.at(form.and_then(|form| places.get(form)).unwrap_or(&name.place));
                unknown.iter().fold(error, |error, unknown| {
                    error.or_nearest(unknown, sources.words().filter(|word| word != unknown))
                })
            }
            _ => return failure.into(),
        };
        located.with_source(failure)
    }
}
