// What the host and the shaders share about volumes and splats. It is read as `layout.rs` is.

shared_constants! {
    /// [`SpecializationConstants::media`]: splats.
    WITH_SPLATS = 1;
    /// [`SpecializationConstants::media`]: volumes that emit and absorb.
    WITH_EMISSION = 2;
    /// [`SpecializationConstants::media`]: volumes that show slices or maxima, which are their *sheets*.
    WITH_SHEETS = 4;
    /// [`SpecializationConstants::media`]: more than one volume, or instance of one.
    WITH_SEVERAL = 8;
    /// [`SpecializationConstants::media`]: volumes that are lit.
    WITH_LIGHT = 16;
    /// [`SpecializationConstants::media`]: volumes whose samples have colours.
    WITH_COLOURS = 32;
    /// [`SpecializationConstants::media`]: a frame that is asked for depths, normals, ids or hits.
    WITH_OUTPUTS = 64;
    /// [`SpecializationConstants::media`]: volumes that are not interpolated.
    WITH_NEAREST = 128;
    /// [`SpecializationConstants::media`]: opacity curves that have a point inside a bin.
    WITH_CUT_BINS = 256;
    /// [`VolumeDraw::mode`]: it emits and absorbs.
    EMISSION = 0;
    /// [`VolumeDraw::mode`]: each ray shows its greatest value.
    MAXIMUM = 1;
    /// [`VolumeDraw::mode`]: planes show its values.
    SLICES = 2;
    /// The samples along each side of a volume's block, which is also a brick of its copy.
    BLOCK_SIDE = 4;
    /// The blocks along each side of a volume's region.
    REGION_SIDE = 4;
    /// The bins that a volume's range is cut into. It has a [`TransferBin`] for each, and one more at either end.
    /// The pieces of any bins that are cut follow those.
    CURVE_BINS = 256;
    /// The bytes from a [`VolumeDraw`] to the first of those, a multiple of 16.
    TRANSFER_OFFSET = 208;
    /// The bytes of one.
    TRANSFER_BIN_BYTES = 48;
    /// The threads in a workgroup of the passes that take volumes and splats.
    MEDIA_THREADS = 256;
    /// The side of the square of pixels that such a workgroup takes.
    MEDIA_TILE = 16;
    /// The splats that it sorts.
    SPLATS_IN_CHUNK = 2048;
    /// The digits of a depth that splats are sorted by, at 8 bits each. The stage after those puts them in bins.
    SORTED_DIGITS = 3;
    /// The most bins that a picture is cut into, each with a list of the splats that touch it.
    SPLAT_BINS = 512;
    /// The words of a view at [`MediaBuffers::heads`].
    SPLAT_HEAD_WORDS = 516;
    /// The bytes of a splat at [`MediaBuffers::ellipses`].
    ELLIPSE_BYTES = 32;
    /// The distances at which a pixel's transparent layers are put among the media.
    LAYER_STOPS = 5;
    /// The bytes of one.
    LAYER_STOP_BYTES = 12;
    /// A pixel's bytes at [`MediaBuffers::splat_shares`].
    SPLAT_SHARE_BYTES = 16;
    /// The bins of a volume's histogram.
    HISTOGRAM_BINS = 128;
    /// The most samples that it counts.
    HISTOGRAM_SAMPLES = 262144;
    /// The workgroups that count them.
    HISTOGRAM_WORKGROUPS = 32;
    /// Its words at [`Frame::histograms`].
    HISTOGRAM_WORDS = 4098;
}

