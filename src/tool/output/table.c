/* Collects a table's cells, ranks its rows, and writes them as JSON or CSV. */
#include "tool/output/table.h"

#include "format/compiler.h"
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
    GStringChunk *keys;    /* those that were numbered */
    struct layout *layout; /* NULL for JSON and CSV */
    struct cell *row;
    size_t filled;
    GPtrArray *held;   /* rows that are not written yet */
    json_writer *json; /* its buffer serves CSV too */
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

/* Any cell but a text or a null. CSV and JSON spell these alike. */
static struct lapse_value value_of(const struct cell *cell)
{
    if (cell->kind >= CELL_REAL)
        return (struct lapse_value){ LAPSE_TYPE_F64, .as.f64 = cell->real };
    return (struct lapse_value){ cell->kind == CELL_BOOLEAN ? LAPSE_TYPE_BOOL : LAPSE_TYPE_I64,
                                 .as.i64 = cell->integer };
}

static void write_json_row(struct table *table, const struct cell *row)
{
    json_writer *json = table->json;
    json_newline(json, "  ");
    json_open(json, NULL, '{');
    for (size_t i = 0; i < table->column_count; i++) {
        const char *key = table->columns[i].key;
        struct lapse_value value = value_of(&row[i]);
        if (key && row[i].kind == CELL_JSON)
            g_string_append(json_next(json, key), row[i].text);
        else if (key && row[i].kind < CELL_JSON)
            json_string(json, key, row[i].text);
        else if (key)
            json_value(json, key, &value);
    }
    json_close(json, '}');
    json_flush(json, table->out);
}

/* With no row, it writes the header. */
static void write_csv_row(struct table *table, const struct cell *row)
{
    const struct row_taker *taker = table->style.taker;
    if (taker) {
        taker->take(taker->context, table->columns, table->column_count, row);
        return;
    }
    GString *line = table->json->text;
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].key)
            continue;
        g_string_append(line, separator);
        separator = ",";
        struct cell cell = row ? row[i] : (struct cell){ CELL_TEXT, .text = (char *)table->columns[i].key };
        struct lapse_value value = value_of(&cell);
        if (cell.kind == CELL_TEXT && table->style.width) {
            g_autoptr(GString) visible = g_string_new(NULL);
            append_for_terminal(visible, cell.text);
            append_csv_cell(line, visible->str);
        } else if (cell.kind == CELL_TEXT) {
            append_csv_cell(line, cell.text);
        } else if (cell.kind != CELL_NULL) {
            append_value(line, &value);
        }
    }
    /* A reader would take an empty line for no row at all. */
    g_string_append(line, line->len ? "\n" : "\"\"\n");
    json_flush(table->json, table->out);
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
            (table->style.format == TABLE_JSON ? write_json_row : write_csv_row)(table, table->held->pdata[index]);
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

/* A parser keeps one value for a key, so one that repeats is numbered, as SQLite does it: "name", "name:1". */
static void number_repeated_keys(struct table *table)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) repeats = g_ptr_array_new();
    for (struct column *column = table->columns; column < table->columns + table->column_count; column++)
        if (column->key && !g_hash_table_add(taken, (void *)column->key))
            g_ptr_array_add(repeats, column);
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = 0; i < repeats->len; i++) {
        struct column *column = repeats->pdata[i];
        for (unsigned number = 1; number == 1 || g_hash_table_contains(taken, key->str); number++)
            g_string_printf(key, "%s:%u", column->key, number);
        column->key = g_string_chunk_insert(table->keys, key->str);
        g_hash_table_add(taken, (void *)column->key);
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
        .keys = g_string_chunk_new(64),
        .held = g_ptr_array_new(),
        .json = json_new(JSON_SPACED),
    };
    number_repeated_keys(table);
    if (style->format == TABLE_JSON)
        json_open(table->json, NULL, '[');
    else if (style->format == TABLE_CSV)
        write_csv_row(table, NULL);
    else
        table->layout = layout_new(style, table->columns, count);
    return table;
}

void table_rank(struct table *table, size_t column, uint64_t top)
{
    LAPSE_ASSERT(column < table->column_count && !table->filled && !table->held->len);
    table->is_ranked = true;
    table->rank_column = column;
    table->top = top;
}

void table_text(struct table *table, const char *text)
{
    add_cell(table, (struct cell){ .kind = text ? CELL_TEXT : CELL_NULL, .text = g_strdup(text) });
}

void table_json(struct table *table, const json_writer *json, const char *text)
{
    if (table->style.format == TABLE_JSON)
        add_cell(table, (struct cell){ .kind = CELL_JSON, .text = g_strdup(json->text->str) });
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

bool table_blank_statistics(struct table *table, const struct distribution *durations, size_t cells)
{
    if (durations->count || !table->layout)
        return false;
    while (cells--)
        table_null(table);
    return true;
}

void table_mean_to_max(struct table *table, const struct distribution *durations)
{
    if (table_blank_statistics(table, durations, 4))
        return;
    table_duration(table, distribution_mean_ns(durations));
    table_nanoseconds(table, distribution_percentile_ns(durations, 0.5));
    table_nanoseconds(table, distribution_percentile_ns(durations, 0.99));
    table_nanoseconds(table, durations->max_ns);
}

void table_end(struct table *table)
{
    LAPSE_ASSERT(!table->filled);
    if (table->is_ranked)
        rank_rows(table);
    write_held_rows(table);
    if (table->style.format == TABLE_JSON)
        g_string_append(table->json->text, table->json->needs_comma ? "\n]" : "]");
    json_flush(table->json, table->out);
    g_clear_pointer(&table->layout, layout_free);
    g_ptr_array_unref(table->held);
    json_free(table->json);
    g_string_chunk_free(table->keys);
    g_free(table->columns);
    g_free(table);
}
