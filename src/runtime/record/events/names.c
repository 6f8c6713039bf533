/* Makes domains, labels and categories. Each is in the stream before any thread can find it and use it in a record. */
#include "runtime/record/events/names.h"

#include "runtime/record/state.h"
#include "runtime/record/stream/stream.h"

/* Takes the recorder's lock, with room in the stream for a definition that has this much text. */
static bool lock_with_room(struct lapse_os_uninterrupted *saved, size_t text_bytes)
{
    if (!lapse_state_lock(saved))
        return false;
    struct lapse_stream *stream = lapse_recorder.stream;
    if (stream) {
        stream->users++;
        lapse_entries_reserve(&stream->entries, text_bytes);
        lapse_stream_release(stream);
    }
    return true;
}

/* Returns its value, or 0 for NULL. */
static uint32_t publish(struct lapse_definition *definition)
{
    if (lapse_recorder.stream)
        lapse_entries_define_names(&lapse_recorder.stream->entries);
    if (definition)
        lapse_name_publish(&definition->name);
    return definition ? definition->name.value : 0;
}

uint32_t lapse_record_domain(const char *name, size_t name_bytes)
{
    if (!name_bytes)
        return 0;
    uint32_t domain = lapse_domain_find(name, name_bytes);
    struct lapse_os_uninterrupted saved;
    if (!domain && lock_with_room(&saved, name_bytes)) {
        if (!(domain = lapse_domain_find(name, name_bytes)))
            domain = publish(lapse_domain_add(name, name_bytes));
        lapse_state_unlock(&saved);
    }
    if (!domain)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return domain;
}

bool lapse_record_needs_domain(uint32_t domain)
{
    return lapse_selection_needs_domain(lapse_domain_text(domain));
}

lapse_label lapse_record_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                               uint32_t level)
{
    const struct lapse_place place = { domain, line, level, file, file ? strlen(file) : 0 };
    lapse_label label = lapse_label_find(&place, name, name_bytes);
    struct lapse_os_uninterrupted saved;
    if (label || !lock_with_room(&saved, name_bytes + place.file_bytes))
        return label;
    if (!(label = lapse_label_find(&place, name, name_bytes)))
        label = publish(lapse_label_add(&place, name, name_bytes));
    lapse_state_unlock(&saved);
    if (name_bytes > LAPSE_MAX_TEXT_BYTES)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return label;
}

const char *lapse_record_label_name(lapse_label label)
{
    const struct lapse_definition *definition = lapse_label_definition(label);
    return definition ? definition->name.key.text : "";
}

void lapse_record_category(uint32_t domain, uint32_t number, const char *name, size_t name_bytes)
{
    struct lapse_os_uninterrupted saved;
    if (!lock_with_room(&saved, name_bytes))
        return;
    lapse_category_name(domain, number, name, name_bytes);
    publish(NULL);
    lapse_state_unlock(&saved);
}

lapse_label lapse_intern_run_time_name(lapse_label site, const char *name, size_t bytes)
{
    lapse_label label = label_find_run_time(site, name, bytes);
    if (label || !lapse_labels_accept_run_time(bytes))
        return label;
    const struct lapse_definition *definition = lapse_label_definition(site);
    struct lapse_os_uninterrupted saved;
    if (!lock_with_room(&saved, bytes + (definition ? definition->place.file_bytes : 0)))
        return 0;
    if (!(label = label_find_run_time(site, name, bytes)))
        label = publish(lapse_label_add_run_time(site, name, bytes));
    lapse_state_unlock(&saved);
    return label;
}

struct lapse_event_name lapse_event_name_slowly(const struct lapse_event *event)
{
    lapse_label label = event->label ? lapse_intern_run_time_name(event->label, event->name, event->name_bytes) : 0;
    if (label || !event->label)
        return (struct lapse_event_name){ .label = label };
    label = lapse_label_select(event->label, event->name, event->name_bytes);
    return (struct lapse_event_name){ label, event->name, event->name_bytes };
}
