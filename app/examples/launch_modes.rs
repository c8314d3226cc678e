//! Runs a scene in each launch mode and prints what a frame costs. The modes take turns, so that a
//! machine whose speed drifts slows them all alike.
//!
//! `cargo run --release --example launch_modes -- [SCENE] [FRAMES]`

use std::time::{Duration, Instant};

use cugraft::{FrameStats, LaunchMode, Options, Scene, Session};

const FRAMES_IN_A_TURN: u32 = 50;

struct Run {
    session: Session,
    stats: Vec<FrameStats>,
    elapsed: Duration,
}

impl Run {
    fn take_turn(&mut self) -> cugraft::Result<()> {
        let began = Instant::now();
        for _ in 0..FRAMES_IN_A_TURN {
            self.session.draw()?;
            self.stats.push(self.session.stats());
        }
        self.session.finish()?;
        self.elapsed += began.elapsed();
        Ok(())
    }

    fn median(&self, time: fn(&FrameStats) -> Option<Duration>) -> Duration {
        let mut times: Vec<_> = self.stats.iter().filter_map(time).collect();
        times.sort_unstable();
        times.get(times.len() / 2).copied().unwrap_or_default()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let scene = Scene::load(arguments.next().unwrap_or_else(|| "pool".into()))?;
    let frames: u32 = arguments.next().map_or(Ok(500), |frames| frames.parse())?;
    let frames = frames.clamp(1, 1 << 30).next_multiple_of(FRAMES_IN_A_TURN);
    let mut runs = Vec::new();
    for &mode in LaunchMode::ALL {
        let mut session = Session::new(&scene, &Options::default().launch(mode).resolution(1920, 1080))?;
        (0..20).try_for_each(|_| session.draw())?;
        session.finish()?;
        runs.push(Run { session, stats: Vec::new(), elapsed: Duration::ZERO });
    }
    for _ in 0..frames / FRAMES_IN_A_TURN {
        runs.iter_mut().try_for_each(Run::take_turn)?;
    }
    println!("{}, 1920×1080, {frames} frames: {}", scene.name(), runs[0].session.description());
    println!("µs             frame      host host mean   kernels    Vulkan  launches");
    for (mode, run) in LaunchMode::ALL.iter().zip(&runs) {
        let times = [
            run.elapsed / frames,
            run.median(|frame| Some(frame.host)),
            run.stats.iter().map(|frame| frame.host).sum::<Duration>() / frames,
            run.median(|frame| frame.compute),
            run.median(|frame| frame.vulkan),
        ];
        let cells = times.map(|time| format!("{:>10.1}", time.as_secs_f64() * 1e6)).concat();
        let calls = run.session.stats().calls;
        println!("{mode:<10}{cells}  {} graph, {} kernel", calls.graph_launches, calls.kernel_launches);
    }
    Ok(())
}
