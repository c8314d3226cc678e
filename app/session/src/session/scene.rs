//! Reloads the scene, and reads and writes its buffers.

use cugraft_error::Result;
use cugraft_formats::Array;
use cugraft_scene::Scene;

use super::{Session, SessionInternals};
use crate::{
    arrays::{DeviceArray, Source},
    doubles,
    frames::{FrameLoop, no_scene},
    mouse::Mouse,
    reload,
    simulation::OpenBuffer,
};

/// The scene. Without one there are no buffers or plots.
impl Session {
    /// Goes on with another version of the scene. If that is refused, the old one still runs.
    ///
    /// The frame's number, the view unless `up` changes, and sliders that have been moved stay. So does each
    /// buffer that frames write, if its name, layout, count and file are as they were and it holds no
    /// pointers. One that is first filled along with a buffer that has another count or pointers does not.
    /// All other buffers start again, and the steps that run once fill them. A [note](Self::take_notes) names
    /// the state that starts again. If nothing would fill a buffer of pointers again, the scene starts from
    /// frame 0.
    pub fn reload(&mut self, scene: &Scene) -> Result<()> {
        let built = self.frames.require_simulation()?.builder.build(scene.clone())?;
        self.adopt(built, false)
    }

    /// Goes back to frame 0, with every buffer and variable of the scene as it starts. The sliders and the
    /// view stay. It is refused if an expression would fail in that frame.
    pub fn reset(&mut self) -> Result<()> {
        reload::reset(&mut self.frames)
    }

    /// Moves the mouse and holds its buttons, from the next frame on.
    pub fn set_mouse(&mut self, mouse: Mouse) {
        self.frames.mouse.now = Some(mouse);
    }

    /// Waits for every frame so far, and returns one of the scene's `[plots]` in the last 1024 of them, as
    /// frames and values.
    pub fn plotted(&mut self, name: &str) -> Result<Vec<(u64, f64)>> {
        self.wait()?;
        self.frames.require_simulation()?.plotted(name)
    }

    /// The names of the scene's buffers.
    pub fn buffer_names(&self) -> Vec<String> {
        self.frames.simulation.iter().flat_map(|it| it.blueprint.buffers.names()).map(str::to_owned).collect()
    }

    /// Waits for every frame so far, and returns one of the scene's buffers as they left it. It runs no
    /// frame. A buffer whose count is a size that grows is cut to the count that the size goes by.
    pub fn read_buffer(&mut self, name: &str) -> Result<Array> {
        self.wait()?;
        let FrameLoop { simulation, ring, .. } = &mut self.frames;
        simulation.as_ref().ok_or_else(no_scene)?.read_buffer(ring, name)
    }

    /// A buffer's own memory, for other code to read and write between frames. The session needs a
    /// [batch](crate::Options::batch) of 1. If a growing size or a reload changes the buffer's size, the array is no
    /// longer the buffer.
    ///
    /// Before each frame, [wait](Self::wait_for_stream) for the stream that uses it. After each, take a
    /// [`Self::mark`] and hold that stream up.
    pub fn share_buffer(&mut self, name: &str) -> Result<DeviceArray> {
        let OpenBuffer { id, number, shape } = self.frames.require_simulation()?.open_buffer(name)?;
        let block = self.frames.ring.share(id)?;
        let (doubles, workspace, _) = self.frames.doubles_parts().ok_or_else(no_scene)?;
        doubles.lend(workspace.blueprint.buffers.own(name)?, workspace.blueprint);
        Ok(DeviceArray::new(block, (number, shape), self.mark()?, &self.transfers.on_host))
    }

    /// Replaces the start of a buffer before the next frame, and converts the numbers to its type. One that
    /// does not fit, such as 1.5 or 300 for a byte, is an error that leaves the buffer as it was. The host
    /// waits for an array on a GPU only to check that: not where all of its type would fit, nor if it is
    /// [saturating](Source::saturating).
    pub fn write_buffer(&mut self, name: &str, from: &Source) -> Result<()> {
        let buffer = self.frames.require_simulation()?.open_buffer(name)?;
        buffer.check_room(name, from.count())?;
        let next_frame = self.frames.frame;
        let (doubles, mut workspace, _) = self.frames.doubles_parts().ok_or_else(no_scene)?;
        let buffer = workspace.blueprint.buffers.own(name)?;
        // SAFETY: the buffer has room.
        unsafe { doubles::write(doubles, &mut workspace, &mut self.transfers, buffer, from, next_frame) }
    }
}
