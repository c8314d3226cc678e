// cugraft: see what your CUDA program computes. The manual is docs/c.md.
//
// Every call returns a status, and cugraft_message() has the text of a failure. A failure whose text the program
// does not ask for goes to the log. Texts are UTF-8, and are copied. A stream is a cudaStream_t or a CUstream.
//
// Start a struct as zeros, which are its defaults, and set its `size` to its sizeof.
//
// cbindgen generates this file from capi/src.

#ifndef CUGRAFT_H
#define CUGRAFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The type with `count` numbers like those of `type`, such as CUGRAFT_VECTOR(CUGRAFT_HALF, 3).
#define CUGRAFT_VECTOR(type, count) (((cugraft_type)(type) & 0xFF) | (cugraft_type)(count) << 8)

// A flag of `cugraft_render`: the picture has `depth`.
#define CUGRAFT_RENDER_DEPTH 1

// The picture has `normals`.
#define CUGRAFT_RENDER_NORMALS 2

// The picture has `ids`.
#define CUGRAFT_RENDER_IDS 4

// A pixel has the colour at its centre, which is faster than the mean of four samples.
#define CUGRAFT_RENDER_NO_ANTIALIAS 8

// The host waits for the picture, and gets it in its own memory.
#define CUGRAFT_RENDER_TO_HOST 16

// How a call has ended. Later versions may add errors.
typedef enum cugraft_status {
    // It has worked.
    CUGRAFT_OK,
    // The user has closed the window or the page, so no frame has run. Pictures can still be taken.
    CUGRAFT_CLOSED,
    // A handle is null or closed, or an argument is wrong.
    CUGRAFT_ERROR_INVALID,
    // No device, colour map or array has that name.
    CUGRAFT_ERROR_NOT_FOUND,
    // The library's own kernels cannot be compiled, mostly for lack of NVRTC or of a C++ compiler.
    CUGRAFT_ERROR_COMPILE,
    // A file cannot be read or written.
    CUGRAFT_ERROR_FILE,
    // A driver or a device is missing, or a call to one has failed.
    CUGRAFT_ERROR_DEVICE,
    // Vulkan has lost the device, or the program has reset it.
    CUGRAFT_ERROR_DEVICE_LOST,
    // A device or the host has too little memory.
    CUGRAFT_ERROR_OUT_OF_MEMORY,
    // A kernel has faulted. It may be one of the program's.
    CUGRAFT_ERROR_KERNEL,
    // A frame would take too long to draw.
    CUGRAFT_ERROR_TOO_MUCH_WORK,
    // There is no display, or a window cannot be drawn in.
    CUGRAFT_ERROR_DISPLAY,
    // The operating system has refused something, such as a port or running ffmpeg.
    CUGRAFT_ERROR_SYSTEM,
    // A bug in cugraft. The viewer can only be closed.
    CUGRAFT_ERROR_INTERNAL,
} cugraft_status;

// Where a viewer's frames are shown.
typedef enum cugraft_show {
    // In a window where there is a display, and otherwise in a browser.
    CUGRAFT_SHOW_AUTO,
    // In a window. All of a program's windows belong to one thread.
    CUGRAFT_SHOW_WINDOW,
    // In a browser, at the URL that goes to the log.
    CUGRAFT_SHOW_BROWSER,
    // Nowhere, for pictures and videos.
    CUGRAFT_SHOW_NOTHING,
} cugraft_show;

// What an object is.
typedef enum cugraft_kind {
    // Points, or with a radius spheres.
    CUGRAFT_POINTS,
    // Segments between pairs of vertices or, with no faces, paths. A radius makes them tubes.
    CUGRAFT_LINES,
    // An arrow from each vertex.
    CUGRAFT_ARROWS,
    // Triangles, quads, a grid of vertices or a grid of heights.
    CUGRAFT_MESH,
    // The surface at which a field has its level.
    CUGRAFT_ISOSURFACE,
    // A flat picture of cells.
    CUGRAFT_IMAGE,
    // A field that gives off its colours, and absorbs what is behind.
    CUGRAFT_VOLUME,
    // A 3D Gaussian at each vertex.
    CUGRAFT_SPLATS,
} cugraft_kind;

