//! Random plans with nested branches and loops: every executor gives the serial result.

use std::cell::Cell;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft::Backend;
use cugraft_interop::{
    Argument, BufferId, Calls, LaunchMode, Plan, Ring, RingOptions, Sharing, Step,
    vulkan::{Buffer, CommandBuffer, Place},
};
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{
    register,
    support::{Suite, ring},
};

const BUFFERS: usize = 5;
const WORDS: usize = 32;

type State = [[u32; WORDS]; BUFFERS];

#[derive(Clone, Debug)]
enum Statement {
    Mix { out: usize, a: usize, b: usize, salt: u32 },
    If(usize, Vec<Statement>),
    IfElse(usize, Vec<Statement>, Vec<Statement>),
    While(usize, u32, Vec<Statement>),
    Switch(usize, Vec<Vec<Statement>>),
}

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): every_executor_gives_the_serial_result);
}

fn statement() -> impl Strategy<Value = Statement> {
    let mix = (0..BUFFERS, 0..BUFFERS, 0..BUFFERS, any::<u32>())
        .prop_map(|(out, a, b, salt)| Statement::Mix { out, a, b, salt });
    mix.prop_recursive(3, 24, 3, |inner| {
        let body = || vec(inner.clone(), 0..4);
        prop_oneof![
            (0..BUFFERS, body()).prop_map(|(flag, body)| Statement::If(flag, body)),
            (0..BUFFERS, body(), body()).prop_map(|(flag, a, b)| Statement::IfElse(flag, a, b)),
            (0..BUFFERS, 0..5u32, body()).prop_map(|(flag, cap, body)| Statement::While(flag, cap, body)),
            (0..BUFFERS, vec(body(), 1..4)).prop_map(|(flag, cases)| Statement::Switch(flag, cases)),
        ]
    })
}

/// The meaning of the statements. It counts the kernels that run inside two or more others.
fn interpret(statements: &[Statement], state: &mut State, frame: u32, depth: u32, nested: &Cell<u32>) {
    let run = |body: &[_], state: &mut State| interpret(body, state, frame, depth + 1, nested);
    for statement in statements {
        match statement {
            &Statement::Mix { out, a, b, salt } => {
                nested.set(nested.get() + u32::from(depth >= 2));
                state[out] = std::array::from_fn(|i| {
                    let parts = [
                        state[out][i].wrapping_mul(31),
                        state[a][i].wrapping_mul(17),
                        state[b][i] ^ salt,
                        frame,
                    ];
                    let word =
                        parts.into_iter().fold(i as u32, u32::wrapping_add).wrapping_mul(2_654_435_761);
                    if i == 0 { (word ^ word >> 15) % 3 } else { word ^ word >> 15 }
                });
            }
            Statement::If(flag, body) => run(if state[*flag][0] != 0 { body } else { &[] }, state),
            Statement::IfElse(flag, a, b) => run(if state[*flag][0] != 0 { a } else { b }, state),
            Statement::While(flag, cap, body) => {
                let mut turns = 0;
                while state[*flag][0] != 0 && turns < *cap {
                    run(body, state);
                    turns += 1;
                }
            }
            Statement::Switch(flag, cases) => {
                run(cases.get(state[*flag][0] as usize).map_or(&[], |it| it), state)
            }
        }
    }
}

fn steps(statements: &[Statement], ids: &[BufferId]) -> Vec<Step> {
    use Argument::{Parameters, Read, Word, Write};
    let step = |statement: &Statement| match statement {
        &Statement::Mix { out, a, b, salt } => Step::new("mix", 0, [1; 3], [WORDS as u32, 1, 1])
            .with_arguments([
                Parameters,
                Word(1 << 4),
                Write(ids[out]),
                Read(ids[a]),
                Read(ids[b]),
                Word(salt.into()),
                Word(0),
            ]),
        Statement::If(flag, body) => Step::if_then("if", ids[*flag], steps(body, ids)),
        Statement::IfElse(flag, a, b) => Step::if_else("if-else", ids[*flag], steps(a, ids), steps(b, ids)),
        Statement::While(flag, cap, body) => Step::while_loop("while", ids[*flag], *cap, steps(body, ids)),
        Statement::Switch(flag, cases) => {
            Step::switch("switch", ids[*flag], cases.iter().map(|case| steps(case, ids)).collect())
        }
    };
    statements.iter().map(step).collect()
}

