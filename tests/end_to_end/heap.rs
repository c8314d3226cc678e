//! A ring's suballocated blocks: what Vulkan reads of them, their reuse, and their lifetime.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft::Backend;
use cugraft_interop::{
    Argument, Block, Calls, Kernels, LaunchMode, Plan, Ring, RingOptions, Sharing, Step, Visibility, Wait,
    live_objects,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};

use crate::{
    register,
    support::{Suite, assert_contains, ring},
};

const WORDS: usize = 2048;
const BYTES: u64 = 4 * WORDS as u64;

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        vulkan_reads_what_was_written_before_each_frame,
        a_step_that_writes_a_block_waits_for_the_frame_before,
        blocks_outlive_plans_modes_and_the_ring,
        many_blocks_take_few_allocations_and_no_graph,
        unused_chunks_are_freed,
        mistakes_are_errors,
        a_resized_buffer_is_copied_where_it_is,
    );
}

fn open(backend: Backend) -> (Arc<Device>, Kernels) {
    // SAFETY: each launch stays inside its block.
    unsafe { ring::open(backend, "stamp.cu", &[("stamp", 256)]) }
}

/// Sets every word of a block to `value`, or with 0 adds one to each.
fn stamp(block: &Block, value: u32) -> Step {
    let words = [0, 0, block.address(), 0, WORDS as u64, value.into()];
    Step::new("stamp", 0, [WORDS as u32 / 256, 1, 1], [256, 1, 1]).with_arguments(words.map(Argument::Word))
}

fn read(block: &Block) -> Vec<u8> {
    let mut contents = vec![0; block.bytes()];
    // SAFETY: only the ring writes it.
    unsafe { block.read(&mut contents) }.unwrap();
    contents
}

/// Has a slow Vulkan copy out a block in each frame, and counts the frames in which it lacked its stamp.
struct Reader {
    /// By slot: the copy, its commands, and the stamp that it should have.
    slots: Vec<(Buffer, CommandBuffer, Option<u32>)>,
    ballast: Buffer,
    wrong: usize,
}

impl Reader {
    fn new(device: &Arc<Device>, ring: &Ring) -> Self {
        let slot =
            |_| (Buffer::new(device, BYTES, Place::Host).unwrap(), CommandBuffer::new(device).unwrap(), None);
        let is_lavapipe = device.adapter().kind == vk::PhysicalDeviceType::CPU;
        let ballast =
            Buffer::new(device, if is_lavapipe { 1 << 22 } else { 1 << 27 }, Place::Device).unwrap();
        Self { slots: (0..ring.slots()).map(slot).collect(), ballast, wrong: 0 }
    }

    fn check(&mut self, slot: usize) {
        let (copy, _, stamp) = &mut self.slots[slot];
        if let Some(stamp) = stamp.take() {
            let words: &[u32] = bytemuck::cast_slice(copy.mapped());
            self.wrong += usize::from(words.iter().any(|&word| word != stamp));
        }
    }

    fn draw(&mut self, ring: &mut Ring, block: &Block, stamp: u32) {
        let frame = ring.launch(&[]).unwrap();
        self.check(frame.slot());
        let (copy, commands, expected) = &mut self.slots[frame.slot()];
        *expected = Some(stamp);
        let from = frame.locate(block).unwrap();
        let writing = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
        // SAFETY: the slot's last frame has finished, the copy is inside both buffers, and `finish` outlasts
        // it.
        unsafe {
            let record = |device: &ash::Device, commands| {
                for _ in 0..4 {
                    CommandBuffer::barrier(device, commands, writing, writing);
                    device.cmd_fill_buffer(commands, self.ballast.raw(), 0, vk::WHOLE_SIZE, 1);
                }
                CommandBuffer::barrier(device, commands, writing, writing);
                let region = vk::BufferCopy::default().src_offset(from.offset).size(BYTES);
                device.cmd_copy_buffer(commands, from.buffer, copy.raw(), &[region]);
                CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
            };
            commands.record(record).unwrap();
            frame.submit(&[commands.raw()], None).unwrap();
        }
    }

    fn finish(mut self, ring: &mut Ring) -> usize {
        ring.finish().unwrap();
        (0..self.slots.len()).for_each(|slot| self.check(slot));
        self.wrong
    }
}

