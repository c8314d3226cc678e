// A 2D field as a flat picture. It is not lit, and shows exactly its colours. Include attributes.glsl and shading.glsl first.

// Its scalar, or its colour.
vec3 cell_at(vec2 cell) {
    vec2 cells = DRAW.cells;
    uvec2 at = uvec2(clamp(cell, vec2(0.0), cells - 1.0));
    uint index = at.y * uint(cells.x) + at.x;
    return given(DRAW.scalars) ? vec3(uintBitsToFloat(read_word(DRAW.scalars, index))) : own_colour(index);
}

// Where the ray through a pixel's centre meets it. A place inside each of its two triangles would show the seam between them.
vec3 image_light(vec2 centre) {
    vec3 start = as_given(ray_start(centre)), way = as_given(ray_way(centre)), first = as_given(position_of(0)), last = as_given(position_of(3));
    vec3 met = start + way * ((first.z - start.z) / way.z);
    vec2 at = finite(met) ? (met.xy - first.xy) / (last.xy - first.xy) * DRAW.cells : vec2(0.0);
    vec3 value = cell_at(floor(at));
    if (DRAW.is_filtered != 0) {
        vec2 low = floor(at - 0.5), rest = at - 0.5 - low;
        vec3 blend = mix(mix(cell_at(low), cell_at(low + vec2(1.0, 0.0)), rest.x), mix(cell_at(low + vec2(0.0, 1.0)), cell_at(low + 1.0), rest.x), rest.y);
        if (finite(blend)) value = blend;
    }
    return light_for_colour(given(DRAW.scalars) ? mapped_colour(value.x) : value);
}
