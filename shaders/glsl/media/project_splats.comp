#version 460
#extension GL_GOOGLE_include_directive : require
// Finds each splat's ellipse, by the camera's Jacobian at its centre, and its colour as the camera sees it. The constants
// are those that scans are trained with.

#include "clip_planes.glsl"
#include "colours.glsl"
#include "dispatch.glsl"
#include "media/splats.glsl"
#include "vertices.glsl"

layout(local_size_x = MEDIA_THREADS) in;

// The variance that is added to each ellipse, in square pixels.
const float BLUR = 0.3;
// The Jacobian is taken no further outside the picture than this share of half its size.
const float MAX_OVERHANG = 0.3;
// A splat is not drawn within this distance, or within a tenth of the way to a target that is nearer than ten times it.
const float NEAR = 0.01;
const float TENTH_OVER_NEAR_PLANE = 1e11;

layout(buffer_reference, buffer_reference_align = 16, scalar) restrict readonly buffer Quads { vec4 at[]; };

shared uint low_key;
shared uint high_key;

// The real spherical harmonics up to degree 3, for a unit vector.
void find_basis(vec3 way, out float basis[16]) {
    float x = way.x, y = way.y, z = way.z;
    vec3 squares = way * way;
    float side = 5.0 * squares.z - 1.0;
    basis = float[](
        0.28209479,
        -0.48860251 * y, 0.48860251 * z, -0.48860251 * x,
        1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (3.0 * squares.z - 1.0), -1.09254843 * x * z,
        0.54627422 * (squares.x - squares.y),
        -0.59004359 * y * (3.0 * squares.x - squares.y), 2.89061144 * x * y * z, -0.45704580 * y * side,
        0.37317633 * z * (side - 2.0), -0.45704580 * x * side, 1.44530572 * z * (squares.x - squares.y),
        -0.59004359 * x * (squares.x - 3.0 * squares.y));
}

// `way` leads from the eye to the splat, in the object's space.
vec3 colour_from_harmonics(uint splat, vec3 way) {
    float basis[16];
    find_basis(way, basis);
    uvec2 strides = SPLAT_DRAW.harmonic_strides;
    address first = element(SPLAT_DRAW.harmonics, splat, strides.x);
    uint words = 3 * SPLAT_DRAW.coefficients;
    // A thread's floats are far from the next thread's, so each load costs a line of the cache, however little it takes.
    bool has_quads = strides.y == 4 && first.x % 16 == 0;
    vec3 colour = vec3(0.5);
    if (has_quads && words == 48) {
        [[unroll]] for (uint quad = 0; quad < 12; ++quad) {
            vec4 floats = Quads(first).at[quad];
            [[unroll]] for (uint i = 0; i < 4; ++i) colour[(4 * quad + i) % 3] += basis[(4 * quad + i) / 3] * floats[i];
        }
    } else {
        [[unroll]] for (uint k = 0; k < 16; ++k) {
            if (3 * k < words) colour += basis[k] * read_strided_vector(first, uvec2(3, 1) * strides.y, 3, k);
        }
    }
    return finite(colour) ? max(colour, 0.0) : colour;
}

// In sRGB. Colours that were given so are not clamped until they have been blended.
vec3 colour_of(uint splat, vec3 centre) {
    vec3 others = DRAW.tint * flat_colour();
    vec3 own;
    if (SPLAT_DRAW.coefficients != 0) {
        vec3 way = as_given(IS_ORTHOGRAPHIC ? VIEW.forward : centre - VIEW.eye);
        if (IS_INSTANCED) way = way * pose_axes();
        own = colour_from_harmonics(splat, normalize(way));
    } else if (DRAW.colours_per == PER_VERTEX && DRAW.colour_encoding == SRGB_FLOATS) {
        own = read_vector(DRAW.colours, DRAW.colour_words, splat);
    } else {
        return srgb_from_linear(others * vertex_colour(splat, centre));
    }
    return others == vec3(1.0) ? own : srgb_from_linear(others * linear_from_srgb(max(own, 0.0)));
}

// The rows of the matrix that takes a small move at `centre` to pixels.
void find_jacobian(vec3 clip, out vec3 across, out vec3 down) {
    vec3 right = VIEW.right / dot(VIEW.right, VIEW.right);
    vec3 below = -VIEW.up / dot(VIEW.up, VIEW.up);
    vec2 half_size = 0.5 * VIEW.pixels / (IS_ORTHOGRAPHIC ? VIEW.span : clip.z);
    vec2 offset = IS_ORTHOGRAPHIC ? vec2(0.0) : clamp(clip.xy / clip.z, -1.0 - MAX_OVERHANG, 1.0 + MAX_OVERHANG) - VIEW.principal;
    across = half_size.x * (right - offset.x * VIEW.forward);
    down = half_size.y * (below - offset.y * VIEW.forward);
}

void count_non_finite() {
    if (is_first_sight() && DRAW.expects_gaps == 0) atomicAdd(TALLIES.draws[current_draw].non_finite, 1);
}

