/* Opens traces and writes reports for <lapse/report.h>. */
#include "tool/library/open_report.h"
#include "tool/output/text.h"
#include "tool/output/warnings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int lapse_report_open(struct lapse_report **report, const char *const *paths, size_t count)
{
    bool has_paths = paths && count;
    for (size_t i = 0; has_paths && i < count; i++)
        has_paths = paths[i] != NULL;
    if (report)
        *report = NULL;
    if (!report || !has_paths)
        return library_fail(EINVAL, "lapse_report_open() needs a place for the report, and one or more paths.");
    GError *error = NULL;
    struct inputs inputs;
    struct trace *trace = inputs_open(&inputs, paths, count, &error);
    if (!trace) {
        inputs_clear(&inputs);
        return library_fail_with(EIO, error);
    }
    *report = g_atomic_rc_box_new(struct lapse_report);
    **report = (struct lapse_report){
        .selection = { .trace = trace,
                       .filter = FILTER_NONE,
                       .title = count == 1 ? *inputs.paths : "the merged trace" },
        .snapshot = -1,
        .inputs = inputs,
    };
    g_mutex_init(&(*report)->lock);
    g_cond_init(&(*report)->changed);
    return 0;
}

static void clear_report(void *box)
{
    struct lapse_report *report = box;
    selection_release(&report->selection);
    trace_close(report->selection.trace);
    if (report->snapshot >= 0)
        close(report->snapshot);
    inputs_clear(&report->inputs);
    g_cond_clear(&report->changed);
    g_mutex_clear(&report->lock);
}

void lapse_report_close(struct lapse_report *report)
{
    if (report)
        g_atomic_rc_box_release_full(report, clear_report);
}

int lapse_report_write(struct lapse_report *report, const struct lapse_report_options *options, FILE *out)
{
    struct report_options chosen;
    int result = library_select(report, options, &chosen);
    if (result < 0)
        return result;
    if (!out)
        return library_fail(EINVAL, "lapse_report_write() needs a stream to write to.");
    GError *error = NULL;
    if (!report_check(&chosen, &error))
        return library_fail_with(EINVAL, error);
    if ((result = library_prepare(report)) < 0)
        return result;
    if (!report_write(out, &report->selection, &chosen, &error))
        return library_fail_with(EIO, error);
    return library_flush(out);
}

uint64_t lapse_report_problems(struct lapse_report *report, const char *key)
{
    uint64_t count = 0;
    for (enum problem problem = 0; report && problem < PROBLEM_KINDS; problem++)
        if (!key || strcmp(key, problem_key(problem)) == 0)
            count += trace_model(report->selection.trace)->problems[problem];
    return count;
}

static void ignore_scopes(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct scope_times *scopes,
                          G_GNUC_UNUSED size_t count, G_GNUC_UNUSED bool has_usage)
{
}

static void ignore_sample(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct stack_sample *sample) {}

static void keep_warning(void *warnings, const char *message)
{
    GString *safe = g_string_new(NULL);
    append_message(safe, message, "\n");
    g_ptr_array_add(warnings, g_string_free(safe, false));
}

static bool find_warnings(struct selection *selection, void *warnings, GError **error)
{
    /* Scopes cost least in bulk, and samples match the filters only if they are visited. */
    struct visitor visitor = { .end_many = ignore_scopes, .sample = ignore_sample, .ignores_attributes = true };
    if (!walk(selection, &visitor, error))
        return false;
    warn_of_selection(&(struct warner){ keep_warning, warnings }, selection);
    return true;
}

int lapse_report_visit_warnings(struct lapse_report *report, const struct lapse_report_options *options,
                                int (*visit)(void *context, const char *warning), void *context)
{
    struct selection selection;
    int result = library_choose(report, options, &selection, &(struct report_options){ 0 });
    if (result < 0)
        return result;
    if (!visit)
        return library_fail(EINVAL, "lapse_report_visit_warnings() needs a function to call.");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    result = library_run(report, &selection, find_warnings, warnings);
    for (guint i = 0; i < warnings->len && !result; i++)
        result = visit(context, warnings->pdata[i]);
    return result;
}
