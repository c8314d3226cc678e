//! An object's changes, which wait for the next frame. Its arrays can then change their lengths together.

use cugraft::{
    Attribute, Error, Object, ObjectKind, Properties, Result, Session, Spelling, interop::cuda::SharedContext,
};
use cugraft_error::ErrorExt;

use crate::array::{Array, Layout};

pub(crate) const SPELLING: Spelling = Spelling::C;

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

impl Changes {
    fn is_empty(&self) -> bool {
        self.arrays.is_empty() && self.settings.is_none() && self.is_visible.is_none()
    }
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

    /// Gives the session the changes. Arrays that it refuses are dropped, but not the settings that came with them.
    /// A new object keeps its settings until the session has taken it.
    pub(crate) fn commit(&mut self, session: &mut Session, cuda: Option<&SharedContext>) -> Result<()> {
        if self.changes.is_empty() {
            return Ok(());
        }
        let arrays = std::mem::take(&mut self.changes.arrays);
        let given = if arrays.is_empty() { Ok(()) } else { self.commit_arrays(&arrays, session, cuda) };
        if !session.has_object(&self.name) {
            return given;
        }
        let Changes { settings, is_visible, .. } = std::mem::take(&mut self.changes);
        let set = settings.map_or(Ok(()), |settings| session.update(&self.name, settings));
        let shown = is_visible.map_or(Ok(()), |is_visible| session.set_visible(&self.name, is_visible));
        given.and(set).and(shown)
    }

    fn commit_arrays(
        &mut self,
        arrays: &[(Attribute, Given)],
        session: &mut Session,
        cuda: Option<&SharedContext>,
    ) -> Result<()> {
        let mut properties = self.changes.settings.clone().unwrap_or_default();
        for (attribute, given) in arrays {
            properties = with_array(properties, *attribute, given, cuda)
                .map_err(|error| error.context(format_args!("object `{}`", self.name)))?;
        }
        if session.has_object(&self.name) {
            session.update(&self.name, properties)?;
        } else {
            session
                .insert(&self.name, Object::new(self.kind, properties.spelling(SPELLING).sliders(true)))?;
        }
        self.changes.settings = None;
        Ok(())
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
