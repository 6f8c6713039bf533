/* Writes what a walk shows as a native trace: a stream for each process, whose ticks are nanoseconds, and a lane for
 * each thread. A lane's time never goes back, and the walk gives spans and locks only once they are over, so those are
 * left out. A span's turns stay, as scopes with its fields. */
#include "tool/analyze/selected_gaps.h"
#include "tool/output/export/export.h"
#include "tool/output/export/native_samples.h"
#include "tool/output/export/open_scopes.h"
#include "tool/output/export/packer.h"

#include <string.h>

enum { BLOCK_BYTES = 128 << 10, FIRST_LABEL = LAPSE_KEY_INLINE + 1 };

struct out_stream {
    uint64_t id;
    GByteArray *entries;
    uint64_t definition_blocks;
    GHashTable *labels;     /* the model's ids of those that it has defined */
    GHashTable *categories; /* likewise, each as domain << 32 | number */
    bool is_declared[LAPSE_RECORD_KIND_END];
};

struct out_lane {
    uint32_t thread;
    struct out_stream *stream;
    struct lapse_block header;
    GByteArray *records; /* NULL between blocks */
    uint64_t finished;
    struct open_scopes stack;
    guint left_open;      /* scopes that never end: the file has them above those of `stack` */
    uint64_t open_ranges; /* of those that began here */
};

/* A thread's readings are left out while it has nothing open. An empty one then comes before its next begin. */
enum lane_readings { READINGS_NONE, READINGS_LEFT_OUT, READINGS_WRITTEN };

struct rewriter {
    struct export *export;
    const struct model *model;
    struct packer *packer;
    GPtrArray *streams;
    GPtrArray *lanes;
    GHashTable *category_numbers;
    uint64_t serial;
    uint64_t cut_texts;
    GArray *readings;        /* of enum lane_readings, by thread */
    uint64_t refusals;       /* the readings that were written as refused */
    uint64_t first_birth_id; /* the others follow, in the order of the processes */
    struct native_samples *samples;
};

static void flush_entries(struct rewriter *rewriter, struct out_stream *stream)
{
    struct lapse_block header = { .kind = LAPSE_BLOCK_DEFINITIONS,
                                  .stream = stream->id,
                                  .length = stream->entries->len,
                                  .sequence = stream->definition_blocks++ };
    packer_add(rewriter->packer, &header, stream->entries->data);
    g_byte_array_set_size(stream->entries, 0);
}

static struct out_stream *stream_of(struct rewriter *rewriter, uint32_t thread)
{
    uint32_t process = model_thread(rewriter->model, thread)->process;
    if (process >= rewriter->streams->len)
        g_ptr_array_set_size(rewriter->streams, (gint)process + 1);
    struct out_stream **stream = (struct out_stream **)&rewriter->streams->pdata[process];
    if (!*stream) {
        *stream = g_new(struct out_stream, 1);
        **stream = (struct out_stream){
            random_id(), g_byte_array_new(), 0, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), { false }
        };
    }
    if ((*stream)->entries->len >= BLOCK_BYTES)
        flush_entries(rewriter, *stream);
    return *stream;
}

static uint64_t label_id(struct rewriter *rewriter, uint32_t thread, uint32_t id)
{
    struct out_stream *stream = stream_of(rewriter, thread);
    const struct label *label = model_label(rewriter->model, id);
    const struct name *name = model_name(rewriter->model, label->name);
    if (g_hash_table_add(stream->labels, number_key(id))) {
        if (name->domain)
            APPEND_ENTRY(stream->entries, LAPSE_ENTRY_DOMAIN, ENTRY_NUMBER(name->domain),
                         ENTRY_TEXT(model_domain(rewriter->model, name->domain)));
        APPEND_ENTRY(stream->entries, LAPSE_ENTRY_LABEL, ENTRY_NUMBER(id + FIRST_LABEL), ENTRY_NUMBER(name->domain),
                     ENTRY_TEXT(name->text), ENTRY_TEXT(label->file), ENTRY_NUMBER(label->line),
                     ENTRY_NUMBER(label->level));
    }
    return id + FIRST_LABEL;
}

