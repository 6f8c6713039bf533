/* The keys of an event, and what their values mean. */
#include "tool/read/json/event_object.h"

#include "tool/read/import/dialect.h"
#include "tool/read/import/number.h"

#include <string.h>

enum key {
    KEY_OTHER,
    KEY_PHASE,
    KEY_TIME,
    KEY_PID,
    KEY_TID,
    KEY_NAME,
    KEY_CATEGORY,
    KEY_DURATION,
    KEY_CPU_TIME,
    KEY_CPU_DURATION,
    KEY_ARGUMENTS,
    KEY_ID,
    KEY_ID2,
    KEY_SCOPE,
    KEY_CNAME,
    KEY_BINDING_POINT,
    KEY_BIND_ID,
    KEY_FLOW_IN,
    KEY_FLOW_OUT,
};

enum { LONGEST_ID = 1024 };

static enum key event_key(const struct json_token *token)
{
    return JSON_IS(token, "ph")         ? KEY_PHASE
           : JSON_IS(token, "ts")       ? KEY_TIME
           : JSON_IS(token, "pid")      ? KEY_PID
           : JSON_IS(token, "tid")      ? KEY_TID
           : JSON_IS(token, "name")     ? KEY_NAME
           : JSON_IS(token, "cat")      ? KEY_CATEGORY
           : JSON_IS(token, "dur")      ? KEY_DURATION
           : JSON_IS(token, "args")     ? KEY_ARGUMENTS
           : JSON_IS(token, "tts")      ? KEY_CPU_TIME
           : JSON_IS(token, "tdur")     ? KEY_CPU_DURATION
           : JSON_IS(token, "id")       ? KEY_ID
           : JSON_IS(token, "id2")      ? KEY_ID2
           : JSON_IS(token, "scope")    ? KEY_SCOPE
           : JSON_IS(token, "cname")    ? KEY_CNAME
           : JSON_IS(token, "bp")       ? KEY_BINDING_POINT
           : JSON_IS(token, "bind_id")  ? KEY_BIND_ID
           : JSON_IS(token, "flow_in")  ? KEY_FLOW_IN
           : JSON_IS(token, "flow_out") ? KEY_FLOW_OUT
                                        : KEY_OTHER;
}

void event_object_init(struct event_object *object, struct import *import)
{
    arguments_init(&object->arguments, import);
    object->id_text = g_string_new(NULL);
}

void event_object_clear(struct event_object *object)
{
    arguments_clear(&object->arguments);
    g_string_free(object->id_text, TRUE);
}

static struct interned *interned_of(struct event_object *object, const struct json_token *token)
{
    return strings_intern(&object->arguments.import->strings, token->text, json_whole_bytes(token));
}

static struct argument argument_of(const struct json_token *token)
{
    struct lapse_value value = { 0 };
    if (token->type == JSON_NULL)
        return (struct argument){ value, "null", strlen("null") };
    if (token->type == JSON_NUMBER)
        value = parse_number(token->text, token->bytes);
    else if (token->type == JSON_BOOL)
        value = (struct lapse_value){ .type = LAPSE_TYPE_BOOL, .as.u64 = token->text[0] == 't' };
    if (value.type == LAPSE_TYPE_NONE)
        value = (struct lapse_value){ LAPSE_TYPE_STRING, (uint32_t)token->bytes, .as.string = token->text };
    return (struct argument){ value, token->text, token->bytes };
}

static void read_other(struct event_object *object, const struct json_token *token)
{
    if (!object->own_key)
        return;
    struct argument argument = argument_of(token);
    arguments_own_value(&object->arguments, object->own_key, &argument);
}

