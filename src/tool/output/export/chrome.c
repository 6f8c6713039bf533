/* Trace Event JSON. Scopes are "B" and "E" events, whose order keeps their nesting when times tie.
 *
 * Most events differ only in their time from an earlier one. So the text before the time is prepared for each thread,
 * and the text after it is kept for each label. */
#include "tool/output/export/export.h"
#include "tool/output/export/slices.h"
#include "tool/output/labels.h"
#include "tool/output/text.h"
#include "tool/read/import/dialect.h"

#include <string.h>

#define EVENT_START ",\n{\"ph\":\""

enum { FLUSH_BYTES = 128 << 10, SNIPPET_BYTES = 64, NS_PER_MS = 1000000, MOST_MS_DIGITS = 16, MOST_CLOCK_BYTES = 24 };

/* Prepared JSON. It is copied at its full size, which needs no call, and then cut to its length. */
struct snippet {
    char text[SNIPPET_BYTES];
    size_t length;
};

/* What followed the time in a label's last plain begin, which had this category and colour, or in its plain ends. */
struct event_tail {
    char *text; /* with room for SNIPPET_BYTES at least; NULL until there is one */
    size_t length;
    const char *category;
    uint32_t color;
};

struct chrome {
    FILE *out;
    const struct model *model;
    json_writer *json;        /* with room for three snippets past FLUSH_BYTES */
    struct snippet *heads;    /* by thread: an event up to the value of "ts", with any phase */
    struct event_tail *tails; /* of begins, by label */
    struct event_tail *end_tails;
    struct snippet ms_digits; /* of the last event's millisecond, which the next mostly shares */
    uint64_t ms_start_ns;
    char three_digits[1000][4]; /* "000." to "999." */
    const struct slice_ids *ids;
    bool in_arguments;
    bool has_failed;
};

static void flush_if_full(struct chrome *chrome)
{
    if (chrome->json->text->len >= FLUSH_BYTES)
        chrome->has_failed |= !json_flush(chrome->json, chrome->out);
}

/* Whether put_head() can take an event at that time, with a snippet after it. */
LAPSE_INLINE bool is_ready(const struct chrome *chrome, int64_t time_ns)
{
    return (uint64_t)time_ns - chrome->ms_start_ns < NS_PER_MS && chrome->json->text->len < FLUSH_BYTES;
}

/* Puts an event up to its time, and returns the end for json_commit(). */
LAPSE_INLINE char *put_head(struct chrome *chrome, char phase, uint32_t thread, int64_t time_ns)
{
    LAPSE_ASSERT(is_ready(chrome, time_ns));
    const struct snippet *head = &chrome->heads[thread];
    uint32_t ns = (uint32_t)((uint64_t)time_ns - chrome->ms_start_ns);
    size_t ms_length = chrome->ms_digits.length;
    char *start = json_end(chrome->json);
    char *out = start + head->length;
    memcpy(start, head->text, SNIPPET_BYTES);
    start[strlen(EVENT_START)] = phase;
    memcpy(out, chrome->ms_digits.text, MOST_MS_DIGITS);
    memcpy(out + ms_length, chrome->three_digits[ns / 1000], 4);
    memcpy(out + ms_length + 4, chrome->three_digits[ns % 1000], 4);
    return out + ms_length + 7;
}

/* Puts a slice's thread time, if it has one, in at most half a snippet. */
LAPSE_INLINE char *put_clock(const struct chrome *chrome, char *out, const struct slice *slice)
{
    static const char key[] = ",\"tts\":";
    if (!slice->has_clock)
        return out;
    char digits[2 * MOST_CLOCK_BYTES] = "", *first = digits + MOST_CLOCK_BYTES - 3;
    uint64_t rest = (uint64_t)slice->clock_ns;
    memcpy(first, chrome->three_digits[rest % 1000], 3);
    *--first = '.';
    do
        memcpy(first -= 3, chrome->three_digits[(rest /= 1000) % 1000], 3);
    while (rest >= 1000);
    first += (rest < 100) + (rest < 10);
    memcpy(mempcpy(out, key, strlen(key)), first, MOST_CLOCK_BYTES);
    return out + strlen(key) + (digits + MOST_CLOCK_BYTES - first);
}

