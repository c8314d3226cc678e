//! What holds for the whole picture: the light, the annotations and the cameras.

use std::ffi::{c_char, c_void};

use cugraft::{Camera, Cameras, ClipPlane, Error, Result, Session, Sky, Up, check_clip_planes, parse_colour};
use cugraft_error::ErrorExt;

use crate::{
    arguments::{self, Growable, choice, non_null, optional_text, read_struct, slice},
    array::{Array, Layout},
    element::{Element, cugraft_type},
    handles::{cugraft_viewer, with_viewer},
    status::{call, cugraft_status},
    viewer::Reading,
};

/// The settings of the whole picture.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cugraft_view {
    /// `sizeof(cugraft_view)`.
    size: usize,
    /// The axis that points up: "y", the default, "z", "-y" or "-z".
    up: *const c_char,
    /// The sky that gives the light, such as "studio".
    sky: *const c_char,
    /// A colour as in CSS, or "transparent", in the sky's place.
    background: *const c_char,
    /// A text at the top of the picture.
    title: *const c_char,
    /// Whether the main light casts shadows.
    shadows: bool,
    /// Whether there is a floor that shows only the shadow. It turns shadows on.
    ground: bool,
    /// Whether creases and hollows are left as light as the rest, which is faster.
    no_occlusion: bool,
    /// Whether surfaces show their edges.
    wireframe: bool,
    /// Whether axes with ticks stand round the geometry.
    axes: bool,
    /// Their names. The defaults are "x", "y" and "z".
    axis_names: [*const c_char; 3],
    /// Six numbers for each plane: a point in it, and the direction of the side that it cuts away.
    clip_planes: *const f64,
    /// How many planes there are, up to 8.
    clip_plane_count: usize,
}

// SAFETY: as it is declared.
unsafe impl Growable for cugraft_view {
    const NAME: &str = "cugraft_view";
}

impl cugraft_view {
    /// All that can be refused is read before anything changes.
    unsafe fn apply(&self, session: &mut Session) -> Result<()> {
        // SAFETY: the caller's pointers are valid.
        unsafe {
            let up = choice("up", self.up, &Up::NAMED)?;
            let sky = choice("sky", self.sky, &Sky::NAMED)?;
            let title = optional_text("title", self.title)?;
            let mut names = ["x", "y", "z"];
            for (name, given) in names.iter_mut().zip(self.axis_names) {
                *name = optional_text("axis_names", given)?.unwrap_or(name);
            }
            let planes =
                slice("clip_planes", self.clip_planes.cast::<[[f64; 3]; 2]>(), self.clip_plane_count)?;
            let planes = Vec::from_iter(planes.iter().map(|&[point, normal]| ClipPlane::new(point, normal)));
            check_clip_planes(&planes, 0)?;
            match optional_text("background", self.background)? {
                Some("transparent") => session.set_transparent_background()?,
                colour => session.set_background(colour.map(parse_colour).transpose()?)?,
            }
            session.set_up(up);
            session.set_sky(sky);
            session.set_title(title.unwrap_or_default());
            session.set_axes(self.axes.then_some(names));
            session.set_shadows(self.shadows || self.ground);
            session.set_ground(self.ground);
            session.set_occlusion(!self.no_occlusion);
            session.set_wireframe(self.wireframe);
            session.set_clip_planes(&planes)
        }
    }
}

/// Replaces all of the picture's settings, from the next frame on. `NULL` gives the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_view(
    viewer: *mut cugraft_viewer,
    view: *const cugraft_view,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_set_view", || unsafe {
        let view = read_struct(view)?;
        with_viewer(viewer, |viewer| Ok(view.apply(viewer.session()?)?))
    })
}

/// A camera that looks at a point.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cugraft_camera {
    /// `sizeof(cugraft_camera)`.
    size: usize,
    /// Where it is.
    position: [f64; 3],
    /// What it looks at.
    target: [f64; 3],
    /// The way towards the top of its picture. The default is the view's `up`.
    up: [f64; 3],
    /// From the bottom of the picture to the top, in degrees. The default is 40.
    fov: f64,
    /// In place of `fov`: parallel rays, and a picture that is so high in the world's units.
    orthographic: f64,
}

// SAFETY: as it is declared.
unsafe impl Growable for cugraft_camera {
    const NAME: &str = "cugraft_camera";
}

