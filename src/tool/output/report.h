/* Every report of `lapse report` and of <lapse/report.h>: its options, and what a view writes with.
 * Nothing under output/ writes to standard error or exits. A failure is a GError, and the caller checks its stream. */
#ifndef LAPSE_OUTPUT_REPORT_H
#define LAPSE_OUTPUT_REPORT_H

#include "tool/analyze/walk.h"
#include "tool/output/table.h"

#define REPORT_VIEWS "summary|tree|counters|marks|slowest|why|history|locks|spans|flows|stacks|functions"
#define REPORT_FORMATS "text|json|csv|markdown|usd"
#define REPORT_MEMBERS "rank|process|thread"

enum member_kind { MEMBER_NONE, MEMBER_THREAD, MEMBER_PROCESS, MEMBER_RANK };

/* Zero always means the default. The filters and --subtract-overhead are in the selection. */
struct report_options {
    const char *view; /* one of REPORT_VIEWS; by default the summary, or the tree with `is_usd` */
    struct table_style style;
    bool is_usd; /* --format usd: OpenUSD's layouts, with `style.format` TABLE_TEXT */
    const char *sort;
    uint64_t top;
    enum member_kind by;   /* the summary compares these members, and the tree has a root for each */
    const char *group_by;  /* "site", "category", or a field's key, with or without "field:" before it */
    const char *histogram; /* a pattern for the names whose distributions are drawn */
    uint64_t iterations;   /* divides times and counts */
    bool folds_recursion;
    bool is_bottom_up;
    bool has_ranges; /* the tree has them, even where it would not by default */
    uint32_t depth;
    double min_percent;
    const char *const *counters; /* patterns for the counters that become columns, ending with NULL */
};

/* The options that only some views take. report_check() refuses the others by name. */
enum report_option {
    OPTION_TOP = 1 << 0,
    OPTION_BY = 1 << 1,
    OPTION_GROUP_BY = 1 << 2,
    OPTION_HISTOGRAM = 1 << 3,
    OPTION_ITERATIONS = 1 << 4,
    OPTION_FOLD_RECURSION = 1 << 5,
    OPTION_BOTTOM_UP = 1 << 6,
    OPTION_DEPTH = 1 << 7,
    OPTION_MIN_PERCENT = 1 << 8,
    OPTION_COUNTERS = 1 << 9,
};

/* A report while it is being written. The fields after `options` are report.c's own. */
struct report {
    FILE *out;
    struct selection *selection;
    const struct model *model;
    const struct report_options *options;
    const struct view *view;
    unsigned parts;
    json_writer *json; /* from the first part of a JSON report */
};

/* A view walks the selection and then writes its parts. It writes nothing if the walk fails. */
struct view {
    const char *name;
    unsigned options;      /* of `enum report_option` */
    const char *sort_keys; /* such as "total|self|name", the default first; NULL if it takes no --sort */
    bool (*write)(struct report *report, GError **error);
};

extern const struct view summary_view, spread_view, histogram_view, marks_view, slowest_view, locks_view, spans_view,
    flows_view, history_view, stacks_view, tree_view, counters_view;
extern const struct view why_view, functions_view;
/* --format usd, of the tree and of the summary. */
extern const struct view usd_tree_view, usd_summary_view;

/* Starts a part. In JSON that writes the key, and returns the writer for its one value. In text it writes a blank
 * line between parts, and returns NULL. */
json_writer *report_part(struct report *report, const char *key);

/* A line for people, escaped, in text and Markdown alone. Its C++ names are shortened to fit the terminal, and what is
 * still too wide goes on in further lines. */
void report_line(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Such a line that a terminal gets whole, however many lines that takes. It goes on under the end of `lead`. */
void report_sentence(struct report *report, const char *lead, const char *text);

/* Such a line with a title, which may be indented, unless `text` is empty. Empties `text`. */
void report_fact(struct report *report, const char *title, GString *text);

/* Starts a part that is a table. */
struct table *report_table(struct report *report, const char *key, const struct column *columns, size_t count);

/* The same, and its rows follow --sort and --top. A sort key is a column's key, less any "_ns". */
struct table *report_ranked_table(struct report *report, const char *key, const struct column *columns, size_t count);

/* Whether to write a further table, such as that of the lock waits. CSV holds only the first, and JSON has them all. */
static inline bool report_wants_part(const struct report *report, bool is_of_interest)
{
    const struct table_style *style = &report->options->style;
    return style->format == TABLE_JSON || (style_is_for_people(style) && is_of_interest);
}

/* Says how to look into a name's self time, if that is a large share of all and has enough CPU time to sample. Returns
 * whether it did. */
bool report_suggest_samples(struct report *report, uint32_t name, double self_percent, int64_t self_cpu_ns);

/* Lines for people about the processes that a signal killed. */
void report_deaths(struct report *report);

/* After a walk: tells people if much of the time was spent waiting for a core. */
void report_crowding(struct report *report);

/* Ends a report with what it has to say of gaps and stalls. In JSON it also adds "problems", and closes the object. */
void report_end(struct report *report);

#endif
