/* Writes what a walk shows as a native trace: a stream for each process, whose ticks are nanoseconds, and a lane for
 * each thread. A lane's time never goes back, and the walk gives spans and locks only once they are over, so those are
 * left out. A span's turns stay, as scopes with its fields. */
#include "tool/output/export/export.h"
#include "tool/output/export/packer.h"

#include <string.h>

enum { BLOCK_BYTES = 128 << 10, FIRST_LABEL = LAPSE_KEY_INLINE + 1 };

struct out_stream {
    uint64_t id;
    GByteArray *entries;
    uint64_t definition_blocks;
    GHashTable *labels;     /* the model's ids of those that it has defined */
    GHashTable *categories; /* likewise, each a domain above a number */
};

struct out_lane {
    uint32_t thread;
    struct lapse_block header;
    GByteArray *records; /* NULL between blocks */
    uint64_t finished;
    GArray *stack;   /* the serial of each open scope */
    guint left_open; /* above those, and never to end */
};

struct rewriter {
    struct export *export;
    const struct model *model;
    struct packer *packer;
    GPtrArray *streams;
    GPtrArray *lanes;
    GHashTable *category_numbers;
    uint64_t serial;
    uint64_t cut_texts;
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
        **stream = (struct out_stream){ random_id(), g_byte_array_new(), 0, g_hash_table_new(NULL, NULL),
                                        g_hash_table_new(NULL, NULL) };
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
    uintptr_t number = (uintptr_t)g_hash_table_lookup(rewriter->category_numbers, text);
    if (!number) {
        number = g_hash_table_size(rewriter->category_numbers) + 1;
        g_hash_table_insert(rewriter->category_numbers, (void *)text, number_key(number));
    }
    struct out_stream *stream = stream_of(rewriter, at->thread);
    uint64_t domain = model_name(rewriter->model, at->name)->domain;
    if (g_hash_table_add(stream->categories, number_key(domain << 32 | number)))
        APPEND_ENTRY(stream->entries, LAPSE_ENTRY_CATEGORY, ENTRY_NUMBER(domain), ENTRY_NUMBER(number),
                     ENTRY_TEXT(text));
    return number;
}

static void put_bytes(struct out_lane *lane, const void *bytes, size_t count)
{
    g_byte_array_append(lane->records, bytes, (guint)count);
}

static void put_number(struct out_lane *lane, uint64_t number)
{
    uint8_t bytes[LAPSE_MAX_NUMBER_BYTES];
    put_bytes(lane, bytes, (size_t)(lapse_put_number(bytes, number) - bytes));
}

static void put_signed(struct out_lane *lane, int64_t number)
{
    uint8_t bytes[LAPSE_MAX_NUMBER_BYTES];
    put_bytes(lane, bytes, (size_t)(lapse_put_signed(bytes, number) - bytes));
}

static void put_code(struct out_lane *lane, enum lapse_record_kind code)
{
    put_number(lane, 0);
    lapse_put_code(lane->records->data + lane->records->len - 1, code);
}

static void put_text(struct out_lane *lane, const char *text, size_t bytes)
{
    put_number(lane, MIN(bytes, LAPSE_MAX_TEXT_BYTES));
    put_bytes(lane, text, MIN(bytes, LAPSE_MAX_TEXT_BYTES));
}

static void put_timed(struct out_lane *lane, enum lapse_record_kind code, int64_t time_ns)
{
    uint64_t ticks = MAX((uint64_t)MAX(time_ns, 0), lane->header.last_ticks);
    put_code(lane, code);
    put_number(lane, ticks - lane->header.last_ticks);
    lane->header.last_ticks = ticks;
}

static void put_thread(const struct rewriter *rewriter, struct out_lane *lane)
{
    const struct thread *thread = model_thread(rewriter->model, lane->thread);
    put_timed(lane, LAPSE_RECORD_THREAD, 0);
    put_number(lane, lane->thread + 1);
    put_number(lane, (uint64_t)thread->tid);
    put_text(lane, thread->name, strlen(thread->name));
}

