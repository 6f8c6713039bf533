/* Nested arguments become flat fields: {"a": {"b": 1}} has the key "a.b". The items of a list repeat its key, as
 * OpenUSD means them to, and a container in a list adds its index: {"a": [[1, 2]]} has "a[0]" twice. */
#include "tool/read/json/event_object.h"

#include "tool/read/json/dialect.h"
#include "tool/read/json/number.h"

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
    KEY_ARGUMENTS,
    KEY_ID,
    KEY_ID2,
    KEY_SCOPE,
    KEY_CNAME,
    KEY_BINDING_POINT,
    KEY_BIND_ID,
    KEY_FLOW_IN,
    KEY_FLOW_OUT,
    KEY_DOMAIN,
    KEY_COLOR,
    KEY_DELTA,
    KEY_CROSSES,
    KEY_OPEN,
    KEY_LOST,
    KEY_KIND,
    KEY_CARRIED,
};

enum { LONGEST_PATH = 1024 };

static bool starts_with(const struct json_token *token, const char *prefix)
{
    return token->bytes >= strlen(prefix) && memcmp(token->text, prefix, strlen(prefix)) == 0;
}

static enum key dialect_key(const struct json_token *token)
{
    static const char *const keys[] = { DIALECT_DOMAIN, DIALECT_COLOR, DIALECT_DELTA, DIALECT_CROSSES,
                                        DIALECT_OPEN,   DIALECT_LOST,  DIALECT_KIND,  DIALECT_CARRIED };
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && starts_with(token, DIALECT_PREFIX); i++) {
        if (token->bytes == strlen(keys[i]) && starts_with(token, keys[i]))
            return KEY_DOMAIN + i;
    }
    return KEY_OTHER;
}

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
           : JSON_IS(token, "id")       ? KEY_ID
           : JSON_IS(token, "id2")      ? KEY_ID2
           : JSON_IS(token, "scope")    ? KEY_SCOPE
           : JSON_IS(token, "cname")    ? KEY_CNAME
           : JSON_IS(token, "bp")       ? KEY_BINDING_POINT
           : JSON_IS(token, "bind_id")  ? KEY_BIND_ID
           : JSON_IS(token, "flow_in")  ? KEY_FLOW_IN
           : JSON_IS(token, "flow_out") ? KEY_FLOW_OUT
                                        : dialect_key(token);
}

void event_object_init(struct event_object *object, struct import *import)
{
    object->import = import;
    object->id_text = g_string_new(NULL);
    object->path = g_string_new(NULL);
}

void event_object_clear(struct event_object *object)
{
    g_string_free(object->id_text, TRUE);
    g_string_free(object->path, TRUE);
}

void event_object_start(struct event_object *object)
{
    object->parsed = (struct parsed_event){ 0 };
    attributes_start_event(&object->import->attributes);
}

static struct interned *interned_of(struct event_object *object, const struct json_token *token)
{
    return strings_intern(&object->import->strings, token->text, token->bytes);
}

static uint32_t parse_color(const char *text)
{
    guint64 color = 0;
    if (*text == '#')
        g_ascii_string_to_unsigned(text + 1, 16, 1 << 24, UINT32_MAX, &color, NULL);
    return (uint32_t)color;
}

static void read_dialect_value(struct event_object *object, enum key key, const struct json_token *token)
{
    struct parsed_event *parsed = &object->parsed;
    if (key == KEY_DOMAIN) {
        parsed->domain = interned_of(object, token);
    } else if (key == KEY_COLOR) {
        parsed->color = parse_color(interned_of(object, token)->text);
    } else if (key == KEY_DELTA) {
        struct lapse_value number = parse_number(token->text, token->bytes);
        parsed->has_delta = value_as_real(&number, &parsed->delta);
    }
    parsed->flags |= key == KEY_CROSSES   ? RECORD_CROSSES
                     : key == KEY_OPEN    ? RECORD_OPEN
                     : key == KEY_LOST    ? RECORD_LOST
                     : key == KEY_CARRIED ? RECORD_CARRIED
                                          : 0;
    parsed->is_for_viewers |= key == KEY_KIND;
}

