/* Turns one lane's records into events. */
#include "tool/read/native/pass.h"

#include "tool/read/trace.h"

#include <string.h>

bool pass_refuse(struct pass *pass, const struct cursor *cursor, const char *what, uint64_t limit)
{
    return !pass->error && trace_refuse(&pass->error, cursor->stream->path, what, limit);
}

uint64_t *loss_counter(struct pass *pass, enum gap gap, enum problem otherwise)
{
    if (gap == GAP_SKIPPED)
        return NULL;
    enum problem loss = gap == GAP_OVERWRITTEN ? PROBLEM_OVERWRITTEN_EVENTS : PROBLEM_DROPPED_EVENTS;
    return &pass->model->problems[gap == GAP_NONE ? otherwise : loss];
}

bool cursor_advance(struct cursor *cursor, uint64_t dt)
{
    uint64_t last = cursor->stream->timebase.last_ticks;
    if (cursor->ticks > last || dt > last - cursor->ticks)
        return false;
    cursor->ticks += dt;
    return true;
}

/* The hot loop: short begins and ends, for as long as nothing is unusual. */
static void run_scopes(struct pass *pass, struct cursor *cursor, struct strand *strand)
{
    const struct stream *stream = cursor->stream;
    const struct timebase timebase = stream->timebase;
    const uint32_t *labels = stream->labels;
    const uint32_t label_count = stream->label_count;
    const uint32_t thread = strand->thread;
    const struct scope *bottom = strand->scopes;
    const struct scope *ceiling = bottom + strand->capacity;
    struct scope *top = strand->scopes + strand->depth;
    const uint8_t *at = cursor->in.at;
    uint64_t ticks = cursor->ticks;
    struct event *first = pass->events + pass->event_count;
    struct event *out = first;
    const struct event *full = out + MIN(BATCH_EVENTS - pass->event_count, (size_t)(cursor->in.end - at) / 4);

    for (; out < full; out++) {
        uint32_t word;
        memcpy(&word, at, sizeof word);
        uint32_t label = 0;
        uint16_t kind = EVENT_END;
        if ((word & 3) == LAPSE_SHORT_BEGIN) {
            if (word >> 16 >= label_count || (label = labels[word >> 16]) == NO_ID || top == ceiling)
                break;
            ticks += (uint16_t)word >> 2;
            *top++ = (struct scope){ .ticks = ticks, .label = label, .owner = stream };
            kind = EVENT_BEGIN;
            at += 4;
        } else if ((word & 3) == LAPSE_SHORT_END && top > bottom && !top[-1].extra) {
            ticks += (uint16_t)word >> 2;
            top--;
            at += 2;
        } else {
            break;
        }
        *out = (struct event){ timebase_ns(&timebase, ticks), .kind = kind, .label = label, .thread = thread };
    }

    size_t count = (size_t)(out - first);
    size_t begins = (size_t)(at - cursor->in.at) / 2 - count;
    cursor->finished += count - begins;
    cursor->in.at = at;
    cursor->ticks = ticks;
    strand->depth = (uint32_t)(top - bottom);
    pass->event_count += count;
}

static uint32_t current_thread(struct pass *pass, struct cursor *cursor)
{
    return thread_view(pass, cursor)->strand->thread;
}

/* An event that has a label, and takes the note. */
static struct event *emit_labelled(struct pass *pass, struct cursor *cursor, enum event_kind kind, uint64_t label)
{
    struct event *event = emit(pass, cursor, current_thread(pass, cursor), kind);
    event->label = note_label(pass, cursor->stream, label);
    event->attributes = note_take(pass, cursor->stream, event->label);
    return event;
}

static void decode_begin(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    bool is_turn = record->kind == LAPSE_RECORD_SPAN_ENTER;
    struct scope scope = { cursor->ticks, note_label(pass, cursor->stream, record->values[0].number),
                           is_turn ? SCOPE_IS_TURN : 0, cursor->stream };
    struct event *event = scope_begin(pass, cursor, thread_view(pass, cursor)->strand, scope);
    if (event) {
        event->id = is_turn ? distinct_id(cursor->stream, record->values[1].number) : 0;
        event->attributes = note_take(pass, cursor->stream, scope.label);
    }
}

