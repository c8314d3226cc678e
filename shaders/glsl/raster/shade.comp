#version 460
#extension GL_GOOGLE_include_directive : require
// Turns the visibility buffer and the sums into the picture, and leaves both clear for the next frame. As with
// multisampling, a pixel is shaded once for each shape in it. Pixels have from none to four, so a tile lists
// them as jobs, and its threads share those evenly.

#include "raster/visibility.glsl"
#include "raster/triangles.glsl"
#include "shading.glsl"
#include "image.glsl"
#include "spheres.glsl"

// A bit for each kind of primitive in the scene, so that the code for the others is left out.
layout(constant_id = 4) const uint PRIMITIVES = 30;
layout(local_size_x = TILE, local_size_y = TILE) in;
REFERENCE writeonly buffer Pixel { uint at[]; };

#define IS(kind) ((PRIMITIVES >> kind & 1) != 0 && (PRIMITIVES == 1 << kind || DRAW.primitive == kind))

// The corners' weights where a ray meets a triangle's plane. They are found in space, so perspective and clipping do not bend them.
vec3 weights_in_plane(mat3 corners, vec2 place) {
    vec3 ray = ray_way(place), first = corners[1] - corners[0], second = corners[2] - corners[0], moment = cross(ray_start(place) - corners[0], ray);
    vec2 along = vec2(dot(second, moment), -dot(first, moment)) / dot(first, cross(ray, second));
    return vec3(1.0 - along.x - along.y, along);
}

// Those kept inside the triangle, which a sample can miss by the snapping of its corners.
vec3 weights_at(mat3 corners, vec2 place) {
    vec3 weights = max(weights_in_plane(corners, place), 0.0);
    weights /= weights.x + weights.y + weights.z;
    return finite(weights) ? weights : vec3(1.0 / 3.0);
}

// How much of a pixel the triangle's edges cover, as lines one pixel wide.
float edge_share(mat3 corners, vec2 centre) {
    vec3 here = weights_in_plane(corners, centre);
    vec3 right = weights_in_plane(corners, centre + vec2(1.0, 0.0)) - here, down = weights_in_plane(corners, centre + vec2(0.0, 1.0)) - here;
    vec3 clear = min(abs(here) * inversesqrt(right * right + down * down), 1.0);
    return finite(clear) ? 1.0 - clear.x * clear.y * clear.z : 1.0;
}

struct Fragment { vec3 colour, normal, to_eye; };
// Set with a triangle's fragment in a wireframe.
float edge = -1.0;

// The indices were checked when the shape was filled, but another program may have written them since.
uint clamped_vertex(uint point) { return min(vertex_at(current_draw, point), DRAW.vertices - 1); }

Fragment on_point(uint point, vec2 pixel) {
    uint vertex = clamped_vertex(point);
    vec3 position = position_of(vertex), to_eye = towards_eye(VIEW.eye - position);
    vec3 normal = ball_normal(pixel - to_picture(to_clip(position)).xy, DRAW.width, normalize(VIEW.right), normalize(to_eye));
    return Fragment(colour_of(vertex, position) * DRAW.tint, normal, to_eye);
}

Fragment on_sphere(uint point, vec2 place) {
    uint vertex = clamped_vertex(point);
    vec4 sphere, box;
    vec3 outward;
    find_sphere(vertex, sphere, box);
    meet_sphere(sphere, place, outward);
    return Fragment(colour_of(vertex, sphere.xyz) * DRAW.tint, normalize(outward), towards_eye(VIEW.eye - sphere.xyz - outward));
}

// `place` is where in the picture its values are taken, and `toward` points from the pixel's centre to the eye.
Fragment on_triangle(uint triangle, vec2 pixel, vec2 place, vec3 toward) {
    uint primitive = IS(GRID) ? GRID : IS(LINES) ? LINES : TRIANGLES, second = triangle % 2;
    uvec3 vertices;
    mat3 corners, colours, normals;
    vec3 across;
    find_triangle(primitive, triangle, vertices, corners, across);
    if (primitive != GRID) vertices = min(vertices, DRAW.vertices - 1);
    vec3 weights = weights_at(corners, place), to_eye = toward * length(towards_eye(VIEW.eye - corners * weights));
    if (primitive == LINES) {
        float side = dot(weights, vec3(-1.0, 1.0, second == 0 ? -1.0 : 1.0));
        return Fragment(line_colour(vertices.y, vertices.z, corners * weights) * DRAW.tint, tube_normal(side * across, toward), to_eye);
    }
    if (WIRES != 0) edge = edge_share(corners, pixel + 0.5);
    colours = mat3(colour_of(vertices.x, corners[0]), colour_of(vertices.y, corners[1]), colour_of(vertices.z, corners[2]));
    if (primitive == GRID && !given(DRAW.normals)) {
        uint row = triangle / 2 / DRAW.columns, column = triangle / 2 - row * DRAW.columns;
        normals = mat3(grid_normal(column, row + second), grid_normal(column + second, row + 1), grid_normal(column + 1, row));
    } else {
        normals = mat3(own_normal(vertices.x), own_normal(vertices.y), own_normal(vertices.z));
    }
    vec3 face = cross(normalize(corners[1] - corners[0]), normalize(corners[2] - corners[0]));
    vec3 tint = dot(face, towards_eye(VIEW.eye - corners[0])) >= 0.0 ? DRAW.tint : DRAW.back_tint;
    return Fragment(colours * weights * tint, surface_normal(face, normals * weights, to_eye), to_eye);
}

