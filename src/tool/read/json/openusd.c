/* Reads OpenUSD's raw counters. A thread's name comes before its events, unless another program has sorted the keys. */
#include "tool/read/json/openusd.h"

#include "tool/read/import/number.h"

enum { THREAD_LEVEL = 2, EVENT_LEVEL = 4 };

enum key { KEY_OTHER, KEY_THREAD, KEY_NAME, KEY_TYPE, KEY_TIME, KEY_VALUE };

static enum key key_of(const struct json_token *token, unsigned level)
{
    if (level == THREAD_LEVEL + 1)
        return JSON_IS(token, "thread") ? KEY_THREAD : KEY_OTHER;
    return level != EVENT_LEVEL + 1  ? KEY_OTHER
           : JSON_IS(token, "key")   ? KEY_NAME
           : JSON_IS(token, "type")  ? KEY_TYPE
           : JSON_IS(token, "ts")    ? KEY_TIME
           : JSON_IS(token, "value") ? KEY_VALUE
                                     : KEY_OTHER;
}

static void read_value(struct openusd_data *data, struct import *import, const struct json_token *token)
{
    if (data->key == KEY_THREAD) {
        data->thread = strings_intern(&import->strings, token->text, token->bytes);
    } else if (data->key == KEY_NAME) {
        data->name = strings_intern(&import->strings, token->text, token->bytes);
    } else if (data->key == KEY_TYPE) {
        data->record.kind = JSON_IS(token, "CounterDelta") ? RECORD_COUNTER_ADD : RECORD_COUNTER_SET;
        data->is_counter = JSON_IS(token, "CounterDelta") || JSON_IS(token, "CounterValue");
    } else if (data->key == KEY_TIME) {
        data->has_time = parse_microseconds(token->text, token->bytes, &data->record.time_ns);
    } else if (data->key == KEY_VALUE) {
        struct lapse_value number = parse_number(token->text, token->bytes);
        data->has_value = value_as_real(&number, &data->record.value);
    }
}

static void add_pending(struct openusd_data *data, struct import *import)
{
    const struct interned *pid = strings_intern_number(&import->strings, 0);
    for (guint i = 0; data->pending && i < data->pending->len; i++) {
        struct imported_record record = g_array_index(data->pending, struct imported_record, i);
        record.thread = import_task(import, pid, data->thread ? data->thread : pid)->index;
        import_add(import, &import->records, record, NULL);
        import->has_raw_counters = true;
    }
    g_clear_pointer(&data->pending, g_array_unref);
}

static void end_event(struct openusd_data *data, struct import *import)
{
    bool is_whole = data->name && data->has_time && data->has_value;
    if (data->is_counter && is_whole) {
        data->record.label = import_label(import, NULL, data->name, NULL, 0);
        data->pending = data->pending ? data->pending : g_array_new(false, false, sizeof data->record);
        g_array_append_val(data->pending, data->record);
        if (data->thread)
            add_pending(data, import);
    } else if (data->is_counter) {
        import->model->problems[PROBLEM_MALFORMED_EVENTS]++;
    }
    *data = (struct openusd_data){ .thread = data->thread, .pending = data->pending };
}

void openusd_end_thread(struct openusd_data *data, struct import *import)
{
    add_pending(data, import);
    *data = (struct openusd_data){ 0 };
}

void openusd_read(struct openusd_data *data, struct import *import, const struct json_token *token, unsigned level)
{
    if (token->type == JSON_KEY)
        data->key = key_of(token, level);
    else if (json_is_scalar(token))
        read_value(data, import, token);
    else if (token->type == JSON_CLOSE && level == EVENT_LEVEL)
        end_event(data, import);
    else if (token->type == JSON_CLOSE && level == THREAD_LEVEL)
        openusd_end_thread(data, import);
}
