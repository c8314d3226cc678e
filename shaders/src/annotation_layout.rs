// What the host and the shaders share about a picture's annotations, in the manner of `layout.rs`. A *word* here is a
// place in the array at `Frame::annotations`. Lengths are in the picture's pixels, and a colour is four sRGB bytes.

shared_constants! {
    /// [`Mark::kind`]: the texels from `first` on, row by row. A kind of 0 is no mark.
    GLYPH_MARK = 1;
    /// [`Mark::kind`]: likewise, turned so that text runs upwards.
    TURNED_GLYPH_MARK = 2;
    /// [`Mark::kind`]: ink between two ends.
    LINE_MARK = 3;
    /// [`Mark::kind`]: `count` bands from the bottom up, with the colours from the word `first` on.
    BOX_MARK = 4;
    /// [`Mark::kind`]: a triangle of one such colour. Its base is level with `from`, and its apex with `to`.
    TIP_MARK = 5;
    /// The size of a [`Mark`].
    MARK_BYTES = 32;
    /// The side of a square of pixels for which marks are listed.
    MARK_TILE = 32;
    /// The grid lines of one axis: four for each tick, and the box's four edges.
    GRID_MARKS = 64;
    /// The threads that make the marks of one legend or axis.
    PEN_THREADS = 32;
    /// The most ticks of a legend.
    MAX_LEGEND_TICKS = 25;
    /// The most characters in a tick's label.
    MAX_TICK_CHARS = 6;
    /// The most characters in the numbers of one caption.
    MAX_NUMBER_CHARS = 40;
    /// The size of an exponent, and of numbers that would not fit.
    SMALL_TEXT_PERCENT = 75;
    /// In place of a draw's number.
    NO_DRAW = 2147483647;
}

shared_structs! {
    /// A glyph, a line or a box.
    Mark {
        /// Such as [`GLYPH_MARK`].
        kind: uint,
        /// The top left corner of its box, or a line's end.
        from: vec2,
        /// The opposite one.
        to: vec2,
        /// Its first texel or colour.
        first: uint,
        /// Its colours.
        count: uint,
        /// A line's width, or the advance of a [`NumberFont`]'s glyph.
        width: float,
    }

    /// A line of text that the host has set.
    Text {
        /// The word of its glyphs' [`Mark`]s, whose places are from its top left.
        first: uint,
        /// How many there are.
        count: uint,
        /// Its width and height.
        size: vec2,
    }

    /// The glyphs that the passes write numbers with.
    NumberFont {
        /// The size of its text.
        em: float,
        /// The height of a line of that.
        row_height: float,
        /// The word of a [`Mark`] for each character, and then of a small one for each.
        glyphs: uint,
    }

    /// A number with 24 decimal digits.
    Decimal {
        /// Eight in each, from the lowest.
        digits: uvec3,
        /// The power of ten that they are multiplied by.
        exponent: int,
        /// 1 if it is below zero.
        is_negative: uint,
    }

    /// What takes a stored float to the user's value.
    UserScale {
        /// What is added last.
        offset: Decimal,
        /// The power of two that it is first multiplied by.
        twos: int,
    }

    /// One colour bar.
    Legend {
        /// It runs upwards.
        title: Text,
        /// The word of its colours: that of values before the range, of each bin, and of values after the range.
        colours: uint,
        /// How many bins it has.
        bins: uint,
        /// 1 if its range is automatic.
        is_automatic: uint,
        /// The draw whose [`DrawState`] has its range, or [`NO_DRAW`].
        draw: uint,
        /// With no draw, 1 if it has the next.
        has_range: uint,
        /// The stored values at its ends.
        range: vec2,
        /// What those stand for.
        scale: UserScale,
        /// The first legend that differs from it in nothing but those values.
        first_twin: uint,
        /// Where its marks start.
        first_mark: uint,
        /// How many it has room for.
        mark_count: uint,
    }

    /// A legend's place. A box is its left, top, right and bottom.
    LegendSlot {
        /// All that it may take.
        area: vec4,
        /// Its colours.
        bar: vec4,
    }

    /// One of the three axes.
    Axis {
        /// It stands beyond the ticks' labels.
        name: Text,
        /// What its coordinates in local space stand for.
        scale: UserScale,
        /// Where its marks start, but for its grid lines.
        first_mark: uint,
        /// How many it has room for.
        mark_count: uint,
    }

    /// A glyph of a label or of the title.
    LabelGlyph {
        /// The label's, or [`NO_DRAW`] for the title.
        draw: uint,
        /// The point or arrow that the label is for.
        shape: uint,
        /// The whole label's width and height.
        size: vec2,
        /// As [`Mark::from`], from the top left of the label or of the picture.
        from: vec2,
        /// As [`Mark::to`].
        to: vec2,
        /// As [`Mark::first`].
        first: uint,
    }

    /// The start of [`Frame::annotations`].
    Annotations {
        /// The size of ordinary text.
        em: float,
        /// The width of lines.
        line_width: float,
        /// The word of the ink's colour. The next has the halo's.
        ink_word: uint,
        /// The words of a tile's bits that are for grid lines.
        first_painted_word: uint,
        /// The box inside the margins, which the axes of flat geometry keep to.
        flat_room: vec4,
        /// 1 if the geometry lies in a plane of constant z, but for its radii.
        is_flat: uint,
        /// The word of the three [`Axis`].
        axes: uint,
        /// That of their ticks.
        axis_font: NumberFont,
        /// The word of the [`Legend`]s.
        legends: uint,
        /// How many there are.
        legend_count: uint,
        /// How many of them there is room for.
        legend_capacity: uint,
        /// How many more the world has.
        surplus_legends: uint,
        /// The word of the [`LegendSlot`] for one legend, then of those for two, and so on.
        legend_slots: uint,
        /// That of their ticks.
        legend_font: NumberFont,
        /// What a legend says if no value is finite.
        none_finite: Text,
        /// What it says before the value that all have.
        all_alike: Text,
        /// What it says before the value at which both its ends are.
        split_at: Text,
        /// What is said before the number of legends that are left out.
        not_shown: Text,
        /// The word of the [`LabelGlyph`]s.
        label_glyphs: uint,
        /// How many there are.
        label_glyph_count: uint,
        /// Where their marks start.
        first_label_mark: uint,
    }
}
