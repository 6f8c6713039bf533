/* Keeps sums over runs, so that any number of them fit, and tests the difference between the sides' means. */
#include "tool/analyze/comparison.h"

#include "tool/analyze/winsorize.h"

#include <math.h>
#include <string.h>

/* A change below this fraction counts as no change, unless the gate's threshold is lower. */
static const double least_change = 0.05;
/* The noise, in standard errors, when a side has one run. */
static const double standard_errors = 3;
/* Drift is a slowdown of the whole machine. Measuring it takes DRIFT_NAMES names with DRIFT_CALLS calls on each side.
 */
enum { DRIFT_CALLS = 30, DRIFT_NAMES = 8 };
/* A machine is not taken to have drifted by more than this. */
static const double most_drift = 1.5;

/* A figure summed over a side's runs. A run that lacks the name adds 0. */
struct sums {
    double values;
    double squares;
};

struct side_totals {
    double count;
    double self_ns;
    double self_variance;
    double variance_within;
    struct sums total_ns, winsorized_ns, call_ns;
};

struct name_totals {
    struct side_totals sides[SIDES];
};

/* A figure on both sides, and how far apart chance could put them. */
struct estimate {
    double value[SIDES];
    double noise;
};

struct drift {
    double ratio;   /* how many times slower the machine may have been: what three quarters of the names slowed by */
    double scatter; /* of the median name, on the old side */
};

struct comparison *comparison_new(void)
{
    struct comparison *comparison = g_new0(struct comparison, 1);
    comparison->model = model_new();
    comparison->totals = g_array_new(false, true, sizeof(struct name_totals));
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    model_free(comparison->model);
    g_array_unref(comparison->totals);
    g_free(comparison);
}

static struct name_totals *totals_of(struct comparison *comparison, const struct model *model, uint32_t id)
{
    const struct name *name = model_name(model, id);
    const char *domain = model_domain(model, name->domain);
    uint32_t own = model_add_name(comparison->model, model_add_domain(comparison->model, domain, strlen(domain)),
                                  name->text, strlen(name->text));
    if (own >= comparison->totals->len)
        g_array_set_size(comparison->totals, own + 1);
    return &g_array_index(comparison->totals, struct name_totals, own);
}

static void add_to(struct sums *sums, double value)
{
    sums->values += value;
    sums->squares += value * value;
}

bool comparison_add(struct comparison *comparison, enum side side, struct selection *selection, GError **error)
{
    struct winsorized_run run;
    if (!winsorize_run(selection, &run, error))
        return false;
    const struct model *model = trace_model(selection->trace);
    for (uint32_t id = 0; id < run.names->len; id++) {
        const struct winsorized_name *name = &g_array_index(run.names, struct winsorized_name, id);
        if (!name->count)
            continue;
        struct side_totals *totals = &totals_of(comparison, model, id)->sides[side];
        comparison->ended += name->count;
        totals->count += (double)name->count;
        totals->self_ns += name->self_ns;
        totals->self_variance += name->self_variance;
        totals->variance_within += name->variance;
        add_to(&totals->total_ns, name->total_ns);
        add_to(&totals->winsorized_ns, name->winsorized_ns);
        add_to(&totals->call_ns, name->winsorized_ns / (double)name->count);
    }
    g_array_unref(run.names);

    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        comparison->model->problems[problem] += model->problems[problem];
    comparison->length_ns[side] += (run.length_ns - comparison->length_ns[side]) / ++comparison->runs[side];
    return true;
}

/* The point that Student's t exceeds one time in a hundred. */
static double student_t(unsigned degrees_of_freedom)
{
    static const double points[] = { 31.82, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998, 2.896, 2.821, 2.764 };
    return degrees_of_freedom <= G_N_ELEMENTS(points) ? points[degrees_of_freedom - 1]
                                                      : 2.326 + 4.3 / degrees_of_freedom;
}

static double variance_between(const struct sums *sums, unsigned runs)
{
    return runs > 1 ? MAX(sums->squares - sums->values * sums->values / runs, 0) / (runs - 1) : 0;
}

static bool is_replicated(const unsigned runs[SIDES])
{
    return runs[SIDE_OLD] > 1 && runs[SIDE_NEW] > 1;
}

