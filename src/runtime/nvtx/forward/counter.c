/* Forwards counters through NVTX's counters extension. One name may be both set and added to, so the tool is always
 * given the value. */
#include "runtime/nvtx/forward/message.h"

#include <math.h>
#include <stdatomic.h>

struct tool_counter {
    struct lapse_trie_node node;
    _Atomic double value;
    struct lapse_tool_handle tool;
};

static uint64_t register_counter(nvtx_domain domain, const void *object)
{
    const struct tool_counter *counter = object;
    struct nvtx_counter description = { .size = sizeof description,
                                        .schema = NVTX_ABI_TYPE_DOUBLE,
                                        .name = counter->node.name };
    return lapse_tool.counter.register_counter(domain, &description);
}

static struct tool_counter *find_counter(const struct lapse_event *event)
{
    static struct lapse_trie counters;
    LAPSE_SCRATCH(scratch);
    const char *name = lapse_message_text(event, &scratch);
    struct tool_counter *counter = lapse_trie_find(&counters, 0, name, strlen(name));
    return counter ? counter
                   : lapse_trie_add(&counters, 0, name, strlen(name), &(struct tool_counter){ 0 }, sizeof *counter);
}

void lapse_forward_counter(const struct lapse_event *event, double amount, bool is_delta)
{
    LAPSE_TOOL_CALL();
    struct tool_counter *counter =
        lapse_tool.counter.register_counter && lapse_tool.counter.sample_f64 ? find_counter(event) : NULL;
    if (!counter)
        return;
    if (is_delta && !isfinite(amount))
        amount = 0;
    double before = counter->value, after;
    do
        after = is_delta ? before + amount : amount;
    while (!atomic_compare_exchange_weak(&counter->value, &before, after));
    uint64_t id =
        lapse_tool_register_once(&counter->tool, lapse_tool_domain(&lapse_global_domain), register_counter, counter);
    if (id)
        lapse_tool.counter.sample_f64(NULL, id, after);
}