static json_writer *open_event(struct chrome *chrome, char phase, uint32_t thread, int64_t time_ns)
{
    LAPSE_ASSERT(time_ns >= 0);
    flush_if_full(chrome);
    /* JSON allows no leading zeros, so put_head() can't write a time within the first millisecond. */
    if (time_ns < NS_PER_MS) {
        g_string_append_printf(chrome->json->text, EVENT_START "%c%s%d.%03d", phase,
                               chrome->heads[thread].text + strlen(EVENT_START "?"), (int)time_ns / 1000,
                               (int)time_ns % 1000);
        return chrome->json;
    }
    if (!is_ready(chrome, time_ns)) {
        chrome->ms_digits.length = (size_t)sprintf(chrome->ms_digits.text, "%" G_GINT64_FORMAT, time_ns / NS_PER_MS);
        chrome->ms_start_ns = (uint64_t)(time_ns - time_ns % NS_PER_MS);
    }
    json_commit(chrome->json, put_head(chrome, phase, thread, time_ns));
    return chrome->json;
}

static json_writer *open_edge(struct chrome *chrome, char phase, const struct slice *slice, int64_t time_ns)
{
    json_writer *json = open_event(chrome, phase, slice->thread, time_ns);
    json_commit(json, put_clock(chrome, json_end(json), slice));
    return json;
}

/* Opens "args" unless it is open. It is an event's last member. */
static json_writer *arguments(struct chrome *chrome)
{
    if (!chrome->in_arguments)
        json_open(chrome->json, "args", '{');
    chrome->in_arguments = true;
    return chrome->json;
}

static void close_event(struct chrome *chrome)
{
    if (chrome->in_arguments)
        json_close(chrome->json, '}');
    json_close(chrome->json, '}');
    chrome->in_arguments = false;
}

static void write_fields(struct chrome *chrome, const struct attributes *attributes)
{
    for (uint32_t first = 0; attributes && first < attributes->field_count; first++) {
        const char *key = attributes->fields[first].key;
        g_autofree char *escaped = g_str_has_prefix(key, DIALECT_PREFIX) ? g_strconcat(DIALECT_FIELD, key, NULL) : NULL;
        if (is_first_of_its_key(attributes, first))
            json_values_of_key(arguments(chrome), escaped ? escaped : key, attributes, first);
    }
}

static void write_id(json_writer *json, const char *key, uint64_t id)
{
    g_string_append_printf(json_next(json, key), "\"0x%" G_GINT64_MODIFIER "x\"", id);
}

/* Viewers match the two ends of an async slice, and the points of a flow, by category, id and name. chrome://tracing
 * drops those that have no category. */
static void write_identity(struct chrome *chrome, const struct slice *slice)
{
    json_writer *json = chrome->json;
    const struct name *name = name_of_label(chrome->model, slice->label);
    json_string(json, "name", name->text);
    if (slice->attributes && slice->attributes->category)
        json_string(json, "cat", slice->attributes->category);
    else if (slice->id)
        json_string(json, "cat", DIALECT_NO_CATEGORY);
    if (slice->id) {
        json_open(json, "id2", '{');
        write_id(json, "local", slice->id);
        json_close(json, '}');
    }
    if (slice->is_crossing)
        json_boolean(json, DIALECT_CROSSES, true);
    if (slice->attributes && slice->attributes->color) {
        json_string(json, "cname", nearest_cname(slice->attributes->color));
        g_string_append_printf(json_next(arguments(chrome), DIALECT_COLOR), "\"#%08x\"", slice->attributes->color);
    }
    if (name->domain)
        json_string(arguments(chrome), DIALECT_DOMAIN, model_domain(chrome->model, name->domain));
    if (slice->kind)
        json_string(arguments(chrome), DIALECT_KIND, slice->kind);
}

/* All that follows the time, in a begin, an instant or a flow's point. */
static void write_tail(struct chrome *chrome, const struct slice *slice)
{
    write_identity(chrome, slice);
    if (slice->track_label != slice->label)
        json_string(arguments(chrome), DIALECT_TRACK, name_of_label(chrome->model, slice->track_label)->text);
    write_fields(chrome, slice->attributes);
    close_event(chrome);
}

/* Whether all that follows its time depends only on its label, category and colour. */
LAPSE_INLINE bool is_plain(const struct slice *slice)
{
    return !slice->id && !slice->kind && !(slice->attributes && slice->attributes->field_count);
}

LAPSE_INLINE bool is_tail_of(const struct event_tail *tail, const struct slice *slice)
{
    const struct attributes *attributes = slice->attributes;
    return is_plain(slice) && tail->category == (attributes ? attributes->category : NULL) &&
           tail->color == (attributes ? attributes->color : 0);
}

/* Keeps what was written from `start` on. */
static void keep_tail(struct event_tail *tail, const GString *text, size_t start)
{
    tail->length = text->len - start;
    tail->text = memcpy(g_realloc(tail->text, MAX(tail->length, SNIPPET_BYTES)), text->str + start, tail->length);
}

