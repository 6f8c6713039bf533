/* A path's steady time is its count times the steady mean of its calls' own time. A name's steady total adds up the
 * paths at and inside its calls, with their variances. So a delay that is left out of one path is also left out of
 * every call around it, and a scope that ran once is judged by the many calls in it. */
#include "tool/analyze/comparison/figures.h"

#include <math.h>

/* Of failing a run that is no slower, for each figure that is judged. */
static const double risk = 0.01;
/* Runs whose lengths differ by less than this may have been given the same time. */
static const double time_box_tolerance = 0.02;

/* Of a path and all inside it, or of a subject. The times are means over a side's runs. */
struct steady_sum {
    double count[SIDES]; /* without what is inside, as is the next. A subject's is scaled, like the times */
    double own_ns[SIDES];
    double total_ns[SIDES];
    struct variance variance; /* of the difference between the totals */
    double *runs_ns;          /* a subject's total in each run */
    double outermost_ns;      /* a subject's */
    GSList *paths;            /* a subject's */
    double scale;             /* a path's: brings its new side to the old side's amount of work */
};

static double fraction_of(enum metric percentile)
{
    return percentile == METRIC_MEDIAN ? 0.5 : percentile == METRIC_P90 ? 0.9 : 0.99;
}

static double plain_value(const struct measured_run *run, uint32_t subject, enum metric metric)
{
    const struct subject_figures *figures = subject_in(run, subject);
    const struct distribution *durations = &figures->row.durations;
    switch (metric) {
    case METRIC_TOTAL:
        return (double)figures->row.total_ns;
    case METRIC_SELF:
        return (double)figures->row.self_ns;
    case METRIC_CPU:
        return (double)usage_fitted(figures->row.usage.charged, figures->row.usage.read_ns).of[USAGE_CPU];
    case METRIC_MEAN:
        return distribution_mean_ns(durations);
    case METRIC_COUNT:
        return (double)(durations->count + figures->samples);
    case METRIC_ELAPSED:
        return run->elapsed_ns;
    case METRIC_PEAK:
        return figures->peak;
    default:
        return (double)distribution_percentile_ns(durations, fraction_of(metric));
    }
}

/* `values` has one for each run. A figure of one call is NaN in a run that has no call, and that run is passed over. */
static struct estimate compare_runs(const struct estimator *estimator, struct test_level *level, const double *values)
{
    g_autofree double *known = g_new(double, estimator->measurements->runs->len);
    size_t counts[SIDES] = { 0 };
    for (guint i = 0; i < estimator->measurements->runs->len; i++) {
        if (!isnan(values[i])) {
            known[counts[SIDE_OLD] + counts[SIDE_NEW]] = values[i];
            counts[run_at(estimator->measurements, i)->side]++;
        }
    }
    return compare_means(level, known, counts[SIDE_OLD], counts[SIDE_NEW]);
}

/* The new side's values are multiplied by `scale`. */
static struct estimate compare_plain(struct estimator *estimator, struct test_level *level, uint32_t subject,
                                     enum metric metric, double scale)
{
    g_autofree double *values = g_new(double, estimator->measurements->runs->len);
    bool is_per_call = metric >= METRIC_MEAN && metric <= METRIC_P99;
    for (guint i = 0; i < estimator->measurements->runs->len; i++) {
        const struct measured_run *run = run_at(estimator->measurements, i);
        values[i] = plain_value(run, subject, metric) * (run->side == SIDE_NEW ? scale : 1);
        if (is_per_call && !subject_in(run, subject)->row.durations.count)
            values[i] = NAN;
    }
    return compare_runs(estimator, level, values);
}

struct estimate mean_count(struct estimator *estimator, uint32_t subject)
{
    return compare_plain(estimator, &estimator->each_row, subject, METRIC_COUNT, 1);
}

struct estimate mean_total_ns(struct estimator *estimator, uint32_t subject)
{
    return compare_plain(estimator, &estimator->each_row, subject, METRIC_TOTAL, 1);
}

static struct estimate plain_estimate(struct estimator *estimator, uint32_t subject, enum metric metric, double scale)
{
    struct estimate plain = compare_plain(estimator, &estimator->each_row, subject, metric, scale);
    plain.noise = is_replicated(estimator->comparison) ? plain.noise : INFINITY;
    return plain;
}

double work_scale(const struct estimator *estimator, double old_count, double new_count)
{
    if (!old_count || !new_count)
        return 1;
    if (estimator->workload == WORKLOAD_RING)
        return old_count / new_count;
    if (estimator->workload == WORKLOAD_MORE_IN_TIME && estimator->comparison->metric != METRIC_MEAN)
        return 1 / CLAMP(new_count / old_count, 1, estimator->work_ratio);
    return 1;
}

