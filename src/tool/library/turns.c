/* An open trace can make one pass at a time, so calls and streams take turns with it. */
#include "tool/library/open_report.h"

void library_take_turn(struct lapse_report *report)
{
    g_mutex_lock(&report->lock);
    report->waiting++;
    g_cond_broadcast(&report->changed);
    while (report->is_taken)
        g_cond_wait(&report->changed, &report->lock);
    report->waiting--;
    report->is_taken = true;
    g_mutex_unlock(&report->lock);
    selection_release(&report->selection); /* an earlier call's --align has moved the trace's times */
}

void library_end_turn(struct lapse_report *report)
{
    g_mutex_lock(&report->lock);
    report->is_taken = false;
    g_cond_broadcast(&report->changed);
    g_mutex_unlock(&report->lock);
}

int library_run(struct lapse_report *report, struct selection *selection,
                bool (*job)(struct selection *selection, void *context, GError **error), void *context)
{
    GError *error = NULL;
    library_take_turn(report);
    bool is_done = selection_prepare(selection, &error) && job(selection, context, &error);
    selection_release(selection);
    library_end_turn(report);
    return is_done ? 0 : library_fail_with(EIO, error);
}
