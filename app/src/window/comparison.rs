//! Times each launch mode for a moment. It runs a copy of the scene, so that the one being watched stays as it is.

use std::time::{Duration, Instant};

use cugraft_session::SessionInternals;

use crate::{
    LaunchMode, Result, Session,
    overlay::bars::{Bar, Bars},
};

/// The least time and the fewest frames, to warm up and then to measure.
const WARM_UP: (Duration, u32) = (Duration::from_millis(50), 2);
const MOMENT: (Duration, u32) = (Duration::from_millis(300), 3);

/// Adds the next mode's bar. Returns whether any is left.
pub(super) fn take_turn(twin: &mut Session, bars: &mut Bars) -> Result<bool> {
    let mut remaining = LaunchMode::ALL.iter();
    if let Some(last) = bars.all.last() {
        remaining.find(|&&mode| mode == last.mode);
    }
    let Some(&wanted) = remaining.next() else { return Ok(false) };
    twin.set_launch_mode(wanted)?;
    // A driver that lacks a node runs `stream` in place of `graph`.
    let mode = twin.frames().ring.mode();
    let mut run = |(least, fewest): (Duration, u32)| {
        let (began, mut frames, mut host) = (Instant::now(), 0, Duration::ZERO);
        while frames < fewest || began.elapsed() < least {
            twin.draw()?;
            (frames, host) = (frames + 1, host + twin.stats().host);
        }
        twin.finish().map(|()| Bar { mode, frame: began.elapsed() / frames, host: host / frames })
    };
    run(WARM_UP)?;
    bars.all.push(run(MOMENT)?);
    Ok(Some(&mode) != LaunchMode::ALL.last())
}
