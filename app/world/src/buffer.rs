//! How a world refers to memory.

/// Names a buffer. The session that owns the world finds its address in each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferHandle {
    /// One of the simulation's buffers, by its place in the plan.
    Simulation(u32),
    /// An allocation in the session's buffer store.
    Stored(u32),
}

/// A buffer of vectors, packed with no gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferView {
    /// The buffer.
    pub buffer: BufferHandle,
    /// The 4-byte words in each element.
    pub words: u32,
}

/// A number of elements, which the host may not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The number, or its maximum where it is on the device. The buffers hold at least so many.
    pub max: u32,
    /// A buffer whose first word is the number, as an unsigned integer. Drawing clamps it to `max`.
    pub on_device: Option<BufferHandle>,
}

impl Count {
    /// A number that the host knows.
    pub fn fixed(count: u32) -> Self {
        Self { max: count, on_device: None }
    }
}
