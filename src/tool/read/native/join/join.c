/* Processes are read one after another. Within one, the lanes wait in a queue in time order. The first runs on until it
 * meets a record that must wait for a lane that is still behind it. A lane of plain scopes therefore runs from start to
 * end, with no other lane's block in memory. */
#include "tool/read/native/join/join.h"

#include "tool/read/native/join/checkpoint.h"
#include "tool/read/native/join/queue.h"
#include "tool/read/native/join/records.h"

struct join {
    struct source source;
    const struct catalog *catalog;
    size_t next_process;
    struct cursor_context context;

    /* The process that is being read. */
    struct process_state process;
    struct lane_state *lanes;
    size_t lane_count;
    struct lane_queue queue;
    struct lane_state *running; /* it is not in the queue */
    bool has_turn;              /* it has just left the queue, and takes one step unasked, so the join always gets on */
};

enum lane_step { STEP_TAKEN, STEP_MUST_WAIT, STEP_MALFORMED };

static bool must_wait(struct join *join, struct lane_state *lane, const struct lapse_record *record, int64_t time_ns,
                      bool is_shared)
{
    const struct lane_state *rival = join->has_turn ? NULL : queue_rival(&join->queue, lane, is_shared);
    if (!rival)
        return false;
    lane->next = (struct next_record){ time_ns, record->kind, lock_step_of(record) };
    return queue_compare(lane, rival) > 0;
}

/* After the block before it, a checkpoint says nothing new, and its records are passed over as they come. */
static enum lane_step open_block(struct join *join, struct lane_state *lane)
{
    struct lane_cursor *cursor = &lane->cursor;
    const struct lapse_record *record = cursor_peek_record(cursor);
    if (!record || record->kind != LAPSE_RECORD_CHECKPOINT)
        return STEP_MALFORMED;
    if (cursor->gap || !lane->has_begun || record->values[0].number != cursor->finished) {
        checkpoint_note_loss(&join->process, lane);
        if (must_wait(join, lane, record, cursor->time_ns, true))
            return STEP_MUST_WAIT;
        if (!checkpoint_resume(&join->process, lane))
            return STEP_MALFORMED;
    }
    cursor->is_at_block_start = false;
    return STEP_TAKEN;
}

static enum lane_step take_record(struct join *join, struct lane_state *lane)
{
    struct emitter *emitter = &join->process.emitter;
    struct lane_cursor *cursor = &lane->cursor;
    const uint8_t *first = cursor->batch->at;
    const struct lapse_record *record = item_past_attributes(first);
    int64_t time_ns = timebase_ns(&cursor->stream->timebase, record->ticks);
    bool is_alone = !join->queue.counts[0] && !join->queue.counts[1];
    if (!is_alone && record->flags & LAPSE_TIMED &&
        must_wait(join, lane, record, time_ns, record_is_shared(lane, record)))
        return STEP_MUST_WAIT;
    cursor_take_record(cursor, record);
    if (!(record->flags & LAPSE_TIMED))
        return STEP_TAKEN;
    emit_from(emitter, cursor);
    emitter_set_attributes(emitter, first);
    return record_follow(&join->process, lane, record) ? STEP_TAKEN : STEP_MALFORMED;
}

/* Passes on as much of a run as needs no more thought, as one event. Failing that, takes its next edge like a record.
 */
