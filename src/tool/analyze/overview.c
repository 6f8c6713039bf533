/* A visitor that feeds several analyses at once. */
#include "tool/analyze/overview.h"

static void visit_begin(void *context, struct instance *instance)
{
    const struct overview *overview = context;
    tree_begin(overview->tree, instance);
}

static void visit_end(void *context, struct instance *instance)
{
    const struct overview *overview = context;
    summary_add(overview->summary, instance);
    slowest_add(overview->slowest, instance);
    tree_end(overview->tree, instance);
}

static void visit_mark(void *context, const struct point *mark)
{
    const struct overview *overview = context;
    ++*ARRAY_ITEM(overview->marks, uint64_t, mark->name);
}

struct overview *overview_of(struct selection *selection, size_t slowest_per_name, GError **error)
{
    struct overview *overview = g_new(struct overview, 1);
    *overview = (struct overview){
        .summary = summary_new(),
        .slowest = slowest_new(slowest_per_name, true),
        .tree = tree_new(trace_model(selection->trace), &(struct tree_options){ 0 }),
        .marks = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    struct visitor visitor = {
        .context = overview, .begin = visit_begin, .end = visit_end, .mark = visit_mark, .ignores_attributes = true
    };
    if (!walk(selection, &visitor, error)) {
        overview_free(overview);
        return NULL;
    }
    tree_finish(overview->tree);
    return overview;
}

void overview_free(struct overview *overview)
{
    summary_free(overview->summary);
    slowest_free(overview->slowest);
    tree_free(overview->tree);
    g_array_unref(overview->marks);
    g_free(overview);
}
