/* The page of `lapse view`, for <lapse/report.h>. */
#include "tool/output/page/page.h"
#include "tool/library/open_report.h"
#include "tool/output/text.h"

struct page_job {
    struct page page;
    FILE *out;
};

static void append_flag(GString *out, const char *flag, const char *const *values)
{
    for (; values && *values; values++) {
        g_string_append_printf(out, " --%s ", flag);
        append_shell_word(out, *values);
    }
}

static void append_time(GString *out, const char *flag, int64_t time_ns)
{
    if (time_ns > 0 && time_ns < INT64_MAX)
        g_string_append_printf(out, " --%s %" G_GINT64_FORMAT "ns", flag, time_ns);
}

/* As the flags of `lapse view`, each after a space, but for the window. */
static void append_filter_flags(GString *out, const struct selection *selection)
{
    const struct filter *filter = &selection->filter;
    append_flag(out, "name", filter->names);
    append_flag(out, "exclude-name", filter->excluded_names);
    append_flag(out, "domain", filter->domains);
    append_flag(out, "category", filter->categories);
    append_flag(out, "thread", filter->threads);
    append_flag(out, "process", filter->processes);
    append_flag(out, "inside", filter->inside);
    append_flag(out, "where", filter->where);
    append_time(out, "longer-than", filter->longer_than_ns);
    append_flag(out, "rename", filter->renames);
    append_flag(out, "align", (const char *const[]){ filter->align, NULL });
    if (selection->ignores_samples)
        g_string_append(out, " --no-samples");
}

static bool write_page(struct selection *selection, void *context, GError **error)
{
    struct page_job *job = context;
    return page_write(&job->page, selection, job->out, error);
}

int lapse_report_write_page(struct lapse_report *report, const struct lapse_report_options *options, size_t most_bytes,
                            FILE *out)
{
    struct selection selection;
    int result = library_choose(report, options, &selection, &(struct report_options){ 0 });
    if (result < 0)
        return result;
    if (!out)
        return library_fail(EINVAL, "lapse_report_write_page() needs a stream to write to.");
    if (most_bytes && (most_bytes < PAGE_LEAST_BYTES || most_bytes > PAGE_MOST_BYTES))
        return library_fail(EINVAL, "a page's size must be from 1 MiB to 256 MiB, not %zu bytes.", most_bytes);
    g_autoptr(GString) command = g_string_new("lapse view");
    for (char **path = report->inputs.paths; *path; path++) {
        g_autofree char *operand = path_as_operand(*path);
        g_string_append_printf(command, " %s", operand);
    }
    append_filter_flags(command, &selection);
    g_autoptr(GString) filters = g_string_new(NULL);
    append_filter_flags(filters, &selection);
    append_time(filters, "from", selection.filter.from_ns);
    append_time(filters, "to", selection.filter.to_ns);
    append_time(filters, "last", selection.filter.last_ns);
    struct page_job job = { { .script = viewer_script,
                              .style = viewer_style,
                              .command = command->str,
                              .filters = filters->str + (filters->len > 0),
                              .most_bytes = most_bytes ? most_bytes : PAGE_DEFAULT_BYTES },
                            out };
    result = library_run(report, &selection, write_page, &job);
    return result < 0 ? result : library_flush(out);
}
