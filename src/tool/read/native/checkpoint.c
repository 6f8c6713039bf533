/* Picks a lane up at a checkpoint: counts what was lost before it, and brings what is open into line with it. */
#include "tool/read/native/pass.h"

struct restated_scope {
    uint64_t ticks;
    uint32_t label;
    uint64_t span;
    const struct attributes *attributes;
};

/* What one checkpoint record and its thread record have said so far. A lane that several threads share has several. */
struct restatement {
    struct view *view;
    uint64_t depth;
    GArray *scopes;
};

/* Takes away the view's scopes that are not among those restated. Returns how many are, which are the outermost. */
static guint drop_ended_scopes(struct pass *pass, struct cursor *cursor, struct strand *strand, const GArray *restated)
{
    g_autofree bool *has_ended = g_new0(bool, strand->depth + 1);
    guint kept = 0;
    for (uint32_t i = 0; i < strand->depth; i++) {
        const struct scope *scope = &strand->scopes[i];
        if (scope->owner != cursor->stream)
            continue;
        has_ended[i] = (scope->extra & ~SCOPE_IS_TURN) || kept == restated->len ||
                       scope->ticks != g_array_index(restated, struct restated_scope, kept).ticks;
        kept += !has_ended[i];
    }
    /* A scope that ended in blocks that were skipped ended outside the window, and no more need be known. */
    for (uint32_t i = strand->depth; i-- > 0;) {
        if (!has_ended[i])
            continue;
        bool has_an_end = cursor->gap == GAP_SKIPPED && !(strand->scopes[i].extra & ~SCOPE_IS_TURN);
        scope_remove(pass, cursor, strand, &strand->scopes[i], has_an_end ? EVENT_END : EVENT_DISCARD);
        if (!has_an_end && !pass->is_joined)
            pass->events[pass->event_count - 1].time_ns = timebase_ns(&cursor->stream->timebase, cursor->earlier_ticks);
    }
    return kept;
}

static void settle_stack(struct pass *pass, struct cursor *cursor, struct restatement *restatement)
{
    if (!restatement->view)
        return;
    struct strand *strand = restatement->view->strand;
    const GArray *scopes = restatement->scopes;
    restatement->view->restated = pass->resumptions;
    for (guint i = drop_ended_scopes(pass, cursor, strand, scopes); i < scopes->len; i++) {
        const struct restated_scope *restated = &g_array_index(scopes, struct restated_scope, i);
        struct scope scope = { restated->ticks, restated->label, restated->span ? SCOPE_IS_TURN : 0, cursor->stream };
        struct event *event = scope_begin(pass, cursor, strand, scope);
        if (!event)
            break;
        event->time_ns = timebase_clamped_ns(&cursor->stream->timebase, scope.ticks);
        event->duration_ns = cursor_ns(cursor) - event->time_ns;
        event->flags = EVENT_RESTATED;
        event->id = restated->span ? distinct_id(cursor->stream, restated->span) : 0;
        event->attributes = restated->attributes;
    }
    if (restatement->depth > scopes->len) {
        uint32_t label = model_add_label(pass->model, model_add_name(pass->model, 0, "?", 1), NULL, 0, 0);
        struct scope hidden = { cursor->ticks, label, (uint32_t)restatement->depth - scopes->len, cursor->stream };
        struct event *event = scope_begin(pass, cursor, strand, hidden);
        if (event)
            event->flags = EVENT_RESTATED | EVENT_PLACEHOLDER;
    }
    restatement->view = NULL;
    g_array_set_size(restatement->scopes, 0);
}

static bool start_restatement(struct pass *pass, struct cursor *cursor, struct restatement *restatement, uint64_t depth)
{
    settle_stack(pass, cursor, restatement);
    if (depth > LAPSE_MAX_DEPTH)
        return pass_refuse(pass, cursor, "more nested scopes", LAPSE_MAX_DEPTH);
    struct lapse_record record;
    if (!lapse_get_record(&cursor->in, &record) || record.kind != LAPSE_RECORD_THREAD ||
        record_text_bytes(&record) > LAPSE_MAX_TEXT_BYTES || !cursor_advance(cursor, record.dt))
        return false;
    thread_switch(pass, cursor, &record);
    restatement->view = cursor->view;
    restatement->depth = depth;
    return true;
}

