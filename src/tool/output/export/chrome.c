/* Trace Event JSON. Scopes are "B" and "E" events, whose order keeps their nesting when times tie. */
#include "tool/output/export/export.h"
#include "tool/output/export/slices.h"
#include "tool/output/labels.h"
#include "tool/output/text.h"
#include "tool/read/json/dialect.h"

#include <string.h>

enum { FLUSH_BYTES = 128 << 10, PIECE_BYTES = 48, NS_PER_MS = 1000000 };

struct chrome {
    FILE *out;
    const struct model *model;
    GString *text;
    GPtrArray *threads; /* of GString: the keys that place an event on each, up to the value of "ts" */
    GPtrArray *names;   /* of GString: the "name" key of each */
    GString *last_ms_text;
    int64_t last_ms;
    bool has_failed;
};

/* GString's own appends would take most of the time. */
static inline char *make_room(struct chrome *chrome, size_t bytes)
{
    GString *out = chrome->text;
    size_t length = out->len;
    if (G_UNLIKELY(length + bytes >= out->allocated_len))
        g_string_truncate(g_string_set_size(out, length + bytes), length);
    return out->str + length;
}

static inline void put(struct chrome *chrome, const char *text, size_t bytes)
{
    memcpy(make_room(chrome, bytes), text, bytes);
    chrome->text->len += bytes;
}
#define PUT(chrome, literal) put(chrome, literal, sizeof(literal) - 1)

/* At least PIECE_BYTES at `text` may be read, and a move of that fixed size needs no call. */
static inline void put_piece(struct chrome *chrome, const char *text, size_t bytes)
{
    if (G_UNLIKELY(bytes > PIECE_BYTES)) {
        put(chrome, text, bytes);
        return;
    }
    memcpy(make_room(chrome, PIECE_BYTES), text, PIECE_BYTES);
    chrome->text->len += bytes;
}

static void flush(struct chrome *chrome)
{
    chrome->has_failed |= fwrite(chrome->text->str, 1, chrome->text->len, chrome->out) < chrome->text->len;
    g_string_truncate(chrome->text, 0);
}

/* Neighbouring events mostly share their milliseconds. */
static void put_microseconds(struct chrome *chrome, int64_t time_ns)
{
    int64_t ms = time_ns / NS_PER_MS;
    uint32_t ns = (uint32_t)(time_ns % NS_PER_MS);
    if (G_UNLIKELY(!ms)) {
        g_string_append_printf(chrome->text, "%u.%03u", ns / 1000, ns % 1000);
        return;
    }
    if (G_UNLIKELY(ms != chrome->last_ms))
        append_integer(g_string_truncate(chrome->last_ms_text, 0), chrome->last_ms = ms);
    put_piece(chrome, chrome->last_ms_text->str, chrome->last_ms_text->len);
    char *out = make_room(chrome, 7);
    for (uint32_t i = 0, part = ns / 1000; i < 8; i += 4, part = ns % 1000) {
        out[i] = (char)('0' + part / 100);
        out[i + 1] = (char)('0' + part / 10 % 10);
        out[i + 2] = (char)('0' + part % 10);
    }
    out[3] = '.';
    chrome->text->len += 7;
}

static void open_event(struct chrome *chrome, char phase, uint32_t thread, int64_t time_ns)
{
    if (chrome->text->len >= FLUSH_BYTES)
        flush(chrome);
    PUT(chrome, ",\n{\"ph\":\"?\"");
    chrome->text->str[chrome->text->len - 2] = phase;
    const GString *place = chrome->threads->pdata[thread];
    put_piece(chrome, place->str, place->len);
    put_microseconds(chrome, time_ns);
}

static const struct name *put_name(struct chrome *chrome, uint32_t label)
{
    uint32_t name = model_label(chrome->model, label)->name;
    const GString *key = chrome->names->pdata[name];
    put_piece(chrome, key->str, key->len);
    return model_name(chrome->model, name);
}

static GString *key(struct chrome *chrome, const char *name)
{
    return g_string_append(g_string_append(g_string_append(chrome->text, ",\""), name), "\":");
}

/* Starts the next member of "args", and "args" itself if need be. */
static GString *argument(struct chrome *chrome, bool *has_any, const char *name)
{
    g_string_append(chrome->text, *has_any ? "," : ",\"args\":{");
    *has_any = true;
    append_json_string(chrome->text, name);
    return g_string_append_c(chrome->text, ':');
}

static void put_fields(struct chrome *chrome, bool *has_any, const struct attributes *attributes)
{
    for (uint32_t first = 0; attributes && first < attributes->field_count; first++) {
        const char *name = attributes->fields[first].key;
        if (!is_first_of_its_key(attributes, first))
            continue;
        g_autofree char *guarded =
            g_str_has_prefix(name, DIALECT_PREFIX) ? g_strconcat(DIALECT_FIELD, name, NULL) : NULL;
        append_json_values_of_key(argument(chrome, has_any, guarded ? guarded : name), attributes, first);
    }
}

static void close_event(struct chrome *chrome, bool has_arguments)
{
    if (has_arguments)
        PUT(chrome, "}");
    PUT(chrome, "}");
}

