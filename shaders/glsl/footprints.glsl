// What a point does to the pixels around it, for both rasterisers.

// Vulkan's standard places of a pixel's four samples.
const vec2 SAMPLES[4] = {vec2(0.375, 0.125), vec2(0.875, 0.375), vec2(0.125, 0.625), vec2(0.625, 0.875)};

// A bit for each sample inside a disc. `corner` is the pixel's, from the disc's centre.
uint disc_coverage(vec2 corner, float diameter) {
    uint covered = 0;
    for (int i = 0; i < 4; ++i) covered |= uint(4.0 * dot(corner + SAMPLES[i], corner + SAMPLES[i]) <= diameter * diameter) << i;
    return covered;
}

// The light that an additive point gives a pixel whose centre is `offset` from its own.
// Both shapes hold the same light. The tent's samples sum to exactly 1 wherever a small point falls, so it
// does not twinkle as it moves; the round one looks better on a large point.
vec3 additive_light(vec3 colour, vec2 offset, float radius) {
    offset /= radius;
    vec2 tent = max(1.0 - abs(offset), 0.0);
    float disc = max(1.0 - dot(offset, offset), 0.0);
    return clamp(colour * mix(tent.x * tent.y, 0.955 * disc * disc, smoothstep(1.0, 1.5, radius)), 0.0, 1e4);
}
