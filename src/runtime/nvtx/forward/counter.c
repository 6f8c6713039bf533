/* Forwards counters through NVTX's counters extension. One name may be both set and added to, so the tool is always
 * given the value. */
#include "runtime/nvtx/forward/message.h"

#include <math.h>
#include <stdatomic.h>

struct counter {
    struct lapse_cached cached;
    _Atomic double value;
    struct lapse_tool_handle tool;
};

static uint64_t register_counter(nvtx_domain domain, const void *object)
{
    const struct counter *counter = object;
    struct nvtx_counter description = { .size = sizeof description,
                                        .schema = NVTX_ABI_TYPE_DOUBLE,
                                        .name = counter->cached.name };
    return lapse_tool.counter.register_counter(domain, &description);
}

static struct counter *find_counter(const struct lapse_event *note)
{
    static struct lapse_cache counters;
    LAPSE_SCRATCH(scratch);
    const char *name = lapse_message_text(note, &scratch);
    struct counter *counter = lapse_cache_find(&counters, name, strlen(name));
    return counter ? counter : lapse_cache_add(&counters, name, strlen(name), &(struct counter){ 0 }, sizeof *counter);
}

void lapse_forward_counter(const struct lapse_event *note, double amount, bool is_delta)
{
    LAPSE_VISIT_TOOL();
    struct counter *counter =
        lapse_tool.counter.register_counter && lapse_tool.counter.sample_f64 ? find_counter(note) : NULL;
    if (!counter)
        return;
    if (is_delta && !isfinite(amount))
        amount = 0;
    double before = counter->value, after;
    do
        after = is_delta ? before + amount : amount;
    while (!atomic_compare_exchange_weak(&counter->value, &before, after));
    uint64_t id =
        lapse_tool_introduce(&counter->tool, lapse_tool_domain(&lapse_global_domain), register_counter, counter);
    if (id)
        lapse_tool.counter.sample_f64(NULL, id, after);
}
