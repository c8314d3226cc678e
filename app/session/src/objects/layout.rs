//! Which arrays an object has, their shapes, and how much of each is in use.

use std::ops::{Index, IndexMut};

use cugraft_formats::Number;
use cugraft_world::Per;

use super::{
    form::{Element, Form},
    names::Attribute,
};

/// What one of an object's buffers is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BufferRole {
    /// The vertices, the heights, the field or the image.
    Main,
    Faces,
    Poses,
    Normals,
    Radii,
    Vectors,
    Uv,
    Texture,
    Quaternions,
    Scales,
    Opacities,
    Harmonics,
    /// For each vertex or face.
    Colours,
    InstanceColours,
    /// For each vertex, face or instance.
    Scalars,
    Count,
    InstanceCount,
    Ids,
    /// These four have the doubles or wide integers that another's floats were rounded from, and no column.
    OriginalMain,
    OriginalPoses,
    OriginalRadii,
    OriginalScalars,
}

impl BufferRole {
    pub(super) const ALL: [Self; 22] = [
        Self::Main,
        Self::Faces,
        Self::Poses,
        Self::Normals,
        Self::Radii,
        Self::Vectors,
        Self::Uv,
        Self::Texture,
        Self::Quaternions,
        Self::Scales,
        Self::Opacities,
        Self::Harmonics,
        Self::Colours,
        Self::InstanceColours,
        Self::Scalars,
        Self::Count,
        Self::InstanceCount,
        Self::Ids,
        Self::OriginalMain,
        Self::OriginalPoses,
        Self::OriginalRadii,
        Self::OriginalScalars,
    ];

    /// The buffers whose numbers may need more detail than floats have.
    pub(super) const WITH_ORIGINALS: [Self; 4] = [Self::Main, Self::Poses, Self::Radii, Self::Scalars];

    /// The buffers whose rows must match those of the vertices, the faces or the poses.
    pub(super) const DEPENDENT: [Self; 12] = [
        Self::Uv,
        Self::Normals,
        Self::Radii,
        Self::Vectors,
        Self::Colours,
        Self::InstanceColours,
        Self::Scalars,
        Self::Ids,
        Self::Quaternions,
        Self::Scales,
        Self::Opacities,
        Self::Harmonics,
    ];

    /// The buffer that keeps its wide numbers as they came.
    pub(super) fn original(self) -> Option<Self> {
        match self {
            Self::Main => Some(Self::OriginalMain),
            Self::Poses => Some(Self::OriginalPoses),
            Self::Radii => Some(Self::OriginalRadii),
            Self::Scalars => Some(Self::OriginalScalars),
            _ => None,
        }
    }

    pub(super) fn number(self) -> Number {
        match self {
            Self::Faces | Self::Count | Self::InstanceCount | Self::Ids => Number::I32,
            _ => Number::F32,
        }
    }
}

/// A value for some of the roles.
#[derive(Clone, Copy, Debug)]
pub(super) struct ByRole<T>([Option<T>; BufferRole::ALL.len()]);

impl<T> Default for ByRole<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> Index<BufferRole> for ByRole<T> {
    type Output = Option<T>;

    fn index(&self, role: BufferRole) -> &Option<T> {
        &self.0[role as usize]
    }
}

impl<T> IndexMut<BufferRole> for ByRole<T> {
    fn index_mut(&mut self, role: BufferRole) -> &mut Option<T> {
        &mut self.0[role as usize]
    }
}

/// What a buffer holds. A count's and a texture's have no `per`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    /// What the program called it, for messages.
    pub(super) attribute: Attribute,
    pub(super) per: Option<Per>,
    pub(super) element: Element,
    /// The rows that were last given.
    pub(super) rows: usize,
    pub(super) is_lent: bool,
    /// Whether it was last given colours whose scale the device judged.
    pub(super) has_float_colours: bool,
    /// The type of the [original](BufferRole::original) of those rows, if they have one.
    pub(super) wide: Option<Number>,
}

impl Column {
    pub(super) fn count(attribute: Attribute) -> Self {
        Self {
            attribute,
            per: None,
            element: &[],
            rows: 1,
            is_lent: false,
            has_float_colours: false,
            wide: None,
        }
    }

    pub(super) fn holds_colours(&self) -> bool {
        use Attribute::*;
        match self.attribute {
            Image | Field => !self.element.is_empty(),
            other => matches!(other, Colours | VertexColours | FaceColours | InstanceColours | Texture),
        }
    }

    /// The 4-byte words in an element.
    pub(super) fn words(&self) -> usize {
        self.element.iter().product()
    }
}

