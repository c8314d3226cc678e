//! Keeps the detail of an object's doubles and wide integers.
//!
//! The buffer that a program sees has floats in its own coordinates. Wide numbers are also kept as they came,
//! as the *original*. Where floats would lose their detail, a *narrowed* copy is drawn, which has floats less
//! an offset and a scale. An original is dropped once other code is found to have written its floats.

use cugraft_error::Result;
use cugraft_world::{BufferHandle, InstancedNarrowing, Narrowing, OffsetScale, Region, RowSample};

use super::{
    appearance::{Appearance, Setting},
    change::Change,
    form::Form,
    layout::{BufferRole, ByRole, Layout},
    originals::{Arrays, Workspace},
    upload::{bytes_of, visibility},
};
use crate::{
    arrays::Source,
    originals::Originals,
    store::{BufferStore, Contents, Fill},
};

/// The host samples one of its own arrays of up to so many numbers sooner than a kernel and a wait would.
const MAX_SAMPLED_ON_HOST: u64 = 1 << 16;

/// The greatest radius whose square is still a float.
const MAX_PLAIN_RADIUS: f64 = 1e18;

/// A field's scale is at most this many times its level, which would otherwise round to 0.
const MAX_SPREAD_OVER_LEVEL: f64 = 1e20;

/// Float vertices are not sampled, since that would make the host wait. They are taken to lie here.
const FLOAT_VERTICES: Region<3> = Region { centre: [0.0; 3], radius: 1.0 };

/// The copy of an array that is drawn in its place.
#[derive(Clone, Copy)]
struct Narrowed {
    buffer: BufferHandle,
    narrowing: Narrowing,
    /// The array's size when it was copied, or `None` if it has changed since.
    bytes: Option<u64>,
}

/// How all of an object's arrays are to be narrowed. An array that is left out is drawn as it is.
struct Choice {
    space: InstancedNarrowing,
    narrowings: ByRole<Narrowing>,
}

#[derive(Default)]
pub(super) struct Precision {
    /// Of each array as it was last given, once it has been needed.
    samples: ByRole<Box<RowSample>>,
    narrowed: ByRole<Narrowed>,
    space: InstancedNarrowing,
    /// Whether the object has changed in a way that [`Self::refresh`] has yet to see.
    is_stale: bool,
}

/// What is drawn.
impl Precision {
    /// The buffer that is drawn in place of the array's own, if any.
    pub(super) fn buffer(&self, role: BufferRole) -> Option<BufferHandle> {
        self.narrowed[role].map(|narrowed| narrowed.buffer)
    }

    /// From the drawn floats of scalars, radii, an image or a field to the user's values.
    pub(super) fn values(&self, role: BufferRole) -> OffsetScale<1> {
        self.narrowed[role].map_or(OffsetScale::IDENTITY, |narrowed| {
            let OffsetScale { offset: [offset, ..], scale } = narrowed.narrowing.stored;
            OffsetScale { offset: [offset], scale }
        })
    }

    /// From the drawn positions to the user's, before any pose and after it.
    pub(super) fn space(&self) -> InstancedNarrowing {
        self.space
    }

    /// How far apart most of a field's wide samples are, or 0 if that is not known.
    pub(super) fn field_spread(&self) -> f64 {
        let region = self.samples[BufferRole::Main].as_ref().and_then(|sample| sample.region::<1>());
        region.map_or(0.0, |region| 2.0 * region.radius)
    }
}

/// Following the object.
impl Precision {
    /// Takes note of a change whose arrays have been written.
    pub(super) fn note_writes(&mut self, change: &Change) {
        for role in BufferRole::WITH_ORIGINALS.into_iter().filter(|&role| change.writes_to(role)) {
            self.forget(role);
            let Some(column) = change.layout.columns[role].filter(|column| column.wide.is_some()) else {
                continue;
            };
            let has_range = change.appearance.numbers.vector(Setting::Range).is_some();
            if !(has_range && role == change.layout.scalar_role()) {
                let write = change.writes.iter().find(|write| write.role == role && write.offset == 0);
                self.samples[role] = write.and_then(|write| sample_on_host(&write.source, column.words()));
            }
        }
    }

    /// Takes note that anything about the object may have changed.
    pub(super) fn note_change(&mut self, layout: &Layout, appearance: &Appearance) {
        let is_involved = |role| layout.is_wide(role) || self.narrowed[role].is_some();
        self.is_stale = BufferRole::WITH_ORIGINALS.into_iter().any(is_involved)
            || appearance.bounds.is_some()
            || appearance.numbers.get(Setting::Radius).is_some_and(|radius| radius > MAX_PLAIN_RADIUS)
            || self.space != InstancedNarrowing::default();
    }

    /// Whether other code may write what a narrowed copy is made from.
    pub(super) fn has_lent_inputs(&self, layout: &Layout) -> bool {
        let is_watched = |role| layout.is_lent(role) && (self.is_stale || self.narrowed[role].is_some());
        BufferRole::WITH_ORIGINALS.into_iter().any(is_watched)
    }

