/* The counters view: each counter's range, and its self and total figures by path over all threads. */
#include "tool/output/labels.h"
#include "tool/output/text.h"
#include "tool/output/views/outline.h"

#include <inttypes.h>

/* The shares of a counter that get a row. The root's has the empty path, and has one only for its own samples. */
static GPtrArray *shown_shares(const struct outline *outline, const struct counter *counter)
{
    g_autoptr(GPtrArray) all = counter_shares(counter);
    GPtrArray *shown = g_ptr_array_new();
    uint32_t depth = outline->options->depth;
    for (guint i = 0; i < all->len; i++) {
        struct share *share = g_ptr_array_index(all, i);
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
            if (!outline_check_depth(((const struct share *)g_ptr_array_index(shares, j))->node, error))
                return false;
    }
    return true;
}

/* The names that lead to `node`, outermost first, each written by `append`. */
static void append_path(GString *out, const struct model *model, const struct tree_node *node, const char *separator,
                        void (*append)(GString *out, const struct model *model, uint32_t name))
{
    g_autofree uint32_t *names = g_new(uint32_t, node->depth);
    uint32_t depth = node->depth;
    for (uint32_t i = depth; i-- > 0; node = node->parent)
        names[i] = node->name;
    for (uint32_t i = 0; i < depth; i++)
        append(g_string_append(out, i ? separator : ""), model, names[i]);
}

static void append_json_name(GString *out, const struct model *model, uint32_t name)
{
    append_json_string(out, model_name(model, name)->text);
}

static void append_json_domain(GString *out, const struct model *model, uint32_t name)
{
    append_json_string(out, model_domain(model, model_name(model, name)->domain));
}

static void append_json_number(GString *out, const char *key, double number)
{
    g_string_append_printf(out, ", \"%s\": ", key);
    append_json_real(out, number);
}

static void flush(GString *text, FILE *out)
{
    fwrite(text->str, 1, text->len, out);
    g_string_truncate(text, 0);
}

static void write_json_counter(FILE *out, const struct outline *outline, const struct counter *counter)
{
    const struct name *name = model_name(outline->model, counter->name);
    g_autoptr(GString) text = g_string_new("{\"domain\": ");
    append_json_string(text, model_domain(outline->model, name->domain));
    append_json_string(g_string_append(text, ", \"name\": "), name->text);
    append_json_number(text, "last", counter->last);
    append_json_number(text, "min", counter->min);
    append_json_number(text, "max", counter->max);
    g_string_append_printf(text, ", \"samples\": %" PRIu64 ", \"scopes\": [", counter->samples);
    g_autoptr(GPtrArray) shares = shown_shares(outline, counter);
    for (guint i = 0; i < shares->len; i++) {
        const struct share *share = g_ptr_array_index(shares, i);
        g_string_append(text, i ? ",\n    {\"path\": [" : "\n    {\"path\": [");
        append_path(text, outline->model, share->node, ", ", append_json_name);
        append_path(g_string_append(text, "], \"path_domains\": ["), outline->model, share->node, ", ",
                    append_json_domain);
        g_string_append_c(text, ']');
        append_json_number(text, "self", tally_per_iteration(&share->self, outline->options->iterations));
        append_json_number(text, "total", tally_per_iteration(&share->total, outline->options->iterations));
        flush(g_string_append_c(text, '}'), out);
    }
    flush(g_string_append(text, "]}"), out);
}

static void write_json(struct report *report, const struct outline *outline, const GPtrArray *counters)
{
    report_part(report, "counters");
    fputc('[', report->out);
    for (guint i = 0; i < counters->len; i++) {
        fputs(i ? ",\n  " : "\n  ", report->out);
        write_json_counter(report->out, outline, g_ptr_array_index(counters, i));
    }
    fputc(']', report->out);
}

static void write_range(struct table *table, const struct counter *counter)
{
    table_real(table, counter->last);
    table_real(table, counter->min);
    table_real(table, counter->max);
    table_integer(table, (int64_t)counter->samples);
}

static void write_tally(struct table *table, const struct outline *outline, const struct tally *tally)
{
    if (tally->samples)
        table_real(table, tally_per_iteration(tally, outline->options->iterations));
    else
        table_null(table);
}

/* One table, so a counter's own figures repeat on the row of each of its paths. */
static void write_csv(struct report *report, const struct outline *outline, const GPtrArray *counters)
{
    static const struct column columns[] = {
        { .key = "domain" },  { .key = "name" }, { .key = "last" }, { .key = "min" },   { .key = "max" },
        { .key = "samples" }, { .key = "path" }, { .key = "self" }, { .key = "total" },
    };
    struct table *table = report_table(report, "counters", columns, G_N_ELEMENTS(columns));
    g_autoptr(GString) path = g_string_new(NULL);
    const struct share nowhere = { .node = g_ptr_array_index(tree_roots(outline->tree), 0) };
    for (guint i = 0; i < counters->len; i++) {
        const struct counter *counter = g_ptr_array_index(counters, i);
        const struct name *name = model_name(outline->model, counter->name);
        g_autoptr(GPtrArray) shares = shown_shares(outline, counter);
        for (guint j = 0; j < MAX(shares->len, 1); j++) {
            const struct share *share = shares->len ? g_ptr_array_index(shares, j) : &nowhere;
            table_text(table, model_domain(outline->model, name->domain));
            table_text(table, name->text);
            write_range(table, counter);
            append_path(g_string_truncate(path, 0), outline->model, share->node, " > ", append_name);
            table_text(table, path->str);
            write_tally(table, outline, &share->self);
            write_tally(table, outline, &share->total);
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
        const struct counter *counter = g_ptr_array_index(counters, i);
        write_range(table, counter);
        append_name(g_string_truncate(name, 0), report->model, counter->name);
        table_text(table, name->str);
    }
    table_end(table);
}

/* A counter's name heads its scopes, and stands for the root. */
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
        const struct counter *counter = g_ptr_array_index(counters, i);
        g_autoptr(GPtrArray) shares = counter_shares(counter);
        for (guint j = 0; j < shares->len; j++) {
            const struct share *share = g_ptr_array_index(shares, j);
            if (outline->options->depth && share->node->depth > outline->options->depth)
                continue;
            write_tally(table, outline, &share->total);
            write_tally(table, outline, &share->self);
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
