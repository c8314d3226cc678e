//! Reads a glTF or GLB file's default scene as a model, with a part for each primitive of each mesh.

use std::borrow::Cow;

use cugraft_error::{Error, ErrorExt, Result};
use glam::{DMat4, Vec3};
use gltf::json::mesh::Primitive;

use super::{
    deform::{Shape, joint_matrices},
    document::{Document, Omissions, other_version},
    material,
    nodes::{Hierarchy, Placement},
    primitive,
    resources::Resources,
    shells,
    textures::Textures,
};
use crate::{
    input::{Input, Opener},
    memory,
    mesh::flaws::Flaws,
    model::{Model, Part},
};

const GLB_HEADER_BYTES: usize = 12;
/// About what a part takes for each of its vertices, with its triangles.
const BYTES_PER_VERTEX: usize = 64;

pub(crate) fn read(input: &Input, open: Opener) -> Result<Model> {
    let bytes = input.all_bytes()?;
    let (text, chunk) = chunks(&bytes)?;
    let mut omissions = Omissions::new();
    let document = Document::parse(&text, &mut omissions)?;
    let resources = Resources::new(&document, chunk.as_deref(), input.folder(), open);
    let hierarchy = Hierarchy::new(&document, &mut omissions)?;
    let textures = Textures::new(&resources);
    let mut reader = Reader { resources: &resources, textures, omissions, flaws: Flaws::default() };
    let mut parts = Vec::new();
    let mut single_sided = Vec::new();
    // Any number of primitives can share the same few bytes of the file.
    let mut growth = memory::Growth::default();
    for placement in hierarchy.placements(&resources)? {
        let joints = placement.skin.map(|skin| joint_matrices(&resources, skin, &hierarchy.world_from_node));
        let joints = joints.transpose()?;
        for (index, primitive) in document.get("mesh", placement.mesh)?.primitives.iter().enumerate() {
            let which = || format!("primitive {index} of mesh {}", placement.mesh.value());
            let part = reader.part(primitive, &placement, joints.as_deref());
            let Some(part) = part.map_err(|error| error.context(which()))? else { continue };
            let own_bytes =
                size_of::<Part>() + size_of_val(&*part.poses) + size_of_val(&*part.mesh.triangles);
            growth.add(own_bytes + BYTES_PER_VERTEX * part.mesh.positions.len())?;
            let material = primitive.material.and_then(|index| document.root.get(index));
            single_sided.extend(material.filter(|material| !material.double_sided).map(|_| parts.len()));
            parts.push(part);
        }
    }
    if parts.is_empty() {
        return Err(Error::file("its scene has no triangles, lines or points"));
    }
    let Reader { textures, omissions, mut flaws, .. } = reader;
    // Exporters call open surfaces single-sided too, and those are better seen from both sides.
    if shells::face_inwards(single_sided.iter().map(|&index| &parts[index])) {
        for index in single_sided {
            parts[index].material.culls_backs = !parts[index].mesh.triangles.is_empty();
        }
    }
    if !omissions.is_empty() {
        flaws.remarks.push(format!("these are not shown: {}", Vec::from_iter(omissions).join(", ")));
    }
    Model::of_parts(parts, textures.pictures, flaws)
}

/// A file's JSON, and its binary chunk if it is GLB and has one.
type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn chunks(bytes: &[u8]) -> Result<Chunks<'_>> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.into(), None));
    }
    let word = |index: usize| bytes.as_chunks().0.get(index).map(|&word| u32::from_le_bytes(word));
    if let Some(version) = word(1).filter(|&version| version != 2) {
        return Err(other_version(&version.to_string()));
    }
    let whole = word(2).and_then(|length| bytes.get(..length as usize));
    let whole = whole.filter(|whole| whole.len() >= GLB_HEADER_BYTES);
    let whole = whole.ok_or_else(|| Error::file("it ends early, or its header has the wrong length"))?;
    let glb = gltf::Glb::from_slice(whole).map_err(|cause| Error::file("it is damaged").caused_by(cause))?;
    Ok((glb.json, glb.bin))
}

struct Reader<'a> {
    resources: &'a Resources<'a>,
    textures: Textures<'a>,
    omissions: Omissions,
    flaws: Flaws,
}

impl Reader<'_> {
    /// `None` if the primitive has nothing to draw. `joints` are those of the placement's skin.
    fn part(
        &mut self,
        primitive: &Primitive,
        placement: &Placement,
        joints: Option<&[DMat4]>,
    ) -> Result<Option<Part>> {
        let Some((mut mesh, vertices)) = primitive::read(self.resources, primitive, &mut self.flaws)? else {
            return Ok(None);
        };
        let mut shape = Shape::read(&vertices)?;
        shape.morph(&vertices, placement.morph_weights)?;
        if let Some(joints) = joints {
            shape.skin(&vertices, joints)?;
        }
        let Shape { positions, mut normals } = shape;
        self.flaws.positions += positions.iter().filter(|it| !it.is_finite()).count() as u64;
        for normal in &mut normals {
            self.flaws.normals += u64::from(!Vec3::from(*normal).is_finite());
            *normal = Vec3::from(*normal).normalize_or_zero().into();
        }
        mesh.normals = normals;
        mesh.set_positions(positions)?;
        let is_in_place = placement.poses == [DMat4::IDENTITY.to_cols_array_2d()];
        let poses = if is_in_place { &[] } else { &placement.poses[..] };
        let poses = memory::collect(poses.len(), poses.iter().copied())?;
        let mut part = Part { name: placement.name.clone(), mesh, poses, ..Part::default() };
        material::paint(&mut part, &vertices, &mut self.textures, &mut self.omissions)?;
        Ok(Some(part))
    }
}
