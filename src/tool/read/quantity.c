#include "tool/read/quantity.h"

#include "format/units.h"

#include <glib.h>
#include <math.h>

const char *parse_quantity(const char *text, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return end != text && isfinite(*number) ? end + strspn(end, " ") : NULL;
}

bool parse_duration(const char *text, int64_t *result_ns)
{
    double number = 0;
    const char *unit = parse_quantity(text, &number);
    double unit_ns = unit ? lapse_unit_ns(unit) : 0;
    bool is_bare_zero = unit && !*unit && number == 0;
    if (!is_bare_zero && !(unit_ns && number >= 0 && number * unit_ns < 9e18))
        return false;
    *result_ns = llround(number * unit_ns);
    return true;
}
