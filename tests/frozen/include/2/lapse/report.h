/* Reads a trace, or this process's own recording: its events, its call tree, and every report of `lapse report`.
 * Link with lapse-report (lapse::report in CMake).
 *
 * Calls that return an int give 0 or a negative errno value, and lapse_report_error() then has a message for people.
 * Any that reads may return -ENOMEM; docs/library.md says how far that holds.
 * Nothing is written to standard error. One thread at a time may use a report, and no signal handler may. Nor may
 * a child of fork() use or close one of its parent's, since a report has threads. */
#ifndef LAPSE_REPORT_H
#define LAPSE_REPORT_H

#include <lapse/base.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lapse_report;

/* Opens `count` traces as one. Each is anything that `lapse report` takes. Returns -EIO if one cannot be read. */
LAPSE_API int lapse_report_open(struct lapse_report **report, const char *const *paths, size_t count);

/* Opens a copy of what this process has recorded so far, and leaves the recording as it is. Scopes that have not
 * ended are open in it. Returns -ENOENT if there is no recording. */
LAPSE_API int lapse_report_open_recording(struct lapse_report **report);

/* `report` may be NULL. */
LAPSE_API void lapse_report_close(struct lapse_report *report);

/* Why the calling thread's last call failed. It is safe to print, and lasts until the next one fails. */
LAPSE_API const char *lapse_report_error(void);

enum lapse_report_flag {
    LAPSE_REPORT_FOLD_RECURSION = 1,
    LAPSE_REPORT_BOTTOM_UP = 2,
    LAPSE_REPORT_SUBTRACT_OVERHEAD = 4,
    LAPSE_REPORT_COLOR = 8,
    LAPSE_REPORT_RANGES = 16, /* lapse_report_visit_tree() gives ranges only with this */
    LAPSE_REPORT_NO_SAMPLES = 32
};

/* The flags of `lapse report`, by the same names. A list ends with NULL. Any call takes NULL for the defaults, and
 * returns -EINVAL for options that make no sense.
 * Zero always means the default. Append only, and leave no padding. */
struct lapse_report_options {
    uint64_t size; /* set by LAPSE_REPORT_OPTIONS() */
    const char *view;
    const char *format;
    const char *sort;
    const char *by;
    const char *group_by;
    const char *histogram;
    const char *const *counters;
    const char *const *names;
    const char *const *domains;
    const char *const *categories;
    const char *const *threads;
    const char *const *processes;
    const char *const *inside;
    int64_t from_ns; /* from the start of the trace */
    int64_t to_ns;
    uint64_t top;
    uint64_t iterations;
    double min_percent;
    uint32_t depth;
    uint32_t width; /* the columns that text must fit in; default: no limit */
    uint64_t flags; /* of `enum lapse_report_flag` */
    const char *const *exclude_names;
    const char *const *where;   /* conditions on fields, such as "rows>=100" */
    const char *const *renames; /* rules, such as "[0-9]+=>N" */
    const char *align;
    int64_t longer_than_ns;
    int64_t last_ns; /* in place of `from_ns` */
};

/* An initialiser, from designated members. C++ needs them in the order above. */
#define LAPSE_REPORT_OPTIONS(...)                                \
    {                                                            \
        .size = sizeof(struct lapse_report_options), __VA_ARGS__ \
    }

/* Reads a time as the flags take it, such as "1.5ms". */
LAPSE_API int lapse_report_parse_time(const char *text, int64_t *time_ns);

/* Whether lapse_report_write() would take the options. It needs no trace. */
LAPSE_API int lapse_report_check(const struct lapse_report_options *options);

/* Writes what `lapse report` would, and flushes `out`. Returns the stream's error if that fails. */
LAPSE_API int lapse_report_write(struct lapse_report *report, const struct lapse_report_options *options, FILE *out);

/* Likewise writes the page of `lapse view`, in at most `most_bytes`: from 1 MiB to 256 MiB, or 0 for 30 MiB. */
LAPSE_API int lapse_report_write_page(struct lapse_report *report, const struct lapse_report_options *options,
                                      size_t most_bytes, FILE *out);

/* More kinds may be added, so pass over those that you don't know. */
enum lapse_report_kind {
    LAPSE_REPORT_SCOPE,
    LAPSE_REPORT_TURN, /* of a span */
    LAPSE_REPORT_RANGE,
    LAPSE_REPORT_INTERVAL,
    LAPSE_REPORT_MARK,
    LAPSE_REPORT_COUNTER_VALUE,
    LAPSE_REPORT_COUNTER_DELTA,
    LAPSE_REPORT_SPAN, /* its whole life */
    LAPSE_REPORT_LOCK_WAIT,
    LAPSE_REPORT_LOCK_FAILED_WAIT,
    LAPSE_REPORT_LOCK_HOLD,
    LAPSE_REPORT_FLOW,       /* from its start to its end, on the thread where it started */
    LAPSE_REPORT_FLOW_START, /* its points, each on its own thread and with the flow's name */
    LAPSE_REPORT_FLOW_STEP,
    LAPSE_REPORT_FLOW_END
};

