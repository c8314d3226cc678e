//! `find-step`: the supervisor's second run of a scene that has failed on a GPU, with each step marked.

use std::time::{Duration, Instant};

use cugraft_error::Result;
use cugraft_scene::Scene;
use cugraft_session::{Options, Session, SessionInternals};

use crate::supervisor;

const MAX_RUN_TIME: Duration = Duration::from_secs(8);
/// Well inside a display's watchdog.
const FRAME_TIMEOUT: Duration = Duration::from_secs(2);

/// The supervisor gives the answer when it ends.
pub(super) fn run(scene: &Scene, options: &Options) -> Result<()> {
    supervisor::begin_search();
    let mut session = Session::new(scene, options)?;
    let began = Instant::now();
    supervisor::supervise(&session, Some(FRAME_TIMEOUT));
    session.frames_mut().ring.time_steps(true)?;
    while began.elapsed() < MAX_RUN_TIME {
        supervisor::check_interruption()?;
        if session.frames().has_post() { session.draw() } else { session.step() }?;
    }
    session.close()
}
