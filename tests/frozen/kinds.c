/* Checks that the given traces hold, between them, every kind of record in the table and every type of entry. So a
 * new kind fails this test until a trace with it is stored. */
#include "format/format.h"
#include "tool/read/native/catalog/catalog.h"
#include "tool/read/trace.h"

#include <stdio.h>

static bool has_record[LAPSE_RECORD_KIND_END], has_entry[UINT8_MAX + 1];

static void read_entries(struct lapse_cursor in)
{
    struct lapse_cursor values;
    for (unsigned type; (type = lapse_get_entry(&in, &values));)
        has_entry[type] = true;
}

static void read_streams(const GPtrArray *streams, GError **error)
{
    struct loader loader = { 0 };
    for (guint i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];
        for (guint index = 0; index < stream->blocks->len; index++) {
            const struct block *block = stream_block(stream, index);
            struct lapse_cursor in = block_peruse(&loader, block, error);
            if (block->header.kind == LAPSE_BLOCK_DEFINITIONS || block->header.kind == LAPSE_BLOCK_SAMPLES)
                read_entries(in);
            for (struct lapse_record record;
                 block->header.kind == LAPSE_BLOCK_EVENTS && in.at && lapse_get_record(&in, &record);)
                has_record[record.kind] = true;
        }
    }
    loader_clear(&loader);
}

static bool read_trace(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct trace *trace = trace_open(&path, 1, &error);
    if (trace) {
        const struct catalog *catalog = trace_catalog(trace);
        const GByteArray *entries = catalog->trace_entries;
        if (entries->len)
            read_entries((struct lapse_cursor){ .at = entries->data, .end = entries->data + entries->len });
        read_streams(catalog->streams, &error);
        read_streams(catalog->unknown_streams, &error);
        trace_close(trace);
    }
    if (error)
        printf("%s\n", error->message);
    return !error;
}

static bool expect(bool is_found, const char *what, unsigned number)
{
    if (!is_found)
        printf("no stored trace has %s %u\n", what, number);
    return is_found;
}

int main(int argc, char **argv)
{
    /* The catalog keeps to itself the entries from LAPSE_ENTRY_PACK to LAPSE_ENTRY_PROBLEM. */
    static const unsigned entries[][2] = { { LAPSE_ENTRY_STREAM, LAPSE_ENTRY_SHORT_CALLS },
                                           { LAPSE_ENTRY_RUN, LAPSE_ENTRY_OUTCOME },
                                           { LAPSE_ENTRY_SNAPSHOT, LAPSE_ENTRY_LOOK },
                                           { LAPSE_ENTRY_SAMPLER, LAPSE_ENTRY_FIRST_TABLE + 4 } };
    bool passes = true;
    for (int i = 1; i < argc; i++)
        passes &= read_trace(argv[i]);
    /* The decoder gives a shorter spelling as the kind that it stands for. */
    for (unsigned kind = 1; kind < LAPSE_RECORD_KIND_END; kind++)
        passes &= expect(has_record[kind] || lapse_layouts[kind].meaning != kind, "a record of kind", kind);
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        for (unsigned type = entries[i][0]; type <= entries[i][1]; type++)
            passes &= expect(has_entry[type], "an entry of type", type);
    return !passes;
}
