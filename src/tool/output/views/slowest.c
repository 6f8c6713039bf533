/* The slowest view: single calls, with what was around and inside them, and why they were slow. Text has a paragraph
 * for each. Spans' lives and lock waits are ranked apart from the calls, after them. */
#include "tool/analyze/slowest.h"
#include "tool/analyze/causes/typical.h"
#include "tool/analyze/slow_functions.h"
#include "tool/analyze/summary.h"
#include "tool/output/causes.h"
#include "tool/output/paths.h"
#include "tool/output/report.h"
#include "tool/output/text.h"
#include "tool/output/usage.h"

#include <string.h>

enum { DEFAULT_CALLS = 10, SHOWN_CHILDREN = 5, SHOWN_CAUSES = 3, HEADING_FIELD_BYTES = 32, NOTABLE_FAULTS = 100 };

struct rankings {
    struct timing_sink sink;
    struct slowest *timings[REPORTED_TIMINGS];
    struct survey *survey;
    GHashTable *functions; /* from slow_functions_find() */
    bool has_idle_span;    /* otherwise the spans' lives only repeat their turns */
};

static void consider_call(void *context, struct instance *instance)
{
    struct rankings *rankings = context;
    slowest_add(rankings->timings[TIMING_CALL], instance);
    survey_add(rankings->survey, TIMING_CALL, instance);
}

static void consider_timing(void *context, enum timing timing, const struct instance *instance)
{
    struct rankings *rankings = context;
    if (timing == TIMING_SPAN_LIFE && !life_is_all_work(instance->end_ns - instance->start_ns, instance->self_ns))
        rankings->has_idle_span = true;
    slowest_add(rankings->timings[timing], instance);
    survey_add(rankings->survey, timing, instance);
}

static void describe_callers(const struct model *model, const GArray *path, GString *text, json_writer *json)
{
    describe_path(model, path ? (const uint32_t *)(const void *)path->data : NULL, path ? path->len : 0, text, json);
}

static void describe_children(const struct model *model, const GArray *children, GString *text, json_writer *json)
{
    json_open(json, NULL, '[');
    for (guint i = 0; children && i < children->len; i++) {
        const struct slow_child *child = &g_array_index(children, struct slow_child, i);
        json_open(json, NULL, '{');
        json_name(json, model, child->name);
        json_integer(json, "count", (int64_t)child->count);
        json_integer(json, "total_ns", child->total_ns);
        json_close(json, '}');
        if (i == SHOWN_CHILDREN)
            g_string_append_printf(text, ", and %u more", children->len - i);
        if (i >= SHOWN_CHILDREN)
            continue;
        append_name(g_string_append(text, i ? ", " : ""), model, child->name);
        append_duration(g_string_append_c(text, ' '), (double)child->total_ns);
        if (child->count > 1)
            g_string_append_printf(text, " (%" G_GUINT64_FORMAT " calls)", child->count);
    }
    json_close(json, ']');
}

static void describe_functions(const struct model *model, const GArray *functions, GString *text, json_writer *json)
{
    json_open(json, NULL, '[');
    for (guint i = 0; functions && i < functions->len; i++) {
        const struct slow_function *found = &g_array_index(functions, struct slow_function, i);
        const struct sampled_function *function = function_at(model->call_stacks, found->function);
        const char *entry = found->entry == NO_ID ? NULL : function_at(model->call_stacks, found->entry)->name;
        json_open(json, NULL, '{');
        json_string(json, "name", function->name);
        json_string(json, "module", path_leaf(function->module));
        json_string(json, "under", entry);
        json_integer(json, "samples", found->samples);
        json_integer(json, "excess_ns", found->excess_ns);
        json_close(json, '}');
        if (i >= SHOWN_CAUSES)
            continue;
        append_duration(g_string_append(text, i ? ", " : "Samples put about "), (double)found->excess_ns);
        g_string_append_printf(text, "%s in %s", i ? "" : " of the excess", function->name);
        if (entry)
            g_string_append_printf(text, " under %s", entry);
    }
    json_close(json, ']');
}

typedef void describer(const struct model *model, const GArray *items, GString *text, json_writer *json);

static void table_list(struct table *table, const struct model *model, describer *describe, const GArray *items)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    describe(model, items, text, json);
    table_json(table, json, text->str);
}

static void describe_causes(const struct model *model, const GArray *causes, GString *text, json_writer *json)
{
    json_causes(json, NULL, model, causes);
    for (guint i = 0; causes && i < MIN(causes->len, SHOWN_CAUSES); i++)
        append_cause(g_string_append(text, i ? "; " : ""), model, &g_array_index(causes, struct cause, i));
}

