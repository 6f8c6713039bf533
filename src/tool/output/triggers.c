#include "tool/output/triggers.h"

#include "tool/output/export/packer.h"
#include "tool/output/text.h"

enum { MOST_LINES = 8 };

void append_trigger(GString *out, const struct trigger *trigger)
{
    static const char *const verbs[] = { "took ", "had been open for ", "was marked" };
    g_string_append_printf(out, "'%s%s%s' %s", trigger->domain, *trigger->domain ? "/" : "", trigger->name,
                           verbs[trigger->form]);
    if (trigger->form != TRIGGER_MARK)
        append_duration(out, (double)trigger->length_ns);
    const char *unnamed = trigger->tid == trigger->pid ? "main" : "a thread";
    g_string_append_printf(out, " on %s (pid %" G_GINT64_FORMAT ", tid %" G_GINT64_FORMAT ")",
                           *trigger->thread ? trigger->thread : unnamed, trigger->pid, trigger->tid);
}

void append_trigger_entry(GByteArray *entries, const struct trigger *trigger)
{
    APPEND_ENTRY(entries, LAPSE_ENTRY_TRIGGER, ENTRY_TEXT(trigger->rule), ENTRY_TEXT(trigger->domain),
                 ENTRY_TEXT(trigger->name), ENTRY_NUMBER(trigger->form), ENTRY_NUMBER(trigger->length_ns),
                 ENTRY_NUMBER(trigger->stream), ENTRY_NUMBER(trigger->start_ticks), ENTRY_NUMBER(trigger->pid),
                 ENTRY_NUMBER(trigger->tid), ENTRY_TEXT(trigger->thread));
}

void report_trigger_lines(struct report *report)
{
    const struct catalog *catalog = trace_catalog(report->selection->trace);
    bool has_lines = style_is_for_people(&report->options->style) && !report->options->is_usd;
    g_autoptr(GArray) triggers = catalog && has_lines ? triggers_read(catalog) : NULL;
    for (guint i = 0; triggers && i < MIN(triggers->len, MOST_LINES); i++) {
        const struct trigger *trigger = &g_array_index(triggers, struct trigger, i);
        g_autoptr(GString) text = g_string_new(NULL);
        int64_t start_ns;
        append_trigger(text, trigger);
        if (trigger_start_ns(catalog, trigger, &start_ns)) {
            g_string_append(text, trigger->form == TRIGGER_MARK ? ", at " : ", from ");
            append_formatted(text, "%.6f", (double)start_ns / 1e9);
            g_string_append(text, " s");
        }
        fputs(i ? "" : "\n", report->out);
        report_line(report, "Saved by the rule '%s': %s.", trigger->rule, text->str);
    }
}

void report_trigger_json(struct report *report)
{
    static const struct column columns[] = {
        { "rule", NULL, 0 },  { "domain", NULL, 0 },   { "name", NULL, 0 },
        { "state", NULL, 0 }, { "start_ns", NULL, 0 }, { "duration_ns", NULL, 0 },
        { "pid", NULL, 0 },   { "tid", NULL, 0 },      { "thread", NULL, 0 },
    };
    static const char *const states[] = { "ended", "open", "mark" };
    const struct catalog *catalog = trace_catalog(report->selection->trace);
    g_autoptr(GArray) triggers = catalog ? triggers_read(catalog) : NULL;
    struct table *table = report_table(report, "triggers", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; triggers && i < triggers->len; i++) {
        const struct trigger *trigger = &g_array_index(triggers, struct trigger, i);
        int64_t start_ns;
        bool is_placed = trigger_start_ns(catalog, trigger, &start_ns);
        table_text(table, trigger->rule);
        table_text(table, trigger->domain);
        table_text(table, trigger->name);
        table_text(table, states[trigger->form]);
        table_integer_or_null(table, start_ns, is_placed);
        table_integer_or_null(table, trigger->length_ns, trigger->form != TRIGGER_MARK);
        table_integer(table, trigger->pid);
        table_integer(table, trigger->tid);
        table_text(table, trigger->thread);
    }
    table_end(table);
}
