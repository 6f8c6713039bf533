/* Gives out the ordered records as events. A begin knows its duration, so each thread keeps a stack of open scopes,
 * and ends them as its time passes. An end record only places the end among events of the same time. */
#include "tool/read/import/listed_gaps.h"
#include "tool/read/import/producers.h"
#include "tool/read/native/storage/buffer.h"

enum {
    BATCH_EVENTS = 512,
    BATCH_BYTES = 64 << 10, /* of packed attributes, unless one event has more */
    BATCH_FIELDS = 2 * MAX_UNPACKED_FIELDS,
    /* Ending a scope costs as much as there are scopes that outlive it. Past this many, they become intervals. */
    MAX_CROSSING = 1024,
};

struct replayed_scope {
    int64_t end_ns;
    int64_t length_ns; /* these two only with RECORD_HAS_CPU */
    int64_t cpu_ns;
    int64_t earliest_ns;        /* the first end of this scope and those around it */
    int64_t earliest_strict_ns; /* the same, of those that are meant to nest */
    uint32_t flags;             /* of its record */
    bool is_crossing;
};

struct replay_stack {
    struct replayed_scope *scopes;
    uint32_t depth;
    uint32_t capacity;
    uint32_t crossing;
};

/* What a pass needs only while it reads this import, which may be one of thousands. */
struct replay {
    struct import *import;
    int64_t start_ns; /* the time that the import's first event gets */
    struct record_reader reader;
    struct replay_stack *stacks; /* for each task */
    uint64_t played_records;
    uint32_t next_task; /* to close, once the records have run out */
    size_t event_count;
    size_t field_count;
    struct buffer packed; /* the batch's attributes, in which its strings lie */
    size_t packed_bytes;
    const uint8_t *record_attributes; /* of the record being played */
    struct event events[BATCH_EVENTS];
    struct attributes attributes[BATCH_EVENTS];
    struct reading readings[BATCH_EVENTS];
    struct lapse_field fields[BATCH_FIELDS];
};

struct import_source {
    struct source source;
    struct import *import;
    int64_t start_ns;
    struct replay *replay; /* NULL before and after a pass */
};

static struct event *add_event(struct replay *replay, enum event_kind kind, uint32_t task, int64_t time_ns)
{
    const struct imported_task *thread = g_ptr_array_index(replay->import->tasks, task);
    struct model *model = replay->import->model;
    model->end_ns = MAX(model->end_ns, time_ns);
    LAPSE_ASSERT(replay->event_count < BATCH_EVENTS && thread->model_id != NO_ID);
    struct event *event = &replay->events[replay->event_count++];
    *event = (struct event){ .time_ns = time_ns, .kind = kind, .thread = thread->model_id };
    return event;
}

static struct event *add_labelled(struct replay *replay, enum event_kind kind, const struct imported_record *record)
{
    struct attributes *attributes = &replay->attributes[replay->event_count];
    struct event *event = add_event(replay, kind, record->thread, record->time_ns);
    event->label = record->label == NAMELESS ? 0 : record->label;
    if (record->attribute_bytes) {
        const uint8_t *packed =
            memcpy(replay->packed.bytes + replay->packed_bytes, replay->record_attributes, record->attribute_bytes);
        replay->packed_bytes += record->attribute_bytes;
        *attributes = attributes_unpack(&replay->import->strings, packed, record->attribute_bytes,
                                        replay->fields + replay->field_count);
        replay->field_count += attributes->field_count;
        event->attributes = attributes;
    }
    return event;
}

static int64_t earliest_end_ns(const struct replay_stack *stack, uint32_t depth)
{
    return depth ? stack->scopes[depth - 1].earliest_ns : NEVER_ENDS;
}

static int64_t earliest_strict_end_ns(const struct replay_stack *stack, uint32_t depth)
{
    return depth ? stack->scopes[depth - 1].earliest_strict_ns : NEVER_ENDS;
}

static void place_scope(struct replay_stack *stack, uint32_t index, struct replayed_scope scope)
{
    scope.earliest_ns = MIN(scope.end_ns, earliest_end_ns(stack, index));
    scope.earliest_strict_ns =
        MIN(scope.flags & RECORD_CROSSES ? NEVER_ENDS : scope.end_ns, earliest_strict_end_ns(stack, index));
    stack->scopes[index] = scope;
}

/* The innermost of those that end first. The stack is not empty. */
static uint32_t next_to_end(const struct replay_stack *stack)
{
    uint32_t index = stack->depth - 1;
    while (stack->scopes[index].end_ns != earliest_end_ns(stack, stack->depth))
        index--;
    return index;
}

static uint16_t clipping_of(uint32_t record_flags)
{
    return (record_flags & RECORD_CLIPPED ? EVENT_CLIPPED : 0) | (record_flags & RECORD_RUNNING ? EVENT_RUNNING : 0);
}