// Stores the ellipse and the box of a splat of the current instance. Returns its key.
uint project(uint splat, uint number) {
    vec3 stored = stored_position(splat);
    vec3 scales = scales_of(splat);
    float opacity = uintBitsToFloat(read_strided(SPLAT_DRAW.opacities, uvec2(SPLAT_DRAW.opacity_stride, 4), splat, 0));
    uvec4 bits;
    [[unroll]] for (uint i = 0; i < 4; ++i) bits[i] = read_strided(SPLAT_DRAW.quaternions, SPLAT_DRAW.quaternion_strides, splat, i);
    vec4 quaternion = uintBitsToFloat(bits.yzwx);
    if (!finite(stored) || !finite(scales)) {
        // A frame that follows its bounds has a survey, which counts these.
        if (FRAME.tracking == TRACK_NOTHING) count_non_finite();
        return 0;
    }
    // Logits and logarithms would give a picture that could be believed.
    bool is_in_range = finite(opacity) && opacity >= 0.0 && opacity <= 1.001 && largest(-scales) <= 0.0;
    if (is_in_range && opacity * DRAW.opacity < LEAST_OPACITY) return 0;
    float size = max(largest(abs(quaternion.xyz)), abs(quaternion.w));
    if (!is_in_range || !finite(quaternion.xyz) || !finite(quaternion.w) || size == 0.0) {
        count_non_finite();
        return 0;
    }
    opacity = min(opacity, 1.0) * DRAW.opacity;

    vec3 centre = fitted_from_local(local_from_object(stored));
    vec3 clip = clip_from_fitted(centre);
    float near = clamp(TENTH_OVER_NEAR_PLANE * near_plane(), 1e-30, NEAR);
    if (!(clip.z > near && clip.z < far_plane()) || is_clipped(centre)) return 0;
    vec3 across, down;
    find_jacobian(clip, across, down);
    mat3 axes = rotation_of(quaternion / size);
    if (IS_INSTANCED) axes = mat3(world_from_object) * axes;
    scales *= DRAW.scale * BOUNDS.scale;
    // How far each of its axes reaches along x, and along y.
    vec3 along_x = as_given(across) * axes * scales;
    vec3 along_y = as_given(down) * axes * scales;
    vec2 variances = vec2(dot(along_x, along_x), dot(along_y, along_y)) + BLUR;
    vec3 normal = cross(along_x, along_y / sqrt(variances.y));
    // The determinant over the variance along y, as a sum in which nothing cancels.
    float width = dot(normal, normal) + BLUR * (variances.x + variances.y - BLUR) / variances.y;

    // Takes half of a square to an exponent of 2.
    const float HALF_LOG = 0.72134752;
    vec2 place = picture_from_clip(clip).xy;
    vec2 reach = reach_of(opacity) * sqrt(variances / HALF_LOG);
    vec4 pixels = vec4(max(ceil(place - reach - 0.5), 0.0), min(floor(place + reach - 0.5), VIEW.pixels - 1.0));
    if (!finite(vec3(place, width)) || !finite(vec3(reach, 0.0)) || pixels.x > pixels.z || pixels.y > pixels.w) return 0;
    vec3 colour = colour_of(splat, centre);
    if (!finite(colour)) {
        count_non_finite();
        return 0;
    }
    store_ellipse(number, Ellipse(place, sqrt(HALF_LOG / width), dot(along_x, along_y) / variances.y,
                                  sqrt(HALF_LOG / variances.y), clip.z, vec4(clamp(colour, -6e4, 6e4), opacity)));
    uvec4 cells = min(uvec4(pixels) >> BUFFERS.cell_shift, 255);
    StoredWord box = StoredWord(splat_address(BUFFERS.boxes, number, 4));
    box.it = cells.x | cells.y << 8 | cells.z << 16 | cells.w << 24;
    return floatBitsToUint(clip.z);
}

void main() {
    select_dispatched_draw();
    if (gl_LocalInvocationIndex == 0) {
        low_key = 0;
        high_key = 0;
    }
    barrier();
    uint room = DRAW.max_instances * DRAW.max_shapes_in_instance;
    uint drawn = BOUNDS.is_refused != 0 || HAS_VIEWS && VIEW.is_invalid != 0 ? 0 : shape_count();
    uint shape = gl_WorkGroupID.y * gl_NumWorkGroups.x * MEDIA_THREADS + gl_GlobalInvocationID.x;
    uint number = SPLAT_DRAW.first_splat + shape;
    uint key = 0;
    if (shape < drawn && select_shape(shape)) key = project(current_shape, number);
    StoredWord stored = StoredWord(key_address(number));
    if (shape < room) stored.it = key;
    atomicMax(low_key, key != 0 ? ~key : 0);
    atomicMax(high_key, key);
    barrier();
    if (gl_LocalInvocationIndex > 0) return;
    SplatHeadAt head = SplatHeadAt(head_address());
    if (low_key > head.low_key) atomicMax(head.low_key, low_key);
    if (high_key > head.high_key) atomicMax(head.high_key, high_key);
}
