//! A graph drawn from an `ash` application of your own. This file is all the interop code, and
//! `application.rs` is plain Vulkan that knows nothing of CUDA.

mod application;
#[path = "../common/mod.rs"]
mod common;

use application::{Application, SIDE};
use ash::vk;
use cugraft_interop::{
    Link,
    cuda::{Device, Graph, Kernel, Outcome, Work},
    cudarc::driver::{CudaFunction, LaunchConfig},
};

const VERTICES: u32 = 16 * 6;

fn main() -> Outcome {
    let (gpu, module) = common::open(include_str!("bars.cu"))?;
    let mut application =
        Application::new(Link::EXTENSIONS, |instance| Link::paired_device(gpu.context(), instance))?;
    // SAFETY: the device is the paired one, has timelines, and is dropped after the link.
    let link = unsafe { Link::new(gpu.stream(), &application.instance, &application.device) }?;
    draw_frames(&mut application, &link, &gpu, module.load_function("bars")?)?;
    Ok(link.close()?)
}

fn draw_frames(application: &mut Application, link: &Link, gpu: &Device, bars: CudaFunction) -> Outcome {
    // SAFETY: the signature is the source's, and the buffer has a vertex for each thread.
    let bars: Kernel<fn(*mut [f32; 2], u32)> = unsafe { Kernel::declare(gpu.context(), bars) }?;
    let all = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (VERTICES, 1, 1), shared_mem_bytes: 0 };
    let vertices = link.buffer(VERTICES as usize, vk::BufferUsageFlags::VERTEX_BUFFER)?;
    let computed = link.timeline()?;
    let drawn = link.timeline()?;

    let mut graph = Graph::new();
    let wait = graph.then(Work::wait_for(drawn.cuda(), 0))?;
    let kernel = graph.then(bars.call(all, (vertices.cuda(), 0)))?;
    let signal = graph.then(Work::signal(computed.cuda(), 1))?;
    let mut executable = graph.instantiate(gpu.context())?;

    let acquire = vertices.acquire(application.family);
    let release = vertices.release(application.family);
    application.record(acquire, vertices.vulkan(), VERTICES, release)?;
    for frame in 0..100 {
        executable.set(wait, Work::wait_for(drawn.cuda(), frame))?;
        executable.set(kernel, bars.call(all, (vertices.cuda(), frame as u32)))?;
        executable.set(signal, Work::signal(computed.cuda(), frame + 1))?;
        executable.launch(gpu.stream())?;
        let picture = application.draw(computed.at(frame + 1), drawn.at(frame + 1))?;

        let is_lit = |i: usize| i % SIDE * 16 / SIDE <= (i / SIDE * 16 / SIDE + frame as usize) % 16;
        assert!(
            picture.iter().enumerate().all(|(i, &pixel)| (pixel == 255) == is_lit(i)),
            "frame {frame} is wrong"
        );
    }
    println!("100 frames, each one graph launch, have every pixel right");
    Ok(())
}
