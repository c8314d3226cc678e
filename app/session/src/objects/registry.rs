//! A session's objects, by name. They follow the scene's draws in the world.
//!
//! Each change is put in the world at once, so a frame does nothing here for an object that is unchanged.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Ring, Visibility};
use cugraft_world::{self as world, BufferHandle, World};

use super::{
    appearance::{Appearance, Setting},
    builders::Properties,
    change::Change,
    entry::{Derived, Entry, ObjectInfo},
    layout::{BufferRole, Layout},
    names::{Attribute, quoted},
    object::Object,
    originals::Workspace,
    precision::Precision,
    sliders::{self, Slider, SliderName},
    upload::{self, Buffers, Uploader},
    view::{ViewChoices, check_clip_planes},
};
use crate::{
    arrays::DeviceArray,
    cameras::Camera,
    context::Context,
    derived::{BlankField, DerivedKernels, Deriver},
    narrower::LazyNarrower,
    originals::Originals,
    store::{BufferStore, Fill},
};

/// Names are offered in place of a mistaken one only from among so many.
const MAX_SUGGESTED: usize = 50;

#[derive(Default)]
pub struct Objects {
    pub(crate) store: BufferStore,
    pub(crate) view: ViewChoices,
    /// Whether another library's graph runs in each frame, and so may write lent buffers.
    pub has_attached_graph: bool,
    /// For the world's last objects, in order. A removed one is `None`, and hidden, until [`Self::compact`].
    entries: Vec<Option<Entry>>,
    /// Indices into `entries`, as are the two sets.
    by_name: HashMap<String, usize>,
    to_derive: BTreeSet<usize>,
    with_sliders: BTreeSet<usize>,
    pub(crate) derived_kernels: DerivedKernels,
    pub(crate) narrower: LazyNarrower,
    /// The buffer that geometry with no vertices names.
    nothing: Option<BufferHandle>,
    last_id: u64,
    /// How often an object has been added, changed or removed.
    pub edits: u64,
}

/// Adding, changing and removing.
impl Objects {
    pub(crate) fn insert(
        &mut self,
        world: &mut World,
        uploader: &mut Uploader,
        name: &str,
        object: &Object,
    ) -> Result<()> {
        let change = Change::insert(object.kind, &object.arguments).map_err(|error| naming(error, name))?;
        let index = self.by_name.get(name).copied();
        if index.is_none() {
            self.check_room_for(world, name)?;
        }
        let nothing = match self.nothing {
            Some(handle) => handle,
            None => *self.nothing.insert(self.store.allocate(
                uploader.ring,
                16,
                Visibility::Vulkan,
                Fill::Zeros,
            )?),
        };
        let kept = index.map(|index| self.entry(index)).map_or_else(Buffers::default, |old| {
            upload::reusable(&self.store, &old.layout, &old.buffers, &change.layout)
        });
        let buffers = uploader.run(&mut self.store, &change, kept).map_err(|error| naming(error, name))?;

        let mut derived = Derived::default();
        if let Some(old) = index.and_then(|index| self.entries[index].take()) {
            upload::free_all_but(&mut self.store, &old.buffers, &buffers);
            old.precision.free(&mut self.store);
            derived = old.derived;
        }
        let mut precision = Precision::default();
        precision.note_writes(&change);
        precision.note_change(&change.layout, &change.appearance);
        self.last_id += 1;
        let Change { layout, appearance, .. } = change;
        let mut entry = Entry {
            name: name.to_owned(),
            id: self.last_id,
            revision: 0,
            layout,
            defaults: appearance.numbers,
            appearance,
            edited_curve: None,
            buffers,
            precision,
            derived,
        };
        entry.invalidate(&mut self.store);
        let index = index.unwrap_or_else(|| {
            world.objects.push(world::Object::new(name, entry.geometry(nothing)));
            self.by_name.insert(name.to_owned(), self.entries.len());
            self.entries.push(None);
            self.entries.len() - 1
        });
        self.entries[index] = Some(entry);
        self.publish(world, index);
        Ok(())
    }

    fn check_room_for(&self, world: &World, name: &str) -> Result<()> {
        if self.draws(world).iter().any(|draw| draw.name == name) {
            return Err(Error::input(format!("the scene has a draw `{name}`, which cannot be replaced"))
                .with_help("give the object another name"));
        }
        if self.count(world) >= World::MAX_OBJECTS {
            return Err(Error::input(format!("a world has at most {} objects", World::MAX_OBJECTS))
                .with_help("make copies of one shape with `poses`, or join small objects into one"));
        }
        Ok(())
    }

