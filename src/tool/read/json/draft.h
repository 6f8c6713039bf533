/* One event object, gathered key by key, since keys come in any order, and then turned into records. */
#ifndef LAPSE_READ_JSON_DRAFT_H
#define LAPSE_READ_JSON_DRAFT_H

#include "tool/read/json/import.h"

/* A word that the event lacks is NULL. Its fields are the draft of the import's attribute store. */
struct draft {
    int64_t time_ns;
    int64_t duration_ns;
    uint64_t id;    /* a hash of "id", or of what is in "id2" */
    uint64_t scope; /* a hash of "scope" */
    double delta;
    struct word *name;
    const struct word *category;
    const struct word *domain;
    const struct word *pid;
    const struct word *tid;
    uint32_t color;
    uint32_t flags; /* of its record */
    char phase;
    bool has_keys;
    bool has_time;
    bool has_duration;
    bool has_delta;
    bool has_id;
    bool has_local_id;
    bool is_malformed;
    bool is_decoration;
};

/* `id_text` is the event's "id" as written, if it has one. Counts an event that it cannot use as a problem. */
void draft_commit(struct import *import, const struct draft *draft, const GString *id_text);

#endif
