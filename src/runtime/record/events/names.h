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

/* label_find_run_time() for a terminated name, or 0 if the lane doesn't remember it. */
LAPSE_INLINE lapse_label recent_label(struct lapse_lane *lane, lapse_label site, const char *name)
{
    const struct lapse_name *recent = *recent_name(lane, name);
    return LAPSE_LIKELY(recent && recent->key.number == site && strcmp(recent->key.text, name) == 0) ? recent->value
                                                                                                     : 0;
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

struct lapse_event_name lapse_event_name_slowly(const struct lapse_event *event);

/* 0 if the event's name has no label yet. */
LAPSE_INLINE lapse_label event_label(const struct lapse_event *event)
{
    return event->name && event->label ? label_find_run_time(event->label, event->name, event->name_bytes)
                                       : event->label;
}

/* This may take the recorder's lock and record a mistake, so call it before taking the lane. */
LAPSE_INLINE struct lapse_event_name event_name(const struct lapse_event *event)
{
    lapse_label label = event_label(event);
    return LAPSE_LIKELY(label) ? (struct lapse_event_name){ .label = label } : lapse_event_name_slowly(event);
}

#endif
