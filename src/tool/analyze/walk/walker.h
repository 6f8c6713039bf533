/* The state of a walk, shared by the files that each follow one kind of event. Only they include this.
 *
 * Under a time window, whatever begins before it is held back, since it may also end before it. It is shown, as
 * clipped, once it is known to reach the window. */
#ifndef LAPSE_ANALYZE_WALK_WALKER_H
#define LAPSE_ANALYZE_WALK_WALKER_H

#include "tool/analyze/filters/prepared.h"
#include "tool/read/attributes.h"
#include "tool/read/id_table.h"
#include "tool/read/keys.h"
#include "tool/read/ranks.h"

struct label_facts {
    uint32_t name;
    bool passes;    /* the name and domain filters */
    bool is_inside; /* it matches the `inside` filter */
};

struct scope_frame;
struct tracked_span;

/* usage.c */
struct thread_usage {
    struct usage sums;        /* of all that has been charged in the window */
    int64_t read_ns;          /* the time of the last reading */
    int64_t covered_ns;       /* how much of the window readings have covered */
    int64_t first_ns;         /* and from when */
    int64_t held_ns;          /* how long that held the thread */
    int64_t gap_preempted_ns; /* what it found in its gap */
    int64_t cpu_ns;           /* these two are the kernel's totals by then; 0 if unknown */
    int64_t queued_ns;
    double faults_per_ns; /* its rate, if it came among short gaps */
    uint32_t breaks;      /* counts the stretches that no reading covers */
    uint16_t flags;       /* for a new instance: INSTANCE_HAS_USAGE while the thread is being read */
};

struct walked_thread {
    struct scope_frame *frames; /* the stack of open scopes. The first is a sentinel; NULL until a scope begins */
    struct scope_frame *top;
    struct scope_frame **chains; /* a hash table of `capacity` chains: the outermost shown frame of each name */
    struct instance *visible;    /* the innermost shown frame */
    int64_t cursor_ns;           /* self time has been charged up to here */
    double owed_ns;              /* the fraction of a nanosecond of overhead that is still to subtract */
    uint32_t capacity;           /* a power of two */
    struct ranks ranks;          /* of the indexed frames, after the sentinel */
    uint32_t holes;
    uint32_t shown_count;
    uint32_t inside_count; /* open scopes that match the `inside` filter */
    uint32_t process;
    bool passes;
    bool process_passes;
    bool has_reached_window;
    const struct gap_list *pauses; /* its process's, in the model */
    const struct gap_list *losses; /* its own */
    struct thread_usage usage;
};

struct walker {
    struct selection *selection;
    struct visitor visitor;
    struct model *model;
    int64_t from_ns;
    int64_t to_ns;
    bool is_plain; /* no filter and no subtraction */
    bool keeps_attributes;
    bool is_cut_off; /* by an error or a stop */
    struct label_facts *labels;
    struct walked_thread *threads;
    uint32_t label_count;
    uint32_t thread_count;
    struct verdicts *verdicts; /* NULL unless the filter chooses calls, and they have been judged */
    GHashTable *categories;    /* from an interned text to 1 if it fails the filter, or 2 if it passes */
    GArray *function_names;    /* samples.c's: whether each sampled function matches --name */
    struct id_table ranges;
    GHashTable *spans;
    GHashTable *counters;
    GHashTable *locks;
    GHashTable *lock_parties;
    GHashTable *flows;       /* outlives the pass */
    bool has_unpaired_flows; /* a step or an end was read with no start known */
};

/* Catches up with the labels and threads that the reader has added to the model. */
void walker_learn_definitions(struct walker *walker);

/* Whether --where and --longer-than, if given, chose the event that the walk is at. */
static inline bool walker_has_chosen(const struct walker *walker)
{
    return !walker->verdicts || verdicts_has_chosen(walker->verdicts, walker->selection->serial);
}

bool walker_passes_filters(struct walker *walker, const struct event *event, const struct attributes *attributes);

/* Whether the event, which the walk is at, passes every filter but the window. */
static inline bool walker_wants(struct walker *walker, const struct event *event, const struct attributes *attributes)
{
    return walker->is_plain || walker_passes_filters(walker, event, attributes);
}

/* The end time for what the thread left open: its process's last sign of life. */
int64_t walker_last_ns(const struct walker *walker, uint32_t thread);

/* Whether an event may lack the one before it through no fault of the program's. */
static inline bool walker_has_lost_events(const struct walker *walker)
{
    const uint64_t *problems = walker->model->problems;
    return problems[PROBLEM_DROPPED_EVENTS] || problems[PROBLEM_OVERWRITTEN_EVENTS] || problems[PROBLEM_DAMAGED_BLOCKS];
}

static inline const struct process *walker_process(const struct walker *walker, uint32_t thread)
{
    return model_process(walker->model, walker->threads[thread].process);
}

/* Where the time from `time_ns` on first meets a gap in the thread's own events, or INT64_MAX. */
static inline int64_t thread_next_gap_ns(const struct walked_thread *thread, int64_t time_ns)
{
    int64_t pause_ns = gaps_next_ns(thread->pauses, time_ns), loss_ns = gaps_next_ns(thread->losses, time_ns);
    return MIN(pause_ns, loss_ns);
}

/* The same for the events of any thread of a process. */
static inline int64_t process_next_gap_ns(const struct process *process, int64_t time_ns)
{
    int64_t pause_ns = gaps_next_ns(&process->pauses, time_ns), loss_ns = gaps_next_ns(&process->losses, time_ns);
    return MIN(pause_ns, loss_ns);
}

