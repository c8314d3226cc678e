//! The prologue and the epilogue: the Vulkan commands before and after the caller's in every hand-over.
//!
//! They bring the geometry to Vulkan, by an ownership transfer or by a copy from host memory, and
//! they time it. One pair serves a whole batch, because each drains the GPU.

use std::{ops::Range, sync::Arc, time::Duration};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use crate::{
    BufferId, Plan, Result, Sharing,
    vulkan::{Buffer, BufferRange, CommandBuffer, Device, Doing, HandOver, Owned, Place},
};

/// A buffer on its way through host memory.
pub(super) struct StagingBuffer {
    pub(super) id: BufferId,
    /// By slot, or one for all where the host waits for each frame.
    pub(super) staging: Vec<Buffer>,
    pub(super) on_device: Buffer,
}

impl StagingBuffer {
    /// One for each buffer of the plan that Vulkan reads.
    pub(super) fn for_plan(device: &Arc<Device>, plan: &Plan, slots: usize) -> Result<Vec<Self>> {
        let shared = plan.buffers.iter().enumerate().filter(|(_, spec)| spec.sharing != Sharing::Private);
        shared
            .map(|(index, spec)| {
                let staging = (0..slots)
                    .map(|_| Buffer::new(device, spec.bytes, Place::Host))
                    .collect::<Result<_>>()?;
                Ok(Self {
                    id: BufferId(index),
                    staging,
                    on_device: Buffer::new(device, spec.bytes, Place::Device)?,
                })
            })
            .collect()
    }
}

/// How a hand-over's geometry reaches Vulkan.
#[derive(Default)]
pub(super) struct Transfers {
    /// The buffers that CUDA owns between frames.
    pub(super) external: Vec<vk::Buffer>,
    /// Copies from a staging buffer to the start of a device buffer.
    pub(super) uploads: Vec<(BufferRange, vk::Buffer)>,
    /// The generation of the heap that they cover.
    pub(super) heap_generation: u64,
}

pub(super) struct HandOverCommands {
    pub(super) prologue: CommandBuffer,
    pub(super) epilogue: CommandBuffer,
    /// How many frames they were last recorded for. That seldom changes.
    pub(super) frames: u64,
    pub(super) heap_generation: u64,
    /// `None` on a queue that cannot tell the time.
    timestamps: Option<Owned<vk::QueryPool>>,
    /// Where the CPU draws, the commands copy the timestamps here: asking lavapipe for them waits for the
    /// whole queue. On an H200 that copy would double the cost of a hand-over.
    ticks: Option<Buffer>,
}

impl HandOverCommands {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let is_cpu = device.adapter().kind == vk::PhysicalDeviceType::CPU;
        let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        let timestamps = match device.adapter().timestamp_bits {
            0 => None,
            // SAFETY: the pool is new.
            _ => Some(unsafe {
                device.own(device.raw().create_query_pool(&queries, None).doing("create a query pool")?)
            }),
        };
        Ok(Self {
            prologue: CommandBuffer::new(device)?,
            epilogue: CommandBuffer::new(device)?,
            frames: 0,
            heap_generation: 0,
            timestamps,
            ticks: is_cpu.then(|| Buffer::new(device, 16, Place::Host)).transpose()?,
        })
    }

    /// Records the prologue and the epilogue for a hand-over of so many frames.
    ///
    /// # Safety
    ///
    /// Their last submission has finished, and the buffers last as long as the commands are used.
    pub(super) unsafe fn record(
        &mut self,
        device: &Device,
        transfers: &Transfers,
        frames: u64,
    ) -> Result<()> {
        let Transfers { external, uploads, heap_generation } = transfers;
        let Self { prologue, epilogue, timestamps, ticks, .. } = self;
        let [acquire, release] = [HandOver::Acquire, HandOver::Release].map(|hand_over| {
            Vec::from_iter(external.iter().map(|&buffer| hand_over(device.queue_family()).buffer(buffer)))
        });
        // SAFETY: the caller's promise.
        unsafe {
            prologue.record(|raw, commands| {
                if let Some(pool) = &timestamps {
                    raw.cmd_reset_query_pool(commands, **pool, 0, 2);
                    raw.cmd_write_timestamp2(commands, Stage::ALL_COMMANDS, **pool, 0);
                }
                if !acquire.is_empty() {
                    raw.cmd_pipeline_barrier2(
                        commands,
                        &vk::DependencyInfo::default().buffer_memory_barriers(&acquire),
                    );
                }
                if !uploads.is_empty() {
                    let copying = (Stage::COPY, Access::TRANSFER_WRITE);
                    CommandBuffer::barrier(
                        raw,
                        commands,
                        (Stage::ALL_COMMANDS, Access::MEMORY_WRITE),
                        copying,
                    );
                    for (from, to) in uploads {
                        let region = vk::BufferCopy::default().src_offset(from.offset).size(from.bytes);
                        raw.cmd_copy_buffer(commands, from.buffer, *to, &[region]);
                    }
                    CommandBuffer::barrier(
                        raw,
                        commands,
                        copying,
                        (Stage::ALL_COMMANDS, Access::MEMORY_READ),
                    );
                }
            })?;
            epilogue.record(|raw, commands| {
                if !release.is_empty() {
                    raw.cmd_pipeline_barrier2(
                        commands,
                        &vk::DependencyInfo::default().buffer_memory_barriers(&release),
                    );
                }
                if let Some(pool) = &timestamps {
                    raw.cmd_write_timestamp2(commands, Stage::ALL_COMMANDS, **pool, 1);
                }
                if let Some((pool, ticks)) = timestamps.as_ref().zip(ticks.as_ref()) {
                    let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
                    raw.cmd_copy_query_pool_results(commands, **pool, 0, 2, ticks.raw(), 0, 8, flags);
                    CommandBuffer::barrier(
                        raw,
                        commands,
                        (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE),
                        (Stage::HOST, Access::HOST_READ),
                    );
                }
            })?;
        }
        self.frames = frames;
        self.heap_generation = *heap_generation;
        Ok(())
    }

    /// When the prologue and the epilogue ran, on the device's clock, once their submission has finished.
    pub(super) fn times(&self) -> Option<Range<Duration>> {
        let pool = self.timestamps.as_ref()?;
        let adapter = pool.device().adapter();
        let mut both = [0u64; 2];
        match &self.ticks {
            // SAFETY: the submission has finished.
            Some(ticks) => both = bytemuck::try_pod_read_unaligned(unsafe { ticks.contents() }).ok()?,
            // SAFETY: the pool has two queries, which the submission has written.
            None => unsafe {
                pool.device().raw().get_query_pool_results(
                    **pool,
                    0,
                    &mut both,
                    vk::QueryResultFlags::TYPE_64,
                )
            }
            .ok()?,
        }
        let [began, ended] = both;
        let time = |ticks: u64| {
            let ticks = u128::from(ticks & u64::MAX >> (64 - adapter.timestamp_bits));
            Duration::from_nanos(
                (ticks * (f64::from(adapter.limits.timestamp_period) * 1e6) as u128 / 1_000_000) as u64,
            )
        };
        Some(time(ended).saturating_sub(time(ended.wrapping_sub(began)))..time(ended))
    }
}
