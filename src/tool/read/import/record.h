/* An imported event, in the form in which it is sorted and paired. */
#ifndef LAPSE_READ_IMPORT_RECORD_H
#define LAPSE_READ_IMPORT_RECORD_H

#include "format/format.h"

#include <glib.h>
#include <stdbool.h>

enum record_kind {
    RECORD_BEGIN, /* duration_ns, once paired */
    RECORD_END,
    RECORD_RANGE_START, /* id, once paired */
    RECORD_RANGE_END,   /* likewise */
    RECORD_MARK,
    RECORD_COUNTER_EVENT, /* value, from a "C" event: OpenUSD's raw counters take the place of these */
    RECORD_COUNTER_SET,
    RECORD_COUNTER_ADD,
    RECORD_FLOW_START, /* duration_ns is what its `reach_ns` will be; once paired, id */
    RECORD_FLOW_STEP,
    RECORD_FLOW_END,
};

enum record_flag {
    RECORD_COMPLETE = 1,        /* a begin from an "X" event, which has no end record */
    RECORD_EARLY = 2,           /* an end that the file does not put after a begin of the same time */
    RECORD_CROSSES = 4,         /* a scope that need not nest with its neighbours: see DIALECT_CROSSES */
    RECORD_OPEN = 8,            /* on an end, and once paired on its begin: see DIALECT_OPEN */
    RECORD_LOST = 16,           /* likewise DIALECT_LOST */
    RECORD_CARRIED = 32,        /* see DIALECT_CARRIED */
    RECORD_BOUND = 64,          /* a flow's point that comes from a "bind_id" */
    RECORD_IN_NEXT_SCOPE = 128, /* an "f" event with no "bp" */
    RECORD_LINKED = 256,        /* one of Perfetto's `flow_ids`: the first starts the flow, and the last ends it */
    RECORD_OPTIONAL = 512,      /* an end that is written whether or not its flow or range started */
    RECORD_OF_TRACK = 1024,     /* a range's edge whose id is a track's. An end then closes the innermost range */
    RECORD_CLIPPED = 2048,      /* as RECORD_OPEN: see DIALECT_CLIPPED */
    RECORD_RUNNING = 4096,      /* likewise DIALECT_RUNNING */
    RECORD_HAS_CPU = 8192,      /* see `cpu_ns` */
};

#define NEVER_ENDS INT64_MAX

enum { MAX_IMPORTED_IDS = LAPSE_MAX_LABELS - 1, NAMELESS = MAX_IMPORTED_IDS };

/* Its packed attributes follow it in memory. */
struct imported_record {
    int64_t time_ns;
    union {
        uint64_t group;   /* before pairing: what the records that may pair have in common */
        int64_t reach_ns; /* afterwards: of records of one time, those that reach further come first */
    };
    uint64_t serial; /* its place in the file */
    union {
        int64_t duration_ns;
        uint64_t id;
        double value;
    };
    int64_t cpu_ns; /* of a scope's edge, its thread's CPU clock; of a whole scope, how far that moved */
    uint32_t label; /* an end may be NAMELESS */
    uint32_t thread;
    uint32_t attribute_bytes;
    uint16_t kind;
    uint16_t flags;
};

static inline const uint8_t *record_attributes(const struct imported_record *record)
{
    return (const uint8_t *)(record + 1);
}

/* With its attributes, for g_free(). */
static inline struct imported_record *record_copy(const struct imported_record *record)
{
    return g_memdup2(record, sizeof *record + record->attribute_bytes);
}

static inline bool is_flow_point(const struct imported_record *record)
{
    return record->kind >= RECORD_FLOW_START;
}

#endif
