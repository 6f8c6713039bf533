/* Perfetto's protobuf format. Async slices share tracks of their name, one at a time on each. Annotations with the keys
 * of dialect.h carry what reading it back needs. */
#include "tool/output/export/export.h"
#include "tool/output/export/perfetto_samples.h"
#include "tool/output/export/slices.h"
#include "tool/output/labels.h"
#include "tool/read/import/dialect.h"
#include "tool/read/keys.h"
#include "tool/read/perfetto/clocks.h"

#include <perfetto.pb-c.h>

enum { TRACKS_TRIED = 16 };

struct shared_track {
    uint64_t id;
    int64_t free_from_ns;
};

/* The tracks of one name in one process. */
struct track_pool {
    uint64_t process_and_name;
    GArray *tracks;
    guint next;
    uint64_t counter_track;
};

struct perfetto {
    FILE *out;
    const struct model *model;
    uint64_t last_track;
    const int32_t *pids; /* by process */
    const int32_t *tids; /* by thread */
    GHashTable *pools;
    GHashTable *starters;   /* by id: the thread on which an open async slice began */
    GArray *clock_tracks;   /* of uint64_t, by thread: the track of its CPU time, or 0 */
    GPtrArray *annotations; /* of the next event */
    GPtrArray *scratch;     /* what the next packet points to */
    GByteArray *bytes;
    struct perfetto_samples *samples;
    bool has_failed;
};

static void free_pool(void *item)
{
    g_array_unref(((struct track_pool *)item)->tracks);
    g_free(item);
}

static void *scratch(struct perfetto *perfetto, void *memory)
{
    g_ptr_array_add(perfetto->scratch, memory);
    return memory;
}

static char *utf8(struct perfetto *perfetto, const char *text)
{
    return g_utf8_validate(text, -1, NULL) ? (char *)text : scratch(perfetto, g_utf8_make_valid(text, -1));
}

static void write_packet(struct perfetto *perfetto, Perfetto__Packet *packet)
{
    Perfetto__Trace trace = PERFETTO__TRACE__INIT;
    packet->has_sequence = true;
    packet->sequence = 1;
    trace.n_packets = 1;
    trace.packets = &packet;
    GByteArray *bytes = g_byte_array_set_size(perfetto->bytes, (guint)perfetto__trace__get_packed_size(&trace));
    perfetto__trace__pack(&trace, bytes->data);
    perfetto->has_failed |= fwrite(bytes->data, 1, bytes->len, perfetto->out) < bytes->len;
    g_ptr_array_set_size(perfetto->scratch, 0);
    g_ptr_array_set_size(perfetto->annotations, 0);
}

static uint64_t add_track(struct perfetto *perfetto, Perfetto__Track *track)
{
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    track->has_id = true;
    track->id = ++perfetto->last_track;
    packet.track = track;
    write_packet(perfetto, &packet);
    return track->id;
}

/* Processes have the first ids, and threads the next. */
static uint64_t thread_track(const struct perfetto *perfetto, uint32_t thread)
{
    return (uint64_t)perfetto->model->processes->len + thread + 1;
}

static struct track_pool *pool_of(struct perfetto *perfetto, uint32_t thread, uint32_t name)
{
    uint64_t key = key_of_pair(model_thread(perfetto->model, thread)->process, name);
    struct track_pool *pool = keyed_table_ensure(perfetto->pools, key, sizeof *pool);
    if (!pool->tracks)
        pool->tracks = g_array_new(false, false, sizeof(struct shared_track));
    return pool;
}

static uint64_t add_named_track(struct perfetto *perfetto, const struct track_pool *pool, Perfetto__Counter *counter)
{
    g_autoptr(GString) title = g_string_new(NULL);
    append_name(title, perfetto->model, (uint32_t)pool->process_and_name);
    Perfetto__Track track = PERFETTO__TRACK__INIT;
    track.title_case = PERFETTO__TRACK__TITLE_NAME;
    track.name = utf8(perfetto, title->str);
    track.has_parent = true;
    track.parent = (pool->process_and_name >> 32) + 1;
    track.counter = counter;
    return add_track(perfetto, &track);
}

