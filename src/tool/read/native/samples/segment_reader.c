/* Every reference is checked before it is followed, and every row takes at least a byte of the content. */
#include "tool/read/native/samples/segment_reader.h"

#include "format/samples.h"

#include <string.h>

enum { LONGEST_PERIOD_NS = 1000000000 };

/* A row of the table of stacks. The model gets it only once a sample has it, and under `[cut]` if that sample is. */
struct stack_row {
    uint32_t callers; /* a row, or 0 */
    uint32_t frame;   /* the model's */
    uint32_t depth;
    uint32_t stacks[2]; /* the model's, whole and cut; NO_STACK until it is needed */
};

struct segment_reader {
    struct model *model;
    struct sample_sink sink;
    bool has_head;
    /* Item 0 of each stands for none. */
    GPtrArray *texts;
    GArray *functions; /* of the model's ids */
    GArray *frames;    /* likewise */
    GArray *stacks;
    GArray *threads; /* of the sink's numbers */
    uint64_t last_rows[LAPSE_SAMPLE_TABLES][LAPSE_MOST_SAMPLE_COLUMNS];
};

static GArray *table_new(guint item_bytes)
{
    return g_array_set_size(g_array_new(false, true, item_bytes), 1);
}

struct segment_reader *segment_reader_new(struct model *model, const struct sample_sink *sink)
{
    struct segment_reader *reader = g_new(struct segment_reader, 1);
    *reader = (struct segment_reader){
        .model = model,
        .sink = *sink,
        .texts = g_ptr_array_new(),
        .functions = table_new(sizeof(uint32_t)),
        .frames = table_new(sizeof(uint32_t)),
        .stacks = table_new(sizeof(struct stack_row)),
        .threads = table_new(sizeof(uint32_t)),
    };
    g_ptr_array_add(reader->texts, (void *)"");
    return reader;
}

void segment_reader_free(struct segment_reader *reader)
{
    g_ptr_array_unref(reader->texts);
    g_array_unref(reader->functions);
    g_array_unref(reader->frames);
    g_array_unref(reader->stacks);
    g_array_unref(reader->threads);
    g_free(reader);
}

static const char *get_text(struct segment_reader *reader, struct lapse_cursor *in)
{
    size_t bytes;
    const char *text = lapse_get_text(in, &bytes);
    return model_text(reader->model, text, MIN(bytes, LAPSE_MAX_TEXT_BYTES));
}

static struct lapse_cursor get_bytes(struct lapse_cursor *in)
{
    size_t bytes;
    const uint8_t *first = (const uint8_t *)lapse_get_text(in, &bytes);
    return (struct lapse_cursor){ .at = first, .end = first + bytes };
}

static bool read_head(struct segment_reader *reader, struct lapse_cursor *values)
{
    struct segment_head head;
    head.sampler.method = get_text(reader, values);
    uint64_t period_ns = lapse_get_number(values);
    head.sampler.period_ns = (int64_t)period_ns;
    head.sampler.note = get_text(reader, values);
    head.host = get_text(reader, values);
    head.boot_id = get_text(reader, values);
    head.run_id = get_text(reader, values);
    head.rank = (int64_t)(lapse_get_number(values) - 1);
    head.ring_bytes = lapse_get_number(values);
    head.monotonic_ns = lapse_get_number(values);
    head.wall_ns = lapse_get_number(values);
    head.earlier_samples = lapse_get_number(values);
    head.awaits_capture = lapse_get_number(values);
    if (reader->has_head || !period_ns || period_ns > LONGEST_PERIOD_NS)
        return false;
    reader->has_head = true;
    reader->sink.head(reader->sink.context, &head);
    return true;
}

static bool read_texts(struct segment_reader *reader, struct lapse_cursor *values)
{
    struct lapse_cursor in = get_bytes(values);
    while (in.at < in.end)
        g_ptr_array_add(reader->texts, (void *)get_text(reader, &in));
    return !in.overrun && !values->overrun;
}

