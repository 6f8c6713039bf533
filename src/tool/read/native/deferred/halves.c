/* Memory follows the halves that are open. */
#include "tool/read/native/deferred/halves.h"

#include "tool/read/attributes.h"
#include "tool/read/keys.h"

#include <string.h>

/* What the two halves of a pair have in common. It has no padding. */
struct half_key {
    uint64_t id;
    uint32_t owner; /* a thread or a process */
    uint32_t domain;
    uint64_t is_range;
};

struct open_half {
    struct half_key key;
    struct event event; /* with a copy of its attributes */
    struct open_half *earlier;
};

struct halves {
    const struct model *model;
    uint64_t *problems;
    GHashTable *latest; /* of struct open_half */
    const struct attributes *paired;
};

static guint hash_key(gconstpointer item)
{
    const struct half_key *key = item;
    return key_hash(&(uint64_t){ key->id ^ key_of_pair(key->domain, key->owner) << 8 });
}

static gboolean keys_are_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct half_key)) == 0;
}

struct halves *halves_new(const struct model *model, uint64_t *problems)
{
    struct halves *halves = g_new0(struct halves, 1);
    halves->model = model;
    halves->problems = problems;
    halves->latest = g_hash_table_new(hash_key, keys_are_equal);
    return halves;
}

void halves_free(struct halves *halves)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, halves->latest);
    for (void *item; g_hash_table_iter_next(&each, &item, NULL);) {
        for (struct open_half *half = item, *earlier; half; half = earlier) {
            earlier = half->earlier;
            halves->problems[PROBLEM_OPEN_SCOPES]++;
            attributes_release(half->event.attributes);
            g_free(half);
        }
    }
    g_hash_table_unref(halves->latest);
    attributes_release(halves->paired);
    g_free(halves);
}

static const struct name *name_of(const struct model *model, const struct event *event)
{
    return model_name(model, model_label(model, event->label)->name);
}

static void make_whole(struct halves *halves, const struct event *first, struct event *event)
{
    attributes_release(halves->paired);
    halves->paired = first->attributes;
    halves->problems[PROBLEM_CUT_TEXTS] += !attributes_amend(&halves->paired, event->attributes, false);
    halves->problems[PROBLEM_BAD_PAYLOADS] += event->time_ns < first->time_ns;
    *event = (struct event){ .time_ns = first->time_ns,
                             .kind = first->kind == EVENT_BEGIN ? EVENT_BEGIN : EVENT_INTERVAL,
                             .label = *name_of(halves->model, event)->text ? event->label : first->label,
                             .thread = first->thread,
                             .duration_ns = MAX(event->time_ns - first->time_ns, 0),
                             .attributes = halves->paired };
}

bool halves_pair(struct halves *halves, struct event *event)
{
    bool is_range = event->kind == EVENT_RANGE_START || event->kind == EVENT_RANGE_END;
    const struct half_key key = { is_range ? event->parent : 0,
                                  is_range ? model_thread(halves->model, event->thread)->process : event->thread,
                                  name_of(halves->model, event)->domain, is_range };
    struct open_half *latest = g_hash_table_lookup(halves->latest, &key);
    if (event->kind == EVENT_BEGIN || event->kind == EVENT_RANGE_START) {
        struct open_half *half = g_new(struct open_half, 1);
        *half = (struct open_half){ key, *event, latest };
        half->event.attributes = attributes_copy(event->attributes);
        g_hash_table_add(halves->latest, half);
        return false;
    }
    if (!latest) {
        halves->problems[is_range ? PROBLEM_UNKNOWN_RANGES : PROBLEM_UNMATCHED_ENDS]++;
        return false;
    }
    if (latest->earlier)
        g_hash_table_add(halves->latest, latest->earlier);
    else
        g_hash_table_remove(halves->latest, &key);
    make_whole(halves, &latest->event, event);
    g_free(latest);
    return true;
}
