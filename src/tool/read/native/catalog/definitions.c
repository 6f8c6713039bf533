/* Reads a stream's definition and status blocks. */
#include "tool/read/native/catalog/look.h"
#include "tool/read/native/catalog/steps.h"

#include <string.h>

struct entry_reader {
    struct model *model;
    struct stream *stream;
    GHashTable *domains; /* id to the model's domain + 1 */
    GHashTable *lanes;   /* number to index + 1 */
    GArray *looks;       /* the catalog's, or NULL */
    uint32_t highest_label;
    GError *error;
};

const char *definitions_command_text(struct model *model, const char *arguments, size_t bytes)
{
    while (bytes && !arguments[bytes - 1])
        bytes--;
    g_autofree char *spaced = g_memdup2(arguments, bytes);
    for (size_t i = 0; i < bytes; i++)
        if (!spaced[i])
            spaced[i] = ' ';
    return bytes ? model_text(model, spaced, bytes) : "";
}

static const char *get_name(struct entry_reader *reader, struct lapse_cursor *values, size_t *bytes)
{
    const char *text = lapse_get_text(values, bytes);
    if (*bytes > LAPSE_MAX_TEXT_BYTES) {
        *bytes = 0;
        trace_refuse(&reader->error, reader->stream->path, "a name of more bytes", LAPSE_MAX_TEXT_BYTES);
    }
    return text;
}

static const char *get_text(struct entry_reader *reader, struct lapse_cursor *values)
{
    size_t bytes;
    const char *text = get_name(reader, values, &bytes);
    return model_text(reader->model, text, bytes);
}

static uint32_t add_domain(struct entry_reader *reader, uint64_t id, const char *text, size_t bytes)
{
    uint32_t domain = model_add_domain(reader->model, text, bytes);
    g_hash_table_insert(reader->domains, number_key(id), GUINT_TO_POINTER(domain + 1));
    return domain;
}

static uint32_t get_domain(struct entry_reader *reader, struct lapse_cursor *values)
{
    uint64_t id = lapse_get_number(values);
    uint32_t found = id ? GPOINTER_TO_UINT(g_hash_table_lookup(reader->domains, number_key(id))) : 1;
    if (found)
        return found - 1;
    g_autofree char *name = g_strdup_printf("#%" G_GUINT64_FORMAT, id);
    reader->model->problems[PROBLEM_MISSING_NAMES]++;
    return add_domain(reader, id, name, strlen(name));
}

static void read_stream(struct stream *stream, struct lapse_cursor *values)
{
    static const char *const clocks[] = { "port", "tsc", "cntvct", "monotonic" };
    uint64_t clock = lapse_get_number(values);
    stream->clock = clock < G_N_ELEMENTS(clocks) ? clock : LAPSE_CLOCK_PORT;
    stream->identity.clock = clocks[stream->clock];
    stream->ticks_per_second = lapse_get_number(values);
    lapse_get_number(values);
    stream->ring_bytes = lapse_get_number(values);
}

static void read_process(struct entry_reader *reader, struct lapse_cursor *values)
{
    struct stream *stream = reader->stream;
    struct process *identity = &stream->identity;
    stream->process_key = lapse_get_number(values);
    identity->pid = (int64_t)lapse_get_number(values);
    lapse_get_number(values);
    identity->rank = (int64_t)(lapse_get_number(values) - 1);
    identity->host = get_text(reader, values);
    stream->boot_id = get_text(reader, values);
    stream->run_id = get_text(reader, values);
    size_t bytes;
    const char *arguments = get_name(reader, values, &bytes);
    identity->command = definitions_command_text(reader->model, arguments, bytes);
    identity->cores = (uint32_t)lapse_get_number(values);
    const char *end = arguments + strnlen(arguments, bytes);
    const char *slash = memrchr(arguments, '/', (size_t)(end - arguments));
    const char *name = slash ? slash + 1 : arguments;
    identity->name = model_text(reader->model, name, (size_t)(end - name));
}

