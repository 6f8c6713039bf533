#include "runtime/record/stream/captures.h"

#include "runtime/os/process.h"
#include "runtime/record/state.h"
#include "runtime/record/stream/stream.h"

enum { REAP_PERIOD_NS = 1000000 };

/* As a slot's stream id: a process is filling or emptying it. No real id is this low. */
enum { CHANGING = 1 };

struct lapse_thrown_switch lapse_captures_open(struct lapse_captures *captures, struct lapse_capture_holder *holder)
{
    uint64_t ticks = lapse_os_ticks();
    /* The total comes first, so a process that dies in between can't have more taken out than it put in. */
    bool is_first = captures->open++ == 0;
    holder->count++;
    return (struct lapse_thrown_switch){ is_first ? 2 * ++captures->openings : 0, ticks, LAPSE_SWITCH_CAPTURE };
}

struct lapse_thrown_switch lapse_captures_close(struct lapse_captures *captures, struct lapse_capture_holder *holder,
                                                unsigned count)
{
    unsigned held = holder->count;
    while (!atomic_compare_exchange_weak(&holder->count, &held, held > count ? held - count : 0))
        continue;
    count = held < count ? held : count;
    if (!count || atomic_fetch_sub(&captures->open, count) != count)
        return (struct lapse_thrown_switch){ 0 };
    return (struct lapse_thrown_switch){ 2 * ++captures->closings + 1, lapse_os_ticks(), LAPSE_SWITCH_CAPTURE };
}

/* The lock works across pid namespaces, and goes with an exec. But a forked child may keep it after its parent. */
static bool has_ended(const struct lapse_capture_holder *holder, uint64_t stream_id)
{
    static char path[LAPSE_PATH_BYTES];
    uint32_t id = holder->process_id;
    if (holder->has_lock && lapse_folder_stream_path(path, lapse_recorder.destination->path, id, stream_id) == 0 &&
        lapse_os_path_is_unlocked(path))
        return true;
    uint64_t own_namespace = lapse_os_process_id_namespace();
    return own_namespace && holder->process_id_namespace == own_namespace && lapse_os_thread_is_gone(id, id);
}

/* Frees the slot if its process has ended, and returns whether it had. */
static bool reap(struct lapse_captures *captures, struct lapse_capture_holder *holder,
                 struct lapse_thrown_switch *closing)
{
    uint64_t stream_id = holder->stream_id;
    if (stream_id <= CHANGING || !has_ended(holder, stream_id) ||
        !atomic_compare_exchange_strong(&holder->stream_id, &stream_id, CHANGING))
        return false;
    struct lapse_thrown_switch thrown = lapse_captures_close(captures, holder, UINT32_MAX);
    *closing = thrown.number ? thrown : *closing;
    holder->stream_id = 0;
    return true;
}

struct lapse_thrown_switch lapse_captures_reap(void)
{
    static uint64_t last_ns;
    static size_t next;
    struct lapse_captures *captures = &lapse_recorder.destination->control->captures;
    const struct lapse_capture_holder *own = lapse_recorder.capture_holder;
    struct lapse_thrown_switch closing = { 0 };
    if (!captures->open || (own && own->count) || (own && lapse_os_monotonic_ns() - last_ns < REAP_PERIOD_NS))
        return closing;
    last_ns = lapse_os_monotonic_ns();
    /* One that lives keeps the range open, so the others can wait for their turn. */
    for (size_t i = 0; i < LAPSE_CAPTURE_HOLDERS; i++) {
        struct lapse_capture_holder *holder = &captures->holders[next++ % LAPSE_CAPTURE_HOLDERS];
        if (holder->count && !reap(captures, holder, &closing))
            break;
    }
    return closing;
}

/* A free slot, or else one that an ended process has left empty. Returns NULL if there is none. */
static struct lapse_capture_holder *claim(struct lapse_captures *captures)
{
    for (size_t i = 0; i < 2 * (size_t)LAPSE_CAPTURE_HOLDERS; i++) {
        struct lapse_capture_holder *holder = &captures->holders[i % LAPSE_CAPTURE_HOLDERS];
        if (i >= LAPSE_CAPTURE_HOLDERS && !holder->count)
            reap(captures, holder, &(struct lapse_thrown_switch){ 0 });
        if (atomic_compare_exchange_strong(&holder->stream_id, &(uint64_t){ 0 }, CHANGING))
            return holder;
    }
    return NULL;
}

struct lapse_capture_holder *lapse_captures_join(void)
{
    static struct lapse_capture_holder unlisted;
    static uint64_t listed_as;
    struct lapse_recorder *recorder = &lapse_recorder;
    struct lapse_capture_holder *holder = recorder->capture_holder;
    const struct lapse_stream_file *file = recorder->stream ? &recorder->stream->file : NULL;
    if (holder && (holder == &unlisted || !file || file->stream_id == listed_as))
        return holder;
    if (!holder || !atomic_compare_exchange_strong(&holder->stream_id, &listed_as, CHANGING))
        holder = claim(&recorder->destination->control->captures);
    if (!holder) {
        unlisted.count = 0;
        return recorder->capture_holder = &unlisted;
    }
    holder->process_id = recorder->process_id;
    holder->process_id_namespace = lapse_os_process_id_namespace();
    holder->has_lock = file && file->is_locked && !file->is_run_file;
    holder->stream_id = listed_as = file ? file->stream_id : lapse_os_random() | UINT64_C(1) << 63;
    return recorder->capture_holder = holder;
}
