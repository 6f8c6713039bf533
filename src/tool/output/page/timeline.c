/* A visitor that adds each event to its row of the timeline.
 *
 * The allowance always holds: the number of rows is limited so that they fit when each is a single run. Pinned pieces
 * are limited to a share of their own, so that rows rarely have to be reduced that far. */
#include "tool/output/page/timeline.h"

#include "tool/output/page/fields.h"
#include "tool/output/page/list.h"
#include "tool/output/page/rows.h"

enum {
    PINNED_MARKS = 3, /* the first of each name, so that a rare mark is not lost among common ones */
    PIN_BYTES = 32,   /* about what a pinned piece takes, with the run that it splits */
    CHECK_EVERY_BYTES = 256,
};

struct timeline {
    struct timeline_options options;
    const struct model *model;
    struct rows rows;
    size_t check_at_bytes; /* the rows' size, at which to compare all with the allowance again */
    size_t bytes_for_pins;
    GString *fields;
    GArray *pinned_marks; /* of uint8_t, by name */
    int64_t first_ns;
    int64_t last_ns;
    uint64_t events;
    uint64_t left_out;
};

static void keep_within_allowance(struct timeline *timeline)
{
    LAPSE_ASSERT(dictionary_bytes(timeline->options.dictionary) <= timeline->options.allowance_bytes);
    size_t allowance_bytes = timeline->options.allowance_bytes - dictionary_bytes(timeline->options.dictionary);
    if (rows_bytes(&timeline->rows) > allowance_bytes)
        rows_shrink(&timeline->rows, allowance_bytes, (uint64_t)timeline->last_ns - (uint64_t)timeline->first_ns);
    timeline->check_at_bytes = timeline->rows.grain.bytes + CHECK_EVERY_BYTES;
}

/* Charges the piece to the allowance for pinned ones, or unpins it if that is spent. */
static void charge_for_pin(struct timeline *timeline, struct piece *piece)
{
    size_t bytes = PIN_BYTES + piece->field_bytes;
    if (bytes > timeline->bytes_for_pins)
        piece->flags &= ~(uint32_t)PIECE_PINNED;
    else
        timeline->bytes_for_pins -= bytes;
}

static void attach_fields(struct timeline *timeline, struct piece *piece, const struct attributes *attributes)
{
    encode_fields(timeline->fields, attributes, timeline->options.dictionary);
    piece->flags |= PIECE_FIELDS;
    piece->fields = (const uint8_t *)timeline->fields->str;
    piece->field_bytes = timeline->fields->len;
}

/* `piece` has its times, and any flags and values. `label` may be NO_ID. */
static void add(struct timeline *timeline, struct row_id row, uint32_t thread, uint32_t label,
                const struct attributes *attributes, struct piece *piece)
{
    struct rows *rows = &timeline->rows;
    struct series *series = thread < timeline->options.threads ? rows_find(rows, row) : NULL;
    if (!series) {
        timeline->left_out++;
        return;
    }
    timeline->first_ns = MIN(timeline->first_ns, piece->start_ns);
    timeline->last_ns = MAX(timeline->last_ns, piece->end_ns);
    piece->events = 1;
    piece->busy_ns = (uint64_t)piece->end_ns - (uint64_t)piece->start_ns;
    piece->look = label == NO_ID ? 0 : dictionary_look(timeline->options.dictionary, label, attributes);
    if (series_absorb(series, piece, &rows->grain))
        return;
    if (attributes && attributes->field_count && !rows->grain.is_bare)
        attach_fields(timeline, piece, attributes);
    if (piece->flags & PIECE_PINNED)
        charge_for_pin(timeline, piece);
    series_append(series, piece, &rows->grain);
    if (rows->grain.bytes >= timeline->check_at_bytes)
        keep_within_allowance(timeline);
}

static void add_at(struct timeline *timeline, struct row_id row, const struct point *point, struct piece *piece)
{
    piece->start_ns = point->time_ns;
    add(timeline, row, point->thread, point->label, point->attributes, piece);
}

static uint32_t process_of(const struct timeline *timeline, uint32_t thread)
{
    return model_thread(timeline->model, thread)->process;
}

static struct row_id row_of(const struct timeline *timeline, const struct instance *instance)
{
    const struct model *model = timeline->model;
    struct dictionary *dictionary = timeline->options.dictionary;
    if (instance_nests(instance))
        return (struct row_id){ ROW_SCOPES, instance->thread, instance->depth };
    uint32_t process = process_of(timeline, instance->thread);
    if (instance->kind == INSTANCE_RANGE) {
        const char *domain = model_domain(model, model_name(model, instance->name)->domain);
        return (struct row_id){ ROW_RANGES, process, dictionary_text(dictionary, domain) };
    }
    if (instance_track(instance) == NO_ID)
        return (struct row_id){ ROW_INTERVALS, instance->thread, 0 };
    return (struct row_id){ ROW_TRACK, process,
                            dictionary_name(dictionary, model_label(model, instance_track(instance))->name) };
}

static uint32_t ending_flags(bool is_open, bool is_clipped)
{
    return (is_open ? PIECE_OPEN | PIECE_PINNED : 0) | (is_clipped ? PIECE_CLIPPED : 0);
}

