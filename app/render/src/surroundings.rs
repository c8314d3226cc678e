//! What a draw depends on besides its object.

use cugraft_world::World;

use crate::{addresses::Addresses, space::LocalSpace};

#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) world: &'a World,
    pub(crate) space: &'a LocalSpace,
    pub(crate) addresses: Addresses<'a>,
    /// The picture's.
    pub(crate) height: u32,
}
