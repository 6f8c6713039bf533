/* What the program says on standard error, and what it knows of the terminal. */
#include "tool/cli/command.h"
#include "tool/output/nearest.h"
#include "tool/output/text.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PROGRESS_DELAY_US = 500000, PROGRESS_PERIOD_US = 100000, PROGRESS_CELLS = 20, USUAL_WIDTH = 80 };

static bool is_progress_shown;

static bool is_capable_terminal(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void clear_progress(void)
{
    if (is_progress_shown)
        fputs("\r\033[K", stderr);
    is_progress_shown = false;
}

void show_progress(double fraction)
{
    static int64_t next_us;
    int64_t now_us = g_get_monotonic_time();
    if (fraction >= 1) {
        clear_progress();
        next_us = 0;
    } else if (!next_us) {
        next_us = is_capable_terminal(STDERR_FILENO) ? now_us + PROGRESS_DELAY_US : INT64_MAX;
    } else if (now_us >= next_us) {
        int done = (int)(MAX(fraction, 0) * PROGRESS_CELLS);
        fprintf(stderr, "\rlapse: [%-*.*s] %2d%%", PROGRESS_CELLS, done, "====================", (int)(fraction * 100));
        is_progress_shown = true;
        next_us = now_us + PROGRESS_PERIOD_US;
    }
}

int flush_output(void)
{
    static int cause;
    /* If an earlier write failed, errno almost always still holds its cause. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && !cause)
        cause = errno ? errno : EIO;
    return cause;
}

int complain(const char *format, ...)
{
    g_autoptr(GString) marked = g_string_new(format);
    g_string_replace(marked, "\n", MESSAGE_BREAK, 0);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(marked->str, arguments);
    va_end(arguments);

    g_autoptr(GString) text = g_string_new("lapse: ");
    append_for_terminal(text, message);
    g_string_replace(text, MESSAGE_BREAK, "\n       ", 0);
    clear_progress();
    fprintf(stderr, "%s\n", text->str);
    return EXIT_UNUSABLE;
}

static void complain_of_warning(G_GNUC_UNUSED void *context, const char *message)
{
    complain("%s", message);
}

const struct warner to_terminal = { complain_of_warning, NULL };

int complain_of(GError *error)
{
    g_autoptr(GString) message = g_string_new(NULL);
    append_message(message, error->message, MESSAGE_BREAK);
    g_error_free(error);
    return complain("%s", message->str);
}

int complain_of_word(const char *what, const char *word, const GPtrArray *known, const char *advice)
{
    g_autofree char *suggestion = suggest_nearest(word, known);
    if (suggestion || advice)
        return complain("%s '%s'.\n%s", what, word, suggestion ? suggestion : advice);
    return complain("%s '%s'.", what, word);
}

static unsigned terminal_width(void)
{
    guint64 columns;
    struct winsize size;
    if (!isatty(STDOUT_FILENO))
        return 0;
    if (g_getenv("COLUMNS") && g_ascii_string_to_unsigned(g_getenv("COLUMNS"), 10, 1, UINT16_MAX, &columns, NULL))
        return (unsigned)columns;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

struct table_style terminal_style(void)
{
    const char *no_color = g_getenv("NO_COLOR");
    return (struct table_style){ TABLE_TEXT, terminal_width(),
                                 .color = is_capable_terminal(STDOUT_FILENO) && !(no_color && *no_color) };
}
