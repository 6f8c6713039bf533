#include "tool/output/arrow/batches.h"

#include "tool/output/arrow/column.h"

/* A batch also ends once it has this much text. That is checked after each step of a few rows. */
enum { DEFAULT_ROWS = 1 << 16, MOST_ROWS = 1 << 24, MOST_TEXT_BYTES = 16 << 20, STEP_ROWS = 128 };

struct batch_maker {
    const struct batch_shape *shape;
    struct arrow_column **columns;
    size_t rows;
    void (*deliver)(void *context, struct ArrowArray *batch);
    void *context;
};

static bool add_column(struct batch_shape *shape, const struct table_schema *table, size_t place, GError **error)
{
    struct table_column column = table->columns[place];
    for (guint i = 0; i < shape->places->len; i++) {
        if (g_array_index(shape->places, size_t, i) == place) {
            g_set_error(error, TRACE_ERROR, 0, "the column '%s' is asked for twice.", column.name);
            return false;
        }
    }
    column.name = g_string_chunk_insert(shape->names, column.name);
    g_array_append_val(shape->columns, column);
    g_array_append_val(shape->places, place);
    return true;
}

bool batch_shape_init(struct batch_shape *shape, const struct table_schema *table,
                      const struct lapse_report_table *request, GError **error)
{
    *shape = (struct batch_shape){
        .columns = g_array_new(false, false, sizeof(struct table_column)),
        .places = g_array_new(false, false, sizeof(size_t)),
        .most_rows = request->batch_rows ? (size_t)MIN(request->batch_rows, MOST_ROWS) : DEFAULT_ROWS,
        .trace_number = request->trace_number,
        .names = g_string_chunk_new(256),
    };
    for (size_t i = 0; request->columns ? request->columns[i] != NULL : i < table->column_count; i++) {
        int place = request->columns ? table_column_named(table, request->columns[i], error) : (int)i;
        if (place < 0 || !add_column(shape, table, (size_t)place, error))
            return false;
    }
    return true;
}

void batch_shape_clear(struct batch_shape *shape)
{
    g_clear_pointer(&shape->columns, g_array_unref);
    g_clear_pointer(&shape->places, g_array_unref);
    g_clear_pointer(&shape->names, g_string_chunk_free);
}

/* A consumer may have moved a child out, which leaves it released. */
static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
        g_free(schema->children[i]);
    }
    g_free(schema->children);
    g_free(schema->private_data);
    schema->release = NULL;
}

void batch_shape_export(const struct batch_shape *shape, struct ArrowSchema *out)
{
    *out = (struct ArrowSchema){ .format = "+s",
                                 .name = "",
                                 .n_children = shape->columns->len,
                                 .children = g_new(struct ArrowSchema *, shape->columns->len),
                                 .release = release_schema };
    for (guint i = 0; i < shape->columns->len; i++) {
        const struct table_column *column = &g_array_index(shape->columns, struct table_column, i);
        char *name = g_utf8_make_valid(column->name, -1); /* a counter's name may be in it */
        struct ArrowSchema child = { .format = arrow_format(column->type),
                                     .name = name,
                                     .flags = ARROW_FLAG_NULLABLE,
                                     .release = release_schema,
                                     .private_data = name };
        out->children[i] = g_memdup2(&child, sizeof child);
    }
}

static void release_batch(struct ArrowArray *batch)
{
    for (int64_t i = 0; i < batch->n_children; i++)
        batch_free(batch->children[i]);
    g_free(batch->children);
    batch->release = NULL;
}

void batch_free(void *batch)
{
    struct ArrowArray *array = batch;
    if (array->release)
        array->release(array);
    g_free(array);
}

void batch_restock(const struct ArrowArray *batch)
{
    for (int64_t i = 0; i < batch->n_children; i++)
        arrow_column_restock(batch->children[i]);
}

struct batch_maker *batch_maker_new(const struct batch_shape *shape,
                                    void (*deliver)(void *context, struct ArrowArray *batch), void *context)
{
    struct batch_maker *maker = g_new(struct batch_maker, 1);
    *maker = (struct batch_maker){ shape, g_new(struct arrow_column *, shape->columns->len), 0, deliver, context };
    for (guint i = 0; i < shape->columns->len; i++)
        maker->columns[i] =
            arrow_column_new(g_array_index(shape->columns, struct table_column, i).type, shape->trace_number);
    return maker;
}

void batch_maker_free(struct batch_maker *maker)
{
    for (guint i = 0; i < maker->shape->columns->len; i++)
        arrow_column_free(maker->columns[i]);
    g_free(maker->columns);
    g_free(maker);
}

bool batch_maker_flush(struct batch_maker *maker)
{
    static const void *no_validity[] = { NULL };
    if (!maker->rows)
        return true;
    guint count = maker->shape->columns->len;
    struct ArrowArray *batch = g_new(struct ArrowArray, 1);
    *batch = (struct ArrowArray){ .length = (int64_t)maker->rows,
                                  .n_buffers = 1,
                                  .n_children = count,
                                  .buffers = no_validity,
                                  .children = g_new(struct ArrowArray *, count),
                                  .release = release_batch };
    bool is_whole = true;
    for (guint i = 0; i < count; i++)
        is_whole &= arrow_column_finish(maker->columns[i], batch->children[i] = g_new0(struct ArrowArray, 1));
    maker->rows = 0;
    if (is_whole)
        maker->deliver(maker->context, batch);
    else
        batch_free(batch);
    return is_whole;
}

bool batch_maker_add(struct batch_maker *maker, const struct table_rows *rows)
{
    const struct batch_shape *shape = maker->shape;
    size_t width = rows->table->column_count;
    for (size_t done = 0, step; done < rows->count; done += step) {
        step = MIN(rows->count - done, STEP_ROWS);
        step = MIN(step, shape->most_rows - maker->rows);
        size_t text_bytes = 0;
        for (guint i = 0; i < shape->columns->len; i++) {
            size_t place = g_array_index(shape->places, size_t, i);
            bool is_uniform = place < 32 && rows->uniform >> place & 1;
            if (!arrow_column_append(maker->columns[i], rows->data + done * width + place, is_uniform ? 0 : width,
                                     step))
                return false;
            text_bytes += arrow_column_text_bytes(maker->columns[i]);
        }
        maker->rows += step;
        if ((maker->rows == shape->most_rows || text_bytes >= MOST_TEXT_BYTES) && !batch_maker_flush(maker))
            return false;
    }
    return true;
}
