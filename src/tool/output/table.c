/* Collects a table's cells, ranks its rows, and writes them as JSON or CSV. */
#include "tool/output/cells.h"
#include "tool/output/text.h"

#include <math.h>
#include <string.h>

/* Text is aligned over this many rows at a time, so that an endless table takes bounded memory. */
enum { ROWS_A_PAGE = 50000 };

struct table {
    FILE *out;
    struct table_style style;
    struct column *columns;
    size_t column_count;
    struct layout *layout; /* NULL for JSON and CSV */
    struct cell *row;
    size_t filled;
    GPtrArray *held; /* rows that are not written yet */
    uint64_t written;
    GString *line;
    bool is_ranked;
    size_t rank_column;
    uint64_t top;
};

bool table_format_named(const char *name, enum table_format *format)
{
    static const char *const names[] = { "text", "json", "csv", "markdown" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!strcmp(name, names[i])) {
            *format = (enum table_format)i;
            return true;
        }
    }
    return false;
}

static void append_csv_text(struct table *table, const char *text)
{
    if (!table->style.width) {
        append_csv_cell(table->line, text);
        return;
    }
    g_autoptr(GString) visible = g_string_new(NULL);
    append_for_terminal(visible, text);
    append_csv_cell(table->line, visible->str);
}

static void append_cell(struct table *table, const struct cell *cell)
{
    bool is_json = table->style.format == TABLE_JSON;
    switch (cell->kind) {
    case CELL_NULL:
        g_string_append(table->line, is_json ? "null" : "");
        break;
    case CELL_TEXT:
        if (is_json)
            append_json_string(table->line, cell->text);
        else
            append_csv_text(table, cell->text);
        break;
    case CELL_JSON:
        g_string_append(table->line, cell->text);
        break;
    case CELL_BOOLEAN:
        g_string_append(table->line, cell->integer ? "true" : "false");
        break;
    case CELL_INTEGER:
    case CELL_NANOSECONDS:
    case CELL_MOMENT:
        append_integer(table->line, cell->integer);
        break;
    default:
        (is_json ? append_json_real : append_real)(table->line, cell->real);
    }
}

/* With no row, it writes CSV's header. */
static void write_record(struct table *table, const struct cell *row)
{
    bool is_json = table->style.format == TABLE_JSON;
    GString *line = g_string_assign(table->line, !is_json ? "" : table->written ? ",\n  {" : "\n  {");
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].key)
            continue;
        g_string_append(line, separator);
        separator = is_json ? ", " : ",";
        if (is_json) {
            append_json_string(line, table->columns[i].key);
            g_string_append(line, ": ");
        }
        if (row)
            append_cell(table, &row[i]);
        else
            append_csv_text(table, table->columns[i].key);
    }
    /* A reader would take an empty line for no row at all. */
    g_string_append(line, is_json ? "}" : line->len ? "\n" : "\"\"\n");
    fwrite(line->str, 1, line->len, table->out);
    table->written += row != NULL;
}

static void keep_rows(struct table *table, size_t count)
{
    for (size_t index = count; index < table->held->len; index++) {
        struct cell *row = table->held->pdata[index];
        for (size_t i = 0; i < table->column_count; i++)
            if (row[i].kind == CELL_TEXT || row[i].kind == CELL_JSON)
                g_free(row[i].text);
        g_free(row);
    }
    g_ptr_array_set_size(table->held, (int)MIN(count, table->held->len));
}

static void write_held_rows(struct table *table)
{
    if (table->layout)
        layout_write(table->layout, table->out, (struct cell *const *)table->held->pdata, table->held->len);
    else
        for (size_t index = 0; index < table->held->len; index++)
            write_record(table, table->held->pdata[index]);
    keep_rows(table, 0);
}

/* The cells of a column are of one kind, or null, which goes last. */
static int compare_cells(const struct cell *a, const struct cell *b)
{
    if (a->kind != b->kind)
        return (int)b->kind - (int)a->kind;
    if (a->kind == CELL_NULL)
        return 0;
    if (a->kind <= CELL_JSON)
        return strcmp(a->text, b->text);
    if (a->kind < CELL_REAL)
        return (a->integer < b->integer) - (a->integer > b->integer);
    if (isnan(a->real) || isnan(b->real))
        return !!isnan(a->real) - !!isnan(b->real);
    return (a->real < b->real) - (a->real > b->real);
}

