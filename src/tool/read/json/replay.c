/* Gives out the ordered records as events. A begin knows its duration, so each thread keeps a stack of open scopes,
 * and ends them as its time passes. An end record only places the end among events of the same time. */
#include "tool/read/json/import.h"
#include "tool/read/source.h"

enum {
    BATCH_EVENTS = 512,
    BATCH_FIELDS = 2 * MAX_UNPACKED_FIELDS,
    /* Ending a scope costs as much as there are scopes that outlive it. Past this many, they become intervals. */
    MAX_CROSSING = 1024,
};

struct replayed_scope {
    int64_t end_ns;
    int64_t earliest_ns; /* the first end of this scope and those around it */
    uint32_t flags;      /* of its record */
    bool is_crossing;
};

struct replay_stack {
    struct replayed_scope *scopes;
    uint32_t depth;
    uint32_t capacity;
    uint32_t crossing;
};

struct replay {
    struct source source;
    struct import import;
    struct replay_stack *stacks; /* for each task */
    size_t next_record;
    uint32_t next_task; /* to close, once the records have run out */
    size_t event_count;
    size_t field_count;
    struct event events[BATCH_EVENTS];
    struct attributes attributes[BATCH_EVENTS];
    struct lapse_field fields[BATCH_FIELDS];
};

static struct event *add_event(struct replay *replay, enum event_kind kind, uint32_t task, int64_t time_ns)
{
    const struct imported_task *thread = g_ptr_array_index(replay->import.tasks, task);
    struct model *model = replay->import.model;
    model->end_ns = MAX(model->end_ns, time_ns);
    LAPSE_ASSERT(replay->event_count < BATCH_EVENTS && thread->model_id != NO_ID);
    struct event *event = &replay->events[replay->event_count++];
    *event = (struct event){ .time_ns = time_ns, .kind = kind, .thread = thread->model_id };
    return event;
}

static struct event *add_labelled(struct replay *replay, enum event_kind kind, const struct imported_record *record)
{
    uint32_t reference =
        is_flow_point(record) ? import_flow_point(&replay->import, record)->attributes : record->attributes;
    struct attributes *attributes = &replay->attributes[replay->event_count];
    struct event *event = add_event(replay, kind, record->thread, record->time_ns);
    event->label = record->label == NAMELESS ? 0 : record->label;
    if (reference) {
        *attributes = attributes_unpack(&replay->import.attributes, reference, replay->fields + replay->field_count);
        replay->field_count += attributes->field_count;
        event->attributes = attributes;
    }
    return event;
}

static int64_t earliest_end_ns(const struct replay_stack *stack, uint32_t depth)
{
    return depth ? stack->scopes[depth - 1].earliest_ns : NEVER_ENDS;
}

/* The innermost of those that end first. The stack is not empty. */
static uint32_t next_to_end(const struct replay_stack *stack)
{
    uint32_t index = stack->depth - 1;
    while (stack->scopes[index].end_ns != earliest_end_ns(stack, stack->depth))
        index--;
    return index;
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
    add_event(replay, kind, task, scope->end_ns)->position = --stack->depth - index;
    stack->crossing -= scope->is_crossing;
    for (; index < stack->depth; index++) {
        stack->scopes[index] = stack->scopes[index + 1];
        stack->scopes[index].earliest_ns = MIN(stack->scopes[index].end_ns, earliest_end_ns(stack, index));
    }
}

