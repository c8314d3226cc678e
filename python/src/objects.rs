//! What the package says about objects, and how a session carries that out.

use cugraft::{Object, ObjectInfo, ObjectKind, Session};
use pyo3::{prelude::*, pybacked::PyBackedStr};

use crate::{
    error::{Exception, Result},
    input::Input,
    properties::{Properties, Reading},
    view::View,
};

/// Each kind, by the name of its class.
const KINDS: [(&str, ObjectKind); 8] = [
    ("Points", ObjectKind::Points),
    ("Arrows", ObjectKind::Arrows),
    ("Lines", ObjectKind::Lines),
    ("Mesh", ObjectKind::Mesh),
    ("Isosurface", ObjectKind::Isosurface),
    ("Image", ObjectKind::Image),
    ("Volume", ObjectKind::Volume),
    ("Splats", ObjectKind::Splats),
];

/// The name of a kind's class. A scene's draw has no kind.
pub(crate) fn class_of(kind: Option<ObjectKind>) -> &'static str {
    KINDS.iter().find(|&&(_, known)| Some(known) == kind).map_or("Object", |(class, _)| class)
}

/// `Description` in `_properties.py`.
#[derive(FromPyObject)]
pub(crate) struct Description {
    name: PyBackedStr,
    kind: PyBackedStr,
    properties: Py<Properties>,
}

impl Description {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.properties.get().inputs()
    }

    pub(crate) fn insert(&self, session: &mut Session, reading: Reading) -> Result<()> {
        let Some(&(_, kind)) = KINDS.iter().find(|(class, _)| *class == &*self.kind) else {
            return Err(Exception::value(format!("`{}` is not a kind of object", self.kind)));
        };
        let object = Object::new(kind, self.properties.get().for_library(reading));
        session.insert(&self.name, object).map_err(Exception::of_arguments)?;
        session.expect_gaps(&self.name, self.inputs().any(Input::has_gaps));
        // It may take the place of a hidden one.
        Ok(session.set_visible(&self.name, true)?)
    }
}

/// Makes these the session's only objects, in this order. One whose name and place are as they were keeps
/// its buffers.
pub(crate) fn set_world(
    session: &mut Session,
    objects: &[Description],
    view: &View,
    reading: Reading,
) -> Result<()> {
    view.replace(session)?;
    let old_names = session.object_names();
    let kept = old_names.iter().zip(objects).take_while(|(old, new)| **old == *new.name).count();
    old_names[kept..].iter().try_for_each(|name| session.remove(name))?;
    objects.iter().try_for_each(|object| object.insert(session, reading))
}

pub(crate) fn update_object(session: &mut Session, name: &str, properties: &Properties) -> Result<()> {
    session.update(name, properties.for_library(Reading::Copy)).map_err(Exception::of_arguments)?;
    let has_gaps = properties.inputs().any(Input::has_gaps);
    if has_gaps || properties.has_positions() {
        session.expect_gaps(name, has_gaps);
    }
    Ok(())
}

/// `Update` in `_session.py`.
#[derive(FromPyObject)]
pub(crate) struct Update {
    name: PyBackedStr,
    properties: Option<Py<Properties>>,
    view: Option<Py<View>>,
}

impl Update {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        let arrays = self.properties.iter().flat_map(|properties| properties.get().inputs());
        arrays.chain(self.view.iter().flat_map(|view| view.get().inputs()))
    }

    pub(crate) fn apply(&self, session: &mut Session) -> Result<()> {
        let change_object = |session: &mut Session| {
            let Some(properties) = &self.properties else { return Ok(()) };
            update_object(session, &self.name, properties.get())
        };
        match &self.view {
            Some(view) => view.get().change_with(session, change_object),
            None => change_object(session),
        }
    }
}

/// Tells an object from a later one of the same name.
#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct ObjectId {
    pub(crate) name: String,
    id: u64,
    /// The name of its class.
    #[pyo3(get)]
    kind: &'static str,
    /// As [`ObjectInfo::is_x_fastest`].
    #[pyo3(get)]
    is_x_fastest: bool,
}

impl ObjectId {
    pub(crate) fn find(session: &Session, name: &str) -> Result<Self> {
        let info = session.object(name).map_err(Exception::of_arguments)?;
        Ok(Self {
            name: name.to_owned(),
            id: info.id,
            kind: class_of(info.kind),
            is_x_fastest: info.is_x_fastest,
        })
    }

    /// Fails if the object is gone.
    pub(crate) fn info(&self, session: &Session) -> Result<ObjectInfo> {
        session.object(&self.name).ok().filter(|info| info.id == self.id).ok_or_else(|| {
            let named = if self.name.is_empty() { String::new() } else { format!(" `{}`", self.name) };
            Exception::value(format!(
                "the object{named} has been removed or replaced since this handle was made"
            ))
        })
    }
}
