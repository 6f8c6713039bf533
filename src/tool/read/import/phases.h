/* One event in the terms of the Trace Event format, which Perfetto's events are put in as well, and its records. */
#ifndef LAPSE_READ_IMPORT_PHASES_H
#define LAPSE_READ_IMPORT_PHASES_H

#include "tool/read/import/import.h"

/* One of an event's `flow_ids` or `terminating_flow_ids` in a Perfetto trace. */
struct flow_link {
    uint64_t id;
    bool is_last;
};

/* A string that the event lacks is NULL. Its fields are the import's pending ones. */
struct parsed_event {
    int64_t time_ns;
    int64_t duration_ns;
    int64_t cpu_time_ns; /* "tts" and "tdur": the same two, on the thread's CPU clock */
    int64_t cpu_duration_ns;
    uint64_t id;      /* a hash of "id", or of what is in "id2" */
    uint64_t scope;   /* a hash of "scope" */
    uint64_t bind_id; /* a hash of it */
    double delta;
    struct interned *name;
    const struct interned *category;
    const struct interned *domain;
    const struct interned *pid;
    const struct interned *tid;
    const char *id_text; /* "id" as written, on a counter event that has one */
    const char *file;    /* from model_text() */
    const struct flow_link *links;
    uint32_t link_count;
    uint32_t line;
    uint32_t color;
    uint32_t flags; /* of its record */
    char phase;
    bool has_keys;
    bool has_time;
    bool has_duration;
    bool has_cpu_time;
    bool has_cpu_duration;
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

/* It may change the event. Counts an event that it cannot use as a problem. */
void import_event(struct import *import, struct parsed_event *parsed);

#endif
