//! Works out an object's next layout, and the writes that bring its buffers there. No device is touched, so
//! a change that is refused leaves the object as it was.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::Number;
use cugraft_world::{Geometry, Per, Texture, Volume};

use super::{
    appearance::{Appearance, Setting},
    arguments::{Arguments, CountArgument},
    form::{Element, Form, misshapen, split_poses},
    layout::{BufferRole, Column, Layout},
    names::{Attribute, ObjectKind, shape_text},
    values::{Values, as_colours},
};
use crate::{
    arrays::{FloatColours, Source},
    derived::Field,
};

/// Shaders number a buffer's words in 32 bits, and a pose has up to 16.
const MAX_INSTANCES: u64 = 1 << 28;

const ALL_PER: [Per; 3] = [Per::Vertex, Per::Face, Per::Instance];

/// A copy into a buffer, which has room for it.
pub(super) struct Write<'a> {
    pub(super) role: BufferRole,
    /// How many of the buffer's numbers come before it.
    pub(super) offset: usize,
    pub(super) source: Source<'a>,
    /// For colours whose type does not say their scale.
    pub(super) colours: Option<FloatColours>,
}

pub(super) struct Change<'a> {
    pub(super) layout: Layout,
    pub(super) appearance: Appearance,
    pub(super) writes: Vec<Write<'a>>,
}

impl<'a> Change<'a> {
    pub(super) fn insert(kind: ObjectKind, arguments: &Arguments<'a>) -> Result<Self> {
        let form = Form::of(kind, |attribute| arguments.array(attribute).map(Source::shape))?;
        if let Some(missing) = form.required().iter().find(|&&it| arguments.array(it).is_none()) {
            let name = missing.name(arguments.appearance.spelling());
            return Err(Error::input(format!("{} need `{name}`", form.described())));
        }
        let mut appearance = arguments.appearance.clone();
        if let Some(field) = arguments.array(Attribute::Field).filter(|_| form == Form::Field)
            && appearance.numbers.get(Setting::Level).is_none()
        {
            appearance.numbers.set(Setting::Level, if field.number() == Number::Bool { 0.5 } else { 0.0 });
        }
        let change = Self { layout: Layout::new(form), appearance, writes: Vec::new() };
        ChangeBuilder { change, old: None, arguments }.run()
    }

    pub(super) fn update(
        layout: &Layout,
        appearance: &Appearance,
        arguments: &Arguments<'a>,
    ) -> Result<Self> {
        let appearance = appearance.overridden_by(&arguments.appearance);
        let is_boolean =
            arguments.array(Attribute::Field).is_some_and(|field| field.number() == Number::Bool);
        if is_boolean && appearance.numbers.get(Setting::Level) == Some(0.0) {
            let remedy = appearance.spelling().pick("give it `level(0.5)`", "give it `level=0.5`");
            return Err(Error::input("a `field` of booleans has no surface at 0").with_help(remedy));
        }
        let change = Self { layout: layout.clone(), appearance, writes: Vec::new() };
        ChangeBuilder { change, old: Some(layout), arguments }.run()
    }

    /// Hands a column over to other code.
    pub(super) fn lend(layout: &Layout, appearance: &Appearance, role: BufferRole, column: Column) -> Self {
        let mut change = Self { layout: layout.clone(), appearance: appearance.clone(), writes: Vec::new() };
        change.layout.columns[role] = Some(Column { is_lent: true, ..column });
        if !layout.has(role) {
            change.write_count(role);
        }
        if change.layout.uses_spare_vertices() && !layout.uses_spare_vertices() {
            change.blank_spare_vertices();
        }
        change
    }

    pub(super) fn writes_to(&self, role: BufferRole) -> bool {
        self.writes.iter().any(|write| write.role == role)
    }

