/* Fuzzes the small parsers of what users type. The first byte chooses one. The rest is its text, and after a newline a
 * name or a value to try the result on. */
#include "format/units.h"
#include "runtime/record/names/patterns.h"
#include "tool/analyze/filter.h"
#include "tool/analyze/filters/conditions.h"
#include "tool/analyze/filters/renamer.h"
#include "tool/analyze/live/rules.h"
#include "tool/output/cpp_name.h"

#include <stdlib.h>

enum { MOST_INPUT_BYTES = 200, MOST_REGEX_BYTES = 10 };

static void try_where(const char *text, const char *value)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) expressions = g_strsplit(text, ";", 3);
    g_autoptr(conditions) all = conditions_parse((const char *const *)expressions, &error);
    if (!all || !*expressions)
        return;
    const char *key = conditions_key(all, 0);
    const struct lapse_field fields[] = {
        { key, { .type = LAPSE_TYPE_STRING, .string_bytes = (uint32_t)strlen(value), .as.string = value } },
        { key, { .type = LAPSE_TYPE_F64, .as.f64 = g_ascii_strtod(value, NULL) } },
        { key, { .type = LAPSE_TYPE_I64, .as.i64 = g_ascii_strtoll(value, NULL, 0) } },
    };
    conditions_hold(all, &(struct attributes){ .fields = fields, .field_count = G_N_ELEMENTS(fields) });
}

/* The regular expression is the C library's to compile, and counted repeats or back-references can exhaust it. */
static bool is_tame(const char *rule)
{
    const char *arrow = g_strrstr(rule, "=>");
    size_t bytes = arrow ? (size_t)(arrow - rule) : 0;
    return bytes <= MOST_REGEX_BYTES && strcspn(rule, "{\\") >= bytes;
}

static void try_rename(const char *text, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(renamer) rules = is_tame(text) ? renamer_parse((const char *const[]){ text, NULL }, &error) : NULL;
    g_autoptr(GString) renamed = g_string_new(name);
    if (rules)
        renamer_apply(rules, renamed);
}

/* The recorder has a matcher of its own, which must agree with the reader's. */
static void try_pattern(const char *text, const char *name)
{
    g_autofree struct lapse_patterns *recorders = g_malloc(sizeof *recorders + strlen(text) + 1);
    recorders->bytes = strlen(text) + 1;
    memcpy(recorders->text, text, recorders->bytes);
    struct model *model = model_new();
    uint32_t id = model_add_name(model, model_add_domain(model, "db", 2), name, strlen(name));
    bool is_matched = patterns_match_name((const char *const[]){ text, NULL }, model, id);
    model_free(model);
    if (is_matched != lapse_patterns_match(recorders, "db", name, strlen(name)))
        abort();
}

static void try_quantity(const char *text, G_GNUC_UNUSED const char *unused)
{
    int64_t ns = 0;
    uint64_t bytes = 1;
    lapse_duration_parse(text, &ns);
    lapse_size_parse(text, &bytes);
    if (ns < 0 || !bytes || bytes > INT64_MAX)
        abort();
}

static void try_rule(const char *text, G_GNUC_UNUSED const char *unused)
{
    struct snapshot_rule rule;
    if (snapshot_rule_parse(&rule, text))
        snapshot_rule_clear(&rule);
}

static void try_shortening(const char *text, const char *width)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) name = g_string_new(valid);
    cpp_name_find_function(valid, &(size_t){ 0 });
    cpp_name_shorten(name, strlen(width));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const parsers[])(const char *, const char *) = { try_where,    try_rename, try_pattern,
                                                                   try_quantity, try_rule,   try_shortening };
    if (!size || size > MOST_INPUT_BYTES)
        return 0;
    g_autofree char *input = g_strndup((const char *)data + 1, size - 1);
    size_t first_line = strcspn(input, "\n");
    g_autofree char *text = g_strndup(input, first_line);
    parsers[*data % G_N_ELEMENTS(parsers)](text, input + first_line + (input[first_line] != 0));
    return 0;
}