static void add_reading(struct replay *replay, uint32_t task, const struct replayed_scope *scope)
{
    struct reading *reading = &replay->readings[replay->event_count];
    *reading = (struct reading){ .gap_ns = scope->length_ns,
                                 .blocked_ns = MAX(scope->length_ns - scope->cpu_ns, 0),
                                 .form = LAPSE_READING_WHOLE_SCOPE };
    add_event(replay, EVENT_USAGE, task, scope->end_ns)->reading = reading;
}

static void end_scope(struct replay *replay, uint32_t task)
{
    struct replay_stack *stack = &replay->stacks[task];
    LAPSE_ASSERT(stack->depth > 0);
    uint32_t index = next_to_end(stack);
    const struct replayed_scope *scope = &stack->scopes[index];
    enum event_kind kind = scope->flags & RECORD_LOST   ? EVENT_DISCARD
                           : scope->flags & RECORD_OPEN ? EVENT_ABANDON
                                                        : EVENT_END;
    if (scope->flags & RECORD_HAS_CPU && kind == EVENT_END && index == stack->depth - 1)
        add_reading(replay, task, scope);
    struct event *event = add_event(replay, kind, task, scope->end_ns);
    event->position = --stack->depth - index;
    event->flags = clipping_of(scope->flags);
    stack->crossing -= scope->is_crossing;
    for (; index < stack->depth; index++)
        place_scope(stack, index, stack->scopes[index + 1]);
}

static void begin_scope(struct replay *replay, const struct imported_record *record)
{
    struct replay_stack *stack = &replay->stacks[record->thread];
    int64_t limit_ns = earliest_end_ns(stack, stack->depth);
    bool has_room = stack->crossing < MAX_CROSSING;
    struct replayed_scope scope = { NEVER_ENDS, record->duration_ns, record->cpu_ns, .flags = record->flags };
    if (record->duration_ns != NEVER_ENDS) {
        scope.end_ns = record->time_ns + record->duration_ns;
    } else if (!(record->flags & RECORD_CROSSES) || !has_room) {
        scope.end_ns = limit_ns; /* it cannot be open for longer than the scope around it */
        scope.flags |= RECORD_OPEN;
    }
    scope.is_crossing = scope.end_ns > limit_ns;
    replay->import->model->problems[PROBLEM_OVERLAPPING_SCOPES] +=
        scope.end_ns > earliest_strict_end_ns(stack, stack->depth) && !(record->flags & RECORD_CROSSES);
    if (scope.is_crossing && !has_room) {
        struct event *event = add_labelled(replay, EVENT_INTERVAL, record);
        event->id = NO_ID;
        event->duration_ns = record->duration_ns;
        event->flags = clipping_of(record->flags);
        return;
    }
    if (stack->depth == stack->capacity) {
        stack->capacity = stack->capacity * 2 + 4;
        stack->scopes = g_renew(struct replayed_scope, stack->scopes, stack->capacity);
    }
    place_scope(stack, stack->depth++, scope);
    stack->crossing += scope.is_crossing;
    add_labelled(replay, EVENT_BEGIN, record);
}

/* Whether the thread's next scope to end does so before the record. On a tie it does, unless the record is a flow's
 * point, or both come from "B" and "E" events, whose order in the file decides, and the record has no length. */
static bool ends_before(const struct replay_stack *stack, const struct imported_record *record)
{
    int64_t end_ns = earliest_end_ns(stack, stack->depth);
    if (end_ns != record->time_ns || is_flow_point(record))
        return end_ns < record->time_ns;
    uint32_t flags = record->flags | stack->scopes[next_to_end(stack)].flags;
    return (flags & RECORD_COMPLETE) || (record->kind == RECORD_BEGIN && record->duration_ns > 0);
}

static void play(struct replay *replay, const struct imported_record *record)
{
    const struct replay_stack *stack = &replay->stacks[record->thread];
    switch (record->kind) {
    case RECORD_BEGIN:
        begin_scope(replay, record);
        break;
    case RECORD_END:
        if (earliest_end_ns(stack, stack->depth) == record->time_ns)
            end_scope(replay, record->thread);
        break;
    case RECORD_RANGE_START:
        add_labelled(replay, EVENT_RANGE_START, record)->id = record->id;
        break;
    case RECORD_RANGE_END:
        if (!(record->flags & RECORD_OPEN)) {
            struct event *event = add_event(replay, record->flags & RECORD_LOST ? EVENT_RANGE_DISCARD : EVENT_RANGE_END,
                                            record->thread, record->time_ns);
            event->id = record->id;
            event->flags = clipping_of(record->flags);
        }
        break;
    case RECORD_MARK:
        add_labelled(replay, EVENT_MARK, record);
        break;
    case RECORD_COUNTER_EVENT:
    case RECORD_COUNTER_SET:
    case RECORD_COUNTER_ADD: {
        struct event *event =
            add_labelled(replay, record->kind == RECORD_COUNTER_ADD ? EVENT_COUNTER_ADD : EVENT_COUNTER_SET, record);
        event->value = record->value;
        event->flags = record->flags & RECORD_CARRIED ? EVENT_RESTATED : 0;
        break;
    }
    case RECORD_FLOW_START:
    case RECORD_FLOW_STEP:
    case RECORD_FLOW_END: {
        struct event *event = add_labelled(replay, EVENT_FLOW_START + record->kind - RECORD_FLOW_START, record);
        event->id = record->id;
        event->flags = record->flags & RECORD_IN_NEXT_SCOPE ? EVENT_IN_NEXT_SCOPE : 0;
        break;
    }
    default:
        break;
    }
}

