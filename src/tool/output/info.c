/* Counts what a trace holds, and says who recorded it. */
#include "tool/output/info.h"

#include "tool/output/labels.h"
#include "tool/output/report.h"
#include "tool/output/text.h"
#include "tool/output/triggers.h"

#include <string.h>

/* The first four are those of `enum instance_kind`. */
enum counted_kind {
    COUNTED_MARKS = INSTANCE_INTERVAL + 1,
    COUNTED_COUNTERS,
    COUNTED_SPANS,
    COUNTED_LOCKS,
    COUNTED_FLOWS,
    COUNTED_SAMPLES,
    COUNTED_KINDS
};
enum { MOST_RESOURCES = 10000, ROWS_FOR_PEOPLE = 32 };

struct event_counts {
    int64_t by_kind[COUNTED_KINDS];
    GArray *by_thread; /* of int64_t */
    GArray *resources; /* of struct resource_name, with no pointers */
};

static void count(struct event_counts *counts, unsigned kind, uint32_t thread)
{
    ++*ARRAY_ITEM(counts->by_thread, int64_t, thread);
    counts->by_kind[kind]++;
}

static void count_instance(void *counts, struct instance *instance)
{
    if (!(instance->flags & INSTANCE_LOST))
        count(counts, instance->kind, instance->thread);
}

static void count_mark(void *counts, const struct point *mark)
{
    count(counts, COUNTED_MARKS, mark->thread);
}

static void count_counter(void *counts, const struct counter_sample *sample)
{
    if (!sample->is_restated)
        count(counts, COUNTED_COUNTERS, sample->at.thread);
}

static void count_span(void *counts, const struct span_life *span)
{
    count(counts, COUNTED_SPANS, span->created.thread);
}

static void count_lock(void *counts, const struct lock_time *lock)
{
    if (lock->phase == LOCK_HOLD)
        count(counts, COUNTED_LOCKS, lock->start.thread);
}

static void count_flow(void *counts, const struct flow_life *flow)
{
    count(counts, COUNTED_FLOWS, flow->start.thread);
}

static void count_sample(void *context, const struct stack_sample *sample)
{
    struct event_counts *counts = context;
    *ARRAY_ITEM(counts->by_thread, int64_t, sample->thread) += sample->weight;
    counts->by_kind[COUNTED_SAMPLES] += sample->weight;
}

static void keep_resource(void *context, const struct resource_name *resource)
{
    struct event_counts *counts = context;
    if (!resource->released && counts->resources->len < MOST_RESOURCES)
        g_array_append_val(counts->resources, *resource);
}

static bool is_json(const struct report *report)
{
    return report->options->style.format == TABLE_JSON;
}

static const char *const count_keys[COUNTED_KINDS] = { "scopes", "turns",           "ranges", "intervals",
                                                       "marks",  "counter_samples", "spans",  "lock_acquisitions",
                                                       "flows",  "samples" };

static void write_json_facts(struct report *report, const struct event_counts *counts)
{
    const struct model *model = report->model;
    json_writer *json = report_part(report, "command");
    json_string(json, NULL, model->command);
    json_open(report_part(report, "outcome"), NULL, '{');
    json_integer_or_null(json, "exit_status", model->exit_status, !model->fatal_signal && model->exit_status >= 0);
    json_integer_or_null(json, "signal", model->fatal_signal, model->fatal_signal);
    json_close(json, '}');
    json_integer_or_null(report_part(report, "start_unix_ns"), NULL, model->wall_ns, model->wall_ns > 0);
    json_integer(report_part(report, "duration_ns"), NULL, model_length_ns(model));
    json_open(report_part(report, "events"), NULL, '{');
    for (size_t i = 0; i < (model_is_sampled(model) ? COUNTED_KINDS : COUNTED_SAMPLES); i++)
        json_integer(json, count_keys[i], counts->by_kind[i]);
    json_close(json, '}');
}

static void write_text_facts(struct report *report, const struct event_counts *counts)
{
    const struct model *model = report->model;
    g_autoptr(GString) text = g_string_new(model->command);
    report_fact(report, "Command", text);
    if (model->fatal_signal)
        g_string_printf(text, "killed by signal %d (%s)", model->fatal_signal, g_strsignal(model->fatal_signal));
    else if (model->exit_status >= 0)
        g_string_printf(text, "exit status %d", model->exit_status);
    report_fact(report, "Outcome", text);
    g_autoptr(GDateTime) start =
        model->wall_ns > 0 ? g_date_time_new_from_unix_local(model->wall_ns / 1000000000) : NULL;
    g_autofree char *date = start ? g_date_time_format(start, "%F %T %Z") : NULL;
    report_fact(report, "Started", g_string_assign(text, date ? date : ""));
    append_duration(text, (double)model_length_ns(model));
    report_fact(report, "Duration", text);
    for (size_t i = 0; i < COUNTED_KINDS; i++)
        if (counts->by_kind[i])
            g_string_append_printf(text, "%s%" G_GINT64_FORMAT " %.*s", text->len ? ", " : "", counts->by_kind[i],
                                   (int)strlen(count_keys[i]) - (counts->by_kind[i] == 1), count_keys[i]);
    g_strdelimit(g_string_append(text, text->len ? "" : "none")->str, "_", ' ');
    report_fact(report, "Events", text);
    const struct distribution *stalls = &report->selection->stalls;
    if (stalls->count) {
        g_string_printf(text, "%" G_GUINT64_FORMAT " to change chunks, ", stalls->count);
        append_duration(text, (double)stalls->sum_ns);
        append_duration(g_string_append(text, " in all, the median "), (double)distribution_percentile_ns(stalls, 0.5));
        append_duration(g_string_append(text, ", the longest "), (double)stalls->max_ns);
    }
    report_fact(report, "Stalls", text);
    report->parts++;
}

