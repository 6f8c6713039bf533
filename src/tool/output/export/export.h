/* The formats of `lapse export`, which docs/import-export.md describes.
 * Each writes the selection to a stream, whose errors the caller checks. */
#ifndef LAPSE_OUTPUT_EXPORT_EXPORT_H
#define LAPSE_OUTPUT_EXPORT_EXPORT_H

#include "tool/analyze/walk.h"

#include <stdio.h>

struct export
{
    FILE *out;
    struct selection *selection;
    const char *table; /* for export_csv_table() */
    uint64_t left_out; /* out: span lives, lock times and records of unknown kinds that the format could not take */
};

bool export_chrome(struct export *export, GError **error);
bool export_perfetto(struct export *export, GError **error);
bool export_folded(struct export *export, GError **error);
bool export_pprof(struct export *export, GError **error);
bool export_csv(struct export *export, GError **error);
bool export_csv_table(struct export *export, GError **error);
bool export_sqlite(struct export *export, GError **error);

/* Native traces with no filter keep their own blocks. Anything else is written afresh from what the walk shows. */
bool export_lapse(struct export *export, GError **error);

#endif
