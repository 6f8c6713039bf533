/* Puts a page together, and shares out its size.
 *
 * The first passes give the tables, which count every event. Each has a share of the page that it may not pass, and the
 * timeline, in the last pass, has all that they leave. viewer/src/data.ts describes the result. */
#include "tool/output/page/page.h"

#include "tool/output/page/calls.h"
#include "tool/output/page/flames.h"
#include "tool/output/page/list.h"
#include "tool/output/page/samples.h"
#include "tool/output/page/tables.h"
#include "tool/output/report.h"

#include <stdlib.h>

enum {
    MOST_EXPLAINED_CALLS = 2000,
    MAX_CAVEAT_BYTES = 4096,
    MAX_TITLE_BYTES = 1024,
    MAX_NAME_BYTES = 256,
    /* Each share is the page's size divided by this. */
    DICTIONARY_SHARE = 4,
    TABLES_SHARE = 4,
    FLAMES_SHARE = 10,
    THREADS_SHARE = 12,
    SAMPLES_SHARE = 14,
    CHARTS_SHARE = 16,
    SLOW_CALLS_SHARE = 32,
    UNENDED_SHARE = 64,
    COMMAND_SHARE = 256,
};

/* From the start of the trace, or of the window, to its last sign of life. */
static int64_t duration_ns(const struct model *model, const struct filter *filter)
{
    int64_t from_ns = MAX(filter->from_ns, 0);
    return MAX(MIN(model_length_ns(model), filter->to_ns), from_ns) - from_ns;
}

/* Lists as many processes and threads as fit, by the model's own ids. Returns how many threads that is. */
static uint32_t write_threads(json_writer *json, const struct model *model, size_t allowance_bytes)
{
    struct bounded_list processes = list_open(json, "processes", allowance_bytes / 3);
    while (processes.limit_bytes && processes.count < model->processes->len) {
        const struct process *process = model_process(model, processes.count);
        write_bounded_string(list_open_item(&processes), NULL, process->name, MAX_NAME_BYTES);
        write_bounded_string(json, NULL, process->host, MAX_NAME_BYTES);
        bool is_unfinished = !process->finished && (process->running || process->end == PROCESS_ABRUPT);
        WRITE_NUMBERS(json, process->pid, process->rank, !is_unfinished, process->running);
        list_close_item(&processes);
    }
    json_close(json, ']');
    struct bounded_list threads = list_open(json, "threads", allowance_bytes / 3 * 2);
    while (threads.limit_bytes && threads.count < model->threads->len) {
        const struct thread *thread = model_thread(model, threads.count);
        if (thread->process >= processes.count)
            break;
        write_bounded_string(list_open_item(&threads), NULL, thread->name, MAX_NAME_BYTES);
        bool has_crashed = thread->tid && thread->tid == model_process(model, thread->process)->fatal_tid;
        WRITE_NUMBERS(json, thread->process, thread->tid, thread->is_main, has_crashed);
        list_close_item(&threads);
    }
    json_close(json, ']');
    return threads.count;
}

/* The lines with which a report would end. */
static void write_caveats(json_writer *json, struct selection *selection)
{
    char *text = NULL;
    size_t bytes;
    struct report report = { open_memstream(&text, &bytes), selection, trace_model(selection->trace),
                             &(struct report_options){ .style.format = TABLE_TEXT }, .view = &summary_view };
    if (report.out) {
        report_deaths(&report);
        report_end(&report);
        fclose(report.out);
    }
    /* A flag that they suggest is one of that command's. */
    g_autoptr(GString) lines = g_string_new(text);
    free(text);
    g_string_replace(lines, "\n--", "\nlapse report --", 0);
    write_bounded_string(json, "caveats", lines->str, MAX_CAVEAT_BYTES);
}

static void write_run(json_writer *json, const struct page *page, struct selection *selection)
{
    const struct model *model = trace_model(selection->trace);
    const char *title = *model->command || !selection->title ? model->command : selection->title;
    write_bounded_string(json, "title", title, MAX_TITLE_BYTES);
    write_bounded_string(json, "command", page->command, page->most_bytes / COMMAND_SHARE);
    write_bounded_string(json, "filters", page->filters, MAX_TITLE_BYTES);
    json_integer(json, "signal", model->fatal_signal);
    json_string(json, "signal_name", model->fatal_signal ? g_strsignal(model->fatal_signal) : "");
    json_integer(json, "exit_status", model->exit_status);
    json_integer(json, "wall_ms", model->wall_ns / 1000000);
    json_integer(json, "duration_ns", duration_ns(model, &selection->filter));
    json_integer(json, "thread_count", model->threads->len);
    write_problems(json, model);
    write_caveats(json, selection);
}

/* Only tree_of() places samples, so a sampled trace takes one more pass. */
static bool write_graphs(json_writer *json, struct selection *selection, const struct timeline_options *options,
                         size_t data_bytes, GError **error)
{
    struct tree *sampled = NULL;
    struct tree_options shape = { .has_intervals = true, .has_ranges = true, .has_samples = true };
    if (selection_has_samples(selection) && !(sampled = tree_of(selection, &shape, error)))
        return false;
    write_flames(json, options->overview->tree, sampled, options->dictionary, data_bytes / FLAMES_SHARE);
    tree_free(sampled);
    return write_samples(json, selection, options->dictionary, data_bytes / SAMPLES_SHARE, error);
}

bool page_write(struct page *page, struct selection *selection, FILE *out, GError **error)
{
    size_t data_bytes = page_data_bytes(page);
    struct overview *overview =
        overview_of(selection, MIN(data_bytes / SLOW_CALLS_SHARE / SLOW_CALL_BYTES, MOST_EXPLAINED_CALLS), error);
    if (!overview)
        return false;
    const struct model *model = trace_model(selection->trace);
    struct timeline_options options = { .overview = overview, .dictionary_bytes = data_bytes / DICTIONARY_SHARE };
    options.dictionary = dictionary_new(model, options.dictionary_bytes);

    g_autoptr(json_writer) profile = json_new(JSON_IN_HTML);
    json_open(profile, NULL, '{');
    write_run(profile, page, selection);
    json_boolean(profile, "has_usage", overview->has_usage);
    options.threads = write_threads(profile, model, data_bytes / THREADS_SHARE);
    uint32_t detailed = write_tables(profile, overview, options.dictionary, data_bytes / TABLES_SHARE);
    write_slow_calls(profile, model, overview, options.dictionary, data_bytes / SLOW_CALLS_SHARE);
    write_unended(profile, overview, options.dictionary, data_bytes / UNENDED_SHARE);
    options.charts = duration_charts_new(overview, detailed, data_bytes / CHARTS_SHARE);

    struct timeline *timeline = NULL;
    if (write_graphs(profile, selection, &options, data_bytes, error)) {
        options.allowance_bytes = data_bytes - profile->text->len - duration_charts_bytes(options.charts);
        timeline = timeline_of(selection, &options, error);
    }
    if (timeline) {
        timeline_append(timeline, profile);
        duration_charts_append(options.charts, profile);
        dictionary_append(options.dictionary, profile);
        json_close(profile, '}');
        page_write_html(page, profile->text, timeline, out);
        page->is_thinned = timeline_is_thinned(timeline);
        timeline_free(timeline);
    }
    duration_charts_free(options.charts);
    dictionary_free(options.dictionary);
    overview_free(overview);
    return timeline;
}