/* A side with one run has no variance between runs. It takes that of its calls or of the other side, if larger. */
static struct estimate estimate(const unsigned runs[SIDES], struct sums old, struct sums new,
                                const double within[SIDES])
{
    const double between[SIDES] = { variance_between(&old, runs[SIDE_OLD]), variance_between(&new, runs[SIDE_NEW]) };
    double variance = 0;
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        variance += runs[side] > 1 ? between[side] / runs[side] : MAX(within[side], between[SIDES - 1 - side]);
    double factor = is_replicated(runs) ? student_t(runs[SIDE_OLD] + runs[SIDE_NEW] - 2) : standard_errors;
    return (struct estimate){ { old.values / runs[SIDE_OLD], new.values / runs[SIDE_NEW] }, factor * sqrt(variance) };
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(GArray *values, double fraction)
{
    g_array_sort(values, by_value);
    return g_array_index(values, double, (guint)(values->len * fraction));
}

/* The variance of a call's self time, over the square of its mean. */
static double scatter_of(const struct side_totals *side)
{
    return side->self_variance * side->count / (side->self_ns * side->self_ns);
}

static struct drift drift_of(const struct comparison *comparison)
{
    g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) scatters = g_array_new(false, false, sizeof(double));
    for (uint32_t name = 0; name < comparison->totals->len; name++) {
        const struct side_totals *old = g_array_index(comparison->totals, struct name_totals, name).sides,
                                 *new = old + 1;
        if (MIN(old->count, new->count) < DRIFT_CALLS || old->self_ns <= 0)
            continue;
        double ratio = (new->self_ns / new->count) / (old->self_ns / old->count), scatter = scatter_of(old);
        g_array_append_val(ratios, ratio);
        g_array_append_val(scatters, scatter);
    }
    if (is_replicated(comparison->runs) || ratios->len < DRIFT_NAMES)
        return (struct drift){ .ratio = 1 };
    double ratio = quantile(ratios, 0.25);
    return (struct drift){ CLAMP(ratio, 1, most_drift), quantile(scatters, 0.5) };
}

/* Removes the part of a rise that a slower machine could explain. Work that other load slows down, such as memory
 * access, also varies from call to call. So less is removed for a name whose calls varied less than the median name's.
 */
static struct estimate less_drift(struct estimate estimate, struct drift drift, const struct name_totals *totals,
                                  unsigned new_runs)
{
    const struct side_totals *old = &totals->sides[SIDE_OLD];
    double *value = estimate.value;
    bool varies_less = old->count >= DRIFT_CALLS && old->self_ns > 0 && scatter_of(old) < drift.scatter;
    double own_ratio = varies_less ? pow(drift.ratio, scatter_of(old) / drift.scatter) : drift.ratio;
    double self_ns = MIN(totals->sides[SIDE_NEW].self_ns / new_runs, value[SIDE_NEW]);
    double without_ns = self_ns / own_ratio + (value[SIDE_NEW] - self_ns) / drift.ratio;
    value[SIDE_NEW] = MAX(without_ns, MIN(value[SIDE_OLD], value[SIDE_NEW]));
    return estimate;
}

static double difference(const struct estimate *estimate)
{
    return estimate->value[SIDE_NEW] - estimate->value[SIDE_OLD];
}

/* 1 if it rose by more than the noise and more than that fraction of what it was, -1 if it fell so, or else 0. */
static int direction(const struct estimate *estimate, double fraction)
{
    double change = difference(estimate);
    if (fabs(change) <= estimate->noise || fabs(change) <= fraction * estimate->value[SIDE_OLD])
        return 0;
    return change > 0 ? 1 : -1;
}

static bool matters(const struct comparison *comparison, const struct gate *gate, double change_ns)
{
    return change_ns >= gate->share_percent / 100 * comparison->length_ns[SIDE_OLD];
}

/* A new name has no old total, and may only be a new annotation on old work. So it must cost more than the threshold
 * as a share of the whole run, and the run must have grown by as much. */
static bool fails(const struct comparison *comparison, const struct gate *gate, const struct estimate *total)
{
    double fraction = gate->above_percent / 100, old_ns = comparison->length_ns[SIDE_OLD];
    if (!gate->is_on || direction(total, fraction) <= 0 || !matters(comparison, gate, difference(total)))
        return false;
    return total->value[SIDE_OLD] > 0 ||
           MIN(difference(total), comparison->length_ns[SIDE_NEW] - old_ns) > fraction * old_ns;
}