static bool is_among_slowest(const struct timeline *timeline, const struct instance *instance)
{
    const GPtrArray *calls = slowest_calls(timeline->options.slowest, instance->name);
    int64_t duration_ns = instance->end_ns - instance->start_ns;
    for (guint i = calls ? calls->len : 0; i-- > 0;) {
        const struct instance *slow = &((const struct slow_call *)g_ptr_array_index(calls, i))->instance;
        if (duration_ns < slow->end_ns - slow->start_ns)
            return false;
        if (instance->start_ns == slow->start_ns && instance->end_ns == slow->end_ns &&
            instance->thread == slow->thread)
            return true;
    }
    return false;
}

static void visit_end(void *context, struct instance *instance)
{
    struct timeline *timeline = context;
    struct piece piece = { .start_ns = instance->start_ns, .end_ns = instance->end_ns };
    piece.flags = ending_flags(instance->flags & INSTANCE_OPEN, instance->flags & INSTANCE_CLIPPED);
    if (instance->flags & INSTANCE_LOST)
        piece.flags |= PIECE_LOST;
    else if (is_among_slowest(timeline, instance))
        piece.flags |= PIECE_PINNED;
    timeline->events++;
    add(timeline, row_of(timeline, instance), instance->thread, instance->label, instance->attributes, &piece);
}

static void visit_mark(void *context, const struct point *mark)
{
    struct timeline *timeline = context;
    struct piece piece = { .end_ns = mark->time_ns };
    uint8_t *pinned = ARRAY_ITEM(timeline->pinned_marks, uint8_t, mark->name);
    if (*pinned < PINNED_MARKS) {
        ++*pinned;
        piece.flags = PIECE_PINNED;
    }
    timeline->events++;
    add_at(timeline, (struct row_id){ ROW_MARKS, mark->thread, 0 }, mark, &piece);
}

static void visit_counter(void *context, const struct counter_sample *sample)
{
    struct timeline *timeline = context;
    double value = sample->total;
    struct piece piece = { .end_ns = sample->at.time_ns, .last = value, .lowest = value, .highest = value };
    uint32_t name = dictionary_name(timeline->options.dictionary, sample->at.name);
    timeline->events += !sample->is_restated;
    add_at(timeline, (struct row_id){ ROW_COUNTER, process_of(timeline, sample->at.thread), name }, &sample->at,
           &piece);
}

static void visit_span(void *context, const struct span_life *span)
{
    struct timeline *timeline = context;
    struct piece piece = { .end_ns = span->closed_ns, .flags = ending_flags(span->is_open, span->is_clipped) };
    timeline->events++;
    add_at(timeline, (struct row_id){ ROW_SPANS, process_of(timeline, span->created.thread), 0 }, &span->created,
           &piece);
}

static void visit_lock(void *context, const struct lock_time *lock)
{
    struct timeline *timeline = context;
    struct piece piece = { .end_ns = lock->end_ns, .flags = ending_flags(lock->is_open, lock->is_clipped) };
    piece.flags |= lock->phase == LOCK_FAILED_WAIT ? PIECE_FAILED : 0;
    timeline->events++;
    add_at(timeline, (struct row_id){ lock->phase == LOCK_HOLD ? ROW_HOLDS : ROW_WAITS, lock->start.thread, 0 },
           &lock->start, &piece);
}

static void visit_stall(void *context, uint32_t thread, int64_t start_ns, int64_t end_ns)
{
    add(context, (struct row_id){ ROW_STALLS, thread, 0 }, thread, NO_ID, NULL,
        &(struct piece){ .start_ns = start_ns, .end_ns = end_ns });
}

struct timeline *timeline_of(struct selection *selection, const struct timeline_options *options, GError **error)
{
    size_t sure_bytes = options->allowance_bytes - options->dictionary_bytes;
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){
        .options = *options,
        .model = trace_model(selection->trace),
        .bytes_for_pins = sure_bytes / 4,
        .fields = g_string_new(NULL),
        .pinned_marks = g_array_new(FALSE, TRUE, sizeof(uint8_t)),
        .first_ns = INT64_MAX,
        .last_ns = INT64_MIN,
    };
    rows_init(&timeline->rows, sure_bytes / 8 * 3);
    struct visitor visitor = {
        .context = timeline,
        .end = visit_end,
        .mark = visit_mark,
        .counter = visit_counter,
        .span = visit_span,
        .lock = visit_lock,
        .stall = visit_stall,
        .reads_from_start = true,
    };
    if (!walk(selection, &visitor, error)) {
        timeline_free(timeline);
        return NULL;
    }
    keep_within_allowance(timeline);
    rows_finish(&timeline->rows);
    if (timeline->first_ns > timeline->last_ns)
        timeline->first_ns = timeline->last_ns = 0;
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    rows_clear(&timeline->rows);
    g_string_free(timeline->fields, TRUE);
    g_array_unref(timeline->pinned_marks);
    g_free(timeline);
}

bool timeline_is_thinned(const struct timeline *timeline)
{
    return timeline->rows.grain.ns || timeline->left_out;
}

void timeline_append(const struct timeline *timeline, json_writer *json)
{
    rows_append(&timeline->rows, json);
    json_integer(json, "from_ns", timeline->first_ns);
    json_integer(json, "to_ns", timeline->last_ns);
    json_integer(json, "events", (int64_t)timeline->events);
    json_integer(json, "events_left_out", (int64_t)timeline->left_out);
    json_integer(json, "grain_ns", timeline->rows.grain.ns);
}

void timeline_write(const struct timeline *timeline, FILE *out)
{
    rows_write(&timeline->rows, out);
}
