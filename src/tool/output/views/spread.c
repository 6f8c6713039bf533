/* --by: how each name's total differs between ranks, processes or threads. */
#include "tool/analyze/distribution.h"
#include "tool/output/labels.h"
#include "tool/output/report.h"
#include "tool/read/keys.h"

/* What one thread, process or rank spent in one name. */
struct member_total {
    uint64_t name_and_member;
    int64_t total_ns;
    int64_t count;
};

struct spread {
    const struct model *model;
    enum member_kind kind;
    GHashTable *parts;
    GHashTable *ranks; /* the first process of each */
    GHashTable *members;
};

struct rank {
    uint64_t rank;
    uint32_t process_plus_one;
};

struct name_row {
    int64_t members;
    int64_t count;
    int64_t total_ns;
    int64_t least_ns;
    int64_t most_ns;
    uint32_t slowest;
};

/* A thread's or a process's id. A rank is its first process, and a process with no rank stands alone. */
static uint32_t member_of(struct spread *spread, uint32_t thread)
{
    if (spread->kind == MEMBER_THREAD)
        return thread;
    uint32_t process = model_thread(spread->model, thread)->process;
    int64_t number = model_process(spread->model, process)->rank;
    if (spread->kind == MEMBER_PROCESS || number < 0)
        return process;
    struct rank *rank = keyed_table_ensure(spread->ranks, (uint64_t)number, sizeof *rank);
    if (!rank->process_plus_one)
        rank->process_plus_one = process + 1;
    return rank->process_plus_one - 1;
}

static void count_instance(void *context, struct instance *instance)
{
    struct spread *spread = context;
    uint64_t key = key_of_pair(instance->name, member_of(spread, instance->thread));
    struct member_total *part = keyed_table_ensure(spread->parts, key, sizeof *part);
    part->total_ns = add_durations(part->total_ns, instance->total_ns);
    part->count += instance_has_ended(instance);
}

static void add_part(struct name_row *row, const struct member_total *part)
{
    uint32_t member = (uint32_t)part->name_and_member;
    if (!row->members || part->total_ns > row->most_ns || (part->total_ns == row->most_ns && member < row->slowest)) {
        row->most_ns = part->total_ns;
        row->slowest = member;
    }
    row->least_ns = row->members++ ? MIN(row->least_ns, part->total_ns) : part->total_ns;
    row->total_ns = add_durations(row->total_ns, part->total_ns);
    row->count += part->count;
}

static void write_row(struct table *table, const struct spread *spread, uint32_t name, const struct name_row *row)
{
    bool is_thread = spread->kind == MEMBER_THREAD;
    const struct thread *thread = is_thread ? model_thread(spread->model, row->slowest) : NULL;
    const struct process *process = model_process(spread->model, thread ? thread->process : row->slowest);
    guint all = g_hash_table_size(spread->members);
    g_autofree char *share =
        g_strdup_printf("%s%" G_GINT64_FORMAT " of %u", row->members < all ? "only " : "", row->members, all);
    g_autoptr(GString) slowest = g_string_new(NULL);
    (is_thread ? append_thread : append_process)(slowest, spread->model, row->slowest);
    table_name(table, spread->model, name);
    table_integer(table, row->members);
    table_integer(table, all);
    table_text(table, share);
    table_integer(table, row->count);
    table_nanoseconds(table, row->total_ns);
    table_nanoseconds(table, row->least_ns);
    table_duration(table, (double)row->total_ns / (double)row->members);
    table_nanoseconds(table, row->most_ns);
    table_text(table, slowest->str);
    table_integer_or_null(table, process->rank, process->rank >= 0);
    table_integer(table, process->pid);
    table_integer_or_null(table, thread ? thread->tid : 0, thread);
}

static void write_rows(struct report *report, struct spread *spread)
{
    static const char *const titles[] = { NULL, "Threads", "Processes", "Ranks" };
    const struct column columns[] = {
        NAME_COLUMNS("Name"),        { "members", NULL, 0 },
        { "all_members", NULL, 0 },  { NULL, titles[spread->kind], 0 },
        { "count", "Count", 2 },     { "total_ns", "Total", 1 },
        { "min_ns", "Min", 0 },      { "mean_ns", "Mean", 0 },
        { "max_ns", "Max", 0 },      { "slowest", "Slowest", 0 },
        { "slowest_rank", NULL, 0 }, { "slowest_pid", NULL, 0 },
        { "slowest_tid", NULL, 0 },
    };
    const struct model *model = report->model;
    for (uint32_t thread = 0; thread < model->threads->len; thread++)
        if (patterns_match_thread(report->selection->filter.threads, model, thread) &&
            patterns_match_process(report->selection->filter.processes, model, model_thread(model, thread)->process))
            keyed_table_ensure(spread->members, member_of(spread, thread), sizeof(uint64_t));
    g_autofree struct name_row *rows = g_new0(struct name_row, model->names->len + 1);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, spread->parts);
    for (void *part; g_hash_table_iter_next(&iterator, &part, NULL);)
        add_part(&rows[((struct member_total *)part)->name_and_member >> 32], part);
    struct table *table = report_ranked_table(report, "scopes", columns, G_N_ELEMENTS(columns));
    for (uint32_t name = 0; name < model->names->len; name++)
        if (rows[name].members)
            write_row(table, spread, name, &rows[name]);
    table_end(table);
    if (spread->kind == MEMBER_RANK && !g_hash_table_size(spread->ranks))
        report_line(report, "No process has a rank, so each stands for itself.");
}

static bool write_spread(struct report *report, GError **error)
{
    g_autoptr(GHashTable) parts = keyed_table_new(g_free);
    g_autoptr(GHashTable) ranks = keyed_table_new(g_free);
    g_autoptr(GHashTable) members = keyed_table_new(g_free);
    struct spread spread = { report->model, report->options->by, parts, ranks, members };
    struct visitor visitor = { .context = &spread, .end = count_instance, .ignores_attributes = true };
    if (!walk(report->selection, &visitor, error))
        return false;
    write_rows(report, &spread);
    return true;
}

const struct view spread_view = { "summary", OPTION_TOP | OPTION_BY, "max|total|mean|min|count|name", write_spread };