static void read_clock_sync(struct stream *stream, struct lapse_cursor *values)
{
    struct clock_sync sync;
    sync.ticks = lapse_get_number(values);
    sync.monotonic_ns = lapse_get_number(values);
    sync.wall_ns = lapse_get_number(values);
    sync.namespace_ns = lapse_get_number(values);
    align_add_sync(stream, sync);
}

static void read_gap(struct stream *stream, struct lapse_cursor *values)
{
    struct listed_gap gap;
    gap.thread = lapse_get_number(values);
    gap.is_loss = lapse_get_number(values);
    gap.start = lapse_get_number(values);
    gap.end = lapse_get_number(values);
    g_array_append_val(stream->listed_gaps, gap);
}

static void read_label(struct entry_reader *reader, struct lapse_cursor *values)
{
    uint64_t id = lapse_get_number(values);
    if (id > LAPSE_MAX_LABELS) {
        trace_refuse(&reader->error, reader->stream->path, "more labels", LAPSE_MAX_LABELS);
        return;
    }
    uint32_t domain = get_domain(reader, values);
    size_t bytes;
    const char *text = get_name(reader, values, &bytes);
    uint32_t name = model_add_name(reader->model, domain, text, bytes);
    const char *file = get_text(reader, values);
    uint32_t line = (uint32_t)lapse_get_number(values);
    uint64_t level = lapse_get_number(values);
    uint32_t label = model_add_label(reader->model, name, file, line, level <= 5 ? (uint32_t)level : 0);
    g_hash_table_insert(reader->stream->other_labels, number_key(id), GUINT_TO_POINTER(label + 1));
    reader->highest_label = MAX(reader->highest_label, (uint32_t)id);
}

static void read_category(struct entry_reader *reader, struct lapse_cursor *values)
{
    uint64_t key = (uint64_t)get_domain(reader, values) << 32;
    key |= (uint32_t)lapse_get_number(values);
    g_hash_table_insert(reader->stream->categories, number_key(key), (void *)get_text(reader, values));
}

static void read_lane_end(struct entry_reader *reader, struct lapse_cursor *values)
{
    struct stream *stream = reader->stream;
    uint32_t number = (uint32_t)lapse_get_number(values);
    lapse_get_number(values);
    uint64_t finished = lapse_get_number(values);
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(reader->lanes, number_key(number)));
    if (!found) {
        struct lane lost = { .stream = stream, .number = number };
        found = g_array_append_val(stream->lanes, lost)->len;
        g_hash_table_insert(reader->lanes, number_key(number), GUINT_TO_POINTER(found));
    }
    struct lane *lane = stream_lane(stream, found - 1);
    lane->finished = MAX(lane->finished, finished);
}

static void read_left_out(struct entry_reader *reader, struct lapse_cursor *values)
{
    struct left_out *left_out = &reader->model->left_out;
    uint64_t limit_ns = lapse_get_number(values);
    reader->stream->min_duration_ns = (int64_t)MIN(limit_ns, INT64_MAX);
    left_out->min_duration_ns = MAX(left_out->min_duration_ns, reader->stream->min_duration_ns);
    size_t bytes;
    const char *patterns = get_name(reader, values, &bytes);
    for (size_t at = 0, length; at < bytes; at += length + 1) {
        length = strnlen(patterns + at, bytes - at);
        left_out_add_pattern(left_out, model_text(reader->model, patterns + at, length));
    }
    reader->stream->lacks_short_calls = lapse_get_number(values);
}

/* These entries follow those of their labels. */
static void read_short_calls(struct stream *stream, struct lapse_cursor *values)
{
    uint64_t id = lapse_get_number(values);
    size_t bytes;
    const char *counts = lapse_get_text(values, &bytes);
    if (!stream->short_calls)
        stream->short_calls = g_array_new(false, false, sizeof(struct short_calls));
    for (size_t at = 0; at + sizeof(uint64_t) <= bytes; at += sizeof(uint64_t), id++) {
        struct short_calls calls = { 0 };
        memcpy(&calls.count, counts + at, sizeof calls.count);
        calls.label = calls.count ? GPOINTER_TO_UINT(g_hash_table_lookup(stream->other_labels, number_key(id))) : 0;
        if (calls.label--)
            g_array_append_val(stream->short_calls, calls);
    }
}

