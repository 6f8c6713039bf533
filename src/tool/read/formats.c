/* Each format is known by one sign. The first row that fits wins. */
#include "tool/read/formats.h"

#include <stdbool.h>
#include <string.h>

enum sign {
    STARTS_WITH,
    HAS_LINE, /* that starts so, within the first few */
    IS_TAR,
    PATH_ENDS_WITH, /* for protobuf messages, which have no mark of their own */
    HAS_JSON_KEY,
};

#define SAMPLES "Lapse reads timed events, and this holds none. "
#define OPENUSD_REPORT       \
    "OpenUSD's text report", \
        "It holds sums, and no events. Have TraceReporter::ReportChromeTracing() write JSON instead."
#define TRACY "a Tracy capture", "Open it in Tracy, or get its zones as a table with `tracy-csvexport --unwrap`."
#define PPROF "a pprof profile", SAMPLES "Open it with `pprof`."
#define UTF_16 "UTF-16 text", "A JSON trace is UTF-8. Convert it with: iconv -f UTF-16 -t UTF-8"
#define OWN_OUTPUT "Give the trace that it was made from."

static const struct {
    enum sign sign;
    const char *text;
    struct unread_format format;
} formats[] = {
    { STARTS_WITH, "\xFF\xFE", { UTF_16 } },
    { STARTS_WITH, "\xFE\xFF", { UTF_16 } },
    { STARTS_WITH, "PK\3\4", { "a zip archive", "Unpack it, and give the traces that are in it." } },
    { IS_TAR, "ustar", { "a tar archive", "Unpack it, and give the traces that are in it." } },
    { STARTS_WITH, "\x28\xB5\x2F\xFD", { "compressed with zstd", "Pipe it in: zstd -dc FILE | lapse report -" } },
    { STARTS_WITH,
      "\xFD"
      "7zXZ",
      { "compressed with xz", "Pipe it in: xz -dc FILE | lapse report -" } },
    { STARTS_WITH, "BZh", { "compressed with bzip2", "Pipe it in: bzip2 -dc FILE | lapse report -" } },
    { STARTS_WITH, "\x1F\x8B", { "gzipped twice", "Pipe it in: gzip -dc FILE | lapse report -" } },
    { STARTS_WITH, "\x89LPS", { "a gzipped Lapse recording", "Pipe it in: gzip -dc FILE | lapse report -" } },
    { STARTS_WITH,
      "\x7F"
      "ELF",
      { "a program", "To trace it, run: lapse record -- PROGRAM" } },
    { STARTS_WITH, "PERFILE2", { "a recording of perf", SAMPLES "Open it with `perf report`." } },
    { STARTS_WITH,
      "NVIDIA Tegra Profiler Report",
      { "an Nsight Systems report", "To get the program's NVTX ranges, run it again with: lapse record -- COMMAND" } },
    { STARTS_WITH,
      "SQLite format 3",
      { "an SQLite database",
        "Query it with `sqlite3`. If Lapse exported it, give the trace that it was made from." } },
    { STARTS_WITH, "tlZ\4", { TRACY } },
    { STARTS_WITH, "tZst", { TRACY } },
    { STARTS_WITH, "tr\xFDP", { TRACY } },
    { STARTS_WITH, "Ftrace!", { "a recording of uftrace", "Convert it with: uftrace dump --chrome > trace.json" } },
    { STARTS_WITH, "\xC1\x1F\xFC\xC1", { "a CTF stream, as LTTng writes", "Print it with `babeltrace2`." } },
    { STARTS_WITH, "# ninja log", { "a Ninja log", "Convert it to Trace Event JSON with `ninjatracing`." } },
    { STARTS_WITH, "kind,domain,name,", { "a CSV export of Lapse", OWN_OUTPUT } },
    { HAS_LINE, "Tree view  ===", { OPENUSD_REPORT } },
    { HAS_LINE, "Total time for each key ===", { OPENUSD_REPORT } },
    { HAS_LINE, "# tracer: ", { "ftrace or systrace text", "Lapse reads no kernel events. Open it in Perfetto." } },
    { HAS_LINE, "# callgrind format", { "a Callgrind profile", SAMPLES "Open it with `callgrind_annotate`." } },
    { HAS_LINE,
      "<!doctype html",
      { "a web page", "Open it in a browser. If `lapse view` wrote it, give the trace instead." } },
    { PATH_ENDS_WITH,
      ".xplane.pb",
      { "a TensorFlow or JAX XPlane profile", "Give the .trace.json.gz file that the profiler writes beside it." } },
    { PATH_ENDS_WITH, ".pprof", { PPROF } },
    { PATH_ENDS_WITH, ".pb.gz", { PPROF } },
    { PATH_ENDS_WITH, ".folded", { "a list of folded stacks", SAMPLES "Open it in speedscope." } },
    { HAS_JSON_KEY,
      "profiles",
      { "a speedscope profile", "Open it in speedscope, or give the trace that it was made from." } },
    { HAS_JSON_KEY, "timeDeltas", { "a V8 CPU profile", SAMPLES "Open it in Chrome's DevTools or speedscope." } },
    { HAS_JSON_KEY, "libs", { "a Firefox Profiler profile", "Open it in the Firefox Profiler." } },
    { HAS_JSON_KEY,
      "resourceSpans",
      { "OpenTelemetry's JSON", "Open it in Jaeger, or convert it to Trace Event JSON." } },
    { HAS_JSON_KEY, "problems", { "a JSON report of Lapse", OWN_OUTPUT } },
};

static bool has_at(const GString *head, size_t offset, const char *text)
{
    return head->len >= offset + strlen(text) && memcmp(head->str + offset, text, strlen(text)) == 0;
}

static bool has_line(const GString *head, const char *start)
{
    enum { LINES = 8 };
    const char *line = head->str + (has_at(head, 0, "\xEF\xBB\xBF") ? 3 : 0);
    for (int i = 0; i < LINES && line; i++) {
        if (g_ascii_strncasecmp(line, start, strlen(start)) == 0)
            return true;
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return false;
}

const struct unread_format *unread_format_of(const GString *head, const char *path)
{
    enum { TAR_MARK_OFFSET = 257 };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        enum sign sign = formats[i].sign;
        const char *text = formats[i].text;
        if ((sign == STARTS_WITH && has_at(head, 0, text)) || (sign == HAS_LINE && has_line(head, text)) ||
            (sign == IS_TAR && has_at(head, TAR_MARK_OFFSET, text)) ||
            (sign == PATH_ENDS_WITH && g_str_has_suffix(path, text)))
            return &formats[i].format;
    }
    return NULL;
}

const struct unread_format *unread_format_of_key(const char *key, size_t bytes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].sign == HAS_JSON_KEY && bytes == strlen(formats[i].text) && !memcmp(key, formats[i].text, bytes))
            return &formats[i].format;
    return NULL;
}
