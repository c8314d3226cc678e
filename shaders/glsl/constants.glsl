// The specialisation constants. `SpecializationConstants` in layout.rs says what each means.

#ifndef CONSTANTS_GLSL
#define CONSTANTS_GLSL

#include "layout"

layout(constant_id = 0) const uint SKY = EVENING;
layout(constant_id = 1) const bool IS_LINEAR = false;
layout(constant_id = 2) const bool HAS_HAZE = false;
layout(constant_id = 3) const bool HAS_INSTANCES = false;
layout(constant_id = 4) const uint KINDS = ALL_KINDS;
// Number 5 is declared by the shaders that use it.
layout(constant_id = 6) const bool IS_ORTHOGRAPHIC = false;
layout(constant_id = 7) const bool HAS_BACKGROUND = false;
layout(constant_id = 8) const bool IS_WIREFRAME = false;
layout(constant_id = 9) const uint UP = 0;
layout(constant_id = 10) const bool HAS_ADDITIVE_POINTS = false;
layout(constant_id = 11) const bool HAS_FLAT_COLOURS = false;
layout(constant_id = 12) const bool HAS_AUTOMATIC_RANGES = false;
layout(constant_id = 13) const bool TAKES_ONE_DRAW = false;
layout(constant_id = 14) const bool HAS_OFFSETS = false;
layout(constant_id = 15) const bool HAS_LIGHT_BACKGROUND = false;
layout(constant_id = 16) const bool TRACKS_BOUNDS = false;
layout(constant_id = 17) const bool HAS_ONE_SAMPLE = false;
layout(constant_id = 18) const bool HAS_VIEWS = false;
layout(constant_id = 19) const bool HAS_STRIDES = false;
layout(constant_id = 20) const bool IS_JOINED = false;
layout(constant_id = 21) const uint DESTINATION = TO_VISIBILITY;
layout(constant_id = 22) const bool HAS_SHADOWS = false;
layout(constant_id = 23) const bool HAS_GROUND = false;
layout(constant_id = 24) const bool HAS_AMBIENT_OCCLUSION = false;
layout(constant_id = 25) const bool HAS_TRANSPARENCY = false;
layout(constant_id = 26) const bool HAS_CLIP_PLANES = false;
layout(constant_id = 27) const bool KEEPS_ALPHA = false;
layout(constant_id = 28) const bool HAS_TEXTURES = false;
layout(constant_id = 29) const bool HAS_AXES = false;
layout(constant_id = 30) const bool HAS_STRIPS = false;
layout(constant_id = 31) const bool HAS_CULLING = false;
layout(constant_id = 32) const uint MEDIA = 0;

#define HAS_MEDIA(flags) ((MEDIA & (flags)) != 0)

#endif