/* Adds at most two events. Returns false if the batch has no room for it. */
static bool step_to_record(struct replay *replay, const struct imported_record *sorted)
{
    struct import *import = replay->import;
    const struct imported_task *thread = import_thread_of(import, sorted);
    struct imported_record record = *sorted;
    record.time_ns = record.time_ns - import->first_ns + replay->start_ns;
    if (ends_before(&replay->stacks[record.thread], &record)) {
        end_scope(replay, record.thread);
        return true;
    }
    if (replay->packed_bytes + record.attribute_bytes > replay->packed.length) {
        if (replay->packed_bytes)
            return false;
        buffer_reset(&replay->packed, MAX(record.attribute_bytes, BATCH_BYTES));
    }
    if (thread->is_on_device && record.kind == RECORD_BEGIN)
        record.label = producers_device_label(import, record.label);
    replay->record_attributes = record_attributes(sorted);
    if (thread->model_id != NO_ID && !(record.kind == RECORD_COUNTER_EVENT && import->has_raw_counters))
        play(replay, &record);
    replay->played_records++;
    record_reader_step(&replay->reader);
    return true;
}

/* Adds at most two events. Returns false at the end of the batch. */
static bool step(struct replay *replay)
{
    const struct imported_record *record = record_reader_peek(&replay->reader);
    if (record)
        return step_to_record(replay, record);
    if (replay->next_task == replay->import->tasks->len)
        return false;
    const struct replay_stack *stack = &replay->stacks[replay->next_task];
    if (earliest_end_ns(stack, stack->depth) != NEVER_ENDS)
        end_scope(replay, replay->next_task);
    else
        replay->next_task++;
    return true;
}

static struct replay *replay_new(struct import *import, int64_t start_ns)
{
    struct replay *replay = g_new0(struct replay, 1);
    replay->import = import;
    replay->start_ns = start_ns;
    replay->stacks = g_new0(struct replay_stack, import->tasks->len);
    record_reader_open(&replay->reader, &import->records, 0);
    return replay;
}

static void replay_free(struct replay *replay)
{
    for (guint i = 0; i < replay->import->tasks->len; i++)
        g_free(replay->stacks[i].scopes);
    g_free(replay->stacks);
    record_reader_close(&replay->reader);
    buffer_clear(&replay->packed);
    g_free(replay);
}

static size_t read_batch(struct source *base, const struct event **events, GError **error)
{
    struct import_source *source = (struct import_source *)base;
    if (!source->replay)
        source->replay = replay_new(source->import, source->start_ns);
    struct replay *replay = source->replay;
    replay->event_count = replay->field_count = replay->packed_bytes = 0;
    while (replay->event_count + 2 <= BATCH_EVENTS && replay->field_count + MAX_UNPACKED_FIELDS <= BATCH_FIELDS &&
           step(replay))
        continue;
    *events = replay->events;
    if (source->import->error)
        g_propagate_error(error, g_error_copy(source->import->error));
    else if (replay->event_count)
        return replay->event_count;
    g_clear_pointer(&source->replay, replay_free);
    return 0;
}

static void rewind_source(struct source *source, G_GNUC_UNUSED int64_t from_ns, G_GNUC_UNUSED int64_t to_ns)
{
    g_clear_pointer(&((struct import_source *)source)->replay, replay_free);
}

static double progress_of(const struct source *source)
{
    const struct replay *replay = ((const struct import_source *)source)->replay;
    return replay ? (double)replay->played_records / (double)MAX(replay->import->records.count, 1) : 0;
}

static void close_source(struct source *source)
{
    rewind_source(source, INT64_MIN, INT64_MAX);
    import_free(((struct import_source *)source)->import);
    g_free(source);
}

struct source *import_replay(struct import *import, int64_t start_ns)
{
    for (guint i = 0; i < import->tasks->len; i++) {
        const struct imported_task *thread = import->tasks->pdata[i];
        if (!thread->process || thread->model_id == NO_ID)
            continue;
        struct process *process = model_process(import->model, thread->process->model_id);
        process->last_ns = MAX(process->last_ns, thread->last_ns - import->first_ns + start_ns);
    }
    listed_gaps_publish(import, start_ns);
    struct import_source *source = g_new(struct import_source, 1);
    *source =
        (struct import_source){ { rewind_source, read_batch, progress_of, close_source }, import, start_ns, NULL };
    return &source->source;
}
