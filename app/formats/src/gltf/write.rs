//! Writes binary glTF 2.0.

use std::io::{self, Write};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{OffsetScale, colour::to_linear};
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use crate::mesh::MeshView;

const USE_PLY: &str = "save it as PLY";

const POINTS: u32 = 0;
const LINES: u32 = 1;
const TRIANGLES: u32 = 4;
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTEX_DATA: u32 = 34962;
const INDEX_DATA: u32 = 34963;

/// The binary chunk, and what describes its parts.
#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Chunk {
    /// Returns the accessor's index.
    fn add(&mut self, words: impl Iterator<Item = u32>, target: u32) -> usize {
        let start = self.bytes.len();
        let index = self.views.len();
        self.bytes.extend(words.flat_map(u32::to_le_bytes));
        let length = self.bytes.len() - start;
        let (kind, component, each) =
            if target == INDEX_DATA { ("SCALAR", UNSIGNED_INT, 4) } else { ("VEC3", FLOAT, 12) };
        self.views.push(json!({ "buffer": 0, "byteOffset": start, "byteLength": length, "target": target }));
        self.accessors.push(
            json!({ "bufferView": index, "componentType": component, "type": kind, "count": length / each }),
        );
        index
    }

    fn add_vectors(&mut self, vectors: impl Iterator<Item = [f32; 3]>) -> usize {
        self.add(vectors.flatten().map(f32::to_bits), VERTEX_DATA)
    }
}

/// A whole file, ready to be written.
pub(crate) struct Glb {
    /// Each chunk's type and bytes.
    chunks: Vec<([u8; 4], Vec<u8>)>,
    bytes: u32,
}

impl Glb {
    /// One mesh, with a part each for its triangles, lines and points.
    pub(crate) fn new(mesh: MeshView) -> Result<Self> {
        let mut chunk = Chunk::default();
        let kinds = [
            (TRIANGLES, mesh.triangles.as_flattened()),
            (LINES, mesh.lines.as_flattened()),
            (POINTS, mesh.points),
        ];
        let coordinates = coordinates(mesh, kinds.iter().flat_map(|(_, indices)| *indices));
        let mut parts = Vec::new();
        for (mode, indices) in kinds.into_iter().filter(|(_, indices)| !indices.is_empty()) {
            parts.push(part(mesh, coordinates, &mut chunk, mode, indices)?);
        }
        let mut text = document(parts, coordinates, &chunk).to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let mut chunks = vec![(*b"JSON", text), (*b"BIN\0", chunk.bytes)];
        chunks.retain(|(_, bytes)| !bytes.is_empty());
        let bytes = 12 + chunks.iter().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>();
        let too_large =
            |_| Error::file("the geometry is over the 4 GiB that a GLB file can hold").with_help(USE_PLY);
        Ok(Self { chunks, bytes: bytes.try_into().map_err(too_large)? })
    }

    pub(crate) fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        file.write_all([*b"glTF", 2u32.to_le_bytes(), self.bytes.to_le_bytes()].as_flattened())?;
        for (kind, bytes) in &self.chunks {
            file.write_all([(bytes.len() as u32).to_le_bytes(), *kind].as_flattened())?;
            file.write_all(bytes)?;
        }
        Ok(())
    }
}

/// glTF has only floats for vertices, so the node takes the offset and the scale that they cannot hold.
fn coordinates<'a>(mesh: MeshView, used: impl Iterator<Item = &'a u32>) -> OffsetScale<3> {
    if mesh.precise_positions.is_none() {
        return OffsetScale::IDENTITY;
    }
    let positions = used.map(|&vertex| DVec3::from(mesh.precise_position(vertex as usize)));
    let (low, high) =
        positions.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
    OffsetScale::for_bounds(low.into(), high.into())
}

fn document(parts: Vec<Value>, coordinates: OffsetScale<3>, chunk: &Chunk) -> Value {
    let mut document =
        json!({ "asset": { "version": "2.0", "generator": "cugraft" }, "scene": 0, "scenes": [{}] });
    // glTF allows no empty list.
    if !parts.is_empty() {
        let finish = json!({ "metallicFactor": 0, "roughnessFactor": 0.5 });
        document["scenes"][0]["nodes"] = json!([0]);
        document["nodes"] = json!([{ "mesh": 0 }]);
        if coordinates != OffsetScale::IDENTITY {
            document["nodes"][0]["translation"] = json!(coordinates.offset);
            document["nodes"][0]["scale"] = json!(DVec3::splat(coordinates.scale).to_array());
        }
        document["meshes"] = json!([{ "primitives": parts }]);
        document["materials"] = json!([{ "doubleSided": true, "pbrMetallicRoughness": finish }]);
        document["accessors"] = json!(chunk.accessors);
        document["bufferViews"] = json!(chunk.views);
        document["buffers"] = json!([{ "byteLength": chunk.bytes.len() }]);
    }
    document
}

/// A part has only the vertices that it uses, in their order, because readers take them all as its own.
fn part(
    mesh: MeshView,
    coordinates: OffsetScale<3>,
    chunk: &mut Chunk,
    mode: u32,
    indices: &[u32],
) -> Result<Value> {
    let mut places = vec![None; mesh.positions.len()];
    indices.iter().for_each(|&index| places[index as usize] = Some(0));
    (0..).zip(places.iter_mut().flatten()).for_each(|(next, place)| *place = next);
    let used = || (0..places.len()).filter(|&vertex| places[vertex].is_some());
    let position = |vertex: usize| {
        let precise = DVec3::from(mesh.precise_position(vertex));
        ((precise - DVec3::from(coordinates.offset)) / coordinates.scale).as_vec3()
    };
    let positions = || used().map(position);
    if let Some(vertex) = used().find(|&vertex| !position(vertex).is_finite()) {
        let error = Error::file(format!("vertex {vertex} is not finite, which a GLB file does not allow"));
        return Err(error.with_help(USE_PLY));
    }
    let accessor = chunk.add_vectors(positions().map(Vec3::into));
    chunk.accessors[accessor]["min"] = json!(positions().fold(Vec3::INFINITY, Vec3::min).to_array());
    chunk.accessors[accessor]["max"] = json!(positions().fold(Vec3::NEG_INFINITY, Vec3::max).to_array());
    let mut attributes = json!({ "POSITION": accessor });
    if let Some(normals) = mesh.normals.as_ref().filter(|all| used().any(|vertex| all[vertex] != [0.0; 3])) {
        let unit = |vertex: usize| Vec3::from(normals[vertex]).normalize_or(Vec3::Y).into();
        attributes["NORMAL"] = chunk.add_vectors(used().map(unit)).into();
    }
    if let Some(colours) = &mesh.colours {
        let linear = |vertex: usize| colours[vertex].map(|byte| to_linear(f32::from(byte) / 255.0));
        attributes["COLOR_0"] = chunk.add_vectors(used().map(linear)).into();
    }
    let indices = chunk.add(indices.iter().filter_map(|&index| places[index as usize]), INDEX_DATA);
    Ok(json!({ "mode": mode, "attributes": attributes, "indices": indices, "material": 0 }))
}