/// The first axis of the vertices, the faces or the poses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    /// The rows that were last given.
    pub(super) rows: usize,
    /// The rows that every buffer along this axis has. All of them hold defined numbers.
    pub(super) capacity: usize,
    /// The rows that are drawn, unless that number is on the device.
    pub(super) drawn: usize,
    /// The capacity that the program has asked for.
    pub(super) reserved: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub(super) form: Form,
    /// The further axes that run over vertices: a path's steps, a grid's columns, or a field's y and z.
    pub(super) inner: Vec<usize>,
    /// Whether the first three axes of its vertices' arrays are stored in the opposite order, so that a field's x runs
    /// fastest. It is fixed when the object is made.
    pub(super) is_x_fastest: bool,
    /// The texels in a row of its texture.
    pub(super) texture_columns: usize,
    /// For the vertices, the faces and the instances.
    extents: [Extent; 3],
    pub(super) columns: ByRole<Column>,
    /// How many sets of poses it has, if it has one for each camera. None has spare rows, and the column counts the
    /// rows of all.
    pub(super) worlds: Option<usize>,
}

impl Layout {
    pub(super) fn new(form: Form) -> Self {
        Self {
            form,
            inner: Vec::new(),
            is_x_fastest: form.has_field(),
            texture_columns: 0,
            extents: Default::default(),
            columns: ByRole::default(),
            worlds: None,
        }
    }

    /// The buffer whose rows say how many vertices, faces or instances there are.
    pub(super) fn leader(&self, per: Per) -> BufferRole {
        match per {
            Per::Instance => BufferRole::Poses,
            Per::Face if self.form.is_indexed() => BufferRole::Faces,
            // A path is a row of the vertices.
            Per::Face | Per::Vertex => BufferRole::Main,
        }
    }

    pub(super) fn extent(&self, per: Per) -> Extent {
        self.extents[self.leader(per) as usize]
    }

    pub(super) fn extent_mut(&mut self, per: Per) -> &mut Extent {
        &mut self.extents[self.leader(per) as usize]
    }

    /// What the count with this role counts.
    pub(super) fn counted_by(&self, role: BufferRole) -> Per {
        match role {
            BufferRole::InstanceCount => Per::Instance,
            _ if self.form.is_indexed() => Per::Face,
            _ => Per::Vertex,
        }
    }

    /// Whether the device says how many of these are drawn.
    pub(super) fn is_counted_on_device(&self, per: Per) -> bool {
        let counts = |role| self.has(role) && self.counted_by(role) == per;
        counts(BufferRole::Count) || counts(BufferRole::InstanceCount)
    }

    pub(super) fn has(&self, role: BufferRole) -> bool {
        self.columns[role].is_some()
    }

    pub(super) fn is_lent(&self, role: BufferRole) -> bool {
        self.columns[role].is_some_and(|column| column.is_lent)
    }

    /// Whether a buffer has an [original](BufferRole::original).
    pub(super) fn is_wide(&self, role: BufferRole) -> bool {
        self.columns[role].is_some_and(|column| column.wide.is_some())
    }

    /// Whether any buffer that shares its capacity with the vertices has been lent.
    pub(super) fn is_vertex_capacity_lent(&self) -> bool {
        let mut columns = BufferRole::ALL.into_iter().filter_map(|role| self.columns[role]);
        columns.any(|it| it.is_lent && it.per.is_some_and(|per| self.leader(per) == BufferRole::Main))
    }

    /// Whether every row of the vertices is in use, as other code may have written any of them. The spare
    /// ones are then NaN, which is neither drawn nor measured.
    pub(super) fn uses_spare_vertices(&self) -> bool {
        self.form.is_indexed() && self.is_lent(BufferRole::Main)
    }

    /// Whether its main array is an image or a volume of scalars.
    pub(super) fn has_scalar_cells(&self) -> bool {
        matches!(self.form, Form::Image | Form::Volume) && self.colour_role() != BufferRole::Main
    }

    /// The buffer that has the colours of its vertices, faces or cells, if it has any.
    pub(super) fn colour_role(&self) -> BufferRole {
        let has_own = self.columns[BufferRole::Main].is_some_and(|main| main.holds_colours());
        if has_own { BufferRole::Main } else { BufferRole::Colours }
    }

    /// A field's samples along x, y and z.
    pub(super) fn field_size(&self) -> [u32; 3] {
        let sides = [self.extent(Per::Vertex).rows, self.inner[0], self.inner[1]];
        sides.map(|side| u32::try_from(side).unwrap_or(u32::MAX))
    }

    /// Whether a column is stored with its first three axes in the opposite order.
    pub(super) fn is_reversed(&self, column: &Column) -> bool {
        self.is_x_fastest && column.per == Some(Per::Vertex)
    }

