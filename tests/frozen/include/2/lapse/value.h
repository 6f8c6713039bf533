/* Values and fields whose type is inferred, in C and C++. Include <lapse/trace.h> or <lapse/span.h> instead.
 *
 * LAPSE_VALUE(x) is a `struct lapse_value`, and LAPSE_FIELD(key, x) a `struct lapse_field`. Each evaluates `x` once.
 * A number keeps its sign and its width, or 32 bits if it is narrower. A pointer to void is its address.
 * A string is borrowed, so in C++ use the result within the expression that makes it. Before C23, `true` and a
 * comparison are of type int: cast them to bool. */
#ifndef LAPSE_VALUE_H
#define LAPSE_VALUE_H

#include <lapse/base.h>

#define LAPSE_PASTE_(left, right) left##right
#define LAPSE_UNIQUE_(stem, number) LAPSE_PASTE_(stem, number)

/* Characters that need not be terminated. `data` is never NULL. */
struct lapse_text {
    const char *data;
    size_t bytes;
};

/* In C++ these have external linkage, so that inline functions and templates may use them. */
#ifdef __cplusplus
#define LAPSE_INLINE_ inline
#define LAPSE_CAST_(type, it) static_cast<type>(it)
#define LAPSE_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#else
#define LAPSE_INLINE_ static inline
#define LAPSE_CAST_(type, it) ((type)(it))
#define LAPSE_ADDRESS_(pointer) ((uintptr_t)(pointer))
#endif

LAPSE_INLINE_ struct lapse_text lapse_text_of(const char *string)
{
    struct lapse_text text = { string ? string : "", string ? __builtin_strlen(string) : 0 };
    return text;
}

#define LAPSE_DEFINE_VALUE_(name, parameter, tag, member, stored)     \
    LAPSE_INLINE_ struct lapse_value lapse_value_##name(parameter it) \
    {                                                                 \
        struct lapse_value value = { tag, 0, { 0 } };                 \
        value.as.member = stored;                                     \
        return value;                                                 \
    }
LAPSE_DEFINE_VALUE_(bool, bool, LAPSE_TYPE_BOOL, u64, it)
LAPSE_DEFINE_VALUE_(i32, int32_t, LAPSE_TYPE_I32, i64, it)
LAPSE_DEFINE_VALUE_(u32, uint32_t, LAPSE_TYPE_U32, u64, it)
LAPSE_DEFINE_VALUE_(i64, int64_t, LAPSE_TYPE_I64, i64, it)
LAPSE_DEFINE_VALUE_(u64, uint64_t, LAPSE_TYPE_U64, u64, it)
LAPSE_DEFINE_VALUE_(f32, float, LAPSE_TYPE_F32, f64, LAPSE_CAST_(double, it))
LAPSE_DEFINE_VALUE_(f64, double, LAPSE_TYPE_F64, f64, it)
LAPSE_DEFINE_VALUE_(long_, long, sizeof(long) == 4 ? LAPSE_TYPE_I32 : LAPSE_TYPE_I64, i64, it)
LAPSE_DEFINE_VALUE_(ulong_, unsigned long, sizeof(long) == 4 ? LAPSE_TYPE_U32 : LAPSE_TYPE_U64, u64, it)
LAPSE_DEFINE_VALUE_(long_double_, long double, LAPSE_TYPE_F64, f64, LAPSE_CAST_(double, it))
LAPSE_DEFINE_VALUE_(address_, const volatile void *, LAPSE_TYPE_U64, u64, LAPSE_ADDRESS_(it))
#undef LAPSE_DEFINE_VALUE_

/* The compiler measures a literal. */
LAPSE_INLINE_ struct lapse_value lapse_value_string(const char *it)
{
    struct lapse_value value = { LAPSE_TYPE_STRING, 0, { 0 } };
    value.as.string = it;
    if (it && __builtin_constant_p(__builtin_strlen(it)))
        value.string_bytes = LAPSE_CAST_(uint32_t, __builtin_strlen(it));
    return value;
}

#ifndef __cplusplus

static inline struct lapse_value lapse_value_same_(struct lapse_value value)
{
    return value;
}

