/* Puts a page together, and shares out its size.
 *
 * The first pass gives the tables, which count every event. Each has a share of the page that it may not pass, and the
 * timeline, in the second pass, has all that they leave. viewer/src/data.ts describes the result. */
#include "tool/output/page/page.h"

#include "tool/output/page/flames.h"
#include "tool/output/page/json.h"
#include "tool/output/page/places.h"
#include "tool/output/page/tables.h"
#include "tool/output/page/timeline.h"

#include <string.h>

enum {
    SLOWEST_PER_NAME = 10,
    MARKUP_BYTES = 4096, /* more than the HTML and the keys take */
    MAX_TITLE_BYTES = 1024,
    /* Each share is the page's size divided by this. */
    DICTIONARY_SHARE = 4,
    TABLES_SHARE = 4,
    FLAMES_SHARE = 10,
    PLACES_SHARE = 12,
    COMMAND_SHARE = 256,
};

/* From the start of the trace, or of the window, to its last sign of life. */
static int64_t duration_ns(const struct model *model, const struct filter *filter)
{
    int64_t end_ns = model->end_ns;
    for (uint32_t process = 0; process < model->processes->len; process++)
        end_ns = MAX(end_ns, model_process(model, process)->last_ns);
    int64_t from_ns = MAX(filter->from_ns, 0);
    return MAX(MIN(end_ns, filter->to_ns), from_ns) - from_ns;
}

static void append_problems(GString *out, const struct model *model)
{
    struct json_list list = json_list_new(SIZE_MAX);
    for (int problem = 0; problem < PROBLEM_KINDS; problem++) {
        if (!model->problems[problem])
            continue;
        GString *item = json_list_open(&list);
        g_string_append_printf(item, "%" G_GUINT64_FORMAT ",", model->problems[problem]);
        append_page_string(item, problem_message(problem), MAX_TITLE_BYTES);
        json_list_close(&list);
    }
    append_json_list(out, "problems", &list);
    json_list_clear(&list);
}

static void append_run(GString *out, const struct page *page, const struct selection *selection)
{
    const struct model *model = trace_model(selection->trace);
    const char *title = *model->command || !selection->title ? model->command : selection->title;
    append_text_member(out, "title", title, MAX_TITLE_BYTES);
    append_text_member(out, "command", page->command, page->most_bytes / COMMAND_SHARE);
    append_text_member(out, "filters", page->filters, MAX_TITLE_BYTES);
    append_text_member(out, "signal", model->fatal_signal ? g_strsignal(model->fatal_signal) : "", MAX_TITLE_BYTES);
    append_member(out, "exit_status", model->exit_status);
    append_member(out, "wall_ms", model->wall_ns / 1000000);
    append_member(out, "duration_ns", duration_ns(model, &selection->filter));
    append_member(out, "thread_count", model->threads->len);
    append_problems(out, model);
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
    struct survey *survey = survey_of(selection, SLOWEST_PER_NAME, error);
    if (!survey)
        return false;
    const struct model *model = trace_model(selection->trace);
    size_t data_bytes = page->most_bytes - strlen(page->script) - strlen(page->style) - MARKUP_BYTES;
    struct timeline_options options = { .slowest = survey->slowest, .dictionary_bytes = data_bytes / DICTIONARY_SHARE };
    options.dictionary = dictionary_new(model, options.dictionary_bytes);

    g_autoptr(GString) profile = g_string_new("{");
    append_run(profile, page, selection);
    options.threads = append_places(profile, model, data_bytes / PLACES_SHARE);
    append_tables(profile, model, survey, options.dictionary, data_bytes / TABLES_SHARE);
    append_flames(profile, survey->tree, options.dictionary, data_bytes / FLAMES_SHARE);
    options.allowance_bytes = data_bytes - profile->len;

    struct timeline *timeline = timeline_of(selection, &options, error);
    if (timeline) {
        timeline_append(timeline, profile);
        dictionary_append(options.dictionary, profile);
        profile->str[profile->len - 1] = '}';
        write_html(page, profile, timeline, out);
        page->is_thinned = timeline_is_thinned(timeline);
        timeline_free(timeline);
    }
    dictionary_free(options.dictionary);
    survey_free(survey);
    return timeline;
}