// One of an object's arrays.
typedef enum cugraft_attribute {
    // Positions, of 2 or 3 numbers. As a 2D grid they are a mesh's, or paths along x.
    CUGRAFT_VERTICES,
    // The indices of segments, triangles or quads. Single integers are a list of their corners, but not of quads'.
    CUGRAFT_FACES,
    // A direction for each of a mesh's vertices.
    CUGRAFT_NORMALS,
    // A radius for each point, which makes it a sphere.
    CUGRAFT_RADII,
    // From each arrow's tail to its tip.
    CUGRAFT_VECTORS,
    // A place in the texture for each vertex: from 0 to 1 across it, and then up it.
    CUGRAFT_UV,
    // A 2D grid of colours on a mesh, with the first row at the top.
    CUGRAFT_TEXTURE,
    // sRGB colours of 3 or 4 numbers for each vertex, face or pose, as their count says. A volume's are a 3D grid.
    CUGRAFT_COLORS,
    // Likewise numbers, which are shown through the colour map. An isosurface's are a second 3D grid.
    CUGRAFT_SCALARS,
    // A colour for each vertex.
    CUGRAFT_VERTEX_COLORS,
    // A scalar for each vertex.
    CUGRAFT_VERTEX_SCALARS,
    // A colour for each face, segment or path.
    CUGRAFT_FACE_COLORS,
    // A scalar for each face, segment or path.
    CUGRAFT_FACE_SCALARS,
    // A colour for each pose.
    CUGRAFT_INSTANCE_COLORS,
    // A scalar for each pose.
    CUGRAFT_INSTANCE_SCALARS,
    // Draws a copy at each position, `CUGRAFT_POSE` or matrix. As a 2D grid, camera y sees row y.
    CUGRAFT_POSES,
    // An integer for each pose, which a picture's `ids` have.
    CUGRAFT_IDS,
    // A 2D grid of numbers, in place of a mesh's vertices.
    CUGRAFT_HEIGHTS,
    // The 3D grid of an isosurface's or a volume's samples. A volume's may be colours of 3 or 4 numbers.
    CUGRAFT_FIELD,
    // The 2D grid of an image's scalars or colours, with the first row at the top. Messages call it `image`.
    CUGRAFT_CELLS,
    // One integer, which may be on the GPU: how many points or faces are drawn. Setting those again undoes it.
    CUGRAFT_COUNT,
    // Likewise for poses.
    CUGRAFT_INSTANCE_COUNT,
    // Each splat's rotation: four numbers in the order w, x, y, z, of any length but 0.
    CUGRAFT_QUATERNIONS,
    // Each splat's three standard deviations.
    CUGRAFT_SCALES,
    // Each splat's opacity, from 0 to 1.
    CUGRAFT_OPACITIES,
    // In place of splats' colours, a 2D grid of red, green and blue: 1, 4, 9 or 16 spherical harmonics along x, and
    // the splats along y.
    CUGRAFT_HARMONICS,
} cugraft_attribute;

