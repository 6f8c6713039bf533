/* The counters view: each counter's range, and its self and total figures by path over all threads. */
#include "tool/output/labels.h"
#include "tool/output/views/outline.h"

#include <string.h>

/* The shares of a counter that get a row. The root's has the empty path, and has one only for its own samples. */
static GPtrArray *shown_shares(const struct outline *outline, const struct counter_figures *counter)
{
    g_autoptr(GPtrArray) all = counter_shares(counter);
    GPtrArray *shown = g_ptr_array_new();
    uint32_t depth = outline->options->depth;
    for (guint i = 0; i < all->len; i++) {
        struct counter_share *share = g_ptr_array_index(all, i);
        if (share->node->parent ? !depth || share->node->depth <= depth : share->self.samples > 0)
            g_ptr_array_add(shown, share);
    }
    return shown;
}

static bool check_depths(const struct outline *outline, const GPtrArray *counters, GError **error)
{
    for (guint i = 0; i < counters->len; i++) {
        g_autoptr(GPtrArray) shares = shown_shares(outline, g_ptr_array_index(counters, i));
        for (guint j = 0; j < shares->len; j++)
            if (!outline_check_depth(((const struct counter_share *)g_ptr_array_index(shares, j))->node, error))
                return false;
    }
    return true;
}

/* The names that lead to `node`, outermost first. Free them with g_free(). */
static uint32_t *path_to(const struct tree_node *node)
{
    uint32_t *names = g_new(uint32_t, node->depth);
    for (; node->depth; node = node->parent)
        names[node->depth - 1] = node->name;
    return names;
}

static void write_json_share(json_writer *json, const struct outline *outline, const struct counter_share *share)
{
    const struct model *model = outline->model;
    g_autofree uint32_t *path = path_to(share->node);
    json_newline(json, "    ");
    json_open(json, NULL, '{');
    json_open(json, "path", '[');
    for (uint32_t i = 0; i < share->node->depth; i++)
        json_string(json, NULL, model_name(model, path[i])->text);
    json_close(json, ']');
    json_open(json, "path_domains", '[');
    for (uint32_t i = 0; i < share->node->depth; i++)
        json_string(json, NULL, model_domain(model, model_name(model, path[i])->domain));
    json_close(json, ']');
    json_real(json, "self", sum_per_iteration(&share->self, outline->options->iterations));
    json_real(json, "total", sum_per_iteration(&share->total, outline->options->iterations));
    json_close(json, '}');
}

