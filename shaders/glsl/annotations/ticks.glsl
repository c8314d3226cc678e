// Round numbers along a colour bar or an axis, and their labels.

#ifndef TICKS_GLSL
#define TICKS_GLSL

#include "annotations/pen.glsl"

// A range is about this many digits long, in the ticks' units.
const int SPAN_DIGITS = 6;
// A tick may lie this share of the range outside it, so that floats such as 0.7 reach their round number.
const float TICK_SLACK = 5e-4;

// Its whole numbers are in units of ten to the power `unit`. A tick's value is its label, with the decimal point
// after the place `point`, and `offset`.
struct Ticks {
    uint count;
    // How far the least tick is from the first end to the last, and how much further each next one is.
    float first_fraction;
    float fraction_step;
    int unit;
    ivec3 least_label;
    int step;
    // That of the step's one digit.
    int last_place;
    int point;
    ivec3 offset;
    int longest_label;
};

const Ticks NO_TICKS = Ticks(0, 0.0, 0.0, 0, ivec3(0), 0, 0, 0, ivec3(0), 0);

// The plainest labels that fit: with neither a factor nor an offset, with one of those, or with both.
void choose_labels(inout Ticks ticks, ivec3 least) {
    int width = ticks.step * int(ticks.count - 1);
    ivec3 greatest = least + ivec3(width, 0, 0);
    // The offset is a round number among the ticks if there is one, and otherwise the next towards zero.
    ivec3 furthest = sign_of(least) > 0 ? greatest : sign_of(greatest) < 0 ? least : ivec3(0);
    uvec3 round_part = truncated(magnitude_of(furthest), top_place(uvec3(width, 0, 0)) + 1);
    [[dont_unroll]] for (uint attempt = 0; attempt < 4; ++attempt) {
        ticks.offset = attempt < 2 ? ivec3(0) : sign_of(furthest) * ivec3(round_part);
        ivec3 low = least - ticks.offset;
        ivec3 high = greatest - ticks.offset;
        ivec2 tops = ivec2(top_place(magnitude_of(low)), top_place(magnitude_of(high)));
        ticks.least_label = low;
        ticks.point = attempt % 2 == 0 ? -ticks.unit : max(tops.x, tops.y);
        ticks.longest_label = max(written_length(sign_of(low), tops.x, ticks.last_place, ticks.point),
                                  written_length(sign_of(high), tops.y, ticks.last_place, ticks.point));
        // With a factor, many digits are harder to read than an offset.
        if (ticks.longest_label + int(ticks.point != -ticks.unit) <= MAX_TICK_CHARS) return;
    }
}

// At least two, and if it can, at most `max_gaps` steps between two stored floats that are finite and differ.
Ticks ticks_between(UserScale scale, vec2 ends, float max_gaps) {
    Ticks ticks = NO_TICKS;
    float half_span = max(abs(0.5 * ends.y - 0.5 * ends.x), 1e-38);
    ticks.unit = max(decade_of(UserScale(scale.offset, scale.twos + 1), half_span) - SPAN_DIGITS, finest_unit(scale));
    ivec3 least;
    ivec3 difference = ivec3(0);
    [[dont_unroll]] for (uint end = 0; end < 2; ++end) {
        least = carried(user_value(scale, end == 0 ? max(ends.x, ends.y) : min(ends.x, ends.y), ticks.unit));
        difference += end == 0 ? least : -least;
    }
    // Every step divides a limb, so the lowest limb alone says where its multiples are.
    int span = carried(difference).x;
    int slack = int(TICK_SLACK * float(span));
    int first_multiple = 0;
    [[dont_unroll]] for (int number = 0; number < 3 * (SPAN_DIGITS + 2); ++number) {
        int step = int(power_of_ten(number / 3)) * (1 + (number % 3) * (number % 3));
        int first = -floored_quotient(slack - least.x, step);
        int count = floored_quotient(least.x + span + slack, step) - first + 1;
        if (count < 2) break;
        first_multiple = first * step;
        ticks.count = count;
        ticks.step = step;
        ticks.last_place = number / 3;
        if (float(span) / float(step) <= max_gaps + 0.01) break;
    }
    if (ticks.count == 0) return ticks;
    vec2 fractions = vec2(first_multiple - least.x, ticks.step) / float(span);
    ticks.first_fraction = ends.x < ends.y ? fractions.x : 1.0 - fractions.x;
    ticks.fraction_step = ends.x < ends.y ? fractions.y : -fractions.y;
    choose_labels(ticks, ivec3(first_multiple, least.yz));
    return ticks;
}

float fraction_of_tick(Ticks ticks, uint tick) {
    return clamp(ticks.first_fraction + float(tick) * ticks.fraction_step, 0.0, 1.0);
}

// Where they are too close to be read, only the first and the last are shown.
bool is_tick_shown(Ticks ticks, uint tick, bool is_crowded) {
    return tick < ticks.count && (!is_crowded || tick == 0 || tick + 1 == ticks.count);
}

void append_label(Ticks ticks, uint tick) {
    append_number(ticks.least_label + ivec3(ticks.step * int(tick), 0, 0), ticks.last_place, ticks.point);
}

// What the labels are to be multiplied by, and what is then added.
void append_factor_and_offset(Ticks ticks) {
    if (ticks.point != -ticks.unit) {
        append(BLANK);
        append(TIMES);
        append(1);
        append(0);
        append_exponent(ticks.point + ticks.unit, RAISED);
    }
    if (ticks.offset == ivec3(0)) return;
    append(BLANK);
    if (sign_of(ticks.offset) > 0) append(PLUS);
    append_value(ticks.offset, ticks.unit);
}

#endif