/* The fast path: puts a whole event, if its tail is known and short, and nothing else needs preparing. */
LAPSE_INLINE bool put_event(struct chrome *chrome, char phase, const struct slice *slice, int64_t time_ns,
                            const struct event_tail *tail)
{
    size_t length = tail->length;
    if (G_UNLIKELY(length - 1 >= SNIPPET_BYTES || !is_ready(chrome, time_ns)))
        return false;
    char *out =
        memcpy(put_clock(chrome, put_head(chrome, phase, slice->thread, time_ns), slice), tail->text, SNIPPET_BYTES);
    json_commit(chrome->json, out + length);
    return true;
}

static LAPSE_NOINLINE void write_any_begin(struct chrome *chrome, const struct slice *slice)
{
    struct event_tail *tail = &chrome->tails[slice->label];
    GString *text = open_edge(chrome, slice->id ? 'b' : 'B', slice, slice->start_ns)->text;
    size_t tail_start = text->len;
    if (tail->text && is_tail_of(tail, slice)) {
        g_string_append_len(text, tail->text, (gssize)tail->length);
        return;
    }
    write_tail(chrome, slice);
    if (is_plain(slice)) {
        keep_tail(tail, text, tail_start);
        tail->category = slice->attributes ? slice->attributes->category : NULL;
        tail->color = slice->attributes ? slice->attributes->color : 0;
    }
}

static void write_begin(void *context, const struct slice *slice)
{
    struct chrome *chrome = context;
    const struct event_tail *tail = &chrome->tails[slice->label];
    if (G_UNLIKELY(!is_tail_of(tail, slice) || !put_event(chrome, 'B', slice, slice->start_ns, tail)))
        write_any_begin(chrome, slice);
}

/* Whether its name is all that its end needs. speedscope matches an end to its begin by name, and if they have one
 * time, by arguments as well. */
LAPSE_INLINE bool ends_plainly(const struct slice *slice)
{
    return !slice->id && !slice->flags && !slice->clipping && !slice->is_amended && slice->end_ns != slice->start_ns;
}

static void write_plain_end(struct chrome *chrome, const struct slice *slice)
{
    struct event_tail *tail = &chrome->end_tails[slice->label];
    GString *text = chrome->json->text;
    size_t tail_start = text->len;
    if (tail->text) {
        g_string_append_len(text, tail->text, (gssize)tail->length);
        return;
    }
    json_string(chrome->json, "name", name_of_label(chrome->model, slice->label)->text);
    close_event(chrome);
    keep_tail(tail, text, tail_start);
}

static LAPSE_NOINLINE void write_any_end(struct chrome *chrome, const struct slice *slice)
{
    if (slice->flags == INSTANCE_OPEN)
        return;
    open_edge(chrome, slice->id ? 'e' : 'E', slice, slice->end_ns);
    if (ends_plainly(slice)) {
        write_plain_end(chrome, slice);
        return;
    }
    write_identity(chrome, slice);
    if (slice->flags)
        json_boolean(arguments(chrome), slice->flags & INSTANCE_LOST ? DIALECT_LOST : DIALECT_OPEN, true);
    if (slice->clipping)
        json_boolean(arguments(chrome), slice->clipping, true);
    if (slice->is_amended || slice->end_ns == slice->start_ns)
        write_fields(chrome, slice->attributes);
    close_event(chrome);
}

static void write_end(void *context, const struct slice *slice)
{
    struct chrome *chrome = context;
    const struct event_tail *tail = &chrome->end_tails[slice->label];
    if (G_UNLIKELY(!ends_plainly(slice) || !put_event(chrome, 'E', slice, slice->end_ns, tail)))
        write_any_end(chrome, slice);
}

static void write_instant(void *chrome, const struct slice *slice)
{
    json_string(open_event(chrome, 'i', slice->thread, slice->start_ns), "s", "t");
    write_tail(chrome, slice);
}

static void write_flow(void *chrome, const struct slice *slice, const struct flow_point *point)
{
    json_writer *json = open_event(chrome, FLOW_PHASES[point->phase], slice->thread, slice->start_ns);
    write_id(json, "id", point->id);
    if (point->phase == FLOW_END && !point->is_in_next_scope)
        json_string(json, "bp", "e");
    if (!point->category)
        json_string(json, "cat", DIALECT_NO_CATEGORY);
    write_tail(chrome, slice);
}

/* Viewers draw every member of a counter's "args" as a series, so Lapse's own keys go outside it. */
static void write_counter(void *context, const struct counter_sample *sample)
{
    struct chrome *chrome = context;
    json_writer *json = open_event(chrome, 'C', sample->at.thread, sample->at.time_ns);
    const struct name *name = model_name(chrome->model, sample->at.name);
    json_string(json, "name", name->text);
    if (name->domain) {
        json_string(json, "id", model_domain(chrome->model, name->domain));
        json_string(json, DIALECT_DOMAIN, model_domain(chrome->model, name->domain));
    }
    if (sample->is_restated)
        json_boolean(json, DIALECT_CARRIED, true);
    else if (sample->is_delta)
        json_real(json, DIALECT_DELTA, sample->amount);
    json_real(arguments(chrome), "value", sample->total);
    close_event(chrome);
}

