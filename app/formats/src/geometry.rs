//! A mesh in host memory.

use std::path::Path;

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    file::write_whole,
    gltf::Glb,
    input_files::InputFiles,
    memory,
    mesh::{Mesh, MeshView, with_vertex_colours},
    mesh_file::load_whole_model,
    obj, ply,
};

/// A mesh in host memory. A frame's has the vertices of each draw in turn, in the kernels' coordinates and
/// order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    /// Every vertex. A `float2` has z = 0.
    pub positions: Vec<[f32; 3]>,
    /// The doubles that `positions` were rounded from. Present if the data came with more than floats hold.
    /// Saving writes each of these, unless its float has since been changed.
    pub precise_positions: Option<Vec<[f64; 3]>>,
    /// Present if any draw has normals or is a surface. A surface without them gets the mean of the faces
    /// around each vertex, and other vertices get zeros.
    pub normals: Option<Vec<[f32; 3]>>,
    /// In sRGB. Present if any draw gives colours, unless `face_colours` is. The vertices of other draws are
    /// white.
    pub colours: Option<Vec<[u8; 3]>>,
    /// In sRGB, for each triangle and then for each line. Present if some faces have colours of their own,
    /// and no vertex has. OBJ and GLB files get them on vertices, of which some are then copied.
    pub face_colours: Option<Vec<[u8; 3]>>,
    /// Indices into the vertices. A grid has two triangles for each cell.
    pub triangles: Vec<[u32; 3]>,
    /// Indices into the vertices.
    pub lines: Vec<[u32; 2]>,
    /// The vertices that are drawn as points.
    pub points: Vec<u32>,
    inputs: InputFiles,
    notes: Vec<String>,
}

/// A kind of file that geometry is saved as.
#[derive(Clone, Copy, Debug)]
pub enum MeshFormat {
    /// Binary PLY.
    Ply,
    /// Wavefront OBJ.
    Obj,
    /// Binary glTF.
    Glb,
}

impl MeshFormat {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Ply, Self::Obj, Self::Glb];

    /// Without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Ply => "ply",
            Self::Obj => "obj",
            Self::Glb => "glb",
        }
    }
}

/// Writes a file's bytes.
type Contents<'a> = &'a dyn Fn(&mut dyn std::io::Write) -> std::io::Result<()>;

/// What only cugraft's own crates do with a [`Geometry`].
pub trait GeometryExt {
    /// Sets the files that saving it must not replace.
    fn set_inputs(&mut self, inputs: InputFiles);

    /// Checks that the format can hold it, and then gives `store` the contents of such a file.
    fn encode(&self, format: MeshFormat, store: &mut dyn FnMut(Contents) -> Result<()>) -> Result<()>;
}

#[doc(hidden)]
impl GeometryExt for Geometry {
    fn set_inputs(&mut self, inputs: InputFiles) {
        self.inputs = inputs;
    }

    fn encode(&self, format: MeshFormat, store: &mut dyn FnMut(Contents) -> Result<()>) -> Result<()> {
        let mesh = self.checked()?;
        match format {
            MeshFormat::Ply => store(&|file| ply::write(mesh, file)),
            MeshFormat::Obj => with_vertex_colours(mesh, |mesh| store(&|file| obj::write(mesh, file))),
            MeshFormat::Glb => {
                let glb = with_vertex_colours(mesh, Glb::new)?;
                store(&|file| glb.write(file))
            }
        }
    }
}

