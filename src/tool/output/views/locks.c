/* The locks view: for each named lock, how long threads waited for it and held it. */
#include "tool/analyze/distribution.h"
#include "tool/analyze/keys.h"
#include "tool/output/labels.h"
#include "tool/output/report.h"

struct lock_row {
    uint64_t name;
    int64_t acquisitions;
    int64_t failures;
    int64_t waiting;
    int64_t held;
    int64_t clipped;
    struct distribution waits; /* failed ones too */
    struct distribution holds;
};

static void free_row(void *item)
{
    struct lock_row *row = item;
    distribution_clear(&row->waits);
    distribution_clear(&row->holds);
    g_free(row);
}

static void count_lock(void *rows, const struct lock_time *lock)
{
    struct lock_row *row = keyed_table_ensure(rows, lock->start.name, sizeof *row);
    bool is_hold = lock->phase == LOCK_HOLD;
    row->acquisitions += is_hold;
    row->failures += lock->phase == LOCK_FAILED_WAIT;
    row->clipped += lock->is_clipped && !lock->is_open;
    if (lock->is_open)
        ++*(is_hold ? &row->held : &row->waiting);
    else
        distribution_add(is_hold ? &row->holds : &row->waits, lock->end_ns - lock->start.time_ns);
}

static void table_times(struct table *table, const struct distribution *times)
{
    table_nanoseconds(table, times->sum_ns);
    table_nanoseconds(table, distribution_percentile_ns(times, 0.5));
    table_nanoseconds(table, distribution_percentile_ns(times, 0.9));
    table_nanoseconds(table, distribution_percentile_ns(times, 0.99));
    table_nanoseconds(table, times->max_ns);
}

static bool write_locks(struct report *report, GError **error)
{
    static const struct column columns[] = {
        NAME_COLUMNS("Lock"),
        { "acquisitions", "Acquired", 0 },
        { "failures", "Failed", 0 },
        { "still_waiting", "Still waiting", 1 },
        { "still_held", "Still held", 1 },
        { "clipped", "Clipped", 1 },
        { "wait_ns", "Wait", 0 },
        { "wait_median_ns", "Median", 4 },
        { "wait_p90_ns", NULL, 0 },
        { "wait_p99_ns", "P99", 2 },
        { "wait_max_ns", "Max", 3 },
        { "hold_ns", "Hold", 0 },
        { "hold_median_ns", "Median", 4 },
        { "hold_p90_ns", NULL, 0 },
        { "hold_p99_ns", "P99", 2 },
        { "hold_max_ns", "Max", 3 },
    };
    g_autoptr(GHashTable) rows = keyed_table_new(free_row);
    struct visitor visitor = {
        .context = rows, .lock = count_lock, .ignores_attributes = true, .reads_from_start = true
    };
    if (!walk(report->selection, &visitor, error))
        return false;
    struct table *table = report_ranked_table(report, "locks", columns, G_N_ELEMENTS(columns));
    for (uint64_t name = 0; name < report->model->names->len; name++) {
        const struct lock_row *row = g_hash_table_lookup(rows, &name);
        if (!row)
            continue;
        table_name(table, report->model, (uint32_t)name);
        table_integer(table, row->acquisitions);
        table_integer(table, row->failures);
        table_integer(table, row->waiting);
        table_integer(table, row->held);
        table_integer(table, row->clipped);
        table_times(table, &row->waits);
        table_times(table, &row->holds);
    }
    table_end(table);
    return true;
}

const struct view locks_view = { "locks", OPTION_TOP, "wait|hold|acquisitions|failures|name", write_locks };
