/* What the reporter classes of <lapse/pxr.h> ask of lapse-report: events and rows in OpenUSD's terms. Use the classes
 * rather than these calls. Compiled programs depend on the layouts here, so those never change.
 *
 * Errors are as in <lapse/report.h>. Any thread may make these calls, but no signal handler. */
#ifndef LAPSE_REPORT_USD_H
#define LAPSE_REPORT_USD_H

#include <lapse/base.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In the order of TraceEvent::EventType. */
enum lapse_usd_type {
    LAPSE_USD_UNKNOWN,
    LAPSE_USD_BEGIN,
    LAPSE_USD_END,
    LAPSE_USD_TIMESPAN,
    LAPSE_USD_MARKER,
    LAPSE_USD_COUNTER_DELTA,
    LAPSE_USD_COUNTER_VALUE,
    LAPSE_USD_DATA
};

/* One lasts until its callback returns. */
struct lapse_usd_event {
    uint32_t type; /* an `enum lapse_usd_type` */
    const char *thread;
    const char *key;
    const char *category;     /* its name, or its number in decimal, or "" */
    int64_t time_ns;          /* a timespan's end */
    int64_t start_ns;         /* of a timespan */
    struct lapse_value value; /* of data, with any string terminated; a counter's is a double */
};

typedef void lapse_usd_visitor(void *context, const struct lapse_usd_event *event);

/* Visits the events of this process's recording that have finished since the last call, on the clock of lapse_now().
 * The recording keeps them. With no recording there are none. */
LAPSE_API int lapse_usd_collect(lapse_usd_visitor *visit, void *context);

/* Visits the events in JSON that TraceSerialization wrote, in the order of the times that it gives. */
LAPSE_API int lapse_usd_parse(const char *text, size_t bytes, lapse_usd_visitor *visit, void *context);

/* The kernel's id for the calling thread, or 0 for the main one. */
LAPSE_API int64_t lapse_usd_thread_id(void);

/* A row of a call tree. In a list, each is followed by those under it. */
struct lapse_usd_row {
    const char *name;
    uint64_t count;
    int64_t inclusive_ns;
    int64_t exclusive_ns;
    int64_t weight_ns; /* what --min-percent judges it by; only added up here */
    uint32_t depth;    /* 0 for a thread */
    bool is_folded;    /* recursive calls were merged into it */
    bool is_stub;      /* it stands where they were */
};

/* Folds the recursion in rows that have no stubs yet, in place. Returns how many are left. */
LAPSE_API size_t lapse_usd_fold(struct lapse_usd_row *rows, size_t count);

/* The layout of `lapse report --format usd`, and with `--view summary`, which takes one row for each name. */
LAPSE_API void lapse_usd_write_tree(FILE *out, const struct lapse_usd_row *rows, size_t count, uint64_t iterations);
LAPSE_API void lapse_usd_write_times(FILE *out, const struct lapse_usd_row *rows, size_t count);

/* Enables the recording, and has the tree report of it printed on standard output when the process exits. */
LAPSE_API void lapse_usd_trace_globally(void);

#ifdef __cplusplus
}
#endif

#endif
