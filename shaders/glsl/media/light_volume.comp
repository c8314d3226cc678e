#version 460
#extension GL_GOOGLE_include_directive : require
// Marches from each point of a lit volume's grid towards the main light. A workgroup takes a box of 8×8×4 points, and
// the instances follow each other along y.

#define ONLY_ABSORBS
#include "dispatch.glsl"
#include "media/marching.glsl"
#include "occlusion/shadows.glsl"
#include "shading/lighting.glsl"

layout(local_size_x = MEDIA_THREADS) in;

// The shares of a colour that come straight from the main light, from its light that has been scattered, and from all
// round. Scattered light reaches four times as deep.
const vec3 SHARES = vec3(0.6, 0.28, 0.12);
const float SCATTERED_DEPTH = 0.25;
const uint SHADOW_TAPS = 8;

void main() {
    select_dispatched_draw();
    uvec3 size = VOLUME_DRAW.light_size;
    uvec2 boxes = (size.xy + 7) / 8;
    uint box = gl_WorkGroupID.x;
    uint thread = gl_LocalInvocationIndex;
    uvec3 at = uvec3(box % boxes.x, box / boxes.x % boxes.y, box / boxes.x / boxes.y) * uvec3(8, 8, 4)
        + uvec3(thread % 8, thread / 8 % 8, thread / 64);
    uint instance = gl_WorkGroupID.y;
    if (any(greaterThanEqual(at, size)) || instance >= instance_count() || BOUNDS.is_refused != 0) return;
    if (IS_INSTANCED && !select_instance(instance)) return;

    Box volume = box_of_volume();
    vec3 point = volume.corner + volume.edges * (vec3(at) / vec3(size - 1));
    VolumeRay ray = ray_in_volume(point, main_light());
    ray.extinction *= SCATTERED_DEPTH;
    float scattered = ray.first < ray.last ? march(ray, ray.first, ray.last).through : 1.0;
    float through = pow(max(scattered, 1e-9), 1.0 / SCATTERED_DEPTH);
    float stopped = 0.0;
    if (HAS_SHADOWS && given(FRAME.shadow_maps)) stopped = shadow_at(point, 0.0, 0.0, 0.5, SHADOW_TAPS);
    float factor = dot(SHARES, vec3(through * (1.0 - stopped), scattered * (1.0 - 0.5 * stopped), 1.0));
    StoredWord stored = StoredWord(element(light_grid_of(instance), at.x + size.x * (at.y + size.y * at.z), 4));
    stored.it = packUnorm2x16(vec2(factor, through));
}
