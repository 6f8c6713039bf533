/* Builds each field's key from the path that leads to it, and has yajl write the text of lists. */
#include "tool/read/import/arguments.h"

#include "tool/read/import/dialect.h"
#include "tool/read/import/number.h"

#include <string.h>

/* A long path is cut, since each field under it hashes the whole path. yajl writes no deeper than 128. */
enum { LONGEST_PATH = 1024, DEEPEST_TEXT = 64 };

static void *allocate(G_GNUC_UNUSED void *context, size_t bytes)
{
    return g_malloc(bytes);
}

static void *reallocate(G_GNUC_UNUSED void *context, void *memory, size_t bytes)
{
    return g_realloc(memory, bytes);
}

static void release(G_GNUC_UNUSED void *context, void *memory)
{
    g_free(memory);
}

yajl_alloc_funcs yajl_glib_allocator = { allocate, reallocate, release, NULL };

/* What is past the limit will be cut anyway. */
static void append_text(void *context, const char *text, size_t bytes)
{
    GString *kept = context;
    if (kept->len <= LAPSE_MAX_TEXT_BYTES)
        g_string_append_len(kept, text, (gssize)bytes);
}

void arguments_init(struct argument_reader *reader, struct import *import)
{
    *reader = (struct argument_reader){ .import = import,
                                        .path = g_string_new(NULL),
                                        .text = g_string_new(NULL),
                                        .writer = yajl_gen_alloc(&yajl_glib_allocator) };
    yajl_gen_config(reader->writer, yajl_gen_print_callback, append_text, reader->text);
}

void arguments_clear(struct argument_reader *reader)
{
    yajl_gen_free(reader->writer);
    g_string_free(reader->text, TRUE);
    g_string_free(reader->path, TRUE);
}

void arguments_start_event(struct argument_reader *reader)
{
    reader->parsed = (struct parsed_event){ 0 };
    reader->depth = reader->text_depth = 0;
    pending_reset(&reader->import->pending);
}

