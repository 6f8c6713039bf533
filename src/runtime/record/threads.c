/* Makes lanes, passes them from ended threads to new ones, and keeps threads' names. */
#include "runtime/record/threads.h"

#include "runtime/os/memory.h"
#include "runtime/record/checkpoint.h"
#include "runtime/record/chunk.h"
#include "runtime/record/definitions.h"

#include <unistd.h>

enum { PROBES = 8, PROMISES = 1024, TOKEN_BITS = 43, STACK_GROWTH = 8 };

/* Few of its pages are ever touched. */
struct lane_memory {
    struct lapse_lane lane;
    struct lapse_frame frames[LAPSE_FIRST_FRAMES];
    uint32_t levels[LAPSE_MAX_DOMAINS];
};

/* Names given to threads that have no lane yet. The oldest makes way. */
static struct {
    uint32_t count;
    uint32_t thread_ids[PROMISES];
    struct lapse_thread_name names[PROMISES];
} promises;

static bool set_name(struct lapse_thread_name *name, const char *text, size_t bytes)
{
    bytes = bytes < LAPSE_THREAD_NAME_BYTES ? bytes : LAPSE_THREAD_NAME_BYTES;
    bool is_new = bytes != name->bytes || memcmp(name->text, text, bytes) != 0;
    memcpy(name->text, text, bytes);
    name->bytes = (uint8_t)bytes;
    return is_new;
}

bool lapse_threads_refresh_name(struct lapse_lane *lane)
{
    char name[LAPSE_OS_THREAD_NAME_BYTES] = "";
    if (lane->is_named)
        return false;
    /* The main thread's would be the program's. */
    if (lane->thread_id != lapse_recorder.process_id)
        lapse_os_thread_name(name);
    return set_name(&lane->name, name, strlen(name));
}

static uint32_t find_promise(uint32_t thread_id)
{
    uint32_t i = promises.count ? 0 : PROMISES;
    while (i < PROMISES && promises.thread_ids[i] != thread_id)
        i++;
    return i;
}

void lapse_threads_name(uint32_t thread_id, const char *name, size_t bytes)
{
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next) {
        if (lane->thread_id == thread_id && !lane->is_vacant) {
            set_name(&lane->name, name, bytes);
            lane->is_named = true;
            return;
        }
    }
    uint32_t i = find_promise(thread_id);
    i = i < PROMISES ? i : promises.count++ % PROMISES;
    promises.thread_ids[i] = thread_id;
    set_name(&promises.names[i], name, bytes);
}

static void make_room(struct lapse_lane *lane)
{
    lapse_chunk_reopen(lane);
    if (lane->at >= lane->limit)
        lapse_chunk_turn_locked(lane);
}

static bool is_in_current_stream(const struct lapse_lane *lane)
{
    return lane->stream && lane->stream == lapse_recorder.stream;
}

static void write_thread(struct lapse_lane *lane)
{
    make_room(lane);
    lane_commit(lane, lapse_checkpoint_put_thread(lane->at, lane));
}

/* A new thread that has a lane's thread id is proof enough. */
static bool has_ended(struct lapse_lane *lane, uint32_t new_thread_id)
{
    if (!lane->is_vacant && !lane->is_pinned &&
        (lane->thread_id == new_thread_id || lapse_os_thread_is_gone(lapse_recorder.process_id, lane->thread_id))) {
        LAPSE_OS_INHERIT(lane);
        lane->is_vacant = true;
    }
    return lane->is_vacant;
}

static struct lapse_lane *find_vacant(uint32_t thread_id)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    for (uint32_t i = 0; i < PROBES && i < recorder->lane_count; i++) {
        struct lapse_lane *lane = recorder->next_probed ? recorder->next_probed : recorder->lanes;
        recorder->next_probed = lane->next;
        if (has_ended(lane, thread_id))
            return lane;
    }
    return NULL;
}

/* A ring keeps the last events of ended threads, in up to half of its space. */
static bool ring_can_spare_a_lane(void)
{
    const struct lapse_stream *stream = lapse_recorder.stream;
    return stream && stream->lane_count < stream->ring_bytes / stream->ring_chunk_bytes / 2;
}

static struct lapse_lane *make_lane(void)
{
    static uint64_t made;
    struct lane_memory *memory = lapse_os_map(sizeof *memory);
    if (!memory)
        return NULL;
    struct lapse_lane *lane = &memory->lane;
    lane->top = lane->frames = memory->frames;
    lane->ceiling = memory->frames + LAPSE_FIRST_FRAMES - 1;
    lane->levels = memory->levels;
    /* So a token never matches on another thread. */
    lane->last_token = (++made << TOKEN_BITS) & INT64_MAX;
    return lane;
}

