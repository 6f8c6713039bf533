/* Turns a walk into slices. The first pass finds the scopes that cross or stay open, the earliest time, and all
 * threads. */
#include "tool/output/export/slices.h"

#include "tool/analyze/attributes.h"
#include "tool/output/labels.h"

#include <math.h>
#include <string.h>

struct slicer {
    const struct slice_writer *writer;
    const struct model *model;
    uint64_t serial;       /* of the last instance to begin */
    GPtrArray *stacks;     /* for each thread, the serials of its open scopes that may yet nest */
    GByteArray *crossings; /* a bit for each serial */
    GHashTable *unended;   /* the last attributes of what has no end to carry them, by serial */
    int64_t earliest_ns;
    uint64_t last_id;
};

static bool crosses(const struct slicer *slicer, uint64_t serial)
{
    return serial / 8 < slicer->crossings->len && slicer->crossings->data[serial / 8] >> serial % 8 & 1;
}

static void mark_crossing(struct slicer *slicer, uint64_t serial)
{
    while (slicer->crossings->len <= serial / 8)
        g_byte_array_append(slicer->crossings, &(guint8){ 0 }, 1);
    slicer->crossings->data[serial / 8] |= 1 << serial % 8;
}

static void survey_begin(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    instance->user[0] = ++slicer->serial;
    slicer->earliest_ns = MIN(slicer->earliest_ns, instance->start_ns);
    if (instance->kind > INSTANCE_TURN)
        return;
    while (slicer->stacks->len <= instance->thread)
        g_ptr_array_add(slicer->stacks, g_array_new(false, false, sizeof(uint64_t)));
    g_array_append_val(slicer->stacks->pdata[instance->thread], slicer->serial);
}

static uint16_t ending_of(const struct instance *instance)
{
    return instance->flags & (INSTANCE_OPEN | INSTANCE_ABANDONED | INSTANCE_LOST);
}

static void survey_end(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    if (ending_of(instance) == INSTANCE_OPEN && instance->attributes)
        g_hash_table_insert(slicer->unended, GSIZE_TO_POINTER(instance->user[0]),
                            (void *)attributes_share(instance->attributes));
    if (instance->kind > INSTANCE_TURN || crosses(slicer, instance->user[0]))
        return;
    GArray *stack = slicer->stacks->pdata[instance->thread];
    guint depth = stack->len - 1;
    for (; g_array_index(stack, uint64_t, depth) != instance->user[0]; depth--)
        mark_crossing(slicer, g_array_index(stack, uint64_t, depth));
    g_array_set_size(stack, depth);
}

static uint64_t mark_of(const struct attributes *attributes)
{
    return attributes ? attributes->field_count : 0;
}

static struct slice slice_of(const struct slicer *slicer, const struct instance *instance)
{
    bool is_crossing = crosses(slicer, instance->user[0]);
    bool has_track = instance->kind == INSTANCE_INTERVAL && instance->id != NO_ID;
    return (struct slice){
        .label = instance->label,
        .thread = instance->thread,
        .start_ns = instance->start_ns - slicer->earliest_ns,
        .id = is_crossing || instance->kind > INSTANCE_TURN ? instance->user[0] : 0,
        .is_crossing = is_crossing,
        .track_label = has_track ? (uint32_t)instance->id : instance->label,
        .attributes = instance->attributes,
    };
}

static void write_begin(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    instance->user[0] = ++slicer->serial;
    instance->user[1] = mark_of(instance->attributes);
    struct slice slice = slice_of(slicer, instance);
    const struct attributes *last = g_hash_table_size(slicer->unended)
                                        ? g_hash_table_lookup(slicer->unended, GSIZE_TO_POINTER(slicer->serial))
                                        : NULL;
    slice.attributes = last ? last : slice.attributes;
    slicer->writer->begin(slicer->writer->context, &slice);
}

/* A scope's amendments add fields, but a span's may also change them. */
static void write_end(void *context, struct instance *instance)
{
    struct slicer *slicer = context;
    struct slice slice = slice_of(slicer, instance);
    slice.thread = instance->end_thread;
    slice.end_ns = instance->end_ns - slicer->earliest_ns;
    slice.flags = ending_of(instance);
    slice.is_amended =
        instance->attributes && (instance->kind == INSTANCE_TURN || instance->user[1] != mark_of(instance->attributes));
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

static void write_whole(struct slicer *slicer, const struct point *start, const char *kind, int64_t end_ns,
                        bool is_open)
{
    struct slice slice = slice_at(slicer, start, kind);
    slice.id = ++slicer->last_id;
    slicer->writer->begin(slicer->writer->context, &slice);
    slice.end_ns = end_ns - slicer->earliest_ns;
    slice.flags = is_open ? INSTANCE_OPEN : 0;
    slicer->writer->end(slicer->writer->context, &slice);
}

static void write_span(void *slicer, const struct span_life *span)
{
    write_whole(slicer, &span->created, "span", span->closed_ns, span->is_open);
}

static void write_lock(void *slicer, const struct lock_time *lock)
{
    write_whole(slicer, &lock->start, lock_phase_name(lock->phase), lock->end_ns, lock->is_open);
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

/* Made-up ids count up from above any that Linux gives. */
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
    struct slice_ids ids = { g_new(int32_t, model->processes->len), g_new(int32_t, model->threads->len) };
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

bool slices_write(struct selection *selection, const struct slice_writer *writer, GError **error)
{
    g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GByteArray) crossings = g_byte_array_new();
    g_autoptr(GHashTable) unended = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)attributes_release);
    struct slicer slicer = { .writer = writer,
                             .model = trace_model(selection->trace),
                             .stacks = stacks,
                             .crossings = crossings,
                             .unended = unended };
    struct visitor survey = { .context = &slicer, .begin = survey_begin, .end = survey_end };
    if (!walk(selection, &survey, error))
        return false;
    slicer.last_id = slicer.serial;
    slicer.serial = 0;
    struct slice_ids ids = choose_ids(slicer.model);
    writer->start(writer->context, &ids);
    struct visitor visitor = { .context = &slicer,
                               .begin = write_begin,
                               .end = write_end,
                               .mark = write_mark,
                               .counter = write_counter,
                               .span = write_span,
                               .lock = write_lock,
                               .resource = write_resource,
                               .stop = writer->stop };
    bool is_done = walk(selection, &visitor, error);
    g_free(ids.pids);
    g_free(ids.tids);
    return is_done;
}
