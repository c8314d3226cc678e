//! A scene file as it is written, with the location of every value. `docs/scenes.md` describes the format.

mod argument;
mod calibration;
mod colour;
mod draw;
mod media;
mod mentions;
mod misplaced;
mod node;
mod param;
mod part;
mod scene_file;
mod step;

pub(crate) use calibration::CalibrationSpec;
pub use param::ParamKind;
pub(crate) use {
    argument::{ArgumentExpr, TextureSpec, is_linear},
    colour::parse_css,
    draw::{DrawSpec, InstancesSpec, SPLAT_KEYS, ScalarsSpec, TextureKeys, VOLUME_KEYS, ValueBuffer},
    media::CurveSpec,
    param::ParamSpec,
    part::PartSpec,
    scene_file::{BufferSpec, CameraSpec, DataFile, Define, SceneFile, SizeSpec},
    step::{Conversion, LaunchSpec, LoopBody, NarrowSpec, StepKind, StepSpec, UseSpec},
};
