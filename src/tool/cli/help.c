/* Writes --help, wrapped to 80 columns. */
#include "tool/cli/help.h"

#include "tool/cli/commands.h"
#include "tool/cli/flag_value.h"

#include <string.h>

enum { HELP_WIDTH = 80, HELP_COLUMN = 28 };

/* The cursor is at `indent` already. A line may break after a space or a bar, and does at a newline. */
static void write_wrapped(FILE *out, const char *text, int indent)
{
    while (*text) {
        int length = (int)strcspn(text, "\n");
        if (length > HELP_WIDTH - indent) {
            int fits = HELP_WIDTH - indent;
            while (fits && text[fits] != ' ' && text[fits - 1] != '|')
                fits--;
            length = fits ? fits : (int)strcspn(text, " \n");
        }
        fprintf(out, "%.*s\n", length, text);
        text += length + (text[length] == ' ' || text[length] == '\n');
        if (*text && *text != '\n')
            fprintf(out, "%*s", indent, "");
    }
}

static void write_entry(FILE *out, const char *term, const char *meaning, int column)
{
    int used = fprintf(out, "  %s", term);
    if (used + 2 > column) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", column - used, "");
    write_wrapped(out, meaning, column);
}

static void write_flags(FILE *out, const struct flag *flag)
{
    for (; flag && flag->name; flag++) {
        char letter[] = { '-', flag->letter, ',', 0 };
        g_autofree char *term = g_strdup_printf("%3s --%s%s%s", flag->letter ? letter : "", flag->name,
                                                flag_needs_value(flag) ? " " : "", flag->value ? flag->value : "");
        g_autofree char *meaning = g_strconcat(flag->help, flag->choices ? "\n" : NULL, flag->choices, NULL);
        write_entry(out, term, meaning, HELP_COLUMN);
    }
}

static void write_examples(FILE *out, const struct example *example)
{
    fputs("\nExamples:\n", out);
    for (; example && example->command; example++) {
        fprintf(out, "  %s\n      ", example->command);
        write_wrapped(out, example->purpose, 6);
    }
}

void write_program_help(FILE *out)
{
    fputs("Usage: lapse COMMAND [OPTION...] [ARGUMENT...]\n\nLapse: " PROGRAM_SUMMARY ".\n\nCommands:\n", out);
    for (size_t i = 0; i < command_count; i++)
        write_entry(out, commands[i]->name, commands[i]->summary, 10);
    fputs("\nOptions:\n", out);
    write_flags(out, common_flags);
    write_entry(out, "    --version", "show the release, and the trace format's version", HELP_COLUMN);
    write_examples(out, program_examples);
    fputs("\n'lapse COMMAND --help' describes a command.\n", out);
}

void write_command_help(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: lapse %s [OPTION...] %s\n\n", command->name, command->operands);
    write_wrapped(out, command->description, 0);
    fputs("\nOptions:\n", out);
    write_flags(out, command->flags);
    write_flags(out, common_flags);
    if (command->takes_filters) {
        fputs("\nFilters:\n", out);
        write_flags(out, filter_flags);
    }
    write_examples(out, command->examples);
}
