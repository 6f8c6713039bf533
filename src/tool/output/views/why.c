/* The why view: what sets a name's slow calls apart from its typical ones. People get a section for each name, JSON an
 * object for each, and CSV a row for each cause. */
#include "tool/analyze/causes/why.h"
#include "tool/output/causes.h"
#include "tool/output/labels.h"
#include "tool/output/text.h"
#include "tool/output/views/outline.h"

#include <inttypes.h>

enum { DEFAULT_NAMES = 3, SHOWN_FIELDS = 3, SHOWN_LINKS = 3 };

/* What its calls are, in the plural. */
static const char *calls_word(const struct slow_name *name)
{
    if (name->timing != TIMING_CALL)
        return timing_words(name->timing)->many;
    return name->kind == INSTANCE_TURN ? "turns" : name->kind == INSTANCE_RANGE ? "ranges" : "calls";
}

static void write_heading(struct report *report, const struct slow_name *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_name(text, report->model, name->name);
    append_duration(g_string_append(text, ": typically "), (double)name->typical_ns);
    append_duration(g_string_append(text, ", P99 "), (double)name->p99_ns);
    report_part(report, "why");
    report_line(report, "%s", text->str);
    append_count(g_string_truncate(text, 0), (double)name->slow_calls);
    append_count(g_string_append(text, " of "), (double)name->calls);
    g_string_append_printf(text, " %s took more than ", calls_word(name));
    append_duration(text, (double)name->limit_ns);
    append_duration(g_string_append(text, ", with an excess of "), (double)name->excess_ns);
    report_sentence(report, "", g_string_append(text, name->slow_calls > 1 ? " in all:" : ":")->str);
}

static void write_causes(struct report *report, const struct slow_name *name)
{
    for (guint i = 0; i < name->notable_causes; i++) {
        const struct cause *cause = &g_array_index(name->causes, struct cause, i);
        g_autofree char *lead =
            g_strdup_printf("%4.0f%%  %*" PRIu64 " × ", 100 * cause->excess_ns / (double)name->excess_ns,
                            snprintf(NULL, 0, "%" PRIu64, name->slow_calls), cause->slow_calls);
        g_autoptr(GString) text = g_string_new(NULL);
        append_cause(text, report->model, cause);
        report_sentence(report, lead, text->str);
    }
    if (name->causes->len > name->notable_causes)
        report_line(report, "       and %u smaller", name->causes->len - name->notable_causes);
}

static void append_condition(GString *out, const struct slow_field *field)
{
    g_string_append_printf(out, "%s%s", field->key, field->relation);
    append_value(out, &field->value);
}

static void write_fields(struct report *report, const struct slow_name *name)
{
    for (guint i = 0; i < MIN(name->fields->len, SHOWN_FIELDS); i++) {
        const struct slow_field *field = &g_array_index(name->fields, struct slow_field, i);
        g_autoptr(GString) text = g_string_new("With ");
        append_condition(text, field);
        append_count(g_string_append(text, ", "), (double)field->slow_calls);
        append_count(g_string_append(text, " of "), (double)field->calls);
        append_count(g_string_append(text, " were slow; without, "), (double)(name->slow_calls - field->slow_calls));
        append_count(g_string_append(text, " of "), (double)(name->calls - field->calls));
        report_sentence(report, "", g_string_append_c(text, '.')->str);
    }
}

static void table_causes_at(struct table *table, const struct slow_name *name, uint32_t node)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < name->notable_causes; i++) {
        const struct cause *cause = &g_array_index(name->causes, struct cause, i);
        if (cause->node == node && !strstr(text->str, cause_title(cause->kind)))
            g_string_append(g_string_append(text, text->len ? ", " : ""), cause_title(cause->kind));
    }
    table_text(table, text->str);
}