vec3 light_of(uint shape, vec2 pixel, vec2 place, vec3 toward) {
    current_draw = draw_of(shape);
    if (HAS_FORM(IMAGE)) return finish(image_light(pixel + 0.5)).rgb;
    uint own = shape - DRAW.first_shape;
    edge = -1.0;
    Fragment fragment = HAS_FORM(SPHERES) ? on_sphere(own, place) : IS(POINTS) ? on_point(own, pixel) : on_triangle(own, pixel, place, toward);
    vec3 light = shade(fragment.colour, material_of_draw(), fragment.normal, normalize(fragment.to_eye));
    // Blended as a pixel's samples are, after the tone curve.
    if (WIRES != 0 && edge >= 0.0) return mix(finish(hazed(wired(light, false), fragment.to_eye)), finish(hazed(wired(light, true), fragment.to_eye)), edge).rgb;
    return finish(IS(POINTS) && !HAS_FORM(SPHERES) || IS(LINES) ? light : hazed(light, fragment.to_eye)).rgb;
}

// Reads a pixel's four long words as their low and high halves, and clears them.
void take(address first, ivec2 pixel, out uvec4 low, out uvec4 high) {
    low = high = uvec4(0);
    if (!given(first)) return;
    Halves words = Halves(place_of(first, pixel, 32));
    uvec4 front = words.at[0], back = words.at[1];
    low = uvec4(front.xz, back.xz), high = uvec4(front.yw, back.yw);
    if ((low | high) != uvec4(0)) words.at[0] = uvec4(0), words.at[1] = uvec4(0);
}

void store(ivec2 pixel, vec3 light) {
    if (IS_LINEAR) {
        uvec4 low, high;
        take(push.sums, pixel, low, high);
        light = min(light + (vec3(high) * 4294967296.0 + vec3(low)) * LIGHT_UNIT, 65504.0);
        Pixel halves = Pixel(place_of(push.pixels, pixel, 8));
        halves.at[0] = packHalf2x16(light.rg), halves.at[1] = packHalf2x16(vec2(light.b, 1.0));
    } else {
        vec3 srgb = mix(12.92 * light, 1.055 * pow(max(light, 0.0), vec3(1.0 / 2.4)) - 0.055, greaterThan(light, vec3(0.0031308)));
        Pixel bytes = Pixel(place_of(push.pixels, pixel, 4));
        bytes.at[0] = packUnorm4x8(vec4(srgb.bgr, 1.0));
    }
}

// A job is a shape, its pixel, and the number of its samples above the first of them. Its light then takes its place.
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
    uint own = uint(dot(vec4(min(counts, 1)), vec4(1.0))), first = 0;
    if (own > 0) first = atomicAdd(job_count, own);
    for (uint i = 0, job = first; i < 4; ++i)
        if (counts[i] > 0) jobs[job++] = uvec3(shapes[i], pixel.x | pixel.y << 16, counts[i] << 2 | i);
    return uvec2(first, first + own);
}

vec3 light_of_job(uvec3 job) {
    vec2 pixel = vec2(job.y & 0xffff, job.y >> 16), centre = pixel + 0.5;
    uint samples = job.z >> 2;
    // A place inside the shape, as in centroid sampling.
    vec2 place = samples == 4 ? centre : pixel + vec2(sample_place(job.z & 3)) / STEPS;
    vec3 light = light_of(job.x, pixel, place, -normalize(ray_way(centre)));
    return any(isnan(light)) ? vec3(0.0) : 0.25 * float(samples) * light;
}

void main() {
    if (gl_LocalInvocationIndex == 0) job_count = 0;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    bool exists = all(lessThan(pixel, PICTURE));
    uvec4 shapes = uvec4(0), depths = uvec4(0);
    if (exists) take(push.visibility, pixel, shapes, depths);
    vec4 seen = vec4(notEqual(depths, uvec4(0)));
    barrier();
    uvec2 own = add_jobs(pixel, shapes, seen);
    barrier();
    for (uint job = gl_LocalInvocationIndex; PRIMITIVES != 0 && job < job_count; job += TILE * TILE)
        jobs[job] = floatBitsToUint(light_of_job(jobs[job]));
    barrier();
    if (!exists) return;
    vec2 centre = pixel + 0.5;
    vec3 ray = normalize(ray_through(centre)), light = vec3(0.0);
    float open = 1.0 - dot(seen, vec4(0.25));
    if (open > 0.0) light = open * sky_pixel(ray, distance(normalize(ray_through(centre + vec2(0.0, 1.0))), ray), centre).rgb;
    for (uint job = own.x; job < own.y; ++job) light += uintBitsToFloat(jobs[job]);
    store(pixel, BOUNDS.is_refused != 0 ? refused_pixel(centre) : light);
}