/* An end, an abandon or an amend. */
static void decode_at_position(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    struct strand *strand = thread_view(pass, cursor)->strand;
    struct scope *scope = scope_at(strand, cursor->stream, record->values[0].number);
    bool is_known = scope && !(scope->extra & ~SCOPE_IS_TURN);
    if (record->kind == LAPSE_RECORD_AMEND) {
        if (is_known && pass->note.is_present) {
            struct event *event = emit(pass, cursor, strand->thread, EVENT_AMEND);
            event->position = (uint32_t)(strand->scopes + strand->depth - 1 - scope);
            event->attributes = note_take(pass, cursor->stream, scope->label);
        }
        return;
    }
    bool is_end = record->kind == LAPSE_RECORD_END;
    cursor->finished += is_end;
    uint64_t *counter = is_end && !is_known ? loss_counter(pass, cursor->worst_gap, PROBLEM_UNMATCHED_ENDS) : NULL;
    if (counter)
        ++*counter;
    if (is_known)
        scope_remove(pass, cursor, strand, scope, is_end ? EVENT_END : EVENT_ABANDON);
    else if (scope && --scope->extra == 0)
        scope_remove(pass, cursor, strand, scope, EVENT_DISCARD);
}

static void decode_interval(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    int64_t age_ns = (int64_t)record->values[2].number;
    if (age_ns < -2 * LONGEST_NS || age_ns > 2 * LONGEST_NS || record->values[3].number > LONGEST_NS) {
        pass->model->problems[PROBLEM_DROPPED_EVENTS]++;
        return;
    }
    struct event *event = emit_labelled(pass, cursor, EVENT_INTERVAL, record->values[0].number);
    event->id = record->values[1].number ? label_find(pass, cursor->stream, record->values[1].number) : NO_ID;
    event->time_ns -= age_ns;
    event->duration_ns = (int64_t)record->values[3].number;
}

static bool decode_lock(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    uint64_t step = record_lock_step(record);
    if (step > LAPSE_STEP_DESTROY)
        return false;
    struct event *event = emit_labelled(pass, cursor, EVENT_LOCK, record->values[0].number);
    event->id = distinct_id(cursor->stream, record->values[1].number);
    event->position = (uint32_t)step;
    event->flags = record->values[2].number & LAPSE_STEP_EXCUSED ? EVENT_EXCUSED : 0;
    return true;
}

static void decode_resource(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    struct event *event = emit_labelled(pass, cursor, EVENT_RESOURCE, record->values[0].number);
    event->position = (uint32_t)record->values[1].number;
    event->id = record->values[2].number;
    event->flags = record->values[3].number ? EVENT_RELEASED : 0;
}

static void decode_stall(struct pass *pass, struct cursor *cursor, uint64_t ticks)
{
    const struct timebase *timebase = &cursor->stream->timebase;
    struct event *event = emit(pass, cursor, current_thread(pass, cursor), EVENT_STALL);
    event->duration_ns = timebase_length_ns(timebase, MIN(ticks, cursor->ticks - timebase->first_ticks));
}

