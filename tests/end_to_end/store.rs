//! The buffer store, against a model that is a vector of bytes for each buffer.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft::Backend;
use cugraft_interop::{
    Block, Calls, LaunchMode, Ring, RingOptions, Visibility, live_objects,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};
use cugraft_session::store::{BufferStore, Contents, Fill, ReserveError};
use cugraft_world::BufferHandle;
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{
    register,
    support::{Suite, ring},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        it_agrees_with_its_model,
        a_creeping_size_seldom_moves_a_buffer_and_makes_no_graph,
    );
}

/// A number that picks a buffer is taken modulo how many there are.
#[derive(Clone, Debug)]
enum Action {
    Allocate(usize),
    Write(usize, u8),
    Reserve(usize, usize, Contents),
    Lend(usize),
    Free(usize),
    SetMode(LaunchMode),
    Draw,
}

fn action() -> impl Strategy<Value = Action> {
    let pick = || 0..1000usize;
    let bytes = || prop_oneof![0..4usize, 0..3000usize];
    let contents = prop_oneof![Just(Contents::Keep), Just(Contents::Discard)];
    prop_oneof![
        4 => bytes().prop_map(Action::Allocate),
        4 => (pick(), any::<u8>()).prop_map(|(pick, seed)| Action::Write(pick, seed)),
        4 => (pick(), bytes(), contents)
            .prop_map(|(pick, bytes, contents)| Action::Reserve(pick, bytes, contents)),
        1 => pick().prop_map(Action::Lend),
        3 => pick().prop_map(Action::Free),
        1 => prop::sample::select(LaunchMode::ALL).prop_map(Action::SetMode),
        2 => Just(Action::Draw),
    ]
}

struct Modelled {
    handle: BufferHandle,
    contents: Vec<u8>,
    lent: Option<Block>,
}

struct Model {
    device: Arc<Device>,
    ring: Ring,
    store: BufferStore,
    buffers: Vec<Modelled>,
    /// Lent blocks whose handles have been freed, with their last contents.
    orphans: Vec<(Block, Vec<u8>)>,
}

fn read(block: &Block) -> Vec<u8> {
    let mut contents = vec![0; block.bytes()];
    // SAFETY: only the ring writes it.
    unsafe { block.read(&mut contents) }.unwrap();
    contents
}

impl Model {
    fn apply(&mut self, action: Action) {
        let Self { ring, store, buffers, orphans, .. } = self;
        let count = buffers.len();
        match action {
            Action::Allocate(bytes) => {
                let handle = store.allocate(ring, bytes as u64, Visibility::Vulkan, Fill::Zeros).unwrap();
                assert!(buffers.iter().all(|other| other.handle != handle));
                buffers.push(Modelled { handle, contents: vec![0; bytes], lent: None });
            }
            Action::SetMode(mode) => ring.set_mode(mode).unwrap(),
            Action::Draw => self.check_what_vulkan_reads(),
            _ if count == 0 => {}
            Action::Write(pick, seed) => buffers[pick % count].overwrite(ring, store, seed),
            Action::Reserve(pick, bytes, contents) => {
                buffers[pick % count].reserve(ring, store, bytes, contents)
            }
            Action::Lend(pick) => buffers[pick % count].lent = Some(store.lend(buffers[pick % count].handle)),
            Action::Free(pick) => {
                let Modelled { handle, contents, lent } = buffers.remove(pick % count);
                store.free(handle);
                orphans.extend(lent.map(|block| (block, contents)));
            }
        }
    }

    fn check_what_kernels_read(&self) {
        for Modelled { handle, contents, lent } in &self.buffers {
            let block = self.store.block(*handle);
            assert_eq!(&read(block), contents);
            assert_eq!(self.store.is_lent(*handle), lent.is_some());
            assert!(lent.iter().all(|lent| lent.address() == block.address()));
        }
        self.orphans.iter().for_each(|(block, contents)| assert_eq!(&read(block), contents));
        assert_eq!(self.store.bytes(), self.buffers.iter().map(|it| it.contents.len() as u64).sum::<u64>());
    }