static uint64_t category_number(struct rewriter *rewriter, const struct point *at)
{
    const char *text = at->attributes->category;
    uintptr_t id = (uintptr_t)g_hash_table_lookup(rewriter->category_numbers, text);
    if (!id) {
        id = g_hash_table_size(rewriter->category_numbers) + 1;
        g_hash_table_insert(rewriter->category_numbers, (void *)text, number_key(id));
    }
    struct out_stream *stream = stream_of(rewriter, at->thread);
    uint64_t domain = model_name(rewriter->model, at->name)->domain;
    if (g_hash_table_add(stream->categories, number_key(domain << 32 | id)))
        APPEND_ENTRY(stream->entries, LAPSE_ENTRY_CATEGORY, ENTRY_NUMBER(domain), ENTRY_NUMBER(id), ENTRY_TEXT(text));
    return id;
}

/* The time is ignored unless the kind is timed, and never takes the lane's time back. */
static void put_record(struct out_lane *lane, enum lapse_record_kind kind, int64_t time_ns,
                       const struct lapse_wire_value *values, size_t count)
{
    if ((int)kind >= LAPSE_FIRST_DECLARED && !lane->stream->is_declared[kind]) {
        struct lapse_wire_value declaration[LAPSE_DECLARATION_VALUES];
        lapse_declaration_of(kind, declaration);
        append_entry(lane->stream->entries, LAPSE_ENTRY_RECORD_KIND, declaration, LAPSE_DECLARATION_VALUES);
        lane->stream->is_declared[kind] = true;
    }
    uint8_t bytes[LAPSE_MAX_RECORD_BYTES + LAPSE_MAX_TEXT_BYTES]; /* no kind that is written here has two texts */
    uint64_t dt = lapse_kind_has(kind, LAPSE_TIMED) ? (uint64_t)MAX(time_ns - (int64_t)lane->header.last_ticks, 0) : 0;
    g_byte_array_append(lane->records, bytes, (guint)(lapse_put_record(bytes, kind, dt, values, count) - bytes));
    lane->header.last_ticks += dt;
    lane->finished += lapse_kind_has(kind, LAPSE_FINISHES);
}
#define PUT(lane, kind, time_ns, ...) put_record(lane, kind, time_ns, LAPSE_WIRE_VALUES(__VA_ARGS__))

static struct lapse_wire_value number(uint64_t value)
{
    return lapse_wire_number(value);
}

static struct lapse_wire_value limited_text(const char *text, size_t bytes)
{
    return lapse_wire_text(text, MIN(bytes, LAPSE_MAX_TEXT_BYTES));
}

static void put_thread(const struct rewriter *rewriter, struct out_lane *lane)
{
    const struct thread *thread = model_thread(rewriter->model, lane->thread);
    PUT(lane, LAPSE_RECORD_THREAD, 0, number(lane->thread + 1), number((uint64_t)thread->tid),
        limited_text(thread->name, strlen(thread->name)));
}

static void flush_lane(struct rewriter *rewriter, struct out_lane *lane)
{
    lane->header.length = lane->records->len;
    packer_add(rewriter->packer, &lane->header, lane->records->data);
    g_clear_pointer(&lane->records, g_byte_array_unref);
    lane->header.sequence++;
}

/* The thread's lane, with a block open. These checkpoints list no open scopes, so only a lane's first block is marked
 * as one that a reader can start from. */
static struct out_lane *lane_of(struct rewriter *rewriter, uint32_t thread)
{
    if (thread >= rewriter->lanes->len)
        g_ptr_array_set_size(rewriter->lanes, (gint)thread + 1);
    struct out_lane *lane = rewriter->lanes->pdata[thread];
    if (!lane) {
        lane = rewriter->lanes->pdata[thread] = g_new0(struct out_lane, 1);
        lane->thread = thread;
        lane->stream = stream_of(rewriter, thread);
        lane->header = (struct lapse_block){ .kind = LAPSE_BLOCK_EVENTS, .stream = lane->stream->id, .lane = thread };
    }
    if (lane->records && lane->records->len >= BLOCK_BYTES)
        flush_lane(rewriter, lane);
    if (!lane->records) {
        lane->records = g_byte_array_new();
        lane->header.first_ticks = lane->header.last_ticks;
        lane->header.flags = LAPSE_BLOCK_TIMED | (lane->header.sequence ? 0 : LAPSE_BLOCK_COMPLETE);
        PUT(lane, LAPSE_RECORD_CHECKPOINT, 0, number(lane->finished), number(lane->stack.count + lane->left_open));
        put_thread(rewriter, lane);
    }
    return lane;
}

