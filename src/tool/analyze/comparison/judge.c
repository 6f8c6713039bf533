/* Gives each row its verdict and its cause, and decides the gate. */
#include "tool/analyze/comparison/figures.h"

#include <math.h>
#include <string.h>

/* A change below this fraction counts as no change, unless the gate's threshold is lower. */
static const double least_change = 0.05;
/* A slowdown that this share of the run's time has in common looks like a slower machine. */
static const double drift_share = 0.75;

/* What the old side's calls would cost now: a geometric mean of the names' ratios, weighted by their old times. */
struct cost_index {
    double logs;    /* the sum of each ratio's logarithm times its weight */
    double squares; /* the square of that sum's noise */
};

struct judge {
    const struct comparison *comparison;
    const struct gate *gate;
    struct estimator estimator;
    double least;     /* the fraction below which a change is none */
    double threshold; /* the gate's, as a fraction */
    double least_ns;  /* of a change that matters */
    struct cost_index index;
    double slower_ns; /* the old time that is in names which are slower themselves, not only by the calls inside */
};

/* How strongly a figure speaks. A row shows the strongest of its figures. */
enum standing { STANDING_SAME, STANDING_NOISE, STANDING_MOVED, STANDING_FAILS };

struct finding {
    enum standing standing;
    enum metric metric;
    struct estimate shown;
    bool is_steady;
    bool is_undecided;
    double impact_ns;
};

/* 1 if it rose by more than the noise and more than that fraction of what it was, -1 if it fell so, or else 0. */
static int direction(struct estimate estimate, double fraction)
{
    double change = estimate.new - estimate.old;
    if (fabs(change) <= estimate.noise || fabs(change) <= fraction * fabs(estimate.old))
        return 0;
    return change > 0 ? 1 : -1;
}

static struct estimate at_face_value(struct estimate estimate)
{
    return (struct estimate){ estimate.old, estimate.new, 0 };
}

static bool is_a_sum(enum metric metric)
{
    return metric == METRIC_TOTAL || metric == METRIC_SELF || metric == METRIC_CPU || metric == METRIC_ELAPSED;
}

static bool is_per_call(enum metric metric)
{
    return (metric >= METRIC_MEAN && metric <= METRIC_P99) || metric == METRIC_TYPICAL_CALL;
}

static double impact_of(const struct figure *figure, struct estimate estimate)
{
    double change = estimate.new - estimate.old;
    return is_a_sum(figure->metric) ? change : estimate.old ? change / fabs(estimate.old) * figure->weight_ns : 0;
}

static bool matters(const struct judge *judge, enum metric metric, double impact_ns)
{
    return metric == METRIC_COUNT || metric == METRIC_PEAK || fabs(impact_ns) >= judge->least_ns;
}

/* A new name has no old time, and may only be a new annotation on old work. So it must cost more than the threshold
 * as a share of the whole run, and the run must have grown by as much. */
static bool exceeds(const struct judge *judge, const struct figure *figure, struct estimate estimate)
{
    double impact_ns = impact_of(figure, estimate);
    if (direction(estimate, judge->threshold) <= 0 || !matters(judge, figure->metric, impact_ns))
        return false;
    const double *length_ns = judge->estimator.length_ns;
    return estimate.old > 0 || !is_a_sum(figure->metric) ||
           MIN(impact_ns, length_ns[SIDE_NEW] - length_ns[SIDE_OLD]) > judge->threshold * length_ns[SIDE_OLD];
}

/* Whether the plain figure tells the same story as the steady one: it moves past `fraction` too, and by as much. */
static bool plain_agrees(const struct figure *figure, double fraction)
{
    const struct estimate *plain = &figure->plain, *steady = &figure->steady;
    return direction(at_face_value(*plain), fraction) == direction(*steady, fraction) &&
           fabs(plain->new * steady->old - steady->new * plain->old) <= least_change * fabs(steady->new * plain->old);
}