// One of an object's settings. Each counts from the next frame on, which checks it. A switch is on unless it is 0.
typedef enum cugraft_setting {
    // One colour for all: a text as in CSS, or three numbers of sRGB from 0 to 1 or to 255.
    CUGRAFT_COLOR,
    // The colour map: matplotlib's name for one, or two or more colours of three numbers to blend.
    CUGRAFT_CMAP,
    // Two numbers: the scalars at the map's ends. By default they are each frame's least and greatest.
    CUGRAFT_RANGE,
    // A text: shows a colour bar with this title.
    CUGRAFT_LEGEND,
    // In the world's units. It makes points spheres and lines tubes, and is the radius of arrows' shafts.
    CUGRAFT_RADIUS,
    // A point's width, in pixels of a picture 1080 high.
    CUGRAFT_POINT_SIZE,
    // A line's width, likewise.
    CUGRAFT_LINE_WIDTH,
    // What arrows' vectors or splats' scales are multiplied by.
    CUGRAFT_SCALE,
    // The field's value at an isosurface.
    CUGRAFT_LEVEL,
    // The lowest corner and then the highest: six numbers for a field, and four for an image or heights. By default
    // the longest side of a field or of heights runs from -1 to 1, and an image's cells are 1 wide.
    CUGRAFT_BOUNDS,
    // From 0, which is not seen, to 1.
    CUGRAFT_OPACITY,
    // From 0, a mirror, to 1.
    CUGRAFT_ROUGHNESS,
    // From 0 to 1.
    CUGRAFT_METALLIC,
    // From 0 to 1, at which the colour is all the light that leaves the surface.
    CUGRAFT_GLOW,
    // Room for so many vertices, faces and poses, for a new object that will lend them.
    CUGRAFT_CAPACITY,
    // A switch: the fourth number of a colour multiplies the opacity.
    CUGRAFT_ALPHA,
    // A switch: points add their light to what is behind them.
    CUGRAFT_ADDITIVE,
    // A switch: a mesh gets smooth normals, or an image or a volume is interpolated. For a volume it is on by default.
    CUGRAFT_SMOOTH,
    // A switch: faces are left out where their corners are seen to run clockwise.
    CUGRAFT_CULL,
    // A switch that starts on, but for a volume. Off, colours are shown exactly.
    CUGRAFT_LIT,
    // A switch that starts on.
    CUGRAFT_VISIBLE,
    // A text that says how a volume is shown: "emission", "maximum" or "slices".
    CUGRAFT_MODE,
    // A volume's extinction in a unit of length, where its opacity curve is 1.
    CUGRAFT_DENSITY,
    // Two numbers for each point of that curve, in order: a share of the range and an opacity, both from 0 to 1.
    CUGRAFT_OPACITY_CURVE,
    // Shows the plane of a volume that is this share of the way along x, from 0 to 1.
    CUGRAFT_SLICE_X,
    // Likewise for y.
    CUGRAFT_SLICE_Y,
    // Likewise for z.
    CUGRAFT_SLICE_Z,
} cugraft_setting;

// How a slider moves.
typedef enum cugraft_slider_scale {
    // Evenly.
    CUGRAFT_SLIDER_LINEAR,
    // By ratios.
    CUGRAFT_SLIDER_LOGARITHMIC,
    // By whole numbers.
    CUGRAFT_SLIDER_WHOLE,
} cugraft_slider_scale;

// One named thing in a viewer's world.
typedef struct cugraft_object cugraft_object;

// A world, and the window or the page that shows it.
typedef struct cugraft_viewer cugraft_viewer;

// The choices that a viewer opens with.
typedef struct cugraft_options {
    // `sizeof(cugraft_options)`.
    size_t size;
    // Where frames are shown.
    enum cugraft_show show;
    // The width of pictures, and of a window as it opens. The default is 1280 by 720.
    uint32_t width;
    // Their height.
    uint32_t height;
    // The server's port. By default it is 8765, or any if that is taken.
    uint16_t port;
    // The most frames a second, or `INFINITY`. By default a window has 60, and a browser no limit.
    double fps;
    // The address that the server listens on. The default is loopback.
    const char *host;
    // The origin of a proxy that pages may come through.
    const char *allow_origin;
    // "auto", "cuda" or "cpu". With "auto", the default, the CPU draws where there is no NVIDIA GPU.
    const char *backend;
    // A CUDA device's number or UUID. The default is the thread's current device.
    const char *device;
    // "auto", "cuda", "compute" or "hardware". With "auto", Vulkan draws a window and CUDA draws the rest.
    const char *raster;
} cugraft_options;

// What is known of a viewer. Its texts last until the viewer is closed.
typedef struct cugraft_info {
    // `sizeof(cugraft_info)`.
    size_t size;
    // The CUDA device that has lent memory and pictures, or -1 where the CPU draws and the host has them.
    int cuda_device;
    // The devices and the path between them, in a line for people.
    const char *description;
    // Where a browser finds it, with the token, or `NULL`.
    const char *url;
} cugraft_info;

// The type of an array's elements: a number, a vector or a matrix. `CUGRAFT_VECTOR` makes those that have no name.
typedef uint32_t cugraft_type;

// A picture for each camera, one after the other. Each has its top row first, and no gaps. An array that was not
// asked for is `NULL`.
typedef struct cugraft_picture {
    // `sizeof(cugraft_picture)`.
    size_t size;
    // How many pictures there are.
    uint32_t count;
    // In pixels.
    uint32_t width;
    // In pixels.
    uint32_t height;
    // 3, or 4 with a transparent background.
    uint32_t channels;
    // sRGB, and any straight alpha.
    const uint8_t *color;
    // How far ahead of the camera the surface at each pixel's centre is, or infinity.
    const float *depth;
    // Three floats for each pixel: a unit normal in the world's axes that faces the camera, or zeros.
    const float *normals;
    // A pose's number from `CUGRAFT_IDS`, or else its object's from `cugraft_get_id`. -1 is nothing.
    const int32_t *ids;
} cugraft_picture;

