/* The life of a span, and events. Each call tells the recorder itself, nearest to the work that is being timed, and
 * leaves the other listeners to a function of its own. */
#include "runtime/annotate/span/span.h"

#include "runtime/annotate/span/layer.h"
#include "runtime/annotate/span/style.h"

#include <lapse/span.h>

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define OUT_OF_LINE __attribute__((noinline)) static

static inline bool is_open(const lapse_span *handle)
{
    return __atomic_load_n(&lapse_span_behind(handle)->generation, __ATOMIC_RELAXED) ==
           ((uintptr_t)handle & LAPSE_GENERATION_BITS);
}

/* Returns NULL for NULL, and for a span that has been closed, which is a mistake. */
static inline struct lapse_live_span *use(const lapse_span *handle)
{
    if (RARELY(handle && !is_open(handle))) {
        lapse_record_mistake(LAPSE_MISTAKE_SPAN_MISUSE);
        return NULL;
    }
    return lapse_span_behind(handle);
}

static inline struct lapse_turn *top_turn(const struct lapse_annotator *thread)
{
    return thread->turns.count ? (struct lapse_turn *)thread->turns.items + thread->turns.count - 1 : NULL;
}

/* The recorder keeps every field as it came, besides the colour and category that they make. */
static inline void describe(struct lapse_annotation *annotation, struct lapse_known_site *site,
                            const struct lapse_field *fields, size_t count)
{
    annotation->note = (struct lapse_event){ .label = site->label, .fields = fields, .field_count = count };
    for (size_t i = 0; i < count; i++)
        lapse_style_take(annotation, site, &fields[i]);
}