/* Fields that would make the block too large for a reader are left out. */
static void put_fields(struct rewriter *rewriter, struct out_lane *lane, const struct attributes *attributes,
                       uint32_t first)
{
    for (uint32_t i = first; attributes && i < attributes->field_count; i++) {
        if (lane->records->len > LAPSE_MAX_BLOCK_BYTES / 2) {
            rewriter->cut_texts++;
            return;
        }
        const char *key = attributes->fields[i].key;
        const struct lapse_value *value = &attributes->fields[i].value;
        PUT(lane, LAPSE_RECORD_NAME, 0, limited_text(key, strlen(key)));
        PUT(lane, LAPSE_RECORD_FIELD, 0, number(LAPSE_KEY_INLINE), number(value->type),
            value->type == LAPSE_TYPE_STRING ? limited_text(value->as.string, value->string_bytes)
                                             : number(value->as.u64));
    }
}

/* Writes an event's attributes, and returns the lane for its record. */
static struct out_lane *put_attributes(struct rewriter *rewriter, const struct point *at)
{
    struct out_lane *lane = lane_of(rewriter, at->thread);
    if (at->attributes && at->attributes->category)
        PUT(lane, LAPSE_RECORD_CATEGORY, 0, number(category_number(rewriter, at)));
    if (at->attributes && at->attributes->color)
        PUT(lane, LAPSE_RECORD_COLOR, 0, number(at->attributes->color));
    put_fields(rewriter, lane, at->attributes, 0);
    return lane;
}

static struct lapse_wire_value label_of(struct rewriter *rewriter, const struct point *at)
{
    return number(label_id(rewriter, at->thread, at->label));
}

static void put_reading(struct out_lane *lane, int64_t time_ns, const struct reading *reading)
{
    PUT(lane, LAPSE_RECORD_USAGE, time_ns, number((uint64_t)reading->held_ns), number((uint64_t)reading->gap_ns),
        number((uint64_t)reading->preempted_ns), number((uint64_t)reading->page_faults),
        number((uint64_t)reading->blocked_ns), number(reading->form), number(0), number(0));
}

/* The thread's lane, if it has anything open that a reading or a stall could belong to. */
static struct out_lane *lane_in_use(struct rewriter *rewriter, uint32_t thread)
{
    const struct out_lane *lane = thread < rewriter->lanes->len ? rewriter->lanes->pdata[thread] : NULL;
    return lane && (lane->stack.count || lane->open_ranges) ? lane_of(rewriter, thread) : NULL;
}

static void write_reading(void *context, uint32_t thread, int64_t time_ns, const struct reading *reading)
{
    struct rewriter *rewriter = context;
    bool is_refused = reading->form == LAPSE_READING_REFUSED;
    enum lane_readings *state = ARRAY_ITEM(rewriter->readings, enum lane_readings, thread);
    struct out_lane *lane = is_refused && *state ? lane_of(rewriter, thread) : lane_in_use(rewriter, thread);
    if (lane)
        put_reading(lane, time_ns, reading);
    rewriter->refusals += lane && is_refused;
    *state = is_refused ? READINGS_NONE : lane ? READINGS_WRITTEN : READINGS_LEFT_OUT;
}

static void write_stall(void *context, uint32_t thread, int64_t start_ns, int64_t end_ns)
{
    struct rewriter *rewriter = context;
    struct out_lane *lane = lane_in_use(rewriter, thread);
    if (lane && *ARRAY_ITEM(rewriter->readings, enum lane_readings, thread) &&
        !rewriter->export->selection->subtracts_overhead)
        PUT(lane, LAPSE_RECORD_STALL, end_ns, number((uint64_t)(end_ns - start_ns)));
}

static void write_range_start(struct rewriter *rewriter, struct instance *range)
{
    struct point at = instance_start(range);
    range->user[0] = ++rewriter->serial;
    PUT(put_attributes(rewriter, &at), LAPSE_RECORD_RANGE_START, at.time_ns, label_of(rewriter, &at),
        number(range->user[0]));
}

