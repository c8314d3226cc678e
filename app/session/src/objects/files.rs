//! The objects that draw what a file holds.

use std::path::Path;

use cugraft_error::{ErrorExt, Result};
use cugraft_formats::{
    Mesh, Model, Part, SplatFile, is_mesh_file, is_volume_file, load_model, load_volume, load_whole_model,
};
use cugraft_world::Material;

use super::{builders::Properties, names::ObjectKind};
use crate::arrays::Source;

pub(super) struct FileObject {
    pub(super) name: String,
    pub(super) kind: ObjectKind,
    /// Only the settings that differ from the defaults are given.
    pub(super) properties: Properties<'static>,
}

/// What becomes of a model's parts.
#[derive(Clone, Copy)]
pub(super) enum Parts {
    Joined,
    Separate,
}

/// A file's objects, of which there is at least one, and its notes.
pub(super) fn load(path: &Path, parts: Parts) -> Result<(Vec<FileObject>, Vec<String>)> {
    if is_volume_file(path) {
        return load_field(path);
    }
    let loaded = match parts {
        Parts::Joined => load_whole_model(path),
        Parts::Separate => load_model(path),
    };
    let is_unknown = !is_mesh_file(path) && path.is_file();
    let help = "a volume is a .npy or NIfTI file; if it is a table of points, end its name with .xyz";
    let (model, notes) = loaded.map_err(|error| if is_unknown { error.with_help(help) } else { error })?;
    Ok((of_model(model, &stem(path))?, notes))
}

/// That of `head.nii.gz` is `head`.
fn stem(path: &Path) -> String {
    let is_gzipped = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz"));
    let plain = if is_gzipped { path.with_extension("") } else { path.into() };
    plain.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn load_field(path: &Path) -> Result<(Vec<FileObject>, Vec<String>)> {
    let volume = load_volume(path)?;
    let mut properties = Properties::new();
    if let Some(placement) = volume.placement() {
        properties = properties.bounds(&placement.low, &placement.high);
        if let Some(pose) = placement.pose {
            properties = properties.poses(vec![pose]);
        }
    }
    let samples = Source::owning(volume.samples)?;
    let field = if volume.is_x_fastest { samples.transposed()? } else { samples };
    let object =
        FileObject { name: stem(path), kind: ObjectKind::Volume, properties: properties.field(field) };
    Ok((vec![object], volume.notes))
}

fn of_model(mut model: Model, name: &str) -> Result<Vec<FileObject>> {
    if let Some(splats) = model.splats.take() {
        let properties = of_splats(model.take_mesh()?, splats)?;
        return Ok(vec![FileObject { name: name.into(), kind: ObjectKind::Splats, properties }]);
    }
    let parts = model.take_named_parts(name)?;
    let textures = Vec::from_iter(model.textures.into_iter().map(|picture| Source::from(&picture)));
    Ok(parts.into_iter().map(|part| of_part(part, &textures)).collect())
}

fn of_splats(mut centres: Mesh, splats: SplatFile) -> Result<Properties<'static>> {
    let shape = [splats.opacities.len(), splats.coefficients, 3];
    Ok(Properties::new()
        .vertices(take_positions(&mut centres))
        .quaternions(splats.quaternions)
        .scales(splats.scales)
        .opacities(splats.opacities)
        .harmonics(Source::from(splats.harmonics).reshaped(&shape)?))
}

/// They are doubles where floats would lose some of the file's digits.
fn take_positions(mesh: &mut Mesh) -> Source<'static> {
    if mesh.precise_positions.is_empty() {
        std::mem::take(&mut mesh.positions).into()
    } else {
        std::mem::take(&mut mesh.precise_positions).into()
    }
}

/// A mesh if it has triangles, or else lines if it has any, or else points.
fn of_part(mut part: Part, textures: &[Source<'static>]) -> FileObject {
    let mut properties = of_material(&part);
    if part.needs_precise_poses() {
        properties = properties.poses(part.poses);
    } else if !part.poses.is_empty() {
        properties = properties.poses(part.float_poses());
    }
    if let Some(texture) = part.texture {
        properties = properties.texture(textures[texture].clone()).uv(part.uv);
    }
    let uses_alpha = part.material.uses_alpha;
    if part.mesh.is_coloured_by_face() {
        properties = properties.face_colours(colours(&part.mesh.face_colours, uses_alpha));
    } else if !part.mesh.colours.is_empty() {
        properties = properties.vertex_colours(colours(&part.mesh.colours, uses_alpha));
    }
    properties = properties.vertices(take_positions(&mut part.mesh));
    let Mesh { triangles, lines, normals, .. } = part.mesh;
    let kind = if !triangles.is_empty() {
        properties = properties.faces(bytemuck::cast_vec::<_, [i32; 3]>(triangles));
        if !normals.is_empty() {
            properties = properties.normals(normals);
        }
        ObjectKind::Mesh
    } else if !lines.is_empty() {
        properties = properties.faces(bytemuck::cast_vec::<_, [i32; 2]>(lines));
        ObjectKind::Lines
    } else {
        ObjectKind::Points
    };
    FileObject { name: part.name, kind, properties }
}

fn colours(words: &[u32], uses_alpha: bool) -> Source<'static> {
    let rgba = words.iter().map(|word| word.to_le_bytes());
    if uses_alpha {
        Vec::from_iter(rgba).into()
    } else {
        Vec::from_iter(rgba.map(|[rgb @ .., _]| rgb)).into()
    }
}

fn of_material(part: &Part) -> Properties<'static> {
    let own = part.material;
    let default = Material::default();
    let mut properties = part.srgb_colour().into_iter().fold(Properties::new(), Properties::colour);
    if own.roughness != default.roughness {
        properties = properties.roughness(own.roughness);
    }
    if own.metallic != default.metallic {
        properties = properties.metallic(own.metallic);
    }
    if own.opacity != default.opacity {
        properties = properties.opacity(own.opacity);
    }
    if !own.is_lit {
        properties = properties.lit(false);
    }
    if own.uses_alpha {
        properties = properties.alpha(true);
    }
    if own.culls_backs {
        properties = properties.cull(true);
    }
    properties
}
