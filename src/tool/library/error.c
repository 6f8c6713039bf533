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
    append_message(safe, message, "\n");
    g_private_replace(&last_error, g_string_free(safe, false));
    return -code;
}

int library_fail_with(int code, GError *error)
{
    code = g_error_matches(error, TRACE_ERROR, TRACE_OUT_OF_MEMORY) ? ENOMEM : code;
    library_fail(code, "%s", error->message);
    g_error_free(error);
    return -code;
}

int library_flush(FILE *out)
{
    if (fflush(out) == 0 && !ferror(out))
        return 0;
    int code = errno ? errno : EIO;
    library_fail(code, "cannot write the report: %s.", g_strerror(code));
    errno = code;
    return -code;
}

const char *lapse_report_error(void)
{
    const char *message = g_private_get(&last_error);
    return message ? message : "";
}
