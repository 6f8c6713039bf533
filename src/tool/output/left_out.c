#include "tool/output/left_out.h"

#include "tool/output/text.h"
#include "tool/read/keys.h"

enum { NAMES_IN_TEXT = 3 };

struct short_name {
    const struct name *name;
    uint64_t count;
};

static gint compare_short_names(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const struct short_name *)right)->count, ((const struct short_name *)left)->count);
}

/* Returns an array of struct short_name, with the most calls first. */
static GArray *count_by_name(const struct model *model, const struct filter *filter, uint64_t *total)
{
    g_autofree uint64_t *counts = g_new0(uint64_t, model->names->len + 1);
    g_autoptr(GList) all = left_out_list_calls(&model->left_out);
    for (const GList *link = all; link; link = link->next) {
        const struct short_calls *calls = link->data;
        if (patterns_match_process(filter->processes, model, calls->process))
            counts[model_label(model, calls->label)->name] += calls->count;
    }
    GArray *names = g_array_new(false, false, sizeof(struct short_name));
    *total = 0;
    for (uint32_t name = 0; name < model->names->len; name++) {
        if (counts[name] && filter_passes_name(filter, model, name)) {
            g_array_append_vals(names, &(struct short_name){ model_name(model, name), counts[name] }, 1);
            *total += counts[name];
        }
    }
    g_array_sort(names, compare_short_names);
    return names;
}

static char *tell_of_short_calls(const struct model *model, const struct filter *filter)
{
    uint64_t total;
    g_autoptr(GArray) names = count_by_name(model, filter, &total);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "--min-duration left out %" G_GUINT64_FORMAT " call%s shorter than ", total,
                    total == 1 ? "" : "s");
    append_duration(text, (double)model->left_out.min_duration_ns);
    for (guint i = 0; i < MIN(names->len, NAMES_IN_TEXT); i++) {
        const struct short_name *each = &g_array_index(names, struct short_name, i);
        g_string_append_printf(text, "%s %" G_GUINT64_FORMAT " of %s", i ? "," : ":", each->count, each->name->text);
    }
    if (names->len > NAMES_IN_TEXT)
        g_string_append(text, ", and others");
    return g_string_free(g_string_append_c(text, '.'), false);
}

char **left_out_sentences(const struct model *model, const struct filter *filter)
{
    const GPtrArray *patterns = model->left_out.patterns;
    GPtrArray *sentences = g_ptr_array_new();
    if (patterns) {
        GString *text = g_string_new("--exclude-name left out the names that match");
        for (guint i = 0; i < patterns->len; i++)
            g_string_append_printf(text, "%s '%s'", i ? " or" : "", (const char *)patterns->pdata[i]);
        g_ptr_array_add(sentences, g_string_free(g_string_append_c(text, '.'), false));
    }
    if (model->left_out.min_duration_ns)
        g_ptr_array_add(sentences, tell_of_short_calls(model, filter));
    if (sentences->len)
        g_ptr_array_add(sentences, g_strdup("Their time is in their callers' self time."));
    g_ptr_array_add(sentences, NULL);
    return (char **)g_ptr_array_free(sentences, false);
}

void left_out_write_json(json_writer *json, const struct model *model, const struct filter *filter)
{
    const struct left_out *left_out = &model->left_out;
    uint64_t total;
    g_autoptr(GArray) names = count_by_name(model, filter, &total);
    json_open(json, NULL, '{');
    json_open(json, "excluded_names", '[');
    for (guint i = 0; left_out->patterns && i < left_out->patterns->len; i++)
        json_string(json, NULL, left_out->patterns->pdata[i]);
    json_close(json, ']');
    json_integer_or_null(json, "min_duration_ns", left_out->min_duration_ns, left_out->min_duration_ns);
    append_unsigned(json_next(json, "short_calls"), total);
    json_open(json, "names", '[');
    for (guint i = 0; i < names->len; i++) {
        const struct short_name *each = &g_array_index(names, struct short_name, i);
        json_open(json, NULL, '{');
        json_string(json, "domain", model_domain(model, each->name->domain));
        json_string(json, "name", each->name->text);
        append_unsigned(json_next(json, "short_calls"), each->count);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}