static void flush_lane(struct rewriter *rewriter, struct out_lane *lane)
{
    lane->header.length = lane->records->len;
    packer_add(rewriter->packer, &lane->header, lane->records->data);
    g_clear_pointer(&lane->records, g_byte_array_unref);
    lane->header.sequence++;
}

/* The thread's lane, with a block open. Checkpoints restate nothing, so only the first is complete. */
static struct out_lane *lane_of(struct rewriter *rewriter, uint32_t thread)
{
    if (thread >= rewriter->lanes->len)
        g_ptr_array_set_size(rewriter->lanes, (gint)thread + 1);
    struct out_lane *lane = rewriter->lanes->pdata[thread];
    if (!lane) {
        lane = rewriter->lanes->pdata[thread] = g_new0(struct out_lane, 1);
        lane->thread = thread;
        lane->header = (struct lapse_block){ .kind = LAPSE_BLOCK_EVENTS,
                                             .stream = stream_of(rewriter, thread)->id,
                                             .lane = thread };
        lane->stack = g_array_new(false, false, sizeof(uint64_t));
    }
    if (lane->records && lane->records->len >= BLOCK_BYTES)
        flush_lane(rewriter, lane);
    if (!lane->records) {
        lane->records = g_byte_array_new();
        lane->header.first_ticks = lane->header.last_ticks;
        lane->header.flags = LAPSE_BLOCK_TIMED | (lane->header.sequence ? 0 : LAPSE_BLOCK_COMPLETE);
        put_code(lane, LAPSE_RECORD_CHECKPOINT);
        put_number(lane, lane->finished);
        put_number(lane, lane->stack->len + lane->left_open);
        put_thread(rewriter, lane);
    }
    return lane;
}

static void put_field(struct out_lane *lane, const struct lapse_field *field)
{
    const struct lapse_value *value = &field->value;
    put_code(lane, LAPSE_RECORD_NAME);
    put_text(lane, field->key, strlen(field->key));
    put_code(lane, LAPSE_RECORD_FIELD);
    put_number(lane, LAPSE_KEY_INLINE);
    put_number(lane, value->type);
    if (value->type == LAPSE_TYPE_STRING)
        put_text(lane, value->as.string, value->string_bytes);
    else if (value->type == LAPSE_TYPE_F64)
        put_bytes(lane, &value->as.f64, sizeof(double));
    else if (value->type == LAPSE_TYPE_F32)
        put_bytes(lane, &(float){ (float)value->as.f64 }, sizeof(float));
    else if (value->type == LAPSE_TYPE_I64 || value->type == LAPSE_TYPE_I32)
        put_signed(lane, value->as.i64);
    else
        put_number(lane, value->as.u64);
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
        put_field(lane, &attributes->fields[i]);
    }
}

/* Writes the attributes, and the record up to its label. */
static struct out_lane *put_event(struct rewriter *rewriter, enum lapse_record_kind code, const struct point *at)
{
    uint64_t label = label_id(rewriter, at->thread, at->label);
    struct out_lane *lane = lane_of(rewriter, at->thread);
    if (at->attributes && at->attributes->category) {
        put_code(lane, LAPSE_RECORD_CATEGORY);
        put_number(lane, category_number(rewriter, at));
    }
    if (at->attributes && at->attributes->color) {
        put_code(lane, LAPSE_RECORD_COLOR);
        put_bytes(lane, &at->attributes->color, sizeof at->attributes->color);
    }
    put_fields(rewriter, lane, at->attributes, 0);
    put_timed(lane, code, at->time_ns);
    put_number(lane, label);
    return lane;
}

static struct point start_of(const struct instance *instance)
{
    return (struct point){ instance->start_ns,  instance->label, instance->name, instance->thread, NULL,
                           instance->attributes };
}

/* A range that the window clipped is shown late, so it waits for its end, like an interval. */
static void write_begin(void *context, struct instance *instance)
{
    struct rewriter *rewriter = context;
    struct point start = start_of(instance);
    bool is_late = instance->start_ns < (int64_t)lane_of(rewriter, instance->thread)->header.last_ticks;
    if (instance->kind == INSTANCE_INTERVAL || (instance->kind == INSTANCE_RANGE && is_late))
        return;
    instance->user[0] = ++rewriter->serial;
    instance->user[1] = instance->attributes ? instance->attributes->field_count : 0;
    if (instance->kind == INSTANCE_RANGE)
        put_number(put_event(rewriter, LAPSE_RECORD_RANGE_START, &start), rewriter->serial);
    else
        g_array_append_val(put_event(rewriter, LAPSE_RECORD_BEGIN, &start)->stack, rewriter->serial);
}

