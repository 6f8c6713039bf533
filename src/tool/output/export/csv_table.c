/* One of the tables of docs/sql.md, as CSV. */
#include "tool/output/export/export.h"
#include "tool/output/table.h"
#include "tool/output/tables/rows.h"

struct csv_table {
    struct table *table;
    GString *scratch;
};

static void write_rows(void *context, const struct table_rows *rows)
{
    struct csv_table *csv = context;
    const struct table_schema *schema = rows->table;
    for (size_t i = 0; i < rows->count * schema->column_count; i++) {
        struct lapse_value value =
            datum_value(schema->columns[i % schema->column_count].type, rows->data[i], csv->scratch);
        if (value.type == LAPSE_TYPE_STRING)
            table_text(csv->table, value.as.string);
        else if (value.type == LAPSE_TYPE_F64)
            table_real(csv->table, value.as.f64);
        else
            table_integer_or_null(csv->table, value.as.i64, value.type);
    }
}

bool export_csv_table(struct export *export, GError **error)
{
    int id = table_named(export->table, error);
    if (id < 0)
        return false;
    const struct table_schema *schema = &table_schemas[id];
    g_autofree struct column *columns = g_new0(struct column, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++)
        columns[i].key = schema->columns[i].name;
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct csv_table csv = {
        table_begin(export->out, &(struct table_style){ .format = TABLE_CSV }, columns, schema->column_count), scratch
    };
    struct row_sink sink = { .context = &csv, .take = write_rows, .tables = 1U << id };
    bool is_done = rows_read(export->selection, &sink, error);
    table_end(csv.table);
    return is_done;
}
