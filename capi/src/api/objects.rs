//! Adding and removing objects, and giving them arrays.

use std::{
    ffi::{c_char, c_uint, c_void},
    mem::MaybeUninit,
    ptr,
};

use cugraft::{Attribute, Error, Number, Object, ObjectKind, Properties, Result};
use cugraft_error::ErrorExt;

use crate::{
    arguments::{self, Enum, checked, non_null, path, slice, text},
    array::{Array, Layout},
    element::{Element, cugraft_type},
    handles::{self, cugraft_object, cugraft_viewer, with_object, with_viewer},
    object::{PendingObject, SPELLING},
    status::{Outcome, call, cugraft_status},
    viewer::Viewer,
};

/// What an object is.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum cugraft_kind {
    /// Points, or with a radius spheres.
    CUGRAFT_POINTS,
    /// Segments between pairs of vertices or, with no faces, paths. A radius makes them tubes.
    CUGRAFT_LINES,
    /// An arrow from each vertex.
    CUGRAFT_ARROWS,
    /// Triangles, quads, a grid of vertices or a grid of heights.
    CUGRAFT_MESH,
    /// The surface at which a field has its level.
    CUGRAFT_ISOSURFACE,
    /// A flat picture of cells.
    CUGRAFT_IMAGE,
    /// A field that gives off its colours, and absorbs what is behind.
    CUGRAFT_VOLUME,
    /// A 3D Gaussian at each vertex.
    CUGRAFT_SPLATS,
}

// SAFETY: as it is declared.
unsafe impl Enum for cugraft_kind {
    const NAME: &str = "cugraft_kind";
    const LAST: c_uint = Self::CUGRAFT_SPLATS as c_uint;
}

impl From<cugraft_kind> for ObjectKind {
    fn from(kind: cugraft_kind) -> Self {
        use cugraft_kind::*;
        match kind {
            CUGRAFT_POINTS => Self::Points,
            CUGRAFT_LINES => Self::Lines,
            CUGRAFT_ARROWS => Self::Arrows,
            CUGRAFT_MESH => Self::Mesh,
            CUGRAFT_ISOSURFACE => Self::Isosurface,
            CUGRAFT_IMAGE => Self::Image,
            CUGRAFT_VOLUME => Self::Volume,
            CUGRAFT_SPLATS => Self::Splats,
        }
    }
}

/// One of an object's arrays.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum cugraft_attribute {
    /// Positions, of 2 or 3 numbers. As a 2D grid they are a mesh's, or paths along x.
    CUGRAFT_VERTICES,
    /// The indices of segments, triangles or quads. Single integers are a list of their corners, but not of quads'.
    CUGRAFT_FACES,
    /// A direction for each of a mesh's vertices.
    CUGRAFT_NORMALS,
    /// A radius for each point, which makes it a sphere.
    CUGRAFT_RADII,
    /// From each arrow's tail to its tip.
    CUGRAFT_VECTORS,
    /// A place in the texture for each vertex: from 0 to 1 across it, and then up it.
    CUGRAFT_UV,
    /// A 2D grid of colours on a mesh, with the first row at the top.
    CUGRAFT_TEXTURE,
    /// sRGB colours of 3 or 4 numbers for each vertex, face or pose, as their count says. A volume's are a 3D grid.
    CUGRAFT_COLORS,
    /// Likewise numbers, which are shown through the colour map. An isosurface's are a second 3D grid.
    CUGRAFT_SCALARS,
    /// A colour for each vertex.
    CUGRAFT_VERTEX_COLORS,
    /// A scalar for each vertex.
    CUGRAFT_VERTEX_SCALARS,
    /// A colour for each face, segment or path.
    CUGRAFT_FACE_COLORS,
    /// A scalar for each face, segment or path.
    CUGRAFT_FACE_SCALARS,
    /// A colour for each pose.
    CUGRAFT_INSTANCE_COLORS,
    /// A scalar for each pose.
    CUGRAFT_INSTANCE_SCALARS,
    /// Draws a copy at each position, `CUGRAFT_POSE` or matrix. As a 2D grid, camera y sees row y.
    CUGRAFT_POSES,
    /// An integer for each pose, which a picture's `ids` have.
    CUGRAFT_IDS,
    /// A 2D grid of numbers, in place of a mesh's vertices.
    CUGRAFT_HEIGHTS,
    /// The 3D grid of an isosurface's or a volume's samples. A volume's may be colours of 3 or 4 numbers.
    CUGRAFT_FIELD,
    /// The 2D grid of an image's scalars or colours, with the first row at the top. Messages call it `image`.
    CUGRAFT_CELLS,
    /// One integer, which may be on the GPU: how many points or faces are drawn. Setting those again undoes it.
    CUGRAFT_COUNT,
    /// Likewise for poses.
    CUGRAFT_INSTANCE_COUNT,
    /// Each splat's rotation: four numbers in the order w, x, y, z, of any length but 0.
    CUGRAFT_QUATERNIONS,
    /// Each splat's three standard deviations.
    CUGRAFT_SCALES,
    /// Each splat's opacity, from 0 to 1.
    CUGRAFT_OPACITIES,
    /// In place of splats' colours, a 2D grid of red, green and blue: 1, 4, 9 or 16 spherical harmonics along x, and
    /// the splats along y.
    CUGRAFT_HARMONICS,
}

