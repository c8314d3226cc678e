// What passes from a vertex shader to a fragment shader. Define DIRECTION as `out` or `in`.
// `centroid` keeps a thin triangle's values from being extrapolated into sparkles.

layout(location = 0) DIRECTION vec3 to_eye;
layout(location = 1) centroid DIRECTION vec3 colour;
layout(location = 2) flat DIRECTION vec4 material;
// A surface's normal, zero for flat shading. For a point or a line, a direction across it.
layout(location = 3) centroid DIRECTION vec3 normal;
layout(location = 4) centroid DIRECTION vec3 back_colour;