/* How a time divides, by the recorder's readings: estimates. Each is -1 if it is unknown. It will not grow. */
struct lapse_report_usage {
    int64_t cpu_ns;
    int64_t blocked_ns;   /* asleep by its own choice */
    int64_t preempted_ns; /* able to run, with no core */
    int64_t recorder_ns;
    int64_t page_faults;
    int64_t self_cpu_ns;
};

/* Lapse makes these, and may append members. One lasts until its callback returns. No string is NULL, and a string
 * may hold any byte. Times are from the start of the trace. */
struct lapse_report_event {
    uint32_t kind;  /* an `enum lapse_report_kind` */
    uint32_t depth; /* the scopes that were open on its thread when it began */
    const char *domain;
    const char *name;
    const char *category;
    const char *track; /* an interval's */
    const char *file;
    const char *thread_name; /* as it is known so far */
    const struct lapse_field *fields;
    size_t field_count;
    int64_t pid;
    int64_t tid;
    int64_t start_ns;
    int64_t end_ns;  /* the same as the start, for a mark or a counter */
    int64_t self_ns; /* of a scope, turn, range or interval; a span's busy time */
    double amount;   /* a counter's value or delta */
    double total;    /* the counter afterwards, in its process */
    uint32_t line;
    uint32_t color;                  /* ARGB, or 0 */
    bool is_open;                    /* it never ended, and `end_ns` is its last sign of life */
    bool is_clipped;                 /* by `from_ns` or `to_ns` */
    uint64_t flow_id;                /* shared by a flow and its points; 0 for other kinds */
    struct lapse_report_usage usage; /* of a scope, turn or range */
};

/* Calls `visit` for each event that passes the options' filters, when it ends: so a scope comes after those inside
 * it. Events of different threads need not be in time order. If `visit` returns other than 0, so does this, at once. */
LAPSE_API int lapse_report_visit_events(struct lapse_report *report, const struct lapse_report_options *options,
                                        int (*visit)(void *context, const struct lapse_report_event *event),
                                        void *context);

/* A row of the tree view, on the same terms as an event. `iterations` does not divide its figures. */
struct lapse_report_node {
    const char *domain;
    const char *name;
    const char *member; /* its thread, process or rank, under the option `by` */
    uint64_t count;
    uint64_t open;
    int64_t total_ns;
    int64_t self_ns;
    uint32_t depth;  /* 1 for an outermost scope */
    bool is_folded;  /* recursive calls were merged into it */
    bool is_stub;    /* it stands where they were */
    bool is_range;   /* it holds ranges, which began in its parent but take none of that one's time */
    int64_t samples; /* if not 0, it is a sampled function, and its times are estimates of CPU time from that many */
};

/* Calls `visit` for each node, and then for the nodes under it. It stops as lapse_report_visit_events() does. */
LAPSE_API int lapse_report_visit_tree(struct lapse_report *report, const struct lapse_report_options *options,
                                      int (*visit)(void *context, const struct lapse_report_node *node), void *context);

/* A row of the functions view, on the same terms as an event. */
struct lapse_report_function {
    const char *name;
    const char *module; /* the path of its binary */
    const char *file;
    int64_t self_samples;
    int64_t total_samples;
    int64_t self_cpu_ns; /* estimates, from those samples */
    int64_t total_cpu_ns;
    uint32_t line;
};

/* Calls `visit` for each sampled function, in the view's order. It stops as lapse_report_visit_events() does. */
LAPSE_API int lapse_report_visit_functions(struct lapse_report *report, const struct lapse_report_options *options,
                                           int (*visit)(void *context, const struct lapse_report_function *function),
                                           void *context);

/* Reads the trace, and calls `visit` for each warning that the command line would give: of a problem, or of a filter
 * that matches nothing. A warning is safe to print. It stops as lapse_report_visit_events() does. */
LAPSE_API int lapse_report_visit_warnings(struct lapse_report *report, const struct lapse_report_options *options,
                                          int (*visit)(void *context, const char *warning), void *context);

/* What the last report or whole visit found under `key` of the JSON's "problems", or with NULL under all of them. */
LAPSE_API uint64_t lapse_report_problems(struct lapse_report *report, const char *key);

#ifdef __cplusplus
}
#endif

#endif
