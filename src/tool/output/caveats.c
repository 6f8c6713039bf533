/* What a report says besides its figures: of gaps, crowded cores, the recorder's stalls, problems, and killed
 * processes. */
#include "tool/output/labels.h"
#include "tool/output/left_out.h"
#include "tool/output/report.h"
#include "tool/output/text.h"
#include "tool/output/triggers.h"

enum { NOTABLE_STALL_NS = 1000000, NOTABLE_STALLED_PERCENT = 1, MOST_DEATHS = 8 };
enum { NOTABLE_PREEMPTED_NS = 20000000, NOTABLE_PREEMPTED_PERCENT = 10 };

enum { DOMINANT_PERCENT = 40, LEAST_CPU_TO_SAMPLE_NS = 20000000 };

/* The most that any one process was paused, or that the threads of one had lost, within the window. */
struct unseen_times {
    int64_t paused_ns;
    int64_t lost_ns;
};

static struct unseen_times measure_gaps(const struct report *report)
{
    const struct filter *filter = &report->selection->filter;
    struct unseen_times most = { 0 };
    for (uint32_t id = 0; id < report->model->processes->len; id++) {
        const struct process *process = model_process(report->model, id);
        if (!patterns_match_process(filter->processes, report->model, id))
            continue;
        int64_t from_ns = MAX(filter->from_ns, 0), to_ns = MIN(filter->to_ns, process->last_ns);
        int64_t paused_ns = gaps_length_ns(&process->pauses, from_ns, to_ns);
        int64_t lost_ns = gaps_length_ns(&process->losses, from_ns, to_ns);
        most = (struct unseen_times){ MAX(most.paused_ns, paused_ns), MAX(most.lost_ns, lost_ns) };
    }
    return most;
}

static void write_json(struct report *report, struct unseen_times unseen, int64_t common_start_ns)
{
    const struct distribution *stalls = &report->selection->stalls;
    json_writer *json = report_part(report, "gaps");
    json_open(json, NULL, '{');
    json_integer(json, "paused_ns", unseen.paused_ns);
    json_integer(json, "lost_ns", unseen.lost_ns);
    json_integer_or_null(json, "common_start_ns", common_start_ns, common_start_ns);
    json_close(json, '}');
    json_open(report_part(report, "stalls"), NULL, '{');
    json_integer(json, "count", (int64_t)stalls->count);
    json_integer(json, "total_ns", stalls->sum_ns);
    json_integer(json, "max_ns", stalls->max_ns);
    json_integer(json, "median_ns", distribution_percentile_ns(stalls, 0.5));
    json_integer(json, "p99_ns", distribution_percentile_ns(stalls, 0.99));
    json_integer(json, "p999_ns", distribution_percentile_ns(stalls, 0.999));
    json_close(json, '}');
}

static char *duration_text(int64_t duration_ns)
{
    GString *text = g_string_new(NULL);
    append_duration(text, (double)duration_ns);
    return g_string_free(text, false);
}

/* Whether one stall would show in a call's length, or all of them in the totals. */
static bool are_stalls_notable(const struct report *report)
{
    const struct distribution *stalls = &report->selection->stalls;
    const struct filter *filter = &report->selection->filter;
    int64_t length_ns = MIN(model_length_ns(report->model), filter->to_ns) - MAX(filter->from_ns, 0);
    return stalls->max_ns >= NOTABLE_STALL_NS ||
           (stalls->sum_ns >= NOTABLE_STALL_NS && stalls->sum_ns >= length_ns / 100 * NOTABLE_STALLED_PERCENT);
}

static void write_caveats(struct report *report)
{
    struct unseen_times unseen = measure_gaps(report);
    int64_t common_start_ns = model_common_start_ns(report->model);
    if (common_start_ns <= report->selection->filter.from_ns)
        common_start_ns = 0;
    if (report->options->style.format == TABLE_JSON)
        write_json(report, unseen, common_start_ns);
    /* `lapse info`, which has no view, lists the stalls anyway. */
    bool tells_stalls = report->view && !report->selection->subtracts_overhead && are_stalls_notable(report);
    if (!style_is_for_people(&report->options->style) || report->options->is_usd ||
        !(unseen.paused_ns || common_start_ns || tells_stalls))
        return;
    fputs("\n", report->out);
    g_autofree char *paused = duration_text(unseen.paused_ns);
    g_autofree char *stalled = duration_text(report->selection->stalls.sum_ns);
    if (unseen.paused_ns)
        report_line(report, "Nothing new was recorded for %s. What lies across that is clipped.", paused);
    if (common_start_ns) {
        report_line(report, "The threads' kept events cover different times, so their shares are skewed.");
        report_line(report, "For the window that all cover, add --from %" G_GINT64_FORMAT "ns", common_start_ns);
    }
    if (tells_stalls) {
        report_line(report, "The recorder stalled threads for %s, which is in the times of their scopes.", stalled);
        report_line(report, "--subtract-overhead takes it out.");
    }
}

