/* Makes lanes, passes them from ended threads to new ones, and keeps threads' names. */
#include "runtime/record/lane/threads.h"

#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/record/lane/checkpoint.h"
#include "runtime/record/lane/chunk.h"
#include "runtime/record/lane/usage.h"
#include "runtime/record/names/labels.h"
#include "runtime/record/stream/stream.h"

enum { PROBES = 8, EARLY_NAMES = 1024 };

LAPSE_THREAD_LOCAL struct lapse_fiber *lapse_running_fiber;

/* Few of its pages are ever touched. */
struct lane_memory {
    struct lapse_lane lane;
    struct lapse_frame frames[LAPSE_FIRST_FRAMES];
    uint8_t checkpoint[LAPSE_MAX_CHECKPOINT_BYTES];
    uint32_t levels[LAPSE_MAX_DOMAINS];
};

/* Names given to threads that have no lane yet. When it is full, the oldest makes way. */
static struct {
    uint32_t count;
    uint32_t kernel_ids[EARLY_NAMES];
    struct lapse_thread_name names[EARLY_NAMES];
} early_names;

/* Returns EARLY_NAMES if that thread has none. */
static uint32_t find_early_name(uint32_t kernel_id)
{
    uint32_t i = early_names.count && kernel_id ? 0 : EARLY_NAMES;
    while (i < EARLY_NAMES && early_names.kernel_ids[i] != kernel_id)
        i++;
    return i;
}

void lapse_threads_name(uint32_t kernel_id, const char *name, size_t bytes)
{
    LAPSE_ASSERT(bytes <= LAPSE_THREAD_NAME_BYTES);
    struct lapse_thread_name given = { .is_given = true, .bytes = (uint8_t)bytes };
    memcpy(given.text, name, bytes);
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next) {
        if (lane->thread.kernel_id == kernel_id && !lane->thread.has_ended) {
            lapse_os_lock(&lane->lock);
            lane->thread.name = given;
            lapse_os_unlock(&lane->lock);
            return;
        }
    }
    uint32_t i = find_early_name(kernel_id);
    i = i < EARLY_NAMES ? i : early_names.count++ % EARLY_NAMES;
    early_names.kernel_ids[i] = kernel_id;
    early_names.names[i] = given;
}

/* `new_kernel_id` is that of a thread with no lane, or 0. If the lane has that id, its own thread must have ended. */
static bool has_ended(struct lapse_lane *lane, uint32_t new_kernel_id)
{
    struct lapse_lane_thread *thread = &lane->thread;
    if (!thread->has_ended && !thread->is_immortal &&
        (thread->kernel_id == new_kernel_id || lapse_os_thread_is_gone(lapse_recorder.process_id, thread->kernel_id))) {
        LAPSE_OS_TSAN_ACQUIRE(lane);
        thread->has_ended = true;
    }
    return thread->has_ended;
}

static struct lapse_lane *find_ended(uint32_t new_kernel_id)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    for (uint32_t i = 0; i < PROBES && i < recorder->lane_count; i++) {
        struct lapse_lane *lane = recorder->next_probed ? recorder->next_probed : recorder->lanes;
        recorder->next_probed = lane->next;
        if (has_ended(lane, new_kernel_id))
            return lane;
    }
    return NULL;
}

/* A ring keeps the last events of ended threads in up to half of its space, so until then their lanes are left alone.
 */
static bool ring_has_room_for_a_lane(void)
{
    const struct lapse_stream *stream = lapse_recorder.stream;
    return stream && stream->lane_count < stream->ring.bytes / stream->ring.chunk_bytes / 2;
}

static struct lapse_lane *make_lane(void)
{
    static uint64_t count;
    struct lane_memory *memory = lapse_os_map(sizeof *memory);
    if (!memory)
        return NULL;
    lapse_scope_stack_init(&memory->lane.stack, memory->frames, memory->levels, ++count);
    struct lapse_fast_limits *limits = lapse_state_add_limits();
    memory->lane.settings.limits = limits ? limits : &lapse_no_limits;
    memory->lane.chunks.checkpoint = memory->checkpoint;
    return &memory->lane;
}

