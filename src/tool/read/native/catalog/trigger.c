#include "tool/read/native/catalog/trigger.h"

#include "tool/read/native/catalog/steps.h"

static const char *get_text(struct model *model, struct lapse_cursor *values)
{
    size_t bytes;
    const char *text = lapse_get_text(values, &bytes);
    return model_text(model, text, MIN(bytes, LAPSE_MAX_TEXT_BYTES));
}

GArray *triggers_read(const struct catalog *catalog)
{
    GArray *triggers = g_array_new(FALSE, FALSE, sizeof(struct trigger));
    struct lapse_cursor in = manifest_entries(catalog);
    struct lapse_cursor values;
    for (unsigned type; (type = lapse_get_entry(&in, &values));) {
        if (type != LAPSE_ENTRY_TRIGGER)
            continue;
        struct trigger trigger;
        trigger.rule = get_text(catalog->model, &values);
        trigger.domain = get_text(catalog->model, &values);
        trigger.name = get_text(catalog->model, &values);
        uint64_t form = lapse_get_number(&values);
        trigger.form = form <= TRIGGER_MARK ? form : TRIGGER_MARK;
        trigger.length_ns = (int64_t)(lapse_get_number(&values) & INT64_MAX);
        trigger.stream = lapse_get_number(&values);
        trigger.start_ticks = lapse_get_number(&values);
        trigger.pid = (int64_t)lapse_get_number(&values);
        trigger.tid = (int64_t)lapse_get_number(&values);
        trigger.thread = get_text(catalog->model, &values);
        g_array_append_val(triggers, trigger);
    }
    return triggers;
}

bool trigger_start_ns(const struct catalog *catalog, const struct trigger *trigger, int64_t *start_ns)
{
    const struct stream *stream = g_hash_table_lookup(catalog->streams_by_id, number_key(trigger->stream));
    bool is_placed = stream && stream->timebase.last_ticks;
    *start_ns = is_placed ? timebase_clamped_ns(&stream->timebase, trigger->start_ticks) : 0;
    return is_placed;
}