    pub(super) fn needs_refresh(&self, layout: &Layout) -> bool {
        self.is_stale || self.has_lent_inputs(layout)
    }

    /// Brings the narrowed copies up to date. Returns whether the drawn vertices or field have changed.
    pub(super) fn refresh(&mut self, arrays: &mut Arrays, appearance: &Appearance) -> Result<bool> {
        let Choice { space, narrowings } = loop {
            let choice = self.choose(arrays, appearance)?;
            let mut has_dropped = false;
            for role in BufferRole::WITH_ORIGINALS {
                has_dropped |= choice.narrowings[role].is_some() && self.drop_if_written(arrays, role)?;
            }
            if !has_dropped {
                break choice;
            }
        };
        let mut has_new_geometry = space.vertices != self.space.vertices;
        for role in BufferRole::WITH_ORIGINALS {
            has_new_geometry |= self.narrow(arrays, role, narrowings[role])?
                && (role == BufferRole::Main
                    || role == BufferRole::Scalars && arrays.layout.form == Form::Field);
        }
        self.space = space;
        self.is_stale = false;
        Ok(has_new_geometry)
    }

    /// What an export takes in place of the drawn positions and poses. It waits for every frame.
    pub(super) fn originals(&mut self, arrays: &mut Arrays) -> Result<Originals> {
        let has_vertices = arrays.layout.form.has_vertices();
        if !has_vertices && self.narrowed[BufferRole::Poses].is_some() {
            return Ok(Originals::default());
        }
        let mut read = |role| {
            self.drop_if_written(arrays, role)?;
            let is_needed = arrays.layout.is_wide(role) || self.narrowed[role].is_some();
            is_needed.then(|| arrays.read(role)).transpose()
        };
        let positions = if has_vertices { read(BufferRole::Main)? } else { None };
        Ok(Originals { positions, poses: read(BufferRole::Poses)? })
    }

    pub(super) fn free(self, store: &mut BufferStore) {
        let buffers = BufferRole::WITH_ORIGINALS.into_iter().filter_map(|role| self.buffer(role));
        buffers.for_each(|buffer| store.free(buffer));
    }

    fn forget(&mut self, role: BufferRole) {
        self.samples[role] = None;
        if let Some(narrowed) = &mut self.narrowed[role] {
            narrowed.bytes = None;
        }
    }

    /// Drops an array's original if its floats have been written in place, and says whether it did.
    fn drop_if_written(&mut self, arrays: &mut Arrays, role: BufferRole) -> Result<bool> {
        let is_written = arrays.layout.is_lent(role) && arrays.differs_from_original(role)?;
        if is_written {
            arrays.drop_original(role);
            self.forget(role);
        }
        Ok(is_written)
    }

    /// Makes, updates or frees an array's narrowed copy. Returns whether the drawn floats have changed.
    fn narrow(&mut self, arrays: &mut Arrays, role: BufferRole, by: Option<Narrowing>) -> Result<bool> {
        let Workspace { ring, store, .. } = arrays.workspace;
        let Some((narrowing, bytes)) = by.zip(bytes_of(arrays.layout, role)) else {
            return Ok(self.narrowed[role].take().map(|narrowed| store.free(narrowed.buffer)).is_some());
        };
        let buffer = match self.narrowed[role] {
            Some(old)
                if (old.narrowing, old.bytes) == (narrowing, Some(bytes)) && !arrays.layout.is_lent(role) =>
            {
                return Ok(false);
            }
            Some(old) => {
                store.reserve(ring, old.buffer, bytes, Contents::Discard)?;
                old.buffer
            }
            None => store.allocate(ring, bytes, visibility(arrays.layout, role), Fill::Unset)?,
        };
        let narrowed = self.narrowed[role].insert(Narrowed { buffer, narrowing, bytes: None });
        arrays.narrow(role, buffer, &narrowing)?;
        narrowed.bytes = Some(bytes);
        Ok(true)
    }
}

/// Choosing offsets and scales.
impl Precision {
    fn choose(&mut self, arrays: &mut Arrays, appearance: &Appearance) -> Result<Choice> {
        let mut narrowings = ByRole::default();
        let mut set = |role, narrowing: Narrowing| {
            narrowings[role] = Some(narrowing).filter(|narrowing| *narrowing != Narrowing::IDENTITY);
        };

        let radii = self.wide_sample(arrays, BufferRole::Radii)?.and_then(RowSample::region::<1>);
        let radii = radii.map(|Region { centre: [centre], radius }| centre.abs().max(radius));
        if let Some(typical) = radii {
            let scale = OffsetScale::for_bounds([0.0], [typical]).scale;
            set(BufferRole::Radii, OffsetScale { offset: [0.0], scale }.into());
        }
        let radius = match (appearance.numbers.get(Setting::Radius), radii) {
            (None, None) => 0.0,
            (radius, radii) => (radius.unwrap_or(1.0) * radii.unwrap_or(1.0)).min(f64::MAX),
        };

        let space = self.choose_space(arrays, appearance, radius)?;
        if arrays.layout.form.has_vertices() {
            set(BufferRole::Main, space.vertices.into());
        }
        if arrays.layout.has(BufferRole::Poses) {
            set(BufferRole::Poses, space.poses());
        }

        if arrays.layout.form == Form::Field {
            set(BufferRole::Main, self.choose_for_field(arrays, appearance)?.into());
        }
        let role = arrays.layout.scalar_role();
        set(role, self.choose_for_scalars(arrays, appearance, role)?.into());
        // Heights need their detail whatever the colour map's range is.
        if arrays.layout.form == Form::Heights {
            set(
                BufferRole::Main,
                self.choose_for_scalars(arrays, &Appearance::default(), BufferRole::Main)?.into(),
            );
        }
        Ok(Choice { space, narrowings })
    }

