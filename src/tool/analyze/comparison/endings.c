/* Finds the runs that did not do the same work as the others: those that died, hung or lost events. */
#include "tool/analyze/comparison/runs.h"

#include <signal.h>
#include <string.h>

/* The signals that may end a time-boxed run are no crash. */
static bool is_crash(int signal)
{
    return signal && signal != SIGTERM && signal != SIGINT && signal != SIGHUP && signal != SIGALRM &&
           signal != SIGKILL;
}

/* They are counted under the names that they were recorded with, so after a renaming any may pass. */
static bool lacks_short_calls(const struct model *model, const struct filter *filter)
{
    g_autoptr(GList) all = left_out_list_calls(&model->left_out);
    for (const GList *link = all; link; link = link->next) {
        const struct short_calls *calls = link->data;
        if (calls->count &&
            (filter->renames || filter_passes_name(filter, model, model_label(model, calls->label)->name)))
            return true;
    }
    return false;
}

struct run_ending ending_of(const struct model *model, const struct filter *filter)
{
    struct run_ending ending = { .exit_status = model->exit_status,
                                 .fatal_signal = model->fatal_signal,
                                 .min_duration_ns = model->left_out.min_duration_ns,
                                 .lacks_short_calls = lacks_short_calls(model, filter) };
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process *process = model_process(model, id);
        if (!ending.fatal_signal || is_crash(process->signal))
            ending.fatal_signal = process->signal;
        ending.is_running |= process->running;
        ending.has_unfinished_process |=
            !process->finished && process->end != PROCESS_EXITED && process->end != PROCESS_EXEC;
    }
    memcpy(ending.problems, model->problems, sizeof ending.problems);
    return ending;
}

/* NULL for a run that ended well, as far as its trace says. Runs that ended alike get equal texts. */
static char *describe_end(const struct run_ending *ending)
{
    if (ending->fatal_signal)
        return g_strdup_printf("was killed by signal %d (%s)", ending->fatal_signal, g_strsignal(ending->fatal_signal));
    if (ending->exit_status > 0)
        return g_strdup_printf("exited with status %d", ending->exit_status);
    if (ending->is_running)
        return g_strdup("is still running");
    if (ending->has_unfinished_process)
        return g_strdup("has a process that was not seen to finish");
    return NULL;
}

/* A bad end is in order if it is no crash, and every run ended so: that is how the benchmark is stopped. */
static char *object_to_end(const struct measurements *measurements, const struct run_ending *ending)
{
    g_autofree char *end = describe_end(ending);
    if (is_crash(ending->fatal_signal))
        return g_steal_pointer(&end);
    for (guint i = 0; end && i < measurements->runs->len; i++) {
        g_autofree char *other = describe_end(&run_at(measurements, i)->ending);
        if (g_strcmp0(end, other) != 0)
            return g_strdup_printf("%s, unlike %s", end, run_at(measurements, i)->title);
    }
    return NULL;
}

static char *object_to_losses(const struct comparison *comparison, const struct run_ending *ending)
{
    static const enum problem losses[] = { PROBLEM_DROPPED_EVENTS, PROBLEM_DAMAGED_BLOCKS, PROBLEM_CUT_FILES,
                                           PROBLEM_MISSING_NAMES, PROBLEM_UNKNOWN_CLOCKS };
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
        if (ending->problems[losses[i]])
            return g_strdup_printf("is not whole: %" G_GUINT64_FORMAT " %s", ending->problems[losses[i]],
                                   problem_message(losses[i]));
    if (comparison->metric == METRIC_COUNT && ending->problems[PROBLEM_OVERWRITTEN_EVENTS])
        return g_strdup("is a ring that has overwritten some calls, so it has no true count");
    return NULL;
}

/* A slowdown lifts short calls over the limit, which can lower the mean and every percentile of those that are kept. */
static char *object_to_short_calls(const struct comparison *comparison, const struct run_ending *ending)
{
    if (!ending->lacks_short_calls)
        return NULL;
    for (guint i = 0; i < comparison->measurements->runs->len; i++) {
        const struct measured_run *other = run_at(comparison->measurements, i);
        if (other->ending.min_duration_ns < ending->min_duration_ns)
            return g_strdup_printf("lacks calls that %s would have kept: it has a longer --min-duration", other->title);
    }
    if (comparison->metric >= METRIC_MEAN && comparison->metric <= METRIC_COUNT)
        return g_strdup_printf("lacks the calls that --min-duration left out, so it has no true %s",
                               metric_name(comparison->metric));
    return NULL;
}

