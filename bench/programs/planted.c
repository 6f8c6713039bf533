/* Runs frames of which some have a planted cause of slowness, and prints what it planted as lines of JSON. By
 * its own clocks, it adds how long each frame was off the CPU beyond the plan, as when the machine is busy.
 *
 *     planted flat|deep|pool program|recorder TRIALS_AT_1_MS TRIALS_AT_10_MS TRIALS_AT_100_MS
 *
 * "program" plants each cause but a stall of the recorder, alone, and then in pairs where the second is a third of the
 * first. "recorder" plants a slow disk, and must run with no `lapse record` to write for it. With WITH_NVTX it uses
 * NVIDIA's headers in place of Lapse's.
 *
 * A pool has two workers for each core, which take turns at whole frames, so that no frame loses its core unplanned. */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtSync.h>

#define EVENT(text, ...)                                                                                            \
    &(nvtxEventAttributes_t)                                                                                        \
    {                                                                                                               \
        NVTX_VERSION, sizeof(nvtxEventAttributes_t), .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = text, \
                                                     __VA_ARGS__                                                    \
    }
#define PUSH(name) nvtxRangePushA(name)
#define PUSH_FRAME(n) nvtxRangePushEx(EVENT("frame", .payloadType = NVTX_PAYLOAD_TYPE_INT64, .payload.llValue = (n)))
#define POP() nvtxRangePop()
#define MARK() nvtxMarkA("filler")
#define NAME_THREAD(name) nvtxNameOsThreadA((uint32_t)gettid(), name)
#define NEW_LOCK(name)                                                                                          \
    nvtxDomainSyncUserCreate(NULL, &(nvtxSyncUserAttributes_t){ NVTX_VERSION, sizeof(nvtxSyncUserAttributes_t), \
                                                                NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (name) })
#define ACQUIRING(lock) nvtxDomainSyncUserAcquireStart(lock)
#define ACQUIRED(lock) nvtxDomainSyncUserAcquireSuccess(lock)
#define RELEASING(lock) nvtxDomainSyncUserReleasing(lock)
typedef nvtxSyncUser_t traced_lock;
#else
#include <lapse/lapse.h>

#define PUSH(name) lapse_push(LAPSE_GLOBAL, name)
#define PUSH_FRAME(n) LAPSE_PUSH(LAPSE_GLOBAL, "frame", .payload = LAPSE_VALUE(n))
#define POP() lapse_pop(LAPSE_GLOBAL)
#define MARK() lapse_mark(LAPSE_GLOBAL, "filler")
#define NAME_THREAD(name) lapse_thread_name(name)
#define NEW_LOCK(name) lapse_lock_create(LAPSE_GLOBAL, name)
#define ACQUIRING(lock) lapse_lock_acquire_start(lock)
#define ACQUIRED(lock) lapse_lock_acquire_success(lock)
#define RELEASING(lock) lapse_lock_releasing(lock)
typedef lapse_lock traced_lock;
#endif

enum cause { BLOCKED, LOCK, PREEMPTED, PAGE_FAULTS, MORE_CALLS, SLOWER_CALLS, RECORDER, NOTHING };
enum { MOST_CORES = 4, PLACES = 4, DEEP_LEVELS = 24, USUAL_FRAMES = 3, ITEM_NS = 20000, PAGE_BYTES = 4096 };

static const char *const causes[] = { "blocked",    "lock",         "preempted", "page_faults",
                                      "more_calls", "slower_calls", "recorder",  "" };
static const char *const stages[PLACES] = { "update", "update", "render", "render" };
static const char *const places[PLACES] = { "physics", "ai", "cull", "draw" };
static char levels[DEEP_LEVELS][24];

struct plant {
    enum cause cause;
    int place;
    int64_t length_ns;
};

struct frame {
    struct plant plants[2];
    int64_t off_cpu_ns;
    int64_t start_ns; /* on the monotonic clock */
    int64_t end_ns;
    pid_t tid;
};

/* The workers of one core, and a helper there that holds its lock or takes it from them. */
struct core {
    pthread_mutex_t turn;
    pthread_mutex_t mutex;
    traced_lock lock;
    sem_t asked;
    sem_t holding;
    sem_t waited_for;
    struct plant request;
    char *fresh; /* pages that nothing has touched */
    int cpu;
    atomic_bool is_hogged;
};

