/* What a trace holds besides its events: names, threads, processes and problems. Every reader fills in the same model.
 *
 * Ids are dense, count from 0, and are the same for equal content across all streams and files. The tables may grow
 * while events are read, but an id is defined before an event uses it, and what the accessors return stays valid until
 * the model is freed. Strings are terminated. They may hold any other byte, so an output must escape them. */
#ifndef LAPSE_READ_MODEL_H
#define LAPSE_READ_MODEL_H

#include "tool/read/call_stacks.h"
#include "tool/read/gaps.h"
#include "tool/read/left_out.h"

#include <glib.h>
#include <lapse/base.h>

#define NO_ID UINT32_MAX

/* One row of a summary. Domain 0 is the global one, "". */
struct name {
    uint32_t domain;
    const char *text;
};

/* A name at a call site. */
struct label {
    uint32_t name;
    uint32_t line;
    uint32_t level;   /* 0 for none, then trace, debug, info, warn, error */
    const char *file; /* "" if unknown */
};

/* How a process ended, if it neither finished its recording nor is running. */
enum process_end {
    PROCESS_UNKNOWN, /* nobody saw */
    PROCESS_ABRUPT,  /* by a signal, or in any way if its trace is from the first release */
    PROCESS_EXITED,  /* by _exit() */
    PROCESS_EXEC,
};

/* The kernel's totals for a thread, as seen from outside it at about the end of its process's recording. */
struct thread_look {
    int64_t time_ns;
    int64_t cpu_ns;
    int64_t queued_ns;
    bool is_runnable; /* so the totals lack its present turn on a core, or its present wait for one */
};

struct process {
    int64_t pid;
    int64_t rank;        /* -1 if it has none */
    const char *name;    /* the program's name, or the one that an imported file gives */
    const char *command; /* with spaces between arguments; "" if unknown */
    const char *host;
    const char *clock; /* "tsc", "cntvct", "monotonic", "port" or "imported" */
    uint64_t ring_bytes;
    uint32_t streams;
    uint32_t cores; /* that it could run on; 0 if unknown */
    uint32_t input; /* which of the paths that were opened holds it, from 0 */
    bool finished;  /* its recording stopped in good order */
    bool running;
    bool is_only_sampled; /* it recorded nothing itself. It counts as finished once its sampler has stopped */
    bool is_excerpt;      /* another tool's session cut its events out of its run, so what stays open is no problem */
    bool defers;          /* it records some events only after they have ended */
    bool began_late;      /* it had run, and may have taken locks, before its recording began */
    /* It has no birth entry, like every process of the first release. Programs read those as they did then: the scopes
     * across a ring's wrap are not flagged, and the tree has no ranges. */
    bool is_old;
    enum process_end end;
    int exit_status;        /* -1 if unknown */
    int signal;             /* that killed it, or 0 */
    int64_t fatal_tid;      /* the thread that took that signal, or 0 if unknown */
    struct gap_list pauses; /* whole once the trace is open */
    struct gap_list losses; /* of any of its threads */
    GHashTable *looks;      /* from a tid to its struct thread_look; or NULL */
    /* Its death if that was seen, the moment of reading if it is running, and otherwise its last sign of life so far.
     */
    int64_t last_ns;
    double overhead_inside_ns; /* what recording adds to a scope's own duration; 0 if unknown */
    double overhead_around_ns; /* what a whole scope adds to its parent's */
};

struct thread {
    uint32_t process;
    int64_t tid;
    const char *name; /* "" if it has none. A later event may change it, so read it at the end */
    bool is_main;
    int64_t first_ns; /* it has no event before this, but for restated ones */
    struct gap_list losses;
};

