//! Copies of a session's world, for another session on another thread to draw while the first goes on.
//!
//! The copies are made on the device, in the first session's order, and the host waits only where it must make room for
//! them. An object that has not changed shares its copy with the last snapshot.

use std::{collections::HashMap, sync::Arc};

use cugraft_error::Result;
use cugraft_interop::{Block, Mark, Ring, Visibility};
use cugraft_world::{BufferHandle, Geometry, Object, World};

use crate::{
    cameras::Camera,
    frames::FrameLoop,
    objects::{Objects, Slider},
    store::BufferStore,
};

const MIN_BLOCK_BYTES: usize = 256;

struct ObjectCopy {
    id: u64,
    object: Object,
    /// Those of a hidden object are not copied.
    buffers: Vec<(BufferHandle, Block)>,
    sliders: Vec<Slider>,
    /// Whether other code writes its buffers in place.
    is_lent: bool,
}

pub struct Snapshot {
    /// The number of the frame after it.
    pub next_frame: u64,
    /// Whether it was taken between two frames, and may have parts of both.
    pub may_be_torn: bool,
    /// How many changes a viewer had passed on to the session by then. Its taker sets this.
    pub changes_made: usize,
    objects: Vec<Arc<ObjectCopy>>,
    /// With no objects.
    surroundings: World,
    camera: Option<Camera>,
    /// That of the program's pictures.
    size: [u32; 2],
    camera_sliders: Vec<Slider>,
    copied: Mark,
}

impl Snapshot {
    /// Whether the device has made the copies.
    pub fn is_ready(&self) -> Result<bool> {
        Ok(self.copied.is_reached()?)
    }

    /// As [`Objects::sliders_where`].
    pub fn sliders_where(&self, mut is_wanted: impl FnMut(&str) -> bool) -> Vec<Slider> {
        let wanted = self.objects.iter().filter(|it| !it.sliders.is_empty() && is_wanted(&it.object.name));
        wanted.flat_map(|it| &it.sliders).chain(&self.camera_sliders).cloned().collect()
    }

    /// As [`Objects::id`].
    pub fn id(&self, name: &str) -> u64 {
        self.objects.iter().find(|it| it.object.name == name).map_or(0, |it| it.id)
    }

    /// Makes it the world of a session that kernels draw, which has no scene or objects of its own and no frame
    /// running. It must be ready.
    pub fn show_in(&self, frames: &mut FrameLoop) -> Result<()> {
        assert!(frames.device().vulkan().is_none(), "only kernels reach another ring's memory");
        if self.surroundings.up != frames.world.up {
            frames.renderer.reset_view();
        }
        if self.camera != frames.objects.view.camera() {
            frames.objects.view.set_camera(self.camera)?;
            frames.diagnostics.omissions.camera_changed(frames.ring.frames());
        }
        frames.objects.store =
            BufferStore::of_copies(self.objects.iter().flat_map(|it| it.buffers.iter().cloned()));
        frames.world = World {
            objects: self.objects.iter().map(|it| it.object.clone()).collect(),
            is_wireframe: frames.world.is_wireframe,
            ..self.surroundings.clone()
        };
        frames.nominal_size = Some(self.size);
        frames.frame = self.next_frame;
        Ok(())
    }

    /// Leaves such a session with no objects.
    pub fn remove_from(frames: &mut FrameLoop) {
        frames.objects.store = BufferStore::default();
        frames.world.objects.clear();
    }
}

/// When a snapshot is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// The program has just given a frame.
    AtFrame,
    BetweenFrames,
}

/// What is kept of one object from snapshot to snapshot.
#[derive(Default)]
struct History {
    last: Option<(u64, Arc<ObjectCopy>)>,
    may_be_torn: bool,
    /// The blocks of its copies. One that no snapshot has any longer is used again.
    blocks: Vec<Block>,
}

/// Takes the snapshots of one session.
#[derive(Default)]
pub struct Snapshots {
    /// By the object's id.
    histories: HashMap<u64, History>,
}

