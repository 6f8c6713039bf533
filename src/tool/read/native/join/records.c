/* A kind that becomes one event and changes no state is a row of a table. The others go to the part that they change.
 */
#include "tool/read/native/join/records.h"

#include "tool/read/native/join/deferred.h"

/* The member of an event that a record's value goes to. */
enum event_member { TO_NOTHING, TO_LABEL, TO_ID, TO_POSITION, TO_RELEASED, TO_DURATION /* from ticks */ };

static const struct {
    uint8_t event;                            /* an `enum event_kind`; 0 for no row */
    uint8_t members[LAPSE_MAX_RECORD_VALUES]; /* for each of the record's values */
} simple_kinds[LAPSE_RECORD_KIND_END] = {
    [LAPSE_RECORD_MARK] = { EVENT_MARK, { TO_LABEL } },
    [LAPSE_RECORD_STALL] = { EVENT_STALL, { TO_DURATION } },
    [LAPSE_RECORD_RESOURCE] = { EVENT_RESOURCE, { TO_LABEL, TO_POSITION, TO_ID, TO_RELEASED } },
    [LAPSE_RECORD_FLOW_START] = { EVENT_FLOW_START, { TO_LABEL, TO_ID } },
    [LAPSE_RECORD_FLOW_STEP] = { EVENT_FLOW_STEP, { TO_ID } },
    [LAPSE_RECORD_FLOW_END] = { EVENT_FLOW_END, { TO_ID } },
};

static void follow_simple(struct emitter *emitter, const struct lapse_record *record)
{
    const struct timebase *timebase = &emitter->stream->timebase;
    struct event *event = emit(emitter, simple_kinds[record->kind].event);
    uint32_t label = NO_ID;
    for (size_t i = 0; i < record->count; i++) {
        uint64_t number = record->values[i].number;
        enum event_member member = simple_kinds[record->kind].members[i];
        if (member == TO_LABEL)
            event->label = label = emitter_label(emitter, number);
        else if (member == TO_ID)
            event->id = number;
        else if (member == TO_POSITION)
            event->position = (uint32_t)number;
        else if (member == TO_RELEASED)
            event->flags |= number ? EVENT_RELEASED : 0;
        else if (member == TO_DURATION)
            event->duration_ns = timebase_length_ns(timebase, MIN(number, record->ticks - timebase->first_ticks));
    }
    event->attributes = emitter_attributes(emitter, label);
}

/* Skipped for every figure. Without its declaration, which only damage can lose, nothing can be said of it. */
static bool follow_unknown(struct emitter *emitter, struct lane_cursor *cursor, const struct lapse_record *record)
{
    const struct declaration *declaration =
        g_hash_table_lookup(cursor->stream->declarations, number_key(record->values[0].number));
    cursor->finished += declaration && declaration->finishes;
    return !declaration || emit_unknown(emitter, declaration, record->values[1]);
}

static void follow_begin(struct emitter *emitter, struct scope_stack *stack, const struct lapse_record *record)
{
    bool is_turn = record->kind == LAPSE_RECORD_SPAN_ENTER;
    uint32_t label = emitter_label(emitter, record->values[0].number);
    struct event *event = stack_begin(stack, emitter, is_turn ? SCOPE_TURN : SCOPE_PLAIN, label, emitter->time_ns);
    if (event) {
        event->id = is_turn ? distinct_id(emitter->stream, record->values[1].number) : 0;
        event->attributes = emitter_attributes(emitter, label);
    }
}

/* `kind` is EVENT_END or EVENT_ABANDON. */
static void follow_end(struct emitter *emitter, struct scope_stack *stack, const struct lane_cursor *cursor,
                       uint64_t position, enum event_kind kind)
{
    struct open_scope *scope = stack_find(stack, cursor->stream, position);
    if (scope && scope->kind != SCOPE_PLACEHOLDER) {
        stack_end(stack, emitter, scope, kind);
        return;
    }
    uint64_t *counter = loss_counter(emitter->model, cursor->worst_gap, PROBLEM_UNMATCHED_ENDS);
    if (counter && kind == EVENT_END)
        ++*counter;
    if (scope)
        stack_narrow(stack, emitter, scope);
}