static void write_json(struct report *report, const struct outline *outline, const GPtrArray *counters)
{
    json_writer *json = report_part(report, "counters");
    json_open(json, NULL, '[');
    for (guint i = 0; i < counters->len; i++) {
        const struct counter_figures *counter = g_ptr_array_index(counters, i);
        json_newline(json, "  ");
        json_open(json, NULL, '{');
        json_name(json, outline->model, counter->name);
        json_real(json, "last", counter->last);
        json_real(json, "min", counter->min);
        json_real(json, "max", counter->max);
        json_integer(json, "samples", (int64_t)counter->samples);
        json_boolean(json, "clipped", counter->is_clipped);
        json_string(json, "unit", counter->unit);
        json_string(json, "scope", counter->scope);
        json_open(json, "scopes", '[');
        g_autoptr(GPtrArray) shares = shown_shares(outline, counter);
        for (guint j = 0; j < shares->len; j++) {
            write_json_share(json, outline, g_ptr_array_index(shares, j));
            json_flush(json, report->out);
        }
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_range(struct table *table, const struct counter_figures *counter)
{
    table_real(table, counter->last);
    table_real(table, counter->min);
    table_real(table, counter->max);
    table_integer(table, (int64_t)counter->samples);
}

static void write_sum(struct table *table, const struct outline *outline, const struct counter_sum *sum)
{
    if (sum->samples)
        table_real(table, sum_per_iteration(sum, outline->options->iterations));
    else
        table_null(table);
}

/* One table, so a counter's own figures repeat on the row of each of its paths. */
static void write_csv(struct report *report, const struct outline *outline, const GPtrArray *counters)
{
    static const struct column columns[] = {
        { .key = "domain" }, { .key = "name" },    { .key = "last" }, { .key = "min" },
        { .key = "max" },    { .key = "samples" }, { .key = "path" }, { .key = "self" },
        { .key = "total" },  { .key = "clipped" }, { .key = "unit" }, { .key = "scope" },
    };
    struct table *table = report_table(report, "counters", columns, G_N_ELEMENTS(columns));
    g_autoptr(GString) path = g_string_new(NULL);
    const struct counter_share nowhere = { .node = g_ptr_array_index(tree_roots(outline->tree), 0) };
    for (guint i = 0; i < counters->len; i++) {
        const struct counter_figures *counter = g_ptr_array_index(counters, i);
        const struct name *name = model_name(outline->model, counter->name);
        g_autoptr(GPtrArray) shares = shown_shares(outline, counter);
        for (guint j = 0; j < MAX(shares->len, 1); j++) {
            const struct counter_share *share = shares->len ? g_ptr_array_index(shares, j) : &nowhere;
            table_text(table, model_domain(outline->model, name->domain));
            table_text(table, name->text);
            write_range(table, counter);
            g_autofree uint32_t *names = path_to(share->node);
            g_string_truncate(path, 0);
            for (uint32_t level = 0; level < share->node->depth; level++)
                append_name(g_string_append(path, level ? " > " : ""), outline->model, names[level]);
            table_text(table, path->str);
            write_sum(table, outline, &share->self);
            write_sum(table, outline, &share->total);
            table_boolean(table, counter->is_clipped);
            table_text(table, counter->unit ? counter->unit : "");
            table_text(table, counter->scope ? counter->scope : "");
        }
    }
    table_end(table);
}

static void write_text_ranges(struct report *report, const GPtrArray *counters)
{
    static const struct column columns[] = {
        { NULL, "last", 0 }, { NULL, "min", 1 }, { NULL, "max", 1 }, { NULL, "samples", 2 }, { NULL, "counter", 0 },
    };
    struct table *table = report_table(report, "counters", columns, G_N_ELEMENTS(columns));
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint i = 0; i < counters->len; i++) {
        const struct counter_figures *counter = g_ptr_array_index(counters, i);
        write_range(table, counter);
        append_name(g_string_truncate(name, 0), report->model, counter->name);
        if (counter->scope && !strstr(name->str, counter->scope))
            g_string_append_printf(name, " (%s)", counter->scope);
        if (counter->unit)
            g_string_append_printf(name, " [%s]", counter->unit);
        table_text(table, g_string_append(name, counter->is_clipped ? " (clipped)" : "")->str);
    }
    table_end(table);
}

/* Each counter's name takes the place of the tree's root, with its scopes under it. */
static void write_text_scopes(struct report *report, const struct outline *outline, const GPtrArray *counters)
{
    bool iterates = outline->options->iterations > 1;
    const struct column columns[] = {
        { NULL, iterates ? "total/iter" : "total", 0 },
        { NULL, iterates ? "self/iter" : "self", 0 },
        { NULL, "counter, then its scopes", 0 },
    };
    struct table *table = report_table(report, "scopes", columns, G_N_ELEMENTS(columns));
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint i = 0; i < counters->len; i++) {
        const struct counter_figures *counter = g_ptr_array_index(counters, i);
        g_autoptr(GPtrArray) shares = counter_shares(counter);
        for (guint j = 0; j < shares->len; j++) {
            const struct counter_share *share = g_ptr_array_index(shares, j);
            if (outline->options->depth && share->node->depth > outline->options->depth)
                continue;
            write_sum(table, outline, &share->total);
            write_sum(table, outline, &share->self);
            append_indent(g_string_truncate(name, 0), share->node->depth);
            append_name(name, report->model, share->node->parent ? share->node->name : counter->name);
            table_text(table, name->str);
        }
    }
    table_end(table);
}

static bool write_counters(struct report *report, GError **error)
{
    struct outline outline;
    if (!outline_open(&outline, report->selection, report->options, true, error))
        return false;
    g_autoptr(GPtrArray) counters = counters_sorted(outline.counters, outline.model);
    enum table_format format = report->options->style.format;
    bool spells_paths = format == TABLE_JSON || format == TABLE_CSV;
    bool fits = !spells_paths || check_depths(&outline, counters, error);
    if (!spells_paths) {
        write_text_ranges(report, counters);
        if (counters->len)
            write_text_scopes(report, &outline, counters);
    } else if (fits) {
        (format == TABLE_JSON ? write_json : write_csv)(report, &outline, counters);
    }
    outline_close(&outline);
    return fits;
}

const struct view counters_view = {
    .name = "counters",
    .options = OPTION_ITERATIONS | OPTION_FOLD_RECURSION | OPTION_DEPTH,
    .write = write_counters,
};
