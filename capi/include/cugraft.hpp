// cugraft for C++17: handles that close themselves, arrays that know their type, and failures as exceptions.
// cugraft.h says what each call does, and the manual is docs/c.md.

#ifndef CUGRAFT_HPP
#define CUGRAFT_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "cugraft.h"

// CUDA's own, which need not have been included.
struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace cugraft {

class Error : public std::runtime_error {
  public:
    Error(cugraft_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
    cugraft_status status() const noexcept { return status_; }

  private:
    cugraft_status status_;
};

// Throws unless a call of cugraft.h has worked.
inline void check(cugraft_status status) {
    if (status != CUGRAFT_OK) throw Error(status, cugraft_message());
}

namespace detail {

template <class T>
struct Sized : T {
    Sized() : T{} { this->size = sizeof(T); }
};

template <class T, class = void>
constexpr bool has_y = false;
template <class T>
constexpr bool has_y<T, std::void_t<decltype(T::x), decltype(T::y)>> = true;
template <class T, class = void>
constexpr bool has_z = false;
template <class T>
constexpr bool has_z<T, std::void_t<decltype(T::z)>> = true;
template <class T, class = void>
constexpr bool has_w = false;
template <class T>
constexpr bool has_w<T, std::void_t<decltype(T::w)>> = true;

template <class T>
constexpr bool is_array = false;
template <class T, std::size_t N>
constexpr bool is_array<std::array<T, N>> = true;

// How many of the members x, y, z and w a struct has.
template <class T>
constexpr std::size_t member_count() {
    using Number = decltype(T::x);
    static_assert(offsetof(T, x) == 0 && offsetof(T, y) == sizeof(Number) && std::is_same_v<Number, decltype(T::y)>,
                  "a vector starts with x and y, of one type: take a member's Span, and give its cugraft_type");
    if constexpr (has_z<T>) {
        static_assert(offsetof(T, z) == 2 * sizeof(Number) && std::is_same_v<Number, decltype(T::z)>,
                      "a vector's z follows its y, and has its type");
        if constexpr (has_w<T>) {
            return offsetof(T, w) == 3 * sizeof(Number) && std::is_same_v<Number, decltype(T::w)> ? 4 : 3;
        } else {
            return 3;
        }
    } else {
        return 2;
    }
}

template <class T>
constexpr cugraft_type integer_type() {
    constexpr bool is_signed = std::is_signed_v<T>;
    switch (sizeof(T)) {
        case 1:
            return is_signed ? CUGRAFT_INT8 : CUGRAFT_UINT8;
        case 2:
            return is_signed ? CUGRAFT_INT16 : CUGRAFT_UINT16;
        case 4:
            return is_signed ? CUGRAFT_INT : CUGRAFT_UINT;
        default:
            return is_signed ? CUGRAFT_INT64 : CUGRAFT_UINT64;
    }
}

template <class T>
constexpr cugraft_type number_type() {
    if constexpr (std::is_same_v<T, bool>) {
        return CUGRAFT_BOOL;
    } else if constexpr (std::is_same_v<T, float>) {
        return CUGRAFT_FLOAT;
    } else if constexpr (std::is_same_v<T, double>) {
        return CUGRAFT_DOUBLE;
    } else if constexpr (std::is_same_v<T, __half>) {
        return CUGRAFT_HALF;
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        return CUGRAFT_BFLOAT16;
    } else {
        static_assert(std::is_integral_v<T> && sizeof(T) <= 8,
                      "this is neither a number nor a vector: take a member's Span, or give its cugraft_type");
        return integer_type<T>();
    }
}

template <class Number, std::size_t Count>
constexpr cugraft_type vector_type() {
    static_assert((Count >= 1 && Count <= 4) || Count == 7,
                  "a vector has 1 to 4 numbers, and a pose 7; for a matrix, give its cugraft_type");
    return CUGRAFT_VECTOR(number_type<Number>(), Count);
}

template <class T>
T* raw(T* pointer) {
    return pointer;
}

// For Thrust's pointers.
template <class Pointer>
auto raw(Pointer pointer) -> decltype(pointer.get()) {
    return pointer.get();
}

template <class Container>
using ElementOf = std::remove_pointer_t<decltype(raw(std::declval<Container&>().data()))>;

}  // namespace detail

// These start as their defaults, with their `size` set.
using Options = detail::Sized<cugraft_options>;
using View = detail::Sized<cugraft_view>;
using Camera = detail::Sized<cugraft_camera>;
using Cameras = detail::Sized<cugraft_cameras>;
using Info = detail::Sized<cugraft_info>;
using Picture = detail::Sized<cugraft_picture>;

// The type of a number, of an array of numbers, or of a struct that starts with x, y and perhaps z and w.
template <class Element>
constexpr cugraft_type type_of() {
    using T = std::remove_cv_t<Element>;
    if constexpr (std::is_array_v<T>) {
        return detail::vector_type<std::remove_extent_t<T>, std::extent_v<T>>();
    } else if constexpr (detail::is_array<T>) {
        return detail::vector_type<typename T::value_type, std::tuple_size_v<T>>();
    } else if constexpr (detail::has_y<T>) {
        return detail::vector_type<decltype(T::x), detail::member_count<T>()>();
    } else {
        return detail::number_type<T>();
    }
}

// Elements on the host or on a GPU, in a row or in a grid. It neither owns nor reads them.
template <class T>
class Span {
  public:
    Span(T* data, std::size_t count) : data_(data), sizes_{count, 1, 1}, strides_{sizeof(T), 0, 0} {}

    // From anything with data() and size(), such as std::vector or thrust::device_vector.
    template <class Container, class = detail::ElementOf<Container>,
              class = std::enable_if_t<!std::is_same_v<std::remove_cv_t<Container>, Span>>>
    explicit Span(Container& container) : Span(detail::raw(container.data()), container.size()) {}

    // One member of each struct, as in Span(particles, n).member(&Particle::velocity).
    template <class Member, class Struct>
    Span<const Member> member(Member Struct::* field) const {
        static_assert(std::is_base_of_v<Struct, std::remove_cv_t<T>>, "that is a member of another struct");
        Span<const Member> members(data_ ? &(data_->*field) : nullptr, 0);
        members.axes_ = axes_;
        members.sizes_ = sizes_;
        members.strides_ = strides_;
        return members;
    }

    // All of a row's elements as a grid, with x running fastest.
    Span grid(std::size_t width, std::size_t height) const { return reshaped(2, {width, height, 1}); }
    Span grid(std::size_t width, std::size_t height, std::size_t depth) const {
        return reshaped(3, {width, height, depth});
    }

    // A row of arrays as a grid, with each array along x. That suits a member such as `float3 harmonics[16]`.
    auto rows() const {
        static_assert(std::is_array_v<T>, "each element must be an array");
        Span<std::remove_extent_t<T>> cells(data_ ? &(*data_)[0] : nullptr, std::extent_v<T> * size());
        if (axes_ != 1) throw Error(CUGRAFT_ERROR_INVALID, "the span is a grid already");
        cells = cells.grid(std::extent_v<T>, size());
        cells.strides_[1] = strides_[0];
        return cells;
    }

    // A grid from cudaMallocPitch or cudaMalloc3D, whose rows are `pitch` bytes apart.
    static Span pitched(T* data, std::size_t pitch, std::size_t width, std::size_t height) {
        Span rows = Span(data, width * height).grid(width, height);
        rows.strides_[1] = pitch;
        return rows;
    }
    static Span pitched(T* data, std::size_t pitch, std::size_t width, std::size_t height, std::size_t depth) {
        Span slices = Span(data, width * height * depth).grid(width, height, depth);
        slices.strides_[1] = pitch;
        return slices;
    }

    T* data() const noexcept { return data_; }
    std::size_t size() const noexcept { return sizes_[0] * sizes_[1] * sizes_[2]; }

  private:
    template <class>
    friend class Span;
    friend class Object;

    Span reshaped(std::size_t axes, std::array<std::size_t, 3> sizes) const {
        Span shaped = *this;
        shaped.axes_ = axes;
        shaped.sizes_ = sizes;
        if (axes_ != 1) throw Error(CUGRAFT_ERROR_INVALID, "the span is a grid already");
        if (shaped.size() != size()) {
            throw Error(CUGRAFT_ERROR_INVALID, "the span has " + std::to_string(size()) + " elements, and that grid " +
                                                   std::to_string(shaped.size()));
        }
        return shaped;
    }

    T* data_;
    std::size_t axes_ = 1;
    std::array<std::size_t, 3> sizes_;
    std::array<std::size_t, 3> strides_;
};

template <class Container>
Span(Container&) -> Span<detail::ElementOf<Container>>;

// A handle to one of a viewer's objects. A copy is the same object, which lasts until it is removed.
class Object {
  public:
    explicit Object(cugraft_object* handle = nullptr) noexcept : handle_(handle) {}

    template <class T>
    const Object& set(cugraft_attribute attribute, Span<T> span, cugraft_type type = type_of<T>()) const {
        check(cugraft_set_grid(handle_, attribute, span.data_, type, span.axes_, span.sizes_.data(),
                               span.strides_.data()));
        return *this;
    }
    template <class T>
    const Object& set(cugraft_attribute attribute, const T* data, std::size_t count) const {
        return set(attribute, Span(data, count));
    }
    // `count` elements of `type` with no gaps, such as the CUGRAFT_FLOAT3 in an array of floats.
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> || std::is_void_v<T>>>
    const Object& set(cugraft_attribute attribute, const T* data, std::size_t count, cugraft_type type) const {
        check(cugraft_set(handle_, attribute, data, type, count, 0));
        return *this;
    }
    template <class Container, class = detail::ElementOf<const Container>>
    const Object& set(cugraft_attribute attribute, const Container& container) const {
        return set(attribute, Span(container));
    }

    const Object& set(cugraft_setting setting, double value) const {
        check(cugraft_set_number(handle_, setting, value));
        return *this;
    }
    const Object& set(cugraft_setting setting, std::initializer_list<double> values) const {
        check(cugraft_set_numbers(handle_, setting, values.begin(), values.size()));
        return *this;
    }
    const Object& set(cugraft_setting setting, const std::string& text) const {
        check(cugraft_set_text(handle_, setting, text.c_str()));
        return *this;
    }

    const Object& set_labels(const std::vector<std::string>& labels) const {
        std::vector<const char*> texts;
        texts.reserve(labels.size());
        for (const auto& label : labels) texts.push_back(label.c_str());
        check(cugraft_set_labels(handle_, texts.data(), texts.size()));
        return *this;
    }

    // `sizes` is a count, or a grid's elements along x, y and z.
    template <class T>
    const Object& set_zeros(cugraft_attribute attribute, std::initializer_list<std::size_t> sizes,
                            cugraft_type type = type_of<T>()) const {
        check(cugraft_set_zeros(handle_, attribute, type, sizes.size(), sizes.begin()));
        return *this;
    }

    template <class T>
    Span<T> lend(cugraft_attribute attribute, void* stream = nullptr, cugraft_type type = type_of<T>()) const {
        // Lent memory has only 32-bit numbers, and no gaps.
        if (sizeof(T) != sizeof(float) * (type >> 8 & 0xFF)) {
            throw Error(CUGRAFT_ERROR_INVALID, "lent memory has floats or ints with no gaps, and this type does not");
        }
        void* data = nullptr;
        std::size_t count = 0;
        check(cugraft_lend(handle_, attribute, type, stream, &data, &count));
        return Span(static_cast<T*>(data), count);
    }

    std::int32_t id() const {
        std::int32_t number = -1;
        check(cugraft_get_id(handle_, &number));
        return number;
    }

    void remove() const { check(cugraft_remove(handle_)); }

    cugraft_object* handle() const noexcept { return handle_; }

  private:
    cugraft_object* handle_;
};

// A viewer that closes as it is destroyed. Call close() to hear of a failure there, which otherwise goes to the log.
class Viewer {
  public:
    explicit Viewer(const cugraft_options& options = Options()) { check(cugraft_open(&options, &handle_)); }
    explicit Viewer(cugraft_show show) : Viewer(showing(show)) {}
    Viewer(Viewer&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    Viewer& operator=(Viewer other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Viewer() {
        if (handle_) cugraft_close(handle_);
    }

    void close() { check(cugraft_close(std::exchange(handle_, nullptr))); }

    Object add(cugraft_kind kind, const std::string& name) {
        cugraft_object* object = nullptr;
        check(cugraft_add(handle_, kind, name.c_str(), &object));
        return Object(object);
    }
    Object add_file(const std::string& file, const std::string& name) {
        cugraft_object* object = nullptr;
        check(cugraft_add_file(handle_, file.c_str(), name.c_str(), &object));
        return Object(object);
    }

    // False once the user has closed the viewer.
    bool draw(void* stream = nullptr) {
        const cugraft_status status = cugraft_draw(handle_, stream);
        if (status != CUGRAFT_CLOSED) check(status);
        return status == CUGRAFT_OK;
    }
    void attach_graph(void* graph) { check(cugraft_attach_graph(handle_, graph)); }

    void set_view(const cugraft_view& view) { check(cugraft_set_view(handle_, &view)); }
    void set_camera(const cugraft_camera& camera) { check(cugraft_set_camera(handle_, &camera)); }
    void look_at(std::array<double, 3> position, std::array<double, 3> target = {}) {
        Camera camera;
        for (std::size_t axis = 0; axis < 3; axis++) {
            camera.position[axis] = position[axis];
            camera.target[axis] = target[axis];
        }
        set_camera(camera);
    }
    void fit_view() { check(cugraft_set_camera(handle_, nullptr)); }
    void set_cameras(const cugraft_cameras& cameras, void* stream = nullptr) {
        check(cugraft_set_cameras(handle_, &cameras, stream));
    }

    // An integer moves by whole numbers.
    template <class T>
    void slider(const std::string& name, T& value, std::common_type_t<T> low, std::common_type_t<T> high,
                cugraft_slider_scale scale = std::is_integral_v<T> ? CUGRAFT_SLIDER_WHOLE : CUGRAFT_SLIDER_LINEAR) {
        auto wide = static_cast<double>(value);
        check(cugraft_slider(handle_, name.c_str(), &wide, static_cast<double>(low), static_cast<double>(high), scale));
        value = static_cast<T>(wide);
    }
    bool button(const std::string& name) {
        bool is_pressed = false;
        check(cugraft_button(handle_, name.c_str(), &is_pressed));
        return is_pressed;
    }
    void plot(const std::string& name, double value) { check(cugraft_plot(handle_, name.c_str(), value)); }
    void pause() { check(cugraft_pause(handle_)); }

    Picture render(std::uint32_t flags = 0, void* stream = nullptr) {
        Picture picture;
        check(cugraft_render(handle_, flags, stream, &picture));
        return picture;
    }
    void save(const std::string& file, void* stream = nullptr) { check(cugraft_save(handle_, file.c_str(), stream)); }
    void record(const std::string& file, double fps = 0) { check(cugraft_record(handle_, file.c_str(), fps)); }
    void stop_recording() { check(cugraft_record(handle_, nullptr, 0)); }

    Info info() const {
        Info known;
        check(cugraft_get_info(handle_, &known));
        return known;
    }

    cugraft_viewer* handle() const noexcept { return handle_; }

  private:
    static Options showing(cugraft_show show) {
        Options options;
        options.show = show;
        return options;
    }

    cugraft_viewer* handle_ = nullptr;
};

}  // namespace cugraft

#endif  // CUGRAFT_HPP
