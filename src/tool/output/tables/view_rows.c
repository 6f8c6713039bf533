#include "tool/output/tables/view_rows.h"

#include "tool/output/views/views.h"
#include "tool/read/memory.h"

static enum datum_type type_of(const struct cell *cell)
{
    return cell->kind == CELL_NULL      ? DATUM_NULL
           : cell->kind <= CELL_JSON    ? DATUM_TEXT
           : cell->kind == CELL_BOOLEAN ? DATUM_BOOLEAN
           : cell->kind < CELL_REAL     ? DATUM_INTEGER
                                        : DATUM_REAL;
}

static union datum null_of(enum datum_type type)
{
    return type == DATUM_TEXT   ? datum_of_text(NULL)
           : type == DATUM_REAL ? (union datum){ .real = NAN }
                                : (union datum){ NULL_INTEGER };
}

static void add_cell(struct view_rows *rows, const struct cell *cell)
{
    guint width = rows->columns->len, place = rows->data->len % width;
    struct table_column *column = &g_array_index(rows->columns, struct table_column, place);
    enum datum_type type = type_of(cell);
    if (column->type == DATUM_NULL && type != DATUM_NULL) {
        column->type = type;
        for (guint earlier = place; earlier < rows->data->len; earlier += width)
            g_array_index(rows->data, union datum, earlier) = null_of(type);
    }
    LAPSE_ASSERT(type == DATUM_NULL || type == column->type);
    union datum datum = type != column->type || type == DATUM_NULL ? null_of(column->type)
                        : type == DATUM_TEXT ? datum_of_text(g_string_chunk_insert_const(rows->texts, cell->text))
                                             : (union datum){ cell->integer };
    g_array_append_val(rows->data, datum);
}

static void take_row(void *context, const struct column *columns, size_t count, const struct cell *row)
{
    struct view_rows *rows = context;
    LAPSE_ASSERT(row || !rows->columns->len); /* CSV holds one table */
    for (size_t i = 0; i < count; i++) {
        if (columns[i].key && row) {
            add_cell(rows, &row[i]);
        } else if (columns[i].key) {
            struct table_column column = { g_string_chunk_insert(rows->texts, columns[i].key), DATUM_NULL };
            g_array_append_val(rows->columns, column);
        }
    }
}

bool view_rows_read(struct view_rows *rows, struct selection *selection, const struct report_options *options,
                    GError **error)
{
    *rows = (struct view_rows){ .columns = g_array_new(false, false, sizeof(struct table_column)),
                                .data = g_array_new(false, false, sizeof(union datum)),
                                .texts = g_string_chunk_new(1 << 12) };
    struct report_options as_csv = *options;
    as_csv.style = (struct table_style){ .format = TABLE_CSV, .taker = &(struct row_taker){ take_row, rows } };
    FILE *nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){ 0 });
    if (!nowhere)
        return memory_fail(error);
    bool is_read = report_write(nowhere, selection, &as_csv, error);
    fclose(nowhere);
    rows->schema = (struct table_schema){ "the view", (struct table_column *)rows->columns->data, rows->columns->len };
    return is_read;
}

void view_rows_clear(struct view_rows *rows)
{
    g_clear_pointer(&rows->columns, g_array_unref);
    g_clear_pointer(&rows->data, g_array_unref);
    g_clear_pointer(&rows->texts, g_string_chunk_free);
}
