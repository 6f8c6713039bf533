/* A stream's clock and this process's drift apart over days, so the two are compared only once, by the wall clock.
 * After that "now" moves on with this process's clock, and the stream's own events pull it back into line. */
#include "tool/read/native/follow/source.h"

#include "tool/read/native/catalog/open.h"
#include "tool/read/native/catalog/steps.h"

/* A ring stores names with their events once it has 32,768, and may go on making new ones for ever. */
enum { MOST_NAMES = 1 << 16 };

struct followed_source *source_new(struct model *model, uint64_t id, const char *path)
{
    struct followed_source *source = g_new(struct followed_source, 1);
    *source = (struct followed_source){ .model = model,
                                        .stream = stream_new(id, path),
                                        .domains = number_table_new(NULL),
                                        .definitions = g_array_new(FALSE, FALSE, sizeof(struct block)),
                                        .skipped_until_ns = INT64_MIN,
                                        .listed_ns = INT64_MIN };
    return source;
}

void source_free(struct followed_source *source)
{
    id_table_clear(&source->lives, NULL, NULL);
    g_array_unref(source->definitions);
    g_hash_table_unref(source->domains);
    stream_free(source->stream);
    g_free(source);
}

void source_add_definitions(struct followed_source *source, const struct block *block)
{
    struct block unread = *block;
    unread.header.length = 0;
    g_array_append_val(source->definitions, unread);
}

static uint32_t name_of_entry(const struct followed_source *source, const void *value)
{
    return value ? model_label(source->model, GPOINTER_TO_UINT(value) - 1)->name : NO_ID;
}

/* An id that is far beyond the number of labels stays in the hash table, so that it can't size the array. */
static gboolean index_label(void *key, void *value, void *context)
{
    struct followed_source *source = context;
    struct stream *stream = source->stream;
    uint32_t id = GPOINTER_TO_UINT(key), old_count = stream->label_count;
    if (id >= old_count) {
        if (id / 8 > source->model->labels->len + 8)
            return FALSE;
        stream->label_count = MAX(2 * old_count, id + 1);
        stream->labels = g_renew(uint32_t, stream->labels, stream->label_count);
        memset(stream->labels + old_count, 0xFF, (stream->label_count - old_count) * sizeof *stream->labels);
    }
    stream->labels[id] = name_of_entry(source, value);
    return TRUE;
}

/* Each clock sync improves the rate. The time line turns about the latest event, so that no open call jumps. */
static void update_clock(struct followed_source *source)
{
    struct timebase *timebase = &source->stream->timebase;
    uint64_t pivot_ticks = timebase_ticks(timebase, source->latest_ns);
    bool had_clock = source->has_clock;
    source->has_clock = align_alone(source->stream);
    timebase->first_ns = 0;
    if (had_clock)
        timebase->first_ns = source->latest_ns - timebase_clamped_ns(timebase, pivot_ticks);
}

/* The writer may have added to one block just before it began the next, so two are kept. One that has a lane only
 * counts short calls, and an empty one may turn out to be of either kind. */
static void forget_finished_blocks(GArray *blocks)
{
    for (guint i = blocks->len, begun = 0; i-- > 0;) {
        const struct lapse_block *header = &g_array_index(blocks, struct block, i).header;
        if (header->lane || (header->length && ++begun > 2))
            g_array_remove_index(blocks, i);
    }
}

void source_read_definitions(struct followed_source *source, struct buffer *scratch)
{
    struct stream *stream = source->stream;
    uint64_t synced_ticks = stream->last_sync.ticks;
    for (guint i = 0; i < source->definitions->len; i++) {
        struct block *block = &g_array_index(source->definitions, struct block, i);
        if (block_load_live(block, block->header.length, scratch, NULL) && scratch->length && !block->header.lane)
            definitions_add(source->model, stream, source->domains, buffer_cursor(scratch));
    }
    forget_finished_blocks(source->definitions);
    g_hash_table_foreach_remove(stream->other_labels, index_label, source);
    if (stream->last_sync.ticks != synced_ticks)
        update_clock(source);
}

void source_begin_poll(struct followed_source *source, int64_t elapsed_ns, int64_t wall_ns)
{
    const struct stream *stream = source->stream;
    if (source->polls++)
        source->now_ns += elapsed_ns;
    else
        source->now_ns = timebase_clamped_ns(&stream->timebase, stream->last_sync.ticks) +
                         CLAMP((int64_t)((uint64_t)wall_ns - stream->last_sync.wall_ns), -LONGEST_NS, LONGEST_NS);
    source->has_news = false;
}

void source_end_poll(struct followed_source *source, int64_t elapsed_ns, int64_t taken_ns)
{
    /* What is new happened after the last poll began, and before this one ended. */
    if (source->has_news && source->polls > 1)
        source->now_ns = MIN(source->now_ns, source->latest_ns + elapsed_ns);
    source->now_ns = MAX(source->now_ns, source->latest_ns - taken_ns);
}

uint32_t source_name(struct followed_source *source, const struct follow_visitor *visitor, uint64_t label,
                     struct lapse_wire_value text)
{
    struct model *model = source->model;
    const struct stream *stream = source->stream;
    uint32_t name = label < stream->label_count ? stream->labels[label] : NO_ID;
    if (name == NO_ID && label < LAPSE_MAX_LABELS)
        name = name_of_entry(source, g_hash_table_lookup(stream->other_labels, GUINT_TO_POINTER(label)));
    if (!text.text)
        return name != NO_ID ? name : model_add_name(model, 0, "?", 1);
    uint32_t domain = name != NO_ID ? model_name(model, name)->domain : 0;
    if (model->names->len < MOST_NAMES)
        return model_add_name(model, domain, text.text, text.number);
    g_autofree char *terminated = g_strndup(text.text, text.number);
    const char *stand_in = visitor->stand_in ? visitor->stand_in(visitor->context, domain, terminated) : NULL;
    stand_in = stand_in ? stand_in : "(other names)";
    return model_add_name(model, domain, stand_in, strlen(stand_in));
}
