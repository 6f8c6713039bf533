/* Works out a frame's rows from the tree of paths and from what is open. */
#include "tool/analyze/live/frame.h"

#include "tool/analyze/filter.h"

#include <string.h>

enum { MOST_OPEN_ROWS = 10000 };

/* A path's figures over the window, or the sum of those of a name's paths. */
struct live_totals {
    struct live_sums sums; /* `read_ns` and `waited_ns` include the children's */
    double time_ns;
    double recent_calls;
    double recent_ns;
    struct distribution durations;
};

struct name_history {
    struct live_row row;
    struct live_totals totals;
    unsigned idle_refreshes;
};

struct open_lister {
    struct live_frame *frame;
    GHashTable *histories;
    GHashTable *thread_rows; /* by thread, to the index of its row + 1 */
    uint32_t last_scope;     /* the row of the last scope that was listed */
};

static void clear_row(void *row)
{
    g_free(((struct live_row *)row)->thread);
}

void live_frame_free(struct live_frame *frame)
{
    for (size_t view = 0; view < LIVE_VIEWS; view++)
        g_array_unref(frame->rows[view]);
    g_free(frame);
}

/* A name's scopes and ranges share a row, as in a report. */
static void *history_key(uint32_t name, enum followed_kind kind)
{
    return number_key((uint64_t)name << 2 | (kind == FOLLOWED_RANGE ? FOLLOWED_SCOPE : kind));
}

static struct name_history *history_of(GHashTable *histories, uint32_t name, enum followed_kind kind)
{
    struct name_history *history = g_hash_table_lookup(histories, history_key(name, kind));
    if (!history) {
        history = g_new0(struct name_history, 1);
        history->row = (struct live_row){ .parent = NO_ID, .name = name, .kind = kind };
        g_hash_table_insert(histories, history_key(name, kind), history);
    }
    history->idle_refreshes = 0;
    return history;
}

static void add_inclusive(struct live_totals *into, const struct live_totals *from)
{
    into->time_ns += from->time_ns;
    into->recent_ns += from->recent_ns;
    into->sums.read_ns += from->sums.read_ns;
    into->sums.waited_ns += from->sums.waited_ns;
}

/* Also clears the totals. */
static void fill_row(struct live_row *row, struct live_totals *totals, double window_ns)
{
    double wait_ns = CLAMP(totals->sums.waited_ns, 0, totals->time_ns);
    row->rate = totals->sums.calls / window_ns * 1e9;
    row->time_share = totals->time_ns / window_ns;
    row->self_share = totals->sums.self_ns / window_ns;
    row->wait_share = wait_ns / window_ns;
    row->cpu_share = CLAMP(totals->sums.read_ns - totals->sums.waited_ns, 0, totals->time_ns - wait_ns) / window_ns;
    row->median_ns = totals->durations.count ? distribution_percentile_ns(&totals->durations, 0.5) : -1;
    row->p99_ns = totals->durations.count ? distribution_percentile_ns(&totals->durations, 0.99) : -1;
    distribution_clear(&totals->durations);
    *totals = (struct live_totals){ 0 };
}

/* Going backwards, it has been through a path's children when it comes to the path. */
static void add_paths(struct live_frame *frame, struct live_tree *tree, GHashTable *histories)
{
    GArray *rows = g_array_set_size(frame->rows[LIVE_TREE], tree->all->len);
    g_autofree struct live_totals *all_totals = g_new0(struct live_totals, tree->all->len);
    for (guint i = tree->all->len; i-- > 0;) {
        struct live_path *path = tree->all->pdata[i];
        struct live_totals *totals = &all_totals[i];
        struct live_totals *of_name = &history_of(histories, path->name, path->kind)->totals;
        for (size_t period = 0; period < LIVE_PERIODS; period++) {
            live_sums_add(&totals->sums, &path->sums[period], 1, 1);
            distribution_merge(&totals->durations, &path->durations[period]);
        }
        totals->time_ns += totals->sums.self_ns;
        totals->recent_ns += path->recent.self_ns;
        if (path->kind != FOLLOWED_SCOPE)
            totals->sums.self_ns = 0;
        if (path->parent)
            add_inclusive(&all_totals[path->parent->index], totals);
        if (!path->is_recursive)
            add_inclusive(of_name, totals);
        of_name->sums.calls += totals->sums.calls;
        of_name->sums.self_ns += totals->sums.self_ns;
        of_name->recent_calls += path->recent.calls;
        distribution_merge(&of_name->durations, &totals->durations);
        path->recent = (struct live_sums){ 0 };

        struct live_row *row = &g_array_index(rows, struct live_row, i);
        *row = (struct live_row){ .parent = path->parent ? path->parent->index : NO_ID,
                                  .name = path->name,
                                  .kind = path->kind };
        fill_row(row, totals, (double)frame->window_ns);
    }
}

