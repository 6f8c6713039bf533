/* Collects the events that the join passes on, and turns the current record's label and attributes into the model's. */
#ifndef LAPSE_READ_NATIVE_JOIN_EMITTER_H
#define LAPSE_READ_NATIVE_JOIN_EMITTER_H

#include "tool/read/native/decode/batch.h"

/* The attributes that precede the current record. */
struct pending_attributes {
    bool is_present; /* there is more than a name */
    bool ends_with_name;
    bool has_category;
    uint32_t category;
    uint32_t color;
    uint32_t field_count;
    struct lapse_wire_value name;         /* with no text if there is none */
    struct lapse_wire_value earlier_name; /* the event's, in case the last name turns out to be a field's key */
};

struct emitter {
    struct model *model;
    GError *error; /* once set, reading stops */

    /* The current record, which the caller sets. */
    const struct stream *stream;
    uint64_t ticks; /* not set for an edge of a run */
    int64_t time_ns;
    uint32_t thread;

    struct event *events;
    size_t count;
    size_t capacity;
    bool points_into_a_batch; /* an event holds a run, so no batch may change until the events have been read */

    struct pending_attributes pending;
    struct lapse_field fields[LAPSE_MAX_FIELDS];
    GPtrArray *arena; /* pieces of memory for the events' attributes */
    size_t arena_used;

    /* These last from one reading of the trace to the next. */
    bool has_several_streams;
    const char *payload_key;
    GHashTable *missing_labels;     /* a distinct_id() to the label that stands in for it, plus one */
    GHashTable *numeric_categories; /* a number to its digits */
};

void emitter_init(struct emitter *emitter, const struct catalog *catalog);
void emitter_clear(struct emitter *emitter);
/* Forgets the events, which have been read. */
void emitter_restart(struct emitter *emitter);

static inline bool emitter_is_full(const struct emitter *emitter)
{
    return emitter->count >= 384 || emitter->arena->len > 1 || emitter->error;
}

/* Adds an event at the current time and thread. The pointer is valid until the next call. */
static inline struct event *emit(struct emitter *emitter, enum event_kind kind)
{
    if (G_UNLIKELY(emitter->count == emitter->capacity))
        emitter->events = g_renew(struct event, emitter->events, emitter->capacity = 2 * emitter->count + 512);
    struct event *event = &emitter->events[emitter->count++];
    *event = (struct event){ .time_ns = emitter->time_ns, .kind = kind, .thread = emitter->thread };
    return event;
}

/* Stops reading with an error, for input that is past a limit. Returns false. */
bool emitter_refuse(struct emitter *emitter, const char *what, uint64_t limit);

/* The model's label for an id of the current stream. One that the trace has lost is named by its number. */
uint32_t emitter_find_label(struct emitter *emitter, uint64_t id);
/* The same, under the name that a pending attribute gives it. */
uint32_t emitter_label(struct emitter *emitter, uint64_t id);
/* The label of a track, or NO_ID for none. Call it before emitter_label(), as it may take the last pending name. */
uint32_t emitter_track(struct emitter *emitter, uint64_t id);

void emitter_add_attribute(struct emitter *emitter, const struct lapse_record *record);

/* Makes the attributes from `item` up to their record the pending ones. */
static inline void emitter_set_attributes(struct emitter *emitter, const uint8_t *item)
{
    emitter->pending = (struct pending_attributes){ 0 };
    for (; ((const struct lapse_record *)item)->flags & LAPSE_ATTRIBUTE; item += item_bytes(item))
        emitter_add_attribute(emitter, (const struct lapse_record *)item);
}

/* The pending attributes, as those of something with that label, which may be NO_ID. Returns NULL if there are none. */
const struct attributes *emitter_attributes(struct emitter *emitter, uint32_t label);

/* Adds an event with the label of that id, and the pending attributes. */
struct event *emit_labelled(struct emitter *emitter, enum event_kind kind, uint64_t label_id);
/* What a USAGE record says; and the same as an EVENT_USAGE. */
struct reading reading_of_record(const struct timebase *timebase, const struct lapse_record *record);
void emit_reading(struct emitter *emitter, const struct lapse_record *record);
/* Adds the EVENT_UNKNOWN for a record of LAPSE_UNKNOWN_KIND. Returns false if its values are malformed. */
bool emit_unknown(struct emitter *emitter, const struct declaration *declaration, struct lapse_wire_value bytes);

/* The ids of ranges, spans and locks are the stream's own, so each stream's are moved to a distant part of the range.
 */
static inline uint64_t distinct_id(const struct stream *stream, uint64_t id)
{
    id += stream->index * UINT64_C(0x9E3779B97F4A7C15) >> 1;
    return id ? id : UINT64_MAX;
}

#endif
