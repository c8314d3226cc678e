//! Safe calls that meet running work: copies of a buffer that frames write, and loops that are told to stop.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use cugraft::{Backend, DeviceArray, LaunchMode, Session};
use cugraft_interop::{
    Argument, Plan, Ring, RingOptions, Sharing, Step,
    cuda::{self, HostBuffer, Work},
};

use crate::{
    register,
    support::{ANY_DRAW, Need, Suite, assert_contains, options, ring, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): a_copy_of_a_shared_buffer_is_of_one_frame, a_loop_stops_when_it_is_told_to);
    register!(suite.test(&[Need::Gpu]): a_host_buffer_of_any_length_keeps_its_bytes, a_device_that_is_not_as_described_is_refused);
}

fn numbers(array: &DeviceArray) -> Vec<u32> {
    let copy = array.to_host().unwrap();
    // SAFETY: the copy is on the host, has that many numbers, and is this thread's alone.
    unsafe { std::slice::from_raw_parts(copy.address() as *const u32, copy.shape()[0]) }.to_vec()
}

fn a_copy_of_a_shared_buffer_is_of_one_frame(backend: Backend) {
    let toml = format!(
        "{ANY_DRAW}buffers.stamps = {{ type = 'uint', count = 262144 }}
         steps = {{ kernel = 'stamp', threads = 262144, args = ['stamps', 'frame + 1'] }}"
    );
    let source = "__global__ void stamp(unsigned* to, unsigned frame) { to[blockIdx.x * blockDim.x + threadIdx.x] = frame; }";
    let mut session = Session::new(&scene_from(&toml, source), &options(backend).batch(1)).unwrap();
    let stamps = session.share_buffer("stamps").unwrap();
    let is_done = AtomicBool::new(false);
    let latest = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                let copy = numbers(&stamps);
                assert!(copy[1..] == copy[..copy.len() - 1], "the copy mixes frames");
            }
        });
        let latest: Vec<_> = (0..60).map(|_| session.step().map(|()| numbers(&stamps)[262143])).collect();
        is_done.store(true, Ordering::Relaxed);
        latest
    });
    assert!(latest.into_iter().map(Result::unwrap).eq(1..=60));
}

/// The cap ends the loop in well under a second, so nothing hangs if the flag is ignored.
fn a_loop_stops_when_it_is_told_to(backend: Backend) {
    const CAP: u32 = 5000;
    for mode in [LaunchMode::Graph, LaunchMode::Stream] {
        // SAFETY: the kernel takes one buffer of a `u32`.
        let (device, kernels) = unsafe { ring::open(backend, "count.cu", &[("count", 1)]) };
        let mut plan = Plan::new();
        let [flag, turns] = ["flag", "turns"].map(|name| plan.add_buffer(name, 4, Sharing::Private));
        let arguments = [Argument::Parameters, Argument::Word(0), Argument::Write(turns)];
        let body = vec![Step::new("count", 0, [1; 3], [1; 3]).with_arguments(arguments)];
        plan.add_step(Step::while_loop("long", flag, CAP, body));
        let mut ring = Ring::new(&device, kernels, &plan, &RingOptions::default().mode(mode)).unwrap();
        let counted = ring.share(turns).unwrap();
        let count = || {
            let mut bytes = [0; 4];
            // SAFETY: only the ring writes it.
            unsafe { counted.read(&mut bytes) }.unwrap();
            u32::from_ne_bytes(bytes)
        };
        ring.write(flag, &1u32.to_ne_bytes()).unwrap();
        ring.launch(&[]).unwrap().skip().unwrap();
        ring.finish().unwrap();
        assert_eq!((count(), ring.watch().stopped_loop()), (CAP, None));

        ring.watch().stop_loops();
        ring.launch(&[]).unwrap().skip().unwrap();
        assert_contains(&ring.finish().unwrap_err().to_string(), &["stopped"]);
        assert!((1..CAP / 4).contains(&(count() - CAP)), "{} turns", count() - CAP);
        assert_eq!(ring.watch().stopped_loop().as_deref(), Some("long"));
    }
}

fn a_host_buffer_of_any_length_keeps_its_bytes() {
    let device = cuda::Device::first().unwrap();
    for length in [1, 7, 8, 9, 4099] {
        let bytes: Vec<_> = (0..length).map(|index| (index * 7 + 1) as u8).collect();
        let [from, to] = [(); 2].map(|()| HostBuffer::zeroed(device.context(), length).unwrap());
        let between = cuda::Buffer::zeroed(device.stream(), length).unwrap();
        from.write(&bytes).unwrap();
        Work::copy(&from, &between).launch(device.stream()).unwrap();
        Work::copy(&between, &to).launch(device.stream()).unwrap();
        assert_eq!(between.to_vec().unwrap(), bytes);
        assert_eq!(to.to_vec(), bytes);
    }
}

fn a_device_that_is_not_as_described_is_refused() {
    let mut info = cuda::Device::first().unwrap().info().clone();
    info.uuid.0[0] ^= 1;
    assert_contains(&cuda::Device::open(&info).unwrap_err().to_string(), &["is not the GPU"]);
    info.ordinal = 1 << 32;
    assert_contains(&cuda::Device::open(&info).unwrap_err().to_string(), &["describe device"]);
}
