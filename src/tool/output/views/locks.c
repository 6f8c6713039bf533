/* The locks view: for each named lock, how long threads waited for it and held it, and who held it while
 * they waited. */
#include "tool/analyze/causes/holders.h"
#include "tool/analyze/distribution.h"
#include "tool/output/causes.h"
#include "tool/output/labels.h"
#include "tool/output/views/grouped.h"

enum { SHOWN_HOLDERS = 10, LISTED_HOLDERS = 100 };

struct lock_row {
    struct group group;
    int64_t acquisitions;
    int64_t failures;
    int64_t waiting;
    int64_t held;
    int64_t clipped;
    struct distribution waits; /* failed ones too */
    struct distribution holds;
    GArray *holders; /* of struct holder, the longest first; or NULL */
    const struct lock_report *report;
};

struct lock_report {
    struct groups groups;
    bool is_contended; /* otherwise a pass to find the holders is saved */
    GHashTable *tally;
    struct whereabouts *whereabouts;
};

static void clear_row(void *item)
{
    struct lock_row *row = item;
    distribution_clear(&row->waits);
    distribution_clear(&row->holds);
    g_clear_pointer(&row->holders, g_array_unref);
}

static void note_contention(void *locks, G_GNUC_UNUSED const struct contention *contention)
{
    ((struct lock_report *)locks)->is_contended = true;
}

static void count_lock(void *context, const struct lock_time *lock)
{
    struct lock_report *locks = context;
    struct lock_row *row = groups_row(&locks->groups, lock->start.label, NULL);
    row->report = locks;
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

static void table_holders(struct table *table, const struct lock_row *row)
{
    const struct model *model = row->report->groups.model;
    g_autoptr(GString) longest = g_string_new(NULL);
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    json_open(json, NULL, '[');
    for (guint i = 0; row->holders && i < row->holders->len; i++) {
        const struct holder *holder = &g_array_index(row->holders, struct holder, i);
        g_autoptr(GArray) path = whereabouts_path(row->report->whereabouts, holder->place);
        json_open(json, NULL, '{');
        json_holder(json, model, holder->thread, path);
        json_integer(json, "wait_ns", holder->waited_ns);
        json_close(json, '}');
        if (!i)
            append_holder(longest, model, holder->thread, path);
    }
    json_close(json, ']');
    table_json(table, json, longest->str);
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
    table_holders(table, row);
}

/* Gives each row those who kept others waiting longest for its lock. */
static void share_out(const struct lock_report *locks, const GArray *holders)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < locks->groups.rows->len; i++) {
        struct lock_row *row = locks->groups.rows->pdata[i];
        g_hash_table_insert(rows, GUINT_TO_POINTER(row->group.name), row);
    }
    for (guint i = 0; i < holders->len; i++) {
        const struct holder *holder = &g_array_index(holders, struct holder, i);
        struct lock_row *row = g_hash_table_lookup(rows, GUINT_TO_POINTER(holder->lock));
        if (row && !row->holders)
            row->holders = g_array_new(false, false, sizeof *holder);
        if (row && row->holders->len < LISTED_HOLDERS)
            g_array_append_vals(row->holders, holder, 1);
    }
}

/* For people: one table of the longest, of all locks. */
static void write_holders(struct report *report, const struct lock_report *locks, const GArray *holders)
{
    static const struct column columns[] = {
        NAME_COLUMNS("Lock"), { NULL, "Others waited", 0 }, { NULL, "Held by", 0 }, { NULL, "Inside", 0 }
    };
    struct table *table = report_table(report, "holders", columns, G_N_ELEMENTS(columns));
    guint shown = (guint)MIN(report->options->top ? report->options->top : SHOWN_HOLDERS, holders->len);
    for (guint i = 0; i < shown; i++) {
        const struct holder *holder = &g_array_index(holders, struct holder, i);
        table_name(table, report->model, holder->lock);
        table_nanoseconds(table, holder->waited_ns);
        g_autoptr(GString) text = g_string_new(NULL);
        append_thread(text, report->model, holder->thread);
        table_text(table, text->str);
        g_autoptr(GArray) path = whereabouts_path(locks->whereabouts, holder->place);
        append_short_path(g_string_truncate(text, 0), report->model, path);
        table_text(table, text->str);
    }
    table_end(table);
    if (shown < holders->len && !report->options->top)
        report_line(report, "%u more with less: choose with --name or --top.", holders->len - shown);
}

static bool write_locks(struct report *report, GError **error)
{
    static const struct column figures[] = {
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
        { "holders", NULL, 0 },
    };
    static const struct grouped_table layout = {
        "locks", "Lock", figures, G_N_ELEMENTS(figures), sizeof(struct lock_row), clear_row, write_figures
    };
    struct lock_report locks = { .whereabouts = whereabouts_new() };
    groups_init(&locks.groups, report->model, NULL, layout.row_bytes, layout.clear_row);
    struct visitor visitor = { &locks, .lock = count_lock, .contention = note_contention, .ignores_attributes = true,
                               .reads_from_start = true };
    bool is_done = walk(report->selection, &visitor, error) &&
                   (!locks.is_contended || find_holders(report->selection, locks.whereabouts, &locks.tally, error));
    g_autoptr(GArray) holders = tally_sorted(locks.tally);
    share_out(&locks, holders);
    if (is_done)
        report_write_groups(report, &locks.groups, &layout);
    if (is_done && holders->len && style_is_for_people(&report->options->style))
        write_holders(report, &locks, holders);
    groups_clear(&locks.groups);
    g_clear_pointer(&locks.tally, g_hash_table_unref);
    whereabouts_free(locks.whereabouts);
    return is_done;
}

const struct view locks_view = { "locks", OPTION_TOP, "wait|hold|acquisitions|failures|name", write_locks };
