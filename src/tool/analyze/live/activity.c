/* A call counts in the period in which it was read. Time counts as it passes, so a call that is still open has its
 * share. */
#include "tool/analyze/live/activity.h"

#include "tool/analyze/usage.h"

#define PERIOD_NS INT64_C(950000000)  /* at least. It is under a second, so that a refresh each second ends one */
#define WINDOW_NS INT64_C(4500000000) /* likewise */

enum { MOST_WAIT_NS = 100000000 };

struct live_period {
    int64_t start_ns;
    struct follow_status status; /* at its start */
};

struct activity {
    struct model *model;
    struct follow_visitor visitor;
    struct follower *follower;
    struct follow_status status;
    struct live_tree tree;
    GPtrArray *pending; /* the paths that have something pending */
    GHashTable *histories;
    struct live_period periods[LIVE_PERIODS]; /* the current one first */
    unsigned period_count;                    /* 0 until the first poll has ended */
    int64_t now_ns;
    int64_t refreshed_ns;
};

static inline struct live_sums *pending_of(struct activity *activity, struct live_path *path)
{
    if (G_UNLIKELY(!path->is_pending)) {
        path->is_pending = true;
        g_ptr_array_add(activity->pending, path);
    }
    return &path->pending;
}

static inline void take_time(struct activity *activity, const struct followed_thread *thread,
                             struct followed_call *call)
{
    struct live_sums *sums = pending_of(activity, call->user);
    sums->self_ns += (double)call->self_ns;
    sums->read_ns += thread->has_readings ? (double)call->closed_ns : 0;
    sums->waited_ns += (double)call->waited_ns;
    call->self_ns = call->closed_ns = call->waited_ns = 0;
}

static void note_begin(void *context, struct followed_thread *thread, struct followed_call *call)
{
    struct activity *activity = context;
    struct live_path *path =
        live_tree_child(&activity->tree, call > thread->calls ? call[-1].user : NULL, call->name, FOLLOWED_SCOPE);
    path->users++;
    call->user = path;
}

static void note_drop(G_GNUC_UNUSED void *context, struct followed_call *call)
{
    ((struct live_path *)call->user)->users--;
}

/* A range's `user_ns` is how much of its length has been counted. It may be older than the window. */
static struct live_path *count_range(struct activity *activity, struct followed_call *call, int64_t until_ns)
{
    struct live_path *path = live_tree_child(&activity->tree, NULL, call->name, call->kind);
    int64_t more_ns = CLAMP(until_ns - call->start_ns - call->user_ns, 0, WINDOW_NS);
    pending_of(activity, path)->self_ns += (double)more_ns;
    call->user_ns = MAX(call->user_ns, until_ns - call->start_ns);
    return path;
}

static void note_end(void *context, struct followed_thread *thread, struct followed_call *call, int64_t end_ns)
{
    struct activity *activity = context;
    struct live_path *path = call->kind == FOLLOWED_SCOPE ? call->user : count_range(activity, call, end_ns);
    if (call->kind == FOLLOWED_SCOPE) {
        take_time(activity, thread, call);
        path->users--;
    }
    path->pending.calls++;
    if (call->kind != FOLLOWED_MARK && activity->period_count)
        distribution_add(&path->durations[0], end_ns - call->start_ns);
}

static void note_open(void *activity, G_GNUC_UNUSED const struct followed_thread *thread, struct followed_call *call,
                      int64_t until_ns)
{
    if (call->kind != FOLLOWED_SCOPE)
        count_range(activity, call, until_ns);
}

/* A reading covers a long gap only once that has ended, so each period gets its part of it late. */
static void spread_gap(struct activity *activity, struct live_path *path, int64_t gap_ns, int64_t waited_ns)
{
    int64_t end_ns = activity->now_ns, start_ns = end_ns - gap_ns;
    for (unsigned i = 0; i < activity->period_count && end_ns > start_ns; end_ns = activity->periods[i++].start_ns) {
        double part_ns = (double)(end_ns - MAX(activity->periods[i].start_ns, start_ns));
        path->sums[i].read_ns += part_ns;
        path->sums[i].waited_ns += part_ns * (double)waited_ns / (double)gap_ns;
    }
}

static int64_t waited_ns_in(const struct usage *usage)
{
    return usage->of[USAGE_BLOCKED] + usage->of[USAGE_PREEMPTED];
}

/* As in a report, waits lie in the reading's gap as far as they fit, and the rest in what was open since the last. */
static void note_reading(void *context, struct followed_thread *thread, const struct reading *reading, int64_t time_ns)
{
    struct activity *activity = context;
    if (!thread->depth)
        return;
    struct followed_call *call = &thread->calls[thread->depth - 1];
    struct usage all = { .of = { [USAGE_BLOCKED] = reading->blocked_ns, [USAGE_PREEMPTED] = reading->preempted_ns } };
    struct usage in_gap = usage_fitted(all, reading->gap_ns), since_last = usage_fitted(all, time_ns - thread->read_ns);
    if (reading->gap_ns > MOST_WAIT_NS) {
        call->closed_ns -= MIN(call->closed_ns, reading->gap_ns);
        spread_gap(activity, call->user, reading->gap_ns, waited_ns_in(&in_gap));
    } else {
        call->waited_ns += waited_ns_in(&in_gap);
    }
    while (call > thread->calls && call->start_ns > thread->read_ns)
        call--;
    if (call->start_ns <= thread->read_ns)
        call->waited_ns += MAX(waited_ns_in(&since_last) - waited_ns_in(&in_gap), 0);
}

