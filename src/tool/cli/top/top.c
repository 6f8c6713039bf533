/* lapse top: a live table of a recording that is running. */
#include "tool/cli/command.h"
#include "tool/cli/top/screen.h"

enum { USUAL_INTERVAL_NS = 1000000000, LEAST_INTERVAL_NS = 10000000, USUAL_ROWS = 40 };

static const struct flag flags[] = {
    { "interval", 0, "TIME", NULL, "how often to refresh (default: 1s)" },
    { "count", 0, "N", NULL, "end after this many refreshes" },
    { "view", 0, "VIEW", LIVE_VIEW_NAMES, "each name, the tree, or what each thread has open (default: summary)" },
    { "sort", 0, "KEY", LIVE_SORT_NAMES, "the order of the rows (default: time)" },
    { "top", 0, "N", NULL, "off a terminal, print only the first N rows (default: 40)" },
    { "name", 0, "PATTERN", NULL, "show only these names; * and ? are wildcards. It may be repeated" },
    { "exclude-name", 0, "PATTERN", NULL, "show all but these names. It may be repeated" },
    { "domain", 0, "PATTERN", NULL, "show only these domains. It may be repeated" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse top", "watch the program that is recording into trace.lapse" },
    { "lapse top server.lapse --view stacks", "see what each of its threads is in now" },
    { "lapse top --interval 10s --count 6 > minute.txt", "keep a minute of it as text" },
    { 0 },
};

/* The place of a flag's value among its choices, or 0. */
static unsigned choice_of(const struct call *call, const char *flag, const char *choices)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    for (unsigned i = 0; names[i]; i++)
        if (g_str_equal(names[i], call_value(call, flag, "")))
            return i;
    return 0;
}

static void print_frames(struct top_session *session)
{
    session->choices.style = terminal_style();
    for (bool is_first = true; session->refreshes_left && session->had_writers && !flush_output();) {
        g_usleep((gulong)(top_session_wait_ns(session) + 999) / 1000);
        struct live_frame *frame = top_session_step(session);
        if (!frame)
            continue;
        fputs(is_first ? "" : "\n", stdout);
        is_first = false;
        live_write_status(stdout, frame, session->path);
        size_t rows = live_write_table(stdout, frame, &session->choices);
        if (rows > session->choices.most_rows)
            printf("and %zu more\n", rows - session->choices.most_rows);
        live_frame_free(frame);
    }
}

static int run_top(const struct call *call)
{
    size_t count;
    const char *const *paths = call_operands(call, &count);
    if (count > 1)
        return complain("top follows one recording, not %zu.\nRun it once for each.", count);
    struct top_session session = {
        .path = default_traces(&paths, &count),
        .choices = { .view = choice_of(call, "view", LIVE_VIEW_NAMES),
                     .sort = choice_of(call, "sort", LIVE_SORT_NAMES),
                     .filter = { .names = call_values(call, "name"),
                                 .excluded_names = call_values(call, "exclude-name"),
                                 .domains = call_values(call, "domain") } },
        .interval_ns = USUAL_INTERVAL_NS,
        .refreshes_left = INT64_MAX,
    };
    int64_t rows = USUAL_ROWS;
    if (!call_duration(call, "interval", &session.interval_ns) ||
        !call_integer(call, "count", 1, INT64_MAX, &session.refreshes_left) ||
        !call_integer(call, "top", 1, INT32_MAX, &rows))
        return EXIT_UNUSABLE;
    if (session.interval_ns < LEAST_INTERVAL_NS || session.interval_ns > LONGEST_NS)
        return complain("--interval %s is out of range.\nGive 10ms or more, such as 1s.",
                        call_value(call, "interval", ""));
    session.choices.most_rows = (size_t)rows;
    if (!top_session_start(&session))
        return EXIT_UNUSABLE;
    if (!top_screen_run(&session))
        print_frames(&session);
    top_session_end(&session);
    return EXIT_OK;
}

const struct command top_command = {
    .name = "top",
    .summary = "watch a program while it is recorded",
    .operands = "[TRACE]",
    .description = "Shows each name's rate, share of time, percentiles, and CPU and waiting time over the last five "
                   "seconds of a recording that is running, in a ring or not. On a terminal, s sorts, / filters, p "
                   "pauses, t shows the tree, o shows what each thread has open, w saves a snapshot and q quits. "
                   "Elsewhere it prints each refresh as text. The default trace is trace.lapse.",
    .flags = flags,
    .examples = examples,
    .run = run_top,
};