static enum lane_step take_edges(struct join *join, struct lane_state *lane)
{
    static const struct lapse_record as_record[] = { { .kind = LAPSE_RECORD_BEGIN }, { .kind = LAPSE_RECORD_END } };
    struct emitter *emitter = &join->process.emitter;
    struct lane_cursor *cursor = &lane->cursor;
    const struct scope_run *run = (const struct scope_run *)cursor->batch->at;
    const struct scope_edge *edges = run->edges + cursor->next_edge;
    const struct lane_state *rival = queue_rival(&join->queue, lane, false);
    uint64_t limit_ns = rival ? (uint64_t)MAX(rival->next.time_ns - run->base_ns, 0) : UINT64_MAX;
    uint32_t count = 0;
    if (lane->writers.current && !lane->cut)
        count = stack_follow_run(thread_select(lane->writers.current, emitter), cursor->stream, run, cursor->next_edge,
                                 limit_ns, &cursor->finished);
    if (count) {
        struct event *event = emit(emitter, EVENT_SCOPES);
        event->time_ns = run->base_ns;
        event->edges = edges;
        event->position = count;
        emitter->points_into_a_batch = true;
        cursor->time_ns = run->base_ns + edges[count - 1].offset_ns;
    } else {
        const struct lapse_record *record = &as_record[edges->label == NO_ID];
        if (must_wait(join, lane, record, run->base_ns + edges->offset_ns, record_is_shared(lane, record)))
            return STEP_MUST_WAIT;
        cursor->time_ns = run->base_ns + edges->offset_ns;
        emit_from(emitter, cursor);
        edge_follow(&join->process, lane, edges);
    }
    cursor->next_edge += MAX(count, 1);
    if (cursor->next_edge == run->count) {
        cursor->next_edge = 0;
        cursor->ticks = run->last_ticks;
        cursor->batch->at += item_bytes(cursor->batch->at);
    }
    return STEP_TAKEN;
}

/* Runs a lane until it must wait or has ended. Returns false if it stopped sooner, for the events to be read. */
static bool run_lane(struct join *join, struct lane_state *lane)
{
    struct emitter *emitter = &join->process.emitter;
    struct lane_cursor *cursor = &lane->cursor;
    for (; !emitter_is_full(emitter); join->has_turn = false) {
        if (!cursor_has_item(cursor)) {
            if (emitter->points_into_a_batch)
                return false;
            if (cursor_refill(cursor, &emitter->error))
                continue;
            checkpoint_end_lane(&join->process, lane);
            return true;
        }
        enum lane_step step = cursor->is_at_block_start        ? open_block(join, lane)
                              : item_is_run(cursor->batch->at) ? take_edges(join, lane)
                                                               : take_record(join, lane);
        if (step == STEP_MALFORMED)
            cursor_abandon_block(cursor);
        if (step != STEP_MUST_WAIT)
            continue;
        if (cursor_can_shrink(cursor)) {
            if (emitter->points_into_a_batch)
                return false;
            cursor_shrink(cursor);
        }
        queue_push(&join->queue, lane);
        return true;
    }
    return false;
}

static void leave_process(struct join *join)
{
    ranges_reset(&join->process.ranges);
    threads_reset(&join->process.threads);
    id_table_clear(&join->process.counters, NULL, NULL);
    for (size_t i = 0; i < join->lane_count; i++) {
        cursor_clear(&join->lanes[i].cursor);
        id_table_clear(&join->lanes[i].subtotals, NULL, NULL);
    }
    g_clear_pointer(&join->lanes, g_free);
    g_free(join->queue.heaps[0]);
    join->queue = (struct lane_queue){ 0 };
    join->running = NULL;
    join->lane_count = 0;
    join->context.worst_gap = GAP_NONE;
}

/* Looks ahead at the checkpoints, up to the window's start, at which the lane will be picked up. */
static void preview_counters(struct process_state *process, const struct lane_cursor *cursor)
{
    const struct lane *lane = cursor->lane;
    emit_from(&process->emitter, cursor);
    for (size_t i = 0; i < lane->block_count && (i == 0 || cursor_block_ns(cursor, i) <= cursor->context->from_ns); i++)
        if (cursor_needs_block(cursor, i) && (i ? !cursor_needs_block(cursor, i - 1) : lane->blocks->header.sequence))
            counters_preview(&process->counters, &process->emitter,
                             block_peruse(&process->loader, &lane->blocks[i], &process->emitter.error));
}

