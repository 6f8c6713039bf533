#include "tool/cli/record/collector.h"

#include "format/block.h"
#include "runtime/run/append.h"
#include "runtime/run/folder.h"
#include "runtime/run/queue.h"
#include "tool/cli/record/launch.h"
#include "tool/output/export/packer.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

/* It polls, since waking it would cost the program's thread more than the rest of the hand-over does. */
enum { BUSY_POLL_US = 300, IDLE_POLL_US = 5000, POLLS_UNTIL_IDLE = 100 };

struct collector {
    char *folder;
    char *queue_name;
    char *queue_path;
    struct lapse_queue *queue;
    pthread_t thread;
    pthread_mutex_t lock; /* for `stopping` */
    pthread_cond_t stopping;
    atomic_bool is_stopping;
    struct buffer content;
    struct compressor compressor;
};

static bool is_handed_over(const struct lapse_block *header, uint64_t stream_id)
{
    return lapse_block_header_is_sound(header) && header->version == LAPSE_FORMAT_VERSION && header->live &&
           header->kind == LAPSE_BLOCK_EVENTS && header->stream == stream_id && header->flags & LAPSE_BLOCK_TIMED &&
           !(header->flags & LAPSE_BLOCK_COPIED) && header->length <= MIN(header->size, LAPSE_MAX_BLOCK_BYTES);
}

static void copy_chunk(struct collector *collector, int file, struct lapse_full_chunk chunk, bool compresses)
{
    struct lapse_block header;
    struct buffer *content = &collector->content;
    if (!lapse_os_read_at(file, &header, sizeof header, chunk.offset) || !is_handed_over(&header, chunk.stream_id) ||
        !lapse_os_read_at(file, buffer_reset(content, header.length), header.length, chunk.offset + sizeof header))
        return;
    const struct buffer *stored = compresses ? block_compress(&collector->compressor, &header, content) : content;
    struct lapse_status_block *status = lapse_os_file_map(file, 0, sizeof *status);
    if (status && lapse_append_sealed(file, &status->end, header, stored->bytes, (uint32_t)stored->length) == 0) {
        uint8_t flags = (uint8_t)(header.flags | LAPSE_BLOCK_COPIED);
        lapse_os_write_at(file, (struct lapse_os_bytes){ &flags, 1 }, (struct lapse_os_bytes){ 0 },
                          chunk.offset + offsetof(struct lapse_block, flags), &(uint64_t){ 0 });
    }
    lapse_os_file_unmap(status, sizeof *status);
}

static void collect(struct collector *collector, struct lapse_full_chunk chunk, bool compresses)
{
    char path[LAPSE_PATH_BYTES];
    int error = lapse_folder_stream_path(path, collector->folder, chunk.process_id, chunk.stream_id);
    int file = error ? -1 : open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return;
    copy_chunk(collector, file, chunk, compresses);
    close(file);
}

static void sleep_unless_stopping(struct collector *collector, long microseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long ns = until.tv_nsec + microseconds * 1000;
    until = (struct timespec){ until.tv_sec + ns / 1000000000, ns % 1000000000 };
    pthread_mutex_lock(&collector->lock);
    if (!collector->is_stopping)
        pthread_cond_timedwait(&collector->stopping, &collector->lock, &until);
    pthread_mutex_unlock(&collector->lock);
}

/* The collector works only on a core that the program leaves idle. On a busy machine such a thread is slow even to
 * stop, so it takes that policy only once it has work, and at the end leaves it if the system allows. */
static void set_policy(pthread_t thread, int policy)
{
    pthread_setschedparam(thread, policy, &(struct sched_param){ 0 });
}

/* Even under that policy the scheduler now and then gives it a busy core, for milliseconds. A yield that returns at
 * once shows that no other thread wants this one. */
static void give_way(const struct collector *collector)
{
    enum { MOST_YIELDS = 8, UNCONTESTED_YIELD_US = 100 };
    for (int i = 0; i < MOST_YIELDS && !collector->is_stopping; i++) {
        int64_t start_us = g_get_monotonic_time();
        sched_yield();
        if (g_get_monotonic_time() - start_us < UNCONTESTED_YIELD_US)
            return;
    }
}

static void *serve(void *argument)
{
    struct collector *collector = argument;
    unsigned slot = 0;
    for (int empty_polls = POLLS_UNTIL_IDLE; !collector->is_stopping;) {
        struct lapse_full_chunk chunk;
        if (lapse_queue_take(collector->queue, &slot, &chunk)) {
            set_policy(pthread_self(), SCHED_IDLE);
            give_way(collector);
            /* Compressing takes several times as long as copying, so while others wait it is left to the packer. */
            bool is_behind = collector->queue->states[(slot + 1) % LAPSE_QUEUE_SLOTS] == LAPSE_QUEUE_FULL;
            collect(collector, chunk, !is_behind);
            empty_polls = 0;
        } else {
            empty_polls += empty_polls < POLLS_UNTIL_IDLE;
            sleep_unless_stopping(collector, empty_polls < POLLS_UNTIL_IDLE ? BUSY_POLL_US : IDLE_POLL_US);
        }
    }
    return NULL;
}

static struct lapse_queue *make_queue(const char *path)
{
    struct lapse_os_file file;
    struct lapse_queue *queue = NULL;
    if (lapse_os_file_open(&file, path, LAPSE_OS_NEW) >= 0 &&
        lapse_os_write_zeros_at(file.descriptor, sizeof *queue, 0) == 0 &&
        (queue = lapse_os_file_map(file.descriptor, 0, sizeof *queue)))
        queue->magic = LAPSE_QUEUE_MAGIC;
    lapse_os_file_close(&file);
    return queue;
}

/* Signals must go to the main thread, which passes them on to the command. */
static bool start_thread(struct collector *collector)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&collector->stopping, &attributes);
    pthread_condattr_destroy(&attributes);
    return !launch_thread(&collector->thread, serve, collector);
}

static void collector_free(struct collector *collector)
{
    unlink(collector->queue_path);
    lapse_os_file_unmap(collector->queue, sizeof *collector->queue);
    buffer_clear(&collector->content);
    compressor_clear(&collector->compressor);
    g_free(collector->folder);
    g_free(collector->queue_name);
    g_free(collector->queue_path);
    g_free(collector);
}

struct collector *collector_start(const char *folder)
{
    struct collector *collector = g_new(struct collector, 1);
    *collector = (struct collector){ .folder = g_strdup(folder), .lock = PTHREAD_MUTEX_INITIALIZER };
    collector->queue_name = g_strdup_printf(LAPSE_CONTROL_FILE "-%016" G_GINT64_MODIFIER "x", random_id());
    collector->queue_path = g_build_filename(folder, collector->queue_name, NULL);
    if ((collector->queue = make_queue(collector->queue_path)) && start_thread(collector))
        return collector;
    collector_free(collector);
    return NULL;
}

const char *collector_queue_name(const struct collector *collector)
{
    return collector ? collector->queue_name : NULL;
}

void collector_stop(struct collector *collector)
{
    if (!collector)
        return;
    set_policy(collector->thread, SCHED_OTHER);
    pthread_mutex_lock(&collector->lock);
    collector->is_stopping = true;
    pthread_cond_signal(&collector->stopping);
    pthread_mutex_unlock(&collector->lock);
    pthread_join(collector->thread, NULL);
    collector_free(collector);
}
