/* The shape of a Trace Event file: a list of events, bare or under "traceEvents", and whether it is a trace at all. */
#include "tool/read/json/event_object.h"
#include "tool/read/json/openusd.h"
#include "tool/read/trace.h"

/* A list with this many items, and no event among them, is something else. */
enum { MAX_FOREIGN_ITEMS = 10000 };

enum section { SECTION_OTHER, SECTION_EVENTS, SECTION_OPENUSD };

struct document {
    struct import *import;
    const char *path;
    GError **error;
    enum section section;
    unsigned list_depth; /* of the events' brackets */
    bool has_list;
    bool has_events;
    bool in_event;
    uint64_t foreign_items;
    struct openusd_data openusd;
    struct event_object event;
};

static bool refuse(const struct document *document, const char *reason)
{
    g_set_error(document->error, TRACE_ERROR, 0,
                "%s is JSON, but not a trace: %s. Lapse reads its own recordings and the Trace Event format.",
                document->path, reason);
    return false;
}

static bool refuse_list(const struct document *document)
{
    return refuse(document, "no item of its list is an event with a \"ph\" key");
}

static bool read_item(struct document *document, const struct json_token *token)
{
    if (token->type == JSON_OBJECT) {
        document->in_event = true;
        event_object_start(&document->event);
    } else if (document->in_event) {
        const struct parsed_event *parsed = &document->event.parsed;
        document->in_event = false;
        document->has_events |= parsed->phase != '\0';
        document->foreign_items += parsed->has_keys;
        import_event(document->import, parsed, document->event.id_text);
    } else if (token->type != JSON_CLOSE) {
        document->foreign_items++;
        document->import->model->problems[PROBLEM_MALFORMED_EVENTS]++;
    }
    return document->has_events || document->foreign_items < MAX_FOREIGN_ITEMS || refuse_list(document);
}

static bool read_token(void *context, const struct json_token *token)
{
    struct document *document = context;
    if (document->in_event && token->depth > document->list_depth + 1) {
        event_object_read(&document->event, token, token->depth - document->list_depth - 2);
        return true;
    }
    if (token->depth == 0 && token->type == JSON_ARRAY) {
        document->section = SECTION_EVENTS;
        document->has_list = true;
    } else if (token->depth == 1 && token->type == JSON_KEY) {
        document->list_depth = 1;
        document->section = JSON_IS(token, "traceEvents")    ? SECTION_EVENTS
                            : JSON_IS(token, "libTraceData") ? SECTION_OPENUSD
                                                             : SECTION_OTHER;
    } else if (document->section == SECTION_EVENTS && token->depth == document->list_depth) {
        document->has_list |= token->type == JSON_ARRAY;
        document->section = token->type == JSON_ARRAY ? SECTION_EVENTS : SECTION_OTHER;
    } else if (document->section == SECTION_EVENTS && token->depth == document->list_depth + 1) {
        if (!read_item(document, token))
            return false;
    } else if (document->section == SECTION_OPENUSD && token->depth > 0) {
        openusd_read(&document->openusd, document->import, token, token->depth - 1);
    }
    return import_is_within_limits(document->import, document->path, document->error);
}

static bool check_whole(const struct document *document, bool is_cut)
{
    if (!document->has_list)
        return refuse(document,
                      is_cut ? "it is cut short before any \"traceEvents\" list" : "it has no \"traceEvents\" list");
    return document->has_events || !document->foreign_items || refuse_list(document);
}

bool import_document(struct import *import, int descriptor, const char *path, GError **error)
{
    struct document document = { .import = import, .path = path, .error = error };
    event_object_init(&document.event, import);
    bool is_cut;
    bool done =
        json_read_tokens(descriptor, path, read_token, &document, &is_cut, error) && check_whole(&document, is_cut);
    openusd_end_thread(&document.openusd, import);
    event_object_clear(&document.event);
    import->model->problems[PROBLEM_CUT_FILES] += done && is_cut;
    return done;
}
