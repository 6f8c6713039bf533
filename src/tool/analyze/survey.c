/* A visitor that feeds several analyses at once. */
#include "tool/analyze/survey.h"

static void visit_begin(void *context, struct instance *instance)
{
    const struct survey *survey = context;
    tree_begin(survey->tree, instance);
}

static void visit_end(void *context, struct instance *instance)
{
    const struct survey *survey = context;
    summary_add(survey->summary, instance);
    slowest_add(survey->slowest, instance);
    tree_end(survey->tree, instance);
}

static void visit_mark(void *context, const struct point *mark)
{
    const struct survey *survey = context;
    if (mark->name >= survey->marks->len)
        g_array_set_size(survey->marks, mark->name + 1);
    g_array_index(survey->marks, uint64_t, mark->name)++;
}

struct survey *survey_of(struct selection *selection, size_t slowest_per_name, GError **error)
{
    struct survey *survey = g_new(struct survey, 1);
    *survey = (struct survey){
        .summary = summary_new(),
        .slowest = slowest_new(slowest_per_name, true),
        .tree = tree_new(trace_model(selection->trace), &(struct tree_options){ 0 }),
        .marks = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    struct visitor visitor = {
        .context = survey, .begin = visit_begin, .end = visit_end, .mark = visit_mark, .ignores_attributes = true
    };
    if (!walk(selection, &visitor, error)) {
        survey_free(survey);
        return NULL;
    }
    tree_finish(survey->tree);
    return survey;
}

void survey_free(struct survey *survey)
{
    summary_free(survey->summary);
    slowest_free(survey->slowest);
    tree_free(survey->tree);
    g_array_unref(survey->marks);
    g_free(survey);
}