// The settings of the whole picture.
typedef struct cugraft_view {
    // `sizeof(cugraft_view)`.
    size_t size;
    // The axis that points up: "y", the default, "z", "-y" or "-z".
    const char *up;
    // The sky that gives the light, such as "studio".
    const char *sky;
    // A colour as in CSS, or "transparent", in the sky's place.
    const char *background;
    // A text at the top of the picture.
    const char *title;
    // Whether the main light casts shadows.
    bool shadows;
    // Whether there is a floor that shows only the shadow. It turns shadows on.
    bool ground;
    // Whether creases and hollows are left as light as the rest, which is faster.
    bool no_occlusion;
    // Whether surfaces show their edges.
    bool wireframe;
    // Whether axes with ticks stand round the geometry.
    bool axes;
    // Their names. The defaults are "x", "y" and "z".
    const char *axis_names[3];
    // Six numbers for each plane: a point in it, and the direction of the side that it cuts away.
    const double *clip_planes;
    // How many planes there are, up to 8.
    size_t clip_plane_count;
} cugraft_view;

// A camera that looks at a point.
typedef struct cugraft_camera {
    // `sizeof(cugraft_camera)`.
    size_t size;
    // Where it is.
    double position[3];
    // What it looks at.
    double target[3];
    // The way towards the top of its picture. The default is the view's `up`.
    double up[3];
    // From the bottom of the picture to the top, in degrees. The default is 40.
    double fov;
    // In place of `fov`: parallel rays, and a picture that is so high in the world's units.
    double orthographic;
} cugraft_camera;

// One calibrated camera or a batch. Matrices are given row by row, on the host or the GPU.
typedef struct cugraft_cameras {
    // `sizeof(cugraft_cameras)`.
    size_t size;
    // How many there are.
    size_t count;
    // The type of the matrices' numbers, such as `CUGRAFT_FLOAT`.
    cugraft_type type;
    // Whether `intrinsics` is one matrix for all.
    bool shares_intrinsics;
    // Whether the poses take the camera to the world, and not the world to the camera.
    bool camera_to_world;
    // Whether a camera has y up and looks along -z. Otherwise it has OpenCV's axes: y down, and z ahead.
    bool opengl;
    // A 3 by 3 matrix for each, in pixels. The first pixel's centre is at (0.5, 0.5).
    const void *intrinsics;
    // A 4 by 4 matrix for each.
    const void *poses;
} cugraft_cameras;

// A `bool`.
#define CUGRAFT_BOOL 257

// An `int8_t`.
#define CUGRAFT_INT8 258

// A `uint8_t`.
#define CUGRAFT_UINT8 259

// An `int16_t`.
#define CUGRAFT_INT16 260

// A `uint16_t`.
#define CUGRAFT_UINT16 261

// An `int32_t`.
#define CUGRAFT_INT 262

// A `uint32_t`.
#define CUGRAFT_UINT 263

// An `int64_t`.
#define CUGRAFT_INT64 264

// A `uint64_t`.
#define CUGRAFT_UINT64 265

// A `__half`.
#define CUGRAFT_HALF 266

// A `__nv_bfloat16`.
#define CUGRAFT_BFLOAT16 267

// A `float`.
#define CUGRAFT_FLOAT 268

// A `double`.
#define CUGRAFT_DOUBLE 269

// A `float2`.
#define CUGRAFT_FLOAT2 524

// A `float3`.
#define CUGRAFT_FLOAT3 780

// A `float4`. As a position, a direction or a splat's scales, its fourth number is ignored.
#define CUGRAFT_FLOAT4 1036

// A `double2`.
#define CUGRAFT_DOUBLE2 525

// A `double3`.
#define CUGRAFT_DOUBLE3 781

// A `double4`.
#define CUGRAFT_DOUBLE4 1037

// An `int2`, such as a segment.
#define CUGRAFT_INT2 518

// An `int3`, such as a triangle.
#define CUGRAFT_INT3 774

// An `int4`, such as a quad.
#define CUGRAFT_INT4 1030

