/* lapse export: a trace in another format, or packed, merged or cut. */
#include "tool/output/export/export.h"
#include "tool/cli/command.h"
#include "tool/output/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define FORMATS "chrome|perfetto|folded|pprof|csv|sqlite|lapse"

static const struct format {
    const char *name;
    const char *endings[3];
    bool is_text;
    bool has_samples;
    bool (*write)(struct export *export, GError **error);
} formats[] = {
    { "chrome", { ".json" }, true, false, export_chrome },
    { "perfetto", { ".pftrace", ".perfetto-trace" }, false, true, export_perfetto },
    { "folded", { ".folded" }, true, true, export_folded },
    { "pprof", { ".pprof", ".pb" }, false, true, export_pprof },
    { "csv", { ".csv" }, true, false, export_csv },
    { "sqlite", { ".sqlite", ".db" }, false, true, export_sqlite },
    { "lapse", { ".lapse" }, false, true, export_lapse },
};

static const struct format table_as_csv = { "csv", { NULL }, true, true, export_csv_table };

static const struct flag flags[] = {
    { "format", 0, "FORMAT", FORMATS, "what to write (default: what the file's ending says)" },
    { "output", 'o', "FILE", NULL,
      "where to write it; a name that ends in .gz is compressed (default: standard output)" },
    { "table", 0, "TABLE", NULL, "csv: write this table of lapse sql, in place of a row for each event" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse export -o trace.json.gz", "write Trace Event JSON, for Perfetto or chrome://tracing" },
    { "lapse export run.lapse --format folded | flamegraph.pl > run.svg", "draw a flame graph with another tool" },
    { "lapse export server.lapse -o now.lapse", "take a snapshot of a trace that is still being written" },
    { "lapse export a.lapse b.lapse --from 2s --to 3s -o second.lapse", "merge two traces, and keep one second" },
    { 0 },
};

static const struct format *choose_format(const char *name, const char *path)
{
    g_autofree char *stem = g_strndup(path, strlen(path) - (g_str_has_suffix(path, ".gz") ? strlen(".gz") : 0));
    for (const struct format *format = formats; format < formats + G_N_ELEMENTS(formats); format++)
        for (const char *const *ending = format->endings; *ending; ending++)
            if (name ? g_str_equal(name, format->name) : g_str_has_suffix(stem, *ending))
                return format;
    return NULL;
}

static bool write_compressed(const struct format *format, struct export *export, const char *path, GError **error)
{
    export->out = gzip_stream(export->out);
    bool is_written = !export->out || format->write(export, error);
    bool has_failed = !export->out || ferror(export->out);
    has_failed |= export->out && fclose(export->out);
    if (is_written && has_failed)
        g_set_error(error, TRACE_ERROR, 0, "cannot write %s: %s. Choose another output with -o.", path,
                    g_strerror(errno));
    return is_written && !has_failed;
}

static bool write_file(const struct format *format, struct export *export, const char *path, const char *const *inputs,
                       size_t count, GError **error)
{
    struct output_file *file = output_file_create(path, inputs, count, error);
    if (!file)
        return false;
    export->out = output_file_stream(file);
    if (g_str_has_suffix(path, ".gz") ? write_compressed(format, export, path, error) : format->write(export, error))
        return output_file_commit(file, error);
    output_file_discard(file);
    return false;
}

static int run_export(const struct call *call)
{
    const char *path = call_value(call, "output", "-");
    const struct format *format = choose_format(call_value(call, "format", NULL), path);
    if (!format)
        return complain("export needs to know what to write.\nGive --format " FORMATS
                        ", or -o with a name such as trace.json.");
    const char *table = call_value(call, "table", NULL);
    if (table && format->write != export_csv)
        return complain("--table does not go with the %s format. It is for --format csv.", format->name);
    format = table ? &table_as_csv : format;
    if (!format->is_text && g_str_equal(path, "-") && isatty(STDOUT_FILENO))
        return complain("the %s format is not text, so it can't go to a terminal.\nName a file with -o.", format->name);
    if (format->write == export_lapse && g_str_has_suffix(path, ".gz"))
        return complain("a packed trace is compressed already, and Lapse would not read %s.\nLeave out the .gz.", path);
    size_t count;
    const char *const *inputs = call_operands(call, &count);
    default_traces(&inputs, &count);
    struct selection selection;
    if (!selection_open(&selection, call, inputs, count))
        return EXIT_UNUSABLE;
    struct export export = { .selection = &selection, .table = table };
    GError *error = NULL;
    bool is_written = write_file(format, &export, path, inputs, count, &error);
    /* Packing copies blocks without decoding them. Walk the trace, to warn of its problems. */
    if (is_written && !selection.is_walked)
        is_written = walk(&selection, &(struct visitor){ .ignores_attributes = true }, &error);
    const struct model *model = trace_model(selection.trace);
    if (is_written && !format->has_samples && model_is_sampled(model) && !model->labels->len)
        complain("the trace holds only samples, and the %s format has none.\nUse perfetto, pprof, folded or sqlite.",
                 format->name);
    selection_close(&selection);
    if (is_written && export.left_out)
        complain("%" G_GUINT64_FORMAT " span lives, lock times and records from a later release were left out: a "
                 "filtered trace keeps only the spans' turns.\n"
                 "To keep them, export with no filter.",
                 export.left_out);
    return is_written ? EXIT_OK : complain_of(error);
}

const struct command export_command = {
    .name = "export",
    .summary = "convert for another tool, or pack, merge or cut traces",
    .operands = "[TRACE...]",
    .description =
        "Writes one trace, or several as one, in another format. The output appears whole or not at all, and "
        "never takes the place of an input. The default trace is trace.lapse.",
    .flags = flags,
    .examples = examples,
    .takes_filters = true,
    .run = run_export,
};
