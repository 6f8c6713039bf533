/* Builds and adds up profiles. */
#include "tool/analyze/causes/profile.h"

/* A holder is the only one worth naming if it has this much of the time that all of them kept a call waiting. */
#define SOLE_HOLDER_SHARE 0.8

struct profile *profile_new(uint32_t name)
{
    struct profile *profile = g_new(struct profile, 1);
    *profile = (struct profile){ .references = 1 };
    path_tree_init(&profile->paths, name, sizeof(struct profile_figures));
    return profile;
}

void profile_unref(struct profile *profile)
{
    if (!profile || --profile->references)
        return;
    path_tree_clear(&profile->paths);
    g_clear_pointer(&profile->holders, g_hash_table_unref);
    g_free(profile);
}

uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t name)
{
    uint32_t child = path_tree_find(&profile->paths, parent, name);
    if (child != NO_ID || (parent && profile->paths.count >= MOST_PROFILE_NODES))
        return child;
    return path_tree_add(&profile->paths, parent, name);
}

void profile_count(struct profile *profile, uint32_t node, const struct profile_figures *figures, bool is_own)
{
    struct profile_figures *sum = profile_at(profile, node);
    for (enum cause_kind kind = CAUSE_BLOCKED; kind < SPENT_KINDS; kind++)
        sum->spent_ns[kind] += figures->spent_ns[kind];
    sum->spent_ns[is_own ? CAUSE_ON_CPU : CAUSE_UNDIVIDED] += figures->spent_ns[CAUSE_ON_CPU];
    sum->page_faults += figures->page_faults;
    if (!is_own)
        return;
    for (enum cause_kind kind = CAUSE_BLOCKED; kind < CAUSE_LOCK; kind++)
        sum->loose_ns[kind] += figures->loose_ns[kind];
    sum->loose_faults += figures->loose_faults;
    sum->calls += figures->calls;
    sum->total_ns += figures->total_ns;
    sum->steady_ns += figures->steady_ns;
    sum->ended += figures->ended;
    sum->ended_ns = add_durations(sum->ended_ns, figures->ended_ns);
}

uint32_t *profile_add(struct profile *profile, uint32_t node, const struct profile *from, bool is_own)
{
    uint32_t *into = g_new(uint32_t, from->paths.count);
    g_autofree bool *has_node = g_new(bool, from->paths.count);
    into[0] = node;
    has_node[0] = is_own;
    profile_count(profile, node, profile_at(from, 0), is_own);
    for (uint32_t i = 1; i < from->paths.count; i++) {
        uint32_t parent = from->paths.nodes[i].parent;
        uint32_t child = has_node[parent] ? profile_child(profile, into[parent], from->paths.nodes[i].name) : NO_ID;
        has_node[i] = child != NO_ID;
        into[i] = has_node[i] ? child : into[parent];
        profile_count(profile, into[i], profile_at(from, i), has_node[i]);
    }
    tally_merge(&profile->holders, from->holders);
    return into;
}

static void resolve_holder(struct cause *cause, const struct profile *profile, const struct whereabouts *whereabouts)
{
    g_autoptr(GArray) holders = tally_sorted(profile->holders);
    const struct holder *longest = NULL;
    double all_ns = 0;
    for (guint i = 0; i < holders->len; i++) {
        const struct holder *holder = &g_array_index(holders, struct holder, i);
        if (holder->lock != cause->lock)
            continue;
        longest = longest ? longest : holder;
        all_ns += (double)holder->waited_ns;
    }
    /* Where the known holders cover little of the wait, it was for one that the trace doesn't show. */
    if (!longest || all_ns < cause->lock_ns / 2)
        return;
    cause->holder = longest->thread;
    cause->holder_path = whereabouts_path(whereabouts, longest->place);
    cause->has_other_holders = (double)longest->waited_ns < SOLE_HOLDER_SHARE * all_ns;
}

void cause_resolve(struct cause *cause, const struct profile *profile, const struct whereabouts *whereabouts)
{
    LAPSE_ASSERT(!profile_is_lock(profile, cause->node));
    cause->path = path_tree_names(&profile->paths, cause->node);
    cause->is_wait = profile->timing == TIMING_LOCK_WAIT;
    if (profile->timing != TIMING_SPAN_LIFE || !cause->node)
        g_array_prepend_val(cause->path, profile->paths.nodes[0].name);
    if (cause->lock != NO_ID)
        resolve_holder(cause, profile, whereabouts);
}