    /// Whether its main array is heights, and no other array gives it colours.
    pub(super) fn shows_heights(&self) -> bool {
        use BufferRole::*;
        self.form == Form::Heights
            && ![Colours, InstanceColours, Scalars, Texture].into_iter().any(|it| self.has(it))
    }

    /// The buffer that has what its colour map shows, if it has one.
    pub(super) fn scalar_role(&self) -> BufferRole {
        if self.has_scalar_cells() || self.shows_heights() { BufferRole::Main } else { BufferRole::Scalars }
    }

    pub(super) fn inner_axes(&self, per: Option<Per>) -> &[usize] {
        if per == Some(Per::Vertex) { &self.inner } else { &[] }
    }

    /// The axes between a column's rows and its element.
    fn axes_in_row(&self, column: &Column) -> &[usize] {
        match column.attribute {
            Attribute::Texture => std::slice::from_ref(&self.texture_columns),
            _ => self.inner_axes(column.per),
        }
    }

    /// The numbers in one row of a column.
    pub(super) fn row_len(&self, column: &Column) -> usize {
        self.axes_in_row(column).iter().product::<usize>() * column.words()
    }

    /// The rows that a column has room for in each world.
    fn rows_in_world(&self, column: &Column) -> usize {
        column.per.map_or(column.rows, |per| self.extent(per).capacity)
    }

    pub(super) fn capacity(&self, column: &Column) -> usize {
        self.rows_in_world(column) * self.worlds_of(column).unwrap_or(1)
    }

    fn worlds_of(&self, column: &Column) -> Option<usize> {
        self.worlds.filter(|_| column.attribute == Attribute::Poses)
    }

    /// The shape of a column's whole buffer, as the program indexes it.
    pub(super) fn shape(&self, column: &Column) -> Vec<usize> {
        let rows = self.rows_in_world(column);
        [self.worlds_of(column).as_slice(), &[rows], self.axes_in_row(column), column.element].concat()
    }

    /// What rows that have no data hold.
    pub(super) fn filler(&self, role: BufferRole) -> f64 {
        let is_per_vertex = self.columns[role].is_some_and(|column| column.per == Some(Per::Vertex));
        let is_measured = is_per_vertex && matches!(role, BufferRole::Main | BufferRole::Scalars);
        if self.form.is_indexed() && is_measured { f64::NAN } else { 0.0 }
    }

    /// The buffer that lending an attribute gives. A count has one from then on.
    pub(super) fn find(&self, attribute: Attribute) -> Option<(BufferRole, Column)> {
        use Attribute::*;
        let existing = |role| Some((role, self.columns[role]?));
        let only_per = |role, per| existing(role).filter(|(_, column)| column.per == Some(per));
        let count = |role| existing(role).unwrap_or((role, Column::count(attribute)));
        match attribute {
            Vertices | Heights | Field | Image => {
                existing(BufferRole::Main).filter(|_| self.form.takes(attribute))
            }
            Faces => existing(BufferRole::Faces),
            Poses => existing(BufferRole::Poses),
            Normals => existing(BufferRole::Normals),
            Ids => existing(BufferRole::Ids),
            Radii => existing(BufferRole::Radii),
            Uv => existing(BufferRole::Uv),
            Texture => existing(BufferRole::Texture),
            Vectors => existing(BufferRole::Vectors),
            Quaternions => existing(BufferRole::Quaternions),
            Scales => existing(BufferRole::Scales),
            Opacities => existing(BufferRole::Opacities),
            Harmonics => existing(BufferRole::Harmonics),
            Colours => [BufferRole::Colours, BufferRole::Harmonics, BufferRole::InstanceColours]
                .into_iter()
                .find_map(existing),
            Scalars => existing(BufferRole::Scalars),
            VertexColours => only_per(BufferRole::Colours, Per::Vertex),
            VertexScalars => only_per(BufferRole::Scalars, Per::Vertex),
            FaceColours => only_per(BufferRole::Colours, Per::Face),
            FaceScalars => only_per(BufferRole::Scalars, Per::Face),
            InstanceColours => existing(BufferRole::InstanceColours),
            InstanceScalars => only_per(BufferRole::Scalars, Per::Instance),
            Count => self.form.has_device_count().then(|| count(BufferRole::Count)),
            InstanceCount => self.has(BufferRole::Poses).then(|| count(BufferRole::InstanceCount)),
        }
    }

    /// The shape of the array that lending a column gives.
    pub(super) fn lent_shape(&self, column: &Column) -> Vec<usize> {
        let mut shape = self.shape(column);
        if self.is_reversed(column) {
            shape.swap(0, 2);
        }
        shape
    }
}
