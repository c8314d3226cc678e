//! The names that a scene's expressions can use.

use std::{cell::Cell, collections::HashMap, ops::RangeInclusive};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};

use crate::{
    bounded::Bounded,
    buffer_names::can_be_typed,
    expression::{Expression, Input, Inputs, Number, ResultType, VIEW_NAMES, Value},
    file::{ParamKind, ParamSpec, SceneFile},
    location::{Located, Name},
    param::Param,
    target::BuildTarget,
};

const BUILT_IN: [(&str, Expression); 4] = [
    ("time", Expression::Input(Input::Time)),
    ("dt", Expression::Input(Input::Dt)),
    ("frame", Expression::Input(Input::Frame)),
    ("pi", Expression::Constant(Value::Real(std::f64::consts::PI))),
];

/// What one of the scene's own names stands for, by its index in the file.
#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    Size(usize),
    /// The index is that of its first component among the parameters.
    Vector(usize),
    Param(usize),
    Buffer,
    Texture(usize),
    Struct(usize),
}

pub(crate) struct Scope<'a> {
    pub(crate) file: &'a SceneFile,
    by_name: HashMap<&'a str, Symbol>,
    /// Whether the host knows where the camera is.
    has_camera: bool,
    /// Which of the left, middle and right buttons the scene has named so far.
    pub(crate) buttons: [Cell<bool>; 3],
    /// Whether it has named any part of the mouse or the camera.
    pub(crate) reads_view: Cell<bool>,
    /// Whether it has named the picture's width or height.
    pub(crate) reads_picture_size: Cell<bool>,
    /// The values of the file's first sizes: of all, once `new` returns.
    pub(crate) sizes: Vec<i64>,
    /// The `index` of each repeat around the step in hand, and its value.
    pub(crate) indices: Vec<(String, i64)>,
    pub(crate) params: Vec<Param>,
}

/// Every name that the file declares.
fn declarations(file: &SceneFile) -> impl Iterator<Item = (&Name, Symbol)> + Clone {
    fn all<T>(
        entries: &[(Name, T)],
        named: fn(usize) -> Symbol,
    ) -> impl Iterator<Item = (&Name, Symbol)> + Clone {
        entries.iter().enumerate().map(move |(index, (name, _))| (name, named(index)))
    }
    let first_parts = file.params.iter().enumerate().filter(|(_, (name, _))| name.value.ends_with(".x"));
    let vectors =
        first_parts.filter_map(|(index, (_, it))| Some((it.whole.as_ref()?, Symbol::Vector(index))));
    all(&file.sizes, Symbol::Size)
        .chain(vectors)
        .chain(all(&file.params, Symbol::Param))
        .chain(all(&file.buffers, |_| Symbol::Buffer))
        .chain(all(&file.textures, Symbol::Texture))
        .chain(all(&file.structs, Symbol::Struct))
}

impl<'a> Scope<'a> {
    pub(crate) fn new(file: &'a SceneFile, target: &BuildTarget) -> Result<Self> {
        let mut scope = Self {
            file,
            by_name: HashMap::new(),
            has_camera: file.camera.is_some() || file.draws.iter().any(|draw| draw.can_be_faced()),
            buttons: Default::default(),
            reads_view: Cell::new(false),
            reads_picture_size: Cell::new(false),
            sizes: Vec::new(),
            indices: Vec::new(),
            params: Vec::new(),
        };
        for (name, named) in declarations(file) {
            if scope.by_name.insert(&name.value, named).is_some() {
                let message = format!("`{}` is already the name of something else in the scene", name.value);
                return Err(Error::scene(message).at(&name.location));
            }
        }
        for (name, written) in &file.sizes {
            let size = written.on_cpu.as_ref().filter(|_| !target.is_gpu).unwrap_or(&written.value);
            let value = scope.constant(size, ResultType::Whole)?.whole().map_err(|error| {
                error.at(&size.location).with_help("sizes are integers; a fraction belongs in [params]")
            })?;
            scope.sizes.push(target.grown.get(&name.value).map_or(value, |&grown| value.max(grown)));
        }
        scope.params =
            file.params.iter().map(|(name, param)| scope.param(name, param)).collect::<Result<_>>()?;
        Ok(scope)
    }