// A `uint3`.
#define CUGRAFT_UINT3 775

// A `uchar3`, such as a colour.
#define CUGRAFT_UCHAR3 771

// A `uchar4`.
#define CUGRAFT_UCHAR4 1027

// Seven floats: a position, and a quaternion x, y, z, w.
#define CUGRAFT_POSE 1804

// A matrix whose position is in floats 3, 7 and 11.
#define CUGRAFT_FLOAT4X4_ROWS 4108

// A matrix whose position is in floats 12, 13 and 14, as in GLM, Eigen and OpenGL.
#define CUGRAFT_FLOAT4X4_COLUMNS 69644

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Opens a viewer with an empty world. `options` may be `NULL`. After a failure `*viewer` is `NULL`.
enum cugraft_status cugraft_open(const struct cugraft_options *options, struct cugraft_viewer **viewer);

// Ends any video, waits for every frame, and frees the viewer with its objects, whatever the status.
enum cugraft_status cugraft_close(struct cugraft_viewer *viewer);

// Runs a frame after the work that `stream` has now: any attached graph, the copies of the arrays that have been set,
// and the drawing. The stream's later work may overwrite those arrays, and the host does not wait for the GPU.
//
// It does not return while the user has paused. It gives `CUGRAFT_CLOSED` once they have closed the viewer.
// If an object's arrays do not fit together, it drops them, fails and draws nothing.
enum cugraft_status cugraft_draw(struct cugraft_viewer *viewer,
                                 void *stream);

// Makes a copy of a `cudaGraph_t` the first part of every frame, in place of any earlier one. `NULL` takes it away.
// A frame is one launch if the graph writes lent memory. Arrays that are set are copied after the graph has run.
enum cugraft_status cugraft_attach_graph(struct cugraft_viewer *viewer,
                                         void *graph);

// Fills `info`, whose `size` is set.
enum cugraft_status cugraft_get_info(struct cugraft_viewer *viewer, struct cugraft_info *info);

// The library's version, such as "0.1.0".
const char *cugraft_version(void);

// Why this thread's last call that was not `CUGRAFT_OK` ended so, or "". The text lasts until its next such call.
const char *cugraft_message(void);

// Sends the log to a function, in place of standard error. `NULL` undoes that. The log has a server's URL, notes on
// what frames have left out, and failures whose message was not read. The function runs on the thread of a call.
enum cugraft_status cugraft_set_log(void (*log)(const char *line, void *data),
                                    void *data);

// Adds an object, which is drawn once it has arrays. It replaces any of the same name, whose handle is then stale.
// After a failure `*object` is `NULL`.
enum cugraft_status cugraft_add(struct cugraft_viewer *viewer,
                                enum cugraft_kind kind,
                                const char *name,
                                struct cugraft_object **object);

// As `cugraft_add`, for the mesh, points, splats or volume in a PLY, OBJ, STL, glTF, LAS, CSV, `.splat`, `.npy` or
// NIfTI file.
enum cugraft_status cugraft_add_file(struct cugraft_viewer *viewer,
                                     const char *file,
                                     const char *name,
                                     struct cugraft_object **object);

// Takes an object out, and frees the memory that it has lent.
enum cugraft_status cugraft_remove(struct cugraft_object *object);

// Gives an object `count` elements, each `stride` bytes after the last. A stride of 0 means no gaps.
//
// Ordinary host memory is copied now. Memory that CUDA knows is copied once, in stream order, by the next call that
// draws or lends. So set an array again whenever it has changed.
enum cugraft_status cugraft_set(struct cugraft_object *object,
                                enum cugraft_attribute attribute,
                                const void *data,
                                cugraft_type type,
                                size_t count,
                                size_t stride);

// As `cugraft_set`, for a grid of up to three `axes`. `sizes` has the elements along x, y and z, and `strides` the
// bytes between them. With `NULL` or a stride of 0, x runs fastest and there are no gaps.
enum cugraft_status cugraft_set_grid(struct cugraft_object *object,
                                     enum cugraft_attribute attribute,
                                     const void *data,
                                     cugraft_type type,
                                     size_t axes,
                                     const size_t *sizes,
                                     const size_t *strides);

