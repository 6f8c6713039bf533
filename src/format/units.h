/* Reads the times and sizes that flags and variables take, so that both take the same ones. */
#ifndef LAPSE_FORMAT_UNITS_H
#define LAPSE_FORMAT_UNITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LAPSE_MOST_QUANTITY 9e18 /* fits an int64_t */

static inline bool lapse_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Reads an exponent such as "e-3", if `text` starts with one. Returns what follows. */
static inline const char *lapse_exponent_parse(const char *text, int *exponent)
{
    enum { PAST_ANY_DOUBLE = 1000 };
    *exponent = 0;
    if ((*text | 0x20) != 'e')
        return text;
    const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!lapse_is_digit(*at))
        return text;
    for (; lapse_is_digit(*at); at++)
        *exponent = *exponent < PAST_ANY_DOUBLE ? 10 * *exponent + (*at - '0') : *exponent;
    *exponent *= text[1] == '-' ? -1 : 1;
    return at;
}

/* Reads a number that is not negative, such as 15, 1.5 or 1e-3. Returns what follows it and any spaces, or NULL if
 * there is none or it is too large. strtod() would take its decimal point from the program's locale. */
static inline const char *lapse_quantity_parse(const char *text, double *number)
{
    text += strspn(text, " +");
    if (!lapse_is_digit(text[*text == '.']))
        return NULL;
    double digits = 0, scale = 1;
    for (; lapse_is_digit(*text); text++)
        digits = 10 * digits + (*text - '0');
    for (text += *text == '.'; lapse_is_digit(*text); text++) {
        digits = 10 * digits + (*text - '0');
        scale *= 10;
    }
    int exponent;
    text = lapse_exponent_parse(text, &exponent);
    for (; exponent; exponent += exponent < 0 ? 1 : -1)
        *(exponent < 0 ? &scale : &digits) *= 10;
    *number = digits / scale;
    return *number < LAPSE_MOST_QUANTITY ? text + strspn(text, " ") : NULL;
}

/* A time with its unit, such as 500ns, 1.5ms or 2s; or 0. */
static inline bool lapse_duration_parse(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "ns", 1 },  { "us", 1e3 },   { "µs", 1e3 }, { "μs", 1e3 },  { "ms", 1e6 },
                  { "s", 1e9 }, { "min", 60e9 }, { "m", 60e9 }, { "h", 3600e9 } };
    double number;
    const char *unit = lapse_quantity_parse(text, &number);
    for (size_t i = 0; unit && i < sizeof units / sizeof *units; i++) {
        bool is_its_unit = strcmp(unit, units[i].name) == 0 || (!*unit && number == 0);
        if (is_its_unit && number * units[i].ns < LAPSE_MOST_QUANTITY) {
            *ns = (int64_t)(number * units[i].ns + 0.5);
            return true;
        }
    }
    return false;
}

/* A size of at least one byte, such as 65536, 512K or 1.5G. "8M", "8MB" and "8MiB" are all 2^23. */
static inline bool lapse_size_parse(const char *text, uint64_t *bytes)
{
    double number;
    const char *unit = lapse_quantity_parse(text, &number);
    if (!unit)
        return false;
    int letter = *unit | 0x20;
    unsigned shift = letter == 'k' ? 10 : letter == 'm' ? 20 : letter == 'g' ? 30 : letter == 't' ? 40 : 0;
    if (shift)
        unit += unit[1] == 'i' ? 2 : 1;
    unit += *unit == 'B' || *unit == 'b';
    number *= (double)(UINT64_C(1) << shift);
    if (*unit || number < 1 || number >= LAPSE_MOST_QUANTITY)
        return false;
    *bytes = (uint64_t)number;
    return true;
}

#endif