/* Pairs the sides' batches, so that a phase which both have adds no noise. Added annotations can put the batches out of
 * step, so the change is never taken to be more than that of the lengths themselves. */
struct figure estimate_elapsed(struct estimator *estimator)
{
    struct estimate runs = compare_plain(estimator, &estimator->among_runs, NO_ID, METRIC_ELAPSED, 1);
    struct figure elapsed = { METRIC_ELAPSED, runs, plain_estimate(estimator, NO_ID, METRIC_ELAPSED, 1), runs.old };
    double differences_ns[BATCHES] = { 0 };
    for (guint i = 0; i < estimator->measurements->runs->len; i++) {
        const struct measured_run *run = run_at(estimator->measurements, i);
        double weight = (run->side == SIDE_NEW ? 1.0 : -1.0) / estimator->comparison->runs[run->side];
        if (!run->has_batches) {
            elapsed.steady.noise = INFINITY;
            return elapsed;
        }
        for (size_t batch = 0; batch < BATCHES; batch++)
            differences_ns[batch] += weight * run->batches_ns[batch];
    }
    struct trimmed_mean difference = trimmed_mean_of(differences_ns, BATCHES);
    double most_ns = runs.new - runs.old;
    elapsed.steady.new = runs.old + CLAMP(BATCHES * difference.value, MIN(most_ns, 0), MAX(most_ns, 0));
    elapsed.steady.noise = fmax(runs.noise, BATCHES * noise_of(&estimator->each_row, difference.variance));
    return elapsed;
}

/* A path alone, with nothing that is inside it. */
static struct steady_sum sum_path(const struct estimator *estimator, uint32_t id)
{
    const struct measurements *measurements = estimator->measurements;
    struct steady_sum sum = { 0 };
    struct variance variances[SIDES] = { 0 };
    bool has_lone_call = false;
    for (guint i = 0; i < measurements->runs->len; i++) {
        enum side side = run_at(measurements, i)->side;
        const struct path_figures *path = path_in(run_at(measurements, i), id);
        double count = (double)path->count / estimator->comparison->runs[side];
        sum.count[side] += count;
        sum.own_ns[side] += count * path->own_ns.value;
        variance_add(&variances[side], path->own_ns.variance, count);
        has_lone_call |= path->count == 1;
    }
    sum.scale = work_scale(estimator, sum.count[SIDE_OLD], sum.count[SIDE_NEW]);
    sum.total_ns[SIDE_OLD] = sum.own_ns[SIDE_OLD];
    sum.total_ns[SIDE_NEW] = sum.own_ns[SIDE_NEW] *= sum.scale;
    sum.variance = variances[SIDE_OLD];
    variance_add(&sum.variance, variances[SIDE_NEW], sum.scale);
    /* One call has no spread to go by, so its standard error is taken to be its whole change. */
    if (has_lone_call)
        sum.variance.sum += pow(sum.own_ns[SIDE_NEW] - sum.own_ns[SIDE_OLD], 2);
    double old = sum.count[SIDE_OLD], new = sum.count[SIDE_NEW] * sum.scale;
    if (estimator->has_random_counts && old > 0 && new > old) {
        const unsigned *runs = estimator->comparison->runs;
        double count_variance = MIN(old / runs[SIDE_OLD] + new / runs[SIDE_NEW], (new - old) * (new - old));
        sum.variance.sum += count_variance * pow(sum.own_ns[SIDE_OLD] / old, 2);
    }
    return sum;
}

static void add_total(struct steady_sum *to, const struct steady_sum *from)
{
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        to->total_ns[side] += from->total_ns[side];
    variance_add(&to->variance, from->variance, 1);
}

/* With --metric self nothing is added to the paths around it, and recursive calls count. */
static bool is_inclusive(const struct estimator *estimator)
{
    return estimator->comparison->metric != METRIC_SELF;
}

static bool adds_to_subject(const struct estimator *estimator, const struct compared_path *path)
{
    return !path->is_recursive || !is_inclusive(estimator);
}

