// What the host and the shaders share. `lib.rs` turns this into Rust and `build.rs` into GLSL, so
// there is one definition. Every field is made of 4-byte parts, so neither side pads.

shared_constants! {
    /// [`Draw::primitive`]: one vertex each.
    POINTS = 1;
    /// [`Draw::primitive`]: two vertices each.
    LINES = 2;
    /// [`Draw::primitive`]: three vertices each.
    TRIANGLES = 3;
    /// [`Draw::primitive`]: rows of vertices, joined into a surface.
    GRID = 4;
    /// [`Draw::form`]: its points are spheres.
    SPHERES = 1;
    /// [`Draw::form`]: its grid is the four corners of an image.
    IMAGE = 2;
    /// The threads that share a sphere.
    SPHERE_THREADS = 32;
    /// [`View::fit`]: positions are used as they are.
    FIT_NEVER = 0;
    /// [`View::fit`]: the bounds grow to hold this frame's geometry.
    FIT_GROW = 1;
    /// [`View::fit`]: the bounds start again from this frame's geometry.
    FIT_AFRESH = 2;
    /// The colours in a [`Draw::map`].
    MAP_ENTRIES = 64;
    /// [`Look::sky`]: clouds over a haze, seen from a great height.
    EVENING = 0;
    /// [`Look::sky`]: a low sun on a level horizon.
    SUNSET = 1;
    /// [`Look::sky`]: a dark backdrop and soft lamps.
    STUDIO = 2;
    /// [`Look::sky`]: stars.
    SPACE = 3;
    /// The threads in a workgroup that takes primitives.
    RASTER_THREADS = 128;
    /// The side of the square of pixels that a workgroup takes.
    TILE = 8;
    /// The workgroups that every device allows along one axis.
    MOST_GROUPS = 65535;
    /// The queue's room for triangles that one team fills, at 4 bytes each.
    WHOLE_JOBS = 4194304;
    /// Its room for shares of larger triangles, at 8 bytes each.
    SHARED_JOBS = 2097152;
    /// The pixels in a unit of drawing work.
    WORK_UNIT = 256;
    /// A batch of frames may have this many times the [`View::work_limit`] of one.
    BATCH_ALLOWANCE = 4;
    /// The columns of pixels that a workgroup of the overlay takes.
    OVERLAY_TILE_WIDTH = 16;
    /// Its rows.
    OVERLAY_TILE_HEIGHT = 8;
}

