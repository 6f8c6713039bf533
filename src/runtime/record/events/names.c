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

static bool is_in_ring(void)
{
    return lapse_recorder.destination && lapse_recorder.destination->ring_bytes;
}

static lapse_label find_or_add(const struct lapse_place *place, const char *name, size_t bytes)
{
    lapse_label label = lapse_label_find(place, name, bytes);
    return label ? label : publish(lapse_label_add(place, name, bytes));
}

/* Past the budget, a ring must not grow with the names; nor must memory with those that the caller gives back. Only a
 * recording that keeps everything is better off defining them all. */
static lapse_label make_label(const struct lapse_place *place, const char *name, size_t bytes, bool is_held)
{
    bool may_travel = is_in_ring() || (is_held && !lapse_recorder.destination);
    if (!may_travel || !bytes || place->file_bytes || !lapse_budget_is_spent(LAPSE_BUDGET_SITELESS) ||
        lapse_label_find(place, name, bytes))
        return find_or_add(place, name, bytes);
    lapse_label unnamed = find_or_add(place, "", 0);
    if (!unnamed)
        return 0;
    return is_held ? lapse_label_lend(unnamed, name, bytes) : publish(lapse_label_add_travelling(unnamed, name, bytes));
}

static lapse_label get_label(const struct lapse_place *place, const char *name, size_t bytes, bool is_held)
{
    lapse_label label = lapse_label_find(place, name, bytes);
    struct lapse_os_uninterrupted saved;
    if (label || !lock_with_room(&saved, bytes + place->file_bytes))
        return label;
    label = make_label(place, name, bytes, is_held);
    lapse_state_unlock(&saved);
    if (bytes > LAPSE_MAX_TEXT_BYTES)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return label;
}

lapse_label lapse_record_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                               uint32_t level)
{
    const struct lapse_place place = { domain, line, level, file, file ? strlen(file) : 0 };
    return get_label(&place, name, name_bytes, false);
}

lapse_label lapse_record_label_hold(uint32_t domain, const char *name, size_t name_bytes)
{
    return get_label(&(struct lapse_place){ .domain = domain }, name, name_bytes, true);
}

void lapse_record_label_release(lapse_label label)
{
    struct lapse_definition *definition = label & LAPSE_LABEL_TRAVELS ? lapse_label_definition(label) : NULL;
    struct lapse_os_uninterrupted saved;
    if (definition && definition->room_bits && lapse_state_lock(&saved)) {
        lapse_label_take_back(definition);
        lapse_state_unlock(&saved);
    }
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
    bool is_new = !lapse_category_is_named(domain, number, name, name_bytes);
    /* A category's name can't travel, since it may be given after the events that use it. */
    bool is_refused = is_new && is_in_ring() && lapse_budget_is_spent(LAPSE_BUDGET_CATEGORIES);
    if (is_new && !is_refused)
        lapse_category_add(domain, number, name, name_bytes);
    publish(NULL);
    lapse_state_unlock(&saved);
    if (is_refused)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
}

/* A name is published before it is counted, and the budget is read before the table. So a thread that finds the budget
 * spent also finds the name that spent it. */
static lapse_label intern(enum lapse_budget budget, lapse_label site, const char *name, size_t bytes)
{
    bool is_spent = lapse_budget_is_spent(budget);
    lapse_label label = label_find_run_time(site, name, bytes);
    if (label || bytes > LAPSE_MAX_INTERNED_BYTES || is_spent)
        return label;
    const struct lapse_definition *definition = lapse_label_definition(site);
    struct lapse_os_uninterrupted saved;
    if (!lock_with_room(&saved, bytes + (definition ? definition->place.file_bytes : 0)))
        return 0;
    if (!(label = label_find_run_time(site, name, bytes))) {
        label = publish(lapse_label_add_run_time(site, name, bytes));
        lapse_budget_spend(budget, bytes);
    }
    lapse_state_unlock(&saved);
    return label;
}

lapse_label lapse_intern_run_time_name(lapse_label site, const char *name, size_t bytes)
{
    return intern(LAPSE_BUDGET_RUN_TIME, site, name, bytes);
}

struct lapse_event_name lapse_travelling_name(lapse_label label)
{
    const struct lapse_definition *definition = lapse_label_definition(label);
    uint32_t selection = (label & LAPSE_LABEL_CAPTURES) | (label_is_left_out(label) ? LAPSE_LABEL_EXCLUDED : 0);
    return (struct lapse_event_name){ (definition->unnamed & LAPSE_LABEL_ID) | selection, definition->name.key.text,
                                      definition->name.key.bytes };
}

struct lapse_event_name lapse_event_name_slowly(const struct lapse_event *event, enum lapse_budget budget)
{
    struct lapse_event_name name = label_name(event->label);
    if (!name.label || (!event->name && budget != LAPSE_BUDGET_COUNTERS))
        return name;
    if (event->name)
        name = (struct lapse_event_name){ name.label, event->name, event->name_bytes };
    lapse_label label = intern(budget, name.label, name.text, name.bytes);
    if (label)
        return (struct lapse_event_name){ .label = label };
    name.label = lapse_label_select(name.label, name.text, name.bytes);
    return name;
}

uint8_t *lapse_put_track_name(struct lapse_writer *writer, uint8_t *out, lapse_label *track)
{
    struct lapse_event_name name = label_name(*track);
    if (!name.text)
        return out;
    *track = LAPSE_KEY_INLINE;
    if (name.bytes > LAPSE_THREAD_NAME_BYTES) {
        name.bytes = LAPSE_THREAD_NAME_BYTES;
        writer->mistakes |= 1U << LAPSE_MISTAKE_CUT_TO_LIMIT;
    }
    return LAPSE_PUT_RECORD(out, LAPSE_RECORD_NAME, 0, lapse_wire_text(name.text, name.bytes));
}