static void read_value(struct event_object *object, enum key key, const struct json_token *token)
{
    struct parsed_event *parsed = &object->arguments.parsed;
    switch (key) {
    case KEY_PHASE:
        parsed->phase = (char)(token->bytes == 1 ? token->text[0] : '\0');
        break;
    case KEY_TIME:
        parsed->has_time = parse_microseconds(token->text, token->bytes, &parsed->time_ns);
        break;
    case KEY_DURATION:
        parsed->has_duration = parse_microseconds(token->text, token->bytes, &parsed->duration_ns);
        parsed->is_malformed = !parsed->has_duration;
        break;
    case KEY_CPU_TIME:
        parsed->has_cpu_time = parse_microseconds(token->text, token->bytes, &parsed->cpu_time_ns);
        break;
    case KEY_CPU_DURATION:
        parsed->has_cpu_duration = parse_microseconds(token->text, token->bytes, &parsed->cpu_duration_ns);
        break;
    case KEY_PID:
        parsed->pid = interned_of(object, token);
        break;
    case KEY_TID:
        parsed->tid = interned_of(object, token);
        break;
    case KEY_NAME:
        parsed->name = interned_of(object, token);
        break;
    case KEY_CATEGORY:
        parsed->category = token->bytes && !JSON_IS(token, DIALECT_NO_CATEGORY) ? interned_of(object, token) : NULL;
        break;
    case KEY_ID:
        parsed->has_id = true;
        parsed->id = hash_text(0, token->text, json_whole_bytes(token));
        g_string_truncate(object->id_text, 0);
        parsed->id_text = g_string_append_len(object->id_text, token->text, (gssize)MIN(token->bytes, LONGEST_ID))->str;
        break;
    case KEY_SCOPE:
        parsed->scope = hash_text(0, token->text, token->bytes);
        break;
    case KEY_CNAME:
        parsed->color = parsed->color ? parsed->color : color_of_cname(interned_of(object, token)->text);
        break;
    case KEY_BINDING_POINT:
        parsed->binds_to_enclosing = JSON_IS(token, "e");
        break;
    case KEY_BIND_ID:
        parsed->has_bind_id = true;
        parsed->bind_id = hash_text(0, token->text, json_whole_bytes(token));
        break;
    case KEY_FLOW_IN:
    case KEY_FLOW_OUT:
        *(key == KEY_FLOW_IN ? &parsed->flows_in : &parsed->flows_out) =
            !JSON_IS(token, "false") && !JSON_IS(token, "0");
        break;
    default:
        read_other(object, token);
    }
}

static void read_argument(struct argument_reader *arguments, const struct json_token *token)
{
    if (token->type == JSON_KEY) {
        arguments_key(arguments, token->text, token->bytes);
    } else if (token->type == JSON_OBJECT || token->type == JSON_ARRAY) {
        arguments_open(arguments, token->type == JSON_ARRAY);
    } else if (token->type == JSON_CLOSE) {
        arguments_close(arguments);
    } else {
        struct argument argument = argument_of(token);
        arguments_value(arguments, &argument);
    }
}

static void read_key(struct event_object *object, const struct json_token *token)
{
    object->key = event_key(token);
    object->arguments.parsed.has_keys = true;
    object->own_key = object->key == KEY_OTHER ? dialect_key_of(token->text, token->bytes) : DIALECT_KEY_NONE;
    if (JSON_IS(token, "libTraceCatId")) /* OpenUSD's */
        object->arguments.import->repeats_keys = true;
}

void event_object_read(struct event_object *object, const struct json_token *token, unsigned level)
{
    if (level == 0 && token->type == JSON_KEY) {
        read_key(object, token);
    } else if (level == 0 && json_is_scalar(token)) {
        read_value(object, object->key, token);
    } else if (level == 0) {
        object->key = token->type == JSON_OBJECT ? object->key : KEY_OTHER;
    } else if (object->key == KEY_ARGUMENTS) {
        read_argument(&object->arguments, token);
    } else if (object->key == KEY_ID2 && token->type == JSON_KEY) {
        object->arguments.parsed.has_local_id = JSON_IS(token, "local");
    } else if (object->key == KEY_ID2 && json_is_scalar(token)) {
        read_value(object, KEY_ID, token);
    }
}
