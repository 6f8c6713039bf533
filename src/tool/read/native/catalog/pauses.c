/* Finds the gaps that are known before events are read: those that an export lists, those between switches, and the
 * times in which a thread dropped events.
 *
 * A switch is in the lane of whichever thread threw it, and concerns every thread of its stream or of its run. So the
 * blocks that hold any are read ahead. Switches are numbered, and where one is missing, the time that it may have
 * affected counts as paused. */
#include "tool/read/native/catalog/steps.h"

#include "tool/read/keys.h"

struct found_switch {
    uint64_t number; /* odd if recording stops */
    int64_t time_ns;
};

/* The capture range of a run. */
struct capture {
    GArray *switches;
    struct gap_list closed;
};

static void free_capture(void *item)
{
    struct capture *capture = item;
    g_array_unref(capture->switches);
    gaps_clear(&capture->closed);
    g_free(capture);
}

static struct capture *capture_of(GHashTable *captures, const struct stream *stream)
{
    const void *key = *stream->run_id ? (const void *)stream->run_id : stream;
    struct capture *capture = g_hash_table_lookup(captures, key);
    if (!capture) {
        capture = g_new0(struct capture, 1);
        capture->switches = g_array_new(false, false, sizeof(struct found_switch));
        g_hash_table_insert(captures, (void *)key, capture);
    }
    return capture;
}

/* `found` has an array for pauses and one for the capture range. Losses join the stream's listed gaps. */
static void find_switches(struct catalog *catalog, const struct lane *lane, GArray *const *found, GError **error)
{
    for (size_t index = 0; index < lane->block_count; index++) {
        const struct block *block = &lane->blocks[index];
        if (!(block->header.flags & LAPSE_BLOCK_SWITCHES))
            continue;
        struct lapse_cursor in = block_peruse(&catalog->loader, block, error);
        for (struct lapse_record record; lapse_get_record(&in, &record);) {
            if (record.kind != LAPSE_RECORD_SWITCH || record.values[0].number > LAPSE_SWITCH_LOSS)
                continue;
            if (record.values[0].number == LAPSE_SWITCH_LOSS) {
                uint64_t start_ticks = record.ticks - MIN(record.values[2].number, record.ticks);
                struct listed_gap loss = { record.values[1].number, true, start_ticks + 1, record.ticks + 1 };
                g_array_append_val(lane->stream->listed_gaps, loss);
                continue;
            }
            int64_t time_ns = timebase_ns_before(&lane->stream->timebase, record.ticks, record.values[2].number);
            g_array_append_vals(found[record.values[0].number],
                                &(struct found_switch){ record.values[1].number, time_ns }, 1);
        }
    }
}

static gint compare_numbers(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const struct found_switch *)left)->number, ((const struct found_switch *)right)->number);
}

/* `first_ns` and `last_ns` bound the time for which the switches speak. */
static void append_pauses(GArray *pauses, GArray *switches, int64_t first_ns, int64_t last_ns)
{
    g_array_sort(switches, compare_numbers);
    struct found_switch last = { 0, first_ns };
    for (guint i = 0; i < switches->len; i++) {
        struct found_switch next = g_array_index(switches, struct found_switch, i);
        if (last.number % 2 || next.number != last.number + 1)
            g_array_append_vals(pauses, &(struct gap){ last.time_ns, next.time_ns, 0 }, 1);
        last = next;
    }
    if (last.number % 2)
        g_array_append_vals(pauses, &(struct gap){ last.time_ns, last_ns, 0 }, 1);
}

struct gap listed_gap_times(const struct stream *stream, const struct listed_gap *gap)
{
    return (struct gap){ gap->start ? timebase_clamped_ns(&stream->timebase, gap->start - 1) : INT64_MIN,
                         gap->end ? timebase_clamped_ns(&stream->timebase, gap->end - 1) : INT64_MAX, 0 };
}

static gint compare_listed(gconstpointer left, gconstpointer right)
{
    const struct listed_gap *a = left;
    const struct listed_gap *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->start, b->start);
}

static void read_stream(struct catalog *catalog, struct stream *stream, struct capture *capture, GError **error)
{
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(struct found_switch));
    g_autoptr(GArray) pauses = g_array_new(false, false, sizeof(struct gap));
    g_autoptr(GArray) losses = g_array_new(false, false, sizeof(struct gap));
    for (guint i = 0; i < stream->lanes->len; i++)
        find_switches(catalog, stream_lane(stream, i), (GArray *const[]){ own, capture->switches }, error);
    struct process *process = model_process(catalog->model, stream->process);
    /* A process may stop one recording in a pause, and start another. */
    bool is_followed = process->streams > 1 && stream->identity.finished;
    append_pauses(pauses, own, stream->timebase.first_ns,
                  is_followed ? timebase_clamped_ns(&stream->timebase, stream->last_sync.ticks) : INT64_MAX);
    g_array_sort(stream->listed_gaps, compare_listed);
    for (guint i = 0; i < stream->listed_gaps->len; i++) {
        const struct listed_gap *listed = &g_array_index(stream->listed_gaps, struct listed_gap, i);
        struct gap gap = listed_gap_times(stream, listed);
        g_array_append_val(listed->is_loss ? losses : pauses, gap);
    }
    /* A thread that never wrote its loss has no later events, so that concerns only what threads share. */
    struct gap open = { stream->timebase.first_ns, INT64_MAX, 0 };
    if (stream->open_losses & LAPSE_OPEN_LOSS_COUNT) {
        stream_time_of_monotonic(stream, stream->open_losses & ~(uint64_t)LAPSE_OPEN_LOSS_COUNT, &open.start_ns);
        g_array_append_val(losses, open);
    }
    gaps_add_all(&process->pauses, pauses);
    gaps_add_all(&process->losses, losses);
}

/* Most processes have no other pauses, and share one list. */
static void add_capture(struct process *process, struct capture *capture)
{
    g_autoptr(GArray) pauses = g_array_new(false, false, sizeof(struct gap));
    if (capture->switches->len) {
        append_pauses(pauses, capture->switches, INT64_MIN, INT64_MAX);
        gaps_add_all(&capture->closed, pauses);
        g_array_set_size(capture->switches, 0);
    }
    GArray *closed = capture->closed.items;
    if (closed && !process->pauses.items)
        process->pauses.items = g_array_ref(closed);
    else if (closed && closed != process->pauses.items)
        gaps_add_all(&process->pauses, g_array_append_vals(pauses, closed->data, closed->len));
}

bool pauses_find(struct catalog *catalog, GError **error)
{
    g_autoptr(GHashTable) captures = g_hash_table_new_full(NULL, NULL, NULL, free_capture);
    for (guint i = 0; i < catalog->streams->len; i++)
        read_stream(catalog, catalog->streams->pdata[i], capture_of(captures, catalog->streams->pdata[i]), error);
    for (guint i = 0; i < catalog->streams->len; i++) {
        const struct stream *stream = catalog->streams->pdata[i];
        add_capture(model_process(catalog->model, stream->process), capture_of(captures, stream));
    }
    return !*error;
}
