/* Each ranking is a heap with its quickest call on top, so that one comparison turns most instances away. */
#include "tool/analyze/slowest.h"

#include "tool/read/attributes.h"

struct ranking {
    GPtrArray *calls; /* of struct slow_call; NULL until there is one */
    int64_t least_ns; /* anything shorter cannot get in */
    bool is_sorted;   /* slowest first, and so no longer a heap */
};

struct slowest {
    GArray *rankings; /* one, or one for each name */
    size_t count;
    bool is_per_name;
};

static void free_call(void *item)
{
    struct slow_call *call = item;
    attributes_release(call->instance.attributes);
    g_clear_pointer(&call->path, g_array_unref);
    g_clear_pointer(&call->children, g_array_unref);
    g_clear_pointer(&call->causes, g_array_unref);
    g_free(call);
}

static void clear_ranking(void *item)
{
    g_clear_pointer(&((struct ranking *)item)->calls, g_ptr_array_unref);
}

struct slowest *slowest_new(size_t count, bool is_per_name)
{
    struct slowest *slowest = g_new(struct slowest, 1);
    *slowest = (struct slowest){ g_array_new(false, true, sizeof(struct ranking)), count, is_per_name };
    g_array_set_clear_func(slowest->rankings, clear_ranking);
    return slowest;
}

void slowest_free(struct slowest *slowest)
{
    if (!slowest)
        return;
    g_array_unref(slowest->rankings);
    g_free(slowest);
}

/* Negative if `a` ranks first. Ties are settled by what the trace holds, not by the order in which it was read. */
static int compare_instances(const struct instance *a, const struct instance *b)
{
    const int64_t keys[][2] = {
        { b->end_ns - b->start_ns, a->end_ns - a->start_ns },
        { a->start_ns, b->start_ns },
        { a->thread, b->thread },
        { a->depth, b->depth },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static int compare_calls(gconstpointer left, gconstpointer right)
{
    return compare_instances(&(*(struct slow_call *const *)left)->instance,
                             &(*(struct slow_call *const *)right)->instance);
}

static void sink(GPtrArray *heap, guint index)
{
    void **calls = heap->pdata;
    for (guint child; (child = 2 * index + 1) < heap->len; index = child) {
        child += child + 1 < heap->len && compare_calls(&calls[child + 1], &calls[child]) > 0;
        if (compare_calls(&calls[child], &calls[index]) <= 0)
            return;
        void *call = calls[index];
        calls[index] = calls[child];
        calls[child] = call;
    }
}

static void keep(struct slow_call *call, const struct instance *instance)
{
    attributes_release(call->instance.attributes);
    call->instance = *instance;
    call->instance.parent = NULL;
    call->instance.charged = NULL;
    attributes_share(instance->attributes);
    call->usage = usage_of_instance(instance);
}

/* The calls become a heap only once the ranking is full. */
static void admit(struct ranking *ranking, size_t count, const struct instance *instance)
{
    LAPSE_ASSERT(!ranking->is_sorted);
    if (!ranking->calls)
        ranking->calls = g_ptr_array_new_with_free_func(free_call);
    GPtrArray *calls = ranking->calls;
    if (calls->len < count) {
        g_ptr_array_add(calls, g_new0(struct slow_call, 1));
        keep(calls->pdata[calls->len - 1], instance);
        if (calls->len < count)
            return;
        for (guint index = calls->len / 2; index-- > 0;)
            sink(calls, index);
    } else if (compare_instances(instance, &((struct slow_call *)calls->pdata[0])->instance) < 0) {
        keep(calls->pdata[0], instance);
        sink(calls, 0);
    }
    const struct slow_call *quickest = calls->pdata[0];
    ranking->least_ns = quickest->instance.end_ns - quickest->instance.start_ns;
}

void slowest_add(struct slowest *slowest, const struct instance *instance)
{
    uint32_t index = slowest->is_per_name ? instance->name : 0;
    struct ranking *ranking = ARRAY_ITEM(slowest->rankings, struct ranking, index);
    if (G_UNLIKELY(instance->end_ns - instance->start_ns >= ranking->least_ns) && slowest->count &&
        instance_has_ended(instance))
        admit(ranking, slowest->count, instance);
}

const GPtrArray *slowest_calls(struct slowest *slowest, uint32_t name)
{
    uint32_t index = slowest->is_per_name ? name : 0;
    if (index >= slowest->rankings->len)
        return NULL;
    struct ranking *ranking = &g_array_index(slowest->rankings, struct ranking, index);
    if (ranking->calls && !ranking->is_sorted)
        g_ptr_array_sort(ranking->calls, compare_calls);
    ranking->is_sorted = true;
    return ranking->calls;
}
