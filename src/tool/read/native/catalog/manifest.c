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

/* Of several outcomes, as when each rank has its own `lapse record`, the first failure counts. Returns whether this one
 * says anything. */
static bool read_outcome(struct model *model, struct lapse_cursor *values)
{
    int exit_status = (int)(lapse_get_number(values) & 0xFFFF) - 1;
    int signal = (int)(lapse_get_number(values) & 0xFF);
    bool is_known = exit_status >= 0 || signal;
    if (is_known && model->exit_status <= 0 && !model->fatal_signal) {
        model->exit_status = exit_status;
        model->fatal_signal = signal;
    }
    return is_known;
}

static void read_snapshot(struct catalog *catalog, struct lapse_cursor *values)
{
    struct stream *stream = g_hash_table_lookup(catalog->streams_by_id, number_key(lapse_get_number(values)));
    uint64_t wall_ns = lapse_get_number(values);
    if (stream && !stream->identity.finished)
        stream->snapshot_wall_ns = MAX(stream->snapshot_wall_ns, wall_ns);
}

struct lapse_cursor manifest_entries(const struct catalog *catalog)
{
    const GByteArray *entries = catalog->trace_entries;
    const uint8_t *start = entries->len ? entries->data : (const uint8_t *)"";
    return (struct lapse_cursor){ .at = start, .end = start + entries->len };
}

/* Adds its command to `commands`, unless the run is in `runs` already. */
static void read_run(struct model *model, GHashTable *runs, GString *commands, struct lapse_cursor *values)
{
    size_t bytes;
    const char *id = lapse_get_text(values, &bytes);
    if (!g_hash_table_add(runs, (void *)model_text(model, id, bytes)))
        return;
    const char *arguments = lapse_get_text(values, &bytes);
    const char *command = definitions_command_text(model, arguments, bytes);
    g_string_append_printf(commands, "%s%s", commands->len && *command ? "; " : "", command);
}

void manifest_apply(struct catalog *catalog)
{
    struct model *model = catalog->model;
    g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) commands = g_string_new(NULL);
    guint outcomes = 0;
    struct lapse_cursor in = manifest_entries(catalog);
    struct lapse_cursor values;
    for (unsigned type; (type = lapse_get_entry(&in, &values));) {
        if (type == LAPSE_ENTRY_RUN)
            read_run(model, runs, commands, &values);
        else if (type == LAPSE_ENTRY_OUTCOME)
            outcomes += read_outcome(model, &values);
        else if (type == LAPSE_ENTRY_SNAPSHOT)
            read_snapshot(catalog, &values);
    }
    if (!*model->command)
        model->command = model_text(model, commands->str, commands->len);
    /* One run's success says nothing of another whose outcome nobody saw. */
    if (model->exit_status == 0 && outcomes < g_hash_table_size(runs))
        model->exit_status = -1;
}
