/* Opens the traces that a reading command names, under its filters, and afterwards says what was amiss. */
#include "tool/analyze/filters/prepare.h"
#include "tool/cli/command.h"

static bool read_window(const struct call *call, struct filter *filter)
{
    if (!call_duration(call, "from", &filter->from_ns) || !call_duration(call, "to", &filter->to_ns) ||
        !call_duration(call, "last", &filter->last_ns))
        return false;
    if (call_has(call, "last") && call_has(call, "from"))
        complain("--last and --from both say where the window starts. Give one.");
    else if (call_has(call, "last") && !filter->last_ns)
        complain("the window of --last %s is empty. Give a longer time.", call_value(call, "last", ""));
    else if (filter->from_ns >= filter->to_ns)
        complain("the window from %s to %s is empty. --to must be later than --from.", call_value(call, "from", ""),
                 call_value(call, "to", ""));
    else
        return true;
    return false;
}

bool call_filter(const struct call *call, struct filter *filter)
{
    *filter = FILTER_NONE;
    filter->names = call_values(call, "name");
    filter->domains = call_values(call, "domain");
    filter->categories = call_values(call, "category");
    filter->threads = call_values(call, "thread");
    filter->processes = call_values(call, "process");
    filter->inside = call_values(call, "inside");
    filter->excluded_names = call_values(call, "exclude-name");
    filter->renames = call_values(call, "rename");
    filter->align = call_value(call, "align", NULL);
    filter->where = call_values(call, "where");
    if (!read_window(call, filter) || !call_duration(call, "longer-than", &filter->longer_than_ns))
        return false;
    GError *error = NULL;
    if (!filter_check(filter, &error))
        complain_of(error);
    return !error;
}

const char *default_traces(const char *const **paths, size_t *count)
{
    static const char *const default_paths[] = { "trace.lapse" };
    if (!*count) {
        *paths = default_paths;
        *count = 1;
    }
    return *count == 1 ? **paths : "the merged trace";
}

bool selection_open(struct selection *selection, const struct call *call, const char *const *paths, size_t count)
{
    struct filter filter;
    *selection = (struct selection){ 0 };
    if (!call_filter(call, &filter))
        return false;
    const char *title = default_traces(&paths, &count);
    GError *error = NULL;
    *selection = (struct selection){
        .trace = trace_open(paths, count, &error),
        .filter = filter,
        .subtracts_overhead = call_has(call, "subtract-overhead"),
        .ignores_samples = call_has(call, "no-samples"),
        .progress = show_progress,
        .title = title,
    };
    if (selection->trace && selection_prepare(selection, &error))
        return true;
    complain_of(error);
    selection_release(selection);
    g_clear_pointer(&selection->trace, trace_close);
    return false;
}

void selection_warn(const struct selection *selection)
{
    flush_output();
    warn_of_selection(&to_terminal, selection);
}

void selection_close(struct selection *selection)
{
    if (selection->trace)
        selection_warn(selection);
    selection_release(selection);
    g_clear_pointer(&selection->trace, trace_close);
}
