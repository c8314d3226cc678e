//! An OBJ file's normals.

use cugraft_error::Result;
use glam::Vec3;

use super::statements::{Statement, for_each_statement};
use crate::{
    input::Input,
    memory,
    spool::{CHUNK_BYTES, Spool},
};

/// The `vn` lines. There may be one for each corner, which is far more than the mesh keeps, so they are read
/// through a window.
pub(super) struct Normals {
    spool: Spool,
    pub(super) count: usize,
    /// Those from `first` on. It takes them all, unless they outnumber the vertices.
    window: Vec<[f32; 3]>,
    first: usize,
    window_length: usize,
}

impl Normals {
    const BYTES: usize = size_of::<[f32; 3]>();
    const SHORT_WINDOW: usize = 64;

    pub(super) fn read(input: &Input, count: usize, vertices: usize) -> Result<Self> {
        let mut spool = Spool::new((count * Self::BYTES) as u64)?;
        let mut chunk = Vec::new();
        let mut stored = 0;
        let mut take = |mut statement: Statement| {
            if statement.key != "vn" || stored == count {
                return Ok(());
            }
            chunk.push(statement.optional_vector());
            if chunk.len() * Self::BYTES >= CHUNK_BYTES || stored + chunk.len() == count {
                spool.write(stored * Self::BYTES, bytemuck::cast_slice(&chunk))?;
                stored += chunk.len();
                chunk.clear();
            }
            Ok(())
        };
        if count > 0 {
            for_each_statement(input, &mut take)?;
        }
        let window_length = if count <= vertices { count } else { Self::SHORT_WINDOW };
        Ok(Self { spool, count, window: Vec::new(), first: 0, window_length })
    }

    /// All of them, where they do not outnumber the vertices.
    pub(super) fn take_all(&mut self) -> Result<Vec<[f32; 3]>> {
        self.get(0)?;
        Ok(std::mem::take(&mut self.window))
    }

    /// `None` if the file has no such normal, or it is not finite.
    pub(super) fn get(&mut self, index: usize) -> Result<Option<Vec3>> {
        if index >= self.count {
            return Ok(None);
        }
        if !(self.first..self.first + self.window.len()).contains(&index) {
            self.first = index - index % self.window_length;
            self.window = memory::filled([0.0; 3], self.window_length.min(self.count - self.first))?;
            self.spool.read(self.first * Self::BYTES, bytemuck::cast_slice_mut(&mut self.window))?;
        }
        Ok(Some(Vec3::from(self.window[index - self.first])).filter(|it| it.is_finite()))
    }
}
