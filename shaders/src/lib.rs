//! cugraft's shaders as SPIR-V, and the structs that they read.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

macro_rules! shared_constants {
    ($($(#[$doc:meta])* $name:ident = $value:literal;)*) => {$($(#[$doc])* pub const $name: u32 = $value;)*};
}

macro_rules! rust_type {
    (uint) => {
        u32
    };
    (float) => {
        f32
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
}

macro_rules! shared_structs {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ident,)* })*) => {$(
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $($(#[$field_doc])* pub $field: rust_type!($kind),)* }
    )*};
}

include!("layout.rs");

/// A device address as shaders take it, which needs no 64-bit integers.
pub fn address(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

macro_rules! shaders {
    ($($(#[$doc:meta])* $name:ident = $file:literal;)*) => {$(
        $(#[$doc])*
        pub const $name: &[u32] = &include!(concat!(env!("OUT_DIR"), "/", $file, ".rs"));
    )*};
}

shaders! {
    /// Fits the bounds, and starts the count of the frame's work. One workgroup does it all.
    PREPARE_COMPUTE = "prepare.comp";
    /// Gathers one draw's bounds, and draws nothing.
    SURVEY_COMPUTE = "survey.comp";
    /// Fits the bounds to what a survey has gathered.
    REFIT_COMPUTE = "refit.comp";
    /// Finds an automatic range of scalars.
    SCALAR_RANGE_COMPUTE = "scalar_range.comp";
    /// Makes two levels of an image's pyramid.
    PYRAMID_COMPUTE = "pyramid.comp";
    /// Turns depths into distances.
    DISTANCES_COMPUTE = "distances.comp";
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
    /// The compute rasteriser: fills one draw's small triangles, and queues the others.
    SMALL_TRIANGLES_COMPUTE = "small_triangles.comp";
    /// Likewise for the instances of a small mesh, with a workgroup on each.
    INSTANCED_TRIANGLES_COMPUTE = "instanced_triangles.comp";
    /// Counts the pixels that one draw's shapes cover.
    MEASURE_COMPUTE = "measure.comp";
    /// Clips and fills the queued triangles.
    LARGE_TRIANGLES_COMPUTE = "large_triangles.comp";
    /// Fills spheres.
    SPHERES_COMPUTE = "spheres.comp";
    /// Fills points.
    SOLID_POINTS_COMPUTE = "solid_points.comp";
    /// Finds the depths behind which points are hidden.
    FARTHEST_COMPUTE = "farthest.comp";
    /// Sums the light of additive points.
    ADDITIVE_POINTS_COMPUTE = "additive_points.comp";
    /// Likewise, without 64-bit atomics.
    ADDITIVE_POINTS_32_COMPUTE = "additive_points_32.comp";
    /// Makes the picture from what those left.
    SHADE_COMPUTE = "shade.comp";
    /// Blends the overlay over a picture.
    OVERLAY_COMPUTE = "overlay.comp";
}
