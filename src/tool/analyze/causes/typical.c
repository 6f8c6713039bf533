/* The sample goes by a hash of each call's start, so that it does not depend on the order of reading. */
#include "tool/analyze/causes/typical.h"

#include "tool/analyze/causes/passes.h"
#include "tool/analyze/causes/picks.h"

enum { MOST_SAMPLED = 64, MOST_TYPICAL = 16 };

/* How far from the median a typical call may be. A call within the second is not slow. */
#define TYPICAL_BELOW 0.1
#define TYPICAL_ABOVE 0.05

static void free_peers(void *item)
{
    struct peers *peers = *(struct peers **)item;
    if (!peers)
        return;
    distribution_clear(&peers->durations);
    g_array_unref(peers->sample);
    profile_unref(peers->sum);
    g_clear_pointer(&peers->yardstick, yardstick_free);
    g_free(peers);
}

struct survey *survey_new(void)
{
    struct survey *survey = g_new(struct survey, 1);
    *survey = (struct survey){ { survey_add }, .totals = g_array_new(false, true, sizeof(struct name_totals)) };
    for (enum peer_class class = 0; class < PEER_CLASSES; class ++) {
        survey->peers[class] = g_array_new(false, true, sizeof(struct peers *));
        g_array_set_clear_func(survey->peers[class], free_peers);
    }
    return survey;
}

void survey_free(struct survey *survey)
{
    for (enum peer_class class = 0; class < PEER_CLASSES; class ++)
        g_array_unref(survey->peers[class]);
    g_array_unref(survey->totals);
    g_free(survey);
}

struct peers *survey_peers(const struct survey *survey, enum peer_class class, uint32_t name)
{
    return name < survey->peers[class]->len ? g_array_index(survey->peers[class], struct peers *, name) : NULL;
}

/* Two rounds of mixing, so that calls at even intervals are sampled like any others. */
static bool is_sampled(const struct peers *peers, int64_t start_ns, uint32_t thread)
{
    uint64_t hash = ((uint64_t)start_ns + ((uint64_t)thread << 44)) * UINT64_C(0x9E3779B97F4A7C15);
    return !((hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93) & peers->sample_mask);
}

static LAPSE_NOINLINE void add_to_sample(struct peers *peers, enum timing timing, const struct instance *instance)
{
    GArray *sample = peers->sample;
    struct call_identity call = identity_of(timing, instance);
    call.is_outermost = peer_class_of(timing, instance) == PEERS_OUTERMOST;
    g_array_append_val(sample, call);
    if (sample->len <= MOST_SAMPLED)
        return;
    /* It is full, so from now on half as many calls are sampled. */
    peers->sample_mask = peers->sample_mask >> 1 | UINT64_C(1) << 63;
    guint kept = 0;
    for (guint i = 0; i < sample->len && kept < MOST_SAMPLED; i++) {
        const struct call_identity *sampled = &g_array_index(sample, struct call_identity, i);
        if (is_sampled(peers, sampled->start_ns, sampled->thread))
            g_array_index(sample, struct call_identity, kept++) = *sampled;
    }
    g_array_set_size(sample, kept);
}

void survey_add(void *survey, enum timing timing, const struct instance *instance)
{
    if (!instance_has_ended(instance))
        return;
    GArray *of_class = ((struct survey *)survey)->peers[peer_class_of(timing, instance)];
    struct peers **slot = ARRAY_ITEM(of_class, struct peers *, instance->name);
    if (G_UNLIKELY(!*slot)) {
        *slot = g_new(struct peers, 1);
        **slot = (struct peers){ .name = instance->name,
                                 .kind = instance->kind,
                                 .sample = g_array_new(false, false, sizeof(struct call_identity)) };
    }
    distribution_add(&(*slot)->durations, instance->end_ns - instance->start_ns);
    if (G_UNLIKELY(is_sampled(*slot, instance->start_ns, instance->thread)))
        add_to_sample(*slot, timing, instance);
}

static void survey_call(void *survey, struct instance *instance)
{
    survey_add(survey, TIMING_CALL, instance);
}