static void open_metadata(struct chrome *chrome, const char *name)
{
    flush_if_full(chrome);
    json_newline(chrome->json, "");
    json_open(chrome->json, NULL, '{');
    json_string(chrome->json, "ph", "M");
    json_string(chrome->json, "name", name);
}

static void write_title(struct chrome *chrome, const char *subject, int32_t pid, int32_t tid, const char *title,
                        int64_t rank)
{
    if (!*title)
        return;
    open_metadata(chrome, subject);
    json_integer(chrome->json, "pid", pid);
    json_integer(chrome->json, "tid", tid);
    json_string(arguments(chrome), "name", title);
    if (rank >= 0)
        json_integer(arguments(chrome), DIALECT_RANK, rank);
    close_event(chrome);
}

static void write_gap(void *context, const struct selected_gap *gap)
{
    struct chrome *chrome = context;
    open_metadata(chrome, DIALECT_GAP);
    json_integer(chrome->json, "pid", chrome->ids->pids[gap->process]);
    if (gap->thread != NO_ID)
        json_integer(chrome->json, "tid", chrome->ids->tids[gap->thread]);
    json_string(arguments(chrome), "kind", gap->is_loss ? "loss" : "pause");
    if (gap->start_ns != INT64_MIN)
        json_integer(arguments(chrome), "start_ns", gap->start_ns);
    if (gap->end_ns != INT64_MAX)
        json_integer(arguments(chrome), "end_ns", gap->end_ns);
    close_event(chrome);
}

static void start(void *context, const struct slice_ids *ids)
{
    struct chrome *chrome = context;
    const struct model *model = chrome->model;
    chrome->ids = ids;
    json_open(chrome->json, NULL, '{');
    json_string(chrome->json, "displayTimeUnit", "ns");
    if (ids->wall_ns)
        json_integer(chrome->json, "baseTimeNanoseconds", ids->wall_ns);
    json_open(chrome->json, "traceEvents", '[');
    /* Reading the file back counts the open scopes again. No other problem leaves a sign in it. */
    open_metadata(chrome, DIALECT_PROBLEMS);
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        if (model->problems[problem] && problem != PROBLEM_OPEN_SCOPES)
            append_unsigned(json_next(arguments(chrome), problem_key(problem)), model->problems[problem]);
    close_event(chrome);
    for (uint32_t id = 0; id < model->processes->len; id++) {
        g_autofree char *title = process_title(model_process(model, id));
        write_title(chrome, "process_name", ids->pids[id], ids->pids[id], title, model_process(model, id)->rank);
    }
    chrome->tails = g_new0(struct event_tail, model->labels->len);
    chrome->end_tails = g_new0(struct event_tail, model->labels->len);
    chrome->heads = g_new0(struct snippet, model->threads->len);
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        int32_t pid = ids->pids[thread->process];
        chrome->heads[id].length = (size_t)snprintf(
            chrome->heads[id].text, SNIPPET_BYTES, EVENT_START "?\",\"pid\":%d,\"tid\":%d,\"ts\":", pid, ids->tids[id]);
        write_title(chrome, "thread_name", pid, ids->tids[id], thread_title(thread), -1);
    }
}

bool export_chrome(struct export *export, GError **error)
{
    g_autoptr(json_writer) json = json_new(JSON_COMPACT);
    json_reserve(json, FLUSH_BYTES + 3 * SNIPPET_BYTES);
    struct chrome chrome = { export->out, trace_model(export->selection->trace), json,
                             .ms_start_ns = (uint64_t)INT64_MAX + 1 };
    for (int i = 0; i < 1000; i++)
        memcpy(chrome.three_digits[i],
               (char[]){ (char)('0' + i / 100), (char)('0' + i / 10 % 10), (char)('0' + i % 10), '.' }, 4);
    struct slice_writer writer = { &chrome,    start,         write_begin,        write_end, write_instant,
                                   write_flow, write_counter, &chrome.has_failed, write_gap, NULL };
    bool is_done = slices_write(export->selection, &writer, error);
    for (uint32_t label = 0; chrome.tails && label < chrome.model->labels->len; label++) {
        g_free(chrome.tails[label].text);
        g_free(chrome.end_tails[label].text);
    }
    g_free(chrome.tails);
    g_free(chrome.end_tails);
    g_free(chrome.heads);
    if (is_done) {
        g_string_append(json->text, "\n]}\n");
        json_flush(json, export->out);
    }
    return is_done;
}
