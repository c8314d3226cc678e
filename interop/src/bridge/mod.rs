//! Joins the two sides. This is the only module that uses both `cuda` and `vulkan`.

mod allocator;
mod block;
mod heap;
mod link;
mod pictures;
mod storage;

pub use allocator::Allocator;
pub use block::{Block, Outlet};
pub(crate) use heap::Heap;
pub use heap::Visibility;
pub use link::{Link, SharedBuffer, SharedImage, SharedTimeline};
pub(crate) use pictures::{Direction, PictureTransfer};
pub(crate) use storage::{Bridge, SharedContext, zeros};
