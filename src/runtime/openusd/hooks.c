/* Each hook gives its event to Lapse, and to OpenUSD too if the program has enabled the collector.
 *
 * Static counters, markers and arguments make no call that could be hooked: inline code asks for the thread's data, and
 * appends to the list there. So it is handed a stand-in, whose list has room for one event and for no string. Every
 * event fills that list, and the call that should extend it delivers the event instead. Nothing piles up, and nothing
 * is held back for a crash to lose. */
#include "runtime/openusd/hooks.h"

#include "runtime/openusd/events.h"
#include "runtime/openusd/host.h"
#include "runtime/os/clock.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"
#include "runtime/support/scratch.h"

static LAPSE_THREAD_LOCAL struct usd_stand_in {
    struct usd_thread thread;
    union {
        struct usd_list list;
        char list_bytes[USD_LIST_MAX_BYTES];
    };
    struct usd_node node;
    struct usd_event event;
    size_t arena_offset;         /* in the list; known once there has been a string */
    struct lapse_scratch string; /* of the event that is being written */
    void *collector;
    bool is_measuring; /* a new collector is timing empty scopes, which are not the program's */
} stand_in;

static struct usd_thread *original_thread(struct usd_thread *thread)
{
    return thread == &stand_in.thread ? lapse_usd_original.get_thread(stand_in.collector) : thread;
}

static void empty_list(void)
{
    stand_in.node = (struct usd_node){ &stand_in.event, &stand_in.event + 1 };
    stand_in.list = (struct usd_list){ &stand_in.event, &stand_in.node, &stand_in.node };
}

static struct usd_thread *get_thread(void *collector)
{
    if (LAPSE_UNLIKELY(stand_in.collector != collector)) {
        stand_in.collector = collector;
        stand_in.thread.list = &stand_in.list;
        empty_list();
    }
    return &stand_in.thread;
}

static void allocate_block(struct usd_arena *arena, size_t alignment, size_t bytes)
{
    size_t offset = (uintptr_t)arena - (uintptr_t)&stand_in.list;
    if (offset >= USD_LIST_MAX_BYTES) {
        lapse_usd_original.allocate_block(arena, alignment, bytes);
        return;
    }
    stand_in.arena_offset = offset;
    arena->next = lapse_scratch_reserve(&stand_in.string, bytes);
    if (!arena->next) /* the caller expects memory, or an exception */
        arena->next = lapse_usd_host_reserve(original_thread(&stand_in.thread)->list, offset, bytes);
    arena->end = arena->next + bytes;
}

static void release_string(void)
{
    *(struct usd_arena *)(stand_in.list_bytes + stand_in.arena_offset) = (struct usd_arena){ 0 };
    lapse_scratch_release(&stand_in.string);
    stand_in.string.block = NULL;
    stand_in.string.local_used = 0;
}

static void allocate_node(struct usd_list *list)
{
    if (list != &stand_in.list) {
        lapse_usd_original.allocate_node(list);
        return;
    }
    const struct usd_event *event = &stand_in.event;
    uint8_t type = event->type;
    empty_list();
    if (LAPSE_LIKELY(!stand_in.is_measuring))
        lapse_usd_record_static(event);
    if (type == USD_TIMESPAN ? lapse_usd_host_was_enabled(event->start_ticks) : lapse_usd_host_is_enabled())
        lapse_usd_host_append(original_thread(&stand_in.thread), *event, stand_in.arena_offset);
    if (type == USD_LARGE_DATA)
        release_string();
}

/* This hook only saves time: the original appends to the stand-in's list. */
static void scope(const struct usd_key *const *key, uint64_t start_ticks, uint64_t end_ticks)
{
    if (LAPSE_LIKELY(start_ticks >= lapse_usd_disabled_ticks))
        lapse_usd_record_scope(*key, 0, start_ticks, end_ticks);
    else
        lapse_usd_original.scope(key, start_ticks, end_ticks);
}

static void set_enabled(void *collector, bool is_enabled)
{
    (void)collector;
    lapse_usd_host_set_enabled(is_enabled);
}

static void measure_overhead(void *collector)
{
    stand_in.is_measuring = true;
    lapse_usd_original.measure_overhead(collector);
    stand_in.is_measuring = false;
}

/* The rest are for dynamic keys, which the originals copy into the list. So they must never get the stand-in. */