struct visitor survey_visitor(struct survey *survey)
{
    return (struct visitor){ .context = survey,
                             .end = survey_call,
                             .span = visit_span_life,
                             .lock = visit_lock_wait,
                             .ignores_attributes = true };
}

bool survey_unchosen(struct survey **survey, const struct selection *selection, GError **error)
{
    struct filter wider = selection->filter;
    if (!filter_chooses_calls(&wider))
        return true;
    wider.where = NULL;
    wider.longer_than_ns = 0;
    *survey = survey_new();
    struct visitor visitor = survey_visitor(*survey);
    return walk_aside(selection, &wider, &visitor, error);
}

/* It is 1 at the edge of what is typical. */
static double distance_from(const struct call_identity *call, double median_ns)
{
    double above_ns = (double)(call->end_ns - call->start_ns) - median_ns;
    return above_ns / (above_ns < 0 ? -TYPICAL_BELOW : TYPICAL_ABOVE) / MAX(median_ns, 1);
}

static int compare_distances(gconstpointer left, gconstpointer right, void *median_ns)
{
    const struct call_identity *a = left, *b = right;
    double to_a = distance_from(a, *(double *)median_ns), to_b = distance_from(b, *(double *)median_ns);
    return to_a != to_b ? COMPARE(to_a, to_b) : COMPARE(a->start_ns, b->start_ns);
}

static void pick_typical(struct picks *picks, struct peers *peers)
{
    double median_ns = (double)peers_typical_ns(peers);
    g_array_sort_with_data(peers->sample, compare_distances, &median_ns);
    for (guint i = 0; i < MIN(peers->sample->len, MOST_TYPICAL); i++) {
        const struct call_identity *call = &g_array_index(peers->sample, struct call_identity, i);
        if (i && distance_from(call, median_ns) > 1)
            return;
        picks_add(picks, call, peers->name, peers);
    }
}

static void *choose_typical(void *picks, const struct instance *call)
{
    return picks_may_hold(picks, call) ? picks : NULL;
}

static void take_typical(void *picks, enum timing timing, const struct instance *instance,
                         const struct profile *profile, G_GNUC_UNUSED void *state)
{
    struct peers *peers = picks_take(picks, timing, instance);
    if (!peers)
        return;
    if (!peers->sum)
        peers->sum = profile_new(peers->name);
    g_free(profile_add(peers->sum, 0, profile, true));
}

bool survey_profile(struct survey *survey, const struct selection *selection, GError **error)
{
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    struct picks picks = picks_new();
    for (enum peer_class class = 0; class < PEER_CLASSES; class ++) {
        for (uint32_t name = 0; name < survey->peers[class]->len; name++) {
            struct peers *peers = survey_peers(survey, class, name);
            if (!peers || !peers->is_needed || peers->durations.count < 2)
                continue;
            g_ptr_array_add(needed, peers);
            pick_typical(&picks, peers);
        }
    }
    struct profile_request request = { &picks,       filter_window(&selection->filter), picks.names, choose_typical,
                                       take_typical, .totals = survey->totals };
    bool is_done = !needed->len || profile_calls(selection, &request, error);
    survey->has_locks = request.has_locks;
    for (guint i = 0; i < needed->len; i++) {
        struct peers *peers = needed->pdata[i];
        peers->yardstick = peers->sum ? yardstick_new(peers->sum, survey->totals) : NULL;
    }
    picks_clear(&picks);
    return is_done;
}

GArray *peers_compare(const struct peers *peers, const struct profile *call)
{
    GArray *causes = causes_new();
    double length_ns = profile_at(call, 0)->total_ns;
    double typical_ns = peers ? (double)peers_typical_ns(peers) : length_ns;
    bool is_slow = peers && length_ns > typical_ns * (1 + TYPICAL_ABOVE);
    if (is_slow && peers->yardstick)
        yardstick_compare(peers->yardstick, call, causes);
    if (!causes->len) {
        struct cause none = { is_slow ? CAUSE_UNSEEN : CAUSE_NONE, .slow_calls = 1,
                              .excess_ns = is_slow ? length_ns - typical_ns : 0, .lock = NO_ID };
        g_array_append_val(causes, none);
    }
    return causes;
}
