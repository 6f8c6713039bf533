#include "runtime/record/lane/usage.h"

#include <string.h>

enum {
    /* A place at which a short sleep was found is read this many more times, unless it finds another. */
    READINGS_PER_SLEEP = 4,
    /* That place may only be the first to be read after the sleep. So now and then, every gap is read for a while. */
    SLEEPS_PER_SEARCH = 16,
    READINGS_PER_SEARCH = 32,
    /* After this many readings with none, no place is watched. */
    PATIENCE = 255,
    /* A reading or a turnover that takes this long may have lost the core. */
    INTERRUPTED_NS = 100000,
    /* The meter is then read again, which may lose the core in its turn. */
    MOST_TRIES = 3,
    /* A fiber that has been suspended for this long says so at its next event. */
    SUSPENDED_NS = 4000,
    /* Readings give the kernel's totals this often. */
    TOTALS_PERIOD_NS = 50000000,
    /* The counter's rate is measured over no less than this. */
    SHORTEST_TIMED_NS = LAPSE_METER_PERIOD_NS / 4,
};

static bool is_chosen;
static LAPSE_THREAD_LOCAL uint64_t read_ticks; /* the clock, with no skew, at the thread's last reading */

static uint64_t ticks_in(const struct lapse_lane_usage *usage, uint64_t length_ns)
{
    return (uint64_t)((double)length_ns * usage->ticks_per_ns);
}

static uint64_t ns_in(const struct lapse_lane_usage *usage, uint64_t ticks)
{
    return (uint64_t)((double)(ticks >> 62 ? 0 : ticks) / usage->ticks_per_ns);
}

void lapse_usage_choose(bool takes_readings)
{
    is_chosen = takes_readings;
}

bool lapse_usage_is_chosen(void)
{
    return is_chosen;
}

void lapse_usage_restart(struct lapse_lane *lane)
{
    uint64_t rate = lapse_os_clock_rate();
    lane->usage = (struct lapse_lane_usage){ .is_on = is_chosen, .ticks_per_ns = rate ? (double)rate / 1e9 : 1 };
    lane->writer.due_ticks = 0;
}

static bool is_due(const struct lapse_lane *lane, uint64_t ticks)
{
    int64_t age = (int64_t)(ticks - lane->writer.skew_ticks - read_ticks);
    /* `ticks` may be from a little before the last reading. Much earlier, the counter has started again. */
    return (uint64_t)(age < 0 ? -age : age) >= ticks_in(&lane->usage, LAPSE_METER_PERIOD_NS);
}

/* Tells the fast paths when to come here next. */
static void plan(struct lapse_lane *lane)
{
    struct lapse_writer *writer = &lane->writer;
    const struct lapse_lane_usage *usage = &lane->usage;
    uint64_t period = ticks_in(usage, LAPSE_METER_PERIOD_NS);
    uint64_t due = usage->is_on ? read_ticks + writer->skew_ticks + period : UINT64_MAX;
    writer->due_ticks = due < writer->sync_ticks ? due : writer->sync_ticks;
    writer->quiet_ticks = usage->patience ? period / 32 : INT64_MAX;
}

/* A counter of unknown rate is timed from one call to the next. `ticks` is the present. */
static void time_counter(struct lapse_lane_usage *usage, uint64_t ticks)
{
    uint64_t wall_ns = lapse_os_clock_rate() ? 0 : lapse_os_monotonic_ns();
    uint64_t length_ns = wall_ns - usage->timed_ns;
    if (length_ns < SHORTEST_TIMED_NS)
        return;
    double rate = (double)(ticks - usage->timed_ticks) / (double)length_ns;
    /* Any other rate means that one of the clocks has jumped. */
    usage->ticks_per_ns = usage->timed_ns && rate > 0.4 && rate < 8 ? rate : usage->ticks_per_ns;
    usage->timed_ticks = ticks;
    usage->timed_ns = wall_ns;
}

/* Notes that the meter has just been read. */
static void note_reading(struct lapse_lane_usage *usage)
{
    read_ticks = lapse_os_ticks();
    time_counter(usage, read_ticks);
}

static void read_meter(struct lapse_lane *lane, uint64_t gap_ticks)
{
    struct lapse_lane_usage *usage = &lane->usage;
    if (usage->has_begun)
        lapse_meter_read(&usage->owed, ns_in(usage, gap_ticks));
    else
        lapse_meter_reset(&usage->owed);
    usage->has_begun = usage->has_totals = true;
    note_reading(usage);
}