/* Goes from the last path to the first, and so from children to parents. */
static void sum_paths(struct estimator *estimator)
{
    const struct measurements *measurements = estimator->measurements;
    for (uint32_t id = 0; id < measurements->paths->len; id++)
        estimator->paths[id] = sum_path(estimator, id);
    for (uint32_t id = measurements->paths->len; id-- > 0;) {
        const struct compared_path *path = path_at(measurements, id);
        struct steady_sum *subject = &estimator->subjects[path->subject];
        if (path->parent && is_inclusive(estimator))
            add_total(&estimator->paths[path->parent->id], &estimator->paths[id]);
        for (enum side side = SIDE_OLD; side < SIDES; side++) {
            subject->count[side] +=
                estimator->paths[id].count[side] * (side == SIDE_NEW ? estimator->paths[id].scale : 1);
            subject->own_ns[side] += estimator->paths[id].own_ns[side];
        }
        if (adds_to_subject(estimator, path)) {
            add_total(subject, &estimator->paths[id]);
            subject->paths = g_slist_prepend(subject->paths, (void *)path);
        }
    }
}

/* The same for the subjects' totals in one run. */
static void sum_run(struct estimator *estimator, guint index)
{
    const struct measurements *measurements = estimator->measurements;
    const struct measured_run *run = run_at(measurements, index);
    g_autofree double *totals_ns = g_new0(double, measurements->paths->len + 1);
    for (uint32_t id = measurements->paths->len; id-- > 0;) {
        const struct compared_path *path = path_at(measurements, id);
        const struct path_figures *figures = path_in(run, id);
        /* How many calls a ring happened to keep is no difference between runs. */
        const struct steady_sum *sum = &estimator->paths[id];
        double scale = run->side == SIDE_NEW ? sum->scale : 1;
        double count = estimator->workload == WORKLOAD_RING ? sum->count[run->side] : (double)figures->count;
        totals_ns[id] += scale * count * figures->own_ns.value;
        if (path->parent && is_inclusive(estimator))
            totals_ns[path->parent->id] += totals_ns[id];
        if (adds_to_subject(estimator, path))
            estimator->subjects[path->subject].runs_ns[index] += totals_ns[id];
    }
}

static void find_outermost(struct estimator *estimator)
{
    const struct measurements *measurements = estimator->measurements;
    g_autofree bool *is_taken = g_new0(bool, measurements->paths->len + 1);
    for (uint32_t id = 0; id < measurements->paths->len; id++) {
        const struct compared_path *path = path_at(measurements, id);
        struct steady_sum *subject = &estimator->subjects[path->subject];
        if (path->parent && is_taken[path->parent->id]) {
            is_taken[id] = true;
        } else if (!path->first_child || MIN(subject->count[SIDE_OLD], subject->count[SIDE_NEW]) >= BATCHES) {
            is_taken[id] = true;
            subject->outermost_ns += estimator->paths[id].total_ns[SIDE_OLD];
        }
    }
}

static void find_lengths(struct estimator *estimator)
{
    const struct measurements *measurements = estimator->measurements;
    for (guint i = 0; i < measurements->runs->len; i++) {
        const struct measured_run *run = run_at(measurements, i);
        double busy_ns = 0;
        for (uint32_t id = 0; id < run->paths->len; id++)
            if (subject_at(measurements, path_at(measurements, id)->subject)->kind == ROW_CALLS)
                busy_ns += (double)path_in(run, id)->count * path_in(run, id)->own_ns.value;
        estimator->length_ns[run->side] += MIN(busy_ns, run->elapsed_ns) / estimator->comparison->runs[run->side];
    }
}

/* Bonferroni's correction, over the names that are large enough to fail and the whole run. */
static void share_risk(struct estimator *estimator, double least_ns)
{
    unsigned rows = 1;
    for (uint32_t id = 0; id < estimator->measurements->subjects->len; id++) {
        struct estimate total = mean_total_ns(estimator, id);
        rows += MAX(total.old, total.new) > least_ns;
    }
    estimator->each_row = (struct test_level){ .risk = risk / rows };
}

/* Goes by the names that have many calls on both sides, and at least `least_ns`. */
static void find_workload(struct estimator *estimator, double least_ns)
{
    double least = INFINITY, most = 0;
    for (uint32_t id = 0; id < estimator->measurements->subjects->len; id++) {
        struct estimate count = mean_count(estimator, id);
        if (MIN(count.old, count.new) >= BATCHES && mean_total_ns(estimator, id).old > least_ns) {
            least = MIN(least, count.new / count.old);
            most = MAX(most, count.new / count.old);
        }
    }
    struct figure elapsed = estimate_elapsed(estimator);
    double growth = elapsed.plain.new / elapsed.plain.old - 1;
    if (estimator->comparison->model->problems[PROBLEM_OVERWRITTEN_EVENTS]) {
        estimator->workload = WORKLOAD_RING;
    } else if (most > 0 && least > 1 && growth < time_box_tolerance) {
        estimator->workload = WORKLOAD_MORE_IN_TIME;
        estimator->work_ratio = least;
    } else if (most > 0 && most < 1 && growth > -time_box_tolerance) {
        estimator->workload = WORKLOAD_LESS_IN_TIME;
        estimator->work_ratio = most;
    }
    bool is_longer = elapsed.steady.new - elapsed.steady.old > elapsed.steady.noise;
    estimator->has_random_counts = !is_longer && estimator->comparison->metric != METRIC_MEAN;
}

