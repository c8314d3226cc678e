//! The objects that a program adds to a session. All the rules about their shapes, defaults and counts are
//! here, so that a binding to another language needs none.
//!
//! - `builders`, `object`, `arguments`, `names`: what a program describes, and the words for it;
//! - `files`, `keywords`: the objects that a file gives, and their arguments for a binding;
//! - `form`, `values`, `layout`: what the arrays' shapes mean;
//! - `change`: what an insert or an update must write;
//! - `appearance`: the numbers and switches beside the arrays;
//! - `entry`: one live object, and how it appears in the world;
//! - `upload`: makes those writes on the device;
//! - `precision`, `originals`: keep the detail of doubles and wide integers;
//! - `registry`: all of a session's objects, by name;
//! - `view`, `sliders`: the camera and the sky, and the numbers that a window can move.

mod appearance;
mod arguments;
mod builders;
mod change;
mod colours;
mod entry;
mod files;
mod form;
mod in_place;
mod keywords;
mod layout;
mod names;
mod object;
mod originals;
mod precision;
mod registry;
mod sliders;
mod upload;
mod values;
mod view;

pub use builders::{Arrows, Image, Isosurface, Lines, Mesh, Points, Properties, Splats, Volume};
pub use colours::{ColourMap, parse_colour};
pub use entry::ObjectInfo;
pub use keywords::Keyword;
pub use names::{Attribute, ObjectKind, Spelling};
pub use object::Object;
pub use registry::Objects;
pub(crate) use registry::SliderMoves;
pub use sliders::Slider;
pub(crate) use upload::Uploader;
pub use view::check_clip_planes;
