/* Turns a walk into slices. A first pass finds the earliest time, the threads, and the scopes that stay open or outlive
 * their parent. Both passes number the instances alike, and an instance's *serial* ties the two together. */
#include "tool/output/export/slices.h"

#include "tool/output/labels.h"
#include "tool/read/attributes.h"
#include "tool/read/import/dialect.h"

#include <math.h>
#include <string.h>

/* The serials of a thread's open scopes that may yet nest. In the second pass, the clock at each one's begin. */
struct serial_stack {
    uint64_t *serials;
    size_t depth;
    size_t capacity;
    bool has_clock;   /* some scope has usage */
    int64_t clock_ns; /* the CPU time of the scopes that have been written */
};

struct slicer {
    const struct slice_writer *writer;
    const struct model *model;
    uint64_t serial;       /* of the last instance to begin */
    GArray *stacks;        /* of struct serial_stack, by thread */
    GByteArray *crossings; /* a bit for each serial */
    GHashTable *unended;   /* by serial: the final attributes of an instance whose begin must carry them */
    bool has_unended;
    bool has_clocks;
    int64_t earliest_ns;
    uint64_t last_id;
};

static bool crosses(const struct slicer *slicer, uint64_t serial)
{
    return G_UNLIKELY(serial / 8 < slicer->crossings->len) && slicer->crossings->data[serial / 8] >> serial % 8 & 1;
}

static void mark_crossing(struct slicer *slicer, uint64_t serial)
{
    while (slicer->crossings->len <= serial / 8)
        g_byte_array_append(slicer->crossings, &(guint8){ 0 }, 1);
    slicer->crossings->data[serial / 8] |= 1 << serial % 8;
}

static uint64_t category_of(const struct instance *instance)
{
    return (uintptr_t)(instance->attributes ? instance->attributes->category : NULL);
}

LAPSE_INLINE void push(struct serial_stack *stack, uint64_t serial)
{
    if (G_UNLIKELY(stack->depth == stack->capacity))
        stack->serials = g_renew(uint64_t, stack->serials, stack->capacity = 2 * stack->capacity + 8);
    stack->serials[stack->depth++] = serial;
}

static void scan_begin(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    instance->user[0] = ++slicer->serial;
    slicer->earliest_ns = MIN(slicer->earliest_ns, instance->start_ns);
    if (!instance_nests(instance)) {
        instance->user[1] = category_of(instance);
        return;
    }
    push(ARRAY_ITEM(slicer->stacks, struct serial_stack, instance->thread), slicer->serial);
}

static uint16_t ending_of(const struct instance *instance)
{
    return instance->flags & (INSTANCE_OPEN | INSTANCE_ABANDONED | INSTANCE_LOST);
}

static LAPSE_NOINLINE void scan_any_end(struct slicer *slicer, struct instance *instance)
{
    /* An open instance has no end to carry its amendments, and the two ends of an async slice need one category. */
    if (instance->attributes && (ending_of(instance) == INSTANCE_OPEN ||
                                 (!instance_nests(instance) && instance->user[1] != category_of(instance))))
        g_hash_table_insert(slicer->unended, GSIZE_TO_POINTER(instance->user[0]),
                            (void *)attributes_share(instance->attributes));
    if (!instance_nests(instance) || crosses(slicer, instance->user[0]))
        return;
    struct serial_stack *stack = &g_array_index(slicer->stacks, struct serial_stack, instance->thread);
    LAPSE_ASSERT(stack->depth > 0);
    while (stack->serials[--stack->depth] != instance->user[0])
        mark_crossing(slicer, stack->serials[stack->depth]);
}

static void scan_end(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    bool is_plain = instance_nests(instance) && !(instance->flags & INSTANCE_OPEN);
    struct serial_stack *stack =
        is_plain ? &g_array_index(slicer->stacks, struct serial_stack, instance->thread) : NULL;
    if (is_plain && instance->flags & INSTANCE_HAS_USAGE)
        slicer->has_clocks = stack->has_clock = true;
    if (G_LIKELY(is_plain && stack->depth && stack->serials[stack->depth - 1] == instance->user[0]))
        stack->depth--;
    else
        scan_any_end(slicer, instance);
}

static uint64_t field_count(const struct attributes *attributes)
{
    return attributes ? attributes->field_count : 0;
}

LAPSE_INLINE struct slice slice_of(const struct slicer *slicer, const struct instance *instance)
{
    struct slice slice = {
        .label = instance->label,
        .thread = instance->thread,
        .start_ns = instance->start_ns - slicer->earliest_ns,
        .track_label = instance->label,
        .attributes = instance->attributes,
    };
    if (G_UNLIKELY(!instance_nests(instance) || crosses(slicer, instance->user[0]))) {
        slice.id = instance->user[0];
        slice.is_crossing = instance_nests(instance);
        slice.track_label = instance_track(instance) != NO_ID ? instance_track(instance) : instance->label;
    }
    return slice;
}

