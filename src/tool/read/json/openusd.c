/* Reads OpenUSD's raw counters. A thread's name may follow its events, so their thread is filled in at its end. */
#include "tool/read/json/openusd.h"

#include "tool/read/json/number.h"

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
        data->record.kind = JSON_IS(token, "CounterDelta")   ? RECORD_COUNTER_ADD
                            : JSON_IS(token, "CounterValue") ? RECORD_COUNTER_SET
                                                             : RECORD_NOTHING;
    } else if (data->key == KEY_TIME) {
        int64_t time_ns = 0;
        data->has_time = parse_microseconds(token->text, token->bytes, &time_ns);
        data->record.time_ns = time_ns;
    } else if (data->key == KEY_VALUE) {
        struct lapse_value number = parse_number(token->text, token->bytes);
        double value;
        data->has_value = value_as_real(&number, &value);
        data->record.value = value;
    }
}

static void end_event(struct openusd_data *data, struct import *import)
{
    bool is_whole = data->name && data->has_time && data->has_value;
    if (data->record.kind != RECORD_NOTHING && is_whole) {
        data->record.label = import_label(import, NULL, data->name);
        import_add(import, &data->record);
        data->pending++;
    } else if (data->record.kind != RECORD_NOTHING) {
        import->model->problems[PROBLEM_MALFORMED_EVENTS]++;
    }
    *data = (struct openusd_data){ .thread = data->thread, .pending = data->pending };
}

void openusd_end_thread(struct openusd_data *data, struct import *import)
{
    if (data->pending && !import->excess) {
        const struct interned *pid = strings_intern(&import->strings, "0", 1);
        uint32_t thread = import_task(import, pid, data->thread ? data->thread : pid)->index;
        for (size_t i = import->count - data->pending; i < import->count; i++)
            import->records[i].thread = thread;
        import->has_raw_counters = true;
    }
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
