/* Points, directions and colours. */
#ifndef PATHTRACER_VECTOR_H
#define PATHTRACER_VECTOR_H

#include <math.h>
#include <stdint.h>

struct vector {
    double x, y, z;
};

static inline struct vector add(struct vector a, struct vector b)
{
    return (struct vector){ a.x + b.x, a.y + b.y, a.z + b.z };
}

static inline struct vector scale(struct vector a, double factor)
{
    return (struct vector){ a.x * factor, a.y * factor, a.z * factor };
}

static inline struct vector subtract(struct vector a, struct vector b)
{
    return add(a, scale(b, -1));
}

static inline struct vector multiply(struct vector a, struct vector b)
{
    return (struct vector){ a.x * b.x, a.y * b.y, a.z * b.z };
}

static inline double dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector normalize(struct vector a)
{
    return scale(a, 1 / sqrt(dot(a, a)));
}

/* From 0 up to 1. */
static inline double random_fraction(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}

static inline struct vector random_direction(uint64_t *state)
{
    for (;;) {
        struct vector point;
        point.x = 2 * random_fraction(state) - 1;
        point.y = 2 * random_fraction(state) - 1;
        point.z = 2 * random_fraction(state) - 1;
        if (dot(point, point) <= 1 && dot(point, point) > 1e-6)
            return normalize(point);
    }
}

#endif