/* NULL if there is no such text. */
static const char *text_at(const struct segment_reader *reader, uint64_t id)
{
    return id < reader->texts->len ? reader->texts->pdata[id] : NULL;
}

static bool has_row(const GArray *table, uint64_t row)
{
    return row && row < table->len;
}

static bool add_function(struct segment_reader *reader, const uint64_t *row)
{
    struct sampled_function function = { text_at(reader, row[LAPSE_FUNCTION_NAME]),
                                         text_at(reader, row[LAPSE_FUNCTION_MODULE]),
                                         text_at(reader, row[LAPSE_FUNCTION_FILE]),
                                         (uint32_t)row[LAPSE_FUNCTION_LINE] };
    if (!function.name || !function.module || !function.file)
        return false;
    uint32_t id = call_stacks_add_function(reader->model->call_stacks, function);
    g_array_append_val(reader->functions, id);
    return true;
}

static bool add_frame(struct segment_reader *reader, const uint64_t *row)
{
    struct call_stacks *all = reader->model->call_stacks;
    const char *file = text_at(reader, row[LAPSE_FRAME_FILE]);
    if (!file || !has_row(reader->functions, row[LAPSE_FRAME_FUNCTION]))
        return false;
    uint32_t function = g_array_index(reader->functions, uint32_t, row[LAPSE_FRAME_FUNCTION]);
    uint32_t id = call_stacks_add_frame(all, (struct sampled_frame){ function, (uint32_t)row[LAPSE_FRAME_LINE],
                                                                     *file ? file : function_at(all, function)->file,
                                                                     .is_inlined = row[LAPSE_FRAME_IS_INLINED] });
    g_array_append_val(reader->frames, id);
    return true;
}

static struct stack_row *stack_row_at(const struct segment_reader *reader, uint64_t row)
{
    return &g_array_index(reader->stacks, struct stack_row, row);
}

static bool add_stack(struct segment_reader *reader, const uint64_t *row)
{
    uint64_t callers = row[LAPSE_STACK_CALLERS];
    if (callers >= reader->stacks->len || stack_row_at(reader, callers)->depth == LAPSE_MAX_STACK_FRAMES ||
        !has_row(reader->frames, row[LAPSE_STACK_FRAME]))
        return false;
    struct stack_row stack = { (uint32_t)callers,
                               g_array_index(reader->frames, uint32_t, row[LAPSE_STACK_FRAME]),
                               stack_row_at(reader, callers)->depth + 1,
                               { NO_STACK, NO_STACK } };
    g_array_append_val(reader->stacks, stack);
    return true;
}

static bool add_thread(struct segment_reader *reader, const uint64_t *row)
{
    struct thread_row thread = { (uint32_t)row[LAPSE_THREAD_PID],
                                 row[LAPSE_THREAD_PROCESS_START],
                                 text_at(reader, row[LAPSE_THREAD_PROGRAM]),
                                 text_at(reader, row[LAPSE_THREAD_COMMAND]),
                                 (uint32_t)row[LAPSE_THREAD_TID],
                                 text_at(reader, row[LAPSE_THREAD_NAME]),
                                 row[LAPSE_THREAD_STREAM] };
    if (!thread.program || !thread.command || !thread.name)
        return false;
    uint32_t number = reader->sink.thread(reader->sink.context, &thread);
    g_array_append_val(reader->threads, number);
    return true;
}

static uint32_t push_stand_in(struct model *model, uint32_t callers, const char *name)
{
    struct call_stacks *all = model->call_stacks;
    uint32_t function =
        call_stacks_add_function(all, (struct sampled_function){ model_text(model, name, strlen(name)), "", "", 0 });
    return call_stacks_push(all, callers, call_stacks_add_frame(all, (struct sampled_frame){ function, .file = "" }));
}

