/* A trace as SQLite tables, which docs/sql.md describes. */
#ifndef LAPSE_OUTPUT_EXPORT_DATABASE_H
#define LAPSE_OUTPUT_EXPORT_DATABASE_H

#include "tool/analyze/walk.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* With empty tables. The path "" makes a temporary one, which spills to disk. Returns NULL with `error` set. */
sqlite3 *database_create(const char *path, GError **error);

bool database_fill(sqlite3 *database, struct selection *selection, GError **error);

#endif
