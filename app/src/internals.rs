//! Reaches the scene of a session that is known to have one.

use cugraft_session::{Session, SessionInternals, Simulation};

pub(crate) trait WithScene {
    fn simulation(&self) -> &Simulation;
    fn name(&self) -> &str;
}

impl WithScene for Session {
    fn simulation(&self) -> &Simulation {
        self.frames().simulation.as_ref().expect("the session was started with a scene")
    }

    fn name(&self) -> &str {
        self.frames().simulation.as_ref().map_or("cugraft", |it| it.scene.name())
    }
}
