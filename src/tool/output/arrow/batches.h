/* Turns rows into Arrow record batches of a bounded size. */
#ifndef LAPSE_OUTPUT_ARROW_BATCHES_H
#define LAPSE_OUTPUT_ARROW_BATCHES_H

#include "tool/output/tables/schema.h"

#include <lapse/report_arrow.h>

/* Which columns of which rows make the batches. */
struct batch_shape {
    GArray *columns; /* of struct table_column */
    GArray *places;  /* of size_t: where each is in a row */
    size_t most_rows;
    uint32_t trace_number;
    GStringChunk *names;
};

/* Returns false with `error` set. Either way, clear the shape afterwards. It keeps neither argument. */
bool batch_shape_init(struct batch_shape *shape, const struct table_schema *table,
                      const struct lapse_report_table *request, GError **error);
void batch_shape_clear(struct batch_shape *shape);
void batch_shape_export(const struct batch_shape *shape, struct ArrowSchema *out);

struct batch_maker;

/* `deliver` takes over each batch. Free that with batch_free(), or move its content out first. */
struct batch_maker *batch_maker_new(const struct batch_shape *shape,
                                    void (*deliver)(void *context, struct ArrowArray *batch), void *context);
void batch_maker_free(struct batch_maker *maker);

/* Both return false if they run out of memory, and the maker is then of no more use. */
bool batch_maker_add(struct batch_maker *maker, const struct table_rows *rows);
bool batch_maker_flush(struct batch_maker *maker);

void batch_free(void *batch);
/* See arrow_column_restock(). */
void batch_restock(const struct ArrowArray *batch);

#endif
