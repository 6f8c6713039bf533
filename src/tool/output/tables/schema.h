/* The tables of docs/sql.md: the one description of each, which SQLite, CSV and Arrow all follow.
 *
 * A row is an array of data, one for each column. Each type has a value of its own that stands for NULL. */
#ifndef LAPSE_OUTPUT_TABLES_SCHEMA_H
#define LAPSE_OUTPUT_TABLES_SCHEMA_H

#include "tool/read/failure.h"

#include <lapse/base.h>
#include <math.h>

enum table_id {
    SCOPES_TABLE,
    MARKS_TABLE,
    COUNTERS_TABLE,
    SPANS_TABLE,
    LOCKS_TABLE,
    FLOWS_TABLE,
    FLOW_POINTS_TABLE,
    RESOURCES_TABLE,
    FIELDS_TABLE,
    THREADS_TABLE,
    PROCESSES_TABLE,
    PROBLEMS_TABLE,
    GAPS_TABLE,
    SAMPLES_TABLE,
    STACKS_TABLE,
    FUNCTIONS_TABLE,
    SUMMARY_TABLE,
    DISTRIBUTION_TABLE,
    TABLE_COUNT
};

#define NULL_INTEGER INT64_MIN

enum datum_type {
    DATUM_INTEGER, /* this and the next three are `integer`, or NULL_INTEGER */
    DATUM_BOOLEAN,
    DATUM_ID,        /* a row's number in its trace, below 2^ID_BITS */
    DATUM_SPARSE_ID, /* any number that stands for something in its trace */
    DATUM_BITS,      /* `integer`: 64 bits from the program, never NULL */
    DATUM_COLOR,     /* `integer`: ARGB, or 0 for NULL. Outputs show it as text */
    DATUM_REAL,      /* `real`, or NaN */
    DATUM_TEXT,      /* `text` or NULL. It may hold any byte, and lasts as long as the model */
    DATUM_VALUE,     /* `value`, of any type. It lasts only as long as its row */
    DATUM_NULL,      /* a column that holds nothing else, so that its type is unknown */
};

enum { ID_BITS = 40 };

/* Data of one type are equal if their `integer`s are, but for a `value`. */
union datum {
    int64_t integer;
    double real;
    const char *text;
    const struct lapse_value *value;
};

static inline union datum datum_of_text(const char *text)
{
    union datum datum = { 0 };
    datum.text = text;
    return datum;
}

struct table_column {
    const char *name;
    enum datum_type type;
};

struct table_schema {
    const char *name;
    const struct table_column *columns;
    size_t column_count;
};

/* Some rows of one table, which follow one another in `data`. */
struct table_rows {
    const struct table_schema *table;
    const union datum *data;
    size_t count;
    uint32_t uniform; /* a bit for each column that is known to be the same in all of them */
};

extern const struct table_schema table_schemas[TABLE_COUNT];

/* Both return -1 with `error` set. */
int table_named(const char *name, GError **error);
int table_column_named(const struct table_schema *table, const char *name, GError **error);

/* A datum as SQL has it: NULL, I64, F64 or a string. SQL has no unsigned integers, so a large one becomes text. A
 * string may be in `scratch`. */
struct lapse_value datum_value(enum datum_type type, union datum datum, GString *scratch);

#endif