shared_structs! {
    /// What a volume has besides its [`Draw`]. All but its corners have its axes in the order of its memory, fastest
    /// first.
    VolumeDraw {
        /// Where its first sample is, in the object's space.
        low: vec3,
        /// Where its last is.
        high: vec3,
        /// What each of its eight corners counts for in the fit.
        corner_weight: uint,
        /// 1 if z runs fastest.
        is_reversed: uint,
        /// Its samples along each axis.
        size: uvec3,
        /// Its blocks along each.
        blocks: uvec3,
        /// The samples as they were given.
        samples: address,
        /// The floats in one.
        sample_words: uint,
        /// Room for a copy of their scalars, brick by brick, if rays may read one.
        bricks: address,
        /// The share of them that must be occupied for that copy to be made.
        min_occupied: float,
        /// The [`ScalarGrid`] that `media/probe_volume.comp` has chosen.
        grid: address,
        /// The least and the greatest scalar of each block.
        block_ranges: address,
        /// A float for each block, as `media/occupancy.comp` says.
        occupancy: address,
        /// A word for each region, likewise.
        regions: address,
        /// Such as [`EMISSION`].
        mode: uint,
        /// 1 if each place has its nearest sample's value.
        is_nearest: uint,
        /// The steps that a ray takes from one plane of samples to the next.
        substeps: uint,
        /// The extinction in a unit of local space, or if negative minus the optical depth of its longest side.
        density: float,
        /// The change of value, in bins, over which its colours and opacities are nearly a straight line anywhere.
        smooth_change: float,
        /// The most that its opacity curve changes over a bin.
        steepness: float,
        /// 1 if its colour map gives its colours.
        uses_map: uint,
        /// The share of the way along each axis at which it is sliced, or -1.
        slices: vec3,
        /// If it is lit: a grid of words for each instance, as `media/volume_light.glsl` says.
        light: address,
        /// That grid's points along each axis.
        light_size: uvec3,
    }

    /// The floats that rays read: a volume's own samples, or its bricks.
    ScalarGrid {
        /// The first.
        scalars: address,
        /// 1 if they are the bricks.
        is_bricked: uint,
        /// A scalar's index is the sum of its coordinates times these,
        sample_strides: uvec3,
        /// and of its block's times these. The sum wraps.
        block_strides: uvec3,
    }

    /// A volume's colour map and opacity curve in one bin of its range, whose width is the unit. A bin with
    /// a point of the curve inside it is cut there, and each of its *pieces* is one of these too.
    TransferBin {
        /// Before it: the integrals of the opacity times the colour, and of the opacity alone.
        integrals: vec4,
        /// In linear light, as three halves, so that a step reads it and the opacity's line at once.
        colour: uvec2,
        /// The opacity at its start.
        opacity: float,
        /// That opacity's slope.
        slope: float,
        /// Where it starts and ends.
        ends: vec2,
        /// The entry of its first piece, and in the high 16 bits that of its last. It is 0 if the bin is not cut.
        pieces: uint,
        /// What rounding has taken from the integral of the opacity.
        remainder: float,
    }

    /// What splats have besides their [`Draw`]. Strides are the bytes between rows, and between columns.
    SplatDraw {
        /// Three floats for each splat.
        scales: address,
        /// Their strides.
        scale_strides: uvec2,
        /// What they are multiplied by.
        scale: float,
        /// Four floats for each: w, x, y, z.
        quaternions: address,
        /// Their strides.
        quaternion_strides: uvec2,
        /// A float for each.
        opacities: address,
        /// The bytes between those.
        opacity_stride: uint,
        /// Three floats for each coefficient of each.
        harmonics: address,
        /// Their strides.
        harmonic_strides: uvec2,
        /// How many coefficients each has, or 0.
        coefficients: uint,
        /// The splats of all the draws are numbered in one run, instance by instance. This draw's start here.
        first_splat: uint,
    }

    /// Where a frame's volumes and splats are worked on. Each buffer has a part for each view of a piece.
    MediaBuffers {
        /// The first draw of splats.
        first_splats: uint,
        /// The first volume. Those before it are not.
        first_volume: uint,
        /// Where the numbers of the splats end.
        splat_count: uint,
        /// The chunks that hold so many. The next five buffers have room for whole chunks.
        chunks: uint,
        /// Each splat's ellipse, by its number. `media/splats.glsl` has the layout of this and the next six.
        ellipses: address,
        /// The cells of the picture that each touches.
        boxes: address,
        /// The key and the number of each, for the sort's odd stages.
        odd_pairs: address,
        /// Likewise for the even stages. Before the first, it has only the keys.
        even_pairs: address,
        /// For each digit or bin, a count for each chunk.
        counts: address,
        /// The range of the keys, and the totals of those counts.
        heads: address,
        /// The bins' lists, one after another.
        lists: address,
        /// The entries that those have room for.
        list_room: uint,
        /// The logarithm of a cell's side in pixels. A picture is at most 256 cells across.
        cell_shift: uint,
        /// Likewise for a bin's, which is no less.
        bin_shift: uint,
        /// The bins in a row.
        bin_columns: uint,
        /// Each pixel's transparent layers, as `media/layer_stops.glsl` lays them out.
        layer_stops: address,
        /// What splats add to each pixel, as `media/splat_share.glsl` lays that out.
        splat_shares: address,
    }
}
