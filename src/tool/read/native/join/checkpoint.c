/* A checkpoint has a section for each thread of its lane: a CHECKPOINT record, a THREAD record, and what was open. */
#include "tool/read/native/join/checkpoint.h"

#include "tool/read/keys.h"

struct restated_scope {
    int64_t start_ns;
    uint32_t label;
    uint64_t span;
    const struct attributes *attributes;
};

/* What the current section has said so far. */
struct checkpoint_section {
    struct thread_writer *writer; /* NULL before the first */
    uint64_t depth;
    GArray *scopes;
    size_t first_event; /* among the emitter's */
};

/* Ends the stream's scopes that are not among those restated. Returns how many are, which are the outermost. */
static guint end_unrestated_scopes(struct process_state *process, const struct lane_cursor *cursor,
                                   const struct thread_writer *writer, const GArray *restated)
{
    struct scope_stack *stack = thread_select(writer, &process->emitter);
    g_autofree bool *has_ended = g_new0(bool, stack->count + 1);
    guint kept = 0;
    for (uint32_t i = 0; i < stack->count; i++) {
        const struct open_scope *scope = &stack->scopes[i];
        if (!scope_is_of(scope, cursor->stream))
            continue;
        has_ended[i] = scope->kind == SCOPE_PLACEHOLDER || kept == restated->len ||
                       scope->start_ns != g_array_index(restated, struct restated_scope, kept).start_ns;
        kept += !has_ended[i];
    }
    for (uint32_t i = stack->count; i-- > 0;) {
        if (!has_ended[i])
            continue;
        /* One that ended in skipped blocks ended outside the window, and no more need be known. Any other is cut off
         * where the gap began, unless another stream may have given the thread later events already. */
        bool has_an_end = cursor->gap == GAP_SKIPPED && stack->scopes[i].kind != SCOPE_PLACEHOLDER;
        struct event *event =
            stack_end(stack, &process->emitter, &stack->scopes[i], has_an_end ? EVENT_END : EVENT_DISCARD);
        if (!has_an_end && !process->has_several_streams)
            event->time_ns = cursor->earlier_ns;
    }
    return kept;
}

/* Spans must precede their turns, and the ends of scopes count positions from before any begin. */
static int64_t restated_order(const struct event *event)
{
    bool is_first = event->kind == EVENT_SPAN_NEW || event->kind == EVENT_END || event->kind == EVENT_DISCARD;
    return is_first ? INT64_MIN : event->time_ns;
}

static gint compare_restated(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused)
{
    return COMPARE(restated_order(left), restated_order(right));
}

/* Restates the section's scopes, and puts its events in time order, as a thread's must be. */
static void finish_section(struct process_state *process, struct lane_state *lane, struct checkpoint_section *section)
{
    struct emitter *emitter = &process->emitter;
    const GArray *scopes = section->scopes;
    struct scope_stack *stack = &section->writer->thread->stack;
    section->writer->is_restated = true;
    for (guint i = end_unrestated_scopes(process, &lane->cursor, section->writer, scopes); i < scopes->len; i++) {
        const struct restated_scope *scope = &g_array_index(scopes, struct restated_scope, i);
        struct event *event =
            stack_begin(stack, emitter, scope->span ? SCOPE_TURN : SCOPE_PLAIN, scope->label, scope->start_ns);
        if (!event)
            break;
        event->duration_ns = emitter->time_ns - scope->start_ns;
        event->flags = EVENT_RESTATED;
        event->id = scope->span ? distinct_id(emitter->stream, scope->span) : 0;
        event->attributes = scope->attributes;
    }
    uint32_t left_out = (uint32_t)section->depth - scopes->len;
    struct event *event = left_out ? stack_begin(stack, emitter, SCOPE_PLACEHOLDER, left_out, emitter->time_ns) : NULL;
    if (event) {
        event->label = model_add_label(emitter->model, model_add_name(emitter->model, 0, "?", 1), NULL, 0, 0);
        event->flags = EVENT_RESTATED | EVENT_PLACEHOLDER;
    }
    g_array_set_size(section->scopes, 0);
    if (emitter->count > section->first_event) /* This sort is stable. */
        g_qsort_with_data(emitter->events + section->first_event, (gint)(emitter->count - section->first_event),
                          sizeof *emitter->events, compare_restated, NULL);
}

static bool start_section(struct process_state *process, struct lane_state *lane, struct checkpoint_section *section,
                          uint64_t depth)
{
    if (section->writer)
        finish_section(process, lane, section);
    if (depth > LAPSE_MAX_DEPTH)
        return emitter_refuse(&process->emitter, "more nested scopes", LAPSE_MAX_DEPTH);
    const struct lapse_record *record = cursor_peek_record(&lane->cursor);
    if (!record || record->kind != LAPSE_RECORD_THREAD)
        return false;
    cursor_take_record(&lane->cursor, record);
    emit_from(&process->emitter, &lane->cursor);
    threads_switch(&process->threads, &lane->writers, &process->emitter, record);
    select_lane_thread(process, lane);
    section->writer = lane->writers.current;
    section->depth = depth;
    section->first_event = process->emitter.count;
    return true;
}