OUT_OF_LINE void extend(struct lapse_annotator *thread, lapse_span *handle, struct lapse_news *news)
{
    struct lapse_live_span *span = lapse_span_behind(handle);
    size_t bytes = sizeof *span->extension + lapse_layers_storage_bytes(span->listeners);
    span->extension = lapse_pool_allocate(bytes);
    if (!span->extension) {
        span->listeners &= ~(uint32_t)LAPSE_EXTENDED_LISTENERS;
        return;
    }
    atomic_init(&span->extension->users, 1);
    span->extension->bytes = bytes;
    span->extension->handle = handle;
    if (span->listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_record(&span->extension->nvtx, span->site, news->fields, news->field_count);
    lapse_layers_tell(thread, span->listeners, news);
}

ALWAYS_INLINE lapse_span *create(struct lapse_span_site *call_site, const struct lapse_live_span *parent,
                                 bool inherits_parent, const struct lapse_field *fields, size_t count)
{
    struct lapse_known_site *site;
    uint32_t listeners = lapse_site_listeners(call_site, &site);
    struct lapse_annotator *thread = lapse_annotator();
    if (RARELY(!listeners || !thread || thread->is_busy))
        return NULL;
    lapse_annotator_set_busy(thread, true);
    struct lapse_live_span *span = (void *)lapse_pool_take(&thread->pools[LAPSE_SPAN_POOL], LAPSE_SPAN_POOL);
    lapse_annotator_set_busy(thread, false);
    if (RARELY(!span))
        return NULL;

    count = fields ? count : 0;
    struct lapse_annotation annotation;
    describe(&annotation, site, fields, count);
    const struct lapse_turn *current = inherits_parent ? top_turn(thread) : NULL;
    span->id = lapse_record_span_new(&annotation.note, current ? current->id : parent ? parent->id : 0);
    span->label = site->label;
    span->listeners = listeners & ~thread->running_layers;
    span->site = site;
    span->extension = NULL;
    lapse_span *handle = (lapse_span *)((uintptr_t)span | __atomic_load_n(&span->generation, __ATOMIC_RELAXED));
    if (RARELY(span->listeners & LAPSE_EXTENDED_LISTENERS))
        extend(thread, handle,
               &(struct lapse_news){ LAPSE_HOOK_NEW, site, span, parent, inherits_parent, fields, count });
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
    lapse_record_span_amend(span->id, &changes.note);
    if (span->listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_record(&span->extension->nvtx, span->site, fields, count);
    struct lapse_annotator *thread = span->listeners & LAPSE_GATE_LAYERS ? lapse_annotator() : NULL;
    if (thread)
        lapse_layers_tell(thread, span->listeners & ~thread->running_layers,
                          &(struct lapse_news){ LAPSE_HOOK_RECORD, span->site, span, NULL, false, fields, count });
}

/* The last user of an extended span frees it. */
OUT_OF_LINE void let_go(struct lapse_live_span *span)
{
    struct lapse_span_extension *extension = span->extension;
    if (atomic_fetch_sub(&extension->users, 1) != 1)
        return;
    struct lapse_annotator *thread = lapse_annotator();
    if (thread)
        lapse_layers_tell(thread, span->listeners,
                          &(struct lapse_news){ .hook = LAPSE_HOOK_CLOSE, .site = span->site, .span = span });
    lapse_nvtx_close(&extension->nvtx);
    lapse_pool_free(extension, extension->bytes);
    lapse_pool_release(LAPSE_SPAN_POOL, &span->block);
}

/* The thread is busy, and has room for it. */
static inline struct lapse_turn *add_turn(struct lapse_annotator *thread, lapse_span *handle, uint32_t listeners)
{
    struct lapse_turn *turn = (struct lapse_turn *)thread->turns.items + thread->turns.count++;
    turn->span = handle;
    turn->id = lapse_span_behind(handle)->id;
    turn->listeners = listeners;
    return turn;
}

/* Returns false, and counts a mistake, if the thread is in too many spans. */
static bool push_turn(struct lapse_annotator *thread, lapse_span *handle, uint32_t listeners,
                      struct lapse_tool_handle range)
{
    lapse_annotator_set_busy(thread, true);
    bool has_room = lapse_stack_make_room(&thread->turns, sizeof(struct lapse_turn));
    if (has_room)
        add_turn(thread, handle, listeners)->range = range;
    lapse_annotator_set_busy(thread, false);
    if (RARELY(!has_room))
        lapse_record_mistake(LAPSE_MISTAKE_SPAN_MISUSE);
    return has_room;
}

OUT_OF_LINE void enter_extended(struct lapse_annotator *thread, lapse_span *handle, uint32_t listeners)
{
    struct lapse_live_span *span = lapse_span_behind(handle);
    uint64_t id = span->id;
    lapse_label label = span->label;
    atomic_fetch_add(&span->extension->users, 1);
    struct lapse_tool_handle range = { 0 };
    if (listeners & LAPSE_GATE_FORWARD)
        range = lapse_nvtx_enter(&span->extension->nvtx, span->site);
    if (!push_turn(thread, handle, listeners, range)) {
        if (listeners & LAPSE_GATE_FORWARD)
            lapse_nvtx_exit(&span->extension->nvtx, span->site, range);
        let_go(span);
        return;
    }
    lapse_layers_tell(thread, listeners,
                      &(struct lapse_news){ .hook = LAPSE_HOOK_ENTER, .site = span->site, .span = span });
    if (listeners & LAPSE_GATE_RECORD)
        lapse_record_span_enter(id, label);
}

static inline uint32_t turn_listeners(const struct lapse_annotator *thread, const struct lapse_live_span *span)
{
    return span->listeners & __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & ~thread->running_layers;
}

OUT_OF_LINE void enter_carefully(lapse_span *handle)
{
    const struct lapse_live_span *span = use(handle);
    struct lapse_annotator *thread = lapse_annotator();
    if (RARELY(!span || !thread || thread->is_busy))
        return;
    uint32_t listeners = turn_listeners(thread, span);
    if (RARELY(listeners & LAPSE_EXTENDED_LISTENERS))
        enter_extended(thread, handle, listeners);
    else if (push_turn(thread, handle, listeners & LAPSE_GATE_RECORD, (struct lapse_tool_handle){ 0 }) && listeners)
        lapse_record_span_enter(span->id, span->label);
}

ALWAYS_INLINE void enter(lapse_span *handle, void (*record)(uint64_t id, lapse_label label))
{
    const struct lapse_live_span *span = lapse_span_behind(handle);
    struct lapse_annotator *thread = lapse_this_annotator;
    if (RARELY(!span || !is_open(handle) || !thread || thread->is_busy ||
               turn_listeners(thread, span) != LAPSE_GATE_RECORD || thread->turns.count >= thread->turns.capacity)) {
        enter_carefully(handle);
        return;
    }
    lapse_annotator_set_busy(thread, true);
    add_turn(thread, handle, LAPSE_GATE_RECORD);
    lapse_annotator_set_busy(thread, false);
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

/* An exit that is out of order, or follows the close, still ends its own turn. */
OUT_OF_LINE void exit_carefully(lapse_span *handle)
{
    struct lapse_annotator *thread = lapse_annotator();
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
    lapse_annotator_set_busy(thread, true);
    struct lapse_turn turn = ((struct lapse_turn *)thread->turns.items)[depth - 1];
    lapse_stack_remove(&thread->turns, depth - 1, sizeof turn);
    lapse_annotator_set_busy(thread, false);

    if (turn.listeners & LAPSE_GATE_RECORD)
        lapse_record_span_exit(turn.id);
    if (!(turn.listeners & LAPSE_EXTENDED_LISTENERS))
        return;
    struct lapse_live_span *span = lapse_span_behind(handle);
    lapse_layers_tell(thread, turn.listeners,
                      &(struct lapse_news){ .hook = LAPSE_HOOK_EXIT, .site = span->site, .span = span });
    if (turn.listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_exit(&span->extension->nvtx, span->site, turn.range);
    let_go(span);
}

/* Returns true only if the span is open, and a close may take the time of this exit. */
ALWAYS_INLINE bool leave(lapse_span *handle)
{
    struct lapse_annotator *thread = lapse_this_annotator;
    const struct lapse_turn *turn = thread && !thread->is_busy ? top_turn(thread) : NULL;
    if (RARELY(!turn || turn->span != handle || turn->listeners != LAPSE_GATE_RECORD || !is_open(handle))) {
        exit_carefully(handle);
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

ALWAYS_INLINE void close_open(lapse_span *handle, void (*record)(uint64_t id))
{
    struct lapse_live_span *span = lapse_span_behind(handle);
    uint64_t id = span->id;
    __atomic_store_n(&span->generation, ((uintptr_t)handle + LAPSE_GENERATION_STEP) & LAPSE_GENERATION_BITS,
                     __ATOMIC_RELAXED);
    record(id);
    struct lapse_annotator *thread = lapse_this_annotator;
    if (RARELY(span->extension)) {
        let_go(span);
    } else if (RARELY(!thread || thread->is_busy)) {
        lapse_pool_release(LAPSE_SPAN_POOL, &span->block);
    } else {
        lapse_annotator_set_busy(thread, true);
        lapse_pool_give(&thread->pools[LAPSE_SPAN_POOL], LAPSE_SPAN_POOL, &span->block);
        lapse_annotator_set_busy(thread, false);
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
    const struct lapse_annotator *thread = lapse_this_annotator;
    const struct lapse_turn *turn = thread && !thread->is_busy ? top_turn(thread) : NULL;
    return turn ? turn->span : NULL;
}

void lapse_span_abandon_turns(struct lapse_annotator *thread)
{
    for (const struct lapse_turn *top; (top = top_turn(thread));) {
        struct lapse_turn turn = *top;
        thread->turns.count--;
        if (turn.listeners & LAPSE_EXTENDED_LISTENERS)
            let_go(lapse_span_behind(turn.span));
    }
}

void lapse_emit_event(struct lapse_span_site *call_site, const struct lapse_field *fields, size_t count)
{
    struct lapse_known_site *site;
    uint32_t listeners = lapse_site_listeners(call_site, &site);
    if (!listeners)
        return;
    count = fields ? count : 0;
    struct lapse_annotation annotation;
    describe(&annotation, site, fields, count);
    lapse_record_mark(&annotation.note);
    if (listeners & LAPSE_GATE_FORWARD)
        lapse_nvtx_event(site, fields, count);
    struct lapse_annotator *thread = listeners & LAPSE_GATE_LAYERS ? lapse_annotator() : NULL;
    if (thread)
        lapse_layers_tell(thread, listeners & ~thread->running_layers,
                          &(struct lapse_news){ LAPSE_HOOK_EVENT, site, NULL, NULL, true, fields, count });
}