static uint64_t claim_track(struct perfetto *perfetto, const struct slice *slice)
{
    struct track_pool *pool = pool_of(perfetto, slice->thread, model_label(perfetto->model, slice->track_label)->name);
    int64_t end_ns = slice->flags == INSTANCE_OPEN ? INT64_MAX : slice->end_ns;
    for (guint tries = MIN(pool->tracks->len, TRACKS_TRIED); tries--;
         pool->next = (pool->next + 1) % pool->tracks->len) {
        struct shared_track *track = &g_array_index(pool->tracks, struct shared_track, pool->next);
        if (track->free_from_ns <= slice->start_ns) {
            track->free_from_ns = end_ns;
            return track->id;
        }
    }
    struct shared_track added = { add_named_track(perfetto, pool, NULL), end_ns };
    g_array_append_val(pool->tracks, added);
    return added.id;
}

static Perfetto__Annotation *annotation_of(struct perfetto *perfetto, const struct lapse_value *value)
{
    Perfetto__Annotation *annotation = scratch(perfetto, g_new(Perfetto__Annotation, 1));
    perfetto__annotation__init(annotation);
    if (value->type == LAPSE_TYPE_STRING) {
        annotation->value_case = PERFETTO__ANNOTATION__VALUE_TEXT;
        annotation->text = utf8(perfetto, value->as.string);
    } else if (value->type == LAPSE_TYPE_F64 || value->type == LAPSE_TYPE_F32) {
        annotation->value_case = PERFETTO__ANNOTATION__VALUE_REAL;
        annotation->real = value->as.f64;
    } else if (value->type == LAPSE_TYPE_BOOL) {
        annotation->value_case = PERFETTO__ANNOTATION__VALUE_TRUTH;
        annotation->truth = value->as.u64 != 0;
    } else if (value->type == LAPSE_TYPE_U64 && value->as.i64 < 0) {
        annotation->value_case = PERFETTO__ANNOTATION__VALUE_NATURAL;
        annotation->natural = value->as.u64;
    } else if (value->type) {
        annotation->value_case = PERFETTO__ANNOTATION__VALUE_INTEGER;
        annotation->integer = value->as.i64;
    }
    return annotation;
}

static void annotate(struct perfetto *perfetto, const char *key, struct lapse_value value)
{
    Perfetto__Annotation *annotation = annotation_of(perfetto, &value);
    annotation->name = (char *)key;
    g_ptr_array_add(perfetto->annotations, annotation);
}

static void annotate_text(struct perfetto *perfetto, const char *key, const char *text)
{
    annotate(perfetto, key, (struct lapse_value){ LAPSE_TYPE_STRING, .as.string = text });
}

/* For an event on a track of its process. */
static void annotate_thread(struct perfetto *perfetto, uint32_t thread)
{
    annotate_text(perfetto, DIALECT_TID, scratch(perfetto, g_strdup_printf("%d", perfetto->tids[thread])));
}

static ProtobufCBinaryData packed(struct perfetto *perfetto, const Perfetto__Annotation *annotation)
{
    uint8_t *bytes = scratch(perfetto, g_malloc(perfetto__annotation__get_packed_size(annotation) + 1));
    return (ProtobufCBinaryData){ perfetto__annotation__pack(annotation, bytes), bytes };
}

/* The values of a repeated key form an array. */
static void annotate_key(struct perfetto *perfetto, const struct attributes *attributes, uint32_t first)
{
    const struct lapse_field *fields = attributes->fields;
    const char *key = utf8(perfetto, fields[first].key);
    uint32_t count = 0;
    for (uint32_t i = first; i < attributes->field_count; i++)
        count += fields[i].key == fields[first].key;
    if (g_str_has_prefix(key, DIALECT_PREFIX))
        key = scratch(perfetto, g_strconcat(DIALECT_FIELD, key, NULL));
    annotate(perfetto, key, count == 1 ? fields[first].value : (struct lapse_value){ 0 });
    if (count == 1)
        return;
    Perfetto__Annotation *array = perfetto->annotations->pdata[perfetto->annotations->len - 1];
    array->items = scratch(perfetto, g_new(ProtobufCBinaryData, count));
    for (uint32_t i = first; i < attributes->field_count; i++)
        if (fields[i].key == fields[first].key)
            array->items[array->n_items++] = packed(perfetto, annotation_of(perfetto, &fields[i].value));
}

