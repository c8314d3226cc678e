// Writes marks. The threads of a workgroup share a run of them, and each may spell out and write one caption: a text
// that the host has set, and then numbers.

#ifndef PEN_GLSL
#define PEN_GLSL

#include "annotations/decimals.glsl"
#include "annotations/marks.glsl"

// A character's code is its place in `NUMBER_CHARS` of `annotations/sheet.rs`, so a digit's is itself.
const uint POINT = 10;
const uint MINUS = 11;
const uint PLUS = 12;
const uint LETTER_E = 13;
const uint TIMES = 14;
const uint BLANK = 15;
// These are added to a code.
const uint SMALL = 16;
const uint RAISED = 32 + SMALL;

const Text NO_TEXT = Text(0, 0, vec2(0.0));

// A pass sets this first.
NumberFont font;

uint codes[MAX_NUMBER_CHARS];
uint code_count = 0;

void append(uint code) {
    if (code_count < MAX_NUMBER_CHARS) codes[code_count++] = code;
}

// The characters that `append_number` takes for a number with this sign and top place.
int written_length(int sign, int top, int last_place, int point) {
    return int(sign < 0) + max(top, point) - point + 1 + (last_place < point ? 1 + point - last_place : 0);
}

// Its digits down to `last_place`, with the decimal point after the place `point`.
void append_number(ivec3 number, int last_place, int point) {
    uvec3 digits = magnitude_of(number);
    if (sign_of(number) < 0) append(MINUS);
    [[dont_unroll]] for (int place = max(top_place(digits), point); place >= min(last_place, point); --place) {
        append(digit_at(digits, place));
        if (place == point && last_place < point) append(POINT);
    }
}

void append_exponent(int exponent, uint style) {
    if (exponent < 0) append(MINUS + style);
    uint size = abs(exponent);
    for (uint power = size >= 100 ? 100 : size >= 10 ? 10 : 1; power > 0; power /= 10) append(size / power % 10 + style);
}

// So many units of ten to the power `unit`. It has an exponent only where it would be long without.
void append_value(ivec3 number, int unit) {
    const int ALWAYS_PLAIN = 11;
    uvec3 digits = magnitude_of(number);
    int top = top_place(digits);
    int last_place = top == NO_PLACE ? -unit : 0;
    while (last_place < top && digit_at(digits, last_place) == 0) ++last_place;
    int scientific = written_length(1, top, last_place, top) + 3;
    bool is_plain = written_length(1, top, last_place, -unit) <= max(scientific, ALWAYS_PLAIN);
    append_number(number, last_place, is_plain ? -unit : top);
    if (is_plain) return;
    append(LETTER_E);
    append_exponent(top + unit, 0);
}

shared uint marks_in_run;
uint run_start;
uint run_length;

// Every thread calls this before it puts a mark, and `close_run` after.
void open_run(uint start, uint count) {
    run_start = start;
    run_length = count;
    if (gl_LocalInvocationIndex == 0) marks_in_run = 0;
    barrier();
}

// One thread's marks keep their order.
void put(Mark mark) {
    uint place = atomicAdd(marks_in_run, 1);
    if (place < run_length) put_at(run_start + place, mark);
}

void close_run() {
    barrier();
    for (uint place = marks_in_run + gl_LocalInvocationIndex; place < run_length; place += PEN_THREADS)
        put_at(run_start + place, NO_MARK);
}

// What a thread writes: `text`, and then its codes.
struct Caption {
    Text text;
    // The point of its box that is at `at`: from 0 at the left and the top to 1.
    vec2 anchor;
    vec2 at;
    // The numbers shrink to fit this, and then go on in further rows.
    float max_length;
    // Whether it runs upwards.
    bool is_turned;
    // The corners of a box that it is moved into.
    vec4 room;
};

Caption caption_at(Text text, vec2 anchor, vec2 at) {
    return Caption(text, anchor, at, 1e30, false, vec4(0.0, 0.0, picture_size()));
}

// Its `width` is its advance.
Mark glyph_of(uint code) { return MarksAt(annotation_word(font.glyphs)).at[code % 32]; }

// `corner` is the top left of the caption's box, which is so long.
void put_glyph(Mark glyph, vec2 offset, vec2 corner, float length, bool is_turned) {
    vec4 box = vec4(glyph.from, glyph.to) + round(offset).xyxy;
    if (is_turned) box = vec4(box.y, round(length) - box.z, box.w, round(length) - box.x);
    box += round(corner).xyxy;
    if (glyph.kind != 0) put(Mark(is_turned ? TURNED_GLYPH_MARK : GLYPH_MARK, box.xy, box.zw, glyph.first, 0, 0.0));
}

void write(Caption caption) {
    float length = caption.text.size.x;
    for (uint i = 0; i < code_count; ++i) length += glyph_of(codes[i]).width;
    uint style = length > caption.max_length ? SMALL : 0;
    float row_height = font.row_height * (style == 0 || caption.text.count > 0 ? 1.0 : SMALL_TEXT_PERCENT / 100.0);
    vec2 size = caption.text.size;
    vec2 corner;
    // The first turn measures it.
    [[dont_unroll]] for (uint turn = 0; turn < 2; ++turn) {
        vec2 pen = vec2(caption.text.size.x, 0.0);
        for (uint i = 0; i < code_count; ++i) {
            uint code = codes[i] | style;
            Mark glyph = glyph_of(code);
            bool is_space = codes[i] == BLANK;
            float needed = glyph.width;
            for (uint j = i + 1; is_space && j < code_count && codes[j] != BLANK; ++j)
                needed += glyph_of(codes[j] | style).width;
            if (pen.x > 0.0 && pen.x + needed > caption.max_length) pen = vec2(0.0, pen.y + row_height);
            if (is_space && pen.x == 0.0) continue;
            // A small glyph hangs from the top of its row, which raises it among large ones.
            float rise = code >= RAISED ? (style == 0 ? 0.05 : 0.25) * row_height : 0.0;
            if (turn == 1) put_glyph(glyph, pen - vec2(0.0, rise), corner, size.x, caption.is_turned);
            pen.x += glyph.width;
            size = max(size, pen + vec2(0.0, row_height));
        }
        vec2 box = caption.is_turned ? size.yx : size;
        corner = max(min(caption.at - caption.anchor * box, caption.room.zw - box), caption.room.xy);
    }
    MarksAt glyphs = MarksAt(annotation_word(caption.text.first));
    for (uint i = 0; i < caption.text.count; ++i) put_glyph(glyphs.at[i], vec2(0.0), corner, size.x, caption.is_turned);
}

#endif