/* `user` holds an instance's serial, and how many fields its begin had. A range that the window clipped is shown after
 * its lane has moved past its start. It gets no serial, and is written at its end, as an interval. */
static void write_begin(void *context, struct instance *instance)
{
    struct rewriter *rewriter = context;
    struct out_lane *lane = lane_of(rewriter, instance->thread);
    struct point at = instance_start(instance);
    instance->user[1] = instance->attributes ? instance->attributes->field_count : 0;
    enum lane_readings *state = ARRAY_ITEM(rewriter->readings, enum lane_readings, instance->thread);
    if (instance->kind != INSTANCE_INTERVAL &&
        (*state == READINGS_LEFT_OUT || (!*state && instance->flags & INSTANCE_HAS_USAGE))) {
        put_reading(lane, at.time_ns, &(struct reading){ 0 });
        *state = READINGS_WRITTEN;
    }
    lane->open_ranges += instance->kind == INSTANCE_RANGE;
    if (instance_nests(instance)) {
        instance->user[0] = ++rewriter->serial;
        PUT(put_attributes(rewriter, &at), LAPSE_RECORD_BEGIN, at.time_ns, label_of(rewriter, &at));
        open_scopes_push(&lane->stack, rewriter->serial);
    } else if (instance->kind == INSTANCE_RANGE && at.time_ns >= (int64_t)lane->header.last_ticks) {
        write_range_start(rewriter, instance);
    }
}

/* Goes straight before the attributes and the record of an end or an interval. A gap that lies across the instance is
 * in the file too, but the flag that it gave can't be told from a window's. */
static void put_cut(struct out_lane *lane, const struct instance *instance)
{
    if (instance->flags & (INSTANCE_LOST | INSTANCE_CLIPPED))
        PUT(lane, LAPSE_RECORD_CUT, 0,
            number(instance->flags & INSTANCE_LOST      ? LAPSE_CUT_LOST
                   : instance->flags & INSTANCE_RUNNING ? LAPSE_CUT_RUNNING
                                                        : LAPSE_CUT_CLIPPED));
}

static void write_interval(struct rewriter *rewriter, const struct instance *instance)
{
    struct point at = instance_start(instance);
    uint32_t track = instance_track(instance);
    put_cut(lane_of(rewriter, at.thread), instance);
    struct out_lane *lane = put_attributes(rewriter, &at);
    PUT(lane, LAPSE_RECORD_INTERVAL, 0, label_of(rewriter, &at),
        number(track == NO_ID ? 0 : label_id(rewriter, at.thread, track)),
        lapse_wire_signed((int64_t)lane->header.last_ticks - at.time_ns),
        number((uint64_t)(instance->end_ns - at.time_ns)));
    lane->header.flags |= LAPSE_BLOCK_PAST;
}

static void end_scope(struct rewriter *rewriter, const struct instance *instance)
{
    struct out_lane *lane = lane_of(rewriter, instance->thread);
    guint position = open_scopes_remove(&lane->stack, instance->user[0]);
    if (instance->attributes && instance->attributes->field_count > instance->user[1]) {
        put_fields(rewriter, lane, instance->attributes, (uint32_t)instance->user[1]);
        PUT(lane, LAPSE_RECORD_AMEND, 0, number(position + lane->left_open));
    }
    if ((instance->flags & (INSTANCE_OPEN | INSTANCE_ABANDONED)) == INSTANCE_OPEN && !position) {
        lane->left_open++;
    } else if (instance->flags & INSTANCE_OPEN) {
        PUT(lane, LAPSE_RECORD_ABANDON, instance->end_ns, number(position + lane->left_open));
    } else {
        if (instance->flags & INSTANCE_CPU_ONLY && !position)
            put_reading(lane, instance->end_ns,
                        &(struct reading){ .gap_ns = instance->end_ns - instance->start_ns,
                                           .blocked_ns = instance_usage(instance, USAGE_WHOLE).of[USAGE_BLOCKED],
                                           .form = LAPSE_READING_WHOLE_SCOPE });
        put_cut(lane, instance);
        PUT(lane, LAPSE_RECORD_END, instance->end_ns, number(position + lane->left_open));
    }
}