/* A scope's CPU time is known only at its end, so the clock stands still until then. */
static void wind_clock(const struct slicer *slicer, struct slice *slice, const struct instance *ended)
{
    struct serial_stack *stack = slice->id ? NULL : &g_array_index(slicer->stacks, struct serial_stack, slice->thread);
    if (!stack || !stack->has_clock)
        return;
    slice->has_clock = !ended || ended->flags & INSTANCE_HAS_USAGE;
    if (!ended) {
        push(stack, (uint64_t)(slice->clock_ns = stack->clock_ns));
        return;
    }
    LAPSE_ASSERT(stack->depth > 0);
    slice->clock_ns = (int64_t)stack->serials[--stack->depth];
    if (slice->has_clock)
        stack->clock_ns = slice->clock_ns =
            add_durations(slice->clock_ns, instance_usage(ended, USAGE_WHOLE).of[USAGE_CPU]);
}

static void write_begin(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    instance->user[0] = ++slicer->serial;
    instance->user[1] = field_count(instance->attributes);
    struct slice slice = slice_of(slicer, instance);
    const struct attributes *last =
        slicer->has_unended ? g_hash_table_lookup(slicer->unended, GSIZE_TO_POINTER(slicer->serial)) : NULL;
    slice.attributes = last ? last : slice.attributes;
    if (slicer->has_clocks)
        wind_clock(slicer, &slice, NULL);
    slicer->writer->begin(slicer->writer->context, &slice);
}

/* Amending a scope only adds fields, so their count shows it. A span's fields may also have changed. */
static void write_end(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    struct slice slice = slice_of(slicer, instance);
    slice.thread = instance->end_thread;
    slice.end_ns = instance->end_ns - slicer->earliest_ns;
    slice.flags = ending_of(instance);
    if (G_UNLIKELY(instance->flags & INSTANCE_CLIPPED))
        slice.clipping = instance->flags & INSTANCE_RUNNING ? DIALECT_RUNNING : DIALECT_CLIPPED;
    slice.is_amended = instance->attributes &&
                       (instance->kind == INSTANCE_TURN || instance->user[1] != field_count(instance->attributes));
    if (slicer->has_clocks)
        wind_clock(slicer, &slice, instance);
    slicer->writer->end(slicer->writer->context, &slice);
}

static struct slice slice_at(const struct slicer *slicer, const struct point *point, const char *kind)
{
    return (struct slice){ .label = point->label,
                           .track_label = point->label,
                           .thread = point->thread,
                           .start_ns = point->time_ns - slicer->earliest_ns,
                           .kind = kind,
                           .attributes = point->attributes };
}

static void write_other(void *context, const struct generic_event *event)
{
    struct slicer *slicer = context;
    const struct slice_writer *writer = slicer->writer;
    struct slice slice = slice_at(slicer, &event->at, event->kind);
    if (event->is_instant) {
        writer->instant(writer->context, &slice);
        return;
    }
    slice.id = ++slicer->last_id;
    writer->begin(writer->context, &slice);
    slice.end_ns = event->end_ns - slicer->earliest_ns;
    slice.flags = event->is_open ? INSTANCE_OPEN : 0;
    slice.clipping = event->is_clipped ? DIALECT_CLIPPED : NULL;
    writer->end(writer->context, &slice);
}

/* Viewers draw arrows only between slices that nest, so a point that is in none gets one of its own, of no length. */
static void write_flow_point(void *context, const struct flow_point *point)
{
    struct slicer *slicer = context;
    const struct slice_writer *writer = slicer->writer;
    struct attributes attributes = point->at.attributes ? *point->at.attributes : (struct attributes){ 0 };
    attributes.category = point->category;
    struct slice slice = slice_at(slicer, &point->at, NULL);
    slice.attributes = &attributes;
    struct slice anchor = slice;
    anchor.kind = flow_phase_name(point->phase);
    anchor.end_ns = anchor.start_ns;
    bool needs_anchor = !point->is_in_next_scope && (!point->at.scope || crosses(slicer, point->at.scope->user[0]));
    if (needs_anchor)
        writer->begin(writer->context, &anchor);
    writer->flow(writer->context, &slice, point);
    if (needs_anchor)
        writer->end(writer->context, &anchor);
}

static void write_mark(void *context, const struct point *mark)
{
    struct slicer *slicer = context;
    struct slice slice = slice_at(slicer, mark, NULL);
    slicer->writer->instant(slicer->writer->context, &slice);
}

static void write_resource(void *context, const struct resource_name *resource)
{
    struct slicer *slicer = context;
    const char *type = resource_type_name(resource->nvtx_type);
    struct lapse_field fields[] = {
        { "id", { .type = LAPSE_TYPE_U64, .as.u64 = resource->id } },
        { "type", { .type = LAPSE_TYPE_U32, .as.u64 = resource->nvtx_type } },
    };
    if (type)
        fields[1].value = (struct lapse_value){ LAPSE_TYPE_STRING, (uint32_t)strlen(type), .as.string = type };
    struct slice slice = slice_at(slicer, &resource->at, resource->released ? "resource released" : "resource");
    slice.attributes = &(struct attributes){ .field_count = G_N_ELEMENTS(fields), .fields = fields };
    slicer->writer->instant(slicer->writer->context, &slice);
}

