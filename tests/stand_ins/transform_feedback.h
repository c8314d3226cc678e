// A part of vulkan.cpp: records every position that a vertex shader hands to the rasteriser, by transform feedback.
// It is for lavapipe, whose first memory type the host can map. Closing the device appends the positions of
// each recorded draw to the file `positions`, as a line of x, y, z and w for each vertex and then an empty line.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <vector>

namespace feedback {

typedef void* Lookup(void*, const char*);

struct DeviceInfo {
    uint32_t type;
    const void* next;
    uint32_t flags, queue_count;
    const void* queues;
    uint32_t layer_count;
    const void* layers;
    uint32_t extension_count;
    const char* const* extensions;
    const void* features;
};
struct Features { uint32_t type; const void* next; uint32_t is_enabled, has_streams; };
struct BufferInfo { uint32_t type; const void* next; uint32_t flags; uint64_t bytes; uint32_t usage, rest[5]; };
struct MemoryInfo { uint32_t type; const void* next; uint64_t bytes; uint32_t memory_type; };
struct ModuleInfo { uint32_t type; const void* next; uint32_t flags; size_t bytes; const uint32_t* code; };
enum { MEMORY_INFO = 5, BUFFER_INFO = 12, FEATURES = 1000028000, FEEDBACK_USAGE = 0x800 };

// Each recorded draw has a part of the buffer, which starts full of UNWRITTEN.
constexpr uint64_t MAX_DRAWS = 64, DRAW_BYTES = 1 << 18;
constexpr uint32_t UNWRITTEN = 0xdeadbeef;

static Lookup* lookup;
static void* device;
static uint64_t buffer, memory, draws;
static uint32_t* mapping;

template <class... Arguments> static int call(const char* name, Arguments... arguments) {
    return ((int (*)(Arguments...))lookup(device, name))(arguments...);
}

typedef int CreateDevice(void*, const DeviceInfo*, const void*, void**);

static int create_device(CreateDevice* real, void* adapter, DeviceInfo info, void** made) {
    std::vector<const char*> extensions(info.extensions, info.extensions + info.extension_count);
    extensions.push_back("VK_EXT_transform_feedback");
    const Features features = {FEATURES, info.next, 1, 0};
    info.next = &features;
    info.extensions = extensions.data();
    info.extension_count = extensions.size();
    if (int status = real(adapter, &info, nullptr, made)) return status;
    device = *made;
    const BufferInfo buffer_info = {BUFFER_INFO, nullptr, 0, MAX_DRAWS * DRAW_BYTES, FEEDBACK_USAGE, {}};
    const MemoryInfo memory_info = {MEMORY_INFO, nullptr, buffer_info.bytes, 0};
    if (call("vkCreateBuffer", device, &buffer_info, nullptr, &buffer) ||
        call("vkAllocateMemory", device, &memory_info, nullptr, &memory) ||
        call("vkBindBufferMemory", device, buffer, memory, uint64_t(0)) ||
        call("vkMapMemory", device, memory, uint64_t(0), buffer_info.bytes, 0, &mapping))
        abort();
    std::fill_n(mapping, buffer_info.bytes / 4, UNWRITTEN);
    return 0;
}

// The same SPIR-V, but if it is a vertex shader, with its position marked for capture.
static std::vector<uint32_t> capturing(const ModuleInfo& info) {
    enum { ENTRY_POINT = 15, EXECUTION_MODE, CAPABILITY, TYPE_POINTER = 32, VARIABLE = 59, DECORATE = 71, MEMBER_DECORATE };
    enum { VERTEX = 0, POSITION = 0, XFB = 11, BUILT_IN = 11, OFFSET = 35, XFB_BUFFER, XFB_STRIDE, TRANSFORM_FEEDBACK = 53 };
    const uint32_t HEADER_WORDS = 5;
    std::vector<uint32_t> code(info.code, info.code + info.bytes / 4);
    uint32_t entry = 0, block = 0, pointer = 0, variable = 0, after_entry = 0, decoration = 0;
    for (uint32_t at = HEADER_WORDS; at < code.size(); at += code[at] >> 16) {
        const uint32_t opcode = code[at] & 0xffff, *operands = &code[at + 1];
        if (opcode == ENTRY_POINT && operands[0] == VERTEX) {
            entry = operands[1];
            after_entry = at + (code[at] >> 16);
        } else if (opcode == MEMBER_DECORATE && operands[2] == BUILT_IN && operands[3] == POSITION) {
            block = operands[0];
            decoration = at;
        } else if (opcode == TYPE_POINTER && operands[2] == block) {
            pointer = operands[0];
        } else if (opcode == VARIABLE && operands[0] == pointer) {
            variable = operands[1];
        }
    }
    if (!entry) return code;
    code.insert(code.begin() + decoration, {5 << 16 | MEMBER_DECORATE, block, 0, OFFSET, 0,
                                            4 << 16 | DECORATE, variable, XFB_BUFFER, 0,
                                            4 << 16 | DECORATE, variable, XFB_STRIDE, 16});
    code.insert(code.begin() + after_entry, {3 << 16 | EXECUTION_MODE, entry, XFB});
    code.insert(code.begin() + HEADER_WORDS, {2 << 16 | CAPABILITY, TRANSFORM_FEEDBACK});
    return code;
}

static void begin_draw(void* commands) {
    if (draws == MAX_DRAWS) abort();
    const uint64_t offset = DRAW_BYTES * draws++;
    call("vkCmdBindTransformFeedbackBuffersEXT", commands, 0, 1, &buffer, &offset, &DRAW_BYTES);
    call("vkCmdBeginTransformFeedbackEXT", commands, 0, 0, nullptr, nullptr);
}

static void end_draw(void* commands) { call("vkCmdEndTransformFeedbackEXT", commands, 0, 0, nullptr, nullptr); }

static void close_device() {
    FILE* file = fopen("positions", "a");
    for (uint64_t draw = 0; draw < draws; ++draw) {
        const uint32_t* words = mapping + draw * DRAW_BYTES / 4;
        for (uint64_t at = 0; at < DRAW_BYTES / 4 && words[at] != UNWRITTEN; at += 4) {
            float v[4];
            memcpy(v, words + at, sizeof v);
            fprintf(file, "%.9g %.9g %.9g %.9g\n", v[0], v[1], v[2], v[3]);
        }
        fputs("\n", file);
    }
    fclose(file);
    call("vkDestroyBuffer", device, buffer, nullptr);
    call("vkFreeMemory", device, memory, nullptr);
    draws = 0;
}

}  // namespace feedback