/* An async pair is matched by its category, id and name, so both ends have them. */
static void put_identity(struct chrome *chrome, const struct slice *slice, bool *has_arguments)
{
    const struct name *name = put_name(chrome, slice->label);
    if (slice->attributes && slice->attributes->category)
        append_json_string(key(chrome, "cat"), slice->attributes->category);
    if (slice->id)
        g_string_append_printf(key(chrome, "id2"), "{\"local\":\"0x%" G_GINT64_MODIFIER "x\"}", slice->id);
    if (slice->is_crossing)
        g_string_append(key(chrome, DIALECT_CROSSES), "true");
    if (slice->attributes && slice->attributes->color) {
        append_json_string(key(chrome, "cname"), nearest_cname(slice->attributes->color));
        g_string_append_printf(argument(chrome, has_arguments, DIALECT_COLOR), "\"#%08x\"", slice->attributes->color);
    }
    if (name->domain)
        append_json_string(argument(chrome, has_arguments, DIALECT_DOMAIN), model_domain(chrome->model, name->domain));
    if (slice->kind)
        append_json_string(argument(chrome, has_arguments, DIALECT_KIND), slice->kind);
}

static void write_opening(struct chrome *chrome, char phase, const struct slice *slice)
{
    bool has_arguments = false;
    open_event(chrome, phase, slice->thread, slice->start_ns);
    if (phase == 'i')
        PUT(chrome, ",\"s\":\"t\"");
    put_identity(chrome, slice, &has_arguments);
    if (slice->track_label != slice->label)
        append_json_string(argument(chrome, &has_arguments, DIALECT_TRACK),
                           model_name(chrome->model, model_label(chrome->model, slice->track_label)->name)->text);
    put_fields(chrome, &has_arguments, slice->attributes);
    close_event(chrome, has_arguments);
}

static void write_begin(void *chrome, const struct slice *slice)
{
    write_opening(chrome, slice->id ? 'b' : 'B', slice);
}

static void write_instant(void *chrome, const struct slice *slice)
{
    write_opening(chrome, 'i', slice);
}

static void write_end(void *context, const struct slice *slice)
{
    struct chrome *chrome = context;
    bool has_arguments = false;
    if (slice->flags == INSTANCE_OPEN)
        return;
    open_event(chrome, slice->id ? 'e' : 'E', slice->thread, slice->end_ns);
    if (slice->id)
        put_identity(chrome, slice, &has_arguments);
    if (slice->flags)
        g_string_append(argument(chrome, &has_arguments, slice->flags & INSTANCE_LOST ? DIALECT_LOST : DIALECT_OPEN),
                        "true");
    if (slice->is_amended)
        put_fields(chrome, &has_arguments, slice->attributes);
    close_event(chrome, has_arguments);
}

/* Each of a counter's "args" is drawn as a series, so the rest stands beside them. */
static void write_counter(void *context, const struct counter_sample *sample)
{
    struct chrome *chrome = context;
    open_event(chrome, 'C', sample->at.thread, sample->at.time_ns);
    const struct name *name = put_name(chrome, sample->at.label);
    if (name->domain) {
        append_json_string(key(chrome, "id"), model_domain(chrome->model, name->domain));
        append_json_string(key(chrome, DIALECT_DOMAIN), model_domain(chrome->model, name->domain));
    }
    if (sample->is_restated)
        g_string_append(key(chrome, DIALECT_CARRIED), "true");
    else if (sample->is_delta)
        append_real(key(chrome, DIALECT_DELTA), sample->amount);
    append_real(g_string_append(chrome->text, ",\"args\":{\"value\":"), sample->total);
    close_event(chrome, true);
}

static void write_title(struct chrome *chrome, const char *what, int32_t pid, int32_t tid, const char *title)
{
    if (chrome->text->len >= FLUSH_BYTES)
        flush(chrome);
    g_string_append_printf(chrome->text,
                           ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":", what, pid,
                           tid);
    append_json_string(chrome->text, title);
    close_event(chrome, true);
}

/* Whoever reads the file finds the open scopes again, but not the rest. */
static void write_problems(struct chrome *chrome)
{
    bool has_any = false;
    g_string_append(chrome->text, "{\"ph\":\"M\",\"name\":\"" DIALECT_PROBLEMS "\"");
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        if (chrome->model->problems[problem] && problem != PROBLEM_OPEN_SCOPES)
            append_unsigned(argument(chrome, &has_any, problem_key(problem)), chrome->model->problems[problem]);
    close_event(chrome, has_any);
}

static void start(void *context, const struct slice_ids *ids)
{
    struct chrome *chrome = context;
    const struct model *model = chrome->model;
    g_string_append(chrome->text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    write_problems(chrome);
    for (uint32_t id = 0; id < model->processes->len; id++) {
        g_autofree char *title = process_title(model_process(model, id));
        if (*title)
            write_title(chrome, "process", ids->pids[id], ids->pids[id], title);
    }
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        GString *place = g_string_sized_new(PIECE_BYTES);
        g_string_printf(place, ",\"pid\":%d,\"tid\":%d,\"ts\":", ids->pids[thread->process], ids->tids[id]);
        g_ptr_array_add(chrome->threads, place);
        if (*thread_title(thread))
            write_title(chrome, "thread", ids->pids[thread->process], ids->tids[id], thread_title(thread));
    }
    for (uint32_t id = 0; id < model->names->len; id++) {
        GString *name = g_string_append(g_string_sized_new(PIECE_BYTES), ",\"name\":");
        append_json_string(name, model_name(model, id)->text);
        g_ptr_array_add(chrome->names, name);
    }
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

bool export_chrome(struct export *export, GError **error)
{
    g_autoptr(GString) text = g_string_sized_new(2 * FLUSH_BYTES);
    g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(free_string);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(free_string);
    g_autoptr(GString) digits = g_string_sized_new(PIECE_BYTES);
    struct chrome chrome = {
        export->out, trace_model(export->selection->trace), text, threads, names, digits, 0, false
    };
    struct slice_writer writer = { &chrome,       start,         write_begin,       write_end,
                                   write_instant, write_counter, &chrome.has_failed };
    if (!slices_write(export->selection, &writer, error))
        return false;
    PUT(&chrome, "\n]}\n");
    flush(&chrome);
    return true;
}