static uint32_t row_of_thread(struct open_lister *lister, const struct followed_thread *thread)
{
    GArray *rows = lister->frame->rows[LIVE_OPEN];
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(lister->thread_rows, thread));
    if (found)
        return found - 1;
    const struct process *process = &thread->stream->identity;
    const char *name = thread_title(&(struct thread){ .name = thread->name, .is_main = thread->tid == process->pid });
    struct live_row row = { .parent = NO_ID, .name = NO_ID };
    row.thread = g_strdup_printf("%s (pid %" G_GINT64_FORMAT "), %s (tid %" G_GINT64_FORMAT ")", process->name,
                                 process->pid, *name ? name : "thread", thread->tid);
    g_hash_table_insert(lister->thread_rows, (void *)thread, GUINT_TO_POINTER(rows->len + 1));
    return g_array_append_val(rows, row)->len - 1;
}

static void list_open(void *context, const struct followed_thread *thread, struct followed_call *call, int64_t until_ns)
{
    struct open_lister *lister = context;
    GArray *rows = lister->frame->rows[LIVE_OPEN];
    if (!call->is_doubtful)
        history_of(lister->histories, call->name, call->kind)->row.open++;
    if (rows->len >= MOST_OPEN_ROWS) {
        lister->frame->unlisted++;
        return;
    }
    bool is_nested = call->kind == FOLLOWED_SCOPE && call != thread->calls;
    struct live_row row = { .parent = is_nested ? lister->last_scope : row_of_thread(lister, thread),
                            .name = call->name,
                            .kind = call->kind,
                            .age_ns = MAX(until_ns - call->start_ns, 0),
                            .may_have_ended = call->is_doubtful };
    lister->last_scope = g_array_append_val(rows, row)->len - 1;
}

static void push_value(float *history, double value)
{
    memmove(history, history + 1, (LIVE_HISTORY - 1) * sizeof *history);
    history[LIVE_HISTORY - 1] = (float)value;
}

/* A span that is entered for all its life would have two rows that say the same. */
static bool repeats_turns(GHashTable *histories, const struct live_row *lives)
{
    const struct name_history *turns = g_hash_table_lookup(histories, history_key(lives->name, FOLLOWED_SCOPE));
    return lives->kind == FOLLOWED_SPAN && turns && lives->rate > turns->row.rate * 0.9 - 1 &&
           lives->time_share <= 1.25 * turns->row.time_share + 0.005;
}

/* As is the path of a call that was too short, or that ended before the first poll. */
static bool is_blank(const struct live_row *row)
{
    bool has_figures = row->rate > 0 || row->time_share > 0 || row->open;
    for (size_t i = 0; i < LIVE_HISTORY; i++)
        has_figures |= row->rate_history[i] > 0 || row->time_history[i] > 0;
    return !has_figures;
}

static gboolean is_forgotten(G_GNUC_UNUSED void *key, void *history, G_GNUC_UNUSED void *context)
{
    ((struct name_history *)history)->row.open = 0;
    return ++((struct name_history *)history)->idle_refreshes > LIVE_HISTORY;
}

static void add_names(struct live_frame *frame, GHashTable *histories, double recent_ns)
{
    g_autoptr(GList) all = g_hash_table_get_values(histories);
    for (const GList *link = all; link; link = link->next) {
        struct name_history *history = link->data;
        push_value(history->row.rate_history, history->totals.recent_calls / recent_ns * 1e9);
        push_value(history->row.time_history, history->totals.recent_ns / recent_ns);
        fill_row(&history->row, &history->totals, (double)frame->window_ns);
    }
    for (const GList *link = all; link; link = link->next) {
        const struct name_history *history = link->data;
        if (!is_blank(&history->row) && !repeats_turns(histories, &history->row))
            g_array_append_vals(frame->rows[LIVE_NAMES], &history->row, 1);
    }
    GArray *paths = frame->rows[LIVE_TREE];
    for (guint i = 0; i < paths->len; i++) {
        struct live_row *row = &g_array_index(paths, struct live_row, i);
        row->is_hidden = is_blank(row) || repeats_turns(histories, row);
    }
    g_hash_table_foreach_remove(histories, is_forgotten, NULL);
}

void live_frame_fill(struct live_frame *frame, struct live_tree *tree, struct follower *follower, GHashTable *histories,
                     int64_t recent_ns)
{
    for (size_t view = 0; view < LIVE_VIEWS; view++) {
        frame->rows[view] = g_array_new(FALSE, TRUE, sizeof(struct live_row));
        g_array_set_clear_func(frame->rows[view], clear_row);
    }
    add_paths(frame, tree, histories);
    g_autoptr(GHashTable) thread_rows = g_hash_table_new(NULL, NULL);
    follower_visit_open(follower, list_open, &(struct open_lister){ frame, histories, thread_rows, NO_ID });
    add_names(frame, histories, (double)recent_ns);
}
