//! One live object: its buffers, the geometry derived from them, and how it appears in the world.

use std::mem;

use cugraft_error::Result;
use cugraft_world::{
    self as world, BufferHandle, BufferView, ColourEncoding, Colours, Count, Geometry, Indices, Instances,
    Material, Per, Range, Scalars, Triangles, Vertices, colour::to_linear,
};

use super::{
    appearance::{Appearance, Numbers, Setting},
    form::Form,
    layout::{BufferRole, Layout},
    names::{Attribute, ObjectKind},
    originals::{Arrays, Workspace},
    precision::Precision,
    upload::{Buffers, free_all_but},
};
use crate::{
    derived::{BlankField, Deriver, Field, Isosurface, SmoothNormals},
    originals::Originals,
    store::BufferStore,
};

/// What a session knows of one of its objects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObjectInfo {
    /// A number that no other object of the session has had, so it tells an object from the namesake that
    /// replaces it. It is 0 for a scene's draw.
    #[doc(hidden)]
    pub id: u64,
    /// `None` for a scene's draw.
    pub kind: Option<ObjectKind>,
    /// Whether it is drawn and exported.
    pub is_visible: bool,
    /// How many triangles an isosurface has, once a frame has found them. With 0, its field never crosses
    /// its level.
    pub triangles: Option<usize>,
    /// Whether x runs fastest in its field's buffers, so that they are lent with the shape (Z, Y, X).
    pub is_x_fastest: bool,
    shapes: Vec<(Attribute, Vec<usize>)>,
}

impl ObjectInfo {
    pub(super) fn of_draw(is_visible: bool) -> Self {
        Self { id: 0, kind: None, is_visible, triangles: None, is_x_fastest: false, shapes: Vec::new() }
    }

    /// The shape of the array that [`Session::lend`](crate::Session::lend) gives, if it has that attribute.
    pub fn shape(&self, attribute: Attribute) -> Option<&[usize]> {
        self.shapes.iter().find(|(known, _)| *known == attribute).map(|(_, shape)| &shape[..])
    }
}

/// The geometry that kernels make from an object's arrays.
#[derive(Default)]
pub(super) struct Derived {
    isosurface: Isosurface,
    smoother: SmoothNormals,
    /// `None` while it is out of date.
    surface: Option<Triangles>,
    /// Likewise.
    normals: Option<BufferView>,
}

pub(super) struct Entry {
    pub(super) name: String,
    pub(super) id: u64,
    /// How often it has been put in the world.
    pub(super) revision: u64,
    pub(super) layout: Layout,
    pub(super) appearance: Appearance,
    /// The numbers as the program gave them, before any slider moved.
    pub(super) defaults: Numbers,
    /// As [`world::Volume::edited_curve`].
    pub(super) edited_curve: Option<world::OpacityCurve>,
    pub(super) buffers: Buffers,
    pub(super) precision: Precision,
    pub(super) derived: Derived,
}

impl Entry {
    pub(super) fn info(&self, is_visible: bool) -> ObjectInfo {
        let shape = |&attribute| Some((attribute, self.layout.lent_shape(&self.layout.find(attribute)?.1)));
        ObjectInfo {
            id: self.id,
            kind: Some(self.layout.form.kind()),
            is_visible,
            triangles: self.derived.surface.as_ref().map(|surface| surface.vertices.primitives.max as usize),
            is_x_fastest: self.layout.is_x_fastest,
            shapes: Attribute::ALL.iter().filter_map(shape).collect(),
        }
    }

    pub(super) fn free(mut self, store: &mut BufferStore) {
        free_all_but(store, &self.buffers, &Buffers::default());
        self.precision.free(store);
        mem::take(&mut self.derived.isosurface).free(store);
        mem::take(&mut self.derived.smoother).free(store);
    }

