/* The units of time that flags and variables take. */
#ifndef LAPSE_FORMAT_UNITS_H
#define LAPSE_FORMAT_UNITS_H

#include <string.h>

/* The nanoseconds in one, or 0 if it is no unit. */
static inline double lapse_unit_ns(const char *unit)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "ns", 1 },  { "us", 1e3 },   { "µs", 1e3 }, { "μs", 1e3 },  { "ms", 1e6 },
                  { "s", 1e9 }, { "min", 60e9 }, { "m", 60e9 }, { "h", 3600e9 } };
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].ns;
    return 0;
}

#endif