static void begin_scope(struct replay *replay, const struct imported_record *record)
{
    struct replay_stack *stack = &replay->stacks[record->thread];
    int64_t limit_ns = earliest_end_ns(stack, stack->depth);
    bool has_room = stack->crossing < MAX_CROSSING;
    struct replayed_scope scope = { .end_ns = NEVER_ENDS, .flags = record->flags };
    if (record->duration_ns != NEVER_ENDS) {
        scope.end_ns = record->time_ns + record->duration_ns;
    } else if (!(record->flags & RECORD_CROSSES) || !has_room) {
        scope.end_ns = limit_ns; /* it cannot be open for longer than the scope around it */
        scope.flags |= RECORD_OPEN;
    }
    scope.earliest_ns = MIN(scope.end_ns, limit_ns);
    scope.is_crossing = scope.end_ns > limit_ns;
    replay->import.model->problems[PROBLEM_OVERLAPPING_SCOPES] +=
        scope.is_crossing && !(record->flags & RECORD_CROSSES);
    if (scope.is_crossing && !has_room) {
        struct event *event = add_labelled(replay, EVENT_INTERVAL, record);
        event->id = NO_ID;
        event->duration_ns = record->duration_ns;
        return;
    }
    if (stack->depth == stack->capacity) {
        stack->capacity = stack->capacity * 2 + 4;
        stack->scopes = g_renew(struct replayed_scope, stack->scopes, stack->capacity);
    }
    stack->scopes[stack->depth++] = scope;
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
        if (!(record->flags & RECORD_OPEN))
            add_event(replay, record->flags & RECORD_LOST ? EVENT_RANGE_DISCARD : EVENT_RANGE_END, record->thread,
                      record->time_ns)
                ->id = record->id;
        break;
    case RECORD_MARK:
        add_labelled(replay, EVENT_MARK, record);
        break;
    case RECORD_COUNTER_SET:
    case RECORD_COUNTER_ADD: {
        struct event *event =
            add_labelled(replay, record->kind == RECORD_COUNTER_SET ? EVENT_COUNTER_SET : EVENT_COUNTER_ADD, record);
        event->value = record->value;
        event->flags = record->flags & RECORD_CARRIED ? EVENT_RESTATED : 0;
        break;
    }
    case RECORD_FLOW_START:
    case RECORD_FLOW_STEP:
    case RECORD_FLOW_END: {
        struct event *event = add_labelled(replay, EVENT_FLOW_START + record->kind - RECORD_FLOW_START, record);
        event->id = import_flow_point(&replay->import, record)->id;
        event->flags = record->flags & RECORD_IN_NEXT_SCOPE ? EVENT_IN_NEXT_SCOPE : 0;
        break;
    }
    default:
        break;
    }
}

/* Adds at most one event. Returns false at the end. */
static bool step(struct replay *replay)
{
    if (replay->next_record < replay->import.count) {
        const struct imported_record *record = &replay->import.records[replay->next_record];
        if (ends_before(&replay->stacks[record->thread], record)) {
            end_scope(replay, record->thread);
        } else {
            play(replay, record);
            replay->next_record++;
        }
        return true;
    }
    if (replay->next_task == replay->import.tasks->len)
        return false;
    const struct replay_stack *stack = &replay->stacks[replay->next_task];
    if (earliest_end_ns(stack, stack->depth) != NEVER_ENDS)
        end_scope(replay, replay->next_task);
    else
        replay->next_task++;
    return true;
}

static size_t replay_read(struct source *source, const struct event **events, G_GNUC_UNUSED GError **error)
{
    struct replay *replay = (struct replay *)source;
    replay->event_count = replay->field_count = 0;
    while (replay->event_count < BATCH_EVENTS && replay->field_count + MAX_UNPACKED_FIELDS <= BATCH_FIELDS &&
           step(replay))
        continue;
    *events = replay->events;
    return replay->event_count;
}

static void replay_rewind(struct source *source, G_GNUC_UNUSED int64_t from_ns, G_GNUC_UNUSED int64_t to_ns)
{
    struct replay *replay = (struct replay *)source;
    replay->next_record = replay->next_task = 0;
    for (guint i = 0; i < replay->import.tasks->len; i++)
        replay->stacks[i].depth = replay->stacks[i].crossing = 0;
}

static double replay_progress(const struct source *source)
{
    const struct replay *replay = (const struct replay *)source;
    return replay->import.count ? (double)replay->next_record / (double)replay->import.count : 1;
}

static void replay_close(struct source *source)
{
    struct replay *replay = (struct replay *)source;
    for (guint i = 0; replay->stacks && i < replay->import.tasks->len; i++)
        g_free(replay->stacks[i].scopes);
    g_free(replay->stacks);
    import_clear(&replay->import);
    g_free(replay);
}

struct source *json_source_open(struct model *model, int descriptor, const char *path, uint64_t first_id,
                                GError **error)
{
    struct replay *replay = g_new0(struct replay, 1);
    replay->source = (struct source){ replay_rewind, replay_read, replay_progress, replay_close };
    struct import *import = &replay->import;
    import_init(import, model);
    bool is_read = import_document(import, descriptor, path, error);
    if (is_read)
        import_order(import, first_id);
    if (!is_read || !import_is_within_limits(import, path, error)) {
        replay_close(&replay->source);
        return NULL;
    }
    import_publish(import);
    replay->stacks = g_new0(struct replay_stack, import->tasks->len);
    return &replay->source;
}