static void annotate_attributes(struct perfetto *perfetto, const struct attributes *attributes)
{
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++)
        if (is_first_of_its_key(attributes, i))
            annotate_key(perfetto, attributes, i);
    if (attributes && attributes->color)
        annotate_text(perfetto, DIALECT_COLOR, scratch(perfetto, g_strdup_printf("#%08x", attributes->color)));
}

/* With the annotations that were added since the last packet. */
static void write_event(struct perfetto *perfetto, Perfetto__Event *event, uint64_t track, int64_t time_ns)
{
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    packet.has_time = true;
    packet.time = (uint64_t)time_ns;
    packet.event = event;
    event->has_type = !event->legacy;
    event->has_track = track != 0;
    event->track = track;
    event->annotations = (Perfetto__Annotation **)perfetto->annotations->pdata;
    event->n_annotations = perfetto->annotations->len;
    write_packet(perfetto, &packet);
}

/* Gives an edge of a slice its thread time. Describing the track takes a packet, so this precedes any annotation. */
static void add_clock(struct perfetto *perfetto, Perfetto__Event *event, const struct slice *slice)
{
    enum { COUNTER_THREAD_TIME_NS = 1 };
    if (!slice->has_clock)
        return;
    LAPSE_ASSERT(!perfetto->annotations->len);
    uint64_t *id = ARRAY_ITEM(perfetto->clock_tracks, uint64_t, slice->thread);
    if (!*id) {
        Perfetto__Counter counter = PERFETTO__COUNTER__INIT;
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        counter.has_builtin_type = track.has_parent = true;
        counter.builtin_type = COUNTER_THREAD_TIME_NS;
        track.parent = thread_track(perfetto, slice->thread);
        track.counter = &counter;
        *id = add_track(perfetto, &track);
    }
    event->n_extra_integers = event->n_extra_integer_tracks = 1;
    event->extra_integers = (int64_t *)&slice->clock_ns;
    event->extra_integer_tracks = id;
}

static void name_event(struct perfetto *perfetto, Perfetto__Event *event, const struct name *name)
{
    event->name = utf8(perfetto, name->text);
    if (name->domain)
        annotate_text(perfetto, DIALECT_DOMAIN, model_domain(perfetto->model, name->domain));
}

static void write_opening(struct perfetto *perfetto, const struct slice *slice, Perfetto__Event__Type type,
                          uint64_t track, Perfetto__Legacy *flow)
{
    const struct label *label = model_label(perfetto->model, slice->label);
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    Perfetto__Site site = PERFETTO__SITE__INIT;
    add_clock(perfetto, &event, slice);
    char *category =
        slice->attributes && slice->attributes->category ? utf8(perfetto, slice->attributes->category) : NULL;
    event.type = type;
    event.legacy = flow;
    event.categories = &category;
    event.n_categories = category != NULL;
    site.file = utf8(perfetto, label->file);
    site.has_line = true;
    site.line = label->line;
    event.site = *label->file ? &site : NULL;
    name_event(perfetto, &event, model_name(perfetto->model, label->name));
    if (slice->kind)
        annotate_text(perfetto, DIALECT_KIND, slice->kind);
    if (slice->is_crossing)
        annotate_text(perfetto, DIALECT_CROSSES, "true");
    if (slice->track_label != slice->label)
        annotate_text(perfetto, DIALECT_TRACK, name_of_label(perfetto->model, slice->track_label)->text);
    annotate_attributes(perfetto, slice->attributes);
    write_event(perfetto, &event, track, slice->start_ns);
}

/* An async slice is written whole at its end, when it is known which track is free for it. */
static void write_begin(void *context, const struct slice *slice)
{
    struct perfetto *perfetto = context;
    if (slice->id)
        g_hash_table_insert(perfetto->starters, GSIZE_TO_POINTER(slice->id), GUINT_TO_POINTER(slice->thread));
    else
        write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__BEGIN, thread_track(perfetto, slice->thread), NULL);
}

