/* Spheres on a floor, under a sun. */
#ifndef PATHTRACER_SCENE_H
#define PATHTRACER_SCENE_H

#include "vector.h"

enum { SCENE_SPHERES = 40 };

struct sphere {
    struct vector center;
    double radius;
    struct vector color;
    double shine; /* the chance that a ray is mirrored rather than scattered */
};

struct scene {
    struct sphere spheres[SCENE_SPHERES];
    struct vector sun;
};

struct ray {
    struct vector origin;
    struct vector direction; /* of length 1 */
};

void scene_build(struct scene *scene);

/* The nearest sphere that the ray meets, or NULL. */
const struct sphere *scene_hit(const struct scene *scene, struct ray ray, double *distance);

#endif
