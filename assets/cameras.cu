// Makes the view of each camera of a batch, in local space with y up. `calibration.rs` and `camera.rs` do the same
// for one camera on the host, and `layout.rs` says what a view's fields mean.
namespace cugraft::cameras {

typedef float vec2[2];
typedef float vec3[3];
typedef float mat4[16];
// The host puts the definition here.
struct View;

constexpr double RIGID_TOLERANCE = 5e-3;
constexpr double DEFAULT_FOV = 40;
constexpr double MAX_COORDINATE = 1e18;

struct Vector {
    double x, y, z;
    __device__ Vector operator-(Vector other) const { return {x - other.x, y - other.y, z - other.z}; }
    __device__ Vector operator*(double by) const { return {x * by, y * by, z * by}; }
};

__device__ inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline double length(Vector v) { return sqrt(dot(v, v)); }
__device__ inline Vector unit(Vector v) { return v * (1 / length(v)); }
__device__ inline Vector cross(Vector a, Vector b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// By quarter turns about x, from +z towards +y.
__device__ inline Vector turned(Vector v, unsigned turns) {
    for (unsigned turn = 0; turn < turns; ++turn) v = {v.x, v.z, -v.y};
    return v;
}

__device__ inline void store(vec3 to, Vector v) {
    to[0] = v.x;
    to[1] = v.y;
    to[2] = v.z;
}

// In the world's coordinates. Only the part of `up` that is across `forward` counts.
struct Camera {
    Vector eye, forward, up;
    // From the eye to the target.
    double distance;
    // Half of the picture's width and height one unit ahead, and the principal point from -1 to 1.
    double half_width, half_height, principal_x, principal_y;
    bool is_valid;
};

__device__ inline Camera calibrated(const double* k, const double* pose, bool is_camera_to_world, bool is_opengl,
                                    bool has_last_row, double width, double height) {
    const Vector rows[3] = {{pose[0], pose[1], pose[2]}, {pose[4], pose[5], pose[6]}, {pose[8], pose[9], pose[10]}};
    const Vector move = {pose[3], pose[7], pose[11]};
    Camera camera = {move, {rows[0].z, rows[1].z, rows[2].z}, {-rows[0].y, -rows[1].y, -rows[2].y}, 1};
    const double determinant = dot(rows[0], cross(rows[1], rows[2]));
    if (!is_camera_to_world) {
        // The columns of the inverse.
        const Vector x = cross(rows[1], rows[2]) * (1 / determinant);
        const Vector y = cross(rows[2], rows[0]) * (1 / determinant);
        const Vector z = cross(rows[0], rows[1]) * (1 / determinant);
        camera = {x * -move.x - y * move.y - z * move.z, z, y * -1, 1};
    }
    camera.forward = unit(camera.forward) * (is_opengl ? -1 : 1);
    camera.up = camera.up * (is_opengl ? -1 : 1);
    camera.half_width = 0.5 * width / k[0];
    camera.half_height = 0.5 * height / k[4];
    camera.principal_x = 2 * k[2] / width - 1;
    camera.principal_y = 2 * k[5] / height - 1;

    bool is_valid = determinant > 0 && k[0] > 0 && k[4] > 0 && fabs(k[1]) <= 1e-6 * k[0];
    is_valid &= k[3] == 0 && k[6] == 0 && k[7] == 0 && k[8] == 1 && isfinite(k[0] + k[2] + k[4] + k[5]);
    for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j) is_valid &= fabs(dot(rows[i], rows[j]) - (i == j)) <= RIGID_TOLERANCE;
    for (int i = 0; has_last_row && i < 4; ++i) is_valid &= fabs(pose[12 + i] - (i == 3)) <= 1e-6;
    camera.is_valid = is_valid;
    return camera;
}

// With no `up`, the camera is level with the world that `turns` bring upright.
__device__ inline Camera aimed(Vector eye, Vector target, const double* up, double fov, unsigned turns, double aspect) {
    Camera camera = {eye, unit(target - eye), {}, length(target - eye)};
    const Vector ahead = turned(camera.forward, turns);
    // From straight above or below, x runs to the right.
    const Vector level_up = ahead.x == 0 && ahead.z == 0 ? Vector{0, 0, ahead.y} : Vector{0, 1, 0};
    camera.up = up ? Vector{up[0], up[1], up[2]} : turned(level_up, (4 - turns) % 4);
    camera.half_height = tan(fov * M_PI / 360);
    camera.half_width = camera.half_height * aspect;
    camera.is_valid = fov >= 1 && fov <= 170 && (!up || length(cross(unit(camera.up), camera.forward)) > 1e-9);
    return camera;
}

// The four arrays are K and the pose, or the position, the target, up and the lens. `given` has a bit for each, and
// a stride is the doubles from one camera's numbers to the next's.
__global__ void make_views(View* views, unsigned count, unsigned given, unsigned turns, const double* first,
                           unsigned first_stride, const double* second, unsigned second_stride, const double* up,
                           unsigned up_stride, const double* lens, unsigned lens_stride, bool is_calibrated,
                           bool is_camera_to_world, bool is_opengl, bool has_last_row, bool is_orthographic,
                           double origin_x, double origin_y, double origin_z, double local_unit, double near,
                           double far, double width, double height) {
    const size_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;
    first += index * first_stride;
    second += index * second_stride;
    const double own_lens = given & 8 ? lens[index * lens_stride] : DEFAULT_FOV;
    const Camera camera =
        is_calibrated ? calibrated(first, second, is_camera_to_world, is_opengl, has_last_row, width, height)
                      : aimed({first[0], first[1], first[2]}, {second[0], second[1], second[2]},
                              given & 4 ? up + index * up_stride : nullptr, is_orthographic ? DEFAULT_FOV : own_lens,
                              turns, width / height);

    const Vector forward = turned(camera.forward, turns);
    const Vector right = unit(cross(forward, turned(camera.up, turns)));
    const Vector down = cross(forward, right);
    const Vector exact_eye = turned(camera.eye - Vector{origin_x, origin_y, origin_z}, turns) * (1 / local_unit);
    const Vector eye = {float(exact_eye.x), float(exact_eye.y), float(exact_eye.z)};
    const double distance = camera.distance / local_unit;
    const double span = is_orthographic ? 0.5 * own_lens / local_unit / camera.half_height : distance;

    View view = {};
    view.is_invalid = !(camera.is_valid && length(eye) < MAX_COORDINATE && isfinite(length(down)) && span > 0 && isfinite(span));
    // The rows of x, y and w.
    const double reach = is_orthographic ? span : 1;
    const Vector rows[3] = {right * (1 / (camera.half_width * reach)) - forward * -camera.principal_x,
                            down * (1 / (camera.half_height * reach)) - forward * -camera.principal_y, forward};
    for (int i = 0; i < 3; ++i) {
        const double row[4] = {rows[i].x, rows[i].y, rows[i].z, -dot(rows[i], eye)};
        // A view that is no camera's sees nothing.
        for (int column = 0; column < 4; ++column)
            view.clip_from_fitted[4 * column + (i == 2 ? 3 : i)] = view.is_invalid ? NAN : row[column];
    }
    view.clip_from_fitted[14] = near * fmin(distance, 1.0);
    store(view.eye, view.is_invalid ? Vector{NAN, NAN, NAN} : eye);
    store(view.right, right * camera.half_width);
    store(view.up, down * -camera.half_height);
    store(view.forward, forward);
    view.principal[0] = camera.principal_x;
    view.principal[1] = camera.principal_y;
    view.span = fmin(span, MAX_COORDINATE);
    view.far = fmin(far * distance, MAX_COORDINATE);
    view.unit = local_unit;
    view.pixels[0] = width;
    view.pixels[1] = height;
    view.is_orthographic = is_orthographic;
    views[index] = view;
}

}  // namespace cugraft::cameras
