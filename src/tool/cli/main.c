/* The lapse program: finds the subcommand, runs it, and checks that its output was written. */
#include "format/format.h"
#include "tool/cli/commands.h"
#include "tool/cli/help.h"
#include "tool/read/memory.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* Returns NULL after complaining. */
static const struct command *find_command(const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < command_count; i++) {
        if (!strcmp(commands[i]->name, name))
            return commands[i];
        g_ptr_array_add(names, (void *)commands[i]->name);
    }
    g_ptr_array_add(names, "--help");
    g_ptr_array_add(names, "--version");
    complain_of_word(*name == '-' ? "there is no option" : "there is no command", name, names,
                     "'lapse --help' lists the commands.");
    return NULL;
}

static int run_command(int count, char **arguments)
{
    const struct command *command = find_command(arguments[0]);
    struct call *call = command ? call_parse(command, count, arguments) : NULL;
    if (!call)
        return EXIT_UNUSABLE;
    /* A closed pipe ends a reading command quietly, even if our parent ignores the signal. A size limit is an error. */
    if (!command->runs_a_command) {
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_IGN);
    }
    int status = EXIT_OK;
    if (call_has(call, "help"))
        write_command_help(stdout, command);
    else
        status = command->run(call);
    call_free(call);
    return status;
}

static int run(int count, char **arguments)
{
    if (count < 2) {
        write_program_help(stderr);
        return EXIT_UNUSABLE;
    }
    const char *word = arguments[1];
    if (!strcmp(word, "--version")) {
        printf("lapse %s (trace format %d)\n", LAPSE_RELEASE, LAPSE_FORMAT_VERSION);
        return EXIT_OK;
    }
    if (!strcmp(word, "help") && count > 2)
        return run_command(2, (char *[]){ arguments[2], "--help", NULL });
    if (!strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h")) {
        write_program_help(stdout);
        return EXIT_OK;
    }
    return run_command(count - 1, arguments + 1);
}

int main(int count, char **arguments)
{
    memory_exit_when_exhausted(EXIT_UNUSABLE);
    int status = run(count, arguments);
    int cause = flush_output();
    if (cause && cause != EPIPE && status != EXIT_UNUSABLE)
        return complain("cannot write to standard output: %s. The output is incomplete.", g_strerror(cause));
    return status;
}
