/* An event's tail is its attributes: the struct, its fields and then their strings. Categories and keys belong to the
 * model, so their pointers are spooled as they are. */
#include "tool/read/native/deferred/sorter.h"

static bool precedes(const void *one, const void *other)
{
    const struct sorted_event *a = one, *b = other;
    if (a->thread != b->thread)
        return a->thread < b->thread;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns;
    return a->end_ns != b->end_ns ? a->end_ns > b->end_ns : a->order < b->order;
}

static uint32_t thread_of(const void *event)
{
    return ((const struct sorted_event *)event)->thread;
}

static const struct record_order by_thread = { sizeof(struct sorted_event),
                                               offsetof(struct sorted_event, attributes_bytes), precedes, thread_of };

void sorter_clear(struct sorter *sorter)
{
    g_clear_error(&sorter->error);
    record_sorter_clear(&sorter->records);
    spool_clear(&sorter->spool);
    g_clear_pointer(&sorter->spare, g_byte_array_unref);
}

static void pack_attributes(GByteArray *packed, const struct attributes *attributes)
{
    const struct lapse_field *fields = attributes->fields;
    g_byte_array_append(packed, (const guint8 *)attributes, sizeof *attributes);
    g_byte_array_append(packed, (const guint8 *)fields, attributes->field_count * (guint)sizeof *fields);
    for (uint32_t i = 0; i < attributes->field_count; i++)
        if (fields[i].value.type == LAPSE_TYPE_STRING)
            g_byte_array_append(packed, (const guint8 *)fields[i].value.as.string, fields[i].value.string_bytes + 1);
}

struct attributes *sorted_event_attributes(const struct sorted_event *event)
{
    if (!event->attributes_bytes)
        return NULL;
    struct attributes *attributes = g_memdup2(event + 1, event->attributes_bytes);
    struct lapse_field *fields = (struct lapse_field *)(attributes + 1);
    const char *text = (const char *)(fields + attributes->field_count);
    for (uint32_t i = 0; i < attributes->field_count; i++) {
        if (fields[i].value.type == LAPSE_TYPE_STRING) {
            fields[i].value.as.string = text;
            text += fields[i].value.string_bytes + 1;
        }
    }
    attributes->fields = fields;
    return attributes;
}

void sorter_add(struct sorter *sorter, const struct event *event)
{
    if (!sorter->spare) {
        record_sorter_init(&sorter->records, &by_thread, &sorter->spool, &sorter->error);
        sorter->spare = g_byte_array_new();
    }
    g_byte_array_set_size(sorter->spare, 0);
    if (event->attributes)
        pack_attributes(sorter->spare, event->attributes);
    int64_t serial = (int64_t)sorter->records.count + 1;
    bool is_scope = event->kind == EVENT_BEGIN, has_length = is_scope || event->kind == EVENT_INTERVAL;
    struct sorted_event sorted = {
        .start_ns = event->time_ns,
        .end_ns = event->time_ns + (has_length ? event->duration_ns : 0),
        .amount = has_length ? 0 : event->value,
        .order = is_scope && !(event->flags & EVENT_PARENTS_FIRST) ? -serial : serial,
        .attributes_bytes = sorter->spare->len,
        .label = event->label,
        .thread = event->thread,
        .kind = event->kind,
    };
    record_sorter_add(&sorter->records, &sorted, sorter->spare->data);
}

void sorter_finish(struct sorter *sorter)
{
    record_sorter_finish(&sorter->records);
}