static bool restate(struct pass *pass, struct cursor *cursor, struct restatement *restatement,
                    const struct lapse_record *record)
{
    uint64_t ticks = cursor->ticks - MIN(record->values[0].number, cursor->ticks);
    if (record->kind == LAPSE_RECORD_CHECKPOINT)
        return start_restatement(pass, cursor, restatement, record->values[1].number);
    if (record->kind == LAPSE_RECORD_COUNTER) {
        counter_restate(pass, cursor, record);
        return true;
    }
    if (record->kind == LAPSE_RECORD_OPEN_SCOPE) {
        struct restated_scope scope = { ticks, note_label(pass, cursor->stream, record->values[1].number),
                                        record->values[2].number, NULL };
        scope.attributes = note_take(pass, cursor->stream, scope.label);
        return g_array_append_val(restatement->scopes, scope)->len <= restatement->depth;
    }
    bool is_span = record->kind == LAPSE_RECORD_OPEN_SPAN;
    struct opening opening = {
        is_span, true, ticks, record->values[1].number, record->values[2].number, is_span ? record->values[3].number : 0
    };
    return opened_start(pass, cursor, &opening);
}

static bool restate_all(struct pass *pass, struct cursor *cursor, struct restatement *restatement)
{
    struct lapse_cursor start = cursor->in;
    struct lapse_record record;
    note_clear(&pass->note);
    while (lapse_get_record(&cursor->in, &record) && !(record.flags & LAPSE_TIMED)) {
        if ((record.flags & LAPSE_ATTRIBUTE)) {
            if (!note_add(pass, cursor, &record))
                return false;
            continue;
        }
        if (!restate(pass, cursor, restatement, &record))
            return false;
        note_clear(&pass->note);
        start = cursor->in;
    }
    cursor->in = start;
    return true;
}

static void count_loss(struct pass *pass, struct cursor *cursor)
{
    struct lapse_cursor in = cursor->in;
    struct lapse_record record;
    lapse_get_record(&in, &record);
    uint64_t lost = record.values[0].number - MIN(record.values[0].number, cursor->finished);
    cursor->finished = record.values[0].number;
    if (!cursor->gap && lost)
        cursor->gap = GAP_LOST;
    uint64_t *counter = loss_counter(pass, cursor->gap, PROBLEM_DROPPED_EVENTS);
    if (counter)
        *counter += lost;
    /* A missing block that finished no event would otherwise go unmentioned. */
    uint64_t *damaged = &pass->model->problems[PROBLEM_DAMAGED_BLOCKS];
    if (cursor->gap == GAP_LOST && !lost && !*damaged)
        ++*damaged;
    cursor->worst_gap = MAX(cursor->worst_gap, cursor->gap);
    pass->worst_gap = MAX(pass->worst_gap, cursor->gap);
}

bool checkpoint_resume(struct pass *pass, struct cursor *cursor)
{
    pass->resumptions++;
    count_loss(pass, cursor);
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(struct restated_scope));
    struct restatement restatement = { .scopes = scopes };
    if (!restate_all(pass, cursor, &restatement))
        return false;
    settle_stack(pass, cursor, &restatement);
    for (GList *link = cursor->views.head, *next; link; link = next) {
        struct view *view = link->data;
        next = link->next;
        if (view->restated != pass->resumptions) {
            drop_ended_scopes(pass, cursor, view->strand, scopes);
            view_leave_lane(view);
        }
    }
    if (cursor->gap == GAP_SKIPPED)
        opened_skim(pass, cursor);
    if (cursor->has_begun && cursor->lane->blocks[cursor->next_block - 1].header.flags & LAPSE_BLOCK_COMPLETE)
        opened_settle(pass, cursor);
    cursor->gap = GAP_NONE;
    cursor->has_begun = true;
    return true;
}
