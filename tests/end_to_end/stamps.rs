//! The frame-stamp test: every frame that Vulkan reads is whole and is the right one.
//!
//! Kernels write the frame's number into a shared buffer in two halves, and Vulkan copies it out in
//! two halves. The slow side pauses between its halves, which is where a missing wait would show.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft::Backend;
use cugraft_interop::{
    Argument, BufferId, Kernels, LaunchMode, Plan, Ring, RingOptions, Sharing, Step, Wait,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};

use crate::{
    register,
    support::{Suite, assert_contains, ring},
};

const WORDS: u64 = 8192;
const HALF_BYTES: u64 = 2 * WORDS;

#[derive(Clone, Copy, Debug)]
struct Case {
    sharing: Sharing,
    /// The side that is slowed, named by the wait that it makes.
    slow: Wait,
    mode: LaunchMode,
    share_memory: bool,
    batch: usize,
    removed: Option<Wait>,
    frames: u32,
}

pub fn add(suite: &mut Suite) {
    for (sharing, buffer) in [(Sharing::Rotating, "rotating"), (Sharing::InPlace, "in_place")] {
        for (slow, side, needed) in
            [(Wait::Compute, "kernels", Wait::Vulkan), (Wait::Vulkan, "vulkan", Wait::Compute)]
        {
            let case = Case {
                sharing,
                slow,
                mode: LaunchMode::Graph,
                share_memory: true,
                batch: 1,
                removed: None,
                frames: 10_000,
            };
            let name = format!("stamps::{buffer}_with_slow_{side}");
            suite.on_each_backend(&format!("{name}::is_right_for_10000_frames"), &[], move |backend| {
                assert_eq!(wrong_frames(backend, case), 0);
            });
            suite.on_each_backend(&format!("{name}::is_right_in_batches"), &[], move |backend| {
                let case = Case { batch: 8, frames: 2003, ..case };
                assert_eq!(wrong_frames(backend, case), 0);
                assert_eq!(wrong_frames(backend, Case { mode: LaunchMode::Stream, frames: 301, ..case }), 0);
                assert!(wrong_frames(backend, Case { removed: Some(needed), ..case }) > 0);
            });
            suite.on_each_backend(&format!("{name}::is_right_on_the_other_paths"), &[], move |backend| {
                let case = Case { frames: 300, ..case };
                for &mode in &LaunchMode::ALL[1..] {
                    assert_eq!(wrong_frames(backend, Case { mode, ..case }), 0, "{mode}");
                }
                assert_eq!(
                    wrong_frames(backend, Case { share_memory: false, ..case }),
                    0,
                    "a graph with no shared memory"
                );
            });
            suite.on_each_backend(&format!("{name}::goes_wrong_without_the_wait_for_it"), &[], move |backend| {
                let wrong = wrong_frames(backend, Case { removed: Some(needed), frames: 2000, ..case });
                eprintln!("{buffer} on {backend:?}, without the {needed:?} wait: {wrong} of 2000 frames are wrong");
                assert!(wrong > 0);
            });
        }
    }
    register!(suite.on_each_backend(&[]): the_validation_layer_sees_a_missing_barrier);
}

/// The Vulkan device, and `stamp` and `dawdle` as kernels 0 and 1.
fn open(backend: Backend) -> (Arc<Device>, Kernels) {
    // SAFETY: `plan` gives each kernel its arguments, and they stay inside the buffer.
    unsafe { ring::open(backend, "stamp.cu", &[("stamp", 256), ("dawdle", 1)]) }
}

fn plan(case: Case, [usual, long, period]: [u64; 3]) -> (Plan, BufferId) {
    use Argument::{Parameters, Word, Write};
    let mut plan = Plan::new();
    let (words, stamp) = (plan.add_buffer("words", 4 * WORDS, case.sharing), plan.add_parameter() as u64);
    let half = |from| {
        let arguments =
            [Parameters, Word(1 << 3), Write(words), Word(from), Word(from + WORDS / 2), Word(stamp)];
        Step::new("stamp", 0, [WORDS as u32 / 512, 1, 1], [256, 1, 1]).with_arguments(arguments)
    };
    plan.add_step(half(0));
    if case.slow == Wait::Compute {
        plan.add_step(Step::new("dawdle", 1, [1; 3], [1; 3]).with_arguments([
            Parameters,
            Word(0),
            Write(words),
            Word(usual),
            Word(long),
            Word(period),
        ]));
    }
    plan.add_step(half(WORDS / 2));
    (plan, words)
}

