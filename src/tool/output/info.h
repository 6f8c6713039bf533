/* What `lapse info` says: the run, its processes, threads and named resources, and how much they recorded. */
#ifndef LAPSE_OUTPUT_INFO_H
#define LAPSE_OUTPUT_INFO_H

#include "tool/analyze/walk.h"
#include "tool/output/table.h"

/* The style's format is text or JSON. */
bool info_write(FILE *out, struct selection *selection, const struct table_style *style, GError **error);

#endif
