/* The entry points of spans and events. The recorder is called last on the way in and first on the way out, so that the
 * recorded time leaves out the other listeners. Those are served out of line, to keep the usual path short. */
#include "runtime/annotate/span/span.h"

#include "runtime/annotate/span/layer.h"

#include <lapse/span.h>

static inline bool is_open(const lapse_span *handle)
{
    return __atomic_load_n(&lapse_span_of(handle)->generation, __ATOMIC_RELAXED) ==
           ((uintptr_t)handle & LAPSE_GENERATION_BITS);
}

/* Returns NULL for NULL, and for a span that has been closed, which is a mistake. */
static inline struct lapse_live_span *use(const lapse_span *handle)
{
    if (LAPSE_UNLIKELY(handle && !is_open(handle))) {
        lapse_record_mistake(LAPSE_MISTAKE_SPAN_MISUSE);
        return NULL;
    }
    return lapse_span_of(handle);
}

static inline struct lapse_turn *top_turn(const struct lapse_span_thread *thread)
{
    return thread->turns.count ? (struct lapse_turn *)thread->turns.items + thread->turns.count - 1 : NULL;
}

/* The recorder keeps every field as it came, besides the colour and category that they make. */
static inline void describe(struct lapse_annotation *annotation, struct lapse_span_metadata *site,
                            const struct lapse_field *fields, size_t count)
{
    annotation->event = (struct lapse_event){ .label = site->label, .fields = fields, .field_count = count };
    for (size_t i = 0; i < count; i++)
        lapse_style_take(annotation, site, &fields[i]);
}

