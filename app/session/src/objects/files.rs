//! The objects that a mesh file gives.

use std::path::Path;

use cugraft_error::Result;
use cugraft_formats::{Geometry, Part, load_model};
use cugraft_world::Material;

use super::{
    builders::{Object, Properties},
    names::ObjectKind,
};
use crate::arrays::Source;

impl Object<'_> {
    /// The mesh, the lines or the points that [`Geometry::load`] finds in a file, with its normals and
    /// colours. Its vertices are doubles where floats would lose some of the file's digits.
    ///
    /// One object cannot have a model's textures or instances, as those of [`Self::load_all`] do.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let geometry = Geometry::load(path)?;
        let notes = geometry.notes().to_vec();
        let vertices = geometry.precise_positions.map_or_else(|| geometry.positions.into(), Source::from);
        let mut properties = Properties::new().vertices(vertices);
        properties = geometry.colours.into_iter().fold(properties, Properties::vertex_colours);
        properties = geometry.face_colours.into_iter().fold(properties, Properties::face_colours);
        let normals = geometry.normals.unwrap_or_default();
        Ok(Self { notes, ..Self::of_primitives(properties, geometry.triangles, geometry.lines, normals) })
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
        let path = path.as_ref();
        let (mut model, notes) = load_model(path)?;
        let parts = model.take_named_parts(&path.file_stem().unwrap_or_default().to_string_lossy())?;
        let textures = Vec::from_iter(model.textures.iter().map(Source::from));
        let named = |part: Part| (part.name.clone(), Self::of_part(part, &textures));
        let mut objects = Vec::from_iter(parts.into_iter().map(named));
        objects[0].1.notes = notes;
        Ok(objects)
    }

    fn of_part(part: Part, textures: &[Source<'static>]) -> Self {
        let mut properties = of_material(&part);
        if part.needs_precise_poses() {
            properties = properties.poses(part.poses);
        } else if !part.poses.is_empty() {
            properties = properties.poses(part.float_poses());
        }
        if let Some(texture) = part.texture {
            properties = properties.texture(textures[texture].clone()).uv(part.uv);
        }
        let mesh = part.mesh;
        let bytes = bytemuck::cast_slice::<u32, [u8; 4]>;
        if mesh.is_coloured_by_face() {
            properties = properties.face_colours(bytes(&mesh.face_colours).to_vec());
        } else if !mesh.colours.is_empty() {
            properties = properties.vertex_colours(bytes(&mesh.colours).to_vec());
        }
        properties = if mesh.precise_positions.is_empty() {
            properties.vertices(mesh.positions)
        } else {
            properties.vertices(mesh.precise_positions)
        };
        Self::of_primitives(properties, mesh.triangles, mesh.lines, mesh.normals)
    }

    /// A mesh if there are triangles, or else lines if there are any, or else points.
    fn of_primitives(
        mut properties: Properties<'static>,
        triangles: Vec<[u32; 3]>,
        lines: Vec<[u32; 2]>,
        normals: Vec<[f32; 3]>,
    ) -> Self {
        if triangles.is_empty() && lines.is_empty() {
            return Self::new(ObjectKind::Points, properties);
        }
        if triangles.is_empty() {
            return Self::new(ObjectKind::Lines, properties.faces(lines));
        }
        if !normals.is_empty() {
            properties = properties.normals(normals);
        }
        Self::new(ObjectKind::Mesh, properties.faces(triangles))
    }
}

fn of_material(part: &Part) -> Properties<'static> {
    let Material { roughness, metallic, is_lit, opacity, uses_alpha, .. } = part.material;
    let properties = Properties::new().roughness(roughness).metallic(metallic).lit(is_lit);
    part.srgb_colour().into_iter().fold(properties.opacity(opacity).alpha(uses_alpha), Properties::colour)
}