/* The model's stack for a row, which may be 0. */
static uint32_t resolve_stack(struct segment_reader *reader, uint32_t row, bool is_cut)
{
    uint32_t unresolved[LAPSE_MAX_STACK_FRAMES];
    size_t count = 0;
    for (; row && stack_row_at(reader, row)->stacks[is_cut] == NO_STACK; row = stack_row_at(reader, row)->callers)
        unresolved[count++] = row;
    uint32_t stack = row      ? stack_row_at(reader, row)->stacks[is_cut]
                     : is_cut ? push_stand_in(reader->model, NO_STACK, CUT_FUNCTION)
                              : NO_STACK;
    while (count--) {
        struct stack_row *inner = stack_row_at(reader, unresolved[count]);
        stack = inner->stacks[is_cut] = call_stacks_push(reader->model->call_stacks, stack, inner->frame);
    }
    return stack;
}

static bool add_sample(struct segment_reader *reader, const uint64_t *row)
{
    uint64_t weight = row[LAPSE_SAMPLE_WEIGHT], flags = row[LAPSE_SAMPLE_FLAGS];
    if (!has_row(reader->threads, row[LAPSE_SAMPLE_THREAD]) || row[LAPSE_SAMPLE_STACK] >= reader->stacks->len ||
        weight > UINT32_MAX)
        return false;
    uint32_t stack = resolve_stack(reader, (uint32_t)row[LAPSE_SAMPLE_STACK], flags & LAPSE_SAMPLE_CUT);
    if (flags & LAPSE_SAMPLE_IN_KERNEL)
        stack = push_stand_in(reader->model, stack, KERNEL_FUNCTION);
    else if (!row[LAPSE_SAMPLE_STACK])
        stack = push_stand_in(reader->model, stack, UNKNOWN_FUNCTION);
    if (weight)
        reader->sink.sample(reader->sink.context, g_array_index(reader->threads, uint32_t, row[LAPSE_SAMPLE_THREAD]),
                            row[LAPSE_SAMPLE_TIME], stack, (uint32_t)weight);
    return true;
}

static bool read_rows(struct segment_reader *reader, enum lapse_sample_table table, struct lapse_cursor *values)
{
    static bool (*const add_row[LAPSE_SAMPLE_TABLES])(
        struct segment_reader *, const uint64_t *) = { add_function, add_frame, add_stack, add_thread, add_sample };
    uint64_t *row = reader->last_rows[table];
    uint64_t count = lapse_get_number(values);
    struct lapse_cursor columns[LAPSE_MOST_SAMPLE_COLUMNS];
    size_t column_count = 0;
    while (column_count < LAPSE_MOST_SAMPLE_COLUMNS && values->at < values->end)
        columns[column_count++] = get_bytes(values);
    bool is_sound = column_count && !values->overrun;
    for (; count && is_sound; count--) {
        for (size_t i = 0; i < column_count; i++) {
            row[i] += (uint64_t)lapse_get_signed(&columns[i]);
            is_sound &= !columns[i].overrun;
        }
        is_sound = is_sound && add_row[table](reader, row);
    }
    return is_sound;
}

static bool read_entry(struct segment_reader *reader, unsigned type, struct lapse_cursor *values)
{
    if (type == LAPSE_ENTRY_SAMPLER)
        return read_head(reader, values);
    if (!reader->has_head)
        return false;
    if (type == LAPSE_ENTRY_TEXTS)
        return read_texts(reader, values);
    if (type >= LAPSE_ENTRY_FIRST_TABLE && type < LAPSE_ENTRY_FIRST_TABLE + LAPSE_SAMPLE_TABLES)
        return read_rows(reader, type - LAPSE_ENTRY_FIRST_TABLE, values);
    if (type == LAPSE_ENTRY_LOST_SAMPLES)
        reader->model->problems[PROBLEM_LOST_SAMPLES] += lapse_get_number(values);
    return true;
}

bool segment_reader_take(struct segment_reader *reader, struct lapse_cursor content)
{
    struct lapse_cursor values;
    for (unsigned type; (type = lapse_get_entry(&content, &values));)
        if (!read_entry(reader, type, &values))
            return false;
    return !content.overrun && content.at == content.end;
}
