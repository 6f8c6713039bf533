/* A failed read is taken like a block that is not there yet: the next look tries again. */
#include "tool/read/native/follow/tail.h"

#include "format/block.h"
#include "tool/read/keys.h"
#include "tool/read/native/catalog/catalog.h"
#include "tool/read/native/catalog/scan.h"

enum { HEADER_BYTES = sizeof(struct lapse_block), SEARCH_BYTES = 16 << 10, MOST_HOLES = 256, HOLE_SEARCH_US = 2000000 };

struct file_span {
    uint64_t start;
    uint64_t end;
    int64_t search_until_us; /* after that, only its start is looked at */
};

static gint compare_sequences(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused)
{
    return COMPARE((uintptr_t)left, (uintptr_t)right);
}

static guint hash_lane(gconstpointer item)
{
    const struct tail_lane *lane = item;
    return number_hash(number_key(lane->stream + lane->number));
}

static gboolean lanes_are_equal(gconstpointer left, gconstpointer right)
{
    const struct tail_lane *a = left, *b = right;
    return a->stream == b->stream && a->number == b->number;
}

static void free_lane(void *item)
{
    struct tail_lane *lane = item;
    g_tree_destroy(lane->live);
    g_tree_destroy(lane->sealed);
    g_free(lane);
}

struct tail *tail_new(const char *path, int descriptor)
{
    struct tail *tail = g_new(struct tail, 1);
    *tail = (struct tail){
        .file = files_add(files_new(), path, descriptor, false),
        .lanes = g_ptr_array_new_with_free_func(free_lane),
        .definitions = g_array_new(FALSE, FALSE, sizeof(struct block)),
        .lanes_by_id = g_hash_table_new(hash_lane, lanes_are_equal),
        .unused = g_ptr_array_new_with_free_func(g_free),
        .unscanned = g_array_new(FALSE, FALSE, sizeof(struct file_span)),
    };
    g_array_append_vals(tail->unscanned, &(struct file_span){ 0, UINT64_MAX, INT64_MAX }, 1);
    return tail;
}

void tail_free(struct tail *tail)
{
    loader_clear(&tail->loader);
    g_array_unref(tail->unscanned);
    g_ptr_array_unref(tail->unused);
    g_hash_table_unref(tail->lanes_by_id);
    g_array_unref(tail->definitions);
    g_ptr_array_unref(tail->lanes);
    files_free(tail->file->files);
    g_free(tail);
}

/* Gives an event block to its lane, which then owns it. */
static void place(struct tail *tail, struct block *block)
{
    const struct lapse_block *header = &block->header;
    struct tail_lane id = { .stream = header->stream, .number = header->lane };
    struct tail_lane *lane = g_hash_table_lookup(tail->lanes_by_id, &id);
    if (!lane) {
        id.live = g_tree_new_full(compare_sequences, NULL, NULL, g_free);
        id.sealed = g_tree_new_full(compare_sequences, NULL, NULL, g_free);
        g_ptr_array_add(tail->lanes, lane = g_memdup2(&id, sizeof id));
        g_hash_table_add(tail->lanes_by_id, lane);
    }
    g_tree_insert(header->live ? lane->live : lane->sealed, number_key(header->sequence), block);
}

/* Places a live event block by what its header now says. */
static void place_live(struct tail *tail, struct block *block)
{
    struct lapse_block header;
    if (block_read_live_header(block, &header, NULL) && header.length) {
        block->header = header;
        place(tail, block);
    } else {
        g_ptr_array_add(tail->unused, block);
    }
}

static void take(struct tail *tail, const struct block *block)
{
    const struct lapse_block *header = &block->header;
    if (header->version > LAPSE_FORMAT_VERSION || header->codec > LAPSE_CODEC_COLUMNS ||
        MAX(header->size, header->length) > LAPSE_MAX_BLOCK_BYTES)
        return;
    if (header->kind == LAPSE_BLOCK_DEFINITIONS && header->live)
        g_array_append_vals(tail->definitions, block, 1);
    else if (header->kind == LAPSE_BLOCK_EVENTS)
        (header->live ? place_live : place)(tail, g_memdup2(block, sizeof *block));
}

/* The offset of the first header after the span's start, or 0 if there is none yet. */
static uint64_t search(struct tail *tail, struct file_span span)
{
    uint8_t window[SEARCH_BYTES];
    for (uint64_t offset = span.start + 1; offset < span.end; offset += sizeof window - HEADER_BYTES + 1) {
        ssize_t got = file_read(tail->file, window, MIN(sizeof window, span.end - offset), offset, NULL);
        const uint8_t *found = got > 0 ? scan_find_header(window, (size_t)got) : NULL;
        if (found || got < (ssize_t)sizeof window)
            return found ? offset + (uint64_t)(found - window) : 0;
    }
    return 0;
}

