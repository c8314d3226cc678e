//! Where the vertices of a grid of heights are.

use crate::{OffsetScale, Up};

/// A height is the coordinate along the axis that is up. Columns run along x, and rows along the third axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heights {
    /// Where its first vertex is, along its columns and its rows.
    pub first: [f64; 2],
    /// Where its last is.
    pub last: [f64; 2],
    /// Takes its floats to the user's heights.
    pub values: OffsetScale<1>,
    /// The length in the user's units that its object's poses take as 1.
    pub unit: f64,
}

impl Heights {
    /// With no corners, its cells are squares, and its longer side runs from -1 to 1.
    pub fn new(size: [u32; 2], corners: Option<[[f64; 2]; 2]>) -> Self {
        let half = size.map(|side| f64::from(side - 1) / f64::from(size[0].max(size[1]) - 1));
        let [first, last] = corners.unwrap_or([half.map(|it| -it), half]);
        Self { first, last, values: OffsetScale::IDENTITY, unit: 1.0 }
    }

    /// The vertex that is these fractions of the way from the first to the last, and has this stored height.
    pub fn position(&self, fractions: [f64; 2], height: f64, up: Up) -> [f64; 3] {
        let [x, row] = [0, 1].map(|it| self.first[it] + fractions[it] * (self.last[it] - self.first[it]));
        let [height] = self.values.to_user([height]);
        let position = if Self::axis(up) == 1 { [x, height, row] } else { [x, row, height] };
        position.map(|it| it / self.unit)
    }

    /// The number of the axis that has the heights.
    pub fn axis(up: Up) -> usize {
        1 + up as usize % 2
    }

    /// The offset and the scale that keep its detail in floats.
    pub fn coordinates(&self, up: Up) -> OffsetScale<3> {
        let [one, other] = [[0.0; 2], [1.0; 2]].map(|fractions| self.position(fractions, 0.0, up));
        let mut coordinates = OffsetScale::for_bounds(one, other);
        coordinates.offset[Self::axis(up)] = self.values.offset[0];
        coordinates
    }
}