static void table_why(struct table *table, const struct model *model, const struct slow_call *call)
{
    if (call->peers)
        table_nanoseconds(table, call->typical_ns);
    else
        table_null(table);
    g_autoptr(GArray) own_name = g_array_new(false, false, sizeof(uint32_t));
    const struct cause none = { CAUSE_NONE, .path = g_array_append_val(own_name, call->instance.name) };
    const struct cause *cause = call->causes ? &g_array_index(call->causes, struct cause, 0) : &none;
    table_text(table, cause_key(cause->kind));
    table_cause_path(table, model, cause);
    table_nanoseconds(table, cause_excess_ns(cause));
    table_holder(table, model, cause);
    table_list(table, model, describe_causes, call->causes);
}

static void write_table(struct report *report, enum timing timing, const GPtrArray *calls, GHashTable *functions)
{
    bool is_sampled = selection_has_samples(report->selection);
    const struct column leading[] = {
        NAME_COLUMNS("Name"),
        { "kind", "Kind", 0 },
        { "duration_ns", "Duration", 0 },
        { "self_ns", timing == TIMING_SPAN_LIFE ? "Busy" : "Self", 0 },
        { "start_ns", "Start", 0 },
        { "clipped", NULL, 0 },
        THREAD_COLUMNS(0),
        { "path", "Inside", 1 },
        ATTRIBUTE_COLUMNS(1),
        SITE_COLUMNS(1),
        { "children", "Children", 1 },
        { "typical_ns", "Typical", 0 },
        { "cause", NULL, 0 },
        { "cause_path", NULL, 0 },
        { "cause_ns", NULL, 0 },
        { "holder", NULL, 0 },
        { "causes", "Why", 1 },
        { is_sampled ? "cause_functions" : NULL, is_sampled ? "Functions" : NULL, 1 },
    };
    struct column columns[G_N_ELEMENTS(leading) + USAGE_COLUMNS];
    memcpy(columns, leading, sizeof leading);
    struct usage_survey usage = { 0 };
    for (guint i = 0; calls && i < calls->len; i++)
        usage_survey_add(&usage, &((const struct slow_call *)calls->pdata[i])->usage);
    usage_columns(columns + G_N_ELEMENTS(leading), &usage, &report->options->style);
    const char *key = timing == TIMING_CALL ? "slowest" : timing_words(timing)->key;
    struct table *table = report_table(report, key, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; calls && i < calls->len; i++) {
        const struct slow_call *call = calls->pdata[i];
        const struct instance *instance = &call->instance;
        table_name(table, report->model, instance->name);
        table_text(table, timing == TIMING_CALL ? instance_kind_name(instance->kind) : timing_words(timing)->one);
        table_nanoseconds(table, instance->end_ns - instance->start_ns);
        table_nanoseconds(table, instance->self_ns);
        table_moment(table, instance->start_ns);
        table_boolean(table, instance->flags & INSTANCE_CLIPPED);
        table_thread(table, report->model, instance->thread);
        table_list(table, report->model, describe_callers, call->path);
        table_attributes(table, instance->attributes);
        table_site(table, report->model, instance->label);
        table_list(table, report->model, describe_children, call->children);
        table_why(table, report->model, call);
        table_list(table, report->model, describe_functions, g_hash_table_lookup(functions, call));
        table_usage(table, &call->usage, 1);
    }
    table_end(table);
}

/* Nothing for a call that was all but always on the CPU, with few page faults. */
static void append_usage(GString *out, const struct slow_call *call)
{
    static const char *const titles[] = { " on the CPU", " blocked", " waiting for a core", " in the recorder" };
    const int64_t *of = call->usage.usage.of;
    int64_t least_ns = (call->instance.end_ns - call->instance.start_ns) / 20;
    if (!call->usage.has_cpu || (of[USAGE_CPU] >= 19 * least_ns && of[USAGE_PAGE_FAULTS] < NOTABLE_FAULTS))
        return;
    for (enum usage_part part = USAGE_CPU; part < USAGE_PAGE_FAULTS; part++) {
        if (part != USAGE_CPU && (!call->usage.has_parts || of[part] <= least_ns / 5))
            continue;
        append_duration(g_string_append(out, out->len ? ", " : ""), (double)of[part]);
        g_string_append(out, titles[part]);
    }
    if (of[USAGE_PAGE_FAULTS] >= NOTABLE_FAULTS) {
        append_count(g_string_append(out, ", "), (double)of[USAGE_PAGE_FAULTS]);
        g_string_append(out, " page faults");
    }
}