/* A row shows the plain figure, which a report has too, unless its verdict rests on a steady one that differs. */
static struct finding weigh(const struct judge *judge, const struct figure *figure, bool can_fail)
{
    struct finding finding = { .metric = figure->metric };
    struct estimate face = at_face_value(figure->plain);
    if (can_fail && (exceeds(judge, figure, figure->plain) || exceeds(judge, figure, figure->steady))) {
        finding.standing = STANDING_FAILS;
        finding.is_steady = !exceeds(judge, figure, figure->plain) && !plain_agrees(figure, judge->threshold);
    } else if (direction(figure->plain, judge->least) || direction(figure->steady, judge->least)) {
        finding.standing = STANDING_MOVED;
        finding.is_steady = !direction(figure->plain, judge->least) && !plain_agrees(figure, judge->least);
    } else if (direction(face, judge->least)) {
        finding.standing = STANDING_NOISE;
    }
    finding.is_undecided = can_fail && finding.standing != STANDING_FAILS && exceeds(judge, figure, face);
    finding.shown = finding.is_steady ? figure->steady : figure->plain;
    finding.impact_ns = impact_of(figure, finding.shown);
    return finding;
}

/* Between a sum and the typical call that speak as strongly, the sum is shown, unless only the call got slower. */
static struct finding stronger(struct finding sum, struct finding call)
{
    bool hides_a_loss = call.standing == STANDING_MOVED && call.impact_ns > 0 && sum.impact_ns < 0;
    bool takes_call = call.standing > sum.standing || (call.standing == sum.standing && hides_a_loss);
    struct finding best = takes_call ? call : sum;
    best.is_undecided = best.standing != STANDING_FAILS && (sum.is_undecided || call.is_undecided);
    return best;
}

static void conclude(const struct judge *judge, struct change *change, const struct finding *finding)
{
    enum verdict moved = finding->shown.new > finding->shown.old ? VERDICT_SLOWER : VERDICT_FASTER;
    change->verdict = finding->standing >= STANDING_MOVED   ? moved
                      : finding->standing == STANDING_NOISE ? VERDICT_NOISE
                                                            : VERDICT_SAME;
    change->metric = finding->metric;
    change->is_steady = finding->is_steady;
    change->value[SIDE_OLD] = finding->shown.old;
    change->value[SIDE_NEW] = finding->shown.new;
    change->impact_ns = finding->impact_ns;
    change->matters = matters(judge, finding->metric, finding->impact_ns);
    change->is_undecided = finding->is_undecided;
    change->fails = finding->standing == STANDING_FAILS || (finding->is_undecided && judge->gate->is_strict);
}

static void find_cause(const struct judge *judge, struct change *change, int way)
{
    double count_ratio = change->count[SIDE_NEW] / change->count[SIDE_OLD];
    if (judge->estimator.workload != WORKLOAD_RING)
        change->calls = direction((struct estimate){ 1, count_ratio, 0 }, judge->least);
    if (is_per_call(change->metric)) {
        change->call_time = way;
    } else if (way && change->metric == METRIC_COUNT) {
        change->calls = way;
    } else if (way) {
        double total_ratio = change->value[SIDE_NEW] / change->value[SIDE_OLD];
        double scale = work_scale(&judge->estimator, change->count[SIDE_OLD], change->count[SIDE_NEW]);
        double call_ratio = total_ratio / (count_ratio * scale);
        change->call_time = direction((struct estimate){ 1, call_ratio, 0 }, judge->least);
        /* Neither the count nor the time of a call changed enough alone. Blame the larger. */
        if (change->calls != way && change->call_time != way)
            *(way * call_ratio > way * count_ratio * scale ? &change->call_time : &change->calls) = way;
    }
}

static void find_path(struct judge *judge, struct change *change, uint32_t subject, int way)
{
    const struct compared_path *path = path_of_change(&judge->estimator, subject, way, is_per_call(change->metric));
    uint32_t names[MOST_PATH_NAMES], *end = names + MOST_PATH_NAMES, *first = end;
    for (; path && first > names; path = path->parent)
        *--first = subject_at(judge->estimator.measurements, path->subject)->name;
    change->path_length = (uint32_t)(end - first);
    memcpy(change->path, first, change->path_length * sizeof *first);
}