/* Says that the lane is the calling thread's. */
static void identify(struct lapse_lane *lane, uint32_t kernel_id)
{
    struct lapse_lane_thread *thread = &lane->thread;
    thread->kernel_id = kernel_id;
    thread->forks = lapse_recorder.forks;
    thread->is_main = kernel_id == lapse_recorder.process_id;
    /* The child of a vfork runs on its parent's thread, under an id that ends sooner. */
    thread->is_immortal = !kernel_id || lapse_running_fiber || lapse_os_process_id() != lapse_recorder.process_id;
    thread->has_ended = false;
    uint32_t early = find_early_name(kernel_id);
    if (early < EARLY_NAMES) {
        early_names.kernel_ids[early] = 0;
        thread->name = early_names.names[early];
    }
    if (lapse_running_fiber)
        thread->name = lapse_running_fiber->name;
    lapse_lane_refresh_name(thread);
}

/* The chunk's slack has room for both records. The second gets the present time, so that the thread is not taken for
 * one that had its id earlier. */
static void take_over(struct lapse_lane *lane, uint32_t kernel_id)
{
    lapse_scope_stack_clear(&lane->stack);
    lane->locks.count = 0;
    lapse_usage_restart(lane);
    lane->thread.name.is_given = false;
    identify(lane, kernel_id);
    struct lapse_writer *writer = &lane->writer;
    if (!lane->chunks.stream || lane->chunks.stream != lapse_recorder.stream)
        return;
    lapse_chunk_reopen(lane);
    writer_put(writer, writer_next(writer), LAPSE_RECORD_THREAD_END, 0, NULL, 0);
    lane->thread.number = ++lane->chunks.stream->thread_count;
    lapse_lane_follow_clock(lane);
    uint64_t now = writer_now(writer), dt = now > writer->ticks ? now - writer->ticks : 0;
    writer->ticks += dt;
    writer_commit(writer, lapse_checkpoint_put_thread(writer_next(writer), &lane->thread, dt));
}

struct lapse_lane *lapse_threads_adopt(struct lapse_lane *own)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    if (own && own->thread.forks == recorder->forks)
        return own;
    uint32_t kernel_id = lapse_running_fiber ? lapse_running_fiber->id : lapse_os_thread_id();
    struct lapse_lane *ended = own ? NULL : find_ended(kernel_id);
    if (ended && (ended->thread.kernel_id == kernel_id || !ring_has_room_for_a_lane())) {
        take_over(ended, kernel_id);
        return ended;
    }
    struct lapse_lane *lane = own ? own : make_lane();
    if (!lane)
        return NULL;
    /* A snapshot on another thread may have held the lock at the fork. */
    lane->lock = 0;
    lapse_chunks_forget(lane);
    identify(lane, kernel_id);
    lane->thread.shares_ring = ended != NULL;
    lane->next = recorder->lanes;
    recorder->lanes = lane;
    recorder->lane_count++;
    return lane;
}

static bool is_idle(struct lapse_lane *lane)
{
    return lane == lapse_own_lane || has_ended(lane, 0);
}

void lapse_threads_finish(struct lapse_stream *stream)
{
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next) {
        struct lapse_writer *writer = &lane->writer;
        if (lane->chunks.stream != stream || !is_idle(lane) || !writer->block)
            continue;
        if (lane == lapse_own_lane && writer->length < writer->limit && lapse_lane_refresh_name(&lane->thread)) {
            lapse_chunk_reopen(lane);
            writer_commit(writer, lapse_checkpoint_put_thread(writer_next(writer), &lane->thread, 0));
        }
        lapse_chunk_close(lane, true);
        lapse_entries_add(&stream->entries, LAPSE_ENTRY_LANE_END,
                          LAPSE_WIRE_VALUES(lapse_wire_number(lane->chunks.lane_number),
                                            lapse_wire_number(lane->chunks.sequence - 1),
                                            lapse_wire_number(writer->finished)));
    }
}

void lapse_threads_detach_idle(void)
{
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next)
        if (lane->chunks.stream && is_idle(lane))
            lapse_chunks_detach(lane);
}