static void enter_process(struct join *join, const GPtrArray *streams)
{
    const struct stream *largest = streams->pdata[0];
    for (guint i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];
        join->lane_count += stream->lanes->len;
        largest = stream->event_bytes > largest->event_bytes ? stream : largest;
    }
    join->process.has_several_streams = join->lane_count > largest->lanes->len;
    join->lanes = g_new0(struct lane_state, join->lane_count);
    join->queue.heaps[0] = g_new(struct lane_state *, join->lane_count + 1);
    join->queue.heaps[1] = join->queue.heaps[0] + largest->lanes->len;
    struct lane_state *lane = join->lanes;
    for (guint i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];
        for (guint j = 0; j < stream->lanes->len; j++, lane++) {
            struct lane_cursor *cursor = &lane->cursor;
            cursor_init(cursor, &join->context, stream_lane(stream, j));
            if (join->lane_count > 1)
                preview_counters(&join->process, cursor);
            lane->is_minor = stream != largest;
            lane->next.kind = LAPSE_RECORD_CHECKPOINT;
            lane->next.time_ns = cursor->lane->block_count ? cursor_block_ns(cursor, cursor->next_needed) : 0;
            queue_push(&join->queue, lane);
        }
    }
}

static size_t join_read(struct source *source, const struct event **events, GError **error)
{
    struct join *join = (struct join *)source;
    struct emitter *emitter = &join->process.emitter;
    struct model *model = emitter->model;
    emitter_restart(emitter);
    while (!emitter->error) {
        if (!join->running && (join->running = queue_pop(&join->queue)))
            join->has_turn = true;
        struct lane_state *lane = join->running;
        if (lane) {
            join->running = run_lane(join, lane) ? NULL : lane;
            struct process *process = model_process(model, lane->cursor.stream->process);
            process->last_ns = MAX(process->last_ns, lane->has_begun ? lane->cursor.time_ns : 0);
            model->end_ns = MAX(model->end_ns, lane->has_begun ? lane->cursor.time_ns : 0);
            if (join->running && emitter->count)
                break;
            if (join->running)
                emitter_restart(emitter);
            continue;
        }
        LAPSE_ASSERT(!emitter->points_into_a_batch);
        ranges_end_unlisted(&join->process.ranges, emitter);
        leave_process(join);
        if (join->next_process == join->catalog->processes->len)
            break;
        enter_process(join, join->catalog->processes->pdata[join->next_process++]);
    }
    if (emitter->error)
        g_propagate_error(error, g_error_copy(emitter->error));
    *events = emitter->events;
    return emitter->error ? 0 : emitter->count;
}

static void join_rewind(struct source *source, int64_t from_ns, int64_t to_ns)
{
    struct join *join = (struct join *)source;
    struct emitter *emitter = &join->process.emitter;
    leave_process(join);
    g_clear_error(&emitter->error);
    g_clear_pointer(&join->context.read_ahead, read_ahead_free);
    join->context = (struct cursor_context){ emitter->model, read_ahead_new(), from_ns, to_ns, GAP_NONE, 0 };
    join->next_process = 0;
    emitter->model->problems[PROBLEM_MISSING_NAMES] += g_hash_table_size(emitter->missing_labels);
}

static double join_progress(const struct source *source)
{
    const struct join *join = (const struct join *)source;
    return join->catalog->event_bytes ? (double)join->context.bytes_done / (double)join->catalog->event_bytes : 1;
}

static void join_close(struct source *source)
{
    struct join *join = (struct join *)source;
    leave_process(join);
    g_clear_pointer(&join->context.read_ahead, read_ahead_free);
    threads_clear(&join->process.threads);
    loader_clear(&join->process.loader);
    emitter_clear(&join->process.emitter);
    g_free(join);
}

struct source *join_open(const struct catalog *catalog)
{
    struct join *join = g_new0(struct join, 1);
    join->source = (struct source){ join_rewind, join_read, join_progress, join_close };
    join->catalog = catalog;
    emitter_init(&join->process.emitter, catalog);
    threads_init(&join->process.threads);
    return &join->source;
}