static void add_to_index(struct judge *judge, uint32_t subject, struct estimate call)
{
    struct cost_index *index = &judge->index;
    double weight_ns = outermost_ns(&judge->estimator, subject), change = log(fmax(call.new, 1) / call.old);
    /* With too few calls to test, the standard error is taken to be the whole change. */
    double noise = isinf(call.noise) ? critical_t(&judge->estimator.each_row, MOST_DEGREES) * change
                                     : call.noise / fmax(call.old, call.new);
    index->logs += weight_ns * change;
    /* What makes one run differ from another affects all names at once, so that noise does not average out. */
    if (judge->estimator.measurements->runs->len > SIDES)
        index->squares = pow(sqrt(index->squares) + weight_ns * fabs(noise), 2);
    else
        index->squares += pow(weight_ns * noise, 2);
}

static struct finding judge_figures(struct judge *judge, const struct compared_subject *subject, bool is_on_both_sides,
                                    bool can_fail)
{
    enum metric metric = judge->comparison->metric;
    if (subject->kind == ROW_COUNTER)
        metric = metric == METRIC_COUNT ? METRIC_COUNT : METRIC_PEAK;
    else if (metric == METRIC_DEFAULT || (is_per_call(metric) && !is_on_both_sides))
        metric = METRIC_TOTAL;
    struct figure figure = estimate_figure(&judge->estimator, subject->id, metric);
    struct finding finding = weigh(judge, &figure, can_fail);
    if (subject->kind == ROW_COUNTER || !is_on_both_sides)
        return finding;
    struct figure call = estimate_figure(&judge->estimator, subject->id, METRIC_TYPICAL_CALL);
    if (subject->kind == ROW_CALLS)
        add_to_index(judge, subject->id, call.steady);
    if (subject->kind == ROW_CALLS && direction(call.steady, least_change) > 0)
        judge->slower_ns += own_ns_if_slower(&judge->estimator, subject->id, least_change);
    return judge->comparison->metric == METRIC_DEFAULT ? stronger(finding, weigh(judge, &call, can_fail)) : finding;
}

static struct change judge_subject(struct judge *judge, const struct compared_subject *subject, bool can_fail)
{
    struct estimator *estimator = &judge->estimator;
    struct estimate count = mean_count(estimator, subject->id), total = mean_total_ns(estimator, subject->id);
    struct estimate steady = estimate_figure(estimator, subject->id, METRIC_TOTAL).steady;
    struct change change = {
        .kind = subject->kind,
        .name = subject->name,
        .has_turns = subject->has_turns,
        .count = { count.old, count.new },
        .total_ns = { total.old, total.new },
        .steady_ns = { steady.old, steady.new },
        .noise_ns = steady.noise,
    };
    bool is_on_both_sides = count.old > 0 && count.new > 0;
    struct finding finding = judge_figures(judge, subject, is_on_both_sides, can_fail);
    conclude(judge, &change, &finding);
    change.is_steady |= is_a_sum(change.metric) && work_scale(estimator, count.old, count.new) != 1;
    if (!is_on_both_sides)
        change.verdict = count.new > 0 ? VERDICT_APPEARED : VERDICT_WENT;
    int way = change.verdict <= VERDICT_NOISE ? 0 : COMPARE(change.value[SIDE_NEW], change.value[SIDE_OLD]);
    if (is_on_both_sides && subject->kind != ROW_COUNTER)
        find_cause(judge, &change, way);
    if (way && subject->kind == ROW_CALLS)
        find_path(judge, &change, subject->id, way);
    return change;
}

/* The elapsed time catches what lies between the calls. The index catches many small names that slowed together, even
 * in a time box or a ring. A filter or a ring leaves no elapsed time that is the program's. */