/* The lock may be released for a turnover, so the lane must already look taken. */
static void end_thread(struct lapse_lane *lane)
{
    lane->is_vacant = false;
    lane->is_pinned = true;
    if (is_in_current_stream(lane)) {
        make_room(lane);
        lane_commit(lane, lane_stamp_same(lane, LAPSE_RECORD_THREAD_END));
    }
    for (; lane->top > lane->frames; lane->top--)
        if ((lane->top->flags & LAPSE_FRAME_KIND) == LAPSE_FRAME_PUSH)
            lane->levels[lane->top->tag] = 0;
    lane->hidden_frames = 0;
    lane->excess_frames = 0;
    lane->is_named = false;
}

static void identify(struct lapse_lane *lane, uint32_t thread_id)
{
    lane->thread_id = thread_id;
    /* The child of a vfork runs on its parent's thread, under an id that ends sooner. */
    lane->is_pinned = (uint32_t)getpid() != lapse_recorder.process_id;
    uint32_t promise = find_promise(thread_id);
    if (promise < PROMISES) {
        promises.thread_ids[promise] = 0;
        lane->name = promises.names[promise];
        lane->is_named = true;
    }
    lapse_threads_refresh_name(lane);
}

/* The record gets the present time, so that the thread is not taken for one that had its id earlier. */
static void begin_thread(struct lapse_lane *lane)
{
    lane->thread_number = ++lane->stream->thread_count;
    uint64_t now = lapse_os_ticks() + lane->skew_ticks;
    uint64_t ticks = now > lane->ticks ? now : lane->ticks;
    make_room(lane);
    uint8_t *out = lapse_put_number(lapse_put_code(lane->at, LAPSE_RECORD_THREAD), ticks - lane->ticks);
    out = lapse_put_number(lapse_put_number(out, lane->thread_number), lane->thread_id);
    lane->ticks = ticks;
    lane_commit(lane, lapse_put_text(out, lane->name.text, lane->name.bytes));
}

struct lapse_lane *lapse_threads_adopt(struct lapse_lane *own)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    if (own && own->forks == recorder->forks)
        return own;
    uint32_t thread_id = lapse_os_thread_id();
    struct lapse_lane *vacant = own ? NULL : find_vacant(thread_id);
    if (vacant && (vacant->thread_id == thread_id || !ring_can_spare_a_lane())) {
        end_thread(vacant);
        identify(vacant, thread_id);
        if (is_in_current_stream(vacant))
            begin_thread(vacant);
        return vacant;
    }
    struct lapse_lane *lane = own ? own : make_lane();
    if (!lane)
        return NULL;
    lapse_chunk_disown(lane);
    identify(lane, thread_id);
    lane->is_extra = vacant != NULL;
    lane->forks = recorder->forks;
    lane->next = recorder->lanes;
    recorder->lanes = lane;
    recorder->lane_count++;
    return lane;
}

void lapse_threads_finish(struct lapse_stream *stream)
{
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next) {
        bool is_own = lane == lapse_own_lane;
        if (lane->stream != stream || !(is_own || has_ended(lane, 0)))
            continue;
        if (is_own && lane->at < lane->limit && lapse_threads_refresh_name(lane))
            write_thread(lane);
        lapse_chunk_seal(lane);
        const struct lapse_wire_value values[] = { lapse_wire_number(lane->number),
                                                   lapse_wire_number(lane->sequence - 1),
                                                   lapse_wire_number(lane->finished) };
        lapse_stream_add_entry(stream, LAPSE_ENTRY_LANE_END, values, sizeof values / sizeof *values);
    }
}

void lapse_threads_tidy(void)
{
    for (struct lapse_lane *lane = lapse_recorder.lanes; lane; lane = lane->next)
        if (lane->stream && (lane == lapse_own_lane || has_ended(lane, 0)))
            lapse_chunk_detach(lane);
}

bool lapse_threads_grow_stack(struct lapse_lane *lane)
{
    size_t count = (size_t)(lane->ceiling + 1 - lane->frames);
    size_t more = count * STACK_GROWTH < LAPSE_MAX_DEPTH ? count * STACK_GROWTH : LAPSE_MAX_DEPTH;
    struct lapse_frame *frames = more > count ? lapse_os_map(more * sizeof *frames) : NULL;
    if (!frames)
        return false;
    memcpy(frames, lane->frames, count * sizeof *frames);
    if (count > LAPSE_FIRST_FRAMES)
        lapse_os_unmap(lane->frames, count * sizeof *frames);
    lane->top = frames + count - 1;
    lane->frames = frames;
    lane->ceiling = frames + more - 1;
    return true;
}