/* Takes the blocks at the start of the span, and shortens it. Returns whether it stopped at bytes that are no block. */
static bool scan_span(struct tail *tail, struct file_span *span)
{
    while (span->start < span->end) {
        struct block block = { .file = tail->file, .offset = span->start + HEADER_BYTES };
        if (file_read(tail->file, &block.header, HEADER_BYTES, span->start, NULL) != HEADER_BYTES)
            return false;
        if (!lapse_block_header_is_sound(&block.header))
            return true;
        take(tail, &block);
        /* A recorder starts each block at a multiple of the header's size. */
        span->start = (block.offset + block.header.size + HEADER_BYTES - 1) / HEADER_BYTES * HEADER_BYTES;
    }
    return false;
}

/* A writer claims its space before it writes there, so a later block may appear first and leave a hole. A hole that
 * nothing is written to for a while costs one read each time. */
void tail_scan(struct tail *tail)
{
    GArray *spans = tail->unscanned;
    for (guint i = 0; i < spans->len;) {
        struct file_span *span = &g_array_index(spans, struct file_span, i);
        uint64_t start = span->start;
        bool is_stuck = scan_span(tail, span);
        if (span->start != start && span->end != UINT64_MAX)
            span->search_until_us = g_get_monotonic_time() + HOLE_SEARCH_US;
        uint64_t next = is_stuck && g_get_monotonic_time() < span->search_until_us ? search(tail, *span) : 0;
        if (next) {
            struct file_span rest = { next, span->end, span->search_until_us };
            *span = (struct file_span){ span->start, next, g_get_monotonic_time() + HOLE_SEARCH_US };
            g_array_insert_val(spans, ++i, rest);
        } else if (span->start >= span->end || spans->len - i > MOST_HOLES) {
            g_array_remove_index(spans, i);
        } else {
            i++;
        }
    }
}

/* Returns whether the block is still the lane's. If not, it joins the unused ones. */
static bool look_at(struct tail *tail, struct tail_lane *lane, struct block *block)
{
    struct lapse_block header;
    if (file_read(tail->file, &header, HEADER_BYTES, block->offset - HEADER_BYTES, NULL) == HEADER_BYTES &&
        header.length && block_is_same(&header, &block->header)) {
        block->header = header;
        return true;
    }
    g_tree_steal(lane->live, number_key(block->header.sequence));
    g_ptr_array_add(tail->unused, block);
    return false;
}

/* A ring reuses a lane's blocks oldest first, so those between one that stays and the latest are unchanged. */
static void look_at_lane(struct tail *tail, struct tail_lane *lane)
{
    for (GTreeNode *node = g_tree_node_first(lane->live); node;) {
        struct block *block = g_tree_node_value(node);
        void *sequence = g_tree_node_key(node);
        bool skips_to_latest = look_at(tail, lane, block) && tail->is_ring;
        node = g_tree_upper_bound(lane->live, sequence);
        if (node && skips_to_latest)
            node = g_tree_node_last(lane->live);
    }
}

void tail_look(struct tail *tail)
{
    for (guint i = 0; i < tail->lanes->len; i++)
        look_at_lane(tail, tail->lanes->pdata[i]);
    gsize count;
    g_autofree struct block **unused = (struct block **)g_ptr_array_steal(tail->unused, &count);
    for (gsize i = 0; i < count; i++)
        place_live(tail, unused[i]);
    /* This comes last, since a block is appended before its chunk is reused. */
    tail_scan(tail);
}

static const struct lapse_block *header_of(GTreeNode *node)
{
    return node ? &((const struct block *)g_tree_node_value(node))->header : NULL;
}

const struct lapse_block *tail_latest(const struct tail_lane *lane)
{
    const struct lapse_block *live = header_of(g_tree_node_last(lane->live));
    const struct lapse_block *sealed = header_of(g_tree_node_last(lane->sealed));
    return !live || (sealed && sealed->sequence >= live->sequence) ? sealed : live;
}

uint64_t tail_next(const struct tail_lane *lane, uint64_t sequence)
{
    const struct lapse_block *live = header_of(g_tree_lower_bound(lane->live, number_key(sequence)));
    const struct lapse_block *sealed = header_of(g_tree_lower_bound(lane->sealed, number_key(sequence)));
    return MIN(live ? live->sequence : UINT64_MAX, sealed ? sealed->sequence : UINT64_MAX);
}

bool tail_load(struct tail *tail, struct tail_lane *lane, uint64_t sequence, uint32_t from, struct lapse_block *header,
               struct buffer *content, bool *is_steady)
{
    const struct block *known = g_tree_lookup(lane->live, number_key(sequence));
    struct block live = known ? *known : (struct block){ 0 };
    if (known && block_load_past_length(&live, from, content, is_steady) &&
        block_is_same(&live.header, &known->header)) {
        *header = live.header;
        return header->length > 0;
    }
    known = g_tree_lookup(lane->sealed, number_key(sequence));
    if (!known || known->header.length < from || block_load(&tail->loader, known, content, NULL) != LOAD_SOUND)
        return false;
    *header = known->header;
    *is_steady = true;
    content->length -= from;
    memmove(content->bytes, content->bytes + from, content->length);
    return true;
}

void tail_pass(struct tail_lane *lane, uint64_t sequence)
{
    for (const struct lapse_block *first;
         (first = header_of(g_tree_node_first(lane->sealed))) && first->sequence < sequence;)
        g_tree_remove(lane->sealed, number_key(first->sequence));
}