static struct change judge_whole_run(struct judge *judge)
{
    const struct cost_index *index = &judge->index;
    struct estimator *estimator = &judge->estimator;
    double length_ns = estimator->length_ns[SIDE_OLD];
    double weight_ns = fmax(all_calls_ns(estimator), 1), ratio = exp(index->logs / weight_ns);
    double noise = ratio * sqrt(index->squares) / weight_ns;
    struct estimate cost = { round(length_ns), round(length_ns * ratio), length_ns * noise };
    struct finding finding =
        weigh(judge, &(struct figure){ METRIC_TYPICAL_CALL, cost, cost, length_ns }, judge->gate->is_on);

    struct figure elapsed = estimate_elapsed(estimator);
    if (!estimator->measurements->is_filtered && estimator->workload != WORKLOAD_RING)
        finding = stronger(weigh(judge, &elapsed, judge->gate->is_on), finding);
    /* Less work in the same time is a slower program or a lighter load, and nothing in the traces tells which. */
    if (judge->gate->is_on && estimator->workload == WORKLOAD_LESS_IN_TIME && finding.standing != STANDING_FAILS)
        finding.is_undecided |= 1 / estimator->work_ratio > 1 + judge->threshold;
    struct change change = {
        .kind = ROW_WHOLE_RUN,
        .name = NO_ID,
        .total_ns = { elapsed.plain.old, elapsed.plain.new },
        .steady_ns = { elapsed.steady.old, elapsed.steady.new },
        .noise_ns = elapsed.steady.noise,
    };
    conclude(judge, &change, &finding);
    return change;
}

/* A counter may count something good, so it can fail only if it was asked for, or if there is nothing else to judge. */
static bool can_fail(const struct judge *judge, const struct compared_subject *subject)
{
    const struct gate *gate = judge->gate;
    if (!gate->is_on || subject->kind != ROW_COUNTER)
        return gate->is_on;
    if (gate->counters)
        return patterns_match_name(gate->counters, judge->comparison->model, subject->name);
    return !judge->estimator.measurements->paths->len;
}

struct judgement comparison_judge(const struct comparison *comparison, const struct gate *gate)
{
    LAPSE_ASSERT(comparison->runs[SIDE_OLD] && comparison->runs[SIDE_NEW]);
    struct judge judge = { .comparison = comparison, .gate = gate, .threshold = gate->above_percent / 100 };
    struct estimator *estimator = &judge.estimator;
    estimator_init(estimator, comparison, gate->share_percent / 100);
    judge.least = gate->is_on ? MIN(least_change, judge.threshold) : least_change;
    judge.least_ns = gate->share_percent / 100 * estimator->length_ns[SIDE_OLD];

    GArray *changes = g_array_new(false, false, sizeof(struct change));
    for (uint32_t id = 0; id < comparison->measurements->subjects->len; id++) {
        const struct compared_subject *subject = subject_at(comparison->measurements, id);
        struct estimate count = mean_count(estimator, id);
        if (count.old + count.new > 0 && !subject->repeats_a_turn) {
            struct change change = judge_subject(&judge, subject, can_fail(&judge, subject));
            g_array_append_val(changes, change);
        }
    }
    if (comparison->metric == METRIC_DEFAULT && comparison->measurements->paths->len) {
        struct change change = judge_whole_run(&judge);
        g_array_append_val(changes, change);
    }

    struct judgement judgement = {
        .changes = changes,
        .objections = objections_to(comparison, MAX(judge.threshold, least_change)),
        .workload = estimator->workload,
        .may_be_drift = !is_replicated(comparison) && judge.slower_ns > drift_share * all_calls_ns(estimator),
    };
    if (judgement.workload != WORKLOAD_RING && fabs(log(estimator->work_ratio)) <= log1p(judge.least))
        judgement.workload = WORKLOAD_AS_RECORDED; /* not worth a word */
    judgement.fails = gate->is_on && judgement.objections->len;
    for (guint i = 0; i < changes->len; i++)
        judgement.fails |= g_array_index(changes, struct change, i).fails;
    estimator_clear(estimator);
    return judgement;
}

void judgement_clear(struct judgement *judgement)
{
    g_array_unref(judgement->changes);
    g_array_unref(judgement->objections);
}
