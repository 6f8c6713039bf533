/* Turns the options of <lapse/report.h>, of whichever release, into the tool's own. */
#include "format/units.h"
#include "tool/library/open_report.h"

#include <errno.h>
#include <string.h>

#define KNOWN_FLAGS                                                                                               \
    (LAPSE_REPORT_FOLD_RECURSION | LAPSE_REPORT_BOTTOM_UP | LAPSE_REPORT_SUBTRACT_OVERHEAD | LAPSE_REPORT_COLOR | \
     LAPSE_REPORT_RANGES | LAPSE_REPORT_NO_SAMPLES)

int library_refuse_newer(void)
{
    return library_fail(EINVAL,
                        "the options ask for more than Lapse " LAPSE_RELEASE " knows of. Use a newer lapse-report.");
}

/* An older caller's struct lacks members, which stay zero. A newer one's may have more, as long as they are zero. */
int library_copy_sized(void *known, size_t known_bytes, const void *given, const char *macro)
{
    memset(known, 0, known_bytes);
    if (!given)
        return 0;
    uint64_t given_bytes = *(const uint64_t *)given;
    if (given_bytes < sizeof given_bytes)
        return library_fail(EINVAL, "the options have no size. Initialise them with %s().", macro);
    memcpy(known, given, MIN(given_bytes, known_bytes));
    for (uint64_t at = known_bytes; at < given_bytes; at++)
        if (((const char *)given)[at])
            return library_refuse_newer();
    return 0;
}

static int copy_options(struct lapse_report_options *known, const struct lapse_report_options *given)
{
    int result = library_copy_sized(known, sizeof *known, given, "LAPSE_REPORT_OPTIONS");
    if (result < 0)
        return result;
    if (known->flags & ~(uint64_t)KNOWN_FLAGS)
        return library_refuse_newer();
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

int library_choose(const struct lapse_report *report, const struct lapse_report_options *given,
                   struct selection *selection, struct report_options *options)
{
    if (!report)
        return library_fail(EINVAL, "the report is NULL. Open one first.");
    struct lapse_report_options known;
    int result = copy_options(&known, given);
    if (result < 0)
        return result;
    *selection = (struct selection){
        .trace = report->selection.trace,
        .filter = filter_of(&known),
        .subtracts_overhead = known.flags & LAPSE_REPORT_SUBTRACT_OVERHEAD,
        .ignores_samples = known.flags & LAPSE_REPORT_NO_SAMPLES,
        .progress = report->selection.progress,
        .title = report->selection.title,
    };
    GError *error = NULL;
    return filter_check(&selection->filter, &error) ? choose(options, &known) : library_fail_with(EINVAL, error);
}

int library_select(struct lapse_report *report, const struct lapse_report_options *given,
                   struct report_options *options)
{
    struct selection selection;
    int result = library_choose(report, given, &selection, options);
    if (result < 0)
        return result;
    library_take_turn(report);
    report->selection = selection;
    library_end_turn(report);
    return 0;
}

int library_prepare(struct lapse_report *report)
{
    GError *error = NULL;
    return selection_prepare(&report->selection, &error) ? 0 : library_fail_with(EIO, error);
}

int lapse_report_check(const struct lapse_report_options *options)
{
    struct report_options chosen;
    int result = library_choose(&(struct lapse_report){ 0 }, options, &(struct selection){ 0 }, &chosen);
    GError *error = NULL;
    return result < 0 || report_check(&chosen, &error) ? result : library_fail_with(EINVAL, error);
}

int lapse_report_parse_time(const char *text, int64_t *time_ns)
{
    if (text && time_ns && lapse_duration_parse(text, time_ns))
        return 0;
    return library_fail(
        EINVAL,
        "'%s' is no time. Give a number that is not negative, and a unit (ns, us, ms, s, min or h), such as 1.5s.",
        text ? text : "");
}
