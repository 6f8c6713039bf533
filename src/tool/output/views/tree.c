/* The tree view. It is a table with a row for each path, parents first, so JSON and CSV stay flat at any depth. */
#include "tool/output/labels.h"
#include "tool/output/views/outline.h"

#include <string.h>

struct sheet {
    struct outline outline;
    struct table *table;
    GPtrArray *counters; /* of struct counter: those that are columns */
    GArray *row_ids;     /* of int64_t, by depth: the rows that lead to the current one */
    GString *text;
    int64_t rows;
    bool is_for_people;
    bool has_roots;
};

static GPtrArray *choose_counters(const struct outline *outline)
{
    GPtrArray *chosen = outline->counters ? counters_sorted(outline->counters, outline->model) : g_ptr_array_new();
    for (guint i = chosen->len; i-- > 0;) {
        const struct counter *counter = g_ptr_array_index(chosen, i);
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
static GArray *make_columns(const struct sheet *sheet, GStringChunk *texts)
{
    bool iterates = sheet->outline.options->iterations > 1;
    const struct column leading[] = {
        { "id", NULL, 0 },
        { "parent", NULL, 0 },
        { "depth", NULL, 0 },
        { sheet->has_roots ? "member" : NULL, NULL, 0 },
        { "domain", NULL, 0 },
        { "name", NULL, 0 },
        { "total_ns", iterates ? "total/iter" : "total", 0 },
        { "self_ns", iterates ? "self/iter" : "self", 0 },
        { "percent", "share", 2 },
        { "count", iterates ? "count/iter" : "count", 1 },
        { "open", has_open_scopes(&sheet->outline) ? "open" : NULL, 0 },
        { "clipped", NULL, 0 },
        { sheet->outline.options->folds_recursion ? "recursion" : NULL, NULL, 0 },
    };
    GArray *columns = g_array_new(false, false, sizeof(struct column));
    g_array_append_vals(columns, leading, G_N_ELEMENTS(leading));
    for (guint i = 0; i < sheet->counters->len; i++) {
        const struct counter *counter = g_ptr_array_index(sheet->counters, i);
        append_name(g_string_assign(sheet->text, "counter:"), sheet->outline.model, counter->name);
        const char *key = g_string_chunk_insert(texts, sheet->text->str);
        g_array_append_vals(columns, &(struct column){ key, key + strlen("counter:"), 0 }, 1);
    }
    const char *title = sheet->outline.options->is_bottom_up ? "scope, then its callers" : "scope";
    return g_array_append_vals(columns, &(struct column){ NULL, title, 0 }, 1);
}

static void write_identity(struct sheet *sheet, const struct tree_node *root, const struct tree_node *node)
{
    g_array_set_size(sheet->row_ids, node->depth + 1);
    g_array_index(sheet->row_ids, int64_t, node->depth) = sheet->rows;
    table_integer(sheet->table, sheet->rows++);
    if (node->depth > 1)
        table_integer(sheet->table, g_array_index(sheet->row_ids, int64_t, node->depth - 1));
    else
        table_null(sheet->table);
    table_integer(sheet->table, node->depth);
    append_root(g_string_truncate(sheet->text, 0), &sheet->outline, root);
    table_text(sheet->table, sheet->text->str);
    const struct name *name = node->parent ? model_name(sheet->outline.model, node->name) : &(struct name){ 0, "" };
    table_text(sheet->table, model_domain(sheet->outline.model, name->domain));
    table_text(sheet->table, name->text);
}

static void write_time(struct sheet *sheet, int64_t duration_ns, bool is_shown)
{
    uint64_t iterations = sheet->outline.options->iterations;
    if (!is_shown && sheet->is_for_people)
        table_text(sheet->table, "");
    else if (iterations > 1)
        table_duration(sheet->table, (double)duration_ns / (double)iterations);
    else
        table_nanoseconds(sheet->table, duration_ns);
}

static void write_count(struct sheet *sheet, uint64_t count, uint64_t iterations, bool is_shown)
{
    if (!is_shown && sheet->is_for_people)
        table_text(sheet->table, "");
    else if (iterations > 1)
        table_real(sheet->table, (double)count / (double)iterations);
    else
        table_integer(sheet->table, (int64_t)count);
}

static void write_figures(struct sheet *sheet, const struct tree_node *root, const struct tree_node *node)
{
    write_time(sheet, node->total_ns, node->count || node == root);
    write_time(sheet, node->self_ns, node->count);
    if (sheet->is_for_people && node->flags & TREE_STUB)
        table_text(sheet->table, "");
    else
        table_percent(sheet->table, outline_percent(root, node));
    write_count(sheet, node->count, sheet->outline.options->iterations, node->count || node->open);
    write_count(sheet, node->open, 1, node->open);
    write_count(sheet, node->clipped, 1, true);
    table_text(sheet->table, node->flags & TREE_STUB ? "stub" : node->flags & TREE_FOLDED ? "folded" : "");
}

static void write_counters(struct sheet *sheet, const struct tree_node *node)
{
    for (guint i = 0; i < sheet->counters->len; i++) {
        const struct share *share = counter_share(g_ptr_array_index(sheet->counters, i), node);
        if (share)
            table_real(sheet->table, tally_per_iteration(&share->total, sheet->outline.options->iterations));
        else
            table_null(sheet->table);
    }
}

static void write_indented_name(struct sheet *sheet, const struct tree_node *node)
{
    GString *text = g_string_truncate(sheet->text, 0);
    if (!node->parent) {
        append_root(text, &sheet->outline, node);
    } else if (sheet->is_for_people) {
        append_indent(text, node->depth - !sheet->has_roots);
        append_marked_name(text, sheet->outline.model, node);
    }
    table_text(sheet->table, text->str);
}

static void write_rows(struct sheet *sheet, const struct tree_node *root)
{
    bool shows_root = sheet->has_roots && sheet->is_for_people;
    const struct tree_node *node = shows_root ? root : outline_next(&sheet->outline, root, root);
    for (; node; node = outline_next(&sheet->outline, root, node)) {
        write_identity(sheet, root, node);
        write_figures(sheet, root, node);
        write_counters(sheet, node);
        write_indented_name(sheet, node);
    }
}

static void write_table(struct report *report, struct sheet *sheet)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    sheet->counters = choose_counters(&sheet->outline);
    sheet->row_ids = g_array_new(false, false, sizeof(int64_t));
    sheet->text = g_string_new(NULL);
    g_autoptr(GArray) columns = make_columns(sheet, texts);
    sheet->table = report_table(report, "tree", &g_array_index(columns, struct column, 0), columns->len);
    const GPtrArray *roots = tree_roots(sheet->outline.tree);
    for (guint i = 0; i < roots->len; i++)
        write_rows(sheet, g_ptr_array_index(roots, i));
    table_end(sheet->table);
    g_string_free(sheet->text, true);
    g_array_unref(sheet->row_ids);
    g_ptr_array_unref(sheet->counters);
}

static bool write_tree(struct report *report, GError **error)
{
    const struct report_options *options = report->options;
    bool has_counters = options->counters && options->counters[0];
    if (has_counters && options->is_bottom_up) {
        g_set_error(error, TRACE_ERROR, 0,
                    "--counter adds up through parents, so it needs the top-down tree.\nLeave out --bottom-up.");
        return false;
    }
    struct sheet sheet = {
        .is_for_people = options->style.format == TABLE_TEXT || options->style.format == TABLE_MARKDOWN,
        .has_roots = options->by != MEMBER_NONE,
    };
    if (!outline_open(&sheet.outline, report->selection, options, has_counters, error))
        return false;
    write_table(report, &sheet);
    outline_close(&sheet.outline);
    return true;
}

const struct view tree_view = {
    .name = "tree",
    .options = OPTION_BY | OPTION_ITERATIONS | OPTION_FOLD_RECURSION | OPTION_BOTTOM_UP | OPTION_DEPTH |
               OPTION_MIN_PERCENT | OPTION_COUNTERS,
    .sort_keys = "total|self|count|name|start",
    .write = write_tree,
};
