/* A Trace Event file in memory. Its events may come in any order, so all must be read before the first is given out.
 *
 *     tokens.c → document.c → draft.c → order.c → replay.c
 *     text       its shape    records   sorted    the event stream
 *                                       and paired
 *
 * A record is smaller than the shortest event's text, even with the room that sorting takes. */
#ifndef LAPSE_READ_JSON_IMPORT_H
#define LAPSE_READ_JSON_IMPORT_H

#include "tool/read/json/attributes.h"

enum record_kind {
    RECORD_NOTHING,
    RECORD_BEGIN, /* duration_ns, once paired */
    RECORD_END,
    RECORD_RANGE_START, /* id: a hash of what ends must match, and once paired the range's own */
    RECORD_RANGE_END,   /* likewise */
    RECORD_MARK,
    RECORD_COUNTER_EVENT, /* value, from a "C" event: OpenUSD's raw counters take the place of these */
    RECORD_COUNTER_SET,
    RECORD_COUNTER_ADD,
};

enum record_flag {
    RECORD_COMPLETE = 1, /* a begin from an "X" event, which has no end record */
    RECORD_EARLY = 2,    /* an end that the file does not put after a begin of the same time */
    RECORD_CROSSES = 4,  /* see DIALECT_CROSSES */
    RECORD_OPEN = 8,     /* on an end, and once paired on its begin: see DIALECT_OPEN */
    RECORD_LOST = 16,    /* likewise DIALECT_LOST */
    RECORD_CARRIED = 32, /* see DIALECT_CARRIED */
};

#define NEVER_ENDS INT64_MAX

enum { MAX_IMPORTED_IDS = LAPSE_MAX_LABELS - 1, NAMELESS = MAX_IMPORTED_IDS };

struct __attribute__((packed, aligned(4))) record {
    int64_t time_ns;
    union {
        int64_t duration_ns;
        uint64_t id;
        double value;
    };
    uint32_t label : 24; /* an end may be NAMELESS */
    uint32_t kind : 8;
    uint32_t thread : 24;
    uint32_t flags : 8;
    uint32_t attributes;
};

/* A process or a thread. It enters the model only if an event is left on it. */
struct actor {
    uint64_t key;          /* the numbers of its pid's word and of its tid's */
    const struct word *id; /* its pid or tid, as written */
    const char *name;      /* from a metadata event, or NULL */
    struct actor *process; /* NULL for a process */
    uint32_t index;
    uint32_t model_id;     /* NO_ID while it has none */
    int64_t last_begin_ns; /* of its latest "B" in the file's order */
    int64_t last_edge_ns;  /* of its latest "B" or "E" */
};

struct import {
    struct model *model;
    struct words words;
    struct attribute_store attributes;
    struct record *records;
    size_t count;
    size_t capacity;
    GPtrArray *actors;
    GHashTable *actors_by_key;
    int64_t last_range_start_ns; /* in the file's order */
    bool has_raw_counters;
    bool ties_need_order; /* the order of begins in the file says nothing of how they nest */
    const char *excess;   /* what there is too much of, or NULL */
};

void import_init(struct import *import, struct model *model);
void import_clear(struct import *import);

/* Each of these three sets `excess` at a limit, and is then harmless. */
void import_add(struct import *import, const struct record *record);
uint32_t import_label(struct import *import, const struct word *domain, struct word *name);
/* With no `tid`, the process. */
struct actor *import_actor(struct import *import, const struct word *pid, const struct word *tid);

bool import_is_within_limits(const struct import *import, const char *path, GError **error);

static inline struct actor *import_thread_of(const struct import *import, const struct record *record)
{
    return g_ptr_array_index(import->actors, record->thread);
}

/* The stages, in order. */
bool import_document(struct import *import, int descriptor, const char *path, GError **error);
/* Sorts the records by time, from 0, and pairs them. Ranges get ids from `first_id`. */
void import_order(struct import *import, uint64_t first_id);
/* Adds the processes and threads to the model. */
void import_publish(struct import *import);

#endif
