/* lapse sql: one query, on a temporary database of the trace. */
#include "tool/cli/command.h"
#include "tool/output/export/database.h"
#include "tool/output/text.h"

static const struct flag flags[] = {
    { "format", 0, "FORMAT", "text|csv|json|markdown", "how to write the rows (default: text)" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse sql 'SELECT name, count(*), max(duration_ns) FROM scopes GROUP BY name'", "a summary of your own" },
    { "lapse sql run.lapse 'SELECT name, key, value FROM scopes JOIN fields ON owner_id = id'",
      "scopes with their fields" },
    { "lapse sql 'SELECT sql FROM sqlite_schema'", "list the tables and their columns" },
    { 0 },
};

static int complain_of_query(sqlite3 *database)
{
    return complain("the query failed: %s.\nTo list the tables and their columns: SELECT sql FROM sqlite_schema",
                    sqlite3_errmsg(database));
}

/* Returns NULL after complaining. */
static sqlite3_stmt *prepare(sqlite3 *database, const char *query)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    g_autoptr(sqlite3_stmt) second = NULL;
    const char *rest;
    if (sqlite3_prepare_v2(database, query, -1, &statement, &rest))
        complain_of_query(database);
    else if (!statement || !sqlite3_column_count(statement) || !sqlite3_stmt_readonly(statement))
        complain("the query gives no rows, or changes the tables.\nFor a database to work in, use `lapse export -o "
                 "trace.sqlite`.");
    else if (sqlite3_prepare_v2(database, rest, -1, &second, NULL) || second)
        complain("there is more after the query's first statement.\nGive one; WITH can name its parts.");
    else
        return g_steal_pointer(&statement);
    return NULL;
}

/* A text or a blob, which may hold zero bytes. */
static void write_text(struct table *table, sqlite3_stmt *row, int column)
{
    const char *bytes = (const char *)sqlite3_column_text(row, column);
    g_autoptr(GString) text = g_string_new(NULL);
    append_value(text, &(struct lapse_value){ LAPSE_TYPE_STRING, (uint32_t)sqlite3_column_bytes(row, column),
                                              .as.string = bytes ? bytes : "" });
    table_text(table, text->str);
}

static void write_cell(struct table *table, sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        table_integer(table, sqlite3_column_int64(row, column));
    else if (type == SQLITE_FLOAT)
        table_real(table, sqlite3_column_double(row, column));
    else if (type == SQLITE_NULL)
        table_null(table);
    else
        write_text(table, row, column);
}

/* A query that fails at once writes nothing. */
static int write_rows(sqlite3_stmt *query, const struct table_style *style)
{
    int result = sqlite3_step(query);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        return result;
    int count = sqlite3_column_count(query);
    g_autofree struct column *columns = g_new0(struct column, count);
    for (int i = 0; i < count; i++)
        columns[i].key = columns[i].title = sqlite3_column_name(query, i);
    struct table *table = table_begin(stdout, style, columns, (size_t)count);
    for (; result == SQLITE_ROW && !ferror(stdout); result = sqlite3_step(query))
        for (int i = 0; i < count; i++)
            write_cell(table, query, i);
    table_end(table);
    if (style->format == TABLE_JSON)
        putchar('\n');
    return result == SQLITE_ROW ? SQLITE_DONE : result;
}

static int run_sql(const struct call *call)
{
    size_t count;
    const char *const *operands = call_operands(call, &count);
    if (!count || g_file_test(operands[count - 1], G_FILE_TEST_EXISTS))
        return complain("sql needs a query, after the traces.\nFor example: lapse sql 'SELECT count(*) FROM scopes'");
    GError *error = NULL;
    g_autoptr(sqlite3) database = database_create("", &error);
    if (!database)
        return complain_of(error);
    /* A mistake in the query is reported before the trace is read. */
    g_autoptr(sqlite3_stmt) query = prepare(database, operands[count - 1]);
    struct selection selection;
    if (!query || !selection_open(&selection, call, operands, count - 1))
        return EXIT_UNUSABLE;
    struct table_style style = call_table_style(call);
    style.keeps_full_names = true;
    int status = !database_fill(database, &selection, &error) ? complain_of(error)
                 : write_rows(query, &style) != SQLITE_DONE   ? complain_of_query(database)
                                                              : EXIT_OK;
    selection_close(&selection);
    return status;
}

const struct command sql_command = {
    .name = "sql",
    .summary = "query a trace with SQLite",
    .operands = "[TRACE...] QUERY",
    .description = "Runs one query on the tables scopes, marks, counters, spans, locks, flows, flow_points, resources, "
                   "samples, stacks, functions, summary, distribution, fields, threads, processes, problems and gaps. "
                   "Times are nanoseconds. The default trace is trace.lapse.",
    .flags = flags,
    .examples = examples,
    .takes_filters = true,
    .run = run_sql,
};