/* Writes what is owed, as a reading at `ticks`. */
static void put_reading(struct lapse_lane *lane, uint64_t ticks, uint64_t gap, uint64_t held, size_t pending_bytes)
{
    struct lapse_writer *writer = &lane->writer;
    struct lapse_lane_usage *usage = &lane->usage;
    struct lapse_used used = usage->owed;
    struct lapse_meter_totals totals = { 0 };
    if (usage->has_totals && ticks >= usage->totals_ticks && !lane->thread.is_immortal) {
        totals = lapse_meter_totals();
        usage->totals_ticks = ticks + ticks_in(usage, TOTALS_PERIOD_NS);
    }
    uint8_t record[LAPSE_READING_BYTES];
    uint8_t *end = LAPSE_PUT_RECORD(
        record, LAPSE_RECORD_USAGE, ticks - writer->ticks, lapse_wire_number(held), lapse_wire_number(gap),
        lapse_wire_number(used.preempted_ns), lapse_wire_number(used.page_faults), lapse_wire_number(used.blocked_ns),
        lapse_wire_number(used.form), lapse_wire_number(totals.cpu_ns), lapse_wire_number(totals.queued_ns));
    size_t bytes = (size_t)(end - record);
    if (pending_bytes)
        memmove(writer_next(writer) + bytes, writer_next(writer), pending_bytes);
    writer_commit(writer, lapse_put_bytes(writer_next(writer), record, bytes));
    writer->ticks = ticks;
    usage->owed = (struct lapse_used){ 0 };
    usage->is_refused = used.form == LAPSE_READING_REFUSED;
    usage->has_totals = false;
    usage->unread_ticks = 0;
}

static void learn(struct lapse_lane_usage *usage, uint8_t *watch)
{
    if (usage->owed.sleeps && usage->owed.blocked_ns < LAPSE_METER_PERIOD_NS) {
        *watch = READINGS_PER_SLEEP;
        usage->patience = PATIENCE;
        if (usage->sleeps++ % SLEEPS_PER_SEARCH == 0)
            usage->search = READINGS_PER_SEARCH;
    } else {
        *watch -= *watch > 0;
        usage->search -= usage->search > 0;
        if (usage->patience && !--usage->patience)
            memset(usage->watches, 0, sizeof usage->watches);
    }
}

static bool owes_anything(const struct lapse_lane_usage *usage)
{
    return usage->owed.blocked_ns || usage->owed.preempted_ns || usage->owed.page_faults;
}

/* Takes up to `length_ns` of waiting for a core out of what is owed, and returns how much. */
static uint64_t hold_back_wait(struct lapse_lane_usage *usage, uint64_t length_ns)
{
    uint64_t wait_ns = usage->owed.preempted_ns < length_ns ? usage->owed.preempted_ns : length_ns;
    usage->owed.preempted_ns -= wait_ns;
    usage->has_totals = false; /* they count that wait already */
    return wait_ns;
}

uint64_t lapse_usage_reach(struct lapse_lane *lane, uint64_t ticks, enum lapse_moment moment, uint32_t place,
                           size_t pending_bytes)
{
    struct lapse_writer *writer = &lane->writer;
    struct lapse_lane_usage *usage = &lane->usage;
    if (!writer_accepts_time(writer, ticks))
        ticks = lapse_lane_settle_time(lane, ticks, moment == LAPSE_MOMENT_AFTER);
    if (!usage->is_on) {
        plan(lane);
        return ticks;
    }
    uint64_t from = !usage->has_begun ? ticks : usage->unread_ticks ? usage->unread_ticks : writer->ticks;
    uint8_t *watch = &usage->watches[place * 0x9E3779B1U >> 27];
    bool reads =
        !usage->has_begun || is_due(lane, ticks) || ((*watch || usage->search) && ticks - from >= writer->quiet_ticks);
    uint64_t now = ticks;
    if (reads) {
        read_meter(lane, ticks - from);
        learn(usage, watch);
        now = read_ticks + writer->skew_ticks;
    }
    /* A wait for the core would have come a moment later anyway, so it belongs with the gap that led to the reading.
     * But a given time can't move past the wait, which then lies in the next gap, and stays owed until that ends. */
    uint64_t later_ns = 0;
    for (int tries = moment == LAPSE_MOMENT_GIVEN ? 1 : MOST_TRIES;
         tries > 0 && ns_in(usage, now - ticks) >= INTERRUPTED_NS; tries--) {
        read_meter(lane, now - ticks);
        if (moment == LAPSE_MOMENT_GIVEN)
            later_ns = hold_back_wait(usage, ns_in(usage, now - ticks));
        else
            ticks = now;
        now = read_ticks + writer->skew_ticks;
    }
    uint64_t held = ns_in(usage, now - ticks) && ns_in(usage, now - ticks) < INTERRUPTED_NS ? now - ticks : 0;
    /* A gap costs bytes, so it is left out if there is nothing to put in it. */
    if (reads || (owes_anything(usage) && !usage->is_refused))
        put_reading(lane, ticks, owes_anything(usage) ? ticks - from : 0, held, pending_bytes);
    plan(lane);
    usage->owed.preempted_ns += later_ns;
    if (later_ns)
        writer->due_ticks = 0;
    return moment == LAPSE_MOMENT_AFTER ? ticks + held : ticks;
}

