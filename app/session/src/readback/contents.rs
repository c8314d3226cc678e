//! The host's copy of the buffers that a frame draws.

use std::collections::HashMap;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{
    BufferHandle, BufferView, ColourEncoding, Colours, Count, Geometry, Per, Texture, Up, colour::to_linear,
    pose_from,
};
use glam::{DAffine3, DVec3, Vec3};

pub(super) struct Contents<'a> {
    /// Those of each buffer that is drawn.
    pub(super) words: HashMap<BufferHandle, &'a [u32]>,
    /// The axis that heights lie along.
    pub(super) up: Up,
}

impl Contents<'_> {
    /// A buffer with no bytes is not copied.
    pub(super) fn all(&self, buffer: BufferHandle) -> &[u32] {
        self.words.get(&buffer).copied().unwrap_or_default()
    }

    pub(super) fn element(&self, view: BufferView, index: u32) -> &[u32] {
        &self.all(view.buffer)[index as usize * view.words as usize..][..view.words as usize]
    }

    /// The first three floats of an element, with 0 for any that it lacks.
    pub(super) fn vector(&self, view: BufferView, index: u32) -> Vec3 {
        let words = self.element(view, index);
        Vec3::from_array(std::array::from_fn(|axis| words.get(axis).copied().map_or(0.0, f32::from_bits)))
    }

    pub(super) fn float(&self, buffer: BufferHandle, index: u32) -> f32 {
        f32::from_bits(self.all(buffer)[index as usize])
    }

    pub(super) fn pose(&self, poses: BufferView, instance: u32) -> DAffine3 {
        pose_from(&Vec::from_iter(
            self.element(poses, instance).iter().map(|&word| f32::from_bits(word).into()),
        ))
    }

    /// A vertex as it is drawn. An image is a grid with a vertex in the middle of each cell.
    pub(super) fn position(&self, geometry: &Geometry, vertex: u32) -> DVec3 {
        if let Some((grid, heights)) = geometry.as_heights() {
            let steps = [(vertex % grid.columns, grid.columns), (vertex / grid.columns, grid.rows)];
            let fractions = steps.map(|(step, count)| f64::from(step) / f64::from(count - 1));
            return heights
                .position(fractions, self.float(grid.positions.buffer, vertex).into(), self.up)
                .into();
        }
        if let Some(image) = geometry.as_image() {
            return image.cell_centre(vertex).into();
        }
        geometry.positions().map_or(DVec3::ZERO, |positions| self.vector(positions, vertex).as_dvec3())
    }

    /// In linear light.
    pub(super) fn colour(&self, Colours { view, encoding, .. }: Colours, index: u32) -> Vec3 {
        match encoding {
            ColourEncoding::LinearFloats => self.vector(view, index),
            ColourEncoding::SrgbFloats => {
                self.vector(view, index).map(|encoded| to_linear(encoded.clamp(0.0, 1.0)))
            }
            ColourEncoding::SrgbBytes => {
                let [red, green, blue, _] = self.element(view, index)[0].to_le_bytes();
                Vec3::from([red, green, blue].map(|byte| to_linear(f32::from(byte) / 255.0)))
            }
        }
    }

    /// The colour of the texel that a vertex lies in.
    pub(super) fn texel_at(&self, Texture { uv, texels, encoding, size }: Texture, vertex: u32) -> Vec3 {
        let uv = self.vector(uv, vertex);
        let index = |place: f32, side: u32| {
            let place = if place == 1.0 { place } else { place.rem_euclid(1.0) };
            ((place * side as f32) as u32).min(side - 1)
        };
        let texel = index(1.0 - uv.y, size[1]) * size[0] + index(uv.x, size[0]);
        self.colour(Colours { view: texels, encoding, per: Per::Vertex }, texel)
    }

    /// `describe` puts a count that is too large into words.
    pub(super) fn count(&self, count: Count, describe: impl FnOnce(u32) -> String) -> Result<u32> {
        let value = count.on_device.map_or(count.max, |buffer| self.all(buffer)[0]);
        if value > count.max {
            return Err(Error::input(format!("{}, and its buffers hold {}", describe(value), count.max)));
        }
        Ok(value)
    }
}
