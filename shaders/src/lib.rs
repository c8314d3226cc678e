//! cugraft's shaders as SPIR-V and as CUDA C++, and the structs that they read.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

mod compute;
mod pruning;

pub use compute::{ComputeShader, WIDTH_CONSTANT};
pub use pruning::pruned;

macro_rules! shared_constants {
    ($($(#[$doc:meta])* $name:ident = $value:literal;)*) => {$($(#[$doc])* pub const $name: u32 = $value;)*};
}

macro_rules! rust_type {
    (uint) => {
        u32
    };
    (int) => {
        i32
    };
    (uvec3) => {
        [u32; 3]
    };
    (float) => {
        f32
    };
    (uvec2) => {
        [u32; 2]
    };
    (vec2) => {
        [f32; 2]
    };
    (vec3) => {
        [f32; 3]
    };
    (vec4) => {
        [f32; 4]
    };
    (mat4) => {
        [f32; 16]
    };
    (address) => {
        [u32; 2]
    };
    ($shared:ident) => {
        $shared
    };
}

macro_rules! shared_structs {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ident,)* })*) => {$(
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $($(#[$field_doc])* pub $field: rust_type!($kind),)* }

        impl $name {
            /// Its definition in GLSL. With names for the fields' types, that is C++ too.
            pub const DEFINITION: &str = concat!(
                "struct ", stringify!($name), " {\n", $(stringify!($kind), " ", stringify!($field), ";\n",)* "};\n"
            );
        }
    )*};
}

include!("layout.rs");
include!("media_layout.rs");
include!("annotation_layout.rs");

/// A device address as shaders take it, which needs no 64-bit integers.
pub fn address(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

macro_rules! compute_shaders {
    ($($(#[$doc:meta])* $name:ident = $file:literal;)*) => {
        $(
            $(#[$doc])*
            pub static $name: ComputeShader = ComputeShader {
                name: $file,
                spirv: &include!(concat!(env!("OUT_DIR"), "/", $file, ".comp.rs")),
                lowered: include_str!(concat!(env!("OUT_DIR"), "/", $file, ".comp.cu")),
                workgroup: include!(concat!(env!("OUT_DIR"), "/", $file, ".comp.size")),
            };
        )*

        /// Every shader that has both forms.
        pub static COMPUTE_SHADERS: &[&ComputeShader] = &[$(&$name),*];
    };
}

macro_rules! hardware_shaders {
    ($($(#[$doc:meta])* $name:ident = $file:literal;)*) => {$(
        $(#[$doc])*
        pub const $name: &[u32] = &include!(concat!(env!("OUT_DIR"), "/", $file, ".rs"));
    )*};
}

compute_shaders! {
    /// Fits the bounds, and starts the count of the frame's work. One workgroup does it all.
    PREPARE_COMPUTE = "prepare";
    /// Gathers one draw's bounds, and draws nothing.
    SURVEY_COMPUTE = "survey";
    /// Fits the bounds to what a survey has gathered.
    REFIT_COMPUTE = "refit";
    /// Finds an automatic range of scalars.
    SCALAR_RANGE_COMPUTE = "scalar_range";
    /// Makes two levels of an image's pyramid.
    PYRAMID_COMPUTE = "pyramid";
    /// The compute rasteriser: fills one draw's small triangles, and queues the others.
    SMALL_TRIANGLES_COMPUTE = "small_triangles";
    /// Likewise for the instances of a small mesh, with a workgroup on each.
    INSTANCED_TRIANGLES_COMPUTE = "instanced_triangles";
    /// Counts the pixels that one draw's shapes cover.
    MEASURE_COMPUTE = "measure";
    /// Clips and fills the queued triangles.
    LARGE_TRIANGLES_COMPUTE = "large_triangles";
    /// Fills spheres.
    SPHERES_COMPUTE = "spheres";
    /// Fills points.
    SOLID_POINTS_COMPUTE = "solid_points";
    /// Makes one level of a texture's mipmap.
    MIPMAP_COMPUTE = "mipmap";
    /// Fills tubes or arrows.
    RODS_COMPUTE = "rods";
    /// This and the next four are the rasterisers that also read colours, for what is transparent.
    SMALL_TRIANGLES_COLOURED_COMPUTE = "small_triangles_coloured";
    /// For the queued triangles.
    LARGE_TRIANGLES_COLOURED_COMPUTE = "large_triangles_coloured";
    /// For spheres.
    SPHERES_COLOURED_COMPUTE = "spheres_coloured";
    /// For points.
    SOLID_POINTS_COLOURED_COMPUTE = "solid_points_coloured";
    /// For tubes and arrows.
    RODS_COLOURED_COMPUTE = "rods_coloured";
    /// Readies the queue and a destination for the rasterisers.
    CLEAR_COMPUTE = "clear";
    /// Finds how far ahead each pixel's surface is.
    DISTANCES_COMPUTE = "distances";
    /// Fits the main light's views to the geometry.
    AIM_LIGHT_COMPUTE = "aim_light";
    /// Finds how much light does not reach each pixel.
    OCCLUSION_COMPUTE = "occlusion";
    /// Shades and blends the transparent layers.
    BLEND_COMPUTE = "blend";
    /// Chooses whether a volume is copied into bricks.
    PROBE_VOLUME_COMPUTE = "probe_volume";
    /// Finds the range of each block of a volume, and copies its samples into bricks.
    SCAN_VOLUME_COMPUTE = "scan_volume";
    /// Finds the blocks of a volume that rays may skip.
    OCCUPANCY_COMPUTE = "occupancy";
    /// Finds the light that reaches each part of a volume.
    LIGHT_VOLUME_COMPUTE = "light_volume";
    /// Counts a volume's scalars for the overlay.
    HISTOGRAM_COMPUTE = "histogram";
    /// Finds each splat's ellipse, colour and depth.
    PROJECT_SPLATS_COMPUTE = "project_splats";
    /// Counts each chunk's splats of each digit or bin.
    COUNT_SPLATS_COMPUTE = "count_splats";
    /// Turns those counts into offsets.
    OFFSET_SPLATS_COMPUTE = "offset_splats";
    /// Sorts the splats by one digit of their depths.
    SORT_SPLATS_COMPUTE = "sort_splats";
    /// Lists the sorted splats that touch each bin of the picture.
    BIN_SPLATS_COMPUTE = "bin_splats";
    /// Blends volumes and splats with the transparent layers.
    COMPOSITE_COMPUTE = "composite";
    /// Finds the depths behind which points are hidden.
    FARTHEST_COMPUTE = "farthest";
    /// Sums the light of additive points.
    ADDITIVE_POINTS_COMPUTE = "additive_points";
    /// Likewise, without 64-bit atomics.
    ADDITIVE_POINTS_32_COMPUTE = "additive_points_32";
    /// Makes the picture from what those left.
    SHADE_COMPUTE = "shade";
    /// Blends the overlay over a picture.
    OVERLAY_COMPUTE = "overlay";
    /// Writes the depth, the normal and the id at each pixel's centre.
    OUTPUTS_COMPUTE = "outputs";
    /// Gives samples to other processes, or takes theirs.
    JOIN_COMPUTE = "join";
    /// Halves or enlarges a level of the bloom.
    BLOOM_COMPUTE = "bloom";
    /// Makes the picture from linear light and its bloom.
    DEVELOP_COMPUTE = "develop";
    /// Makes the marks of the legends.
    LEGENDS_COMPUTE = "legends";
    /// Makes those of the axes.
    AXES_COMPUTE = "axes";
    /// Makes those of the title and the labels.
    LABELS_COMPUTE = "labels";
    /// Notes which marks touch each tile.
    BIN_MARKS_COMPUTE = "bin_marks";
    /// Blends the marks over the picture.
    PAINT_MARKS_COMPUTE = "paint_marks";
    /// Copies words.
    COPY_COMPUTE = "copy";
}

hardware_shaders! {
    /// The hardware rasteriser: finds the most pieces that clipping makes of a triangle of one draw.
    COUNT_PIECES_COMPUTE = "count_pieces.comp";
    /// Writes each draw's indirect command.
    COMMANDS_COMPUTE = "commands.comp";
    /// Checks and clips triangles, grids and lines.
    TRIANGLES_VERTEX = "triangles.vert";
    /// Writes a triangle's number.
    TRIANGLES_FRAGMENT = "triangles.frag";
    /// Covers each solid point with a triangle.
    POINTS_VERTEX = "points.vert";
    /// Writes a point's number inside its disc.
    POINTS_FRAGMENT = "points.frag";
    /// Covers each sphere with a triangle.
    SPHERES_VERTEX = "spheres.vert";
    /// Writes a sphere's number and depth.
    SPHERES_FRAGMENT = "spheres.frag";
    /// Copies the attachments to the visibility buffer.
    EXPORT_COMPUTE = "export.comp";
}

/// Each frame looks up every pass's pipeline, and hashing the constants one by one is several times slower.
impl std::hash::Hash for SpecializationConstants {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write(bytemuck::bytes_of(self));
    }
}
