//! Bounds the drawing in a frame and in a batch, so that neither holds a GPU until its watchdog fires.
//!
//! Work is counted in pixels covered. `shaders/glsl/workload.glsl` adds it up on the GPU before any large
//! shape is filled, and refuses a frame that has too much. This side sets the limit, says what each draw
//! costs, and ends a batch of heavy frames early.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::vulkan::{Buffer, CommandBuffer, Device, Place};
use cugraft_shaders::{self as shaders, Look, Push, RASTER_THREADS, WORK_UNIT};

use super::{
    choice::is_data_centre,
    compute,
    describe::{kind, shapes},
    pipelines::{Layout, Pipeline, look},
};
use crate::{
    Raster,
    draws::{Draw, Draws, Primitive},
};

/// What a triangle costs however little it covers. That pays for filling a small one.
const TRIANGLE_WORK: f64 = 16.0;
/// What finding a sphere costs, for each team of threads that shares it.
const SPHERE_WORK: f64 = 16.0;
/// Likewise for a point and each thread.
const POINT_WORK: f64 = 2.0;
/// Measuring a point that covers no more pixels than this costs about as much as drawing it.
const NARROW_POINT: f64 = 16.0;
/// The measuring pass has one atomic addition for each workgroup.
const MEASURING_GROUPS: u64 = 4096;

/// How one draw's work is shared out and counted. Its commands are recorded for this.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct DrawPlan {
    /// In the compute rasteriser, how many threads or teams share the rows of a point.
    pub(super) rows: u32,
    /// Whether a pass finds what its shapes cover. If not, they are taken at their worst, or are triangles
    /// that the compute rasteriser counts as it queues them.
    pub(super) is_measured: bool,
}

pub(super) struct Workload {
    /// The most pixels that a frame's shapes may cover.
    limit: u64,
    raster: Raster,
    is_cpu: bool,
    /// A [`shaders::Workload`], then a count for each draw.
    counters: Buffer,
    /// By primitive. Each is made when a draw first needs it.
    measuring: HashMap<u32, Pipeline>,
    /// The work that recent frames were found to have. It fades from frame to frame.
    recent: u64,
    /// How many more frames must be drawn before the first one's work has been reported.
    unknown: usize,
    /// What the frames of the open batch are expected to have.
    in_batch: u64,
}

/// About a second of the device's time, at the speed of its memory.
fn limit_of(device: &Device, raster: Raster) -> u64 {
    let adapter = device.adapter();
    if adapter.kind != vk::PhysicalDeviceType::DISCRETE_GPU {
        return 1 << 30;
    }
    if raster == Raster::Hardware && is_data_centre(adapter) {
        return 1 << 32;
    }
    // Vulkan does not tell the speed, but a GPU reads all its memory some 30 to 40 times a second, and a
    // pixel moves 64 bytes.
    // SAFETY: the adapter is the instance's.
    let memory = unsafe { device.instance().raw().get_physical_device_memory_properties(adapter.raw) };
    let heaps = memory.memory_heaps_as_slice().iter();
    let own = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    (own.map(|heap| heap.size).max().unwrap_or(0) / 2).clamp(1 << 30, 1 << 37)
}

impl Workload {
    pub(super) fn new(device: &Arc<Device>, blueprint: &Draws, raster: Raster, slots: usize) -> Result<Self> {
        let bytes = size_of::<shaders::Workload>() + 4 * blueprint.draws.len();
        let counters = Buffer::new(device, bytes as u64, Place::Device)?;
        // SAFETY: the buffer is new.
        unsafe {
            CommandBuffer::run(device, |device, commands| {
                device.cmd_fill_buffer(commands, counters.raw(), 0, vk::WHOLE_SIZE, 0);
                let filling = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
                CommandBuffer::barrier(device, commands, filling, compute::READING);
            })?;
        }
        Ok(Self {
            limit: limit_of(device, raster),
            raster,
            is_cpu: device.adapter().kind == vk::PhysicalDeviceType::CPU,
            counters,
            measuring: HashMap::new(),
            recent: 0,
            unknown: slots,
            in_batch: 0,
        })
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit
    }

    pub(super) fn limit_in_units(&self) -> u32 {
        (self.limit / u64::from(WORK_UNIT)) as u32
    }

    pub(super) fn address(&self) -> u64 {
        self.counters.address()
    }