static bool starts_with(const char *text, size_t bytes, const char *prefix)
{
    return bytes >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

enum dialect_key dialect_key_of(const char *text, size_t bytes)
{
    static const char *const keys[] = {
        [DIALECT_KEY_DOMAIN] = DIALECT_DOMAIN,   [DIALECT_KEY_COLOR] = DIALECT_COLOR,
        [DIALECT_KEY_DELTA] = DIALECT_DELTA,     [DIALECT_KEY_CROSSES] = DIALECT_CROSSES,
        [DIALECT_KEY_OPEN] = DIALECT_OPEN,       [DIALECT_KEY_LOST] = DIALECT_LOST,
        [DIALECT_KEY_KIND] = DIALECT_KIND,       [DIALECT_KEY_CARRIED] = DIALECT_CARRIED,
        [DIALECT_KEY_TID] = DIALECT_TID,         [DIALECT_KEY_CLIPPED] = DIALECT_CLIPPED,
        [DIALECT_KEY_RUNNING] = DIALECT_RUNNING,
    };
    for (size_t key = 1; key < G_N_ELEMENTS(keys) && starts_with(text, bytes, DIALECT_PREFIX); key++) {
        if (bytes == strlen(keys[key]) && starts_with(text, bytes, keys[key]))
            return key;
    }
    return DIALECT_KEY_NONE;
}

static uint32_t parse_color(const char *text)
{
    guint64 color = 0;
    if (*text == '#')
        g_ascii_string_to_unsigned(text + 1, 16, 1 << 24, UINT32_MAX, &color, NULL);
    return (uint32_t)color;
}

void arguments_own_value(struct argument_reader *reader, enum dialect_key key, const struct argument *argument)
{
    struct parsed_event *parsed = &reader->parsed;
    struct string_table *strings = &reader->import->strings;
    if (key == DIALECT_KEY_DOMAIN)
        parsed->domain = strings_intern(strings, argument->text, argument->bytes);
    else if (key == DIALECT_KEY_TID)
        parsed->tid = strings_intern(strings, argument->text, argument->bytes);
    else if (key == DIALECT_KEY_COLOR)
        parsed->color = parse_color(strings_intern(strings, argument->text, argument->bytes)->text);
    else if (key == DIALECT_KEY_DELTA)
        parsed->has_delta = value_as_real(&argument->value, &parsed->delta);
    parsed->flags |= key == DIALECT_KEY_CROSSES   ? RECORD_CROSSES
                     : key == DIALECT_KEY_OPEN    ? RECORD_OPEN
                     : key == DIALECT_KEY_LOST    ? RECORD_LOST
                     : key == DIALECT_KEY_CARRIED ? RECORD_CARRIED
                     : key == DIALECT_KEY_CLIPPED ? RECORD_CLIPPED
                     : key == DIALECT_KEY_RUNNING ? RECORD_CLIPPED | RECORD_RUNNING
                                                  : 0;
    parsed->is_for_viewers |= key == DIALECT_KEY_KIND;
}

static bool is_writing(const struct argument_reader *reader)
{
    return reader->text_depth && reader->depth - reader->text_depth < DEEPEST_TEXT;
}

static void add_field(struct argument_reader *reader, const struct lapse_value *value)
{
    struct import *import = reader->import;
    const struct argument_level *level = &reader->levels[reader->depth];
    size_t bytes = level->is_list ? level->path_bytes : reader->path->len;
    pending_add(&import->pending, strings_intern(&import->strings, reader->path->str, bytes), value);
}

void arguments_key(struct argument_reader *reader, const char *text, size_t bytes)
{
    if (is_writing(reader))
        yajl_gen_string(reader->writer, (const unsigned char *)text, bytes);
    if (reader->text_depth)
        return;
    size_t skipped = 0;
    g_string_truncate(reader->path, reader->levels[reader->depth].path_bytes);
    if (reader->depth == 0) {
        reader->own_key = dialect_key_of(text, bytes);
        skipped = starts_with(text, bytes, DIALECT_FIELD) ? strlen(DIALECT_FIELD) : 0;
    } else {
        g_string_append_c(reader->path, '.');
    }
    g_string_append_len(reader->path, text + skipped, (gssize)(bytes - skipped));
}

void arguments_value(struct argument_reader *reader, const struct argument *argument)
{
    if (is_writing(reader) && argument->value.type == LAPSE_TYPE_STRING)
        yajl_gen_string(reader->writer, (const unsigned char *)argument->text, argument->bytes);
    else if (is_writing(reader))
        yajl_gen_number(reader->writer, argument->text, argument->bytes); /* which puts any text as it is */
    if (reader->text_depth || argument->value.type == LAPSE_TYPE_NONE)
        return;
    if (reader->depth == 0 && reader->own_key)
        arguments_own_value(reader, reader->own_key, argument);
    else
        add_field(reader, &argument->value);
}

void arguments_open(struct argument_reader *reader, bool is_list)
{
    LAPSE_ASSERT(reader->depth < MAX_ARGUMENT_DEPTH);
    bool is_in_list = reader->levels[reader->depth++].is_list;
    if (!reader->text_depth && (is_in_list || (is_list && !reader->import->repeats_keys))) {
        reader->text_depth = reader->depth;
        g_string_truncate(reader->text, 0);
        yajl_gen_reset(reader->writer, NULL);
    }
    reader->levels[reader->depth] = (struct argument_level){ MIN(reader->path->len, LONGEST_PATH), is_list };
    if (is_writing(reader))
        (is_list ? yajl_gen_array_open : yajl_gen_map_open)(reader->writer);
    else
        reader->import->model->problems[PROBLEM_CUT_TEXTS] +=
            reader->text_depth ? reader->depth - reader->text_depth == DEEPEST_TEXT : reader->path->len > LONGEST_PATH;
}

void arguments_close(struct argument_reader *reader)
{
    LAPSE_ASSERT(reader->depth > 0);
    if (is_writing(reader))
        (reader->levels[reader->depth].is_list ? yajl_gen_array_close : yajl_gen_map_close)(reader->writer);
    if (reader->depth-- != reader->text_depth)
        return;
    reader->text_depth = 0;
    add_field(reader,
              &(struct lapse_value){ LAPSE_TYPE_STRING, (uint32_t)reader->text->len, .as.string = reader->text->str });
}
