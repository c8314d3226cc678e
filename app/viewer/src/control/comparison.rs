//! Times each launch mode for a moment. It runs a copy of the scene, so that the one on show stays as it is.

use std::time::{Duration, Instant};

use cugraft_error::Result;
use cugraft_interop::LaunchMode;
use cugraft_session::{Session, SessionInternals};

use crate::overlay::{Bar, Bars};

/// How long a run lasts at least.
struct Minimum {
    time: Duration,
    frames: u32,
}

const WARM_UP: Minimum = Minimum { time: Duration::from_millis(50), frames: 2 };
const MEASUREMENT: Minimum = Minimum { time: Duration::from_millis(300), frames: 3 };

/// Times the mode after that of the last bar. Returns whether any mode is left.
pub(super) fn add_next_bar(twin: &mut Session, bars: &mut Bars) -> Result<bool> {
    let mut remaining = LaunchMode::ALL.iter();
    if let Some(last) = bars.all.last() {
        remaining.find(|&&mode| mode == last.mode);
    }
    let Some(&wanted) = remaining.next() else { return Ok(false) };
    twin.set_launch_mode(wanted)?;
    run(twin, WARM_UP)?;
    let bar = run(twin, MEASUREMENT)?;
    let has_more = Some(&bar.mode) != LaunchMode::ALL.last();
    bars.all.push(bar);
    Ok(has_more)
}

fn run(twin: &mut Session, minimum: Minimum) -> Result<Bar> {
    let began = Instant::now();
    let mut frames = 0;
    let mut host = Duration::ZERO;
    while frames < minimum.frames || began.elapsed() < minimum.time {
        twin.draw()?;
        frames += 1;
        host += twin.stats().host;
    }
    twin.wait()?;
    // A driver that lacks a node runs `stream` in place of `graph`.
    Ok(Bar { mode: twin.frames().ring.mode(), frame: began.elapsed() / frames, host: host / frames })
}
