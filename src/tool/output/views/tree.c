/* The tree view. It is a table with a row for each path, parents first, so JSON and CSV stay flat at any depth. */
#include "tool/output/labels.h"
#include "tool/output/views/outline.h"

#include <string.h>

struct tree_table {
    struct outline outline;
    struct table *table;
    GPtrArray *counters; /* of struct counter_figures: those that are columns */
    GArray *row_ids;     /* of int64_t, by depth: the rows that lead to the current one */
    GString *text;
    int64_t rows;
    bool is_for_people;
    bool has_roots;
    bool has_samples;
};

static GPtrArray *choose_counters(const struct outline *outline)
{
    GPtrArray *chosen = outline->counters ? counters_sorted(outline->counters, outline->model) : g_ptr_array_new();
    for (guint i = chosen->len; i-- > 0;) {
        const struct counter_figures *counter = g_ptr_array_index(chosen, i);
        if (!patterns_match_name(outline->options->counters, outline->model, counter->name))
            g_ptr_array_remove_index(chosen, i);
    }
    return chosen;
}

static bool has_open_scopes(const struct outline *outline)
{
    const GPtrArray *roots = tree_roots(outline->tree);
    for (guint i = 0; i < roots->len; i++)
        for (const struct tree_node *node = g_ptr_array_index(roots, i); node; node = tree_next(node, true))
            if (node->open)
                return true;
    return false;
}

/* The columns' texts are kept in `texts`. */
static GArray *make_columns(const struct tree_table *view, GStringChunk *texts)
{
    bool iterates = view->outline.options->iterations > 1;
    const struct column leading[] = {
        { "id", NULL, 0 },
        { "parent", NULL, 0 },
        { "depth", NULL, 0 },
        { view->has_roots ? "member" : NULL, NULL, 0 },
        { "domain", NULL, 0 },
        { "name", NULL, 0 },
        { "total_ns", iterates ? "total/iter" : "total", 0 },
        { "self_ns", iterates ? "self/iter" : "self", 0 },
        { "percent", "share", 2 },
        { "count", iterates ? "count/iter" : "count", 1 },
        { "open", has_open_scopes(&view->outline) ? "open" : NULL, 0 },
        { "clipped", NULL, 0 },
        { view->outline.options->folds_recursion ? "recursion" : NULL, NULL, 0 },
    };
    GArray *columns = g_array_new(false, false, sizeof(struct column));
    g_array_append_vals(columns, leading, G_N_ELEMENTS(leading));
    for (guint i = 0; i < view->counters->len; i++) {
        const struct counter_figures *counter = g_ptr_array_index(view->counters, i);
        append_name(g_string_assign(view->text, "counter:"), view->outline.model, counter->name);
        const char *key = g_string_chunk_insert(texts, view->text->str);
        g_array_append_vals(columns, &(struct column){ key, key + strlen("counter:"), 0 }, 1);
    }
    g_array_append_vals(columns, &(struct column){ "range", NULL, 0 }, 1);
    g_array_append_vals(columns, &(struct column){ view->has_samples ? "estimated" : NULL, NULL, 0 }, 1);
    const char *samples = view->has_samples ? "samples" : NULL;
    g_array_append_vals(columns, &(struct column){ samples, samples, 0 }, 1);
    const char *title = view->outline.options->is_bottom_up ? "scope, then its callers" : "scope";
    return g_array_append_vals(columns, &(struct column){ NULL, title, 0 }, 1);
}

static void write_identity(struct tree_table *view, const struct tree_node *root, const struct tree_node *node)
{
    g_array_set_size(view->row_ids, node->depth + 1);
    g_array_index(view->row_ids, int64_t, node->depth) = view->rows;
    table_integer(view->table, view->rows++);
    if (node->depth > 1)
        table_integer(view->table, g_array_index(view->row_ids, int64_t, node->depth - 1));
    else
        table_null(view->table);
    table_integer(view->table, node->depth);
    append_root(g_string_truncate(view->text, 0), &view->outline, root);
    table_text(view->table, view->text->str);
    const struct name *name = node->parent ? model_name(view->outline.model, node->name) : &(struct name){ 0, "" };
    table_text(view->table, model_domain(view->outline.model, name->domain));
    table_text(view->table, name->text);
}

static void write_time(struct tree_table *view, int64_t duration_ns, bool is_shown)
{
    uint64_t iterations = view->outline.options->iterations;
    if (!is_shown && view->is_for_people)
        table_text(view->table, "");
    else if (iterations > 1)
        table_duration(view->table, (double)duration_ns / (double)iterations);
    else
        table_nanoseconds(view->table, duration_ns);
}

static void write_count(struct tree_table *view, uint64_t count, uint64_t iterations, bool is_shown)
{
    if (!is_shown && view->is_for_people)
        table_text(view->table, "");
    else if (iterations > 1)
        table_real(view->table, (double)count / (double)iterations);
    else
        table_integer(view->table, (int64_t)count);
}