    /// A slider's range holds its value, so a setting outside the range widens it.
    fn param(&self, name: &Name, written: &ParamSpec) -> Result<Param> {
        let wanted = if written.kind == ParamKind::Whole { ResultType::Whole } else { ResultType::Real };
        let real = |number: &Number| self.constant(number, wanted).map(Value::real);
        let default = real(&written.default).map_err(|error| match written.kind {
            ParamKind::Flag => error.with_help(format!("`{}` takes true or false", name.value)),
            _ => error,
        })?;
        let min = written.min.as_ref().map(real).transpose()?;
        let max = written.max.as_ref().map(real).transpose()?;
        let wrong = |problem: &str| {
            Err(Error::scene(format!("parameter `{}` {problem}", name.value)).at(&name.location))
        };
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return wrong("has its `min` above its `max`");
        }
        if written.is_logarithmic && [min, max, Some(default)].iter().flatten().any(|&value| value <= 0.0) {
            return wrong("is logarithmic, so its default and its range must be above 0");
        }
        let (low, high) = match &written.whole {
            _ if written.is_logarithmic => (default / 10.0, default * 10.0),
            Some(whole) => {
                let parts = self.parts_of(&whole.value).iter();
                let longest =
                    parts.filter_map(|(_, it)| real(&it.default).ok()).map(f64::abs).fold(0.0, f64::max);
                if longest > 0.0 { (-2.0 * longest, 2.0 * longest) } else { (-1.0, 1.0) }
            }
            None if default == 0.0 => (0.0, 1.0),
            None => (default.min(0.0) * 2.0, default.max(0.0) * 2.0),
        };
        let param = Param {
            name: name.value.clone(),
            kind: written.kind,
            default,
            range: min.unwrap_or(low).min(default)..=max.unwrap_or(high).max(default),
            is_logarithmic: written.is_logarithmic,
            choices: written.choices.clone(),
        };
        param
            .check(default)
            .map_err(|error| error.with_kind(ErrorKind::Scene).at(&written.default.location))?;
        Ok(param)
    }

    pub(crate) fn named(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.named(name).is_some() || self.indices.iter().any(|(index, _)| index == name)
    }

    /// The components of one of the scene's vectors or colours. Anything else has none.
    pub(crate) fn parts_of(&self, name: &str) -> &'a [(Name, ParamSpec)] {
        let Some(Symbol::Vector(first)) = self.named(name) else { return &[] };
        let rest = &self.file.params[first..];
        let parts =
            rest.iter().take_while(|(_, it)| it.whole.as_ref().is_some_and(|whole| whole.value == name));
        &rest[..parts.count()]
    }

    /// The names of a vector's components, a built-in one's too. Anything else has none.
    pub(crate) fn components(&self, name: &str) -> Vec<String> {
        let built_in = VIEW_NAMES
            .into_iter()
            .filter(|it| name.contains('.') && it.rsplit_once('.').is_some_and(|it| it.0 == name));
        self.parts_of(name).iter().map(|it| it.0.value.as_str()).chain(built_in).map(str::to_owned).collect()
    }

    /// A scene's own name hides a built-in one.
    fn meaning(&self, name: &str) -> Result<Expression> {
        if let Some((_, turn)) = self.indices.iter().rfind(|(index, _)| index == name) {
            return Ok(Expression::Constant(Value::Whole(*turn)));
        }
        if let Some(Symbol::Size(index)) = self.named(name) {
            self.reads_picture_size.update(|reads| reads || name.starts_with("picture."));
            let later = || {
                Error::scene(format!("size `{name}` is not known yet"))
                    .with_help("a size can use only the sizes above it")
            };
            return self
                .sizes
                .get(index)
                .map(|&size| Expression::Constant(Value::Whole(size)))
                .ok_or_else(later);
        }
        let channel = [(".r", ".x"), (".g", ".y"), (".b", ".z")]
            .iter()
            .find_map(|(rgb, xyz)| Some(name.strip_suffix(rgb)?.to_owned() + xyz));
        if let Some(Symbol::Param(index)) = self.named(channel.as_deref().unwrap_or(name)) {
            let is_whole = matches!(self.file.params[index].1.kind, ParamKind::Whole | ParamKind::Flag);
            return Ok(Expression::Input(if is_whole {
                Input::WholeParam(index)
            } else {
                Input::Param(index)
            }));
        }
        if let Some(first) = self.components(name).first() {
            return Err(Error::scene(format!("`{name}` is a vector, and a number is needed here"))
                .with_help(format!("take a component, such as `{first}`")));
        }
        if let Some(Symbol::Buffer) = self.named(name) {
            return Err(Error::scene(format!("`{name}` is a buffer, and a number is needed here"))
                .with_help(format!(
                    "only the GPU knows its contents; a kernel's argument can be `{name}[0]`"
                )));
        }
        if self.has(name) {
            return Err(Error::scene(format!(
                "`{name}` is a texture or a struct, and a number is needed here"
            )));
        }
        if let Some(index) = VIEW_NAMES.iter().position(|known| *known == name) {
            if !self.has_camera
                && !VIEW_NAMES.iter().take_while(|it| **it != "mouse.origin.x").any(|it| *it == name)
            {
                return Err(Error::scene(format!(
                    "`{name}` needs a [camera], because a fitted view is known only to the GPU"
                )));
            }
            self.reads_view.set(true);
            self.buttons.get(index).iter().for_each(|button| button.set(true));
            return Ok(Expression::Input(Input::View(index)));
        }
        BUILT_IN.into_iter().find(|(known, _)| *known == name).map(|(_, meaning)| meaning).ok_or_else(|| {
            let known = declarations(self.file)
                .map(|(name, _)| name.value.as_str())
                .chain(BUILT_IN.map(|(name, _)| name));
            let known = known.filter(|known| can_be_typed(known));
            Error::scene(format!("the scene has nothing named `{name}`"))
                .suggesting(name, known.clone())
                .or_nearest(name, known.chain(VIEW_NAMES))
        })
    }

    pub(crate) fn resolve(&self, number: &Number) -> Result<Number> {
        let value = number
            .value
            .resolve(&|name| self.meaning(name).map_err(|error| error.at(&number.location.of_name(name))))?;
        Ok(Located { value, location: number.location.clone() })
    }

    pub(crate) fn constant(&self, number: &Number, wanted: ResultType) -> Result<Value> {
        let resolved = self.resolve(number)?.value;
        if resolved.varies() {
            return Err(Error::scene(
                "this is fixed when the scene is built, so it cannot use parameters, `time`, `dt`, \
                 `frame`, the camera or the mouse",
            )
            .at(&number.location)
            .with_help("use a name from [sizes]"));
        }
        resolved.evaluate(&Inputs::NONE, wanted).map_err(|error| error.at(&number.location))
    }

    /// A fixed whole number of at least `min`. `what` names it in messages.
    pub(crate) fn count<T: TryFrom<i64>>(&self, number: &Number, min: i64, what: &str) -> Result<T> {
        let value =
            self.constant(number, ResultType::Whole)?.whole().map_err(|error| error.at(&number.location))?;
        if value < min {
            return Err(Error::scene(format!("{what} must be at least {min}, and it is {value}"))
                .at(&number.location));
        }
        T::try_from(value)
            .map_err(|_| Error::scene(format!("{what} is {value}, which is too large")).at(&number.location))
    }

    /// One to three counts. Those that are not given are 1.
    pub(crate) fn dimensions<T: TryFrom<i64> + From<u8>>(
        &self,
        numbers: &[Number],
        min: i64,
        what: &str,
    ) -> Result<[T; 3]> {
        let axis =
            |index: usize| numbers.get(index).map_or(Ok(1.into()), |number| self.count(number, min, what));
        Ok([axis(0)?, axis(1)?, axis(2)?])
    }

    /// A fixed number, as a float.
    pub(crate) fn float(&self, number: &Number) -> Result<f32> {
        self.constant(number, ResultType::Real).map(|value| value.real() as f32)
    }

    /// A number that may change every frame. A fixed one outside `range` is an error, and one that varies is
    /// clamped.
    pub(crate) fn bounded(&self, number: &Number, range: RangeInclusive<f64>) -> Result<Bounded> {
        let resolved = self.resolve(number)?;
        if resolved.value.varies() {
            return Ok(Bounded::Varying(resolved, range));
        }
        let value = self.constant(number, ResultType::Real)?.real();
        if !range.contains(&value) {
            let message = format!("{value:?} is outside {:?} to {:?}", range.start(), range.end());
            return Err(Error::scene(message).at(&number.location));
        }
        Ok(Bounded::Fixed(value))
    }
}