/* How many rows from this one on only lead to a child that has nearly all their difference. */
static guint count_links(const GArray *differences, guint first)
{
    const struct scope_difference *scope = &g_array_index(differences, struct scope_difference, first);
    guint links = 0;
    for (; first + links + 1 < differences->len && scope[1].depth == scope->depth + 1; scope++, links++)
        if (scope[1].slow_ns - scope[1].typical_ns < 0.95 * (scope->slow_ns - scope->typical_ns))
            break;
    return links;
}

static void table_difference(struct table *table, const struct model *model, const struct slow_name *name, guint row)
{
    const struct scope_difference *scope = &g_array_index(name->differences, struct scope_difference, row);
    g_autoptr(GString) text = g_string_new(NULL);
    append_indent(text, scope->depth);
    append_name(text, model, scope->name);
    table_text(table, text->str);
    table_duration(table, scope->typical_ns);
    table_duration(table, scope->slow_ns);
    table_duration(table, scope->slow_ns - scope->typical_ns);
    g_string_truncate(text, 0);
    if (scope->slow_calls > 1.1 * scope->typical_calls || scope->typical_calls > 1.1 * scope->slow_calls) {
        append_count(text, scope->typical_calls);
        append_count(g_string_append(text, " → "), scope->slow_calls);
    }
    table_text(table, text->str);
    table_causes_at(table, name, scope->node);
}

/* The middle of a long chain of scopes is left out. */
static void write_differences(struct report *report, const struct slow_name *name)
{
    static const struct column columns[] = {
        { NULL, "Scope", 0 },      { NULL, "Typical", 0 }, { NULL, "Mean slow", 0 },
        { NULL, "Difference", 0 }, { NULL, "Calls", 2 },   { NULL, "Cause", 1 },
    };
    if (name->differences->len < 2)
        return;
    struct table *table = report_table(report, "why", columns, G_N_ELEMENTS(columns));
    for (guint first = 0, links; first < name->differences->len; first += links + 1) {
        links = count_links(name->differences, first);
        for (guint i = 0; i <= links; i++) {
            if (i == SHOWN_LINKS && links > 3 * SHOWN_LINKS) {
                g_autoptr(GString) text = g_string_new(NULL);
                append_indent(text, g_array_index(name->differences, struct scope_difference, first + i).depth);
                g_string_append_printf(text, "(%u more)", links - 2 * SHOWN_LINKS);
                table_text(table, text->str);
                for (size_t column = 1; column < G_N_ELEMENTS(columns); column++)
                    table_null(table);
                i = links - SHOWN_LINKS;
            }
            table_difference(table, report->model, name, first + i);
        }
    }
    table_end(table);
}

static void write_sections(struct report *report, const GPtrArray *names, size_t others)
{
    for (guint i = 0; i < names->len; i++) {
        write_heading(report, names->pdata[i]);
        write_causes(report, names->pdata[i]);
        write_fields(report, names->pdata[i]);
        write_differences(report, names->pdata[i]);
    }
    if (names->len && (!others || report->options->top))
        return;
    report_part(report, "why");
    if (names->len)
        report_line(report, "%zu more with less excess: choose with --name or --top.", others);
    else
        report_line(report, "No call took a tenth longer than is typical of its name.");
}

