/* A visitor that adds each event to its row of the timeline.
 *
 * The allowance always holds: the number of rows is limited so that they fit when each is a single run. Pinned pieces
 * are limited to a share of their own, so that rows rarely have to be reduced that far. */
#include "tool/output/page/timeline.h"

#include "tool/analyze/causes/holders.h"
#include "tool/output/page/fields.h"
#include "tool/output/page/list.h"
#include "tool/output/page/rows.h"
#include "tool/output/page/samples.h"

enum {
    PINNED_MARKS = 3, /* the first of each name, so that a rare mark is not lost among common ones */
    PIN_BYTES = 32,   /* about what a pinned piece takes, with the run that it splits */
    CHECK_EVERY_BYTES = 256,
    LOOK_COUNT_BYTES = 12,
    NOTABLE_WAIT_SHARE = 100, /* a stretch that was off the CPU for less than one part in this is drawn as running */
};

/* What a thread has yet to add to its rows. */
struct pending_pieces {
    struct piece running; /* the stretch on the CPU that has not been broken yet; `events` is 0 if there is none */
    int64_t read_ns;      /* its latest reading, if `is_read` */
    bool is_read;
    /* Of its latest wait that met a holder: the contention that lasted longest. */
    struct contention contention;
    uint32_t holder_place;
    bool has_other_holders;
};

struct timeline {
    struct timeline_options options;
    struct model *model;
    struct rows rows;
    size_t check_at_bytes; /* the rows' size, at which to compare all with the allowance again */
    size_t bytes_for_pins;
    GString *fields;
    GArray *pinned_marks;            /* of uint8_t, by name */
    GArray *look_events;             /* of int64_t, by look */
    GArray *pending;                 /* of struct pending_pieces, by thread */
    struct whereabouts *whereabouts; /* NULL if no thread waits for a lock */
    int64_t first_ns;
    int64_t last_ns;
    uint64_t events;
    uint64_t left_out;
};

