/* Each column is kept as it will be stored, so encoding only joins them. */
#include "tool/output/export/segment.h"

#include "format/samples.h"
#include "tool/output/export/packer.h"
#include "tool/read/keys.h"

#include <stdatomic.h>
#include <string.h>

/* Bytes that only grow. */
struct growing_bytes {
    GByteArray *bytes;
    guint encoded; /* how many of them have been given out */
};

struct segment_table {
    struct growing_bytes columns[LAPSE_MOST_SAMPLE_COLUMNS];
    uint64_t last_row[LAPSE_MOST_SAMPLE_COLUMNS];
    size_t column_count;
    uint32_t rows;
    uint32_t encoded_rows;
};

struct segment {
    uint32_t serial;              /* no other in this process has it */
    struct growing_bytes entries; /* those that are neither texts nor tables */
    struct growing_bytes texts;
    struct segment_table tables[LAPSE_SAMPLE_TABLES];
    GHashTable *text_ids;
    GHashTable *row_ids;   /* by a GBytes of a row and its table */
    GHashTable *stack_ids; /* by the callers and the frame. There are many, so they take less room than other rows */
    size_t bytes;
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

struct segment *segment_new(const struct segment_origin *origin)
{
    static atomic_uint serials;
    static const size_t column_counts[LAPSE_SAMPLE_TABLES] = { LAPSE_FUNCTION_COLUMNS, LAPSE_FRAME_COLUMNS,
                                                               LAPSE_STACK_COLUMNS, LAPSE_THREAD_COLUMNS,
                                                               LAPSE_SAMPLE_COLUMNS };
    struct segment *segment = g_new(struct segment, 1);
    *segment = (struct segment){
        .serial = ++serials,
        .entries.bytes = g_byte_array_new(),
        .texts.bytes = g_byte_array_new(),
        .text_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .row_ids = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .stack_ids = number_table_new(NULL),
    };
    for (int i = 0; i < LAPSE_SAMPLE_TABLES; i++) {
        segment->tables[i].column_count = column_counts[i];
        for (size_t column = 0; column < column_counts[i]; column++)
            segment->tables[i].columns[column].bytes = g_byte_array_new();
    }
    APPEND_ENTRY(segment->entries.bytes, LAPSE_ENTRY_SAMPLER, ENTRY_TEXT(or_empty(origin->method.name)),
                 ENTRY_NUMBER(origin->method.period_ns), ENTRY_TEXT(or_empty(origin->method.note)),
                 ENTRY_TEXT(or_empty(origin->host)), ENTRY_TEXT(or_empty(origin->boot_id)),
                 ENTRY_TEXT(or_empty(origin->run_id)), ENTRY_NUMBER(origin->rank + 1), ENTRY_NUMBER(origin->ring_bytes),
                 ENTRY_NUMBER(origin->monotonic_ns), ENTRY_NUMBER(origin->wall_ns),
                 ENTRY_NUMBER(origin->earlier_samples), ENTRY_NUMBER(origin->method.awaits_capture));
    return segment;
}

void segment_free(struct segment *segment)
{
    for (int i = 0; i < LAPSE_SAMPLE_TABLES; i++)
        for (size_t column = 0; column < segment->tables[i].column_count; column++)
            g_byte_array_unref(segment->tables[i].columns[column].bytes);
    g_byte_array_unref(segment->entries.bytes);
    g_byte_array_unref(segment->texts.bytes);
    g_hash_table_unref(segment->text_ids);
    g_hash_table_unref(segment->row_ids);
    g_hash_table_unref(segment->stack_ids);
    g_free(segment);
}

static void grow(struct segment *segment, struct growing_bytes *target, const void *bytes, size_t count)
{
    g_byte_array_append(target->bytes, bytes, (guint)count);
    segment->bytes += count;
}

static uint32_t intern_text(struct segment *segment, const char *text)
{
    if (!text || !*text)
        return 0;
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(segment->text_ids, text));
    if (id)
        return id;
    id = g_hash_table_size(segment->text_ids) + 1;
    g_hash_table_insert(segment->text_ids, g_strdup(text), GUINT_TO_POINTER(id));
    uint8_t length[LAPSE_MAX_NUMBER_BYTES];
    size_t bytes = strnlen(text, LAPSE_MAX_TEXT_BYTES);
    grow(segment, &segment->texts, length, (size_t)(lapse_put_number(length, bytes) - length));
    grow(segment, &segment->texts, text, bytes);
    return id;
}

/* The columns that its table lacks are 0. */
struct segment_row {
    uint64_t table; /* an `enum lapse_sample_table` */
    uint64_t values[LAPSE_MOST_SAMPLE_COLUMNS];
};

static uint32_t add_row(struct segment *segment, const struct segment_row *row)
{
    struct segment_table *table = &segment->tables[row->table];
    for (size_t column = 0; column < table->column_count; column++) {
        uint8_t step[LAPSE_MAX_NUMBER_BYTES];
        uint8_t *end = lapse_put_signed(step, (int64_t)(row->values[column] - table->last_row[column]));
        grow(segment, &table->columns[column], step, (size_t)(end - step));
        table->last_row[column] = row->values[column];
    }
    return ++table->rows;
}

static uint32_t intern_row(struct segment *segment, const struct segment_row *row)
{
    g_autoptr(GBytes) key = g_bytes_new(row, sizeof *row);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(segment->row_ids, key));
    if (!id) {
        id = add_row(segment, row);
        g_hash_table_insert(segment->row_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    }
    return id;
}

