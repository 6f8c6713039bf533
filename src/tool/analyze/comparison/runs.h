/* What a comparison keeps of each run, shared by the files of this folder. measure.c fills it in.
 *
 * A *subject* is a name's calls, its spans' lives, its lock waits, its flows or its counter: it gets one row. A *path*
 * is a subject inside a chain of enclosing calls. Both are numbered across all runs, a path after its parent. */
#ifndef LAPSE_ANALYZE_COMPARISON_RUNS_H
#define LAPSE_ANALYZE_COMPARISON_RUNS_H

#include "tool/analyze/comparison.h"
#include "tool/analyze/comparison/batches.h"
#include "tool/analyze/summary.h"

struct compared_subject {
    uint64_t key; /* its kind and name */
    uint32_t id;
    enum row_kind kind;
    uint32_t name;
    bool has_turns;
    bool has_deltas;     /* a counter's */
    bool repeats_a_turn; /* span lives that are no more than their turns, in every run so far */
};

struct compared_path {
    uint64_t key; /* its parent and subject */
    uint32_t id;
    uint32_t subject;
    struct compared_path *parent; /* or NULL */
    struct compared_path *first_child;
    struct compared_path *next_sibling;
    bool is_recursive; /* its subject is also that of a path around it */
};

/* A subject in one run. */
struct subject_figures {
    struct summary_row row;
    int64_t longest_open_ns;
    uint64_t samples; /* a counter's */
    double peak;      /* likewise: the sum of its processes' peaks */
};

/* A path in one run. A call's own time is its length less that of the calls inside it that pass the filters. */
struct path_figures {
    uint64_t count;
    struct trimmed_mean own_ns; /* of one call. With --metric self, it is the self time */
};

/* How a run ended, and what its trace lacks. */
struct run_ending {
    int exit_status;  /* -1 if unknown */
    int fatal_signal; /* of any of its processes, and a crash's before another; or 0 */
    bool is_running;
    bool has_unfinished_process; /* one that was not seen to end by its own choice */
    uint64_t problems[PROBLEM_KINDS];
    int64_t min_duration_ns; /* that it was recorded with, or 0 */
    bool lacks_short_calls;  /* of a name that may pass the filters */
};

struct measured_run {
    const char *title;
    enum side side;
    GArray *subjects; /* of struct subject_figures, by id. Those first seen in a later run are missing */
    GArray *paths;    /* of struct path_figures, likewise */
    double elapsed_ns;
    bool has_batches;           /* it has enough calls for the next field */
    double batches_ns[BATCHES]; /* the time that each batch of its calls took */
    struct run_ending ending;
};

struct measurements {
    GPtrArray *runs; /* of struct measured_run, the old side first */
    GPtrArray *subjects;
    GPtrArray *paths;
    GHashTable *subjects_by_key;
    GHashTable *paths_by_key;
    bool is_filtered;
};

static inline const struct measured_run *run_at(const struct measurements *measurements, guint index)
{
    return g_ptr_array_index(measurements->runs, index);
}

static inline const struct compared_subject *subject_at(const struct measurements *measurements, uint32_t id)
{
    return g_ptr_array_index(measurements->subjects, id);
}

static inline const struct compared_path *path_at(const struct measurements *measurements, uint32_t id)
{
    return g_ptr_array_index(measurements->paths, id);
}

/* These two are all zero for what the run lacks. */
static inline const struct subject_figures *subject_in(const struct measured_run *run, uint32_t id)
{
    static const struct subject_figures none;
    return id < run->subjects->len ? &g_array_index(run->subjects, struct subject_figures, id) : &none;
}

static inline const struct path_figures *path_in(const struct measured_run *run, uint32_t id)
{
    static const struct path_figures none;
    return id < run->paths->len ? &g_array_index(run->paths, struct path_figures, id) : &none;
}

/* endings.c */
struct run_ending ending_of(const struct model *model, const struct filter *filter);
/* Of struct objection. `tolerance` is the fraction of the old run by which an open call may outlast
 * the old ones, and of a name's calls that may be missing where one is left open. */
GArray *objections_to(const struct comparison *comparison, double tolerance);

#endif