void estimator_init(struct estimator *estimator, const struct comparison *comparison, double least_share)
{
    const struct measurements *measurements = comparison->measurements;
    *estimator = (struct estimator){
        .comparison = comparison,
        .measurements = measurements,
        .each_row.risk = risk,
        .among_runs.risk = risk,
        .work_ratio = 1,
        .subjects = g_new0(struct steady_sum, measurements->subjects->len + 1),
        .paths = g_new0(struct steady_sum, measurements->paths->len + 1),
    };
    for (uint32_t id = 0; id < measurements->subjects->len; id++)
        estimator->subjects[id].runs_ns = g_new0(double, measurements->runs->len);
    find_lengths(estimator);
    share_risk(estimator, least_share * estimator->length_ns[SIDE_OLD]);
    find_workload(estimator, least_share * estimator->length_ns[SIDE_OLD]);
    sum_paths(estimator);
    find_outermost(estimator);
    for (guint i = 0; i < measurements->runs->len; i++)
        sum_run(estimator, i);
}

void estimator_clear(struct estimator *estimator)
{
    for (uint32_t id = 0; id < estimator->measurements->subjects->len; id++) {
        g_free(estimator->subjects[id].runs_ns);
        g_slist_free(estimator->subjects[id].paths);
    }
    g_free(estimator->subjects);
    g_free(estimator->paths);
}

double outermost_ns(const struct estimator *estimator, uint32_t subject)
{
    return estimator->subjects[subject].outermost_ns;
}

double all_calls_ns(const struct estimator *estimator)
{
    double sum_ns = 0;
    for (uint32_t id = 0; id < estimator->measurements->subjects->len; id++)
        if (subject_at(estimator->measurements, id)->kind == ROW_CALLS)
            sum_ns += estimator->subjects[id].own_ns[SIDE_OLD];
    return sum_ns;
}

double own_ns_if_slower(const struct estimator *estimator, uint32_t subject, double fraction)
{
    const double *own_ns = estimator->subjects[subject].own_ns, *count = estimator->subjects[subject].count;
    bool is_slower = own_ns[SIDE_NEW] * count[SIDE_OLD] > (1 + fraction) * own_ns[SIDE_OLD] * count[SIDE_NEW];
    return is_slower ? own_ns[SIDE_OLD] : 0;
}

static struct estimate steady_total(struct estimator *estimator, uint32_t subject)
{
    const struct steady_sum *sum = &estimator->subjects[subject];
    struct estimate total = compare_runs(estimator, &estimator->among_runs, sum->runs_ns);
    total.noise = fmax(total.noise, noise_of(&estimator->each_row, sum->variance));
    return total;
}

/* A total leaves out recursive calls and a mean doesn't, so each run's steady share of its total scales its mean. */
static struct estimate steady_mean(struct estimator *estimator, uint32_t subject, double scale)
{
    const struct steady_sum *sum = &estimator->subjects[subject];
    struct estimate plain = compare_plain(estimator, &estimator->among_runs, subject, METRIC_MEAN, 1);
    struct estimate total = mean_total_ns(estimator, subject);
    double old_share = total.old > 0 ? plain.old / total.old : 0;
    double new_share = total.new > 0 ? plain.new / (total.new *scale) : 0;
    double noise = MAX(old_share, new_share) * noise_of(&estimator->each_row, sum->variance);
    return (struct estimate){ sum->total_ns[SIDE_OLD] * old_share, sum->total_ns[SIDE_NEW] * new_share,
                              fmax(noise, plain.noise) };
}

