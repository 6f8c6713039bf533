/* Completion for bash and zsh. Neither script runs `lapse`, or needs the bash-completion package. */
#include "tool/manual/manual.h"

#include "tool/cli/flag_value.h"

#include <string.h>

static bool takes_a_path(const struct flag *flag)
{
    static const char *const paths[] = { "FILE", "TRACE", "PAGE", "PAGE.html", "PATH", NULL };
    return g_strv_contains(paths, flag->value);
}

/* With spaces between them. */
static char *choices_of(const struct flag *flag)
{
    return g_strdelimit(g_strdup(flag->choices ? flag->choices : ""), "|", ' ');
}

static void append_bash_command(GString *out, const struct command *command)
{
    g_autoptr(GPtrArray) flags = command_flags(command);
    g_string_append_printf(out, "    %s)\n        runs=%s\n        takes=(", command->name,
                           command->runs_a_command ? "true" : "false");
    for (unsigned i = 0; i < flags->len; i++) {
        const struct flag *flag = flags->pdata[i];
        g_autofree char *choices = choices_of(flag);
        const char *takes = !flag_needs_value(flag) ? "-" : takes_a_path(flag) ? "/" : choices;
        g_string_append_printf(out, "\n            [--%s]='%s'", flag->name, takes);
        if (flag->letter)
            g_string_append_printf(out, " [-%c]='%s'", flag->letter, takes);
    }
    g_string_append(out, "\n        ) ;;\n");
}

/* Bash makes a word of the = in --flag=value. */
static const char bash_logic[] = "    *) return ;;\n"
                                 "    esac\n"
                                 "    local i flag='' ended=false\n"
                                 "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
                                 "        local past=${COMP_WORDS[i]}\n"
                                 "        if [[ $flag ]]; then\n"
                                 "            [[ $past == = ]] || flag=\n"
                                 "        elif ! $ended && [[ $past == -- ]]; then\n"
                                 "            ended=true\n"
                                 "        elif ! $ended && [[ $past == = ]]; then\n"
                                 "            flag=${COMP_WORDS[i - 1]}\n"
                                 "        elif ! $ended && [[ $past == -* ]]; then\n"
                                 "            [[ ${takes[$past]--} == - ]] || flag=$past\n"
                                 "        elif $runs; then\n"
                                 "            if declare -F _command_offset > /dev/null; then\n"
                                 "                _command_offset \"$i\"\n"
                                 "            else\n"
                                 "                _lapse_offer -f -- \"$word\"\n"
                                 "            fi\n"
                                 "            return\n"
                                 "        fi\n"
                                 "    done\n"
                                 "    [[ $flag && $word == = ]] && word=\n"
                                 "    if [[ $flag && ${takes[$flag]} != / ]]; then\n"
                                 "        _lapse_offer -W \"${takes[$flag]}\" -- \"$word\"\n"
                                 "    elif [[ ! $flag && $word == -* ]] && ! $ended; then\n"
                                 "        _lapse_offer -W \"${!takes[*]}\" -- \"$word\"\n"
                                 "    elif [[ ! $flag && $word != */* ]] && $runs; then\n"
                                 "        _lapse_offer -c -- \"$word\"\n"
                                 "    else\n"
                                 "        _lapse_offer -f -- \"$word\"\n"
                                 "    fi\n"
                                 "}\n"
                                 "complete -o filenames -F _lapse lapse\n";

void append_bash_completion(GString *out)
{
    g_string_append(out, "# Completes lapse in bash. It is generated from the program's command table.\n"
                         "_lapse_offer() { mapfile -t COMPREPLY < <(compgen \"$@\"); }\n\n"
                         "_lapse() {\n"
                         "    local word=${COMP_WORDS[COMP_CWORD]} runs\n"
                         "    if ((COMP_CWORD == 1)); then\n"
                         "        _lapse_offer -W '");
    for (size_t i = 0; i < command_count; i++)
        g_string_append_printf(out, "%s ", commands[i]->name);
    g_string_append(out, "--help --version' -- \"$word\"\n"
                         "        return\n"
                         "    fi\n"
                         "    # What each flag takes: - for nothing, / for a path, or else one of these words.\n"
                         "    local -A takes\n"
                         "    case ${COMP_WORDS[1]} in\n");
    for (size_t i = 0; i < command_count; i++)
        append_bash_command(out, commands[i]);
    g_string_append(out, bash_logic);
}

/* One flag, as an argument of zsh's _arguments. The leading star lets it be repeated. */
static void append_zsh_flag(GString *out, const struct flag *flag, const char *name)
{
    g_autoptr(GString) spec = g_string_new(NULL);
    bool is_value_optional = flag->value && !flag_needs_value(flag);
    g_string_printf(spec, "*%s%s[", name, !flag->value ? "" : is_value_optional ? "=-" : name[1] == '-' ? "=" : "+");
    for (const char *at = flag->help; *at; at++) {
        if (strchr("[]:\\", *at))
            g_string_append_c(spec, '\\');
        g_string_append_c(spec, *at == '\n' ? ' ' : *at);
    }
    g_string_append_c(spec, ']');
    if (is_value_optional) {
        g_string_append(spec, ":: : ");
    } else if (flag->value) {
        g_autofree char *choices = choices_of(flag);
        g_autofree char *value = g_strdelimit(g_strdup(flag->value), ":", ' ');
        if (*choices)
            g_string_append_printf(spec, ":%s:(%s)", value, choices);
        else
            g_string_append_printf(spec, ":%s:%s", value, takes_a_path(flag) ? "_files" : " ");
    }
    g_autofree char *quoted = g_shell_quote(spec->str);
    g_string_append_printf(out, "        %s \\\n", quoted);
}

static void append_zsh_command(GString *out, const struct command *command)
{
    g_autoptr(GPtrArray) flags = command_flags(command);
    g_string_append_printf(out, "%s)\n    _arguments -S %s\\\n", command->name,
                           command->runs_a_command ? "-A '-*' " : "");
    for (unsigned i = 0; i < flags->len; i++) {
        const struct flag *flag = flags->pdata[i];
        g_autofree char *name = g_strconcat("--", flag->name, NULL);
        append_zsh_flag(out, flag, name);
        if (flag->letter)
            append_zsh_flag(out, flag, (char[]){ '-', flag->letter, 0 });
    }
    g_string_append_printf(out, "        '%s' ;;\n",
                           command->runs_a_command
                               ? "*::command:{ [[ $words[1] == -- ]] && shift words && ((CURRENT--)); _normal }"
                               : "*:trace:_files");
}

void append_zsh_completion(GString *out)
{
    g_string_append(out, "#compdef lapse\n"
                         "# Completes lapse in zsh. It is generated from the program's command table.\n"
                         "if ((CURRENT == 2)); then\n"
                         "    local -a choices=(\n");
    for (size_t i = 0; i < command_count; i++) {
        g_autofree char *choice = g_strconcat(commands[i]->name, ":", commands[i]->summary, NULL);
        g_autofree char *quoted = g_shell_quote(choice);
        g_string_append_printf(out, "        %s\n", quoted);
    }
    g_string_append(out, "        '--help:show the commands' '--version:show the release'\n"
                         "    )\n"
                         "    _describe command choices\n"
                         "    return\n"
                         "fi\n"
                         "shift words\n"
                         "((CURRENT--))\n"
                         "case $words[1] in\n");
    for (size_t i = 0; i < command_count; i++)
        append_zsh_command(out, commands[i]);
    g_string_append(out, "esac\n");
}
