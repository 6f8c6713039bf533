/* Values and fields whose type is inferred, in C and C++. Include <lapse/trace.h> or <lapse/span.h> instead.
 *
 * LAPSE_VALUE(x) is a `struct lapse_value`, and LAPSE_FIELD(key, x) a `struct lapse_field`. Each evaluates `x` once.
 * Integers widen to 64 bits and keep their sign, and floating values become doubles. A string is borrowed, so in C++
 * use the result within the expression that makes it. Before C23, `true` and a comparison are of type int: cast them
 * to bool. */
#ifndef LAPSE_VALUE_H
#define LAPSE_VALUE_H

#include <lapse/base.h>

#define LAPSE_DEFINE_VALUE_(member, parameter, tag)                     \
    static inline struct lapse_value lapse_value_##member(parameter it) \
    {                                                                   \
        struct lapse_value value = { tag, 0, { 0 } };                   \
        value.as.member = it;                                           \
        return value;                                                   \
    }
LAPSE_DEFINE_VALUE_(i64, int64_t, LAPSE_TYPE_I64)
LAPSE_DEFINE_VALUE_(u64, uint64_t, LAPSE_TYPE_U64)
LAPSE_DEFINE_VALUE_(f64, double, LAPSE_TYPE_F64)
LAPSE_DEFINE_VALUE_(string, const char *, LAPSE_TYPE_STRING)
#undef LAPSE_DEFINE_VALUE_

static inline struct lapse_value lapse_value_bool(bool it)
{
    struct lapse_value value = { LAPSE_TYPE_BOOL, 0, { it } };
    return value;
}

/* Characters that need not be terminated. `data` is never NULL. */
struct lapse_text {
    const char *data;
    size_t bytes;
};

static inline struct lapse_text lapse_text_of(const char *string)
{
    struct lapse_text text = { string ? string : "", string ? __builtin_strlen(string) : 0 };
    return text;
}

#ifndef __cplusplus

/* Adding 0 makes a bit-field's type one that _Generic can name. */
/* clang-format off */
#define LAPSE_VALUE(x)                                                                                   \
    _Generic((x),                                                                                        \
        bool: lapse_value_bool,                                                                          \
        unsigned char: lapse_value_u64, unsigned short: lapse_value_u64,                                 \
        default: _Generic((x) + 0,                                                                       \
            char *: lapse_value_string, const char *: lapse_value_string,                                \
            float: lapse_value_f64, double: lapse_value_f64, long double: lapse_value_f64,               \
            unsigned: lapse_value_u64, unsigned long: lapse_value_u64, unsigned long long: lapse_value_u64, \
            default: lapse_value_i64))(x)
/* clang-format on */
#define LAPSE_FIELD(key, x) ((struct lapse_field){ (key), LAPSE_VALUE(x) })
#define LAPSE_TEXT_(string) lapse_text_of(string)

#else

extern "C++" {
#include <string>
#include <string_view>
#include <type_traits>

namespace lapse::detail
{

inline lapse_text text(const char *string)
{
    return { string ? string : "", string ? __builtin_strlen(string) : 0 };
}

inline lapse_text text(const std::string &string)
{
    return { string.data(), string.size() };
}

/* A template, so that it takes nothing that one of the others does. */
template <typename Traits> lapse_text text(std::basic_string_view<char, Traits> view)
{
    return { view.empty() ? "" : view.data(), view.size() };
}

template <typename Token> auto text(const Token &token) -> decltype(token.GetText(), lapse_text())
{
    return text(token.GetText());
}

/* Whether text() borrows from the object itself, rather than from a temporary that it was converted to. */
template <typename T, typename = void>
inline constexpr bool is_text = std::is_convertible_v<const T &, const char *> || std::is_base_of_v<std::string, T> ||
                                std::is_same_v<T, std::string_view>;
template <typename T>
inline constexpr bool is_text<T, std::void_t<decltype(std::declval<const T &>().GetText())>> = true;

template <typename T> lapse_value value(const T &it)
{
    lapse_value result = {};
    if constexpr (std::is_enum_v<T>) {
        result = value(static_cast<std::underlying_type_t<T>>(it));
    } else if constexpr (std::is_same_v<T, lapse_value>) {
        result = it;
    } else if constexpr (std::is_floating_point_v<T>) {
        result.type = LAPSE_TYPE_F64;
        result.as.f64 = static_cast<double>(it);
    } else if constexpr (std::is_unsigned_v<T>) {
        result.type = std::is_same_v<T, bool> ? LAPSE_TYPE_BOOL : LAPSE_TYPE_U64;
        result.as.u64 = it;
    } else if constexpr (std::is_integral_v<T>) {
        result.type = LAPSE_TYPE_I64;
        result.as.i64 = +it;
    } else {
        static_assert(is_text<T>, "a field holds a bool, a number, a string, a string view or a token");
        lapse_text string = text(it);
        result.type = LAPSE_TYPE_STRING;
        result.string_bytes = string.bytes > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(string.bytes);
        result.as.string = string.bytes ? string.data : "";
    }
    return result;
}

} // namespace lapse::detail
}

#define LAPSE_VALUE(...) ::lapse::detail::value(__VA_ARGS__)
#define LAPSE_FIELD(key, ...) (::lapse_field{ (key), LAPSE_VALUE(__VA_ARGS__) })
#define LAPSE_TEXT_(...) ::lapse::detail::text(__VA_ARGS__)

#endif
#endif
