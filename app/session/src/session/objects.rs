//! Adds, changes and lends a session's objects.

use cugraft_error::Result;
use cugraft_world::World;

use super::Session;
use crate::{
    arrays::DeviceArray,
    frames::FrameLoop,
    objects::{Attribute, Object, ObjectInfo, Objects, Properties, Uploader},
};

/// Objects. Each change counts from the next frame on, and one that fails leaves the object as it was.
///
/// Arrays are converted to `f32` or `i32` as they are copied. The host does not wait for one on a GPU, so
/// first [wait](Self::wait_for_stream) for the stream that writes it.
impl Session {
    /// Adds an object, after the others. It replaces any of the same name: in its place, hidden if that was,
    /// and in those of its buffers that have not been lent.
    #[doc(alias = "add")]
    pub fn insert<'a>(&mut self, name: &str, object: impl Into<Object<'a>>) -> Result<()> {
        let (objects, world, mut uploader) = self.object_parts();
        objects.insert(world, &mut uploader, name, &object.into())?;
        self.frames.diagnostics.omissions.object_inserted(name, self.frames.ring.frames());
        Ok(())
    }

    /// Changes some of an object's arrays and settings, or gives it more. Vertices, faces and poses may have
    /// any number of rows, and all of those are then drawn. If they come to outnumber their colours or other
    /// values, give those too.
    ///
    /// The kind of its faces, and the width of its positions and poses, stay as they were made.
    pub fn update(&mut self, name: &str, properties: Properties) -> Result<()> {
        let (objects, world, mut uploader) = self.object_parts();
        objects.update(world, &mut uploader, name, &properties)?;
        if Objects::recolours(&properties) {
            self.frames.diagnostics.omissions.colours_changed(self.frames.ring.frames());
        }
        Ok(())
    }

    /// The memory that one of an object's arrays is drawn from, for other code to write between frames. It
    /// holds `f32`, or `i32` for faces and counts, and has a row for each of the object's
    /// [capacity](Properties::capacity). A field has shape (Z, Y, X) if [x runs fastest](ObjectInfo::is_x_fastest). A count outside the rows draws them
    /// all.
    ///
    /// From now on that buffer never moves, so an update that needs more rows fails. All of a mesh's lent
    /// vertices count towards the fitted view and the scalars' range, so spare ones are NaN. Once the object
    /// is removed or replaced, the array is valid but is no longer drawn.
    ///
    /// Before each frame, [wait](Self::wait_for_stream) for the stream that uses it. After each, take a
    /// [`Self::mark`] and hold that stream up.
    #[doc(alias = "share", alias = "map")]
    pub fn lend(&mut self, name: &str, attribute: Attribute) -> Result<DeviceArray> {
        let (objects, world, mut uploader) = self.object_parts();
        objects.lend(world, &mut uploader, name, attribute)
    }

    /// Takes an object out. A scene's draw can only be hidden.
    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.frames.objects.remove(&mut self.frames.world, name)
    }

    /// Shows or hides an object, or one of the scene's draws.
    #[doc(alias = "hide")]
    pub fn set_visible(&mut self, name: &str, is_visible: bool) -> Result<()> {
        self.frames.objects.set_visible(&mut self.frames.world, name, is_visible)?;
        if is_visible {
            self.frames.diagnostics.omissions.colours_changed(self.frames.ring.frames());
        }
        Ok(())
    }

    /// The names of the scene's draws and then of the objects, in drawing order.
    pub fn object_names(&self) -> Vec<String> {
        self.frames.objects.names(&self.frames.world)
    }

    /// The number of the scene's draws and the objects.
    pub fn object_count(&self) -> usize {
        self.frames.objects.count(&self.frames.world)
    }

    /// Whether an object, or one of the scene's draws, has this name.
    pub fn has_object(&self, name: &str) -> bool {
        self.frames.objects.contains(&self.frames.world, name)
    }

    /// What is known of an object, or of one of the scene's draws.
    pub fn object(&self, name: &str) -> Result<ObjectInfo> {
        self.frames.objects.info(&self.frames.world, name)
    }

    fn object_parts(&mut self) -> (&mut Objects, &mut World, Uploader<'_>) {
        let FrameLoop { objects, world, context, ring, .. } = &mut self.frames;
        (objects, world, Uploader { context, ring, transfers: &mut self.transfers })
    }
}
