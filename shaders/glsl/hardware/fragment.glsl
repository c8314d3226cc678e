// What the fragment shaders share. A shape's number is written as the four bytes of a colour, because a
// device need not have multisampled integer attachments.

layout(location = 0) flat in uint shape;
layout(location = 0) out vec4 shape_bytes;

void write_shape() { shape_bytes = unpackUnorm4x8(shape); }
