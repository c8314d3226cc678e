//! The state of a running scene.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Array, ArrayExt, Number};
use cugraft_interop::{BufferId, Kernels, Ring};
use cugraft_scene::{Blueprint, GrowingSize, Scene, SceneInternals};

use super::{
    builder::{Builder, Built},
    history::History,
    plots::Plots,
    reports::Reports,
};
use crate::context::Context;

/// A scene whose plan is in a ring.
pub struct Simulation {
    pub scene: Scene,
    pub blueprint: Blueprint,
    /// What compiles the scene again, for another size or another version.
    pub builder: Builder,
    /// The sliders' values, in the blueprint's order.
    pub params: Vec<f64>,
    pub plots: Plots,
    pub(crate) kernels: Kernels,
    pub(crate) history: History,
    pub(crate) reports: Reports,
}

/// A buffer that other code may read and write between frames.
pub(crate) struct OpenBuffer {
    pub(crate) id: BufferId,
    pub(crate) number: Number,
    pub(crate) shape: Vec<usize>,
}

impl OpenBuffer {
    /// Fails unless `count` numbers are whole elements, and fit.
    pub(crate) fn check_room(&self, name: &str, count: u64) -> Result<()> {
        let elements = self.shape[0] as u64;
        let lanes = self.shape.get(1).map_or(1, |&lanes| lanes as u64);
        if count > elements * lanes || !count.is_multiple_of(lanes) {
            return Err(Error::input(format!(
                "buffer `{name}` takes up to {elements} elements of {lanes} numbers each, \
                 and the array has {count} numbers"
            )));
        }
        Ok(())
    }
}

impl Simulation {
    /// `ring` runs the plan of `built`, with `kernels`.
    pub(crate) fn new(
        context: &Context,
        built: Built,
        kernels: Kernels,
        ring: &Ring,
        is_interactive: bool,
    ) -> Result<Self> {
        let Built { scene, blueprint, setting } = built;
        Ok(Self {
            builder: Builder { compiler: context.compiler()?.clone(), setting },
            params: blueprint.params.iter().map(|param| param.default).collect(),
            plots: Plots::default(),
            history: History::new(is_interactive),
            reports: Reports::new(&context.drawing, &blueprint, ring.slots())?,
            scene,
            blueprint,
            kernels,
        })
    }

    /// Gives buffers the contents that they start with.
    pub(crate) fn load_files(&self, ring: &mut Ring) -> Result<()> {
        for buffer in self.blueprint.buffers.iter() {
            if let Some(contents) = &buffer.contents {
                contents.copy(|offset, chunk| Ok(ring.write_at(buffer.id, offset, chunk)?))?;
            }
        }
        Ok(())
    }

    /// Each size that a finished frame's count has passed, with that count.
    pub(crate) fn outgrown_sizes(&self) -> impl Iterator<Item = (&GrowingSize, u32)> {
        let sizes = self.blueprint.growing.iter().zip(self.reports.needed.iter().copied());
        sizes.filter(|(size, needed)| i64::from(*needed) > size.value)
    }

    pub(crate) fn is_outgrown(&self) -> bool {
        self.outgrown_sizes().next().is_some()
    }

    /// One plot's latest frames and values.
    pub(crate) fn plotted(&self, name: &str) -> Result<Vec<(u64, f64)>> {
        let names = self.blueprint.plots.iter().map(String::as_str);
        let Some(index) = names.clone().position(|known| known == name) else {
            return Err(Error::not_found(format!("the scene has no plot `{name}`")).suggesting(name, names));
        };
        Ok(self.plots.rows.iter().map(|row| (row.frame, row.values[index])).collect())
    }

    /// A copy of a buffer on the host, cut to its count if its size grows.
    pub(crate) fn read_buffer(&self, ring: &mut Ring, name: &str) -> Result<Array> {
        let buffer = self.blueprint.buffers.own(name)?;
        let mut bytes = ring.read(buffer.id)?;
        if let Some(size) =
            self.blueprint.growing.iter().find(|size| size.buffers.iter().any(|it| it == name))
        {
            let count: u32 = bytemuck::pod_read_unaligned(&ring.read(size.count)?[..4]);
            bytes.truncate(count as usize * buffer.element.bytes as usize);
        }
        let (number, mut shape) = buffer.array_type();
        shape[0] = bytes.len() / buffer.element.bytes as usize;
        Ok(Array::new(number, shape, bytes, self.scene.input_files()))
    }

    /// Finds a buffer for other code. The scene's frames cannot be repeated afterwards.
    pub(crate) fn open_buffer(&mut self, name: &str) -> Result<OpenBuffer> {
        let buffer = self.blueprint.buffers.own(name)?;
        if buffer.rewritten {
            return Err(Error::input(format!(
                "buffer `{name}` is `rewritten`, so it keeps nothing between frames"
            ))
            .with_help("read a copy of it, or remove `rewritten` from the scene"));
        }
        if buffer.is_pointer_table {
            return Err(Error::input(format!(
                "buffer `{name}` has `points_to`, so each frame sets it again"
            ))
            .with_help("use the buffers that it points at"));
        }
        self.history.has_outside_writes = true;
        let (number, shape) = buffer.array_type();
        Ok(OpenBuffer { id: buffer.id, number, shape })
    }
}