    /// Whether an update with these properties may change an object's colours.
    pub(crate) fn recolours(properties: &Properties) -> bool {
        properties.0.has_colours()
    }

    pub(crate) fn update(
        &mut self,
        world: &mut World,
        uploader: &mut Uploader,
        name: &str,
        properties: &Properties,
    ) -> Result<()> {
        let index = self.find(world, name, "updated")?;
        let Entry { layout, appearance, .. } = self.entry(index);
        Change::update(layout, appearance, &properties.0)
            .and_then(|change| self.carry_out(world, uploader, index, change))
            .map_err(|error| naming(error, name))?;
        let entry = self.entries[index].as_mut().expect(IS_LIVE);
        entry.defaults = entry.defaults.overridden_by(&properties.0.appearance.numbers);
        if entry.edited_curve.take_if(|_| properties.0.appearance.curve.is_some()).is_some() {
            self.publish(world, index);
        }
        Ok(())
    }

    pub(crate) fn lend(
        &mut self,
        world: &mut World,
        uploader: &mut Uploader,
        name: &str,
        attribute: Attribute,
    ) -> Result<DeviceArray> {
        let index = self.find(world, name, "lent by attribute")?;
        let Entry { layout, appearance, .. } = self.entry(index);
        let (role, column) = layout.find(attribute).ok_or_else(|| {
            Error::not_found(format!(
                "{} has no `{}` to lend",
                quoted(name),
                attribute.name(appearance.spelling())
            ))
        })?;
        let shape = layout.lent_shape(&column);
        if !column.is_lent {
            let change = Change::lend(layout, appearance, role, column);
            self.carry_out(world, uploader, index, change)?;
        }
        let block = self.store.lend(self.entry(index).buffers[role].expect("each column has a buffer"));
        Ok(DeviceArray::new(
            block,
            (role.number(), shape),
            uploader.ring.mark()?,
            &uploader.transfers.on_host,
        ))
    }

    fn carry_out(
        &mut self,
        world: &mut World,
        uploader: &mut Uploader,
        index: usize,
        change: Change,
    ) -> Result<()> {
        let entry = self.entries[index].as_mut().expect(IS_LIVE);
        entry.buffers = uploader.run(&mut self.store, &change, entry.buffers)?;
        entry.precision.note_writes(&change);
        let drawn = |layout: &Layout| {
            (layout.extent(layout.counted_by(BufferRole::Count)).drawn, layout.has(BufferRole::Count))
        };
        let has_new_inputs = entry.derived_inputs().iter().any(|&role| change.writes_to(role))
            || drawn(&entry.layout) != drawn(&change.layout)
            || entry.layout.has(BufferRole::Normals) != change.layout.has(BufferRole::Normals);
        entry.layout = change.layout;
        if has_new_inputs {
            entry.invalidate(&mut self.store);
        }
        self.set_appearance(world, index, change.appearance);
        Ok(())
    }

    fn set_appearance(&mut self, world: &mut World, index: usize, appearance: Appearance) {
        let entry = self.entries[index].as_mut().expect(IS_LIVE);
        let old = std::mem::replace(&mut entry.appearance, appearance);
        let new = &entry.appearance;
        entry.precision.note_change(&entry.layout, new);
        if old.numbers.get(Setting::Level) != new.numbers.get(Setting::Level)
            || old.bounds != new.bounds
            || old.is_smooth != new.is_smooth
        {
            entry.invalidate(&mut self.store);
        }
        self.publish(world, index);
    }

    pub(crate) fn remove(&mut self, world: &mut World, name: &str) -> Result<()> {
        let index = self.find(world, name, "removed, only hidden")?;
        self.edits += 1;
        self.by_name.remove(name);
        self.to_derive.remove(&index);
        self.with_sliders.remove(&index);
        self.entries[index].take().expect(IS_LIVE).free(&mut self.store);
        let place = self.draws(world).len() + index;
        world.objects[place].is_visible = false;
        world.objects[place].name.clear();
        if self.entries.len() > 2 * self.by_name.len() {
            self.compact(world);
        }
        Ok(())
    }

