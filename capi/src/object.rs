//! An object's changes, which wait for the next frame. Its arrays can then change their lengths together.

use cugraft::{
    Attribute, Error, Object, ObjectKind, Properties, Result, Session, Spelling, interop::cuda::SharedContext,
};
use cugraft_error::ErrorExt;

use crate::array::{Array, Layout};

/// The header has Python's names for arrays and settings.
pub(crate) const SPELLING: Spelling = Spelling::Python;

enum Given {
    Array(Array),
    Zeros(Layout),
}

#[derive(Default)]
struct Changes {
    /// Each attribute at most once.
    arrays: Vec<(Attribute, Given)>,
    settings: Option<Properties<'static>>,
    is_visible: Option<bool>,
}

pub(crate) struct PendingObject {
    pub(crate) name: String,
    kind: ObjectKind,
    changes: Changes,
}

impl PendingObject {
    pub(crate) fn new(name: &str, kind: ObjectKind) -> Self {
        Self { name: name.into(), kind, changes: Changes::default() }
    }

    pub(crate) fn set_array(&mut self, attribute: Attribute, array: Array) {
        self.give(attribute, Given::Array(array));
    }

    pub(crate) fn set_zeros(&mut self, attribute: Attribute, layout: Layout) {
        self.give(attribute, Given::Zeros(layout));
    }

    fn give(&mut self, attribute: Attribute, given: Given) {
        self.changes.arrays.retain(|(known, _)| *known != attribute);
        self.changes.arrays.push((attribute, given));
    }

    pub(crate) fn change_settings(
        &mut self,
        change: impl FnOnce(Properties<'static>) -> Properties<'static>,
    ) {
        self.changes.settings = Some(change(self.changes.settings.take().unwrap_or_default()));
    }

    pub(crate) fn set_visible(&mut self, is_visible: bool) {
        self.changes.is_visible = Some(is_visible);
    }

    /// The arrays that wait to be read.
    pub(crate) fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.changes.arrays.iter().filter_map(|(_, given)| match given {
            Given::Array(array) => Some(array),
            Given::Zeros(_) => None,
        })
    }

    /// Gives the session the changes. If it refuses them they are dropped, and the object stays as it was. A new
    /// object keeps its settings until it has an array.
    pub(crate) fn commit(&mut self, session: &mut Session, cuda: Option<&SharedContext>) -> Result<()> {
        let is_new = !session.has_object(&self.name);
        if is_new && self.changes.arrays.is_empty() {
            return Ok(());
        }
        let Changes { arrays, settings, is_visible } = std::mem::take(&mut self.changes);
        if settings.is_some() || !arrays.is_empty() {
            let mut properties = settings.unwrap_or_default();
            for (attribute, given) in &arrays {
                properties = with_array(properties, *attribute, given, cuda)
                    .map_err(|error| error.context(format_args!("object `{}`", self.name)))?;
            }
            if is_new {
                session.insert(
                    &self.name,
                    Object::new(self.kind, properties.spelling(SPELLING).sliders(true)),
                )?;
            } else {
                session.update(&self.name, properties)?;
            }
        }
        is_visible.map_or(Ok(()), |is_visible| session.set_visible(&self.name, is_visible))
    }
}

fn with_array<'a>(
    properties: Properties<'a>,
    attribute: Attribute,
    given: &'a Given,
    cuda: Option<&SharedContext>,
) -> Result<Properties<'a>> {
    let name = attribute.name(SPELLING);
    let array = match given {
        Given::Array(array) => array,
        Given::Zeros(layout) => return Ok(properties.array(attribute, layout.zeros(attribute))),
    };
    // A count that the host knows is checked there, and needs no copy.
    let as_count = |value| {
        usize::try_from(value).map_err(|_| Error::input(format!("`{name}` must be 0 or more, not {value}")))
    };
    Ok(match (attribute, array.as_integer()) {
        (Attribute::Count, Some(value)) => properties.count(as_count(value)?),
        (Attribute::InstanceCount, Some(value)) => properties.instance_count(as_count(value)?),
        _ => properties.array(attribute, array.source(name, Some(attribute), cuda)?),
    })
}
