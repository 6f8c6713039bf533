/* Keeps the ranges and spans that are open in a process, so that every end that is passed on has a start. */
#include "tool/read/native/pass.h"

enum { MOST_OPENED = 1 << 24, MOST_SKEW_NS = 10000 };

struct opened {
    bool is_span;
    uint32_t label;
    struct cursor *cursor; /* that started it */
    uint64_t seen_ticks;   /* when it was last known to be open */
    uint64_t restated;     /* the last resumption that restated it */
};

struct census {
    uint64_t ticks;
    GHashTable *ids;
};

/* A span and a range may have the same id. */
static void *key_of(uint64_t id, bool is_span)
{
    return number_key(is_span ? ~id : id);
}

static struct opened *find(const struct pass *pass, uint64_t id, bool is_span)
{
    struct opened *opened = g_hash_table_lookup(pass->opened, key_of(id, is_span));
    return opened && opened->is_span == is_span ? opened : NULL;
}

static struct event *emit_for(struct pass *pass, struct cursor *cursor, enum event_kind kind, uint64_t id)
{
    struct event *event = emit(pass, cursor, thread_view(pass, cursor)->strand->thread, kind);
    event->id = id;
    return event;
}

static void end_opened(struct pass *pass, struct cursor *cursor, uint64_t id, enum event_kind kind)
{
    emit_for(pass, cursor, kind, id);
    g_hash_table_remove(pass->opened, key_of(id, kind == EVENT_SPAN_CLOSE));
}

static void match_early_end(struct pass *pass, struct cursor *cursor, uint64_t id)
{
    for (size_t i = 0; i < MIN(pass->early_end_count, G_N_ELEMENTS(pass->early_ends)); i++) {
        struct early_end *early = &pass->early_ends[i];
        if (early->id == id && cursor_ns(cursor) - early->time_ns <= MOST_SKEW_NS) {
            if (early->counted_in)
                --*early->counted_in;
            early->id = 0;
            end_opened(pass, cursor, id, EVENT_RANGE_END);
            return;
        }
    }
}

bool opened_start(struct pass *pass, struct cursor *cursor, const struct opening *opening)
{
    struct stream *stream = cursor->stream;
    uint64_t id = distinct_id(stream, opening->id);
    struct opened *opened = g_hash_table_lookup(pass->opened, key_of(id, opening->is_span));
    if (opened && opening->is_restated) {
        opened->restated = pass->resumptions;
        opened->seen_ticks = cursor->ticks;
        return true;
    }
    if (opened) {
        uint64_t other = opened->is_span == opening->is_span ? id : ~id;
        pass->model->problems[opened->is_span ? PROBLEM_SPAN_MISUSE : PROBLEM_UNKNOWN_RANGES]++;
        end_opened(pass, cursor, other, opened->is_span ? EVENT_SPAN_CLOSE : EVENT_RANGE_DISCARD);
    }
    if (g_hash_table_size(pass->opened) >= MOST_OPENED)
        return pass_refuse(pass, cursor, "a process with more open ranges and spans", MOST_OPENED);

    struct event *event = emit_for(pass, cursor, opening->is_span ? EVENT_SPAN_NEW : EVENT_RANGE_START, id);
    event->time_ns = timebase_clamped_ns(&stream->timebase, opening->ticks);
    event->flags = opening->is_restated ? EVENT_RESTATED : 0;
    event->label = note_label(pass, stream, opening->label);
    event->parent = opening->parent ? distinct_id(stream, opening->parent) : 0;
    event->attributes = note_take(pass, stream, event->label);
    opened = g_new(struct opened, 1);
    *opened = (struct opened){ opening->is_span, event->label, cursor, cursor->ticks, pass->resumptions };
    g_hash_table_insert(pass->opened, key_of(id, opening->is_span), opened);
    if (!opening->is_span)
        match_early_end(pass, cursor, id);
    return true;
}

void range_end(struct pass *pass, struct cursor *cursor, uint64_t stream_id)
{
    uint64_t id = distinct_id(cursor->stream, stream_id);
    const struct opened *opened = find(pass, id, false);
    if (opened) {
        const struct attributes *attributes = note_take(pass, cursor->stream, opened->label);
        end_opened(pass, cursor, id, EVENT_RANGE_END);
        pass->events[pass->event_count - 1].attributes = attributes;
        return;
    }
    uint64_t *counter = loss_counter(pass, pass->worst_gap, PROBLEM_UNKNOWN_RANGES);
    if (counter)
        ++*counter;
    size_t slot = pass->early_end_count++ % G_N_ELEMENTS(pass->early_ends);
    pass->early_ends[slot] = (struct early_end){ id, cursor_ns(cursor), counter };
}

void span_amend(struct pass *pass, struct cursor *cursor, uint64_t stream_id)
{
    uint64_t id = distinct_id(cursor->stream, stream_id);
    const struct opened *opened = find(pass, id, true);
    const struct attributes *attributes = note_take(pass, cursor->stream, opened ? opened->label : NO_ID);
    if (attributes)
        emit_for(pass, cursor, EVENT_SPAN_AMEND, id)->attributes = attributes;
}

