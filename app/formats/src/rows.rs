//! Where the numbers of an array's rows lie in memory, as the kernels in `narrow.cu` read them.

use crate::{Number, NumberExt};

/// One number of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    /// A float, a double, or an integer of 32 or 64 bits.
    pub number: Number,
    /// From the start of the row, in bytes.
    pub offset: u32,
}

/// Rows of 1, 2, 3, 7 or 16 numbers. In one of over three, they have one type and no gaps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowLayout {
    /// The bytes from one row to the next.
    pub stride: u64,
    /// Each number of a row.
    pub lanes: Vec<Lane>,
}

impl Lane {
    /// Its value in a row.
    pub fn read(self, row: &[u8]) -> f64 {
        let bytes = &row[self.offset as usize..][..self.number.bytes()];
        match self.number {
            Number::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
            Number::I32 => bytemuck::pod_read_unaligned::<i32>(bytes).into(),
            Number::U32 => bytemuck::pod_read_unaligned::<u32>(bytes).into(),
            Number::I64 => bytemuck::pod_read_unaligned::<i64>(bytes) as f64,
            Number::U64 => bytemuck::pod_read_unaligned::<u64>(bytes) as f64,
            _ => bytemuck::pod_read_unaligned(bytes),
        }
    }
}

impl RowLayout {
    /// Rows of so many numbers with no gaps. Of four, the last is left out.
    pub fn packed(number: Number, numbers: u32) -> Self {
        let bytes = number.bytes() as u32;
        let used = if numbers == 4 { 3 } else { numbers };
        let lanes = (0..used).map(|index| Lane { number, offset: index * bytes }).collect();
        Self { stride: (numbers * bytes).into(), lanes }
    }

    /// The kernels' `stride`, `x`, `y`, `z` and `lanes`.
    pub fn arguments(&self) -> [u64; 5] {
        let word = |index| {
            self.lanes.get(index).map_or(0, |it: &Lane| it.number.code() << 32 | u64::from(it.offset))
        };
        [self.stride, word(0), word(1), word(2), self.lanes.len() as u64]
    }

    /// The numbers of each whole row in `bytes`, in turn.
    pub fn read<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = f64> + 'a {
        bytes.chunks_exact(self.stride as usize).flat_map(|row| self.lanes.iter().map(|lane| lane.read(row)))
    }
}
