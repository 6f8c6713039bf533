/* Compiles and applies the rules, with libc's regular expressions. */
#include "tool/analyze/filters/renamer.h"

#include "tool/analyze/filters/expression.h"

#include <locale.h>
#include <regex.h>
#include <string.h>

enum { MOST_GROUPS_NAMED = 9 };

struct rename_rule {
    regex_t regex;
    char *replacement;
    bool has_matched;
};

struct renamer {
    locale_t utf8; /* so that "." is a whole character, whatever the program's locale; 0 where libc has no such one */
    size_t count;
    struct rename_rule items[];
};

/* regcomp() gives no position. The mistake starts where the longest prefix that compiles ends. */
static size_t sound_prefix_bytes(char *pattern)
{
    for (size_t bytes = strlen(pattern); bytes--;) {
        regex_t regex;
        pattern[bytes] = '\0';
        if (!regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB)) {
            regfree(&regex);
            return bytes;
        }
    }
    return 0;
}

/* The group that `text` starts with a reference to, or -1. */
static int group_at(const char *text)
{
    return *text == '\\' ? g_ascii_digit_value(text[1]) : -1;
}

/* The bytes of the character, the reference or the doubled backslash at `text`. */
static size_t piece_bytes(const char *text)
{
    return group_at(text) >= 0 || g_str_has_prefix(text, "\\\\") ? 2 : 1;
}

static bool add_rule(renamer *rules, const char *text, GError **error)
{
    const char *arrow = g_strrstr(text, "=>");
    if (!arrow)
        return expression_refuse(error, "--rename", text, strchr(text, 0),
                                 "=> is needed, and a new name. Quote it for the shell, as in '[0-9]+=>N'");
    if (arrow == text)
        return expression_refuse(error, "--rename", text, text, "a regular expression must come before =>");
    struct rename_rule *rule = &rules->items[rules->count];
    g_autofree char *pattern = g_strndup(text, (size_t)(arrow - text));
    int failure = regcomp(&rule->regex, pattern, REG_EXTENDED);
    if (failure) {
        char problem[100];
        regerror(failure, &rule->regex, problem, sizeof problem);
        *problem = g_ascii_tolower(*problem);
        return expression_refuse(error, "--rename", text, text + sound_prefix_bytes(pattern), problem);
    }
    rules->count++;
    rule->replacement = g_strdup(arrow + 2);
    for (const char *at = arrow + 2; *at; at += piece_bytes(at))
        if (group_at(at) > (int)rule->regex.re_nsub)
            return expression_refuse(error, "--rename", text, at, "the regular expression has no such group");
    return true;
}

renamer *renamer_parse(const char *const *texts, GError **error)
{
    size_t count = texts ? g_strv_length((char **)texts) : 0;
    renamer *rules = g_malloc0(sizeof *rules + count * sizeof *rules->items);
    rules->utf8 = count ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0) : (locale_t)0;
    locale_t usual = uselocale(rules->utf8);
    bool is_sound = true;
    for (size_t i = 0; i < count && is_sound; i++)
        is_sound = add_rule(rules, texts[i], error);
    uselocale(usual);
    if (!is_sound)
        g_clear_pointer(&rules, renamer_free);
    return rules;
}

void renamer_free(renamer *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        regfree(&rules->items[i].regex);
        g_free(rules->items[i].replacement);
    }
    if (rules->utf8)
        freelocale(rules->utf8);
    g_free(rules);
}

static void apply_rule(struct rename_rule *rule, GString *name)
{
    regmatch_t groups[MOST_GROUPS_NAMED + 1];
    if (regexec(&rule->regex, name->str, G_N_ELEMENTS(groups), groups, 0))
        return;
    rule->has_matched = true;
    g_autoptr(GString) result = g_string_new_len(name->str, groups[0].rm_so);
    for (const char *at = rule->replacement; *at; at += piece_bytes(at)) {
        int group = group_at(at);
        if (group < 0)
            g_string_append_c(result, *at);
        else if (groups[group].rm_so >= 0)
            g_string_append_len(result, name->str + groups[group].rm_so, groups[group].rm_eo - groups[group].rm_so);
    }
    g_string_assign(name, g_string_append(result, name->str + groups[0].rm_eo)->str);
}

void renamer_apply(renamer *rules, GString *name)
{
    locale_t usual = uselocale(rules->utf8);
    for (size_t i = 0; i < rules->count; i++)
        apply_rule(&rules->items[i], name);
    uselocale(usual);
}

bool renamer_has_matched(const renamer *rules, size_t index)
{
    return rules->items[index].has_matched;
}