static void write_end(void *context, const struct slice *slice)
{
    struct perfetto *perfetto = context;
    uint64_t track = slice->id ? claim_track(perfetto, slice) : thread_track(perfetto, slice->thread);
    void *starter;
    if (g_hash_table_steal_extended(perfetto->starters, GSIZE_TO_POINTER(slice->id), NULL, &starter)) {
        annotate_thread(perfetto, GPOINTER_TO_UINT(starter));
        write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__BEGIN, track, NULL);
    }
    if (slice->flags == INSTANCE_OPEN)
        return;
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    event.type = PERFETTO__EVENT__TYPE__END;
    add_clock(perfetto, &event, slice);
    if (slice->id)
        annotate_thread(perfetto, slice->thread);
    else if (slice->is_amended)
        annotate_attributes(perfetto, slice->attributes);
    if (slice->flags)
        annotate_text(perfetto, slice->flags & INSTANCE_LOST ? DIALECT_LOST : DIALECT_OPEN, "true");
    if (slice->clipping)
        annotate_text(perfetto, slice->clipping, "true");
    write_event(perfetto, &event, track, slice->end_ns);
}

static void write_instant(void *perfetto, const struct slice *slice)
{
    write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__INSTANT, thread_track(perfetto, slice->thread), NULL);
}

/* A TrackEvent's `flow_ids` would have to be known at a slice's begin or end. This form binds from within it. */
static void write_flow(void *perfetto, const struct slice *slice, const struct flow_point *point)
{
    Perfetto__Legacy flow = PERFETTO__LEGACY__INIT;
    flow.has_phase = flow.has_binds_to_enclosing = true;
    flow.identity_case = PERFETTO__LEGACY__IDENTITY_ID;
    flow.phase = (unsigned char)FLOW_PHASES[point->phase];
    flow.id = point->id;
    flow.binds_to_enclosing = !point->is_in_next_scope;
    write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__INSTANT, thread_track(perfetto, slice->thread), &flow);
}

static void write_counter(void *context, const struct counter_sample *sample)
{
    struct perfetto *perfetto = context;
    struct track_pool *pool = pool_of(perfetto, sample->at.thread, sample->at.name);
    if (!pool->counter_track)
        pool->counter_track = add_named_track(perfetto, pool, &(Perfetto__Counter)PERFETTO__COUNTER__INIT);
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    event.type = PERFETTO__EVENT__TYPE__COUNTER;
    event.has_value = true;
    event.value = sample->total;
    name_event(perfetto, &event, model_name(perfetto->model, sample->at.name));
    annotate_thread(perfetto, sample->at.thread);
    if (sample->is_restated)
        annotate_text(perfetto, DIALECT_CARRIED, "true");
    else if (sample->is_delta)
        annotate(perfetto, DIALECT_DELTA, (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = sample->amount });
    write_event(perfetto, &event, pool->counter_track, sample->at.time_ns);
}

static void write_sample(void *context, const struct stack_sample *sample)
{
    struct perfetto *perfetto = context;
    perfetto_samples_add(perfetto->samples, sample,
                         perfetto->pids[model_thread(perfetto->model, sample->thread)->process],
                         perfetto->tids[sample->thread]);
}

/* An "M" event of the Trace Event format, which Perfetto doesn't draw. */
static void write_metadata(struct perfetto *perfetto, const char *name, uint64_t track)
{
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    Perfetto__Legacy legacy = PERFETTO__LEGACY__INIT;
    legacy.has_phase = true;
    legacy.phase = 'M';
    event.legacy = &legacy;
    event.name = (char *)name;
    write_event(perfetto, &event, track, 0);
}

static void write_gap(void *perfetto, const struct selected_gap *gap)
{
    annotate_text(perfetto, "kind", gap->is_loss ? "loss" : "pause");
    if (gap->start_ns != INT64_MIN)
        annotate(perfetto, "start_ns", (struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = gap->start_ns });
    if (gap->end_ns != INT64_MAX)
        annotate(perfetto, "end_ns", (struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = gap->end_ns });
    write_metadata(perfetto, DIALECT_GAP,
                   gap->thread == NO_ID ? (uint64_t)gap->process + 1 : thread_track(perfetto, gap->thread));
}