// As `cugraft_set_grid`, with zeros. They make room for `cugraft_lend`.
enum cugraft_status cugraft_set_zeros(struct cugraft_object *object,
                                      enum cugraft_attribute attribute,
                                      cugraft_type type,
                                      size_t axes,
                                      const size_t *sizes);

// Gives the memory that an array is drawn from, with the values that were set, for `stream` to write between frames.
// First set all of the object's arrays. A count needs none. `count` gets the number of elements, and may be `NULL`.
//
// The memory holds floats, or ints for faces, ids and counts, with no gaps and x running fastest. `type` must say so.
// It never grows or moves, and lasts as long as the object. Where the CPU draws, it is on the host.
enum cugraft_status cugraft_lend(struct cugraft_object *object,
                                 enum cugraft_attribute attribute,
                                 cugraft_type type,
                                 void *stream,
                                 void **data,
                                 size_t *count);

// Gives the number that a picture's `ids` have for an object with no `CUGRAFT_IDS`, or -1 until it has been drawn.
// Removing another object may change it.
enum cugraft_status cugraft_get_id(struct cugraft_object *object,
                                   int32_t *id);

// Draws the world as it stands after `stream`'s work, with no attached graph, and fills `picture`, whose `size` is set.
// `flags` joins those named `CUGRAFT_RENDER_...`.
//
// The arrays are on the viewer's device, and `stream` may read them until the next `cugraft_render`.
enum cugraft_status cugraft_render(struct cugraft_viewer *viewer,
                                   uint32_t flags,
                                   void *stream,
                                   struct cugraft_picture *picture);

// As `cugraft_render`, into a .png, .jpg or .exr file.
enum cugraft_status cugraft_save(struct cugraft_viewer *viewer, const char *file, void *stream);

// Ends any video, and starts an .mp4 or .gif `file` unless that is `NULL`. It needs ffmpeg. Each `cugraft_draw` then
// waits for its frame and adds it. An `fps` of 0 gives 60 frames a second, or 50 in a GIF.
enum cugraft_status cugraft_record(struct cugraft_viewer *viewer,
                                   const char *file,
                                   double fps);

// Sets a setting that is a number or a switch.
enum cugraft_status cugraft_set_number(struct cugraft_object *object,
                                       enum cugraft_setting setting,
                                       double value);

// Sets a setting that is `count` numbers.
enum cugraft_status cugraft_set_numbers(struct cugraft_object *object,
                                        enum cugraft_setting setting,
                                        const double *values,
                                        size_t count);

// Sets a setting that is a text.
enum cugraft_status cugraft_set_text(struct cugraft_object *object,
                                     enum cugraft_setting setting,
                                     const char *text);

// Writes a text beside each of `count` points or arrows. An empty one is not shown.
enum cugraft_status cugraft_set_labels(struct cugraft_object *object,
                                       const char *const *labels,
                                       size_t count);

// Replaces all of the picture's settings, from the next frame on. `NULL` gives the defaults.
enum cugraft_status cugraft_set_view(struct cugraft_viewer *viewer, const struct cugraft_view *view);

// Sets the camera. With `NULL`, the view is fitted to the geometry afresh, and the user's moves are undone.
enum cugraft_status cugraft_set_camera(struct cugraft_viewer *viewer, const struct cugraft_camera *camera);

// Sets calibrated cameras, whose matrices are copied in stream order. `cugraft_render` then gives a picture for
// each, and a frame shows the first.
enum cugraft_status cugraft_set_cameras(struct cugraft_viewer *viewer,
                                        const struct cugraft_cameras *cameras,
                                        void *stream);

// Shows `*value` on the slider of this name, and writes the user's moves to it. Call it in every turn of the loop.
enum cugraft_status cugraft_slider(struct cugraft_viewer *viewer,
                                   const char *name,
                                   double *value,
                                   double low,
                                   double high,
                                   enum cugraft_slider_scale scale);

// Shows a button of this name. `*is_pressed` is true once for each press.
enum cugraft_status cugraft_button(struct cugraft_viewer *viewer, const char *name, bool *is_pressed);

// Adds a number to the plot of this name.
enum cugraft_status cugraft_plot(struct cugraft_viewer *viewer, const char *name, double value);

// Makes the next `cugraft_draw` wait until the user goes on. With `CUGRAFT_SHOW_NOTHING` it does nothing.
enum cugraft_status cugraft_pause(struct cugraft_viewer *viewer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CUGRAFT_H */