/* Ties go by the other cells, from the left, so that the order is the same however the trace was read. */
static int compare_rows(gconstpointer left, gconstpointer right, gpointer context)
{
    const struct table *table = context;
    const struct cell *a = *(struct cell *const *)left;
    const struct cell *b = *(struct cell *const *)right;
    int order = compare_cells(&a[table->rank_column], &b[table->rank_column]);
    for (size_t i = 0; !order && i < table->column_count; i++)
        order = compare_cells(&a[i], &b[i]);
    return order;
}

static void rank_rows(struct table *table)
{
    g_ptr_array_sort_with_data(table->held, compare_rows, table);
    if (table->top)
        keep_rows(table, (size_t)MIN(table->top, table->held->len));
}

static void add_cell(struct table *table, struct cell cell)
{
    if (!table->row)
        table->row = g_new(struct cell, table->column_count);
    table->row[table->filled++] = cell;
    if (table->filled < table->column_count)
        return;
    g_ptr_array_add(table->held, g_steal_pointer(&table->row));
    table->filled = 0;
    if (table->is_ranked) {
        if (table->top && table->held->len / 2 >= MAX(table->top, 1000))
            rank_rows(table);
    } else if (!table->layout || table->held->len >= ROWS_A_PAGE) {
        write_held_rows(table);
    }
}

struct table *table_begin(FILE *out, const struct table_style *style, const struct column *columns, size_t count)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){
        .out = out,
        .style = *style,
        .columns = g_memdup2(columns, count * sizeof *columns),
        .column_count = count,
        .held = g_ptr_array_new(),
        .line = g_string_new(NULL),
    };
    if (style->format == TABLE_JSON)
        fputc('[', out);
    else if (style->format == TABLE_CSV)
        write_record(table, NULL);
    else
        table->layout = layout_new(style, table->columns, count);
    return table;
}

void table_rank(struct table *table, size_t column, uint64_t top)
{
    table->is_ranked = true;
    table->rank_column = column;
    table->top = top;
}

void table_text(struct table *table, const char *text)
{
    add_cell(table, (struct cell){ .kind = text ? CELL_TEXT : CELL_NULL, .text = g_strdup(text) });
}

void table_json(struct table *table, const char *json, const char *text)
{
    if (table->style.format == TABLE_JSON)
        add_cell(table, (struct cell){ .kind = CELL_JSON, .text = g_strdup(json) });
    else
        table_text(table, text);
}

void table_integer(struct table *table, int64_t number)
{
    add_cell(table, (struct cell){ .kind = CELL_INTEGER, .integer = number });
}

void table_boolean(struct table *table, bool truth)
{
    add_cell(table, (struct cell){ .kind = CELL_BOOLEAN, .integer = truth });
}

void table_nanoseconds(struct table *table, int64_t duration_ns)
{
    add_cell(table, (struct cell){ .kind = CELL_NANOSECONDS, .integer = duration_ns });
}

void table_moment(struct table *table, int64_t time_ns)
{
    add_cell(table, (struct cell){ .kind = CELL_MOMENT, .integer = time_ns });
}

void table_real(struct table *table, double number)
{
    add_cell(table, (struct cell){ .kind = CELL_REAL, .real = number });
}

void table_duration(struct table *table, double duration_ns)
{
    add_cell(table, (struct cell){ .kind = CELL_DURATION, .real = duration_ns });
}

void table_percent(struct table *table, double percent)
{
    add_cell(table, (struct cell){ .kind = CELL_PERCENT, .real = percent });
}

void table_null(struct table *table)
{
    add_cell(table, (struct cell){ .kind = CELL_NULL });
}

void table_integer_or_null(struct table *table, int64_t number, bool is_known)
{
    if (is_known)
        table_integer(table, number);
    else
        table_null(table);
}

void table_end(struct table *table)
{
    while (table->filled)
        table_null(table);
    if (table->is_ranked)
        rank_rows(table);
    write_held_rows(table);
    if (table->style.format == TABLE_JSON)
        fputs(table->written ? "\n]" : "]", table->out);
    g_clear_pointer(&table->layout, layout_free);
    g_ptr_array_unref(table->held);
    g_string_free(table->line, TRUE);
    g_free(table->columns);
    g_free(table);
}
