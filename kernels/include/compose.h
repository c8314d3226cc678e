// What the code from `compose.rs` needs to build structs, vectors and arrays from single words, and to take them apart.

namespace cugraft {

template <class T> struct Unqualified { typedef T Type; };
template <class T> struct Unqualified<T&> : Unqualified<T> {};
template <class T> struct Unqualified<const T> : Unqualified<T> {};
template <class T> struct Unqualified<volatile T> : Unqualified<T> {};
template <class T> struct Unqualified<const volatile T> : Unqualified<T> {};
template <class T> struct Unqualified<T* __restrict__> { typedef T* Type; };
template <class T> using Plain = typename Unqualified<T>::Type;

// Only for `decltype`.
template <class T> __device__ T& some();
// A field may be `const`, and still needs its value.
template <class T> __device__ __forceinline__ Plain<T>& writable(T& value) { return *(Plain<T>*)&value; }

template <unsigned I, class L> struct Nth;
template <unsigned I, class First, class... Rest> struct Nth<I, List<First, Rest...>> : Nth<I - 1, List<Rest...>> {};
template <class First, class... Rest> struct Nth<0, List<First, Rest...>> { typedef First Type; };
template <class... P> __device__ constexpr unsigned length(List<P...>) { return sizeof...(P); }

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T*> = true;
template <class T> constexpr bool is_const = false;
template <class T> constexpr bool is_const<const T> = true;
template <class T> constexpr bool is_number = +Shape<T>::family != +OTHER && Shape<T>::lanes == 1;

// `Word` is what stands for a buffer: the pointer itself, or a pointer to what an array is copied from.
template <class T> struct Array {
    enum : unsigned { length = 0 };
    typedef T Innermost;
    typedef T Word;
};
template <class T, size_t N> struct Array<T[N]> {
    enum : unsigned { length = N };
    typedef typename Array<T>::Innermost Innermost;
    typedef const Innermost* Word;
};

#define CUGRAFT_HAS(NAME)                                                \
    template <class T, class = void> constexpr bool has_##NAME = false; \
    template <class T> constexpr bool has_##NAME<T, decltype(void(some<T>().NAME))> = true;
CUGRAFT_HAS(x) CUGRAFT_HAS(y) CUGRAFT_HAS(z) CUGRAFT_HAS(w)

// An array's length, or how many of x, y, z and w a vector or a struct has.
template <class T> constexpr unsigned parts = Array<T>::length ? +Array<T>::length : !has_x<T> ? 0 : !has_y<T> ? 1 : !has_z<T> ? 2 : !has_w<T> ? 3 : 4;
template <class T> __device__ constexpr bool takes_list(unsigned items) { return Array<T>::length ? items <= parts<T> : items == parts<T>; }

template <unsigned I, class T> __device__ __forceinline__ auto& part(T& whole) {
    if constexpr (Array<Plain<T>>::length > 0) return whole[I];
    else if constexpr (I == 0) return whole.x;
    else if constexpr (I == 1) return whole.y;
    else if constexpr (I == 2) return whole.z;
    else return whole.w;
}

// Its default value, or zeros if it has none.
template <class T, bool = __is_constructible(T)> struct Blank { T cugraft_value{}; };
template <class T> struct Blank<T, false> {
    union { T cugraft_value; };
    __device__ Blank() { memset(this, 0, sizeof *this); }
};
template <class T> struct Boxed { T cugraft_value; };

template <class T> __device__ __forceinline__ void take_buffer(T& to, typename Array<T>::Word from, size_t bytes) {
    if constexpr (Array<T>::length == 0) to = from;
    else for (size_t i = 0; i < bytes / sizeof *from; ++i) ((typename Array<T>::Innermost*)to)[i] = from[i];
}

template <class To, class From, class = void> constexpr bool is_assignable = false;
template <class To, class From> constexpr bool is_assignable<To, From, decltype(void(some<To>() = some<From>()))> = true;

// An integer takes no fraction and no wider integer, which C would cut without a word.
template <class To, class From> __device__ constexpr bool takes_element() {
    if constexpr (is_pointer<To>) return is_assignable<To, From>;
    else if constexpr (!is_number<To> || !is_number<From>) return same<To, From>;
    else if constexpr (+Shape<To>::family == +FLOATING || same<To, bool>) return true;
    else return +Shape<From>::family != +FLOATING && sizeof(From) <= sizeof(To);
}

template <class To, class From> __device__ __forceinline__ void take_element(To& to, const From& from) {
    if constexpr (is_number<To> || is_pointer<To>) to = To(from);
    else memcpy(&to, &from, sizeof to);
}

// All threads of the block call it, and the first goes on.
template <class T> __device__ __forceinline__ bool start_from(Boxed<T>* copy, const T& variable) {
    for (size_t i = threadIdx.x; i < sizeof(T); i += blockDim.x) ((char*)copy)[i] = ((const char*)&variable)[i];
    __syncthreads();
    return threadIdx.x == 0;
}

template <class T> __device__ constexpr bool gives_lanes(unsigned lanes) {
    if constexpr (parts<T> < 2) return lanes == 1 && is_number<T>;
    else return lanes > 1 && +Shape<Plain<decltype(part<0>(some<T>()))>>::family == +FLOATING;
}

template <unsigned LANES, class To, class T> __device__ __forceinline__ void convert(To* to, const T& from) {
    if constexpr (LANES == 1) *to = To(from);
    else to[0] = To(part<0>(from)), to[1] = To(part<1>(from));
    if constexpr (LANES > 2 && parts<T> > 2) to[2] = To(part<2>(from));
}

}  // namespace cugraft