/* Nothing counts in the first poll, which reads the past. */
static void settle(struct activity *activity, double call_weight, double time_weight)
{
    for (guint i = 0; i < activity->pending->len; i++) {
        struct live_path *path = activity->pending->pdata[i];
        if (activity->period_count) {
            live_sums_add(&path->sums[0], &path->pending, call_weight, time_weight);
            live_sums_add(&path->recent, &path->pending, call_weight, time_weight);
        }
        path->pending = (struct live_sums){ 0 };
        path->is_pending = false;
    }
    g_ptr_array_set_size(activity->pending, 0);
}

/* What was skipped is taken to be like what was read, as far as that fits the time. Any time that is left over was
 * spent in the innermost scope that was open throughout. */
static void note_caught_up(void *context, struct followed_thread *thread, const struct followed_stretch *stretch)
{
    struct activity *activity = context;
    const struct followed_call *around = NULL;
    for (uint32_t level = 0; level < thread->depth; level++) {
        take_time(activity, thread, &thread->calls[level]);
        around = thread->calls[level].start_ns <= stretch->start_ns ? &thread->calls[level] : around;
    }
    if (!stretch->skipped_events) {
        settle(activity, 1, 1);
        return;
    }
    double scoped_ns = 0, length_ns = (double)(stretch->end_ns - stretch->start_ns);
    for (guint i = 0; i < activity->pending->len; i++) {
        const struct live_path *path = activity->pending->pdata[i];
        scoped_ns += path->kind == FOLLOWED_SCOPE ? path->pending.self_ns : 0;
    }
    double call_weight = 1 + (double)stretch->skipped_events / (double)MAX(stretch->read_events, 1);
    double time_weight = scoped_ns * call_weight > length_ns ? length_ns / scoped_ns : call_weight;
    settle(activity, call_weight, time_weight);
    if (around)
        pending_of(activity, around->user)->self_ns += MAX(length_ns - scoped_ns * time_weight, 0);
    settle(activity, 1, 1);
}

struct activity *activity_new(const char *folder, double core_share)
{
    struct activity *activity = g_new(struct activity, 1);
    *activity = (struct activity){ .model = model_new(),
                                   .visitor = { .context = activity,
                                                .begin = note_begin,
                                                .end = note_end,
                                                .drop = note_drop,
                                                .reading = note_reading,
                                                .caught_up = note_caught_up },
                                   .pending = g_ptr_array_new(),
                                   .histories = number_table_new(g_free) };
    live_tree_init(&activity->tree);
    struct follow_options options = {
        .skips_the_past = true, .core_share = core_share, .rank = -1, .most_wait_ns = MOST_WAIT_NS
    };
    activity->follower = follower_new(folder, activity->model, &activity->visitor, options);
    return activity;
}

void activity_free(struct activity *activity)
{
    follower_free(activity->follower);
    g_hash_table_unref(activity->histories);
    g_ptr_array_unref(activity->pending);
    live_tree_clear(&activity->tree);
    model_free(activity->model);
    g_free(activity);
}

/* Keeps as many periods as make a window with the new one, if that is as long as the last. */
static void start_period(struct activity *activity)
{
    unsigned kept = 0;
    int64_t last_ns = activity->now_ns - activity->periods[0].start_ns;
    for (int64_t covered_ns = last_ns; kept < MIN(activity->period_count, LIVE_PERIODS - 1) && covered_ns < WINDOW_NS;)
        covered_ns = last_ns + activity->now_ns - activity->periods[kept++].start_ns;
    live_tree_move_on(&activity->tree, kept);
    memmove(activity->periods + 1, activity->periods, kept * sizeof *activity->periods);
    activity->periods[0] = (struct live_period){ activity->now_ns, activity->status };
    activity->period_count = kept + 1;
}

const struct follow_status *activity_poll(struct activity *activity, int64_t now_ns)
{
    activity->now_ns = now_ns;
    activity->status = *follower_poll(activity->follower);
    follower_visit_open(activity->follower, note_open, activity);
    settle(activity, 1, 1);
    if (!activity->period_count) {
        activity->refreshed_ns = now_ns;
        start_period(activity);
    }
    return &activity->status;
}

struct live_frame *activity_refresh(struct activity *activity)
{
    LAPSE_ASSERT(activity->period_count);
    const struct live_period *oldest = &activity->periods[activity->period_count - 1];
    struct live_frame *frame = g_new(struct live_frame, 1);
    *frame = (struct live_frame){ .model = activity->model,
                                  .window_ns = MAX(activity->now_ns - oldest->start_ns, 1),
                                  .status = activity->status };
    frame->status.read_events -= oldest->status.read_events;
    frame->status.skipped_events -= oldest->status.skipped_events;
    live_frame_fill(frame, &activity->tree, activity->follower, activity->histories,
                    MAX(activity->now_ns - activity->refreshed_ns, 1));
    activity->refreshed_ns = activity->now_ns;
    if (activity->now_ns - activity->periods[0].start_ns >= PERIOD_NS)
        start_period(activity);
    return frame;
}
