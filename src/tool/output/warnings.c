#include "tool/output/warnings.h"

#include "tool/analyze/filters/prepared.h"
#include "tool/output/labels.h"
#include "tool/output/nearest.h"
#include "tool/output/text.h"

#include <string.h>

/* A newline in `format` starts a line. */
static G_GNUC_PRINTF(2, 3) void warn(const struct warner *to, const char *format, ...)
{
    g_autoptr(GString) marked = g_string_new(format);
    g_string_replace(marked, "\n", MESSAGE_BREAK, 0);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(marked->str, arguments);
    va_end(arguments);
    to->take(to->context, message);
}

enum subject { SUBJECT_NAME, SUBJECT_DOMAIN, SUBJECT_THREAD, SUBJECT_PROCESS };

/* Adds what the subject's item is called to `known`, and returns whether the patterns match it. */
static bool consider(const struct model *model, enum subject subject, uint32_t id, const char *const *patterns,
                     GPtrArray *known)
{
    switch (subject) {
    case SUBJECT_NAME: {
        const struct name *name = model_name(model, id);
        g_autoptr(GString) shown = g_string_new(strchr(*patterns, '/') ? NULL : name->text);
        if (!shown->len)
            append_name(shown, model, id);
        hide_internal_namespace(shown);
        if (*name->text)
            g_ptr_array_add(known, g_strdup(shown->str));
        return patterns_match_name(patterns, model, id);
    }
    case SUBJECT_DOMAIN:
        g_ptr_array_add(known, g_strdup(model_domain(model, id)));
        return patterns_match_domain(patterns, model, id);
    case SUBJECT_THREAD: {
        const struct thread *thread = model_thread(model, id);
        const char *name = thread_title(thread);
        g_ptr_array_add(known, *name ? g_strdup(name) : g_strdup_printf("%" G_GINT64_FORMAT, thread->tid));
        return patterns_match_thread(patterns, model, id);
    }
    default: {
        const struct process *process = model_process(model, id);
        g_ptr_array_add(known, g_strdup_printf("%" G_GINT64_FORMAT, process->pid));
        if (*process->name)
            g_ptr_array_add(known, g_strdup(process->name));
        return patterns_match_process(patterns, model, id);
    }
    }
}

static void warn_of_absence(const struct warner *to, const char *what, const char *pattern, const GPtrArray *known)
{
    g_autofree char *list = list_some(known);
    g_autofree char *advice = g_strdup_printf("The trace has %s.", known->len ? list : "none");
    g_autofree char *suggestion = suggest_nearest(pattern, known);
    warn(to, "%s '%s'.\n%s", what, pattern, suggestion ? suggestion : advice);
}

/* Warns of each pattern that matches nothing in the model, and returns whether there was one. */
static bool warn_of_patterns(const struct warner *to, const struct model *model, const char *flag,
                             const char *const *patterns, enum subject subject)
{
    const GPtrArray *items[] = { model->names, model->domains, model->threads, model->processes };
    g_autofree char *what = g_strdup_printf("nothing matches --%s", flag);
    bool has_warned = false;
    for (; patterns && *patterns; patterns++) {
        g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
        /* These two also choose sampled functions. */
        bool takes_functions = g_str_equal(flag, "name") || g_str_equal(flag, "exclude-name");
        bool matches = takes_functions && patterns_match_any_function((const char *const[]){ *patterns, NULL }, model);
        for (uint32_t id = 0; takes_functions && !matches && id < model->call_stacks->functions->len; id++)
            g_ptr_array_add(known, g_strdup(function_at(model->call_stacks, id)->name));
        for (uint32_t id = 0; !matches && id < items[subject]->len; id++)
            matches = consider(model, subject, id, (const char *const[]){ *patterns, NULL }, known);
        if (!matches && !takes_functions && subject == SUBJECT_NAME &&
            patterns_match_any_function((const char *const[]){ *patterns, NULL }, model))
            warn(to, "%s '%s', which is only a sampled function.\nFor the samples in it, use --view tree --name.", what,
                 *patterns);
        else if (!matches)
            warn_of_absence(to, what, *patterns, known);
        has_warned |= !matches;
    }
    return has_warned;
}

void warn_of_names(const struct warner *to, const struct model *model, const char *flag, const char *const *patterns)
{
    warn_of_patterns(to, model, flag, patterns, SUBJECT_NAME);
}

/* Adds to `known` each category, or each field's key, of the attributes. Returns whether `wanted` has a new one. */
static bool learn_texts(const struct attributes *attributes, bool of_keys, const char *const *wanted, GHashTable *known)
{
    for (uint32_t i = 0; attributes && i < (of_keys ? attributes->field_count : 1); i++) {
        const char *text = of_keys ? attributes->fields[i].key : attributes->category;
        if (text && g_hash_table_add(known, (void *)text) &&
            (of_keys ? g_strv_contains(wanted, text) : patterns_match(wanted, text)))
            return true;
    }
    return false;
}

/* The model lists neither categories nor keys, so this reads the trace again, until it finds one that is wanted. If
 * there is none, it warns and returns true. */
static bool warn_of_attributes(const struct warner *to, struct trace *trace, const char *flag, bool of_keys,
                               const char *const *wanted)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    const struct event *events;
    trace_rewind(trace, INT64_MIN, INT64_MAX);
    for (size_t count; (count = trace_read(trace, &events, &error));)
        for (const struct event *event = events; event < events + count; event++)
            if (learn_texts(event->attributes, of_keys, wanted, seen))
                return false;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, seen);
    for (void *text; g_hash_table_iter_next(&iterator, &text, NULL);)
        g_ptr_array_add(known, text);
    g_autofree char *what = g_strdup_printf(of_keys ? "no event has the field of --%s" : "nothing matches --%s", flag);
    for (; *wanted; wanted++)
        warn_of_absence(to, what, *wanted, known);
    return true;
}

