// What the host and the shaders share. `lib.rs` turns this into Rust and `build.rs` into GLSL, so
// there is one definition. Every field is made of 4-byte parts, so neither side pads.

shared_constants! {
    /// [`Draw::kind`]: solid discs with a width in pixels. Each kind is a bit, so that kinds can form a set.
    POINTS = 1;
    /// [`Draw::kind`]: discs that add their light.
    ADDITIVE_POINTS = 2;
    /// [`Draw::kind`]: balls with a radius in space.
    SPHERES = 4;
    /// [`Draw::kind`]: two vertices each.
    LINES = 8;
    /// [`Draw::kind`]: three vertices each.
    TRIANGLES = 16;
    /// [`Draw::kind`]: four indices each.
    QUADS = 32;
    /// [`Draw::kind`]: rows of vertices, joined into a surface.
    GRID = 64;
    /// [`Draw::kind`]: a grid of four corners, which shows a picture.
    IMAGE = 128;
    /// [`Draw::kind`]: segments with a radius in space, and round ends.
    TUBES = 256;
    /// [`Draw::kind`]: a shaft and a head for each position. Vertex 2i is arrow i's tail, and 2i + 1 its tip.
    ARROWS = 512;
    /// [`Draw::kind`]: 3D Gaussians. They and volumes are the *media*, which come last among the draws.
    SPLATS = 1024;
    /// [`Draw::kind`]: a 3D field. Its vertices are its eight corners. Volumes follow the splats.
    VOLUME = 2048;
    /// The set of every kind.
    ALL_KINDS = 4095;
    /// [`SpecializationConstants::destination`]: the visibility buffer.
    TO_VISIBILITY = 0;
    /// [`SpecializationConstants::destination`]: a shadow map, as the main light sees the world.
    TO_SHADOW_MAP = 1;
    /// [`SpecializationConstants::destination`]: the nearest transparent layers of each sample.
    TO_LAYERS = 2;
    /// [`SpecializationConstants::destination`]: the sums of what lies behind those layers.
    TO_TAIL = 3;
    /// The shadow maps of a view. The first holds all the geometry, and the second what is near the camera.
    CASCADES = 2;
    /// The words in a texel of a shadow map, where some draws are transparent. Otherwise it has one.
    TRANSPARENT_SHADOW_WORDS = 4;
    /// A point or a line has at most this many of a shadow map's texels for each pixel of its width.
    MAX_WIDTH_SCALE = 3;
    /// The transparent layers of a sample that are blended exactly.
    LAYERS = 4;
    /// The bands of rows in a strip, which is the part of a very large picture that is drawn at a time.
    BANDS_IN_STRIP = 2;
    /// What comes before the layers at [`Frame::layers`].
    LAYERS_HEAD_BYTES = 32;
    /// A pixel's bytes at [`Frame::blends`].
    BLEND_BYTES = 24;
    /// The side of the square of pixels that each look for occlusion in another way, and are then averaged.
    PATTERN_SIDE = 4;
    /// [`Frame::pixel_format`]: blue, green, red and alpha.
    BGRA = 0;
    /// [`Frame::pixel_format`]: red, green and blue, and no fourth byte.
    RGB = 1;
    /// [`Frame::pixel_format`]: red, green, blue and alpha.
    RGBA = 2;
    /// [`Draw::colours_per`]: a value for each vertex, or for each of an image's cells.
    PER_VERTEX = 1;
    /// [`Draw::colours_per`]: one for each primitive, or for each path.
    PER_FACE = 2;
    /// [`Draw::colours_per`]: one for each instance.
    PER_INSTANCE = 3;
    /// [`Draw::colour_encoding`]: floats in linear light.
    LINEAR_FLOATS = 0;
    /// [`Draw::colour_encoding`]: floats from 0 to 1 in sRGB.
    SRGB_FLOATS = 1;
    /// [`Draw::colour_encoding`]: four bytes in sRGB.
    SRGB_BYTES = 2;
    /// [`Draw::counts_on_device`]: the vertices'.
    COUNTS_VERTICES = 1;
    /// [`Draw::counts_on_device`]: the primitives'.
    COUNTS_PRIMITIVES = 2;
    /// [`Draw::counts_on_device`]: the instances'.
    COUNTS_INSTANCES = 4;
    /// The bits that hold any draw's number.
    DRAW_BITS = 17;
    /// [`Frame::tracking`]: nothing needs the geometry's bounds.
    TRACK_NOTHING = 0;
    /// [`Frame::tracking`]: the passes that draw gather them, for the next frame.
    TRACK_LIVE = 1;
    /// [`Frame::tracking`]: a survey finds them before the frame is drawn.
    TRACK_BY_SURVEY = 2;
    /// [`Frame::tracking`]: they are at [`Frame::hull`].
    TRACK_AS_GIVEN = 3;
    /// The floats at [`Frame::hull`].
    HULL_WORDS = 10;

    /// [`Frame::joining`]: the frame only finds its geometry's bounds and its scalars' ranges.
    JOIN_SURVEY = 1;
    /// [`Frame::joining`]: it writes its samples to [`Frame::keys`].
    JOIN_OFFER = 2;
    /// [`Frame::joining`]: it shades the samples that it has won, and writes them to [`Frame::shares`].
    JOIN_SHADE = 3;
    /// [`Frame::joining`]: it makes the picture from the sum of all the processes' shares.
    JOIN_FINISH = 4;
    /// The floats that a pixel has at [`Frame::shares`]: its surfaces' colour, and then its additive light.
    SHARE_WORDS = 6;

    /// The stages of `bloom.comp`, as [`SpecializationConstants::lanes`]. This one keeps the bright light.
    BLOOM_EXTRACT = 0;
    /// This one halves a level.
    BLOOM_SHRINK = 1;
    /// This one adds the next smaller level to it.
    BLOOM_SPREAD = 2;
    /// The fit leaves out fewer than one in this many corners, as outliers.
    OUTLIERS_ONE_IN = 1000;
    /// The room at [`Push::fit`].
    FIT_BYTES = 20480;
    /// [`SpecializationConstants::sky`]: clouds over a haze, seen from a great height.
    EVENING = 0;
    /// [`SpecializationConstants::sky`]: a low sun on a level horizon.
    SUNSET = 1;
    /// [`SpecializationConstants::sky`]: a dark backdrop, and neutral light.
    STUDIO = 2;
    /// [`SpecializationConstants::sky`]: stars.
    SPACE = 3;
    /// [`SpecializationConstants::sky`]: the backdrop of [`EVENING`], and neutral light.
    DAYLIGHT = 4;
    /// [`SpecializationConstants::sky`]: the backdrop of [`STUDIO`], with a warm lamp and a cool one.
    STAGE = 5;
    /// The threads in a workgroup that takes shapes.
    RASTER_THREADS = 128;
    /// The points that a thread tests for being hidden, before its workgroup fills the rest.
    POINTS_IN_RUN = 8;
    /// The pixels across the square in which a click finds a shape.
    PICK_SIDE = 11;
    /// The threads that share a sphere or a rod, unless there are very many.
    SPHERE_THREADS = 32;
    /// The threads in a workgroup that copies.
    COPY_THREADS = 256;
    /// The most vertices of an instance that a workgroup keeps, within the 16 KiB that every device has.
    MAX_SHARED_VERTICES = 1020;
    /// The side of the square of pixels that a workgroup takes.
    TILE = 8;
    /// The most cells, or blocks of its pyramid, that a pixel of a shrunken image reads.
    MAX_IMAGE_TAPS = 1024;
    /// Likewise for an image with more instances than [`FEW_IMAGES`].
    MAX_TAPS_OF_MANY_IMAGES = 256;
    /// The most instances of an image whose poses are looked at, to tell whether it needs a pyramid.
    FEW_IMAGES = 8;
    /// The logarithm of the blocks in one of the next level of a pyramid.
    PYRAMID_LEVEL_BITS = 6;
    /// The workgroups that every device allows along one axis.
    MAX_WORKGROUPS = 65535;
    /// The queue's room for triangles that one team fills, at 4 bytes each.
    WHOLE_JOBS = 4194304;
    /// Its room for shares of larger triangles, at 8 bytes each.
    SHARED_JOBS = 2097152;
    /// The pixels in a unit of drawing work.
    WORK_UNIT = 256;
    /// A batch of frames may have this many times the [`Frame::work_limit`] of one.
    BATCH_ALLOWANCE = 4;
    /// [`Frame::checks`]: whether there are shapes, and whether any is seen.
    CHECKS_VIEW = 1;
    /// [`Frame::checks`]: how bright each draw's colours are.
    CHECKS_COLOURS = 2;
    /// The words that start [`Frame::findings`]. The next five constants are their places.
    FRAME_FLAGS = 5;
    /// Some [`DrawReport`] is not all zeros.
    HAS_DRAW_REPORTS = 0;
    /// Some draw has a finite position.
    HAS_SHAPES = 1;
    /// Some draw has a shape that buffers of zeros would not make.
    HAS_WRITTEN_SHAPES = 2;
    /// Some shape is in the picture.
    IS_SEEN = 3;
    /// Some view has [`View::is_invalid`].
    HAS_INVALID_VIEW = 4;
    /// The columns of pixels that a workgroup of the overlay takes.
    OVERLAY_TILE_WIDTH = 16;
    /// Its rows.
    OVERLAY_TILE_HEIGHT = 8;
}