static void json_differences(json_writer *json, const struct model *model, const GArray *differences)
{
    json_open(json, NULL, '[');
    for (guint i = 0; i < differences->len; i++) {
        const struct scope_difference *scope = &g_array_index(differences, struct scope_difference, i);
        json_open(json, NULL, '{');
        json_name(json, model, scope->name);
        json_integer(json, "depth", scope->depth + 1);
        json_real(json, "typical_ns", scope->typical_ns);
        json_real(json, "slow_ns", scope->slow_ns);
        json_real(json, "typical_calls", scope->typical_calls);
        json_real(json, "calls", scope->slow_calls);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void json_fields(json_writer *json, const GArray *fields)
{
    json_open(json, NULL, '[');
    for (guint i = 0; i < fields->len; i++) {
        const struct slow_field *field = &g_array_index(fields, struct slow_field, i);
        json_open(json, NULL, '{');
        json_string(json, "key", field->key);
        json_string(json, "relation", field->relation);
        json_value(json, "value", &field->value);
        json_integer(json, "count", (int64_t)field->calls);
        json_integer(json, "slow_calls", (int64_t)field->slow_calls);
        json_close(json, '}');
    }
    json_close(json, ']');
}

#define SLOW_NAME_COLUMNS                                                                     \
    NAME_COLUMNS(NULL), { "kind", NULL, 0 }, { "count", NULL, 0 }, { "slow_calls", NULL, 0 }, \
        { "typical_ns", NULL, 0 }, { "p99_ns", NULL, 0 }, { "slow_above_ns", NULL, 0 },       \
    {                                                                                         \
        "excess_ns", NULL, 0                                                                  \
    }

static void table_slow_name(struct table *table, const struct model *model, const struct slow_name *name)
{
    table_name(table, model, name->name);
    table_text(table, name->timing == TIMING_CALL ? instance_kind_name(name->kind) : timing_words(name->timing)->one);
    table_integer(table, (int64_t)name->calls);
    table_integer(table, (int64_t)name->slow_calls);
    table_nanoseconds(table, name->typical_ns);
    table_nanoseconds(table, name->p99_ns);
    table_nanoseconds(table, name->limit_ns);
    table_nanoseconds(table, name->excess_ns);
}

static void write_json(struct report *report, const GPtrArray *names)
{
    static const struct column columns[] = {
        SLOW_NAME_COLUMNS, { "causes", NULL, 0 }, { "fields", NULL, 0 }, { "tree", NULL, 0 }
    };
    struct table *table = report_table(report, "why", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < names->len; i++) {
        const struct slow_name *name = names->pdata[i];
        table_slow_name(table, report->model, name);
        g_autoptr(json_writer) causes = json_new(JSON_SPACED);
        json_causes(causes, NULL, report->model, name->causes);
        table_json(table, causes, "");
        g_autoptr(json_writer) fields = json_new(JSON_SPACED);
        json_fields(fields, name->fields);
        table_json(table, fields, "");
        g_autoptr(json_writer) tree = json_new(JSON_SPACED);
        json_differences(tree, report->model, name->differences);
        table_json(table, tree, "");
    }
    table_end(table);
}

static void write_csv(struct report *report, const GPtrArray *names)
{
    static const struct column columns[] = {
        SLOW_NAME_COLUMNS,       { "cause", NULL, 0 },       { "cause_path", NULL, 0 },
        { "cause_ns", NULL, 0 }, { "cause_calls", NULL, 0 }, { "holder", NULL, 0 },
    };
    struct table *table = report_table(report, "why", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < names->len; i++) {
        const struct slow_name *name = names->pdata[i];
        for (guint j = 0; j < name->causes->len; j++) {
            const struct cause *cause = &g_array_index(name->causes, struct cause, j);
            table_slow_name(table, report->model, name);
            table_text(table, cause_key(cause->kind));
            table_cause_path(table, report->model, cause);
            table_nanoseconds(table, cause_excess_ns(cause));
            table_integer(table, (int64_t)cause->slow_calls);
            table_holder(table, report->model, cause);
        }
    }
    table_end(table);
}

static bool write_why(struct report *report, GError **error)
{
    const struct report_options *options = report->options;
    size_t others;
    g_autoptr(GPtrArray) names =
        find_slow_names(report->selection, options->top ? options->top : DEFAULT_NAMES, &others, error);
    if (!names)
        return false;
    if (style_is_for_people(&options->style))
        write_sections(report, names, others);
    else if (options->style.format == TABLE_JSON)
        write_json(report, names);
    else
        write_csv(report, names);
    return true;
}

const struct view why_view = { "why", OPTION_TOP, NULL, write_why };
