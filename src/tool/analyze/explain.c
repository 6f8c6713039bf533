/* Finds the path and the children of calls that an earlier walk chose. A call is recognised by its thread, label and
 * start time, and by its end time when recursive calls share those. */
#include "tool/analyze/distribution.h"
#include "tool/analyze/slowest.h"
#include "tool/read/keys.h"

struct calls_at_time {
    uint64_t start_ns;
    GSList *calls;
};

struct child_row {
    uint64_t name;
    struct slow_child child;
};

/* What is known so far of an instance that may be one of the calls. */
struct call_details {
    GArray *path;
    GHashTable *children;
};

static void free_starting(void *item)
{
    g_slist_free(((struct calls_at_time *)item)->calls);
    g_free(item);
}

static struct slow_call *find_call(GHashTable *starts, const struct instance *instance, bool has_ended)
{
    const struct calls_at_time *starting = g_hash_table_lookup(starts, &instance->start_ns);
    for (const GSList *link = starting ? starting->calls : NULL; link; link = link->next) {
        struct slow_call *call = link->data;
        if (!call->path && call->instance.thread == instance->thread && call->instance.label == instance->label &&
            call->instance.kind == instance->kind && (!has_ended || call->instance.end_ns == instance->end_ns))
            return call;
    }
    return NULL;
}

static void begin(void *starts, struct instance *instance)
{
    if (!find_call(starts, instance, false))
        return;
    struct call_details *details = g_new(struct call_details, 1);
    details->children = keyed_table_new(g_free);
    details->path = g_array_new(false, true, sizeof(uint32_t));
    guint depth = 0;
    for (const struct instance *outer = instance->parent; outer; outer = outer->parent)
        depth++;
    g_array_set_size(details->path, depth);
    for (const struct instance *outer = instance->parent; outer; outer = outer->parent)
        g_array_index(details->path, uint32_t, --depth) = outer->name;
    instance->user[0] = (uintptr_t)details;
}

static int compare_children(gconstpointer left, gconstpointer right)
{
    const struct slow_child *a = left;
    const struct slow_child *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->name, b->name);
}

static GArray *longest_first(GHashTable *rows)
{
    GArray *children = g_array_new(false, false, sizeof(struct slow_child));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, rows);
    for (void *row; g_hash_table_iter_next(&iterator, &row, NULL);)
        g_array_append_val(children, ((struct child_row *)row)->child);
    g_array_sort(children, compare_children);
    return children;
}

static void end(void *starts, struct instance *instance)
{
    bool is_child = instance_nests(instance) && instance_has_ended(instance);
    const struct call_details *parent =
        is_child && instance->parent ? (void *)(uintptr_t)instance->parent->user[0] : NULL;
    if (parent) {
        struct child_row *row = keyed_table_ensure(parent->children, instance->name, sizeof *row);
        row->child.name = instance->name;
        row->child.count++;
        row->child.total_ns = add_durations(row->child.total_ns, instance->end_ns - instance->start_ns);
    }
    struct call_details *details = (void *)(uintptr_t)instance->user[0];
    if (!details)
        return;
    struct slow_call *call = find_call(starts, instance, true);
    if (call) {
        call->path = g_array_ref(details->path);
        call->children = longest_first(details->children);
    }
    g_array_unref(details->path);
    g_hash_table_unref(details->children);
    g_free(details);
}

bool slow_calls_explain(const GPtrArray *calls, const struct selection *selection, GError **error)
{
    g_autoptr(GHashTable) starts = keyed_table_new(free_starting);
    for (guint i = 0; i < calls->len; i++) {
        struct slow_call *call = calls->pdata[i];
        struct calls_at_time *starting =
            keyed_table_ensure(starts, (uint64_t)call->instance.start_ns, sizeof *starting);
        starting->calls = g_slist_prepend(starting->calls, call);
    }
    struct selection window = *selection;
    window.stalls = (struct distribution){ 0 };
    window.filter = (struct filter){ .from_ns = selection->filter.from_ns, .to_ns = selection->filter.to_ns };
    /* The user's own selection decides which scopes count as left open. */
    struct model *model = trace_model(selection->trace);
    uint64_t open_scopes = model->problems[PROBLEM_OPEN_SCOPES];
    struct visitor visitor = { .context = starts, .begin = begin, .end = end, .ignores_attributes = true };
    bool is_done = walk(&window, &visitor, error);
    distribution_clear(&window.stalls);
    model->problems[PROBLEM_OPEN_SCOPES] = open_scopes;
    return is_done;
}