static void find_cause(struct change *change, const unsigned runs[SIDES], const struct name_totals *totals,
                       double least)
{
    const struct side_totals *old = &totals->sides[SIDE_OLD], *new = &totals->sides[SIDE_NEW];
    const double within[SIDES] = { old->variance_within / (old->count * old->count),
                                   new->variance_within / (new->count *new->count) };
    struct estimate call_ns = estimate(runs, old->call_ns, new->call_ns, within);
    struct estimate count = { .value = { change->count[SIDE_OLD], change->count[SIDE_NEW] } };
    change->call_time = direction(&call_ns, least);
    change->calls = direction(&count, least);

    /* The total changed, but neither the count nor the time of a call changed enough alone. Blame the larger. */
    if (!change->calls && !change->call_time && change->verdict > VERDICT_NOISE) {
        double count_ratio = count.value[SIDE_NEW] / count.value[SIDE_OLD];
        double total_ratio = change->total_ns[SIDE_NEW] / change->total_ns[SIDE_OLD];
        int *cause = 2 * fabs(log(count_ratio)) > fabs(log(total_ratio)) ? &change->calls : &change->call_time;
        *cause = change->verdict == VERDICT_SLOWER ? 1 : -1;
    }
}

static struct change judge(const struct comparison *comparison, const struct gate *gate, uint32_t name,
                           struct drift drift)
{
    const unsigned *runs = comparison->runs;
    const struct name_totals *totals = &g_array_index(comparison->totals, struct name_totals, name);
    const struct side_totals *old = &totals->sides[SIDE_OLD], *new = &totals->sides[SIDE_NEW];
    const double within[SIDES] = { old->variance_within, new->variance_within };
    const double least = gate->is_on ? MIN(least_change, gate->above_percent / 100) : least_change;

    /* A few long calls that recur run after run are no chance delay, so with several runs raw totals count too. */
    struct estimate winsorized = estimate(runs, old->winsorized_ns, new->winsorized_ns, within);
    struct estimate raw = estimate(runs, old->total_ns, new->total_ns, within);
    struct estimate at_face_value = { .value = { raw.value[SIDE_OLD], raw.value[SIDE_NEW] } };
    struct estimate own = less_drift(winsorized, drift, totals, runs[SIDE_NEW]);
    int moved = direction(&own, least);
    if (!moved && is_replicated(runs))
        moved = direction(&raw, least);

    struct change change = {
        .name = name,
        .count = { old->count / runs[SIDE_OLD], new->count / runs[SIDE_NEW] },
        .total_ns = { raw.value[SIDE_OLD], raw.value[SIDE_NEW] },
        .winsorized_ns = { winsorized.value[SIDE_OLD], winsorized.value[SIDE_NEW] },
        .noise_ns = winsorized.noise,
        .matters = matters(comparison, gate, fabs(difference(&raw))),
        .fails = fails(comparison, gate, &own) || (is_replicated(runs) && fails(comparison, gate, &raw)),
    };
    change.is_doubtful = !change.fails && fails(comparison, gate, &at_face_value);
    if (old->count == 0 || new->count == 0) {
        change.verdict = old->count == 0 ? VERDICT_APPEARED : VERDICT_WENT;
        return change;
    }
    if (moved)
        change.verdict = moved > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    else
        change.verdict = direction(&at_face_value, least) ? VERDICT_NOISE : VERDICT_SAME;
    find_cause(&change, runs, totals, least);
    return change;
}

GArray *comparison_judge(const struct comparison *comparison, const struct gate *gate)
{
    GArray *changes = g_array_new(false, false, sizeof(struct change));
    struct drift drift = drift_of(comparison);
    for (uint32_t name = 0; name < comparison->totals->len; name++) {
        const struct name_totals *totals = &g_array_index(comparison->totals, struct name_totals, name);
        if (totals->sides[SIDE_OLD].count + totals->sides[SIDE_NEW].count > 0) {
            struct change change = judge(comparison, gate, name, drift);
            g_array_append_val(changes, change);
        }
    }
    return changes;
}