static void write_interval(struct rewriter *rewriter, const struct instance *instance)
{
    bool has_track = instance->kind == INSTANCE_INTERVAL && instance->id != NO_ID;
    struct point at = start_of(instance);
    at.time_ns = 0;
    struct out_lane *lane = put_event(rewriter, LAPSE_RECORD_INTERVAL, &at);
    put_number(lane, has_track ? label_id(rewriter, instance->thread, (uint32_t)instance->id) : 0);
    put_signed(lane, (int64_t)lane->header.last_ticks - instance->start_ns);
    put_number(lane, (uint64_t)(instance->end_ns - instance->start_ns));
    lane->header.flags |= LAPSE_BLOCK_PAST;
    lane->finished++;
}

static void end_scope(struct rewriter *rewriter, const struct instance *instance)
{
    struct out_lane *lane = lane_of(rewriter, instance->thread);
    guint position = 0;
    while (g_array_index(lane->stack, uint64_t, lane->stack->len - 1 - position) != instance->user[0])
        position++;
    if (instance->attributes && instance->attributes->field_count > instance->user[1]) {
        put_fields(rewriter, lane, instance->attributes, (uint32_t)instance->user[1]);
        put_timed(lane, LAPSE_RECORD_AMEND, 0);
        put_number(lane, position + lane->left_open);
    }
    if ((instance->flags & (INSTANCE_OPEN | INSTANCE_ABANDONED)) == INSTANCE_OPEN && !position) {
        lane->left_open++;
    } else {
        bool has_ended = !(instance->flags & (INSTANCE_OPEN | INSTANCE_LOST));
        put_timed(lane, has_ended ? LAPSE_RECORD_END : LAPSE_RECORD_ABANDON, instance->end_ns);
        put_number(lane, position + lane->left_open);
        lane->finished += has_ended;
    }
    g_array_remove_index(lane->stack, lane->stack->len - 1 - position);
}

static void write_end(void *context, struct instance *instance)
{
    struct rewriter *rewriter = context;
    bool has_ended = !(instance->flags & (INSTANCE_OPEN | INSTANCE_LOST));
    struct point start = start_of(instance);
    if (instance->kind <= INSTANCE_TURN) {
        end_scope(rewriter, instance);
    } else if (has_ended && !instance->user[0]) {
        write_interval(rewriter, instance);
    } else if (has_ended) {
        struct out_lane *lane = lane_of(rewriter, instance->end_thread);
        put_fields(rewriter, lane, instance->attributes, (uint32_t)instance->user[1]);
        put_timed(lane, LAPSE_RECORD_RANGE_END, instance->end_ns);
        put_number(lane, instance->user[0]);
        lane->finished++;
    } else if (!instance->user[0] && instance->flags & INSTANCE_OPEN) {
        put_number(put_event(rewriter, LAPSE_RECORD_RANGE_START, &start), ++rewriter->serial);
    }
}

static void write_mark(void *rewriter, const struct point *mark)
{
    put_event(rewriter, LAPSE_RECORD_MARK, mark)->finished++;
}

static void write_counter(void *rewriter, const struct counter_sample *sample)
{
    enum lapse_record_kind code = sample->is_restated ? LAPSE_RECORD_CARRY
                                  : sample->is_delta  ? LAPSE_RECORD_ADD
                                                      : LAPSE_RECORD_SET;
    struct out_lane *lane = put_event(rewriter, code, &sample->at);
    put_bytes(lane, sample->is_restated ? &sample->total : &sample->amount, sizeof(double));
    lane->finished += !sample->is_restated;
}