    /// Takes the removed objects out of the world. Doing that for many at once keeps a removal cheap.
    pub fn compact(&mut self, world: &mut World) {
        if self.entries.len() == self.by_name.len() {
            return;
        }
        let draws = self.draws(world).len();
        let mut is_kept = std::iter::repeat_n(true, draws).chain(self.entries.iter().map(Option::is_some));
        world.objects.retain(|_| is_kept.next() == Some(true));
        let mut moved = Vec::with_capacity(self.entries.len());
        let mut live = 0;
        for entry in &self.entries {
            moved.push(live);
            live += usize::from(entry.is_some());
        }
        self.entries.retain(Option::is_some);
        self.by_name.values_mut().for_each(|index| *index = moved[*index]);
        for set in [&mut self.to_derive, &mut self.with_sliders] {
            *set = set.iter().map(|&index| moved[index]).collect();
        }
    }

    pub(crate) fn set_visible(&self, world: &mut World, name: &str, is_visible: bool) -> Result<()> {
        let place = self.place(world, name)?;
        world.objects[place].is_visible = is_visible;
        Ok(())
    }

    /// Sets the [`world::Volume::edited_curve`] of an object or a draw. It does nothing unless that is a volume.
    pub fn edit_curve(&mut self, world: &mut World, name: &str, curve: Option<world::OpacityCurve>) {
        let Some(place) = self.try_place(world, name) else { return };
        let world::Geometry::Volume(volume) = &mut world.objects[place].geometry else { return };
        volume.edited_curve.clone_from(&curve);
        if let Some(&index) = self.by_name.get(name) {
            self.entries[index].as_mut().expect(IS_LIVE).edited_curve = curve;
            self.publish(world, index);
        }
    }

    /// Brings the world, and the sets that an object may be in, up to date with its entry.
    fn publish(&mut self, world: &mut World, index: usize) {
        let place = self.draws(world).len() + index;
        let entry = self.entries[index].as_mut().expect(IS_LIVE);
        entry.revision += 1;
        self.edits += 1;
        entry.publish(&mut world.objects[place], self.nothing.expect("the first insert allocates it"));
        let memberships = [
            (&mut self.to_derive, entry.needs_deriving()),
            (&mut self.with_sliders, entry.appearance.has_sliders == Some(true)),
        ];
        for (set, is_member) in memberships {
            if is_member {
                set.insert(index);
            } else {
                set.remove(&index);
            }
        }
    }
}

const IS_LIVE: &str = "only live entries are indexed";

fn naming(error: Error, name: &str) -> Error {
    if name.is_empty() { error } else { error.context(format_args!("object `{name}`")) }
}

/// Looking up.
impl Objects {
    pub(crate) fn names(&self, world: &World) -> Vec<String> {
        self.live_names(world).map(str::to_owned).collect()
    }

    pub(crate) fn count(&self, world: &World) -> usize {
        self.draws(world).len() + self.by_name.len()
    }

    pub(crate) fn contains(&self, world: &World, name: &str) -> bool {
        self.try_place(world, name).is_some()
    }

    pub(crate) fn info(&self, world: &World, name: &str) -> Result<ObjectInfo> {
        let is_visible = world.objects[self.place(world, name)?].is_visible;
        let index = self.by_name.get(name);
        Ok(index.map_or_else(|| ObjectInfo::of_draw(is_visible), |&index| self.entry(index).info(is_visible)))
    }

    /// As [`ObjectInfo::id`].
    pub fn id(&self, name: &str) -> u64 {
        self.by_name.get(name).map_or(0, |&index| self.entry(index).id)
    }

    /// For each of the world's objects that is points of the default size: how many it may have.
    pub(crate) fn default_sized_points(&self, world: &World) -> Vec<Option<u64>> {
        let own = self.entries.iter().map(|entry| entry.as_ref()?.default_sized_points());
        self.draws(world).iter().map(|_| None).chain(own).collect()
    }

    /// The objects that were given float colours, with the store's number for the buffer of those.
    pub(crate) fn float_colours(&self) -> impl Iterator<Item = (&str, u32)> {
        self.entries.iter().flatten().filter_map(|entry| Some((entry.name.as_str(), entry.float_colours()?)))
    }

    /// An object's id, and a number that every change of it raises. Here and below, `index` is its place in a compact
    /// world that has no scene.
    pub(crate) fn revision(&self, index: usize) -> (u64, u64) {
        (self.entry(index).id, self.entry(index).revision)
    }