static guint rows_shown(const struct report *report, guint count)
{
    return is_json(report) ? count : MIN(count, ROWS_FOR_PEOPLE);
}

static void end_table(struct report *report, struct table *table, guint count)
{
    table_end(table);
    if (count > rows_shown(report, count))
        report_line(report, "and %u more, which --format json lists", count - ROWS_FOR_PEOPLE);
}

static const char *process_state_name(const struct process *process)
{
    static const char *const ends[] = { [PROCESS_UNKNOWN] = "unknown",
                                        [PROCESS_ABRUPT] = "ended abruptly",
                                        [PROCESS_EXITED] = "exited",
                                        [PROCESS_EXEC] = "replaced by exec" };
    return process->running           ? "running"
           : process->is_only_sampled ? "sampled"
           : process->finished        ? "finished"
                                      : ends[process->end];
}

static void write_processes(struct report *report)
{
    static const struct column columns[] = {
        { "name", "Process", 0 }, { "pid", "Pid", 0 },
        { "rank", NULL, 0 },      { NULL, "Rank", 1 },
        { "host", "Host", 3 },    { "state", "State", 0 },
        { "clock", "Clock", 0 },  { "ring_bytes", "Ring bytes", 2 },
        { "streams", NULL, 0 },   { "overhead_ns", "Cost of a scope", 4 },
        { "command", NULL, 0 },   { "exit_status", NULL, 0 },
        { "signal", NULL, 0 },    { "fatal_tid", NULL, 0 },
    };
    guint count = report->model->processes->len;
    struct table *table = report_table(report, "processes", columns, G_N_ELEMENTS(columns));
    for (uint32_t id = 0; id < rows_shown(report, count); id++) {
        const struct process *process = model_process(report->model, id);
        g_autofree char *rank = process->rank < 0 ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, process->rank);
        table_text(table, process->name);
        table_integer(table, process->pid);
        table_integer_or_null(table, process->rank, rank);
        table_text(table, rank);
        table_text(table, process->host);
        table_text(table, process_state_name(process));
        table_text(table, process->clock);
        table_integer(table, (int64_t)process->ring_bytes);
        table_integer(table, process->streams);
        if (process->overhead_around_ns > 0)
            table_duration(table, process->overhead_around_ns);
        else
            table_null(table);
        table_text(table, process->command);
        table_integer_or_null(table, process->exit_status, process->exit_status >= 0);
        table_integer_or_null(table, process->signal, process->signal);
        table_integer_or_null(table, process->fatal_tid, process->fatal_tid);
    }
    end_table(report, table, count);
    report_deaths(report);
}

static void write_threads(struct report *report, GArray *events)
{
    static const struct column columns[] = { THREAD_COLUMNS(0), { "events", "Events", 0 } };
    guint count = report->model->threads->len;
    g_array_set_size(events, count);
    struct table *table = report_table(report, "threads", columns, G_N_ELEMENTS(columns));
    for (uint32_t id = 0; id < rows_shown(report, count); id++) {
        table_thread(table, report->model, id);
        table_integer(table, g_array_index(events, int64_t, id));
    }
    end_table(report, table, count);
}

static void write_resources(struct report *report, const GArray *resources)
{
    static const struct column columns[] = {
        NAME_COLUMNS("Resource"), { "type", "Type", 1 }, { "nvtx_type", NULL, 0 }, { "id", "Id", 0 }
    };
    struct table *table = report_table(report, "resources", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows_shown(report, resources->len); i++) {
        const struct resource_name *resource = &g_array_index(resources, struct resource_name, i);
        g_autofree char *id = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", resource->id);
        table_name(table, report->model, resource->at.name);
        table_text(table, resource_type_name(resource->nvtx_type));
        table_integer(table, resource->nvtx_type);
        table_text(table, id);
    }
    end_table(report, table, resources->len);
}

bool info_write(FILE *out, struct selection *selection, const struct table_style *style, GError **error)
{
    g_autoptr(GArray) by_thread = g_array_new(false, true, sizeof(int64_t));
    g_autoptr(GArray) resources = g_array_new(false, false, sizeof(struct resource_name));
    struct event_counts counts = { .by_thread = by_thread, .resources = resources };
    struct visitor visitor = { .context = &counts,
                               .end = count_instance,
                               .mark = count_mark,
                               .counter = count_counter,
                               .span = count_span,
                               .lock = count_lock,
                               .sample = count_sample,
                               .resource = keep_resource,
                               .ignores_attributes = true,
                               .reads_from_start = true };
    struct visitor of_flows = { .context = &counts, .flow = count_flow, .reads_from_start = true };
    if (!walk(selection, &visitor, error) || (selection->has_flows && !walk(selection, &of_flows, error)))
        return false;
    struct report_options options = { .style = *style };
    struct report report = {
        .out = out, .selection = selection, .model = trace_model(selection->trace), .options = &options
    };
    (is_json(&report) ? write_json_facts : write_text_facts)(&report, &counts);
    if (is_json(&report) || report.model->processes->len)
        write_processes(&report);
    if (is_json(&report) || report.model->threads->len)
        write_threads(&report, by_thread);
    if (is_json(&report) || resources->len)
        write_resources(&report, resources);
    if (is_json(&report))
        report_trigger_json(&report);
    report_end(&report);
    return true;
}
