/* Parses a command line against its command's flags, and the values that flags take. */
#include "tool/cli/command.h"

#include "format/units.h"
#include "tool/cli/flag_value.h"
#include "tool/output/text.h"

#include <getopt.h>
#include <string.h>

enum { FIRST_FLAG_CODE = 256 };

const struct flag filter_flags[] = {
    { "name", 0, "PATTERN", NULL, "only these names. A pattern takes * and ?, and any filter may be repeated" },
    { "exclude-name", 0, "PATTERN", NULL, "all but these names. What ran inside them stays" },
    { "domain", 0, "PATTERN", NULL, "only these domains; '' or default is the global one" },
    { "category", 0, "PATTERN", NULL, "only these categories, by name or else by number" },
    { "thread", 0, "PATTERN", NULL, "only these threads, by name or kernel id" },
    { "process", 0, "PATTERN", NULL, "only these processes, by name, pid or rank:N" },
    { "inside", 0, "PATTERN", NULL, "only these scopes, and what happens inside them" },
    { "where", 0, "KEY=VALUE", NULL, "only calls with such a field; also != < <= > >=. Several must all hold" },
    { "longer-than", 0, "TIME", NULL,
      "only calls that took longer. With --inside, this and --where choose those scopes" },
    { "from", 0, "TIME", NULL, "only from this long after the start of the trace, such as 1.5s" },
    { "to", 0, "TIME", NULL, "only up to this time. Scopes that cross either end are clipped" },
    { "last", 0, "TIME", NULL, "only this much of the end of the trace" },
    { "no-samples", 0, NULL, NULL, "all but the samples of lapse record --sample" },
    { "rename", 0, "REGEX=>NAME", NULL, "before other filters, replace the part of each name that matches" },
    { "align", 0, "MARK", NULL, "move each host and file in time, so that they all have this mark at once" },
    { 0 },
};

const struct flag common_flags[] = {
    { "help", 'h', NULL, NULL, "show this help" },
    { 0 },
};

struct call {
    const struct command *command;
    GPtrArray *flags;   /* of const struct flag */
    GHashTable *values; /* from a flag's name to an array of its values, ending with NULL */
    char **operands;
    size_t operand_count;
};

static const struct flag *find_flag(const struct call *call, const char *name, int letter)
{
    for (guint i = 0; i < call->flags->len; i++) {
        const struct flag *flag = call->flags->pdata[i];
        if (name ? !strcmp(flag->name, name) : flag->letter == letter)
            return flag;
    }
    return NULL;
}

GPtrArray *command_flags(const struct command *command)
{
    const struct flag *lists[] = { command->flags, command->takes_filters ? filter_flags : NULL, common_flags };
    struct call call = { .flags = g_ptr_array_new() };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const struct flag *flag = lists[i]; flag && flag->name; flag++)
            if (!find_flag(&call, flag->name, 0))
                g_ptr_array_add(call.flags, (void *)flag);
    return call.flags;
}

static const struct flag *flag_of_code(const struct call *call, int code)
{
    if (code >= FIRST_FLAG_CODE)
        return call->flags->pdata[code - FIRST_FLAG_CODE];
    return code ? find_flag(call, NULL, code) : NULL;
}

static bool is_allowed(const struct call *call, const struct flag *flag, const char *value)
{
    if (!flag->choices)
        return true;
    g_auto(GStrv) choices = g_strsplit(flag->choices, "|", 0);
    if (g_strv_contains((const char *const *)choices, value))
        return true;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (char **choice = choices; *choice; choice++)
        g_ptr_array_add(known, *choice);
    g_autofree char *what = g_strdup_printf("--%s takes %s, not", flag->name, flag->choices);
    complain_of_word(what, value, known, NULL);
    if (g_str_equal(flag->name, "by") && find_flag(call, "group-by", 0)) {
        g_autoptr(GString) word = g_string_new(NULL);
        append_shell_word(word, value);
        complain("to split each name by a field, or by site, category or color, use --group-by %s", word->str);
    }
    return false;
}

static void add_value(struct call *call, const struct flag *flag, char *value)
{
    GPtrArray *values = g_hash_table_lookup(call->values, flag->name);
    if (!values) {
        values = g_ptr_array_new();
        g_ptr_array_add(values, NULL);
        g_hash_table_insert(call->values, (void *)flag->name, values);
    }
    g_ptr_array_insert(values, (int)values->len - 1, value);
}

/* `flag` is the one that getopt_long() recognised, if any. */
static void complain_of_flag(const struct call *call, const struct flag *flag, const char *argument)
{
    const char *command = call->command->name;
    if (flag && flag->value) {
        complain("--%s needs a value: --%s %s", flag->name, flag->name, flag->choices ? flag->choices : flag->value);
    } else if (flag) {
        complain("--%s takes no value.", flag->name);
    } else {
        g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
        for (guint i = 0; !optopt && i < call->flags->len; i++)
            g_ptr_array_add(known, g_strconcat("--", ((const struct flag *)call->flags->pdata[i])->name, NULL));
        g_autofree char *word = optopt ? g_strdup_printf("-%c", optopt) : g_strndup(argument, strcspn(argument, "="));
        g_autofree char *what = g_strdup_printf("%s has no option", command);
        g_autofree char *advice = g_strdup_printf("'lapse %s --help' lists them.", command);
        complain_of_word(what, word, known, advice);
    }
}

