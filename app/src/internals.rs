//! Reaches the scene of a session that is known to have one.

use cugraft_session::{Session, SessionInternals, Simulation};

pub(crate) trait WithScene {
    fn simulation(&self) -> &Simulation;
    fn simulation_mut(&mut self) -> &mut Simulation;
}

impl WithScene for Session {
    fn simulation(&self) -> &Simulation {
        self.frames().simulation.as_ref().expect("the session was started with a scene")
    }

    fn simulation_mut(&mut self) -> &mut Simulation {
        self.frames_mut().simulation.as_mut().expect("the session was started with a scene")
    }
}
