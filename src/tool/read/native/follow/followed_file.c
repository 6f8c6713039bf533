#include "tool/read/native/follow/followed_file.h"

#include "format/held.h"
#include "tool/read/native/catalog/look.h"
#include "tool/read/native/follow/held_begins.h"
#include "tool/read/native/follow/tail.h"

#include <time.h>

enum {
    BATCH_BYTES = 32 << 10,
    /* How often to look again for a block that is missing. It may have moved just as it was looked for. */
    MOST_LOOKS = 3,
    /* A writer makes its file, locks it, and only then writes to it. */
    LOCKING_TIME_US = 2000000,
};

struct followed_lane {
    struct call_tracker calls;
    struct tail_lane *blocks;
    uint64_t goal; /* the latest block when the poll began, plus one; or 0 */
    /* Where reading goes on. */
    uint64_t sequence;
    uint32_t offset;
    uint64_t ticks;
    uint64_t near_id;
    struct held_begins held; /* past that place */
    uint64_t held_word;      /* as the block's header had it then */
};

struct followed_file {
    struct tail *tail;
    GHashTable *sources; /* by stream id. A file has one, but for the run's own */
    GPtrArray *lanes;    /* of struct followed_lane, in the order of the tail's */
    int64_t opened_us;
    uint64_t new_bytes; /* in this poll, whether read or skipped */
    unsigned looks;     /* in this poll */
};