impl cugraft_camera {
    fn to_camera(self) -> Result<Camera> {
        let mut camera = Camera::look_at(self.position, self.target);
        if self.up != [0.0; 3] {
            camera = camera.with_up(self.up);
        }
        match (self.fov, self.orthographic) {
            (0.0, 0.0) => Ok(camera),
            (fov, 0.0) => Ok(camera.with_fov(fov as f32)),
            (0.0, height) => Ok(camera.orthographic(height)),
            _ => Err(Error::input("a camera has `fov` or `orthographic`, not both")),
        }
    }
}

/// Sets the camera. With `NULL`, the view is fitted to the geometry afresh, and the user's moves are undone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_camera(
    viewer: *mut cugraft_viewer,
    camera: *const cugraft_camera,
) -> cugraft_status {
    call("cugraft_set_camera", || {
        // SAFETY: the caller's pointer is valid.
        let camera = (!camera.is_null()).then(|| unsafe { read_struct(camera) }?.to_camera()).transpose()?;
        with_viewer(viewer, |viewer| {
            viewer.session()?.set_camera(camera)?;
            if camera.is_none() {
                viewer.presenter()?.reset_view();
            }
            Ok(())
        })
    })
}

/// One calibrated camera or a batch. Matrices are given row by row, on the host or the GPU.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cugraft_cameras {
    /// `sizeof(cugraft_cameras)`.
    size: usize,
    /// How many there are.
    count: usize,
    /// The type of the matrices' numbers, such as `CUGRAFT_FLOAT`.
    r#type: cugraft_type,
    /// Whether `intrinsics` is one matrix for all.
    shares_intrinsics: bool,
    /// Whether the poses take the camera to the world, and not the world to the camera.
    camera_to_world: bool,
    /// Whether a camera has y up and looks along -z. Otherwise it has OpenCV's axes: y down, and z ahead.
    opengl: bool,
    /// A 3 by 3 matrix for each, in pixels. The first pixel's centre is at (0.5, 0.5).
    intrinsics: *const c_void,
    /// A 4 by 4 matrix for each.
    poses: *const c_void,
}

// SAFETY: as it is declared.
unsafe impl Growable for cugraft_cameras {
    const NAME: &str = "cugraft_cameras";
}

impl cugraft_cameras {
    /// The layout of `count` square matrices. One has no axis for the batch.
    fn matrices(&self, side: usize, count: usize) -> Result<Layout> {
        let element = Element::of(self.r#type)?;
        if element.len != 1 {
            return Err(Error::input("the cameras' `type` is that of one number, such as CUGRAFT_FLOAT"));
        }
        Layout::new(element, &[side, side, count][..if count == 1 { 2 } else { 3 }], &[])
    }
}

/// Sets calibrated cameras, whose matrices are copied in stream order. `cugraft_render` then gives a picture for
/// each, and a frame shows the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_cameras(
    viewer: *mut cugraft_viewer,
    cameras: *const cugraft_cameras,
    stream: *mut c_void,
) -> cugraft_status {
    // SAFETY: the caller's pointers are valid.
    call("cugraft_set_cameras", || unsafe {
        let given = read_struct(non_null("cameras", cameras)?.as_ptr())?;
        let stream = arguments::stream(stream);
        let own_intrinsics = if given.shares_intrinsics { 1 } else { given.count };
        with_viewer(viewer, |viewer| {
            let cuda = viewer.cuda.as_ref();
            let intrinsics =
                Array::new("intrinsics", given.intrinsics, given.matrices(3, own_intrinsics)?, cuda)?;
            let poses = Array::new("poses", given.poses, given.matrices(4, given.count)?, cuda)?;
            viewer.session()?.wait_for_stream(stream)?;
            Ok(viewer.read_arrays(Reading::of([&intrinsics, &poses]), stream, |session, cuda| {
                let mut cameras = Cameras::calibrated(
                    intrinsics.source("intrinsics", None, cuda)?,
                    poses.source("poses", None, cuda)?,
                );
                if given.camera_to_world {
                    cameras = cameras.camera_to_world();
                }
                if given.opengl {
                    cameras = cameras.opengl();
                }
                session.set_cameras(&cameras)
            })?)
        })
    })
}
