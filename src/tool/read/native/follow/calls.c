#include "tool/read/native/follow/calls.h"

#include "tool/read/native/join/emitter.h"

/* A start that a checkpoint restates may have moved by this much, and by a thousandth of its age, since the clock's
 * rate is still being learnt. */
enum { SAME_START_NS = 100000 };

/* The name records before an event. The last may turn out to be a field's key, or a track's name. */
struct inline_names {
    struct lapse_wire_value last;
    struct lapse_wire_value earlier;
};

void calls_init(struct call_tracker *tracker, struct followed_source *source, const struct follow_visitor *visitor)
{
    *tracker = (struct call_tracker){ .source = source,
                                      .visitor = visitor,
                                      .thread = { .stream = source->stream, .name = g_strdup("") },
                                      .origin = { &tracker->thread, INT64_MIN } };
}

static void drop_above(struct call_tracker *tracker, uint32_t depth)
{
    struct followed_thread *thread = &tracker->thread;
    for (; thread->depth > depth; thread->depth--)
        if (tracker->visitor->drop)
            tracker->visitor->drop(tracker->visitor->context, &thread->calls[thread->depth - 1]);
}

void calls_clear(struct call_tracker *tracker)
{
    drop_above(tracker, 0);
    g_free(tracker->thread.calls);
    g_free(tracker->thread.name);
}

static inline void advance(struct call_tracker *tracker, int64_t time_ns)
{
    struct followed_thread *thread = &tracker->thread;
    if (thread->depth) {
        thread->calls[thread->depth - 1].self_ns += MAX(time_ns - tracker->counted_ns, 0);
        thread->calls[thread->depth - 1].closed_ns += MAX(time_ns - tracker->event_ns, 0);
    }
    tracker->event_ns = time_ns;
    tracker->counted_ns = MAX(tracker->counted_ns, time_ns);
}

void calls_catch_up(struct call_tracker *tracker)
{
    struct followed_thread *thread = &tracker->thread;
    int64_t now_ns = MAX(tracker->source->now_ns, tracker->counted_ns);
    if (thread->depth)
        thread->calls[thread->depth - 1].self_ns += now_ns - tracker->counted_ns;
    tracker->counted_ns = now_ns;
}

static inline void push(struct call_tracker *tracker, uint32_t name, int64_t start_ns)
{
    struct followed_thread *thread = &tracker->thread;
    if (G_UNLIKELY(thread->depth == tracker->capacity)) {
        if (thread->depth >= LAPSE_MAX_DEPTH)
            return;
        tracker->capacity = MAX(2 * tracker->capacity, 16);
        thread->calls = g_renew(struct followed_call, thread->calls, tracker->capacity);
    }
    struct followed_call *call = &thread->calls[thread->depth++];
    *call = (struct followed_call){ .name = name, .start_ns = start_ns };
    if (tracker->visitor->begin)
        tracker->visitor->begin(tracker->visitor->context, thread, call);
}

/* For a call that --min-duration leaves out. A scope leaves its time to its caller. */
static LAPSE_NOINLINE void leave_out(struct call_tracker *tracker, struct followed_call *call)
{
    if (call->kind != FOLLOWED_SCOPE)
        return;
    if (call > tracker->thread.calls) {
        call[-1].self_ns += call->self_ns;
        call[-1].closed_ns += call->closed_ns;
        call[-1].waited_ns += call->waited_ns;
    }
    if (tracker->visitor->drop)
        tracker->visitor->drop(tracker->visitor->context, call);
}

static inline void tell_end(struct call_tracker *tracker, struct followed_call *call, int64_t end_ns)
{
    end_ns = MAX(end_ns, call->start_ns);
    if (G_UNLIKELY(end_ns - call->start_ns < tracker->thread.stream->min_duration_ns) && call->kind != FOLLOWED_MARK)
        leave_out(tracker, call);
    else if (tracker->visitor->end)
        tracker->visitor->end(tracker->visitor->context, &tracker->thread, call, end_ns);
}

