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
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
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
    /// Turns counts into indirect commands and fits the bounds. One workgroup does it all.
    PREPARE_COMPUTE = "prepare.comp";
    /// Turns depths into distances.
    DISTANCES_COMPUTE = "distances.comp";
    /// Covers the picture at infinite depth.
    SKY_VERTEX = "sky.vert";
    /// The sky.
    SKY_FRAGMENT = "sky.frag";
    /// A grid, as one triangle strip for each pair of rows.
    GRID_VERTEX = "grid.vert";
    /// Triangles.
    TRIANGLES_VERTEX = "triangles.vert";
    /// Lights a grid or triangles.
    SURFACE_FRAGMENT = "surface.frag";
    /// Lines, as two triangles each.
    LINES_VERTEX = "lines.vert";
    /// Lights a line as a thin tube.
    LINES_FRAGMENT = "lines.frag";
    /// Points.
    POINTS_VERTEX = "points.vert";
    /// Lights a point as a small ball.
    POINTS_FRAGMENT = "points.frag";
    /// Spheres, as two triangles each.
    SPHERES_VERTEX = "spheres.vert";
    /// Finds and lights a sphere.
    SPHERES_FRAGMENT = "spheres.frag";
    /// Colours an image.
    IMAGE_FRAGMENT = "image.frag";
    /// Additive points.
    ADDITIVE_VERTEX = "additive.vert";
    /// Spreads an additive point's light over its width.
    ADDITIVE_FRAGMENT = "additive.frag";
    /// The compute rasteriser: fills one draw's small triangles, and queues the others.
    SMALL_TRIANGLES_COMPUTE = "small_triangles.comp";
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
    /// Makes the picture from what those left.
    SHADE_COMPUTE = "shade.comp";
    /// Blends the overlay over a picture.
    OVERLAY_COMPUTE = "overlay.comp";
}
