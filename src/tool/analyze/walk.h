/* One pass over a trace that pairs begins with ends, works out nesting and self time, keeps counter totals and span
 * fields, and applies the filters. Every view and export is a visitor of it, so they all agree on what a figure means.
 *
 * Calls come in the order of read/event.h. Memory follows what is open, never the number of events. */
#ifndef LAPSE_ANALYZE_WALK_H
#define LAPSE_ANALYZE_WALK_H

#include "format/compiler.h"
#include "tool/analyze/distribution.h"
#include "tool/analyze/filter.h"
#include "tool/analyze/usage.h"
#include "tool/read/keys.h"
#include "tool/read/trace.h"

enum instance_kind { INSTANCE_SCOPE, INSTANCE_TURN, INSTANCE_RANGE, INSTANCE_INTERVAL };

enum instance_flag {
    INSTANCE_OPEN = 1,      /* it never ended: `end_ns` is when it was abandoned, or its process's last sign of life */
    INSTANCE_LOST = 2,      /* its end was lost: count it nowhere. `end_ns` is its thread's last event before the gap */
    INSTANCE_CLIPPED = 4,   /* the time window cut it, or it is a scope across a gap (read/gaps.h) */
    INSTANCE_RECURSIVE = 8, /* it began inside a scope of the same name, on the same thread */
    INSTANCE_CROSSING = 16, /* it outlived the scope that it began in */
    INSTANCE_ABANDONED = 32,     /* with INSTANCE_OPEN: its thread went on without it, or exited */
    INSTANCE_RUNNING = 64,       /* with INSTANCE_CLIPPED: it was still open at the window's end */
    INSTANCE_HAS_USAGE = 128,    /* at the end: its thread was read throughout, so instance_usage() may be called */
    INSTANCE_CPU_ONLY = 256,     /* with that: why it waited is unknown, and all such time is under USAGE_BLOCKED */
    INSTANCE_IS_CHARGED = 512,   /* `charged` is set */
    INSTANCE_HOLDS_PAUSE = 1024, /* at the end of a range or an interval, which a pause does not clip */
    INSTANCE_HIDDEN = 0x8000,    /* it fails the filters, and is visited only because of `shows_hidden` */
};

/* A scope, a span's turn, a range or an interval. Only the first two nest. */
struct instance {
    int64_t start_ns;
    int64_t end_ns;  /* at the end */
    int64_t self_ns; /* at the end: the time for which it was seen to be the innermost scope; a range's whole length */
    /* At the end: what it adds to its name's total. That is its length, or 0 inside a scope of the same name. One that
     * is open or lost has no length, and adds that of the scopes of its name that ended inside it. */
    int64_t total_ns;
    uint32_t label;
    uint32_t name;
    uint32_t thread;     /* where it began */
    uint32_t end_thread; /* at the end */
    uint32_t depth;      /* the scopes, of those that pass the filters, that were open on the thread when it began */
    uint16_t kind;
    uint16_t flags;
    uint64_t id; /* a turn's span, a range's id, or an interval's track label (NO_ID for the thread's own) */
    /* The innermost enclosing scope that passes the filters and is still open, or NULL; always NULL at a range's end.
     * An instance moves in memory between calls, so keep no pointer to one. */
    struct instance *parent;
    const struct attributes *attributes; /* or NULL. At the end it includes amendments; a turn has its span's */
    uint64_t user[2];                    /* the visitor's own, zero at the begin, and kept until the end */
    const struct usage *charged;         /* by `enum usage_extent`. Use instance_usage() */
};

/* A scope's name, length and self time. */
struct scope_times {
    int64_t length_ns;
    int64_t self_ns;
    uint32_t name;
};

/* A mark, or where and when anything else happened. */
struct point {
    int64_t time_ns;
    uint32_t label;
    uint32_t name;
    uint32_t thread;
    struct instance *scope; /* the innermost open scope that passes the filters, or NULL */
    const struct attributes *attributes;
};

static inline bool instance_nests(const struct instance *instance)
{
    return instance->kind <= INSTANCE_TURN;
}

/* At the end: whether its length is known, so that it counts in the statistics. */
static inline bool instance_has_ended(const struct instance *instance)
{
    return !(instance->flags & (INSTANCE_OPEN | INSTANCE_LOST));
}

