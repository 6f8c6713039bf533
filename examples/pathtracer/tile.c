/* Renders a tile by moving one path for each pixel through the same stages together. */
#include "tile.h"

#include <lapse/trace.h>

enum { MAX_BOUNCES = 6 };

struct path {
    struct ray ray;
    struct vector carried; /* how much of the light at its tip reaches the camera */
    struct vector *pixel;
    const struct sphere *hit;
    struct vector normal;
};

struct wave {
    const struct scene *scene;
    uint64_t seed;
    int count;
    struct path paths[TILE_SIDE * TILE_SIDE];
};

static void shoot_camera_rays(struct wave *wave, int tile, struct picture *picture)
{
    TRACE_FUNCTION();
    wave->count = TILE_SIDE * TILE_SIDE;
    for (int i = 0; i < wave->count; i++) {
        int column = tile % TILES_ACROSS * TILE_SIDE + i % TILE_SIDE;
        int row = tile / TILES_ACROSS * TILE_SIDE + i / TILE_SIDE;
        double right = (column + random_fraction(&wave->seed) - WIDTH / 2.0) / WIDTH;
        double up = (HEIGHT / 4.0 - row - random_fraction(&wave->seed)) / WIDTH;
        wave->paths[i] = (struct path){
            .ray = { { 0, 2.4, -2 }, normalize((struct vector){ right, up, 1 }) },
            .carried = { 1.0 / SAMPLES, 1.0 / SAMPLES, 1.0 / SAMPLES },
            .pixel = &picture->pixels[row][column],
        };
    }
}

static void gather(struct path *path, struct vector light)
{
    *path->pixel = add(*path->pixel, multiply(path->carried, light));
}

/* Moves each path to what it hits. One that hits nothing takes the sky's light, and ends. */
static void intersect(struct wave *wave)
{
    TRACE_FUNCTION();
    TRACE_COUNTER_DELTA("rays", wave->count);
    int kept = 0;
    for (int i = 0; i < wave->count; i++) {
        struct path path = wave->paths[i];
        double distance;
        path.hit = scene_hit(wave->scene, path.ray, &distance);
        if (!path.hit) {
            double height = fmax(path.ray.direction.y, 0);
            gather(&path, (struct vector){ 0.6 - 0.4 * height, 0.7 - 0.3 * height, 0.85 });
            continue;
        }
        path.ray.origin = add(path.ray.origin, scale(path.ray.direction, distance));
        path.normal = normalize(subtract(path.ray.origin, path.hit->center));
        path.carried = multiply(path.carried, path.hit->color);
        wave->paths[kept++] = path;
    }
    wave->count = kept;
}

static void sample_sun(struct wave *wave)
{
    TRACE_FUNCTION();
    int rays = 0;
    for (struct path *path = wave->paths; path < wave->paths + wave->count; path++) {
        struct vector sun = normalize(add(wave->scene->sun, scale(random_direction(&wave->seed), 0.05)));
        double strength = dot(path->normal, sun) * (1 - path->hit->shine);
        double distance;
        rays += strength > 0;
        if (strength > 0 && !scene_hit(wave->scene, (struct ray){ path->ray.origin, sun }, &distance))
            gather(path, scale((struct vector){ 0.9, 0.8, 0.6 }, strength));
    }
    TRACE_COUNTER_DELTA("rays", rays);
}

static void scatter(struct wave *wave)
{
    TRACE_FUNCTION();
    for (struct path *path = wave->paths; path < wave->paths + wave->count; path++) {
        struct vector *direction = &path->ray.direction;
        if (random_fraction(&wave->seed) < path->hit->shine)
            *direction = subtract(*direction, scale(path->normal, 2 * dot(*direction, path->normal)));
        else
            *direction = normalize(add(path->normal, scale(random_direction(&wave->seed), 0.999)));
    }
}

static void shade(struct wave *wave)
{
    TRACE_FUNCTION();
    sample_sun(wave);
    scatter(wave);
}

void render_tile(const struct scene *scene, int tile, struct picture *picture)
{
    LAPSE_SCOPE_WITH("render_tile", LAPSE_FIELD("tile", tile));
    /* On the stack it would be larger than the part that a sample copies, and hide the callers. */
    static _Thread_local struct wave wave;
    wave.scene = scene;
    wave.seed = (uint64_t)tile;
    for (int sample = 0; sample < SAMPLES; sample++) {
        shoot_camera_rays(&wave, tile, picture);
        for (int bounce = 0; bounce < MAX_BOUNCES && wave.count > 0; bounce++) {
            TRACE_SCOPE_DYNAMIC(bounce == 0 ? "direct light" : "indirect light");
            intersect(&wave);
            shade(&wave);
        }
    }
}