    /// The plan for one of `draws` draws, whose points are `width` pixels wide, and what each of its
    /// primitives costs besides what is measured.
    pub(super) fn plan(&self, draw: &Draw, width: f32, size: [u32; 2], draws: usize) -> (DrawPlan, f32) {
        let is_computed = self.raster == Raster::Compute;
        let is_points = draw.primitive == Primitive::Points;
        let rows = if (is_computed || draw.is_additive) && is_points {
            compute::rows_of_point(draw, width, size, self.is_cpu)
        } else {
            1
        };
        let whole_picture = f64::from(size[0]) * f64::from(size[1]);
        let (base, worst) = match draw.primitive {
            Primitive::Points if draw.radius.is_some() => (SPHERE_WORK * f64::from(rows), whole_picture),
            Primitive::Points => {
                let [across, down] = size.map(|side| (f64::from(width) + 1.0).min(side.into()));
                (POINT_WORK * f64::from(rows), across * down)
            }
            Primitive::Triangles => (TRIANGLE_WORK, whole_picture),
            Primitive::Lines | Primitive::Grid { .. } => (2.0 * TRIANGLE_WORK, 2.0 * whole_picture),
        };
        if is_computed && !is_points {
            return (DrawPlan { rows, is_measured: false }, base as f32);
        }
        // Taking a draw at its worst must leave most of the limit to the others, and to the batch.
        let share = if worst <= NARROW_POINT { 4.0 } else { 32.0 };
        let is_measured = worst * f64::from(draw.capacity) * share * draws as f64 > self.limit as f64;
        (DrawPlan { rows, is_measured }, if is_measured { base } else { base + worst } as f32)
    }

    /// Takes in a frame that is about to be submitted. `known` is its work as far as the host can tell, if it
    /// is drawn. `found` is the work that the GPU has reported for an earlier frame.
    pub(super) fn begin_frame(&mut self, opens_batch: bool, known: Option<u64>, found: u64) {
        self.recent = self.recent.max(found);
        if opens_batch {
            self.in_batch = 0;
        }
        let Some(known) = known else { return };
        // Until then a batch is so short that it holds even if every frame is at the limit.
        let guessed = if self.unknown > 0 { self.limit / 2 } else { 0 };
        self.in_batch += known.max(self.recent).max(guessed).min(self.limit);
        self.recent -= self.recent / 8;
        self.unknown = self.unknown.saturating_sub(1);
    }

    /// Whether the open batch should be submitted now. The GPU allows it twice as much, for surprises.
    pub(super) fn is_batch_full(&self) -> bool {
        self.in_batch >= self.limit * u64::from(shaders::BATCH_ALLOWANCE) / 2
    }

    pub(super) fn make_pipelines(
        &mut self,
        layout: &Layout,
        blueprint: &Draws,
        plans: &[DrawPlan],
    ) -> Result<()> {
        for (draw, _) in blueprint.draws.iter().zip(plans).filter(|(_, plan)| plan.is_measured) {
            if let Entry::Vacant(entry) = self.measuring.entry(kind(draw)) {
                let constants = Look { primitive: kind(draw), ..look(blueprint) };
                entry.insert(layout.compute(shaders::MEASURE_COMPUTE, constants)?);
            }
        }
        Ok(())
    }

    /// Records the measuring passes, with no barrier after them.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass, to run after the preparing pass.
    pub(super) unsafe fn record(
        &self,
        layout: &Layout,
        commands: vk::CommandBuffer,
        blueprint: &Draws,
        push: Push,
        plans: &[DrawPlan],
    ) {
        let draws = (0..).zip(&blueprint.draws).zip(plans);
        for ((index, draw), _) in draws.filter(|(_, plan)| plan.is_measured) {
            let groups = shapes(draw).div_ceil(RASTER_THREADS.into()).min(MEASURING_GROUPS);
            let pipeline = &self.measuring[&kind(draw)];
            // SAFETY: the caller's promise. The shader checks every vertex number.
            unsafe {
                layout.bind(
                    commands,
                    vk::PipelineBindPoint::COMPUTE,
                    pipeline,
                    &Push { draw: index, ..push },
                );
                layout.0.device().raw().cmd_dispatch(commands, groups as u32, 1, 1);
            }
        }
    }
}
