/* Fills one column of one Arrow batch after another.
 *
 * Most of what a row costs is fresh memory. So a column that holds one value throughout a batch, as most do, shares the
 * buffers of the last such batch, and buffers that the consumer releases are filled again. */
#ifndef LAPSE_OUTPUT_ARROW_COLUMN_H
#define LAPSE_OUTPUT_ARROW_COLUMN_H

#include "tool/output/tables/schema.h"

#include <lapse/report_arrow.h>

struct arrow_column;

/* The format string of a type's ArrowSchema. */
const char *arrow_format(enum datum_type type);

/* `trace_number` goes into the ids, to set them apart from other traces'. */
struct arrow_column *arrow_column_new(enum datum_type type, uint32_t trace_number);
void arrow_column_free(struct arrow_column *column);

/* Takes every `stride`th of `data`, or with 0 the first again and again. This and arrow_column_finish() return false if
 * they run out of memory. */
bool arrow_column_append(struct arrow_column *column, const union datum *data, size_t stride, size_t count);

/* The bytes of text in the batch so far. */
size_t arrow_column_text_bytes(const struct arrow_column *column);

/* Ends a batch of one row or more. The array may outlive the column, and any thread may release it. */
bool arrow_column_finish(struct arrow_column *column, struct ArrowArray *out);

/* Readies buffers like this array's for a later batch, unless some are spare. A thread that would otherwise wait can
 * call it to take the page faults off the thread that fills. */
void arrow_column_restock(const struct ArrowArray *array);

#endif
