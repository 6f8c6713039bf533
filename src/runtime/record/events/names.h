/* Labels for the names that a program makes up as it runs. */
#ifndef LAPSE_RECORD_EVENTS_NAMES_H
#define LAPSE_RECORD_EVENTS_NAMES_H

#include "runtime/record/events.h"
#include "runtime/record/lane/lane.h"
#include "runtime/record/names/labels.h"

/* As label_find_run_time(), but makes the label. Returns 0 once the program has used too many, and then the name must
 * travel with its event. */
lapse_label lapse_intern_run_time_name(lapse_label site, const char *name, size_t bytes);

/* Programs mostly pass a name from the address that they last passed it from, as a literal or in a reused buffer. So a
 * lane remembers what it found for each address, and one strcmp() then stands in for measuring and hashing. */
LAPSE_INLINE const struct lapse_name **recent_name(struct lapse_lane *lane, const char *name)
{
    return &lane->recent_names[(uint32_t)(uintptr_t)name * 0x9E3779B1U / (UINT32_MAX / LAPSE_RECENT_NAMES + 1)];
}

/* The entry that label_find_run_time() would find for a terminated name, or NULL if the lane doesn't remember it. */
LAPSE_INLINE const struct lapse_name *recent_match(struct lapse_lane *lane, lapse_label site, const char *name)
{
    const struct lapse_name *recent = *recent_name(lane, name);
    return LAPSE_LIKELY(recent && recent->key.number == site && strcmp(recent->key.text, name) == 0) ? recent : NULL;
}

/* Has the lane, which the caller has taken, remember that name's label. */
LAPSE_INLINE void remember_name(struct lapse_lane *lane, const char *name, lapse_label label)
{
    *recent_name(lane, name) = &lapse_label_definition(label)->name;
}

/* An event's label, and its name if that has to travel with it. */
struct lapse_event_name {
    lapse_label label;
    const char *text; /* or NULL */
    size_t bytes;
};

struct lapse_event_name lapse_travelling_name(lapse_label label);
struct lapse_event_name lapse_event_name_slowly(const struct lapse_event *event, enum lapse_budget budget);

/* What to write for a label that came from a caller. It takes no lock. */
LAPSE_INLINE struct lapse_event_name label_name(lapse_label label)
{
    return LAPSE_UNLIKELY(label & LAPSE_LABEL_TRAVELS) ? lapse_travelling_name(label)
                                                       : (struct lapse_event_name){ .label = label };
}

/* If the track's name travels, puts it at `out`, after the event's attributes, and changes `*track` to say so. That
 * may use up the chunk's slack, so lapse_lane_leave() must follow the record. Returns where the record goes. */
uint8_t *lapse_put_track_name(struct lapse_writer *writer, uint8_t *out, lapse_label *track);

/* 0 if the event's name has no label yet. */
LAPSE_INLINE lapse_label event_label(const struct lapse_event *event)
{
    return event->name && event->label ? label_find_run_time(event->label, event->name, event->name_bytes)
                                       : event->label;
}

/* These may take the recorder's lock and record a mistake, so call them before taking the lane. */

LAPSE_INLINE struct lapse_event_name event_name_from(const struct lapse_event *event, enum lapse_budget budget)
{
    lapse_label label = event_label(event);
    return LAPSE_LIKELY(label && !(label & LAPSE_LABEL_TRAVELS)) ? (struct lapse_event_name){ .label = label }
                                                                 : lapse_event_name_slowly(event, budget);
}

LAPSE_INLINE struct lapse_event_name event_name(const struct lapse_event *event)
{
    return event_name_from(event, LAPSE_BUDGET_RUN_TIME);
}

#endif