LAPSE_NOINLINE static void extend(struct lapse_span_thread *thread, lapse_span *handle,
                                  struct lapse_layer_message *message)
{
    struct lapse_live_span *span = lapse_span_of(handle);
    size_t bytes = sizeof *span->extension + lapse_layers_storage_bytes(span->listeners);
    span->extension = lapse_span_allocate(bytes);
    if (!span->extension) {
        span->listeners &= ~(uint32_t)LAPSE_EXTENDED_LISTENERS;
        return;
    }
    atomic_init(&span->extension->references, 1);
    span->extension->bytes = bytes;
    span->extension->handle = handle;
    if (span->listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_record(&span->extension->nvtx, span->site, message->fields, message->field_count);
    lapse_layers_notify(thread, span->listeners, message);
}

LAPSE_INLINE lapse_span *create(struct lapse_span_site *call_site, const struct lapse_live_span *parent,
                                bool inherits_parent, const struct lapse_field *fields, size_t count)
{
    struct lapse_span_metadata *site;
    uint32_t listeners = lapse_site_listeners(call_site, &site);
    struct lapse_span_thread *thread = lapse_span_thread();
    if (LAPSE_UNLIKELY(!listeners || !thread || thread->is_busy))
        return NULL;
    lapse_span_thread_set_busy(thread, true);
    struct lapse_live_span *span = (void *)lapse_pool_take(&thread->pools[LAPSE_SPAN_POOL], LAPSE_SPAN_POOL);
    lapse_span_thread_set_busy(thread, false);
    if (LAPSE_UNLIKELY(!span))
        return NULL;

    count = fields ? count : 0;
    struct lapse_annotation annotation;
    describe(&annotation, site, fields, count);
    const struct lapse_turn *current = inherits_parent ? top_turn(thread) : NULL;
    span->id = lapse_record_span_new(&annotation.event, current ? current->id : parent ? parent->id : 0);
    span->label = site->label;
    span->listeners = listeners & ~thread->running_layers;
    span->site = site;
    span->extension = NULL;
    lapse_span *handle = (lapse_span *)((uintptr_t)span | __atomic_load_n(&span->generation, __ATOMIC_RELAXED));
    if (LAPSE_UNLIKELY(span->listeners & LAPSE_EXTENDED_LISTENERS))
        extend(thread, handle,
               &(struct lapse_layer_message){ LAPSE_HOOK_NEW, site, span, parent, inherits_parent, fields, count });
    return handle;
}

lapse_span *lapse_emit_span(struct lapse_span_site *site, const struct lapse_field *fields, size_t count)
{
    return create(site, NULL, true, fields, count);
}

lapse_span *lapse_emit_span_under(struct lapse_span_site *site, lapse_span *parent, const struct lapse_field *fields,
                                  size_t count)
{
    return create(site, use(parent), false, fields, count);
}

void lapse_emit_span_record(lapse_span *handle, const struct lapse_field *fields, size_t count)
{
    struct lapse_live_span *span = use(handle);
    if (!span || !fields || !count)
        return;
    struct lapse_annotation changes;
    describe(&changes, span->site, fields, count);
    lapse_record_span_amend(span->id, &changes.event);
    if (span->listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_record(&span->extension->nvtx, span->site, fields, count);
    struct lapse_span_thread *thread = span->listeners & LAPSE_GATE_LAYERS ? lapse_span_thread() : NULL;
    if (thread)
        lapse_layers_notify(
            thread, span->listeners & ~thread->running_layers,
            &(struct lapse_layer_message){ LAPSE_HOOK_RECORD, span->site, span, NULL, false, fields, count });
}

/* Drops a reference to a span that has an extension. The last one closes and frees it. */
LAPSE_NOINLINE static void drop_reference(struct lapse_live_span *span)
{
    struct lapse_span_extension *extension = span->extension;
    if (atomic_fetch_sub(&extension->references, 1) != 1)
        return;
    struct lapse_span_thread *thread = lapse_span_thread();
    if (thread)
        lapse_layers_notify(
            thread, span->listeners,
            &(struct lapse_layer_message){ .hook = LAPSE_HOOK_CLOSE, .site = span->site, .span = span });
    lapse_nvtx_close(&extension->nvtx);
    lapse_span_free(extension, extension->bytes);
    lapse_span_release_block(LAPSE_SPAN_POOL, &span->block);
}

/* Runs at a thread's exit, for the spans that it is still in. */
static void abandon_turns(void)
{
    struct lapse_span_thread *thread = lapse_current_span_thread;
    for (const struct lapse_turn *top; (top = top_turn(thread));) {
        struct lapse_turn turn = *top;
        thread->turns.count--;
        if (turn.listeners & LAPSE_EXTENDED_LISTENERS)
            drop_reference(lapse_span_of(turn.span));
    }
}

static inline struct lapse_turn *add_turn(struct lapse_span_thread *thread, lapse_span *handle, uint32_t listeners)
{
    LAPSE_ASSERT(thread->is_busy && thread->turns.count < thread->turns.capacity);
    struct lapse_turn *turn = (struct lapse_turn *)thread->turns.items + thread->turns.count++;
    turn->span = handle;
    turn->id = lapse_span_of(handle)->id;
    turn->listeners = listeners;
    return turn;
}

/* Returns false, and counts a mistake, if the thread is in too many spans. */
static bool push_turn(struct lapse_span_thread *thread, lapse_span *handle, uint32_t listeners,
                      struct lapse_tool_handle range)
{
    lapse_span_thread_set_busy(thread, true);
    bool has_room = lapse_stack_make_room(&thread->turns, sizeof(struct lapse_turn));
    if (has_room)
        add_turn(thread, handle, listeners)->range = range;
    lapse_span_thread_set_busy(thread, false);
    if (LAPSE_UNLIKELY(!has_room))
        lapse_record_mistake(LAPSE_MISTAKE_SPAN_MISUSE);
    return has_room;
}

LAPSE_NOINLINE static void enter_extended(struct lapse_span_thread *thread, lapse_span *handle, uint32_t listeners)
{
    struct lapse_live_span *span = lapse_span_of(handle);
    uint64_t id = span->id;
    lapse_label label = span->label;
    atomic_fetch_add(&span->extension->references, 1);
    lapse_os_at_thread_exit(&thread->turns_hook, abandon_turns);
    struct lapse_tool_handle range = { 0 };
    if (listeners & LAPSE_GATE_FORWARD)
        range = lapse_nvtx_enter(&span->extension->nvtx, span->site);
    if (!push_turn(thread, handle, listeners, range)) {
        if (listeners & LAPSE_GATE_FORWARD)
            lapse_nvtx_exit(&span->extension->nvtx, span->site, range);
        drop_reference(span);
        return;
    }
    lapse_layers_notify(thread, listeners,
                        &(struct lapse_layer_message){ .hook = LAPSE_HOOK_ENTER, .site = span->site, .span = span });
    if (listeners & LAPSE_GATE_RECORD)
        lapse_record_span_enter(id, label);
}

static inline uint32_t turn_listeners(const struct lapse_span_thread *thread, const struct lapse_live_span *span)
{
    return span->listeners & lapse_gate_peek() & ~thread->running_layers;
}

LAPSE_NOINLINE static void enter_slow(lapse_span *handle)
{
    const struct lapse_live_span *span = use(handle);
    struct lapse_span_thread *thread = lapse_span_thread();
    if (LAPSE_UNLIKELY(!span || !thread || thread->is_busy))
        return;
    uint32_t listeners = turn_listeners(thread, span);
    if (LAPSE_UNLIKELY(listeners & LAPSE_EXTENDED_LISTENERS))
        enter_extended(thread, handle, listeners);
    else if (push_turn(thread, handle, listeners & LAPSE_GATE_RECORD, (struct lapse_tool_handle){ 0 }) && listeners)
        lapse_record_span_enter(span->id, span->label);
}

LAPSE_INLINE void enter(lapse_span *handle, void (*record)(uint64_t id, lapse_label label))
{
    const struct lapse_live_span *span = lapse_span_of(handle);
    struct lapse_span_thread *thread = lapse_current_span_thread;
    if (LAPSE_UNLIKELY(!span || !is_open(handle) || !thread || thread->is_busy ||
                       turn_listeners(thread, span) != LAPSE_GATE_RECORD ||
                       thread->turns.count >= thread->turns.capacity)) {
        enter_slow(handle);
        return;
    }
    lapse_span_thread_set_busy(thread, true);
    add_turn(thread, handle, LAPSE_GATE_RECORD);
    lapse_span_thread_set_busy(thread, false);
    record(span->id, span->label);
}

void lapse_emit_span_enter(lapse_span *handle)
{
    enter(handle, lapse_record_span_enter);
}

void lapse_emit_span_begin(lapse_span *handle)
{
    enter(handle, lapse_record_span_enter_at_once);
}

/* An exit that is out of order, or follows the close, is a mistake but still ends the thread's innermost turn of it. */
LAPSE_NOINLINE static void exit_slow(lapse_span *handle)
{
    struct lapse_span_thread *thread = lapse_span_thread();
    if (!handle || !thread || thread->is_busy)
        return;
    const struct lapse_turn *turns = thread->turns.items;
    size_t depth = thread->turns.count;
    while (depth && turns[depth - 1].span != handle)
        depth--;
    if (!depth || depth != thread->turns.count || !is_open(handle))
        lapse_record_mistake(LAPSE_MISTAKE_SPAN_MISUSE);
    if (!depth)
        return;
    lapse_span_thread_set_busy(thread, true);
    struct lapse_turn turn = ((struct lapse_turn *)thread->turns.items)[depth - 1];
    lapse_stack_remove(&thread->turns, depth - 1, sizeof turn);
    lapse_span_thread_set_busy(thread, false);

    if (turn.listeners & LAPSE_GATE_RECORD)
        lapse_record_span_exit(turn.id);
    if (!(turn.listeners & LAPSE_EXTENDED_LISTENERS))
        return;
    struct lapse_live_span *span = lapse_span_of(handle);
    lapse_layers_notify(thread, turn.listeners,
                        &(struct lapse_layer_message){ .hook = LAPSE_HOOK_EXIT, .site = span->site, .span = span });
    if (turn.listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_exit(&span->extension->nvtx, span->site, turn.range);
    drop_reference(span);
}

/* Returns true if the exit was recorded on the fast path. The span is then open, and its close may reuse the timestamp.
 */
LAPSE_INLINE bool leave(lapse_span *handle)
{
    struct lapse_span_thread *thread = lapse_current_span_thread;
    const struct lapse_turn *turn = thread && !thread->is_busy ? top_turn(thread) : NULL;
    if (LAPSE_UNLIKELY(!turn || turn->span != handle || turn->listeners != LAPSE_GATE_RECORD || !is_open(handle))) {
        exit_slow(handle);
        return false;
    }
    uint64_t id = turn->id;
    atomic_signal_fence(memory_order_seq_cst);
    thread->turns.count--;
    return lapse_record_span_exit(id);
}

void lapse_emit_span_exit(lapse_span *handle)
{
    leave(handle);
}

LAPSE_INLINE void close_open(lapse_span *handle, void (*record)(uint64_t id))
{
    struct lapse_live_span *span = lapse_span_of(handle);
    uint64_t id = span->id;
    __atomic_store_n(&span->generation, ((uintptr_t)handle + LAPSE_GENERATION_STEP) & LAPSE_GENERATION_BITS,
                     __ATOMIC_RELAXED);
    record(id);
    struct lapse_span_thread *thread = lapse_current_span_thread;
    if (LAPSE_UNLIKELY(span->extension)) {
        drop_reference(span);
    } else if (LAPSE_UNLIKELY(!thread || thread->is_busy)) {
        lapse_span_release_block(LAPSE_SPAN_POOL, &span->block);
    } else {
        lapse_span_thread_set_busy(thread, true);
        lapse_pool_give(&thread->pools[LAPSE_SPAN_POOL], LAPSE_SPAN_POOL, &span->block);
        lapse_span_thread_set_busy(thread, false);
    }
}

void lapse_emit_span_close(lapse_span *handle)
{
    if (use(handle))
        close_open(handle, lapse_record_span_close);
}

void lapse_emit_span_end(lapse_span *handle)
{
    if (leave(handle))
        close_open(handle, lapse_record_span_close_at_once);
    else
        lapse_emit_span_close(handle);
}

lapse_span *lapse_span_current(void)
{
    const struct lapse_span_thread *thread = lapse_current_span_thread;
    const struct lapse_turn *turn = thread && !thread->is_busy ? top_turn(thread) : NULL;
    return turn ? turn->span : NULL;
}

void lapse_emit_event(struct lapse_span_site *call_site, const struct lapse_field *fields, size_t count)
{
    struct lapse_span_metadata *site;
    uint32_t listeners = lapse_site_listeners(call_site, &site);
    if (!listeners)
        return;
    count = fields ? count : 0;
    struct lapse_annotation annotation;
    describe(&annotation, site, fields, count);
    lapse_record_mark(&annotation.event);
    if (listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_event(site, fields, count);
    struct lapse_span_thread *thread = listeners & LAPSE_GATE_LAYERS ? lapse_span_thread() : NULL;
    if (thread)
        lapse_layers_notify(thread, listeners & ~thread->running_layers,
                            &(struct lapse_layer_message){ LAPSE_HOOK_EVENT, site, NULL, NULL, true, fields, count });
}
