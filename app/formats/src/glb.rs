//! Binary glTF 2.0.

use std::path::Path;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::colour::to_linear;
use glam::Vec3;
use serde_json::{Value, json};

use super::{Geometry, file::write_whole};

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
        let (start, index) = (self.bytes.len(), self.views.len());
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

impl Geometry {
    /// Saves it as a GLB file: one mesh, with a part each for its triangles, lines and points. A file already
    /// there is replaced only once the new one is whole.
    pub fn save_glb(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        let mut chunk = Chunk::default();
        let kinds =
            [(4, self.triangles.as_flattened()), (1, self.lines.as_flattened()), (0, &self.points[..])];
        let kinds = kinds.into_iter().filter(|(_, indices)| !indices.is_empty());
        let parts =
            kinds.map(|(mode, indices)| self.part(&mut chunk, mode, indices)).collect::<Result<Vec<_>>>()?;
        let mut document =
            json!({ "asset": { "version": "2.0", "generator": "cugraft" }, "scene": 0, "scenes": [{}] });
        // glTF allows no empty list.
        if !parts.is_empty() {
            document["scenes"][0]["nodes"] = json!([0]);
            document["nodes"] = json!([{ "mesh": 0 }]);
            document["meshes"] = json!([{ "primitives": parts }]);
            document["materials"] = json!([{ "doubleSided": true, "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0.5 } }]);
            document["accessors"] = chunk.accessors.into();
            document["bufferViews"] = chunk.views.into();
            document["buffers"] = json!([{ "byteLength": chunk.bytes.len() }]);
        }
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunks =
            [(b"JSON", &text), (b"BIN\0", &chunk.bytes)].into_iter().filter(|(_, bytes)| !bytes.is_empty());
        let length = u32::try_from(12 + chunks.clone().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>())
            .map_err(|_| {
                Error::file("the geometry is over the 4 GiB that a GLB file can hold")
                    .with_help("save it as PLY")
            })?;
        write_whole(path.as_ref(), &self.inputs, |file| {
            file.write_all([*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes()].as_flattened())?;
            for (kind, bytes) in chunks {
                file.write_all([(bytes.len() as u32).to_le_bytes(), *kind].as_flattened())?;
                file.write_all(bytes)?;
            }
            Ok(())
        })
    }

    /// It has the vertices that it uses, in their order, because readers take every vertex of a part as its own.
    fn part(&self, chunk: &mut Chunk, mode: u32, indices: &[u32]) -> Result<Value> {
        let mut places = vec![None; self.positions.len()];
        indices.iter().for_each(|&index| places[index as usize] = Some(0));
        (0..).zip(places.iter_mut().flatten()).for_each(|(next, place)| *place = next);
        let used = || (0..places.len()).filter(|&vertex| places[vertex].is_some());
        let positions = || used().map(|vertex| Vec3::from(self.positions[vertex]));
        if let Some(vertex) = used().find(|&vertex| !Vec3::from(self.positions[vertex]).is_finite()) {
            let error =
                Error::file(format!("vertex {vertex} is not finite, which a GLB file does not allow"));
            return Err(error.with_help("save it as PLY"));
        }
        let accessor = chunk.add_vectors(positions().map(Vec3::into));
        chunk.accessors[accessor]["min"] = json!(positions().fold(Vec3::INFINITY, Vec3::min).to_array());
        chunk.accessors[accessor]["max"] = json!(positions().fold(Vec3::NEG_INFINITY, Vec3::max).to_array());
        let mut attributes = json!({ "POSITION": accessor });
        if let Some(normals) =
            self.normals.as_ref().filter(|all| used().any(|vertex| all[vertex] != [0.0; 3]))
        {
            let unit = |vertex: usize| Vec3::from(normals[vertex]).normalize_or(Vec3::Y).into();
            attributes["NORMAL"] = chunk.add_vectors(used().map(unit)).into();
        }
        if let Some(colours) = &self.colours {
            let linear = |vertex: usize| colours[vertex].map(|byte| to_linear(f32::from(byte) / 255.0));
            attributes["COLOR_0"] = chunk.add_vectors(used().map(linear)).into();
        }
        let indices = chunk.add(indices.iter().filter_map(|&index| places[index as usize]), INDEX_DATA);
        Ok(json!({ "mode": mode, "attributes": attributes, "indices": indices, "material": 0 }))
    }
}
