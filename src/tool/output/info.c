/* Counts what a trace holds, and says who recorded it. */
#include "tool/output/info.h"

#include "tool/analyze/distribution.h"
#include "tool/output/labels.h"
#include "tool/output/report.h"
#include "tool/output/text.h"

#include <string.h>

/* The first four are those of `enum instance_kind`. */
enum tally { TALLY_MARKS = INSTANCE_INTERVAL + 1, TALLY_COUNTERS, TALLY_SPANS, TALLY_LOCKS, TALLIES };
enum { MOST_RESOURCES = 10000, ROWS_FOR_PEOPLE = 32 };

struct census {
    uint64_t tallies[TALLIES];
    GArray *by_thread; /* of int64_t */
    GArray *resources; /* of struct resource_name, with no pointers */
    uint64_t stalls;
    int64_t stalled_ns;
    int64_t longest_stall_ns;
};

static void count(struct census *census, unsigned tally, uint32_t thread)
{
    if (thread >= census->by_thread->len)
        g_array_set_size(census->by_thread, thread + 1);
    g_array_index(census->by_thread, int64_t, thread)++;
    census->tallies[tally]++;
}

static void count_instance(void *census, struct instance *instance)
{
    if (!(instance->flags & INSTANCE_LOST))
        count(census, instance->kind, instance->thread);
}

static void count_mark(void *census, const struct point *mark)
{
    count(census, TALLY_MARKS, mark->thread);
}

static void count_counter(void *census, const struct counter_sample *sample)
{
    if (!sample->is_restated)
        count(census, TALLY_COUNTERS, sample->at.thread);
}

static void count_span(void *census, const struct span_life *span)
{
    count(census, TALLY_SPANS, span->created.thread);
}

static void count_lock(void *census, const struct lock_time *lock)
{
    if (lock->phase == LOCK_HOLD)
        count(census, TALLY_LOCKS, lock->start.thread);
}

static void keep_resource(void *context, const struct resource_name *resource)
{
    struct census *census = context;
    if (!resource->released && census->resources->len < MOST_RESOURCES)
        g_array_append_val(census->resources, *resource);
}

static void count_stall(void *context, G_GNUC_UNUSED uint32_t thread, int64_t start_ns, int64_t end_ns)
{
    struct census *census = context;
    census->stalls++;
    census->stalled_ns = add_durations(census->stalled_ns, end_ns - start_ns);
    census->longest_stall_ns = MAX(census->longest_stall_ns, end_ns - start_ns);
}

static bool is_json(const struct report *report)
{
    return report->options->style.format == TABLE_JSON;
}

/* A key and a value for programs, or a line for people unless `text` is empty. Empties both strings. */
static void write_fact(struct report *report, const char *key, GString *json, const char *title, GString *text)
{
    if (is_json(report)) {
        report_part(report, key);
        fputs(json->str, report->out);
    } else if (text->len) {
        report_note(report, "%-9s %s", title, text->str);
        report->parts++;
    }
    g_string_truncate(json, 0);
    g_string_truncate(text, 0);
}

static void describe_outcome(const struct model *model, GString *json, GString *text)
{
    if (model->fatal_signal) {
        g_string_printf(json, "{\"exit_status\": null, \"signal\": %d}", model->fatal_signal);
        g_string_printf(text, "killed by signal %d (%s)", model->fatal_signal, g_strsignal(model->fatal_signal));
    } else if (model->exit_status >= 0) {
        g_string_printf(json, "{\"exit_status\": %d, \"signal\": null}", model->exit_status);
        g_string_printf(text, "exit status %d", model->exit_status);
    } else {
        g_string_assign(json, "{\"exit_status\": null, \"signal\": null}");
    }
}

static void describe_start(const struct model *model, GString *json, GString *text)
{
    g_autoptr(GDateTime) start =
        model->wall_ns > 0 ? g_date_time_new_from_unix_local(model->wall_ns / 1000000000) : NULL;
    g_autofree char *date = start ? g_date_time_format(start, "%F %T %Z") : NULL;
    g_string_assign(text, date ? date : "");
    if (date)
        append_integer(json, model->wall_ns);
    else
        g_string_assign(json, "null");
}