/* Only during the visitor's `end`, and with INSTANCE_HAS_USAGE. */
static inline struct usage instance_usage(const struct instance *instance, enum usage_extent extent)
{
    int64_t length_ns = extent == USAGE_WHOLE  ? instance->end_ns - instance->start_ns
                        : extent == USAGE_SELF ? instance->self_ns
                                               : instance->total_ns;
    if (G_LIKELY(!(instance->flags & INSTANCE_IS_CHARGED)))
        return (struct usage){ .of[USAGE_CPU] = length_ns };
    return usage_fitted(instance->charged[extent], length_ns);
}

/* The label of an interval's own track; NO_ID for any other instance. */
static inline uint32_t instance_track(const struct instance *instance)
{
    return instance->kind == INSTANCE_INTERVAL ? (uint32_t)instance->id : NO_ID;
}

static inline struct point instance_start(const struct instance *instance)
{
    return (struct point){ instance->start_ns,  instance->label, instance->name, instance->thread, NULL,
                           instance->attributes };
}

struct counter_sample {
    struct point at;
    double amount; /* the value set, or the delta */
    double total;  /* the counter's value in its process, after this */
    bool is_delta;
    /* It is no sample, and only `total` is set: that of changes which were not read, or precede the window. */
    bool is_restated;
};

/* A span's whole life. Its turns are instances. */
struct span_life {
    struct point created;
    int64_t closed_ns;
    int64_t busy_ns; /* the time for which it was entered on at least one thread */
    int64_t idle_ns; /* and for which it was not, leaving out gaps */
    uint64_t turns;
    uint64_t id;
    uint64_t parent;
    uint64_t serial; /* the selection's, at its first event; likewise for a lock time and a flow */
    bool is_open;
    bool is_clipped;
    bool is_hidden; /* as INSTANCE_HIDDEN */
};

enum lock_phase { LOCK_WAIT, LOCK_FAILED_WAIT, LOCK_HOLD };

/* From an acquire start to its success or failure, or from a success to the release. */
struct lock_time {
    struct point start; /* the label is the lock's name */
    int64_t end_ns;
    uint64_t id;
    uint64_t serial;
    enum lock_phase phase;
    bool is_open;
    bool is_hidden;  /* as INSTANCE_HIDDEN */
    bool is_running; /* it went on past the window's end */
    bool is_clipped; /* by the window, or it lies across a gap. If its end may be in the gap, it ends where that starts
                      */
};

/* A time in which one thread waited for a lock that another held. Filters choose it by its wait. */
struct contention {
    struct point wait; /* where the wait began */
    uint32_t holder;   /* a thread */
    int64_t start_ns;
    int64_t end_ns;
    bool is_hidden; /* as INSTANCE_HIDDEN */
};

/* What a sampler found a thread running. */
struct stack_sample {
    int64_t time_ns;
    int64_t cpu_ns;  /* the CPU time that it stands for */
    uint32_t weight; /* how many samples it counts as */
    uint32_t stack;  /* this and the next are ids in the model's `call_stacks` */
    uint32_t sampler;
    uint32_t thread;
    struct instance *scope; /* the innermost open scope that passes the filters, or NULL */
};

struct resource_name {
    struct point at;
    uint32_t nvtx_type;
    uint64_t id;
    bool released;
};

/* A flow from its start to its end. It passes the filters, with all its points, if its start does. */
struct flow_life {
    struct point start;
    int64_t end_ns; /* the end of the trace, if it is open */
    uint64_t id;
    uint64_t serial;
    uint32_t end_thread; /* that of its last point, if it did not end */
    bool is_open;
    bool is_clipped;
};

/* In the order of EVENT_FLOW_START and the two after it. */
enum flow_phase { FLOW_START, FLOW_STEP, FLOW_END };

struct flow_point {
    struct point at; /* with the flow's label, and the point's own attributes */
    uint64_t id;
    const char *category; /* the flow's, or NULL */
    enum flow_phase phase;
    bool is_clipped;       /* it stands at the window's edge for a start or an end beyond it */
    bool is_in_next_scope; /* it belongs to the next scope that begins on its thread, rather than to `at.scope` */
};

