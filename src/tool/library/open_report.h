/* What the calls of <lapse/report.h> share: an open trace, its options in the tool's terms, and the last error. */
#ifndef LAPSE_LIBRARY_OPEN_REPORT_H
#define LAPSE_LIBRARY_OPEN_REPORT_H

#include "tool/analyze/filters/prepare.h"
#include "tool/output/views/views.h"

#include <lapse/report.h>

struct lapse_report {
    /* As the last call left it, with strings that are borrowed from that call's options. The command line sets its
     * `progress` and `title`, and takes its warnings from it. */
    struct selection selection;
    int snapshot; /* the file that holds a copy of the recording, or -1 */
};

/* Sets the report's filters, and gives the other options. Returns 0 or, after library_fail(), -EINVAL. */
int library_select(struct lapse_report *report, const struct lapse_report_options *given,
                   struct report_options *options);
/* Then, once all else is checked: makes the passes that those filters need. Returns 0 or, likewise, -EIO. */
int library_prepare(struct lapse_report *report);

/* Keeps the message for lapse_report_error(), and returns `-code`. */
int library_fail(int code, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for an error, which it frees. */
int library_fail_with(int code, GError *error);

#endif