    /// Puts the number that the host knows in a count's buffer.
    fn write_count(&mut self, role: BufferRole) {
        let drawn = self.layout.extent(self.layout.counted_by(role)).drawn;
        self.writes.push(Write { role, offset: 0, source: Source::repeated(drawn as f64, 1), colours: None });
    }

    /// Fills a column's rows after the last that was given.
    fn blank(&mut self, role: BufferRole) {
        let Some(column) = &self.layout.columns[role] else { return };
        let row_len = self.layout.row_len(column);
        let offset = column.rows * row_len;
        let spare = self.layout.capacity(column) * row_len - offset;
        let is_same =
            |write: &Write| write.role == role && write.offset == offset && write.source.count() > 0;
        if spare > 0 && !self.writes.iter().any(is_same) {
            self.writes.push(Write {
                role,
                offset,
                source: Source::repeated(self.layout.filler(role), spare),
                colours: None,
            });
        }
    }

    /// Keeps the rows past a mesh's last vertex out of the fitted view and the scalars' range.
    fn blank_spare_vertices(&mut self) {
        self.blank(BufferRole::Main);
        let rows = self.layout.extent(Per::Vertex).rows;
        if let Some(scalars) = &mut self.layout.columns[BufferRole::Scalars]
            && scalars.per == Some(Per::Vertex)
            && !scalars.is_lent
        {
            scalars.rows = scalars.rows.min(rows);
            self.blank(BufferRole::Scalars);
        }
    }
}

struct ChangeBuilder<'p, 'a> {
    change: Change<'a>,
    /// `None` for a new object.
    old: Option<&'p Layout>,
    arguments: &'p Arguments<'a>,
}

