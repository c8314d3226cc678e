// The skies: what is seen behind the geometry, what it reflects, and the light that falls on it.
// The neutral skies are only backdrops here. Their light is in `lamps.glsl`.

#ifndef SKIES_GLSL
#define SKIES_GLSL

#include "constants.glsl"

// Towards the sun or the main lamp. docs/light.md gives these.
// They are functions because Mesa 22 gets a choice between two specialised vectors wrong.
vec3 sun() {
    if (SKY == SUNSET) return normalize(vec3(-0.22, 0.105, -0.97));
    if (SKY == STAGE) return normalize(vec3(-0.55, 0.72, 0.42));
    return normalize(vec3(-0.62, 0.42, -0.66));
}

vec3 sunlight() {
    if (SKY == SUNSET) return vec3(2.6, 1.25, 0.42);
    if (SKY == STAGE) return vec3(2.9, 2.65, 2.3);
    return vec3(2.5, 2.05, 1.55);
}

// Three numbers from 0 to 1 for a cell. Integer arithmetic makes them the same on every driver.
vec3 chances(ivec3 cell) {
    uint bits = uint(cell.x) * 0x8da6b343u ^ uint(cell.y) * 0xd8163841u ^ uint(cell.z) * 0xcb1ab31fu;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 13) * 0x297a2d39u;
    return vec3(uvec3(bits >> 22, bits >> 12, bits >> 2) & 1023u) / 1024.0;
}

float noise(vec2 p) {
    ivec3 cell = ivec3(floor(p), 7);
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(chances(cell).x, chances(cell + ivec3(1, 0, 0)).x, t.x),
               mix(chances(cell + ivec3(0, 1, 0)).x, chances(cell + ivec3(1, 1, 0)).x, t.x), t.y);
}

// The horizon lies this far below level, as from a great height, so that a camera which looks down
// on its subject still has sky behind it.
const float DIP = 0.2;

// Streaks of cloud on a plane overhead, from a few warped sines.
float cloud_cover(vec3 direction) {
    float height = max(direction.y + DIP, 0.0);
    vec2 p = direction.xz / (height + 0.16) * vec2(1.5, 2.1);
    p += 0.7 * sin(1.3 * p.yx + vec2(1.0, 4.0));
    vec2 q = 2.7 * p + 0.9 * sin(3.1 * p.yx);
    vec2 r = 2.3 * q + 1.2 * sin(2.9 * q.yx);
    float density = sin(p.x) * sin(p.y) + 0.4 * sin(q.x + 1.0) * sin(q.y) + 0.09 * sin(r.x + r.y);
    return smoothstep(-0.1, 1.2, density) * smoothstep(0.01, 0.12, height);
}

// Evening: blue overhead, amber at the horizon on the sun's side, and a dark sea of haze below.
vec3 evening(vec3 direction) {
    const vec3 ZENITH = vec3(0.025, 0.09, 0.32);
    const vec3 LOW = vec3(0.13, 0.30, 0.62);
    const vec3 BELOW = vec3(0.008, 0.016, 0.04);
    float height = direction.y + DIP;
    float sunward = 0.5 + 0.5 * dot(direction, sun());
    sunward *= sunward;
    sunward *= sunward;
    vec3 glow = mix(vec3(0.55, 0.50, 0.58), vec3(1.9, 0.95, 0.42), sunward);
    vec3 above = mix(mix(LOW, ZENITH, smoothstep(0.0, 0.8, height)), glow, exp2(-19.0 * max(height, 0.0)));
    vec3 below = BELOW + (0.30 * LOW + 0.04 * glow) * exp2(6.5 * min(height, 0.0))
        + 0.3 * glow * exp2(42.0 * min(height, 0.0));
    vec3 cloud = mix(vec3(0.62, 0.62, 0.74), vec3(1.7, 1.15, 0.82), sunward);
    return mix(below, mix(above, cloud, 0.75 * cloud_cover(direction)), smoothstep(-0.012, 0.008, height));
}

// With no clouds. Below the horizon it stays as it is there.
vec3 clear_sunset(vec3 direction) {
    float height = max(direction.y, 0.0);
    float apart = 1.0 - dot(direction, sun());
    float sunward = exp2(-2.6 * apart);
    vec3 blue = mix(vec3(0.06, 0.16, 0.34), vec3(0.012, 0.045, 0.15), smoothstep(0.0, 0.75, height));
    vec3 band = mix(vec3(0.36, 0.25, 0.32), vec3(0.95, 0.36, 0.13), sunward);
    vec3 rim = mix(vec3(0.22, 0.19, 0.30), vec3(0.8, 0.2, 0.08), sunward);
    vec3 light = mix(mix(blue, band, exp2(-10.5 * height)), rim, 0.8 * exp2(-45.0 * height));
    return light + vec3(1.3, 0.5, 0.1) * (0.4 * exp2(-60.0 * apart) + 1.2 * exp2(-900.0 * apart));
}

