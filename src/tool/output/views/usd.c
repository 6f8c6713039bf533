/* The two text layouts of OpenUSD's reporter, column for column, so that its LoadReport and users' scripts read them.
 */
#include "tool/output/views/usd.h"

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

static void append_row(GString *line, const struct lapse_usd_row *row, uint64_t iterations)
{
    if (row->is_stub) {
        append_blanks(line, 2 * TIME_WIDTH + COUNT_WIDTH);
    } else {
        append_time(line, row->inclusive_ns, iterations);
        append_time(line, row->exclusive_ns, iterations);
        append_formatted(line, iterations > 1 ? "%10.3f" : "%7.0f", (double)row->count / (double)iterations);
        g_string_append(line, " samples ");
    }
    g_string_append_c(line, ' ');
    for (uint32_t offset = 0; offset < 2 * (row->depth + 1); offset++)
        g_string_append_c(line, offset % 4 == 2 ? '|' : ' ');
    g_string_append(line, row->is_stub ? "[" : row->is_folded ? "*" : "");
    append_for_terminal(line, row->name);
    g_string_append(line, row->is_stub ? "]" : "");
}

void usd_write_tree(FILE *out, const struct lapse_usd_row *rows, size_t count, uint64_t iterations)
{
    if (iterations > 1)
        fprintf(out, "\nNumber of iterations: %" PRIu64 "\n", iterations);
    fputs("\nTree view  ==============\n", out);
    fputs(iterations > 1 ? "  incl./iter   excl./iter       samples/iter\n" : "   inclusive    exclusive        \n",
          out);
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        append_row(g_string_truncate(line, 0), &rows[i], MAX(iterations, 1));
        fprintf(out, "%s\n", line->str);
    }
    fputc('\n', out);
}

static int compare_totals(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const struct lapse_usd_row *)left)->inclusive_ns,
                   ((const struct lapse_usd_row *)right)->inclusive_ns);
}

void usd_write_times(FILE *out, const struct lapse_usd_row *rows, size_t count, uint64_t iterations)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof *rows);
    g_array_sort(g_array_append_vals(sorted, rows, (guint)count), compare_totals);
    g_autoptr(GString) line = g_string_new(NULL);
    fputs("\nTotal time for each key ==============\n", out);
    for (guint i = 0; i < sorted->len; i++) {
        const struct lapse_usd_row *row = &g_array_index(sorted, struct lapse_usd_row, i);
        append_time(g_string_truncate(line, 0), row->inclusive_ns, MAX(iterations, 1));
        append_for_terminal(line, row->name);
        if (row->inclusive_ns > 0)
            fprintf(out, "%s\n", line->str);
    }
    fputc('\n', out);
}

struct named_root {
    const struct tree_node *root;
    char *name;
};

static void named_root_clear(void *item)
{
    g_free(((struct named_root *)item)->name);
}

GString *usd_thread_name(const struct model *model, uint32_t id)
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
        GString *name = usd_thread_name(outline->model, root->name);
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

/* The name as reports show it, kept in `texts`. */
static const char *shown_name(GStringChunk *texts, const struct model *model, uint32_t id)
{
    g_autoptr(GString) name = g_string_new(NULL);
    append_name(name, model, id);
    return g_string_chunk_insert_const(texts, name->str);
}

static void add_thread(GArray *rows, GStringChunk *texts, const struct model *model, const struct named_root *thread)
{
    const struct tree_node *root = thread->root;
    int64_t span_ns = root->first_child ? root->last_ns - root->first_ns : 0;
    struct lapse_usd_row row = {
        .name = g_string_chunk_insert(texts, thread->name),
        .count = 1,
        .inclusive_ns = span_ns,
        .exclusive_ns = span_ns - root->weight_ns,
        .weight_ns = root->weight_ns,
    };
    g_array_append_val(rows, row);
    for (const struct tree_node *node = root; (node = tree_next(node, true));) {
        row = (struct lapse_usd_row){
            .name = shown_name(texts, model, node->name),
            .count = node->count,
            .inclusive_ns = node->total_ns,
            .exclusive_ns = node->self_ns - node->intervals_ns,
            .weight_ns = node->weight_ns,
            .depth = node->depth,
        };
        g_array_append_val(rows, row);
    }
}

/* Removes the rows that are too deep or too small, with all that is under them. A stub has no time to be judged by. */
static void prune(GArray *rows, const struct report_options *options)
{
    guint kept = 0;
    uint32_t removed_depth = UINT32_MAX;
    double least_ns = 0;
    for (guint i = 0; i < rows->len; i++) {
        struct lapse_usd_row row = g_array_index(rows, struct lapse_usd_row, i);
        if (row.depth > removed_depth)
            continue;
        if (row.depth == 0)
            least_ns = (double)row.weight_ns * options->min_percent / 100;
        bool is_too_deep = options->depth && row.depth > options->depth;
        bool is_too_small = row.depth && !row.is_stub && (double)row.weight_ns < least_ns;
        removed_depth = is_too_deep || is_too_small ? row.depth : UINT32_MAX;
        if (removed_depth == UINT32_MAX)
            g_array_index(rows, struct lapse_usd_row, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

static bool write_usd_tree(struct report *report, GError **error)
{
    struct report_options unfolded = *report->options;
    unfolded.folds_recursion = false;
    struct outline outline;
    if (!outline_open(&outline, report->selection, &unfolded, false, error))
        return false;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct lapse_usd_row));
    g_autoptr(GArray) threads = name_roots(&outline);
    for (guint i = 0; i < threads->len; i++)
        add_thread(rows, texts, outline.model, &g_array_index(threads, struct named_root, i));
    outline_close(&outline);

    struct lapse_usd_row *first = (void *)rows->data;
    if (report->options->folds_recursion)
        g_array_set_size(rows, (guint)usd_fold(first, rows->len));
    prune(rows, report->options);
    for (guint i = 0; i < rows->len; i++)
        if (!outline_check_depth(&(struct tree_node){ .depth = first[i].depth }, error))
            return false;
    usd_write_tree(report->out, first, rows->len, report->options->iterations);
    return true;
}

const struct view usd_tree_view = {
    .name = "tree",
    .options = OPTION_ITERATIONS | OPTION_FOLD_RECURSION | OPTION_DEPTH | OPTION_MIN_PERCENT,
    .write = write_usd_tree,
};

static bool write_usd_times(struct report *report, GError **error)
{
    struct summary *summary = summary_of(report->selection, error);
    if (!summary)
        return false;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct lapse_usd_row));
    for (uint32_t id = 0; id < report->model->names->len; id++) {
        if (!summary_row(summary, id))
            continue;
        struct lapse_usd_row row = { .name = shown_name(texts, report->model, id),
                                     .inclusive_ns = summary_row(summary, id)->total_ns };
        g_array_append_val(rows, row);
    }
    usd_write_times(report->out, (void *)rows->data, rows->len, report->options->iterations);
    summary_free(summary);
    return true;
}

const struct view usd_summary_view = { .name = "summary", .options = OPTION_ITERATIONS, .write = write_usd_times };