/* The calls of each side's runs are pooled. The runs must also agree among themselves. */
static struct estimate steady_call(struct estimator *estimator, uint32_t subject, enum metric metric)
{
    const struct measurements *measurements = estimator->measurements;
    struct distribution pools[SIDES] = { 0 };
    for (guint i = 0; i < measurements->runs->len; i++) {
        const struct measured_run *run = run_at(measurements, i);
        distribution_merge(&pools[run->side], &subject_in(run, subject)->row.durations);
    }
    struct estimate call;
    if (metric == METRIC_TYPICAL_CALL) {
        g_autofree double *ratios = g_new0(double, measurements->runs->len);
        for (guint i = 0; measurements->runs->len > SIDES && i < measurements->runs->len; i++) {
            const struct distribution *durations = &subject_in(run_at(measurements, i), subject)->row.durations;
            ratios[i] = durations->count ? median_ratio(&pools[SIDE_OLD], durations) : NAN;
        }
        call = compare_ranks(&estimator->each_row, &pools[SIDE_OLD], &pools[SIDE_NEW]);
        call.noise = fmax(call.noise, compare_runs(estimator, &estimator->among_runs, ratios).noise);
        double median_ns = fmax((double)distribution_percentile_ns(&pools[SIDE_OLD], 0.5), 1);
        call = (struct estimate){ median_ns, round(median_ns * call.new), median_ns * call.noise };
    } else {
        call = compare_percentiles(&estimator->each_row, &pools[SIDE_OLD], &pools[SIDE_NEW], fraction_of(metric));
        call.noise = fmax(call.noise, compare_plain(estimator, &estimator->among_runs, subject, metric, 1).noise);
    }
    distribution_clear(&pools[SIDE_OLD]);
    distribution_clear(&pools[SIDE_NEW]);
    return call;
}

struct figure estimate_figure(struct estimator *estimator, uint32_t subject, enum metric metric)
{
    struct figure figure = { metric, .weight_ns = estimator->subjects[subject].total_ns[SIDE_OLD] };
    struct estimate count = mean_count(estimator, subject);
    double scale = work_scale(estimator, count.old, count.new);
    switch (metric) {
    case METRIC_TOTAL:
    case METRIC_SELF:
    case METRIC_CPU:
        figure.steady = steady_total(estimator, subject);
        figure.plain = plain_estimate(estimator, subject, metric, scale);
        break;
    case METRIC_MEAN:
        figure.steady = steady_mean(estimator, subject, scale);
        figure.plain = plain_estimate(estimator, subject, metric, 1);
        break;
    case METRIC_COUNT:
    case METRIC_PEAK: /* These are exact within a run. */
        scale = metric == METRIC_PEAK && subject_at(estimator->measurements, subject)->has_deltas ? scale : 1;
        figure.steady = figure.plain = compare_plain(estimator, &estimator->among_runs, subject, metric, scale);
        break;
    case METRIC_TYPICAL_CALL:
        figure.steady = figure.plain = steady_call(estimator, subject, metric);
        break;
    default:
        figure.steady = steady_call(estimator, subject, metric);
        figure.plain = plain_estimate(estimator, subject, metric, 1);
    }
    return figure;
}

/* The search for where a change lies. A side's times are multiplied by its weight. */
struct change_search {
    const struct steady_sum *sums;
    double weights[SIDES];
    double most; /* a path must change by more than this to be chosen */
    const struct compared_path *chosen;
};

static double weighted_change(const struct change_search *search, const struct steady_sum *sum)
{
    return sum->total_ns[SIDE_NEW] * search->weights[SIDE_NEW] - sum->total_ns[SIDE_OLD] * search->weights[SIDE_OLD];
}

/* With a level, the path's change must also be beyond its noise. */
static void consider_path(struct change_search *search, const struct compared_path *path, struct test_level *level)
{
    const struct steady_sum *sum = &search->sums[path->id];
    double change = weighted_change(search, sum);
    double noise = level ? fabs(search->weights[SIDE_OLD]) * noise_of(level, sum->variance) : 0;
    if (change > search->most && change > noise) {
        search->most = change;
        search->chosen = path;
    }
}

const struct compared_path *path_of_change(struct estimator *estimator, uint32_t subject, int way, bool is_per_call)
{
    const struct steady_sum *whole = &estimator->subjects[subject];
    struct change_search search = { .sums = estimator->paths };
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        search.weights[side] = is_per_call && whole->count[side] > 0 ? way / whole->count[side] : way;
    double half = search.most = fmax(weighted_change(&search, whole) / 2, 0);
    for (const GSList *link = whole->paths; link; link = link->next)
        consider_path(&search, link->data, NULL);
    /* Several runs a side establish a change in a lone call, which its own variance can't. */
    struct test_level *level = is_replicated(estimator->comparison) ? NULL : &estimator->among_runs;
    const struct compared_path *outer = NULL;
    for (int depth = 1; search.chosen != outer && is_inclusive(estimator) && depth < MOST_PATH_NAMES; depth++) {
        outer = search.chosen;
        search.most = half;
        for (const struct compared_path *child = outer->first_child; child; child = child->next_sibling)
            consider_path(&search, child, level);
    }
    return search.chosen;
}