static void read_value(struct event_object *object, enum key key, const struct json_token *token)
{
    struct parsed_event *parsed = &object->parsed;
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
        parsed->id = hash_text(0, token->text, token->bytes);
        g_string_append_len(g_string_truncate(object->id_text, 0), token->text,
                            (gssize)MIN(token->bytes, LONGEST_PATH));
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
        parsed->bind_id = hash_text(0, token->text, token->bytes);
        break;
    case KEY_FLOW_IN:
    case KEY_FLOW_OUT:
        *(key == KEY_FLOW_IN ? &parsed->flows_in : &parsed->flows_out) =
            !JSON_IS(token, "false") && !JSON_IS(token, "0");
        break;
    default:
        read_dialect_value(object, key, token);
    }
}

static void add_field(struct event_object *object, const struct json_token *token)
{
    struct lapse_value value = { LAPSE_TYPE_STRING, (uint32_t)token->bytes, .as.string = token->text };
    if (token->type == JSON_BOOL)
        value = (struct lapse_value){ .type = LAPSE_TYPE_BOOL, .as.u64 = token->text[0] == 't' };
    struct lapse_value number = token->type == JSON_NUMBER ? parse_number(token->text, token->bytes) : value;
    struct import *import = object->import;
    attributes_add_field(&import->attributes, strings_intern(&import->strings, object->path->str, object->path->len),
                         number.type == LAPSE_TYPE_NONE ? &value : &number);
}

static void read_argument_key(struct event_object *object, const struct json_token *token, unsigned level)
{
    size_t skipped = 0;
    if (level == 1) {
        object->argument_key = dialect_key(token);
        skipped = starts_with(token, DIALECT_FIELD) ? strlen(DIALECT_FIELD) : 0;
    } else {
        g_string_append_c(object->path, '.');
    }
    g_string_append_len(object->path, token->text + skipped, (gssize)(token->bytes - skipped));
}

/* `level` is 1 directly in "args". A long path is cut, since each field under it hashes the whole path. */
static void read_argument(struct event_object *object, const struct json_token *token, unsigned level)
{
    struct argument_level *container = &object->levels[level];
    if (token->type == JSON_KEY || container->is_array)
        g_string_truncate(object->path, container->path_bytes);
    if (token->type == JSON_KEY) {
        read_argument_key(object, token, level);
    } else if (token->type == JSON_OBJECT || token->type == JSON_ARRAY) {
        object->import->model->problems[PROBLEM_CUT_TEXTS] += object->path->len > LONGEST_PATH;
        if (container->is_array)
            g_string_append_printf(object->path, "[%u]", container->items);
        container[1] = (struct argument_level){ MIN(object->path->len, LONGEST_PATH), 0, token->type == JSON_ARRAY };
    } else if (json_is_scalar(token) && level == 1 && object->argument_key != KEY_OTHER) {
        read_dialect_value(object, object->argument_key, token);
    } else if (json_is_scalar(token)) {
        add_field(object, token);
    }
    container->items += token->type != JSON_CLOSE;
}

void event_object_read(struct event_object *object, const struct json_token *token, unsigned level)
{
    if (level == 0 && token->type == JSON_KEY) {
        object->key = event_key(token);
        object->parsed.has_keys = true;
    } else if (level == 0 && json_is_scalar(token)) {
        read_value(object, object->key, token);
    } else if (level == 0) {
        object->key = token->type == JSON_OBJECT ? object->key : KEY_OTHER;
    } else if (object->key == KEY_ARGUMENTS) {
        read_argument(object, token, level);
    } else if (object->key == KEY_ID2 && token->type == JSON_KEY) {
        object->parsed.has_local_id = JSON_IS(token, "local");
    } else if (object->key == KEY_ID2 && json_is_scalar(token)) {
        read_value(object, KEY_ID, token);
    }
}
