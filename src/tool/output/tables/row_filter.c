#include "tool/output/tables/row_filter.h"

#include "tool/analyze/filter.h"

enum verdict { UNTESTED, PASSES, FAILS };

struct column_test {
    size_t place;
    struct integer_bounds bounds;
    char **patterns;      /* NULL for a column of integers */
    GHashTable *verdicts; /* by a text's address, since patterns are slow to match and few texts are distinct */
};

struct row_filter {
    const struct table_schema *table;
    GArray *tests;  /* of struct column_test */
    GArray *passed; /* of union datum */
};

static void clear_test(void *item)
{
    struct column_test *test = item;
    g_strfreev(test->patterns);
    g_hash_table_unref(test->verdicts);
}

static bool add_test(struct row_filter *filter, const struct lapse_report_condition *condition, GError **error)
{
    int place = table_column_named(filter->table, condition->column, error);
    if (place < 0)
        return false;
    if (filter->table->columns[place].type != (condition->patterns ? DATUM_TEXT : DATUM_INTEGER)) {
        g_set_error(error, TRACE_ERROR, 0, "the column '%s' can't be tested with %s.", condition->column,
                    condition->patterns ? "patterns" : "bounds");
        return false;
    }
    struct column_test test = { (size_t)place,
                                { MAX(condition->least, NULL_INTEGER + 1), condition->most },
                                g_strdupv((char **)condition->patterns),
                                g_hash_table_new(NULL, NULL) };
    g_array_append_val(filter->tests, test);
    return true;
}

struct row_filter *row_filter_new(const struct table_schema *table, const struct lapse_report_condition *conditions,
                                  GError **error)
{
    struct row_filter *filter = g_new(struct row_filter, 1);
    *filter = (struct row_filter){ table, g_array_new(false, false, sizeof(struct column_test)),
                                   g_array_new(false, false, sizeof(union datum)) };
    g_array_set_clear_func(filter->tests, clear_test);
    for (; conditions && conditions->column; conditions++) {
        if (!add_test(filter, conditions, error)) {
            row_filter_free(filter);
            return NULL;
        }
    }
    return filter;
}

void row_filter_free(struct row_filter *filter)
{
    g_array_unref(filter->tests);
    g_array_unref(filter->passed);
    g_free(filter);
}

uint32_t row_filter_columns(const struct row_filter *filter)
{
    uint32_t columns = 0;
    for (guint i = 0; i < filter->tests->len; i++)
        columns |= 1U << g_array_index(filter->tests, struct column_test, i).place;
    return columns;
}

struct integer_bounds row_filter_bounds(const struct row_filter *filter, const char *column)
{
    struct integer_bounds bounds = { INT64_MIN, INT64_MAX };
    for (guint i = 0; i < filter->tests->len; i++) {
        const struct column_test *test = &g_array_index(filter->tests, struct column_test, i);
        if (g_str_equal(filter->table->columns[test->place].name, column))
            bounds =
                (struct integer_bounds){ MAX(bounds.least, test->bounds.least), MIN(bounds.most, test->bounds.most) };
    }
    return bounds;
}

static bool text_passes(const struct column_test *test, const char *text)
{
    enum verdict verdict = text ? GPOINTER_TO_UINT(g_hash_table_lookup(test->verdicts, text)) : FAILS;
    if (verdict == UNTESTED) {
        verdict = patterns_match((const char *const *)test->patterns, text) ? PASSES : FAILS;
        g_hash_table_insert(test->verdicts, (char *)text, GUINT_TO_POINTER(verdict));
    }
    return verdict == PASSES;
}

static bool row_passes(const struct row_filter *filter, const union datum *row)
{
    for (guint i = 0; i < filter->tests->len; i++) {
        const struct column_test *test = &g_array_index(filter->tests, struct column_test, i);
        union datum datum = row[test->place];
        if (test->patterns ? !text_passes(test, datum.text)
                           : datum.integer < test->bounds.least || datum.integer > test->bounds.most)
            return false;
    }
    return true;
}

struct table_rows row_filter_apply(struct row_filter *filter, const struct table_rows *rows)
{
    if (!filter->tests->len)
        return *rows;
    guint width = (guint)rows->table->column_count;
    GArray *passed = g_array_set_size(filter->passed, 0);
    for (const union datum *row = rows->data; row < rows->data + rows->count * width; row += width)
        if (row_passes(filter, row))
            g_array_append_vals(passed, row, width);
    return (struct table_rows){ rows->table, (const union datum *)passed->data, passed->len / width, rows->uniform };
}