static struct frame *frames;
static int frame_count, depth;
static atomic_int next_frame;
static _Thread_local int64_t write_delay_ns;
static _Thread_local long writes;

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t off_cpu_ns(void)
{
    return read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void spin(clockid_t clock, int64_t length_ns)
{
    for (int64_t end_ns = read_clock(clock) + length_ns; read_clock(clock) < end_ns;)
        continue;
}

static void sleep_ns(int64_t length_ns)
{
    nanosleep(&(struct timespec){ length_ns / 1000000000, length_ns % 1000000000 }, NULL);
}

/* The recorder's writes come here. */
__attribute__((visibility("default"))) ssize_t slow_write(int file, const struct iovec *parts, int count,
                                                          off64_t offset) __asm__("pwritev64");
ssize_t slow_write(int file, const struct iovec *parts, int count, off64_t offset)
{
    if (write_delay_ns)
        sleep_ns(write_delay_ns);
    write_delay_ns = 0;
    writes++;
    return syscall(SYS_pwritev, file, parts, count, offset, 0);
}

static void add_mark(void)
{
    MARK();
}

static void add_scope(void)
{
    PUSH("filler");
    POP();
}

static long add_until_written(void (*add)(void))
{
    long count = 0;
    for (long before = writes; writes == before; count++) {
        if (count > 10000000)
            exit(3);
        add();
    }
    return count;
}

/* Leaves so little room in the thread's chunk that a frame soon fills it. Scopes, unlike marks, are all of one size. */
static void nearly_fill_chunk(void)
{
    add_until_written(add_scope);
    for (long count = add_until_written(add_scope) - 1000; count > 0; count--)
        add_scope();
}

static void lock(struct core *core)
{
    ACQUIRING(core->lock);
    pthread_mutex_lock(&core->mutex);
    ACQUIRED(core->lock);
}

static void unlock(struct core *core)
{
    RELEASING(core->lock);
    pthread_mutex_unlock(&core->mutex);
}

static void stay_on(const struct core *core)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core->cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void *help(void *argument)
{
    struct core *core = argument;
    NAME_THREAD("saver");
    stay_on(core);
    while (!sem_wait(&core->asked) && core->request.cause != NOTHING) {
        struct plant request = core->request;
        if (request.cause == PREEMPTED) {
            spin(CLOCK_THREAD_CPUTIME_ID, request.length_ns);
            core->is_hogged = false;
            continue;
        }
        PUSH("autosave");
        lock(core);
        sem_post(&core->holding);
        sem_wait(&core->waited_for);
        sleep_ns(request.length_ns);
        unlock(core);
        POP();
    }
    return NULL;
}

static void ask_helper(struct core *core, const struct plant *plant)
{
    core->request = *plant;
    core->is_hogged = plant->cause == PREEMPTED;
    sem_post(&core->asked);
}

static void do_item(void)
{
    PUSH("item");
    spin(CLOCK_MONOTONIC, ITEM_NS);
    POP();
}

/* A page costs at least 100 ns. */
static size_t fresh_bytes(const struct plant *plant)
{
    return (size_t)plant->length_ns / 100 * PAGE_BYTES;
}

static void prepare(struct core *core, const struct plant *plant)
{
    if (plant->cause == RECORDER)
        nearly_fill_chunk();
    if (plant->cause != PAGE_FAULTS)
        return;
    core->fresh = mmap(NULL, fresh_bytes(plant), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (core->fresh == MAP_FAILED)
        exit(3);
    madvise(core->fresh, fresh_bytes(plant), MADV_NOHUGEPAGE);
}

static void touch_pages(const struct core *core, const struct plant *plant)
{
    int64_t end_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) + plant->length_ns;
    for (size_t page = 0; page < fresh_bytes(plant) / PAGE_BYTES; page++) {
        ((volatile char *)core->fresh)[page * PAGE_BYTES] = 1;
        if (page % 16 == 0 && read_clock(CLOCK_THREAD_CPUTIME_ID) >= end_ns)
            return;
    }
}

static void strike(struct core *core, const struct plant *plant)
{
    switch (plant->cause) {
    case BLOCKED:
        sleep_ns(plant->length_ns);
        break;
    case LOCK:
        ask_helper(core, plant);
        sem_wait(&core->holding);
        sem_post(&core->waited_for);
        lock(core);
        unlock(core);
        break;
    case PREEMPTED:
        for (ask_helper(core, plant); core->is_hogged;)
            sched_yield();
        break;
    case PAGE_FAULTS:
        touch_pages(core, plant);
        break;
    case MORE_CALLS:
        for (int64_t items = plant->length_ns / ITEM_NS; items > 0; items--)
            do_item();
        break;
    case SLOWER_CALLS:
        spin(CLOCK_THREAD_CPUTIME_ID, plant->length_ns);
        break;
    case RECORDER:
        write_delay_ns = plant->length_ns;
        add_until_written(add_mark);
        break;
    case NOTHING:
        break;
    }
}

static void run_place(struct core *core, const struct frame *frame, int place)
{
    PUSH(stages[place]);
    for (int level = 0; level < depth; level++)
        PUSH(levels[level]);
    PUSH(places[place]);
    spin(CLOCK_MONOTONIC, 3 * ITEM_NS);
    do_item();
    lock(core);
    unlock(core);
    for (int i = 0; i < 2; i++)
        if (frame->plants[i].place == place)
            strike(core, &frame->plants[i]);
    do_item();
    for (int level = 0; level < depth + 2; level++)
        POP();
}

static void *work(void *argument)
{
    struct core *core = argument;
    stay_on(core);
    for (int64_t n; (n = next_frame++) < frame_count;) {
        const struct plant *plants = frames[n].plants;
        pthread_mutex_lock(&core->turn);
        for (int i = 0; i < 2; i++)
            prepare(core, &plants[i]);
        int64_t before_ns = off_cpu_ns();
        frames[n].tid = gettid();
        PUSH_FRAME(n);
        frames[n].start_ns = read_clock(CLOCK_MONOTONIC);
        for (int place = 0; place < PLACES; place++)
            run_place(core, &frames[n], place);
        frames[n].end_ns = read_clock(CLOCK_MONOTONIC);
        POP();
        frames[n].off_cpu_ns = off_cpu_ns() - before_ns;
        for (int i = 0; i < 2; i++)
            if (plants[i].cause == PAGE_FAULTS)
                munmap(core->fresh, fresh_bytes(&plants[i]));
        pthread_mutex_unlock(&core->turn);
    }
    return NULL;
}

static void print_plant(const char *key, const struct plant *plant)
{
    printf(", \"%s\": {\"cause\": \"%s\", \"path\": [\"frame\", \"%s\"", key, causes[plant->cause],
           stages[plant->place]);
    for (int level = 0; level < depth; level++)
        printf(", \"%s\"", levels[level]);
    printf(", \"%s\"%s]}", places[plant->place], plant->cause == MORE_CALLS ? ", \"item\"" : "");
}

static void print_frame(int n)
{
    const struct plant *plants = frames[n].plants;
    int64_t unplanned_ns = frames[n].off_cpu_ns;
    for (int i = 0; i < 2; i++)
        unplanned_ns -= plants[i].cause <= PREEMPTED || plants[i].cause == RECORDER ? plants[i].length_ns : 0;
    printf("{\"frame\": %d, \"ms\": %g, \"unplanned_ms\": %g", n, (double)plants[0].length_ns / 1e6,
           (double)unplanned_ns / 1e6);
    printf(", \"tid\": %d, \"start_ns\": %" PRId64 ", \"end_ns\": %" PRId64, frames[n].tid, frames[n].start_ns,
           frames[n].end_ns);
    print_plant("first", &plants[0]);
    print_plant("second", &plants[1]);
    printf("}\n");
}

/* Each planted frame comes after some usual ones, and its places are chosen at random. */
static void add_frames(enum cause first, enum cause second, int milliseconds)
{
    static unsigned seed = 1;
    frames = realloc(frames, (size_t)(frame_count + USUAL_FRAMES + 1) * sizeof *frames);
    if (!frames)
        exit(3);
    for (int i = 0; i < USUAL_FRAMES; i++)
        frames[frame_count++] = (struct frame){ .plants = { { .cause = NOTHING }, { .cause = NOTHING } } };
    int64_t length_ns = milliseconds * INT64_C(1000000);
    struct frame *frame = &frames[frame_count++];
    frame->plants[0] = (struct plant){ first, rand_r(&seed) % PLACES, length_ns };
    frame->plants[1] = (struct plant){ second, rand_r(&seed) % PLACES, length_ns / 3 };
}

static void plan(bool is_recorder, char *const trials[3])
{
    for (int size = 0, milliseconds = 1; size < 3; size++, milliseconds *= 10) {
        for (long trial = strtol(trials[size], NULL, 10); trial > 0; trial--) {
            if (is_recorder)
                add_frames(RECORDER, NOTHING, milliseconds);
            for (enum cause cause = BLOCKED; cause < RECORDER && !is_recorder; cause++) {
                add_frames(cause, NOTHING, milliseconds);
                add_frames(cause, (cause + 1 + trial % (RECORDER - 1)) % RECORDER, milliseconds);
            }
        }
    }
}

int main(int count, char **arguments)
{
    if (count != 6)
        return 2;
    bool is_pool = !strcmp(arguments[1], "pool");
    depth = strcmp(arguments[1], "deep") ? 0 : DEEP_LEVELS;
    for (int level = 0; level < depth; level++)
        snprintf(levels[level], sizeof *levels, "level %d", level + 1);
    plan(!strcmp(arguments[2], "recorder"), arguments + 3);

    static struct core cores[MOST_CORES];
    pthread_t helpers[MOST_CORES], workers[2 * MOST_CORES];
    int core_count = 0, worker_count = 0;
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && core_count < (is_pool ? MOST_CORES : 1); cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        struct core *core = &cores[core_count];
        *core = (struct core){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, NEW_LOCK("scene"), .cpu = cpu };
        if (sem_init(&core->asked, 0, 0) || sem_init(&core->holding, 0, 0) || sem_init(&core->waited_for, 0, 0) ||
            pthread_create(&helpers[core_count++], NULL, help, core))
            return 3;
        for (int i = 0; i < 1 + is_pool; i++)
            if (pthread_create(&workers[worker_count++], NULL, work, core))
                return 3;
    }
    while (worker_count > 0)
        pthread_join(workers[--worker_count], NULL);
    while (core_count-- > 0) {
        ask_helper(&cores[core_count], &(struct plant){ .cause = NOTHING });
        pthread_join(helpers[core_count], NULL);
    }
    for (int n = USUAL_FRAMES; n < frame_count; n += USUAL_FRAMES + 1)
        print_frame(n);
    free(frames);
    return 0;
}