// A layer of cloud, lit from below: bright where it is thin, and dusky where it is thick.
vec3 sunset(vec3 direction) {
    vec2 p = direction.xz / (max(direction.y, 0.0) + 0.09) * vec2(1.0, 1.3) + vec2(9.3, 2.1);
    float density = 0.0;
    for (float weight = 0.5; weight > 0.02; weight *= 0.56) {
        density += weight * noise(p);
        p = mat2(1.7, 1.2, -1.2, 1.7) * p + density;
    }
    float sunward = exp2(-3.5 * (1.0 - dot(direction, sun())));
    vec3 lit = mix(vec3(0.55, 0.30, 0.33), vec3(1.7, 0.6, 0.22), sunward)
        * mix(1.0, 0.45, smoothstep(0.1, 0.5, direction.y));
    vec3 dusky = mix(vec3(0.07, 0.07, 0.13), vec3(0.20, 0.11, 0.16), sunward);
    vec3 cloud = mix(lit, dusky, smoothstep(0.57, 0.76, density));
    float cover = 0.9 * smoothstep(0.52, 0.66, density) * smoothstep(0.015, 0.13, direction.y);
    return mix(clear_sunset(direction), cloud, cover);
}

vec3 studio_wall(vec3 direction) {
    float level = direction.y + 0.25;
    return vec3(0.005, 0.007, 0.013)
        + vec3(0.020, 0.029, 0.054) * exp2(-9.0 * level * level) * (0.6 + 0.4 * direction.z * direction.z);
}

// A warm lamp by the sun's place, a cool one behind on the right, and a strip overhead.
vec3 stage_lamps(vec3 direction, float blur) {
    vec3 near = vec3(
        dot(direction, sun()),
        dot(direction, normalize(vec3(0.85, 0.2, -0.5))),
        dot(direction, normalize(vec3(0.6, 0.1, 0.8))));
    vec3 lamp = smoothstep(vec3(0.90, 0.88, 0.93) - blur, vec3(0.94, 0.93, 0.97) + 0.3 * blur, near);
    return studio_wall(direction) + vec3(0.16, 0.17, 0.20) * smoothstep(-0.3, 0.9, direction.y)
        + lamp.x * vec3(3.0, 2.7, 2.3) + lamp.y * vec3(0.9, 1.7, 3.0) + lamp.z * vec3(1.1, 0.8, 0.6);
}

vec3 backdrop(vec3 direction) {
    if (SKY == SUNSET) return sunset(direction);
    if (SKY == STUDIO || SKY == STAGE) return studio_wall(direction);
    return SKY == SPACE ? vec3(0.0016, 0.0022, 0.005) : evening(direction);
}

// The sun's disc or the stars. `pixel` is a pixel's angle: a star is never drawn smaller, only fainter.
vec3 lights_in_sky(vec3 direction, float pixel) {
    if (SKY == STUDIO || SKY == STAGE) return vec3(0.0);
    if (SKY == SUNSET) return 20.0 * sunlight() * smoothstep(0.99988, 0.99993, dot(direction, sun()));
    if (SKY != SPACE) return 12.0 * sunlight() * smoothstep(0.9994, 0.9998, dot(direction, sun()));
    const float CELLS = 70.0;
    vec3 cell = floor(direction * CELLS);
    vec3 chance = chances(ivec3(cell));
    vec3 star = normalize(cell + 0.25 + 0.5 * chances(ivec3(cell) + 999));
    float size = max(pixel, 0.0007);
    float distance = length(direction - star) / size;
    float brightness = float(floor(star * CELLS) == cell) * 0.0005 / (chance.x * chance.x + 0.0002)
        * (0.0007 * 0.0007) / (size * size);
    vec3 colour = mix(vec3(1.0, 0.75, 0.55), vec3(0.65, 0.8, 1.0), chance.y);
    return colour * (brightness * exp2(-2.0 * distance * distance));
}

// What a surface of this roughness reflects from that way.
vec3 surroundings(vec3 direction, float roughness) {
    if (SKY == SUNSET) return clear_sunset(vec3(direction.x, abs(direction.y), direction.z));
    return SKY == STAGE ? stage_lamps(direction, 0.6 * roughness) : backdrop(direction);
}

// The sun's part of `irradiance`, where `facing` is the cosine of the angle to it.
vec3 direct_light(float facing) { return 0.45 * sunlight() * facing; }

// The light that reaches a matt surface. The fill comes from behind the usual camera, so that a
// surface which faces it, and so faces away from the sun, still shows its shape.
vec3 irradiance(vec3 normal) {
    vec3 direct = direct_light(max(dot(normal, sun()), 0.0));
    if (SKY == STAGE) {
        float rim = max(dot(normal, normalize(vec3(0.85, 0.2, -0.5))), 0.0);
        vec3 ambient = mix(vec3(0.05, 0.05, 0.07), vec3(0.15, 0.18, 0.25), 0.5 + 0.5 * normal.y);
        return ambient + direct + vec3(0.18, 0.32, 0.55) * rim;
    }
    vec3 ambient = mix(vec3(0.06, 0.07, 0.10), vec3(0.20, 0.27, 0.40), 0.5 + 0.5 * normal.y);
    float fill = max(dot(normal, normalize(vec3(0.25, 0.45, 0.86))), 0.0);
    return ambient + direct + vec3(0.62, 0.58, 0.52) * (SKY == SUNSET ? 0.5 : 1.0) * fill * fill;
}

#endif