    /// Whether other code may change its buffers with no call.
    pub(crate) fn is_written_in_place(&self, index: usize) -> bool {
        let mut buffers = BufferRole::ALL.into_iter().filter_map(|role| self.entry(index).buffers[role]);
        buffers.any(|handle| self.store.is_lent(handle) || self.store.is_in_graph(handle))
    }

    /// As [`Entry::drawn_bytes`].
    pub(crate) fn drawn_bytes(&self, index: usize, buffer: BufferHandle) -> Option<usize> {
        self.entry(index).drawn_bytes(buffer)
    }

    pub(crate) fn sliders_at(&self, index: usize) -> Vec<Slider> {
        let mut found = Vec::new();
        if self.with_sliders.contains(&index) {
            let Entry { name, appearance, defaults, precision, .. } = self.entry(index);
            sliders::add_of_object(&mut found, name, appearance, defaults, precision);
        }
        found
    }

    fn entry(&self, index: usize) -> &Entry {
        self.entries[index].as_ref().expect(IS_LIVE)
    }

    /// The scene's.
    fn draws<'w>(&self, world: &'w World) -> &'w [world::Object] {
        &world.objects[..world.objects.len() - self.entries.len()]
    }

    fn live_names<'a>(&'a self, world: &'a World) -> impl Iterator<Item = &'a str> {
        let (draws, added) = world.objects.split_at(self.draws(world).len());
        let live = added.iter().zip(&self.entries).filter(|(_, entry)| entry.is_some());
        draws.iter().chain(live.map(|(object, _)| object)).map(|object| object.name.as_str())
    }

    /// Where an object or a draw is in the world.
    fn try_place(&self, world: &World, name: &str) -> Option<usize> {
        let draws = self.draws(world);
        let added = self.by_name.get(name).map(|index| draws.len() + index);
        added.or_else(|| draws.iter().position(|draw| draw.name == name))
    }

    fn place(&self, world: &World, name: &str) -> Result<usize> {
        self.try_place(world, name).ok_or_else(|| {
            let error = Error::not_found(format!("there is no object `{name}`"));
            if world.objects.len() > MAX_SUGGESTED {
                error
            } else {
                error.suggesting(name, self.live_names(world))
            }
        })
    }

    /// The index of an entry. `action` is what a scene's draw cannot be.
    fn find(&self, world: &World, name: &str, action: &str) -> Result<usize> {
        self.place(world, name)?.checked_sub(self.draws(world).len()).ok_or_else(|| {
            Error::input(format!("`{name}` is one of the scene's draws, which cannot be {action}"))
        })
    }
}

/// Before a frame.
impl Objects {
    /// Whether the frame's graph may change what geometry is derived from, and so must run before that is.
    pub(crate) fn derives_from_graph(&self, world: &World) -> bool {
        self.has_attached_graph && self.visible_to_derive(world).any(|it| self.entry(it).has_lent_inputs())
    }

    /// Narrows the wide numbers and derives the geometry of each visible object whose inputs have changed, or
    /// may have. `on_derived` hears each one's name, and whether it is a field with no surface.
    pub(crate) fn derive(
        &mut self,
        world: &mut World,
        context: &Context,
        ring: &mut Ring,
        mut on_derived: impl FnMut(&str, Option<BlankField>),
    ) -> Result<()> {
        for index in self.visible_to_derive(world).collect::<Vec<_>>() {
            let Self { entries, store, narrower, derived_kernels: kernels, .. } = self;
            let entry = entries[index].as_mut().expect(IS_LIVE);
            let derived = entry.narrow(&mut Workspace { context, ring, store, narrower }).and_then(|()| {
                let load = &|sources: &_, request: &_| context.load(sources, request);
                kernels.keeps_headroom = context.is_gpu() && context.drawing.vulkan().is_none();
                entry.derive(&mut Deriver { ring, store, kernels, load })
            });
            self.publish(world, index);
            let entry = self.entry(index);
            derived.map_err(|error| naming(error, &entry.name))?;
            on_derived(&entry.name, entry.blank_field());
        }
        Ok(())
    }