/* Values past the last that can be held, or from one of an unknown type on, are left out. */
static void read_declaration(struct entry_reader *reader, struct lapse_cursor *values)
{
    uint64_t kind = lapse_get_number(values);
    if (lapse_kind_is_known(kind))
        return;
    struct declaration *declaration = g_new0(struct declaration, 1);
    const char *name = get_text(reader, values);
    declaration->label =
        model_add_label(reader->model, model_add_name(reader->model, 0, name, strlen(name)), NULL, 0, 0);
    declaration->finishes = lapse_get_number(values) & LAPSE_FINISHES;
    const char *types = get_text(reader, values);
    const char *keys = get_text(reader, values);
    for (size_t i = 0; i < MIN(strspn(types, "usdtl"), LAPSE_MAX_RECORD_VALUES); i++) {
        size_t bytes = strcspn(keys, " ");
        declaration->types[i] = types[i];
        declaration->keys[i] = model_text(reader->model, keys, bytes);
        keys += bytes + (keys[bytes] == ' ');
    }
    g_hash_table_insert(reader->stream->declarations, number_key(kind), declaration);
}

/* A capture may start after a domain was first defined, and meet it again only after its labels. */
static void read_early_entry(struct entry_reader *reader, unsigned type, struct lapse_cursor *values)
{
    if (type == LAPSE_ENTRY_DOMAIN) {
        uint64_t id = lapse_get_number(values);
        size_t bytes;
        const char *text = get_name(reader, values, &bytes);
        add_domain(reader, id, text, bytes);
    }
}

static void read_entry(struct entry_reader *reader, unsigned type, struct lapse_cursor *values)
{
    struct stream *stream = reader->stream;
    switch (type) {
    case LAPSE_ENTRY_STREAM:
        read_stream(stream, values);
        break;
    case LAPSE_ENTRY_PROCESS:
        read_process(reader, values);
        break;
    case LAPSE_ENTRY_CLOCK_SYNC:
        read_clock_sync(stream, values);
        break;
    case LAPSE_ENTRY_LABEL:
        read_label(reader, values);
        break;
    case LAPSE_ENTRY_CATEGORY:
        read_category(reader, values);
        break;
    case LAPSE_ENTRY_OVERHEAD:
        stream->overhead_ticks[0] = lapse_get_number(values);
        stream->overhead_ticks[1] = lapse_get_number(values);
        break;
    case LAPSE_ENTRY_LANE_END:
        read_lane_end(reader, values);
        break;
    case LAPSE_ENTRY_RECORD_KIND:
        read_declaration(reader, values);
        break;
    case LAPSE_ENTRY_BIRTH:
        stream->has_birth = true;
        stream->birth_id = lapse_get_number(values);
        stream->identity.began_late = lapse_get_number(values);
        stream->pid_namespace = lapse_get_number(values);
        break;
    case LAPSE_ENTRY_GAP:
        read_gap(stream, values);
        break;
    case LAPSE_ENTRY_LEFT_OUT:
        read_left_out(reader, values);
        break;
    case LAPSE_ENTRY_SHORT_CALLS:
        read_short_calls(stream, values);
        break;
    case LAPSE_ENTRY_LOOK:
        if (reader->looks)
            look_read(reader->looks, values);
        break;
    case LAPSE_ENTRY_FINISH:
        stream->identity.finished = true;
        break;
    default:
        break;
    }
}

/* Loads a block that is not of events. One that is unsound is counted once, and stays out of a packed file. */
static bool load(struct catalog *catalog, struct entry_reader *reader, struct block *block, struct buffer *content)
{
    if (!block->header.length || reader->error)
        return false;
    enum load_result result = block_load(&catalog->loader, block, content, &reader->error);
    if (result == LOAD_UNSOUND) {
        catalog->problems[PROBLEM_DAMAGED_BLOCKS]++;
        block->header.length = 0;
    }
    return result == LOAD_SOUND;
}

