/* Puts a stream's blocks in order, one of each, and divides them into lanes. */
#include "tool/read/native/catalog/steps.h"

#include "tool/read/keys.h"

static int compare_places(const struct lapse_block *a, const struct lapse_block *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->lane != b->lane ? COMPARE(a->lane, b->lane) : COMPARE(a->sequence, b->sequence);
}

/* Duplicates have the same place. The longest comes first, and then the one that has a checksum. */
static gint compare_blocks(gconstpointer left, gconstpointer right)
{
    const struct lapse_block *a = &((const struct block *)left)->header;
    const struct lapse_block *b = &((const struct block *)right)->header;
    int order = compare_places(a, b);
    if (order)
        return order;
    return a->length != b->length ? COMPARE(b->length, a->length) : COMPARE(a->live, b->live);
}

/* Returns the first sound one of `count` duplicates, or the first of all if none is sound. */
static const struct block *choose_duplicate(struct catalog *catalog, const struct block *copies, size_t count,
                                            GError **error)
{
    enum load_result result = LOAD_UNSOUND;
    size_t tried = 0;
    while (tried < count && result == LOAD_UNSOUND)
        result = block_load(&catalog->loader, &copies[tried++], &catalog->loader.perused, error);
    if (result != LOAD_SOUND)
        return result == LOAD_FAILED ? NULL : copies;
    const struct block *chosen = &copies[tried - 1];
    for (size_t i = 0; i < count; i++) {
        const struct lapse_block *other = &copies[i].header;
        if (other->length > chosen->header.length ||
            (other->kind == LAPSE_BLOCK_EVENTS && other->first_ticks != chosen->header.first_ticks))
            catalog->problems[PROBLEM_DAMAGED_BLOCKS]++;
    }
    return chosen;
}

static bool drop_duplicates(struct catalog *catalog, struct stream *stream, GError **error)
{
    guint kept = 0;
    for (guint first = 0, next; first < stream->blocks->len; first = next) {
        const struct block *block = stream_block(stream, first);
        next = first + 1;
        while (next < stream->blocks->len && block->header.kind != LAPSE_BLOCK_STATUS &&
               !compare_places(&block->header, &stream_block(stream, next)->header))
            next++;
        if (next - first > 1 && !(block = choose_duplicate(catalog, block, next - first, error)))
            return false;
        *stream_block(stream, kept++) = *block;
    }
    g_array_set_size(stream->blocks, kept);
    return true;
}

/* A block that was copied while it was being filled ends its lane: what follows came after the moment of reading. */
static void drop_blocks_after_live(struct stream *stream)
{
    guint kept = 0;
    struct lapse_block last = { 0 };
    for (guint i = 0; i < stream->blocks->len; i++) {
        const struct block *block = stream_block(stream, i);
        const struct lapse_block *header = &block->header;
        bool is_events = header->kind == LAPSE_BLOCK_EVENTS;
        if (is_events && last.live && last.lane == header->lane)
            continue;
        if (is_events && header->live && !(header->flags & LAPSE_BLOCK_TIMED))
            last = *header;
        *stream_block(stream, kept++) = *block;
    }
    g_array_set_size(stream->blocks, kept);
}

bool lanes_arrange(struct catalog *catalog, struct stream *stream, GError **error)
{
    g_array_sort(stream->blocks, compare_blocks);
    if (stream->running) {
        stream->snapshot_wall_ns = (uint64_t)g_get_real_time() * 1000;
        drop_blocks_after_live(stream);
    }
    if (!drop_duplicates(catalog, stream, error))
        return false;
    for (guint i = 0; i < stream->blocks->len; i++) {
        const struct block *block = stream_block(stream, i);
        if (block->header.kind != LAPSE_BLOCK_EVENTS)
            continue;
        if (!stream->lanes->len || stream_lane(stream, stream->lanes->len - 1)->number != block->header.lane) {
            struct lane lane = { .stream = stream, .number = block->header.lane, .blocks = block };
            g_array_append_val(stream->lanes, lane);
        }
        stream_lane(stream, stream->lanes->len - 1)->block_count++;
        stream->event_bytes += block->header.length;
        stream->defers |= block->header.flags & LAPSE_BLOCK_DEFERS;
    }
    return true;
}

/* A ring that turned while it was copied has holes. Its longest unbroken stretch is a true picture of one moment. */
static void keep_longest_stretch(struct lane *lane)
{
    const struct block *blocks = lane->blocks;
    size_t count = lane->block_count;
    lane->block_count = 0;
    for (size_t first = 0, i = 0; i < count; i++) {
        if (i && blocks[i].header.sequence != blocks[i - 1].header.sequence + 1)
            first = i;
        if (i + 1 - first >= lane->block_count) {
            lane->blocks = blocks + first;
            lane->block_count = i + 1 - first;
        }
    }
}

/* The age of the oldest thing that a block's checkpoint says was open. */
static uint64_t oldest_age(struct lapse_cursor in)
{
    uint64_t oldest = 0;
    for (struct lapse_record record; lapse_get_record(&in, &record) && is_in_checkpoint(&record);)
        if (record.flags & LAPSE_RESTATES && record.kind != LAPSE_RECORD_COUNTER)
            oldest = MAX(oldest, record.values[0].number);
    return oldest;
}

/* Lowers the stream's first ticks to the earliest time that the lane's first sound block speaks of. */
static void find_first_ticks(struct catalog *catalog, const struct lane *lane, GError **error)
{
    struct stream *stream = lane->stream;
    for (size_t i = 0; i < lane->block_count; i++) {
        const struct lapse_block *header = &lane->blocks[i].header;
        /* A live header has no checksum, so its time is believed only if the block loads. Ages matter only if the
         * lane's start is lost and there is no clock sync, which would have come before anything that can be restated.
         */
        bool must_load = stream->has_syncs ? header->live && header->first_ticks < stream->first_ticks
                                           : header->live || header->sequence;
        struct lapse_cursor in = { 0 };
        if (must_load && !(in = block_peruse(&catalog->loader, &lane->blocks[i], error)).at)
            continue;
        uint64_t age = oldest_age(in);
        stream->first_ticks = MIN(stream->first_ticks, header->first_ticks - MIN(age, header->first_ticks));
        return;
    }
}

bool lanes_finish(struct catalog *catalog, struct stream *stream, GError **error)
{
    stream->first_ticks = stream->has_syncs ? stream->first_sync.ticks : UINT64_MAX;
    for (guint i = 0; i < stream->lanes->len; i++) {
        struct lane *lane = stream_lane(stream, i);
        if (stream->running && stream->ring_bytes)
            keep_longest_stretch(lane);
        find_first_ticks(catalog, lane, error);
    }
    return !*error;
}