static uint32_t intern_frame(struct segment *segment, struct stack_frame *frame)
{
    if (frame->stored_as >> 32 == segment->serial)
        return (uint32_t)frame->stored_as;
    struct segment_row function = { .table = LAPSE_TABLE_FUNCTIONS };
    function.values[LAPSE_FUNCTION_NAME] = intern_text(segment, frame->function);
    function.values[LAPSE_FUNCTION_MODULE] = intern_text(segment, frame->module);
    function.values[LAPSE_FUNCTION_FILE] = intern_text(segment, frame->function_file);
    function.values[LAPSE_FUNCTION_LINE] = frame->function_line;
    uint32_t file = intern_text(segment, frame->file);
    struct segment_row row = { .table = LAPSE_TABLE_FRAMES };
    row.values[LAPSE_FRAME_FUNCTION] = intern_row(segment, &function);
    row.values[LAPSE_FRAME_FILE] = file == function.values[LAPSE_FUNCTION_FILE] ? 0 : file;
    row.values[LAPSE_FRAME_LINE] = frame->line;
    row.values[LAPSE_FRAME_IS_INLINED] = frame->is_inlined;
    frame->stored_as = key_of_pair(segment->serial, intern_row(segment, &row));
    return (uint32_t)frame->stored_as;
}

static uint32_t intern_stack(struct segment *segment, uint32_t callers, uint32_t frame)
{
    void *key = number_key(key_of_pair(callers, frame));
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(segment->stack_ids, key));
    if (!id) {
        id =
            add_row(segment, &(struct segment_row){ LAPSE_TABLE_STACKS,
                                                    { [LAPSE_STACK_CALLERS] = callers, [LAPSE_STACK_FRAME] = frame } });
        g_hash_table_insert(segment->stack_ids, key, GUINT_TO_POINTER(id));
    }
    return id;
}

static uint32_t intern_thread(struct segment *segment, const struct taken_sample *sample)
{
    struct segment_row row = { .table = LAPSE_TABLE_THREADS };
    row.values[LAPSE_THREAD_PID] = sample->process->pid;
    row.values[LAPSE_THREAD_PROCESS_START] = sample->process->start_ns;
    row.values[LAPSE_THREAD_PROGRAM] = intern_text(segment, sample->process->name);
    row.values[LAPSE_THREAD_COMMAND] = intern_text(segment, sample->process->command);
    row.values[LAPSE_THREAD_TID] = sample->tid;
    row.values[LAPSE_THREAD_NAME] = intern_text(segment, sample->thread_name);
    row.values[LAPSE_THREAD_STREAM] = sample->process->stream;
    return intern_row(segment, &row);
}

void segment_add(struct segment *segment, const struct taken_sample *sample)
{
    /* A stack is also cut where its names would make the segment too large for a block. */
    size_t depth = 0;
    while (depth < MIN(sample->frame_count, LAPSE_MAX_STACK_FRAMES) && segment->bytes < LAPSE_MAX_BLOCK_BYTES / 2)
        intern_frame(segment, sample->frames[depth++]);
    bool is_cut = sample->is_cut || depth < sample->frame_count;
    uint32_t stack = 0;
    while (depth--)
        stack = intern_stack(segment, stack, intern_frame(segment, sample->frames[depth]));
    struct segment_row row = { .table = LAPSE_TABLE_SAMPLES };
    row.values[LAPSE_SAMPLE_THREAD] = intern_thread(segment, sample);
    row.values[LAPSE_SAMPLE_TIME] = sample->time_ns;
    row.values[LAPSE_SAMPLE_STACK] = stack;
    row.values[LAPSE_SAMPLE_WEIGHT] = sample->weight;
    row.values[LAPSE_SAMPLE_FLAGS] =
        (is_cut ? LAPSE_SAMPLE_CUT : 0) | (sample->is_in_kernel ? LAPSE_SAMPLE_IN_KERNEL : 0);
    add_row(segment, &row);
}

void segment_add_lost(struct segment *segment, uint64_t count)
{
    APPEND_ENTRY(segment->entries.bytes, LAPSE_ENTRY_LOST_SAMPLES, ENTRY_NUMBER(count));
}

size_t segment_bytes(const struct segment *segment)
{
    return segment->bytes + segment->entries.bytes->len;
}

/* What has not been given out yet, or all of it. */
static struct lapse_wire_value give_out(struct growing_bytes *source, bool is_all)
{
    guint first = is_all ? 0 : source->encoded;
    source->encoded = source->bytes->len;
    return lapse_wire_text(first < source->encoded ? (const char *)source->bytes->data + first : NULL,
                           source->encoded - first);
}

static void encode(struct segment *segment, GByteArray *content, bool is_all)
{
    struct lapse_wire_value entries = give_out(&segment->entries, is_all);
    g_byte_array_append(content, (const guint8 *)entries.text, (guint)entries.number);
    struct lapse_wire_value texts = give_out(&segment->texts, is_all);
    if (texts.number)
        APPEND_ENTRY(content, LAPSE_ENTRY_TEXTS, texts);
    for (unsigned i = 0; i < LAPSE_SAMPLE_TABLES; i++) {
        struct segment_table *table = &segment->tables[i];
        struct lapse_wire_value values[1 + LAPSE_MOST_SAMPLE_COLUMNS];
        values[0] = ENTRY_NUMBER(table->rows - (is_all ? 0 : table->encoded_rows));
        table->encoded_rows = table->rows;
        for (size_t column = 0; column < table->column_count; column++)
            values[1 + column] = give_out(&table->columns[column], is_all);
        if (values[0].number)
            append_entry(content, LAPSE_ENTRY_FIRST_TABLE + i, values, 1 + table->column_count);
    }
}

void segment_encode_new(struct segment *segment, GByteArray *content)
{
    encode(segment, content, false);
}

void segment_encode_all(struct segment *segment, GByteArray *content)
{
    encode(segment, content, true);
}