shared_structs! {
    /// The specialisation constants of every pipeline, numbered from 0 in this order.
    Look {
        /// Which sky.
        sky: uint,
        /// 1 to write linear light, for post steps, in place of tone-mapped colours.
        is_linear: uint,
        /// The distance at which surfaces start to fade into the sky.
        haze_near: float,
        /// Where they are gone, or 0 for no haze.
        haze_far: float,
        /// In the compute rasteriser: the draw's [`Draw::primitive`], or for shading a bit for each kind.
        primitive: uint,
        /// The threads that share a small triangle, 1 or 4; or those that share the fitting of the bounds,
        /// or a tile of the overlay.
        lanes: uint,
        /// 1 if the camera's rays are parallel.
        is_orthographic: uint,
        /// The [`Draw::form`] of every draw, joined.
        forms: uint,
        /// 1 if surfaces are shown as a wireframe.
        wires: uint,
        /// The quarter turns about x that bring the scene's up to +y: 1 for +z, 2 for -y and 3 for -z.
        up: uint,
        /// 1 if a plain colour stands in for the sky behind the geometry.
        has_background: uint,
        /// That colour as it is seen, not yet encoded as sRGB. It takes three numbers.
        background: vec3,
    }

    /// The push constants of every pipeline.
    Push {
        /// The frame's [`View`].
        view: address,
        /// The frame's [`Draw`]s.
        draws: address,
        /// The frame's [`Bounds`].
        bounds: address,
        /// Those of the frame before, which fitting the view replaces.
        kept_bounds: address,
        /// The hardware rasteriser's [`DrawCommand`] for each draw.
        commands: address,
        /// The depths and shapes, 32 bytes a pixel. This and the next three are 0 where they are not needed.
        visibility: address,
        /// The sums of additive light, 32 bytes a pixel.
        sums: address,
        /// The compute rasteriser's farthest depths, 4 bytes a pixel.
        farthest: address,
        /// Its queue, which starts with a [`QueueHead`].
        queue: address,
        /// The picture: sRGB bytes as blue, green, red and alpha, or linear light as four half floats.
        pixels: address,
        /// A float for each pixel, where depths are asked for.
        distances: address,
        /// The [`Workload`], and then each draw's share of it.
        workload: address,
        /// The frame's [`WorkReport`].
        work_report: address,
        /// Which draw this is.
        draw: uint,
        /// The first of the points that this pass takes.
        first: uint,
        /// Where they end. For the queue, the number of shapes in all draws.
        end: uint,
    }

    /// How the hardware rasteriser makes one draw. It starts as a `VkDrawIndirectCommand`.
    DrawCommand {
        /// The vertices in each instance.
        vertex_count: uint,
        /// The instances that its shapes are split among.
        instance_count: uint,
        /// 0.
        first_vertex: uint,
        /// 0.
        first_instance: uint,
        /// The most pieces that clipping makes of one of its triangles, or 0 if that is fewer than two.
        clipped_pieces: uint,
    }

    /// The start of the queue of large triangles. It is also the indirect command that works through them.
    QueueHead {
        /// The workgroups of that command.
        groups_x: uint,
        /// 1.
        groups_y: uint,
        /// 1.
        groups_z: uint,
        /// How many whole triangles were queued.
        whole: uint,
        /// How many shares were.
        shares: uint,
        /// Keeps what follows aligned.
        unused: uint,
    }

    /// The drawing work of the frame in hand, in units of [`WORK_UNIT`] pixels.
    Workload {
        /// That of the earlier frames of its batch.
        in_batch: uint,
        /// The most that it may have.
        allowed: uint,
        /// What has been counted so far.
        total: uint,
        /// 1 once that is more than is allowed.
        is_refused: uint,
    }

    /// What a frame tells the host about its [`Workload`]. An ordinary frame writes nothing.
    WorkReport {
        /// If it was refused: the heaviest draw's number from 1, above a bit that is set if only its
        /// batch was too much.
        refusal: uint,
        /// The work of the frame before it, if that was heavy.
        earlier_work: uint,
    }

    /// The camera, in the space that [`Look::up`] and then [`Bounds`] map positions to.
    View {
        /// To clip space, with depth 1 at the near plane and 0 at infinity, or if orthographic at `far`.
        to_clip: mat4,
        /// The camera's position.
        eye: vec3,
        /// From the middle of the picture to its right edge, one unit in front of the eye.
        right: vec3,
        /// Likewise to its top edge.
        up: vec3,
        /// The way that the camera looks.
        forward: vec3,
        /// What `right` and `up` are multiplied by to reach the picture's edges in the target's plane.
        span: float,
        /// How far an orthographic camera sees.
        far: float,
        /// A column for each side of the fitted view. A point p is inside where `dot(column.xyz, p) <= 1`.
        sides: mat4,
        /// The picture's size in pixels.
        pixels: vec2,
        /// One of the `FIT_` constants.
        fit: uint,
        /// 1 if the fit must hold however far the camera turns about the vertical.
        turns: uint,
        /// How many draws there are.
        draw_count: uint,
        /// The most work that a frame may have, in units of [`WORK_UNIT`] pixels.
        work_limit: uint,
        /// 1 if the frame is drawn, and not only prepared.
        is_drawn: uint,
        /// 1 if it is the first of its batch.
        opens_batch: uint,
    }

    /// The geometry's bounds. They live on the GPU and the host never reads them.
    Bounds {
        /// The lowest corner. Above `high` until there is geometry.
        low: vec3,
        /// The highest corner.
        high: vec3,
        /// What is subtracted from a position.
        centre: vec3,
        /// What it is then multiplied by, so that the geometry fills the fitted view.
        scale: float,
        /// 1 if the frame is too much work to draw. It is here because every pass reads the bounds anyway.
        is_refused: uint,
    }

    /// One draw. An address of 0 means that it has no such buffer.
    Draw {
        /// The positions.
        positions: address,
        /// The normals.
        normals: address,
        /// The colours.
        colours: address,
        /// A number for each vertex.
        scalars: address,
        /// [`MAP_ENTRIES`] linear colours, three floats each, for the scalars.
        map: address,
        /// The scalars at the two ends of the map.
        range: vec2,
        /// The indices.
        indices: address,
        /// The number of primitives, which a kernel wrote. The address is never 0, because Mesa 26 loads from it in a branch that is not taken.
        count: address,
        /// 1 if there is such a number.
        is_counted: uint,
        /// The 4-byte words in a position: 2, 3 or 4.
        position_words: uint,
        /// The words in a normal: 3 or 4.
        normal_words: uint,
        /// The words in a colour: 1 for sRGB bytes, 3 or 4 for linear floats.
        colour_words: uint,
        /// [`POINTS`], [`LINES`], [`TRIANGLES`] or [`GRID`].
        primitive: uint,
        /// The vertices that the buffers hold.
        vertices: uint,
        /// The most primitives that may be drawn.
        capacity: uint,
        /// The points and triangles of all draws are numbered in one run. This draw's start here.
        first_shape: uint,
        /// The work of each primitive, in pixels, besides what a pass measures.
        primitive_work: float,
        /// A grid's vertices in a row.
        columns: uint,
        /// Multiplies the colours, in linear light.
        tint: vec3,
        /// Takes its place on the side of a surface from which the corners run clockwise.
        back_tint: vec3,
        /// 1 to colour by height, for a draw that gives no colour at all.
        by_height: uint,
        /// From 0, a mirror, to 1.
        roughness: float,
        /// From 0, plastic or water, to 1.
        metallic: float,
        /// From 0 to 1: how much it brightens at grazing angles, as cloth does.
        sheen: float,
        /// From 0, lit, to 1, where the colour is the light that leaves the surface.
        glow: float,
        /// A point's diameter or a line's width, in pixels.
        width: float,
        /// 0, [`SPHERES`] or [`IMAGE`].
        form: uint,
        /// The spheres' radius.
        radius: float,
        /// A factor on it for each vertex.
        radii: address,
        /// An image's columns and rows.
        cells: vec2,
        /// 1 to blend the nearest of them.
        is_filtered: uint,
        /// Its corners, which `positions` points at.
        corners: mat4,
    }

    /// The overlay's push constants.
    OverlayPush {
        /// The picture, as sRGB bytes: blue, green, red and alpha.
        pixels: address,
        /// The font's atlas. A texel is a premultiplied linear grey below an alpha, in 16 bits each.
        atlas: address,
        /// The [`OverlayVertex`] array.
        vertices: address,
        /// The [`OverlayTriangle`] array.
        triangles: address,
        /// The [`OverlayTile`] array.
        tiles: address,
        /// The numbers of each tile's triangles.
        lists: address,
        /// How many tiles there are.
        tile_count: uint,
        /// The picture's columns.
        width: uint,
        /// The atlas's columns.
        atlas_width: uint,
        /// Its rows.
        atlas_height: uint,
    }

    /// A corner of the overlay's triangles. Its colour is linear and premultiplied, in 16 bits a channel.
    OverlayVertex {
        /// In pixels.
        position: vec2,
        /// In the atlas, from 0 to 1.
        uv: vec2,
        /// Red in the low half.
        red_green: uint,
        /// Blue in the low half.
        blue_alpha: uint,
    }

    /// A triangle of the overlay. Here and in a tile, a pixel is its row above its column, in 16 bits each.
    OverlayTriangle {
        /// Its first vertex.
        a: uint,
        /// Its second.
        b: uint,
        /// Its third.
        c: uint,
        /// The top left pixel of its box, after clipping.
        first_pixel: uint,
        /// The bottom right one.
        last_pixel: uint,
    }

    /// A part of the picture that the overlay touches.
    OverlayTile {
        /// Its top left pixel.
        corner: uint,
        /// Where its list starts.
        first: uint,
        /// Where the list ends.
        end: uint,
    }
}