// SAFETY: as it is declared.
unsafe impl Enum for cugraft_attribute {
    const NAME: &str = "cugraft_attribute";
    const LAST: c_uint = Self::CUGRAFT_HARMONICS as c_uint;
}

impl From<cugraft_attribute> for Attribute {
    fn from(attribute: cugraft_attribute) -> Self {
        use cugraft_attribute::*;
        match attribute {
            CUGRAFT_VERTICES => Self::Vertices,
            CUGRAFT_FACES => Self::Faces,
            CUGRAFT_NORMALS => Self::Normals,
            CUGRAFT_RADII => Self::Radii,
            CUGRAFT_VECTORS => Self::Vectors,
            CUGRAFT_UV => Self::Uv,
            CUGRAFT_TEXTURE => Self::Texture,
            CUGRAFT_COLORS => Self::Colours,
            CUGRAFT_SCALARS => Self::Scalars,
            CUGRAFT_VERTEX_COLORS => Self::VertexColours,
            CUGRAFT_VERTEX_SCALARS => Self::VertexScalars,
            CUGRAFT_FACE_COLORS => Self::FaceColours,
            CUGRAFT_FACE_SCALARS => Self::FaceScalars,
            CUGRAFT_INSTANCE_COLORS => Self::InstanceColours,
            CUGRAFT_INSTANCE_SCALARS => Self::InstanceScalars,
            CUGRAFT_POSES => Self::Poses,
            CUGRAFT_IDS => Self::Ids,
            CUGRAFT_HEIGHTS => Self::Heights,
            CUGRAFT_FIELD => Self::Field,
            CUGRAFT_CELLS => Self::Image,
            CUGRAFT_COUNT => Self::Count,
            CUGRAFT_INSTANCE_COUNT => Self::InstanceCount,
            CUGRAFT_QUATERNIONS => Self::Quaternions,
            CUGRAFT_SCALES => Self::Scales,
            CUGRAFT_OPACITIES => Self::Opacities,
            CUGRAFT_HARMONICS => Self::Harmonics,
        }
    }
}

/// Adds an object, which is drawn once it has arrays. It replaces any of the same name, whose handle is then stale.
/// After a failure `*object` is `NULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_add(
    viewer: *mut cugraft_viewer,
    kind: MaybeUninit<cugraft_kind>,
    name: *const c_char,
    object: *mut *mut cugraft_object,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_add", || unsafe {
        let output = non_null("object", object)?;
        output.write(ptr::null_mut());
        let (kind, name) = (checked(kind)?, object_name(name)?);
        with_viewer(viewer, |own| {
            remove_namesake(own, name)?;
            output.write(register(viewer, own, PendingObject::new(name, kind.into())));
            Ok(())
        })
    })
}

