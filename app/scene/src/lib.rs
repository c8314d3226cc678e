//! Scene files, and the plan and the world that they describe.
//!
//! [`Scene::load`] reads a file (`file`) and the sources and the `data` that it names. [`Blueprint::new`]
//! then gives it meaning, in this order:
//!
//! 1. `implicit` adds what the scene has without declaring it;
//! 2. `lowering` turns its steps into launches, with the names of its `scope`;
//! 3. `compile` builds the kernels. If a struct's layout shows that a draw needs other steps, it starts again;
//! 4. `buffers` and `plan` make the plan, and check each argument against its kernel;
//! 5. `world` turns its draws into objects.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

mod blueprint;
mod bounded;
mod buffer_names;
mod buffers;
mod compile;
mod contents;
mod data;
mod drawn_arrays;
mod encoding;
mod expression;
mod file;
mod growing;
mod implicit;
mod location;
mod lookup;
mod lowering;
mod models;
mod numeric;
mod param;
mod plan;
mod pointer_type;
mod precise;
mod reading;
mod rows;
mod scene;
mod scope;
mod target;
mod template;
mod tuning;
mod usage;
mod volumes;
mod world;

pub use blueprint::Blueprint;
pub use buffers::{Buffers, SceneBuffer};
pub use contents::Contents;
pub use drawn_arrays::{ArrayRole, DrawnArray};
pub use expression::{Inputs, ViewInputs};
pub use file::ParamKind;
pub use growing::GrowingSize;
pub use location::Located;
pub use lookup::{BUILT_IN_PREFIX, built_in, built_in_name};
pub use param::Param;
pub use precise::FileDoubles;
pub use reading::{FileStamp, SourceLog};
pub use scene::{Scene, SceneInternals};
pub use target::{AttachedGraph, BuildTarget};
pub use template::copy_built_in;
pub use tuning::tuned_file;
pub use world::Bindings;
