#include "tool/output/tables/schema.h"

#include "tool/output/labels.h"
#include "tool/output/text.h"

#include <string.h>

/* clang-format off */
#define INTEGER(name) { #name, DATUM_INTEGER }
#define BOOLEAN(name) { #name, DATUM_BOOLEAN }
#define ID(name) { #name, DATUM_ID }
#define SPARSE_ID(name) { #name, DATUM_SPARSE_ID }
#define BITS(name) { #name, DATUM_BITS }
#define COLOR(name) { #name, DATUM_COLOR }
#define REAL(name) { #name, DATUM_REAL }
#define TEXT(name) { #name, DATUM_TEXT }
#define VALUE(name) { #name, DATUM_VALUE }
#define TABLE(name) { #name, name, G_N_ELEMENTS(name) }
/* clang-format on */

#define EVENT_COLUMNS \
    ID(id), TEXT(domain), TEXT(name), ID(thread_id), TEXT(category), COLOR(color), TEXT(file), INTEGER(line)
#define LIFE_COLUMNS INTEGER(start_ns), INTEGER(end_ns), INTEGER(duration_ns)
#define USAGE_PART_COLUMNS                                                                                   \
    INTEGER(cpu_ns), INTEGER(blocked_ns), INTEGER(preempted_ns), INTEGER(recorder_ns), INTEGER(page_faults), \
        INTEGER(self_cpu_ns)

/* rows.c gives the data in the same order. New columns go last. */
static const struct table_column scopes[] = { EVENT_COLUMNS,      LIFE_COLUMNS,     INTEGER(self_ns),
                                              ID(parent_id),      INTEGER(depth),   TEXT(kind),
                                              BOOLEAN(open),      BOOLEAN(clipped), ID(end_thread_id),
                                              SPARSE_ID(span_id), TEXT(track),      USAGE_PART_COLUMNS };
static const struct table_column marks[] = { EVENT_COLUMNS, INTEGER(time_ns), ID(scope_id) };
static const struct table_column counters[] = { EVENT_COLUMNS, INTEGER(time_ns), ID(scope_id), REAL(value),
                                                REAL(delta) };
static const struct table_column spans[] = { EVENT_COLUMNS,  LIFE_COLUMNS,       INTEGER(busy_ns),
                                             INTEGER(turns), SPARSE_ID(span_id), SPARSE_ID(parent_span_id),
                                             BOOLEAN(open),  BOOLEAN(clipped) };
static const struct table_column locks[] = { EVENT_COLUMNS,      LIFE_COLUMNS,  TEXT(kind),
                                             SPARSE_ID(lock_id), BOOLEAN(open), BOOLEAN(clipped) };
static const struct table_column flows[] = { EVENT_COLUMNS,     LIFE_COLUMNS,  BITS(flow_id),
                                             ID(end_thread_id), BOOLEAN(open), BOOLEAN(clipped) };
static const struct table_column flow_points[] = { EVENT_COLUMNS, INTEGER(time_ns), ID(scope_id), BITS(flow_id),
                                                   TEXT(kind) };
static const struct table_column resources[] = { EVENT_COLUMNS,      INTEGER(time_ns), TEXT(type),
                                                 INTEGER(nvtx_type), BITS(handle),     BOOLEAN(released) };
static const struct table_column fields[] = { ID(owner_id), TEXT(key), VALUE(value), TEXT(type) };
static const struct table_column threads[] = { ID(id), ID(process_id), INTEGER(tid), TEXT(name) };
static const struct table_column processes[] = { ID(id),        INTEGER(pid), INTEGER(rank), TEXT(name),
                                                 TEXT(command), TEXT(host),   TEXT(clock),   INTEGER(start_unix_ns) };
static const struct table_column problems[] = { TEXT(key), INTEGER(count) };
static const struct table_column gaps[] = { TEXT(kind), ID(process_id), ID(thread_id), INTEGER(start_ns),
                                            INTEGER(end_ns) };
static const struct table_column samples[] = { ID(id),          TEXT(name),   ID(thread_id),   INTEGER(time_ns),
                                               ID(scope_id),    ID(stack_id), ID(function_id), INTEGER(weight),
                                               INTEGER(cpu_ns), BOOLEAN(cut) };
static const struct table_column stacks[] = { ID(id),     ID(caller_id), INTEGER(depth),  ID(function_id),
                                              TEXT(file), INTEGER(line), BOOLEAN(inlined) };
