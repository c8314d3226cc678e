//! Cameras as arrays, before any is copied.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::PoseConvention;

use super::camera::{Camera, pose_name};
use crate::arrays::Source;

/// The passes number a batch's views in 32 bits, with room to spare.
const MAX_CAMERAS: usize = 1 << 24;

/// Cameras whose numbers are arrays, on the host or on a GPU. An array with a further first axis has a value for
/// each camera of a batch, and one without it serves them all. [`Camera`] says what the numbers mean.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cameras<'a> {
    /// K and the pose; or the position, the target, up and the lens.
    arrays: [Option<Source<'a>>; 4],
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Calibrated(PoseConvention),
    Aimed { is_orthographic: bool },
}

/// One of the arrays, checked.
#[derive(Clone, Copy)]
pub(super) struct Part<'s, 'a> {
    pub(super) source: &'s Source<'a>,
    /// The numbers that each camera takes from it.
    pub(super) numbers: usize,
    pub(super) is_batched: bool,
}

/// What some cameras come to.
pub(crate) enum Resolved<'s, 'a> {
    OnHost(Camera),
    OnDevice(Checked<'s, 'a>),
}

pub(crate) struct Checked<'s, 'a> {
    pub(super) parts: [Option<Part<'s, 'a>>; 4],
    pub(super) form: Form,
    /// `None` for one camera with no such axis.
    pub(super) count: Option<usize>,
}

impl<'a> Cameras<'a> {
    /// From `k` of shape (3, 3), and a pose of shape (4, 4) or (3, 4) that takes the world to the camera.
    pub fn calibrated(k: impl Into<Source<'a>>, world_to_camera: impl Into<Source<'a>>) -> Self {
        let arrays = [Some(k.into()), Some(world_to_camera.into()), None, None];
        Self { arrays, form: Form::Calibrated(PoseConvention::default()) }
    }

    /// Says that the poses of calibrated cameras take the camera to the world.
    pub fn camera_to_world(self) -> Self {
        self.with_convention(|it| PoseConvention { is_camera_to_world: true, ..it })
    }

    /// Says that calibrated cameras have OpenGL's axes: y is up, and they look along -z.
    pub fn opengl(self) -> Self {
        self.with_convention(|it| PoseConvention { is_opengl: true, ..it })
    }

    fn with_convention(mut self, change: impl FnOnce(PoseConvention) -> PoseConvention) -> Self {
        if let Form::Calibrated(convention) = &mut self.form {
            *convention = change(*convention);
        }
        self
    }

    /// From positions and targets of shape (3,).
    pub fn look_at(position: impl Into<Source<'a>>, target: impl Into<Source<'a>>) -> Self {
        Self {
            arrays: [Some(position.into()), Some(target.into()), None, None],
            form: Form::Aimed { is_orthographic: false },
        }
    }

    /// As [`Camera::with_up`], for cameras from [`Self::look_at`].
    pub fn with_up(mut self, up: impl Into<Source<'a>>) -> Self {
        self.arrays[2] = Some(up.into());
        self
    }

    /// As [`Camera::with_fov`], likewise.
    pub fn with_fov(self, fov: impl Into<Source<'a>>) -> Self {
        self.with_lens(fov.into(), false)
    }

    /// As [`Camera::orthographic`], likewise.
    pub fn orthographic(self, height: impl Into<Source<'a>>) -> Self {
        self.with_lens(height.into(), true)
    }

    fn with_lens(mut self, lens: Source<'a>, is_orthographic: bool) -> Self {
        self.arrays[3] = Some(lens);
        if let Form::Aimed { .. } = self.form {
            self.form = Form::Aimed { is_orthographic };
        }
        self
    }

