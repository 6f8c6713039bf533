/* OpenUSD's text layouts and its folding, for `--format usd` and for the TraceReporter of <lapse/pxr.h>. */
#ifndef LAPSE_OUTPUT_VIEWS_USD_H
#define LAPSE_OUTPUT_VIEWS_USD_H

#include "tool/read/model.h"

#include <lapse/report_usd.h>

/* These do what the calls of <lapse/report_usd.h> with the same names promise. `iterations` may be 0 for 1. */
size_t usd_fold(struct lapse_usd_row *rows, size_t count);
void usd_write_tree(FILE *out, const struct lapse_usd_row *rows, size_t count, uint64_t iterations);
void usd_write_times(FILE *out, const struct lapse_usd_row *rows, size_t count, uint64_t iterations);

/* "Main Thread" or "Thread ID". The caller frees it. */
GString *usd_thread_name(const struct model *model, uint32_t id);

#endif
