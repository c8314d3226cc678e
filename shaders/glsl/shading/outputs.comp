#version 460
#extension GL_GOOGLE_include_directive : require

// Turns the sample at each pixel's centre into a depth, a normal and an id. It clears the sample if the picture
// is still to be drawn with four.

#include "media/splat_share.glsl"
#include "pieces.glsl"
#include "raster/visibility.glsl"
#include "shading/hits.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

REFERENCE writeonly buffer FloatAt { float it; };
REFERENCE writeonly buffer VectorAt { vec3 it; };
REFERENCE writeonly buffer WordAt { uint it; };

const uint NO_ID = ~0u;
const uint INFINITY_BITS = 0x7f800000;
const uint NAN_BITS = 0x7fc00000;

// A sample's depth comes from corners that were snapped to the raster, which shows on a steep triangle. The ray's own
// is better, unless the triangle is edge-on, or so large that the sum of its corners cancels.
float refined_distance(float sampled, uint shape, vec2 centre) {
    if (!IS(TRIANGLES | QUADS | GRID)) return sampled;
    Triangle triangle;
    find_triangle(shape, triangle);
    mat3 corners = triangle.corners;
    mat3 from_eye = mat3(corners[0] - VIEW.eye, corners[1] - VIEW.eye, corners[2] - VIEW.eye);
    float own = dot(from_eye * weights_at(corners, centre), VIEW.forward);
    float reach = largest(max(abs(from_eye[0]), max(abs(from_eye[1]), abs(from_eye[2]))));
    return abs(own - sampled) < 0.02 * sampled && reach < 30.0 * sampled ? own : sampled;
}

// In fitted space. Points and lines face the eye.
vec3 normal_of(uint shape, vec2 centre) {
    vec3 toward = -normalize(ray_direction(centre));
    if (IS(POINTS | LINES)) return toward;
    if (IS(SPHERES)) return sphere_fragment(shape, centre).normal;
    if (IS(ROD_KINDS)) return rod_fragment(shape, centre).normal;
    Triangle triangle;
    find_triangle(shape, triangle);
    vec3 face = face_normal(triangle.corners);
    vec3 blend = corner_normals(triangle, face) * weights_at(triangle.corners, centre);
    vec3 normal = surface_normal(face, finite(blend) ? blend : vec3(0.0), toward);
    // At a smooth surface's rim, the blend may lean a little away from the eye.
    return normalize(normal - min(dot(normal, toward) - 1e-4, 0.0) * toward);
}

uint id_of(uint shape) {
    if (!HAS_INSTANCES || !given(DRAW.ids)) return DRAW.id;
    return read_word(DRAW.ids, shape / DRAW.max_shapes_in_instance);
}

void main() {
    prepare_next_piece();
    select_view_in_piece(gl_WorkGroupID.z);
    ivec2 pixel = FIRST_PIXEL + ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThan(pixel, LAST_PIXEL))) return;

    // A world with nothing solid has no visibility buffer.
    uvec2 found = uvec2(0);
    if (push.end != 0) found = take_lone_sample(pixel);
    else if (given(push.visibility)) found = LoneSample(visibility_address(pixel)).it;

    float distance = uintBitsToFloat(INFINITY_BITS);
    vec3 normal = vec3(0.0);
    uint id = NO_ID;
    float ahead = 3e38;
    if (is_view_refused()) {
        distance = uintBitsToFloat(NAN_BITS);
        normal = vec3(distance);
    } else if (KINDS != 0 && found.y != 0) {
        select_draw_of(found.x);
        uint shape = found.x - DRAW.first_shape;
        float sampled = distance_at(unbiased_depth(uintBitsToFloat(found.y)));
        ahead = refined_distance(sampled, shape, pixel + 0.5);
        distance = ahead / BOUNDS.scale * VIEW.unit;
        if (given(FRAME.normals)) normal = as_given(normal_of(shape, pixel + 0.5));
        id = id_of(shape);
        if (given(FRAME.hits)) send_hit(shape, pixel);
    }

    // The compositing pass gives the pixel to a medium that is nearer.
    FloatAt limit = FloatAt(splat_share_address(pixel));
    if (HAS_MEDIA(WITH_OUTPUTS)) limit.it = ahead;

    FloatAt depth_output = FloatAt(output_address(FRAME.depths, pixel, 4));
    VectorAt normal_output = VectorAt(output_address(FRAME.normals, pixel, 12));
    WordAt id_output = WordAt(output_address(FRAME.ids, pixel, 4));
    // Of several processes, the one with the greatest key has the pixel. The shares are not in use yet.
    LoneSample key = LoneSample(output_address(FRAME.shares, pixel, 8));
    if (given(FRAME.shares)) key.it = uvec2(FRAME.rank, found.y);
    if (given(FRAME.depths)) depth_output.it = distance;
    if (given(FRAME.normals)) normal_output.it = normal;
    if (given(FRAME.ids)) id_output.it = id;
}
