/* The calls of <lapse/report_usd.h> that need no recording: threads, rows, and the JSON of OpenUSD's
 * TraceSerialization. */
#include "tool/output/views/usd.h"
#include "tool/library/open_report.h"
#include "tool/read/import/number.h"
#include "tool/read/json/tokens.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int64_t lapse_usd_thread_id(void)
{
    int64_t id = syscall(SYS_gettid);
    return id == getpid() ? 0 : id;
}

size_t lapse_usd_fold(struct lapse_usd_row *rows, size_t count)
{
    return usd_fold(rows, count);
}

void lapse_usd_write_tree(FILE *out, const struct lapse_usd_row *rows, size_t count, uint64_t iterations)
{
    usd_write_tree(out, rows, count, iterations);
}

void lapse_usd_write_times(FILE *out, const struct lapse_usd_row *rows, size_t count)
{
    usd_write_times(out, rows, count, 1);
}

/* The depths of the objects that matter. Scopes and marks are in "traceEvents", or in a bare list. Counters and data
 * are under "libTraceData", in a list for each thread:
 *
 *     {"traceEvents": [EVENT], "libTraceData": {"threadEvents": [{"thread": NAME, "events": [RAW EVENT]}]}} */
enum { EVENT_DEPTH = 2, THREAD_DEPTH = 3, RAW_EVENT_DEPTH = 5 };

struct usd_parser {
    GStringChunk *texts;
    GArray *events;
    guint named;        /* how many of them have their thread */
    const char *key;    /* the last one seen */
    const char *thread; /* of the raw events */
    unsigned depth;     /* of the events in this part of the document; 0 in a part with none */
    struct lapse_usd_event event;
    int64_t length_ns;
    bool has_time;
};

static enum lapse_usd_type type_called(const char *name)
{
    static const struct {
        const char *name;
        enum lapse_usd_type type;
    } types[] = {
        { "B", LAPSE_USD_BEGIN },
        { "E", LAPSE_USD_END },
        { "X", LAPSE_USD_TIMESPAN },
        { "I", LAPSE_USD_MARKER },
        { "i", LAPSE_USD_MARKER },
        { "R", LAPSE_USD_MARKER },
        { "CounterDelta", LAPSE_USD_COUNTER_DELTA },
        { "CounterValue", LAPSE_USD_COUNTER_VALUE },
        { "Data", LAPSE_USD_DATA },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(name, types[i].name))
            return types[i].type;
    return LAPSE_USD_UNKNOWN;
}

static const char *text_of(struct usd_parser *parser, const struct json_token *token)
{
    g_autofree char *text = g_strndup(token->text, token->bytes);
    return g_string_chunk_insert_const(parser->texts, text);
}

static struct lapse_value value_of(struct usd_parser *parser, const struct json_token *token)
{
    if (token->type == JSON_NUMBER)
        return parse_number(token->text, token->bytes);
    if (token->type == JSON_BOOL)
        return (struct lapse_value){ .type = LAPSE_TYPE_BOOL, .as.u64 = JSON_IS(token, "true") };
    return (struct lapse_value){ .type = LAPSE_TYPE_STRING, .as.string = text_of(parser, token) };
}

/* A member has one name in an event, and another in a raw event. */
static bool is_member(const struct usd_parser *parser, const char *name, const char *raw_name)
{
    return g_strcmp0(parser->key, parser->depth == RAW_EVENT_DEPTH ? raw_name : name) == 0;
}

static void read_member(struct usd_parser *parser, const struct json_token *token)
{
    struct lapse_usd_event *event = &parser->event;
    if (is_member(parser, "name", "key"))
        event->key = text_of(parser, token);
    else if (is_member(parser, "ph", "type"))
        event->type = type_called(text_of(parser, token));
    else if (is_member(parser, "libTraceCatId", "category"))
        event->category = text_of(parser, token);
    else if (is_member(parser, "tid", NULL))
        event->thread = text_of(parser, token);
    else if (is_member(parser, "ts", "ts"))
        parser->has_time = parse_microseconds(token->text, token->bytes, &event->start_ns);
    else if (is_member(parser, "dur", NULL))
        parse_microseconds(token->text, token->bytes, &parser->length_ns);
    else if (is_member(parser, NULL, "value") || is_member(parser, NULL, "data"))
        event->value = value_of(parser, token);
}