static void write_figures(struct tree_table *view, const struct tree_node *root, const struct tree_node *node)
{
    write_time(view, node->total_ns, node->count || node->samples || node == root);
    write_time(view, node->self_ns, node->count || (node->samples && node->self_ns));
    if (view->is_for_people && node->flags & TREE_STUB)
        table_text(view->table, "");
    else
        table_percent(view->table, outline_percent(root, node));
    write_count(view, node->count, view->outline.options->iterations, node->count || node->open);
    write_count(view, node->open, 1, node->open);
    write_count(view, node->clipped, 1, true);
    table_text(view->table, node->flags & TREE_STUB ? "stub" : node->flags & TREE_FOLDED ? "folded" : "");
}

static void write_counters(struct tree_table *view, const struct tree_node *node)
{
    for (guint i = 0; i < view->counters->len; i++) {
        const struct counter_share *share = counter_share(g_ptr_array_index(view->counters, i), node);
        if (share)
            table_real(view->table, sum_per_iteration(&share->total, view->outline.options->iterations));
        else
            table_null(view->table);
    }
}

static void write_indented_name(struct tree_table *view, const struct tree_node *node)
{
    GString *text = g_string_truncate(view->text, 0);
    if (!node->parent) {
        append_root(text, &view->outline, node);
    } else if (view->is_for_people) {
        append_indent(text, node->depth - !view->has_roots);
        append_marked_name(text, view->outline.model, node);
    }
    table_text(view->table, text->str);
}

static void write_rows(struct tree_table *view, const struct tree_node *root)
{
    bool shows_root = view->has_roots && view->is_for_people;
    const struct tree_node *node = shows_root ? root : outline_next(&view->outline, root, root);
    for (; node; node = outline_next(&view->outline, root, node)) {
        write_identity(view, root, node);
        write_figures(view, root, node);
        write_counters(view, node);
        table_boolean(view->table, node->flags & TREE_RANGE);
        table_boolean(view->table, node->flags & TREE_SAMPLED);
        write_count(view, (uint64_t)node->samples, 1, node->samples);
        write_indented_name(view, node);
    }
}

static void write_table(struct report *report, struct tree_table *view)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    view->counters = choose_counters(&view->outline);
    view->row_ids = g_array_new(false, false, sizeof(int64_t));
    view->text = g_string_new(NULL);
    g_autoptr(GArray) columns = make_columns(view, texts);
    view->table = report_table(report, "tree", &g_array_index(columns, struct column, 0), columns->len);
    const GPtrArray *roots = tree_roots(view->outline.tree);
    for (guint i = 0; i < roots->len; i++)
        write_rows(view, g_ptr_array_index(roots, i));
    table_end(view->table);
    g_string_free(view->text, true);
    g_array_unref(view->row_ids);
    g_ptr_array_unref(view->counters);
}

/* A stored trace must give programs the rows that it always gave. */
static bool shows_ranges(const struct report *report)
{
    bool is_old = false;
    for (uint32_t process = 0; process < report->model->processes->len; process++)
        is_old |= model_process(report->model, process)->is_old;
    return report->options->has_ranges || style_is_for_people(&report->options->style) || !is_old;
}

static bool write_tree(struct report *report, GError **error)
{
    struct report_options shape = *report->options;
    shape.has_ranges = shows_ranges(report);
    const struct report_options *options = &shape;
    bool has_counters = options->counters && options->counters[0];
    if (has_counters && options->is_bottom_up) {
        g_set_error(error, TRACE_ERROR, 0,
                    "--counter adds up through parents, so it needs the top-down tree.\nLeave out --bottom-up.");
        return false;
    }
    struct tree_table view = {
        .is_for_people = style_is_for_people(&options->style),
        .has_roots = options->by != MEMBER_NONE,
        .has_samples = selection_has_samples(report->selection),
    };
    if (!outline_open(&view.outline, report->selection, options, has_counters, error))
        return false;
    view.outline.hides_rare_functions = view.is_for_people && !options->min_percent;
    write_table(report, &view);
    if (view.has_samples && view.is_for_people) {
        report_part(report, NULL);
        report_line(report, "~ marks a function. Its times are estimates of CPU time, from samples.");
    }
    if (view.has_samples && view.outline.hides_rare_functions)
        report_line(report, "Functions under %d%% are left out: see --min-percent and --no-samples.",
                    LEAST_SAMPLED_PERCENT);
    report_crowding(report);
    outline_close(&view.outline);
    return true;
}

const struct view tree_view = {
    .name = "tree",
    .options = OPTION_BY | OPTION_ITERATIONS | OPTION_FOLD_RECURSION | OPTION_BOTTOM_UP | OPTION_DEPTH |
               OPTION_MIN_PERCENT | OPTION_COUNTERS,
    .sort_keys = "total|self|count|name|start",
    .write = write_tree,
};