fn wrong_frames(backend: Backend, case: Case) -> u32 {
    let (device, kernels) = open(backend);
    let log = device.instance().validation_log().clone();
    // Either pause is some hundreds of microseconds. The two sides may take turns, on a GPU or on one core, and
    // such a pause fits into one turn. So some frames pause for 15 ms or more.
    let rounds = if backend == Backend::Cpu { [200_000, 16_000_000, 128] } else { [40_000, 1_600_000, 16] };
    let is_lavapipe = device.adapter().kind == vk::PhysicalDeviceType::CPU;
    let ballast = Buffer::new(&device, if is_lavapipe { 1 << 21 } else { 1 << 28 }, Place::Device).unwrap();
    let fills = |stamp: u32| match case.slow {
        Wait::Compute => 0,
        Wait::Vulkan if is_lavapipe && stamp.is_multiple_of(128) => 600,
        Wait::Vulkan => 6,
    };
    let (plan, words) = plan(case, rounds);
    let mut slots: Vec<_> = (0..(2 * case.batch).max(4))
        .map(|_| {
            (
                Buffer::new(&device, 4 * WORDS, Place::Host).unwrap(),
                CommandBuffer::new(&device).unwrap(),
                None,
            )
        })
        .collect();
    let mut ring = Ring::new(
        &device,
        kernels,
        &plan,
        &RingOptions::default()
            .slots(slots.len())
            .batch(case.batch)
            .mode(case.mode)
            .share_memory(case.share_memory),
    )
    .unwrap();
    assert_eq!((ring.shares_memory(), ring.batch()), (case.share_memory, case.batch));
    case.removed.into_iter().for_each(|wait| ring.remove_wait(wait));

    let (mut checked, mut wrong) = (0, 0);
    let mut check = |seen: &mut Buffer, stamp: u32| {
        checked += 1;
        wrong += u32::from(bytemuck::cast_slice::<u8, u32>(seen.mapped()).iter().any(|&word| word != stamp));
    };
    for stamp in 1..=case.frames {
        // A buffer drawn in place counts up by itself, so it also shows a frame that was lost.
        let frame = ring.launch(&[if case.sharing == Sharing::InPlace { 0 } else { stamp.into() }]).unwrap();
        let (seen, commands, last_stamp) = &mut slots[frame.slot()];
        let earlier = last_stamp.replace(stamp).inspect(|&earlier| check(seen, earlier));
        if earlier.map(fills) != Some(fills(stamp)) {
            record(commands, frame.buffer(words).unwrap(), seen, (&ballast, fills(stamp)));
        }
        // SAFETY: the commands and their buffers outlive the ring, and are read only when their slot comes round.
        unsafe { frame.submit(&[commands.raw()], None) }.unwrap();
    }
    ring.finish().unwrap();
    slots.iter_mut().for_each(|(seen, _, stamp)| check(seen, stamp.unwrap()));
    if case.frames == 10_000 {
        eprintln!("{:?} on {backend:?}, slow {:?}: {:?}", case.sharing, case.slow, ring.gpu_times());
    }
    drop((ring, slots, ballast, device));
    assert_eq!((checked, log.messages()), (case.frames, Vec::new()));
    wrong
}

fn record(commands: &mut CommandBuffer, from: &Buffer, to: &Buffer, (ballast, fills): (&Buffer, u32)) {
    let half = |offset| [vk::BufferCopy { src_offset: offset, dst_offset: offset, size: HALF_BYTES }];
    let writing = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
    // SAFETY: the command buffer is not running, and the copies are within the buffers.
    unsafe {
        commands.record(|device, commands| {
            CommandBuffer::barrier(device, commands, writing, writing);
            device.cmd_copy_buffer(commands, from.raw(), to.raw(), &half(0));
            for _ in 0..fills {
                device.cmd_fill_buffer(commands, ballast.raw(), 0, vk::WHOLE_SIZE, 1);
                CommandBuffer::barrier(device, commands, writing, writing);
            }
            device.cmd_copy_buffer(commands, from.raw(), to.raw(), &half(HALF_BYTES));
            CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
        })
    }
    .unwrap();
}

/// Every other test trusts the layer's silence, so see that it can speak.
fn the_validation_layer_sees_a_missing_barrier(backend: Backend) {
    let (device, _) = open(backend);
    let (buffer, mut commands) =
        (Buffer::new(&device, 256, Place::Device).unwrap(), CommandBuffer::new(&device).unwrap());
    // SAFETY: the commands are never submitted.
    unsafe {
        commands.record(|device, commands| {
            (0..2).for_each(|value| device.cmd_fill_buffer(commands, buffer.raw(), 0, 256, value))
        })
    }
    .unwrap();
    let messages = device.instance().validation_log().messages().concat().replace('_', "-");
    assert_contains(&messages, &["WRITE-AFTER-WRITE"]);
}