/* An event of any kind, in the one shape that the exports can write without knowing the kind. */
struct generic_event {
    const char *kind; /* such as "span" or "lock wait" */
    struct point at;
    int64_t end_ns;
    bool is_instant; /* it has no end */
    bool is_open;
    bool is_clipped;
};

/* What every output calls each kind. */
static inline const char *instance_kind_name(enum instance_kind kind)
{
    return (const char *const[]){ "scope", "turn", "range", "interval" }[kind];
}

static inline const char *lock_phase_name(enum lock_phase phase)
{
    return (const char *const[]){ "lock wait", "failed lock wait", "lock hold" }[phase];
}

static inline const char *flow_phase_name(enum flow_phase phase)
{
    return (const char *const[]){ "flow start", "flow step", "flow end" }[phase];
}

/* Any callback may be NULL. Every begin gets exactly one end, open and lost instances included, innermost first. An
 * interval's follow one another at once. */
struct visitor {
    void *context;
    void (*begin)(void *context, struct instance *instance);
    void (*end)(void *context, struct instance *instance);
    /* For a visitor with no `begin` that needs only these figures: some scopes that have ended, and are not recursive,
     * may then come here in bulk, and not to `end`. They keep their order. With `has_usage`, all their time is CPU. */
    void (*end_many)(void *context, const struct scope_times *scopes, size_t count, bool has_usage);
    void (*mark)(void *context, const struct point *mark);
    void (*counter)(void *context, const struct counter_sample *sample);
    void (*span)(void *context, const struct span_life *span);
    void (*lock)(void *context, const struct lock_time *lock);
    void (*wait_begin)(void *context, const struct point *wait); /* whatever the filters; `lock` may tell its end */
    void (*contention)(void *context, const struct contention *contention); /* as the wait or the hold ends */
    void (*sample)(void *context, const struct stack_sample *sample);
    void (*resource)(void *context, const struct resource_name *resource);
    /* What a reading found within the window, in the form that gives the same figures if it is read again. */
    void (*reading)(void *context, uint32_t thread, int64_t time_ns, const struct reading *reading);
    void (*stall)(void *context, uint32_t thread, int64_t start_ns, int64_t end_ns);
    /* Either of these two costs a further pass. A thread's points come in order, but a flow's need not. */
    void (*flow)(void *context, const struct flow_life *flow);
    void (*flow_point)(void *context, const struct flow_point *point);
    /* Spans and lock times if they have no callback above, records from a later release, and any new kind. */
    void (*other)(void *context, const struct generic_event *event);
    const bool *stop;        /* if not NULL, the walk ends after the batch in which this turns true */
    bool ignores_attributes; /* saves the cost of keeping them: an instance's may then be NULL */
    bool reads_from_start;   /* checkpoints omit locks, resources and flows, so a window may otherwise miss some */
    bool shows_hidden;       /* also visits the scopes, spans, locks, samples and stalls that only the window passes */
};

/* What to walk. */
struct selection {
    struct trace *trace;
    struct filter filter;
    bool subtracts_overhead;           /* takes each call's cost out of `self_ns` and `end_ns`; never below zero */
    bool ignores_samples;              /* no visitor gets any */
    void (*progress)(double fraction); /* or NULL; called now and then, and with 1 at the end */
    uint64_t matched;                  /* out: the events that passed the filters in the last walk */
    uint64_t seen;                     /* out: and all those that it read */
    struct distribution stalls;        /* out: of the threads and the window that pass the filters */
    struct crowding crowding;          /* out: likewise */
    bool is_walked;                    /* out: the last walk read to the end */
    bool has_flows;                    /* out: it read a point of a flow */
    const char *title;                 /* what messages call the trace; may be NULL outside the program */
    struct prepared_filters *prepared; /* from selection_prepare(); may be NULL if no filter needs that */
    /* Out, if the filter chooses calls: the number of the event that the walk is at. It is the same in each pass. */
    uint64_t serial;
};

static inline bool selection_has_samples(const struct selection *selection)
{
    return !selection->ignores_samples && model_is_sampled(trace_model(selection->trace));
}

/* Afterwards the model's `problems` are complete: the walk adds open scopes, misordered lock steps and unknown flows.
 * Returns false only with `error` set. After an error or a stop, whatever was open ends as lost. */
bool walk(struct selection *selection, const struct visitor *visitor, GError **error);

#endif
