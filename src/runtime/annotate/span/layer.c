#include "runtime/annotate/span/layer.h"

#include "runtime/annotate/span/filter.h"

#include <errno.h>

enum { FIRST_BIT = 8, MAX_LAYERS = 16, MAX_STORAGE_BYTES = 64 << 10, STORAGE_ALIGNMENT = 16 };
_Static_assert(LAPSE_GATE_LAYERS == ((1U << MAX_LAYERS) - 1) << FIRST_BIT, "each layer has a bit of the gate");

struct layer {
    lapse_layer_callback *hooks[LAPSE_HOOK_EVENT + 1];
    void *context;
    const char *filter;
    size_t storage_start, storage_bytes;
};

/* An entry never changes once its bit is in the gate. */
static struct layer table[MAX_LAYERS];
static atomic_uint table_count;
static atomic_size_t storage_end;

static uint32_t lowest_bit(uint32_t layers)
{
    return layers & -layers;
}

static const struct layer *lowest_layer(uint32_t layers)
{
    return &table[__builtin_ctz(layers) - FIRST_BIT];
}

int lapse_layer_add(const struct lapse_layer *layer)
{
    if (!layer || (layer->size && layer->size < sizeof *layer) || layer->storage_bytes > MAX_STORAGE_BYTES)
        return LAPSE_ERROR_BAD_ATTRIBUTE;
    if (!lapse_filter_is_valid(layer->filter))
        return LAPSE_ERROR_BAD_FILTER;
    const char *filter = lapse_filter_keep(layer->filter ? layer->filter : "");
    if (!filter)
        return LAPSE_ERROR_NO_MEMORY;
    unsigned index = table_count;
    do {
        if (index == MAX_LAYERS)
            return LAPSE_ERROR_TOO_MANY_LAYERS;
    } while (!atomic_compare_exchange_weak(&table_count, &index, index + 1));

    size_t storage_bytes = (layer->storage_bytes + STORAGE_ALIGNMENT - 1) / STORAGE_ALIGNMENT * STORAGE_ALIGNMENT;
    table[index] = (struct layer){
        .hooks = { layer->on_new, layer->on_record, layer->on_enter, layer->on_exit, layer->on_close, layer->on_event },
        .context = layer->context,
        .filter = filter,
        .storage_start = atomic_fetch_add(&storage_end, storage_bytes),
        .storage_bytes = storage_bytes,
    };
    /* Release, paired with the acquire in lapse_gate_resolve(): a site that finds the bit sees the entry. */
    __atomic_fetch_or(&lapse_gate, 1U << (FIRST_BIT + index), __ATOMIC_RELEASE);
    return 0;
}

uint32_t lapse_layers_accepting(uint32_t layers, const char *target, uint32_t level)
{
    uint32_t accepting = 0;
    for (layers &= LAPSE_GATE_LAYERS; layers; layers &= layers - 1) {
        if (lapse_filter_accepts(lowest_layer(layers)->filter, target, level))
            accepting |= lowest_bit(layers);
    }
    return accepting;
}

size_t lapse_layers_storage_bytes(uint32_t layers)
{
    size_t bytes = 0;
    for (layers &= LAPSE_GATE_LAYERS; layers; layers &= layers - 1) {
        size_t end = lowest_layer(layers)->storage_start + lowest_layer(layers)->storage_bytes;
        bytes = end > bytes ? end : bytes;
    }
    return bytes;
}

static void *storage_on(const struct lapse_live_span *span, const struct layer *layer)
{
    return layer->storage_bytes ? span->extension->storage + layer->storage_start : NULL;
}

/* The parent as the layer with this bit sees it. It is alive, since each turn that a layer saw holds a reference. */
static const struct lapse_live_span *parent_for(const struct lapse_span_thread *thread, uint32_t bit,
                                                const struct lapse_layer_message *message)
{
    if (!message->inherits_parent)
        return message->parent && message->parent->listeners & bit ? message->parent : NULL;
    const struct lapse_turn *turns = thread->turns.items;
    for (size_t i = thread->is_busy ? 0 : thread->turns.count; i-- > 0;) {
        if (turns[i].listeners & bit)
            return lapse_span_of(turns[i].span);
    }
    return NULL;
}

static void notify(struct lapse_span_thread *thread, uint32_t bit, const struct lapse_layer_message *message)
{
    const struct layer *layer = lowest_layer(bit);
    const struct lapse_live_span *span = message->span, *parent = parent_for(thread, bit, message);
    struct lapse_layer_call call = {
        .context = layer->context,
        .target = message->site->domain->id ? message->site->domain->node.name : "",
        .name = lapse_record_label_name(message->site->label),
        .file = message->site->file,
        .line = message->site->line,
        .level = message->site->level,
        .span = span ? span->extension->handle : NULL,
        .id = span ? span->id : 0,
        .storage = span ? storage_on(span, layer) : NULL,
        .parent_id = parent ? parent->id : 0,
        .parent_storage = parent ? storage_on(parent, layer) : NULL,
        .fields = message->fields,
        .field_count = message->field_count,
    };
    uint32_t running = thread->running_layers;
    thread->running_layers |= bit;
    layer->hooks[message->hook](&call);
    thread->running_layers = running;
}

void lapse_layers_notify(struct lapse_span_thread *thread, uint32_t layers, const struct lapse_layer_message *message)
{
    int saved_errno = errno;
    for (layers &= LAPSE_GATE_LAYERS; layers; layers &= layers - 1) {
        if (lowest_layer(layers)->hooks[message->hook])
            notify(thread, lowest_bit(layers), message);
    }
    errno = saved_errno;
}
