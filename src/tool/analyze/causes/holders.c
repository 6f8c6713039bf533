/* A contention is told only at its end, when the scope that took most of it may have ended too. So each thread keeps
 * its open scopes, and those that ended less than their own length ago: no other can cover half of a time that
 * reaches up to now. */
#include "tool/analyze/causes/holders.h"

#include "tool/analyze/causes/passes.h"
#include "tool/analyze/causes/path_tree.h"

enum { FEW_STAYS = 8 };

struct stay {
    int64_t start_ns;
    int64_t end_ns; /* once it has ended */
    uint32_t place;
    bool has_ended;
};

/* Both are arrays of `struct stay`, or NULL until the thread begins a scope. */
struct thread_stays {
    GArray *open; /* outermost first. One that ends below the top stays until those above it have gone */
    GArray *left; /* in the order in which they ended */
    guint most_left;
};

struct whereabouts {
    struct path_tree places; /* the root is outside all scopes */
    GArray *threads;
};

static void clear_stays(void *item)
{
    struct thread_stays *thread = item;
    g_clear_pointer(&thread->open, g_array_unref);
    g_clear_pointer(&thread->left, g_array_unref);
}

struct whereabouts *whereabouts_new(void)
{
    struct whereabouts *whereabouts = g_new(struct whereabouts, 1);
    path_tree_init(&whereabouts->places, NO_ID, 0);
    whereabouts->threads = g_array_new(false, true, sizeof(struct thread_stays));
    g_array_set_clear_func(whereabouts->threads, clear_stays);
    return whereabouts;
}

void whereabouts_free(struct whereabouts *whereabouts)
{
    path_tree_clear(&whereabouts->places);
    g_array_unref(whereabouts->threads);
    g_free(whereabouts);
}

static struct thread_stays *stays_of(struct whereabouts *whereabouts, uint32_t id)
{
    struct thread_stays *thread = ARRAY_ITEM(whereabouts->threads, struct thread_stays, id);
    if (!thread->open)
        *thread = (struct thread_stays){ g_array_new(false, false, sizeof(struct stay)),
                                         g_array_new(false, false, sizeof(struct stay)), FEW_STAYS };
    return thread;
}

static struct stay *stay_at(const GArray *stays, size_t index)
{
    return &g_array_index(stays, struct stay, index);
}

void whereabouts_begin(struct whereabouts *whereabouts, struct instance *instance)
{
    if (!instance_nests(instance))
        return;
    GArray *open = stays_of(whereabouts, instance->thread)->open;
    uint32_t outer = open->len ? stay_at(open, open->len - 1)->place : 0;
    struct stay stay = { instance->start_ns, .place = path_tree_find(&whereabouts->places, outer, instance->name) };
    if (stay.place == NO_ID)
        stay.place = path_tree_add(&whereabouts->places, outer, instance->name);
    instance->user[1] = open->len;
    g_array_append_val(open, stay);
}

static void forget_old_stays(struct thread_stays *thread, int64_t now_ns)
{
    guint kept = 0;
    for (guint i = 0; i < thread->left->len; i++) {
        const struct stay *stay = stay_at(thread->left, i);
        if (now_ns - stay->end_ns < stay->end_ns - stay->start_ns)
            *stay_at(thread->left, kept++) = *stay;
    }
    g_array_set_size(thread->left, kept);
    thread->most_left = 2 * kept + FEW_STAYS;
}

void whereabouts_end(struct whereabouts *whereabouts, const struct instance *instance)
{
    if (!instance_nests(instance))
        return;
    struct thread_stays *thread = stays_of(whereabouts, instance->thread);
    struct stay *stay = stay_at(thread->open, instance->user[1]);
    stay->end_ns = instance->end_ns;
    stay->has_ended = true;
    g_array_append_val(thread->left, *stay);
    if (thread->left->len > thread->most_left)
        forget_old_stays(thread, instance->end_ns);
    guint open = thread->open->len;
    while (open && stay_at(thread->open, open - 1)->has_ended)
        open--;
    g_array_set_size(thread->open, open);
}

static bool covers_most(const struct stay *stay, const struct contention *contention)
{
    int64_t end_ns = stay->has_ended ? MIN(stay->end_ns, contention->end_ns) : contention->end_ns;
    return end_ns - MAX(stay->start_ns, contention->start_ns) > (contention->end_ns - contention->start_ns) / 2;
}