    fn check_what_vulkan_reads(&mut self) {
        let expected: Vec<u8> = self.buffers.iter().flat_map(|it| it.contents.clone()).collect();
        let mut copy = Buffer::new(&self.device, expected.len() as u64 + 1, Place::Host).unwrap();
        let mut commands = CommandBuffer::new(&self.device).unwrap();
        let frame = self.ring.launch(&[]).unwrap();
        assert_eq!(self.store.locate(&frame, BufferHandle::Simulation(0)), None);
        let ranges = self.buffers.iter().map(|it| self.store.locate(&frame, it.handle).unwrap());
        // SAFETY: each copy is inside both buffers, and the frame finishes below.
        unsafe {
            let record = |device: &ash::Device, commands| {
                let mut dst_offset = 0;
                for from in ranges.filter(|range| range.bytes > 0) {
                    let region = vk::BufferCopy { src_offset: from.offset, dst_offset, size: from.bytes };
                    device.cmd_copy_buffer(commands, from.buffer, copy.raw(), &[region]);
                    dst_offset += from.bytes;
                }
                let writing = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
                CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
            };
            commands.record(record).unwrap();
            frame.submit(&[commands.raw()], None).unwrap();
        }
        self.ring.finish().unwrap();
        assert_eq!(copy.mapped()[..expected.len()], expected);
    }
}

impl Modelled {
    fn overwrite(&mut self, ring: &mut Ring, store: &BufferStore, seed: u8) {
        self.contents.iter_mut().enumerate().for_each(|(index, byte)| *byte = seed ^ (index % 251) as u8);
        ring.write_block(store.block(self.handle), 0, &self.contents).unwrap();
    }

    fn reserve(&mut self, ring: &mut Ring, store: &mut BufferStore, bytes: usize, contents: Contents) {
        let had = self.contents.len();
        let address = store.block(self.handle).address();
        let result = store.reserve(ring, self.handle, bytes as u64, contents);
        let has = store.capacity(self.handle) as usize;
        assert_eq!(store.block(self.handle).address() != address, has != had);
        match result {
            Ok(()) if bytes <= had => assert_eq!(has, had),
            Ok(()) => assert!(self.lent.is_none() && (bytes..=2 * bytes).contains(&has)),
            Err(ReserveError::Lent { capacity }) => {
                assert!(self.lent.is_some() && bytes > had);
                assert_eq!([capacity as usize, has], [had; 2]);
            }
            Err(ReserveError::Allocation(error)) => panic!("{error}"),
        }
        self.contents.resize(has, 0);
        if has != had && contents == Contents::Discard {
            self.overwrite(ring, store, 1);
        }
    }
}

fn it_agrees_with_its_model(backend: Backend) {
    let device = ring::device(backend);
    let objects = live_objects();
    let config =
        Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let run = |(shares_memory, actions): (bool, Vec<Action>)| {
        let ring = ring::empty(backend, &device, &RingOptions::default().share_memory(shares_memory));
        let store = BufferStore::default();
        let mut model =
            Model { device: device.clone(), ring, store, buffers: Vec::new(), orphans: Vec::new() };
        for action in actions {
            model.apply(action);
            model.check_what_kernels_read();
        }
        model.check_what_vulkan_reads();
        Ok(())
    };
    TestRunner::new(config).run(&(any::<bool>(), vec(action(), 40..120)), run).unwrap();
    assert_eq!(live_objects(), objects);
    assert_eq!(device.instance().validation_log().messages(), [""; 0]);
}

fn a_creeping_size_seldom_moves_a_buffer_and_makes_no_graph(backend: Backend) {
    let mut ring = ring::empty(backend, &ring::device(backend), &RingOptions::default());
    let mut store = BufferStore::default();
    let handle = store.allocate(&mut ring, 1000, Visibility::Vulkan, Fill::Zeros).unwrap();
    let graphs = ring.graph_cost().map(|cost| (cost.graphs, cost.instantiate));
    let calls = Calls::so_far();
    let mut moves = 0;
    for size in 1..=1000 {
        let address = store.block(handle).address();
        store.reserve(&mut ring, handle, 1000 * size, Contents::Keep).unwrap();
        moves += u32::from(store.block(handle).address() != address);
        let passing = store.allocate(&mut ring, 1 << 20, Visibility::Vulkan, Fill::Unset).unwrap();
        if size % 10 == 0 {
            ring.launch(&[]).unwrap().skip().unwrap();
        }
        store.free(passing);
    }
    assert!((1.0..=1000f64.log(1.5).ceil()).contains(&f64::from(moves)), "{moves}");
    let calls = Calls::so_far() - calls;
    assert_eq!((calls.graph_launches, calls.allocations, calls.read_backs), (100, 0, 0));
    assert_eq!(ring.graph_cost().map(|cost| (cost.graphs, cost.instantiate)), graphs);
}
