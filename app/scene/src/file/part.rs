//! The draws that show the parts of a model.

use cugraft_world::{Material, Per};

use super::draw::{DrawSpec, InstancesSpec, TextureKeys, ValueBuffer};
use crate::{
    expression::{Expression, Operator, Value},
    location::Name,
};

/// The buffers and the material of one part.
pub(crate) struct PartSpec {
    pub(crate) primitive: Name,
    pub(crate) positions: Name,
    pub(crate) indices: Option<Name>,
    pub(crate) normals: Option<Name>,
    pub(crate) colours: Option<Name>,
    /// Matrices.
    pub(crate) poses: Option<Name>,
    pub(crate) texture: Option<TextureKeys>,
    pub(crate) material: Material,
}

impl DrawSpec {
    /// Whether it leaves its mesh's shape and colours as the file has them.
    pub(crate) fn is_as_filed(&self) -> bool {
        !self.chooses_shape
            && self.colour.is_none()
            && self.texture.is_none()
            && self.colour_sources().next().is_none()
    }

    /// The draw of one part. This one's finish takes the place of the material's, and its opacity multiplies that.
    pub(crate) fn of_part(&self, name: String, part: &PartSpec) -> Self {
        let PartSpec { primitive, material, .. } = part;
        let constant = |value: f32| Expression::Constant(Value::Real(value.into()));
        let number = |value: f32| primitive.location.with(constant(value));
        let opacity = self.opacity.as_ref().map_or(number(material.opacity), |own| {
            let factors = [own.value.clone(), constant(material.opacity)];
            own.location.with(Expression::Operation(Operator::Multiply, factors.into()))
        });
        let instances = part.poses.clone().map(|poses| InstancesSpec {
            poses,
            pose_format: Some(primitive.location.with("matrix".into())),
            pose_member: None,
            count: None,
            colours: None,
        });
        Self {
            name,
            mesh: None,
            primitive: primitive.clone(),
            positions: Some(part.positions.clone()),
            indices: part.indices.clone(),
            normals: part.normals.clone(),
            colours: part.colours.clone().map(|buffer| ValueBuffer { buffer, per: Per::Vertex }),
            texture: part.texture.clone(),
            count: None,
            vertex_count: None,
            instances: instances.or_else(|| self.instances.clone()),
            colour: material.colour.map(|colour| colour.map(number).into()),
            roughness: self.roughness.clone().or(Some(number(material.roughness))),
            metallic: self.metallic.clone().or(Some(number(material.metallic))),
            is_lit: self.is_lit.or(Some(material.is_lit)),
            opacity: Some(opacity),
            uses_alpha: material.uses_alpha,
            ..self.clone()
        }
    }
}
