// Follows the ray through one pixel's centre from the eye, and blends all that it meets in order.
//
// The ray has a *stop* at each transparent layer, opaque sample and sheet. Volumes are marched from stop to stop, and up to
// each splat that is added, to within half a step. What is there counts by the share of the pixel that all before it leave open.

#ifndef PIXEL_RAY_GLSL
#define PIXEL_RAY_GLSL

#include "media/layer_stops.glsl"
#include "media/marching.glsl"
#include "media/sheets.glsl"
#include "media/splat_share.glsl"
#include "transparency/buffers.glsl"
#include "workload.glsl"

const float NEVER = 3e38;
// The work of one volume in a slab, in pixels, and how much is charged for at a time.
const float SLAB_WORK = 3.0;
const float CHARGED_WORK = 2048.0;

ivec2 pixel;
// How far ahead the ray has come, and its next stop.
float reached = 0.0;
float next_stop = NEVER;
// A splat that is beyond this has volumes before it that must be marched first.
float next_march = HAS_MEDIA(WITH_EMISSION) ? 0.0 : NEVER;
// The work of marching several volumes, in pixels, that has not been charged for.
float owed_work = 0.0;

// The shares that geometry, volumes and splats leave open there. The pixel has their product.
float open_of_geometry = 1.0;
float open_of_volumes = 1.0;
float open_of_splats = 1.0;

// The transparent layers alone, and the next of them.
Blend layers = NO_BLEND;
LayerStop layer = NO_LAYER_STOP;
uint layers_passed = 0;
// How far ahead each opaque sample is, until it is passed, and then the share of it that the media leave open.
vec4 opaque = vec4(NEVER);
vec4 through_media = vec4(-1.0);
Sheet sheet = NO_SHEET;

// Each is a colour that has been multiplied by its share of the pixel, and that share. The first has layers and volumes.
vec4 linear_sum = vec4(0.0);
// The same, with each term multiplied by the share that splats leave open at it.
vec4 shaded_sum = vec4(0.0);
// In sRGB.
vec4 splat_sum = vec4(0.0);
// How far ahead the first and the last that took a share are.
vec2 extent = vec2(NEVER, 0.0);
bool meets_volume = false;

// For the outputs: the splats and the sheets that are nearer than the surface at the pixel's centre.
struct Sighting {
    float limit;
    float open;
    // Their distances, each multiplied by its share.
    float distance_sum;
    float greatest_share;
    // What has that share: a splat's number, or else a sheet.
    uint splat;
    Sheet sheet;
};

const uint NO_SPLAT = ~0u;
Sighting sighting = Sighting(0.0, 1.0, 0.0, 0.0, NO_SPLAT, NO_SHEET);

// Returns whether it has the greatest share so far.
bool sight(float ahead, float opacity) {
    if (!HAS_MEDIA(WITH_OUTPUTS) || ahead >= sighting.limit) return false;
    float share = sighting.open * opacity;
    sighting.open -= share;
    sighting.distance_sum += share * ahead;
    bool is_greatest = share > sighting.greatest_share;
    sighting.greatest_share = max(sighting.greatest_share, share);
    return is_greatest;
}

float open_share() { return open_of_geometry * open_of_volumes * open_of_splats; }

void widen_extent(vec2 ends) {
    if (HAS_ADDITIVE_POINTS) extent = vec2(min(extent.x, ends.x), max(extent.y, ends.y));
}

void add_linear(vec4 share) {
    linear_sum += share;
    if (HAS_MEDIA(WITH_SPLATS)) shaded_sum += open_of_splats * share;
}

float nearest_opaque() { return min(min(opaque.x, opaque.y), min(opaque.z, opaque.w)); }

void find_next_stop() {
    next_stop = min(KINDS != 0 ? nearest_opaque() : NEVER, HAS_MEDIA(WITH_SHEETS) ? sheet.ahead : NEVER);
    if (HAS_TRANSPARENCY && layer.ahead > 0.0) next_stop = min(next_stop, layer.ahead);
}