static void write_resource(void *rewriter, const struct resource_name *resource)
{
    struct out_lane *lane = put_event(rewriter, LAPSE_RECORD_RESOURCE, &resource->at);
    put_number(lane, resource->nvtx_type);
    put_number(lane, resource->id);
    put_number(lane, resource->released);
    lane->finished++;
}

static void leave_out_span(void *context, G_GNUC_UNUSED const struct span_life *span)
{
    ((struct rewriter *)context)->export->left_out++;
}

static void leave_out_lock(void *context, G_GNUC_UNUSED const struct lock_time *lock)
{
    ((struct rewriter *)context)->export->left_out++;
}

/* The thread's name is known only now. */
static void finish_lane(struct rewriter *rewriter, struct out_lane *lane)
{
    put_thread(rewriter, lane);
    flush_lane(rewriter, lane);
    g_array_unref(lane->stack);
    g_free(lane);
}

/* All streams get one boot id, which puts them on one time line. */
static void finish_stream(struct rewriter *rewriter, struct out_stream *stream, const struct process *process,
                          const char *boot_id)
{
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
                 lapse_wire_text(command, command_bytes));
    APPEND_ENTRY(entries, LAPSE_ENTRY_CLOCK_SYNC, ENTRY_NUMBER(0), ENTRY_NUMBER(0), ENTRY_NUMBER(wall_ns));
    APPEND_ENTRY(entries, LAPSE_ENTRY_CLOCK_SYNC, ENTRY_NUMBER(last_ns), ENTRY_NUMBER(last_ns),
                 ENTRY_NUMBER(wall_ns ? wall_ns + last_ns : 0));
    if (!rewriter->export->selection->subtracts_overhead)
        APPEND_ENTRY(entries, LAPSE_ENTRY_OVERHEAD, ENTRY_NUMBER(process->overhead_inside_ns * OVERHEAD_SCOPES),
                     ENTRY_NUMBER(process->overhead_around_ns * OVERHEAD_SCOPES));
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
    for (uint32_t id = 0; id < rewriter->lanes->len; id++)
        if (rewriter->lanes->pdata[id])
            finish_lane(rewriter, lane_of(rewriter, id));
    for (uint32_t id = 0; id < rewriter->streams->len; id++)
        if (rewriter->streams->pdata[id])
            finish_stream(rewriter, rewriter->streams->pdata[id], model_process(rewriter->model, id), boot_id);
    uint64_t problems[PROBLEM_KINDS];
    memcpy(problems, rewriter->model->problems, sizeof problems);
    problems[PROBLEM_OPEN_SCOPES] = 0;
    problems[PROBLEM_CUT_TEXTS] += rewriter->cut_texts;
    return packer_finish(rewriter->packer, problems, error);
}

bool export_lapse(struct export *export, GError **error)
{
    struct selection *selection = export->selection;
    const struct catalog *catalog = trace_catalog(selection->trace);
    if (catalog && filter_is_none(&selection->filter))
        return pack_catalog(export->out, catalog, selection->progress, error);

    const struct model *model = trace_model(selection->trace);
    g_autoptr(GByteArray) entries = g_byte_array_new();
    g_autofree char *run_id = g_uuid_string_random();
    APPEND_ENTRY(entries, LAPSE_ENTRY_RUN, ENTRY_TEXT(run_id), ENTRY_TEXT(model->command));
    APPEND_ENTRY(entries, LAPSE_ENTRY_OUTCOME, ENTRY_NUMBER(model->exit_status + 1), ENTRY_NUMBER(model->fatal_signal));
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    g_autoptr(GPtrArray) lanes = g_ptr_array_new();
    g_autoptr(GHashTable) categories = g_hash_table_new(NULL, NULL);
    struct rewriter rewriter = { export, model, packer_new(export->out, entries), streams, lanes, categories, 0, 0 };
    struct visitor visitor = { .context = &rewriter,
                               .begin = write_begin,
                               .end = write_end,
                               .mark = write_mark,
                               .counter = write_counter,
                               .span = leave_out_span,
                               .lock = leave_out_lock,
                               .resource = write_resource };
    bool is_walked = walk(selection, &visitor, error);
    return finish(&rewriter, is_walked ? error : NULL) && is_walked;
}