/* The first edge settles the time that a catching up has counted already, so the others need only a subtraction. */
static LAPSE_NOINLINE void follow_run(struct call_tracker *tracker, const struct scope_run *run)
{
    struct followed_thread *thread = &tracker->thread;
    const struct scope_edge *edge = run->edges, *end = edge + run->count;
    const int64_t base_ns = run->base_ns;
    int64_t time_ns = base_ns + edge->offset_ns;
    advance(tracker, time_ns);
    for (int64_t last_ns = time_ns; edge < end; edge++, last_ns = time_ns) {
        struct followed_call *top = thread->depth ? &thread->calls[thread->depth - 1] : NULL;
        time_ns = base_ns + edge->offset_ns;
        if (top) {
            top->self_ns += time_ns - last_ns;
            top->closed_ns += time_ns - last_ns;
        }
        if (edge->label != NO_ID) {
            push(tracker, edge->label, time_ns);
        } else if (top) {
            tell_end(tracker, top, time_ns);
            thread->depth--;
        }
    }
    tracker->finished += (uint64_t)((int64_t)run->count - run->depths.last) / 2;
    tracker->event_ns = time_ns;
    tracker->counted_ns = MAX(tracker->counted_ns, time_ns);
}

/* The scopes above it stay open. */
static void follow_end(struct call_tracker *tracker, uint64_t position, bool has_end)
{
    struct followed_thread *thread = &tracker->thread;
    if (position >= thread->depth)
        return;
    struct followed_call *call = &thread->calls[thread->depth - 1 - position];
    if (has_end)
        tell_end(tracker, call, tracker->event_ns);
    else if (tracker->visitor->drop)
        tracker->visitor->drop(tracker->visitor->context, call);
    memmove(call, call + 1, position * sizeof *call);
    thread->depth--;
}

static uint32_t name_of(struct call_tracker *tracker, uint64_t label, const struct inline_names *names)
{
    return source_name(tracker->source, tracker->visitor, label, names->last);
}

static void take_back_name(struct inline_names *names, uint64_t key)
{
    if (key == LAPSE_KEY_INLINE)
        *names = (struct inline_names){ .last = names->earlier };
}

static void tell_whole(struct call_tracker *tracker, enum followed_kind kind, uint32_t name, int64_t end_ns,
                       uint64_t length_ns)
{
    struct followed_call call = { name, kind, .start_ns = end_ns - (int64_t)MIN(length_ns, LONGEST_NS) };
    tell_end(tracker, &call, end_ns);
}

static void tell_life(struct call_tracker *tracker, struct life *life)
{
    if (life)
        tell_end(tracker, &life->call, life->end_ns);
}

/* `values` are a label and an id. */
static void start_life(struct call_tracker *tracker, enum followed_kind kind, const struct lapse_wire_value *values,
                       const struct inline_names *names, int64_t start_ns)
{
    struct followed_call call = { name_of(tracker, values[0].number, names), kind, .start_ns = start_ns };
    tell_life(tracker, lives_start(tracker->source, values[1].number, call, &tracker->origin, tracker->event_ns));
}

static void switch_thread(struct call_tracker *tracker, const struct lapse_wire_value *values)
{
    struct followed_thread *thread = &tracker->thread;
    if (values[0].number != tracker->thread_number) {
        drop_above(tracker, 0);
        thread->has_readings = false;
    }
    tracker->thread_number = values[0].number;
    thread->tid = (int64_t)values[1].number;
    g_free(thread->name);
    thread->name = g_strndup(values[2].text, values[2].number);
}

static void follow_reading(struct call_tracker *tracker, struct reading reading)
{
    struct followed_thread *thread = &tracker->thread;
    thread->has_readings = reading.form != LAPSE_READING_REFUSED;
    if (thread->has_readings && tracker->visitor->reading)
        tracker->visitor->reading(tracker->visitor->context, thread, &reading, tracker->event_ns);
    thread->read_ns = tracker->event_ns;
}

