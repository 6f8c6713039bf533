/* Puts a page together, and shares out its size.
 *
 * The first pass gives the tables, which count every event. Each has a share of the page that it may not pass, and the
 * timeline, in the second pass, has all that they leave. viewer/src/data.ts describes the result. */
#include "tool/output/page/page.h"

#include "tool/output/page/flames.h"
#include "tool/output/page/list.h"
#include "tool/output/page/tables.h"
#include "tool/output/page/timeline.h"

#include <string.h>

enum {
    SLOWEST_PER_NAME = 10,
    MARKUP_BYTES = 4096, /* more than the HTML and the keys take */
    MAX_TITLE_BYTES = 1024,
    MAX_NAME_BYTES = 256,
    /* Each share is the page's size divided by this. */
    DICTIONARY_SHARE = 4,
    TABLES_SHARE = 4,
    FLAMES_SHARE = 10,
    THREADS_SHARE = 12,
    COMMAND_SHARE = 256,
};

/* From the start of the trace, or of the window, to its last sign of life. */
static int64_t duration_ns(const struct model *model, const struct filter *filter)
{
    int64_t from_ns = MAX(filter->from_ns, 0);
    return MAX(MIN(model_length_ns(model), filter->to_ns), from_ns) - from_ns;
}

static void write_problems(json_writer *json, const struct model *model)
{
    struct bounded_list list = list_open(json, "problems", SIZE_MAX);
    for (int problem = 0; problem < PROBLEM_KINDS; problem++) {
        if (!model->problems[problem])
            continue;
        WRITE_NUMBERS(list_open_item(&list), (int64_t)model->problems[problem]);
        json_string(json, NULL, problem_message(problem));
        list_close_item(&list);
    }
    json_close(json, ']');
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
        WRITE_NUMBERS(json, thread->process, thread->tid, thread->is_main);
        list_close_item(&threads);
    }
    json_close(json, ']');
    return threads.count;
}

static void write_run(json_writer *json, const struct page *page, const struct selection *selection)
{
    const struct model *model = trace_model(selection->trace);
    const char *title = *model->command || !selection->title ? model->command : selection->title;
    write_bounded_string(json, "title", title, MAX_TITLE_BYTES);
    write_bounded_string(json, "command", page->command, page->most_bytes / COMMAND_SHARE);
    write_bounded_string(json, "filters", page->filters, MAX_TITLE_BYTES);
    write_bounded_string(json, "signal", model->fatal_signal ? g_strsignal(model->fatal_signal) : "", MAX_TITLE_BYTES);
    json_integer(json, "exit_status", model->exit_status);
    json_integer(json, "wall_ms", model->wall_ns / 1000000);
    json_integer(json, "duration_ns", duration_ns(model, &selection->filter));
    json_integer(json, "thread_count", model->threads->len);
    write_problems(json, model);
}

/* A source for a content security policy that allows this text alone. */
static char *hash_source(const char *text)
{
    uint8_t digest[32];
    gsize bytes = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &bytes);
    g_autofree char *base64 = g_base64_encode(digest, bytes);
    return g_strdup_printf("'sha256-%s'", base64);
}

static void write_html(const struct page *page, const GString *profile, const struct timeline *timeline, FILE *out)
{
    g_autofree char *script_source = hash_source(page->script);
    g_autofree char *style_source = hash_source(page->style);
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src %s; style-src %s; "
            "base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"Lapse " LAPSE_RELEASE "\">\n"
            "<title>Lapse</title>\n<style>%s</style>\n<body>\n"
            "<noscript>This page needs JavaScript. `lapse report` gives its figures as text.</noscript>\n"
            "<script id=\"profile\" type=\"application/json\">%s</script>\n"
            "<script id=\"pieces\" type=\"application/octet-stream\">",
            script_source, style_source, page->style, profile->str);
    timeline_write(timeline, out);
    fprintf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", page->script);
}

bool page_write(struct page *page, struct selection *selection, FILE *out, GError **error)
{
    struct overview *overview = overview_of(selection, SLOWEST_PER_NAME, error);
    if (!overview)
        return false;
    const struct model *model = trace_model(selection->trace);
    size_t data_bytes = page->most_bytes - strlen(page->script) - strlen(page->style) - MARKUP_BYTES;
    struct timeline_options options = { .slowest = overview->slowest,
                                        .dictionary_bytes = data_bytes / DICTIONARY_SHARE };
    options.dictionary = dictionary_new(model, options.dictionary_bytes);

    g_autoptr(json_writer) profile = json_new(JSON_IN_HTML);
    json_open(profile, NULL, '{');
    write_run(profile, page, selection);
    options.threads = write_threads(profile, model, data_bytes / THREADS_SHARE);
    write_tables(profile, model, overview, options.dictionary, data_bytes / TABLES_SHARE);
    write_flames(profile, overview->tree, options.dictionary, data_bytes / FLAMES_SHARE);
    options.allowance_bytes = data_bytes - profile->text->len;

    struct timeline *timeline = timeline_of(selection, &options, error);
    if (timeline) {
        timeline_append(timeline, profile);
        dictionary_append(options.dictionary, profile);
        json_close(profile, '}');
        write_html(page, profile->text, timeline, out);
        page->is_thinned = timeline_is_thinned(timeline);
        timeline_free(timeline);
    }
    dictionary_free(options.dictionary);
    overview_free(overview);
    return timeline;
}
