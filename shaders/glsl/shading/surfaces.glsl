// What a shape of the current draw adds to a pixel that it fills.

#ifndef SURFACES_GLSL
#define SURFACES_GLSL

#include "kinds/image.glsl"
#include "shading/backgrounds.glsl"
#include "shading/lighting.glsl"

struct Surface {
    // Its output.
    vec3 colour;
    float opacity;
    // Whether that passes the tone curve by.
    bool is_plain;
};

vec3 lit_output(Fragment fragment, Occlusion occlusion, bool has_edges) {
    vec3 light = shade(fragment, occlusion);
    if (!has_edges) return output_of_light(IS(POINTS | LINES) ? light : hazed(light, fragment.to_eye));
    vec3 face = hazed(face_light(light), fragment.to_eye);
    vec3 edge = hazed(edge_light(light), fragment.to_eye);
    // Blended as a pixel's samples are, after the tone curve.
    return mix(output_of_light(face), output_of_light(edge), fragment.edge);
}

// `place` is where in `pixel` the shape's values are taken, and `toward` points from its centre to the eye.
Surface surface_of(uint shape, vec2 pixel, vec2 place, vec3 toward, Occlusion occlusion) {
    if (IS(IMAGE)) {
        select_shape(shape);
        float opacity = DESTINATION == TO_VISIBILITY ? 1.0 : cell_opacity(cell_seen_at(pixel + 0.5));
        return Surface(output_of_plain(image_colour(pixel + 0.5)), opacity, true);
    }
    Fragment fragment = fragment_of(shape, pixel, place, toward);
    bool has_edges = IS_WIREFRAME && fragment.edge >= 0.0;
    if (DRAW.is_lit != 0) return Surface(lit_output(fragment, occlusion, has_edges), fragment.opacity, false);
    vec3 colour = min(fragment.colour, 1.0);
    if (has_edges) colour = mix(faded_face(colour), colour, fragment.edge);
    return Surface(output_of_plain(colour), fragment.opacity, true);
}

#endif