static bool restate(struct process_state *process, struct lane_state *lane, struct checkpoint_section *section,
                    const struct lapse_record *record)
{
    struct emitter *emitter = &process->emitter;
    const struct lapse_wire_value *values = record->values;
    if (record->kind == LAPSE_RECORD_CHECKPOINT)
        return start_section(process, lane, section, values[1].number);
    if (record->kind == LAPSE_RECORD_COUNTER) {
        counters_restate(&process->counters, &lane->subtotals, emitter, record);
    } else if (record->kind == LAPSE_RECORD_OPEN_SCOPE) {
        struct restated_scope scope = { timebase_ns_before(&emitter->stream->timebase, record->ticks, values[0].number),
                                        emitter_label(emitter, values[1].number), values[2].number, NULL };
        scope.attributes = emitter_attributes(emitter, scope.label);
        return g_array_append_val(section->scopes, scope)->len <= section->depth;
    } else {
        ranges_start(&process->ranges, &lane->ranges, emitter, record);
    }
    return true;
}

/* What a lane lost before the checkpoint that it is at. It ends before it starts if that is nothing. */
static struct gap loss_before(struct lane_state *lane)
{
    struct lane_cursor *cursor = &lane->cursor;
    bool is_miscounted = cursor_peek_record(cursor)->values[0].number > cursor->finished;
    if (cursor->gap == GAP_SKIPPED || (!cursor->gap && !is_miscounted))
        return (struct gap){ INT64_MAX, INT64_MIN, 0 };
    return (struct gap){ lane->has_begun ? cursor->earlier_ns : INT64_MIN, cursor->time_ns, 0 };
}

static void add_thread_losses(struct model *model, const struct lane_state *lane, struct gap loss)
{
    for (const GList *link = lane->writers.all.head; link; link = link->next) {
        const struct thread_writer *writer = link->data;
        gaps_add(&model_thread(model, (uint32_t)writer->thread->entry.id)->losses, loss.start_ns, loss.end_ns);
    }
}

static void add_loss(struct model *model, const struct lane_state *lane, struct gap loss)
{
    gaps_add(&model_process(model, lane->cursor.stream->process)->losses, loss.start_ns, loss.end_ns);
    add_thread_losses(model, lane, loss);
}

void checkpoint_note_loss(struct process_state *process, struct lane_state *lane)
{
    add_loss(process->emitter.model, lane, loss_before(lane));
}

bool checkpoint_resume(struct process_state *process, struct lane_state *lane)
{
    struct emitter *emitter = &process->emitter;
    struct lane_cursor *cursor = &lane->cursor;
    struct gap loss = loss_before(lane);
    lane->ranges.resumptions++;
    cursor_count_loss(cursor, cursor_peek_record(cursor)->values[0].number);
    for (GList *link = lane->writers.all.head; link; link = link->next)
        ((struct thread_writer *)link->data)->is_restated = false;

    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(struct restated_scope));
    struct checkpoint_section section = { .scopes = scopes };
    emit_from(emitter, cursor);
    while (cursor_peek_record(cursor)) {
        const struct lapse_record *record = item_past_attributes(cursor->batch->at);
        if (record->flags & LAPSE_TIMED)
            break;
        emitter_set_attributes(emitter, cursor->batch->at);
        cursor_take_record(cursor, record);
        if (emitter->error || !restate(process, lane, &section, record))
            return false;
    }
    LAPSE_ASSERT(section.writer);
    finish_section(process, lane, &section);

    /* A thread that has no section had nothing open, or has ended. */
    for (GList *link = lane->writers.all.head; link;) {
        struct thread_writer *writer = link->data;
        link = link->next;
        if (!writer->is_restated) {
            end_unrestated_scopes(process, cursor, writer, scopes);
            threads_detach(writer);
        }
    }
    select_lane_thread(process, lane);
    /* The recorder was changing chunks until its next record, so that time is no scope's either. */
    if (loss.start_ns <= loss.end_ns)
        add_thread_losses(emitter->model, lane, (struct gap){ loss.start_ns, cursor_next_ns(cursor), 0 });
    if (cursor->gap == GAP_SKIPPED)
        ranges_search_skipped(&process->ranges, &lane->ranges, emitter, cursor, &process->loader);
    if (lane->has_begun && cursor->lane->blocks[cursor->next_block - 1].header.flags & LAPSE_BLOCK_COMPLETE)
        ranges_end_unrestated(&process->ranges, &lane->ranges, emitter, cursor->gap);
    cursor->gap = GAP_NONE;
    lane->has_begun = true;
    return true;
}

void checkpoint_end_lane(struct process_state *process, struct lane_state *lane)
{
    cursor_count_final_loss(&lane->cursor);
    emit_from(&process->emitter, &lane->cursor);
    if (lane->cursor.gap > GAP_SKIPPED && lane->has_begun)
        add_loss(process->emitter.model, lane, (struct gap){ lane->cursor.time_ns, INT64_MAX, 0 });
    for (GList *link = lane->cursor.gap ? lane->writers.all.head : NULL; link; link = link->next) {
        struct scope_stack *stack = thread_select(link->data, &process->emitter);
        for (uint32_t i = stack->count; i-- > 0;)
            if (scope_is_of(&stack->scopes[i], lane->cursor.stream))
                stack_end(stack, &process->emitter, &stack->scopes[i], EVENT_DISCARD);
    }
}
