/* Each thread's last error message. */
#include "tool/library/open_report.h"
#include "tool/output/text.h"

static GPrivate last_error = G_PRIVATE_INIT(g_free);

int library_fail(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GString *safe = g_string_new(NULL);
    /* A newline after a sentence is the message's own. Any other comes from a path or a name, and is escaped. */
    g_auto(GStrv) lines = g_strsplit(message, ".\n", 0);
    for (char **line = lines; *line; line++)
        append_for_terminal(g_string_append(safe, line == lines ? "" : ".\n"), *line);
    g_private_replace(&last_error, g_string_free(safe, false));
    return -code;
}

int library_fail_with(int code, GError *error)
{
    library_fail(code, "%s", error->message);
    g_error_free(error);
    return -code;
}

const char *lapse_report_error(void)
{
    const char *message = g_private_get(&last_error);
    return message ? message : "";
}