/// As `cugraft_add`, for the mesh, points, splats or volume in a PLY, OBJ, STL, glTF, LAS, CSV, `.splat`, `.npy` or
/// NIfTI file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_add_file(
    viewer: *mut cugraft_viewer,
    file: *const c_char,
    name: *const c_char,
    object: *mut *mut cugraft_object,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_add_file", || unsafe {
        let output = non_null("object", object)?;
        output.write(ptr::null_mut());
        let (file, name) = (path("file", file)?, object_name(name)?);
        with_viewer(viewer, |own| {
            let loaded = Object::load(file)?.with(Properties::new().spelling(SPELLING).sliders(true));
            let pending = PendingObject::new(name, loaded.kind());
            own.add_notes(loaded.notes().to_vec());
            remove_namesake(own, name)?;
            own.session()?.insert(name, loaded)?;
            output.write(register(viewer, own, pending));
            Ok(())
        })
    })
}

unsafe fn object_name<'a>(name: *const c_char) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    Some(unsafe { text("name", name) }?)
        .filter(|it| !it.is_empty())
        .ok_or_else(|| Error::input("`name` is empty"))
}

fn register(handle: *mut cugraft_viewer, viewer: &mut Viewer, object: PendingObject) -> *mut cugraft_object {
    let id = handles::add_object(handle);
    viewer.add(id, object);
    id as _
}

fn remove_namesake(viewer: &mut Viewer, name: &str) -> Outcome {
    viewer.id_of(name).map_or(Ok(()), |id| remove(viewer, id))
}

fn remove(viewer: &mut Viewer, id: usize) -> Outcome {
    handles::remove_object(id);
    Ok(viewer.remove(id)?)
}

/// Takes an object out, and frees the memory that it has lent.
#[unsafe(no_mangle)]
pub extern "C" fn cugraft_remove(object: *mut cugraft_object) -> cugraft_status {
    call("cugraft_remove", || with_object(object, remove))
}

