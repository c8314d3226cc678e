//! The world that a scene draws, and the bindings that change it from frame to frame.

mod bindings;
mod draws;
mod view;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::World;

use crate::{buffers::Buffers, scope::Scope};

pub use bindings::Bindings;

/// `earlier` is the same scene's world before a size grew.
pub(crate) fn build(scope: &Scope, buffers: &Buffers, earlier: Option<&World>) -> Result<(World, Bindings)> {
    let mut bindings = Bindings::default();
    let objects = draws::objects(scope, buffers, &mut bindings, earlier.map_or(&[], |world| &world.objects))?;
    let up = view::up(scope.file)?;
    let camera = view::camera(scope, &objects, up, &mut bindings)?;
    let lighting = view::lighting(scope, &objects)?;
    let bloom = view::bloom(scope, &mut bindings)?;
    let clip_planes = view::clip_planes(scope, &mut bindings)?;
    let title = scope.file.title.clone();
    let axes = scope.file.axes.clone();
    let world = World { objects, up, camera, lighting, bloom, clip_planes, title, axes, ..World::default() };
    if let Some(location) = scope.file.sky.as_ref().and_then(|sky| sky.transparent.as_ref())
        && !world.allows_transparent_background(!scope.file.post.is_empty())
    {
        return Err(
            Error::scene("a transparent background does not go with haze, bloom or post steps").at(location)
        );
    }
    Ok((world, bindings))
}