static void write_counter(void *context, const struct counter_sample *sample)
{
    struct slicer *slicer = context;
    struct counter_sample moved = *sample;
    moved.at.time_ns -= slicer->earliest_ns;
    if (isfinite(sample->total))
        slicer->writer->counter(slicer->writer->context, &moved);
}

static void write_sample(void *context, const struct stack_sample *sample)
{
    struct slicer *slicer = context;
    struct stack_sample moved = *sample;
    moved.time_ns -= slicer->earliest_ns;
    slicer->writer->sample(slicer->writer->context, &moved);
}

static void write_gap(void *context, const struct selected_gap *gap)
{
    struct slicer *slicer = context;
    struct selected_gap moved = *gap;
    moved.start_ns = gap_time_moved(gap->start_ns, -slicer->earliest_ns);
    moved.end_ns = gap_time_moved(gap->end_ns, -slicer->earliest_ns);
    slicer->writer->gap(slicer->writer->context, &moved);
}

/* The real id if it is valid and free. Otherwise one from above Linux's highest pid. */
static int32_t distinct_id(GHashTable *taken, int64_t real)
{
    int32_t id = real > 0 && real <= INT32_MAX ? (int32_t)real : 0;
    for (int32_t spare = (1 << 22) + (int32_t)g_hash_table_size(taken);
         !id || !g_hash_table_add(taken, GINT_TO_POINTER(id));)
        id = ++spare;
    return id;
}

static struct slice_ids choose_ids(const struct model *model)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    struct slice_ids ids = { g_new(int32_t, model->processes->len), g_new(int32_t, model->threads->len), 0 };
    for (uint32_t i = 0; i < model->processes->len; i++)
        g_hash_table_add(tids, GINT_TO_POINTER(ids.pids[i] = distinct_id(pids, model_process(model, i)->pid)));
    /* Viewers take a thread whose id is a process's for its main thread. */
    for (uint32_t i = 0; i < model->threads->len; i++) {
        const struct thread *thread = model_thread(model, i);
        int32_t pid = ids.pids[thread->process];
        bool is_main = thread->tid == model_process(model, thread->process)->pid &&
                       g_hash_table_remove(pids, GINT_TO_POINTER(pid));
        ids.tids[i] = is_main ? pid : distinct_id(tids, thread->tid);
    }
    return ids;
}

static void clear_stack(void *stack)
{
    g_free(((struct serial_stack *)stack)->serials);
}

/* Both passes must read the same blocks, and a window that holds a flow is read from the start of the trace. */
static bool scan(struct slicer *slicer, struct selection *selection, bool *reads_from_start, GError **error)
{
    struct visitor visitor = { .context = slicer, .begin = scan_begin, .end = scan_end };
    if (!walk(selection, &visitor, error))
        return false;
    *reads_from_start = visitor.reads_from_start = selection->has_flows && selection->filter.from_ns > 0;
    if (!*reads_from_start)
        return true;
    slicer->serial = 0;
    g_byte_array_set_size(slicer->crossings, 0);
    g_hash_table_remove_all(slicer->unended);
    return walk(selection, &visitor, error);
}

bool slices_write(struct selection *selection, const struct slice_writer *writer, GError **error)
{
    g_autoptr(GArray) stacks = g_array_new(false, true, sizeof(struct serial_stack));
    g_array_set_clear_func(stacks, clear_stack);
    g_autoptr(GByteArray) crossings = g_byte_array_new();
    g_autoptr(GHashTable) unended = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)attributes_release);
    struct slicer slicer = { .writer = writer,
                             .model = trace_model(selection->trace),
                             .stacks = stacks,
                             .crossings = crossings,
                             .unended = unended };
    bool reads_from_start;
    if (!scan(&slicer, selection, &reads_from_start, error))
        return false;
    slicer.last_id = slicer.serial;
    slicer.serial = 0;
    slicer.has_unended = g_hash_table_size(unended);
    struct slice_ids ids = choose_ids(slicer.model);
    ids.wall_ns = slicer.model->wall_ns ? slicer.model->wall_ns + slicer.earliest_ns : 0;
    writer->start(writer->context, &ids);
    struct visitor visitor = { .context = &slicer,
                               .begin = write_begin,
                               .end = write_end,
                               .mark = write_mark,
                               .counter = write_counter,
                               .flow_point = selection->has_flows ? write_flow_point : NULL,
                               .sample = writer->sample ? write_sample : NULL,
                               .other = write_other,
                               .resource = write_resource,
                               .stop = writer->stop,
                               .reads_from_start = reads_from_start };
    bool is_done = walk(selection, &visitor, error);
    if (is_done && writer->gap)
        selection_visit_gaps(selection, write_gap, &slicer);
    g_free(ids.pids);
    g_free(ids.tids);
    return is_done;
}
