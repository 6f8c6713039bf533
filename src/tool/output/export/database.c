/* Puts the tables' rows into SQLite. */
#include "tool/output/export/database.h"

#include "tool/output/export/export.h"
#include "tool/output/tables/rows.h"

#include <errno.h>
#include <unistd.h>

struct table_loader {
    sqlite3 *database;
    sqlite3_stmt *inserts[TABLE_COUNT];
    GString *scratch;
    bool has_failed;
    GError *error;
};

static bool fail(sqlite3 *database, GError **error)
{
    g_set_error(error, TRACE_ERROR, 0,
                "cannot build the database: %s.\nFree some space in TMPDIR, or choose less with the filters.",
                sqlite3_errmsg(database));
    return false;
}

static const char *declared_type(const struct table_column *column)
{
    switch (column->type) {
    case DATUM_VALUE:
        return "";
    case DATUM_REAL:
        return " REAL";
    case DATUM_COLOR:
    case DATUM_TEXT:
        return " TEXT";
    default:
        return g_str_equal(column->name, "id") ? " INTEGER PRIMARY KEY" : " INTEGER";
    }
}

sqlite3 *database_create(const char *path, GError **error)
{
    g_autoptr(GString) schema = g_string_new("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;");
    for (const struct table_schema *table = table_schemas; table < table_schemas + TABLE_COUNT; table++) {
        g_string_append_printf(schema, "CREATE TABLE %s (", table->name);
        for (size_t i = 0; i < table->column_count; i++)
            g_string_append_printf(schema, "%s%s%s", i ? ", " : "", table->columns[i].name,
                                   declared_type(&table->columns[i]));
        g_string_append(schema, ");");
    }
    g_autoptr(sqlite3) database = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &database, flags, NULL) || sqlite3_exec(database, schema->str, NULL, NULL, NULL)) {
        fail(database, error);
        return NULL;
    }
    return g_steal_pointer(&database);
}

/* Most of SQLite's clients refuse text that is not UTF-8. */
static void bind_value(sqlite3_stmt *row, int column, struct lapse_value value)
{
    if (value.type == LAPSE_TYPE_STRING && g_utf8_validate(value.as.string, -1, NULL))
        sqlite3_bind_text(row, column, value.as.string, -1, SQLITE_TRANSIENT);
    else if (value.type == LAPSE_TYPE_STRING)
        sqlite3_bind_text(row, column, g_utf8_make_valid(value.as.string, -1), -1, g_free);
    else if (value.type == LAPSE_TYPE_F64)
        sqlite3_bind_double(row, column, value.as.f64);
    else if (value.type)
        sqlite3_bind_int64(row, column, value.as.i64);
    else
        sqlite3_bind_null(row, column);
}

static void insert_rows(void *context, const struct table_rows *rows)
{
    struct table_loader *loader = context;
    const struct table_schema *table = rows->table;
    const union datum *data = rows->data;
    sqlite3_stmt *insert = loader->inserts[table - table_schemas];
    for (size_t row = 0; row < rows->count && !loader->has_failed; row++) {
        for (size_t i = 0; i < table->column_count; i++)
            bind_value(insert, (int)i + 1, datum_value(table->columns[i].type, *data++, loader->scratch));
        if (sqlite3_step(insert) != SQLITE_DONE)
            loader->has_failed = !fail(loader->database, &loader->error);
        sqlite3_reset(insert);
    }
}

static bool prepare_inserts(struct table_loader *loader)
{
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        g_autoptr(GString) insert = g_string_new(NULL);
        g_string_printf(insert, "INSERT INTO %s VALUES (?", table_schemas[i].name);
        for (size_t column = 1; column < table_schemas[i].column_count; column++)
            g_string_append(insert, ", ?");
        if (sqlite3_prepare_v2(loader->database, g_string_append_c(insert, ')')->str, -1, &loader->inserts[i], NULL))
            return false;
    }
    return !sqlite3_exec(loader->database, "BEGIN", NULL, NULL, NULL);
}

bool database_fill(sqlite3 *database, struct selection *selection, GError **error)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct table_loader loader = { .database = database, .scratch = scratch };
    struct row_sink sink = {
        .context = &loader, .take = insert_rows, .stop = &loader.has_failed, .tables = ALL_TABLES
    };
    bool is_done = prepare_inserts(&loader) ? rows_read(selection, &sink, error) : fail(database, error);
    if (is_done && loader.has_failed)
        g_propagate_error(error, g_steal_pointer(&loader.error));
    g_clear_error(&loader.error);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        sqlite3_finalize(loader.inserts[i]);
    const char *finish = "CREATE INDEX fields_by_owner ON fields (owner_id); COMMIT";
    return is_done && !loader.has_failed &&
           (!sqlite3_exec(database, finish, NULL, NULL, NULL) || fail(database, error));
}

/* SQLite wants a file of its own, and the output may be a pipe. */
bool export_sqlite(struct export *export, GError **error)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("lapse-XXXXXX", &path, error);
    if (descriptor < 0)
        return false;
    sqlite3 *database = database_create(path, error);
    unlink(path);
    bool is_done = database && database_fill(database, export->selection, error);
    sqlite3_close(database);
    char bytes[1 << 16];
    ssize_t got = 0;
    while (is_done && (got = read(descriptor, bytes, sizeof bytes)) > 0)
        fwrite(bytes, 1, (size_t)got, export->out);
    if (got < 0)
        g_set_error(error, TRACE_ERROR, 0, "cannot read the database back: %s.", g_strerror(errno));
    close(descriptor);
    return is_done && got == 0;
}
