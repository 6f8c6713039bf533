/* One event object, gathered key by key, since keys come in any order, and then turned into records. */
#ifndef LAPSE_READ_JSON_PHASES_H
#define LAPSE_READ_JSON_PHASES_H

#include "tool/read/json/import.h"

/* A string that the event lacks is NULL. Its fields are pending in the import's attribute store. */
struct parsed_event {
    int64_t time_ns;
    int64_t duration_ns;
    uint64_t id;      /* a hash of "id", or of what is in "id2" */
    uint64_t scope;   /* a hash of "scope" */
    uint64_t bind_id; /* a hash of it */
    double delta;
    struct interned *name;
    const struct interned *category;
    const struct interned *domain;
    const struct interned *pid;
    const struct interned *tid;
    uint32_t color;
    uint32_t flags; /* of its record */
    char phase;
    bool has_keys;
    bool has_time;
    bool has_duration;
    bool has_delta;
    bool has_id;
    bool has_local_id;
    bool has_bind_id;
    bool flows_in;
    bool flows_out;
    bool binds_to_enclosing; /* "bp": "e" */
    bool is_malformed;
    bool is_for_viewers; /* see DIALECT_KIND */
};

/* `id_text` is the event's "id" as written, if it has one. Counts an event that it cannot use as a problem. */
void import_event(struct import *import, const struct parsed_event *parsed, const GString *id_text);

#endif