uint64_t lapse_usage_end_stall(struct lapse_lane *lane, uint64_t start)
{
    struct lapse_lane_usage *usage = &lane->usage;
    uint64_t now = writer_now(&lane->writer);
    if (!writer_accepts_time(&lane->writer, now))
        now = lapse_lane_settle_time(lane, now, true);
    if (usage->is_on && (usage->is_refused || ns_in(usage, now - start) >= INTERRUPTED_NS)) {
        read_meter(lane, now - start);
        read_ticks = now - lane->writer.skew_ticks; /* so if this has lost the core, the next event finds that */
        /* These were the recorder's own. */
        usage->owed.blocked_ns = usage->owed.page_faults = 0;
    }
    usage->totals_ticks = 0;
    if (usage->is_on)
        put_reading(lane, now, now - lane->writer.ticks, 0, 0);
    plan(lane);
    return lane_advance_to(lane, now, false);
}

/* A lane keeps its state after its recording has stopped. */
static bool is_due_at_switch(const struct lapse_lane *lane, uint64_t ticks)
{
    return is_due(lane, ticks + lane->writer.skew_ticks) && lane_is_up_to_date(lane);
}

/* Whether the reading that began at `*ticks` may have lost the core. The meter may or may not have counted that wait,
 * so the switch moves to after it, and the reading is to be taken again. */
static bool was_interrupted(const struct lapse_lane_usage *usage, uint64_t *ticks)
{
    if (ns_in(usage, read_ticks - *ticks) < INTERRUPTED_NS)
        return false;
    *ticks = read_ticks;
    return true;
}

void lapse_usage_suspend(struct lapse_lane *lane)
{
    struct lapse_lane_usage *usage = &lane->usage;
    if (!usage->has_begun)
        return;
    usage->left_ticks = lapse_os_ticks();
    for (int tries = is_due_at_switch(lane, usage->left_ticks) ? MOST_TRIES : 0; tries > 0; tries--) {
        read_meter(lane, 2 * LAPSE_METER_PERIOD_NS); /* as after a long gap, so that nothing is left for later */
        if (!was_interrupted(usage, &usage->left_ticks))
            break;
    }
    usage->has_totals = false;
}

void lapse_usage_resume(struct lapse_lane *lane)
{
    struct lapse_lane_usage *usage = &lane->usage;
    if (!usage->has_begun)
        return;
    uint64_t ticks = lapse_os_ticks();
    /* What the thread has used since it was last read is not this lane's. */
    for (int tries = is_due_at_switch(lane, ticks) ? MOST_TRIES : 0; tries > 0; tries--) {
        lapse_meter_reset(&usage->owed);
        note_reading(usage);
        if (!was_interrupted(usage, &ticks))
            break;
    }
    /* The lane may have had only one reading, and so not know the counter's rate yet. */
    if (ns_in(usage, ticks - usage->left_ticks) >= SHORTEST_TIMED_NS)
        time_counter(usage, lapse_os_ticks());
    usage->owed.blocked_ns += ns_in(usage, ticks - usage->left_ticks);
    plan(lane);
    if (usage->owed.blocked_ns + usage->owed.preempted_ns >= SUSPENDED_NS)
        lane->writer.due_ticks = 0;
}