static void write_end(void *rewriter, struct instance *instance)
{
    if (instance->kind == INSTANCE_RANGE)
        lane_of(rewriter, instance->thread)->open_ranges--;
    if (instance_nests(instance)) {
        end_scope(rewriter, instance);
    } else if (instance_has_ended(instance) && !instance->user[0]) {
        write_interval(rewriter, instance);
    } else if (instance->user[0] && !(instance->flags & INSTANCE_OPEN)) {
        struct out_lane *lane = lane_of(rewriter, instance->end_thread);
        put_cut(lane, instance);
        put_fields(rewriter, lane, instance->attributes, (uint32_t)instance->user[1]);
        PUT(lane, LAPSE_RECORD_RANGE_END, instance->end_ns, number(instance->user[0]));
    } else if (!instance->user[0] && instance->flags & INSTANCE_OPEN) {
        write_range_start(rewriter, instance);
    }
}

static void write_mark(void *rewriter, const struct point *mark)
{
    PUT(put_attributes(rewriter, mark), LAPSE_RECORD_MARK, mark->time_ns, label_of(rewriter, mark));
}

static void write_counter(void *rewriter, const struct counter_sample *sample)
{
    enum lapse_record_kind kind = sample->is_restated ? LAPSE_RECORD_CARRY
                                  : sample->is_delta  ? LAPSE_RECORD_ADD
                                                      : LAPSE_RECORD_SET;
    PUT(put_attributes(rewriter, &sample->at), kind, sample->at.time_ns, label_of(rewriter, &sample->at),
        lapse_wire_real(sample->is_restated ? sample->total : sample->amount));
}

static void write_resource(void *rewriter, const struct resource_name *resource)
{
    const struct point *at = &resource->at;
    PUT(put_attributes(rewriter, at), LAPSE_RECORD_RESOURCE, at->time_ns, label_of(rewriter, at),
        number(resource->nvtx_type), number(resource->id), number(resource->released));
}

static void write_flow_point(void *rewriter, const struct flow_point *point)
{
    const struct point *at = &point->at;
    if (point->phase == FLOW_START) {
        PUT(put_attributes(rewriter, at), LAPSE_RECORD_FLOW_START, at->time_ns, label_of(rewriter, at),
            number(point->id));
        return;
    }
    struct out_lane *lane = lane_of(rewriter, at->thread);
    put_fields(rewriter, lane, at->attributes, 0);
    PUT(lane, point->phase == FLOW_END ? LAPSE_RECORD_FLOW_END : LAPSE_RECORD_FLOW_STEP, at->time_ns,
        number(point->id));
}

static void write_sample(void *context, const struct stack_sample *sample)
{
    struct rewriter *rewriter = context;
    native_samples_add(rewriter->samples, sample, stream_of(rewriter, sample->thread)->id);
}

static void leave_out(void *rewriter, G_GNUC_UNUSED const struct generic_event *event)
{
    ((struct rewriter *)rewriter)->export->left_out++;
}

/* Names the thread again, since its final name is known only after the walk. */
static void finish_lane(struct rewriter *rewriter, struct out_lane *lane)
{
    put_thread(rewriter, lane);
    flush_lane(rewriter, lane);
    open_scopes_clear(&lane->stack);
    g_free(lane);
}

static void write_gap(void *context, const struct selected_gap *gap)
{
    struct rewriter *rewriter = context;
    struct out_stream *stream = gap->process < rewriter->streams->len ? rewriter->streams->pdata[gap->process] : NULL;
    if (!stream)
        return;
    APPEND_ENTRY(stream->entries, LAPSE_ENTRY_GAP, ENTRY_NUMBER(gap->thread == NO_ID ? 0 : gap->thread + 1),
                 ENTRY_NUMBER(gap->is_loss), ENTRY_NUMBER(gap->start_ns < 0 ? 0 : gap->start_ns + 1),
                 ENTRY_NUMBER(gap->end_ns == INT64_MAX ? 0 : MAX(gap->end_ns, 0) + 1));
    if (stream->entries->len >= BLOCK_BYTES)
        flush_entries(rewriter, stream);
}

