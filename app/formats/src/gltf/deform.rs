//! Gives a glTF primitive its shape with no animation: its morph targets by their default weights, and then its
//! skin by where the joints' nodes stand.

use cugraft_error::{Error, ErrorExt, Result};
use glam::{DMat4, DVec3, Vec3};
use gltf::json::{Index, Skin, mesh::Semantic};

use super::{accessor::Accessor, primitive::Vertices, resources::Resources};
use crate::{
    memory,
    model::{normal_matrix, turned},
};

/// A primitive's positions, and any normals.
pub(super) struct Shape {
    pub(super) positions: Vec<DVec3>,
    pub(super) normals: Vec<[f32; 3]>,
}

impl Shape {
    pub(super) fn read(vertices: &Vertices) -> Result<Self> {
        let normals = vertices.attribute(Semantic::Normals, |row: [f64; 3]| row.map(|it| it as f32))?;
        Ok(Self {
            positions: vertices.attribute(Semantic::Positions, DVec3::from)?.unwrap_or_default(),
            normals: normals.unwrap_or_default(),
        })
    }

    pub(super) fn morph(&mut self, vertices: &Vertices, weights: &[f32]) -> Result<()> {
        let targets = vertices.primitive.targets.iter().flatten();
        for (target, &weight) in targets.zip(weights).filter(|(_, weight)| **weight != 0.0) {
            let moves = |index| {
                vertices.values(index, "a morph target", |row: [f64; 3]| f64::from(weight) * DVec3::from(row))
            };
            if let Some(index) = target.positions {
                self.positions.iter_mut().zip(moves(index)?).for_each(|(position, by)| *position += by);
            }
            if let Some(index) = target.normals {
                for (normal, by) in self.normals.iter_mut().zip(moves(index)?) {
                    *normal = (Vec3::from(*normal) + by.as_vec3()).into();
                }
            }
        }
        Ok(())
    }

    /// `joints` are those of [`joint_matrices`].
    pub(super) fn skin(&mut self, vertices: &Vertices, joints: &[DMat4]) -> Result<()> {
        let mut sums = memory::filled((DMat4::ZERO, 0.0), self.positions.len())?;
        for set in 0.. {
            let numbers =
                vertices.attribute(Semantic::Joints(set), |row: [f64; 4]| row.map(|it| it as usize))?;
            let weights = vertices.attribute(Semantic::Weights(set), |row: [f64; 4]| row)?;
            let (numbers, weights) = match (numbers, weights) {
                (Some(numbers), Some(weights)) => (numbers, weights),
                (None, None) if set > 0 => break,
                _ => {
                    return Err(Error::file(format!(
                        "it has a skin, and lacks JOINTS_{set} or WEIGHTS_{set}"
                    )));
                }
            };
            for ((sum, total), (numbers, weights)) in sums.iter_mut().zip(numbers.into_iter().zip(weights)) {
                for (number, weight) in numbers.into_iter().zip(weights).filter(|(_, weight)| *weight != 0.0)
                {
                    let missing = || Error::file(format!("its skin has no joint {number}"));
                    *sum += *joints.get(number).ok_or_else(missing)? * weight;
                    *total += weight;
                }
            }
        }
        for (vertex, (sum, total)) in sums.into_iter().enumerate() {
            if total == 0.0 {
                return Err(Error::file("a vertex of its skin has no weight for any joint"));
            }
            let matrix = sum / total;
            self.positions[vertex] = matrix.transform_point3(self.positions[vertex]);
            if let Some(normal) = self.normals.get_mut(vertex) {
                *normal = turned(normal_matrix(matrix), *normal);
            }
        }
        Ok(())
    }
}

/// For each of a skin's joints, the matrix that takes the mesh's vertices to the world.
pub(super) fn joint_matrices(
    resources: &Resources,
    skin: Index<Skin>,
    world_from_node: &[DMat4],
) -> Result<Vec<DMat4>> {
    let Skin { joints, inverse_bind_matrices, .. } = resources.document.get("skin", skin)?;
    let inverses =
        inverse_bind_matrices.map(|it| Accessor::new(resources, it, "inverse bind matrices", &[16]));
    let inverses = inverses.transpose()?;
    if inverses.as_ref().is_some_and(|inverses| inverses.count < joints.len()) {
        return Err(Error::file(format!("skin {} has more joints than inverse bind matrices", skin.value())));
    }
    let matrices = joints.iter().enumerate().map(|(joint, &node)| {
        resources.document.get("node", node)?;
        let inverse = inverses.as_ref().map_or(DMat4::IDENTITY, |it| DMat4::from_cols_array(&it.row(joint)));
        Ok(world_from_node[node.value()] * inverse)
    });
    matrices.collect()
}
