/* A game loop with five hitches, each with another cause. To have them explained:
 *
 *     lapse record -- game
 *     lapse report --view why --name frame
 *
 * It keeps to one core, so that its shader compiler can take that from it on any machine. */
#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { FRAMES = 300, UPLOAD = 80, LOAD = 120, EXPLOSION = 160, COMPILE = 200, AUTOSAVE = 240 };
enum { TEXTURE_BYTES = 50 << 20, PAGE_BYTES = 4096 };

static pthread_mutex_t scene = PTHREAD_MUTEX_INITIALIZER;
static lapse_lock scene_lock;
static atomic_bool is_ready; /* the latest helper has its lock, or has done its work */

static long cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void compute(long microseconds)
{
    for (long end = cpu_microseconds() + microseconds; cpu_microseconds() < end;)
        continue;
}

static void lock_scene(void)
{
    lapse_lock_acquire_start(scene_lock);
    pthread_mutex_lock(&scene);
    lapse_lock_acquire_success(scene_lock);
}

static void unlock_scene(void)
{
    lapse_lock_releasing(scene_lock);
    pthread_mutex_unlock(&scene);
}

static void *autosave(void *name)
{
    lapse_thread_name(name);
    TRACE_FUNCTION();
    lock_scene();
    is_ready = true;
    usleep(32000);
    unlock_scene();
    return NULL;
}

static void *compile_shaders(void *name)
{
    lapse_thread_name(name);
    TRACE_FUNCTION();
    compute(20000);
    is_ready = true;
    return NULL;
}

/* Starts a helper, and lets it have the core until it is ready. */
static void start(void *(*helper)(void *), char *name)
{
    pthread_t thread;
    is_ready = false;
    if (pthread_create(&thread, NULL, helper, name) != 0)
        return;
    pthread_detach(thread);
    while (!is_ready)
        sched_yield();
}

static void load_assets(int n)
{
    TRACE_FUNCTION();
    compute(100);
    if (n == LOAD)
        usleep(25000); /* as for a slow disk */
}

static void physics(int n)
{
    TRACE_FUNCTION();
    for (int bodies = n == EXPLOSION ? 320 : 20; bodies > 0; bodies--) {
        TRACE_SCOPE("collide");
        compute(50);
    }
}

static void upload(char *texture)
{
    TRACE_FUNCTION();
    compute(100);
    for (size_t at = 0; texture && at < TEXTURE_BYTES; at += PAGE_BYTES)
        ((volatile char *)texture)[at] = 1;
}

static void commit(void)
{
    TRACE_FUNCTION();
    lock_scene();
    compute(100);
    unlock_scene();
}

static void draw(int n)
{
    TRACE_FUNCTION();
    if (n == COMPILE)
        start(compile_shaders, "compiler");
    compute(700);
}

int main(void)
{
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    sched_setaffinity(0, sizeof one_core, &one_core);
    scene_lock = lapse_lock_create(LAPSE_GLOBAL, "scene");
    char *texture = mmap(NULL, TEXTURE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (texture == MAP_FAILED)
        return 1;
    madvise(texture, TEXTURE_BYTES, MADV_NOHUGEPAGE);

    for (int n = 0; n < FRAMES; n++) {
        if (n == AUTOSAVE)
            start(autosave, "saver");
        LAPSE_SCOPE_WITH("frame", LAPSE_FIELD("n", n));
        load_assets(n);
        physics(n);
        upload(n == UPLOAD ? texture : NULL);
        commit();
        draw(n);
    }
    return 0;
}