    /// Each array's name, and the shapes that one camera's part of it may have.
    fn expected(&self) -> Vec<(&'static str, &'static [&'static [usize]])> {
        match self.form {
            Form::Calibrated(convention) => {
                vec![("K", &[&[3, 3]]), (pose_name(convention), &[&[4, 4], &[3, 4]])]
            }
            Form::Aimed { is_orthographic } => {
                let lens = if is_orthographic { "orthographic" } else { "fov" };
                vec![("position", &[&[3]]), ("target", &[&[3]]), ("up", &[&[3]]), (lens, &[&[]])]
            }
        }
    }

    /// Fails where [`Session::set_cameras`](crate::Session::set_cameras) would for these arrays.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        self.resolve().map(drop)
    }

    /// Checks the shapes, and the numbers of each camera that is all on the host.
    pub(crate) fn resolve(&self) -> Result<Resolved<'_, 'a>> {
        let expected = self.expected();
        if self.arrays[expected.len()..].iter().any(Option::is_some) {
            return Err(Error::input("calibrated cameras take no `up`, `fov` or `orthographic`"));
        }
        let mut checked = Checked { parts: [None; 4], form: self.form, count: None };
        let mut leader = "";
        for ((part, source), (name, shapes)) in checked.parts.iter_mut().zip(&self.arrays).zip(expected) {
            let Some(source) = source else { continue };
            let shape = source.shape();
            let is_batched = !shapes.contains(&shape);
            let own = shape.get(usize::from(is_batched)..).filter(|own| shapes.contains(own)).ok_or_else(|| {
                let wanted = shapes[0];
                Error::input(format!("`{name}` must have shape {wanted:?}, or a further first axis for a batch, not {shape:?}"))
            })?;
            *part = Some(Part { source, numbers: own.iter().product(), is_batched });
            match (is_batched.then(|| shape[0]), checked.count) {
                (Some(own), _) if !(1..=MAX_CAMERAS).contains(&own) => {
                    return Err(Error::input(format!(
                        "a batch has 1 to {MAX_CAMERAS} cameras, and `{name}` has {own}"
                    )));
                }
                (Some(own), Some(count)) if own != count => {
                    return Err(Error::input(format!(
                        "`{name}` has {own} cameras, and `{leader}` has {count}"
                    )));
                }
                (Some(own), None) => {
                    checked.count = Some(own);
                    leader = name;
                }
                _ => {}
            }
        }
        for index in 0..checked.count.unwrap_or(1) {
            let Some(camera) = checked.on_host(index) else { break };
            let camera = camera.and_then(|camera| camera.check().map(|()| camera));
            if checked.count.is_none() {
                return camera.map(Resolved::OnHost);
            }
            camera.map_err(|error| error.context(format_args!("camera {index}")))?;
        }
        Ok(Resolved::OnDevice(checked))
    }
}

impl Checked<'_, '_> {
    /// `None` if the host cannot read all its numbers.
    fn on_host(&self, index: usize) -> Option<Result<Camera>> {
        let mut numbers = [[0.0; 16]; 4];
        // A pose may lack its last row.
        numbers[1][15] = 1.0;
        for (to, part) in numbers.iter_mut().zip(self.parts) {
            let Some(Part { source, numbers, is_batched }) = part else { continue };
            let first = if is_batched { index * numbers } else { 0 };
            for (place, number) in to[..numbers].iter_mut().enumerate() {
                *number = source.host_value((first + place) as u64)?;
            }
        }
        let vector = |part: usize| [0, 1, 2].map(|axis| numbers[part][axis]);
        Some(match self.form {
            Form::Calibrated(convention) => {
                let k = [0, 1, 2].map(|row| [0, 1, 2].map(|column| numbers[0][3 * row + column]));
                let pose = [0, 1, 2, 3].map(|row| [0, 1, 2, 3].map(|column| numbers[1][4 * row + column]));
                Camera::from_matrices(k, pose, convention)
            }
            Form::Aimed { is_orthographic } => {
                let camera = Camera::look_at(vector(0), vector(1));
                let camera = if self.parts[2].is_some() { camera.with_up(vector(2)) } else { camera };
                Ok(match self.parts[3] {
                    Some(_) if is_orthographic => camera.orthographic(numbers[3][0]),
                    Some(_) => camera.with_fov(numbers[3][0] as f32),
                    None => camera,
                })
            }
        })
    }
}
