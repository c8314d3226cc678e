// 64-bit atomics. A shader that the hardware rasteriser needs must not include this, since a device may lack
// them.

#ifndef ATOMICS_GLSL
#define ATOMICS_GLSL

#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require

layout(buffer_reference, buffer_reference_align = 8, scalar) buffer Longs { uint64_t at[]; };

#endif