    /// Marks all derived geometry as out of date, and leaves the world as it is. Returns whether any is an isosurface.
    pub(crate) fn invalidate_derived(&mut self) -> bool {
        let mut has_surfaces = false;
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let Some(entry) = entry else { continue };
            entry.invalidate(&mut self.store);
            has_surfaces |= entry.is_field();
            if entry.needs_deriving() {
                self.to_derive.insert(index);
            }
        }
        has_surfaces
    }

    /// What an export takes in place of an object's drawn positions and poses. A scene's draw has none here.
    pub(crate) fn originals(&mut self, context: &Context, ring: &mut Ring, name: &str) -> Result<Originals> {
        let Self { entries, by_name, store, narrower, .. } = self;
        let Some(&index) = by_name.get(name) else { return Ok(Originals::default()) };
        entries[index].as_mut().expect(IS_LIVE).originals(&mut Workspace { context, ring, store, narrower })
    }

    fn visible_to_derive(&self, world: &World) -> impl Iterator<Item = usize> {
        let added = &world.objects[self.draws(world).len()..];
        self.to_derive.iter().copied().filter(move |&index| added[index].is_visible)
    }
}

/// The appearances and the camera as some moves of sliders would leave them.
#[derive(Default)]
pub(crate) struct SliderMoves {
    appearances: BTreeMap<usize, Appearance>,
    camera: Option<Camera>,
    clip_planes: Option<Vec<cugraft_world::ClipPlane>>,
}

/// Sliders.
impl Objects {
    /// Whether any object, or the camera, has asked for sliders.
    pub fn has_sliders(&self) -> bool {
        !self.with_sliders.is_empty() || self.view.camera.is_some_and(|camera| camera.has_sliders)
    }

    /// The objects' in order, and then the camera's.
    pub fn sliders(&self) -> Vec<Slider> {
        self.sliders_where(|_| true)
    }

    /// As [`Self::sliders`], without those of the objects whose names `is_wanted` refuses.
    pub fn sliders_where(&self, mut is_wanted: impl FnMut(&str) -> bool) -> Vec<Slider> {
        let mut all = Vec::new();
        for &index in &self.with_sliders {
            if is_wanted(&self.entry(index).name) {
                all.extend(self.sliders_at(index));
            }
        }
        self.add_view_sliders(&mut all);
        all
    }

    /// The sliders of one number, vector or colour. Only its own object is looked at.
    pub(crate) fn sliders_of(&self, whole: &str) -> Vec<Slider> {
        let index = self.by_name.get(SliderName::parse(whole).object);
        let mut found = index.map_or_else(Vec::new, |&index| self.sliders_at(index));
        self.add_view_sliders(&mut found);
        found.retain(|slider| slider.param.whole_name() == whole);
        found
    }

    fn add_view_sliders(&self, all: &mut Vec<Slider>) {
        if let Some((camera, default)) = self.view.camera.zip(self.view.default_camera)
            && camera.has_sliders
        {
            sliders::add_of_camera(all, &camera, &default);
        }
        sliders::add_of_clip_planes(all, &self.view.clip_planes, &self.view.default_clip_planes);
    }

    /// Adds one move to `moves`, and returns whether there is such a slider.
    pub(crate) fn add_move(&self, moves: &mut SliderMoves, name: &str, value: f64) -> bool {
        let name = SliderName::parse(name);
        if let Some(camera) = moves.camera.or(self.view.camera).and_then(|it| name.set_in_camera(it, value)) {
            moves.camera = Some(camera);
            return true;
        }
        let planes = moves.clip_planes.as_ref().unwrap_or(&self.view.clip_planes);
        if let Some(planes) = name.set_in_clip_planes(planes, value) {
            moves.clip_planes = Some(planes);
            return true;
        }
        let Some(&index) = self.by_name.get(name.object) else { return false };
        let appearance =
            moves.appearances.entry(index).or_insert_with(|| self.entry(index).appearance.clone());
        name.set_in(appearance, value).is_some()
    }

    /// Makes all of the moves, or none.
    pub(crate) fn move_sliders(&mut self, world: &mut World, moves: SliderMoves) -> Result<()> {
        moves.camera.iter().try_for_each(Camera::check)?;
        moves.clip_planes.iter().try_for_each(|planes| check_clip_planes(planes, 0))?;
        for (&index, appearance) in &moves.appearances {
            let Entry { name, layout, .. } = self.entry(index);
            appearance.check(layout).map_err(|error| naming(error, name))?;
        }
        self.view.camera = moves.camera.or(self.view.camera);
        if let Some(planes) = moves.clip_planes {
            self.view.clip_planes = planes;
            self.view.apply_clip_planes(world, world.clip_planes.len() - self.view.clip_planes.len());
        }
        for (index, appearance) in moves.appearances {
            self.set_appearance(world, index, appearance);
        }
        Ok(())
    }
}
