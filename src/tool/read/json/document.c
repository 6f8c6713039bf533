/* The shape of a Trace Event file: a list of events, bare or under "traceEvents", and whether it is a trace at all. */
#include "tool/read/json/document.h"

#include "tool/read/formats.h"
#include "tool/read/import/number.h"
#include "tool/read/json/event_object.h"
#include "tool/read/json/openusd.h"

/* A list with this many items, and no event among them, is something else. */
enum { MAX_FOREIGN_ITEMS = 10000 };

enum section { SECTION_OTHER, SECTION_EVENTS, SECTION_OPENUSD };

/* A whole number that says something of all the events. */
struct file_fact {
    const char *key;       /* at the top */
    const char *inner_key; /* if the number is within that key's object */
    int64_t unit_ns;       /* for the wall clock at time 0; 0 for the rank */
};

static const struct file_fact facts[] = {
    { "baseTimeNanoseconds", NULL, 1 },           /* PyTorch's, and ours */
    { "beginningOfTime", NULL, 1000 },            /* clang's */
    { "otherData", "profile_start_ts", 1000000 }, /* Bazel's */
    { "distributedInfo", "rank", 0 },             /* PyTorch's */
};

struct document {
    struct import *import;
    enum section section;
    const struct file_fact *fact;              /* that of the last key at the top, or NULL */
    bool is_at_fact;                           /* the last key was the fact's own */
    const struct unread_format *likely_format; /* if it proves to have no events */
    unsigned list_depth;                       /* of the events' brackets */
    bool has_list;
    bool has_events;
    bool in_event;
    uint64_t foreign_items;
    struct openusd_data openusd;
    struct event_object event;
};

static bool refuse(const struct document *document, const char *reason)
{
    return import_fail(
        document->import,
        "%s is JSON, but not a trace: %s. Lapse reads its own recordings, the Trace Event format and Perfetto's.",
        document->import->path, reason);
}

static bool refuse_list(const struct document *document)
{
    return refuse(document, "no item of its list is an event with a \"ph\" key");
}

static bool read_item(struct document *document, const struct json_token *token)
{
    if (token->type == JSON_OBJECT) {
        document->in_event = true;
        arguments_start_event(&document->event.arguments);
    } else if (document->in_event) {
        struct parsed_event *parsed = &document->event.arguments.parsed;
        document->in_event = false;
        document->has_events |= parsed->phase != '\0';
        document->foreign_items += parsed->has_keys;
        import_event(document->import, parsed);
    } else if (token->type != JSON_CLOSE) {
        document->foreign_items++;
        document->import->model->problems[PROBLEM_MALFORMED_EVENTS]++;
    }
    return document->has_events || document->foreign_items < MAX_FOREIGN_ITEMS || refuse_list(document);
}

static bool is_text(const struct json_token *token, const char *text)
{
    return token->bytes == strlen(text) && memcmp(token->text, text, token->bytes) == 0;
}

static void start_section(struct document *document, const struct json_token *key)
{
    document->list_depth = 1;
    document->section = JSON_IS(key, "traceEvents")    ? SECTION_EVENTS
                        : JSON_IS(key, "libTraceData") ? SECTION_OPENUSD
                                                       : SECTION_OTHER;
    document->import->repeats_keys |= document->section == SECTION_OPENUSD;
    document->fact = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        document->fact = is_text(key, facts[i].key) ? &facts[i] : document->fact;
    document->is_at_fact = document->fact && !document->fact->inner_key;
    if (!document->likely_format)
        document->likely_format = unread_format_of_key(key->text, key->bytes);
}

static void read_fact(struct document *document, const struct json_token *token)
{
    struct import *import = document->import;
    const struct file_fact *fact = document->fact;
    struct lapse_value number =
        document->is_at_fact ? parse_number(token->text, json_whole_bytes(token)) : (struct lapse_value){ 0 };
    if (number.type == LAPSE_TYPE_I64 && !fact->unit_ns)
        import->rank = MAX(number.as.i64, -1);
    else if (number.type == LAPSE_TYPE_I64)
        import->has_base = !__builtin_mul_overflow(number.as.i64, fact->unit_ns, &import->base_ns);
    document->is_at_fact =
        token->type == JSON_KEY && token->depth == 2 && fact->inner_key && is_text(token, fact->inner_key);
}

static LAPSE_NOINLINE bool read_outer_token(struct document *document, const struct json_token *token)
{
    if (token->depth == 0 && token->type == JSON_ARRAY) {
        document->section = SECTION_EVENTS;
        document->has_list = true;
    } else if (token->depth == 1 && token->type == JSON_KEY) {
        start_section(document, token);
    } else if (document->section == SECTION_EVENTS && token->depth == document->list_depth) {
        document->has_list |= token->type == JSON_ARRAY;
        document->section = token->type == JSON_ARRAY ? SECTION_EVENTS : SECTION_OTHER;
    } else if (document->section == SECTION_EVENTS && token->depth == document->list_depth + 1) {
        if (!read_item(document, token))
            return false;
    } else if (document->section == SECTION_OPENUSD && token->depth > 0) {
        openusd_read(&document->openusd, document->import, token, token->depth - 1);
    } else if (document->fact) {
        read_fact(document, token);
    }
    return !document->import->error;
}

static bool read_token(void *context, const struct json_token *token)
{
    struct document *document = context;
    if (!document->in_event || token->depth <= document->list_depth + 1)
        return read_outer_token(document, token);
    event_object_read(&document->event, token, token->depth - document->list_depth - 2);
    return true;
}

static bool check_whole(const struct document *document, bool is_cut)
{
    const struct unread_format *format = document->likely_format;
    if (!document->has_list && format)
        return import_fail_with_format(document->import, format);
    if (!document->has_list)
        return refuse(document,
                      is_cut ? "it is cut short before any \"traceEvents\" list" : "it has no \"traceEvents\" list");
    return document->has_events || !document->foreign_items || refuse_list(document);
}

bool json_may_start_with(const GString *head)
{
    const char *first = json_skip_space(head->str + (g_str_has_prefix(head->str, JSON_BYTE_ORDER_MARK) ? 3 : 0));
    return *first == '[' || *first == '{' || first == head->str + head->len;
}

bool json_import(struct import *import, int descriptor)
{
    struct document document = { .import = import };
    event_object_init(&document.event, import);
    bool is_cut;
    bool done = json_read_tokens(import, descriptor, read_token, &document, &is_cut) && check_whole(&document, is_cut);
    openusd_end_thread(&document.openusd, import);
    event_object_clear(&document.event);
    import->model->problems[PROBLEM_CUT_FILES] += done && is_cut;
    return done;
}