/* gcc gives a bit-field a type of its own, which only the default matches. */
/* clang-format off */
#define LAPSE_VALUE(x)                                                                                                 \
    _Generic((x),                                                                                                      \
        bool: lapse_value_bool,                                                                                        \
        char: lapse_value_i32, signed char: lapse_value_i32, short: lapse_value_i32, int: lapse_value_i32,             \
        unsigned char: lapse_value_u32, unsigned short: lapse_value_u32, unsigned: lapse_value_u32,                    \
        long: lapse_value_long_, unsigned long: lapse_value_ulong_, unsigned long long: lapse_value_u64,               \
        float: lapse_value_f32, double: lapse_value_f64, long double: lapse_value_long_double_,                        \
        char *: lapse_value_string, const char *: lapse_value_string,                                                  \
        void *: lapse_value_address_, const void *: lapse_value_address_,                                              \
        struct lapse_value: lapse_value_same_,                                                                         \
        default: lapse_value_i64)(x)
/* clang-format on */
#define LAPSE_FIELD(key, x) ((struct lapse_field){ (key), LAPSE_VALUE(x) })
#define LAPSE_TEXT_(string) lapse_text_of(string)

#else

extern "C++" {
#include <string>
#include <type_traits>
#if __cplusplus >= 201703L
#include <string_view>
#endif

namespace lapse
{
namespace detail
{

inline lapse_text text(const char *string)
{
    return lapse_text_of(string);
}

inline lapse_text text(const std::string &string)
{
    return { string.data(), string.size() };
}

template <typename Token> auto text(const Token &token) -> decltype(token.GetText(), lapse_text())
{
    return text(token.GetText());
}

inline lapse_value value(lapse_text string)
{
    lapse_value result = lapse_value_string(string.bytes ? string.data : "");
    result.string_bytes = static_cast<uint32_t>(string.bytes < UINT32_MAX ? string.bytes : UINT32_MAX);
    return result;
}

/* These are templates so that nothing converts to their parameter, and is gone before it is recorded. */
template <typename Allocator>
lapse_value value(const std::basic_string<char, std::char_traits<char>, Allocator> &string)
{
    return value(lapse_text{ string.data(), string.size() });
}

#if __cplusplus >= 201703L
template <typename Traits> lapse_text text(std::basic_string_view<char, Traits> view)
{
    return { view.empty() ? "" : view.data(), view.size() };
}

template <typename Traits> lapse_value value(std::basic_string_view<char, Traits> view)
{
    return value(text(view));
}
#endif

template <typename Token> auto value(const Token &token) -> decltype(token.GetText(), lapse_value())
{
    return value(text(token));
}

/* clang-format off */
inline lapse_value value(lapse_value it) { return it; }
inline lapse_value value(bool it) { return lapse_value_bool(it); }
inline lapse_value value(int it) { return lapse_value_i32(it); }
inline lapse_value value(unsigned char it) { return lapse_value_u32(it); }
inline lapse_value value(unsigned short it) { return lapse_value_u32(it); }
inline lapse_value value(unsigned it) { return lapse_value_u32(it); }
inline lapse_value value(long it) { return lapse_value_long_(it); }
inline lapse_value value(unsigned long it) { return lapse_value_ulong_(it); }
inline lapse_value value(long long it) { return lapse_value_i64(it); }
inline lapse_value value(unsigned long long it) { return lapse_value_u64(it); }
inline lapse_value value(float it) { return lapse_value_f32(it); }
inline lapse_value value(double it) { return lapse_value_f64(it); }
inline lapse_value value(long double it) { return lapse_value_long_double_(it); }
inline lapse_value value(const char *it) { return lapse_value_string(it); }
inline lapse_value value(decltype(nullptr)) { return lapse_value_address_(nullptr); }
inline lapse_value value(const volatile void *it) { return lapse_value_address_(it); }
/* clang-format on */

template <typename Enum, typename = typename std::enable_if<std::is_enum<Enum>::value>::type> lapse_value value(Enum it)
{
    return value(static_cast<typename std::underlying_type<Enum>::type>(it));
}

} // namespace detail
} // namespace lapse
}

#define LAPSE_VALUE(...) ::lapse::detail::value(__VA_ARGS__)
#define LAPSE_FIELD(key, ...) (::lapse_field{ (key), LAPSE_VALUE(__VA_ARGS__) })
#define LAPSE_TEXT_(...) ::lapse::detail::text(__VA_ARGS__)

#endif
#endif