/* Scopes that cover most of one time all hold its middle, so they nest, and the first of them to end is innermost. */
static uint32_t place_during(const struct thread_stays *thread, const struct contention *contention)
{
    int64_t middle_ns = contention->start_ns + (contention->end_ns - contention->start_ns) / 2;
    uint32_t place = NO_ID;
    for (guint i = thread->left->len; i-- > 0 && stay_at(thread->left, i)->end_ns >= middle_ns;)
        if (covers_most(stay_at(thread->left, i), contention))
            place = stay_at(thread->left, i)->place;
    for (guint i = thread->open->len; place == NO_ID && i-- > 0;)
        if (covers_most(stay_at(thread->open, i), contention))
            place = stay_at(thread->open, i)->place;
    return place == NO_ID ? 0 : place;
}

struct holder whereabouts_blame(struct whereabouts *whereabouts, const struct contention *contention)
{
    return (struct holder){ contention->wait.name, contention->holder,
                            place_during(stays_of(whereabouts, contention->holder), contention),
                            contention->end_ns - contention->start_ns };
}

GArray *whereabouts_path(const struct whereabouts *whereabouts, uint32_t place)
{
    return path_tree_names(&whereabouts->places, place);
}

static guint hash_holder(gconstpointer item)
{
    const struct holder *holder = item;
    return key_hash(&(uint64_t){ key_of_pair(holder->thread, holder->place) * 31 + holder->lock });
}

static gboolean is_same_holder(gconstpointer left, gconstpointer right)
{
    const struct holder *a = left, *b = right;
    return a->lock == b->lock && a->thread == b->thread && a->place == b->place;
}

void tally_add(GHashTable **tally, const struct holder *holder)
{
    if (!*tally)
        *tally = g_hash_table_new_full(hash_holder, is_same_holder, g_free, NULL);
    struct holder *known = g_hash_table_lookup(*tally, holder);
    if (known)
        known->waited_ns = add_durations(known->waited_ns, holder->waited_ns);
    else
        g_hash_table_add(*tally, g_memdup2(holder, sizeof *holder));
}

static void merge_holder(void *holder, G_GNUC_UNUSED void *same, void *into)
{
    tally_add(into, holder);
}

void tally_merge(GHashTable **into, GHashTable *from)
{
    if (from)
        g_hash_table_foreach(from, merge_holder, into);
}

static void append_holder(void *holder, G_GNUC_UNUSED void *same, void *holders)
{
    g_array_append_vals(holders, holder, 1);
}

static int compare_holders(gconstpointer left, gconstpointer right)
{
    const struct holder *a = left, *b = right;
    if (a->waited_ns != b->waited_ns)
        return COMPARE(b->waited_ns, a->waited_ns);
    return a->lock != b->lock ? COMPARE(a->lock, b->lock)
                              : COMPARE(key_of_pair(a->thread, a->place), key_of_pair(b->thread, b->place));
}

GArray *tally_sorted(GHashTable *tally)
{
    GArray *holders = g_array_new(false, false, sizeof(struct holder));
    if (tally)
        g_hash_table_foreach(tally, append_holder, holders);
    g_array_sort(holders, compare_holders);
    return holders;
}

struct holder_search {
    struct whereabouts *whereabouts;
    GHashTable **tally;
};

static void search_begin(void *search, struct instance *instance)
{
    whereabouts_begin(((struct holder_search *)search)->whereabouts, instance);
}

static void search_end(void *search, struct instance *instance)
{
    whereabouts_end(((struct holder_search *)search)->whereabouts, instance);
}

static void search_contention(void *context, const struct contention *contention)
{
    struct holder_search *search = context;
    if (contention->is_hidden)
        return;
    struct holder holder = whereabouts_blame(search->whereabouts, contention);
    tally_add(search->tally, &holder);
}

bool find_holders(const struct selection *selection, struct whereabouts *whereabouts, GHashTable **tally,
                  GError **error)
{
    struct visitor visitor = { .context = &(struct holder_search){ whereabouts, tally },
                               .begin = search_begin,
                               .end = search_end,
                               .contention = search_contention,
                               .ignores_attributes = true,
                               .reads_from_start = true,
                               .shows_hidden = true };
    return walk_aside(selection, &selection->filter, &visitor, error);
}