impl Snapshots {
    /// The session has no scene.
    pub fn take(&mut self, frames: &mut FrameLoop, moment: Moment) -> Result<Snapshot> {
        if frames.has_recorded {
            frames.objects.invalidate_derived();
        }
        frames.derive_now()?;
        let FrameLoop { objects, world, ring, .. } = frames;
        let mut earlier = std::mem::take(&mut self.histories);
        let mut copies = Vec::with_capacity(world.objects.len());
        for (index, object) in world.objects.iter().enumerate() {
            let (id, revision) = objects.revision(index);
            let history = self.histories.entry(id).or_insert(earlier.remove(&id).unwrap_or_default());
            let is_current = |(known, copy): &&(u64, Arc<ObjectCopy>)| {
                *known == revision
                    && copy.object.is_visible == object.is_visible
                    && !objects.is_written_in_place(index)
            };
            let copy = match history.last.as_ref().filter(is_current) {
                Some((_, copy)) => copy.clone(),
                None => history.copy(objects, ring, index, object, moment)?.into(),
            };
            history.last = Some((revision, copy.clone()));
            copies.push(copy);
        }
        Ok(Snapshot {
            next_frame: frames.frame,
            may_be_torn: self.histories.values().any(|history| history.may_be_torn),
            changes_made: 0,
            objects: copies,
            surroundings: World {
                objects: Vec::new(),
                clip_planes: frames.world.clip_planes.clone(),
                title: frames.world.title.clone(),
                axes: frames.world.axes.clone(),
                ..frames.world
            },
            camera: frames.objects.view.camera().map(|camera| camera.with_sliders(false)),
            size: frames.size(),
            camera_sliders: frames.objects.sliders_where(|_| false),
            copied: frames.ring.mark()?,
        })
    }
}

impl History {
    fn copy(
        &mut self,
        objects: &Objects,
        ring: &mut Ring,
        index: usize,
        object: &Object,
        moment: Moment,
    ) -> Result<ObjectCopy> {
        let mut object = object.clone();
        // One camera sees the first world.
        object.instances.iter_mut().for_each(|instances| instances.worlds = None);
        let mut copy = ObjectCopy {
            id: objects.revision(index).0,
            object,
            buffers: Vec::new(),
            sliders: objects.sliders_at(index),
            is_lent: objects.is_written_in_place(index),
        };
        let last = self.last.take().map(|(_, last)| last);
        // A slider that moves while the program is writing its buffers shows the last frame's.
        if let Some(last) = last.filter(|last| moment == Moment::BetweenFrames && has_same_shape(last, &copy))
        {
            copy.buffers.clone_from(&last.buffers);
            return Ok(copy);
        }
        self.may_be_torn = moment == Moment::BetweenFrames && copy.is_lent && copy.object.is_visible;
        let mut sources = Vec::new();
        for handle in copy.object.buffers().filter(|_| copy.object.is_visible) {
            let source = objects.store.block(handle);
            let drawn = objects.drawn_bytes(index, handle).unwrap_or(usize::MAX).min(source.bytes());
            // A count that changes in every frame seldom needs new blocks.
            let room = drawn.next_power_of_two().max(MIN_BLOCK_BYTES).min(source.bytes());
            sources.push((handle, source, drawn, room));
        }
        self.blocks.retain(|block| sources.iter().any(|&(.., room)| room == block.bytes()));
        for (handle, source, drawn, room) in sources {
            let block = match self.blocks.iter().position(|block| block.is_sole() && block.bytes() == room) {
                Some(index) => self.blocks.swap_remove(index),
                None => ring.suballocate(room as u64, Visibility::KernelsOnly)?,
            };
            ring.copy_block(source, &block, drawn)?;
            self.blocks.push(block.clone());
            copy.buffers.push((handle, block));
        }
        Ok(copy)
    }
}

/// Whether a lent object's earlier buffers can be drawn with its later settings. An isosurface's follow its level.
fn has_same_shape(earlier: &ObjectCopy, later: &ObjectCopy) -> bool {
    let [old, new] = [&earlier.object, &later.object];
    let is_same_geometry = match (&old.geometry, &new.geometry) {
        (Geometry::Triangles(mesh), _) if mesh.uses_all_vertices => false,
        (Geometry::Volume(old), Geometry::Volume(new)) => {
            (old.samples, old.size, old.is_x_fastest) == (new.samples, new.size, new.is_x_fastest)
        }
        (Geometry::Splats(old), Geometry::Splats(new)) => {
            (&old.vertices, old.scales, old.harmonics) == (&new.vertices, new.scales, new.harmonics)
        }
        (old, new) if old.vertices().is_some() => old.vertices() == new.vertices(),
        (old, new) => old == new,
    };
    let values = |object: &Object| object.scalars.as_ref().map(|it| (it.values, it.per));
    later.is_lent
        && is_same_geometry
        && old.buffers().eq(new.buffers())
        && (old.is_visible, old.instances, old.colours) == (new.is_visible, new.instances, new.colours)
        && old.texture == new.texture
        && (old.coordinates, values(old)) == (new.coordinates, values(new))
}
