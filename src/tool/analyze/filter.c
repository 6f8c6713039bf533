/* Matches the filters' patterns against the model. The walk asks once for each label and thread. */
#include "tool/analyze/filter.h"

#include <string.h>

bool filter_keeps_all(const struct filter *filter)
{
    return !filter->names && !filter->domains && !filter->categories && !filter->threads && !filter->processes &&
           !filter->inside && filter->from_ns == INT64_MIN && filter->to_ns == INT64_MAX && !filter->excluded_names &&
           !filter->last_ns && !filter_chooses_calls(filter);
}

bool filter_is_none(const struct filter *filter)
{
    return filter_keeps_all(filter) && !filter->renames && !filter->align;
}

bool patterns_match(const char *const *patterns, const char *text)
{
    if (!patterns)
        return true;
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    for (; *patterns; patterns++) {
        g_autofree char *valid_pattern = g_utf8_make_valid(*patterns, -1);
        if (g_pattern_match_simple(valid_pattern, valid_text))
            return true;
    }
    return false;
}

bool hide_internal_namespace(GString *name)
{
    char *kept = name->str;
    const char *rest = name->str;
    for (const char *found; (found = strstr(rest, "pxrInternal_"));) {
        const char *end = found + strspn(found, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        bool is_namespace = g_str_has_prefix(end, "::");
        size_t bytes = (size_t)((is_namespace ? found : end) - rest);
        kept = (char *)memmove(kept, rest, bytes) + bytes;
        rest = is_namespace ? end + 2 : end;
    }
    bool has_hidden = kept != rest;
    g_string_erase(name, kept - name->str, rest - kept);
    return has_hidden;
}

/* The name as people see it, or NULL if that hides nothing. It is made valid first, or stray bytes on either side of a
 * namespace could join into a character. */
static char *without_internal_namespace(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    GString *shown = g_string_new(valid);
    return g_string_free(shown, !hide_internal_namespace(shown));
}

static bool patterns_match_spelling(const char *const *patterns, const struct model *model, const struct name *entry)
{
    if (patterns_match(patterns, entry->text))
        return true;
    /* Only a pattern with a slash is tried on the domain, or "d*" would match all of the domain "db". */
    for (; entry->domain && *patterns; patterns++) {
        if (!strchr(*patterns, '/'))
            continue;
        g_autofree char *qualified = g_strconcat(model_domain(model, entry->domain), "/", entry->text, NULL);
        if (patterns_match((const char *const[]){ *patterns, NULL }, qualified))
            return true;
    }
    return false;
}

bool patterns_match_name(const char *const *patterns, const struct model *model, uint32_t name)
{
    const struct name *entry = model_name(model, name);
    if (patterns_match_spelling(patterns, model, entry))
        return true;
    g_autofree char *shown = without_internal_namespace(entry->text);
    return shown && patterns_match_spelling(patterns, model, &(struct name){ entry->domain, shown });
}

bool patterns_match_function(const char *const *patterns, const struct model *model, uint32_t function)
{
    const char *name = function_at(model->call_stacks, function)->name;
    g_autofree char *shown = without_internal_namespace(name);
    return patterns_match(patterns, name) || (shown && patterns_match(patterns, shown));
}

bool patterns_match_any_function(const char *const *patterns, const struct model *model)
{
    bool matches = false;
    for (uint32_t function = 0; !matches && function < model->call_stacks->functions->len; function++)
        matches = patterns_match_function(patterns, model, function);
    return matches;
}

bool patterns_match_domain(const char *const *patterns, const struct model *model, uint32_t domain)
{
    return patterns_match(patterns, model_domain(model, domain)) || (!domain && g_strv_contains(patterns, "default"));
}

bool filter_passes_name(const struct filter *filter, const struct model *model, uint32_t name)
{
    return patterns_match_name(filter->names, model, name) &&
           patterns_match_domain(filter->domains, model, model_name(model, name)->domain) &&
           !(filter->excluded_names && patterns_match_name(filter->excluded_names, model, name));
}

static bool lists_number(const char *const *patterns, const char *prefix, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%s%" G_GINT64_FORMAT, prefix, number);
    return g_strv_contains(patterns, text);
}

const char *thread_title(const struct thread *thread)
{
    return !*thread->name && thread->is_main ? "main" : thread->name;
}

static bool is_number(const char *text)
{
    return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, NULL, NULL);
}

bool filter_needs_thread_names(const struct filter *filter)
{
    for (const char *const *pattern = filter->threads; pattern && *pattern; pattern++)
        if (!is_number(*pattern))
            return true;
    return false;
}

bool patterns_match_thread(const char *const *patterns, const struct model *model, uint32_t thread)
{
    const struct thread *entry = model_thread(model, thread);
    return patterns_match(patterns, thread_title(entry)) || lists_number(patterns, "", entry->tid) ||
           (entry->is_main && g_strv_contains(patterns, "main"));
}

bool patterns_match_process(const char *const *patterns, const struct model *model, uint32_t process)
{
    const struct process *entry = model_process(model, process);
    return patterns_match(patterns, entry->name) || lists_number(patterns, "", entry->pid) ||
           (entry->rank >= 0 && lists_number(patterns, "rank:", entry->rank));
}