/* The process has a stream, and so a thread. */
static void list_left_out(struct rewriter *rewriter, uint32_t process)
{
    uint32_t thread = 0;
    while (model_thread(rewriter->model, thread)->process != process)
        thread++;
    const struct left_out *left_out = &rewriter->model->left_out;
    g_autoptr(GString) patterns = g_string_new(NULL);
    for (guint i = 0; left_out->patterns && i < left_out->patterns->len; i++)
        g_string_append_c(g_string_append(patterns, left_out->patterns->pdata[i]), '\0');
    APPEND_ENTRY(stream_of(rewriter, thread)->entries, LAPSE_ENTRY_LEFT_OUT, ENTRY_NUMBER(left_out->min_duration_ns),
                 lapse_wire_text(patterns->str, MIN(patterns->len, LAPSE_MAX_TEXT_BYTES)), ENTRY_NUMBER(true));
    g_autoptr(GList) all = left_out_list_calls(left_out);
    for (const GList *link = all; link; link = link->next) {
        const struct short_calls *calls = link->data;
        uint32_t name = model_label(rewriter->model, calls->label)->name;
        if (calls->process != process ||
            !filter_passes_name(&rewriter->export->selection->filter, rewriter->model, name))
            continue;
        uint64_t label = label_id(rewriter, thread, calls->label);
        APPEND_ENTRY(stream_of(rewriter, thread)->entries, LAPSE_ENTRY_SHORT_CALLS, ENTRY_NUMBER(label),
                     lapse_wire_text((const char *)&calls->count, sizeof calls->count));
    }
}

/* All streams get one boot id, which puts them on one time line. */
static void finish_stream(struct rewriter *rewriter, uint32_t id, const char *boot_id)
{
    struct out_stream *stream = rewriter->streams->pdata[id];
    const struct process *process = model_process(rewriter->model, id);
    enum { NS_PER_SECOND = 1000000000, OVERHEAD_SCOPES = 1024 };
    const struct filter *filter = &rewriter->export->selection->filter;
    int64_t wall_ns = rewriter->model->wall_ns;
    int64_t last_ns = MAX(MIN(process->last_ns, filter->to_ns), 0);
    g_autofree char *command = g_strdup(*process->command ? process->command : process->name);
    size_t command_bytes = strlen(command);
    g_strdelimit(command, *process->command ? " " : "", '\0');
    GByteArray *entries = stream->entries;
    APPEND_ENTRY(entries, LAPSE_ENTRY_STREAM, ENTRY_NUMBER(LAPSE_CLOCK_MONOTONIC), ENTRY_NUMBER(NS_PER_SECOND),
                 ENTRY_NUMBER(64), ENTRY_NUMBER(0), ENTRY_TEXT(LAPSE_RELEASE));
    APPEND_ENTRY(entries, LAPSE_ENTRY_PROCESS, ENTRY_NUMBER(0), ENTRY_NUMBER(process->pid), ENTRY_NUMBER(0),
                 ENTRY_NUMBER(process->rank + 1), ENTRY_TEXT(process->host), ENTRY_TEXT(boot_id), ENTRY_TEXT(""),
                 lapse_wire_text(command, command_bytes), ENTRY_NUMBER(process->cores));
    APPEND_ENTRY(entries, LAPSE_ENTRY_CLOCK_SYNC, ENTRY_NUMBER(0), ENTRY_NUMBER(0), ENTRY_NUMBER(wall_ns));
    APPEND_ENTRY(entries, LAPSE_ENTRY_CLOCK_SYNC, ENTRY_NUMBER(last_ns), ENTRY_NUMBER(last_ns),
                 ENTRY_NUMBER(wall_ns ? wall_ns + last_ns : 0));
    if (!rewriter->export->selection->subtracts_overhead)
        APPEND_ENTRY(entries, LAPSE_ENTRY_OVERHEAD, ENTRY_NUMBER(process->overhead_inside_ns * OVERHEAD_SCOPES),
                     ENTRY_NUMBER(process->overhead_around_ns * OVERHEAD_SCOPES));
    /* With no birth, an end that has no finish reads as abrupt. */
    if (process->end != PROCESS_ABRUPT || process->signal)
        APPEND_ENTRY(entries, LAPSE_ENTRY_BIRTH, ENTRY_NUMBER(rewriter->first_birth_id + id),
                     ENTRY_NUMBER(process->began_late));
    if (left_out_is_anything(&rewriter->model->left_out))
        list_left_out(rewriter, id);
    if (process->finished)
        append_entry(entries, LAPSE_ENTRY_FINISH, NULL, 0);
    flush_entries(rewriter, stream);
    g_byte_array_unref(stream->entries);
    g_hash_table_unref(stream->labels);
    g_hash_table_unref(stream->categories);
    g_free(stream);
}

