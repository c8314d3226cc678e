// The light in a lit volume. `light_volume.comp` finds it on a coarse grid that has the volume's corners. Each point is
// two 16-bit fractions: the factor on the volume's colour there, and the share of the main light that the volume lets through.

#ifndef VOLUME_LIGHT_GLSL
#define VOLUME_LIGHT_GLSL

#include "media/volume.glsl"

address light_grid_of(uint instance) {
    uvec3 size = VOLUME_DRAW.light_size;
    return element(VOLUME_DRAW.light, instance * size.x * size.y * size.z, 4);
}

vec2 light_at(vec3 place) {
    uvec3 size = VOLUME_DRAW.light_size;
    Cell cell = cell_at(place * vec3(size - 1) / last_place(), size);
    address grid = light_grid_of(IS_INSTANCED ? current_instance : 0);
    vec2 sum = vec2(0.0);
    [[unroll]] for (uint corner = 0; corner < 8; ++corner)
        sum += corner_weight(cell, corner) * unpackUnorm2x16(read_word(grid, corner_index(cell, corner, size)));
    return sum;
}

// The share of the main light that reaches a point through the lit volumes. It changes the current draw.
float light_through_volumes(vec3 point, vec3 to_light) {
    float through = 1.0;
    EACH_VOLUME(instance) {
        if (DRAW.is_lit == 0) continue;
        VolumeRay ray = ray_in_volume(point, to_light);
        if (ray.first < ray.last) through *= light_at(ray.origin + ray.first * ray.way).y;
    }
    return through;
}

#endif