bool warn_of_key(const struct warner *to, struct trace *trace, const char *flag, const char *key)
{
    return warn_of_attributes(to, trace, flag, true, (const char *const[]){ key, NULL });
}

static void warn_of_alignment(const struct warner *to, const struct selection *selection)
{
    const struct model *model = trace_model(selection->trace);
    const struct alignment *alignment = &selection->prepared->alignment;
    const char *mark = selection->filter.align;
    if (!alignment->marked) {
        warn_of_absence(to, "nothing was moved, since no mark matches --align", mark, alignment->marks);
    } else if (alignment->unmarked->len) {
        g_autoptr(GString) first = g_string_new(NULL);
        append_process(first, model, g_array_index(alignment->unmarked, uint32_t, 0));
        warn(to, "%u host(s) or file(s) lack the mark '%s', so --align left them where they were. One holds %s.",
             alignment->unmarked->len, mark, first->str);
    } else if (alignment->marked == 1 && model->processes->len > 1) {
        warn(to, "--align moved nothing: the processes of one host in one file share a clock already.");
    }
    if (alignment->marked > 1 && alignment->is_repeated && model->problems[PROBLEM_OVERWRITTEN_EVENTS])
        warn(to,
             "the mark '%s' repeats, and a ring may have overwritten the first, so --align may be wrong.\n"
             "Align on a mark that comes once.",
             mark);
}

static void warn_of_filters(const struct warner *to, const struct selection *selection)
{
    const struct model *model = trace_model(selection->trace);
    const struct filter *filter = &selection->filter;
    bool has_warned = warn_of_patterns(to, model, "name", filter->names, SUBJECT_NAME);
    warn_of_patterns(to, model, "exclude-name", filter->excluded_names, SUBJECT_NAME);
    for (size_t i = 0; filter->renames && filter->renames[i]; i++)
        if (selection->matched && !renamer_has_matched(selection->prepared->rules, i))
            warn(to,
                 "no name matches --rename '%s'.\nIt takes a POSIX extended regular expression, which has [0-9] "
                 "for \\d.",
                 filter->renames[i]);
    if (filter->align)
        warn_of_alignment(to, selection);
    has_warned |= warn_of_patterns(to, model, "inside", filter->inside, SUBJECT_NAME);
    has_warned |= warn_of_patterns(to, model, "domain", filter->domains, SUBJECT_DOMAIN);
    has_warned |= warn_of_patterns(to, model, "thread", filter->threads, SUBJECT_THREAD);
    has_warned |= warn_of_patterns(to, model, "process", filter->processes, SUBJECT_PROCESS);
    if (selection->matched || has_warned)
        return;
    int64_t end_ns = model_length_ns(model);
    if (filter->categories && warn_of_attributes(to, selection->trace, "category", false, filter->categories))
        return;
    for (size_t i = 0; filter->where && filter->where[i]; i++)
        if (warn_of_key(to, selection->trace, "where", conditions_key(selection->prepared->conditions, i)))
            return;
    g_autoptr(GString) length = g_string_new(NULL);
    append_duration(length, (double)end_ns);
    if (filter->from_ns > end_ns)
        warn(to, "nothing matches the window: it starts after the end of %s, at %s.", selection->title, length->str);
    else if (filter_chooses_calls(filter))
        warn(to,
             "no call in %s passes --where, --longer-than and the other filters at once.\n"
             "To see the longest calls and their fields, use --view slowest without those two.",
             selection->title);
    else
        warn(to, "nothing in %s matches all the filters at once. Try with fewer.", selection->title);
}

static bool knows_overhead(const struct model *model)
{
    for (uint32_t process = 0; process < model->processes->len; process++)
        if (model_process(model, process)->overhead_around_ns > 0)
            return true;
    return false;
}

void warn_of_problems(const struct warner *to, const struct model *model, const char *title)
{
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        if (model->problems[problem])
            warn(to, "%s: %" G_GUINT64_FORMAT " %s.", title, model->problems[problem], problem_message(problem));
}

void warn_of_no_events(const struct warner *to, const char *title, const char *program)
{
    warn(to,
         "%s holds no events: %s made no NVTX or lapse call, or none that the recording was to keep.\n"
         "If it was built with TRACE_DISABLE or NVTX_DISABLE, rebuild without it.\n"
         "To see what runs in a program with no annotations, record it with --sample.",
         title, program);
}

void warn_of_selection(const struct warner *to, const struct selection *selection)
{
    const struct model *model = trace_model(selection->trace);
    warn_of_problems(to, model, selection->title);
    if (selection->is_walked && !filter_is_none(&selection->filter))
        warn_of_filters(to, selection);
    else if (selection->is_walked && !selection->seen && model_is_sampled(model))
        warn(to, "%s holds no events, and no samples: the program used too little CPU time while it was recorded.",
             selection->title);
    else if (selection->is_walked && !selection->seen && !model->problems[PROBLEM_DROPPED_EVENTS] &&
             !model->problems[PROBLEM_DAMAGED_BLOCKS])
        warn_of_no_events(to, selection->title, *model->command ? model->command : "the program");
    if (selection->is_walked && selection->subtracts_overhead && !knows_overhead(model))
        warn(to, "%s holds no measure of the recorder's overhead, so none was subtracted.", selection->title);
}