static bool parse_flags(struct call *call, int count, char **arguments)
{
    g_autofree struct option *options = g_new0(struct option, call->flags->len + 1);
    g_autoptr(GString) letters = g_string_new(call->command->runs_a_command ? "+" : "");
    for (guint i = 0; i < call->flags->len; i++) {
        const struct flag *flag = call->flags->pdata[i];
        int takes = flag_needs_value(flag) ? required_argument : flag->value ? optional_argument : no_argument;
        options[i] = (struct option){ flag->name, takes, NULL, FIRST_FLAG_CODE + (int)i };
        if (flag->letter)
            g_string_append_printf(letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }
    opterr = 0;
    optind = 0;
    for (int code; (code = getopt_long(count, arguments, letters->str, options, NULL)) != -1;) {
        const struct flag *flag = flag_of_code(call, code == '?' ? optopt : code);
        if (code == '?' || !flag) {
            complain_of_flag(call, flag, arguments[optind - 1]);
            return false;
        }
        if (!is_allowed(call, flag, optarg))
            return false;
        add_value(call, flag, flag->value && optarg ? optarg : "");
    }
    call->operands = arguments + optind;
    call->operand_count = (size_t)(count - optind);
    return true;
}

struct call *call_parse(const struct command *command, int count, char **arguments)
{
    struct call *call = g_new0(struct call, 1);
    call->command = command;
    call->flags = command_flags(command);
    call->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    if (!parse_flags(call, count, arguments))
        g_clear_pointer(&call, call_free);
    return call;
}

void call_free(struct call *call)
{
    g_ptr_array_unref(call->flags);
    g_hash_table_unref(call->values);
    g_free(call);
}

bool call_has(const struct call *call, const char *flag)
{
    return g_hash_table_contains(call->values, flag);
}

const char *call_value(const struct call *call, const char *flag, const char *fallback)
{
    const GPtrArray *values = g_hash_table_lookup(call->values, flag);
    return values ? values->pdata[values->len - 2] : fallback;
}

const char *const *call_values(const struct call *call, const char *flag)
{
    const GPtrArray *values = g_hash_table_lookup(call->values, flag);
    return values ? (const char *const *)values->pdata : NULL;
}

void call_append_filters(const struct call *call, bool has_window, GString *out)
{
    for (const struct flag *flag = filter_flags; flag->name; flag++) {
        if (!has_window && (g_strv_contains((const char *const[]){ "from", "to", "last", NULL }, flag->name)))
            continue;
        for (const char *const *value = call_values(call, flag->name); value && *value; value++) {
            g_string_append_printf(out, "%s--%s", out->len ? " " : "", flag->name);
            if (flag->value)
                append_shell_word(g_string_append_c(out, ' '), *value);
        }
    }
}

const char *const *call_operands(const struct call *call, size_t *count)
{
    if (count)
        *count = call->operand_count;
    return (const char *const *)call->operands;
}

struct table_style call_table_style(const struct call *call)
{
    struct table_style style = terminal_style();
    table_format_named(call_value(call, "format", "text"), &style.format);
    style.color &= style.format == TABLE_TEXT;
    return style;
}

bool call_integer(const struct call *call, const char *flag, int64_t least, int64_t most, int64_t *result)
{
    const char *text = call_value(call, flag, NULL);
    if (!text || g_ascii_string_to_signed(text, 10, least, most, result, NULL))
        return true;
    if (most >= INT32_MAX && strlen(text) < 10)
        complain("--%s takes a whole number of at least %" G_GINT64_FORMAT ", not '%s'.", flag, least, text);
    else
        complain("--%s takes a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ", not '%s'.", flag, least,
                 most, text);
    return false;
}

bool call_percent(const struct call *call, const char *flag, double *result)
{
    const char *text = call_value(call, flag, NULL);
    if (!text)
        return true;
    double percent;
    const char *unit = lapse_quantity_parse(text, &percent);
    if (!unit || (*unit && strcmp(unit, "%") != 0)) {
        complain("--%s takes a percentage, such as 10%% or 0.5%%, not '%s'.", flag, text);
        return false;
    }
    *result = percent;
    return true;
}

bool call_duration(const struct call *call, const char *flag, int64_t *result_ns)
{
    const char *text = call_value(call, flag, NULL);
    if (!text || lapse_duration_parse(text, result_ns))
        return true;
    if (*text == '-' && lapse_quantity_parse(text + 1, &(double){ 0 })) {
        bool is_window = g_str_equal(flag, "from") || g_str_equal(flag, "to");
        complain("--%s takes a time that is not negative, not '%s'.%s", flag, text,
                 is_window ? " It counts from the start of the trace; for the end, use --last TIME." : "");
        return false;
    }
    complain("--%s takes a time with its unit (ns, us, ms, s, min or h), such as 1.5s, not '%s'.", flag, text);
    return false;
}

bool call_size(const struct call *call, const char *flag, uint64_t *result_bytes)
{
    const char *text = call_value(call, flag, NULL);
    if (!text || lapse_size_parse(text, result_bytes))
        return true;
    complain("--%s takes a size, such as 512K, 8M or 1G, not '%s'.", flag, text);
    return false;
}
