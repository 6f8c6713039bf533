#include "tool/read/native/catalog/stream.h"

void stream_free(void *item)
{
    struct stream *stream = item;
    g_array_unref(stream->blocks);
    g_clear_pointer(&stream->short_calls, g_array_unref);
    g_array_unref(stream->lanes);
    g_array_unref(stream->listed_gaps);
    g_free(stream->labels);
    g_hash_table_unref(stream->other_labels);
    g_hash_table_unref(stream->categories);
    g_hash_table_unref(stream->declarations);
    g_free(stream);
}

struct stream *stream_new(uint64_t id, const char *path)
{
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){
        .id = id,
        .path = path,
        .blocks = g_array_new(FALSE, FALSE, sizeof(struct block)),
        .lanes = g_array_new(FALSE, FALSE, sizeof(struct lane)),
        .identity = { .rank = -1, .name = "", .command = "", .host = "", .clock = "port", .exit_status = -1 },
        .boot_id = "",
        .run_id = "",
        .listed_gaps = g_array_new(FALSE, FALSE, sizeof(struct listed_gap)),
        .other_labels = number_table_new(NULL),
        .categories = number_table_new(NULL),
        .declarations = number_table_new(g_free),
    };
    return stream;
}