fn vulkan_reads_what_was_written_before_each_frame(backend: Backend) {
    let (device, kernels) = open(backend);
    let usual = RingOptions::default();
    let modes = LaunchMode::ALL.iter().map(|&mode| usual.clone().mode(mode));
    for options in modes.chain([usual.clone().share_memory(false), usual.clone().batch(4)]) {
        let mut ring = ring::empty(backend, &device, &options);
        let mut reader = Reader::new(&device, &ring);
        let mut kept = Vec::new();
        for value in 1..=24 {
            // Each block is dropped while its frame is in flight, so the next one often has its range.
            let block = ring.suballocate(BYTES, Visibility::Vulkan).unwrap();
            let source = ring.suballocate(BYTES, Visibility::KernelsOnly).unwrap();
            let value = if value % 4 == 3 { 0 } else { value };
            match value % 4 {
                _ if value == 0 => ring.clear_block(&block, 0..block.bytes()).unwrap(),
                0 => ring.write_block(&block, 0, bytemuck::cast_slice(&[value; WORDS])).unwrap(),
                // SAFETY: the kernel stays inside the block.
                1 => unsafe { ring.launch_between(&kernels, &stamp(&block, value)) }.unwrap(),
                _ => {
                    ring.write_block(&source, 0, bytemuck::cast_slice(&[value; WORDS])).unwrap();
                    ring.copy_block(&source, &block, block.bytes()).unwrap();
                }
            }
            reader.draw(&mut ring, &block, value);
            reader.draw(&mut ring, &block, value);
            if value % 5 == 1 {
                kept.push(block);
            }
        }
        assert_eq!(reader.finish(&mut ring), 0, "{options:?}");
    }
    assert_eq!(device.instance().validation_log().messages(), [""; 0]);
}

fn a_step_that_writes_a_block_waits_for_the_frame_before(backend: Backend) {
    let (device, kernels) = open(backend);
    let wrong_frames = |removed: Option<Wait>| {
        let mut ring = Ring::new(&device, kernels.clone(), &Plan::new(), &RingOptions::default()).unwrap();
        let block = ring.suballocate(BYTES, Visibility::Vulkan).unwrap();
        ring.clear_block(&block, 0..block.bytes()).unwrap();
        let mut plan = Plan::new();
        plan.add_step(stamp(&block, 0).exclusive(true));
        ring.set_plan(kernels.clone(), &plan).unwrap();
        removed.into_iter().for_each(|wait| ring.remove_wait(wait));
        let mut reader = Reader::new(&device, &ring);
        (1..=100).for_each(|count| reader.draw(&mut ring, &block, count));
        reader.finish(&mut ring)
    };
    assert_eq!(wrong_frames(None), 0);
    assert!(wrong_frames(Some(Wait::Compute)) > 0);
}

fn blocks_outlive_plans_modes_and_the_ring(backend: Backend) {
    let before = live_objects();
    let (device, kernels) = open(backend);
    let mut ring = Ring::new(&device, kernels.clone(), &Plan::new(), &RingOptions::default()).unwrap();
    let first = ring.suballocate(1000, Visibility::Vulkan).unwrap();
    let block = ring.suballocate(BYTES, Visibility::Vulkan).unwrap().lend();
    ring.write_block(&block, 0, bytemuck::cast_slice(&[7u32; WORDS])).unwrap();
    let place = ring.locate(&block).unwrap();
    let mut plan = Plan::new();
    plan.add_buffer("own", 64, Sharing::InPlace);
    let mut reader = Reader::new(&device, &ring);
    for mode in [LaunchMode::HostCopy, LaunchMode::Stream, LaunchMode::HostCopy, LaunchMode::Graph] {
        ring.set_mode(mode).unwrap();
        reader.draw(&mut ring, &block, 7);
        ring.set_plan(kernels.clone(), &plan).unwrap();
        reader.draw(&mut ring, &block, 7);
        ring.restart(kernels.clone(), &Plan::new()).unwrap();
        reader.draw(&mut ring, &block, 7);
    }
    assert_eq!(reader.finish(&mut ring), 0);
    assert_eq!(ring.locate(&block), Some(place));
    assert_eq!(device.instance().validation_log().messages(), [""; 0]);

    drop((ring, kernels, device, first));
    assert_eq!(read(&block), bytemuck::cast_slice::<u32, u8>(&[7; WORDS]));
    drop(block);
    assert_eq!(live_objects(), before);
}

