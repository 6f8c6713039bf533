/* The stacks view: what each thread had open when the trace or the window ended, and for how long. */
#include "tool/output/labels.h"
#include "tool/output/report.h"
#include "tool/output/usage.h"
#include "tool/read/attributes.h"

#include <string.h>

enum { MOST_INDENT = 24 };

struct open_item {
    struct point start;
    int64_t end_ns;
    const char *kind;
    uint32_t depth;
    bool nests;
    bool is_clipped;
    struct usage_figures usage;
};

static void keep_instance(void *items, struct instance *instance)
{
    if (!(instance->flags & (INSTANCE_OPEN | INSTANCE_RUNNING)) || instance->flags & INSTANCE_ABANDONED)
        return;
    struct open_item item = { instance_start(instance),           instance->end_ns,
                              instance_kind_name(instance->kind), instance->depth,
                              instance_nests(instance),           instance->flags & INSTANCE_CLIPPED,
                              usage_of_instance(instance) };
    attributes_share(instance->attributes);
    g_array_append_val(items, item);
}

static void keep_lock(void *items, const struct lock_time *lock)
{
    struct open_item item = { lock->start, lock->end_ns,
                              .kind = lock_phase_name(lock->phase == LOCK_HOLD ? LOCK_HOLD : LOCK_WAIT),
                              .is_clipped = lock->is_clipped };
    if (lock->is_open || lock->is_running)
        g_array_append_val(items, item);
}

/* A thread's scopes come outermost first, and then its ranges and locks. */
static int compare_items(gconstpointer left, gconstpointer right)
{
    const struct open_item *a = left;
    const struct open_item *b = right;
    if (a->start.thread != b->start.thread)
        return a->start.thread < b->start.thread ? -1 : 1;
    if (a->nests != b->nests)
        return a->nests ? -1 : 1;
    if (a->start.time_ns != b->start.time_ns)
        return a->start.time_ns < b->start.time_ns ? -1 : 1;
    return COMPARE(a->depth, b->depth);
}

static void clear_item(void *item)
{
    attributes_release(((struct open_item *)item)->start.attributes);
}

static void write_item(struct table *table, const struct model *model, const struct open_item *item, uint32_t depth)
{
    uint32_t name = item->start.name;
    const struct thread *thread = model_thread(model, item->start.thread);
    g_autoptr(GString) title = g_string_new(NULL);
    g_string_printf(title, "%*s", item->nests ? 2 * (int)MIN(depth, MOST_INDENT) : 0, "");
    append_name(title, model, name);
    if (!item->nests)
        g_string_append_printf(title, " (%s)", item->kind);
    table_thread(table, model, item->start.thread);
    table_integer_or_null(table, depth, item->nests);
    table_text(table, item->kind);
    table_text(table, model_domain(model, model_name(model, name)->domain));
    table_text(table, model_name(model, name)->text);
    table_text(table, title->str);
    table_nanoseconds(table, item->end_ns - item->start.time_ns);
    table_moment(table, item->start.time_ns);
    table_site(table, model, item->start.label);
    table_attributes(table, item->start.attributes);
    table_boolean(table, item->is_clipped);
    table_boolean(table, thread->tid && thread->tid == model_process(model, thread->process)->fatal_tid);
    table_usage(table, &item->usage, 1);
}

/* What the trace may have no sign of, up to its end or the window's. A pause hides begins, and a loss ends too. */
enum unseen { UNSEEN_NOTHING, UNSEEN_BEGINS, UNSEEN_BEGINS_AND_ENDS };

static enum unseen find_unseen(const struct report *report)
{
    const struct model *model = report->model;
    if (model->problems[PROBLEM_CUT_FILES] || model->problems[PROBLEM_DAMAGED_BLOCKS] ||
        model->problems[PROBLEM_DROPPED_EVENTS])
        return UNSEEN_BEGINS_AND_ENDS;
    enum unseen unseen = UNSEEN_NOTHING;
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process *process = model_process(model, id);
        int64_t end_ns = MIN(report->selection->filter.to_ns, process->last_ns);
        if (gaps_meet(&process->losses, end_ns - 1, end_ns))
            return UNSEEN_BEGINS_AND_ENDS;
        if (gaps_meet(&process->pauses, INT64_MIN, end_ns))
            unseen = UNSEEN_BEGINS;
    }
    return unseen;
}

/* Whether a process was cut off, or is still running, with scopes that it would have recorded only at their end. */
static bool may_lack_deferred(const struct report *report)
{
    for (uint32_t id = 0; id < report->model->processes->len; id++) {
        const struct process *process = model_process(report->model, id);
        if (process->defers && !process->finished &&
            patterns_match_process(report->selection->filter.processes, report->model, id))
            return true;
    }
    return false;
}

static void write_notes(struct report *report, bool is_empty)
{
    enum unseen unseen = find_unseen(report);
    bool lacks_deferred = may_lack_deferred(report);
    if (unseen && is_empty)
        report_line(report, "What was open at the end is unknown, since the trace has gaps.");
    else if (unseen)
        report_line(report, "The trace has gaps, so more may have been open%s.",
                    unseen == UNSEEN_BEGINS ? "" : ", and some of these may have ended");
    else if (is_empty && !lacks_deferred)
        report_line(report, "No thread had anything open at the end.");
    if (lacks_deferred)
        report_line(report,
                    "Scopes that are recorded only at their end, as OpenUSD's static ones are, can't be seen open.");
    report_deaths(report);
}

static bool write_stacks(struct report *report, GError **error)
{
    static const struct column leading[] = {
        THREAD_COLUMNS(0),       { "depth", NULL, 0 },       { "kind", NULL, 0 }, NAME_COLUMNS("Open"),
        { "open_ns", "For", 0 }, { "start_ns", "Since", 3 }, SITE_COLUMNS(2),     ATTRIBUTE_COLUMNS(1),
        { "clipped", NULL, 0 },  { "crashed", NULL, 0 },
    };
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct open_item));
    g_array_set_clear_func(items, clear_item);
    struct visitor visitor = { .context = items, .end = keep_instance, .lock = keep_lock, .reads_from_start = true };
    if (!walk(report->selection, &visitor, error))
        return false;
    if (!items->len && report->options->style.format == TABLE_TEXT) {
        write_notes(report, true);
        return true;
    }
    g_array_sort(items, compare_items);
    struct usage_survey survey = { 0 };
    for (guint i = 0; i < items->len; i++)
        usage_survey_add(&survey, &g_array_index(items, struct open_item, i).usage);
    struct column columns[G_N_ELEMENTS(leading) + USAGE_COLUMNS];
    memcpy(columns, leading, sizeof leading);
    usage_columns(columns + G_N_ELEMENTS(leading), &survey, &report->options->style);
    struct table *table = report_table(report, "stacks", columns, G_N_ELEMENTS(columns));
    uint32_t depth = 0;
    bool is_any_older = false;
    for (guint i = 0; i < items->len; i++) {
        const struct open_item *item = &g_array_index(items, struct open_item, i);
        depth = i && item[-1].start.thread == item->start.thread ? depth + 1 : 0;
        write_item(table, report->model, item, depth);
        is_any_older |= item->is_clipped && item->start.time_ns == report->selection->filter.from_ns;
    }
    table_end(table);
    if (is_any_older)
        report_line(report, "What began before the window is timed from its start, and may have been open for longer.");
    write_notes(report, false);
    return true;
}

const struct view stacks_view = { "stacks", 0, NULL, write_stacks };