/* A scope that was open before the gap too stays as it is, with what the visitor knows of it. */
static void restate_scope(struct call_tracker *tracker, uint32_t name, int64_t start_ns)
{
    struct followed_thread *thread = &tracker->thread;
    const struct followed_call *old = tracker->restated < thread->depth ? &thread->calls[tracker->restated] : NULL;
    if (!old || old->name != name ||
        ABS(old->start_ns - start_ns) > SAME_START_NS + (tracker->event_ns - start_ns) / 1000) {
        drop_above(tracker, tracker->restated);
        push(tracker, name, start_ns);
    }
    if (tracker->restated < thread->depth)
        thread->calls[tracker->restated++].start_ns = start_ns;
}

static void begin_restating(struct call_tracker *tracker, const struct lapse_record *checkpoint, int64_t time_ns)
{
    uint64_t finished = checkpoint->values[0].number;
    tracker->skipped += finished - MIN(tracker->finished, finished);
    tracker->source->skipped_until_ns = MAX(tracker->source->skipped_until_ns, time_ns);
    tracker->event_ns = time_ns;
    tracker->counted_ns = MAX(tracker->counted_ns, time_ns);
    tracker->thread.read_ns = time_ns;
    tracker->has_gap = false;
    tracker->is_restating = true;
    tracker->restated = 0;
    tracker->restated_depth = (uint32_t)MIN(checkpoint->values[1].number, LAPSE_MAX_DEPTH);
}

/* The inner scopes that a checkpoint had no room for have no known name. */
static void end_restating(struct call_tracker *tracker)
{
    drop_above(tracker, tracker->restated);
    while (tracker->thread.depth < tracker->restated_depth)
        push(tracker, model_add_name(tracker->source->model, 0, "?", 1), tracker->event_ns);
    tracker->is_restating = false;
}

static void follow_record(struct call_tracker *tracker, const struct lapse_record *record, struct inline_names *names)
{
    const struct timebase *timebase = &tracker->source->stream->timebase;
    const struct lapse_wire_value *values = record->values;
    int64_t time_ns = tracker->event_ns;
    int64_t restated_ns =
        record->flags & LAPSE_RESTATES ? timebase_ns_before(timebase, record->ticks, values[0].number) : 0;
    switch (record->kind) {
    case LAPSE_RECORD_BEGIN:
    case LAPSE_RECORD_SPAN_ENTER:
        push(tracker, name_of(tracker, values[0].number, names), time_ns);
        break;
    case LAPSE_RECORD_END:
    case LAPSE_RECORD_ABANDON:
        follow_end(tracker, values[0].number, record->kind == LAPSE_RECORD_END);
        break;
    case LAPSE_RECORD_OPEN_SCOPE:
        if (tracker->is_restating)
            restate_scope(tracker, name_of(tracker, values[1].number, names), restated_ns);
        break;
    case LAPSE_RECORD_MARK:
        tell_whole(tracker, FOLLOWED_MARK, name_of(tracker, values[0].number, names), time_ns, 0);
        break;
    case LAPSE_RECORD_RANGE_START:
    case LAPSE_RECORD_SPAN_NEW:
        start_life(tracker, record->kind == LAPSE_RECORD_SPAN_NEW ? FOLLOWED_SPAN : FOLLOWED_RANGE, values, names,
                   time_ns);
        break;
    case LAPSE_RECORD_OPEN_RANGE:
    case LAPSE_RECORD_OPEN_SPAN:
        if (!tracker->is_restating)
            lives_confirm(tracker->source, values[2].number, time_ns);
        else
            start_life(tracker, record->kind == LAPSE_RECORD_OPEN_SPAN ? FOLLOWED_SPAN : FOLLOWED_RANGE, values + 1,
                       names, restated_ns);
        break;
    case LAPSE_RECORD_RANGE_END:
    case LAPSE_RECORD_SPAN_CLOSE:
        tell_life(tracker, lives_end(tracker->source, values[0].number, time_ns));
        break;
    case LAPSE_RECORD_OPEN_IDS:
        lives_confirm_list(tracker->source, record);
        break;
    /* These three are told as if they had ended just now. */
    case LAPSE_RECORD_INTERVAL:
        take_back_name(names, values[1].number);
        tell_whole(tracker, FOLLOWED_RANGE, name_of(tracker, values[0].number, names), time_ns, values[3].number);
        break;
    case LAPSE_RECORD_ENDED_SCOPE:
        tell_whole(tracker, FOLLOWED_RANGE, name_of(tracker, values[0].number, names), time_ns,
                   (uint64_t)(time_ns - timebase_ns_before(timebase, record->ticks, values[2].number)));
        break;
    case LAPSE_RECORD_DEFERRED:
        take_back_name(names, values[4].number);
        if (values[1].number < LAPSE_DEFERRED_PUSH)
            tell_whole(tracker, values[1].number == LAPSE_DEFERRED_MARK ? FOLLOWED_MARK : FOLLOWED_RANGE,
                       name_of(tracker, values[0].number, names), time_ns, values[3].number);
        break;
    case LAPSE_RECORD_USAGE:
        follow_reading(tracker, reading_of_record(timebase, record));
        break;
    case LAPSE_RECORD_THREAD:
        switch_thread(tracker, values);
        break;
    case LAPSE_RECORD_THREAD_NAME:
        if (values[0].number == (uint64_t)tracker->thread.tid)
            switch_thread(tracker,
                          (struct lapse_wire_value[]){ { .number = tracker->thread_number }, values[0], values[1] });
        break;
    case LAPSE_RECORD_THREAD_END:
        drop_above(tracker, 0);
        break;
    default:
        break;
    }
}

