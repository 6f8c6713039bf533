/* The picture, and the square tiles in which it is rendered. */
#ifndef PATHTRACER_TILE_H
#define PATHTRACER_TILE_H

#include "scene.h"

enum {
    WIDTH = 640,
    HEIGHT = 384,
    TILE_SIDE = 32,
    TILES_ACROSS = WIDTH / TILE_SIDE,
    TILES = TILES_ACROSS * (HEIGHT / TILE_SIDE),
    SAMPLES = 24, /* for each pixel */
};

struct picture {
    struct vector pixels[HEIGHT][WIDTH];
};

/* Threads may render different tiles of one picture at once. The result does not depend on which does which. */
void render_tile(const struct scene *scene, int tile, struct picture *picture);

#endif
