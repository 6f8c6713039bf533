#include "runtime/record/lane/meter.h"

#include "runtime/os/clock.h"
#include "runtime/os/thread.h"
#include "runtime/os/usage.h"

/* The two clocks are read a moment apart, so time off the CPU is told only once it has added up to this. */
enum { JITTER_NS = 2000 };
/* A thread that had no switch can have lost time only to a hypervisor. So its CPU clock, which is over half the cost of
 * a reading, is read only after a gap that could hold a notable loss, or once it has been left for this long. */
enum { LONGEST_UNCLOCKED_GAP_NS = 2 * LAPSE_METER_PERIOD_NS, LONGEST_UNCLOCKED_NS = 8 * LAPSE_METER_PERIOD_NS };

static LAPSE_THREAD_LOCAL struct meter {
    struct lapse_os_counts counts;
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t unclocked_ns; /* from `wall_ns` to the last reading, and taken to be on the CPU */
    int64_t untold_ns;     /* off the CPU */
    uint64_t queued_ns;
    /* Since `queued_ns` was read: the time off the CPU that came with switches, and the part that was told as
     * preemption. */
    uint64_t switched_ns;
    uint64_t told_queued_ns;
    bool has_counts;
    bool has_clock;
    bool has_queued;
} meter;

static uint64_t growth(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

static void worsen(struct lapse_used *used, enum lapse_reading_form form)
{
    used->form = form > used->form ? form : used->form;
}

/* Returns how long the thread has been queued for a core, beyond what has been told. */
static uint64_t read_queued(struct lapse_used *used)
{
    struct lapse_os_schedule schedule = { 0 };
    bool is_read = lapse_os_thread_schedule(0, &schedule);
    uint64_t told_ns = meter.queued_ns + meter.told_queued_ns;
    bool is_known = is_read && meter.has_queued;
    if (!is_known)
        worsen(used, LAPSE_READING_COARSE);
    meter.has_queued = is_read;
    meter.queued_ns = schedule.queued_ns;
    meter.switched_ns = meter.told_queued_ns = 0;
    return is_known ? growth(schedule.queued_ns, told_ns) : 0;
}

/* The CPU clock comes last, so that losing the core as it is read falls after all of this reading. Returns the time off
 * the CPU since the last call. */
static uint64_t read_clocks(struct lapse_used *used)
{
    uint64_t wall_ns = lapse_os_monotonic_ns(), cpu_ns = meter.counts.coarse_cpu_ns;
    meter.has_clock = lapse_os_thread_cpu_ns(&cpu_ns);
    if (!meter.has_clock)
        worsen(used, meter.has_counts ? LAPSE_READING_COARSE : LAPSE_READING_REFUSED);
    meter.untold_ns += (int64_t)(growth(wall_ns, meter.wall_ns) - growth(cpu_ns, meter.cpu_ns));
    meter.wall_ns = wall_ns;
    meter.cpu_ns = cpu_ns;
    meter.unclocked_ns = 0;
    /* Clocks that differ in rate must not build up a debt that hides later waits. */
    if (meter.untold_ns < -JITTER_NS)
        meter.untold_ns = -JITTER_NS;
    uint64_t off_ns = meter.untold_ns < JITTER_NS ? 0 : (uint64_t)meter.untold_ns;
    meter.untold_ns -= (int64_t)off_ns;
    return off_ns;
}

void lapse_meter_reset(struct lapse_used *used)
{
    struct lapse_used ignored = { 0 };
    meter.has_counts = lapse_os_thread_counts(&meter.counts);
    read_queued(&ignored);
    read_clocks(used);
    meter.untold_ns = 0;
}

void lapse_meter_read(struct lapse_used *used, uint64_t gap_ns)
{
    struct lapse_os_counts before = meter.counts;
    bool had_counts = meter.has_counts;
    meter.has_counts = lapse_os_thread_counts(&meter.counts);
    bool knows_counts = had_counts && meter.has_counts;
    if (!knows_counts) {
        worsen(used, LAPSE_READING_COARSE);
        before = meter.counts;
    }
    uint64_t sleeps = growth(meter.counts.sleeps, before.sleeps);
    bool may_have_slept = sleeps || !knows_counts;
    bool has_switched = may_have_slept || meter.counts.preemptions != before.preemptions;
    used->page_faults += growth(meter.counts.page_faults, before.page_faults);
    used->sleeps += sleeps;
    if (!has_switched && meter.has_clock && gap_ns < LONGEST_UNCLOCKED_GAP_NS) {
        meter.unclocked_ns = growth(lapse_os_monotonic_ns(), meter.wall_ns);
        if (meter.unclocked_ns < LONGEST_UNCLOCKED_NS)
            return;
    }
    /* A few short waits can do without /proc. It is read after a preemption too, or a later sleep would get that. */
    bool reads_queued = has_switched && meter.switched_ns + gap_ns >= LAPSE_METER_PERIOD_NS;
    uint64_t queued_ns = reads_queued ? read_queued(used) : 0;
    uint64_t off_ns = read_clocks(used);
    uint64_t preempted_ns = may_have_slept && queued_ns < off_ns ? queued_ns : off_ns;
    if (has_switched && !reads_queued) {
        meter.switched_ns += off_ns;
        meter.told_queued_ns += preempted_ns;
    }
    /* With no switch, the only clock there is may merely be waiting for its tick. */
    if (!meter.has_clock && !has_switched)
        off_ns = preempted_ns = 0;
    used->blocked_ns += off_ns - preempted_ns;
    used->preempted_ns += preempted_ns;
}

struct lapse_meter_totals lapse_meter_totals(void)
{
    if (!meter.has_clock || !meter.has_queued)
        return (struct lapse_meter_totals){ 0 };
    return (struct lapse_meter_totals){ meter.cpu_ns + meter.unclocked_ns, meter.queued_ns + meter.told_queued_ns };
}
