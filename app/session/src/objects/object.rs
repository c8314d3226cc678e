//! An object of any kind, from a builder or from a file.

use std::path::Path;

use cugraft_error::Result;

use super::{
    arguments::Arguments,
    builders::{Arrows, Image, Isosurface, Lines, Mesh, Points, Properties, Splats, Volume},
    change::Change,
    files::{self, FileObject, Parts},
    keywords::{self, Keyword},
    names::{ObjectKind, Spelling},
};

/// An object of any kind, to [insert](crate::Session::insert). Each kind's builder converts into it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Object<'a> {
    pub(super) kind: ObjectKind,
    pub(super) arguments: Arguments<'a>,
    notes: Vec<String>,
}

macro_rules! into_object {
    ($($kind:ident),+) => {$(
        impl<'a> From<$kind<'a>> for Object<'a> {
            fn from(builder: $kind<'a>) -> Self {
                Self::new(ObjectKind::$kind, Properties(builder.0))
            }
        }
    )+};
}

into_object!(Points, Arrows, Lines, Mesh, Isosurface, Image, Volume, Splats);

impl<'a> Object<'a> {
    /// For a program that learns the kind only as it runs.
    pub fn new(kind: ObjectKind, properties: Properties<'a>) -> Self {
        Self { kind, arguments: properties.0, notes: Vec::new() }
    }

    /// What a file holds, as one object:
    ///
    /// - a [`Volume`] from a `.npy` or NIfTI file, the latter in its own coordinates;
    /// - [`Splats`] from a `.splat` file, or a PLY file that has them;
    /// - or else the mesh, the lines or the points that [`Geometry::load`](cugraft_formats::Geometry::load) finds,
    ///   with its normals and colours. Its vertices are doubles where floats would lose some of the file's digits.
    ///
    /// One object cannot have a model's textures or instances, as those of [`Self::load_all`] do.
    #[doc(alias = "nifti")]
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::of_file(path.as_ref(), Parts::Joined)?.swap_remove(0).1)
    }

    /// An object for each part of a model, with its material, texture and instances, and a name for it. A file of
    /// one part gives the file's stem, and others `stem/part`. The first object has the file's [notes](Self::notes).
    ///
    /// ```no_run
    /// # use cugraft_session::{Object, Options, Session};
    /// # let mut session = Session::empty(&Options::default())?;
    /// for (name, object) in Object::load_all("truck.glb")? {
    ///     session.insert(&name, object)?;
    /// }
    /// # Ok::<(), cugraft_error::Error>(())
    /// ```
    #[doc(alias = "gltf", alias = "load_model")]
    pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<(String, Self)>> {
        Self::of_file(path.as_ref(), Parts::Separate)
    }

    fn of_file(path: &Path, parts: Parts) -> Result<Vec<(String, Self)>> {
        let (objects, notes) = files::load(path, parts)?;
        let named = |FileObject { name, kind, properties }| (name, Self::new(kind, properties));
        let mut objects = Vec::from_iter(objects.into_iter().map(named));
        objects[0].1.notes = notes;
        Ok(objects)
    }

    /// What it is.
    pub fn kind(&self) -> ObjectKind {
        self.kind
    }

    /// With these properties too, in place of its own. Any colours or scalars for vertices or faces take the
    /// place of all that it has.
    pub fn with(mut self, properties: Properties<'a>) -> Self {
        self.arguments.override_with(properties.0);
        self
    }

    /// A file's object as its arguments, by their names.
    #[doc(hidden)]
    pub fn into_keywords(self, spelling: Spelling) -> Vec<(&'static str, Keyword<'a>)> {
        keywords::of(self.arguments, spelling)
    }

    /// Fails as inserting it would for its shapes and settings. It needs no device.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        Change::insert(self.kind, &self.arguments).map(drop)
    }

    /// Sentences about what was wrong in its file, but could be read past.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}
