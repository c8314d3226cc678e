//! The names that a scene's expressions can use.

use std::ops::RangeInclusive;

use super::{Setting, varying::Real};
use crate::{
    Error, Result,
    scene::{
        expression::{Expression, Input, Inputs, Value, Wanted},
        file::{self, Name, Number, SceneFile},
        text::Placed,
    },
};

const BUILT_IN: [(&str, Expression); 8] = [
    ("time", Expression::Input(Input::Time)),
    ("dt", Expression::Input(Input::Dt)),
    ("frame", Expression::Input(Input::Frame)),
    ("camera.x", Expression::Input(Input::Camera(0))),
    ("camera.y", Expression::Input(Input::Camera(1))),
    ("camera.z", Expression::Input(Input::Camera(2))),
    ("camera.heading", Expression::Input(Input::Camera(3))),
    ("pi", Expression::Constant(Value::Real(std::f64::consts::PI))),
];

/// A slider.
#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) default: f64,
    pub(crate) range: RangeInclusive<f64>,
    /// If there are any, its value is an index into them.
    pub(crate) choices: Vec<String>,
}

pub(super) struct Scope<'a> {
    file: &'a SceneFile,
    /// The values of the file's first sizes: of all, once `new` returns.
    pub(super) sizes: Vec<i64>,
    /// The `index` of each repeat around the step in hand, and its value.
    pub(super) indices: Vec<(String, i64)>,
    pub(super) params: Vec<Param>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(file: &'a SceneFile, setting: &Setting) -> Result<Self> {
        let mut scope = Self { file, sizes: Vec::new(), indices: Vec::new(), params: Vec::new() };
        let mut seen = std::collections::HashSet::new();
        if let Some(twice) = scope.names().find(|name| !seen.insert(&name.value)) {
            return Err(Error::new(format!(
                "`{}` is already the name of a size or a parameter",
                twice.value
            ))
            .at(&twice.place));
        }
        for (name, written) in &file.sizes {
            let size = written.on_cpu.as_ref().filter(|_| !setting.is_gpu).unwrap_or(&written.value);
            let value = scope.constant(size, Wanted::Whole)?.whole().map_err(|error| {
                error.at(&size.place).with_help("sizes are integers; a fraction belongs in [params]")
            })?;
            scope.sizes.push(setting.grown.get(&name.value).copied().unwrap_or(value));
        }
        scope.params =
            file.params.iter().map(|(name, param)| scope.param(name, param)).collect::<Result<_>>()?;
        Ok(scope)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a Name> + use<'a> {
        let SceneFile { sizes, params, buffers, .. } = self.file;
        sizes
            .iter()
            .map(|entry| &entry.0)
            .chain(params.iter().map(|entry| &entry.0))
            .chain(buffers.iter().map(|entry| &entry.0))
    }

    /// A slider's range holds its value, so a setting outside the range widens it.
    fn param(&self, name: &Name, written: &file::Param) -> Result<Param> {
        let real = |number: &Number| self.constant(number, Wanted::Real).map(Value::real);
        let default = real(&written.default)?;
        let (min, max) =
            (written.min.as_ref().map(real).transpose()?, written.max.as_ref().map(real).transpose()?);
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return Err(Error::new(format!("parameter `{}` has its `min` above its `max`", name.value))
                .at(&name.place));
        }
        let twice = if default == 0.0 { 1.0 } else { 2.0 * default };
        let range = min.unwrap_or(twice.min(0.0)).min(default)..=max.unwrap_or(twice.max(0.0)).max(default);
        Ok(Param { name: name.value.clone(), default, range, choices: written.choices.clone() })
    }

    /// A scene's own name hides a built-in one.
    fn meaning(&self, name: &str) -> Result<Expression> {
        if let Some((_, turn)) = self.indices.iter().rfind(|(index, _)| index == name) {
            return Ok(Expression::Constant(Value::Whole(*turn)));
        }
        if name.starts_with("camera.") && self.file.camera.is_none() {
            return Err(Error::new(format!(
                "`{name}` needs a [camera], because a fitted view is known only to the GPU"
            )));
        }
        if let Some(index) = self.file.sizes.iter().position(|(size, _)| size.value == name) {
            let later = || {
                Error::new(format!("size `{name}` is not known yet"))
                    .with_help("a size can use only the sizes above it")
            };
            return self
                .sizes
                .get(index)
                .map(|&size| Expression::Constant(Value::Whole(size)))
                .ok_or_else(later);
        }
        if let Some(index) = self.file.params.iter().position(|(param, _)| param.value == name) {
            return Ok(Expression::Input(Input::Param(index)));
        }
        if self.file.buffers.iter().any(|(buffer, _)| buffer.value == name) {
            return Err(Error::new(format!("`{name}` is a buffer, and a number is needed here")));
        }
        BUILT_IN.into_iter().find(|(known, _)| *known == name).map(|(_, meaning)| meaning).ok_or_else(|| {
            let known = self.names().map(|name| name.value.as_str()).chain(BUILT_IN.map(|(name, _)| name));
            Error::new(format!("the scene has nothing named `{name}`")).suggesting(name, known)
        })
    }

    pub(super) fn resolve(&self, number: &Number) -> Result<Number> {
        let value =
            number.value.resolve(&|name| self.meaning(name)).map_err(|error| error.at(&number.place))?;
        Ok(Placed { value, place: number.place.clone() })
    }

    pub(super) fn constant(&self, number: &Number, wanted: Wanted) -> Result<Value> {
        let resolved = self.resolve(number)?.value;
        if resolved.varies() {
            return Err(Error::new(
                "this is fixed when the scene is built, so it cannot use parameters, `time`, `dt`, `frame` or the camera",
            )
            .at(&number.place)
            .with_help("use a name from [sizes]"));
        }
        resolved.evaluate(&Inputs::NONE, wanted).map_err(|error| error.at(&number.place))
    }

    /// A fixed whole number of at least `least`. `what` names it in messages.
    pub(super) fn count<T: TryFrom<i64>>(&self, number: &Number, least: i64, what: &str) -> Result<T> {
        let value = self.constant(number, Wanted::Whole)?.whole().map_err(|error| error.at(&number.place))?;
        if value < least {
            return Err(
                Error::new(format!("{what} must be at least {least}, and it is {value}")).at(&number.place)
            );
        }
        T::try_from(value)
            .map_err(|_| Error::new(format!("{what} is {value}, which is too large")).at(&number.place))
    }

    /// One to three counts. Those that are not given are 1.
    pub(super) fn dimensions<T: TryFrom<i64> + From<u8>>(
        &self,
        numbers: &[Number],
        least: i64,
        what: &str,
    ) -> Result<[T; 3]> {
        let axis =
            |index: usize| numbers.get(index).map_or(Ok(1.into()), |number| self.count(number, least, what));
        Ok([axis(0)?, axis(1)?, axis(2)?])
    }

    /// A number that may change every frame. A fixed one outside `range` is an error, and one that varies is clamped.
    pub(super) fn real_in(
        &self,
        number: Option<&Number>,
        default: f64,
        range: RangeInclusive<f64>,
    ) -> Result<Real> {
        let Some(number) = number else { return Ok(Real::Fixed(default as f32)) };
        let resolved = self.resolve(number)?;
        if resolved.value.varies() {
            return Ok(Real::Varying(resolved, range));
        }
        match self.constant(number, Wanted::Real)?.real() {
            value if range.contains(&value) => Ok(Real::Fixed(value as f32)),
            value => {
                Err(Error::new(format!("{value:?} is outside {:?} to {:?}", range.start(), range.end()))
                    .at(&number.place))
            }
        }
    }

    pub(super) fn vector(&self, numbers: Option<&[Number]>, default: f64) -> Result<[Real; 3]> {
        let part =
            |index| self.real_in(numbers.and_then(|numbers| numbers.get(index)), default, -1e18..=1e18);
        Ok([part(0)?, part(1)?, part(2)?])
    }
}