static void follow_amend(struct emitter *emitter, struct scope_stack *stack, uint64_t position)
{
    const struct open_scope *scope = stack_find(stack, emitter->stream, position);
    if (scope && scope->kind != SCOPE_PLACEHOLDER && emitter->pending.is_present) {
        struct event *event = emit(emitter, EVENT_AMEND);
        event->position = stack_position(stack, scope);
        event->attributes = emitter_attributes(emitter, scope->label);
    }
}

static void follow_interval(struct emitter *emitter, const struct lapse_wire_value *values)
{
    int64_t age_ns = (int64_t)values[2].number;
    if (age_ns < -2 * LONGEST_NS || age_ns > 2 * LONGEST_NS || values[3].number > LONGEST_NS) {
        emitter->model->problems[PROBLEM_DROPPED_EVENTS]++;
        return;
    }
    uint32_t track = emitter_track(emitter, values[1].number);
    struct event *event = emit_labelled(emitter, EVENT_INTERVAL, values[0].number);
    event->id = track;
    event->time_ns -= age_ns;
    event->duration_ns = (int64_t)values[3].number;
}

static bool follow_lock(struct emitter *emitter, const struct lapse_record *record)
{
    if (lock_step_of(record) > LAPSE_STEP_DESTROY)
        return false;
    struct event *event = emit_labelled(emitter, EVENT_LOCK, record->values[0].number);
    event->id = distinct_id(emitter->stream, record->values[1].number);
    event->position = (uint32_t)lock_step_of(record);
    event->flags = record->values[2].number & LAPSE_STEP_EXCUSED ? EVENT_EXCUSED : 0;
    return true;
}

/* A record that belongs to the lane's current thread. */
static bool follow_on_thread(struct process_state *process, struct lane_state *lane, const struct lapse_record *record)
{
    struct emitter *emitter = &process->emitter;
    struct scope_stack *stack = select_lane_thread(process, lane);
    switch (record->kind) {
    case LAPSE_RECORD_BEGIN:
    case LAPSE_RECORD_SPAN_ENTER:
        follow_begin(emitter, stack, record);
        return true;
    case LAPSE_RECORD_END:
    case LAPSE_RECORD_ABANDON:
        follow_end(emitter, stack, &lane->cursor, record->values[0].number,
                   record->kind == LAPSE_RECORD_END ? EVENT_END : EVENT_ABANDON);
        return true;
    case LAPSE_RECORD_AMEND:
        follow_amend(emitter, stack, record->values[0].number);
        return true;
    case LAPSE_RECORD_SET:
    case LAPSE_RECORD_ADD:
    case LAPSE_RECORD_CARRY:
        counters_change(&process->counters, &lane->subtotals, emitter, record);
        return true;
    case LAPSE_RECORD_RANGE_START:
    case LAPSE_RECORD_SPAN_NEW:
        ranges_start(&process->ranges, &lane->ranges, emitter, record);
        return true;
    case LAPSE_RECORD_RANGE_END:
        ranges_end(&process->ranges, emitter, record->values[0].number, lane->cursor.context->worst_gap);
        return true;
    case LAPSE_RECORD_SPAN_AMEND:
        ranges_amend_span(&process->ranges, emitter, record->values[0].number);
        return true;
    case LAPSE_RECORD_SPAN_CLOSE:
        ranges_close_span(&process->ranges, emitter, record->values[0].number);
        return true;
    case LAPSE_RECORD_INTERVAL:
        follow_interval(emitter, record->values);
        return true;
    case LAPSE_RECORD_ENDED_SCOPE:
    case LAPSE_RECORD_DEFERRED:
    case LAPSE_RECORD_DEFERRED_SAMPLE:
        emit_deferred(emitter, record);
        return true;
    case LAPSE_RECORD_LOCK:
        return follow_lock(emitter, record);
    case LAPSE_RECORD_USAGE:
        emit_reading(emitter, record);
        return true;
    case LAPSE_UNKNOWN_KIND:
        return follow_unknown(emitter, &lane->cursor, record);
    default:
        if (simple_kinds[record->kind].event)
            follow_simple(emitter, record);
        return true;
    }
}

