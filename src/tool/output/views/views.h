/* Writes the report that a set of options asks for. */
#ifndef LAPSE_OUTPUT_VIEWS_VIEWS_H
#define LAPSE_OUTPUT_VIEWS_VIEWS_H

#include "tool/output/report.h"

/* Sets the format and the members from one of REPORT_FORMATS and of REPORT_MEMBERS. Either may be NULL. */
bool report_choose(struct report_options *options, const char *format, const char *by, GError **error);

/* Whether the options make sense together. It reads no trace. */
bool report_check(const struct report_options *options, GError **error);

/* Checks the options and writes the report. JSON is one object: the view's parts, and then "problems". */
bool report_write(FILE *out, struct selection *selection, const struct report_options *options, GError **error);

#endif