void span_close(struct pass *pass, struct cursor *cursor, uint64_t stream_id)
{
    uint64_t id = distinct_id(cursor->stream, stream_id);
    if (find(pass, id, true))
        end_opened(pass, cursor, id, EVENT_SPAN_CLOSE);
    else
        emit_for(pass, cursor, EVENT_SPAN_CLOSE, id);
}

/* For one whose end is not in what was read. If that was only skipped, it ended outside the window. */
static void emit_unseen_end(struct pass *pass, struct opened *opened, uintptr_t key, bool is_lost)
{
    enum event_kind kind = opened->is_span ? EVENT_SPAN_CLOSE : is_lost ? EVENT_RANGE_DISCARD : EVENT_RANGE_END;
    struct event *event = emit_for(pass, opened->cursor, kind, opened->is_span ? ~key : key);
    if (is_lost) {
        event->flags = EVENT_RESTATED;
        event->time_ns = timebase_ns(&opened->cursor->stream->timebase, opened->seen_ticks);
    }
}

void opened_settle(struct pass *pass, struct cursor *cursor)
{
    GHashTableIter all;
    void *key;
    struct opened *opened;
    for (g_hash_table_iter_init(&all, pass->opened); g_hash_table_iter_next(&all, &key, (void **)&opened);) {
        if (opened->cursor != cursor || opened->restated == pass->resumptions)
            continue;
        emit_unseen_end(pass, opened, (uintptr_t)key, cursor->gap != GAP_SKIPPED);
        g_hash_table_iter_remove(&all);
    }
}

void census_free(void *census)
{
    g_hash_table_unref(((struct census *)census)->ids);
    g_free(census);
}

void census_take(struct pass *pass, const struct cursor *cursor, const struct lapse_record *record)
{
    struct census *census = g_hash_table_lookup(pass->censuses, cursor->stream);
    if (census && census->ticks > record->values[0].number)
        return;
    census = g_new(struct census, 1);
    *census = (struct census){ record->values[0].number, number_table_new(NULL) };
    const uint8_t *ids = (const uint8_t *)record->values[1].text;
    for (struct lapse_cursor in = { .at = ids, .end = ids + record->values[1].number }; in.at < in.end;)
        g_hash_table_add(census->ids, number_key(distinct_id(cursor->stream, lapse_get_number(&in))));
    g_hash_table_insert(pass->censuses, cursor->stream, census);
}

void opened_finish(struct pass *pass)
{
    GHashTableIter all;
    void *key;
    struct opened *opened;
    for (g_hash_table_iter_init(&all, pass->opened); g_hash_table_iter_next(&all, &key, (void **)&opened);) {
        const struct census *census = g_hash_table_lookup(pass->censuses, opened->cursor->stream);
        if (census && opened->seen_ticks < census->ticks &&
            !g_hash_table_contains(census->ids, key_of((uintptr_t)key, opened->is_span)))
            emit_unseen_end(pass, opened, (uintptr_t)key, true);
    }
}

/* The earliest time since which another lane's range or span may have been ended by this one. */
static uint64_t doubtful_since(const struct pass *pass, const struct cursor *cursor)
{
    GHashTableIter all;
    struct opened *opened;
    uint64_t ticks = UINT64_MAX;
    for (g_hash_table_iter_init(&all, pass->opened); g_hash_table_iter_next(&all, NULL, (void **)&opened);)
        if (opened->cursor != cursor && opened->cursor->stream == cursor->stream)
            ticks = MIN(ticks, opened->seen_ticks);
    return ticks;
}

static void skim_block(struct pass *pass, struct cursor *cursor, const struct buffer *content)
{
    struct lapse_cursor in = { .at = content->bytes, .end = content->bytes + content->length };
    struct lapse_record record;
    while (lapse_get_record(&in, &record)) {
        bool is_span = record.kind == LAPSE_RECORD_SPAN_CLOSE;
        if (!is_span && record.kind != LAPSE_RECORD_RANGE_END)
            continue;
        uint64_t id = distinct_id(cursor->stream, record.values[0].number);
        const struct opened *opened = find(pass, id, is_span);
        if (opened && opened->cursor != cursor)
            end_opened(pass, cursor, id, is_span ? EVENT_SPAN_CLOSE : EVENT_RANGE_END);
    }
}

void opened_skim(struct pass *pass, struct cursor *cursor)
{
    const struct block *blocks = cursor->lane->blocks;
    uint64_t since = doubtful_since(pass, cursor);
    struct buffer content = { 0 };
    for (size_t i = cursor->skipped_from; i + 1 < cursor->next_block && !pass->error; i++)
        if (blocks[i + 1].header.first_ticks >= since &&
            block_load(&pass->catalog->loader, &blocks[i], &content, &pass->error) == LOAD_SOUND)
            skim_block(pass, cursor, &content);
    buffer_clear(&content);
}
