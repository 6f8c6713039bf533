/* Reads trace blocks: what was run, how it ended, and whether a packed file is whole. */
#include "tool/read/native/catalog/steps.h"

#include <string.h>

/* Progress through one file, which may be several packed files end to end. */
struct manifest {
    struct catalog *catalog;
    guint block; /* the index of the one being read */
    guint pack_block;
    bool is_in_pack;
    bool is_repeat; /* this pack has been read from another file */
    bool is_cut;
    uint64_t missing_blocks;
};

/* Returns false if the problem is one that this release doesn't know. */
static bool add_problem(struct catalog *catalog, struct lapse_cursor *values)
{
    size_t bytes;
    const char *key = lapse_get_text(values, &bytes);
    for (enum problem problem = 0; problem < PROBLEM_KINDS; problem++) {
        if (strlen(problem_key(problem)) == bytes && memcmp(problem_key(problem), key, bytes) == 0) {
            catalog->problems[problem] += lapse_get_number(values);
            return true;
        }
    }
    return false;
}

static void end_pack(struct manifest *manifest, struct lapse_cursor *values)
{
    lapse_get_number(values);
    uint64_t expected = lapse_get_number(values);
    uint64_t found = manifest->block + 1 - manifest->pack_block;
    manifest->missing_blocks += expected > found ? expected - found : 0;
    manifest->pack_block = manifest->block + 1;
    manifest->is_in_pack = manifest->is_repeat = false;
}

static void read_entries(struct manifest *manifest, const struct buffer *content)
{
    struct catalog *catalog = manifest->catalog;
    struct lapse_cursor in = buffer_cursor(content);
    struct lapse_cursor values;
    const uint8_t *start = in.at;
    for (unsigned type; (type = lapse_get_entry(&in, &values)); start = in.at) {
        if (type == LAPSE_ENTRY_PACK) {
            manifest->is_cut |= manifest->is_in_pack;
            manifest->is_in_pack = true;
            manifest->pack_block = manifest->block;
            manifest->is_repeat = !g_hash_table_add(catalog->packs, number_key(lapse_get_number(&values)));
        } else if (type == LAPSE_ENTRY_PACK_END) {
            end_pack(manifest, &values);
        } else if (!manifest->is_repeat && !(type == LAPSE_ENTRY_PROBLEM && add_problem(catalog, &values))) {
            /* Packing puts them all in one block. */
            if (catalog->trace_entries->len + (in.at - start) < LAPSE_MAX_BLOCK_BYTES / 2)
                g_byte_array_append(catalog->trace_entries, start, (guint)(in.at - start));
            else
                catalog->problems[PROBLEM_CUT_TEXTS]++;
        }
    }
}

static void read_run_losses(struct catalog *catalog, const struct block *block, const struct buffer *content)
{
    struct lapse_run_losses losses = { 0 };
    if (content->length && g_hash_table_add(catalog->packs, number_key(block->header.sequence)))
        memcpy(&losses, content->bytes, MIN(content->length, sizeof losses));
    catalog->problems[PROBLEM_DROPPED_EVENTS] += losses.status.dropped_events;
    catalog->problems[PROBLEM_OVERWRITTEN_EVENTS] += losses.overwritten_events;
}

bool manifest_covers(const struct lapse_block *header)
{
    return header->kind == LAPSE_BLOCK_TRACE || (header->kind == LAPSE_BLOCK_STATUS && header->live && !header->stream);
}

bool manifest_read(struct catalog *catalog, const GArray *blocks, bool *is_cut, uint64_t *missing, GError **error)
{
    struct manifest manifest = { .catalog = catalog };
    struct buffer content = { 0 };
    enum load_result result = LOAD_SOUND;
    for (; manifest.block < blocks->len && result != LOAD_FAILED; manifest.block++) {
        const struct block *block = &g_array_index(blocks, struct block, manifest.block);
        if (!manifest_covers(&block->header))
            continue;
        result = block_load(&catalog->loader, block, &content, error);
        if (result == LOAD_SOUND && block->header.kind == LAPSE_BLOCK_STATUS)
            read_run_losses(catalog, block, &content);
        else if (result == LOAD_SOUND)
            read_entries(&manifest, &content);
        else
            catalog->problems[PROBLEM_DAMAGED_BLOCKS]++;
    }
    buffer_clear(&content);
    *is_cut |= manifest.is_cut || manifest.is_in_pack;
    *missing = manifest.missing_blocks;
    return result != LOAD_FAILED;
}

/* Of several outcomes, as when each rank has its own `lapse record`, the first failure counts. */
static void read_outcome(struct model *model, struct lapse_cursor *values)
{
    if (model->exit_status > 0 || model->fatal_signal)
        return;
    model->exit_status = (int)(lapse_get_number(values) & 0xFFFF) - 1;
    model->fatal_signal = (int)(lapse_get_number(values) & 0xFF);
}

static void read_snapshot(struct catalog *catalog, struct lapse_cursor *values)
{
    struct stream *stream = g_hash_table_lookup(catalog->streams_by_id, number_key(lapse_get_number(values)));
    uint64_t wall_ns = lapse_get_number(values);
    if (stream && !stream->identity.finished)
        stream->snapshot_wall_ns = MAX(stream->snapshot_wall_ns, wall_ns);
}

void manifest_apply(struct catalog *catalog)
{
    struct model *model = catalog->model;
    const GByteArray *entries = catalog->trace_entries;
    if (!entries->len)
        return;
    struct lapse_cursor in = { .at = entries->data, .end = entries->data + entries->len };
    struct lapse_cursor values;
    for (unsigned type; (type = lapse_get_entry(&in, &values));) {
        if (type == LAPSE_ENTRY_RUN && !*model->command) {
            size_t bytes;
            lapse_get_text(&values, &bytes);
            const char *arguments = lapse_get_text(&values, &bytes);
            model->command = definitions_command_text(model, arguments, bytes);
        } else if (type == LAPSE_ENTRY_OUTCOME) {
            read_outcome(model, &values);
        } else if (type == LAPSE_ENTRY_SNAPSHOT) {
            read_snapshot(catalog, &values);
        }
    }
}
