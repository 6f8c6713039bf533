/* The two text layouts of OpenUSD's reporter, column for column, so that its LoadReport and users' scripts read them.
 */
#include "tool/analyze/summary.h"
#include "tool/output/labels.h"
#include "tool/output/text.h"
#include "tool/output/views/outline.h"

#include <inttypes.h>
#include <string.h>

#define TIME_WIDTH 13
#define COUNT_WIDTH 16

static void append_blanks(GString *line, int count)
{
    g_string_append_printf(line, "%*s", count, "");
}

static void append_time(GString *line, int64_t duration_ns, uint64_t iterations)
{
    if (duration_ns <= 0) {
        append_blanks(line, TIME_WIDTH);
        return;
    }
    append_formatted(line, "%9.3f", (double)duration_ns / 1e6 / (double)iterations);
    g_string_append(line, " ms ");
}

static void append_figures(GString *line, int64_t inclusive_ns, int64_t exclusive_ns, uint64_t count,
                           uint64_t iterations)
{
    append_time(line, inclusive_ns, iterations);
    append_time(line, exclusive_ns, iterations);
    append_formatted(line, iterations > 1 ? "%10.3f" : "%7.0f", (double)count / (double)iterations);
    g_string_append(line, " samples ");
}

/* Ends a row whose figures are in `line`, and empties that. Threads are at level 1. */
static void write_row(FILE *out, GString *line, uint32_t level, const char *name)
{
    g_string_append_c(line, ' ');
    for (uint32_t offset = 0; offset < 2 * level; offset++)
        g_string_append_c(line, offset % 4 == 2 ? '|' : ' ');
    append_for_terminal(line, name);
    fprintf(out, "%s\n", line->str);
    g_string_truncate(line, 0);
}

struct named_root {
    const struct tree_node *root;
    char *name;
};

static void named_root_clear(void *item)
{
    g_free(((struct named_root *)item)->name);
}

static GString *thread_name(const struct model *model, uint32_t id)
{
    const struct thread *thread = model_thread(model, id);
    GString *name = g_string_new(NULL);
    /* A thread of OpenUSD's own JSON has its name already. */
    if (strcmp(thread->name, "Main Thread") == 0 || g_str_has_prefix(thread->name, "Thread "))
        g_string_append(name, thread->name);
    else if (thread->is_main)
        g_string_append(name, "Main Thread");
    else
        g_string_append_printf(name, "Thread %" PRId64, thread->tid);
    if (model->processes->len > 1)
        g_string_append_printf(name, " (pid %" PRId64 ")", model_process(model, thread->process)->pid);
    return name;
}

static int compare_roots(gconstpointer left, gconstpointer right)
{
    const char *one = ((const struct named_root *)left)->name;
    const char *other = ((const struct named_root *)right)->name;
    return strlen(one) == strlen(other) ? strcmp(one, other) : strlen(one) < strlen(other) ? -1 : 1;
}

/* LoadReport merges rows of one name, so a thread whose id was used before is numbered. */
static GArray *name_roots(const struct outline *outline)
{
    GArray *named = g_array_new(false, false, sizeof(struct named_root));
    g_array_set_clear_func(named, named_root_clear);
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const GPtrArray *roots = tree_roots(outline->tree);
    for (guint i = 0; i < roots->len; i++) {
        const struct tree_node *root = g_ptr_array_index(roots, i);
        GString *name = thread_name(outline->model, root->name);
        unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, name->str)) + 1;
        g_hash_table_insert(uses, g_strdup(name->str), GUINT_TO_POINTER(use));
        if (use > 1)
            g_string_append_printf(name, " #%u", use);
        struct named_root item = { root, g_string_free(name, false) };
        g_array_append_val(named, item);
    }
    g_array_sort(named, compare_roots);
    return named;
}

static void write_thread(FILE *out, const struct outline *outline, const struct named_root *thread)
{
    uint64_t iterations = MAX(outline->options->iterations, 1);
    const struct tree_node *root = thread->root;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    int64_t span_ns = root->first_child ? root->last_ns - root->first_ns : 0;
    append_figures(line, span_ns, span_ns - root->weight_ns, 1, iterations);
    write_row(out, line, 1, thread->name);
    for (const struct tree_node *node = root; (node = outline_next(outline, root, node));) {
        if (node->flags & TREE_STUB)
            append_blanks(line, 2 * TIME_WIDTH + COUNT_WIDTH);
        else
            append_figures(line, node->total_ns, node->self_ns - node->intervals_ns, node->count, iterations);
        append_marked_name(g_string_truncate(name, 0), outline->model, node);
        write_row(out, line, node->depth + 1, name->str);
    }
}

static bool check_depths(const struct outline *outline, GError **error)
{
    const GPtrArray *roots = tree_roots(outline->tree);
    for (guint i = 0; i < roots->len; i++) {
        const struct tree_node *root = g_ptr_array_index(roots, i);
        for (const struct tree_node *node = root; node; node = outline_next(outline, root, node))
            if (!outline_check_depth(node, error))
                return false;
    }
    return true;
}

static void write_threads(FILE *out, const struct outline *outline)
{
    uint64_t iterations = outline->options->iterations;
    if (iterations > 1)
        fprintf(out, "\nNumber of iterations: %" PRIu64 "\n", iterations);
    fputs("\nTree view  ==============\n", out);
    fputs(iterations > 1 ? "  incl./iter   excl./iter       samples/iter\n" : "   inclusive    exclusive        \n",
          out);
    g_autoptr(GArray) threads = name_roots(outline);
    for (guint i = 0; i < threads->len; i++)
        write_thread(out, outline, &g_array_index(threads, struct named_root, i));
    fputc('\n', out);
}

static bool write_usd_tree(struct report *report, GError **error)
{
    struct outline outline;
    if (!outline_open(&outline, report->selection, report->options, false, error))
        return false;
    bool fits = check_depths(&outline, error);
    if (fits)
        write_threads(report->out, &outline);
    outline_close(&outline);
    return fits;
}

const struct view usd_tree_view = {
    .name = "tree",
    .options = OPTION_ITERATIONS | OPTION_FOLD_RECURSION | OPTION_DEPTH | OPTION_MIN_PERCENT,
    .write = write_usd_tree,
};

static int compare_totals(gconstpointer left, gconstpointer right, void *summary)
{
    return COMPARE(summary_row(summary, *(const uint32_t *)left)->total_ns,
                   summary_row(summary, *(const uint32_t *)right)->total_ns);
}

static bool write_usd_times(struct report *report, GError **error)
{
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    g_autoptr(GArray) names = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t id = 0; id < report->model->names->len; id++)
        if (summary_row(summary, id) && summary_row(summary, id)->total_ns > 0)
            g_array_append_val(names, id);
    g_array_sort_with_data(names, compare_totals, summary);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    fputs("\nTotal time for each key ==============\n", report->out);
    for (guint i = 0; i < names->len; i++) {
        uint32_t id = g_array_index(names, uint32_t, i);
        append_time(g_string_truncate(line, 0), summary_row(summary, id)->total_ns,
                    MAX(report->options->iterations, 1));
        append_name(g_string_truncate(name, 0), report->model, id);
        append_for_terminal(line, name->str);
        fprintf(report->out, "%s\n", line->str);
    }
    fputc('\n', report->out);
    summary_free(summary);
    return true;
}

const struct view usd_summary_view = { .name = "summary", .options = OPTION_ITERATIONS, .write = write_usd_times };
