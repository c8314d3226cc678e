// The traits that kernels commonly use. A source that needs another is compiled with the system's header.
// Template parameters have reserved names, because programs define macros such as `T`.
#pragma once

namespace std {

using ::size_t;
typedef decltype(nullptr) nullptr_t;

template <class _T, _T _VALUE> struct integral_constant {
    static constexpr _T value = _VALUE;
    typedef _T value_type;
    typedef integral_constant type;
    __device__ constexpr operator _T() const noexcept { return _VALUE; }
    __device__ constexpr _T operator()() const noexcept { return _VALUE; }
};
template <bool _VALUE> using bool_constant = integral_constant<bool, _VALUE>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <class...> using void_t = void;
template <class _T> struct type_identity { typedef _T type; };
template <class _T> using type_identity_t = _T;

template <bool, class _T = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> : type_identity<_T> {};
template <bool _IF, class _T = void> using enable_if_t = typename enable_if<_IF, _T>::type;
template <bool, class _Then, class _Else> struct conditional : type_identity<_Then> {};
template <class _Then, class _Else> struct conditional<false, _Then, _Else> : type_identity<_Else> {};
template <bool _IF, class _Then, class _Else> using conditional_t = typename conditional<_IF, _Then, _Else>::type;

// A trait NAME that gives a type, with its NAME_t.
#define CUGRAFT_CHANGE(NAME, ...)                                        \
    template <class _T> struct NAME : type_identity<__VA_ARGS__> {};     \
    template <class _T> using NAME##_t = typename NAME<_T>::type;
// A trait NAME that gives a truth, with its NAME_v.
#define CUGRAFT_TEST(NAME, ...)                                          \
    template <class _T> struct NAME : bool_constant<(__VA_ARGS__)> {};   \
    template <class _T> inline constexpr bool NAME##_v = NAME<_T>::value;
#define CUGRAFT_RELATION(NAME, ...)                                                  \
    template <class _T, class _U> struct NAME : bool_constant<(__VA_ARGS__)> {};     \
    template <class _T, class _U> inline constexpr bool NAME##_v = NAME<_T, _U>::value;

CUGRAFT_RELATION(is_same, cugraft::same<_T, _U>)
CUGRAFT_RELATION(is_base_of, __is_base_of(_T, _U))
CUGRAFT_RELATION(is_assignable, __is_assignable(_T, _U))

CUGRAFT_CHANGE(remove_const, _T)
template <class _T> struct remove_const<const _T> : type_identity<_T> {};
CUGRAFT_CHANGE(remove_volatile, _T)
template <class _T> struct remove_volatile<volatile _T> : type_identity<_T> {};
CUGRAFT_CHANGE(remove_cv, remove_const_t<remove_volatile_t<_T>>)
CUGRAFT_CHANGE(add_const, const _T)
CUGRAFT_CHANGE(add_volatile, volatile _T)
CUGRAFT_CHANGE(add_cv, const volatile _T)
CUGRAFT_CHANGE(remove_reference, _T)
template <class _T> struct remove_reference<_T&> : type_identity<_T> {};
template <class _T> struct remove_reference<_T&&> : type_identity<_T> {};
CUGRAFT_CHANGE(remove_cvref, remove_cv_t<remove_reference_t<_T>>)
CUGRAFT_CHANGE(remove_extent, _T)
template <class _T> struct remove_extent<_T[]> : type_identity<_T> {};
template <class _T, size_t _N> struct remove_extent<_T[_N]> : type_identity<_T> {};

template <class _Whole, class _Plain> struct cugraft_pointee : type_identity<_Whole> {};
template <class _Whole, class _T> struct cugraft_pointee<_Whole, _T*> : type_identity<_T> {};
CUGRAFT_CHANGE(remove_pointer, typename cugraft_pointee<_T, remove_cv_t<_T>>::type)

// Nothing can refer to `void`.
template <class _T, class = void> struct cugraft_references { typedef _T Left, Right; };
template <class _T> struct cugraft_references<_T, void_t<_T&>> { typedef _T& Left; typedef _T&& Right; };
CUGRAFT_CHANGE(add_lvalue_reference, typename cugraft_references<_T>::Left)
CUGRAFT_CHANGE(add_rvalue_reference, typename cugraft_references<_T>::Right)
CUGRAFT_CHANGE(add_pointer, remove_reference_t<_T>*)
template <class _T> __device__ add_rvalue_reference_t<_T> declval() noexcept;

template <class _T, class... _Any> constexpr bool cugraft_is_among = (is_same_v<remove_cv_t<_T>, _Any> || ...);
CUGRAFT_TEST(is_void, cugraft_is_among<_T, void>)
CUGRAFT_TEST(is_null_pointer, cugraft_is_among<_T, nullptr_t>)
CUGRAFT_TEST(is_floating_point, cugraft_is_among<_T, float, double, long double>)
CUGRAFT_TEST(is_integral, cugraft_is_among<_T, bool, char, signed char, unsigned char, wchar_t, char16_t, char32_t,
    decltype(u8' '), short, unsigned short, int, unsigned, long, unsigned long, long long, unsigned long long>)
CUGRAFT_TEST(is_arithmetic, is_integral_v<_T> || is_floating_point_v<_T>)
CUGRAFT_TEST(is_fundamental, is_arithmetic_v<_T> || is_void_v<_T> || is_null_pointer_v<_T>)
CUGRAFT_TEST(is_const, !is_same_v<_T, remove_const_t<_T>>)
CUGRAFT_TEST(is_volatile, !is_same_v<_T, remove_volatile_t<_T>>)
CUGRAFT_TEST(is_pointer, !is_same_v<_T, remove_pointer_t<_T>>)
CUGRAFT_TEST(is_array, !is_same_v<_T, remove_extent_t<_T>>)
CUGRAFT_TEST(is_reference, !is_same_v<_T, remove_reference_t<_T>>)
CUGRAFT_TEST(is_lvalue_reference, is_reference_v<_T> && is_same_v<_T, add_lvalue_reference_t<_T>>)
CUGRAFT_TEST(is_rvalue_reference, is_reference_v<_T> && !is_lvalue_reference_v<_T>)
CUGRAFT_TEST(is_function, !is_const_v<const _T> && !is_reference_v<_T>)
CUGRAFT_TEST(is_enum, __is_enum(_T))
CUGRAFT_TEST(is_class, __is_class(_T))
CUGRAFT_TEST(is_union, __is_union(_T))
CUGRAFT_TEST(is_empty, __is_empty(_T))
CUGRAFT_TEST(is_abstract, __is_abstract(_T))
CUGRAFT_TEST(is_polymorphic, __is_polymorphic(_T))
CUGRAFT_TEST(is_trivial, __is_trivial(_T))
CUGRAFT_TEST(is_trivially_copyable, __is_trivially_copyable(_T))
CUGRAFT_TEST(is_standard_layout, __is_standard_layout(_T))
CUGRAFT_TEST(is_default_constructible, __is_constructible(_T))
template <class _T, class... _From> struct is_constructible : bool_constant<__is_constructible(_T, _From...)> {};
template <class _T, class... _From> inline constexpr bool is_constructible_v = is_constructible<_T, _From...>::value;

template <class _T, bool = is_arithmetic_v<_T>> constexpr bool cugraft_has_sign = false;
template <class _T> constexpr bool cugraft_has_sign<_T, true> = _T(-1) < _T(0);
CUGRAFT_TEST(is_signed, cugraft_has_sign<_T>)
CUGRAFT_TEST(is_unsigned, is_arithmetic_v<_T> && !cugraft_has_sign<_T>)

template <class _To> __device__ void cugraft_accept(_To);
template <class _From, class _To, class = void> constexpr bool cugraft_converts = is_void_v<_From> && is_void_v<_To>;
template <class _From, class _To>
constexpr bool cugraft_converts<_From, _To, decltype(cugraft_accept<_To>(declval<_From>()))> =
    !is_array_v<_To> && !is_function_v<_To>;
CUGRAFT_RELATION(is_convertible, cugraft_converts<_T, _U>)

template <class _T> using cugraft_decayed = conditional_t<is_array_v<_T> || is_function_v<_T>,
    add_pointer_t<remove_extent_t<_T>>, remove_cv_t<_T>>;
CUGRAFT_CHANGE(decay, cugraft_decayed<remove_reference_t<_T>>)

template <class _T, bool = __is_enum(_T)> struct cugraft_underlying {};
template <class _T> struct cugraft_underlying<_T, true> : type_identity<__underlying_type(_T)> {};
template <class _T> struct underlying_type : cugraft_underlying<_T> {};
template <class _T> using underlying_type_t = typename underlying_type<_T>::type;

// `long` and `long long` have one size, and each must keep its rank.
template <class _T, class _1, class _2, class _4, class _8, class _Longest> using cugraft_sized = conditional_t<
    cugraft_is_among<_T, long long, unsigned long long>, _Longest,
    conditional_t<sizeof(_T) == 1, _1, conditional_t<sizeof(_T) == 2, _2, conditional_t<sizeof(_T) == 4, _4, _8>>>>;
template <class _Like, class _T> using cugraft_as_const = conditional_t<is_const_v<_Like>, const _T, _T>;
template <class _Like, class _T> using cugraft_qualified =
    enable_if_t<is_integral_v<_Like> || __is_enum(_Like),
                conditional_t<is_volatile_v<_Like>, volatile cugraft_as_const<_Like, _T>, cugraft_as_const<_Like, _T>>>;
CUGRAFT_CHANGE(make_signed, cugraft_qualified<_T, cugraft_sized<_T, signed char, short, int, long, long long>>)
CUGRAFT_CHANGE(make_unsigned, cugraft_qualified<_T,
    cugraft_sized<_T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>>)

template <class...> struct common_type {};
template <class... _T> using common_type_t = typename common_type<_T...>::type;
template <class _T, class _U, class = void> struct cugraft_common {};
template <class _T, class _U> struct cugraft_common<_T, _U, void_t<decltype(true ? declval<_T>() : declval<_U>())>>
    : decay<decltype(true ? declval<_T>() : declval<_U>())> {};
template <class _T> struct common_type<_T> : decay<_T> {};
template <class _T, class _U> struct common_type<_T, _U> : cugraft_common<decay_t<_T>, decay_t<_U>> {};
template <class _T, class _U, class _V, class... _Rest>
struct common_type<_T, _U, _V, _Rest...> : common_type<common_type_t<_T, _U>, _V, _Rest...> {};

template <class...> struct conjunction : true_type {};
template <class _T> struct conjunction<_T> : _T {};
template <class _T, class... _Rest>
struct conjunction<_T, _Rest...> : conditional_t<bool(_T::value), conjunction<_Rest...>, _T> {};
template <class... _T> inline constexpr bool conjunction_v = conjunction<_T...>::value;
template <class...> struct disjunction : false_type {};
template <class _T> struct disjunction<_T> : _T {};
template <class _T, class... _Rest>
struct disjunction<_T, _Rest...> : conditional_t<bool(_T::value), _T, disjunction<_Rest...>> {};
template <class... _T> inline constexpr bool disjunction_v = disjunction<_T...>::value;
CUGRAFT_TEST(negation, !_T::value)

}  // namespace std