/// Gives an object `count` elements, each `stride` bytes after the last. A stride of 0 means no gaps.
///
/// Ordinary host memory is copied now. Memory that CUDA knows is copied once, in stream order, by the next call that
/// draws or lends. So set an array again whenever it has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set(
    object: *mut cugraft_object,
    attribute: MaybeUninit<cugraft_attribute>,
    data: *const c_void,
    r#type: cugraft_type,
    count: usize,
    stride: usize,
) -> cugraft_status {
    // SAFETY: the caller's pointer is valid.
    call("cugraft_set", || unsafe {
        set_array(
            object,
            checked(attribute)?.into(),
            data,
            Layout::new(Element::of(r#type)?, &[count], &[stride])?,
        )
    })
}

/// As `cugraft_set`, for a grid of up to three `axes`. `sizes` has the elements along x, y and z, and `strides` the
/// bytes between them. With `NULL` or a stride of 0, x runs fastest and there are no gaps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_grid(
    object: *mut cugraft_object,
    attribute: MaybeUninit<cugraft_attribute>,
    data: *const c_void,
    r#type: cugraft_type,
    axes: usize,
    sizes: *const usize,
    strides: *const usize,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_set_grid", || unsafe {
        set_array(object, checked(attribute)?.into(), data, grid_layout(r#type, axes, sizes, strides)?)
    })
}

unsafe fn grid_layout(
    code: cugraft_type,
    axes: usize,
    sizes: *const usize,
    strides: *const usize,
) -> Result<Layout> {
    if !(1..=Layout::MAX_AXES).contains(&axes) {
        return Err(Error::input(format!("`axes` must be 1, 2 or 3, not {axes}")));
    }
    let given_strides = if strides.is_null() { 0 } else { axes };
    // SAFETY: the caller's promise.
    unsafe {
        Layout::new(
            Element::of(code)?,
            slice("sizes", sizes, axes)?,
            slice("strides", strides, given_strides)?,
        )
    }
}

unsafe fn set_array(
    object: *mut cugraft_object,
    attribute: Attribute,
    data: *const c_void,
    layout: Layout,
) -> Outcome {
    layout.check_grid(attribute)?;
    with_object(object, |viewer, id| {
        // SAFETY: the caller's promise.
        let array = unsafe { Array::new(attribute.name(SPELLING), data, layout, viewer.cuda.as_ref()) };
        let object = viewer.object(id);
        let array = array.map_err(|error| error.context(format_args!("object `{}`", object.name)))?;
        object.set_array(attribute, array);
        Ok(())
    })
}

/// As `cugraft_set_grid`, with zeros. They make room for `cugraft_lend`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_zeros(
    object: *mut cugraft_object,
    attribute: MaybeUninit<cugraft_attribute>,
    r#type: cugraft_type,
    axes: usize,
    sizes: *const usize,
) -> cugraft_status {
    call("cugraft_set_zeros", || {
        // SAFETY: the caller's pointer is valid.
        let layout = unsafe { grid_layout(r#type, axes, sizes, ptr::null()) }?;
        let attribute = checked(attribute)?.into();
        layout.check_grid(attribute)?;
        with_object(object, |viewer, id| {
            viewer.object(id).set_zeros(attribute, layout);
            Ok(())
        })
    })
}

/// Gives the memory that an array is drawn from, with the values that were set, for `stream` to write between frames.
/// First set all of the object's arrays. A count needs none. `count` gets the number of elements, and may be `NULL`.
///
/// The memory holds floats, or ints for faces, ids and counts, with no gaps and x running fastest. `type` must say so.
/// It never grows or moves, and lasts as long as the object. Where the CPU draws, it is on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_lend(
    object: *mut cugraft_object,
    attribute: MaybeUninit<cugraft_attribute>,
    r#type: cugraft_type,
    stream: *mut c_void,
    data: *mut *mut c_void,
    count: *mut usize,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_lend", || unsafe {
        let output = non_null("data", data)?;
        output.write(ptr::null_mut());
        let (attribute, element) = (checked(attribute)?.into(), Element::of(r#type)?);
        with_object(object, |viewer, id| {
            let check = |shape: &[usize]| check_lent_type(attribute, shape, element);
            let array = viewer.lend(id, attribute, arguments::stream(stream), check)?;
            output.write(array.address() as *mut c_void);
            if let Some(count) = count.as_mut() {
                *count = array.shape().iter().product::<usize>() / element.len;
            }
            Ok(())
        })
    })
}

/// Fails unless the lent memory of an array with this shape has such elements.
fn check_lent_type(attribute: Attribute, shape: &[usize], element: Element) -> Result<()> {
    use Attribute::*;
    let number =
        if matches!(attribute, Faces | Ids | Count | InstanceCount) { Number::I32 } else { Number::F32 };
    let len = match (attribute, shape) {
        (Radii | Scalars | VertexScalars | FaceScalars | InstanceScalars | Opacities, _) => 1,
        (Ids | Count | InstanceCount | Heights, _) | (Image, [_, _]) | (Field, [_, _, _]) => 1,
        (Poses, [.., 4, 4]) => 16,
        _ => shape.last().copied().unwrap_or(1),
    };
    // Kernels count in unsigned ints as often as not, and take faces as a list of corners.
    let suits_number = element.number == number || number == Number::I32 && element.number == Number::U32;
    let suits_len = element.len == len || attribute == Faces && element.len == 1;
    if suits_number && suits_len && !element.is_by_columns {
        return Ok(());
    }
    let order = if len == 16 { ", row by row" } else { "" };
    Err(Error::input(format!(
        "`{}` is lent as {len} × {}{order}, and `type` is {} × {}",
        attribute.name(SPELLING),
        number.name(),
        element.len,
        element.number.name()
    )))
}

/// Gives the number that a picture's `ids` have for an object with no `CUGRAFT_IDS`, or -1 until it has been drawn.
/// Removing another object may change it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_get_id(object: *mut cugraft_object, id: *mut i32) -> cugraft_status {
    call("cugraft_get_id", || {
        let output = non_null("id", id)?;
        with_object(object, |viewer, id| {
            let names = viewer.session()?.object_names();
            let place = names.iter().position(|name| *name == viewer.object(id).name);
            // SAFETY: the caller's pointer is valid.
            unsafe { output.write(place.map_or(-1, |place| place as i32)) };
            Ok(())
        })
    })
}
