#version 460
#extension GL_GOOGLE_include_directive : require
// Makes the marks of the legends, with a workgroup on each. Its first threads each take a tick.

#include "annotations/ticks.glsl"

layout(local_size_x = PEN_THREADS) in;

REFERENCE restrict readonly buffer LegendsAt { Legend at[]; };
REFERENCE restrict readonly buffer SlotsAt { LegendSlot at[]; };

#define LEGENDS LegendsAt(annotation_word(ANNOTATIONS.legends)).at

const uint BAR_THREAD = PEN_THREADS - 1;
const uint TITLE_THREAD = PEN_THREADS - 2;
const uint REMARK_THREAD = PEN_THREADS - 3;
const uint SURPLUS_THREAD = PEN_THREADS - 4;

// The most steps between the ticks of a continuous map.
const float MAX_GAPS = 8.0;
// The least distance between ticks that is aimed for, and that from the bar to their labels, in ems.
const float TICK_SPACING = 1.9;
const float LABEL_GAP = 0.5;

// The stored values at a legend's ends, and 1 if it has any.
vec3 range_of(uint legend) {
    uint draw = LEGENDS[legend].draw;
    if (draw == NO_DRAW) return vec3(LEGENDS[legend].range, LEGENDS[legend].has_range);
    DrawState state = BoundsAt(push.bounds).draws[draw];
    return state.high_key == 0 ? vec3(0.0) : vec3(from_sort_key(~state.low_key), from_sort_key(state.high_key), 1.0);
}

// A bit for each legend that has not turned out like an earlier one.
uint distinct_legends() {
    uint bits = 0;
    for (uint legend = 0; legend < ANNOTATIONS.legend_count; ++legend) {
        uint twin = LEGENDS[legend].first_twin;
        bool is_repeat = false;
        for (uint other = twin; other < legend; ++other)
            is_repeat = is_repeat || LEGENDS[other].first_twin == twin && range_of(other) == range_of(legend);
        bits |= uint(!is_repeat) << legend;
    }
    return bits;
}

uint count_of_bits(uint bits) {
    uint count = 0;
    for (; bits != 0; bits &= bits - 1) ++count;
    return count;
}

void put_box(vec4 box, uint first_colour, uint colours) { put(Mark(BOX_MARK, box.xy, box.zw, first_colour, colours, 0.0)); }

// The length of the point at each end, which it has if the values beyond it have a colour of their own.
vec2 tips_of(Legend legend, vec4 bar) {
    Words colours = Words(annotation_word(legend.colours));
    bvec2 differs = bvec2(colours.at[legend.bins + 1] != colours.at[legend.bins], colours.at[0] != colours.at[1]);
    return legend.is_automatic != 0 ? vec2(0.0) : vec2(differs) * floor(min(bar.z - bar.x, 0.2 * (bar.w - bar.y)));
}

void put_bar(Legend legend, vec3 range, vec4 bar, vec2 tips) {
    float line = ANNOTATIONS.line_width;
    uint over = legend.colours + legend.bins + 1;
    put_box(bar + line * vec4(-1.0, -1.0, 1.0, 1.0), ANNOTATIONS.ink_word, 1);
    if (range.z == 0.0) {
        put_box(bar, ANNOTATIONS.ink_word + 1, 1);
    } else if (range.x != range.y) {
        put_box(bar, legend.colours + 1, legend.bins);
    } else if (legend.is_automatic != 0) {
        put_box(bar, legend.colours + 1 + legend.bins / 2, 1);
    } else {
        put_box(bar, legend.colours, 1);
        put_box(vec4(bar.xyz, round(0.5 * (bar.y + bar.w))), over, 1);
    }
    [[dont_unroll]] for (uint end = 0; end < 2; ++end) {
        float size = end == 0 ? -tips.x : tips.y;
        if (size == 0.0) continue;
        float base = (end == 0 ? bar.y : bar.w) + sign(size) * line;
        put(Mark(TIP_MARK, vec2(bar.x - line, base), vec2(bar.z + line, base + size), ANNOTATIONS.ink_word, 1, 0.0));
        vec2 apex = vec2(bar.z, base + size - 2.0 * sign(size) * line);
        put(Mark(TIP_MARK, vec2(bar.x, base), apex, end == 0 ? over : legend.colours, 1, 0.0));
    }
}

