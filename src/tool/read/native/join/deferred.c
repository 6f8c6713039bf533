/* All of a stream's deferred times go through one rising function, so those that were equal or in order stay so. */
#include "tool/read/native/join/deferred.h"

static void add_event(struct emitter *emitter, uint64_t label_id, struct event parts)
{
    struct event *event = emit_labelled(emitter, parts.kind, label_id);
    parts.flags |= EVENT_DEFERRED;
    parts.thread = event->thread;
    parts.label = event->label;
    parts.attributes = event->attributes;
    *event = parts;
}

static bool add_ended_scope(struct emitter *emitter, const struct lapse_wire_value *values)
{
    const struct timebase *timebase = &emitter->stream->timebase;
    uint64_t end_ticks = emitter->ticks - MIN(values[1].number, emitter->ticks);
    int64_t start_ns = timebase_ns_before(timebase, end_ticks, values[2].number);
    add_event(emitter, values[0].number,
              (struct event){ start_ns, EVENT_BEGIN, .id = NO_ID,
                              .duration_ns = timebase_clamped_ns(timebase, end_ticks) - start_ns });
    return true;
}

static bool add_by_form(struct emitter *emitter, const struct lapse_wire_value *values)
{
    static const struct event forms[] = {
        [LAPSE_DEFERRED_CHILDREN_FIRST] = { .kind = EVENT_BEGIN },
        [LAPSE_DEFERRED_PARENTS_FIRST] = { .kind = EVENT_BEGIN, .flags = EVENT_PARENTS_FIRST },
        [LAPSE_DEFERRED_MARK] = { .kind = EVENT_MARK },
        [LAPSE_DEFERRED_RANGE] = { .kind = EVENT_INTERVAL },
        [LAPSE_DEFERRED_PUSH] = { .kind = EVENT_BEGIN, .flags = EVENT_HALF },
        [LAPSE_DEFERRED_POP] = { .kind = EVENT_END, .flags = EVENT_HALF },
        [LAPSE_DEFERRED_START] = { .kind = EVENT_RANGE_START, .flags = EVENT_HALF },
        [LAPSE_DEFERRED_END] = { .kind = EVENT_RANGE_END, .flags = EVENT_HALF },
    };
    if (values[1].number >= G_N_ELEMENTS(forms))
        return false;
    struct event parts = forms[values[1].number];
    uint64_t length_ns = parts.flags & EVENT_HALF ? 0 : values[3].number;
    int64_t end_ns;
    if (!stream_time_of_monotonic(emitter->stream, values[2].number, &parts.time_ns) ||
        !stream_time_of_monotonic(emitter->stream, values[2].number + length_ns, &end_ns) || end_ns < parts.time_ns)
        return false;
    if (parts.flags & EVENT_HALF)
        parts.parent = values[3].number;
    else
        parts.duration_ns = end_ns - parts.time_ns;
    parts.id = emitter_track(emitter, values[4].number);
    parts.position = (uint32_t)values[5].number;
    add_event(emitter, values[0].number, parts);
    return true;
}

static bool add_sample(struct emitter *emitter, const struct lapse_wire_value *values)
{
    int64_t time_ns;
    if (!stream_time_of_monotonic(emitter->stream, values[2].number, &time_ns))
        return false;
    add_event(emitter, values[0].number,
              (struct event){ time_ns, values[1].number ? EVENT_COUNTER_ADD : EVENT_COUNTER_SET, .id = NO_ID,
                              .value = values[3].real });
    return true;
}

void emit_deferred(struct emitter *emitter, const struct lapse_record *record)
{
    bool is_added =
        emitter->stream->defers && (record->kind == LAPSE_RECORD_ENDED_SCOPE ? add_ended_scope(emitter, record->values)
                                    : record->kind == LAPSE_RECORD_DEFERRED  ? add_by_form(emitter, record->values)
                                                                             : add_sample(emitter, record->values));
    emitter->model->problems[PROBLEM_DROPPED_EVENTS] += !is_added;
}
