//! Gathers Gaussian splats in the form that a renderer takes, whatever form their file has.

use cugraft_error::Result;
use glam::{DVec4, Vec4};

use crate::{
    memory::{self, Reservation},
    mesh::{Mesh, colours::is_finite},
};

/// The spherical harmonics up to degree 3.
pub(crate) const MAX_COEFFICIENTS: usize = 16;
/// The spherical harmonic of degree 0, which is 1 / (2 √π) in every direction.
const CONSTANT_HARMONIC: f32 = 0.282_094_8;

/// A file's Gaussian splats. Their means are the positions of the model's mesh, in the same order. All the
/// numbers here are finite.
#[derive(Clone, Default, PartialEq)]
pub struct SplatFile {
    /// Each one's rotation as w, x, y and z, of length 1.
    pub quaternions: Vec<[f32; 4]>,
    /// The standard deviations along each one's own axes.
    pub scales: Vec<[f32; 3]>,
    /// From 0 to 1.
    pub opacities: Vec<f32>,
    /// The red, green and blue of each one's spherical harmonics, with the shape (N, `coefficients`, 3). A
    /// colour is 0.5, plus 0.28209479 times the first, plus the terms that depend on the direction.
    pub harmonics: Vec<[f32; 3]>,
    /// How many harmonics each has: 1, 4, 9 or 16.
    pub coefficients: usize,
}

/// One splat as its file has it, with a linear scale and opacity.
pub(crate) struct Splat<'a> {
    /// Of any length.
    pub(crate) quaternion: [f32; 4],
    pub(crate) scale: [f32; 3],
    pub(crate) opacity: f32,
    pub(crate) harmonics: &'a [[f32; 3]],
}

pub(crate) struct SplatBuilder {
    pub(crate) splats: SplatFile,
    /// How many were made invisible.
    broken: u64,
}

impl SplatBuilder {
    /// It sets memory aside for the `expected` splats.
    pub(crate) fn new(coefficients: usize, expected: usize) -> Result<Self> {
        let mut splats = SplatFile { coefficients, ..SplatFile::default() };
        let mut reservation = Reservation::default();
        reservation.add(&mut splats.harmonics, expected * coefficients)?;
        reservation.add(&mut splats.quaternions, expected)?;
        reservation.add(&mut splats.scales, expected)?;
        reservation.add(&mut splats.opacities, expected)?;
        Ok(Self { splats, broken: 0 })
    }

    /// A splat that cannot be drawn keeps its place, with no size and no opacity.
    #[inline]
    pub(crate) fn add(&mut self, splat: Splat) -> Result<()> {
        let Splat { quaternion, scale, opacity, harmonics } = splat;
        let has_colour = harmonics.as_flattened().iter().fold(true, |all, it| all & it.is_finite());
        let rotation = Vec4::from(quaternion).as_dvec4().try_normalize();
        let is_sound = rotation.is_some() && is_finite(&scale) && opacity.is_finite() && has_colour;
        self.broken += u64::from(!is_sound);
        let splats = &mut self.splats;
        memory::push(&mut splats.quaternions, rotation.unwrap_or(DVec4::X).as_vec4().into())?;
        memory::push(&mut splats.scales, if is_sound { scale.map(f32::abs) } else { [0.0; 3] })?;
        memory::push(&mut splats.opacities, if is_sound { opacity } else { 0.0 })?;
        memory::grow(&mut splats.harmonics, harmonics.len())?;
        let kept = if has_colour { harmonics } else { &[[0.0; 3]; MAX_COEFFICIENTS][..harmonics.len()] };
        splats.harmonics.extend_from_slice(kept);
        Ok(())
    }

    /// Gives the mesh of the centres the splats' colours and flaws.
    pub(crate) fn finish(self, centres: &mut Mesh) -> Result<SplatFile> {
        let Self { splats, broken } = self;
        let firsts = splats.harmonics.iter().step_by(splats.coefficients);
        centres.colours = memory::collect(splats.opacities.len(), firsts.map(|&first| colour_of(first)))?;
        centres.flaws.splats = broken;
        Ok(splats)
    }
}

/// The first harmonic of a channel that is `colour`, from 0 to 1, in every direction.
pub(crate) fn harmonic_of(colour: f32) -> f32 {
    (colour - 0.5) / CONSTANT_HARMONIC
}

/// The `uchar4` of a first harmonic. The cast clamps it.
fn colour_of(first: [f32; 3]) -> u32 {
    let [red, green, blue] = first.map(|it| (255.0 * (0.5 + CONSTANT_HARMONIC * it) + 0.5) as u8);
    u32::from_le_bytes([red, green, blue, 255])
}