/* Returns false if the record makes no sense. */
static bool decode_timed(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    switch (record->kind) {
    case LAPSE_RECORD_BEGIN:
    case LAPSE_RECORD_SPAN_ENTER:
        decode_begin(pass, cursor, record);
        return true;
    case LAPSE_RECORD_END:
    case LAPSE_RECORD_ABANDON:
    case LAPSE_RECORD_AMEND:
        decode_at_position(pass, cursor, record);
        return true;
    case LAPSE_RECORD_MARK:
        cursor->finished++;
        emit_labelled(pass, cursor, EVENT_MARK, record->values[0].number);
        return true;
    case LAPSE_RECORD_SET:
    case LAPSE_RECORD_ADD:
        cursor->finished++;
        counter_change(pass, cursor, record);
        return true;
    case LAPSE_RECORD_CARRY:
        counter_change(pass, cursor, record);
        return true;
    case LAPSE_RECORD_OPEN_IDS:
        census_take(pass, cursor, record);
        return true;
    case LAPSE_RECORD_RANGE_START:
    case LAPSE_RECORD_SPAN_NEW: {
        bool is_span = record->kind == LAPSE_RECORD_SPAN_NEW;
        struct opening opening = { is_span,
                                   false,
                                   cursor->ticks,
                                   record->values[0].number,
                                   record->values[1].number,
                                   is_span ? record->values[2].number : 0 };
        return opened_start(pass, cursor, &opening);
    }
    case LAPSE_RECORD_RANGE_END:
        cursor->finished++;
        range_end(pass, cursor, record->values[0].number);
        return true;
    case LAPSE_RECORD_INTERVAL:
        cursor->finished++;
        decode_interval(pass, cursor, record);
        return true;
    case LAPSE_RECORD_SPAN_AMEND:
        span_amend(pass, cursor, record->values[0].number);
        return true;
    case LAPSE_RECORD_SPAN_CLOSE:
        span_close(pass, cursor, record->values[0].number);
        return true;
    case LAPSE_RECORD_LOCK:
        cursor->finished++;
        return decode_lock(pass, cursor, record);
    case LAPSE_RECORD_RESOURCE:
        cursor->finished++;
        decode_resource(pass, cursor, record);
        return true;
    case LAPSE_RECORD_THREAD:
        thread_switch(pass, cursor, record);
        return true;
    case LAPSE_RECORD_THREAD_NAME:
        thread_rename(pass, record);
        return true;
    case LAPSE_RECORD_MISTAKE:
        if (record->values[0].number < LAPSE_MISTAKE_KINDS)
            pass->model->problems[PROBLEM_UNMATCHED_ENDS + record->values[0].number] += record->values[1].number;
        return true;
    case LAPSE_RECORD_STALL:
        decode_stall(pass, cursor, record->values[0].number);
        return true;
    case LAPSE_RECORD_THREAD_END:
        thread_end(pass, cursor);
        return true;
    case LAPSE_RECORD_FLOW_START:
        cursor->finished++;
        emit_labelled(pass, cursor, EVENT_FLOW_START, record->values[0].number)->id = record->values[1].number;
        return true;
    case LAPSE_RECORD_FLOW_STEP:
    case LAPSE_RECORD_FLOW_END: {
        cursor->finished++;
        struct event *event = emit(pass, cursor, current_thread(pass, cursor),
                                   record->kind == LAPSE_RECORD_FLOW_END ? EVENT_FLOW_END : EVENT_FLOW_STEP);
        event->id = record->values[0].number;
        event->attributes = note_take(pass, cursor->stream, NO_ID);
        return true;
    }
    default:
        return true;
    }
}

/* Whether other lanes care when this record is decoded. */
static bool is_shared(const struct cursor *cursor, const struct lapse_record *record)
{
    switch (record->kind) {
    case LAPSE_RECORD_BEGIN:
    case LAPSE_RECORD_AMEND:
    case LAPSE_RECORD_MARK:
    case LAPSE_RECORD_MISTAKE:
    case LAPSE_RECORD_STALL:
        return false;
    case LAPSE_RECORD_END:
    case LAPSE_RECORD_ABANDON: {
        const struct view *view = cursor->view;
        const struct scope *scope = view ? scope_at(view->strand, cursor->stream, record->values[0].number) : NULL;
        return scope && scope->extra == SCOPE_IS_TURN;
    }
    case LAPSE_RECORD_THREAD:
        return !cursor->view || cursor->view->number != record->values[0].number;
    default:
        return true;
    }
}

enum step { STEP_DONE, STEP_MUST_WAIT, STEP_MALFORMED };