static void read_blocks(struct catalog *catalog, struct entry_reader *reader, struct buffer *content,
                        void (*read)(struct entry_reader *reader, unsigned type, struct lapse_cursor *values))
{
    for (guint i = 0; i < reader->stream->blocks->len; i++) {
        struct block *block = stream_block(reader->stream, i);
        if (block->header.kind != LAPSE_BLOCK_DEFINITIONS)
            break;
        if (!load(catalog, reader, block, content))
            continue;
        struct lapse_cursor in = buffer_cursor(content);
        struct lapse_cursor values;
        for (unsigned type; !reader->error && memory_has_room(&catalog->memory, &reader->error) &&
                            (type = lapse_get_entry(&in, &values));)
            read(reader, type, &values);
        if (read == read_entry && (in.overrun || in.at != in.end))
            reader->model->problems[PROBLEM_DAMAGED_BLOCKS]++;
    }
}

static void read_status(struct catalog *catalog, struct entry_reader *reader, struct buffer *content)
{
    struct stream *stream = reader->stream;
    for (guint i = 0; i < stream->blocks->len; i++) {
        struct block *block = stream_block(stream, i);
        struct {
            struct lapse_status counts;
            uint64_t open_losses;
        } status = { 0 };
        if (block->header.kind == LAPSE_BLOCK_STATUS && load(catalog, reader, block, content))
            memcpy(&status, content->bytes, MIN(content->length, sizeof status));
        stream->dropped_events = MAX(stream->dropped_events, status.counts.dropped_events);
        stream->open_losses = status.open_losses ?: stream->open_losses;
    }
}

static gboolean move_to_array(void *key, void *value, void *context)
{
    struct stream *stream = context;
    if ((uintptr_t)key >= stream->label_count)
        return FALSE;
    stream->labels[(uintptr_t)key] = GPOINTER_TO_UINT(value) - 1;
    return TRUE;
}

/* The array is no larger than the labels justify, whatever their ids. */
static void index_labels(struct stream *stream, uint32_t highest)
{
    stream->label_count = MIN(highest + 1, 8 * g_hash_table_size(stream->other_labels) + 64);
    stream->labels = g_new(uint32_t, stream->label_count);
    memset(stream->labels, 0xFF, stream->label_count * sizeof *stream->labels);
    g_hash_table_foreach_remove(stream->other_labels, move_to_array, stream);
}

bool definitions_read(struct catalog *catalog, struct stream *stream, GError **error)
{
    g_autoptr(GHashTable) domains = number_table_new(NULL);
    g_autoptr(GHashTable) lanes = number_table_new(NULL);
    for (guint i = 0; i < stream->lanes->len; i++)
        g_hash_table_insert(lanes, number_key(stream_lane(stream, i)->number), GUINT_TO_POINTER(i + 1));
    struct entry_reader reader = {
        .model = catalog->model, .stream = stream, .domains = domains, .lanes = lanes, .looks = catalog->looks
    };
    struct buffer content = { 0 };
    read_blocks(catalog, &reader, &content, read_early_entry);
    read_blocks(catalog, &reader, &content, read_entry);
    read_status(catalog, &reader, &content);
    buffer_clear(&content);
    index_labels(stream, reader.highest_label);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error;
}

bool definitions_add(struct model *model, struct stream *stream, GHashTable *domains, struct lapse_cursor entries)
{
    g_autoptr(GHashTable) lanes = number_table_new(NULL);
    struct entry_reader reader = { .model = model, .stream = stream, .domains = domains, .lanes = lanes };
    struct lapse_cursor values;
    for (unsigned type; !reader.error && (type = lapse_get_entry(&entries, &values));) {
        read_early_entry(&reader, type, &values);
        read_entry(&reader, type, &values);
    }
    g_autoptr(GError) error = reader.error;
    return !error;
}
