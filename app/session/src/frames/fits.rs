//! Tells the host how a drawn frame fitted its geometry to the view, which otherwise only the device knows.

use cugraft_error::Result;
use cugraft_interop::vulkan::Place;
use cugraft_render::{
    Renderer,
    camera::Viewpoint,
    device::{Copier, DrawDevice, Memory, Submission},
};
use cugraft_shaders::Bounds;
use cugraft_world::{Up, UpConversions};
use glam::{DVec3, Vec3};

/// The map between a frame's fitted space and the world's coordinates.
#[derive(Clone, Copy)]
pub(crate) struct Fit {
    pub(crate) viewpoint: Viewpoint,
    up: Up,
    centre: DVec3,
    scale: f64,
}

impl Fit {
    pub(crate) fn world_from_fitted(&self, point: DVec3) -> DVec3 {
        let local = self.way_in_world(point / self.scale + self.centre);
        self.viewpoint.space.coordinates().to_user(local.into()).into()
    }

    pub(crate) fn fitted_from_local(&self, point: Vec3) -> DVec3 {
        (self.up.upright(point).as_dvec3() - self.centre) * self.scale
    }

    pub(crate) fn way_in_world(&self, way: DVec3) -> DVec3 {
        let [x, y, z] = Vec3::AXES.map(|axis| self.up.as_given(axis).as_dvec3());
        x * way.x + y * way.y + z * way.z
    }

    /// The length in the world of a unit of fitted space.
    pub(crate) fn unit(&self) -> f64 {
        self.viewpoint.space.unit() / self.scale
    }
}

#[derive(Default)]
pub(crate) struct Fits {
    /// Whether drawn frames send their bounds.
    pub(crate) are_sent: bool,
    /// By slot of the ring.
    landings: Vec<(Memory, Copier)>,
    /// The slot of the last frame that did, and what the host knew of its view.
    last: Option<(usize, Viewpoint, Up)>,
}

impl Fits {
    /// Adds the copy to a drawn frame in `slot`.
    pub(super) fn send(
        &mut self,
        device: &DrawDevice,
        renderer: &Renderer,
        submission: &mut Submission,
        slot: usize,
        viewpoint: &Viewpoint,
        up: Up,
    ) -> Result<()> {
        while self.landings.len() <= slot {
            let landing = Memory::new(device, size_of::<Bounds>() as u64, Place::Host)?;
            self.landings.push((landing, Copier::new(device)?));
        }
        let (landing, copier) = &mut self.landings[slot];
        // The renderer may be new, with the handle of a buffer that has gone.
        copier.forget();
        // SAFETY: the slot's last frame has finished, and the ring is dropped first.
        unsafe { copier.copy(submission, &[[renderer.bounds(slot), landing.whole()]]) }?;
        self.last = Some((slot, *viewpoint, up));
        Ok(())
    }

    /// That of the last frame that sent one, which has finished.
    pub(crate) fn last(&mut self) -> Option<Fit> {
        let (slot, viewpoint, up) = self.last?;
        let bounds: Bounds =
            bytemuck::pod_read_unaligned(&self.landings[slot].0.mapped()[..size_of::<Bounds>()]);
        Some(Fit { viewpoint, up, centre: Vec3::from(bounds.centre).as_dvec3(), scale: bounds.scale.into() })
    }
}