/* Marks the end or interval that a CUT record spoke of, if the last record has given one. */
static void apply_cut(struct emitter *emitter, struct lane_state *lane, size_t count_before)
{
    struct event *event = emitter->count > count_before ? &emitter->events[emitter->count - 1] : NULL;
    enum lapse_cut cut = lane->cut - 1;
    lane->cut = 0;
    if (!event || (event->kind != EVENT_END && event->kind != EVENT_RANGE_END && event->kind != EVENT_INTERVAL))
        return;
    if (cut != LAPSE_CUT_LOST)
        event->flags |= EVENT_CLIPPED | (cut == LAPSE_CUT_RUNNING ? EVENT_RUNNING : 0);
    else if (event->kind != EVENT_INTERVAL)
        event->kind = event->kind == EVENT_END ? EVENT_DISCARD : EVENT_RANGE_DISCARD;
}

bool record_follow(struct process_state *process, struct lane_state *lane, const struct lapse_record *record)
{
    struct emitter *emitter = &process->emitter;
    lane->cursor.finished += record->flags & LAPSE_FINISHES;
    switch (record->kind) {
    case LAPSE_RECORD_THREAD:
        threads_switch(&process->threads, &lane->writers, emitter, record);
        return true;
    case LAPSE_RECORD_THREAD_NAME:
        threads_rename(&process->threads, emitter->model, record);
        return true;
    case LAPSE_RECORD_THREAD_END:
        threads_end(&process->threads, &lane->writers, emitter);
        return true;
    case LAPSE_RECORD_OPEN_IDS:
        ranges_keep_id_list(&process->ranges, emitter, record);
        return true;
    case LAPSE_RECORD_MISTAKE:
        if (record->values[0].number < LAPSE_MISTAKE_KINDS)
            emitter->model->problems[PROBLEM_UNMATCHED_ENDS + record->values[0].number] += record->values[1].number;
        return true;
    case LAPSE_RECORD_CUT:
        lane->cut = (uint8_t)(record->values[0].number <= LAPSE_CUT_LOST ? record->values[0].number + 1 : 1);
        return true;
    case LAPSE_RECORD_SWITCH: /* The catalog has read these. */
        return true;
    default:
        break;
    }
    size_t count_before = emitter->count;
    bool is_sound = follow_on_thread(process, lane, record);
    if (G_UNLIKELY(lane->cut))
        apply_cut(emitter, lane, count_before);
    return is_sound;
}

void edge_follow(struct process_state *process, struct lane_state *lane, const struct scope_edge *edge)
{
    struct emitter *emitter = &process->emitter;
    struct scope_stack *stack = select_lane_thread(process, lane);
    lane->cursor.finished += edge->label == NO_ID;
    size_t count_before = emitter->count;
    if (edge->label == NO_ID)
        follow_end(emitter, stack, &lane->cursor, 0, EVENT_END);
    else
        stack_begin(stack, emitter, SCOPE_PLAIN, edge->label, emitter->time_ns);
    if (lane->cut)
        apply_cut(emitter, lane, count_before);
}

bool record_is_shared(const struct lane_state *lane, const struct lapse_record *record)
{
    const struct thread_writer *writer = lane->writers.current;
    switch (record->kind) {
    case LAPSE_RECORD_BEGIN:
    case LAPSE_RECORD_AMEND:
    case LAPSE_RECORD_MISTAKE:
    case LAPSE_RECORD_USAGE:
    case LAPSE_RECORD_SWITCH:
    case LAPSE_RECORD_CUT:
    case LAPSE_RECORD_ENDED_SCOPE:
    case LAPSE_RECORD_DEFERRED_SAMPLE:
        return false;
    case LAPSE_RECORD_DEFERRED:
        return record->values[1].number >= LAPSE_DEFERRED_PUSH;
    case LAPSE_RECORD_END:
    case LAPSE_RECORD_ABANDON: {
        const struct open_scope *scope =
            writer ? stack_find(&writer->thread->stack, writer->stream, record->values[0].number) : NULL;
        return scope && scope->kind == SCOPE_TURN;
    }
    case LAPSE_RECORD_THREAD:
        return !writer || writer->number != record->values[0].number;
    default:
        return !simple_kinds[record->kind].event || simple_kinds[record->kind].event >= EVENT_COUNTER_SET;
    }
}