static const struct table_column functions[] = { ID(id), TEXT(name), TEXT(module), TEXT(file), INTEGER(line) };
static const struct table_column summary[] = {
    TEXT(domain),     TEXT(name),      INTEGER(count),  INTEGER(open),     INTEGER(clipped), INTEGER(total_ns),
    INTEGER(self_ns), INTEGER(sum_ns), REAL(mean_ns),   REAL(stddev_ns),   INTEGER(min_ns),  INTEGER(median_ns),
    INTEGER(p90_ns),  INTEGER(p99_ns), INTEGER(max_ns), USAGE_PART_COLUMNS
};
static const struct table_column distribution[] = { TEXT(domain),    TEXT(name),       INTEGER(duration_ns),
                                                    INTEGER(low_ns), INTEGER(high_ns), INTEGER(count) };

const struct table_schema table_schemas[TABLE_COUNT] = {
    [SCOPES_TABLE] = TABLE(scopes),
    [MARKS_TABLE] = TABLE(marks),
    [COUNTERS_TABLE] = TABLE(counters),
    [SPANS_TABLE] = TABLE(spans),
    [LOCKS_TABLE] = TABLE(locks),
    [FLOWS_TABLE] = TABLE(flows),
    [FLOW_POINTS_TABLE] = TABLE(flow_points),
    [RESOURCES_TABLE] = TABLE(resources),
    [FIELDS_TABLE] = TABLE(fields),
    [THREADS_TABLE] = TABLE(threads),
    [PROCESSES_TABLE] = TABLE(processes),
    [PROBLEMS_TABLE] = TABLE(problems),
    [GAPS_TABLE] = TABLE(gaps),
    [SAMPLES_TABLE] = TABLE(samples),
    [STACKS_TABLE] = TABLE(stacks),
    [FUNCTIONS_TABLE] = TABLE(functions),
    [SUMMARY_TABLE] = TABLE(summary),
    [DISTRIBUTION_TABLE] = TABLE(distribution),
};

int table_named(const char *name, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (g_str_equal(table_schemas[table].name, name))
            return table;
        g_string_append_printf(all, "%s%s", table ? "|" : "", table_schemas[table].name);
    }
    g_set_error(error, TRACE_ERROR, 0, "there is no table '%s'. Choose from %s.", name, all->str);
    return -1;
}

int table_column_named(const struct table_schema *table, const char *name, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t column = 0; column < table->column_count; column++) {
        if (g_str_equal(table->columns[column].name, name))
            return (int)column;
        g_string_append_printf(all, "%s%s", column ? "|" : "", table->columns[column].name);
    }
    g_set_error(error, TRACE_ERROR, 0, "%s has no column '%s'. Choose from %s.", table->name, name, all->str);
    return -1;
}

static struct lapse_value integer_value(int64_t number, bool is_known)
{
    return (struct lapse_value){ is_known ? LAPSE_TYPE_I64 : LAPSE_TYPE_NONE, .as.i64 = number };
}

static struct lapse_value real_value(double number)
{
    return (struct lapse_value){ isnan(number) ? LAPSE_TYPE_NONE : LAPSE_TYPE_F64, .as.f64 = number };
}

static struct lapse_value text_value(const char *text)
{
    return (struct lapse_value){ text ? LAPSE_TYPE_STRING : LAPSE_TYPE_NONE, .as.string = text };
}

static struct lapse_value field_value(const struct lapse_value *value, GString *scratch)
{
    if (value->type == LAPSE_TYPE_F64 || value->type == LAPSE_TYPE_F32)
        return real_value(value->as.f64);
    if (value->type == LAPSE_TYPE_STRING)
        return text_value(value->as.string);
    if (value->type != LAPSE_TYPE_U64 || value->as.i64 >= 0)
        return integer_value(value->as.i64, value->type);
    append_unsigned(g_string_truncate(scratch, 0), value->as.u64);
    return text_value(scratch->str);
}

struct lapse_value datum_value(enum datum_type type, union datum datum, GString *scratch)
{
    switch (type) {
    case DATUM_COLOR:
        if (datum.integer)
            append_color(g_string_truncate(scratch, 0), (uint32_t)datum.integer);
        return text_value(datum.integer ? scratch->str : NULL);
    case DATUM_REAL:
        return real_value(datum.real);
    case DATUM_TEXT:
        return text_value(datum.text);
    case DATUM_VALUE:
        return field_value(datum.value, scratch);
    default:
        return integer_value(datum.integer, type == DATUM_BITS || datum.integer != NULL_INTEGER);
    }
}
