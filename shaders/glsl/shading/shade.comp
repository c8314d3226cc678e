#version 460
#extension GL_GOOGLE_include_directive : require
// Turns the visibility buffer and the sums into the picture, and leaves both clear for the next frame. As
// with multisampling, a pixel is shaded once for each shape in it. Pixels have from none to four, so a tile
// lists them as jobs, and its threads share those evenly.

#include "findings.glsl"
#include "kinds/image.glsl"
#include "raster/visibility.glsl"
#include "shading/fragments.glsl"
#include "shading/lighting.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;
REFERENCE writeonly buffer Pixel { uint at[]; };

// `place` is where in `pixel` the shape's values are taken, and `toward` points from its centre to the eye.
vec3 shape_output(uint shape, vec2 pixel, vec2 place, vec3 toward) {
    select_draw_of(shape);
    shape -= DRAW.first_shape;
    if (IS(IMAGE)) {
        select_shape(shape);
        return output_of(light_for_colour(image_colour(pixel + 0.5)));
    }
    Fragment fragment;
    if (IS(SPHERES)) fragment = sphere_fragment(shape, place);
    else if (IS(POINTS)) fragment = point_fragment(shape, pixel);
    else fragment = triangle_fragment(shape, pixel, place, toward);
    vec3 light = shade(fragment.colour * flat_colour(), fragment.normal, normalize(fragment.to_eye));
    if (IS_WIREFRAME && fragment.edge >= 0.0) {
        vec3 face = hazed(0.06 * light, fragment.to_eye);
        vec3 edge = hazed(1.5 * light + vec3(0.10, 0.16, 0.22), fragment.to_eye);
        // Blended as a pixel's samples are, after the tone curve.
        return mix(output_of(face), output_of(edge), fragment.edge);
    }
    return output_of(IS(POINTS | LINES) ? light : hazed(light, fragment.to_eye));
}

// Reads a pixel's four long words as their low and high halves, and clears them.
void take(address first, ivec2 pixel, out uvec4 low, out uvec4 high) {
    low = uvec4(0);
    high = uvec4(0);
    if (!given(first)) return;
    Halves words = Halves(pixel_address(first, pixel, 32));
    uvec4 front = words.at[0];
    uvec4 back = words.at[1];
    low = uvec4(front.xz, back.xz);
    high = uvec4(front.yw, back.yw);
    if ((low | high) == uvec4(0)) return;
    words.at[0] = uvec4(0);
    words.at[1] = uvec4(0);
}

vec3 take_additive_light(ivec2 pixel) {
    uvec4 low, high;
    take(push.sums, pixel, low, high);
    return (vec3(high) * 4294967296.0 + vec3(low)) * LIGHT_UNIT;
}

void store(ivec2 pixel, vec3 colour) {
    if (IS_LINEAR) {
        vec3 light = min(colour + take_additive_light(pixel), 65504.0);
        Pixel halves = Pixel(pixel_address(push.pixels, pixel, 8));
        halves.at[0] = packHalf2x16(light.rg);
        halves.at[1] = packHalf2x16(vec2(light.b, 1.0));
        return;
    }
    if (HAS_ADDITIVE_POINTS) {
        vec3 added = take_additive_light(pixel);
        if (added != vec3(0.0)) colour = tone_map(light_for_colour(colour) + added);
    }
    vec3 curved = 1.055 * pow(max(colour, 0.0), vec3(1.0 / 2.4)) - 0.055;
    vec3 srgb = mix(12.92 * colour, curved, greaterThan(colour, vec3(0.0031308)));
    Pixel bytes = Pixel(pixel_address(push.pixels, pixel, 4));
    bytes.at[0] = packUnorm4x8(vec4(srgb.bgr, 1.0));
}

// A job is a shape, its pixel, and the number of its samples above the first of them. Its output then takes
// its place.
shared uvec3 jobs[4 * TILE * TILE];
shared uint job_count;

// Returns where this pixel's jobs start and end.
uvec2 add_jobs(ivec2 pixel, uvec4 shapes, vec4 seen) {
    uvec4 counts;
    for (uint i = 0; i < 4; ++i) {
        vec4 same = seen * vec4(equal(shapes, uvec4(shapes[i])));
        bool is_first = seen[i] > 0.0 && dot(same, vec4(lessThan(uvec4(0, 1, 2, 3), uvec4(i)))) == 0.0;
        counts[i] = is_first ? uint(dot(same, vec4(1.0))) : 0;
    }
    uint own = uint(dot(vec4(min(counts, 1)), vec4(1.0)));
    uint first = 0;
    if (own > 0) first = atomicAdd(job_count, own);
    for (uint i = 0, job = first; i < 4; ++i)
        if (counts[i] > 0) jobs[job++] = uvec3(shapes[i], pixel.x | pixel.y << 16, counts[i] << 2 | i);
    return uvec2(first, first + own);
}

vec3 job_output(uvec3 job) {
    vec2 pixel = vec2(job.y & 0xffff, job.y >> 16);
    vec2 centre = pixel + 0.5;
    uint samples = job.z >> 2;
    // A place inside the shape, as in centroid sampling.
    vec2 place = samples == 4 ? centre : pixel + vec2(sample_place(job.z & 3)) / SUBPIXELS;
    vec3 colour = shape_output(job.x, pixel, place, -normalize(ray_direction(centre)));
    return any(isnan(colour)) ? vec3(0.0) : 0.25 * float(samples) * colour;
}

void main() {
    if (gl_LocalInvocationIndex == 0) job_count = 0;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    bool exists = all(lessThan(pixel, PICTURE));
    uvec4 shapes = uvec4(0);
    uvec4 depths = uvec4(0);
    if (exists) take(push.visibility, pixel, shapes, depths);
    vec4 seen = vec4(notEqual(depths, uvec4(0)));
    barrier();
    uvec2 own = add_jobs(pixel, shapes, seen);
    barrier();
    for (uint job = gl_LocalInvocationIndex; KINDS != 0 && job < job_count; job += TILE * TILE)
        jobs[job] = floatBitsToUint(job_output(jobs[job]));
    barrier();
    send_findings(job_count > 0);
    if (!exists) return;
    vec2 centre = pixel + 0.5;
    vec3 ray = normalize(ray_through(centre));
    vec3 colour = vec3(0.0);
    float open = 1.0 - dot(seen, vec4(0.25));
    if (open > 0.0) {
        float angle = distance(normalize(ray_through(centre + vec2(0.0, 1.0))), ray);
        colour = open * sky_output(ray, angle, centre);
    }
    for (uint job = own.x; job < own.y; ++job) colour += uintBitsToFloat(jobs[job]);
    store(pixel, BOUNDS.is_refused != 0 ? refused_output(centre) : colour);
}
