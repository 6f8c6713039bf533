/* What the calls of <lapse/report.h> share: an open trace, its options in the tool's terms, and the last error. */
#ifndef LAPSE_LIBRARY_OPEN_REPORT_H
#define LAPSE_LIBRARY_OPEN_REPORT_H

#include "tool/analyze/filters/prepare.h"
#include "tool/library/inputs.h"
#include "tool/output/views/views.h"

#include <lapse/report.h>

/* It is from g_atomic_rc_box_new(), and each stream holds a reference. */
struct lapse_report {
    /* As the last call left it, with strings that are borrowed from that call's options. The command line sets its
     * `progress` and `title`, and takes its warnings from it. */
    struct selection selection;
    int snapshot; /* the file that holds a copy of the recording, or -1 */
    struct inputs inputs;
    GMutex lock;      /* guards the rest */
    GCond changed;    /* the turn, or a stream's queue */
    bool is_taken;    /* someone has the turn with the trace */
    unsigned waiting; /* for the turn */
};

void library_take_turn(struct lapse_report *report);
void library_end_turn(struct lapse_report *report);
/* In a turn, prepares a selection from library_choose(), runs the job on it, and releases it. Returns 0 or fails. */
int library_run(struct lapse_report *report, struct selection *selection,
                bool (*job)(struct selection *selection, void *context, GError **error), void *context);

/* Makes a selection of the report's trace, and gives the other options. Returns 0 or, after library_fail(), -EINVAL. */
int library_choose(const struct lapse_report *report, const struct lapse_report_options *given,
                   struct selection *selection, struct report_options *options);

/* The same for the report's own selection, once no stream is using the trace. */
int library_select(struct lapse_report *report, const struct lapse_report_options *given,
                   struct report_options *options);
/* Then, once all else is checked: makes the passes that those filters need. Returns 0 or, likewise, -EIO. */
int library_prepare(struct lapse_report *report);

/* Copies a struct of any release that starts with its size, and that `macro` initialises. `given` may be NULL. */
int library_copy_sized(void *known, size_t known_bytes, const void *given, const char *macro);
/* Fails for options that only a later release knows. */
int library_refuse_newer(void);

/* Keeps the message for lapse_report_error(), and returns `-code`. */
int library_fail(int code, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for an error, which it frees. */
int library_fail_with(int code, GError *error);
/* Returns 0, or fails with the stream's error. */
int library_flush(FILE *out);

#endif
