/* The functions view: what the samples found running, with each function's callers and its hottest lines. */
#include "tool/output/text.h"
#include "tool/output/views/function_list.h"

/* What people are shown unless they ask for more. JSON has everything. */
enum { FUNCTIONS_FOR_PEOPLE = 30, DETAILED_FUNCTIONS = 5, DETAILS_FOR_PEOPLE = 10 };

static double percent_of(int64_t part, int64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static const char *text_or_null(const char *text)
{
    return *text ? text : NULL;
}

static guint count_of(const GArray *list)
{
    return list ? list->len : 0;
}

/* People see the first caller alone. */
static void table_callers(struct table *table, const struct sample_profile *profile, uint32_t id, bool is_json)
{
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    const GArray *callers = profile->callers[id];
    json_open(json, NULL, '[');
    for (guint i = 0; is_json && i < count_of(callers); i++) {
        const struct caller_figures *call = &g_array_index(callers, struct caller_figures, i);
        const struct sampled_function *caller = function_at(profile->call_stacks, call->caller);
        json_open(json, NULL, '{');
        json_string(json, "name", caller->name);
        json_string(json, "module", path_leaf(caller->module));
        json_integer(json, "samples", call->samples);
        json_close(json, '}');
    }
    json_close(json, ']');
    const struct caller_figures *first = callers ? &g_array_index(callers, struct caller_figures, 0) : NULL;
    table_json(table, json, first ? function_at(profile->call_stacks, first->caller)->name : "");
}

static char *line_title(const struct line_figures *line)
{
    return g_strdup_printf("%s:%u", path_leaf(line->file), line->line);
}

static void table_lines(struct table *table, const struct sample_profile *profile, uint32_t id, bool is_json)
{
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    const GArray *lines = profile->lines[id];
    json_open(json, NULL, '[');
    for (guint i = 0; is_json && i < count_of(lines); i++) {
        const struct line_figures *line = &g_array_index(lines, struct line_figures, i);
        json_open(json, NULL, '{');
        json_string(json, "file", line->file);
        json_integer(json, "line", line->line);
        json_integer(json, "self_samples", line->self_samples);
        json_integer(json, "total_samples", line->total_samples);
        json_close(json, '}');
    }
    json_close(json, ']');
    g_autofree char *hottest = lines ? line_title(&g_array_index(lines, struct line_figures, 0)) : NULL;
    table_json(table, json, hottest ? hottest : "");
}

static void write_function(struct table *table, const struct sample_profile *profile, uint32_t id, bool is_json)
{
    const struct sampled_function *function = function_at(profile->call_stacks, id);
    const struct function_figures *figures = &profile->functions[id];
    g_autofree char *title = g_strconcat(function->name, figures->is_ever_called ? NULL : " (inlined)", NULL);
    table_text(table, function->name);
    table_text(table, title);
    table_text(table, path_leaf(function->module));
    table_text(table, text_or_null(function->file));
    table_integer_or_null(table, function->line, function->line);
    table_integer(table, figures->self.samples);
    table_percent(table, percent_of(figures->self.samples, profile->all.samples));
    table_integer(table, figures->total.samples);
    table_percent(table, percent_of(figures->total.samples, profile->all.samples));
    table_nanoseconds(table, figures->self.cpu_ns);
    table_nanoseconds(table, figures->total.cpu_ns);
    table_boolean(table, !figures->is_ever_called);
    table_text(table, text_or_null(function->module));
    table_lines(table, profile, id, is_json);
    table_callers(table, profile, id, is_json);
}

static void write_table(struct report *report, const struct function_list *list, guint count)
{
    bool is_json = report->options->style.format == TABLE_JSON;
    const struct column columns[] = {
        { "name", NULL, 0 },
        { NULL, "Function", 0 },
        { "module", "Module", 3 },
        { "file", NULL, 0 },
        { "line", NULL, 0 },
        { "self_samples", "Self", 0 },
        { "self_percent", "Self %", 0 },
        { "total_samples", "Total", 1 },
        { "total_percent", "Total %", 0 },
        { "self_cpu_ns", NULL, 0 },
        { "total_cpu_ns", NULL, 0 },
        { "inlined", NULL, 0 },
        { "module_path", NULL, 0 },
        { is_json ? "lines" : "hottest_line", "Hottest line", 2 },
        { is_json ? "callers" : "top_caller", "Top caller", 4 },
    };
    struct table *table = report_table(report, "functions", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < count; i++)
        write_function(table, list->profile, g_array_index(list->ids, uint32_t, i), is_json);
    table_end(table);
}

static void write_callers(struct report *report, const struct sample_profile *profile, uint32_t id)
{
    g_autofree char *title = g_strconcat("Callers of ", function_at(profile->call_stacks, id)->name, NULL);
    const struct column columns[] = { { NULL, title, 0 }, { NULL, "Samples", 0 }, { NULL, "Share", 0 } };
    struct table *table = report_table(report, NULL, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(profile->callers[id]->len, DETAILS_FOR_PEOPLE); i++) {
        const struct caller_figures *call = &g_array_index(profile->callers[id], struct caller_figures, i);
        table_text(table, function_at(profile->call_stacks, call->caller)->name);
        table_integer(table, call->samples);
        table_percent(table, percent_of(call->samples, profile->functions[id].total.samples));
    }
    table_end(table);
}

static void write_lines(struct report *report, const struct sample_profile *profile, uint32_t id)
{
    g_autofree char *title = g_strconcat("Lines of ", function_at(profile->call_stacks, id)->name, NULL);
    const struct column columns[] = {
        { NULL, title, 0 }, { NULL, "Self", 0 }, { NULL, "Total", 0 }, { NULL, "Share", 0 }
    };
    struct table *table = report_table(report, NULL, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(profile->lines[id]->len, DETAILS_FOR_PEOPLE); i++) {
        const struct line_figures *line = &g_array_index(profile->lines[id], struct line_figures, i);
        g_autofree char *place = line_title(line);
        table_text(table, place);
        table_integer(table, line->self_samples);
        table_integer(table, line->total_samples);
        table_percent(table, percent_of(line->total_samples, profile->functions[id].total.samples));
    }
    table_end(table);
}

static void write_details(struct report *report, const struct function_list *list)
{
    for (guint i = 0; i < MIN(list->ids->len, report->options->top ? UINT_MAX : DETAILED_FUNCTIONS); i++) {
        uint32_t id = g_array_index(list->ids, uint32_t, i);
        if (list->profile->callers[id])
            write_callers(report, list->profile, id);
        if (list->profile->lines[id])
            write_lines(report, list->profile, id);
    }
}

static void write_notes(struct report *report, const struct function_list *list, guint shown, const char *methods)
{
    const struct call_stacks *all = report->model->call_stacks;
    g_autoptr(GString) cpu_time = g_string_new(NULL);
    append_duration(cpu_time, (double)list->profile->all.cpu_ns);
    report_part(report, NULL);
    report_line(report, "Estimated from %" G_GINT64_FORMAT " samples (%s), or about %s of CPU time.",
                list->profile->all.samples, methods, cpu_time->str);
    for (uint32_t id = 0; id < all->samplers->len; id++)
        if (*sampler_at(all, id)->note)
            report_line(report, "%s", sampler_at(all, id)->note);
    if (shown < list->ids->len)
        report_line(report, "%u more functions are not shown: add --top N.", list->all - shown);
    if (shown && !list->is_chosen)
        report_line(report, "For a function's callers and lines: --view functions --name FUNCTION");
}

static bool write_functions(struct report *report, GError **error)
{
    const struct call_stacks *all = report->model->call_stacks;
    struct function_list list;
    if (!function_list_open(&list, report->selection, report->options, true, error))
        return false;
    bool is_for_people = style_is_for_people(&report->options->style);
    guint shown = is_for_people && !report->options->top ? MIN(list.ids->len, FUNCTIONS_FOR_PEOPLE) : list.ids->len;
    g_autofree char *methods = call_stacks_methods(all);
    write_table(report, &list, shown);
    if (is_for_people && list.is_chosen)
        write_details(report, &list);
    if (is_for_people && all->samplers->len)
        write_notes(report, &list, shown, methods);
    if (report->options->style.format == TABLE_JSON) {
        json_integer(report_part(report, "samples"), NULL, list.profile->all.samples);
        json_integer(report_part(report, "sampled_cpu_ns"), NULL, list.profile->all.cpu_ns);
        json_string(report_part(report, "sampler"), NULL, all->samplers->len ? methods : NULL);
    }
    function_list_close(&list);
    return true;
}

const struct view functions_view = { "functions", OPTION_TOP, "self|total|name", write_functions };