static void follow_item(struct call_tracker *tracker, const uint8_t *item, struct inline_names *names,
                        uint32_t block_flags)
{
    const struct lapse_record *record = (const struct lapse_record *)item;
    if (tracker->is_restating && (item_is_run(item) || !is_in_checkpoint(record)))
        end_restating(tracker);
    if (item_is_run(item)) {
        follow_run(tracker, (const struct scope_run *)item);
    } else if (record->kind == LAPSE_RECORD_NAME) {
        *names = (struct inline_names){ record->values[0], names->last };
    } else if (record->kind == LAPSE_RECORD_FIELD) {
        take_back_name(names, record->values[0].number);
    } else if (!(record->flags & LAPSE_ATTRIBUTE)) {
        int64_t time_ns = timebase_clamped_ns(&tracker->source->stream->timebase, record->ticks);
        if (record->kind == LAPSE_RECORD_CHECKPOINT) {
            if (tracker->has_gap)
                begin_restating(tracker, record, time_ns);
            tracker->finished = record->values[0].number;
            if (block_flags & LAPSE_BLOCK_COMPLETE)
                tracker->origin.restated_ns = time_ns;
        }
        advance(tracker, time_ns);
        tracker->finished += record->flags & LAPSE_FINISHES;
        follow_record(tracker, record, names);
        *names = (struct inline_names){ 0 };
    }
}

void calls_follow_held(struct call_tracker *tracker, const struct lapse_record *begin)
{
    follow_item(tracker, (const uint8_t *)begin, &(struct inline_names){ 0 }, 0);
    tracker->source->latest_ns = MAX(tracker->source->latest_ns, tracker->event_ns);
}

void calls_take_back(struct call_tracker *tracker, uint32_t depth, uint64_t id)
{
    struct followed_thread *thread = &tracker->thread;
    for (; thread->depth > depth; thread->depth--)
        leave_out(tracker, &thread->calls[thread->depth - 1]);
    if (id)
        lives_take_back(tracker->source, id);
}

bool calls_follow(struct call_tracker *tracker, struct batch *batch, uint32_t block_flags)
{
    struct inline_names names = { 0 };
    for (;; batch_decode_more(batch)) {
        for (const uint8_t *item = batch->at; item < batch->end; item += item_bytes(item))
            follow_item(tracker, item, &names, block_flags);
        if (batch->ending != BATCH_BLOCK_GOES_ON)
            break;
    }
    if (tracker->is_restating)
        end_restating(tracker);
    tracker->source->latest_ns = MAX(tracker->source->latest_ns, tracker->event_ns);
    tracker->source->has_news = true;
    return batch->ending == BATCH_BLOCK_ENDS;
}
