/* Finds the path, the children and the causes of calls that an earlier walk chose. */
#include "tool/analyze/causes/passes.h"
#include "tool/analyze/causes/picks.h"
#include "tool/analyze/causes/typical.h"
#include "tool/analyze/slowest.h"

struct explaining {
    struct picks picks;
    const struct survey *survey;
    struct whereabouts *whereabouts;
};

/* The state of a call that may be one of them is its path, which a range no longer has at its end. */
static void *choose_call(void *context, const struct instance *call)
{
    if (!picks_may_hold(&((struct explaining *)context)->picks, call))
        return NULL;
    guint depth = 0;
    for (const struct instance *outer = call->parent; outer; outer = outer->parent)
        depth++;
    GArray *path = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), depth);
    for (const struct instance *outer = call->parent; outer; outer = outer->parent)
        g_array_index(path, uint32_t, --depth) = outer->name;
    return path;
}

static int compare_children(gconstpointer left, gconstpointer right)
{
    const struct slow_child *a = left;
    const struct slow_child *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->name, b->name);
}

/* `typical` is the sum of the typical calls, or NULL. */
static GArray *children_of(const struct profile *profile, const struct profile *typical)
{
    GArray *children = g_array_new(false, false, sizeof(struct slow_child));
    const struct path_node *nodes = profile->paths.nodes;
    for (uint32_t node = nodes[0].first_child; node != NO_ID; node = nodes[node].next_sibling) {
        struct slow_child child = { nodes[node].name, profile_at(profile, node)->ended,
                                    .total_ns = profile_at(profile, node)->ended_ns };
        uint32_t twin = typical ? path_tree_find(&typical->paths, 0, child.name) : NO_ID;
        if (twin != NO_ID) {
            child.typical_count = (double)profile_at(typical, twin)->ended / profile_at(typical, 0)->calls;
            child.typical_ns = (double)profile_at(typical, twin)->ended_ns / profile_at(typical, 0)->calls;
        }
        if (child.count)
            g_array_append_val(children, child);
    }
    g_array_sort(children, compare_children);
    return children;
}

static struct peers *peers_of(const struct survey *survey, enum timing timing, const struct slow_call *call)
{
    return survey_peers(survey, peer_class_of(timing, &call->instance), call->instance.name);
}

static void take_call(void *context, enum timing timing, const struct instance *instance, const struct profile *profile,
                      void *state)
{
    struct explaining *explaining = context;
    g_autoptr(GArray) path = state;
    struct slow_call *call = picks_take(&explaining->picks, timing, instance);
    if (!call)
        return;
    call->path = g_steal_pointer(&path);
    const struct peers *peers = peers_of(explaining->survey, timing, call);
    call->children = timing == TIMING_CALL ? children_of(profile, peers ? peers->sum : NULL) : NULL;
    call->causes = peers_compare(peers, profile);
    for (guint i = 0; i < call->causes->len; i++)
        cause_resolve(&g_array_index(call->causes, struct cause, i), profile, explaining->whereabouts);
}

bool slow_calls_explain_each(const GPtrArray *const chosen_calls[REPORTED_TIMINGS], struct survey *chosen,
                             const struct selection *selection, GError **error)
{
    g_autoptr(call_survey) wider = NULL;
    if (!survey_unchosen(&wider, selection, error))
        return false;
    struct survey *survey = wider ? wider : chosen;
    struct explaining explaining = { picks_new(), survey, NULL };
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++) {
        const GPtrArray *calls = chosen_calls[timing];
        for (guint i = 0; calls && i < calls->len; i++) {
            struct slow_call *call = calls->pdata[i];
            struct call_identity identity = identity_of(timing, &call->instance);
            picks_add(&explaining.picks, &identity, call->instance.name, call);
            struct peers *peers = peers_of(survey, timing, call);
            if (!peers)
                continue;
            peers_need(peers);
            call->typical_ns = peers_typical_ns(peers);
            call->peers = peers->durations.count;
        }
    }
    bool is_done = survey_profile(survey, selection, error);
    explaining.whereabouts = survey->has_locks ? whereabouts_new() : NULL;
    struct profile_request request = {
        &explaining, filter_window(&selection->filter),    explaining.picks.names, choose_call,
        take_call,   .whereabouts = explaining.whereabouts
    };
    is_done = is_done && (!explaining.picks.names->len || profile_calls(selection, &request, error));
    g_clear_pointer(&explaining.whereabouts, whereabouts_free);
    picks_clear(&explaining.picks);
    return is_done;
}

bool slow_calls_explain(struct slowest *const rankings[REPORTED_TIMINGS], struct survey *chosen,
                        const struct selection *selection, GError **error)
{
    const GPtrArray *calls[REPORTED_TIMINGS];
    for (enum timing timing = TIMING_CALL; timing < REPORTED_TIMINGS; timing++)
        calls[timing] = slowest_calls(rankings[timing], 0);
    return slow_calls_explain_each(calls, chosen, selection, error);
}
