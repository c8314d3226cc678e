// Each line must hold with cugraft's <limits> and <type_traits>, and with the C++ library's own.
#include <cuda.h>

#include <limits>
#include <type_traits>

using namespace std;

enum class Small : short {};
struct Base { int x; };
struct Derived : Base { __device__ explicit Derived(int); __device__ virtual void f(); };

static_assert(is_same_v<decay_t<const int(&)[3]>, const int*> && is_same_v<decay_t<void(int)>, void (*)(int)>);
static_assert(is_same_v<decay_t<const volatile float&&>, float> && is_same_v<remove_pointer_t<int* const>, int>);
static_assert(is_same_v<make_unsigned_t<const long>, const unsigned long> && is_same_v<make_signed_t<char>, signed char>);
static_assert(is_same_v<make_signed_t<unsigned long long>, long long> && is_same_v<make_unsigned_t<Small>, unsigned short>);
static_assert(is_same_v<underlying_type_t<Small>, short> && is_same_v<common_type_t<char, const int&, float>, float>);
static_assert(is_same_v<conditional_t<false, int, enable_if_t<true>>, void> && is_same_v<add_lvalue_reference_t<void>, void>);
static_assert(is_integral_v<const bool> && !is_integral_v<int&> && !is_integral_v<Small> && is_floating_point_v<volatile double>);
static_assert(is_signed_v<float> && is_signed_v<char> && is_unsigned_v<bool> && !is_signed_v<Base> && !is_unsigned_v<Small>);
static_assert(is_pointer_v<int* const> && !is_pointer_v<int[2]> && is_array_v<int[]> && is_const_v<const int[2]> && !is_const_v<const int&>);
static_assert(is_lvalue_reference_v<int&> && is_rvalue_reference_v<int&&> && !is_lvalue_reference_v<int&&> && is_function_v<void()>);
static_assert(is_base_of_v<Base, Derived> && is_convertible_v<Derived*, Base*> && !is_convertible_v<int, Derived>);
static_assert(is_constructible_v<Derived, int> && !is_default_constructible_v<Derived> && is_convertible_v<void, void>);
static_assert(is_trivially_copyable_v<float3> && !is_trivially_copyable_v<Derived> && is_polymorphic_v<Derived> && is_enum_v<Small>);
static_assert(conjunction_v<true_type, negation<false_type>> && !disjunction_v<> && integral_constant<int, 3>()() == 3);
static_assert(is_same_v<int64_t, long> && is_same_v<decltype(declval<int>()), int&&>);
static_assert(CUDART_VERSION >= 12000 && CUDA_VERSION == CUDART_VERSION && __CUDACC_VER_MAJOR__ == CUDART_VERSION / 1000);

template <class T> __device__ void describe(double*& out) {
    typedef numeric_limits<T> L;
    const double all[] = {double(L::lowest()), double(L::min()), double(L::max()), double(L::epsilon()), double(L::infinity()),
                          double(L::denorm_min()), 1.0 * L::digits, 1.0 * L::digits10, 1.0 * L::is_signed, 1.0 * (L::quiet_NaN() != L::quiet_NaN())};
    for (double value : all) *out++ = value;
}

__global__ void limits(double* out) {
    describe<float>(out), describe<const double>(out), describe<signed char>(out), describe<unsigned short>(out);
    describe<int>(out), describe<long long>(out), describe<size_t>(out);
}
