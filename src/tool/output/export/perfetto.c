/* Perfetto's protobuf format. Async slices share tracks of their name, one at a time on each. */
#include "tool/output/export/export.h"
#include "tool/output/export/slices.h"
#include "tool/output/labels.h"
#include "tool/read/import/dialect.h"
#include "tool/read/keys.h"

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
    GHashTable *pools;
    GPtrArray *scratch; /* what the next packet points to */
    GByteArray *bytes;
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
    packet->sequence = 1;
    trace.n_packets = 1;
    trace.packets = &packet;
    GByteArray *bytes = g_byte_array_set_size(perfetto->bytes, (guint)perfetto__trace__get_packed_size(&trace));
    perfetto__trace__pack(&trace, bytes->data);
    perfetto->has_failed |= fwrite(bytes->data, 1, bytes->len, perfetto->out) < bytes->len;
    g_ptr_array_set_size(perfetto->scratch, 0);
}

static uint64_t add_track(struct perfetto *perfetto, Perfetto__Track *track)
{
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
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

static void start(void *context, const struct slice_ids *ids)
{
    struct perfetto *perfetto = context;
    const struct model *model = perfetto->model;
    for (uint32_t id = 0; id < model->processes->len; id++) {
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        Perfetto__Process process = PERFETTO__PROCESS__INIT;
        process.pid = ids->pids[id];
        process.name = utf8(perfetto, scratch(perfetto, process_title(model_process(model, id))));
        track.process = &process;
        add_track(perfetto, &track);
    }
    for (uint32_t id = 0; id < model->threads->len; id++) {
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        Perfetto__Thread thread = PERFETTO__THREAD__INIT;
        thread.pid = ids->pids[model_thread(model, id)->process];
        thread.tid = ids->tids[id];
        thread.name = utf8(perfetto, thread_title(model_thread(model, id)));
        track.thread = &thread;
        add_track(perfetto, &track);
    }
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

static void annotate_text(struct perfetto *perfetto, Perfetto__Event *event, const char *key, const char *text)
{
    Perfetto__Annotation *annotation =
        annotation_of(perfetto, &(struct lapse_value){ LAPSE_TYPE_STRING, .as.string = text });
    annotation->name = (char *)key;
    event->annotations[event->n_annotations++] = annotation;
}

/* The values of a repeated key form an array. */
static Perfetto__Annotation *annotation_of_key(struct perfetto *perfetto, const struct attributes *attributes,
                                               uint32_t first)
{
    const struct lapse_field *fields = attributes->fields;
    Perfetto__Annotation *array = annotation_of(perfetto, &(struct lapse_value){ 0 });
    array->items = scratch(perfetto, g_new(Perfetto__Annotation *, attributes->field_count - first));
    for (uint32_t i = first; i < attributes->field_count; i++)
        if (fields[i].key == fields[first].key)
            array->items[array->n_items++] = annotation_of(perfetto, &fields[i].value);
    Perfetto__Annotation *annotation = array->n_items == 1 ? array->items[0] : array;
    annotation->name = utf8(perfetto, fields[first].key);
    return annotation;
}

static void annotate(struct perfetto *perfetto, Perfetto__Event *event, const struct slice *slice, bool has_fields)
{
    enum { OWN_ANNOTATIONS = 4 };
    const struct attributes *attributes = has_fields ? slice->attributes : NULL;
    uint32_t domain = name_of_label(perfetto->model, slice->label)->domain;
    bool is_end = event->type == PERFETTO__EVENT__TYPE__END;
    uint32_t count = attributes ? attributes->field_count : 0;
    if (!attributes && (is_end ? !slice->flags : !domain && !slice->kind))
        return;
    event->annotations = scratch(perfetto, g_new(Perfetto__Annotation *, count + OWN_ANNOTATIONS));
    for (uint32_t i = 0; i < count; i++)
        if (is_first_of_its_key(attributes, i))
            event->annotations[event->n_annotations++] = annotation_of_key(perfetto, attributes, i);
    if (is_end && slice->flags)
        annotate_text(perfetto, event, slice->flags & INSTANCE_LOST ? DIALECT_LOST : DIALECT_OPEN, "true");
    if (!is_end && domain)
        annotate_text(perfetto, event, DIALECT_DOMAIN, model_domain(perfetto->model, domain));
    if (!is_end && slice->kind)
        annotate_text(perfetto, event, DIALECT_KIND, slice->kind);
    if (!is_end && attributes && attributes->color)
        annotate_text(perfetto, event, DIALECT_COLOR, scratch(perfetto, g_strdup_printf("#%08x", attributes->color)));
}

static void write_event(struct perfetto *perfetto, Perfetto__Event *event, int64_t time_ns)
{
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    packet.has_time_ns = true;
    packet.time_ns = (uint64_t)time_ns;
    packet.event = event;
    event->has_type = !event->flow;
    write_packet(perfetto, &packet);
}

static void write_opening(struct perfetto *perfetto, const struct slice *slice, Perfetto__Event__Type type,
                          uint64_t track, Perfetto__Flow *flow)
{
    const struct label *label = model_label(perfetto->model, slice->label);
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    Perfetto__Site site = PERFETTO__SITE__INIT;
    char *category =
        slice->attributes && slice->attributes->category ? utf8(perfetto, slice->attributes->category) : NULL;
    event.type = type;
    event.track = track;
    event.flow = flow;
    event.name = utf8(perfetto, model_name(perfetto->model, label->name)->text);
    event.categories = &category;
    event.n_categories = category != NULL;
    site.file = utf8(perfetto, label->file);
    site.has_line = true;
    site.line = label->line;
    event.site = *label->file ? &site : NULL;
    annotate(perfetto, &event, slice, true);
    write_event(perfetto, &event, slice->start_ns);
}

/* An async slice is written whole at its end, when it is known which track is free for it. */
static void write_begin(void *perfetto, const struct slice *slice)
{
    if (!slice->id)
        write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__BEGIN, thread_track(perfetto, slice->thread), NULL);
}

static void write_end(void *perfetto, const struct slice *slice)
{
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    event.type = PERFETTO__EVENT__TYPE__END;
    event.track = slice->id ? claim_track(perfetto, slice) : thread_track(perfetto, slice->thread);
    if (slice->id)
        write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__BEGIN, event.track, NULL);
    if (slice->flags == INSTANCE_OPEN)
        return;
    annotate(perfetto, &event, slice, slice->is_amended && !slice->id);
    write_event(perfetto, &event, slice->end_ns);
}

