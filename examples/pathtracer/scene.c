/* Lays out the scene, and finds what a ray meets in it. */
#include "scene.h"

#include <lapse/trace.h>

void scene_build(struct scene *scene)
{
    TRACE_FUNCTION();
    scene->sun = normalize((struct vector){ -1, 1.4, -0.6 });
    scene->spheres[0] = (struct sphere){ { 0, -1000, 0 }, 1000, { 0.6, 0.6, 0.55 }, 0 };
    scene->spheres[1] = (struct sphere){ { 0, 1.2, 7 }, 1.2, { 0.9, 0.9, 0.9 }, 1 };
    uint64_t seed = 1;
    for (int i = 2; i < SCENE_SPHERES; i++) {
        /* The golden angle spreads them evenly around the large one. */
        double angle = 2.39996 * i;
        double reach = 1.2 + 0.55 * sqrt(i);
        double radius = 0.2 + 0.2 * random_fraction(&seed);
        struct vector color = add((struct vector){ 0.5, 0.5, 0.5 }, scale(random_direction(&seed), 0.45));
        struct vector center = { reach * cos(angle), radius, 7 + reach * sin(angle) };
        scene->spheres[i] = (struct sphere){ center, radius, color, i % 3 ? 0.05 : 0.7 };
    }
}

/* This runs millions of times and takes nanoseconds, so its callers have the scopes. */
const struct sphere *scene_hit(const struct scene *scene, struct ray ray, double *distance)
{
    const struct sphere *nearest = NULL;
    *distance = INFINITY;
    for (const struct sphere *sphere = scene->spheres; sphere < scene->spheres + SCENE_SPHERES; sphere++) {
        struct vector offset = subtract(sphere->center, ray.origin);
        double middle = dot(offset, ray.direction);
        double square = middle * middle - dot(offset, offset) + sphere->radius * sphere->radius;
        if (square < 0)
            continue;
        double entry = middle - sqrt(square);
        if (entry > 1e-6 && entry < *distance) {
            *distance = entry;
            nearest = sphere;
        }
    }
    return nearest;
}