int64_t thread_cpu_ns(void)
{
    struct timespec time = { 0 };
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void free_lane(void *item)
{
    held_begins_clear(&((struct followed_lane *)item)->held);
    calls_clear(&((struct followed_lane *)item)->calls);
    g_free(item);
}

struct followed_file *followed_file_new(const char *path, int descriptor)
{
    struct followed_file *file = g_new(struct followed_file, 1);
    *file = (struct followed_file){ .tail = tail_new(path, descriptor),
                                    .sources = number_table_new((GDestroyNotify)source_free),
                                    .lanes = g_ptr_array_new_with_free_func(free_lane),
                                    .opened_us = g_get_monotonic_time() };
    return file;
}

void followed_file_free(struct followed_file *file)
{
    g_ptr_array_unref(file->lanes);
    g_hash_table_unref(file->sources);
    tail_free(file->tail);
    g_free(file);
}

static struct followed_source *source_of(struct followed_file *file, struct model *model, uint64_t id)
{
    struct followed_source *source = g_hash_table_lookup(file->sources, number_key(id));
    if (!source)
        g_hash_table_insert(file->sources, number_key(id), source = source_new(model, id, file->tail->file->path));
    return source;
}

static void take_definition_blocks(struct followed_file *file, struct model *model)
{
    GArray *blocks = file->tail->definitions;
    for (guint i = 0; i < blocks->len; i++) {
        const struct block *block = &g_array_index(blocks, struct block, i);
        source_add_definitions(source_of(file, model, block->header.stream), block);
    }
    g_array_set_size(blocks, 0);
}

static void move_to(struct followed_lane *lane, uint64_t sequence, bool is_after_gap)
{
    lane->sequence = sequence;
    lane->offset = 0;
    held_begins_forget(&lane->held);
    lane->calls.has_gap |= is_after_gap;
    tail_pass(lane->blocks, sequence);
}

static uint64_t held_word(const struct lapse_block *header)
{
    return lapse_block_holds(header) ? header->last_ticks : 0;
}

/* Returns false if the lane's current block can't be had. */
static bool read_block(struct followed_file *file, struct followed_lane *lane, struct follow_round *round)
{
    struct batch *batch = &round->batch;
    struct lapse_block header;
    bool is_steady;
    if (!tail_load(file->tail, lane->blocks, lane->sequence, lane->offset, &header, &batch->content, &is_steady))
        return false;
    lane->held_word = held_word(&header);
    if (!batch->content.length && !lane->held.begins->len)
        return true;
    tail_scan(file->tail);
    take_definition_blocks(file, round->model);
    source_read_definitions(lane->calls.source, &round->scratch);

    const struct timebase *timebase = &lane->calls.source->stream->timebase;
    batch->stream = lane->calls.source->stream;
    struct lapse_cursor in = buffer_cursor(&batch->content);
    in.ticks = CLAMP(lane->offset ? lane->ticks : header.first_ticks, timebase->first_ticks, timebase->last_ticks);
    in.near_id = lane->offset ? lane->near_id : 0;
    size_t committed_bytes = header.length - lane->offset;
    const uint8_t *committed_end = in.at + committed_bytes;
    held_begins_check(&lane->held, &lane->calls, &in, committed_bytes, &lane->ticks);
    bool is_sound = true;
    if (in.at < committed_end) {
        batch->in = in;
        batch->in.end = committed_end;
        buffer_reset(&batch->items, BATCH_BYTES);
        batch_decode_more(batch);
        is_sound = calls_follow(&lane->calls, batch, header.flags);
        in.at = committed_end;
        in.ticks = lane->ticks = batch->in.ticks;
        lane->near_id = batch->in.near_id;
    }
    file->new_bytes += committed_bytes;
    lane->offset = header.length;
    if (!is_sound)
        move_to(lane, lane->sequence + 1, true);
    else if (is_steady)
        held_begins_add(&lane->held, &lane->calls, in);
    return true;
}

/* One more look finds every block that a ring still has. Outside a ring, a block moves once more, when it is appended.
 */
static bool look_again(struct followed_file *file, unsigned *tries)
{
    if (file->tail->is_ring ? file->looks > 1 : ++*tries > MOST_LOOKS)
        return false;
    file->looks++;
    tail_look(file->tail);
    return true;
}

static void read_lane(struct followed_file *file, struct followed_lane *lane, struct follow_round *round)
{
    if (round->skips_the_past && lane->sequence + 1 < lane->goal)
        move_to(lane, lane->goal - 1, true);
    for (unsigned tries = 0; lane->sequence < lane->goal;) {
        uint64_t sequence = lane->sequence;
        const struct lapse_block *latest = tail_latest(lane->blocks);
        if (latest && latest->sequence == sequence && latest->length == lane->offset &&
            held_word(latest) == lane->held_word)
            return;
        if (sequence + 2 < lane->goal && round->cpu_limit_ns < INT64_MAX && thread_cpu_ns() > round->cpu_limit_ns) {
            move_to(lane, lane->goal - 2, true);
        } else if (read_block(file, lane, round)) {
            if (sequence + 1 == lane->goal)
                return;
            move_to(lane, sequence + 1, false);
            tries = 0;
        } else if (!look_again(file, &tries)) {
            uint64_t next = tail_next(lane->blocks, sequence + 1);
            if (next == UINT64_MAX)
                return;
            file->new_bytes += lane->calls.source->stream->ring_bytes;
            move_to(lane, next, true);
            lane->goal = MAX(lane->goal, next + 1);
        }
    }
}

static bool is_followed(const struct followed_source *source, const struct follow_round *round)
{
    return source->has_clock && (round->rank < 0 || source->stream->identity.rank == round->rank);
}

static void poll_lane(struct followed_file *file, struct followed_lane *lane, struct follow_round *round)
{
    struct call_tracker *calls = &lane->calls;
    uint64_t finished = calls->finished;
    struct followed_stretch stretch = { .start_ns = calls->counted_ns };
    calls->skipped = 0;
    read_lane(file, lane, round);
    calls_catch_up(calls);
    stretch.end_ns = calls->counted_ns;
    stretch.skipped_events = calls->skipped;
    stretch.read_events = calls->finished - MIN(finished + calls->skipped, calls->finished);
    if (!round->skips_the_past) {
        round->skipped_events += stretch.skipped_events;
        round->read_events += stretch.read_events;
    }
    if (round->visitor->caught_up)
        round->visitor->caught_up(round->visitor->context, &calls->thread, &stretch);
}

/* Fixes how far each lane is to be read. Every block before that was there to be seen by any later look. */
static void set_goals(struct followed_file *file, struct follow_round *round)
{
    for (guint i = 0; i < file->tail->lanes->len; i++) {
        struct tail_lane *blocks = file->tail->lanes->pdata[i];
        if (i == file->lanes->len) {
            struct followed_lane *lane = g_new0(struct followed_lane, 1);
            calls_init(&lane->calls, source_of(file, round->model, blocks->stream), round->visitor);
            lane->calls.counted_ns = lane->calls.source->now_ns;
            held_begins_init(&lane->held);
            lane->blocks = blocks;
            g_ptr_array_add(file->lanes, lane);
        }
        const struct lapse_block *latest = tail_latest(blocks);
        ((struct followed_lane *)file->lanes->pdata[i])->goal = latest ? latest->sequence + 1 : 0;
    }
}

/* Where there are no locks, only its own word says that a writer has finished. The run's own file may always get
 * another writer. */
static bool has_writer(struct followed_file *file)
{
    enum writer_presence presence = writer_probe(file->tail->file->descriptor);
    if (presence == WRITER_ABSENT || !file->lanes->len)
        return presence != WRITER_ABSENT;
    const struct stream *stream = ((struct followed_lane *)file->lanes->pdata[0])->calls.thread.stream;
    if (presence == WRITER_UNKNOWN)
        return !stream->identity.finished;
    return g_str_has_suffix(file->tail->file->path, "/" LAPSE_RUN_FILE) ||
           !look_finds_no_process(stream->boot_id, stream->pid_namespace, stream->identity.pid);
}

bool followed_file_poll(struct followed_file *file, struct follow_round *round)
{
    if (g_get_monotonic_time() < file->opened_us + LOCKING_TIME_US && !file_size(file->tail->file, NULL))
        return true;
    /* This is asked first, so that the last poll sees all that was written. */
    bool is_running = has_writer(file);
    file->new_bytes = 0;
    file->looks = 1;
    tail_look(file->tail);
    take_definition_blocks(file, round->model);
    set_goals(file, round);

    g_autoptr(GList) sources = g_hash_table_get_values(file->sources);
    for (const GList *link = sources; link; link = link->next) {
        struct followed_source *source = link->data;
        if (!source->polls || !is_running)
            source_read_definitions(source, &round->scratch);
        source->stream->running = is_running;
        if (is_followed(source, round))
            source_begin_poll(source, round->elapsed_ns, round->wall_ns);
        file->tail->is_ring = source->stream->ring_bytes && !sources->next;
    }
    for (guint i = 0; i < file->lanes->len; i++) {
        struct followed_lane *lane = file->lanes->pdata[i];
        if (lane->calls.source->polls) {
            poll_lane(file, lane, round);
            round->threads += is_running;
        }
    }
    for (const GList *link = sources; link; link = link->next) {
        struct followed_source *source = link->data;
        source_end_poll(source, round->elapsed_ns, g_get_monotonic_time() * 1000 - round->start_ns);
        lives_sweep(source);
        round->life_buckets += source->lives.count ? source->lives.bucket_count : 0;
        round->processes += is_running && source->polls;
        if (source->stream->ring_bytes)
            round->ring_turns = MAX(round->ring_turns, (double)file->new_bytes / (double)source->stream->ring_bytes);
    }
    /* Only the first poll tells whose file it is. If that poll is of the past, it needs no other after it. */
    return is_running && (!round->skips_the_past || has_writer(file));
}

static bool is_alive(const struct stream *stream)
{
    return stream->running && !stream->identity.finished;
}

void followed_file_visit_open(struct followed_file *file, follow_open_callback *visit, void *context)
{
    for (guint i = 0; i < file->lanes->len; i++) {
        struct followed_lane *lane = file->lanes->pdata[i];
        struct call_tracker *calls = &lane->calls;
        struct followed_thread *thread = &calls->thread;
        /* A lane that could not be read to the present vouches only for its last event. */
        const struct lapse_block *latest = tail_latest(lane->blocks);
        bool is_current = latest && latest->sequence == lane->sequence && lane->offset;
        int64_t until_ns = is_current ? MAX(calls->event_ns, calls->source->now_ns) : calls->event_ns;
        for (uint32_t level = 0; is_alive(thread->stream) && level < thread->depth; level++)
            visit(context, thread, &thread->calls[level], until_ns);
    }
    g_autoptr(GList) sources = g_hash_table_get_values(file->sources);
    for (const GList *link = sources; link; link = link->next)
        if (is_alive(((struct followed_source *)link->data)->stream))
            lives_visit_open(link->data, visit, context);
}