static void write_left_out(struct report *report)
{
    if (report->options->style.format == TABLE_JSON) {
        left_out_write_json(report_part(report, "left_out"), report->model, &report->selection->filter);
    } else if (style_is_for_people(&report->options->style) && !report->options->is_usd) {
        fputs("\n", report->out);
        g_auto(GStrv) sentences = left_out_sentences(report->model, &report->selection->filter);
        for (char **each = sentences; *each; each++)
            report_line(report, "%s", *each);
    }
}

void report_crowding(struct report *report)
{
    const struct crowding *crowding = &report->selection->crowding;
    const struct filter *filter = &report->selection->filter;
    if (!style_is_for_people(&report->options->style) || report->options->is_usd ||
        crowding->preempted_ns < MAX(NOTABLE_PREEMPTED_NS, crowding->covered_ns * NOTABLE_PREEMPTED_PERCENT / 100))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_whole = filter->from_ns <= 0 && filter->to_ns == INT64_MAX && !filter->threads && !filter->processes;
    g_string_printf(text, "%.0f%% of %s was spent waiting for a core",
                    100 * crowding->preempted_ns / MAX(crowding->covered_ns, crowding->preempted_ns),
                    is_whole ? "this run" : "this part of the run");
    if (crowding->cores && crowding->threads > crowding->cores)
        g_string_append_printf(text, ": %u threads on %u core%s", crowding->threads, crowding->cores,
                               crowding->cores > 1 ? "s" : "");
    fputs("\n", report->out);
    report_line(report, "%s.", text->str);
    if (crowding->threads <= crowding->cores)
        report_line(report, "Other threads or programs had the cores, or there was a limit on CPU time.");
}

void report_end(struct report *report)
{
    if (report->selection) { /* a comparison has none */
        report_trigger_lines(report);
        if (left_out_is_anything(&report->model->left_out))
            write_left_out(report);
        write_caveats(report);
    }
    json_writer *json = report->options->style.format == TABLE_JSON ? report_part(report, "problems") : NULL;
    if (!json)
        return;
    json_open(json, NULL, '{');
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        append_unsigned(json_next(json, problem_key(problem)), report->model->problems[problem]);
    g_string_append(json->text, "}}\n");
    json_flush(json, report->out);
    g_clear_pointer(&report->json, json_free);
}

/* Whether it could be recorded again with samples, as firmware and other tools' traces can't. */
static bool is_hosted(const struct model *model)
{
    const struct process *first = model->processes->len ? model_process(model, 0) : NULL;
    return first && !first->is_old && !g_str_equal(first->clock, "port") && !g_str_equal(first->clock, "imported");
}

bool report_suggest_samples(struct report *report, uint32_t name, double self_percent, int64_t self_cpu_ns)
{
    const struct filter *filter = &report->selection->filter;
    if (report->options->style.format != TABLE_TEXT || self_percent < DOMINANT_PERCENT ||
        self_cpu_ns < LEAST_CPU_TO_SAMPLE_NS || filter->names || !is_hosted(report->model))
        return false;
    g_autoptr(GString) title = g_string_new(NULL);
    g_autoptr(GString) word = g_string_new(NULL);
    append_name(title, report->model, name);
    append_shell_word(word, title->str);
    report_part(report, NULL);
    report_line(report, "%.0f%% of the self time is in %s.", self_percent, title->str);
    if (model_is_sampled(report->model))
        report_line(report, "To see what ran there: --view functions --inside %s", word->str);
    else
        report_line(report, "To see what runs there, record it again with: lapse record --sample");
    return true;
}

void report_deaths(struct report *report)
{
    const struct model *model = report->model;
    guint told = 0;
    for (uint32_t id = 0; id < model->processes->len && told < MOST_DEATHS; id++) {
        const struct process *process = model_process(model, id);
        if (!process->signal || !patterns_match_process(report->selection->filter.processes, model, id))
            continue;
        g_autofree char *where = !process->fatal_tid ? g_strdup("")
                                 : process->fatal_tid == process->pid
                                     ? g_strdup(" in its main thread")
                                     : g_strdup_printf(" in thread %" G_GINT64_FORMAT, process->fatal_tid);
        report_line(report, "%s (%" G_GINT64_FORMAT ") was killed by signal %d (%s)%s.", process->name, process->pid,
                    process->signal, g_strsignal(process->signal), where);
        told++;
    }
}