/* Append only. model.c has each one's key under "problems", and its message. */
enum problem {
    PROBLEM_DROPPED_EVENTS,
    PROBLEM_OPEN_SCOPES,
    PROBLEM_DAMAGED_BLOCKS,
    PROBLEM_MISSING_NAMES,
    PROBLEM_OVERWRITTEN_EVENTS, /* by a ring */
    PROBLEM_OVERLAPPING_SCOPES, /* imported events that partly overlap */
    PROBLEM_SKIPPED_EVENTS,     /* imported events of a kind that has no meaning here */
    PROBLEM_MALFORMED_EVENTS,   /* imported events that lack what their kind needs */
    PROBLEM_CUT_FILES,
    /* The writer's mistakes, in the order of `enum lapse_mistake`. */
    PROBLEM_UNMATCHED_ENDS,
    PROBLEM_UNKNOWN_RANGES,
    PROBLEM_BAD_HANDLES,
    PROBLEM_BAD_ATTRIBUTES,
    PROBLEM_FOREIGN_STRINGS,
    PROBLEM_FOREIGN_CATEGORIES,
    PROBLEM_LOCK_ORDER,
    PROBLEM_SPAN_MISUSE,
    PROBLEM_CLOCK_STEPS,
    PROBLEM_BAD_PAYLOADS,
    PROBLEM_CUT_TEXTS,
    PROBLEM_INEXACT_COUNTERS,
    PROBLEM_UNSUPPORTED_CALLS,
    PROBLEM_UNKNOWN_TIMES,
    PROBLEM_UNKNOWN_CLOCKS,
    PROBLEM_UNKNOWN_FLOWS,
    PROBLEM_REFUSED_READINGS,
    PROBLEM_CUT_STACKS,
    PROBLEM_LOST_SAMPLES,
    PROBLEM_OVERWRITTEN_SAMPLES, /* by a ring */
    PROBLEM_KINDS,
};

const char *problem_key(enum problem problem);
/* What follows the count in a warning, such as "events were dropped: ...". */
const char *problem_message(enum problem problem);

struct model {
    GPtrArray *domains;               /* of const char */
    GPtrArray *names;                 /* of struct name */
    GPtrArray *labels;                /* of struct label */
    GPtrArray *processes;             /* of struct process */
    GPtrArray *threads;               /* of struct thread */
    const char *command;              /* what was run, with "; " between several runs; "" if unknown */
    int exit_status;                  /* -1 if unknown. Of several runs or ranks, the first failure */
    int fatal_signal;                 /* 0 if none */
    int64_t wall_ns;                  /* the wall clock at time 0, since 1970; 0 if unknown */
    int64_t end_ns;                   /* the time of the last event read so far */
    uint64_t problems[PROBLEM_KINDS]; /* whole once a pass has ended; each pass starts from those found on opening */
    struct call_stacks *call_stacks;  /* whole once the trace is open, unless --rename adds to it */
    struct left_out left_out;
    struct model_index *index;
};

struct model *model_new(void);
void model_free(struct model *model);

/* These find or add. A zero byte in a text becomes U+FFFD. Equal texts give the same pointer. */
const char *model_text(struct model *model, const char *text, size_t bytes);
uint32_t model_add_domain(struct model *model, const char *text, size_t bytes);
uint32_t model_add_name(struct model *model, uint32_t domain, const char *text, size_t bytes);
/* `file` is from model_text(), or NULL. */
uint32_t model_add_label(struct model *model, uint32_t name, const char *file, uint32_t line, uint32_t level);

/* These always add, with empty strings and no rank. The caller fills in the rest. */
uint32_t model_add_process(struct model *model);
uint32_t model_add_thread(struct model *model, uint32_t process);

/* Makes the times of each process, and of its threads, later by `sign` times its item in an array of int64_t. */
void model_shift_times(struct model *model, const GArray *shifts_ns, int sign);

/* After a pass: the time from which every thread's events were kept, if some have earlier events and others have lost
 * theirs, as in a ring. Otherwise 0. */
int64_t model_common_start_ns(const struct model *model);

/* After a pass: the time of the last event, or of a process's last sign of life. */
int64_t model_length_ns(const struct model *model);

static inline bool model_is_sampled(const struct model *model)
{
    return model->call_stacks->samplers->len;
}

static inline const char *model_domain(const struct model *model, uint32_t id)
{
    return g_ptr_array_index(model->domains, id);
}

static inline const struct name *model_name(const struct model *model, uint32_t id)
{
    return g_ptr_array_index(model->names, id);
}

static inline const struct label *model_label(const struct model *model, uint32_t id)
{
    return g_ptr_array_index(model->labels, id);
}

static inline struct process *model_process(const struct model *model, uint32_t id)
{
    return g_ptr_array_index(model->processes, id);
}

static inline struct thread *model_thread(const struct model *model, uint32_t id)
{
    return g_ptr_array_index(model->threads, id);
}

#endif
