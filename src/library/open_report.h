/* What the calls of <lapse/report.h> share: an open trace, its options in the tool's terms, and the last error. */
#ifndef LAPSE_LIBRARY_OPEN_REPORT_H
#define LAPSE_LIBRARY_OPEN_REPORT_H

#include "output/report.h"

#include <lapse/report.h>

struct lapse_report {
    struct trace *trace;
    int snapshot; /* the file that holds a copy of the recording, or -1 */
};

/* It borrows the caller's strings. */
struct request {
    struct selection selection;
    struct report_options options;
};

/* Returns 0 or, after fail(), -EINVAL. */
int request_read(struct request *request, struct lapse_report *report, const struct lapse_report_options *options);

/* Keeps the message for lapse_report_error(), and returns `-code`. */
int fail(int code, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for an error, which it frees. */
int fail_with(int code, GError *error);

#endif
