//! Tells the host how a drawn frame fitted its geometry to the view, which otherwise only the device knows.

use cugraft_error::Result;
use cugraft_interop::{Frame, vulkan::Place};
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
    /// The geometry's lowest and highest corner in local space, with y up, if there is any geometry.
    corners: Option<[DVec3; 2]>,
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

    /// Two opposite corners of the geometry's box, in the world's coordinates.
    pub(crate) fn corners(&self) -> Option<[[f64; 3]; 2]> {
        let space = self.viewpoint.space.coordinates();
        Some(self.corners?.map(|corner| space.to_user(self.way_in_world(corner).into())))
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
    landings: Vec<Landing>,
}

struct Landing {
    bounds: Memory,
    copier: Copier,
    /// The ring's number for the last frame that sent its bounds here, and what the host knew of its view.
    sender: Option<(u64, Viewpoint, Up)>,
}

impl Fits {
    /// Adds the copy to a drawn frame.
    pub(super) fn send(
        &mut self,
        device: &DrawDevice,
        renderer: &Renderer,
        submission: &mut Submission,
        frame: &Frame,
        viewpoint: &Viewpoint,
        up: Up,
    ) -> Result<()> {
        let slot = frame.slot();
        while self.landings.len() <= slot {
            let bounds = Memory::new(device, size_of::<Bounds>() as u64, Place::Host)?;
            self.landings.push(Landing { bounds, copier: Copier::new(device)?, sender: None });
        }
        let Landing { bounds, copier, sender } = &mut self.landings[slot];
        // The renderer may be new, with the handle of a buffer that has gone.
        copier.forget();
        // SAFETY: the slot's last frame has finished, and the ring is dropped first.
        unsafe { copier.copy(submission, &[[renderer.bounds(slot), bounds.whole()]]) }?;
        *sender = Some((frame.number(), *viewpoint, up));
        Ok(())
    }

    /// That of the last frame that sent one, which has finished.
    pub(crate) fn last(&mut self) -> Option<Fit> {
        self.last_among(u64::MAX)
    }

    /// Likewise among so many of the ring's first frames.
    pub(crate) fn last_among(&mut self, frames: u64) -> Option<Fit> {
        let sent = self.landings.iter_mut().filter_map(|it| Some((it.sender?, &mut it.bounds)));
        let ((_, viewpoint, up), landed) = sent.filter(|(it, _)| it.0 < frames).max_by_key(|(it, _)| it.0)?;
        let bounds: Bounds = bytemuck::pod_read_unaligned(&landed.mapped()[..size_of::<Bounds>()]);
        let [centre, low, high] =
            [bounds.centre, bounds.low, bounds.high].map(|it| Vec3::from(it).as_dvec3());
        let corners = (low.x <= high.x).then_some([low, high]);
        Some(Fit { viewpoint, up, centre, scale: bounds.scale.into(), corners })
    }
}