fn every_executor_gives_the_serial_result(backend: Backend) {
    let config = Config {
        cases: 24,
        // After a fault on a GPU, every smaller plan would fail too.
        max_shrink_iters: if backend == Backend::Cpu { 50 } else { 0 },
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    };
    let nested = Cell::new(0);
    let plans = (vec(statement(), 0..3), vec(statement(), 1..10));
    let run = |(once, each): (Vec<_>, Vec<_>)| {
        // Every buffer is stirred first, or most flags would stay 0.
        let stir = (0..BUFFERS).map(|out| Statement::Mix { out, a: out, b: out, salt: out as u32 + 1 });
        compare(backend, &stir.chain(once).collect::<Vec<_>>(), &each, &nested);
        Ok(())
    };
    TestRunner::new(config).run(&plans, run).unwrap();
    assert!(nested.get() > 200, "only {} kernels ran inside nested bodies", nested.get());
}

/// Runs two frames in each launch mode, and compares what Vulkan reads with the serial result.
fn compare(backend: Backend, once: &[Statement], each: &[Statement], nested: &Cell<u32>) {
    let (mut plan, bytes) = (Plan::new(), 4 * WORDS as u64);
    let ids: Vec<_> = (0..BUFFERS).map(|_| plan.add_buffer("words", bytes, Sharing::InPlace)).collect();
    plan.add_parameter();
    steps(once, &ids).into_iter().for_each(|step| plan.add_setup_step(step));
    steps(each, &ids).into_iter().for_each(|step| plan.add_step(step));
    // SAFETY: `steps` gives the kernel its arguments, and a thread for each word.
    let (device, kernels) = unsafe { ring::open(backend, "mix.cu", &[("mix", WORDS as u32)]) };
    let mut seen = Buffer::new(&device, size_of::<State>() as u64, Place::Host).unwrap();
    let mut commands = CommandBuffer::new(&device).unwrap();
    let mut ring = Ring::new(&device, kernels, &plan, &RingOptions::default().slots(2)).unwrap();
    let mut state = [[0; WORDS]; BUFFERS];
    interpret(once, &mut state, 0, 0, nested);
    for (number, &mode) in (0..).zip(LaunchMode::ALL.iter().cycle().take(2 * LaunchMode::ALL.len() + 1)) {
        ring.set_mode(mode).unwrap();
        let before = Calls::so_far();
        let frame = ring.launch(&[number.into()]).unwrap();
        if mode == LaunchMode::Graph && number > 0 {
            let calls = Calls::so_far() - before;
            assert_eq!((calls.graph_launches, calls.kernel_launches, calls.read_backs), (1, 0, 0));
        }
        let writing = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
        let copy_out = |device: &ash::Device, commands| {
            // SAFETY: the commands are being recorded, and the copies are within the buffers.
            unsafe {
                CommandBuffer::barrier(device, commands, writing, writing);
                for (index, &id) in (0..).zip(&ids) {
                    let part = vk::BufferCopy { src_offset: 0, dst_offset: index * bytes, size: bytes };
                    device.cmd_copy_buffer(commands, frame.buffer(id).unwrap().raw(), seen.raw(), &[part]);
                }
                CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
            }
        };
        // SAFETY: the last frame has finished, and this one does before anything is touched again.
        unsafe {
            commands.record(copy_out).unwrap();
            frame.submit(&[commands.raw()], None).unwrap();
        }
        ring.finish().unwrap_or_else(|error| panic!("frame {number} in {mode} mode: {error}"));
        interpret(each, &mut state, number, 0, nested);
        assert!(seen.mapped() == bytemuck::bytes_of(&state), "frame {number} differs in {mode} mode");
    }
    assert_eq!(device.instance().validation_log().messages(), Vec::<String>::new());
}
