/* The first walk learns each name's self times. The second winsorises them, and carries what it cut, and the variance
 * of what it kept, up to the enclosing scopes. */
#include "tool/analyze/steady.h"

#include "tool/analyze/distribution.h"

#include <string.h>

/* One call in this many may be a chance delay, and at least one of a name's calls may. */
enum { CALLS_PER_DELAY = 50 };

struct self_times {
    struct distribution seen;
    double cap_ns;
    double variance; /* that one call adds to a total */
};

struct passes {
    GArray *selves; /* of struct self_times, by name */
    struct steady_run *run;
    int64_t first_ns, last_ns;
};

/* What the calls inside an instance have handed up to it. It lives in `instance->user`. */
struct inherited {
    double cut_ns;
    double variance;
};

static void *slot(GArray *array, uint32_t index)
{
    if (G_UNLIKELY(index >= array->len))
        g_array_set_size(array, index + 1);
    return array->data + (size_t)index * g_array_get_element_size(array);
}

static bool has_ended(const struct instance *instance)
{
    return !(instance->flags & (INSTANCE_OPEN | INSTANCE_LOST));
}

static void learn(void *context, struct instance *instance)
{
    struct passes *passes = context;
    if (!has_ended(instance))
        return;
    struct self_times *self = slot(passes->selves, instance->name);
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

static void settle(struct self_times *self)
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

static void begin_empty(void *context G_GNUC_UNUSED, struct instance *instance)
{
    memset(instance->user, 0, sizeof instance->user);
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
    struct steady_name *name = slot(passes->run->names, instance->name);
    struct inherited own = inherited_by(instance);
    if (has_ended(instance)) {
        const struct self_times *self = slot(passes->selves, instance->name);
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
        name->steady_ns += MAX((double)instance->total_ns - own.cut_ns, 0);
        name->variance += own.variance;
    }
    if (instance->parent && (instance->kind == INSTANCE_SCOPE || instance->kind == INSTANCE_TURN))
        hand_up(instance->parent, own);
}

static void clear_self_times(void *self)
{
    distribution_clear(&((struct self_times *)self)->seen);
}

bool steady_run_of(struct selection *selection, struct steady_run *run, GError **error)
{
    g_autoptr(GArray) selves = g_array_new(false, true, sizeof(struct self_times));
    g_array_set_clear_func(selves, clear_self_times);
    struct passes passes = { selves, run, INT64_MAX, INT64_MIN };
    if (!walk(selection, &(struct visitor){ .context = &passes, .end = learn, .ignores_attributes = true }, error))
        return false;
    for (uint32_t name = 0; name < selves->len; name++)
        settle(slot(selves, name));

    *run = (struct steady_run){ .names = g_array_new(false, true, sizeof(struct steady_name)) };
    const struct visitor counter = {
        .context = &passes, .begin = begin_empty, .end = count, .ignores_attributes = true
    };
    if (!walk(selection, &counter, error)) {
        g_clear_pointer(&run->names, g_array_unref);
        return false;
    }
    if (passes.first_ns <= passes.last_ns)
        run->length_ns = MIN(run->length_ns, (double)passes.last_ns - (double)passes.first_ns);
    return true;
}