static void write_causes(struct report *report, const GArray *causes)
{
    for (guint i = 0; causes && i < MIN(causes->len, SHOWN_CAUSES); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        if (!cause->is_wait || cause->holder_path) /* that a wait was for its lock is no news */
            append_cause(text, report->model, cause);
        if (text->len)
            report_sentence(report, "    ", text->str);
    }
}

static void write_paragraph(struct report *report, enum timing timing, const struct slow_call *call, guint place,
                            GHashTable *functions)
{
    const struct model *model = report->model;
    const struct instance *instance = &call->instance;
    const struct attributes *attributes = instance->attributes;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_writer) unused = json_new(JSON_SPACED);
    append_duration(text, (double)(instance->end_ns - instance->start_ns));
    append_name(g_string_append(text, "  "), model, instance->name);
    if (timing != TIMING_CALL || instance->kind == INSTANCE_TURN)
        g_string_append_printf(text, " (%s)", timing == TIMING_CALL ? "one turn" : timing_words(timing)->one);
    g_string_append(text, instance->flags & INSTANCE_CLIPPED ? " (clipped)" : "");
    g_autoptr(GString) fields = g_string_new(NULL);
    append_fields(fields, attributes);
    if (fields->len && fields->len <= HEADING_FIELD_BYTES) {
        g_string_append(g_string_append(text, "  "), fields->str);
        g_string_truncate(fields, 0);
    }
    if (call->peers > 1)
        append_duration(g_string_append(text, "   typically "), (double)call->typical_ns);
    report_part(report, "slowest");
    report_line(report, "%2u. %s", place, text->str);
    write_causes(report, call->causes);
    describe_functions(model, g_hash_table_lookup(functions, call), g_string_truncate(text, 0), unused);
    if (text->len)
        report_sentence(report, "    ", text->str);

    append_formatted(g_string_truncate(text, 0), "%.6f", (double)instance->start_ns / 1e9);
    append_thread(g_string_append(text, " s, on "), model, instance->thread);
    report_fact(report, "    Start", text);
    describe_callers(model, call->path, text, unused);
    report_fact(report, "    Inside", text);
    append_site(text, model, instance->label);
    report_fact(report, "    Source", text);
    g_string_append(text, attributes && attributes->category ? attributes->category : "");
    report_fact(report, "    Category", text);
    if (attributes && attributes->color)
        append_color(text, attributes->color);
    report_fact(report, "    Colour", text);
    report_fact(report, "    Fields", fields);
    append_usage(text, call);
    report_fact(report, "    Time", text);
    if (timing == TIMING_SPAN_LIFE || (call->children && call->children->len))
        append_duration(text, (double)instance->self_ns);
    report_fact(report, timing == TIMING_SPAN_LIFE ? "    Busy" : "    Self", text);
    describe_children(model, call->children, text, unused);
    report_fact(report, "    Children", text);
}

static void write_ranking(struct report *report, struct rankings *rankings, enum timing timing)
{
    const GPtrArray *calls = slowest_calls(rankings->timings[timing], 0);
    if (timing != TIMING_CALL &&
        !report_wants_part(report, calls && (timing != TIMING_SPAN_LIFE || rankings->has_idle_span)))
        return;
    if (report->options->style.format != TABLE_TEXT)
        write_table(report, timing, calls, rankings->functions);
    else
        for (guint i = 0; calls && i < calls->len; i++)
            write_paragraph(report, timing, calls->pdata[i], i + 1, rankings->functions);
}

static bool write_slowest(struct report *report, GError **error)
{
    g_autoptr(call_survey) survey = survey_new();
    struct rankings rankings = { .sink = { consider_timing }, .survey = survey };
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++)
        rankings.timings[timing] = slowest_new(report->options->top ? report->options->top : DEFAULT_CALLS, false);
    struct visitor visitor = {
        .context = &rankings, .end = consider_call, .span = visit_span_life, .lock = visit_lock_wait
    };
    bool is_done = walk(report->selection, &visitor, error) &&
                   slow_calls_explain(rankings.timings, survey, report->selection, error);
    g_autoptr(GHashTable) functions =
        is_done ? slow_functions_find(slowest_calls(rankings.timings[TIMING_CALL], 0), report->selection, error) : NULL;
    rankings.functions = functions;
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++) {
        if (functions)
            write_ranking(report, &rankings, timing);
        slowest_free(rankings.timings[timing]);
    }
    return functions;
}

const struct view slowest_view = { "slowest", OPTION_TOP, NULL, write_slowest };
