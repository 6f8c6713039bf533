/* The first walk learns each name's self times. The second winsorizes them, and carries what it cut, and the variance
 * of what it kept, up to the enclosing scopes. */
#include "tool/analyze/winsorize.h"

#include "tool/analyze/distribution.h"

#include <string.h>

/* The longest one in this many of a name's calls, rounded up, are capped. */
enum { CALLS_PER_DELAY = 50 };

struct self_times {
    struct distribution seen;
    double cap_ns;
    double variance; /* that one call adds to a total */
};

struct passes {
    GArray *selves; /* of struct self_times, by name */
    struct winsorized_run *run;
    int64_t first_ns, last_ns;
};

/* What the calls inside an instance have handed up to it. It lives in `instance->user`. */
struct inherited {
    double cut_ns;
    double variance;
};

static void learn(void *context, struct instance *instance)
{
    struct passes *passes = context;
    if (!instance_has_ended(instance))
        return;
    struct self_times *self = ARRAY_ITEM(passes->selves, struct self_times, instance->name);
    distribution_add(&self->seen, instance->self_ns);
    passes->first_ns = MIN(passes->first_ns, instance->start_ns);
    passes->last_ns = MAX(passes->last_ns, instance->end_ns);
}

static double capped_variance(const struct distribution *seen, double cap_ns)
{
    double count = 0, mean = 0, squares = 0;
    struct bucket bucket;
    for (size_t cursor = 0; distribution_next_bucket(seen, &cursor, &bucket);) {
        double weight = (double)bucket.count;
        double value = MIN(((double)bucket.low_ns + (double)bucket.high_ns) / 2, cap_ns);
        double distance = value - mean;
        count += weight;
        mean += distance * weight / count;
        squares += distance * (value - mean) * weight;
    }
    return squares / (count - 1);
}

static void choose_cap(struct self_times *self)
{
    uint64_t count = self->seen.count;
    if (!count)
        return;
    uint64_t kept = MAX(count - (count + CALLS_PER_DELAY - 1) / CALLS_PER_DELAY, 1);
    self->cap_ns = (double)distribution_percentile_ns(&self->seen, (double)kept / (double)count);
    if (kept == 1) {
        /* With nothing to compare it with, all of a call may be delay. */
        self->variance = self->cap_ns * self->cap_ns;
    } else {
        /* Capped values vary less than the true ones; this is Tukey and McLaughlin's correction for that. */
        double correction = (double)(count - 1) / (double)(kept - 1);
        self->variance = capped_variance(&self->seen, self->cap_ns) * correction * correction;
    }
}

static struct inherited inherited_by(const struct instance *instance)
{
    struct inherited inherited;
    G_STATIC_ASSERT(sizeof inherited == sizeof instance->user);
    memcpy(&inherited, instance->user, sizeof inherited);
    return inherited;
}

static void hand_up(struct instance *parent, struct inherited own)
{
    struct inherited sum = inherited_by(parent);
    sum.cut_ns += own.cut_ns;
    sum.variance += own.variance;
    memcpy(parent->user, &sum, sizeof sum);
}

static void count(void *context, struct instance *instance)
{
    struct passes *passes = context;
    struct winsorized_name *name = ARRAY_ITEM(passes->run->names, struct winsorized_name, instance->name);
    struct inherited own = inherited_by(instance);
    if (instance_has_ended(instance)) {
        const struct self_times *self = ARRAY_ITEM(passes->selves, struct self_times, instance->name);
        double kept_ns = MIN((double)instance->self_ns, self->cap_ns);
        own.cut_ns += (double)instance->self_ns - kept_ns;
        own.variance += self->variance;
        passes->run->length_ns += kept_ns;
        name->self_ns += kept_ns;
        name->self_variance += self->variance;
        name->count++;
    }
    if (instance->total_ns) {
        name->total_ns += (double)instance->total_ns;
        name->winsorized_ns += MAX((double)instance->total_ns - own.cut_ns, 0);
        name->variance += own.variance;
    }
    if (instance->parent && instance_nests(instance))
        hand_up(instance->parent, own);
}

static void clear_self_times(void *self)
{
    distribution_clear(&((struct self_times *)self)->seen);
}

bool winsorize_run(struct selection *selection, struct winsorized_run *run, GError **error)
{
    g_autoptr(GArray) selves = g_array_new(false, true, sizeof(struct self_times));
    g_array_set_clear_func(selves, clear_self_times);
    struct passes passes = { selves, run, INT64_MAX, INT64_MIN };
    if (!walk(selection, &(struct visitor){ .context = &passes, .end = learn, .ignores_attributes = true }, error))
        return false;
    for (uint32_t name = 0; name < selves->len; name++)
        choose_cap(&g_array_index(selves, struct self_times, name));

    *run = (struct winsorized_run){ .names = g_array_new(false, true, sizeof(struct winsorized_name)) };
    const struct visitor counter = { .context = &passes, .end = count, .ignores_attributes = true };
    if (!walk(selection, &counter, error)) {
        g_clear_pointer(&run->names, g_array_unref);
        return false;
    }
    if (passes.first_ns <= passes.last_ns)
        run->length_ns = MIN(run->length_ns, (double)passes.last_ns - (double)passes.first_ns);
    return true;
}
