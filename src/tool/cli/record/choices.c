/* Nsight's meanings are those of `nsys profile --help`. */
#include "tool/cli/record/choices.h"

#include <string.h>
#include <unistd.h>

/* Replaces %q{VARIABLE}, %p and %h. Returns NULL after complaining. */
static char *expand_path(const char *pattern)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        const char *close = g_str_has_prefix(at, "%q{") ? strchr(at, '}') : NULL;
        if (close) {
            g_autofree char *variable = g_strndup(at + strlen("%q{"), (size_t)(close - at) - strlen("%q{"));
            if (!g_getenv(variable)) {
                complain("-o %s needs the variable '%s', which is not set.\nSet it, or leave it out of the name.",
                         pattern, variable);
                return NULL;
            }
            g_string_append(path, g_getenv(variable));
            at = close;
        } else if (g_str_has_prefix(at, "%p")) {
            g_string_append_printf(path, "%d", (int)getpid());
            at++;
        } else if (g_str_has_prefix(at, "%h")) {
            g_string_append(path, g_get_host_name());
            at++;
        } else {
            g_string_append_c(path, *at);
        }
    }
    return g_string_free(g_steal_pointer(&path), false);
}

/* Adds one item to a variable's list. */
static void add_quoted(GString *list, const char *item)
{
    g_autoptr(GString) quoted = g_string_new(item);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, ",", "\\,", 0);
    g_string_append_printf(list, "%s%s", list->len ? "," : "", quoted->str);
}

/* A value is a list already, in the variable's syntax. It may also be one domain that has a comma or a backslash in
 * its name, so the whole of it is added as well. */
static void add_domains(GString *list, const char *const *values)
{
    for (; values && *values; values++) {
        add_quoted(list, **values ? *values : "default");
        /* A last backslash would quote the comma before the next value. */
        if (strchr(*values, ',') && !g_str_has_suffix(*values, "\\"))
            g_string_append_printf(list, ",%s", *values);
    }
}

static char *domains_of(const struct call *call, const char *flag, const char *nsight_flag)
{
    GString *list = g_string_new(NULL);
    add_domains(list, call_values(call, flag));
    add_domains(list, call_values(call, nsight_flag));
    return g_string_free(list, !list->len);
}

/* To Nsight a range with no domain is in the global one, and a backslash quotes an @. */
static char *from_nsight_range(const char *given)
{
    bool has_domain = g_regex_match_simple("(?<!\\\\)@", given, 0, 0);
    GString *range = g_string_new(given);
    g_string_replace(range, "\\@", "@", 0);
    return g_string_free(g_string_append(range, has_domain ? "" : "@default"), false);
}

static bool check_capture_end(const char *ending)
{
    if (g_str_equal(ending, "none"))
        return !complain("--capture-range-end=none is not supported: Lapse records only while the range is open.\n"
                         "Leave out the capture range, and read the trace with --from.");
    if (!g_regex_match_simple("^(stop|stop-shutdown|repeat(-shutdown)?(:\\w+){0,2})$", ending, 0, 0))
        return !complain("--capture-range-end takes stop, stop-shutdown or repeat, not '%s'.", ending);
    if (!g_regex_match_simple("^repeat(:[a-z]+)?$", ending, 0, 0))
        complain("--capture-range-end=%s is taken as repeat: Lapse records the range each time, into one trace, and "
                 "never ends the command.",
                 ending);
    return true;
}

static bool read_capture_range(struct record_choices *choices, const struct call *call)
{
    static const char *const triggers[] = { "nvtx", "cudaProfilerApi", "hotkey", NULL };
    const char *range = call_value(call, "capture-range", NULL), *nsight_range = call_value(call, "nvtx-capture", NULL);
    if ((range && !*range) || (nsight_range && !*nsight_range))
        return !complain("--%s needs the name of a scope or range.",
                         range && !*range ? "capture-range" : "nvtx-capture");
    if (!g_strcmp0(range, "none"))
        return true;
    if (nsight_range && range && !g_str_equal(range, "nvtx"))
        return !complain("--nvtx-capture goes with --capture-range=nvtx, not with '%s'.\n"
                         "Lapse's own spelling is --capture-range NAME[@DOMAIN].",
                         range);
    if (!nsight_range && range && g_strv_contains(triggers, range))
        complain("'%s' is taken as the name of a range. Of Nsight's triggers, Lapse has only nvtx with --nvtx-capture.",
                 range);
    choices->capture_range = nsight_range ? from_nsight_range(nsight_range) : g_strdup(range);
    return !choices->capture_range || check_capture_end(call_value(call, "capture-range-end", "repeat"));
}

static bool read_filters(struct record_choices *choices, const struct call *call)
{
    int64_t min_duration_ns = 0;
    if (!call_duration(call, "min-duration", &min_duration_ns))
        return false;
    if (call_has(call, "min-duration"))
        choices->min_duration = g_strdup_printf("%" G_GINT64_FORMAT "ns", min_duration_ns);
    g_autoptr(GString) list = g_string_new(NULL);
    for (const char *const *pattern = call_values(call, "exclude-name"); pattern && *pattern; pattern++) {
        if (!**pattern)
            return !complain("--exclude-name needs a name, or a pattern with * and ?.");
        add_quoted(list, *pattern);
    }
    choices->excluded_names = list->len ? g_strdup(list->str) : NULL;
    return true;
}

bool record_choices_read(struct record_choices *choices, const struct call *call)
{
    *choices = (struct record_choices){
        .path = expand_path(call_value(call, "output", "trace.lapse")),
        .domains = domains_of(call, "domain", "nvtx-domain-include"),
        .excluded_domains = domains_of(call, "exclude-domain", "nvtx-domain-exclude"),
    };
    return choices->path && read_filters(choices, call) && read_capture_range(choices, call);
}

void record_choices_clear(struct record_choices *choices)
{
    g_free(choices->path);
    g_free(choices->capture_range);
    g_free(choices->domains);
    g_free(choices->excluded_domains);
    g_free(choices->excluded_names);
    g_free(choices->min_duration);
}
