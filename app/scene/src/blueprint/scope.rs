//! The names that a scene's expressions can use.

use std::{cell::Cell, collections::HashMap, ops::RangeInclusive};

use cugraft_error::{Error, ErrorExt, Result};

use super::{Param, Setting, varying::Bounded};
use crate::scene::{
    expression::{Expression, Input, Inputs, VIEW_NAMES, Value, Wanted},
    file::{Name, Number, SceneFile},
    param::{self as written, Kind},
    text::Placed,
};

const BUILT_IN: [(&str, Expression); 4] = [
    ("time", Expression::Input(Input::Time)),
    ("dt", Expression::Input(Input::Dt)),
    ("frame", Expression::Input(Input::Frame)),
    ("pi", Expression::Constant(Value::Real(std::f64::consts::PI))),
];

/// What one of the scene's own names stands for, by its index in the file.
#[derive(Clone, Copy)]
pub(super) enum Named {
    Size(usize),
    /// The index is that of its first component among the parameters.
    Vector(usize),
    Param(usize),
    Buffer,
    Texture(usize),
    Struct(usize),
}

pub(super) struct Scope<'a> {
    pub(super) file: &'a SceneFile,
    by_name: HashMap<&'a str, Named>,
    /// Whether the host knows where the camera is.
    has_camera: bool,
    /// Which of the left, middle and right buttons the scene has named so far.
    pub(super) buttons: [Cell<bool>; 3],
    /// The values of the file's first sizes: of all, once `new` returns.
    pub(super) sizes: Vec<i64>,
    /// The `index` of each repeat around the step in hand, and its value.
    pub(super) indices: Vec<(String, i64)>,
    pub(super) params: Vec<Param>,
}

/// Every name that the file declares.
fn declarations(file: &SceneFile) -> impl Iterator<Item = (&Name, Named)> + Clone {
    fn all<T>(
        entries: &[(Name, T)],
        named: fn(usize) -> Named,
    ) -> impl Iterator<Item = (&Name, Named)> + Clone {
        entries.iter().enumerate().map(move |(index, (name, _))| (name, named(index)))
    }
    let first_parts = file.params.iter().enumerate().filter(|(_, (name, _))| name.value.ends_with(".x"));
    let vectors = first_parts.filter_map(|(index, (_, it))| Some((it.whole.as_ref()?, Named::Vector(index))));
    all(&file.sizes, Named::Size)
        .chain(vectors)
        .chain(all(&file.params, Named::Param))
        .chain(all(&file.buffers, |_| Named::Buffer))
        .chain(all(&file.textures, Named::Texture))
        .chain(all(&file.structs, Named::Struct))
}

impl<'a> Scope<'a> {
    pub(super) fn new(file: &'a SceneFile, setting: &Setting) -> Result<Self> {
        let mut scope = Self {
            file,
            by_name: HashMap::new(),
            has_camera: file.camera.is_some() || file.draws.iter().any(|draw| draw.can_be_faced()),
            buttons: Default::default(),
            sizes: Vec::new(),
            indices: Vec::new(),
            params: Vec::new(),
        };
        for (name, named) in declarations(file) {
            if scope.by_name.insert(&name.value, named).is_some() {
                let message = format!("`{}` is already the name of something else in the scene", name.value);
                return Err(Error::scene(message).at(&name.place));
            }
        }
        for (name, written) in &file.sizes {
            let size = written.on_cpu.as_ref().filter(|_| !setting.is_gpu).unwrap_or(&written.value);
            let value = scope.constant(size, Wanted::Whole)?.whole().map_err(|error| {
                error.at(&size.place).with_help("sizes are integers; a fraction belongs in [params]")
            })?;
            scope.sizes.push(setting.grown.get(&name.value).map_or(value, |&grown| value.max(grown)));
        }
        scope.params =
            file.params.iter().map(|(name, param)| Param::new(name, param, &scope)).collect::<Result<_>>()?;
        Ok(scope)
    }

    pub(super) fn named(&self, name: &str) -> Option<Named> {
        self.by_name.get(name).copied()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.named(name).is_some() || self.indices.iter().any(|(index, _)| index == name)
    }

    /// The components of one of the scene's vectors or colours. Anything else has none.
    pub(super) fn parts_of(&self, name: &str) -> &'a [(Name, written::Param)] {
        let Some(Named::Vector(first)) = self.named(name) else { return &[] };
        let rest = &self.file.params[first..];
        let parts =
            rest.iter().take_while(|(_, it)| it.whole.as_ref().is_some_and(|whole| whole.value == name));
        &rest[..parts.count()]
    }

    /// The names of a vector's components, a built-in one's too. Anything else has none.
    pub(super) fn components(&self, name: &str) -> Vec<String> {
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
        if let Some(Named::Size(index)) = self.named(name) {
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
        if let Some(Named::Param(index)) = self.named(channel.as_deref().unwrap_or(name)) {
            let is_whole = matches!(self.file.params[index].1.kind, Kind::Whole | Kind::Flag);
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
        if let Some(Named::Buffer) = self.named(name) {
            return Err(Error::scene(format!("`{name}` is a buffer, and a number is needed here")));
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
            self.buttons.get(index).iter().for_each(|button| button.set(true));
            return Ok(Expression::Input(Input::View(index)));
        }
        BUILT_IN.into_iter().find(|(known, _)| *known == name).map(|(_, meaning)| meaning).ok_or_else(|| {
            let known = declarations(self.file)
                .map(|(name, _)| name.value.as_str())
                .chain(BUILT_IN.map(|(name, _)| name));
            let known = known.filter(|known| super::buffers::can_be_typed(known));
            Error::scene(format!("the scene has nothing named `{name}`"))
                .suggesting(name, known.clone())
                .or_nearest(name, known.chain(VIEW_NAMES))
        })
    }

    pub(super) fn resolve(&self, number: &Number) -> Result<Number> {
        let value = number
            .value
            .resolve(&|name| self.meaning(name).map_err(|error| error.at(&number.place.of_name(name))))?;
        Ok(Placed { value, place: number.place.clone() })
    }

    pub(super) fn constant(&self, number: &Number, wanted: Wanted) -> Result<Value> {
        let resolved = self.resolve(number)?.value;
        if resolved.varies() {
            return Err(Error::scene(
                "this is fixed when the scene is built, so it cannot use parameters, `time`, `dt`, `frame`, the camera or the mouse",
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
                Error::scene(format!("{what} must be at least {least}, and it is {value}")).at(&number.place)
            );
        }
        T::try_from(value)
            .map_err(|_| Error::scene(format!("{what} is {value}, which is too large")).at(&number.place))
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

    /// A fixed number, as a float.
    pub(super) fn float(&self, number: &Number) -> Result<f32> {
        self.constant(number, Wanted::Real).map(|value| value.real() as f32)
    }

    /// A number that may change every frame. A fixed one outside `range` is an error, and one that varies is
    /// clamped.
    pub(super) fn bounded(&self, number: &Number, range: RangeInclusive<f64>) -> Result<Bounded> {
        let resolved = self.resolve(number)?;
        if resolved.value.varies() {
            return Ok(Bounded::Varying(resolved, range));
        }
        let value = self.constant(number, Wanted::Real)?.real();
        if !range.contains(&value) {
            let message = format!("{value:?} is outside {:?} to {:?}", range.start(), range.end());
            return Err(Error::scene(message).at(&number.place));
        }
        Ok(Bounded::Fixed(value as f32))
    }
}
