/* Each open range is in a table by id and in two lists, so no step looks at ranges that it has no concern with. */
#include "tool/read/native/join/ranges.h"

enum { MOST_OPEN = 1 << 24, MOST_SKEW_NS = 10000 };

struct open_range {
    struct id_entry entry;
    GList in_lane;
    GList in_age_order;
    struct lane_ranges *lane;
    const struct stream *stream;
    uint64_t seen_ticks; /* when it was last known to be open */
    uint32_t resumption; /* its lane's count, when it was last known to be open */
    uint32_t label;
    uint32_t thread;
    bool is_span;
    bool is_listed;
};

/* The ids that were open in a stream at a moment. */
struct id_list {
    struct id_entry entry;
    const struct stream *stream;
    uint64_t ticks;
    struct buffer ids;
};

static void clear_id_list(G_GNUC_UNUSED void *context, void *list)
{
    buffer_clear(&((struct id_list *)list)->ids);
}

void ranges_reset(struct range_table *ranges)
{
    for (GList *link = ranges->by_age.head; link;) {
        struct open_range *range = link->data;
        link = link->next;
        id_table_remove(&ranges->by_id[range->is_span], range);
    }
    id_table_clear(&ranges->by_id[0], NULL, NULL);
    id_table_clear(&ranges->by_id[1], NULL, NULL);
    id_table_clear(&ranges->id_lists, clear_id_list, NULL);
    *ranges = (struct range_table){ 0 };
}

static struct open_range *find(struct range_table *ranges, const struct stream *stream, uint64_t id, bool is_span)
{
    return id_table_find(&ranges->by_id[is_span], distinct_id(stream, id));
}

/* Forgets a range, and returns the event that ends it. */
static struct event *end_range(struct range_table *ranges, struct emitter *emitter, struct open_range *range,
                               enum event_kind kind_unless_span)
{
    struct event *event = emit(emitter, range->is_span ? EVENT_SPAN_CLOSE : kind_unless_span);
    event->id = range->entry.id;
    g_queue_unlink(&range->lane->open, &range->in_lane);
    g_queue_unlink(&ranges->by_age, &range->in_age_order);
    id_table_remove(&ranges->by_id[range->is_span], range);
    return event;
}

static void discard_range(struct range_table *ranges, struct emitter *emitter, struct open_range *range)
{
    int64_t seen_ns = timebase_ns(&range->stream->timebase, range->seen_ticks);
    uint32_t thread = range->thread;
    struct event *event = end_range(ranges, emitter, range, EVENT_RANGE_DISCARD);
    event->flags = EVENT_RESTATED;
    event->time_ns = seen_ns;
    event->thread = thread;
}

static void see_open(struct range_table *ranges, struct open_range *range, const struct emitter *emitter)
{
    range->seen_ticks = emitter->ticks;
    range->resumption = range->lane->resumptions;
    g_queue_push_tail_link(&ranges->by_age, &range->in_age_order);
}

static void match_early_end(struct range_table *ranges, struct emitter *emitter, struct open_range *range)
{
    for (size_t i = 0; i < MIN(ranges->early_end_count, G_N_ELEMENTS(ranges->early_ends)); i++) {
        struct early_end *early = &ranges->early_ends[i];
        if (early->id == range->entry.id && emitter->time_ns - early->time_ns <= MOST_SKEW_NS) {
            if (early->counted_in)
                --*early->counted_in;
            early->id = 0;
            end_range(ranges, emitter, range, EVENT_RANGE_END);
            return;
        }
    }
}

void ranges_start(struct range_table *ranges, struct lane_ranges *lane, struct emitter *emitter,
                  const struct lapse_record *record)
{
    const struct stream *stream = emitter->stream;
    bool is_span = record->kind == LAPSE_RECORD_SPAN_NEW || record->kind == LAPSE_RECORD_OPEN_SPAN;
    bool is_restated = record->flags & LAPSE_RESTATES;
    const struct lapse_wire_value *values = record->values + is_restated; /* past the age: label, id, parent */
    struct open_range *range = find(ranges, stream, values[1].number, is_span);
    if (range && is_restated) {
        g_queue_unlink(&ranges->by_age, &range->in_age_order);
        see_open(ranges, range, emitter);
        return;
    }
    if (range) {
        emitter->model->problems[is_span ? PROBLEM_SPAN_MISUSE : PROBLEM_UNKNOWN_RANGES]++;
        end_range(ranges, emitter, range, EVENT_RANGE_DISCARD);
    }
    if (ranges->by_age.length >= MOST_OPEN) {
        emitter_refuse(emitter, "a process with more open ranges and spans", MOST_OPEN);
        return;
    }

    struct event *event = emit_labelled(emitter, is_span ? EVENT_SPAN_NEW : EVENT_RANGE_START, values[0].number);
    event->id = distinct_id(stream, values[1].number);
    event->parent = is_span && values[2].number ? distinct_id(stream, values[2].number) : 0;
    if (is_restated) {
        event->flags = EVENT_RESTATED;
        event->time_ns = timebase_ns_before(&stream->timebase, emitter->ticks, record->values[0].number);
    }
    range = id_table_add(&ranges->by_id[is_span], event->id, sizeof *range);
    range->in_lane.data = range->in_age_order.data = range;
    range->lane = lane;
    range->stream = stream;
    range->label = event->label;
    range->thread = event->thread;
    range->is_span = is_span;
    g_queue_push_tail_link(&lane->open, &range->in_lane);
    see_open(ranges, range, emitter);
    if (!is_span)
        match_early_end(ranges, emitter, range);
}