impl Geometry {
    /// Reads a PLY, OBJ, glTF, GLB, STL, LAS, LAZ, XYZ, CSV or TSV file. The vertices keep the file's order, and
    /// polygons are cut into triangles.
    ///
    /// It has triangles if the file has faces, or else lines if the file has any, or else a point for each
    /// vertex. It has normals and colours if the file has. A normal is zero where the file gives none.
    ///
    /// A glTF file gives the triangles, lines and points of every instance, in their places. Its materials' colours
    /// go to the vertices, and an OBJ file's to the faces. Textures and transparency are left out, with a note.
    /// Gaussian splats, in a PLY or `.splat` file, give their centres and colours.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (mut model, notes) = load_whole_model(path)?;
        let geometry = model.take_mesh().and_then(|mesh| Self::of_mesh(mesh, notes));
        geometry.map_err(|error| error.context(format!("cannot read {}", path.display())))
    }

    fn of_mesh(mesh: Mesh, notes: Vec<String>) -> Result<Self> {
        let is_by_face = mesh.is_coloured_by_face();
        let words = if is_by_face { &mesh.face_colours } else { &mesh.colours };
        let mut bytes = Vec::new();
        memory::reserve(&mut bytes, words.len())?;
        bytes.extend(words.iter().map(|word| [0, 8, 16].map(|shift| (word >> shift) as u8)));
        let bytes = Some(bytes).filter(|bytes| !bytes.is_empty());
        let (colours, face_colours) = if is_by_face { (None, bytes) } else { (bytes, None) };
        let mut points = mesh.points;
        if mesh.triangles.is_empty() && mesh.lines.is_empty() && points.is_empty() {
            memory::reserve(&mut points, mesh.positions.len())?;
            points.extend((0..=u32::MAX).take(mesh.positions.len()));
        }
        Ok(Self {
            notes,
            positions: mesh.positions,
            precise_positions: Some(mesh.precise_positions).filter(|positions| !positions.is_empty()),
            normals: Some(mesh.normals).filter(|normals| !normals.is_empty()),
            colours,
            face_colours,
            triangles: mesh.triangles,
            lines: mesh.lines,
            points,
            inputs: InputFiles::default(),
        })
    }

    /// What was wrong in the file that it was [loaded](Self::load) from, though that could be read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Saves it as little-endian binary PLY, with a `face` for each triangle and an `edge` for each
    /// line. A file already there is replaced only once the new one is whole.
    pub fn save_ply(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save(MeshFormat::Ply, path.as_ref())
    }

    /// Saves it as an OBJ file, with each vertex's sRGB colour after its position. A file already there is
    /// replaced only once the new one is whole.
    pub fn save_obj(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save(MeshFormat::Obj, path.as_ref())
    }

    /// Saves it as a GLB file: one mesh, with a part each for its triangles, lines and points. A file already
    /// there is replaced only once the new one is whole.
    pub fn save_glb(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save(MeshFormat::Glb, path.as_ref())
    }

    fn save(&self, format: MeshFormat, path: &Path) -> Result<()> {
        self.encode(format, &mut |contents| write_whole(path, &self.inputs, contents))
    }

    /// Its fields are public, so a program may have left them at odds.
    fn checked(&self) -> Result<MeshView<'_>> {
        let lengths = [self.normals.as_ref().map(Vec::len), self.colours.as_ref().map(Vec::len)];
        let mut indices =
            self.triangles.as_flattened().iter().chain(self.lines.as_flattened()).chain(&self.points);
        let problem = if lengths.into_iter().flatten().any(|length| length != self.positions.len()) {
            "it needs as many normals and colours as positions"
        } else if self
            .face_colours
            .as_ref()
            .is_some_and(|it| it.len() != self.triangles.len() + self.lines.len())
        {
            "it needs as many `face_colours` as triangles and lines"
        } else if indices.any(|&index| index as usize >= self.positions.len()) {
            "it has an index past its last vertex"
        } else {
            return Ok(MeshView {
                positions: &self.positions,
                precise_positions: self.precise_positions.as_deref(),
                normals: self.normals.as_deref(),
                colours: self.colours.as_deref(),
                face_colours: self.face_colours.as_deref(),
                triangles: &self.triangles,
                lines: &self.lines,
                points: &self.points,
            });
        };
        Err(Error::input(format!("cannot save the geometry: {problem}")))
    }
}
