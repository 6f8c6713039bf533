/* The locks view: for each named lock, how long threads waited for it and held it. */
#include "tool/analyze/distribution.h"
#include "tool/output/views/grouped.h"

struct lock_row {
    struct group group;
    int64_t acquisitions;
    int64_t failures;
    int64_t waiting;
    int64_t held;
    int64_t clipped;
    struct distribution waits; /* failed ones too */
    struct distribution holds;
};

static void clear_row(void *item)
{
    struct lock_row *row = item;
    distribution_clear(&row->waits);
    distribution_clear(&row->holds);
}

static void count_lock(void *groups, const struct lock_time *lock)
{
    struct lock_row *row = groups_row(groups, lock->start.label, NULL);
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

static void write_figures(struct table *table, const void *item)
{
    const struct lock_row *row = item;
    table_integer(table, row->acquisitions);
    table_integer(table, row->failures);
    table_integer(table, row->waiting);
    table_integer(table, row->held);
    table_integer(table, row->clipped);
    table_times(table, &row->waits);
    table_times(table, &row->holds);
}

static bool write_locks(struct report *report, GError **error)
{
    static const struct column figures[] = {
        { "acquisitions", "Acquired", 0 }, { "failures", "Failed", 0 }, { "still_waiting", "Still waiting", 1 },
        { "still_held", "Still held", 1 }, { "clipped", "Clipped", 1 }, { "wait_ns", "Wait", 0 },
        { "wait_median_ns", "Median", 4 }, { "wait_p90_ns", NULL, 0 },  { "wait_p99_ns", "P99", 2 },
        { "wait_max_ns", "Max", 3 },       { "hold_ns", "Hold", 0 },    { "hold_median_ns", "Median", 4 },
        { "hold_p90_ns", NULL, 0 },        { "hold_p99_ns", "P99", 2 }, { "hold_max_ns", "Max", 3 },
    };
    static const struct grouped_table layout = {
        "locks", "Lock", figures, G_N_ELEMENTS(figures), sizeof(struct lock_row), clear_row, write_figures
    };
    return report_walk_groups(report, (struct visitor){ .lock = count_lock, .reads_from_start = true }, &layout, error);
}

const struct view locks_view = { "locks", OPTION_TOP, "wait|hold|acquisitions|failures|name", write_locks };