// As many digits as its float has, but all of a whole number's. An offset alone has those of a double.
void append_stored(UserScale scale, float stored) {
    int top = top_place(scale.offset.digits) + scale.offset.exponent;
    int last = top - 15;
    if (abs(stored) > 1e-37) {
        float spacing = uintBitsToFloat(floatBitsToUint(abs(stored)) & 0x7f800000u);
        int own = decade_of(UserScale(scale.offset, scale.twos - 23), spacing) + 1;
        last = max(last, own <= 9 ? min(own, 0) : own);
    }
    // Two more digits say which way it rounds.
    ivec3 value = user_value(scale, stored, last - 2);
    int sign = sign_of(value);
    append_value(sign * ivec3(truncated(magnitude_of(value + ivec3(50 * sign, 0, 0)), 2)), last - 2);
}

void put_legend(Legend legend, vec3 range, LegendSlot slot, uint left_out, vec2 bottom) {
    uint thread = gl_LocalInvocationIndex;
    float em = font.em;
    float line = ANNOTATIONS.line_width;
    bool has_ticks = range.z != 0.0 && range.x != range.y;
    vec2 tips = has_ticks ? tips_of(legend, slot.bar) : vec2(0.0);
    vec4 bar = slot.bar + vec4(0.0, tips.x, 0.0, -tips.y);
    float height = bar.w - bar.y;
    float middle = 0.5 * (slot.bar.y + slot.bar.w);
    Ticks ticks = NO_TICKS;
    // Each class of a map that has few may have a tick.
    float max_gaps = legend.bins < MAX_LEGEND_TICKS ? max(float(legend.bins), MAX_GAPS) : MAX_GAPS;
    if (has_ticks) ticks = ticks_between(legend.scale, range.xy, min(height / (TICK_SPACING * em), max_gaps));

    Caption caption = caption_at(NO_TEXT, vec2(0.0, 0.5), vec2(bar.z + LABEL_GAP * em, middle));
    if (thread == BAR_THREAD) {
        put_bar(legend, range, bar, tips);
    } else if (thread == TITLE_THREAD) {
        caption = caption_at(legend.title, vec2(1.0, 0.5), vec2(bar.x - 0.45 * em, middle));
        caption.is_turned = true;
    } else if (thread == REMARK_THREAD && has_ticks) {
        append_factor_and_offset(ticks);
        caption = caption_at(NO_TEXT, vec2(0.0, 1.0), vec2(bar.x, slot.bar.y - 0.6 * em));
        caption.room.xz = slot.area.xz + vec2(0.2, -0.2) * em;
        caption.max_length = caption.room.z - caption.room.x;
    } else if (thread == REMARK_THREAD) {
        caption.text = range.z == 0.0 ? ANNOTATIONS.none_finite : legend.is_automatic != 0 ? ANNOTATIONS.all_alike : ANNOTATIONS.split_at;
        caption.is_turned = true;
        caption.max_length = height + 2.0 * em;
        if (range.z != 0.0) {
            append(BLANK);
            append_stored(legend.scale, range.x);
        }
    } else if (thread == SURPLUS_THREAD && left_out > 0) {
        caption = caption_at(ANNOTATIONS.not_shown, vec2(0.5, 1.0), bottom);
        append(BLANK);
        append_number(ivec3(left_out, 0, 0), 0, 0);
    } else if (is_tick_shown(ticks, thread, abs(ticks.fraction_step) * height < em)) {
        // The end ticks continue the frame.
        float top = round(bar.w - fraction_of_tick(ticks, thread) * (height + line));
        put_box(vec4(bar.z, top, bar.z + line + round(0.22 * em), top + line), ANNOTATIONS.ink_word, 1);
        append_label(ticks, thread);
        caption.at.y = top + 0.5 * line;
    }
    write(caption);
}

void main() {
    select_view_in_piece(gl_WorkGroupID.z);
    uint number = gl_WorkGroupID.x;
    Legend legend = LEGENDS[number];
    font = ANNOTATIONS.legend_font;
    open_run(legend.first_mark, legend.mark_count);
    uint distinct = distinct_legends();
    uint shown = min(count_of_bits(distinct), ANNOTATIONS.legend_capacity);
    uint place = count_of_bits(distinct & (1u << number) - 1);
    if ((distinct >> number & 1) != 0 && place < shown) {
        SlotsAt slots = SlotsAt(annotation_word(ANNOTATIONS.legend_slots));
        uint first = shown * (shown - 1) / 2;
        uint left_out = number == 0 ? ANNOTATIONS.surplus_legends + count_of_bits(distinct) - shown : 0;
        LegendSlot slot = slots.at[first + place];
        put_legend(legend, range_of(number), slot, left_out, vec2(0.5 * (slot.area.x + float(FRAME.picture_columns)), FRAME.picture_rows));
    }
    close_run();
}
