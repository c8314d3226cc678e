// Reads buffers by address. No binding limits their size, and no hardware check guards them, so every index
// is checked before it is used.

#ifndef MEMORY_GLSL
#define MEMORY_GLSL

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#include "layout"

#define REFERENCE layout(buffer_reference, buffer_reference_align = 4, scalar)
REFERENCE restrict readonly buffer Floats { float at[]; };
REFERENCE restrict readonly buffer Words { uint at[]; };
REFERENCE writeonly buffer StoredWord { uint it; };

bool given(address buffer_address) { return buffer_address != address(0); }

// These go by the bits, because a driver may assume that no float is NaN or infinite.
bool finite(float value) { return floatBitsToUint(abs(value)) < 0x7f800000; }
bool finite(vec3 v) { return all(lessThan(floatBitsToUint(abs(v)), uvec3(0x7f800000))); }
bool is_nan(float value) { return floatBitsToUint(value) << 1 > 0xff000000u; }

float largest(vec3 v) { return max(v.x, max(v.y, v.z)); }

// A sort key rises as its float does, and is never 0 for a finite one. So from zeros, an atomic maximum of
// keys finds the greatest float, and one of inverted keys finds the least.
uint sort_key(float value) {
    uint bits = floatBitsToUint(value);
    return bits >> 31 != 0 ? ~bits : bits | 0x80000000u;
}

float from_sort_key(uint key) { return uintBitsToFloat(key >> 31 != 0 ? key ^ 0x80000000u : ~key); }

// Drivers may work out an array element's offset in 32 bits, and a buffer can be larger than that.
address element(address first, uint index, uint bytes) {
    uint high, low, carry;
    umulExtended(index, bytes, high, low);
    low = uaddCarry(first.x, low, carry);
    return address(low, first.y + high + carry);
}

// A float that no thread will read again. In CUDA it is the first to leave the caches.
float read_once(address floats, uint index) { return Floats(floats).at[index]; }

uint read_word(address words, uint index) { return Words(element(words, index, 4)).at[0]; }

float read_float(address floats, uint index) { return uintBitsToFloat(read_word(floats, index)); }

// The first three of an element's `words` floats. With two, z is 0.
vec3 read_vector(address vectors, uint words, uint index) {
    Floats floats = Floats(element(vectors, index, 4 * words));
    vec3 v = vec3(floats.at[0], floats.at[1], 0.0);
    if (words > 2) v.z = floats.at[2];
    return v;
}

// An element of an array with gaps. `strides` are the bytes between its rows, and between its columns.
uint read_strided(address first, uvec2 strides, uint row, uint column) {
    return Words(element(element(first, row, strides.x), column, strides.y)).at[0];
}

// As `read_vector`, from such an array.
vec3 read_strided_vector(address vectors, uvec2 strides, uint words, uint index) {
    uvec3 bits = uvec3(read_strided(vectors, strides, index, 0), read_strided(vectors, strides, index, 1), 0);
    if (words > 2) bits.z = read_strided(vectors, strides, index, 2);
    return uintBitsToFloat(bits);
}

#endif