    /// `radius` is that of a typical sphere, or 0.
    fn choose_space(
        &mut self,
        arrays: &mut Arrays,
        appearance: &Appearance,
        radius: f64,
    ) -> Result<InstancedNarrowing> {
        let has_poses = arrays.layout.has(BufferRole::Poses);
        let known = match (arrays.layout.form, appearance.corners()) {
            // The renderer finds the offset of an image that stands by itself.
            (Form::Image, _) if !has_poses => None,
            (Form::Heights, _) => None,
            (Form::Field | Form::Volume | Form::Image, corners) => {
                corners.map(|[low, high]| Region::between(low, high))
            }
            _ => self.wide_sample(arrays, BufferRole::Main)?.and_then(RowSample::region),
        };
        let mut current = self.space;
        if known.is_none() {
            current.vertices = OffsetScale::IDENTITY;
        }
        let region = match known {
            None if radius <= MAX_PLAIN_RADIUS => FLOAT_VERTICES,
            known => {
                let region = known.unwrap_or(FLOAT_VERTICES);
                Region { radius: region.radius.max(radius), ..region }
            }
        };
        let vertices = region.offset_scale(current.vertices);
        if !has_poses || (vertices.is_identity() && !arrays.layout.is_wide(BufferRole::Poses)) {
            return Ok(InstancedNarrowing { vertices, coordinates: vertices });
        }
        Ok(current.following(Some(region), self.sample(arrays, BufferRole::Poses)?, None))
    }

    /// The values near the level are the ones that need their detail.
    fn choose_for_field(&mut self, arrays: &mut Arrays, appearance: &Appearance) -> Result<OffsetScale<1>> {
        let level = appearance.numbers.get(Setting::Level).unwrap_or_default();
        let Some(most) = self.wide_sample(arrays, BufferRole::Main)?.and_then(RowSample::region::<1>) else {
            return Ok(OffsetScale::IDENTITY);
        };
        let spread = most.radius.max((level - most.centre[0]).abs());
        let radius = if level == 0.0 { spread } else { spread.min(MAX_SPREAD_OVER_LEVEL * level.abs()) };
        let region = Region { centre: [level], radius };
        Ok(region.offset_scale(self.values(BufferRole::Main)))
    }

    /// A range says which values need their detail, so the scalars then need no sample.
    fn choose_for_scalars(
        &mut self,
        arrays: &mut Arrays,
        appearance: &Appearance,
        role: BufferRole,
    ) -> Result<OffsetScale<1>> {
        let region = match appearance.numbers.vector(Setting::Range) {
            Some([first, last, _]) => arrays.layout.is_wide(role).then(|| Region::between([first], [last])),
            None => self.wide_sample(arrays, role)?.and_then(RowSample::region_of_all_scalars),
        };
        Ok(region.map_or(OffsetScale::IDENTITY, |region| region.offset_scale(self.values(role))))
    }

    /// `None` for an array that has no original.
    fn wide_sample(&mut self, arrays: &mut Arrays, role: BufferRole) -> Result<Option<&RowSample>> {
        arrays.layout.is_wide(role).then(|| self.sample(arrays, role)).transpose()
    }

    fn sample(&mut self, arrays: &mut Arrays, role: BufferRole) -> Result<&RowSample> {
        let may_have_changed = arrays.layout.is_lent(role) && !arrays.layout.is_wide(role);
        let sample = match self.samples[role].take() {
            Some(sample) if !may_have_changed => sample,
            _ => Box::new(arrays.sample(role)?),
        };
        Ok(self.samples[role].insert(sample))
    }
}

/// `None` for an array that is better sampled where the kernels run.
fn sample_on_host(source: &Source, lanes: usize) -> Option<Box<RowSample>> {
    if source.count() > MAX_SAMPLED_ON_HOST {
        return None;
    }
    let numbers: Vec<_> = (0..source.count()).map(|index| source.host_value(index)).collect::<Option<_>>()?;
    let mut sample = RowSample::new(lanes, numbers.len() / lanes);
    numbers.chunks_exact(lanes).for_each(|row| sample.add(row));
    Some(Box::new(sample))
}