/* The counts of problems, and the ranks. */
static void write_facts(struct perfetto *perfetto)
{
    const struct model *model = perfetto->model;
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        if (model->problems[problem] && problem != PROBLEM_OPEN_SCOPES)
            annotate(perfetto, problem_key(problem),
                     (struct lapse_value){ .type = LAPSE_TYPE_U64, .as.u64 = model->problems[problem] });
    write_metadata(perfetto, DIALECT_PROBLEMS, model->threads->len ? thread_track(perfetto, 0) : 0);
    for (uint32_t thread = 0; thread < model->threads->len; thread++) {
        int64_t rank = model_process(model, model_thread(model, thread)->process)->rank;
        if (rank < 0)
            continue;
        annotate(perfetto, DIALECT_RANK, (struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = rank });
        write_metadata(perfetto, DIALECT_RANK, thread_track(perfetto, thread));
    }
}

static void write_wall_clock(struct perfetto *perfetto, int64_t wall_ns)
{
    Perfetto__Snapshot__Reading own = PERFETTO__SNAPSHOT__READING__INIT;
    own.has_clock = own.has_time = true;
    own.clock = PERFETTO_CLOCK_BOOTTIME;
    Perfetto__Snapshot__Reading wall = own;
    wall.clock = PERFETTO_CLOCK_REALTIME;
    wall.time = (uint64_t)wall_ns;
    Perfetto__Snapshot snapshot = PERFETTO__SNAPSHOT__INIT;
    snapshot.readings = (Perfetto__Snapshot__Reading *[]){ &own, &wall };
    snapshot.n_readings = 2;
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    packet.snapshot = &snapshot;
    write_packet(perfetto, &packet);
}

static void start(void *context, const struct slice_ids *ids)
{
    struct perfetto *perfetto = context;
    const struct model *model = perfetto->model;
    perfetto->pids = ids->pids;
    perfetto->tids = ids->tids;
    if (ids->wall_ns)
        write_wall_clock(perfetto, ids->wall_ns);
    for (uint32_t id = 0; id < model->processes->len; id++) {
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        Perfetto__Process process = PERFETTO__PROCESS__INIT;
        process.has_pid = true;
        process.pid = ids->pids[id];
        process.name = utf8(perfetto, scratch(perfetto, process_title(model_process(model, id))));
        track.process = &process;
        add_track(perfetto, &track);
    }
    for (uint32_t id = 0; id < model->threads->len; id++) {
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        Perfetto__Thread thread = PERFETTO__THREAD__INIT;
        thread.has_pid = thread.has_tid = true;
        thread.pid = ids->pids[model_thread(model, id)->process];
        thread.tid = ids->tids[id];
        thread.name = utf8(perfetto, thread_title(model_thread(model, id)));
        track.thread = &thread;
        add_track(perfetto, &track);
    }
    write_facts(perfetto);
}

bool export_perfetto(struct export *export, GError **error)
{
    g_autoptr(GHashTable) pools = keyed_table_new(free_pool);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GHashTable) starters = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) annotations = g_ptr_array_new();
    g_autoptr(GArray) clock_tracks = g_array_new(false, true, sizeof(uint64_t));
    struct perfetto perfetto = { .out = export->out,
                                 .model = trace_model(export->selection->trace),
                                 .pools = pools,
                                 .starters = starters,
                                 .clock_tracks = clock_tracks,
                                 .annotations = annotations,
                                 .scratch = memory,
                                 .bytes = bytes };
    struct slice_writer writer = { &perfetto,  start,         write_begin,          write_end, write_instant,
                                   write_flow, write_counter, &perfetto.has_failed, write_gap, write_sample };
    perfetto.samples = perfetto_samples_new(export->out, perfetto.model);
    bool is_done = slices_write(export->selection, &writer, error);
    perfetto_samples_free(perfetto.samples);
    return is_done;
}