/* A cursor that has just left the queue always takes one step, so the pass always gets on. */
static bool must_wait(const struct pass *pass, struct cursor *cursor, const struct lapse_record *record, bool has_turn)
{
    if (has_turn || !pass->queue->len)
        return false;
    cursor->waiting_ns = timebase_clamped_ns(&cursor->stream->timebase, cursor->ticks + record->dt);
    cursor->waiting_code = record->kind;
    cursor->waiting_value = record->kind == LAPSE_RECORD_LOCK ? record_lock_step(record) : record->values[0].number;
    return !queue_allows(pass, cursor);
}

static enum step open_block(struct pass *pass, struct cursor *cursor, bool has_turn)
{
    struct lapse_cursor in = cursor->in;
    struct lapse_record record;
    if (!lapse_get_record(&in, &record) || record.kind != LAPSE_RECORD_CHECKPOINT)
        return STEP_MALFORMED;
    if (cursor->gap || !cursor->has_begun || record.values[0].number != cursor->finished) {
        if (must_wait(pass, cursor, &record, has_turn))
            return STEP_MUST_WAIT;
        if (!checkpoint_resume(pass, cursor))
            return STEP_MALFORMED;
    }
    cursor->is_at_block_start = false;
    return STEP_DONE;
}

/* Decodes one record, with the attributes before it. To wait, it goes back to the first of those. */
static enum step take_step(struct pass *pass, struct cursor *cursor, bool has_turn)
{
    if (cursor->is_at_block_start)
        return open_block(pass, cursor, has_turn);
    const struct lapse_cursor start = cursor->in;
    struct lapse_record record;
    note_clear(&pass->note);
    do {
        if (!lapse_get_record(&cursor->in, &record) ||
            ((record.flags & LAPSE_ATTRIBUTE) && !note_add(pass, cursor, &record)))
            return STEP_MALFORMED;
    } while (record.flags & LAPSE_ATTRIBUTE);
    if (!(record.flags & LAPSE_TIMED))
        return STEP_DONE;
    if (record_text_bytes(&record) > LAPSE_MAX_TEXT_BYTES) {
        pass_refuse(pass, cursor, "a name of more bytes", LAPSE_MAX_TEXT_BYTES);
        return STEP_MALFORMED;
    }
    const struct lapse_cursor next = cursor->in;
    cursor->in = start;
    if ((pass->is_joined || is_shared(cursor, &record)) && must_wait(pass, cursor, &record, has_turn))
        return STEP_MUST_WAIT;
    cursor->in = next;
    return cursor_advance(cursor, record.dt) && decode_timed(pass, cursor, &record) ? STEP_DONE : STEP_MALFORMED;
}

static bool can_run_scopes(const struct pass *pass, const struct cursor *cursor)
{
    return !pass->is_joined && cursor->view && !cursor->is_at_block_start && (*cursor->in.at + 1) & 2 &&
           cursor->view->strand->capacity && cursor->ticks <= cursor->stream->timebase.last_ticks;
}

enum run_result cursor_run(struct pass *pass, struct cursor *cursor)
{
    bool has_turn = pass->running != cursor;
    while (!pass->error && pass->event_count < BATCH_EVENTS && pass->slabs->len == 1) {
        if (cursor->in.at == cursor->in.end) {
            if (!cursor_next_block(pass, cursor))
                return RUN_LANE_ENDED;
            has_turn = false;
            continue;
        }
        if (can_run_scopes(pass, cursor)) {
            const uint8_t *before = cursor->in.at;
            run_scopes(pass, cursor, cursor->view->strand);
            has_turn &= cursor->in.at == before;
            if (pass->event_count == BATCH_EVENTS || cursor->in.at == cursor->in.end)
                continue;
        }
        enum step step = take_step(pass, cursor, has_turn);
        if (step == STEP_MUST_WAIT)
            return RUN_MUST_WAIT;
        if (step == STEP_MALFORMED)
            cursor_spoil_block(pass, cursor);
        has_turn = false;
    }
    return RUN_BATCH_IS_FULL;
}
