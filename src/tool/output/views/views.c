/* The table of views: chooses a report's, checks its options, and runs it. */
#include "tool/output/views/views.h"

#include "tool/analyze/causes/passes.h"

#include <string.h>

static const struct view *const views[] = {
    &summary_view, &tree_view,  &counters_view, &marks_view, &slowest_view, &why_view,
    &history_view, &locks_view, &spans_view,    &flows_view, &stacks_view,  &functions_view,
};

static const struct view *named_view(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        if (!strcmp(views[i]->name, name))
            return views[i];
    return NULL;
}

/* `*chosen_by` is the flag that picked it, for messages. */
static const struct view *choose_view(const struct report_options *options, char **chosen_by, GError **error)
{
    const char *name = options->view ? options->view : options->is_usd ? "tree" : "summary";
    const struct view *view = named_view(name);
    if (!view) {
        g_set_error(error, TRACE_ERROR, 0, "there is no view '%s'. Choose from " REPORT_VIEWS ".", name);
        return NULL;
    }
    if (options->is_usd && view != &tree_view && view != &summary_view) {
        g_set_error(error, TRACE_ERROR, 0, "--format usd has no layout for the %s view. Use --view tree or summary.",
                    name);
        return NULL;
    }
    if (options->is_usd) {
        *chosen_by = g_strdup_printf("--view %s --format usd", name);
        return view == &tree_view ? &usd_tree_view : &usd_summary_view;
    }
    if (view == &summary_view && (options->histogram || options->by)) {
        *chosen_by = g_strdup(options->histogram ? "--histogram" : "--by");
        return options->histogram ? &histogram_view : &spread_view;
    }
    *chosen_by = g_strdup_printf("--view %s", name);
    return view;
}

static bool refuse_option(const char *flag, unsigned option, const char *chosen_by, GError **error)
{
    g_autoptr(GString) takers = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        if ((option ? views[i]->options & option : views[i]->sort_keys != NULL))
            g_string_append_printf(takers, "%s%s", takers->len ? "|" : "", views[i]->name);
    g_set_error(error, TRACE_ERROR, 0, "%s does not go with %s. It is for --view %s.", flag, chosen_by, takers->str);
    return false;
}

static bool takes_options(const struct view *view, const struct report_options *options, const char *chosen_by,
                          GError **error)
{
    const struct {
        const char *flag;
        unsigned option;
        bool is_given;
    } flags[] = {
        { "--top", OPTION_TOP, options->top != 0 },
        { "--by", OPTION_BY, options->by != MEMBER_NONE },
        { "--group-by", OPTION_GROUP_BY, options->group_by != NULL },
        { "--histogram", OPTION_HISTOGRAM, options->histogram != NULL },
        { "--iterations", OPTION_ITERATIONS, options->iterations > 1 },
        { "--fold-recursion", OPTION_FOLD_RECURSION, options->folds_recursion },
        { "--bottom-up", OPTION_BOTTOM_UP, options->is_bottom_up },
        { "--depth", OPTION_DEPTH, options->depth != 0 },
        { "--min-percent", OPTION_MIN_PERCENT, options->min_percent != 0 },
        { "--counter", OPTION_COUNTERS, options->counters != NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].is_given && !(view->options & flags[i].option))
            return refuse_option(flags[i].flag, flags[i].option, chosen_by, error);
    if (!options->sort)
        return true;
    if (!view->sort_keys)
        return refuse_option("--sort", 0, chosen_by, error);
    g_auto(GStrv) keys = g_strsplit(view->sort_keys, "|", 0);
    if (g_strv_contains((const char *const *)keys, options->sort))
        return true;
    g_set_error(error, TRACE_ERROR, 0, "%s cannot be sorted by '%s'. Choose from %s.", chosen_by, options->sort,
                view->sort_keys);
    return false;
}

static const struct view *checked_view(const struct report_options *options, GError **error)
{
    g_autofree char *chosen_by = NULL;
    const struct view *view = choose_view(options, &chosen_by, error);
    return view && takes_options(view, options, chosen_by, error) ? view : NULL;
}

bool report_choose(struct report_options *options, const char *format, const char *by, GError **error)
{
    static const char *const members[] = { NULL, "thread", "process", "rank" };
    options->is_usd = !g_strcmp0(format, "usd");
    if (format && !table_format_named(options->is_usd ? "text" : format, &options->style.format)) {
        g_set_error(error, TRACE_ERROR, 0, "there is no format '%s'. Choose from " REPORT_FORMATS ".", format);
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (!g_strcmp0(by, members[i])) {
            options->by = (enum member_kind)i;
            return true;
        }
    }
    g_set_error(
        error, TRACE_ERROR, 0,
        "a report cannot be by '%s'. Choose from " REPORT_MEMBERS ", or split names by a field with --group-by.", by);
    return false;
}

bool report_check(const struct report_options *options, GError **error)
{
    return checked_view(options, error);
}

static void note_instance(void *has_instance, G_GNUC_UNUSED struct instance *instance)
{
    *(bool *)has_instance = true;
}

/* Reads only as far as the first, whatever the filters. An error is left for the view's own walk to meet. */
static bool has_instances(const struct selection *selection)
{
    bool is_found = false;
    struct visitor visitor = { &is_found, .begin = note_instance, .stop = &is_found, .ignores_attributes = true };
    walk_aside(selection, &FILTER_NONE, &visitor, NULL);
    return is_found;
}

/* With no view named, a trace that has samples and no scopes shows its functions. JSON keeps the summary's keys too. */
static bool write_view(struct report *report, GError **error)
{
    const struct report_options *options = report->options;
    if (options->view || report->view != &summary_view || options->group_by ||
        !selection_has_samples(report->selection) || has_instances(report->selection))
        return report->view->write(report, error);
    if (options->style.format == TABLE_JSON && !summary_view.write(report, error))
        return false;
    report->view = &functions_view;
    return functions_view.write(report, error);
}

bool report_write(FILE *out, struct selection *selection, const struct report_options *options, GError **error)
{
    struct report report = { out, selection, trace_model(selection->trace), options, checked_view(options, error),
                             0,   NULL };
    if (!report.view || !write_view(&report, error))
        return false;
    report_end(&report);
    return true;
}
