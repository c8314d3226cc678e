// Describes a kernel's signature to the host, and calls the kernel from packed arguments.
// Both back ends share it, so they agree on what a signature means.

namespace cugraft {

typedef unsigned long long Word;

// `signature.rs` reads these numbers out of the compiled file.
enum Family : unsigned { OTHER, SIGNED, UNSIGNED, FLOATING, BOOLEAN, VOID };
enum Passing : unsigned { BY_VALUE, CONST_POINTER, POINTER };
struct Fact { unsigned passing, family, lanes, bytes, align, named, is_pointer; };
template <unsigned N> struct Facts { Fact facts[N + 1]; };  // the last one pads an empty list

template <class T> struct Shape {
    enum : unsigned { family = __is_enum(T) ? SIGNED : OTHER, lanes = 1, bytes = sizeof(T), align = alignof(T) };
};
template <> struct Shape<void> {
    enum : unsigned { family = VOID, lanes = 1, bytes = 1, align = 1 };
};
#define CUGRAFT_SHAPE(T, FAMILY, LANES)                                                           \
    template <> struct Shape<T> {                                                                 \
        enum : unsigned { family = FAMILY, lanes = LANES, bytes = sizeof(T), align = alignof(T) }; \
    };
#define CUGRAFT_SHAPES(T, NAME, FAMILY)                                   \
    CUGRAFT_SHAPE(T, FAMILY, 1) CUGRAFT_SHAPE(NAME##2, FAMILY, 2)         \
    CUGRAFT_SHAPE(NAME##3, FAMILY, 3) CUGRAFT_SHAPE(NAME##4, FAMILY, 4)
CUGRAFT_SHAPE(bool, BOOLEAN, 1)
CUGRAFT_SHAPE(char, SIGNED, 1)
CUGRAFT_SHAPES(signed char, char, SIGNED)
CUGRAFT_SHAPES(unsigned char, uchar, UNSIGNED)
CUGRAFT_SHAPES(short, short, SIGNED)
CUGRAFT_SHAPES(unsigned short, ushort, UNSIGNED)
CUGRAFT_SHAPES(int, int, SIGNED)
CUGRAFT_SHAPES(unsigned, uint, UNSIGNED)
CUGRAFT_SHAPES(long, long, SIGNED)
CUGRAFT_SHAPES(unsigned long, ulong, UNSIGNED)
CUGRAFT_SHAPES(long long, longlong, SIGNED)
CUGRAFT_SHAPES(unsigned long long, ulonglong, UNSIGNED)
CUGRAFT_SHAPES(float, float, FLOATING)
CUGRAFT_SHAPES(double, double, FLOATING)

template <class... T> struct List {};
template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

// Where T stands among the types that the host asked about, counted from 1; 0 if it is absent.
template <class T, class... Named> __device__ constexpr unsigned position(List<Named...>) {
    const bool matches[] = {false, same<T, Named>...};
    for (unsigned i = 1; i <= sizeof...(Named); ++i)
        if (matches[i]) return i;
    return 0;
}

template <class T, Passing P> struct PassedAs {
    typedef T Element;
    static constexpr Passing passing = P;
};
template <class T> struct Parameter : PassedAs<T, BY_VALUE> {};
template <class T> struct Parameter<T*> : PassedAs<T, POINTER> {};
template <class T> struct Parameter<volatile T*> : PassedAs<T, POINTER> {};
template <class T> struct Parameter<const T*> : PassedAs<T, CONST_POINTER> {};
template <class T> struct Parameter<const volatile T*> : PassedAs<T, CONST_POINTER> {};
template <class T> struct Parameter<T* const> : Parameter<T*> {};
template <class T> struct Parameter<T* __restrict__> : Parameter<T*> {};

template <class P, class Named> __device__ constexpr Fact fact() {
    typedef typename Parameter<P>::Element E;
    typedef Shape<E> S;
    return {Parameter<P>::passing, S::family, S::lanes, S::bytes, S::align, position<E>(Named()),
            Parameter<E>::passing != BY_VALUE};
}
template <class Named, class... P> __device__ constexpr Facts<sizeof...(P)> describe(List<P...>) {
    return {{fact<P, Named>()..., {}}};
}

// Makes the compiler's debug information describe the structs that a list has or points at: see `layout.rs`.
template <class T, bool = +Shape<T>::family == +OTHER && Parameter<T>::passing == BY_VALUE>
struct StructOrChar { typedef T Type; };
template <class T> struct StructOrChar<T, false> { typedef char Type; };
template <class L> struct Described { __device__ void use() {} };
template <class P, class... Rest> struct Described<List<P, Rest...>> {
    typename StructOrChar<typename Parameter<P>::Element>::Type* first;
    Described<List<Rest...>> rest;
    // A compiler describes only the types that it needs to be complete.
    __device__ void use() { ++first, rest.use(); }
};

// Only a function that returns nothing matches, so a helper may share a kernel's name.
// With one template for both, an overload that has no parameters would win over the others.
template <class First, class... P> __device__ List<First, P...> parameters(void (*)(First, P...), long);
template <int = 0> __device__ List<> parameters(void (*)(), long);
#ifdef CUGRAFT_HOSTED
// So may the host function that launches it: `hosted/mod.rs` then has the kernel return `const void`.
template <class First, class... P> __device__ List<First, P...> parameters(const void (*)(First, P...), int);
template <int = 0> __device__ List<> parameters(const void (*)(), int);
#endif

// One word for each parameter. Where bit i of `indirect` is set, word i is not the value but its
// place in `block`, which the host rewrites every frame without touching the graph.
template <class L> struct Arguments;
template <class... P> struct Arguments<List<P...>> {
    const Word* block;
    Word indirect;
    Word words[sizeof...(P) ? sizeof...(P) : 1];

    // Where no parameter has the top bit of `indirect`, that says whether the kernel waits for the one before itself.
    __device__ bool waits_itself() const { return sizeof...(P) < 64 && indirect >> 63; }
};

template <class P> __device__ constexpr bool fits_a_word() {
    typedef Shape<typename Parameter<P>::Element> S;
    return Parameter<P>::passing != BY_VALUE || (+S::family != +OTHER && S::lanes == 1);
}

template <class P, class A> __device__ __forceinline__ P unpack(const A& arguments, unsigned i) {
    Word word = arguments.words[i];
    if constexpr (Parameter<P>::passing != BY_VALUE) {
        return (P)CUGRAFT_GLOBAL_POINTER(word);
    } else {
        if (arguments.indirect >> (i & 63) & 1) word = __ldg(arguments.block + word);
        if constexpr (same<P, float>) return __uint_as_float((unsigned)word);
        else if constexpr (same<P, double>) return __longlong_as_double((long long)word);
        else return (P)word;
    }
}

template <class A, class F, class... Done>
__device__ __forceinline__ void unpack_all(List<>, const A&, F kernel, Done... done) {
    kernel(done...);
}
template <class P, class... Rest, class A, class F, class... Done>
__device__ __forceinline__ void unpack_all(List<P, Rest...>, const A& arguments, F kernel, Done... done) {
    // The host refuses a kernel that fails this test, with a better message than a compiler's.
    if constexpr (fits_a_word<P>())
        unpack_all(List<Rest...>(), arguments, kernel, done..., unpack<P>(arguments, sizeof...(Done)));
}

template <class L, class F>
__device__ __forceinline__ void call(const Arguments<L>& arguments, F kernel) {
    unpack_all(L(), arguments, kernel);
}

}  // namespace cugraft