impl<'a> ChangeBuilder<'_, 'a> {
    fn run(mut self) -> Result<Change<'a>> {
        let arguments = self.arguments;
        let form = self.change.layout.form;
        if let Some(&(stray, _)) = arguments.arrays.iter().find(|(attribute, _)| !form.takes(*attribute)) {
            return Err(self.refuse(stray));
        }
        self.take_main()?;
        self.take_faces()?;
        self.take_poses()?;
        self.take_texture()?;
        self.take_capacities()?;
        self.check_limits()?;
        self.check_lent_buffers_stay(&[BufferRole::Main, BufferRole::Faces, BufferRole::Poses])?;
        for (attribute, source) in &arguments.arrays {
            self.take_dependent(*attribute, source)?;
        }
        self.take_count(BufferRole::Count, Attribute::Count, arguments.count.as_ref())?;
        self.take_count(
            BufferRole::InstanceCount,
            Attribute::InstanceCount,
            arguments.instance_count.as_ref(),
        )?;
        self.check_lent_buffers_stay(&BufferRole::DEPENDENT)?;
        self.check_lent_buffers_stay(&[BufferRole::Texture])?;
        self.check_nothing_is_stale()?;
        self.change.appearance.check(&self.change.layout)?;
        self.change.appearance.check_conflicts(&self.change.layout).map_err(|error| match self.old {
            Some(_) => {
                error.with_help("an update takes nothing away, so put a new object in this one's place")
            }
            None => error,
        })?;
        self.blank_spare_rows();
        Ok(self.change)
    }

    fn name(&self, attribute: Attribute) -> &'static str {
        attribute.name(self.change.appearance.spelling())
    }

    fn refuse(&self, attribute: Attribute) -> Error {
        let form = self.change.layout.form;
        if attribute == Attribute::Faces && self.old.is_some() {
            return Error::input("the object was made without `faces`, and an update cannot add them");
        }
        form.refuse(self.name(attribute))
    }

    /// The name of the array whose rows say how many of these there are.
    fn leader_name(&self, per: Per) -> &'static str {
        let layout = &self.change.layout;
        match layout.columns[layout.leader(per)].map_or(Attribute::Poses, |leader| leader.attribute) {
            Attribute::Vertices if layout.form == Form::Splats => "means",
            attribute => self.name(attribute),
        }
    }

    fn is_leader_given(&self, per: Per) -> bool {
        self.change.writes_to(self.change.layout.leader(per))
    }

    /// Whether other code decides how many of these are in use, so that the host does not know.
    fn is_written_in_place(&self, per: Per) -> bool {
        let layout = &self.change.layout;
        layout.is_counted_on_device(per) || (per == Per::Vertex && layout.uses_spare_vertices())
    }

    /// Whether the vertices have another arrangement, so that no earlier value belongs to the same vertex.
    fn is_rearranged(&self) -> bool {
        let layout = &self.change.layout;
        self.old.is_some_and(|old| {
            let has_other_rows = old.extent(Per::Vertex).rows != layout.extent(Per::Vertex).rows;
            old.inner != layout.inner || (layout.form.is_dense() && has_other_rows)
        })
    }

    fn set_column(&mut self, role: BufferRole, column: Column, source: Source<'a>) {
        let is_lent = self.change.layout.is_lent(role);
        let wide = source.wide_number().filter(|_| role.original().is_some() && !column.holds_colours());
        let has_float_colours = source.has_floats() && column.holds_colours();
        let old =
            self.change.layout.columns[role].replace(Column { is_lent, has_float_colours, wide, ..column });
        let colours = has_float_colours.then(|| FloatColours {
            has_alpha: column.words() == 4,
            has_history: old.is_some_and(|old| old.has_float_colours),
        });
        // A check that each number fits would make the host wait. An id that did not fit would look like another.
        let source = if role == BufferRole::Ids { source } else { source.saturating() };
        self.change.writes.push(Write { role, offset: 0, source, colours });
    }

    /// Takes the vertices, the faces or the poses, and draws all of them.
    fn set_leader(&mut self, per: Per, column: Column, source: Source<'a>) -> Result<()> {
        let role = self.change.layout.leader(per);
        if let Some(old) = self.change.layout.columns[role]
            && old.element != column.element
        {
            let [new, old] = [column.element, old.element].map(shape_text);
            return Err(Error::input(format!(
                "`{}` has elements of shape {new}, and the object was made with {old}",
                self.name(column.attribute)
            )));
        }
        let extent = self.change.layout.extent_mut(per);
        extent.rows = column.rows;
        extent.drawn = column.rows;
        extent.capacity = extent.capacity.max(column.rows);
        self.set_column(role, column, source);
        Ok(())
    }

    fn take_main(&mut self) -> Result<()> {
        let form = self.change.layout.form;
        let attribute = form.main_attribute();
        let Some(source) = self.arguments.array(attribute) else { return Ok(()) };
        let (axes, element) = form.split_main(source.shape())?;
        let layout = &mut self.change.layout;
        // Room for many short paths must not become room for as many long ones.
        let has_new_row_length = layout.inner != axes[1..];
        if form.is_dense() || (has_new_row_length && !layout.is_vertex_capacity_lent()) {
            let extent = layout.extent_mut(Per::Vertex);
            extent.capacity = extent.reserved.unwrap_or(0);
        }
        layout.inner = axes[1..].to_vec();
        if form == Form::Volume && self.old.is_none() {
            layout.is_x_fastest = !source.is_third_axis_faster();
        }
        let column = column(attribute, Per::Vertex, element, axes[0]);
        let source = self.as_stored(&column, source)?;
        self.set_leader(Per::Vertex, column, source)
    }

    /// An array in the order and on the scale of its column's buffer.
    fn as_stored(&self, column: &Column, source: &Source<'a>) -> Result<Source<'a>> {
        let scaled = if column.holds_colours() { as_colours(source) } else { source.clone() };
        if self.change.layout.is_reversed(column) { scaled.transposed() } else { Ok(scaled) }
    }

    fn take_faces(&mut self) -> Result<()> {
        let Some(source) = self.arguments.array(Attribute::Faces) else { return Ok(()) };
        if !source.is_integer() {
            return Err(Error::input(format!("`faces` must hold integers, not {}", source.number().name())));
        }
        let (rows, element) = self.change.layout.form.split_faces(source.shape())?;
        self.set_leader(Per::Face, column(Attribute::Faces, Per::Face, element, rows), source.clone())
    }

    fn take_poses(&mut self) -> Result<()> {
        let Some(source) = self.arguments.array(Attribute::Poses) else { return Ok(()) };
        let (worlds, rows, element) = split_poses(source.shape())?;
        let all = rows.saturating_mul(worlds.unwrap_or(1));
        if element == [4, 4] && all as u64 <= MAX_INSTANCES && is_transposed(source, all) {
            return Err(Error::input(
                "`poses` has its positions in the matrices' last row, not their last column",
            )
            .with_help("transpose each matrix, so that it acts on column vectors"));
        }
        self.set_leader(
            Per::Instance,
            column(Attribute::Poses, Per::Instance, element, rows),
            source.clone(),
        )?;
        let layout = &mut self.change.layout;
        layout.worlds = worlds;
        if worlds.is_some() {
            layout.extent_mut(Per::Instance).capacity = rows;
            layout.columns[BufferRole::Poses].iter_mut().for_each(|poses| poses.rows = all);
        }
        Ok(())
    }

    fn take_texture(&mut self) -> Result<()> {
        let Some(source) = self.arguments.array(Attribute::Texture) else { return Ok(()) };
        const MAX: usize = Texture::MAX_SIDE as usize;
        let &[rows @ 1..=MAX, columns @ 1..=MAX, channels @ (3 | 4)] = source.shape() else {
            let wanted = format!("(H, W, 3) or (H, W, 4), with sides from 1 to {MAX}");
            return Err(misshapen("texture", &wanted, source.shape()));
        };
        self.change.layout.texture_columns = columns;
        let element: Element = if channels == 3 { &[3] } else { &[4] };
        let column = Column { per: None, ..column(Attribute::Texture, Per::Vertex, element, rows) };
        self.set_column(BufferRole::Texture, column, as_colours(source));
        Ok(())
    }

    fn take_capacities(&mut self) -> Result<()> {
        let spelling = self.change.appearance.spelling();
        let layout = &mut self.change.layout;
        for &(wanted, rows) in &self.arguments.capacities {
            if self.old.is_some() {
                return Err(Error::input("an update takes no `capacity`: it is set when an object is made"));
            }
            let mut is_used = false;
            for per in ALL_PER {
                let Some(leader) = layout.columns[layout.leader(per)] else { continue };
                let can_grow =
                    if per == Per::Instance { layout.worlds.is_none() } else { !layout.form.is_dense() };
                if can_grow && wanted.is_none_or(|wanted| wanted == leader.attribute) {
                    let extent = layout.extent_mut(per);
                    extent.capacity = extent.capacity.max(rows);
                    extent.reserved = extent.reserved.max(Some(rows));
                    is_used = true;
                }
            }
            match wanted {
                _ if is_used => {}
                None => return Err(layout.form.refuse("capacity")),
                Some(attribute) => {
                    return Err(Error::input(format!(
                        "this object has no `{}` that can take a `capacity`",
                        attribute.name(spelling)
                    )));
                }
            }
        }
        Ok(())
    }

    /// After this, no product of a shape's axes overflows.
    fn check_limits(&self) -> Result<()> {
        let layout = &self.change.layout;
        let capacity = |per| layout.extent(per).capacity as u64;
        match layout.form {
            Form::Field => Field::check_size(layout.field_size()),
            Form::Volume => Volume::check_size(layout.field_size()).map_err(Error::input),
            _ => Ok(()),
        }
        .map_err(|error| error.context("`field` is too large"))?;
        let times = |product: u64, &side: &usize| product.saturating_mul(side as u64);
        let vertices = layout.inner.iter().fold(capacity(Per::Vertex).max(1), times);
        let indices =
            layout.columns[BufferRole::Faces].map_or(0, |it| times(capacity(Per::Face), &it.words()));
        let instances = times(capacity(Per::Instance), &layout.worlds.unwrap_or(1));
        let (per, unit, number, limit) = if !layout.form.has_field() && vertices > Geometry::MAX_VERTICES {
            let unit = if layout.form == Form::Image { "cells" } else { "vertices" };
            (Per::Vertex, unit, vertices, Geometry::MAX_VERTICES)
        } else if indices > Geometry::MAX_VERTICES {
            (Per::Face, "indices", indices, Geometry::MAX_VERTICES)
        } else if instances > MAX_INSTANCES {
            (Per::Instance, "instances", instances, MAX_INSTANCES)
        } else {
            return Ok(());
        };
        let extent = layout.extent(per);
        let is_spare = self.old.is_none() && extent.capacity > extent.rows;
        let name = if is_spare { "capacity" } else { self.leader_name(per) };
        Err(Error::input(format!("`{name}` makes {number} {unit}, and an object has at most {limit}")))
    }

    /// Takes an array that has a value for each vertex, face or instance.
    fn take_dependent(&mut self, attribute: Attribute, source: &Source<'a>) -> Result<()> {
        let are_harmonics = self.change.layout.form == Form::Splats
            && matches!(attribute, Attribute::Colours | Attribute::VertexColours)
            && source.shape().len() == 3;
        let attribute = if are_harmonics { Attribute::Harmonics } else { attribute };
        let Some((values, explicit)) = Values::of(attribute) else { return Ok(()) };
        let name = self.name(attribute);
        let per = match explicit.or_else(|| self.per_in_update(values, source.shape())) {
            Some(per) => per,
            None => self.infer_per(attribute, values, source.shape())?,
        };
        if !self.change.layout.has(self.change.layout.leader(per)) {
            return Err(Error::input(format!("`{name}` needs `poses`")));
        }
        if values == Values::Ids && !source.is_integer() {
            return Err(Error::input(format!("`{name}` must hold integers, not {}", source.number().name())));
        }
        let role = values.role(per);
        if let Some(other) = self.change.layout.columns[role].filter(|_| self.change.writes_to(role)) {
            let other = self.name(other.attribute);
            return Err(Error::input(format!("an object has `{other}` or `{name}`, not both")));
        }
        let extent = self.change.layout.extent(per);
        let (rows, element) = match self.split(values, per, source.shape()) {
            Some((rows, element)) if self.accepts_rows(per, rows) => (rows, element),
            Some((rows, _)) if self.old.is_some() => {
                let leader = self.leader_name(per);
                let wanted = extent.rows;
                return Err(Error::input(format!("`{name}` has {rows} rows, and `{leader}` has {wanted}")));
            }
            _ => return Err(self.mismatch(attribute, values, &[per], source.shape())),
        };
        let column = column(attribute, per, element, rows);
        self.set_column(role, column, self.as_stored(&column, source)?);
        Ok(())
    }

    /// Whether an array of values for these may have so many rows.
    fn accepts_rows(&self, per: Per, rows: usize) -> bool {
        let extent = self.change.layout.extent(per);
        if self.is_leader_given(per) || (per == Per::Vertex && self.change.layout.form.is_dense()) {
            return rows == extent.rows;
        }
        let is_enough = match self.rows_in_use(per) {
            Some(used) if used == extent.rows => rows == extent.capacity,
            Some(used) => rows >= used,
            None => true,
        };
        rows == extent.rows || (is_enough && rows <= extent.capacity)
    }

    /// How many of these will be in use, where they are not given. `None` if only other code knows.
    fn rows_in_use(&self, per: Per) -> Option<usize> {
        let layout = &self.change.layout;
        let (role, count) = match per {
            Per::Instance => (BufferRole::InstanceCount, &self.arguments.instance_count),
            Per::Vertex | Per::Face => (BufferRole::Count, &self.arguments.count),
        };
        if layout.leader(layout.counted_by(role)) != layout.leader(per) {
            // A count of faces says nothing of how many vertices were written for them.
            let is_unknown = layout.uses_spare_vertices() && (count.is_some() || layout.has(role));
            return (!is_unknown).then_some(layout.extent(per).rows);
        }
        match count {
            Some(CountArgument::Number(count)) => Some(*count),
            Some(CountArgument::Array(_)) => None,
            None => (!layout.has(role)).then_some(layout.extent(per).drawn),
        }
    }

    /// What plain colours or scalars have been for so far, unless they suit the faces and not the vertices.
    fn per_in_update(&self, values: Values, shape: &[usize]) -> Option<Per> {
        let established = self.established_per(values)?;
        let rows = |per| self.split(values, per, shape).map(|(rows, _)| rows);
        let is_for_faces = established == Per::Vertex
            && !rows(Per::Vertex).is_some_and(|rows| self.accepts_rows(Per::Vertex, rows))
            && self.candidates(values).any(|per| per == Per::Face)
            && rows(Per::Face) == Some(self.change.layout.extent(Per::Face).rows);
        Some(if is_for_faces { Per::Face } else { established })
    }

    /// What the object's colours or scalars have been for so far, if that is one thing.
    fn established_per(&self, values: Values) -> Option<Per> {
        let old = self.old?;
        let has = |&per: &Per| old.columns[values.role(per)].is_some_and(|column| column.per == Some(per));
        let mut established = self.candidates(values).filter(has);
        established.next().filter(|_| established.next().is_none())
    }

    /// What plain colours or scalars could be for.
    fn candidates(&self, values: Values) -> impl Iterator<Item = Per> {
        let layout = &self.change.layout;
        ALL_PER.into_iter().filter(move |&per| {
            let explicit = values.attribute(per);
            let is_taken = per == Per::Instance && self.arguments.array(explicit).is_some();
            layout.form.takes(explicit) && layout.has(layout.leader(per)) && !is_taken
        })
    }

    /// Vertices win over faces, as a tetrahedron has four of each.
    fn infer_per(&self, attribute: Attribute, values: Values, shape: &[usize]) -> Result<Per> {
        let layout = &self.change.layout;
        let candidates: Vec<_> = self.candidates(values).collect();
        if candidates.is_empty() {
            return Err(layout.form.refuse(self.name(attribute)));
        }
        let fits = |&&per: &&Per| {
            self.split(values, per, shape).is_some_and(|(rows, _)| rows == layout.extent(per).rows)
        };
        match candidates.iter().filter(fits).collect::<Vec<_>>()[..] {
            [] => Err(self.mismatch(attribute, values, &candidates, shape)),
            [&first, .., Per::Instance] => {
                let [own, each] = [first, Per::Instance].map(|per| self.name(values.attribute(per)));
                Err(Error::input(format!(
                    "`{}` has shape {}, which suits both `{}` and `poses`",
                    self.name(attribute),
                    shape_text(shape),
                    self.leader_name(first)
                ))
                .with_help(format!("give it as `{own}` or as `{each}`")))
            }
            [&first, ..] => Ok(first),
        }
    }

    /// The rows in an array of this shape, and its element. Where vertices have two axes, it may have one.
    fn split(&self, values: Values, per: Per, shape: &[usize]) -> Option<(usize, Element)> {
        let inner = self.change.layout.inner_axes(Some(per));
        let (&first, rest) = shape.split_first()?;
        if let Some(element) = rest.strip_prefix(inner).and_then(|tail| values.element(tail)) {
            return Some((first, element));
        }
        let rows = self.change.layout.extent(per).rows;
        let is_flat = inner.len() < 2 && first == rows * inner.iter().product::<usize>();
        values.element(rest).filter(|_| is_flat).map(|element| (rows, element))
    }

    fn mismatch(&self, attribute: Attribute, values: Values, candidates: &[Per], shape: &[usize]) -> Error {
        let layout = &self.change.layout;
        let describe = |&per: &Per| {
            let axes = [&[layout.extent(per).rows], layout.inner_axes(Some(per))].concat();
            let shapes = values.elements().iter().map(|element| shape_text(&[&axes[..], element].concat()));
            let shapes = shapes.collect::<Vec<_>>().join(" or ");
            match per {
                Per::Face if layout.form == Form::Paths => format!("{shapes} for each path"),
                _ => format!("{shapes} to suit `{}`", self.leader_name(per)),
            }
        };
        let wanted = candidates.iter().map(describe).collect::<Vec<_>>().join(", or ");
        let error = misshapen(self.name(attribute), &wanted, shape);
        if values == Values::Colours && shape.len() == 1 && layout.form != Form::Image {
            let colour = Setting::Colour.name(self.change.appearance.spelling());
            let scalars = "and `scalars` a number for each";
            return error.with_help(format!("`{colour}` takes one colour for all, {scalars}"));
        }
        error
    }

    fn take_count(
        &mut self,
        role: BufferRole,
        attribute: Attribute,
        count_argument: Option<&CountArgument<'a>>,
    ) -> Result<()> {
        let name = self.name(attribute);
        let form = self.change.layout.form;
        let per = self.change.layout.counted_by(role);
        let capacity = self.change.layout.extent(per).capacity;
        match count_argument {
            None if self.is_leader_given(per) => {}
            None => return Ok(()),
            Some(_) if !form.takes(attribute) => return Err(form.refuse(name)),
            Some(_) if !self.change.layout.has(self.change.layout.leader(per)) => {
                return Err(Error::input(format!("`{name}` needs `poses`")));
            }
            Some(&CountArgument::Number(count)) if count > capacity => {
                return Err(Error::input(format!("`{name}` must be from 0 to {capacity}, not {count}")));
            }
            Some(&CountArgument::Number(count)) => self.change.layout.extent_mut(per).drawn = count,
            Some(CountArgument::Array(_)) if role == BufferRole::Count && !form.has_device_count() => {
                return Err(Error::input(format!("the `{name}` of paths must be a number, not an array")));
            }
            Some(CountArgument::Array(source)) if source.count() != 1 || !source.is_integer() => {
                return Err(Error::input(format!(
                    "`{name}` must be one integer, not {} of shape {}",
                    source.number().name(),
                    shape_text(source.shape())
                )));
            }
            Some(CountArgument::Array(source)) => {
                self.set_column(role, Column::count(attribute), source.clone());
                return Ok(());
            }
        }
        // A count that the host knows needs a buffer, and so a launch, only if other code reads it.
        if self.change.layout.is_lent(role) {
            self.change.write_count(role);
        } else {
            self.change.layout.columns[role] = None;
        }
        Ok(())
    }

    fn check_lent_buffers_stay(&self, roles: &[BufferRole]) -> Result<()> {
        let Some(old_layout) = self.old else { return Ok(()) };
        let layout = &self.change.layout;
        for &role in roles {
            let (Some(old), Some(new)) = (&old_layout.columns[role], &layout.columns[role]) else { continue };
            if !old.is_lent {
                continue;
            }
            let name = self.name(old.attribute);
            if old.per != new.per {
                let new = self.name(new.attribute);
                return Err(Error::input(format!(
                    "`{name}` has been lent out, so `{new}` cannot replace it"
                )));
            }
            let [had, needs] = [old_layout.shape(old), layout.shape(new)];
            if had == needs {
                continue;
            }
            let can_have_capacity =
                new.per.is_some_and(|per| per == Per::Instance || !layout.form.is_dense());
            if had[1..] == needs[1..] && can_have_capacity {
                let capacity = self.change.appearance.spelling().pick("capacity", "capacity=");
                let is_reserved = new.per.is_some_and(|per| layout.extent(per).reserved.is_some());
                let larger = if is_reserved { "larger " } else { "" };
                return Err(Error::input(format!(
                    "`{name}` has been lent out, so it cannot grow from {} rows to {}",
                    had[0], needs[0]
                ))
                .with_help(format!("make the object with a {larger}`{capacity}` of {} or more", needs[0])));
            }
            let [had, needs] = [had, needs].map(|shape| shape_text(&shape));
            return Err(Error::input(format!(
                "`{name}` has been lent out, so its shape cannot change from {had} to {needs}"
            ))
            .with_help("put a new object in this one's place"));
        }
        Ok(())
    }

    /// Fails if a row would be drawn with a value that is left over from other data.
    fn check_nothing_is_stale(&self) -> Result<()> {
        let layout = &self.change.layout;
        for role in BufferRole::DEPENDENT {
            let Some(Column { attribute, per: Some(per), rows, is_lent: false, .. }) = layout.columns[role]
            else {
                continue;
            };
            let name = self.name(attribute);
            let leader = self.leader_name(per);
            let is_given = self.change.writes_to(role);
            let remedy = || format!("give `{name}` in the same update");
            if per == Per::Vertex && self.is_rearranged() && !is_given {
                return Err(Error::input(format!(
                    "`{leader}` has a new shape, which `{name}` does not suit"
                ))
                .with_help(remedy()));
            }
            let extent = layout.extent(per);
            let needed = if self.is_leader_given(per) {
                extent.rows
            } else if self.is_written_in_place(per) {
                0
            } else {
                extent.rows.min(extent.drawn)
            };
            if rows < needed {
                let wanted = extent.rows;
                let error = Error::input(format!("`{name}` has {rows} rows, and `{leader}` has {wanted}"));
                return Err(if is_given { error } else { error.with_help(remedy()) });
            }
        }
        Ok(())
    }

    /// Fills the rows that could come to be drawn or lent, and that hold nothing or something stale.
    fn blank_spare_rows(&mut self) {
        for role in BufferRole::ALL {
            let layout = &self.change.layout;
            let Some(new @ Column { per: Some(per), .. }) = layout.columns[role] else { continue };
            let old = self.old.and_then(|old| Some((old, old.columns[role]?)));
            let needs_blanking = old.is_none_or(|(old_layout, old)| {
                let is_new = old.per != new.per || old_layout.row_len(&old) != layout.row_len(&new);
                let has_shrunk = new.rows < old.rows && !new.is_lent && !self.is_leader_given(per);
                let is_measured = layout.uses_spare_vertices() && layout.filler(role).is_nan();
                is_new || has_shrunk || (is_measured && self.change.writes_to(role))
            });
            if needs_blanking {
                self.change.blank(role);
            }
        }
        if self.change.layout.uses_spare_vertices() && self.is_leader_given(Per::Vertex) {
            self.change.blank_spare_vertices();
        }
    }
}

/// Whether matrices on the host have a position in some last row, and none in any last column.
fn is_transposed(matrices: &Source, count: usize) -> bool {
    // Inverting a matrix can leave rounding errors in place of its zeros.
    let is_set = |index| matrices.host_value(index).is_some_and(|value| value.abs() > 1e-6);
    let has_position = |places: [u64; 3]| {
        (0..count as u64).any(|matrix| places.iter().any(|place| is_set(16 * matrix + place)))
    };
    matrices.host_value(0).is_some() && !has_position([3, 7, 11]) && has_position([12, 13, 14])
}

fn column(attribute: Attribute, per: Per, element: Element, rows: usize) -> Column {
    Column { attribute, per: Some(per), element, rows, is_lent: false, has_float_colours: false, wide: None }
}
