#version 460
#extension GL_GOOGLE_include_directive : require
// Turns the visibility buffer and the sums into the picture, and leaves both clear for the next frame. As
// with multisampling, a pixel is shaded once for each shape in it. Pixels have from none to four, so a tile
// lists them as jobs, and its threads share those evenly.

#include "annotations/marks.glsl"
#include "findings.glsl"
#include "media/splat_share.glsl"
#include "pieces.glsl"
#include "raster/visibility.glsl"
#include "shading/pixels.glsl"
#include "shading/surfaces.glsl"
#include "transparency/buffers.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;
// A pixel's part of `FRAME.shares`.
REFERENCE buffer SharesAt {
    vec3 colour;
    vec3 added;
};

const uint SIGN_BIT = 0x80000000u;

// The share of a light background that the axes' grid lines take away, and the light that they add to any other.
const float DARK_GRID = 0.4;
const float LIGHT_GRID = 0.06;

// All that a frame shows if it is too much work to draw: stripes that nobody can take for the scene.
vec3 refused_output(vec2 centre) {
    return vec3(1.0, 0.0, 1.0) * (fract((centre.x + centre.y) / 64.0) < 0.5 ? 0.1 : 0.02);
}

// Reads a pixel's four long words as their low and high halves, and clears them.
void take(address first, ivec2 pixel, out uvec4 low, out uvec4 high) {
    low = uvec4(0);
    high = uvec4(0);
    if (!given(first)) return;
    Halves words = Halves(strip_address(first, pixel, 32));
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

// What bloom and post steps find in each pixel's alpha: the light of a plain background's strongest
// channel, with a minus sign if the film curve is still to come.
uint alpha_for_post_steps() {
    float background = HAS_BACKGROUND ? largest(output_of_plain(FRAME.background)) : 0.0;
    return packHalf2x16(vec2(0.0, abs(background))) | (IS_FILM_DEFERRED ? SIGN_BIT : 0);
}

// `colour` has been multiplied by `alpha`.
void store_with_alpha(ivec2 pixel, vec3 colour, float alpha, vec3 added) {
    if (added != vec3(0.0)) {
        vec4 ink = ink_of(added);
        colour = mix(colour, ink.rgb, ink.a);
        alpha = mix(alpha, 1.0, ink.a);
    }
    store_pixel(pixel, srgb_from_linear(colour / max(alpha, 1e-6)), alpha);
}

void store(ivec2 pixel, vec3 colour, float alpha) {
    vec3 added = HAS_ADDITIVE_POINTS ? take_additive_light(pixel) : vec3(0.0);
    if (IS_JOINED && FRAME.joining >= JOIN_SHADE) {
        SharesAt shares = SharesAt(output_address(FRAME.shares, pixel, 4 * SHARE_WORDS));
        if (FRAME.joining == JOIN_SHADE) {
            shares.colour = colour;
            shares.added = added;
            return;
        }
        colour += shares.colour;
        added = shares.added;
    }
    if (KEEPS_ALPHA) {
        store_with_alpha(pixel, colour, alpha, added);
        return;
    }
    if (HAS_ADDITIVE_POINTS || IS_JOINED) colour = with_additive_light(colour, added);
    if (IS_LINEAR) {
        vec3 light = min(colour, 65504.0);
        uvec2 words = uvec2(packHalf2x16(light.rg), packHalf2x16(vec2(light.b, 0.0)) | alpha_for_post_steps());
        // The renderer's own bloom works at the view's size.
        if (is_enlarged() && FRAME.bloom_levels == 0) {
            fill_square(FRAME.light, pixel, words, 2);
            return;
        }
        PixelWords halves = PixelWords(pixel_address(FRAME.light, pixel, 8));
        halves.at[0] = words.x;
        halves.at[1] = words.y;
        return;
    }
    store_pixel(pixel, srgb_from_linear(colour), 1.0);
}

bool has_occlusion() { return (HAS_AMBIENT_OCCLUSION || HAS_SHADOWS) && given(FRAME.occlusions); }

// The last that this thread has found.
float known_distance = 0.0;
Occlusion known_occlusion = NO_OCCLUSION;

Occlusion occlusion_at(ivec2 pixel, float ahead) {
    // Most of a pixel's shapes are parts of the surface at its first sample, and share that one's.
    float first = abs(stored_distance(pixel));
    if (abs(ahead - first) < 0.5 * distance_tolerance(ahead)) ahead = first;
    if (ahead != known_distance) {
        known_distance = ahead;
        known_occlusion = mean_occlusion(pixel, ahead);
    }
    return known_occlusion;
}

// A job is a shape, its pixel, and a word. From the top, that has two bytes for its occlusion, the number of its
// samples, and the first of them. Its result then takes its place.
shared uvec3 jobs[4 * TILE * TILE];
shared uint job_count;

uvec3 job_for(ivec2 pixel, uint shape, uint depth, uint samples, uint first) {
    uint occlusion = 0;
    if (has_occlusion()) {
        Occlusion found = occlusion_at(pixel, distance_of_sample(shape, uintBitsToFloat(depth)));
        occlusion = packUnorm4x8(vec4(0.0, 0.0, found.ambient, found.direct));
    }
    return uvec3(shape, pixel.x | pixel.y << 16, occlusion | samples << 2 | first);
}

// For each of this pixel's jobs in turn: the share of it that shows through the transparent layers.
vec4 job_weights = vec4(1.0);

// Returns where this pixel's jobs start and end. `clear` is the share of each sample that shows.
uvec2 add_jobs(ivec2 pixel, uvec4 shapes, uvec4 depths, vec4 seen, vec4 clear) {
    uvec4 counts;
    for (uint i = 0; i < 4; ++i) {
        vec4 same = seen * vec4(equal(shapes, uvec4(shapes[i])));
        bool is_first = seen[i] > 0.0 && dot(same, vec4(lessThan(uvec4(0, 1, 2, 3), uvec4(i)))) == 0.0;
        counts[i] = is_first ? uint(dot(same, vec4(1.0))) : 0;
    }
    uint own = uint(dot(vec4(min(counts, 1)), vec4(1.0)));
    uint first = 0;
    if (own > 0) first = atomicAdd(job_count, own);
    for (uint i = 0, job = first; i < 4; ++i) {
        if (counts[i] == 0) continue;
        if (HAS_BLENDS) {
            float weight = dot(seen * vec4(equal(shapes, uvec4(shapes[i]))), clear) / float(counts[i]);
            job_weights = mix(job_weights, vec4(weight), equal(uvec4(0, 1, 2, 3), uvec4(job - first)));
        }
        jobs[job++] = job_for(pixel, shapes[i], depths[i], counts[i], i);
    }
    return uvec2(first, first + own);
}

// A job's result is the bits of its share of the pixel's output. Where the film curve is deferred, the three
// sign bits hold the number of its samples less one, and whether it is a plain colour.
uvec3 job_result(uvec3 job) {
    vec2 pixel = vec2(job.y & 0xffff, job.y >> 16);
    vec2 centre = pixel + 0.5;
    uint samples = job.z >> 2 & 7;
    // A place inside the shape, as in centroid sampling.
    vec2 place = samples == 4 ? centre : pixel + sample_offset(job.z & 3);
    vec2 occlusion = unpackUnorm4x8(job.z).zw;
    select_draw_of(job.x);
    Surface surface = surface_of(job.x - DRAW.first_shape, pixel, place, -normalize(ray_direction(centre)),
                                 Occlusion(occlusion.x, occlusion.y));
    uvec3 bits = floatBitsToUint(any(isnan(surface.colour)) ? vec3(0.0) : 0.25 * float(samples) * surface.colour);
    if (!IS_FILM_DEFERRED) return bits;
    return (bits & ~SIGN_BIT) | uvec3(samples - 1, (samples - 1) >> 1, surface.is_plain) << 31;
}

// An index that is not constant would move all the shader's variables out of registers.
float weight_of_job(uint number) {
    return HAS_BLENDS ? dot(job_weights, vec4(equal(uvec4(0, 1, 2, 3), uvec4(number)))) : 1.0;
}

// The output of a pixel with these jobs, of which the share `open` shows `behind`.
vec3 resolve(uvec2 own, vec3 behind, float open, Blend blend) {
    vec3 sum = open * behind + blend.colour;
    uint flags = blend.depth > 0.0 ? SIGN_BIT : 0;
    for (uint job = own.x; job < own.y; ++job) {
        sum += weight_of_job(job - own.x) * abs(uintBitsToFloat(jobs[job]));
        flags |= jobs[job].z;
    }
    if (!IS_FILM_DEFERRED || flags < SIGN_BIT) return sum;
    // A pale plain colour stands as so much light that it would swamp the other samples, so they mix as colours.
    // So do transparent layers.
    vec3 colour = open * film_curve(behind) + blend.colour;
    for (uint job = own.x; job < own.y; ++job) {
        uvec3 result = jobs[job];
        float share = 0.25 * float(1 + (result.x >> 31) + 2 * (result.y >> 31));
        colour += weight_of_job(job - own.x) * share * film_curve(abs(uintBitsToFloat(result)) / share);
    }
    return inverse_film_curve(colour);
}

// The output of a pixel's lone sample, which needs no list of jobs.
vec3 lone_output(ivec2 pixel, uint shape, uint depth) {
    return abs(uintBitsToFloat(job_result(job_for(pixel, shape, depth, 4, 0))));
}

// The factor on what is behind the geometry, where the ground is darkened.
float ground_factor(ivec2 pixel) {
    float ahead = distance_to_ground(first_sample(pixel));
    if (!HAS_GROUND || !has_occlusion() || ahead == 0.0) return 1.0;
    Occlusion occlusion = occlusion_at(pixel, ahead);
    // On a plain page, even a faint occlusion far from anything would show as a smudge.
    occlusion.ambient = max(occlusion.ambient - 0.05, 0.0);
    return dimming_of(occlusion, vec3(0.0, 1.0, 0.0));
}

vec3 sky_at(vec2 centre) {
    vec3 ray = normalize(ray_through(centre) + VIEW.backdrop_shift);
    float angle = distance(normalize(ray_through(centre + vec2(0.0, 1.0)) + VIEW.backdrop_shift), ray);
    return sky_output(ray, angle, centre);
}

void main() {
    prepare_next_piece();
    select_view_in_piece(gl_WorkGroupID.z);
    if (!HAS_ONE_SAMPLE && gl_LocalInvocationIndex == 0) job_count = 0;
    uint checks = FRAME.checks;
    ivec2 pixel = FIRST_PIXEL + ivec2(gl_GlobalInvocationID.xy);
    bool exists = all(lessThanEqual(pixel, LAST_PIXEL));
    uvec4 shapes = uvec4(0);
    uvec4 depths = uvec4(0);
    if (exists && HAS_ONE_SAMPLE) {
        uvec2 taken = take_lone_sample(pixel);
        shapes = taken.xxxx;
        depths = taken.yyyy;
    } else if (exists) {
        take(push.visibility, pixel, shapes, depths);
    }
    vec4 seen = vec4(notEqual(depths, uvec4(0)));
    vec4 own_samples = IS_JOINED ? seen * vec4(lessThan(shapes, uvec4(FOREIGN_SHAPE))) : seen;
    Blend blend = blend_at(min(pixel, LAST_PIXEL));
    vec4 clear = 1.0 - blend.opacities;

    uvec2 own = uvec2(0);
    vec3 lone = vec3(0.0);
    if (HAS_ONE_SAMPLE) {
        if (KINDS != 0 && own_samples.x > 0.0) lone = lone_output(pixel, shapes.x, depths.x);
        send_findings(pixel, seen.x > 0.0 || blend.depth > 0.0, checks);
    } else {
        barrier();
        own = add_jobs(pixel, shapes, depths, own_samples, clear);
        barrier();
        for (uint job = gl_LocalInvocationIndex; KINDS != 0 && job < job_count; job += TILE * TILE)
            jobs[job] = job_result(jobs[job]);
        barrier();
        send_findings(pixel, job_count > 0 && gl_LocalInvocationIndex == 0 || blend.depth > 0.0, checks);
    }
    if (!exists) return;

    vec2 centre = pixel + 0.5;
    // Of the processes that share a picture, none adds the sky to its own share.
    float open = IS_JOINED && FRAME.joining == JOIN_SHADE ? 0.0 : dot(1.0 - seen, 0.25 * clear);
    vec3 sky = vec3(0.0);
    float alpha = 1.0;
    if (open > 0.0) {
        float grid = HAS_AXES ? grid_coverage(centre) : 0.0;
        float ground = ground_factor(pixel) * (HAS_LIGHT_BACKGROUND ? 1.0 - DARK_GRID * grid : 1.0);
        // A shadow is black, with the alpha that darkens a white page as much. Pages are blended in sRGB.
        if (KEEPS_ALPHA) alpha -= open * srgb_from_linear(vec3(ground)).x;
        else sky = ground * sky_at(centre);
        if (HAS_AXES && !HAS_LIGHT_BACKGROUND) sky += LIGHT_GRID * grid;
    }
    bool is_lone = HAS_ONE_SAMPLE && seen.x > 0.0;
    vec3 colour = resolve(own, is_lone ? lone : sky, is_lone ? clear.x : open, blend);
    if (HAS_MEDIA(WITH_SPLATS) && blend.depth > 0.0 && FRAME.media_buffers.splat_count != 0) {
        colour = with_splats(splat_share_at(pixel), IS_FILM_DEFERRED ? film_curve(colour) : colour, alpha);
        if (IS_FILM_DEFERRED) colour = inverse_film_curve(colour);
    }
    if (is_view_refused()) {
        colour = refused_output(centre);
        alpha = 1.0;
    }
    store(pixel, colour, alpha);
}