static void keep_within_allowance(struct timeline *timeline)
{
    size_t taken_bytes =
        dictionary_bytes(timeline->options.dictionary) + (size_t)timeline->look_events->len * LOOK_COUNT_BYTES;
    LAPSE_ASSERT(taken_bytes <= timeline->options.allowance_bytes);
    size_t allowance_bytes = timeline->options.allowance_bytes - taken_bytes;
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

/* Adds what happened from `at` until the piece's end. The piece has any flags and values, and the label may be NO_ID.
 */
static void add_noted(struct timeline *timeline, struct row_id row, const struct point *at, struct piece *piece,
                      const struct piece_note *note)
{
    struct rows *rows = &timeline->rows;
    struct dictionary *dictionary = timeline->options.dictionary;
    struct series *series = at->thread < timeline->options.threads ? rows_find(rows, row) : NULL;
    if (!series) {
        timeline->left_out += at->label != NO_ID;
        return;
    }
    piece->start_ns = at->time_ns;
    timeline->first_ns = MIN(timeline->first_ns, piece->start_ns);
    timeline->last_ns = MAX(timeline->last_ns, piece->end_ns);
    piece->events = 1;
    if (!(piece->flags & PIECE_PARTIAL))
        piece->busy_ns = (uint64_t)piece->end_ns - (uint64_t)piece->start_ns;
    if (at->label != NO_ID) {
        piece->look = dictionary_look(dictionary, at->label, at->attributes);
        ++*ARRAY_ITEM(timeline->look_events, int64_t, piece->look);
    }
    if (series_absorb(series, piece, &rows->grain))
        return;
    if (((at->attributes && at->attributes->field_count) || note->count) && !rows->grain.is_bare) {
        encode_fields(timeline->fields, at->attributes, note, dictionary);
        piece->flags |= PIECE_FIELDS;
        piece->fields = (const uint8_t *)timeline->fields->str;
        piece->field_bytes = timeline->fields->len;
    }
    if (piece->flags & PIECE_PINNED)
        charge_for_pin(timeline, piece);
    series_append(series, piece, &rows->grain);
    if (rows->grain.bytes >= timeline->check_at_bytes)
        keep_within_allowance(timeline);
}

static void add_at(struct timeline *timeline, struct row_id row, const struct point *at, struct piece *piece)
{
    static const struct piece_note none;
    add_noted(timeline, row, at, piece, &none);
}

/* Adds a stretch of a thread's time that is no event of the program's. */
static void add_stretch(struct timeline *timeline, enum row_kind kind, uint32_t thread, struct piece piece)
{
    add_at(timeline, (struct row_id){ kind, thread, 0 },
           &(struct point){ piece.start_ns, .label = NO_ID, .thread = thread }, &piece);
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

static void visit_begin(void *context, struct instance *instance)
{
    whereabouts_begin(((struct timeline *)context)->whereabouts, instance);
}

/* Most calls ran throughout, which takes no room to say. */
static void note_usage(const struct instance *instance, struct piece *piece, struct piece_note *note)
{
    if (!(instance->flags & INSTANCE_HAS_USAGE)) {
        piece->flags |= PIECE_NOT_ALL_CPU;
        return;
    }
    struct usage usage = instance_usage(instance, USAGE_WHOLE);
    if (usage.of[USAGE_CPU] == instance->end_ns - instance->start_ns && !usage.of[USAGE_PAGE_FAULTS])
        return;
    piece->flags |= PIECE_NOT_ALL_CPU;
    *note = (struct piece_note){ NOTE_USAGE, .count = instance->flags & INSTANCE_CPU_ONLY ? 1 : USAGE_PARTS };
    for (uint32_t part = 0; part < note->count; part++)
        note->numbers[part] = (uint64_t)usage.of[part];
}

static void visit_end(void *context, struct instance *instance)
{
    struct timeline *timeline = context;
    if (timeline->whereabouts)
        whereabouts_end(timeline->whereabouts, instance);
    struct piece piece = { .end_ns = instance->end_ns };
    piece.flags = ending_flags(instance->flags & INSTANCE_OPEN, instance->flags & INSTANCE_CLIPPED);
    if (instance->flags & INSTANCE_LOST)
        piece.flags |= PIECE_LOST;
    if (instance_has_ended(instance)) {
        duration_charts_add(timeline->options.charts, instance);
        piece.flags |= overview_refers_to(timeline->options.overview, instance) ? PIECE_PINNED : 0;
    }
    struct piece_note note = { 0 };
    if (timeline->options.overview->has_usage)
        note_usage(instance, &piece, &note);
    timeline->events++;
    struct point start = instance_start(instance);
    add_noted(timeline, row_of(timeline, instance), &start, &piece, &note);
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

static struct pending_pieces *pending_of(struct timeline *timeline, uint32_t thread)
{
    return ARRAY_ITEM(timeline->pending, struct pending_pieces, thread);
}

static bool is_of_wait(const struct contention *contention, const struct point *wait)
{
    return contention->end_ns > contention->start_ns && contention->wait.time_ns == wait->time_ns &&
           contention->wait.label == wait->label;
}

static void visit_contention(void *context, const struct contention *contention)
{
    struct timeline *timeline = context;
    struct pending_pieces *pending = pending_of(timeline, contention->wait.thread);
    const struct contention *longest = &pending->contention;
    bool is_first = !is_of_wait(longest, &contention->wait);
    pending->has_other_holders = !is_first && (pending->has_other_holders || longest->holder != contention->holder);
    if (is_first || contention->end_ns - contention->start_ns > longest->end_ns - longest->start_ns) {
        pending->contention = *contention;
        pending->holder_place = whereabouts_blame(timeline->whereabouts, contention).place;
    }
}

static struct piece_note note_holder(struct timeline *timeline, const struct point *wait)
{
    const struct pending_pieces *pending = pending_of(timeline, wait->thread);
    const struct contention *contention = &pending->contention;
    if (!is_of_wait(contention, wait))
        return (struct piece_note){ 0 };
    g_autoptr(GArray) path = whereabouts_path(timeline->whereabouts, pending->holder_place);
    uint32_t scope =
        path->len ? dictionary_name(timeline->options.dictionary, g_array_index(path, uint32_t, path->len - 1)) + 1 : 0;
    int64_t middle_ns = contention->start_ns + (contention->end_ns - contention->start_ns) / 2;
    return (struct piece_note){
        NOTE_HOLDER, 4, { contention->holder, (uint64_t)(middle_ns - wait->time_ns), scope, pending->has_other_holders }
    };
}

static void visit_lock(void *context, const struct lock_time *lock)
{
    struct timeline *timeline = context;
    struct piece piece = { .end_ns = lock->end_ns, .flags = ending_flags(lock->is_open, lock->is_clipped) };
    piece.flags |= lock->phase == LOCK_FAILED_WAIT ? PIECE_FAILED : 0;
    struct piece_note note = lock->phase == LOCK_HOLD ? (struct piece_note){ 0 } : note_holder(timeline, &lock->start);
    timeline->events++;
    add_noted(timeline, (struct row_id){ lock->phase == LOCK_HOLD ? ROW_HOLDS : ROW_WAITS, lock->start.thread, 0 },
              &lock->start, &piece, &note);
}

static void visit_flow_point(void *context, const struct flow_point *point)
{
    struct timeline *timeline = context;
    struct piece piece = { .end_ns = point->at.time_ns, .flags = ending_flags(false, point->is_clipped) };
    struct piece_note note = { NOTE_FLOW, 3, { point->id >> 32, (uint32_t)point->id, point->phase } };
    timeline->events += !point->is_clipped;
    add_noted(timeline, (struct row_id){ ROW_FLOWS, point->at.thread, 0 }, &point->at, &piece, &note);
}

static void visit_sample(void *context, const struct stack_sample *sample)
{
    struct timeline *timeline = context;
    uint32_t name = name_of_stack(timeline->model, sample->stack);
    struct point at = { sample->time_ns, model_add_label(timeline->model, name, NULL, 0, 0), name,
                        .thread = sample->thread };
    timeline->events++;
    add_at(timeline, (struct row_id){ ROW_SAMPLES, sample->thread, 0 }, &at, &(struct piece){ .end_ns = at.time_ns });
}

static void visit_stall(void *context, uint32_t thread, int64_t start_ns, int64_t end_ns)
{
    add_stretch(context, ROW_STALLS, thread, (struct piece){ .start_ns = start_ns, .end_ns = end_ns });
}

static void end_running(struct timeline *timeline, uint32_t thread)
{
    struct piece *running = &pending_of(timeline, thread)->running;
    if (running->events)
        add_stretch(timeline, ROW_CPU, thread, *running);
    running->events = 0;
}

static void add_usage(struct timeline *timeline, uint32_t thread, int64_t start_ns, int64_t end_ns,
                      const struct usage *usage)
{
    if (end_ns <= start_ns)
        return;
    struct piece *running = &pending_of(timeline, thread)->running;
    int64_t notable_ns = (end_ns - start_ns) / NOTABLE_WAIT_SHARE;
    bool has_waited = usage->of[USAGE_BLOCKED] > notable_ns || usage->of[USAGE_PREEMPTED] > notable_ns;
    if (has_waited || running->end_ns != start_ns)
        end_running(timeline, thread);
    if (!has_waited) {
        *running = (struct piece){ running->events ? running->start_ns : start_ns, end_ns, .events = 1 };
        return;
    }
    static const enum row_kind rows[] = {
        [USAGE_CPU] = ROW_CPU, [USAGE_BLOCKED] = ROW_BLOCKED, [USAGE_PREEMPTED] = ROW_PREEMPTED
    };
    for (size_t part = 0; part < G_N_ELEMENTS(rows); part++)
        if (usage->of[part] > notable_ns)
            add_stretch(
                timeline, rows[part], thread,
                (struct piece){ start_ns, end_ns, .busy_ns = (uint64_t)usage->of[part], .flags = PIECE_PARTIAL });
}

/* The waits lie in the reading's gap, as far as they fit. From the reading before up to those, the thread ran. */
static void visit_reading(void *context, uint32_t thread, int64_t time_ns, const struct reading *reading)
{
    struct timeline *timeline = context;
    struct pending_pieces *pending = pending_of(timeline, thread);
    int64_t read_ns = pending->is_read ? MIN(pending->read_ns, time_ns) : time_ns - reading->gap_ns;
    pending->read_ns = time_ns;
    pending->is_read = reading->form != LAPSE_READING_REFUSED;
    if (!pending->is_read)
        return;
    int64_t length_ns = MAX(reading->gap_ns, add_durations(reading->blocked_ns, reading->preempted_ns));
    int64_t start_ns = time_ns - MIN(length_ns, time_ns - read_ns);
    struct usage waits = { .of = { [USAGE_BLOCKED] = reading->blocked_ns, [USAGE_PREEMPTED] = reading->preempted_ns } };
    waits = usage_fitted(waits, time_ns - start_ns);
    if (!gaps_meet(&model_thread(timeline->model, thread)->losses, read_ns, start_ns) &&
        !gaps_meet(&model_process(timeline->model, process_of(timeline, thread))->pauses, read_ns, start_ns))
        add_usage(timeline, thread, read_ns, start_ns, &(struct usage){ 0 });
    add_usage(timeline, thread, start_ns, time_ns, &waits);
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
        .look_events = g_array_new(FALSE, TRUE, sizeof(int64_t)),
        .pending = g_array_new(FALSE, TRUE, sizeof(struct pending_pieces)),
        .whereabouts = options->overview->has_waits ? whereabouts_new() : NULL,
        .first_ns = INT64_MAX,
        .last_ns = INT64_MIN,
    };
    rows_init(&timeline->rows, sure_bytes / 8 * 3);
    struct visitor visitor = {
        .context = timeline,
        .begin = timeline->whereabouts ? visit_begin : NULL,
        .end = visit_end,
        .mark = visit_mark,
        .counter = visit_counter,
        .span = visit_span,
        .lock = visit_lock,
        .contention = timeline->whereabouts ? visit_contention : NULL,
        .flow_point = selection->has_flows ? visit_flow_point : NULL,
        .sample = visit_sample,
        .stall = visit_stall,
        .reading = visit_reading,
        .reads_from_start = true,
    };
    if (!walk(selection, &visitor, error)) {
        timeline_free(timeline);
        return NULL;
    }
    for (uint32_t thread = 0; thread < timeline->pending->len; thread++)
        end_running(timeline, thread);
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
    g_array_unref(timeline->look_events);
    g_array_unref(timeline->pending);
    g_clear_pointer(&timeline->whereabouts, whereabouts_free);
    g_free(timeline);
}

bool timeline_is_thinned(const struct timeline *timeline)
{
    return timeline->rows.grain.ns || timeline->left_out;
}

void timeline_append(const struct timeline *timeline, json_writer *json)
{
    rows_append(&timeline->rows, json);
    json_open(json, "look_events", '[');
    write_numbers(json, (const int64_t *)(const void *)timeline->look_events->data, timeline->look_events->len);
    json_close(json, ']');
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