fn many_blocks_take_few_allocations_and_no_graph(backend: Backend) {
    let device = ring::device(backend);
    let mut ring = ring::empty(backend, &device, &RingOptions::default());
    let graphs = ring.graph_cost().map(|cost| (cost.graphs, cost.instantiate));
    let before = Calls::so_far();
    let size = |index: u64| index * 7919 % 8000;
    let mut blocks: Vec<_> =
        (0..30_000).map(|index| ring.suballocate(size(index), Visibility::Vulkan).unwrap()).collect();
    ring.launch(&[]).unwrap().skip().unwrap();
    // On a GPU, each chunk is an allocation and an import.
    assert!((Calls::so_far() - before).allocations <= 8);
    assert!(ring.bytes() <= 3 * (0..30_000).map(size).sum::<u64>());
    assert_eq!(ring.graph_cost().map(|cost| (cost.graphs, cost.instantiate)), graphs);

    blocks.sort_by_key(Block::address);
    assert!(blocks.iter().all(|block| block.address() % 256 == 0));
    assert!(blocks.is_sorted_by(|a, b| a.address() + a.bytes().max(1) as u64 <= b.address()));

    let before = Calls::so_far();
    for index in 0..100_000 {
        blocks[index as usize * 31 % 30_000] = ring.suballocate(size(index), Visibility::Vulkan).unwrap();
    }
    assert!((Calls::so_far() - before).allocations <= 2);
}

fn unused_chunks_are_freed(backend: Backend) {
    let device = ring::device(backend);
    let mut ring = ring::empty(backend, &device, &RingOptions::default());
    drop(ring.suballocate(1, Visibility::Vulkan).unwrap());
    let least = ring.bytes();
    let objects = live_objects();
    let run = |ring: &mut Ring| (0..20).for_each(|_| ring.launch(&[]).unwrap().skip().unwrap());

    let large = ring.suballocate(100 << 20, Visibility::Vulkan).unwrap();
    let medium = [(); 3].map(|()| ring.suballocate(20 << 20, Visibility::Vulkan).unwrap());
    let lent = large.lend();
    drop((large, medium));
    run(&mut ring);
    assert_eq!(ring.bytes(), least + (100 << 20));
    drop(lent);
    run(&mut ring);
    assert_eq!((ring.bytes(), live_objects()), (least, objects));

    // With no frames, a block that fits in none of the empty chunks frees them.
    for megabytes in [70, 150, 310] {
        drop(ring.suballocate(megabytes << 20, Visibility::Vulkan).unwrap());
        assert_eq!(ring.bytes(), least + (megabytes << 20));
    }
    assert_eq!(device.instance().validation_log().messages(), [""; 0]);
}

fn mistakes_are_errors(backend: Backend) {
    let device = ring::device(backend);
    let mut ring = ring::empty(backend, &device, &RingOptions::default());
    let mut other = ring::empty(backend, &device, &RingOptions::default());
    let block = ring.suballocate(16, Visibility::Vulkan).unwrap();
    let private = ring.suballocate(8, Visibility::KernelsOnly).unwrap();
    assert_eq!([other.locate(&block), ring.locate(&private)], [None, None]);
    let said = |result: cugraft_interop::Result<()>| result.unwrap_err().to_string();
    assert_contains(&said(other.clear_block(&block, 0..4)), &["not suballocated by this ring"]);
    assert_contains(&said(ring.clear_block(&block, 0..17)), &["has 16"]);
    assert_contains(&said(ring.write_block(&block, usize::MAX, &[1])), &["has 16"]);
    assert_contains(&said(ring.copy_block(&private, &block, 16)), &["has 8"]);
    assert_contains(&said(ring.copy_block(&block, &block, 16)), &["onto itself"]);
    assert_contains(&said(ring.suballocate(u64::MAX, Visibility::Vulkan).map(drop)), &["no memory can hold"]);
}

fn a_resized_buffer_is_copied_where_it_is(backend: Backend) {
    let (device, kernels) = open(backend);
    let plan_of = |bytes| {
        let mut plan = Plan::new();
        let buffer = plan.add_buffer("state", bytes, Sharing::InPlace);
        (plan, buffer)
    };
    let (plan, buffer) = plan_of(4);
    let mut ring = Ring::new(&device, kernels.clone(), &plan, &RingOptions::default()).unwrap();
    ring.write(buffer, &[1, 2, 3, 4]).unwrap();
    for expected in [&[1, 2, 3, 4, 0, 0][..], &[1, 2, 3]] {
        let before = Calls::so_far();
        ring.set_plan(kernels.clone(), &plan_of(expected.len() as u64).0).unwrap();
        assert_eq!((Calls::so_far() - before).read_backs, 0);
        assert_eq!(ring.read(buffer).unwrap(), expected);
    }
}