void start_ray() {
    if (KINDS != 0 && given(push.visibility)) {
        vec4 depths = depths_at(pixel);
        [[unroll]] for (uint i = 0; i < 4; ++i) opaque[i] = depths[i] > 0.0 ? min(distance_at(depths[i]), 1e38) : NEVER;
    }
    if (HAS_TRANSPARENCY) {
        layers = blend_at(pixel);
        if (layers.depth > 0.0) layer = layer_stop_at(pixel, 0);
    }
    if (HAS_MEDIA(WITH_OUTPUTS)) sighting.limit = Depths(splat_share_address(pixel)).at[0];
    // A stop with nothing at it makes the ray look for the first sheet.
    if (HAS_MEDIA(WITH_SHEETS)) {
        sheet.ahead = -0.5;
        sheet.order = 0.0;
    }
    find_next_stop();
}

// In the ray's t, for the current volume.
float step_length(VolumeRay ray) { return 1.0 / (largest(abs(ray.way)) * float(VOLUME_DRAW.substeps)); }

// How far several volumes can be marched together: to where one starts or ends, or a step or two where they overlap.
float end_of_slab(vec3 origin, vec3 direction, float end) {
    float thinnest = NEVER;
    uint inside = 0;
    EACH_VOLUME(instance) {
        if (VOLUME_DRAW.mode != EMISSION) continue;
        VolumeRay ray = ray_in_volume(origin, direction);
        if (!(max(ray.first, reached) < ray.last)) continue;
        end = min(end, ray.first > reached ? ray.first : ray.last);
        if (ray.first > reached) continue;
        ++inside;
        thinnest = min(thinnest, 2.0 * step_length(ray));
    }
    return inside > 1 ? min(end, reached + max(thinnest, 1e-6 * reached)) : end;
}

// Only the rays know how far volumes overlap. A ray of a frame that has been refused ends.
void pay_for_slabs() {
    if (owed_work < CHARGED_WORK) return;
    current_draw = FRAME.media_buffers.first_volume;
    charge(owed_work);
    owed_work = 0.0;
    if (WORKLOAD.is_refused != 0) open_of_volumes = 0.0;
}

// Volumes that share a slab are taken to be evenly mixed in it.
void march_volumes_to(float end) {
    vec3 origin = ray_origin(pixel + 0.5);
    vec3 direction = ray_direction(pixel + 0.5);
    while (reached < end && open_share() > LEAST_THROUGH) {
        float slab_end = HAS_MEDIA(WITH_SEVERAL) ? end_of_slab(origin, direction, end) : end;
        float through = 1.0;
        // Their colours, each multiplied by its optical depth, and the sum of those.
        vec4 mixture = vec4(0.0);
        next_march = NEVER;
        EACH_VOLUME(instance) {
            if (VOLUME_DRAW.mode != EMISSION) continue;
            VolumeRay ray = ray_in_volume(origin, direction);
            vec2 ends = vec2(max(ray.first, reached), min(ray.last, slab_end));
            meets_volume = meets_volume || ray.first < ray.last;
            if (HAS_MEDIA(WITH_SPLATS) && max(ray.first, slab_end) < ray.last)
                next_march = min(next_march, max(ray.first, slab_end + 0.5 * step_length(ray)));
            if (!(ends.x < ends.y)) continue;
            owed_work += SLAB_WORK;
            Passage passage = march(ray, ends.x, ends.y);
            float opacity = 1.0 - passage.through;
            if (opacity <= 0.0) continue;
            float depth = opacity < 1e-3 ? opacity : -0.69314718 * log2(max(passage.through, 1e-30));
            mixture += depth * vec4(min(passage.colour / opacity, 1.0) * volume_tint(), 1.0);
            through *= passage.through;
            widen_extent(passage.ends);
        }
        if (mixture.a > 0.0) add_linear(open_share() * (1.0 - through) / mixture.a * mixture);
        open_of_volumes *= through;
        reached = slab_end;
        if (HAS_MEDIA(WITH_SEVERAL)) pay_for_slabs();
    }
    is_unfinished = is_unfinished || reached < end && open_share() > LEAST_THROUGH;
}