void ranges_end(struct range_table *ranges, struct emitter *emitter, uint64_t id, enum gap_cause worst_gap)
{
    struct open_range *range = find(ranges, emitter->stream, id, false);
    if (range) {
        const struct attributes *attributes = emitter_attributes(emitter, range->label);
        end_range(ranges, emitter, range, EVENT_RANGE_END)->attributes = attributes;
        return;
    }
    uint64_t *counter = loss_counter(emitter->model, worst_gap, PROBLEM_UNKNOWN_RANGES);
    if (counter)
        ++*counter;
    size_t slot = ranges->early_end_count++ % G_N_ELEMENTS(ranges->early_ends);
    ranges->early_ends[slot] = (struct early_end){ distinct_id(emitter->stream, id), emitter->time_ns, counter };
}

void ranges_amend_span(struct range_table *ranges, struct emitter *emitter, uint64_t id)
{
    const struct open_range *span = find(ranges, emitter->stream, id, true);
    const struct attributes *attributes = emitter_attributes(emitter, span ? span->label : NO_ID);
    if (attributes) {
        struct event *event = emit(emitter, EVENT_SPAN_AMEND);
        event->id = distinct_id(emitter->stream, id);
        event->attributes = attributes;
    }
}

void ranges_close_span(struct range_table *ranges, struct emitter *emitter, uint64_t id)
{
    struct open_range *span = find(ranges, emitter->stream, id, true);
    if (span)
        end_range(ranges, emitter, span, EVENT_SPAN_CLOSE);
    else
        emit(emitter, EVENT_SPAN_CLOSE)->id = distinct_id(emitter->stream, id);
}

void ranges_end_unrestated(struct range_table *ranges, struct lane_ranges *lane, struct emitter *emitter,
                           enum gap_cause gap)
{
    for (GList *link = lane->open.head; link;) {
        struct open_range *range = link->data;
        link = link->next;
        /* One that ended in skipped blocks ended outside the window, and no more need be known. */
        if (range->resumption != lane->resumptions && gap == GAP_SKIPPED)
            end_range(ranges, emitter, range, EVENT_RANGE_END);
        else if (range->resumption != lane->resumptions)
            discard_range(ranges, emitter, range);
    }
}

void ranges_search_skipped(struct range_table *ranges, const struct lane_ranges *lane, struct emitter *emitter,
                           const struct lane_cursor *cursor, struct loader *loader)
{
    const GList *link = ranges->by_age.head;
    while (link && ((struct open_range *)link->data)->lane == lane)
        link = link->next;
    if (!link)
        return;
    const struct open_range *oldest = link->data;
    int64_t since_ns = timebase_ns(&oldest->stream->timebase, oldest->seen_ticks);
    for (size_t i = cursor->skipped_from; i + 1 < cursor->next_block; i++) {
        if (cursor_block_ns(cursor, i + 1) < since_ns)
            continue;
        struct lapse_cursor in = block_peruse(loader, &cursor->lane->blocks[i], &emitter->error);
        for (struct lapse_record record; lapse_get_record(&in, &record);) {
            bool is_span = record.kind == LAPSE_RECORD_SPAN_CLOSE;
            if (!is_span && record.kind != LAPSE_RECORD_RANGE_END)
                continue;
            struct open_range *range = find(ranges, cursor->stream, record.values[0].number, is_span);
            if (range && range->lane != lane)
                end_range(ranges, emitter, range, EVENT_RANGE_END);
        }
    }
}

void ranges_keep_id_list(struct range_table *ranges, const struct emitter *emitter, const struct lapse_record *record)
{
    struct id_list *list = id_table_find(&ranges->id_lists, emitter->stream->index);
    if (!list)
        list = id_table_add(&ranges->id_lists, emitter->stream->index, sizeof *list);
    if (list->ticks > record->values[0].number)
        return;
    list->stream = emitter->stream;
    list->ticks = record->values[0].number;
    memcpy(buffer_reset(&list->ids, record->values[1].number), record->values[1].text, record->values[1].number);
}

/* Marks what the list names, and empties it. */
static void mark_listed(struct range_table *ranges, struct id_list *list)
{
    for (struct lapse_cursor in = buffer_cursor(&list->ids); in.at < in.end;) {
        uint64_t id = lapse_get_number(&in);
        for (int is_span = 0; is_span < 2; is_span++) {
            struct open_range *range = find(ranges, list->stream, id, is_span);
            if (range)
                range->is_listed = true;
        }
    }
    list->ids.length = 0;
}

void ranges_end_unlisted(struct range_table *ranges, struct emitter *emitter)
{
    for (GList *link = ranges->id_lists.count ? ranges->by_age.head : NULL; link;) {
        struct open_range *range = link->data;
        link = link->next;
        struct id_list *list = id_table_find(&ranges->id_lists, range->stream->index);
        if (list)
            mark_listed(ranges, list);
        if (list && range->seen_ticks < list->ticks && !range->is_listed)
            discard_range(ranges, emitter, range);
    }
}
