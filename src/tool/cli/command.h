/* What a subcommand is, and what it can call. To add one, write its file and add a row to commands.c. */
#ifndef LAPSE_CLI_COMMAND_H
#define LAPSE_CLI_COMMAND_H

#include "tool/analyze/walk.h"
#include "tool/output/table.h"
#include "tool/output/warnings.h"

enum exit_status { EXIT_OK, EXIT_GATE_FAILED, EXIT_UNUSABLE };

/* A list of flags ends with one that has no name. */
struct flag {
    const char *name;    /* without the dashes */
    char letter;         /* or 0 */
    const char *value;   /* what help calls its value, such as "FILE"; NULL for a switch */
    const char *choices; /* the values allowed, such as "text|json"; NULL for any */
    const char *help;
};

struct example {
    const char *command;
    const char *purpose;
};

/* A command line, checked against its command's flags. */
struct call;

struct command {
    const char *name;
    const char *summary;  /* a phrase, for the list of commands */
    const char *operands; /* such as "TRACE..." */
    const char *description;
    const struct flag *flags;
    const struct example *examples; /* ends with an empty one */
    bool takes_filters;
    bool runs_a_command; /* its flags end at the first operand */
    int (*run)(const struct call *call);
};

extern const struct command record_command, report_command, export_command, diff_command, view_command, sql_command,
    info_command, top_command;

/* What a command with `takes_filters` takes besides its own flags, and what every command takes. */
extern const struct flag filter_flags[];
extern const struct flag common_flags[];

/* Every flag that it takes, its own first. One of its own hides a shared one of the same name. */
GPtrArray *command_flags(const struct command *command);

/* Returns NULL after complaining. `arguments[0]` is the command's name. */
struct call *call_parse(const struct command *command, int count, char **arguments);
void call_free(struct call *call);

bool call_has(const struct call *call, const char *flag);
/* The flag's last value, or `fallback`. */
const char *call_value(const struct call *call, const char *flag, const char *fallback);
/* All its values, ending with NULL; or NULL if it was not given. */
const char *const *call_values(const struct call *call, const char *flag);
/* Its filters as words for a shell, after a space if `out` has any text. */
void call_append_filters(const struct call *call, bool has_window, GString *out);
/* Ends with NULL. */
const char *const *call_operands(const struct call *call, size_t *count);

/* These leave the result alone if the flag was not given, and return false after complaining of a bad value. */
bool call_integer(const struct call *call, const char *flag, int64_t least, int64_t most, int64_t *result);
bool call_percent(const struct call *call, const char *flag, double *result);      /* "10" or "10%" gives 10 */
bool call_duration(const struct call *call, const char *flag, int64_t *result_ns); /* such as "1.5ms" */
bool call_size(const struct call *call, const char *flag, uint64_t *result_bytes); /* "8M", "8MB" or "8MiB": 2^23 */

/* Writes "lapse: " and the message to standard error, safe for a terminal. A newline in `format` starts an indented
 * line. Returns EXIT_UNUSABLE. */
int complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same for an error, which it frees. */
int complain_of(GError *error);

/* The same for a word that is not known, with the nearest of `known` if one is near, and otherwise `advice`. */
int complain_of_word(const char *what, const char *word, const GPtrArray *known, const char *advice);

/* Complains of each warning. */
extern const struct warner to_terminal;

/* Flushes standard output. Returns 0, or the errno of the first write to it that failed; main() complains of that. */
int flush_output(void);

/* Shows progress on standard error, once work has taken a while and if that is a terminal. 1 clears it. */
void show_progress(double fraction);

/* The width of standard output and whether it takes colour, for text. */
struct table_style terminal_style(void);
/* From --format, and from whether standard output is a terminal. */
struct table_style call_table_style(const struct call *call);

/* Opens `paths`, or trace.lapse if there are none, under the call's filters. Returns false after complaining. */
bool selection_open(struct selection *selection, const struct call *call, const char *const *paths, size_t count);
/* Warns of the trace's problems, of a trace with no events and of filters that matched nothing, and closes it. */
void selection_close(struct selection *selection);

/* Parts of those, for a command that opens its traces otherwise. */
bool call_filter(const struct call *call, struct filter *filter);
const char *default_traces(const char *const **paths, size_t *count); /* returns what messages call them */
void selection_warn(const struct selection *selection);

#endif