/* What the old runs knew of a subject. */
struct precedent {
    double ended; /* the mean over the runs, as is the next */
    double elapsed_ns;
    uint64_t open;
    int64_t longest_ns; /* ended or open */
};

static struct precedent precedent_of(const struct comparison *comparison, uint32_t subject)
{
    struct precedent precedent = { 0 };
    for (guint i = 0; i < comparison->runs[SIDE_OLD]; i++) {
        const struct measured_run *run = run_at(comparison->measurements, i);
        const struct subject_figures *figures = subject_in(run, subject);
        precedent.ended += (double)figures->row.durations.count / comparison->runs[SIDE_OLD];
        precedent.elapsed_ns += run->elapsed_ns / comparison->runs[SIDE_OLD];
        precedent.open += figures->row.open;
        precedent.longest_ns = MAX(precedent.longest_ns, MAX(figures->row.durations.max_ns, figures->longest_open_ns));
    }
    return precedent;
}

static bool old_runs_leave_calls_open(const struct comparison *comparison)
{
    for (guint i = 0; i < comparison->runs[SIDE_OLD]; i++)
        if (run_at(comparison->measurements, i)->ending.problems[PROBLEM_OPEN_SCOPES])
            return true;
    return false;
}

/* An open call is in no figure, so a hang would otherwise pass as a saving. An open call may also be the only sign of a
 * crash: in an imported trace, which doesn't say how its program ended, or of a worker whose end nobody saw. */
static char *object_to_open_calls(const struct comparison *comparison, const struct measured_run *run, double tolerance)
{
    const struct run_ending *ending = &run->ending;
    bool must_end_all = ending->exit_status < 0 && !ending->fatal_signal && !ending->has_unfinished_process &&
                        !old_runs_leave_calls_open(comparison);
    bool may_have_lost_a_worker =
        ending->exit_status == 0 && ending->has_unfinished_process && !ending->problems[PROBLEM_OVERWRITTEN_EVENTS];
    for (uint32_t id = 0; id < run->subjects->len; id++) {
        const struct compared_subject *subject = subject_at(comparison->measurements, id);
        const struct subject_figures *figures = subject_in(run, id);
        if (!figures->row.open)
            continue;
        const char *name = model_name(comparison->model, subject->name)->text;
        struct precedent old = precedent_of(comparison, id);
        if (old.ended > 0 && (double)(figures->longest_open_ns - old.longest_ns) > tolerance * old.elapsed_ns)
            return g_strdup_printf("hung in a %s of '%s', which never ended and outlasted every old one",
                                   timing_words((enum timing)subject->kind)->one, name);
        double ended = (double)figures->row.durations.count;
        bool stops_short = may_have_lost_a_worker ? ended < (1 - tolerance) * old.ended : ended == 0 && old.ended > 0;
        if (subject->kind == ROW_CALLS && (must_end_all || (stops_short && !old.open)))
            return g_strdup_printf("stopped inside '%s', unlike the old side", name);
    }
    return NULL;
}

static void clear_objection(void *objection)
{
    g_free(((struct objection *)objection)->reason);
}

GArray *objections_to(const struct comparison *comparison, double tolerance)
{
    GArray *objections = g_array_new(false, false, sizeof(struct objection));
    g_array_set_clear_func(objections, clear_objection);
    for (guint i = 0; i < comparison->measurements->runs->len; i++) {
        const struct measured_run *run = run_at(comparison->measurements, i);
        char *reason = object_to_end(comparison->measurements, &run->ending);
        if (!reason)
            reason = object_to_losses(comparison, &run->ending);
        if (!reason)
            reason = object_to_short_calls(comparison, &run->ending);
        if (!reason && run->side == SIDE_NEW)
            reason = object_to_open_calls(comparison, run, tolerance);
        if (reason)
            g_array_append_vals(objections, &(struct objection){ run->title, reason }, 1);
    }
    return objections;
}