void pass_sheet() {
    add_linear(open_share() * sheet.colour.a * vec4(sheet.colour.rgb, 1.0));
    open_of_volumes *= 1.0 - sheet.colour.a;
    if (sheet.ahead >= 0.0) {
        meets_volume = true;
        widen_extent(vec2(sheet.ahead));
        if (sight(sheet.ahead, sheet.colour.a)) {
            sighting.splat = NO_SPLAT;
            sighting.sheet = sheet;
        }
    }
    sheet = open_share() > LEAST_THROUGH ? next_sheet(pixel, sheet.order) : NO_SHEET;
}

void pass_stop() {
    float open_of_media = open_of_volumes * open_of_splats;
    if (HAS_TRANSPARENCY && layer.ahead > 0.0 && layer.ahead <= next_stop) {
        add_linear(open_of_media * layer.share);
        open_of_geometry = max(open_of_geometry - layer.share.a, 0.0);
        widen_extent(vec2(layer.ahead));
        layer = layer_stop_at(pixel, ++layers_passed);
    } else if (KINDS != 0 && nearest_opaque() <= next_stop) {
        bvec4 is_passed = lessThanEqual(opaque, vec4(next_stop));
        open_of_geometry = max(open_of_geometry - dot(vec4(is_passed), 0.25 * (1.0 - layers.opacities)), 0.0);
        through_media = mix(through_media, vec4(open_of_media), is_passed);
        opaque = mix(opaque, vec4(NEVER), is_passed);
    } else if (HAS_MEDIA(WITH_SHEETS)) {
        pass_sheet();
    }
    find_next_stop();
}

// Whether `advance_to` may have anything to do.
#define HAS_OTHERS (KINDS != 0 || HAS_TRANSPARENCY || HAS_MEDIA(WITH_EMISSION | WITH_SHEETS))

// Blends all but splats, up to so far ahead.
void advance_to(float ahead) {
    bool has_stop = true;
    while (has_stop) {
        if (HAS_MEDIA(WITH_EMISSION)) march_volumes_to(min(next_stop, ahead));
        has_stop = next_stop < ahead;
        if (has_stop) pass_stop();
    }
    is_unfinished = is_unfinished || has_stop;
}

// Adds a splat behind all that there is so far.
void add_splat(uint number, float ahead, vec3 colour, float opacity) {
    float share = open_of_splats * opacity;
    splat_sum += (HAS_OTHERS ? share * open_of_geometry * open_of_volumes : share) * vec4(colour, 1.0);
    open_of_splats -= share;
    widen_extent(vec2(ahead));
    if (sight(ahead, opacity)) sighting.splat = number;
}

// Puts all that the ray has met in the place of the layers' blend, for the shading pass. Returns whether there is any.
bool store_ray() {
    Blend blend = NO_BLEND;
    bool has_splats = splat_sum.a > 0.0;
    if (meets_volume || has_splats || layers.depth > 0.0) {
        // Each term is in front of the splats by the share of their opacity that lies behind it.
        vec4 in_front = has_splats ? (shaded_sum - open_of_splats * linear_sum) / max(1.0 - open_of_splats, 1e-9) : vec4(0.0);
        in_front = clamp(in_front, vec4(0.0), linear_sum);
        if (HAS_MEDIA(WITH_SPLATS)) store_splat_share(pixel, SplatShare(splat_sum, in_front));
        blend.colour = linear_sum.rgb - in_front.rgb;
        vec4 through = mix(through_media, vec4(open_of_volumes * open_of_splats), lessThan(through_media, vec4(0.0)));
        blend.opacities = 1.0 - (1.0 - layers.opacities) * through;
        vec2 ends = extent.x <= extent.y ? max(extent, 2.0 * near_plane()) : vec2(1.0);
        blend.depth = depth_at(ends.x);
        blend.last_depth = depth_at(ends.y);
    }
    store_blend(pixel, blend);
    return blend.depth > 0.0;
}

#endif
