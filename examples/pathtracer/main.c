/* A small path tracer on several threads, annotated with Lapse. To see where its time goes:
 *
 *     lapse record -- pathtracer [PICTURE.ppm]
 *     lapse report --view tree --counter rays
 */
#include "tile.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MAX_WORKERS = 4 };

static struct scene scene;
static struct picture picture;
static atomic_int next_tile;

static void render_tiles(void)
{
    for (int tile; (tile = atomic_fetch_add(&next_tile, 1)) < TILES;) {
        TRACE_COUNTER_VALUE("tiles waiting", TILES - 1 - tile);
        render_tile(&scene, tile, &picture);
    }
    TRACE_MARKER("out of tiles");
}

static void *work(void *name)
{
    lapse_thread_name(name);
    render_tiles();
    return NULL;
}

/* With more workers than cores, much of each scope's time would be a wait for a core. */
static int count_workers(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MAX_WORKERS;
    return count < MAX_WORKERS ? count : MAX_WORKERS;
}

/* The main thread is a worker too, so the picture is finished even if no other can be started. */
static void render(void)
{
    pthread_t threads[MAX_WORKERS];
    char names[MAX_WORKERS][24];
    int started = 1;
    for (int workers = count_workers(); started < workers; started++) {
        snprintf(names[started], sizeof names[started], "worker %d", started);
        if (pthread_create(&threads[started], NULL, work, names[started]) != 0)
            break;
    }
    work("main");
    TRACE_SCOPE("wait for workers");
    while (--started > 0)
        pthread_join(threads[started], NULL);
}

static int encode(double light)
{
    return (int)(255 * pow(fmin(light, 1), 1 / 2.2));
}

static bool save_picture(const char *path)
{
    TRACE_FUNCTION();
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6 %d %d 255\n", WIDTH, HEIGHT);
    for (int row = 0; row < HEIGHT; row++)
        for (const struct vector *pixel = picture.pixels[row]; pixel < picture.pixels[row] + WIDTH; pixel++)
            fprintf(file, "%c%c%c", encode(pixel->x), encode(pixel->y), encode(pixel->z));
    bool is_written = !ferror(file);
    return fclose(file) == 0 && is_written;
}

int main(int argc, char **argv)
{
    scene_build(&scene);
    render();
    if (argc > 1 && !save_picture(argv[1])) {
        perror(argv[1]);
        return 1;
    }
    printf("Rendered %d by %d pixels, with %d paths through each.\n", WIDTH, HEIGHT, SAMPLES);
    return 0;
}
