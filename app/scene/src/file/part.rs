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

impl PartSpec {
    /// Its share of the draw `whole`, whose finish takes the place of the material's, and whose opacity
    /// multiplies that.
    pub(crate) fn draw(&self, name: String, whole: &DrawSpec) -> DrawSpec {
        let Self { primitive, material, .. } = self;
        let constant = |value: f32| Expression::Constant(Value::Real(value.into()));
        let number = |value: f32| primitive.location.with(constant(value));
        let opacity = whole.opacity.as_ref().map_or(number(material.opacity), |own| {
            let factors = [own.value.clone(), constant(material.opacity)];
            own.location.with(Expression::Operation(Operator::Multiply, factors.into()))
        });
        let instances = self.poses.clone().map(InstancesSpec::matrices);
        DrawSpec {
            name,
            mesh: None,
            primitive: primitive.clone(),
            positions: Some(self.positions.clone()),
            indices: self.indices.clone(),
            normals: self.normals.clone(),
            colours: self.colours.clone().map(|buffer| ValueBuffer { buffer, per: Per::Vertex }),
            texture: self.texture.clone(),
            count: None,
            vertex_count: None,
            instances: instances.or_else(|| whole.instances.clone()),
            colour: material.colour.map(|colour| colour.map(number).into()),
            roughness: whole.roughness.clone().or(Some(number(material.roughness))),
            metallic: whole.metallic.clone().or(Some(number(material.metallic))),
            is_lit: whole.is_lit.or(Some(material.is_lit)),
            opacity: Some(opacity),
            uses_alpha: material.uses_alpha,
            culls_backs: whole
                .culls_backs
                .or(Some(material.culls_backs))
                .filter(|_| primitive.value == "triangles"),
            ..whole.clone()
        }
    }
}
