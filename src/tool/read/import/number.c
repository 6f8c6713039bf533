/* Times never pass through a double, which cannot hold the nanoseconds of a timestamp counted from 1970. */
#include "tool/read/import/number.h"

#include <glib.h>
#include <string.h>

enum { EXPONENT_CAP = 100000, LONGEST_REAL = 511 };

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static bool append_digit(uint64_t *number, int digit)
{
    return !__builtin_mul_overflow(*number, 10, number) && !__builtin_add_overflow(*number, (unsigned)digit, number);
}

/* Reads all of the text, which is empty or such as "e-3". */
static bool parse_exponent(const char *at, const char *end, int64_t *exponent)
{
    *exponent = 0;
    if (at == end)
        return true;
    if ((*at != 'e' && *at != 'E') || ++at == end)
        return false;
    bool is_negative = *at == '-';
    at += is_negative || *at == '+';
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        *exponent = MIN(*exponent * 10 + (*at - '0'), EXPONENT_CAP);
    *exponent = is_negative ? -*exponent : *exponent;
    return true;
}

/* The usual form, which needs no rounding and cannot overflow: less than 9e15, with up to three decimals. Returns false
 * for any other. */
static bool parse_plain_microseconds(const char *at, const char *end, int64_t *result_ns)
{
    const char *start = at;
    uint64_t ns = 0;
    for (; at < end && is_digit(*at); at++)
        ns = ns * 10 + (uint64_t)(*at - '0');
    if (at == start || at - start > 16 || (at - start == 16 && *start == '9') || (at < end && *at++ != '.'))
        return false;
    for (int decimal = 0; decimal < 3; decimal++)
        ns = ns * 10 + (at < end && is_digit(*at) ? (uint64_t)(*at++ - '0') : 0);
    *result_ns = (int64_t)ns;
    return at == end;
}

bool parse_microseconds(const char *text, size_t bytes, int64_t *result_ns)
{
    if (parse_plain_microseconds(text, text + bytes, result_ns))
        return true;
    const char *end = text + bytes;
    bool is_negative = bytes && *text == '-';
    const char *at = text + is_negative;
    const char *point = skip_digits(at, end);
    const char *digits_end = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    int64_t exponent;
    if (point == at || !parse_exponent(digits_end, end, &exponent))
        return false;

    uint64_t ns = 0;
    int64_t wanted = (point - at) + exponent + 3; /* the digits that make up whole nanoseconds */
    for (; at < digits_end && (wanted > 0 || at == point); at++) {
        if (at != point && !append_digit(&ns, *at - '0'))
            return false;
        wanted -= at != point;
    }
    bool rounds_up = wanted == 0 && at < digits_end && *at >= '5';
    for (; wanted > 0 && ns; wanted--) {
        if (!append_digit(&ns, 0))
            return false;
    }
    if (ns >= INT64_MAX - 1)
        return false;
    *result_ns = (int64_t)(ns + rounds_up) * (is_negative ? -1 : 1);
    return true;
}

static struct lapse_value parse_real(const char *text, size_t bytes)
{
    char terminated[LONGEST_REAL + 1];
    if (bytes == 0 || bytes > LONGEST_REAL)
        return (struct lapse_value){ 0 };
    memcpy(terminated, text, bytes);
    terminated[bytes] = '\0';
    char *end;
    double real = g_ascii_strtod(terminated, &end);
    return (struct lapse_value){ .type = end == terminated + bytes ? LAPSE_TYPE_F64 : LAPSE_TYPE_NONE, .as.f64 = real };
}

struct lapse_value parse_number(const char *text, size_t bytes)
{
    size_t sign = bytes && *text == '-';
    uint64_t magnitude = 0;
    size_t at = sign;
    while (at < bytes && is_digit(text[at]) && append_digit(&magnitude, text[at] - '0'))
        at++;
    if (at == sign || at < bytes || (sign && magnitude > (uint64_t)INT64_MAX + 1))
        return parse_real(text, bytes);
    bool is_signed = sign || magnitude <= INT64_MAX;
    return (struct lapse_value){ .type = is_signed ? LAPSE_TYPE_I64 : LAPSE_TYPE_U64,
                                 .as.u64 = sign ? 0 - magnitude : magnitude };
}

bool value_as_real(const struct lapse_value *value, double *result)
{
    struct lapse_value number =
        value->type == LAPSE_TYPE_STRING ? parse_real(value->as.string, value->string_bytes) : *value;
    if (number.type == LAPSE_TYPE_F64)
        *result = number.as.f64;
    else if (number.type == LAPSE_TYPE_I64)
        *result = (double)number.as.i64;
    else
        *result = (double)number.as.u64;
    return number.type != LAPSE_TYPE_NONE;
}