static void end_event(struct usd_parser *parser)
{
    struct lapse_usd_event *event = &parser->event;
    bool is_whole = event->type && event->key && parser->has_time;
    if (event->type == LAPSE_USD_COUNTER_DELTA || event->type == LAPSE_USD_COUNTER_VALUE) {
        double amount = 0;
        is_whole &= value_as_real(&event->value, &amount);
        event->value = (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = amount };
    }
    int64_t length_ns = event->type == LAPSE_USD_TIMESPAN ? MAX(parser->length_ns, 0) : 0;
    event->category = event->category ? event->category : "";
    if (is_whole && !__builtin_add_overflow(event->start_ns, length_ns, &event->time_ns))
        g_array_append_val(parser->events, *event);
    *event = (struct lapse_usd_event){ 0 };
    parser->length_ns = 0;
    parser->has_time = false;
}

/* A thread's name may follow its raw events. */
static void end_thread(struct usd_parser *parser)
{
    for (; parser->named < parser->events->len; parser->named++) {
        struct lapse_usd_event *event = &g_array_index(parser->events, struct lapse_usd_event, parser->named);
        event->thread = event->thread ? event->thread : parser->thread;
    }
    parser->thread = "";
}

/* Data that has the time of a scope's end belongs to that scope, so it comes first. */
static int compare_events(gconstpointer left, gconstpointer right)
{
    const struct lapse_usd_event *one = left;
    const struct lapse_usd_event *other = right;
    if (one->time_ns != other->time_ns)
        return COMPARE(one->time_ns, other->time_ns);
    return COMPARE(one->type != LAPSE_USD_DATA, other->type != LAPSE_USD_DATA);
}

static bool read_token(void *context, const struct json_token *token)
{
    struct usd_parser *parser = context;
    bool is_raw = parser->depth == RAW_EVENT_DEPTH;
    if (token->type == JSON_ARRAY && token->depth == 0) {
        parser->depth = 1;
    } else if (token->type == JSON_KEY && token->depth == 1) {
        parser->depth = JSON_IS(token, "traceEvents") ? EVENT_DEPTH : JSON_IS(token, "libTraceData") * RAW_EVENT_DEPTH;
    } else if (token->type == JSON_KEY) {
        parser->key = text_of(parser, token);
    } else if (!parser->depth || !parser->key) {
        return true;
    } else if (json_is_scalar(token) && token->depth == parser->depth + 1) {
        read_member(parser, token);
    } else if (json_is_scalar(token) && is_raw && token->depth == THREAD_DEPTH + 1 &&
               is_member(parser, NULL, "thread")) {
        parser->thread = text_of(parser, token);
    } else if (token->type == JSON_CLOSE) {
        if (token->depth == parser->depth)
            end_event(parser);
        if (token->depth == (is_raw ? THREAD_DEPTH : parser->depth))
            end_thread(parser);
    }
    return true;
}

/* Returns a descriptor from which `text` can be read, or -1 with errno set. */
static int open_text(const char *text, size_t bytes)
{
    int descriptor = memfd_create("lapse-json", MFD_CLOEXEC);
    for (size_t done = 0; descriptor >= 0 && done < bytes;) {
        ssize_t written = pwrite(descriptor, text + done, bytes - done, (off_t)done);
        if (written < 0) {
            close(descriptor);
            return -1;
        }
        done += (size_t)written;
    }
    return descriptor;
}

/* The tokeniser keeps its errors in an import, which stays empty. */
static int read_document(struct usd_parser *parser, int descriptor)
{
    struct model *model = model_new();
    struct import *import = import_new(model, NULL, "the JSON");
    bool is_cut = false;
    int result = 0;
    if (!json_read_tokens(import, descriptor, read_token, parser, &is_cut))
        result = library_fail(EINVAL, "%s", import->error->message);
    else if (is_cut)
        result = library_fail(EINVAL, "the JSON ends early.");
    import_free(import);
    model_free(model);
    return result;
}

int lapse_usd_parse(const char *text, size_t bytes, lapse_usd_visitor *visit, void *context)
{
    if (!bytes)
        return library_fail(EINVAL, "the JSON is empty.");
    int descriptor = open_text(text, bytes);
    int code = errno;
    if (descriptor < 0)
        return library_fail(code, "cannot make room for the JSON: %s.", g_strerror(code));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct lapse_usd_event));
    struct usd_parser parser = { .texts = texts, .events = events, .thread = "" };
    int result = read_document(&parser, descriptor);
    close(descriptor);
    if (result < 0)
        return result;
    end_thread(&parser);
    g_array_sort(events, compare_events);
    for (guint i = 0; i < events->len; i++)
        visit(context, &g_array_index(events, struct lapse_usd_event, i));
    return 0;
}
