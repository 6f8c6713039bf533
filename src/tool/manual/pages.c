/* Man pages, in roff. */
#include "tool/manual/manual.h"

#include "tool/cli/flag_value.h"

/* An empty line in `text` starts a paragraph, and any other newline a line. */
static void append_text(GString *out, const char *text)
{
    g_string_append(out, "\\&");
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_str_has_prefix(at, "\n\n")) {
            g_string_append(out, "\n.sp\n\\&");
            at++;
        } else if (character == '\n') {
            g_string_append(out, "\n.br\n\\&");
        } else if (character == '-') {
            g_string_append(out, "\\-");
        } else if (character == '\'') {
            g_string_append(out, "\\(aq");
        } else if (character == '\\') {
            g_string_append(out, "\\e");
        } else if (character > 0x7F) {
            g_string_append_printf(out, "\\[u%04X]", character);
        } else {
            g_string_append_c(out, *at);
        }
    }
}

/* `font` is B, I or R. */
static void append_span(GString *out, char font, const char *text, const char *after)
{
    g_string_append_printf(out, "\\f%c", font);
    append_text(out, text);
    g_string_append_printf(out, "\\fP%s", after);
}

static void append_entry(GString *out, const char *term, const char *meaning)
{
    g_string_append(out, ".TP\n");
    append_span(out, 'B', term, "\n");
    append_span(out, 'R', meaning, "\n");
}

static void append_head(GString *out, const char *name, const char *summary)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    g_string_append_printf(out, ".TH %s 1 \"\" \"Lapse " LAPSE_RELEASE "\" \"Lapse manual\"\n.nh\n.ad l\n", title);
    g_string_append_printf(out, ".SH NAME\n%s \\- ", name);
    append_text(out, summary);
    g_string_append(out, "\n.SH SYNOPSIS\n");
}

static void append_flags(GString *out, const struct flag *flag)
{
    for (; flag && flag->name; flag++) {
        g_string_append(out, ".TP\n");
        if (flag->letter)
            g_string_append_printf(out, "\\fB\\-%c\\fP, ", flag->letter);
        g_autofree char *name = g_strconcat("--", flag->name, NULL);
        append_span(out, 'B', name, flag_needs_value(flag) ? " " : flag->value ? "" : "\n");
        if (flag->value)
            append_span(out, 'I', flag->value, "\n");
        append_span(out, 'R', flag->help, "\n");
        if (flag->choices) {
            g_auto(GStrv) choices = g_strsplit(flag->choices, "|", -1);
            g_string_append(out, ".br\nOne of ");
            for (char **choice = choices; *choice; choice++)
                append_span(out, 'B', *choice, choice[1] ? ", " : ".\n");
        }
    }
}

static void append_examples(GString *out, const struct example *example)
{
    g_string_append(out, ".SH EXAMPLES\n");
    for (; example && example->command; example++)
        append_entry(out, example->command, example->purpose);
}

void append_program_page(GString *out)
{
    append_head(out, "lapse", PROGRAM_SUMMARY);
    g_string_append(out, "\\fBlapse\\fP \\fICOMMAND\\fP [\\fIOPTION\\fP...] [\\fIARGUMENT\\fP...]\n.SH DESCRIPTION\n");
    append_text(out, "Lapse records a program that is annotated with TRACE_* macros, NVTX or spans, and samples any "
                     "program. It keeps the events through a crash, and reports where the time went, why a call was "
                     "slow, and what ran there. A trace is a packed file or a folder of streams, and is trace.lapse "
                     "unless another is named.");
    g_string_append(out, "\n.SH COMMANDS\n");
    for (size_t i = 0; i < command_count; i++)
        append_entry(out, commands[i]->name, commands[i]->summary);
    g_string_append(out, ".SH OPTIONS\n");
    append_flags(out, common_flags);
    append_entry(out, "--version", "show the release, and the trace format's version");
    g_string_append(out, ".SH EXIT STATUS\n");
    append_entry(out, "0", "success, even for a readable trace with problems");
    append_entry(out, "1", "the gate of 'lapse diff' failed");
    append_entry(out, "2", "a wrong call, or unusable input");
    g_string_append(out, ".PP\n\\fBlapse record\\fP passes on its command's status, or 128 plus the fatal signal.\n");
    append_examples(out, program_examples);
    g_string_append(out, ".SH SEE ALSO\n");
    for (size_t i = 0; i < command_count; i++)
        g_string_append_printf(out, ".BR lapse\\-%s (1)%s\n", commands[i]->name, i + 1 < command_count ? "," : "");
    g_string_append(out, ".PP\nThe whole manual is in \\fIshare/doc/lapse\\fP, under the installation's prefix. "
                         "Start with \\fIdocs/tutorial.md\\fP there.\n");
}

void append_command_page(GString *out, const struct command *command)
{
    g_autofree char *name = g_strconcat("lapse-", command->name, NULL);
    append_head(out, name, command->summary);
    g_string_append_printf(out, "\\fBlapse %s\\fP [\\fIOPTION\\fP...] ", command->name);
    append_span(out, 'I', command->operands, "\n.SH DESCRIPTION\n");
    append_span(out, 'R', command->description, "\n.SH OPTIONS\n");
    append_flags(out, command->flags);
    append_flags(out, common_flags);
    if (command->takes_filters) {
        g_string_append(out, ".SH FILTERS\n");
        append_flags(out, filter_flags);
    }
    append_examples(out, command->examples);
    g_string_append(out, ".SH SEE ALSO\n.BR lapse (1)\n");
}
