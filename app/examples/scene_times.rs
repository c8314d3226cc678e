//! Prints what a frame of each built-in scene costs, at its own sizes.
//!
//! `cargo run --release --example scene_times -- [HEIGHT] [FRAMES]`

use std::time::{Duration, Instant};

use cugraft::{Options, Scene, Session};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let number = |index, default| std::env::args().nth(index).map_or(Ok(default), |text| text.parse::<u16>());
    let (height, frames) = (u32::from(number(1, 1080)?), u32::from(number(2, 120)?.max(1)));
    println!(
        "{}×{height}, means of {frames} frames\nms             frame   kernels    Vulkan",
        height * 16 / 9
    );
    for name in Scene::built_in() {
        let mut session =
            Session::new(&Scene::load(name)?, &Options::default().resolution(height * 16 / 9, height))?;
        (0..10).try_for_each(|_| session.draw())?;
        session.finish()?;
        let (began, mut kernels, mut vulkan) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        for _ in 0..frames {
            session.draw()?;
            kernels += session.stats().compute.unwrap_or_default();
            vulkan += session.stats().vulkan.unwrap_or_default();
        }
        session.finish()?;
        let cells = [began.elapsed(), kernels, vulkan]
            .map(|time| format!("{:>10.2}", (time / frames).as_secs_f64() * 1e3));
        println!("{name:<10}{}  {}", cells.concat(), session.description());
    }
    Ok(())
}