/* Whether a range or a span that has no end may have had one before the window's end, in a loss of any thread. A ring
 * tells what ended in the events that it overwrote. */
static inline bool may_have_lost_end(const struct walker *walker, uint32_t thread, int64_t start_ns)
{
    const struct process *process = walker_process(walker, thread);
    struct gap first = gaps_after(&process->losses, start_ns);
    bool is_overwritten = process->ring_bytes && first.start_ns == INT64_MIN;
    return gaps_meet(&process->losses, is_overwritten ? first.end_ns : start_ns, walker->to_ns);
}

/* The flags that an export's end or interval gives to its instance. */
static inline uint16_t flags_of_end(const struct event *event)
{
    return (event->flags & EVENT_CLIPPED ? INSTANCE_CLIPPED : 0) |
           (event->flags & EVENT_RUNNING ? INSTANCE_RUNNING : 0);
}

static inline void walker_visit_other(const struct walker *walker, struct generic_event event)
{
    if (walker->visitor.other)
        walker->visitor.other(walker->visitor.context, &event);
}

static inline bool window_holds(const struct walker *walker, int64_t time_ns)
{
    return time_ns >= walker->from_ns && time_ns < walker->to_ns;
}

static inline bool window_meets(const struct walker *walker, int64_t start_ns, int64_t end_ns)
{
    return start_ns < walker->to_ns && (start_ns >= walker->from_ns || end_ns > walker->from_ns);
}

static inline int64_t window_clamp(const struct walker *walker, int64_t time_ns)
{
    return CLAMP(time_ns, walker->from_ns, walker->to_ns);
}

/* The flags of an instance that ends at `time_ns`. Past the window it is only clipped, however it ended. */
static inline uint16_t window_ending(const struct walker *walker, int64_t time_ns, uint16_t flags)
{
    return time_ns > walker->to_ns ? INSTANCE_CLIPPED | INSTANCE_RUNNING : flags;
}

static inline struct point walker_point(const struct walker *walker, const struct event *event)
{
    return (struct point){ event->time_ns,
                           event->label,
                           walker->labels[event->label].name,
                           event->thread,
                           walker->threads[event->thread].visible,
                           event->attributes };
}

/* scopes.c */
void walk_scopes_follow_run(struct walker *walker, const struct event *run);
void walk_scopes_reach(struct walker *walker, struct walked_thread *thread, int64_t time_ns, bool is_ending);
void walk_scopes_begin(struct walker *walker, const struct event *event);
void walk_scopes_end(struct walker *walker, uint32_t thread, uint32_t position, int64_t time_ns, uint16_t flags);
void walk_scopes_amend(struct walker *walker, const struct event *event);
void walk_scopes_stall(struct walker *walker, const struct event *event);
void walk_scopes_finish(struct walker *walker, uint32_t thread, int64_t time_ns, uint16_t flags);

/* crowding.c, once every thread is finished */
struct crowding walk_crowding(const struct walker *walker);

/* usage.c. The two that close give an instance its usage, in `charged`; a frame must have an account. */
void walk_usage_follow(struct walker *walker, const struct event *event);
void walk_usage_stall(struct walker *walker, struct walked_thread *thread, int64_t start_ns, int64_t end_ns);
void walk_usage_forget(struct walked_thread *thread); /* that of all that is open */
/* For the time from a thread's last event to its end. Returns true if it has filled in a `last` reading to follow. */
bool walk_usage_finish(const struct walker *walker, uint32_t thread, int64_t time_ns, struct reading *last);
void walk_usage_close(struct walked_thread *thread, struct scope_frame *frame, int64_t time_ns,
                      struct usage charged[USAGE_EXTENTS]);
void walk_usage_close_range(const struct walked_thread *thread, const struct thread_usage *at_start,
                            struct instance *range, struct usage charged[USAGE_EXTENTS]);

/* ranges.c */
void walk_ranges_start(struct walker *walker, const struct event *event);
void walk_ranges_end(struct walker *walker, const struct event *event, uint16_t flags);
void walk_ranges_interval(struct walker *walker, const struct event *event);
void walk_ranges_finish(struct walker *walker);

/* spans.c. A span that walk_spans_enter() returns stays valid until walk_spans_exit(). It returns NULL for one never
 * seen. */
void walk_spans_create(struct walker *walker, const struct event *event);
void walk_spans_amend(struct walker *walker, struct tracked_span *span, const struct attributes *more);
struct tracked_span *walk_spans_enter(struct walker *walker, const struct event *event);
const struct attributes *walk_spans_attributes(const struct tracked_span *span);
void walk_spans_exit(struct walker *walker, struct tracked_span *span, int64_t entered_ns, int64_t time_ns);
void walk_spans_close(struct walker *walker, const struct event *event);
void walk_spans_finish(struct walker *walker);

/* samples.c */
void walk_samples_visit(struct walker *walker, const struct event *event);

/* counters.c */
void walk_counters_change(struct walker *walker, const struct event *event);
void walk_counters_finish(struct walker *walker);

/* locks.c */
GHashTable *walk_locks_new_parties(void);
void walk_locks_step(struct walker *walker, const struct event *event);
void walk_locks_finish(struct walker *walker);

/* flows.c */
GHashTable *walk_flows_new(void);
void walk_flows_follow(struct walker *walker, const struct event *event);
void walk_flows_finish(struct walker *walker);

#endif
