#include "runtime/openusd/host.h"

#include "runtime/os/clock.h"

#include <string.h>

struct usd_functions lapse_usd_original;
_Atomic uint64_t lapse_usd_disabled_ticks;

/* OpenUSD keeps a static scope if the collector was enabled at its start, but we hear of it only at its end. So these
 * are the times of the latest switches. The first disables the collector, and they alternate. */
enum { REMEMBERED_SWITCHES = 1024 };
static _Atomic uint64_t switch_ticks[REMEMBERED_SWITCHES];
static _Atomic uint64_t switch_count;

void lapse_usd_host_start(const struct usd_functions *original)
{
    lapse_usd_original = *original;
    lapse_usd_disabled_ticks = switch_ticks[0] = lapse_os_counter();
    switch_count = 1;
}

void lapse_usd_host_set_enabled(bool is_enabled)
{
    uint64_t now = lapse_os_counter();
    if (is_enabled != lapse_usd_host_is_enabled() &&
        is_enabled != (atomic_exchange(&lapse_usd_disabled_ticks, is_enabled ? UINT64_MAX : now) == UINT64_MAX))
        switch_ticks[switch_count++ % REMEMBERED_SWITCHES] = now;
}

bool lapse_usd_host_was_enabled(uint64_t ticks)
{
    uint64_t count = switch_count;
    for (uint64_t age = 1; age <= count && age <= REMEMBERED_SWITCHES; age++)
        if (switch_ticks[(count - age) % REMEMBERED_SWITCHES] <= ticks)
            return (count - age) % 2;
    return lapse_usd_host_is_enabled();
}

char *lapse_usd_host_reserve(struct usd_list *list, size_t arena_offset, size_t bytes)
{
    struct usd_arena *arena = (struct usd_arena *)((char *)list + arena_offset);
    if (bytes > (size_t)(arena->end - arena->next))
        lapse_usd_original.allocate_block(arena, 1, bytes);
    arena->next += bytes;
    return arena->next - bytes;
}

void lapse_usd_host_append(struct usd_thread *thread, struct usd_event event, size_t arena_offset)
{
    /* Sequentially consistent, so that a thread that swaps the list either sees this store or has its list seen. */
    thread->is_writing = true;
    struct usd_list *list = thread->list;
    if (event.type == USD_LARGE_DATA) {
        size_t bytes = strlen(event.text) + 1;
        event.text = memcpy(lapse_usd_host_reserve(list, arena_offset, bytes), event.text, bytes);
    }
    *list->next++ = event;
    if (++list->last->end == list->last->limit)
        lapse_usd_original.allocate_node(list);
    atomic_store_explicit(&thread->is_writing, false, memory_order_release);
}