    /// The buffers that its derived geometry is made from, if it has any.
    pub(super) fn derived_inputs(&self) -> &'static [BufferRole] {
        let is_smoothed = self.appearance.is_smooth == Some(true)
            && !self.layout.has(BufferRole::Normals)
            && self.layout.columns[BufferRole::Main].is_some_and(|main| main.words() == 3);
        match self.layout.form {
            Form::Field => &[BufferRole::Main, BufferRole::Scalars],
            Form::Triangles | Form::Quads if is_smoothed => {
                &[BufferRole::Main, BufferRole::Faces, BufferRole::Count]
            }
            _ => &[],
        }
    }

    /// Whether other code may change what its derived geometry or its narrowed copies are made from, between
    /// any two frames.
    pub(super) fn has_lent_inputs(&self) -> bool {
        self.derives_from_lent() || self.precision.has_lent_inputs(&self.layout)
    }

    fn derives_from_lent(&self) -> bool {
        self.derived_inputs().iter().any(|&role| self.layout.is_lent(role))
    }

    /// Whether it needs [`Self::narrow`] or [`Self::derive`] before the next frame.
    pub(super) fn needs_deriving(&self) -> bool {
        self.precision.needs_refresh(&self.layout) || self.needs_geometry()
    }

    pub(super) fn float_colours(&self) -> Option<u32> {
        BufferRole::ALL.into_iter().find_map(|role| {
            let BufferHandle::Stored(buffer) = self.buffers[role]? else { return None };
            self.layout.columns[role].filter(|it| it.has_float_colours && it.rows > 0).map(|_| buffer)
        })
    }

    /// The bytes at the start of one of its buffers that drawing reads, if the host knows that it reads no more.
    pub(super) fn drawn_bytes(&self, buffer: BufferHandle) -> Option<usize> {
        let layout = &self.layout;
        let role = BufferRole::ALL.into_iter().find(|&role| self.buffers[role] == Some(buffer))?;
        let column = layout.columns[role]?;
        let per = layout.counted_by(BufferRole::Count);
        let is_counted_on_host = !layout.form.is_dense() && !layout.is_counted_on_device(per);
        (is_counted_on_host && column.per == Some(per))
            .then(|| layout.extent(per).drawn * layout.row_len(&column) * size_of::<f32>())
    }

    pub(super) fn is_field(&self) -> bool {
        self.layout.form == Form::Field
    }

    fn needs_geometry(&self) -> bool {
        let is_missing = self.derived.surface.is_none() && self.derived.normals.is_none();
        (is_missing && !self.derived_inputs().is_empty()) || self.derives_from_lent()
    }

    /// Marks its derived geometry as out of date, and frees any that it no longer has.
    pub(super) fn invalidate(&mut self, store: &mut BufferStore) {
        self.derived.surface = None;
        self.derived.normals = None;
        let is_field = self.layout.form == Form::Field;
        if !is_field {
            mem::take(&mut self.derived.isosurface).free(store);
        }
        if is_field || self.derived_inputs().is_empty() {
            mem::take(&mut self.derived.smoother).free(store);
        }
    }

    /// Brings the floats that are drawn for its wide numbers up to date.
    pub(super) fn narrow(&mut self, workspace: &mut Workspace) -> Result<()> {
        if !self.precision.needs_refresh(&self.layout) {
            return Ok(());
        }
        let arrays = &mut Arrays { layout: &mut self.layout, buffers: &mut self.buffers, workspace };
        let has_changed = self.precision.refresh(arrays, &self.appearance);
        if !matches!(has_changed, Ok(false)) {
            self.invalidate(workspace.store);
        }
        has_changed.map(drop)
    }

    /// What an export takes in place of its drawn positions and poses.
    pub(super) fn originals(&mut self, workspace: &mut Workspace) -> Result<Originals> {
        self.precision.originals(&mut Arrays {
            layout: &mut self.layout,
            buffers: &mut self.buffers,
            workspace,
        })
    }

    /// Brings its derived geometry up to date.
    pub(super) fn derive(&mut self, deriver: &mut Deriver) -> Result<()> {
        if !self.needs_geometry() {
            return Ok(());
        }
        self.derived.surface = None;
        self.derived.normals = None;
        if self.layout.form == Form::Field {
            let field = self.field();
            self.derived.surface = Some(self.derived.isosurface.extract(deriver, &field)?);
        } else {
            let vertices = self.vertices();
            self.derived.normals = Some(self.derived.smoother.compute(deriver, &vertices)?);
        }
        Ok(())
    }

    /// For an isosurface, what its last extraction found if that was no surface. It has the user's values.
    pub(super) fn blank_field(&self) -> Option<BlankField> {
        let BlankField { level, range } = self.derived.isosurface.blank?;
        let values = self.precision.values(BufferRole::Main);
        let level = self.appearance.numbers.get(Setting::Level).unwrap_or(values.to_user([level])[0]);
        Some(BlankField { level, range: range.map(|ends| ends.map(|end| values.to_user([end])[0])) })
    }

    /// Where its field's first and last samples are, in the units of drawn positions.
    fn field_corners(&self) -> [[f64; 3]; 2] {
        let corners = self.appearance.corners();
        let corners = corners.unwrap_or_else(|| world::Volume::default_corners(self.layout.field_size()));
        corners.map(|it| self.precision.space().vertices.to_stored(it))
    }

    fn field(&self) -> Field {
        let size = self.layout.field_size();
        let [low, high] = self.field_corners().map(|corner| corner.map(|it| it as f32));
        let level = self.appearance.numbers.get(Setting::Level).unwrap_or_default();
        let [level] = self.precision.values(BufferRole::Main).to_stored([level]);
        let level = (level as f32).clamp(f32::MIN, f32::MAX);
        let scalars = self.per_vertex_scalars();
        Field { buffer: self.main().buffer, scalars, size, low, high, level }
    }

    fn per_vertex_scalars(&self) -> Option<BufferHandle> {
        self.layout.columns[BufferRole::Scalars].filter(|column| column.per == Some(Per::Vertex))?;
        Some(self.view(BufferRole::Scalars)?.buffer)
    }

    fn volume(&self) -> world::Volume {
        let numbers = &self.appearance.numbers;
        let [low, high] = self.field_corners();
        world::Volume {
            samples: self.main(),
            size: self.layout.field_size(),
            is_x_fastest: self.layout.is_x_fastest,
            low,
            high,
            is_filtered: self.appearance.is_smooth != Some(false),
            mode: self.appearance.volume_mode(),
            density: numbers.get(Setting::Density),
            given_curve: self.appearance.curve.clone().and_then(std::result::Result::ok),
            edited_curve: self.edited_curve.clone(),
            slices: Setting::SLICES.map(|setting| numbers.float(setting)),
        }
    }

    fn splats(&self) -> world::Splats {
        let required = |role| self.view(role).expect("splats have them");
        world::Splats {
            vertices: self.vertices(),
            quaternions: required(BufferRole::Quaternions).buffer,
            scales: required(BufferRole::Scales),
            scale: self.stored_length(Setting::Scale, 1.0),
            opacities: required(BufferRole::Opacities).buffer,
            harmonics: self.view(BufferRole::Harmonics),
        }
    }

    /// Sets all of `object` but its name and whether it is visible. `nothing` is any buffer that Vulkan
    /// reads.
    pub(super) fn publish(&self, object: &mut world::Object, nothing: BufferHandle) {
        object.geometry = self.geometry(nothing);
        object.coordinates = self.precision.space().coordinates;
        object.instances = self.view(BufferRole::Poses).map(|poses| Instances {
            poses,
            count: self.count(BufferRole::InstanceCount),
            colours: self.colours(BufferRole::InstanceColours),
            ids: self.view(BufferRole::Ids).map(|ids| ids.buffer),
            worlds: self.layout.worlds.map(|count| world::Worlds {
                count: count as u32,
                stride: self.layout.extent(Per::Instance).capacity as u32,
            }),
        });
        object.colours = self.colours(self.layout.colour_role());
        object.scalars =
            self.scalars(self.layout.scalar_role()).filter(|_| self.appearance.has_scalars(&self.layout));
        if let Some(scalars) = object.scalars.as_mut().filter(|it| self.is_field() && it.per == Per::Vertex) {
            scalars.buffer =
                self.derived.surface.as_ref().and(self.derived.isosurface.scalars).unwrap_or(nothing);
        }
        object.texture = self.texture();
        object.labels.clone_from(&self.appearance.labels);
        object.material = self.material();
    }

    pub(super) fn geometry(&self, nothing: BufferHandle) -> Geometry {
        let layout = &self.layout;
        let number = |setting| self.appearance.numbers.float(setting);
        let normals = self.view(BufferRole::Normals).or(self.derived.normals);
        match layout.form {
            Form::Points if self.appearance.is_round(layout) => Geometry::Spheres(world::Spheres {
                vertices: self.vertices(),
                radius: self.radius(),
                radii: self.view(BufferRole::Radii).map(|radii| radii.buffer),
            }),
            Form::Points => Geometry::Points(world::Points {
                vertices: self.vertices(),
                width: number(Setting::PointSize)
                    .unwrap_or_else(|| world::Points::default_width(self.points())),
                is_additive: self.appearance.is_additive == Some(true),
            }),
            Form::Arrows => Geometry::Arrows(world::Arrows {
                vertices: self.vertices(),
                vectors: self.view(BufferRole::Vectors).expect("arrows have them"),
                scale: self.stored_length(Setting::Scale, 1.0),
                radius: self.stored_length(Setting::Radius, 0.0),
            }),
            Form::Segments | Form::Paths | Form::Polyline if self.appearance.is_round(layout) => {
                Geometry::Tubes(world::Tubes { vertices: self.vertices(), radius: self.radius() })
            }
            Form::Segments | Form::Paths | Form::Polyline => Geometry::Lines(world::Lines {
                vertices: self.vertices(),
                width: number(Setting::LineWidth).unwrap_or(world::Lines::DEFAULT_WIDTH),
            }),
            Form::Triangles | Form::Quads => Geometry::Triangles(Triangles {
                vertices: self.vertices(),
                normals,
                uses_all_vertices: false,
            }),
            Form::Grid | Form::Heights => Geometry::Grid(world::Grid {
                positions: self.main(),
                heights: (layout.form == Form::Heights).then(|| self.heights()),
                columns: layout.inner[0] as u32,
                rows: layout.extent(Per::Vertex).rows as u32,
                normals,
            }),
            Form::Field => {
                Geometry::Triangles(self.derived.surface.clone().unwrap_or_else(|| no_triangles(nothing)))
            }
            Form::Image => Geometry::Image(self.image()),
            Form::Volume => Geometry::Volume(self.volume()),
            Form::Splats => Geometry::Splats(self.splats()),
        }
    }

    /// What the drawn radii are multiplied by, in the units of the drawn positions.
    fn radius(&self) -> f64 {
        let scale = self.precision.values(BufferRole::Radii).scale / self.precision.space().vertices.scale;
        scale * self.appearance.numbers.get(Setting::Radius).unwrap_or(1.0)
    }

    /// A setting that is a length, in the units of the drawn positions.
    fn stored_length(&self, setting: Setting, default: f64) -> f64 {
        self.appearance.numbers.get(setting).unwrap_or(default) / self.precision.space().vertices.scale
    }

    /// For points whose size is the default: how many may be in the picture.
    pub(super) fn default_sized_points(&self) -> Option<u64> {
        (self.layout.form == Form::Points && self.appearance.numbers.get(Setting::PointSize).is_none())
            .then(|| self.points())
    }

    fn points(&self) -> u64 {
        let layout = &self.layout;
        let extent = layout.extent(Per::Vertex);
        let is_open =
            extent.reserved.is_some() || layout.is_lent(BufferRole::Main) || layout.has(BufferRole::Count);
        let points = if is_open { extent.capacity } else { extent.rows.max(extent.drawn) };
        let copies = layout.extent(Per::Instance).rows.max(1);
        points as u64 * copies as u64
    }

    fn heights(&self) -> world::Heights {
        let corners = self.appearance.corners().map(|corners| corners.map(|[x, y, _]| [x, y]));
        world::Heights {
            values: self.precision.values(BufferRole::Main),
            unit: self.precision.space().vertices.scale,
            ..world::Heights::new(self.columns_and_rows(), corners)
        }
    }

    fn columns_and_rows(&self) -> [u32; 2] {
        [self.layout.inner[0], self.layout.extent(Per::Vertex).rows].map(|side| side as u32)
    }

    /// By default a cell is a unit square. The first row is at the greatest y.
    fn image(&self) -> world::Image {
        let size = self.columns_and_rows();
        let corners = self.appearance.corners().unwrap_or([[0.0; 3], [size[0], size[1], 0].map(f64::from)]);
        let [low, high] = corners.map(|corner| self.precision.space().vertices.to_stored(corner));
        let is_filtered = self.appearance.is_smooth == Some(true);
        world::Image { size, low: [low[0], high[1]], high: [high[0], low[1]], is_filtered }
    }

    fn vertices(&self) -> Vertices {
        let layout = &self.layout;
        let count = self.count(BufferRole::Count);
        let extent = layout.extent(Per::Vertex);
        let rows = if layout.uses_spare_vertices() { extent.capacity } else { extent.rows };
        let indexed = Count::fixed(rows as u32);
        let (len, indices, primitives) = match (layout.form, self.view(BufferRole::Faces)) {
            (Form::Quads, Some(faces)) => (indexed, Indices::Quads(faces.buffer), count),
            (_, Some(faces)) => (indexed, Indices::List(faces.buffer), count),
            (Form::Paths, None) => {
                let steps = layout.inner[0] as u32;
                (
                    Count::fixed(count.max * steps),
                    Indices::Paths(steps),
                    Count::fixed(count.max * (steps - 1)),
                )
            }
            (Form::Polyline, None) => {
                (count, Indices::Paths(count.max.max(2)), Count::fixed(count.max.saturating_sub(1)))
            }
            (_, None) => (count, Indices::Sequential, count),
        };
        Vertices { positions: self.main(), len, indices, primitives }
    }

    fn count(&self, role: BufferRole) -> Count {
        let extent = self.layout.extent(self.layout.counted_by(role));
        match self.view(role) {
            Some(view) => Count { max: extent.capacity as u32, on_device: Some(view.buffer) },
            None => Count::fixed(extent.drawn as u32),
        }
    }

    fn view(&self, role: BufferRole) -> Option<BufferView> {
        let buffer = self.precision.buffer(role).or(self.buffers[role])?;
        Some(BufferView { buffer, words: self.layout.columns[role]?.words() as u32 })
    }

    fn main(&self) -> BufferView {
        self.view(BufferRole::Main).expect("every object has a main array")
    }

    fn colours(&self, role: BufferRole) -> Option<Colours> {
        let per = self.layout.columns[role]?.per?;
        Some(Colours { view: self.view(role)?, encoding: ColourEncoding::SrgbFloats, per })
    }

    fn texture(&self) -> Option<world::Texture> {
        let rows = self.layout.columns[BufferRole::Texture]?.rows;
        Some(world::Texture {
            uv: self.view(BufferRole::Uv)?,
            texels: self.view(BufferRole::Texture)?,
            encoding: ColourEncoding::SrgbFloats,
            size: [self.layout.texture_columns as u32, rows as u32],
        })
    }

    fn scalars(&self, role: BufferRole) -> Option<Scalars> {
        let range = self.appearance.numbers.vector(Setting::Range);
        Some(Scalars {
            buffer: self.view(role)?.buffer,
            values: self.precision.values(role),
            per: self.layout.columns[role]?.per?,
            map: self.appearance.map.clone().unwrap_or_default().0,
            range: range.map_or(Range::Automatic, |[low, high, _]| Range::Given([low, high])),
            legend: self.appearance.legend.clone(),
        })
    }

    fn material(&self) -> Material {
        let numbers = &self.appearance.numbers;
        let default = Material::default();
        Material {
            colour: numbers.vector(Setting::Colour).map(|srgb| srgb.map(|part| to_linear(part as f32))),
            roughness: numbers.float(Setting::Roughness).unwrap_or(default.roughness),
            metallic: numbers.float(Setting::Metallic).unwrap_or(default.metallic),
            glow: numbers.float(Setting::Glow).unwrap_or(default.glow),
            is_lit: self.appearance.is_lit.unwrap_or(self.layout.form != Form::Volume),
            opacity: numbers.float(Setting::Opacity).unwrap_or(default.opacity),
            uses_alpha: self.appearance.uses_alpha.unwrap_or(default.uses_alpha),
            culls_backs: self.appearance.culls_backs == Some(true),
            ..default
        }
    }
}

/// Stands for an isosurface that is still to be extracted.
fn no_triangles(buffer: BufferHandle) -> Triangles {
    let view = BufferView { buffer, words: 3 };
    let none = Count::fixed(0);
    let vertices = Vertices { positions: view, len: none, indices: Indices::List(buffer), primitives: none };
    Triangles { vertices, normals: Some(view), uses_all_vertices: false }
}