shared_structs! {
    /// The specialisation constants of every pipeline, numbered from 0 in this order. `constants.glsl` has
    /// them.
    #[derive(Eq)]
    SpecializationConstants {
        /// Which sky.
        sky: uint,
        /// 1 to write linear light, for post steps, in place of tone-mapped colours.
        is_linear: uint,
        /// 1 if surfaces fade into the sky.
        has_haze: uint,
        /// 1 if the pipeline may meet a draw with instances.
        has_instances: uint,
        /// The set of [`Draw::kind`]s that it may meet. The code for the others is left out.
        kinds: uint,
        /// The threads that share a small triangle, a sphere or a rod; those of the preparing pass; or the
        /// bloom's stage.
        lanes: uint,
        /// 1 if the camera's rays are parallel.
        is_orthographic: uint,
        /// 1 if a plain colour stands in for the sky behind the geometry.
        has_background: uint,
        /// 1 if surfaces are shown as a wireframe.
        is_wireframe: uint,
        /// The quarter turns about x that bring the world's up to +y: 1 for +z, 2 for -y and 3 for -z.
        up: uint,
        /// 1 if shading may meet additive light.
        has_additive_points: uint,
        /// 1 if the pipeline may meet a draw with [`Draw::has_flat_colours`].
        has_flat_colours: uint,
        /// Likewise for [`Draw::is_range_automatic`].
        has_automatic_ranges: uint,
        /// 1 if it is never given a batch. Its draw is then a constant of the dispatch.
        takes_one_draw: uint,
        /// 1 if it may meet a draw with a [`Draw::offset`] or a [`Draw::scale`] that changes anything.
        has_offsets: uint,
        /// 1 if the plain background is a light one.
        has_light_background: uint,
        /// 1 if it may meet a frame whose [`Frame::tracking`] is not [`TRACK_NOTHING`].
        tracks_bounds: uint,
        /// 1 if a pixel has one sample, at its centre. Otherwise it has four.
        has_one_sample: uint,
        /// 1 if it may be given a batch of cameras.
        has_views: uint,
        /// 1 if it may meet a draw whose arrays have gaps, as [`Draw::position_strides`] and the like say, or a
        /// grid of heights.
        has_strides: uint,
        /// 1 if it may meet a frame that has [`Frame::joining`].
        is_joined: uint,
        /// What a rasteriser fills, such as [`TO_VISIBILITY`].
        destination: uint,
        /// 1 if the main light casts shadows.
        has_shadows: uint,
        /// 1 if a floor under the geometry is darkened.
        has_ground: uint,
        /// 1 if creases and hollows are darkened.
        has_ambient_occlusion: uint,
        /// 1 if it may meet a draw with [`Draw::is_transparent`].
        has_transparency: uint,
        /// 1 if [`Frame::clip_planes`] cut the geometry.
        has_clip_planes: uint,
        /// 1 if the background is left out, and the picture has straight alpha.
        keeps_alpha: uint,
        /// 1 if it may meet a draw with [`Draw::texture_levels`].
        has_textures: uint,
        /// 1 if the axes' grid lines are behind the geometry.
        has_axes: uint,
        /// 1 if the picture is drawn a strip at a time.
        has_strips: uint,
        /// 1 if it may meet a draw with [`Draw::culls_backs`].
        has_culling: uint,
        /// What it may meet of volumes and splats: a set of [`WITH_SPLATS`] and the like.
        media: uint,
    }

    /// The push constants of every pipeline.
    Push {
        /// The [`Frame`].
        frame: address,
        /// Its [`View`], or one for each camera of a batch.
        view: address,
        /// Its [`Draw`]s, and then their colour maps.
        draws: address,
        /// Its [`Bounds`], and then a [`DrawState`] for each draw.
        bounds: address,
        /// What the fit keeps between frames, as `fit/tally.glsl` lays it out.
        fit: address,
        /// The [`Workload`].
        workload: address,
        /// The hardware rasteriser's [`DrawCommand`] for each draw.
        commands: address,
        /// The depths and shapes, 8 bytes a sample. This and the next three are 0 where they are not needed.
        /// The first three have one picture after another, for the views of a piece, or else one strip.
        visibility: address,
        /// The sums of additive light, 32 bytes a pixel.
        sums: address,
        /// The compute rasteriser's farthest depths: 4 bytes for each pixel, and then for each tile.
        farthest: address,
        /// Its queue, which starts with a [`QueueHead`].
        queue: address,
        /// How many draws there are.
        draw_count: uint,
        /// The draw that this pass takes, or where its batch starts in [`Frame::batches`].
        draw: uint,
        /// 1 if it takes a batch, with a draw for each workgroup along z.
        is_batched: uint,
        /// The first of the points that it takes.
        first: uint,
        /// Where they end. For a survey, 1 if it counts what is left out. For a pyramid, the level
        /// that it reads, and for the bloom or a mipmap the level that it writes. For the last pass of a piece, 1
        /// if another piece or strip follows. For the splats' sort, its stage. For a histogram, its place.
        end: uint,
        /// The first view of its piece. A batch of cameras is drawn a piece at a time.
        first_view: uint,
        /// How many views that has, with one for each workgroup along z.
        view_count: uint,
        /// 1 if other passes draw the same views, and count what is left out of them.
        is_repeat: uint,
        /// The shadow map's cascade, the band of rows that the transparent layers hold, or a strip's first band.
        part: uint,
    }

    /// The push constants of the pass that copies.
    CopyPush {
        /// What it reads.
        from: address,
        /// What it writes.
        to: address,
        /// Likewise for a second copy.
        second_from: address,
        /// What that writes.
        second_to: address,
        /// The words of the first.
        words: uint,
        /// Those of the second.
        second_words: uint,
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
        workgroups_x: uint,
        /// 1.
        workgroups_y: uint,
        /// 1.
        workgroups_z: uint,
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
        /// What each piece starts with.
        base: uint,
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

    /// What a pixel's centre sees.
    Hit {
        /// 1 if it sees anything.
        exists: uint,
        /// As [`Draw::id`].
        object: uint,
        /// Its instance, or 0.
        instance: uint,
        /// Its point, segment, path, triangle, quad or cell.
        face: uint,
        /// The vertex of that which is nearest.
        vertex: uint,
        /// In local space: a point's or a sphere's centre, and otherwise the place that is seen.
        position: vec3,
        /// Its stored scalar there, if it has any.
        value: float,
    }

    /// What a drawn frame tells the host about one draw. An ordinary frame leaves it as zeros.
    DrawReport {
        /// As [`DrawState::non_finite`].
        non_finite: uint,
        /// As [`DrawState::bad_indices`].
        bad_indices: uint,
        /// As [`DrawState::non_finite_poses`].
        non_finite_poses: uint,
        /// As [`DrawState::outliers`].
        outliers: uint,
        /// 1 if it has the next two.
        has_range: uint,
        /// Its least finite scalar, as that is stored.
        low: float,
        /// Its greatest.
        high: float,
        /// 1 if its colours were looked at, for [`CHECKS_COLOURS`].
        has_colours: uint,
        /// 1 if one of them is above 1/255.
        has_bright_colour: uint,
        /// 1 if one of them is not, and is not black.
        has_faint_colour: uint,
    }

    /// What a frame has besides its camera and its draws.
    Frame {
        /// The numbers of the draws in each batch.
        batches: address,
        /// Its [`WorkReport`].
        work_report: address,
        /// In host memory: [`FRAME_FLAGS`] words, and then a [`DrawReport`] for each draw.
        findings: address,
        /// In host memory: [`HISTOGRAM_WORDS`] for each volume whose histogram is wanted.
        histograms: address,
        /// On the device: for each of those flags, the `stamp` of the last frame that raised it.
        latches: address,
        /// The picture, as sRGB bytes. This and the next six have one picture after another, from the view
        /// `first_view` on.
        pixels: address,
        /// In its place for post steps or bloom: linear light, as four half floats.
        light: address,
        /// A float for each pixel. This and the next two are 0 unless they are asked for.
        depths: address,
        /// Three floats for each.
        normals: address,
        /// An integer for each.
        ids: address,
        /// A [`Hit`] for each pixel of a square of [`PICK_SIDE`], row by row. A pixel with no shape is left alone.
        hits: address,
        /// The column of that square's middle.
        pick_column: uint,
        /// And its row.
        pick_row: uint,
        /// Where processes join their pictures: for each sample, a depth above a process's number.
        keys: address,
        /// And [`SHARE_WORDS`] floats for each pixel.
        shares: address,
        /// In host memory, the supports of the geometry's hull, or 0. A frame that surveys writes them.
        hull: address,
        /// A word that refuses the frame unless it is 0, or no address.
        veto: address,
        /// The levels of the bloom, one after another from the largest, at 16 bytes a texel.
        bloom: address,
        /// How many there are.
        bloom_levels: uint,
        /// The share of their light that is added to the picture.
        bloom_strength: float,
        /// Only light above this blooms.
        bloom_threshold: float,
        /// How far ahead each pixel's surface is, as `occlusion/buffers.glsl` lays that out. This and the next
        /// five have the views of a piece, and are 0 where they are not needed.
        distances: address,
        /// A word for each pixel: how much of the ambient light and of the main light does not reach it.
        occlusions: address,
        /// The main light's [`View`] for each of the [`CASCADES`].
        light_views: address,
        /// A shadow map for each of those.
        shadow_maps: address,
        /// The transparent layers of a band of rows, as `transparency/buffers.glsl` lays them out.
        layers: address,
        /// What those add to each pixel, and what they hide of each sample.
        blends: address,
        /// Every texture's mipmap, as `textures/mipmap.glsl` lays it out.
        mipmaps: address,
        /// The [`VolumeDraw`] or the [`SplatDraw`] of each draw that has one.
        media: address,
        /// The memory in which those are sorted and blended.
        media_buffers: MediaBuffers,
        /// The [`Annotations`], and the arrays that follow them. This and the next three are 0 where it has none.
        annotations: address,
        /// Two bytes for each texel of their glyphs: how much the ink and the halo cover.
        glyphs: address,
        /// The [`Mark`]s of each view of a piece.
        marks: address,
        /// For each of those views' tiles, a bit for each mark that touches it.
        mark_tiles: address,
        /// The words of a tile's bits. A view has 32 times as many marks.
        mark_words: uint,
        /// 1 if the fitted view holds the whole of the geometry's box, for its axes.
        holds_box: uint,
        /// The pixels that `layers` has room for.
        layer_pixels: uint,
        /// The rows in a band.
        band_rows: uint,
        /// The texels along a shadow map's side.
        shadow_side: uint,
        /// The width of the widest solid points or lines, in pixels.
        mark_width: float,
        /// Four planes in local space, turned so that y is up. A point is kept where no column's product with
        /// (x, y, z, 1) is negative.
        clip_planes: mat4,
        /// Four more.
        more_clip_planes: mat4,
        /// The order of a pixel's bytes, such as [`BGRA`].
        pixel_format: uint,
        /// The first view that it draws.
        first_view: uint,
        /// Its part in a joined picture, such as [`JOIN_OFFER`], or 0.
        joining: uint,
        /// The picture's columns, where the view has fewer.
        picture_columns: uint,
        /// Likewise its rows.
        picture_rows: uint,
        /// Then each of the view's pixels fills so many of those. Otherwise it is 0.
        enlargement: uint,
        /// This process's number among those that join.
        rank: uint,
        /// A number above 0 that the frames before it have not had.
        stamp: uint,
        /// What it looks for, such as [`CHECKS_VIEW`].
        checks: uint,
        /// The distances at which surfaces start to fade into the sky, and are gone.
        haze: vec2,
        /// The plain colour behind the geometry as it is seen, not yet encoded as sRGB.
        background: vec3,
        /// Where the numbers of its shapes end.
        shape_count: uint,
        /// The most work that it may have, in units of [`WORK_UNIT`] pixels.
        work_limit: uint,
        /// 1 if it is drawn, and not only prepared.
        is_drawn: uint,
        /// 1 if it is the first of a batch of frames.
        opens_batch: uint,
        /// How it follows the geometry's bounds, such as [`TRACK_LIVE`].
        tracking: uint,
        /// 1 if it forgets the bounds of the frames before.
        fits_afresh: uint,
        /// What takes the last frame's local space to its own: a factor,
        space_scale: float,
        /// and then a move, with y up.
        space_shift: vec3,
    }

    /// A camera, in fitted space: local space after [`SpecializationConstants::up`] and then [`Bounds`].
    View {
        /// Depth is 1 at the near plane and 0 at infinity, or if orthographic at `far`.
        clip_from_fitted: mat4,
        /// The camera's position.
        eye: vec3,
        /// Half of the picture's width, as a way to the right, one unit in front of the eye.
        right: vec3,
        /// Likewise half of its height, upwards.
        up: vec3,
        /// The way that the camera looks.
        forward: vec3,
        /// Where that meets the picture: from -1 at its left and top edges to 1 at the others.
        principal: vec2,
        /// What is added to `forward` for the backdrop.
        backdrop_shift: vec3,
        /// What `right` and `up` are multiplied by to reach the picture's edges in the target's plane.
        span: float,
        /// How far an orthographic camera sees.
        far: float,
        /// A column for each side of the fitted view. A point p is inside where `dot(column.xyz, p) <= 1`,
        /// and `column.w` is the length of `column.xyz`.
        sides: mat4,
        /// The length of a unit of local space, in the world's units.
        unit: float,
        /// The picture's size in pixels.
        pixels: vec2,
        /// 1 if its rays are parallel.
        is_orthographic: uint,
        /// 1 if it is fitted to the geometry. If not, the [`Bounds`] neither move nor scale anything.
        is_fitted: uint,
        /// 1 if the fit must hold however far the camera turns about the vertical.
        turns: uint,
        /// 1 if its numbers, which only the device has seen, make no camera. A light's is then not drawn.
        is_invalid: uint,
        /// For a light: its texels in a pixel of the camera's.
        width_scale: float,
    }

    /// The geometry's bounds. They live on the GPU and the host never reads them.
    Bounds {
        /// In fitted space, the lowest corner of the box outside which a rasteriser inspects a shape.
        watched_low: vec4,
        /// Its highest corner.
        watched_high: vec4,
        /// Planes that cut that box, parallel to [`View::sides`]. Each column gives a point's distance outside one.
        watched_sides: mat4,
        /// The lowest corner. Above `high` until there is geometry.
        low: vec3,
        /// The highest corner.
        high: vec3,
        /// What is subtracted from a position.
        centre: vec3,
        /// What it is then multiplied by, so that the geometry fills the fitted view.
        scale: float,
        /// 1 if what is inspected is gathered for the fit.
        is_gathering: uint,
        /// 1 if the fitted view leaves outliers out.
        has_outliers: uint,
        /// 1 if the frame is too much work to draw. It is here because every pass reads the bounds anyway.
        is_refused: uint,
    }

    /// What a frame's passes find out about one draw.
    DrawState {
        /// Its share of the [`Workload`].
        work: uint,
        /// For an automatic range, the inverted sort key of its least scalar.
        low_key: uint,
        /// The sort key of its greatest, or 0 if none is finite.
        high_key: uint,
        /// Its primitives that are not drawn because a position is not finite.
        non_finite: uint,
        /// Those with an index past the vertices.
        bad_indices: uint,
        /// Its instances whose pose is not finite.
        non_finite_poses: uint,
        /// Its primitives that the fit has left out of view, as outliers.
        outliers: uint,
    }

    /// One visible object, as the shaders read it.
    ///
    /// Mesa 26 may load from an address in a branch that is not taken, if all threads have the same one. So
    /// only `indices`, `normals`, `radii` and `ids` are 0 where it has no such buffer, and the others are always
    /// readable.
    Draw {
        /// The positions.
        positions: address,
        /// The indices.
        indices: address,
        /// One of the kinds, such as [`TRIANGLES`].
        kind: uint,
        /// The 4-byte words in a position: 2, 3 or 4, or 1 for a grid of heights.
        position_words: uint,
        /// The vertices that its buffers hold, at least 1.
        max_vertices: uint,
        /// The most primitives that an instance may have. A grid has one for each vertex above its last row.
        max_primitives: uint,
        /// The most points, spheres or triangles that those make, at least 1.
        max_shapes_in_instance: uint,
        /// The most instances, or 1 if it has no poses.
        max_instances: uint,
        /// The shapes of all solid draws are numbered in one run. This draw's start here.
        first_shape: uint,
        /// A grid's vertices in a row.
        columns: uint,
        /// For lines that are paths, the segments in each. Otherwise 0.
        path_segments: uint,
        /// A point's diameter or a line's width, in pixels.
        width: float,
        /// How far it is lifted towards the eye, as a share of the picture's height.
        depth_bias: float,
        /// Which of the next three it has, such as [`COUNTS_VERTICES`].
        counts_on_device: uint,
        /// The number of vertices.
        vertex_count: address,
        /// The number of primitives.
        primitive_count: address,
        /// The number of instances.
        instance_count: address,
        /// The instances' poses.
        poses: address,
        /// The words in one: 3, 4, 7 or 16; or 0 for no instances.
        pose_words: uint,
        /// The poses between one camera's world and the next's, or 0 if all see the same.
        world_stride: uint,
        /// Its instances' ids.
        ids: address,
        /// The id that it has without those.
        id: uint,
        /// The bytes between two positions, and between the floats of one. This and the next four count only
        /// with [`SpecializationConstants::has_strides`].
        position_strides: uvec2,
        /// Likewise for its primitives' indices.
        index_strides: uvec2,
        /// Likewise for its normals.
        normal_strides: uvec2,
        /// The bytes between two scalars.
        scalar_stride: uint,
        /// Those between two radii.
        radius_stride: uint,
        /// 1 if its instances count towards the bounds as boxes, and not by their vertices.
        is_boxed: uint,
        /// 1 if its vertices are all finite and all in use, so that a survey needs no faces.
        uses_all_vertices: uint,
        /// 1 if the host needs no count of its positions that are not finite.
        expects_gaps: uint,
        /// What a position is multiplied by, after any pose, on its way to local space.
        scale: float,
        /// What is then added.
        offset: vec3,
        /// The work of each primitive, in pixels, besides what a pass measures.
        primitive_work: float,
        /// The radius of its spheres, tubes or arrows' shafts. An arrow with 0 has one that suits its length.
        radius: float,
        /// A factor on a sphere's, for each vertex.
        radii: address,
        /// The way from each arrow's tail to its tip.
        vectors: address,
        /// The words in one: 2, 3 or 4.
        vector_words: uint,
        /// What those are multiplied by.
        vector_scale: float,
        /// The normals.
        normals: address,
        /// The words in a normal: 3 or 4.
        normal_words: uint,
        /// 1 to colour by height, for a draw that gives no colour at all.
        is_coloured_by_height: uint,
        /// 1 if any colour or scalar is for a face or an instance.
        has_flat_colours: uint,
        /// The colours.
        colours: address,
        /// What they are for, such as [`PER_VERTEX`], or 0 if it has none.
        colours_per: uint,
        /// The words in one.
        colour_words: uint,
        /// What they mean, such as [`SRGB_BYTES`].
        colour_encoding: uint,
        /// The instances' own colours.
        instance_colours: address,
        /// The words in one, or 0 if it has none.
        instance_colour_words: uint,
        /// What they mean.
        instance_colour_encoding: uint,
        /// The scalars.
        scalars: address,
        /// What they are for, or 0 if it has none.
        scalars_per: uint,
        /// Where their colour map starts, in words from [`Push::draws`].
        map_word: uint,
        /// How many bins it has.
        map_bins: uint,
        /// The scalars at the two ends of the map.
        range: vec2,
        /// 1 if its [`DrawState`] has those instead.
        is_range_automatic: uint,
        /// 1 if the host wants those, to agree on them with other processes.
        reports_range: uint,
        /// A place in its texture for each vertex.
        uvs: address,
        /// The words in one.
        uv_words: uint,
        /// The texture's colours, row by row from the top.
        texels: address,
        /// The words in one.
        texel_words: uint,
        /// What they mean.
        texel_encoding: uint,
        /// Its columns and rows.
        texture_size: uvec2,
        /// The levels of its mipmap, or 0 if it has no texture.
        texture_levels: uint,
        /// Where those start, in texels from [`Frame::mipmaps`].
        first_texel: uint,
        /// Multiplies the colours, in linear light.
        tint: vec3,
        /// Takes its place on the side of a surface from which the corners run clockwise.
        back_tint: vec3,
        /// From 0, a mirror, to 1.
        roughness: float,
        /// From 0, plastic or water, to 1.
        metallic: float,
        /// From 0 to 1: how much it brightens at grazing angles, as cloth does.
        sheen: float,
        /// From 0, lit, to 1, where the colour is the light that leaves the surface.
        glow: float,
        /// From 0 to 1: how much of its highlights and reflections it keeps when it glows.
        clearcoat: float,
        /// 0 to show its colours exactly.
        is_lit: uint,
        /// 1 if it goes to the transparent layers, and not to the visibility buffer.
        is_transparent: uint,
        /// From 0 to 1.
        opacity: float,
        /// 1 if its colours' fourth numbers multiply that.
        uses_alpha: uint,
        /// 1 if a triangle is left out where its corners are seen to run clockwise.
        culls_backs: uint,
        /// The columns and rows of the cells of an image, or of a grid of heights.
        cells: vec2,
        /// The outer corner of its first cell.
        image_low: vec2,
        /// That of its last.
        image_high: vec2,
        /// What a stored height is multiplied by.
        height_scale: float,
        /// What is then added.
        height_offset: float,
        /// 1 to blend the nearest cells.
        is_filtered: uint,
        /// Its [`PyramidHead`], and then each level's blocks.
        pyramid: address,
        /// The levels that has room for, or 0 if it has none.
        pyramid_levels: uint,
        /// For a volume or splats: where the rest of it is, in bytes from [`Frame::media`].
        medium: uint,
    }

    /// The start of an image's pyramid.
    PyramidHead {
        /// 0 if no pixel of this frame needs the levels, which are then not made.
        is_built: uint,
        /// The logarithm of the columns over the rows that make a block square in the picture, a whole number.
        aspect: float,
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
