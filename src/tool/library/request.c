/* Turns the options of <lapse/report.h>, of whichever release, into the tool's own. */
#include "tool/library/open_report.h"

#include <errno.h>
#include <string.h>

#define KNOWN_FLAGS                                                                                               \
    (LAPSE_REPORT_FOLD_RECURSION | LAPSE_REPORT_BOTTOM_UP | LAPSE_REPORT_SUBTRACT_OVERHEAD | LAPSE_REPORT_COLOR | \
     LAPSE_REPORT_RANGES | LAPSE_REPORT_NO_SAMPLES)

static bool asks_for_more(const struct lapse_report_options *given, const struct lapse_report_options *known)
{
    for (uint64_t at = sizeof *known; at < given->size; at++)
        if (((const char *)given)[at])
            return true;
    return known->flags & ~(uint64_t)KNOWN_FLAGS;
}

/* An older caller's struct lacks members, which stay zero. A newer one's may have more, as long as they are zero. */
static int copy_options(struct lapse_report_options *known, const struct lapse_report_options *given)
{
    *known = (struct lapse_report_options){ 0 };
    if (!given)
        return 0;
    if (given->size < sizeof given->size)
        return library_fail(EINVAL, "the options have no size. Initialise them with LAPSE_REPORT_OPTIONS().");
    memcpy(known, given, MIN(given->size, sizeof *known));
    if (asks_for_more(given, known))
        return library_fail(EINVAL, "the options ask for more than Lapse " LAPSE_RELEASE
                                    " knows of. Use a newer lapse-report.");
    if (!(known->min_percent >= 0 && known->min_percent <= 100))
        return library_fail(EINVAL, "the option min_percent must be from 0 to 100.");
    if (known->to_ns && known->to_ns <= known->from_ns)
        return library_fail(EINVAL, "the option to_ns must be later than from_ns.");
    if (known->longer_than_ns < 0 || known->last_ns < 0)
        return library_fail(EINVAL, "the options longer_than_ns and last_ns can't be negative.");
    if (known->last_ns && known->from_ns > 0)
        return library_fail(EINVAL, "the options last_ns and from_ns both say where the window starts. Give one.");
    return 0;
}

static struct filter filter_of(const struct lapse_report_options *options)
{
    return (struct filter){
        .names = options->names,
        .domains = options->domains,
        .categories = options->categories,
        .threads = options->threads,
        .processes = options->processes,
        .inside = options->inside,
        .from_ns = options->from_ns ? options->from_ns : FILTER_NONE.from_ns,
        .to_ns = options->to_ns ? options->to_ns : FILTER_NONE.to_ns,
        .excluded_names = options->exclude_names,
        .renames = options->renames,
        .align = options->align,
        .last_ns = options->last_ns,
        .where = options->where && *options->where ? options->where : NULL,
        .longer_than_ns = options->longer_than_ns,
    };
}

static int choose(struct report_options *chosen, const struct lapse_report_options *options)
{
    *chosen = (struct report_options){
        .view = options->view,
        .style = { .width = options->width, .color = options->flags & LAPSE_REPORT_COLOR },
        .sort = options->sort,
        .top = options->top,
        .group_by = options->group_by,
        .histogram = options->histogram,
        .iterations = options->iterations,
        .folds_recursion = options->flags & LAPSE_REPORT_FOLD_RECURSION,
        .is_bottom_up = options->flags & LAPSE_REPORT_BOTTOM_UP,
        .has_ranges = options->flags & LAPSE_REPORT_RANGES,
        .depth = options->depth,
        .min_percent = options->min_percent,
        .counters = options->counters,
    };
    GError *error = NULL;
    return report_choose(chosen, options->format, options->by, &error) ? 0 : library_fail_with(EINVAL, error);
}

int library_select(struct lapse_report *report, const struct lapse_report_options *given,
                   struct report_options *options)
{
    if (!report)
        return library_fail(EINVAL, "the report is NULL. Open one first.");
    struct lapse_report_options known;
    int result = copy_options(&known, given);
    if (result < 0)
        return result;
    report->selection.filter = filter_of(&known);
    report->selection.subtracts_overhead = known.flags & LAPSE_REPORT_SUBTRACT_OVERHEAD;
    report->selection.ignores_samples = known.flags & LAPSE_REPORT_NO_SAMPLES;
    GError *error = NULL;
    return filter_check(&report->selection.filter, &error) ? choose(options, &known) : library_fail_with(EINVAL, error);
}

int library_prepare(struct lapse_report *report)
{
    GError *error = NULL;
    return selection_prepare(&report->selection, &error) ? 0 : library_fail_with(EIO, error);
}

int lapse_report_check(const struct lapse_report_options *options)
{
    struct report_options chosen;
    int result = library_select(&(struct lapse_report){ 0 }, options, &chosen);
    GError *error = NULL;
    return result < 0 || report_check(&chosen, &error) ? result : library_fail_with(EINVAL, error);
}