static void describe_tallies(const struct census *census, GString *json, GString *text)
{
    static const char *const keys[TALLIES] = { "scopes", "turns",           "ranges", "intervals",
                                               "marks",  "counter_samples", "spans",  "lock_acquisitions" };
    for (size_t i = 0; i < TALLIES; i++) {
        g_string_append_printf(json, "%s\"%s\": %" G_GUINT64_FORMAT, i ? ", " : "{", keys[i], census->tallies[i]);
        if (!census->tallies[i])
            continue;
        int letters = (int)strlen(keys[i]) - (census->tallies[i] == 1);
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT " %.*s", text->len ? ", " : "", census->tallies[i], letters,
                               keys[i]);
    }
    g_string_append_c(json, '}');
    g_strdelimit(g_string_append(text, text->len ? "" : "none")->str, "_", ' ');
}

static void describe_stalls(const struct census *census, GString *json, GString *text)
{
    g_string_printf(json,
                    "{\"count\": %" G_GUINT64_FORMAT ", \"total_ns\": %" G_GINT64_FORMAT
                    ", \"max_ns\": %" G_GINT64_FORMAT "}",
                    census->stalls, census->stalled_ns, census->longest_stall_ns);
    if (!census->stalls)
        return;
    g_string_printf(text, "%" G_GUINT64_FORMAT " to change chunks, ", census->stalls);
    append_duration(text, (double)census->stalled_ns);
    append_duration(g_string_append(text, " in all, the longest "), (double)census->longest_stall_ns);
}

static void write_facts(struct report *report, const struct census *census)
{
    const struct model *model = report->model;
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(model->command);
    append_json_string(json, model->command);
    write_fact(report, "command", json, "Command", text);
    describe_outcome(model, json, text);
    write_fact(report, "outcome", json, "Outcome", text);
    describe_start(model, json, text);
    write_fact(report, "start_unix_ns", json, "Started", text);
    append_integer(json, model_length_ns(model));
    append_duration(text, (double)model_length_ns(model));
    write_fact(report, "duration_ns", json, "Duration", text);
    describe_tallies(census, json, text);
    write_fact(report, "events", json, "Events", text);
    describe_stalls(census, json, text);
    write_fact(report, "stalls", json, "Stalls", text);
}

static guint rows_shown(const struct report *report, guint count)
{
    return is_json(report) ? count : MIN(count, ROWS_FOR_PEOPLE);
}

static void end_table(struct report *report, struct table *table, guint count)
{
    table_end(table);
    if (count > rows_shown(report, count))
        report_note(report, "and %u more, which --format json lists", count - ROWS_FOR_PEOPLE);
}

static void write_processes(struct report *report)
{
    static const struct column columns[] = {
        { "name", "Process", 0 }, { "pid", "Pid", 0 },
        { "rank", NULL, 0 },      { NULL, "Rank", 1 },
        { "host", "Host", 3 },    { "state", "State", 0 },
        { "clock", "Clock", 0 },  { "ring_bytes", "Ring bytes", 2 },
        { "streams", NULL, 0 },   { "overhead_ns", "Cost of a scope", 4 },
        { "command", NULL, 0 },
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
        table_text(table, process->running ? "running" : process->finished ? "finished" : "ended abruptly");
        table_text(table, process->clock);
        table_integer(table, (int64_t)process->ring_bytes);
        table_integer(table, process->streams);
        if (process->overhead_around_ns > 0)
            table_duration(table, process->overhead_around_ns);
        else
            table_null(table);
        table_text(table, process->command);
    }
    end_table(report, table, count);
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
    struct census census = { .by_thread = by_thread, .resources = resources };
    struct visitor visitor = { .context = &census,
                               .end = count_instance,
                               .mark = count_mark,
                               .counter = count_counter,
                               .span = count_span,
                               .lock = count_lock,
                               .resource = keep_resource,
                               .stall = count_stall,
                               .ignores_attributes = true,
                               .reads_from_start = true };
    if (!walk(selection, &visitor, error))
        return false;
    struct report_options options = { .style = *style };
    struct report report = {
        .out = out, .selection = selection, .model = trace_model(selection->trace), .options = &options
    };
    write_facts(&report, &census);
    if (is_json(&report) || report.model->processes->len)
        write_processes(&report);
    if (is_json(&report) || report.model->threads->len)
        write_threads(&report, by_thread);
    if (is_json(&report) || resources->len)
        write_resources(&report, resources);
    report_end(&report);
    return true;
}