static void write_instant(void *perfetto, const struct slice *slice)
{
    write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__INSTANT, thread_track(perfetto, slice->thread), NULL);
}

/* A TrackEvent's `flow_ids` would have to be known at a slice's begin or end. This form binds from within it. */
static void write_flow(void *perfetto, const struct slice *slice, const struct flow_point *point)
{
    Perfetto__Flow flow = PERFETTO__FLOW__INIT;
    flow.phase = (unsigned char)FLOW_PHASES[point->phase];
    flow.id = point->id;
    flow.binds_to_enclosing = !point->is_in_next_scope;
    write_opening(perfetto, slice, PERFETTO__EVENT__TYPE__INSTANT, thread_track(perfetto, slice->thread), &flow);
}

static void write_counter(void *perfetto, const struct counter_sample *sample)
{
    struct track_pool *pool = pool_of(perfetto, sample->at.thread, sample->at.name);
    if (!pool->counter_track)
        pool->counter_track = add_named_track(perfetto, pool, &(Perfetto__Counter)PERFETTO__COUNTER__INIT);
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    event.type = PERFETTO__EVENT__TYPE__COUNTER;
    event.track = pool->counter_track;
    event.has_value = true;
    event.value = sample->total;
    write_event(perfetto, &event, sample->at.time_ns);
}

bool export_perfetto(struct export *export, GError **error)
{
    g_autoptr(GHashTable) pools = keyed_table_new(free_pool);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct perfetto perfetto = { export->out, trace_model(export->selection->trace), 0, pools, memory, bytes, false };
    struct slice_writer writer = { &perfetto,     start,      write_begin,   write_end,
                                   write_instant, write_flow, write_counter, &perfetto.has_failed };
    return slices_write(export->selection, &writer, error);
}
