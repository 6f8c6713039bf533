/* lapse view: a trace as one page for a browser. */
#include "tool/cli/command.h"
#include "tool/output/file.h"
#include "tool/output/page/page.h"
#include "tool/output/text.h"

#include <string.h>

static const struct flag flags[] = {
    { "output", 'o', "PAGE", NULL, "write the page here, and open no browser; - is standard output" },
    { "max-size", 0, "SIZE", NULL, "keep the page within this size, from 1MiB to 256MiB (default 30MiB)" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse view", "write trace.html from trace.lapse, and open it" },
    { "lapse view run.lapse -o run.html --max-size 5MiB", "write a page that is small enough to send" },
    { "lapse view run.lapse --from 12s --to 13s", "look at one second of a long run, in full detail" },
    { 0 },
};

/* This call, less its window and its output. */
static void append_command(GString *out, const struct call *call, const char *const *paths, size_t count)
{
    g_string_append(out, "lapse view");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = path_as_operand(paths[i]);
        g_string_append_printf(out, " %s", path);
    }
    call_append_filters(call, false, out);
}

/* In the working folder, after the first trace. A window gets a page of its own, and leaves the whole one alone. */
static char *default_output(const struct call *call, const char *trace)
{
    g_autofree char *stem = g_path_get_basename(trace);
    static const char *const endings[] = { ".gz", ".json", ".lapse" };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(stem, endings[i]))
            stem[strlen(stem) - strlen(endings[i])] = '\0';
    bool is_window = call_has(call, "from") || call_has(call, "to") || call_has(call, "last");
    return g_strconcat(stem[strspn(stem, "-./")] ? stem : "trace", is_window ? "-window" : "", ".html", NULL);
}

/* $BROWSER, or else the desktop's own choice if there is a desktop. It is left to run. */
static void open_browser(const char *page)
{
    const char *browser = g_getenv("BROWSER");
    bool is_chosen = browser && *browser;
    if (!is_chosen && !g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
        return;
    g_autofree char *path = g_canonicalize_filename(page, NULL);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *command = g_strconcat(is_chosen ? browser : "xdg-open", " ", quoted, NULL);
    g_auto(GStrv) arguments = NULL;
    g_autoptr(GError) error = NULL;
    GSpawnFlags quietly = G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_shell_parse_argv(command, NULL, &arguments, &error) ||
        !g_spawn_async(NULL, arguments, NULL, quietly, NULL, NULL, NULL, &error))
        complain("no browser could be started: %s.\nOpen %s yourself, or set BROWSER.", error->message, page);
}

static bool read_size(const struct call *call, size_t *most_bytes)
{
    uint64_t bytes = PAGE_DEFAULT_BYTES;
    if (!call_size(call, "max-size", &bytes))
        return false;
    *most_bytes = (size_t)bytes;
    if (bytes >= PAGE_LEAST_BYTES && bytes <= PAGE_MOST_BYTES)
        return true;
    complain("--max-size %s is out of range. Give a size from 1MiB to 256MiB.", call_value(call, "max-size", ""));
    return false;
}

static bool write_file(struct page *page, struct selection *selection, const char *path, const char *const *traces,
                       size_t count, GError **error)
{
    struct output_file *file = output_file_create(path, traces, count, error);
    if (!file)
        return false;
    if (page_write(page, selection, output_file_stream(file), error))
        return output_file_commit(file, error);
    output_file_discard(file);
    return false;
}

static int run_view(const struct call *call)
{
    size_t count;
    const char *const *traces = call_operands(call, &count);
    default_traces(&traces, &count);
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(GString) filters = g_string_new(NULL);
    append_command(command, call, traces, count);
    call_append_filters(call, true, filters);
    struct page page = {
        .script = viewer_script, .style = viewer_style, .command = command->str, .filters = filters->str
    };
    if (g_str_has_suffix(call_value(call, "output", ""), ".lapse"))
        return complain("-o names the page to write, and would replace a trace.\nGive a name that ends in .html.");
    struct selection selection;
    if (!read_size(call, &page.most_bytes) || !selection_open(&selection, call, traces, count))
        return EXIT_UNUSABLE;

    g_autofree char *fallback = default_output(call, traces[0]);
    const char *path = call_value(call, "output", fallback);
    GError *error = NULL;
    bool is_written = write_file(&page, &selection, path, traces, count, &error);
    selection_close(&selection);
    if (!is_written)
        return complain_of(error);
    if (page.is_thinned)
        complain("not every event fits in the page's timeline; its tables and flame graph count them all.\n"
                 "For more detail, choose a window with --from and --to, or raise --max-size.");
    if (!call_has(call, "output")) {
        complain("wrote %s", path);
        open_browser(path);
    }
    return EXIT_OK;
}

const struct command view_command = {
    .name = "view",
    .summary = "write one page for a browser, with a timeline and a flame graph",
    .operands = "[TRACE...]",
    .description = "Writes one HTML page that opens from disk, with no server or network: a table of scopes, a "
                   "timeline and a flame graph. Without -o, the page is named after the trace, goes in the working "
                   "folder, and is opened in a browser if there is one.",
    .flags = flags,
    .examples = examples,
    .takes_filters = true,
    .run = run_view,
};