/* Returns the event's time. */
static uint64_t pass_on(uint64_t (*original)(struct usd_thread *, const struct usd_key *, uint32_t),
                        struct usd_thread *thread, const struct usd_key *key, uint32_t category)
{
    return lapse_usd_host_is_enabled() ? original(original_thread(thread), key, category) : lapse_os_counter();
}

static void pass_on_number(void (*original)(struct usd_thread *, const struct usd_key *, double, uint32_t),
                           struct usd_thread *thread, const struct usd_key *key, double number, uint32_t category)
{
    if (lapse_usd_host_is_enabled())
        original(original_thread(thread), key, number, category);
}

static uint64_t begin(struct usd_thread *thread, const struct usd_key *key, uint32_t category)
{
    uint64_t ticks = pass_on(lapse_usd_original.begin, thread, key, category);
    lapse_usd_record_named(USD_BEGIN, key->name, category, 0);
    return ticks;
}

static uint64_t end(struct usd_thread *thread, const struct usd_key *key, uint32_t category)
{
    lapse_usd_record_named(USD_END, key->name, category, 0);
    return pass_on(lapse_usd_original.end, thread, key, category);
}

static uint64_t marker(struct usd_thread *thread, const struct usd_key *key, uint32_t category)
{
    lapse_usd_record_named(USD_MARKER, key->name, category, 0);
    return pass_on(lapse_usd_original.marker, thread, key, category);
}

static void delta(struct usd_thread *thread, const struct usd_key *key, double amount, uint32_t category)
{
    lapse_usd_record_named(USD_DELTA, key->name, category, amount);
    pass_on_number(lapse_usd_original.delta, thread, key, amount, category);
}

static void value(struct usd_thread *thread, const struct usd_key *key, double amount, uint32_t category)
{
    lapse_usd_record_named(USD_VALUE, key->name, category, amount);
    pass_on_number(lapse_usd_original.value, thread, key, amount, category);
}

/* OpenUSD offers these for its tests, which make up times that have no place among real ones. */
static void warn_of_made_up_time(void)
{
    static atomic_bool has_warned;
    if (atomic_exchange(&has_warned, true))
        return;
    struct lapse_os_uninterrupted saved;
    lapse_os_uninterrupted_begin(&saved);
    lapse_os_warn("the events of OpenUSD's BeginEventAtTime, EndEventAtTime and MarkerEventAtTime are not recorded.");
    lapse_os_uninterrupted_end(&saved);
}

static void begin_at(struct usd_thread *thread, const struct usd_key *key, double ms, uint32_t category)
{
    warn_of_made_up_time();
    pass_on_number(lapse_usd_original.begin_at, thread, key, ms, category);
}

static void end_at(struct usd_thread *thread, const struct usd_key *key, double ms, uint32_t category)
{
    warn_of_made_up_time();
    pass_on_number(lapse_usd_original.end_at, thread, key, ms, category);
}

static void marker_at(struct usd_thread *thread, const struct usd_key *key, double ms, uint32_t category)
{
    warn_of_made_up_time();
    pass_on_number(lapse_usd_original.marker_at, thread, key, ms, category);
}

/* The calls that are under way will not be seen to return, and would hold all that follows. */
static void set_python_tracing(void *collector, bool is_enabled)
{
    lapse_usd_original.set_python_tracing(collector, is_enabled);
    while (!is_enabled && lapse_usd_record_return())
        continue;
}

/* The originals keep a stack of Python's calls even while the collector is disabled. */
static void push_python(struct usd_thread *thread, const struct usd_key *key, bool is_enabled)
{
    lapse_usd_original.push_python(original_thread(thread), key, is_enabled && lapse_usd_host_is_enabled());
    lapse_usd_record_call(key->name);
}

static void pop_python(struct usd_thread *thread, bool is_enabled)
{
    lapse_usd_record_return();
    lapse_usd_original.pop_python(original_thread(thread), is_enabled && lapse_usd_host_is_enabled());
}

const struct usd_functions lapse_usd_hooks = {
    .scope = scope,
    .set_enabled = set_enabled,
    .measure_overhead = measure_overhead,
    .get_thread = get_thread,
    .allocate_node = allocate_node,
    .allocate_block = allocate_block,
    .begin = begin,
    .end = end,
    .marker = marker,
    .begin_at = begin_at,
    .end_at = end_at,
    .marker_at = marker_at,
    .delta = delta,
    .value = value,
    .set_python_tracing = set_python_tracing,
    .push_python = push_python,
    .pop_python = pop_python,
};
