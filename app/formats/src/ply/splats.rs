//! The properties that make a PLY file's vertices Gaussian splats.

use cugraft_error::Result;

use super::header::Element;
use crate::{
    mesh::{Mesh, precision::Loss},
    splats::{MAX_COEFFICIENTS, Splat, SplatBuilder, SplatFile, harmonic_of},
};

/// The thickness of a splat with two scales, as a share of the lesser.
const FLAT_THICKNESS: f32 = 1e-3;

/// Where a splat's values are in a row.
pub(super) struct SplatColumns {
    quaternion: [usize; 4],
    /// These and the thickness are logarithms.
    scale: [usize; 2],
    thickness: Option<usize>,
    /// A logit.
    opacity: usize,
    /// `None` where the vertices' plain colours stand for the first harmonic.
    pub(super) first: Option<[usize; 3]>,
    further: Vec<[usize; 3]>,
}

impl SplatColumns {
    /// `None` for vertices that are not splats. Those that nearly are get a remark.
    pub(super) fn find(element: &Element, remarks: &mut Vec<String>) -> Option<Self> {
        const SHAPE: [&str; 7] = ["rot_0", "rot_1", "rot_2", "rot_3", "scale_0", "scale_1", "opacity"];
        const FIRST: [&str; 3] = ["f_dc_0", "f_dc_1", "f_dc_2"];
        let first = element.find(&[FIRST]);
        let shape = element.find(&[SHAPE]).filter(|_| first.or(element.colour()).is_some());
        let Some([quaternion @ .., scale_0, scale_1, opacity]) = shape else {
            if first.is_some() || element.find(&[["rot_0", "scale_0"]]).is_some() {
                let lacking = SHAPE.iter().chain(&FIRST).find(|name| element.place(name).is_none())?;
                remarks.push(format!("the vertices have no `{lacking}`, so they are not Gaussian splats"));
            }
            return None;
        };
        let further = further_harmonics(element, remarks);
        let thickness = element.place("scale_2");
        Some(Self { quaternion, scale: [scale_0, scale_1], thickness, opacity, first, further })
    }

    /// All the places that it reads.
    pub(super) fn places(&self) -> impl Iterator<Item = usize> {
        let shape = self.quaternion.into_iter().chain(self.scale).chain(self.thickness);
        shape.chain([self.opacity]).chain(self.first.iter().chain(&self.further).flatten().copied())
    }

    pub(super) fn builder(&self, expected: usize) -> Result<SplatBuilder> {
        SplatBuilder::new(1 + self.further.len(), expected)
    }

    #[inline]
    pub(super) fn add(&self, row: &[(f64, Loss)], splats: &mut SplatBuilder) -> Result<()> {
        let value = |place: usize| row[place].0 as f32;
        let mut harmonics = [[0.0; 3]; MAX_COEFFICIENTS];
        harmonics[0] = self.first.map_or([0.0; 3], |places| places.map(value));
        for (harmonic, places) in harmonics[1..].iter_mut().zip(&self.further) {
            *harmonic = places.map(value);
        }
        let [x, y] = self.scale.map(|place| value(place).exp());
        let z = self.thickness.map_or(FLAT_THICKNESS * x.min(y), |place| value(place).exp());
        splats.add(Splat {
            quaternion: self.quaternion.map(value),
            scale: [x, y, z],
            opacity: 1.0 / (1.0 + (-value(self.opacity)).exp()),
            harmonics: &harmonics[..=self.further.len()],
        })
    }

    pub(super) fn finish(&self, mut builder: SplatBuilder, centres: &mut Mesh) -> Result<SplatFile> {
        // The scale of plain colours is known only once all are read.
        if self.first.is_none() {
            let firsts = builder.splats.harmonics.iter_mut().step_by(1 + self.further.len());
            for (first, colour) in firsts.zip(&centres.colours) {
                let [rgb @ .., _] = colour.to_le_bytes();
                *first = rgb.map(|byte| harmonic_of(f32::from(byte) / 255.0));
            }
        }
        // Training writes normals that it never fills.
        if centres.normals.iter().all(|&normal| normal == [0.0; 3]) {
            centres.normals = Vec::new();
        }
        builder.finish(centres)
    }
}

/// The places of the red, green and blue of each harmonic after the first. A file numbers all the red ones,
/// then the green, and then the blue.
pub(super) fn further_harmonics(element: &Element, remarks: &mut Vec<String>) -> Vec<[usize; 3]> {
    let count = element.properties.iter().filter(|it| it.name.to_lowercase().starts_with("f_rest_")).count();
    let per_channel = count / 3;
    let degree = (per_channel + 1).isqrt() - 1;
    let places = |index: usize| {
        let names = [0, 1, 2].map(|channel| format!("f_rest_{}", channel * per_channel + index));
        element.find(&[names.each_ref().map(String::as_str)])
    };
    let kept = Option::<Vec<_>>::from_iter((0..per_channel.min(MAX_COEFFICIENTS - 1)).map(places));
    let Some(kept) = kept.filter(|_| count == 3 * degree * (degree + 2)) else {
        remarks.push(format!(
            "the {count} `f_rest` properties are not the spherical harmonics of any degree, and were left out"
        ));
        return Vec::new();
    };
    if kept.len() < per_channel {
        remarks.push(format!("spherical harmonics of degree {degree} were cut to degree 3"));
    }
    kept
}
