/* A trace as other viewers think of it: slices that nest strictly on their thread, async slices that may overlap,
 * instants, flows and counters. The Chrome and Perfetto exports are both written from this. */
#ifndef LAPSE_OUTPUT_EXPORT_SLICES_H
#define LAPSE_OUTPUT_EXPORT_SLICES_H

#include "tool/analyze/selected_gaps.h"

struct slice {
    uint32_t label;
    uint32_t thread; /* of this end of it */
    int64_t start_ns;
    int64_t end_ns;
    uint16_t flags;       /* an instance's. With INSTANCE_OPEN alone it has no end to write */
    const char *clipping; /* at the end: DIALECT_CLIPPED, DIALECT_RUNNING or NULL */
    uint64_t id;          /* of an async slice; 0 if it nests */
    bool is_crossing;     /* a scope that is async because it outlived the one around it */
    bool is_amended;      /* at the end: its fields are not those that its begin had */
    const char *kind;     /* for what is no instance: "span", "lock wait" and so on; or NULL */
    uint32_t track_label; /* an interval's own track, or else `label` */
    const struct attributes *attributes;
    /* The thread's CPU clock at this end of a slice that nests. Only its growth over a slice means anything. */
    int64_t clock_ns;
    bool has_clock;
};

/* Ids for viewers, which want each to be distinct, and from 1 to 2^31. The real ones are kept where they can be. */
struct slice_ids {
    int32_t *pids;   /* by process */
    int32_t *tids;   /* by thread */
    int64_t wall_ns; /* the wall clock at the slices' time 0; 0 if unknown */
};

/* The Trace Event format's letter for each `enum flow_phase`. */
#define FLOW_PHASES "stf"

/* No time is negative. `start` comes first, once the model lists every thread. */
struct slice_writer {
    void *context;
    void (*start)(void *context, const struct slice_ids *ids);
    void (*begin)(void *context, const struct slice *slice);
    void (*end)(void *context, const struct slice *slice);
    void (*instant)(void *context, const struct slice *slice);
    void (*flow)(void *context, const struct slice *slice, const struct flow_point *point);
    void (*counter)(void *context, const struct counter_sample *sample); /* its total is finite */
    const bool *stop;
    void (*gap)(void *context, const struct selected_gap *gap); /* or NULL. These come last, and may be negative */
    void (*sample)(void *context, const struct stack_sample *sample); /* or NULL */
};

/* Walks twice, since a scope is known to cross only at its end. */
bool slices_write(struct selection *selection, const struct slice_writer *writer, GError **error);

#endif