static bool finish(struct rewriter *rewriter, GError **error)
{
    g_autofree char *boot_id = g_uuid_string_random();
    selection_visit_gaps(rewriter->export->selection, write_gap, rewriter);
    for (uint32_t id = 0; id < rewriter->lanes->len; id++)
        if (rewriter->lanes->pdata[id])
            finish_lane(rewriter, lane_of(rewriter, id));
    for (uint32_t id = 0; id < rewriter->streams->len; id++)
        if (rewriter->streams->pdata[id])
            finish_stream(rewriter, id, boot_id);
    native_samples_finish(rewriter->samples);
    uint64_t problems[PROBLEM_KINDS];
    memcpy(problems, rewriter->model->problems, sizeof problems);
    problems[PROBLEM_OPEN_SCOPES] = problems[PROBLEM_CUT_STACKS] = 0; /* a reader counts these again */
    problems[PROBLEM_REFUSED_READINGS] -= MIN(rewriter->refusals, problems[PROBLEM_REFUSED_READINGS]);
    problems[PROBLEM_CUT_TEXTS] += rewriter->cut_texts;
    return packer_finish(rewriter->packer, problems, error);
}

/* Its time is left out, since the stream's last clock sync has that. */
static void append_death(GByteArray *entries, const struct process *process, uint64_t birth_id)
{
    if (process->signal || process->exit_status >= 0 || process->end == PROCESS_EXEC)
        APPEND_ENTRY(entries, LAPSE_ENTRY_DEATH, ENTRY_NUMBER(birth_id), ENTRY_NUMBER(0),
                     ENTRY_NUMBER(process->exit_status + 1), ENTRY_NUMBER(process->signal),
                     ENTRY_NUMBER(process->fatal_tid), ENTRY_NUMBER(process->end == PROCESS_EXEC));
}

bool export_lapse(struct export *export, GError **error)
{
    struct selection *selection = export->selection;
    const struct catalog *catalog = trace_catalog(selection->trace);
    if (catalog && filter_is_none(&selection->filter) && !selection->ignores_samples)
        return pack_catalog(export->out, catalog, selection->progress, error);

    const struct model *model = trace_model(selection->trace);
    g_autoptr(GByteArray) entries = g_byte_array_new();
    g_autofree char *run_id = g_uuid_string_random();
    APPEND_ENTRY(entries, LAPSE_ENTRY_RUN, ENTRY_TEXT(run_id), ENTRY_TEXT(model->command));
    APPEND_ENTRY(entries, LAPSE_ENTRY_OUTCOME, ENTRY_NUMBER(model->exit_status + 1), ENTRY_NUMBER(model->fatal_signal));
    uint64_t first_birth_id = random_id();
    for (uint32_t id = 0; id < model->processes->len; id++)
        append_death(entries, model_process(model, id), first_birth_id + id);
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    g_autoptr(GPtrArray) lanes = g_ptr_array_new();
    g_autoptr(GHashTable) categories = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) readings = g_array_new(false, true, sizeof(enum lane_readings));
    struct packer *packer = packer_new(export->out, entries);
    struct rewriter rewriter = { export,
                                 model,
                                 packer,
                                 streams,
                                 lanes,
                                 categories,
                                 .readings = readings,
                                 .first_birth_id = first_birth_id,
                                 .samples = native_samples_new(packer, model) };
    struct visitor visitor = { .context = &rewriter,
                               .begin = write_begin,
                               .end = write_end,
                               .mark = write_mark,
                               .reading = write_reading,
                               .stall = write_stall,
                               .counter = write_counter,
                               .flow_point = write_flow_point,
                               .sample = write_sample,
                               .other = leave_out,
                               .resource = write_resource };
    bool is_walked = walk(selection, &visitor, error);
    return finish(&rewriter, is_walked ? error : NULL) && is_walked;
}
