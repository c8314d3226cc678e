//! Volumes and splats, which are the *media*: they have no surface, and are blended along each pixel's ray.
//!
//! Either may change in any frame, so all that is made from them is made again in each. `shaders/glsl/media` says how.

mod parts;
mod splats;
mod table;
mod transfer;
mod volumes;
mod workspace;

pub(crate) use splats::REMEDY as SPLATS_REMEDY;
pub(crate) use table::{Media, RECORD_ALIGNMENT};
pub(crate) use volumes::{REMEDY as VOLUME_REMEDY, block_count};
pub(crate) use workspace::Workspace;
