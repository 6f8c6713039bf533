/* Runs a pass: one process after another, and within each, whichever lane is furthest behind. */
#include "tool/read/native/source.h"

#include "tool/read/native/pass.h"

#include <string.h>

struct native_source {
    struct source source;
    struct pass pass;
};

static struct pass *pass_of(const struct source *source)
{
    return &((struct native_source *)source)->pass;
}

static void leave_process(struct pass *pass)
{
    for (size_t i = 0; i < pass->cursor_count; i++) {
        struct cursor *cursor = &pass->cursors[i];
        buffer_clear(&cursor->content);
        g_free(cursor->is_needed);
        g_clear_pointer(&cursor->shares, g_hash_table_unref);
    }
    g_clear_pointer(&pass->cursors, g_free);
    g_ptr_array_set_size(pass->queue, 0);
    GHashTable *tables[] = { pass->strands, pass->strands_by_tid, pass->promised_names,
                             pass->opened,  pass->censuses,       pass->counters };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_remove_all(tables[i]);
    pass->running = NULL;
    pass->cursor_count = pass->scope_capacity = pass->early_end_count = 0;
    pass->worst_gap = GAP_NONE;
}

static void add_cursor(struct pass *pass, const struct lane *lane, uint32_t order)
{
    struct cursor *cursor = &pass->cursors[order];
    const struct timebase *timebase = &lane->stream->timebase;
    *cursor = (struct cursor){ .lane = lane, .stream = lane->stream, .order = order, .ticks = timebase->first_ticks };
    cursor_plan(pass, cursor);
    const struct block *first = cursor_peek_block(cursor);
    cursor->waiting_code = LAPSE_RECORD_CHECKPOINT;
    cursor->waiting_ns = first ? timebase_clamped_ns(timebase, first->header.first_ticks) : 0;
    queue_push(pass, cursor);
}

static void enter_process(struct pass *pass, const struct family *family)
{
    guint streams_with_lanes = 0;
    for (guint i = 0; i < family->streams->len; i++) {
        const struct stream *stream = family->streams->pdata[i];
        pass->cursor_count += stream->lanes->len;
        streams_with_lanes += stream->lanes->len > 0;
    }
    pass->process = family->process;
    pass->is_joined = streams_with_lanes > 1;
    pass->cursors = g_new(struct cursor, pass->cursor_count);
    for (guint i = 0, order = 0; i < family->streams->len; i++) {
        const struct stream *stream = family->streams->pdata[i];
        for (guint j = 0; j < stream->lanes->len; j++)
            add_cursor(pass, stream_lane(stream, j), order++);
    }
}

/* Most lanes wait only once, for their thread's end, so they keep just the bytes that are left. */
static void shed_decoded_bytes(struct cursor *cursor)
{
    size_t left = (size_t)(cursor->in.end - cursor->in.at);
    if (left >= cursor->content.capacity / 64 || cursor_peek_block(cursor))
        return;
    struct buffer rest = { 0 };
    memcpy(buffer_reset(&rest, left), cursor->in.at, left);
    buffer_clear(&cursor->content);
    cursor->content = rest;
    cursor->in.at = rest.bytes;
    cursor->in.end = rest.bytes + left;
}

static void run(struct pass *pass, struct cursor *cursor)
{
    enum run_result result = cursor_run(pass, cursor);
    pass->running = result == RUN_BATCH_IS_FULL ? cursor : NULL;
    if (result == RUN_MUST_WAIT) {
        shed_decoded_bytes(cursor);
        queue_push(pass, cursor);
    } else if (result == RUN_LANE_ENDED) {
        cursor_end_lane(pass, cursor);
        buffer_clear(&cursor->content);
    }
    if (cursor->has_begun) {
        struct process *process = model_process(pass->model, pass->process);
        int64_t now_ns = cursor_ns(cursor);
        process->last_ns = MAX(process->last_ns, now_ns);
        pass->model->end_ns = MAX(pass->model->end_ns, now_ns);
    }
}

static size_t native_read(struct source *source, const struct event **events, GError **error)
{
    struct pass *pass = pass_of(source);
    const GArray *families = pass->catalog->families;
    pass->event_count = 0;
    slabs_reset(pass);
    while (!pass->error && pass->event_count < BATCH_EVENTS) {
        if (pass->slabs->len > 1) {
            if (pass->event_count)
                break;
            slabs_reset(pass);
        }
        struct cursor *cursor = pass->running ? pass->running : queue_pop(pass);
        if (cursor) {
            run(pass, cursor);
            continue;
        }
        opened_finish(pass);
        leave_process(pass);
        if (pass->next_family == families->len)
            break;
        enter_process(pass, &g_array_index(families, struct family, pass->next_family++));
    }
    if (pass->error) {
        g_propagate_error(error, g_error_copy(pass->error));
        return 0;
    }
    *events = pass->events;
    return pass->event_count;
}

static void native_rewind(struct source *source, int64_t from_ns, int64_t to_ns)
{
    struct pass *pass = pass_of(source);
    leave_process(pass);
    g_clear_error(&pass->error);
    g_clear_pointer(&pass->prefetcher, prefetcher_free);
    pass->prefetcher = prefetcher_new();
    pass->from_ns = from_ns;
    pass->to_ns = to_ns;
    pass->next_family = pass->bytes_done = 0;
    pass->model->problems[PROBLEM_MISSING_NAMES] += pass->missing_names;
}

static double native_progress(const struct source *source)
{
    const struct pass *pass = pass_of(source);
    return pass->bytes_in_all ? (double)pass->bytes_done / (double)pass->bytes_in_all : 1;
}

static void native_close(struct source *source)
{
    struct pass *pass = pass_of(source);
    leave_process(pass);
    g_clear_error(&pass->error);
    g_clear_pointer(&pass->prefetcher, prefetcher_free);
    GHashTable *tables[] = { pass->strands, pass->strands_by_tid, pass->promised_names,
                             pass->opened,  pass->censuses,       pass->counters };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_ptr_array_unref(pass->queue);
    g_ptr_array_unref(pass->slabs);
    g_free(pass->events);
    g_free(source);
}

static uint64_t event_bytes(const struct catalog *catalog)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < catalog->streams->len; i++) {
        const struct stream *stream = catalog->streams->pdata[i];
        for (guint j = 0; j < stream->blocks->len; j++)
            if (stream_block(stream, j)->header.kind == LAPSE_BLOCK_EVENTS)
                bytes += stream_block(stream, j)->header.length;
    }
    return bytes;
}

struct source *native_source_open(struct catalog *catalog)
{
    struct native_source *native = g_new0(struct native_source, 1);
    native->source = (struct source){ native_rewind, native_read, native_progress, native_close };
    struct pass *pass = &native->pass;
    pass->catalog = catalog;
    pass->model = catalog->model;
    pass->bytes_in_all = event_bytes(catalog);
    pass->event_capacity = BATCH_EVENTS;
    pass->events = g_new(struct event, pass->event_capacity);
    pass->payload_key = model_text(pass->model, "payload", strlen("payload"));
    pass->slabs = g_ptr_array_new_with_free_func(g_free);
    pass->queue = g_ptr_array_new();
    pass->strands = number_table_new(strand_free);
    pass->strands_by_tid = number_table_new(NULL);
    pass->promised_names = number_table_new(NULL);
    pass->opened = number_table_new(g_free);
    pass->censuses = g_hash_table_new_full(NULL, NULL, NULL, census_free);
    pass->counters = number_table_new(g_free);
    return &native->source;
}
