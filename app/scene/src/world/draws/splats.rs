//! A draw of 3D Gaussians.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{BufferView, Splats, Vertices};

use super::context::DrawContext;
use crate::{
    bounded::MAX_VALUE, buffers::SceneBuffer, file::DrawSpec, location::Name, world::bindings::ObjectProperty,
};

pub(super) fn splats(draw: &DrawSpec, vertices: Vertices, context: &mut DrawContext) -> Result<Splats> {
    let keys = &draw.splats;
    let count = u64::from(vertices.len.max);
    if let Some(indices) = &draw.indices {
        return Err(Error::scene("a surface cannot be drawn as splats").at(&indices.location));
    }
    if let Some(positions) = &draw.positions {
        context.buffer(positions, "splats' positions", &["float3", "float4"])?;
    }
    let required = |name: &Option<Name>, key: &str, types: &[&str]| -> Result<&SceneBuffer> {
        let missing = || Error::scene(format!("splats need `{key}`")).at(&draw.primitive.location);
        let name = name.as_ref().ok_or_else(missing)?;
        let buffer = context.buffer(name, key, types)?;
        context.check_length(name, count, "splats").map(|()| buffer)
    };
    let quaternions = required(&keys.quaternions, "quaternions", &["float4"])?.handle;
    let scales = required(&keys.scales, "scales", &["float3", "float4"])?.view();
    let opacities = required(&keys.opacities, "opacities", &["float"])?.handle;
    let harmonics = keys.harmonics.as_ref().map(|name| harmonics(draw, name, count, context)).transpose()?;
    let scale =
        context.bind_double(ObjectProperty::Scale, draw.scale.as_ref(), 1.0, -MAX_VALUE..=MAX_VALUE)?;
    Ok(Splats { vertices, quaternions, scales, scale, opacities, harmonics })
}

/// The buffer's length says how many each of `count` splats has.
fn harmonics(draw: &DrawSpec, name: &Name, count: u64, context: &DrawContext) -> Result<BufferView> {
    if let Some(rival) = ["colours", "scalars", "instance_scalars"].into_iter().find_map(|key| draw.key(key))
    {
        let message = format!("splats have `harmonics` or `{}`, not both", rival.value);
        return Err(Error::scene(message).at(&rival.location));
    }
    let buffer = context.buffer(name, "harmonics", &["float3"])?;
    let Some(each) = [1, 4, 9, 16].into_iter().find(|each| each * count == buffer.count) else {
        let message = format!(
            "each of {count} splats takes 1, 4, 9 or 16 harmonics, but buffer `{}` holds {}",
            name.value, buffer.count
        );
        return Err(Error::scene(message).at(&name.location));
    };
    Ok(BufferView { buffer: buffer.handle, words: 3 * each as u32 })
}
