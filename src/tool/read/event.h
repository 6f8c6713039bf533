/* The one event stream that every reader yields.
 *
 * A thread's events come in time order. Scopes and marks promise no more, so that a reader can run through one thread
 * at full speed. Span turns and every kind from EVENT_COUNTER_SET on are *shared*: within a process, those come in
 * time order across threads as well. */
#ifndef LAPSE_READ_EVENT_H
#define LAPSE_READ_EVENT_H

#include "format/format.h"
#include "tool/read/model.h"

struct attributes {
    const char *category; /* from model_text(): its name, or its number in decimal; NULL if none */
    uint32_t color;       /* ARGB, never with alpha 0; 0 if none */
    uint32_t field_count;
    const struct lapse_field *fields; /* keys are from model_text(); strings are terminated, with `string_bytes` set */
};

/* What a thread has used since its last reading. */
struct reading {
    int64_t gap_ns; /* since the thread's last event. Its waits lie in there, as far as they fit */
    int64_t blocked_ns;
    int64_t preempted_ns;
    int64_t page_faults;
    int64_t held_ns; /* how long taking it held the thread, from this moment on */
    int64_t cpu_ns;  /* these two are the kernel's totals for the thread, or 0 if not given */
    int64_t queued_ns;
    enum lapse_reading_form form;
};

enum event_kind {
    EVENT_BEGIN,      /* label; id is the span whose turn this is, or 0 */
    EVENT_END,        /* position */
    EVENT_ABANDON,    /* position: that scope never ends, and counts as open */
    EVENT_DISCARD,    /* position: that scope's end was lost, and is already counted as a problem */
    EVENT_AMEND,      /* position, attributes */
    EVENT_MARK,       /* label */
    EVENT_STALL,      /* duration_ns, up to this moment */
    EVENT_SAMPLE,     /* sampler; id is its call stack, and position its weight. It may follow its thread's end */
    EVENT_USAGE,      /* reading. It comes just before the event that ends its gap */
    EVENT_THREAD_END, /* the thread has no more events; what it has open never ends */
    EVENT_SCOPES,     /* edges, and their count in `position`: stands for that many begins and ends */

    EVENT_COUNTER_SET,   /* label, value */
    EVENT_COUNTER_ADD,   /* label, value */
    EVENT_RANGE_START,   /* label, id */
    EVENT_RANGE_END,     /* attributes, and the id of an open range: the reader has counted and withheld any other */
    EVENT_RANGE_DISCARD, /* id: as EVENT_DISCARD */
    EVENT_INTERVAL,   /* label, duration_ns; id is the track's label, or NO_ID. `time_ns` is its start, out of order */
    EVENT_SPAN_NEW,   /* label, id, parent (or 0) */
    EVENT_SPAN_AMEND, /* id, attributes. This and the next may name a span that was never seen */
    EVENT_SPAN_CLOSE, /* id */
    EVENT_LOCK,       /* label, id; position is an `enum lapse_lock_step` */
    EVENT_RESOURCE,   /* label, id as the program gave it; position is the NVTX resource type */
    EVENT_FLOW_START, /* label, id. A flow's id is the same in every process, so its points may come in any order */
    EVENT_FLOW_STEP,  /* id */
    EVENT_FLOW_END,   /* id */
    /* A record of a kind that this release doesn't know. The label is the kind's name, and the fields begin with its
     * values, under the names that the trace declares. */
    EVENT_UNKNOWN,
};

enum event_flag {
    /* From a checkpoint. A begin, start or new span then has its true, earlier time, out of order, and a begin has
     * its age in `duration_ns`. A counter event corrects the total for events that were not read: it is no sample, and
     * belongs to no scope. A span's close or a range's discard says that the true end was lost, and has the time at
     * which it was last seen open. */
    EVENT_RESTATED = 1,
    EVENT_RELEASED = 2,    /* on EVENT_RESOURCE */
    EVENT_PLACEHOLDER = 4, /* on EVENT_BEGIN: a scope that a checkpoint left out. It will be discarded, not ended */
    EVENT_EXCUSED = 8,     /* on EVENT_LOCK in a trace that tells no pauses: the step before it may have been in one */
    EVENT_IN_NEXT_SCOPE = 16, /* on an imported EVENT_FLOW_END: it belongs to the next scope to begin on its thread */
    /* On an end, or an interval, in an export: a window had cut it; and perhaps, it was still open at the window's end.
     */
    EVENT_CLIPPED = 32,
    EVENT_RUNNING = 64,
    /* These three are seen only inside the native reader: see native/deferred/collect.h. */
    EVENT_HALF = 0x2000,
    EVENT_DEFERRED = 0x4000,
    EVENT_PARENTS_FIRST = 0x8000,
};

/* An EVENT_BEGIN with nothing but a label, or an EVENT_END at position 0. */
struct scope_edge {
    uint32_t offset_ns; /* from the time of its EVENT_SCOPES */
    uint32_t label;     /* NO_ID for an end */
};

struct event {
    int64_t time_ns; /* from the start of the trace. Only an interval's can be negative */
    uint16_t kind;
    uint16_t flags;
    uint32_t label;
    uint32_t thread;
    uint32_t position; /* in the thread's stack of open scopes, from the top; always one that exists */
    uint64_t id;       /* of a range, span or lock: not 0, and distinct across the whole trace while it is alive */
    union {
        double value;
        int64_t duration_ns;
        uint64_t parent;
        uint32_t sampler;
        const struct reading *reading;  /* valid until the next batch is read */
        const struct scope_edge *edges; /* valid until the next batch is read */
    };
    const struct attributes *attributes; /* or NULL. Valid until the next batch is read */
};

/* One of the begins and ends that an EVENT_SCOPES stands for. */
static inline struct event event_of_edge(const struct event *scopes, uint32_t index)
{
    const struct scope_edge *edge = &scopes->edges[index];
    return (struct event){ scopes->time_ns + edge->offset_ns, edge->label == NO_ID ? EVENT_END : EVENT_BEGIN,
                           .label = edge->label == NO_ID ? 0 : edge->label, .thread = scopes->thread };
}

#endif
