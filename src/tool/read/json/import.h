/* A Trace Event file in memory. Its events may come in any order, so all must be read before the first is given out.
 *
 *     tokens.c → document.c → phases.c → order.c, flows.c  → replay.c
 *     text       its shape    records    sorted and paired   the event stream
 *
 * A record is kept small, so that a file takes less memory than its own size, even while it is sorted. */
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
    /* For these, `attributes` is an index into `flow_points`, and `duration_ns` only orders them among ties. */
    RECORD_FLOW_START,
    RECORD_FLOW_STEP,
    RECORD_FLOW_END,
};

enum record_flag {
    RECORD_COMPLETE = 1,        /* a begin from an "X" event, which has no end record */
    RECORD_EARLY = 2,           /* an end that the file does not put after a begin of the same time */
    RECORD_CROSSES = 4,         /* see DIALECT_CROSSES */
    RECORD_OPEN = 8,            /* on an end, and once paired on its begin: see DIALECT_OPEN */
    RECORD_LOST = 16,           /* likewise DIALECT_LOST */
    RECORD_CARRIED = 32,        /* see DIALECT_CARRIED */
    RECORD_BOUND = 64,          /* a flow's point that comes from a "bind_id" */
    RECORD_IN_NEXT_SCOPE = 128, /* an "f" event with no "bp" */
};

#define NEVER_ENDS INT64_MAX

enum { MAX_IMPORTED_IDS = LAPSE_MAX_LABELS - 1, NAMELESS = MAX_IMPORTED_IDS };

struct __attribute__((packed, aligned(4))) imported_record {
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

struct imported_flow_point {
    uint64_t id; /* a hash of what its points must match, and once paired the flow's own */
    uint32_t attributes;
};

static inline bool is_flow_point(const struct imported_record *record)
{
    return record->kind >= RECORD_FLOW_START;
}

/* A process or a thread. It is added to the model only if it has an event. */
struct imported_task {
    uint64_t key;                  /* the numbers of its pid's string and of its tid's */
    const struct interned *id;     /* its pid or tid, as written */
    const char *name;              /* from a metadata event, or NULL */
    struct imported_task *process; /* NULL for a process */
    uint32_t index;
    uint32_t model_id;     /* NO_ID while it has none */
    int64_t last_begin_ns; /* of its latest "B" in the file's order */
    int64_t last_edge_ns;  /* of its latest "B" or "E" */
};

struct import {
    struct model *model;
    struct string_table strings;
    struct attribute_store attributes;
    struct imported_record *records;
    size_t count;
    size_t capacity;
    GArray *flow_points;
    GPtrArray *tasks;
    GHashTable *tasks_by_key;
    int64_t last_range_start_ns; /* in the file's order */
    bool has_raw_counters;
    bool ties_need_order; /* the file's order of begins at one time may not be how they nest */
    const char *excess;   /* what there is too much of, or NULL */
};

void import_init(struct import *import, struct model *model);
void import_clear(struct import *import);

/* Each of these three sets `excess` at a limit, and is then harmless. */
void import_add(struct import *import, const struct imported_record *record);
uint32_t import_label(struct import *import, const struct interned *domain, struct interned *name);
/* With no `tid`, the process. */
struct imported_task *import_task(struct import *import, const struct interned *pid, const struct interned *tid);

bool import_is_within_limits(const struct import *import, const char *path, GError **error);

static inline struct imported_task *import_thread_of(const struct import *import, const struct imported_record *record)
{
    return g_ptr_array_index(import->tasks, record->thread);
}

/* Keeps `point`, and makes `record` refer to it. */
void import_add_flow_point(struct import *import, struct imported_record *record, struct imported_flow_point point);

static inline struct imported_flow_point *import_flow_point(const struct import *import,
                                                            const struct imported_record *record)
{
    return &g_array_index(import->flow_points, struct imported_flow_point, record->attributes);
}

/* The index in `open` of the innermost begin with the end's name, or -1. Writers reuse ids, so the end's own thread
 * comes first, and then its process. */
int import_find_begin(const struct import *import, const GPtrArray *open, const struct imported_record *end);

/* The stages, in order. */
bool import_document(struct import *import, int descriptor, const char *path, GError **error);
/* Sorts the records by time, from 0, and pairs them. Ranges get ids from `first_id`. */
void import_order(struct import *import, uint64_t first_id);
/* The part of that which pairs flows. It may add records, out of order. */
void import_pair_flows(struct import *import);
/* Adds the processes and threads to the model. */
void import_publish(struct import *import);

#endif
