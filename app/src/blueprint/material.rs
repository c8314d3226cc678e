//! How a draw's surfaces look.

use super::{draws::Primitive, scope::Scope, varying::Real};
use crate::{
    Result,
    scene::{draw as file, expression::Inputs},
};

#[derive(Clone, Debug)]
pub(crate) struct Material {
    pub(crate) colour: Option<[Real; 3]>,
    pub(crate) back_colour: Option<[Real; 3]>,
    pub(crate) roughness: Real,
    pub(crate) metallic: Real,
    pub(crate) sheen: Real,
    pub(crate) glow: Real,
    /// Whether its light is added to what is behind it.
    pub(crate) is_additive: bool,
    /// In pixels of a picture 1080 high.
    pub(crate) width: Real,
}

impl Material {
    /// What each vertex's colour is multiplied by: white, if the scene gives no colour.
    pub(crate) fn tint(&self, inputs: &Inputs) -> Result<[f32; 3]> {
        self.colour.as_ref().map_or(Ok([1.0; 3]), |colour| Real::get_all(colour, inputs))
    }

    pub(super) fn new(
        written: &file::Draw,
        primitive: Primitive,
        capacity: u32,
        scope: &Scope,
    ) -> Result<Self> {
        // Few points are easier to see large, and many hide each other unless they are small.
        let usual_width = match primitive {
            Primitive::Points => (900.0 / f64::from(capacity.max(1)).sqrt()).clamp(2.0, 16.0),
            _ => 3.0,
        };
        Ok(Self {
            colour: written.colour.as_deref().map(|colour| scope.vector(Some(colour), 1.0)).transpose()?,
            back_colour: written
                .back_colour
                .as_deref()
                .map(|colour| scope.vector(Some(colour), 1.0))
                .transpose()?,
            roughness: scope.real_in(written.roughness.as_ref(), 0.3, 0.0..=1.0)?,
            metallic: scope.real_in(written.metallic.as_ref(), 0.0, 0.0..=1.0)?,
            sheen: scope.real_in(written.sheen.as_ref(), 0.0, 0.0..=1.0)?,
            is_additive: written.additive,
            glow: scope.real_in(written.glow.as_ref(), 0.0, 0.0..=1.0)?,
            width: scope.real_in(written.width.as_ref(), usual_width, 0.0..=1080.0)?,
        })
    }
}
